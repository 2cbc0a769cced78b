//! Picks with no window, as a test in your own CI would: `cargo run --example headless`.
//!
//! It needs the features `wgpu-31` and `headless`, and any adapter: Mesa's software driver will do.

use glam::camera::rh::{proj::directx, view};
use glam::{Mat4, Vec3, vec3};
use raypick::wgpu31::HeadlessPicker;
use raypick::{Camera, Depth, Mesh, Nearest, Object, Scene, Viewport};

fn main() -> raypick::Result<()> {
    let mut scene = Scene::new();
    let corners = [[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [1.0, 1.0, 0.0], [-1.0, 1.0, 0.0]];
    let square = scene.add_mesh(Mesh::new(corners, [0u32, 1, 2, 0, 2, 3])?);
    for (tag, x) in [(1, -2.0), (2, 2.0)] {
        scene.add_object(Object::new(square).transform(Mat4::from_translation(vec3(x, 0.0, 0.0))).tag(tag))?;
    }

    let view_from_world = view::look_at_mat4(vec3(0.0, 0.0, 5.0), Vec3::ZERO, Vec3::Y);
    let clip_from_view = directx::perspective(90f32.to_radians(), 800.0 / 600.0, 0.1, 100.0);
    let camera = Camera::new(view_from_world, clip_from_view, Depth::ZeroToOne, Viewport::new(800, 600))?;

    let mut picker = HeadlessPicker::new()?;
    for (cursor, expected) in [([280.0, 300.0], Some(1)), ([400.0, 300.0], None), ([520.0, 300.0], Some(2))] {
        let hit = picker.pick(&scene, Nearest::new(camera.ray(cursor)?))?.value;
        println!("{cursor:?}: {:?}", hit.map(|hit| (hit.tag, hit.position)));
        assert_eq!(hit.map(|hit| hit.tag), expected);
    }
    Ok(())
}
