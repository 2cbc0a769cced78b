//! Finds meshes in Bevy's slabs: the shared vertex and index buffers, which Bevy replaces as they grow.

use bevy::ecs::system::SystemParam;
use bevy::mesh::{MeshVertexAttribute, MeshVertexBufferLayout};
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use bevy::render::mesh::allocator::{MeshAllocator, MeshSlabId};
use bevy::render::mesh::{RenderMesh, RenderMeshBufferInfo};
use bevy::render::render_asset::{ExtractedAssets, RenderAssets};
use bevy::render::render_resource::IndexFormat;
use raypick::wgpu29::GpuPicker;
use raypick::{BufferId, HostAttribute, HostMesh, VertexFormat};

use crate::convert::{drawn_count, topology};
use crate::mirror::{Geometry, Mirror};

#[derive(SystemParam)]
pub struct RenderMeshes<'w> {
    allocator: Res<'w, MeshAllocator>,
    prepared: Res<'w, RenderAssets<RenderMesh>>,
    extracted: Res<'w, ExtractedAssets<RenderMesh>>,
}

#[derive(Default)]
pub struct Slabs {
    pub with_attributes: bool,
    bound: HashMap<MeshSlabId, BufferId>,
    /// Meshes whose place may be new.
    sought: HashSet<AssetId<Mesh>>,
    /// Meshes that were not found. Bevy may spread its uploads over several frames.
    absent: HashSet<AssetId<Mesh>>,
}

impl Slabs {
    pub fn look_for(&mut self, asset: AssetId<Mesh>) {
        self.sought.insert(asset);
    }

    /// Tells the scene where its meshes now lie, and the picker which buffers those are. True if a mesh whose
    /// upload was put off has now arrived.
    pub fn update(&mut self, meshes: &RenderMeshes, mirror: &mut Mirror, picker: &mut GpuPicker) -> bool {
        self.bound.retain(|&slab, &mut id| {
            let is_bound =
                meshes.allocator.buffer_for_slab(slab).is_some_and(|slab| picker.bind_buffer(id, slab).is_ok());
            if !is_bound {
                picker.unbind_buffer(id);
            }
            is_bound
        });

        self.sought.extend(meshes.extracted.added.iter().chain(&meshes.extracted.modified));
        let sought = std::mem::take(&mut self.sought);
        let mut has_arrived = false;
        for &asset in sought.union(&std::mem::take(&mut self.absent)) {
            if !mirror.uses(&Geometry::Slab(asset)) {
                continue;
            }
            let found =
                self.find(asset, meshes, picker).inspect_err(|error| warn!("{asset} cannot be picked: {error}"));
            if let Ok(None) = found {
                self.absent.insert(asset);
            }
            let found = found.ok().flatten();
            has_arrived |= found.is_some() && !sought.contains(&asset);
            if found.is_some() || sought.contains(&asset) {
                mirror.locate(asset, found);
            }
        }
        has_arrived
    }

    fn find(
        &mut self,
        asset: AssetId<Mesh>,
        meshes: &RenderMeshes,
        picker: &mut GpuPicker,
    ) -> raypick::Result<Option<raypick::Mesh>> {
        let Some((host, slabs)) = self.describe(asset, meshes) else { return Ok(None) };
        for (slab, id) in slabs {
            if let Some(buffer) = meshes.allocator.buffer_for_slab(slab) {
                picker.bind_buffer(id, buffer)?;
            }
        }
        raypick::Mesh::host(host.is_static(true)).map(Some)
    }

    /// The mesh's ranges, and the slabs that they lie in.
    fn describe(
        &mut self,
        asset: AssetId<Mesh>,
        meshes: &RenderMeshes,
    ) -> Option<(HostMesh, Vec<(MeshSlabId, BufferId)>)> {
        let (mesh, slabs) = (meshes.prepared.get(asset)?, meshes.allocator.mesh_slabs(&asset)?);
        let topology = topology(mesh.primitive_topology());
        let drawn = |count: u32| drawn_count(topology, count as usize) as u32;
        let mut used = Vec::new();
        let mut name = |slab| {
            let id = *self.bound.entry(slab).or_insert_with(BufferId::unique);
            used.push((slab, id));
            id
        };

        let stride = mesh.layout.0.layout().array_stride;
        let first_vertex = meshes.allocator.mesh_vertex_slice(&asset)?.range.start;
        let vertices = name(slabs.vertex_slab_id);
        let attribute = |wanted, format| {
            let offset = u64::from(first_vertex) * stride + offset_of(&mesh.layout.0, wanted)?;
            Some(HostAttribute::new(vertices, format, offset, stride))
        };
        let floats = |wanted| attribute(wanted, VertexFormat::Float32);
        let count = if mesh.indexed() { mesh.vertex_count } else { drawn(mesh.vertex_count) };
        let mut host = HostMesh::with_positions(floats(Mesh::ATTRIBUTE_POSITION)?, count).topology(topology);
        if self.with_attributes {
            host = floats(Mesh::ATTRIBUTE_UV_0).into_iter().fold(host, HostMesh::uvs);
            host = floats(Mesh::ATTRIBUTE_NORMAL).into_iter().fold(host, HostMesh::normals);
        }
        let joints = attribute(Mesh::ATTRIBUTE_JOINT_INDEX, VertexFormat::Uint16);
        if let Some((joints, weights)) = joints.zip(floats(Mesh::ATTRIBUTE_JOINT_WEIGHT)) {
            host = host.skin(joints, weights);
        }
        if let RenderMeshBufferInfo::Indexed { count, index_format } = mesh.buffer_info {
            let first = meshes.allocator.mesh_index_slice(&asset)?.range.start;
            let format = match index_format {
                IndexFormat::Uint16 => raypick::IndexFormat::U16,
                IndexFormat::Uint32 => raypick::IndexFormat::U32,
            };
            host = host.indices(name(slabs.index_slab_id?), format, first..first + drawn(count));
        }
        Some((host, used))
    }
}

/// Where an attribute starts in a vertex, if it has the format that Bevy's own meshes give it.
fn offset_of(layout: &MeshVertexBufferLayout, wanted: MeshVertexAttribute) -> Option<u64> {
    let place = layout.attribute_ids().iter().position(|&id| id == wanted.id)?;
    let attribute = layout.layout().attributes.get(place)?;
    (attribute.format == wanted.format).then_some(attribute.offset)
}
