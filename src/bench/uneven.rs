//! Seeded geometry that is unkind to trees: large triangles among small ones, and long, slanted ones.

use std::f32::consts::TAU;

use fastrand::Rng;
use glam::{Affine3A, Quat, Vec2, Vec3};

use super::shapes::{bumpy_ball, centered, rotation};
use super::workload::{Geometry, Placement};

const STOREYS: u32 = 8;
const ROOMS_A_SIDE: u32 = 10;
const ROOM: Vec3 = Vec3::new(5.0, 3.0, 4.0);

/// Half its diagonal.
pub const BUILDING_RADIUS: f64 = 35.0;

/// Gathers triangles into one mesh.
#[derive(Default)]
struct Merged {
    positions: Vec<[f32; 3]>,
    indices: Vec<u32>,
}

impl Merged {
    fn add(&mut self, part: &Geometry, transform: Affine3A) {
        self.indices.extend(part.indices.iter().map(|index| index + self.positions.len() as u32));
        self.positions.extend(part.positions.iter().map(|&at| transform.transform_point3(at.into()).to_array()));
    }

    fn finish(self) -> Geometry {
        Geometry::new(self.positions, self.indices)
    }
}

/// Each storey is one mesh of slabs, walls, braces and small, fine fittings. The furniture is objects of many sizes.
pub fn building(rng: &mut Rng) -> (Vec<Geometry>, Vec<Placement>) {
    let mut meshes: Vec<_> = [2, 4, 8, 16, 32].map(|rings| bumpy_ball(rings, 2 * rings, rng)).into();
    let (kinds, mut objects, cube, brace) = (meshes.len(), Vec::new(), cube(), tube(8));
    let size = ROOM * Vec3::new(ROOMS_A_SIDE as f32, STOREYS as f32, ROOMS_A_SIDE as f32);
    let block = |half: Vec3, centre: Vec3| Affine3A::from_scale_rotation_translation(half, Quat::IDENTITY, centre);
    for storey in 0..STOREYS {
        let (mut shell, floor) = (Merged::default(), storey as f32 * ROOM.y - size.y / 2.0);
        shell.add(&cube, block(size.with_y(0.2) / 2.0, Vec3::Y * floor));
        for room in 0..ROOMS_A_SIDE * ROOMS_A_SIDE {
            let cell = Vec3::new((room % ROOMS_A_SIDE) as f32, storey as f32, (room / ROOMS_A_SIDE) as f32);
            let centre = (cell + 0.5) * ROOM - size / 2.0;
            for axis in [Vec3::X, Vec3::Z] {
                let (half, wall) = (ROOM * (1.0 - axis) * 0.48 + axis * 0.05, centre + ROOM * axis / 2.0);
                if rng.bool() {
                    shell.add(&cube, block(half, wall));
                    shell.add(&meshes[3], block(Vec3::splat(0.08), wall + half * centered(rng)));
                } else if rng.bool() {
                    shell.add(&brace, along(half * 2.0, 0.05, wall));
                }
            }
            for _ in 0..6 {
                let (scale, at) = (0.04 * 20_f32.powf(rng.f32()), centre + ROOM * centered(rng) * 0.8);
                let world_from_local = block(Vec3::splat(scale), at.with_y(floor + scale));
                let world_from_local = world_from_local * Affine3A::from_rotation_y(TAU * rng.f32());
                objects.push(Placement { mesh: rng.usize(..kinds), world_from_local });
            }
        }
        objects.push(Placement { mesh: meshes.len(), world_from_local: Affine3A::IDENTITY });
        meshes.push(shell.finish());
    }
    (meshes, objects)
}

/// Hills of a million triangles over the square [-1, 1]², with long slivers strung above them.
pub fn terrain(slivers: u32, rng: &mut Rng) -> Geometry {
    let [columns, rows] = [800, 625];
    let node = |index: u32| {
        let at =
            Vec2::new((index % (columns + 1)) as f32 / columns as f32, (index / (columns + 1)) as f32 / rows as f32);
        (at * 2.0 - 1.0).extend(0.05 * (at * 14.0).map(f32::sin).element_product()).to_array()
    };
    let firsts = (0..rows).flat_map(|row| (0..columns).map(move |column| row * (columns + 1) + column));
    let mut all = Merged {
        positions: (0..(columns + 1) * (rows + 1)).map(node).collect(),
        indices: firsts.flat_map(|i| [i, i + 1, i + columns + 2, i, i + columns + 2, i + columns + 1]).collect(),
    };
    for _ in 0..slivers {
        let [from, to] = [(); 2].map(|()| centered(rng) * Vec3::new(2.0, 2.0, 0.2) + 0.15 * Vec3::Z);
        all.add(&Geometry::new([from, to, to + 1e-3].map(Vec3::into), 0..3), Affine3A::IDENTITY);
    }
    all.finish()
}

/// One mesh of pipes of 64 triangles each, of unit length, at all angles, about the cube [-1, 1]³.
pub fn pipes(count: u32, rng: &mut Rng) -> Geometry {
    let (mut all, pipe) = (Merged::default(), tube(32));
    (0..count).for_each(|_| all.add(&pipe, along(rotation(rng) * Vec3::Z, 0.002, centered(rng) * 2.0)));
    all.finish()
}

/// A tilted disc of unit radius, whose triangles all meet in its centre.
pub fn fan(count: u32) -> Geometry {
    let tilt = Quat::from_rotation_arc(Vec3::Z, Vec3::new(1.0, 1.0, 1.4).normalize());
    let rim = (0..count).map(|step| (tilt * Vec2::from_angle(TAU * step as f32 / count as f32).extend(0.0)).to_array());
    Geometry::new(rim.chain([[0.0; 3]]), (0..count).flat_map(|step| [count, step, (step + 1) % count]))
}

/// The cube [-1, 1]³.
fn cube() -> Geometry {
    let corners = (0..8).map(|corner| [1, 2, 4].map(|bit| if corner & bit == 0 { -1.0 } else { 1.0 }));
    let faces = [[4, 5, 7, 6], [0, 2, 3, 1], [1, 3, 7, 5], [0, 4, 6, 2], [2, 6, 7, 3], [0, 1, 5, 4]];
    Geometry::new(corners, faces.into_iter().flat_map(|[a, b, c, d]| [a, b, c, a, c, d]))
}

/// Open, and of unit radius and length along Z.
fn tube(sides: u32) -> Geometry {
    let ring = (0..sides).map(|side| Vec2::from_angle(TAU * side as f32 / sides as f32));
    let indices = (0..sides).flat_map(|side| [0, 2, 3, 0, 3, 1].map(|corner| (2 * side + corner) % (2 * sides)));
    Geometry::new(ring.flat_map(|at| [-0.5, 0.5].map(|z| at.extend(z).to_array())), indices)
}

/// Lays a tube along a vector.
fn along(vector: Vec3, radius: f32, centre: Vec3) -> Affine3A {
    let rotation = Quat::from_rotation_arc(Vec3::Z, vector.normalize());
    Affine3A::from_scale_rotation_translation(Vec3::new(radius, radius, vector.length()), rotation, centre)
}
