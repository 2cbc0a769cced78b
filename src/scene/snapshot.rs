//! A scene at one revision: all that a picker reads.

use std::fmt;

use super::{Displacers, Mesh, ObjectState};
use crate::error::{Error, Result};
use crate::id::{MeshId, ObjectId};
use crate::layers::Layers;
use crate::shared_vec::SharedVec;

/// A [`Scene`](crate::Scene) as it was at one revision. It is cheap to take and to clone, and can go to any thread.
///
/// It shares meshes and trees with the scene, and keeps its ids. A `&Scene` serves wherever a `&Snapshot` is asked for.
#[derive(Clone)]
pub struct Snapshot {
    /// Tells a picker that was following another scene to start again.
    pub(crate) scene: u32,
    pub(crate) revision: u64,
    /// The last revision at which an object's primitives came to stand in another order, or to be others.
    #[cfg_attr(not(gpu), allow(dead_code))]
    pub(crate) reordered_at: u64,
    pub(crate) objects: SharedVec<Option<ObjectState>>,
    pub(crate) meshes: SharedVec<Option<MeshState>>,
    pub(super) object_count: usize,
    pub(super) mesh_count: usize,
    /// The number of meshes of points or lines.
    pub(crate) thin_meshes: usize,
    /// The number of meshes with sizes, and of objects with marks.
    pub(crate) sized: usize,
    /// The number of meshes with masks, and of objects with one of their own.
    pub(crate) masked: usize,
    /// The numbers of objects that are [ordered](ObjectState::is_ordered), and of those that are on top.
    pub(crate) ordered: usize,
    pub(crate) on_top: usize,
    pub(crate) displacers: Displacers,
}

/// A mesh as its scene holds it.
#[derive(Clone, Debug)]
pub(crate) struct MeshState {
    pub generation: u32,
    pub mesh: Mesh,
    /// The revision at which the mesh was added or its geometry last changed.
    pub shaped_at: u64,
    /// The same, but for changes that only patched its leaves and nodes.
    pub laid_out_at: u64,
    /// The same for when it was added, or replaced by other primitives.
    #[cfg_attr(not(gpu), allow(dead_code))]
    pub replaced_at: u64,
    /// A bit for each part.
    pub hidden_parts: SharedVec<u32>,
}

impl MeshState {
    #[inline]
    pub fn is_hidden(&self, part: u32) -> bool {
        self.hidden_parts.get(part / 32).is_some_and(|bits| bits >> (part % 32) & 1 == 1)
    }
}

impl Snapshot {
    /// Keeps the accounts of a mesh that `comes` or goes.
    pub(super) fn count_mesh(&mut self, mesh: &Mesh, comes: bool) {
        let step = if comes { 1 } else { -1 };
        self.mesh_count = self.mesh_count.wrapping_add_signed(step);
        self.thin_meshes = self.thin_meshes.wrapping_add_signed(step * isize::from(!mesh.kind.is_surface()));
        self.sized = self.sized.wrapping_add_signed(step * isize::from(mesh.has_sprites().is_some()));
        let has_masks = mesh.materials.as_ref().is_some_and(|materials| materials.has_masks);
        self.masked = self.masked.wrapping_add_signed(step * isize::from(has_masks));
    }

    /// A number that grows with each edit. Every answer names the revision that it describes.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The number of objects.
    pub fn object_count(&self) -> usize {
        self.object_count
    }

    /// The number of meshes.
    pub fn mesh_count(&self) -> usize {
        self.mesh_count
    }

    /// Every object, in the order that breaks ties.
    pub fn objects(&self) -> impl Iterator<Item = ObjectRef<'_>> {
        self.objects.changed_since(0).filter_map(|(slot, state)| Some(ObjectRef { slot, state: state.as_ref()? }))
    }

    /// An object, to read.
    ///
    /// # Errors
    /// If the id is stale.
    #[inline]
    pub fn object(&self, id: ObjectId) -> Result<ObjectRef<'_>> {
        let state = self.object_at(id.slot).filter(|object| object.generation == id.generation);
        state.map(|state| ObjectRef { slot: id.slot, state }).ok_or(Error::StaleObject(id))
    }

    /// A mesh, to read.
    ///
    /// # Errors
    /// If the id is stale.
    pub fn mesh(&self, id: MeshId) -> Result<&Mesh> {
        let state = self.mesh_at(id.slot).filter(|mesh| mesh.generation == id.generation);
        state.map(|state| &state.mesh).ok_or(Error::StaleMesh(id))
    }

    /// The bytes of CPU memory that the meshes and objects take.
    pub fn memory(&self) -> usize {
        let meshes = self.meshes.changed_since(0).filter_map(|(_, state)| state.as_ref());
        meshes.map(|state| state.mesh.memory()).sum::<usize>() + self.object_count * size_of::<(u64, ObjectState)>()
    }

    #[inline]
    pub(crate) fn object_at(&self, slot: u32) -> Option<&ObjectState> {
        self.objects.get(slot)?.as_ref()
    }

    #[inline]
    pub(crate) fn mesh_at(&self, slot: u32) -> Option<&MeshState> {
        self.meshes.get(slot)?.as_ref()
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot")
            .field("revision", &self.revision)
            .field("objects", &self.object_count)
            .field("meshes", &self.mesh_count)
            .finish()
    }
}

/// An object of a scene, to read.
#[derive(Clone, Copy, Debug)]
pub struct ObjectRef<'a> {
    slot: u32,
    pub(crate) state: &'a ObjectState,
}

impl ObjectRef<'_> {
    /// Its id.
    pub fn id(&self) -> ObjectId {
        ObjectId { slot: self.slot, generation: self.state.generation }
    }

    /// Its mesh.
    pub fn mesh(&self) -> MeshId {
        self.state.mesh
    }

    /// Its transform from local to world space, column-major.
    pub fn transform(&self) -> [f64; 16] {
        self.state.transform.to_matrix().to_cols_array()
    }

    /// Its tag.
    pub fn tag(&self) -> u64 {
        self.state.tag
    }

    /// The layers that it is on.
    pub fn layers(&self) -> Layers {
        self.state.layers
    }

    /// Whether it is visible.
    pub fn is_visible(&self) -> bool {
        self.state.visible
    }
}
