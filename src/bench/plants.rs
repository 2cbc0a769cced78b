//! Seeded vegetation: leaf cards with a mask, and the wind that bends stalks.

use std::sync::Arc;

use fastrand::Rng;
use glam::{Affine3A, Quat, Vec2, Vec3};

use super::shapes::{centered, rotation};
use super::workload::{Cutout, Geometry, Placement};
use crate::DisplacerVertex;

const MASK_SIDE: u32 = 256;

/// How far the wind moves a vertex at most.
pub const WIND_BOUND: f32 = 0.3;

/// The same as [`wind`], for the GPU.
pub const WIND_WGSL: &str = "
    fn displace(vertex: RaypickVertex) -> vec3f {
        let gust = fract(vertex.world_from_local[3].x * 0.125);
        return vec3(gust * (1.0 - gust), 0.0, 0.1) * vertex.position.y * vertex.position.y;
    }
";

/// It bends what is higher further, without the sine that GPUs only approximate.
pub fn wind(vertex: &DisplacerVertex) -> [f32; 3] {
    let phase = vertex.world_from_local[3][0] * 0.125;
    let gust = phase - phase.floor();
    (Vec3::new(gust * (1.0 - gust), 0.0, 0.1) * vertex.position[1] * vertex.position[1]).to_array()
}

/// Square cards at all angles, about the cube [-1, 1]³. With a mask, each shows a leaf on a third of its area.
pub fn bush(cards: u32, has_mask: bool, rng: &mut Rng) -> Geometry {
    let square = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y];
    let positions = (0..cards).flat_map(|_| {
        let (turn, centre) = (rotation(rng), centered(rng) * 2.0);
        square.map(|corner| (centre + turn * (corner - 0.5).extend(0.0) * 0.6).to_array())
    });
    let indices = (0..cards).flat_map(|card| [0, 1, 2, 0, 2, 3].map(|corner| 4 * card + corner));
    let texel = |index: u32| {
        let at = Vec2::new((index % MASK_SIDE) as f32, (index / MASK_SIDE) as f32) / MASK_SIDE as f32;
        u8::MAX * u8::from((at.x - 0.5).abs() < at.y * (1.0 - at.y))
    };
    let cutout = has_mask.then(|| Cutout {
        uvs: square.map(Into::into).repeat(cards as usize),
        side: MASK_SIDE,
        alpha: (0..MASK_SIDE * MASK_SIDE).map(texel).collect(),
    });
    Geometry { cutout: cutout.map(Arc::new), ..Geometry::new(positions, indices) }
}

/// Eight blades of unit height, in 64 triangles.
pub fn tuft(rng: &mut Rng) -> Geometry {
    let blade = |_| {
        let (turn, lean) = (Quat::from_rotation_y(rng.f32() * std::f32::consts::TAU), rng.f32() * 0.5);
        (0..10).map(move |corner| {
            let height = (corner / 2) as f32 / 4.0;
            (turn * Vec3::new(((corner % 2) as f32 - 0.5) * (0.2 - 0.18 * height), height, lean * height)).to_array()
        })
    };
    let firsts = (0..8).flat_map(|blade| (0..4).map(move |joint| 10 * blade + 2 * joint));
    Geometry::new((0..8).flat_map(blade), firsts.flat_map(|first| [0, 1, 3, 0, 3, 2].map(|corner| first + corner)))
}

/// Copies of the first mesh, upright on a square field about the origin.
pub fn planted(count: u32, side: f32, rng: &mut Rng) -> Vec<Placement> {
    let place = |_| {
        let (turn, at) = (Quat::from_rotation_y(rng.f32() * std::f32::consts::TAU), centered(rng) * side);
        Placement { mesh: 0, world_from_local: Affine3A::from_rotation_translation(turn, at.with_y(0.0)) }
    };
    (0..count).map(place).collect()
}
