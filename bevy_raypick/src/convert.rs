//! Reads Bevy's meshes in raypick's terms.

use bevy::mesh::{Indices, PrimitiveTopology, VertexAttributeValues};
use bevy::prelude::*;
use raypick::{MeshBuilder, Positions, Topology};

pub fn topology(topology: PrimitiveTopology) -> Topology {
    match topology {
        PrimitiveTopology::TriangleList => Topology::Triangles,
        PrimitiveTopology::TriangleStrip => Topology::TriangleStrip,
        PrimitiveTopology::LineList => Topology::Lines,
        PrimitiveTopology::LineStrip => Topology::LineStrip,
        PrimitiveTopology::PointList => Topology::Points,
    }
}

/// How many of a mesh's indices, or vertices if it has none, are drawn: a list's last, unfinished primitive is not.
pub fn drawn_count(topology: Topology, count: usize) -> usize {
    count - count % step(topology)
}

/// The indices from one primitive to the next.
fn step(topology: Topology) -> usize {
    match topology {
        Topology::Triangles => 3,
        Topology::Lines => 2,
        _ => 1,
    }
}

/// What of a pose a mesh can take.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rig {
    pub has_skin: bool,
    pub morph_targets: usize,
}

/// The least sizes in bytes that the GPU picker cannot read in Bevy's buffers. By default it can read nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct SlabLimits {
    /// Of a mesh's vertices, and of its indices.
    pub data: u64,
    /// Of the vertices of an indexed mesh, which must all fit in one storage binding.
    pub indexed_vertices: u64,
}

/// The primitives of a mesh whose data is still in the main world.
pub struct Primitives<'a> {
    mesh: &'a Mesh,
    topology: Topology,
    positions: &'a [[f32; 3]],
}

impl<'a> Primitives<'a> {
    pub fn of(mesh: &'a Mesh) -> Option<Self> {
        let positions = mesh.try_attribute(Mesh::ATTRIBUTE_POSITION).ok()?.as_float3()?;
        let topology = topology(mesh.primitive_topology());
        (!positions.is_empty()).then_some(Self { mesh, topology, positions })
    }

    pub fn count(&self) -> usize {
        let corners = self.mesh.indices().map_or(self.positions.len(), Indices::len);
        corners / step(self.topology)
    }

    /// Whether it is made of lines or points.
    pub fn is_thin(&self) -> bool {
        !matches!(self.topology, Topology::Triangles | Topology::TriangleStrip)
    }

    pub fn rig(&self) -> Rig {
        let morph_targets = self.mesh.morph_targets().map_or(0, |steps| steps.len() / self.positions.len());
        Rig { has_skin: self.skin().is_some(), morph_targets }
    }

    /// Whether the GPU picker can read the mesh where Bevy puts it.
    pub fn is_readable_in_place(&self, limits: SlabLimits) -> bool {
        let index_bytes = self.mesh.get_index_buffer_bytes().map(<[u8]>::len);
        let vertex_bytes = self.mesh.get_vertex_buffer_size();
        let largest = index_bytes.unwrap_or(0).max(vertex_bytes);
        let is_indexed_strip = self.topology == Topology::TriangleStrip && index_bytes.is_some();
        self.rig().morph_targets == 0
            && !self.is_thin()
            && !is_indexed_strip
            && self.mesh.get_vertex_size().is_multiple_of(4)
            // A slab rounds sizes up to whole words.
            && (largest as u64).next_multiple_of(4) < limits.data
            && (index_bytes.is_none() || (vertex_bytes as u64) < limits.indexed_vertices)
    }

    pub fn copy(&self, with_attributes: bool) -> MeshBuilder {
        let drawn = |count| drawn_count(self.topology, count);
        let vertices = if self.mesh.indices().is_some() { self.positions.len() } else { drawn(self.positions.len()) };
        let mut builder = raypick::Mesh::builder(self.topology, &self.positions[..vertices]);
        builder = match self.mesh.indices() {
            Some(Indices::U16(indices)) => builder.indices(&indices[..drawn(indices.len())]),
            Some(Indices::U32(indices)) => builder.indices(&indices[..drawn(indices.len())]),
            None => builder,
        };
        if let Some((joints, weights)) = self.skin() {
            builder =
                builder.skin(joints.get(..vertices).unwrap_or(joints), weights.get(..vertices).unwrap_or(weights));
        }
        let attribute = |id| self.mesh.attribute(id).filter(|values| with_attributes && values.len() >= vertices);
        if let Some(VertexAttributeValues::Float32x2(uvs)) = attribute(Mesh::ATTRIBUTE_UV_0) {
            builder = builder.uvs(uvs[..vertices].iter().copied());
        }
        let normals = attribute(Mesh::ATTRIBUTE_NORMAL).and_then(VertexAttributeValues::as_float3);
        builder = normals.into_iter().fold(builder, |builder, normals| builder.normals(&normals[..vertices]));
        for target in self.mesh.morph_targets().into_iter().flat_map(|steps| steps.chunks_exact(self.positions.len())) {
            builder = builder.morph_target(target[..vertices].iter().map(|step| step.position).collect::<Positions>());
            if normals.is_some() {
                builder =
                    builder.morph_normals(target[..vertices].iter().map(|step| step.normal).collect::<Positions>());
            }
        }
        builder
    }

    #[expect(clippy::type_complexity, reason = "joints and weights")]
    fn skin(&self) -> Option<(&'a [[u16; 4]], &'a [[f32; 4]])> {
        match (self.mesh.attribute(Mesh::ATTRIBUTE_JOINT_INDEX)?, self.mesh.attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT)?) {
            (VertexAttributeValues::Uint16x4(joints), VertexAttributeValues::Float32x4(weights)) => {
                Some((joints, weights))
            }
            _ => None,
        }
    }
}
