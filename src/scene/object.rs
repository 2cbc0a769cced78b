//! Objects: a mesh, placed in the world.

use std::sync::Arc;

use glam::{DMat4, DVec3};

use super::{HostInstances, Mesh, Palette, Pose};
use crate::error::Result;
use crate::id::MeshId;
use crate::layers::Layers;
use crate::math::{Matrix, Scalar, Transform, matrix, vec3};

/// Describes an object for [`Scene::add_object`](crate::Scene::add_object).
#[derive(Clone, Debug)]
#[must_use]
pub struct Object {
    world_from_local: DMat4,
    pose: Option<Pose>,
    state: ObjectState,
}

impl Object {
    /// The mesh where it stands: visible, two-sided, on layer 0, with tag 0.
    pub fn new(mesh: MeshId) -> Self {
        let state = ObjectState {
            transform: Transform::IDENTITY,
            generation: 0,
            mesh,
            tag: 0,
            layers: Layers::DEFAULT,
            visible: true,
            cull_back_faces: false,
            pose: None,
            instances: None,
        };
        Self { world_from_local: DMat4::IDENTITY, pose: None, state }
    }

    /// Places it by any affine transform. The translation is kept in f64, and the rest in f32.
    pub fn transform<F>(self, world_from_local: impl Matrix<F>) -> Self {
        Self { world_from_local: matrix(world_from_local), ..self }
    }

    /// Replaces the transform's translation, so that an f32 matrix can stand at an f64 position.
    pub fn translation<S: Scalar>(mut self, translation: impl Into<[S; 3]>) -> Self {
        self.world_from_local.w_axis = vec3(translation).extend(1.0);
        self
    }

    /// A number of your own, such as an entity, that comes back with each hit.
    pub fn tag(mut self, tag: u64) -> Self {
        self.state.tag = tag;
        self
    }

    /// The layers that it is on.
    pub fn layers(mut self, layers: Layers) -> Self {
        self.state.layers = layers;
        self
    }

    /// No query sees an object that is not visible.
    pub fn visible(mut self, visible: bool) -> Self {
        self.state.visible = visible;
        self
    }

    /// Makes every query pass through its back sides.
    pub fn cull_back_faces(mut self, cull_back_faces: bool) -> Self {
        self.state.cull_back_faces = cull_back_faces;
        self
    }

    /// Bends its mesh, which must have a skin or morph targets.
    pub fn pose(self, pose: Pose) -> Self {
        Self { pose: Some(pose), ..self }
    }

    /// Repeats it once for each transform in a host buffer.
    pub fn instances(mut self, instances: HostInstances) -> Self {
        self.state.instances = Some(Arc::new(instances));
        self
    }

    pub(super) fn mesh(&self) -> MeshId {
        self.state.mesh
    }

    pub(super) fn into_state(self, mesh: &Mesh) -> Result<ObjectState> {
        self.state.instances.as_deref().map(HostInstances::validate).transpose()?;
        let transform = Transform::new(self.world_from_local)?;
        let pose = self.pose.map(|pose| mesh.palette(pose, self.state.instances.is_some())).transpose()?;
        Ok(ObjectState { transform, pose, ..self.state })
    }
}

/// An object as its scene holds it. A change to `pose` or `instances` always makes a new `Arc`, so pickers can tell.
#[derive(Clone, Debug)]
pub(crate) struct ObjectState {
    pub transform: Transform,
    pub generation: u32,
    pub mesh: MeshId,
    pub tag: u64,
    pub layers: Layers,
    pub visible: bool,
    pub cull_back_faces: bool,
    pub pose: Option<Arc<Palette>>,
    pub instances: Option<Arc<HostInstances>>,
}

impl ObjectState {
    /// The point of the object's space that its vertices count from. Only a pose moves it from zero.
    #[inline]
    pub fn vertex_origin(&self) -> DVec3 {
        self.pose.as_ref().map_or(DVec3::ZERO, |palette| palette.origin)
    }

    /// Takes its vertices, as they are stored, to the world.
    #[inline(always)]
    pub fn world_from_vertices(&self) -> Transform {
        let Some(palette) = &self.pose else { return self.transform };
        Transform { translation: self.transform.point_from(DVec3::ZERO, palette.origin), ..self.transform }
    }

    /// Its pose, if it has one, fitted anew.
    pub(super) fn palette_for(&self, mesh: &Mesh, has_instances: bool) -> Result<Option<Arc<Palette>>> {
        self.pose.as_ref().map(|old| mesh.palette(old.pose.clone(), has_instances)).transpose()
    }

    /// Whether any query could find it.
    #[inline]
    pub fn is_pickable(&self) -> bool {
        self.visible && !self.transform.is_collapsed()
    }
}
