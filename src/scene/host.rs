//! Geometry that stays in the host's own GPU buffers.

use std::ops::Range;

use super::{Part, Topology};
use crate::error::{Result, ensure};
use crate::id::BufferId;

/// No buffer is this large, so sums of offsets and sizes cannot overflow.
const MOST_BYTES: u64 = 1 << 48;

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

/// Evenly spaced elements in a host buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Elements {
    pub buffer: BufferId,
    pub offset: u64,
    pub stride: u64,
    /// The bytes of each element that are read.
    pub size: u64,
    pub count: u32,
}

impl Elements {
    fn validate(&self, what: &'static str) -> Result<()> {
        let Self { offset, stride, size, .. } = *self;
        let alignment = size.min(4);
        ensure!(offset.is_multiple_of(alignment), what, "offset {offset} is no multiple of {alignment}");
        ensure!(offset < MOST_BYTES, what, "offset {offset} lies beyond any buffer");
        ensure!(stride.is_multiple_of(alignment), what, "stride {stride} is no multiple of {alignment}");
        ensure!((size..1 << 16).contains(&stride), what, "stride {stride} is not between {size} and 65535");
        Ok(())
    }

    /// The bytes that some of the elements take up.
    #[cfg_attr(not(gpu), allow(dead_code))]
    pub fn bytes(&self, elements: Range<u32>) -> Range<u64> {
        let start = self.offset + u64::from(elements.start) * self.stride;
        start..start + (elements.len() as u64).checked_sub(1).map_or(0, |last| last * self.stride + self.size)
    }
}

/// A mesh that is a range of the renderer's vertex and index buffers, with no copy. Only a GPU picker can see it.
///
/// The buffers need `BufferUsages::STORAGE`. Their contents count as changed at each encode, unless the mesh is
/// [static](Self::is_static). Its primitives may lie in any order. Pass it to [`Mesh::host`](crate::Mesh::host).
#[derive(Clone, Debug, PartialEq)]
pub struct HostMesh {
    pub(crate) vertices: Elements,
    pub(crate) indices: Option<Elements>,
    pub(crate) base_vertex: i32,
    pub(crate) topology: Topology,
    pub(crate) is_static: bool,
    pub(crate) parts: Vec<Part>,
}

impl HostMesh {
    /// A triangle list of `count` vertices. Their positions are three `f32`s each, `stride` bytes apart from byte
    /// `offset` on. Both are multiples of 4.
    pub fn new(vertices: BufferId, offset: u64, stride: u64, count: u32) -> Self {
        let vertices = Elements { buffer: vertices, offset, stride, size: 12, count };
        Self {
            vertices,
            indices: None,
            base_vertex: 0,
            topology: Topology::Triangles,
            is_static: false,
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

    /// Any topology but an indexed triangle strip, whose winding after a restart only a scan could tell.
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

    /// Divides the mesh into parts.
    #[must_use]
    pub fn parts(self, parts: impl IntoIterator<Item = Part>) -> Self {
        Self { parts: parts.into_iter().collect(), ..self }
    }

    /// Checks the description, and returns the number of primitives.
    pub(crate) fn validate(&self) -> Result<u32> {
        self.vertices.validate("host vertices")?;
        let indexed_strip = self.indices.is_some() && self.topology == Topology::TriangleStrip;
        ensure!(!indexed_strip, "host mesh", "an indexed triangle strip cannot be read in place: use a list");
        ensure!(self.indices.is_some() || self.base_vertex == 0, "host mesh", "a base vertex needs indices");
        self.topology.primitives_in(self.indices.unwrap_or(self.vertices).count as usize)
    }
}

/// How each transform lies in a host buffer. All numbers are `f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InstanceFormat {
    /// Four columns of four numbers, as WGSL's `mat4x4f` or `mat4x3f`. The fourth of each column is not read.
    Columns4x4,
    /// Three rows of four numbers, each ending in its translation.
    Rows3x4,
    /// A translation, then a uniform scale: a particle.
    TranslationScale,
}

/// Instance transforms that stay in one of the renderer's buffers. Only a GPU picker can see them.
///
/// Each is applied before the object's own transform. The buffer needs `BufferUsages::STORAGE`, and its contents count
/// as changed at each encode unless they are [static](Self::is_static). An instance whose transform is not finite, or
/// has a scale of zero on all axes, is skipped. They may lie in any order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HostInstances {
    pub(crate) transforms: Elements,
    pub(crate) format: InstanceFormat,
    pub(crate) is_static: bool,
}

impl HostInstances {
    /// `count` transforms, packed from the buffer's start.
    pub fn new(buffer: BufferId, format: InstanceFormat, count: u32) -> Self {
        let size = match format {
            InstanceFormat::Columns4x4 => 64,
            InstanceFormat::Rows3x4 => 48,
            InstanceFormat::TranslationScale => 16,
        };
        Self { transforms: Elements { buffer, offset: 0, stride: size, size, count }, format, is_static: false }
    }

    /// The byte at which the first transform starts: a multiple of 4.
    #[must_use]
    pub fn offset(self, offset: u64) -> Self {
        Self { transforms: Elements { offset, ..self.transforms }, ..self }
    }

    /// The bytes from one transform to the next: a multiple of 4.
    #[must_use]
    pub fn stride(self, stride: u64) -> Self {
        Self { transforms: Elements { stride, ..self.transforms }, ..self }
    }

    /// Promises that the contents change only when [`Scene::touch_instances`](crate::Scene::touch_instances) says so,
    /// or when the buffer is bound anew.
    #[must_use]
    pub fn is_static(self, is_static: bool) -> Self {
        Self { is_static, ..self }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.transforms.validate("host instances")
    }
}
