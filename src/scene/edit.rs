//! The scene, and every way to change it.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::Arc;

use super::{HostInstances, Mesh, MeshData, MeshState, Object, ObjectState, Pose, Positions, SharedVec, Snapshot};
use crate::error::{Error, Result, ensure};
use crate::id::{MeshId, ObjectId, fresh_number};
use crate::layers::Layers;
use crate::math::{Matrix, Scalar, Transform, matrix, vec3};

const MOST_OBJECTS: usize = 1 << 27;

/// The meshes and objects that can be picked.
///
/// An edit costs what it changes, also while a snapshot lives. The next pick sees it: there is nothing to refit or
/// commit. Any number of pickers can follow one scene. A call that fails changes nothing. To read the scene, see
/// [`Snapshot`].
#[derive(Debug)]
pub struct Scene {
    now: Snapshot,
    free_objects: Vec<u32>,
    free_meshes: Vec<u32>,
    /// For each mesh slot, the number of objects that use it.
    users: Vec<u32>,
    /// The slots of each posed object's mesh and of the object.
    posed: BTreeSet<(u32, u32)>,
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
        let (objects, meshes) = Default::default();
        let scene = fresh_number();
        let now = Snapshot { scene, revision: 0, objects, meshes, object_count: 0, mesh_count: 0, thin_meshes: 0 };
        Self { now, free_objects: Vec::new(), free_meshes: Vec::new(), users: Vec::new(), posed: BTreeSet::new() }
    }

    /// The scene as it is now, for another thread to pick from while this one edits.
    pub fn snapshot(&self) -> Snapshot {
        self.now.clone()
    }

    fn next_revision(&mut self) -> u64 {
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
        self.now.thin_meshes += thin(&mesh);
        *self.now.meshes.edit(slot, shaped_at) = Some(MeshState { generation, mesh, shaped_at, hidden_parts });
        self.now.mesh_count += 1;
        self.users.resize(self.users.len().max(slot as usize + 1), 0);
        MeshId { slot, generation }
    }

    /// Removes a mesh.
    ///
    /// # Errors
    /// If the id is stale, or an object still uses the mesh.
    pub fn remove_mesh(&mut self, id: MeshId) -> Result<()> {
        let was_thin = thin(self.mesh(id)?);
        if self.users[id.slot as usize] > 0 {
            return Err(Error::MeshInUse(id));
        }
        self.now.thin_meshes -= was_thin;
        let revision = self.next_revision();
        *self.now.meshes.edit(id.slot, revision) = None;
        self.now.mesh_count -= 1;
        self.free_meshes.push(id.slot);
        Ok(())
    }

    /// Puts another mesh under the same id, for all objects that use it. All its parts are visible.
    ///
    /// # Errors
    /// If the id is stale, or an object's pose does not fit the new mesh.
    pub fn replace_mesh(&mut self, id: MeshId, mesh: Mesh) -> Result<()> {
        let was_thin = thin(self.mesh(id)?);
        let posed = self.posed.range((id.slot, 0)..=(id.slot, u32::MAX));
        let palettes = posed.filter_map(|&(_, slot)| Some((slot, self.object_at(slot)?))).map(|(slot, object)| {
            Ok((
                ObjectId { slot, generation: object.generation },
                object.palette_for(&mesh, object.instances.is_some())?,
            ))
        });
        for (object, palette) in palettes.collect::<Result<Vec<_>>>()? {
            self.edit_object(object, |object| object.pose = palette)?;
        }
        self.now.thin_meshes = self.now.thin_meshes + thin(&mesh) - was_thin;
        self.edit_mesh(id, |state, now| {
            *state = MeshState { mesh, shaped_at: now, hidden_parts: SharedVec::default(), ..*state };
        })
    }

    /// Moves a mesh's vertices, and keeps its indices, parts and skin.
    ///
    /// # Errors
    /// If the id is stale, the mesh is a sphere or a host mesh, or the number of vertices differs.
    pub fn set_positions(&mut self, id: MeshId, positions: impl Into<Positions>) -> Result<()> {
        let (mesh, positions) = (self.mesh(id)?, positions.into().0);
        let Some(owned) = mesh.owned().filter(|_| mesh.kind != super::Kind::Sphere) else {
            return Err(Error::invalid("mesh", format!("{id} has no vertices in the scene to replace")));
        };
        let (given, held) = (positions.len(), owned.positions.len());
        ensure!(given == held, "positions", "there are {given}, and {id} has {held} vertices: use `replace_mesh`");
        self.edit_mesh(id, |state, now| {
            if let MeshData::Owned(mesh) = &mut state.mesh.data {
                Arc::make_mut(mesh).set_positions(positions);
            }
            state.shaped_at = now;
        })
    }

    /// Says that the contents of a static host mesh have changed.
    ///
    /// # Errors
    /// If the id is stale.
    pub fn touch_mesh(&mut self, id: MeshId) -> Result<()> {
        self.edit_mesh(id, |state, now| state.shaped_at = now)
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
            edit(state, revision);
        }
        Ok(())
    }
}

/// Objects. Each call that takes an id fails with [`Error::StaleObject`] if the object is gone.
impl Scene {
    /// Adds an object.
    ///
    /// # Errors
    /// If its mesh id is stale, its transform is not finite and affine, or its pose or instances do not fit.
    pub fn add_object(&mut self, object: Object) -> Result<ObjectId> {
        let mesh = self.mesh(object.mesh())?;
        let state = ObjectState { generation: fresh_number(), ..object.into_state(mesh)? };
        ensure!(self.now.object_count < MOST_OBJECTS, "object", "a scene holds {MOST_OBJECTS} at most");
        let slot = self.free_objects.pop().unwrap_or(self.now.object_count as u32);
        let (id, revision) = (ObjectId { slot, generation: state.generation }, self.next_revision());
        self.users[state.mesh.slot as usize] += 1;
        self.posed.extend(state.pose.is_some().then_some((state.mesh.slot, slot)));
        *self.now.objects.edit(slot, revision) = Some(state);
        self.now.object_count += 1;
        Ok(id)
    }

    /// Removes an object. All others keep their ids.
    pub fn remove_object(&mut self, id: ObjectId) -> Result<()> {
        let mesh = self.object(id)?.mesh();
        let revision = self.next_revision();
        *self.now.objects.edit(id.slot, revision) = None;
        self.now.object_count -= 1;
        self.users[mesh.slot as usize] -= 1;
        self.posed.remove(&(mesh.slot, id.slot));
        self.free_objects.push(id.slot);
        Ok(())
    }

    /// Moves an object.
    ///
    /// # Errors
    /// If the transform is not finite and affine.
    #[inline]
    pub fn set_transform<F>(&mut self, id: ObjectId, world_from_local: impl Matrix<F>) -> Result<()> {
        let transform = Transform::new(matrix(world_from_local))?;
        self.edit_object(id, |object| object.transform = transform)
    }

    /// Moves an object, and keeps its rotation and scale.
    ///
    /// # Errors
    /// If the translation is not finite.
    #[inline]
    pub fn set_translation<S: Scalar>(&mut self, id: ObjectId, translation: impl Into<[S; 3]>) -> Result<()> {
        let translation = vec3(translation);
        Transform::check_translation(translation)?;
        self.edit_object(id, |object| object.transform.translation = translation)
    }

    /// Shows or hides an object.
    pub fn set_visible(&mut self, id: ObjectId, visible: bool) -> Result<()> {
        self.edit_object(id, |object| object.visible = visible)
    }

    /// Puts an object on other layers.
    pub fn set_layers(&mut self, id: ObjectId, layers: Layers) -> Result<()> {
        self.edit_object(id, |object| object.layers = layers)
    }

    /// Gives an object another tag.
    pub fn set_tag(&mut self, id: ObjectId, tag: u64) -> Result<()> {
        self.edit_object(id, |object| object.tag = tag)
    }

    /// Makes an object one-sided or two-sided.
    pub fn set_cull_back_faces(&mut self, id: ObjectId, cull_back_faces: bool) -> Result<()> {
        self.edit_object(id, |object| object.cull_back_faces = cull_back_faces)
    }

    /// Gives an object another mesh, as for a level of detail.
    ///
    /// # Errors
    /// If the mesh id is stale, or the object's pose does not fit the mesh.
    pub fn set_mesh(&mut self, id: ObjectId, mesh: MeshId) -> Result<()> {
        let object = self.object(id)?.state;
        let (old, palette) = (object.mesh, object.palette_for(self.mesh(mesh)?, object.instances.is_some())?);
        self.users[old.slot as usize] -= 1;
        self.users[mesh.slot as usize] += 1;
        if self.posed.remove(&(old.slot, id.slot)) {
            self.posed.insert((mesh.slot, id.slot));
        }
        self.edit_object(id, |object| (object.mesh, object.pose) = (mesh, palette))
    }

    /// Poses an object or, with `None`, returns it to its mesh's own shape.
    ///
    /// # Errors
    /// If the pose is not finite, or does not fit the mesh's skin and morph targets.
    pub fn set_pose(&mut self, id: ObjectId, pose: impl Into<Option<Pose>>) -> Result<()> {
        let object = self.object(id)?.state;
        let mesh = self.mesh(object.mesh)?;
        let palette = pose.into().map(|pose| mesh.palette(pose, object.instances.is_some())).transpose()?;
        let entry = (object.mesh.slot, id.slot);
        match (&object.pose, &palette) {
            (None, Some(_)) => self.posed.insert(entry),
            (Some(_), None) => self.posed.remove(&entry),
            _ => false,
        };
        self.edit_object(id, |object| object.pose = palette)
    }

    /// Gives an object other host instances or, with `None`, makes it a single one.
    ///
    /// # Errors
    /// If their offset or stride cannot be right.
    pub fn set_instances(&mut self, id: ObjectId, instances: impl Into<Option<HostInstances>>) -> Result<()> {
        let instances = instances.into();
        instances.as_ref().map(HostInstances::validate).transpose()?;
        let object = self.object(id)?.state;
        let palette = object.palette_for(self.mesh(object.mesh)?, instances.is_some())?;
        self.edit_object(id, |object| (object.instances, object.pose) = (instances.map(Arc::new), palette))
    }

    /// Says that the contents of an object's static host instances have changed.
    pub fn touch_instances(&mut self, id: ObjectId) -> Result<()> {
        self.edit_object(id, |_| {})
    }

    #[inline]
    fn edit_object(&mut self, id: ObjectId, edit: impl FnOnce(&mut ObjectState)) -> Result<()> {
        self.object(id)?;
        let revision = self.next_revision();
        if let Some(object) = self.now.objects.edit(id.slot, revision) {
            edit(object);
        }
        Ok(())
    }
}

/// 1 for points and lines, which only a radius or a snap can find.
fn thin(mesh: &Mesh) -> usize {
    usize::from(!mesh.kind.is_surface())
}
