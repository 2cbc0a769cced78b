//! Seeded geometry.

use std::f32::consts::{PI, TAU};

use fastrand::Rng;
use glam::{Affine3A, Quat, Vec3, Vec4};

use super::workload::Geometry;

/// A closed surface of about unit radius, ring after ring from pole to pole, with `2 * rings * segments` triangles.
pub fn bumpy_ball(rings: u32, segments: u32, rng: &mut Rng) -> Geometry {
    let bumps = Bumps::new(rng);
    let ring = |ring: u32| {
        let (width, y) = (PI * (ring + 1) as f32 / (rings + 1) as f32).sin_cos();
        (0..segments).map(move |segment| {
            let (x, z) = (TAU * segment as f32 / segments as f32).sin_cos();
            Vec3::new(x * width, y, z * width)
        })
    };
    let directions = [Vec3::Y].into_iter().chain((0..rings).flat_map(ring)).chain([Vec3::NEG_Y]);

    let at = |ring: u32, segment: u32| 1 + ring * segments + segment % segments;
    let top = (0..segments).flat_map(|s| [0, at(0, s), at(0, s + 1)]);
    let cells = (1..rings).flat_map(|r| (0..segments).map(move |s| (r, s)));
    let sides = cells.flat_map(|(r, s)| {
        let (a, b, c, d) = (at(r - 1, s), at(r, s), at(r, s + 1), at(r - 1, s + 1));
        [a, b, c, a, c, d]
    });
    let bottom = (0..segments).flat_map(|s| [at(rings, 0), at(rings - 1, s + 1), at(rings - 1, s)]);
    Geometry::new(directions.map(|direction| bumps.surface(direction)), top.chain(sides).chain(bottom))
}

/// Points in no order on the surface of a bumpy ball, as from a scan.
pub fn point_cloud(points: u32, rng: &mut Rng) -> Geometry {
    let bumps = Bumps::new(rng);
    Geometry::new((0..points).map(|_| bumps.surface(rotation(rng) * Vec3::Z)), 0..points)
}

/// One mesh of tetrahedra scattered in a cube, each a part of its own.
pub fn merged_parts(parts: u32, side: f32, rng: &mut Rng) -> Geometry {
    let corners = [[1.0, 1.0, 1.0], [1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [-1.0, -1.0, 1.0]];
    let corners = corners.map(|corner| Vec3::from(corner).normalize());
    let positions = (0..parts).flat_map(|_| {
        let world_from_local = scattered(side, rng);
        corners.map(|corner| world_from_local.transform_point3(corner).to_array())
    });
    let indices = (0..parts).flat_map(|part| [0, 1, 2, 0, 3, 1, 0, 2, 3, 1, 3, 2].map(|corner| 4 * part + corner));
    Geometry { part_size: Some(4), ..Geometry::new(positions, indices) }
}

/// Rotated, unevenly scaled, and somewhere in a cube about the origin.
pub fn scattered(side: f32, rng: &mut Rng) -> Affine3A {
    let scale = Vec3::ONE + centered(rng) * 0.6;
    Affine3A::from_scale_rotation_translation(scale, rotation(rng), centered(rng) * side)
}

/// In the unit cube about the origin.
pub(super) fn centered(rng: &mut Rng) -> Vec3 {
    Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5
}

/// Uniform over all rotations.
pub(super) fn rotation(rng: &mut Rng) -> Quat {
    loop {
        let candidate: Vec4 = centered(rng).extend(rng.f32() - 0.5);
        if (0.01..0.5).contains(&candidate.length()) {
            return Quat::from_vec4(candidate.normalize());
        }
    }
}

/// Three sizes of bump, each half as high as the last and three times as frequent.
struct Bumps([Vec3; 3]);

impl Bumps {
    fn new(rng: &mut Rng) -> Self {
        Self(std::array::from_fn(|_| centered(rng) * TAU))
    }

    fn surface(&self, direction: Vec3) -> [f32; 3] {
        let heights = self.0.iter().zip([(0.08, 5.0), (0.04, 15.0), (0.02, 45.0)]);
        let height = heights.map(|(&phase, (height, frequency))| {
            height * (direction * frequency + phase).map(f32::sin).element_product()
        });
        (direction * (1.0 + height.sum::<f32>())).to_array()
    }
}
