//! Every way to change a scene's objects.

use std::sync::Arc;

use super::{Displacement, HostInstances, Look, Marks, Mask, Object, ObjectState, Pose, Scene};
use crate::error::{Result, ensure};
use crate::id::{MeshId, ObjectId, fresh_number};
use crate::layers::Layers;
use crate::math::{Matrix, Scalar, Transform, matrix, vec3};

const MOST_OBJECTS: usize = 1 << 27;

/// Objects. Each call that takes an id fails with [`Error::StaleObject`](crate::Error::StaleObject) if the object is gone.
impl Scene {
    /// Adds an object.
    ///
    /// # Errors
    /// If its mesh id is stale, its transform is not finite and affine, or its pose, instances, mask, marks or displacement do not fit.
    pub fn add_object(&mut self, object: Object) -> Result<ObjectId> {
        let mesh = self.mesh(object.mesh())?;
        let state = ObjectState { generation: fresh_number(), ..object.into_state(mesh)? };
        ensure!(self.now.object_count < MOST_OBJECTS, "object", "a scene holds {MOST_OBJECTS} at most");
        let slot = self.free_objects.pop().unwrap_or(self.now.object_count as u32);
        let (id, revision) = (ObjectId { slot, generation: state.generation }, self.next_revision());
        self.count(slot, &state, true);
        *self.now.objects.edit(slot, revision) = Some(state);
        self.now.object_count += 1;
        Ok(id)
    }

    /// Removes an object. All others keep their ids.
    pub fn remove_object(&mut self, id: ObjectId) -> Result<()> {
        self.object(id)?;
        let revision = self.next_revision();
        self.now.objects.edit(id.slot, revision).take().into_iter().for_each(|old| self.count(id.slot, &old, false));
        self.now.object_count -= 1;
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
    /// If the mesh id is stale, or the object's pose, mask, marks or displacement does not fit the mesh.
    pub fn set_mesh(&mut self, id: ObjectId, mesh: MeshId) -> Result<()> {
        let old = self.object(id)?.state.mesh;
        self.refit_object(id, |object| object.mesh = mesh)?;
        if mesh != old {
            self.now.reordered_at = self.revision;
        }
        Ok(())
    }

    /// Poses an object or, with `None`, returns it to its mesh's own shape.
    ///
    /// # Errors
    /// If the pose is not finite, or does not fit the mesh's skin and morph targets.
    pub fn set_pose(&mut self, id: ObjectId, pose: impl Into<Option<Pose>>) -> Result<()> {
        let object = self.object(id)?.state;
        let mesh = self.mesh(object.mesh)?;
        let palette = pose.into().map(|pose| mesh.palette(pose, object.instances.is_some())).transpose()?;
        if object.pose.is_some() != palette.is_some() {
            self.replace_object(id, ObjectState { pose: palette, ..object.clone() });
            return Ok(());
        }
        self.edit_object(id, |object| object.pose = palette)
    }

    /// Gives an object a [mask](Object::mask) of its own or, with `None`, returns it to its mesh's.
    ///
    /// # Errors
    /// If its mesh is not made of points or of triangles with UVs, or the mask's cutoff or transform is not a number.
    pub fn set_mask(&mut self, id: ObjectId, mask: impl Into<Option<Mask>>) -> Result<()> {
        self.edit_look(id, |look| look.mask = mask.into())
    }

    /// Gives an object's points or lines another [size](Object::marks) or, with `None`, takes it away.
    ///
    /// # Errors
    /// If its mesh is not made of points or lines, the size is negative or not within 1e9, or the axis is zero or is given to lines.
    pub fn set_marks(&mut self, id: ObjectId, marks: impl Into<Option<Marks>>) -> Result<()> {
        self.edit_look(id, |look| look.marks = marks.into())
    }

    /// Gives an object another place in the [draw order](Object::draw_order).
    ///
    /// # Errors
    /// If the id is stale.
    pub fn set_draw_order(&mut self, id: ObjectId, draw_order: u32) -> Result<()> {
        self.edit_look(id, |look| look.draw_order = draw_order)
    }

    /// Puts an object [on top](Object::on_top) of all depth, or back among the others.
    ///
    /// # Errors
    /// If the id is stale.
    pub fn set_on_top(&mut self, id: ObjectId, is_on_top: bool) -> Result<()> {
        self.edit_look(id, |look| look.is_on_top = is_on_top)
    }

    /// Gives an object a displacement or, with `None`, takes it away.
    ///
    /// # Errors
    /// If the bound is negative, a number is not finite, or the object is a sphere or has host instances.
    pub fn set_displacement(&mut self, id: ObjectId, displacement: impl Into<Option<Displacement>>) -> Result<()> {
        self.edit_look(id, |look| look.displacement = displacement.into())
    }

    /// Gives an object other host instances or, with `None`, makes it a single one.
    ///
    /// # Errors
    /// If their offset or stride cannot be right, or the object is displaced.
    pub fn set_instances(&mut self, id: ObjectId, instances: impl Into<Option<HostInstances>>) -> Result<()> {
        self.refit_object(id, |object| object.instances = instances.into().map(Arc::new))
    }

    /// Says that the contents of an object's static host instances have changed.
    pub fn touch_instances(&mut self, id: ObjectId) -> Result<()> {
        self.edit_object(id, |_| {})
    }

    fn edit_look(&mut self, id: ObjectId, edit: impl FnOnce(&mut Look)) -> Result<()> {
        let mut object = self.object(id)?.state.clone();
        object.edit_look(edit);
        object.check(self.mesh(object.mesh)?)?;
        self.replace_object(id, object);
        Ok(())
    }

    /// An edit after which the object must be checked against its mesh, and its pose fitted, anew.
    fn refit_object(&mut self, id: ObjectId, edit: impl FnOnce(&mut ObjectState)) -> Result<()> {
        let mut object = self.object(id)?.state.clone();
        edit(&mut object);
        let mesh = self.mesh(object.mesh)?;
        object.check(mesh)?;
        object.pose = object.palette_for(mesh, object.instances.is_some())?;
        self.replace_object(id, object);
        Ok(())
    }

    fn replace_object(&mut self, id: ObjectId, new: ObjectState) {
        let revision = self.next_revision();
        self.now.objects.edit(id.slot, revision).take().into_iter().for_each(|old| self.count(id.slot, &old, false));
        self.count(id.slot, &new, true);
        *self.now.objects.edit(id.slot, revision) = Some(new);
    }

    /// Keeps the scene's accounts of an object that `comes` or goes.
    #[inline]
    fn count(&mut self, slot: u32, object: &ObjectState, comes: bool) {
        let step = if comes { 1 } else { -1 };
        let users = &mut self.users[object.mesh.slot as usize];
        *users = users.wrapping_add_signed(step as i32);
        self.now.ordered = self.now.ordered.wrapping_add_signed(step * isize::from(object.is_ordered()));
        self.now.on_top = self.now.on_top.wrapping_add_signed(step * isize::from(object.level() > 0));
        self.now.sized = self.now.sized.wrapping_add_signed(step * isize::from(object.own_marks().is_some()));
        self.now.masked = self.now.masked.wrapping_add_signed(step * isize::from(object.mask().is_some()));
        match (object.is_fitted(), comes) {
            (true, true) => drop(self.fitted.insert((object.mesh.slot, slot))),
            (true, false) => drop(self.fitted.remove(&(object.mesh.slot, slot))),
            _ => {}
        }
    }

    #[inline]
    pub(super) fn edit_object(&mut self, id: ObjectId, edit: impl FnOnce(&mut ObjectState)) -> Result<()> {
        self.object(id)?;
        let revision = self.next_revision();
        if let Some(object) = self.now.objects.edit(id.slot, revision) {
            edit(object);
        }
        Ok(())
    }
}
