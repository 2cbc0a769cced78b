//! Meshes that stay in the host's own GPU buffers.

use std::mem::offset_of;
use std::ops::Range;

use super::{Carried, Elements, HostAttribute, HostMarks, Part, Topology, VertexFormat};
use crate::error::{Result, ensure};
use crate::id::BufferId;

/// The width of the indices in a host buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum IndexFormat {
    /// Two bytes an index.
    U16,
    /// Four bytes an index.
    U32,
}

impl IndexFormat {
    pub(crate) fn bytes(self) -> u64 {
        match self {
            Self::U16 => 2,
            Self::U32 => 4,
        }
    }
}

/// A mesh that is a range of the renderer's vertex and index buffers. Only a GPU picker can see it.
///
/// The buffers need `BufferUsages::STORAGE`. Their contents count as changed at each encode, unless the mesh is
/// [static](Self::is_static). Its primitives may lie in any order. Pass it to [`Mesh::host`](crate::Mesh::host).
#[derive(Clone, Debug, PartialEq)]
pub struct HostMesh {
    pub(crate) positions: HostAttribute,
    pub(crate) vertex_count: u32,
    pub(crate) uvs: Option<HostAttribute>,
    pub(crate) normals: Option<HostAttribute>,
    /// The joints, and their weights.
    pub(crate) skin: Option<[HostAttribute; 2]>,
    pub(crate) marks: Option<HostMarks>,
    pub(crate) indices: Option<Elements>,
    pub(crate) base_vertex: i32,
    pub(crate) topology: Topology,
    pub(crate) is_static: bool,
    keeps_vertex_indices: bool,
    pub(crate) parts: Vec<Part>,
}

impl HostMesh {
    /// A triangle list of `count` vertices. Their positions are three `f32`s each, `stride` bytes apart from byte
    /// `offset` on. Both are multiples of 4.
    pub fn new(vertices: BufferId, offset: u64, stride: u64, count: u32) -> Self {
        Self::with_positions(HostAttribute::new(vertices, VertexFormat::Float32, offset, stride), count)
    }

    /// A triangle list of `count` vertices, whose positions may be quantised.
    pub fn with_positions(positions: HostAttribute, count: u32) -> Self {
        Self {
            positions,
            vertex_count: count,
            uvs: None,
            normals: None,
            skin: None,
            marks: None,
            indices: None,
            base_vertex: 0,
            topology: Topology::Triangles,
            is_static: false,
            keeps_vertex_indices: false,
            parts: Vec::new(),
        }
    }

    /// Uses this range of an index buffer, counted in indices as `draw_indexed` counts them.
    ///
    /// A primitive with an index that names no vertex of the mesh is skipped.
    #[must_use]
    pub fn indices(self, buffer: BufferId, format: IndexFormat, range: Range<u32>) -> Self {
        let size = format.bytes();
        let (offset, count) = (u64::from(range.start) * size, range.len() as u32);
        Self { indices: Some(Elements { buffer, offset, stride: size, size, count }), ..self }
    }

    /// Adds this to each index, as `draw_indexed` does.
    #[must_use]
    pub fn base_vertex(self, base_vertex: i32) -> Self {
        Self { base_vertex, ..self }
    }

    /// Gives its vertices texture coordinates, for [`Hit::uv`](crate::Hit::uv) and for masks.
    #[must_use]
    pub fn uvs(self, uvs: HostAttribute) -> Self {
        Self { uvs: Some(uvs), ..self }
    }

    /// Gives its vertices normals, for [`Hit::smooth_normal`](crate::Hit::smooth_normal).
    #[must_use]
    pub fn normals(self, normals: HostAttribute) -> Self {
        Self { normals: Some(normals), ..self }
    }

    /// Gives each vertex four joints, as `Uint8` or `Uint16`, and their weights, which are scaled to sum to 1. A vertex
    /// that weights a joint which the pose lacks is skipped.
    #[must_use]
    pub fn skin(self, joints: HostAttribute, weights: HostAttribute) -> Self {
        Self { skin: Some([joints, weights]), ..self }
    }

    /// Gives each of its points or lines a size, or makes each point a sprite.
    #[must_use]
    pub fn marks(self, marks: HostMarks) -> Self {
        Self { marks: Some(marks), ..self }
    }

    /// How its vertices make primitives. In an indexed strip, the format's greatest index restarts the strip.
    #[must_use]
    pub fn topology(self, topology: Topology) -> Self {
        Self { topology, ..self }
    }

    /// Promises that the contents change only when [`Scene::touch_mesh`](crate::Scene::touch_mesh) says so, or when a
    /// buffer is bound anew. The picker then keeps its boxes.
    #[must_use]
    pub fn is_static(self, is_static: bool) -> Self {
        Self { is_static, ..self }
    }

    /// Lets an [`Overlap`](crate::Overlap) list its vertices though it has indices, for 16 bytes of GPU memory a primitive.
    #[must_use]
    pub fn keep_vertex_indices(self, keeps_vertex_indices: bool) -> Self {
        Self { keeps_vertex_indices, ..self }
    }

    /// Divides the mesh into parts.
    #[must_use]
    pub fn parts(self, parts: impl IntoIterator<Item = Part>) -> Self {
        Self { parts: parts.into_iter().collect(), ..self }
    }

    /// Checks the description, and returns the number of primitives.
    pub(crate) fn validate(&self) -> Result<u32> {
        self.attributes().try_for_each(|(what, attribute, numbers)| attribute.validate(what, numbers))?;
        for [joints, _] in self.skin.iter() {
            let is_whole = matches!(joints.format, VertexFormat::Uint8 | VertexFormat::Uint16);
            ensure!(is_whole, "host joints", "they are {:?}, and not Uint8 or Uint16", joints.format);
        }
        self.marks.iter().try_for_each(|marks| super::marks::check_kind(self.topology.kind(), marks.are_sprites()))?;
        ensure!(self.indices.is_some() || self.base_vertex == 0, "host mesh", "a base vertex needs indices");
        self.topology.primitives_in(self.indices.map_or(self.vertex_count, |indices| indices.count) as usize)
    }

    /// Each attribute that it has, with its name and the numbers that a vertex has of it.
    pub(crate) fn attributes(&self) -> impl Iterator<Item = (&'static str, HostAttribute, u32)> {
        let [joints, weights] = self.skin.map_or([None; 2], |skin| skin.map(Some));
        let all = [
            ("host vertices", Some(self.positions), 3),
            ("host UVs", self.uvs, 2),
            ("host sizes", self.marks.map(|marks| marks.sizes.0), self.marks.map_or(0, |marks| marks.sizes.1)),
            ("host pivots", self.marks.and_then(|marks| marks.pivots), 2),
            ("host rotations", self.marks.and_then(|marks| marks.rotations), 1),
            ("host rectangles", self.marks.and_then(|marks| marks.rects), 4),
            ("host normals", self.normals, 3),
            ("host joints", joints, 4),
            ("host weights", weights, 4),
        ];
        all.into_iter().filter_map(|(what, attribute, numbers)| Some((what, attribute?, numbers)))
    }

    /// Whether a triangle's winding depends on where its strip last restarted.
    pub(crate) fn has_restarts(&self) -> bool {
        self.indices.is_some() && self.topology == Topology::TriangleStrip
    }

    pub(crate) fn carries_vertex_indices(&self) -> bool {
        self.keeps_vertex_indices && self.indices.is_some()
    }

    /// The byte of a [`Carried`] at which the fields that it needs end.
    pub(crate) fn end_of_carried(&self) -> usize {
        match (self.skin.and(self.normals), self.normals, self.uvs) {
            (Some(_), ..) => offset_of!(Carried, spare),
            (_, Some(_), _) => offset_of!(Carried, influences),
            (.., Some(_)) => offset_of!(Carried, normals),
            _ if self.has_restarts() || self.carries_vertex_indices() => offset_of!(Carried, uvs),
            _ => offset_of!(Carried, is_swapped),
        }
    }

    /// The index of the vertex at each corner of a primitive, if that can be known.
    pub(crate) fn vertices_of(&self, primitive: u32, carried: Option<&Carried>) -> Option<[u32; 3]> {
        if self.indices.is_some() {
            let bytes = bytemuck::bytes_of(carried.filter(|_| self.keeps_vertex_indices)?);
            return Some(bytemuck::pod_read_unaligned(&bytes[self.end_of_carried()..][..12]));
        }
        let (first, last) = (primitive * self.topology.step() as u32, self.topology.kind().corners() as u32 - 1);
        let swap = u32::from(self.topology == Topology::TriangleStrip) & primitive;
        Some([swap, 1 - swap, 2].map(|corner| first + corner.min(last)))
    }
}
