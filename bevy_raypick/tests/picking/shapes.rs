//! Meshes for the tests.

use bevy::asset::RenderAssetUsages;
use bevy::mesh::VertexAttributeValues;
use bevy::prelude::*;

/// Kept in both worlds, and so picked on the CPU.
pub const SHARED: RenderAssetUsages = RenderAssetUsages::all();
/// Moved to the render world, and so picked on the GPU.
pub const RENDER_ONLY: RenderAssetUsages = RenderAssetUsages::RENDER_WORLD;
pub const USAGES: [RenderAssetUsages; 2] = [SHARED, RENDER_ONLY];

pub fn kept(mesh: impl Into<Mesh>, usage: RenderAssetUsages) -> Mesh {
    let mut mesh = mesh.into();
    mesh.asset_usage = usage;
    mesh
}

/// A unit square that faces +z.
pub fn square(usage: RenderAssetUsages) -> Mesh {
    kept(Rectangle::new(1.0, 1.0), usage)
}

/// The same square, with the same attributes, in `2 * cells * cells` triangles.
pub fn grid(cells: u32, usage: RenderAssetUsages) -> Mesh {
    kept(Plane3d::new(Vec3::Z, Vec2::splat(0.5)).mesh().subdivisions(cells - 1), usage)
}

/// Puts a unit square's bottom edge on joint 0 and its top edge on joint 1.
pub fn skinned(mesh: Mesh) -> Mesh {
    let positions = mesh.attribute(Mesh::ATTRIBUTE_POSITION).unwrap().as_float3().unwrap();
    let weights: Vec<_> = positions.iter().map(|&[_, y, _]| [0.5 - y, 0.5 + y, 0.0, 0.0]).collect();
    let joints = VertexAttributeValues::Uint16x4(vec![[0, 1, 0, 0]; weights.len()]);
    mesh.with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, joints)
        .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, weights)
}
