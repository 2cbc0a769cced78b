//! Objects: a mesh, placed in the world.

use std::sync::Arc;

use glam::{DMat4, DVec3};

use super::{Displacement, HostInstances, Kind, Marks, Mask, Mesh, Palette, Pose};
use crate::error::{Result, ensure};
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
            look: None,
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

    /// Cuts it out by this mask, in place of any that its mesh has: a frame of a sprite sheet, say.
    pub fn mask(mut self, mask: Mask) -> Self {
        self.state.edit_look(|look| look.mask = Some(mask));
        self
    }

    /// Where surfaces coincide, the one that is later in this order is picked, as a decal is drawn. It is 0 unless set.
    pub fn draw_order(mut self, draw_order: u32) -> Self {
        self.state.edit_look(|look| look.draw_order = draw_order);
        self
    }

    /// Puts it in front of all other objects whatever their depth, as a gizmo is drawn. Among such objects the draw order
    /// comes first, and then the depth.
    pub fn on_top(mut self, is_on_top: bool) -> Self {
        self.state.edit_look(|look| look.is_on_top = is_on_top);
        self
    }

    /// Gives its points or lines the size at which they are drawn.
    pub fn marks(mut self, marks: Marks) -> Self {
        self.state.edit_look(|look| look.marks = Some(marks));
        self
    }

    /// Has a function move its vertices.
    pub fn displacement(mut self, displacement: Displacement) -> Self {
        self.state.edit_look(|look| look.displacement = Some(displacement));
        self
    }

    pub(super) fn mesh(&self) -> MeshId {
        self.state.mesh
    }

    pub(super) fn into_state(self, mesh: &Mesh) -> Result<ObjectState> {
        self.state.check(mesh)?;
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
    /// `None` for most objects, which keeps them small and quick to test.
    pub look: Option<Arc<Look>>,
}

/// How an object is drawn, where that is not simply as its mesh stands.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Look {
    pub mask: Option<Mask>,
    pub draw_order: u32,
    pub is_on_top: bool,
    pub displacement: Option<Displacement>,
    pub marks: Option<Marks>,
}

impl ObjectState {
    pub(super) fn edit_look(&mut self, edit: impl FnOnce(&mut Look)) {
        let mut look = self.look.as_deref().cloned().unwrap_or_default();
        edit(&mut look);
        self.look = (look != Look::default()).then(|| Arc::new(look));
    }

    /// Checks all but its pose against a mesh.
    pub(super) fn check(&self, mesh: &Mesh) -> Result<()> {
        self.instances.as_deref().map(HostInstances::validate).transpose()?;
        if let Some(mask) = self.mask() {
            mask.validate().and_then(|()| mesh.check_maskable())?;
        }
        self.own_marks().into_iter().try_for_each(|marks| marks.validate(mesh.kind))?;
        let Some(displacement) = self.displacement() else { return Ok(()) };
        ensure!(mesh.kind != Kind::Sphere, "displacement", "a sphere has no vertices to move");
        ensure!(self.instances.is_none(), "displacement", "host instances share one shape: make each an object");
        displacement.validate()
    }

    /// Whether it fits only some meshes.
    pub(super) fn is_fitted(&self) -> bool {
        self.is_deformed() || self.mask().is_some() || self.own_marks().is_some()
    }

    #[inline]
    pub(super) fn own_marks(&self) -> Option<Marks> {
        self.look.as_ref()?.marks
    }

    /// How it draws its mesh. `None` for surfaces, and for points and lines that have no size.
    #[inline]
    pub fn marks_on(&self, mesh: &Mesh) -> Option<Marks> {
        if mesh.kind.is_surface() { None } else { self.own_marks().or_else(|| mesh.default_marks()) }
    }

    #[inline]
    pub fn mask(&self) -> Option<&Mask> {
        self.look.as_ref()?.mask.as_ref()
    }

    #[inline]
    pub fn displacement(&self) -> Option<&Displacement> {
        self.look.as_ref()?.displacement.as_ref()
    }

    /// Whether it is posed or displaced, and so has a shape of its own.
    #[inline]
    pub fn is_deformed(&self) -> bool {
        self.pose.is_some() || self.displacement().is_some()
    }

    #[inline]
    pub fn draw_order(&self) -> u32 {
        self.look.as_ref().map_or(0, |look| look.draw_order)
    }

    /// A surface of a higher level hides all of lower ones, whatever their depth. All that are not on top have level 0.
    #[inline]
    pub fn level(&self) -> u64 {
        self.look.as_ref().filter(|look| look.is_on_top).map_or(0, |look| 1 + u64::from(look.draw_order))
    }

    /// Whether it can win against a nearer surface.
    #[inline]
    pub fn is_ordered(&self) -> bool {
        self.look.as_ref().is_some_and(|look| look.is_on_top || look.draw_order > 0)
    }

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
