//! Things that the shaders shape: ferns that are cut out and sway, labels, and a point cloud. Each is described twice,
//! side by side: to the renderer, and to the picker.

mod atlas;
mod shapes;
mod sway;

use bytemuck::{Pod, Zeroable};
use glam::{DMat4, DQuat, DVec3, Vec2, Vec3};
use raypick::wgpu31::GpuPicker;
use raypick::{Marks, Material, Mesh, Object, Size, Sprite, Topology};
use stage::{Color, GREEN, RED};

use self::atlas::{Atlas, DOT, FROND, LABELS, Rect};
use self::shapes::{FERN_RADIUS, PLACES};
pub use self::{shapes::solids, sway::Sway};
use crate::Result;
use crate::screen::Screen;
use crate::world::World;

const LABEL_COLOR: Color = [124, 184, 252];
const LABEL_HEIGHTS: [f32; 3] = [1.5, 1.75, 2.6];
const LABEL_PIVOT: Vec2 = Vec2::new(0.5, 1.0);
const DOT_PIXELS: f32 = 5.0;
const FERNS: [[f64; 2]; 7] =
    [[-4.6, -2.6], [-2.3, -2.9], [2.4, -2.9], [4.7, -2.2], [-1.6, 3.4], [0.6, 3.4], [-5.2, -0.4]];

/// A vertex of `cards.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Corner {
    position: Vec3,
    uv: Vec2,
    pixels: Vec2,
}

/// Adds it all to a world of the [`solids`]. The result must be told the time whenever the wind blows.
pub fn plant(screen: &Screen, world: &mut World, picker: &mut GpuPicker) -> Result<Sway> {
    let (atlas, sway) = (Atlas::paint(), Sway::new(&screen.device, &world.wind.seconds, picker)?);
    let (material, mask) = (add_material(screen, world, &atlas), atlas.mask()?);

    let (vertices, indices) = shapes::fern();
    let corner = |&(position, place)| Corner { position, uv: FROND.uv(place), pixels: Vec2::ZERO };
    let corners: Vec<_> = vertices.iter().map(corner).collect();
    let fern = Mesh::builder(Topology::Triangles, Vec::from_iter(corners.iter().map(|corner| corner.position)))
        .indices(&indices)
        .uvs(corners.iter().map(|corner| corner.uv))
        .build()?
        .with_materials([(0..indices.len() as u32 / 3, Material::new().mask(mask.clone()).double_sided(true))])?;
    let (fern, batch) = (world.scene.add_mesh(fern), world.renderer.add_shaded_batch(material, &corners, &indices));
    for ([x, z], number) in FERNS.into_iter().zip(1..) {
        let (size, turn) = (DVec3::splat(1.5 + 0.25 * f64::from(number % 3)), DQuat::from_rotation_y(number.into()));
        let place = DMat4::from_scale_rotation_translation(size, turn, DVec3::new(x, 0.0, z));
        let object = Object::new(fern).displacement(sway.displacement(FERN_RADIUS));
        world.add_decoration(format!("Fern {number}"), GREEN, place, object, batch)?;
    }

    let points = shapes::scan();
    let (corners, indices) = quads(&points, DOT, Vec2::splat(DOT_PIXELS), Vec2::splat(0.5));
    let batch = world.renderer.add_shaded_batch(material, &corners, &indices);
    let scan = world.scene.add_mesh(Mesh::builder(Topology::Points, points).build()?);
    let object = Object::new(scan).marks(Marks::round(Size::Pixels(DOT_PIXELS)));
    world.add_decoration("Scan".into(), RED, DMat4::from_translation(PLACES[2].into()), object, batch)?;

    // The block's label stands on its corner, clear of the flag.
    let anchors = [PLACES[0] + Vec3::new(-1.0, 0.0, 1.0), PLACES[1], PLACES[2]];
    for (number, (rect, (anchor, height))) in (1..).zip(LABELS.into_iter().zip(anchors.into_iter().zip(LABEL_HEIGHTS)))
    {
        let size = rect.size.as_vec2();
        let (corners, indices) = quads(&[Vec3::ZERO], rect, size, LABEL_PIVOT);
        let batch = world.renderer.add_shaded_batch(material, &corners, &indices);
        let sprite = Sprite::new(size.x, size.y).pivot(LABEL_PIVOT).rect(rect.uv(Vec2::ZERO), rect.uv(Vec2::ONE));
        let label = world.scene.add_mesh(Mesh::builder(Topology::Points, [Vec3::ZERO]).sprites([sprite]).build()?);
        let (object, place) =
            (Object::new(label).mask(mask.clone()), DMat4::from_translation(anchor.with_y(height).into()));
        world.add_decoration(format!("Label {number}"), LABEL_COLOR, place, object, batch)?;
    }
    Ok(sway)
}

/// A quad of `size` pixels on each anchor.
fn quads(anchors: &[Vec3], rect: Rect, size: Vec2, pivot: Vec2) -> (Vec<Corner>, Vec<u32>) {
    let corners = anchors.iter().flat_map(|&position| {
        let corner = move |place| Corner { position, uv: rect.uv(place), pixels: (place - pivot) * size };
        [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(corner)
    });
    let indices = (0..anchors.len() as u32).flat_map(|quad| [0, 1, 2, 0, 2, 3].map(|corner| 4 * quad + corner));
    (corners.collect(), indices.collect())
}

fn add_material(screen: &Screen, world: &mut World, atlas: &Atlas) -> usize {
    let texture = atlas.texture(&screen.device, &screen.queue).create_view(&Default::default());
    let (mag_filter, min_filter) = (wgpu::FilterMode::Linear, wgpu::FilterMode::Linear);
    let sampler =
        screen.device.create_sampler(&wgpu::SamplerDescriptor { mag_filter, min_filter, ..Default::default() });
    world.renderer.add_material(stage::Material {
        wgsl: &[sway::WGSL, include_str!("cards.wgsl")].concat(),
        vertices: wgpu::VertexBufferLayout {
            array_stride: size_of::<Corner>() as u64,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &wgpu::vertex_attr_array![0 => Float32x3, 6 => Float32x2, 7 => Float32x2],
        },
        bindings: &[
            wgpu::BindGroupEntry { binding: 0, resource: world.wind.seconds.as_entire_binding() },
            wgpu::BindGroupEntry { binding: 1, resource: wgpu::BindingResource::TextureView(&texture) },
            wgpu::BindGroupEntry { binding: 2, resource: wgpu::BindingResource::Sampler(&sampler) },
        ],
    })
}
