//! The page's scene: a field of blocks, each an instance in the renderer and an object in the picker's scene.

use glam::{DMat4, DQuat, DVec3, dvec3};
use raypick::{Mesh, Object, Scene};
use stage::{Color, Renderer, Sphere};

#[rustfmt::skip]
const POSITIONS: [[f32; 3]; 8] = [
    [-1.0, 0.0, -1.0], [1.0, 0.0, -1.0], [-1.0, 1.0, -1.0], [1.0, 1.0, -1.0],
    [-1.0, 0.0, 1.0], [1.0, 0.0, 1.0], [-1.0, 1.0, 1.0], [1.0, 1.0, 1.0],
];
const INDICES: [u32; 36] =
    [0, 2, 1, 1, 2, 3, 4, 5, 6, 5, 7, 6, 0, 1, 4, 1, 5, 4, 2, 6, 3, 3, 6, 7, 0, 4, 2, 2, 4, 6, 1, 3, 5, 3, 7, 5];
const COLORS: [(&str, Color); 4] =
    [("Purple", stage::PURPLE), ("Teal", stage::TEAL), ("Blue", stage::BLUE), ("Red", stage::RED)];
const SIDE: usize = 15;

pub const BOUNDS: Sphere = Sphere { center: DVec3::ZERO, radius: 22.0 };

pub fn build(renderer: &mut Renderer) -> raypick::Result<Scene> {
    let mut scene = Scene::new();
    let mesh = scene.add_mesh(Mesh::new(POSITIONS, INDICES)?);
    let batch =
        renderer.add_batch(wgpu::PrimitiveTopology::TriangleList, &renderer.vertex_buffer(&POSITIONS), &INDICES);
    for block in 0..SIDE * SIDE {
        let [x, z] = [block % SIDE, block / SIDE].map(|step| 2.0 * (step as f64 - (SIDE / 2) as f64));
        let size = dvec3(0.45, 0.7 + 0.4 * (0.5 * x.hypot(z)).cos(), 0.45);
        let turn = DQuat::from_rotation_y(block as f64);
        let world_from_local = DMat4::from_scale_rotation_translation(size, turn, dvec3(x, 0.0, z));
        renderer.batches[batch].push(world_from_local, COLORS[block % 4].1);
        scene.add_object(Object::new(mesh).transform(world_from_local).tag(block as u64))?;
    }
    Ok(scene)
}

pub fn highlight(renderer: &mut Renderer, hovered: Option<u64>, selected: Option<u64>) {
    for block in 0..SIDE * SIDE {
        let tag = Some(block as u64);
        renderer.batches[0].paint(block, stage::highlighted(COLORS[block % 4].1, selected == tag, hovered == tag));
    }
}

pub fn name(tag: Option<u64>) -> String {
    tag.map_or("nothing".into(), |tag| format!("{} {tag}", COLORS[tag as usize % 4].0))
}
