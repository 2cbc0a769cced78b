//! The scene, and every way to change its meshes and displacers.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::Arc;

use glam::Vec3;

use super::{Displacer, DisplacerVertex, Mesh, MeshData, MeshState, Positions, Snapshot};
use crate::error::{Error, Result, ensure};
use crate::id::{DisplacerId, MeshId, ObjectId, fresh_number};
use crate::shared_vec::SharedVec;

/// The meshes and objects that can be picked.
///
/// An edit costs what it changes, also while a snapshot lives. The next pick sees it: there is nothing to refit or
/// commit. Any number of pickers can follow one scene. A call that fails changes nothing. To read the scene, see
/// [`Snapshot`].
#[derive(Debug)]
pub struct Scene {
    pub(super) now: Snapshot,
    pub(super) free_objects: Vec<u32>,
    free_meshes: Vec<u32>,
    /// For each mesh slot, the number of objects that use it.
    pub(super) users: Vec<u32>,
    /// For each object that fits only some meshes: the slot of its mesh, and its own.
    pub(super) fitted: BTreeSet<(u32, u32)>,
}

impl Default for Scene {
    fn default() -> Self {
        Self::new()
    }
}

impl Deref for Scene {
    type Target = Snapshot;

    fn deref(&self) -> &Snapshot {
        &self.now
    }
}

impl Scene {
    /// An empty scene.
    pub fn new() -> Self {
        let (objects, meshes, displacers, [object_count, mesh_count, thin_meshes, sized, masked, ordered, on_top]) =
            Default::default();
        let scene = fresh_number();
        let now = Snapshot {
            scene,
            revision: 0,
            reordered_at: 0,
            objects,
            meshes,
            object_count,
            mesh_count,
            thin_meshes,
            sized,
            masked,
            ordered,
            on_top,
            displacers,
        };
        Self { now, free_objects: Vec::new(), free_meshes: Vec::new(), users: Vec::new(), fitted: BTreeSet::new() }
    }

    /// The scene as it is now, for another thread to pick from while this one edits.
    pub fn snapshot(&self) -> Snapshot {
        self.now.clone()
    }

    pub(super) fn next_revision(&mut self) -> u64 {
        self.now.revision += 1;
        self.now.revision
    }
}

/// Meshes.
impl Scene {
    /// Adds a mesh for objects to use.
    pub fn add_mesh(&mut self, mesh: Mesh) -> MeshId {
        let slot = self.free_meshes.pop().unwrap_or(self.now.mesh_count as u32);
        let (generation, shaped_at) = (fresh_number(), self.next_revision());
        let hidden_parts = SharedVec::default();
        self.now.count_mesh(&mesh, true);
        *self.now.meshes.edit(slot, shaped_at) = Some(MeshState {
            generation,
            mesh,
            shaped_at,
            laid_out_at: shaped_at,
            replaced_at: shaped_at,
            hidden_parts,
        });
        self.users.resize(self.users.len().max(slot as usize + 1), 0);
        MeshId { slot, generation }
    }

    /// Removes a mesh.
    ///
    /// # Errors
    /// If the id is stale, or an object still uses the mesh.
    pub fn remove_mesh(&mut self, id: MeshId) -> Result<()> {
        let old = self.mesh(id)?.clone();
        if self.users[id.slot as usize] > 0 {
            return Err(Error::MeshInUse(id));
        }
        self.now.count_mesh(&old, false);
        let revision = self.next_revision();
        *self.now.meshes.edit(id.slot, revision) = None;
        self.free_meshes.push(id.slot);
        Ok(())
    }

    /// Puts another mesh under the same id, for all objects that use it. All its parts are visible.
    ///
    /// # Errors
    /// If the id is stale, or an object's pose, mask, marks or displacement does not fit the new mesh.
    pub fn replace_mesh(&mut self, id: MeshId, mesh: Mesh) -> Result<()> {
        let old = self.mesh(id)?.clone();
        let posed = self.fitted.range((id.slot, 0)..=(id.slot, u32::MAX));
        let palettes = posed.filter_map(|&(_, slot)| Some((slot, self.object_at(slot)?))).map(|(slot, object)| {
            object.check(&mesh)?;
            Ok((
                ObjectId { slot, generation: object.generation },
                object.palette_for(&mesh, object.instances.is_some())?,
            ))
        });
        for (object, palette) in palettes.collect::<Result<Vec<_>>>()? {
            self.edit_object(object, |object| object.pose = palette)?;
        }
        self.now.count_mesh(&old, false);
        self.now.count_mesh(&mesh, true);
        self.edit_mesh(id, |state, now| {
            *state = MeshState {
                mesh,
                shaped_at: now,
                laid_out_at: now,
                replaced_at: now,
                hidden_parts: SharedVec::default(),
                ..*state
            };
        })?;
        self.now.reordered_at = self.revision;
        Ok(())
    }

    /// Moves a mesh's vertices, and keeps its indices, parts and skin.
    ///
    /// # Errors
    /// If the id is stale, the mesh is a sphere or a host mesh, or the number of vertices differs.
    pub fn set_positions(&mut self, id: MeshId, positions: impl Into<Positions>) -> Result<()> {
        let positions = positions.into().0;
        let (given, held) = (positions.len(), self.vertex_count(id)?);
        ensure!(given == held, "positions", "there are {given}, and {id} has {held} vertices: use `replace_mesh`");
        self.edit_mesh(id, |state, now| {
            if let MeshData::Owned(mesh) = &mut state.mesh.data {
                Arc::make_mut(mesh).set_positions(positions);
            }
            (state.shaped_at, state.laid_out_at) = (now, now);
        })
    }

    /// Moves some of a mesh's vertices, each given by its index. If one is given twice, the last counts.
    ///
    /// It costs in proportion to their number, also while a snapshot lives, and so does a GPU picker's upload. Two calls cost as
    /// much as building the mesh: the first, and one that finds the tree too loose to keep. The GPU picker uploads a mesh
    /// whole if it has a skin or morph targets, or is displaced.
    ///
    /// # Errors
    /// If the id is stale, the mesh is a sphere or a host mesh, or an index is out of range.
    pub fn move_vertices<P: Into<[f32; 3]>>(
        &mut self,
        id: MeshId,
        moves: impl IntoIterator<Item = (u32, P)>,
    ) -> Result<()> {
        let held = self.vertex_count(id)?;
        let moves: Vec<(u32, Vec3)> = moves.into_iter().map(|(vertex, to)| (vertex, Vec3::from(to.into()))).collect();
        for &(vertex, _) in &moves {
            ensure!((vertex as usize) < held, "vertex", "there is no number {vertex} among the {held} of {id}");
        }
        if moves.is_empty() {
            return Ok(());
        }
        self.edit_mesh(id, |state, now| {
            if let MeshData::Owned(mesh) = &mut state.mesh.data
                && !Arc::make_mut(mesh).move_vertices(&moves, now)
            {
                state.laid_out_at = now;
            }
            state.shaped_at = now;
        })
    }

    /// For a mesh whose vertices can be moved.
    fn vertex_count(&self, id: MeshId) -> Result<usize> {
        let mesh = self.mesh(id)?;
        let owned = mesh.owned().filter(|_| mesh.kind != super::Kind::Sphere);
        let lacks = || Error::invalid("mesh", format!("{id} has no vertices in the scene to replace"));
        owned.map(|mesh| mesh.positions.len()).ok_or_else(lacks)
    }

    /// Says that the contents of a static host mesh have changed.
    ///
    /// # Errors
    /// If the id is stale.
    pub fn touch_mesh(&mut self, id: MeshId) -> Result<()> {
        self.edit_mesh(id, |state, now| (state.shaped_at, state.laid_out_at) = (now, now))
    }

    /// Shows or hides one part of a mesh, in all objects that use it. Nothing is rebuilt.
    ///
    /// # Errors
    /// If the id is stale, or the mesh has no such part.
    pub fn set_part_visible(&mut self, id: MeshId, part: u32, visible: bool) -> Result<()> {
        let parts = self.mesh(id)?.part_count();
        ensure!(part < parts, "part", "there is no number {part} among the {parts} of {id}");
        self.edit_mesh(id, |state, now| {
            let (bits, bit) = (state.hidden_parts.edit(part / 32, now), 1 << (part % 32));
            *bits = if visible { *bits & !bit } else { *bits | bit };
        })
    }

    fn edit_mesh(&mut self, id: MeshId, edit: impl FnOnce(&mut MeshState, u64)) -> Result<()> {
        self.mesh(id)?;
        let revision = self.next_revision();
        if let Some(state) = self.now.meshes.edit(id.slot, revision) {
            let rebuilds = |state: &MeshState| state.mesh.owned().map(|mesh| mesh.shape.rebuilds);
            let before = rebuilds(state);
            edit(state, revision);
            if rebuilds(state) != before {
                self.now.reordered_at = revision;
            }
        }
        Ok(())
    }
}

/// Displacers.
impl Scene {
    /// Gives the CPU picker and the reference the function behind a [`Displacement`](super::Displacement): it returns a vertex's offset.
    ///
    /// It must give the same for the same vertex every time, since pickers keep the shapes that it makes. To animate it, set
    /// a new one in each frame, which costs the same however many objects use it.
    pub fn set_displacer(
        &mut self,
        id: DisplacerId,
        offset_of: impl Fn(&DisplacerVertex) -> [f32; 3] + Send + Sync + 'static,
    ) {
        self.next_revision();
        let mut displacers = (*self.now.displacers).clone();
        displacers.insert(id, Displacer(Arc::new(offset_of)));
        self.now.displacers = Arc::new(displacers);
    }

    /// Lets go of that function.
    pub fn remove_displacer(&mut self, id: DisplacerId) {
        self.next_revision();
        let others = self.now.displacers.iter().filter(|(other, _)| **other != id);
        self.now.displacers = Arc::new(others.map(|(&id, displacer)| (id, displacer.clone())).collect());
    }
}
