//! Simple meshes, and short ways to put them in a scene.

use std::f32::consts::{PI, TAU};

use glam::{DMat4, DVec3, Vec3};
use raypick::{Mesh, MeshBuilder, Object, ObjectId, Ray, Scene, Topology};

/// A triangle list, counter-clockwise from outside.
#[derive(Clone)]
pub struct Triangles {
    pub positions: Vec<Vec3>,
    pub indices: Vec<u32>,
}

impl Triangles {
    /// The square [-1, 1]² at z = 0, facing +Z. Triangle 0 lies below the diagonal y = x, and triangle 1 above it.
    pub fn square() -> Self {
        Self::grid(1)
    }

    /// The same square as `cells`² smaller ones, row by row from the bottom left.
    pub fn grid(cells: u32) -> Self {
        Self::sheet(cells, cells, |u, v| Vec3::new(2.0 * u - 1.0, 2.0 * v - 1.0, 0.0))
    }

    /// The cube [-1, 1]³.
    pub fn cube() -> Self {
        let corner = |i: u32| Vec3::from_array([1, 2, 4].map(|bit| if i & bit == 0 { -1.0 } else { 1.0 }));
        let faces = [[4, 5, 7, 6], [0, 2, 3, 1], [1, 3, 7, 5], [0, 4, 6, 2], [2, 6, 7, 3], [0, 1, 5, 4]];
        let indices = faces.into_iter().flat_map(|[a, b, c, d]| [a, b, c, a, c, d]).collect();
        Self { positions: (0..8).map(corner).collect(), indices }
    }

    /// A closed, bumpy ball of radius about 1, with `4 * rings²` triangles. Those at the poles are partly degenerate.
    pub fn ball(rings: u32) -> Self {
        Self::sheet(2 * rings, rings, |u, v| {
            let (across, around) = ((PI * v.min(1.0 - v)).sin(), TAU * u.fract());
            let unit = Vec3::new(across * around.cos(), across * around.sin(), -(PI * v).cos());
            unit * (1.0 + 0.1 * (5.0 * unit.x + 1.0).sin() * (4.0 * unit.y + 3.0 * unit.z).cos())
        })
    }

    /// A surface over the unit square.
    pub fn sheet(columns: u32, rows: u32, at: impl Fn(f32, f32) -> Vec3) -> Self {
        let nodes = (0..=rows).flat_map(|row| (0..=columns).map(move |column| (column, row)));
        let positions = nodes.map(|(column, row)| at(column as f32 / columns as f32, row as f32 / rows as f32));
        let firsts = (0..rows).flat_map(|row| (0..columns).map(move |column| row * (columns + 1) + column));
        let indices = firsts.flat_map(|i| [i, i + 1, i + columns + 2, i, i + columns + 2, i + columns + 1]);
        Self { positions: positions.collect(), indices: indices.collect() }
    }

    /// The same triangles with vertices of their own, as in an STL file.
    pub fn unwelded(&self) -> Self {
        Self { positions: self.corners().flatten().collect(), indices: (0..self.indices.len() as u32).collect() }
    }

    pub fn map(self, each: impl Fn(Vec3) -> Vec3) -> Self {
        Self { positions: self.positions.into_iter().map(each).collect(), ..self }
    }

    pub fn corners(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.indices.chunks(3).map(|triangle| [0, 1, 2].map(|corner| self.positions[triangle[corner] as usize]))
    }

    pub fn builder(&self) -> MeshBuilder {
        Mesh::builder(Topology::Triangles, &self.positions).indices(&self.indices)
    }

    pub fn mesh(&self) -> Mesh {
        self.builder().build().unwrap()
    }
}

/// Merges triangle lists into one.
impl FromIterator<Triangles> for Triangles {
    fn from_iter<I: IntoIterator<Item = Self>>(lists: I) -> Self {
        let mut merged = Self { positions: Vec::new(), indices: Vec::new() };
        for list in lists {
            merged.indices.extend(list.indices.iter().map(|index| index + merged.positions.len() as u32));
            merged.positions.extend(list.positions);
        }
        merged
    }
}

/// A mesh with no indices.
pub fn unindexed(topology: Topology, positions: &[[f32; 3]]) -> Mesh {
    Mesh::builder(topology, positions).build().unwrap()
}

/// Adds a mesh, and one object of it.
pub fn add(scene: &mut Scene, mesh: Mesh, describe: impl FnOnce(Object) -> Object) -> ObjectId {
    let mesh = scene.add_mesh(mesh);
    scene.add_object(describe(Object::new(mesh))).unwrap()
}

/// Adds the square [-1, 1]² at this z, facing +Z.
pub fn add_square(scene: &mut Scene, z: f64) -> ObjectId {
    add(scene, Triangles::square().mesh(), |object| object.translation([0.0, 0.0, z]))
}

/// Scales, then moves.
pub fn placed(scale: [f64; 3], translation: [f64; 3]) -> DMat4 {
    DMat4::from_translation(translation.into()) * DMat4::from_scale(DVec3::from(scale))
}

/// The ray from (x, y, 5) along -Z.
pub fn down(x: f64, y: f64) -> Ray {
    Ray::new([x, y, 5.0], [0.0, 0.0, -1.0]).unwrap()
}
