//! Lays meshes and transforms out in a renderer's buffers.

use fastrand::Rng;
use glam::{DMat3, DMat4, DVec3, Vec3};
use raypick::{BufferId, HostInstances, HostMesh, IndexFormat, InstanceFormat, Mesh, Part, Topology};

use super::renderer::Renderer;
use crate::support::random::{between, linear, point};
use crate::support::shapes::Triangles;

pub const INDEX_FORMATS: [Option<IndexFormat>; 3] = [None, Some(IndexFormat::U16), Some(IndexFormat::U32)];
pub const INSTANCE_FORMATS: [InstanceFormat; 3] =
    [InstanceFormat::Columns4x4, InstanceFormat::Rows3x4, InstanceFormat::TranslationScale];

/// A mesh for the GPU picker, and an equal one that the reference can read.
pub type MeshPair = [Mesh; 2];

/// Instances for the GPU picker, and their transforms.
pub type Placements = (HostInstances, Vec<DMat4>);

/// Flattening would lay triangles on one another, and leave the choice among them to the GPU's rounding.
pub fn unflattened(rng: &mut Rng) -> DMat3 {
    std::iter::repeat_with(|| linear(rng)).find(|linear| linear.determinant().abs() > 0.01).unwrap()
}

/// A mesh that is yet to be laid out.
#[derive(Clone)]
pub struct Draft {
    pub topology: Topology,
    pub positions: Vec<Vec3>,
    /// `u32::MAX` restarts a strip.
    pub indices: Vec<u32>,
    pub parts: Vec<Part>,
}

impl From<Triangles> for Draft {
    fn from(Triangles { positions, indices }: Triangles) -> Self {
        Self { topology: Topology::Triangles, positions, indices, parts: Vec::new() }
    }
}

impl Draft {
    /// Every topology, with and without parts.
    pub fn assortment(rng: &mut Rng) -> Vec<Self> {
        let mut cloud = |topology, count: u32| {
            let positions = (0..count).map(|_| point(rng).as_vec3()).collect();
            Self { topology, positions, indices: (0..count).rev().collect(), parts: Vec::new() }
        };
        let parts = vec![Part::new(0..2, 100), Part::new(6..11, 101), Part::new(2..5, 102)];
        let mut soup = cloud(Topology::Triangles, 36);
        (soup.positions[3], soup.positions[7]) = (soup.positions[4], Vec3::NAN);
        let rows = (0..12).map(|row| Part::new(24 * row..24 * row + 24, row.into())).collect();
        vec![
            Triangles::ball(6).into(),
            Self { parts: parts.clone(), ..Triangles::cube().into() },
            Self { parts: rows, ..Triangles::grid(12).into() },
            soup,
            cloud(Topology::TriangleStrip, 13),
            cloud(Topology::Lines, 6),
            Self { indices: vec![0, 1, 2, u32::MAX, 3, 4, 5], ..cloud(Topology::LineStrip, 6) },
            Self { parts, ..cloud(Topology::Points, 20) },
        ]
    }
}

/// A buffer of vertices and transforms, and one of indices. What lies between the data would be plausible if read.
pub struct Slab {
    pub ids: [BufferId; 2],
    floats: Vec<f32>,
    indices: Vec<u8>,
    rng: Rng,
}

impl Slab {
    pub fn new(seed: u64) -> Self {
        Self { ids: [(); 2].map(|()| BufferId::unique()), floats: vec![], indices: vec![], rng: Rng::with_seed(seed) }
    }

    /// Leaves this many words of both buffers unused.
    pub fn skip(&mut self, words: usize) {
        self.pad(words);
        self.indices.extend([1, 0, 0, 0].repeat(words));
    }

    fn pad(&mut self, words: usize) {
        self.floats.extend((0..words).map(|_| self.rng.f32()));
    }

    /// Appends elements at some offset and some stride, and returns those.
    fn push<const N: usize>(&mut self, elements: impl IntoIterator<Item = [f32; N]>) -> (u64, u64) {
        let (lead, gap) = (self.rng.usize(0..5), [0, 0, 1, 5][self.rng.usize(0..4)]);
        self.pad(lead);
        let offset = 4 * self.floats.len() as u64;
        for (index, element) in elements.into_iter().enumerate() {
            self.pad(if index > 0 { gap } else { 0 });
            self.floats.extend(element);
        }
        (offset, 4 * (N + gap) as u64)
    }

    /// An indexed mesh gets some first index, and a base vertex of either sign.
    pub fn mesh(&mut self, draft: &Draft, format: Option<IndexFormat>, is_static: bool) -> MeshPair {
        let Draft { topology, positions, indices, parts } = draft;
        let (host, owned) = match format {
            None => {
                let positions: Vec<Vec3> = indices.iter().filter_map(|&i| positions.get(i as usize).copied()).collect();
                let (offset, stride) = self.push(positions.iter().map(Vec3::to_array));
                let host = HostMesh::new(self.ids[0], offset, stride, positions.len() as u32);
                (host, Mesh::builder(*topology, positions))
            }
            Some(format) => (self.indexed(draft, format), Mesh::builder(*topology, positions).indices(indices)),
        };
        let host = host.topology(*topology).is_static(is_static).parts(parts.clone());
        [Mesh::host(host).unwrap(), owned.parts(parts.clone()).build().unwrap()]
    }

    fn indexed(&mut self, Draft { positions, indices, .. }: &Draft, format: IndexFormat) -> HostMesh {
        let base = self.rng.i32(-3..=3);
        let vertices = [&vec![Vec3::ONE; base.max(0) as usize][..], positions].concat();
        let (offset, stride) = self.push(vertices.iter().map(Vec3::to_array));

        let size = if format == IndexFormat::U16 { 2 } else { 4 };
        let first = self.indices.len().div_ceil(size) + self.rng.usize(0..3);
        self.indices.resize(first * size, 0);
        for index in indices {
            self.indices.extend(&index.saturating_add((-base).max(0) as u32).to_le_bytes()[..size]);
        }
        let range = first as u32..(first + indices.len()) as u32;
        let mesh = HostMesh::new(self.ids[0], offset, stride, vertices.len() as u32);
        mesh.indices(self.ids[1], format, range).base_vertex(base)
    }

    /// Instances of about this scale, within `spread` of the origin. The second is collapsed, the fourth infinite.
    pub fn instances(&mut self, format: InstanceFormat, count: u32, scale: f64, spread: f64) -> Placements {
        let rng = &mut self.rng;
        let transform = |index| {
            let linear = match format {
                _ if index == 1 => DMat4::from_scale(DVec3::ZERO),
                InstanceFormat::TranslationScale => {
                    DMat4::from_scale(DVec3::splat(between(rng, 0.5..1.5) * if rng.bool() { scale } else { -scale }))
                }
                _ => DMat4::from_mat3(unflattened(rng) * scale),
            };
            let translation = if index == 3 { DVec3::new(0.0, f64::INFINITY, 0.0) } else { point(rng) * spread };
            DMat4 { w_axis: translation.extend(1.0), ..linear }.as_mat4()
        };
        let transforms: Vec<_> = (0..count).map(transform).collect();
        let (offset, stride) = match format {
            InstanceFormat::Columns4x4 => self.push(transforms.iter().map(|matrix| matrix.to_cols_array())),
            InstanceFormat::Rows3x4 => self
                .push(transforms.iter().map(|matrix| *matrix.transpose().to_cols_array().first_chunk::<12>().unwrap())),
            _ => self.push(transforms.iter().map(|matrix| matrix.w_axis.with_w(matrix.x_axis.x).to_array())),
        };
        let instances = HostInstances::new(self.ids[0], format, count).offset(offset).stride(stride);
        (instances, transforms.iter().map(|matrix| matrix.as_dmat4()).collect())
    }

    /// Binds new buffers with these contents.
    pub fn bind(&self, renderer: &mut Renderer) {
        for (id, contents) in self.ids.into_iter().zip([bytemuck::cast_slice(&self.floats), &self.indices[..]]) {
            renderer.picker.bind_buffer(id, &renderer.buffer(contents)).unwrap();
        }
    }
}
