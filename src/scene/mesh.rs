//! Meshes: geometry that objects share.

use std::fmt;
use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::{
    Connectivity, HostMesh, Indices, JointSet, Kind, Palette, Part, Parts, Pose, Positions, Rig, Shape, Topology,
};
use crate::bvh::Build;
use crate::error::{Error, Result, ensure};
use crate::math::Aabb;
use crate::parallel;

/// Triangles, lines, points or a sphere, ready to be picked.
///
/// Making one builds its tree, which is the costly step. It needs no scene, so a loader can do it on any thread; adding
/// the mesh to a scene is then cheap, and so is a clone. Degenerate and non-finite primitives are
/// [skipped](Self::skipped), and the others keep their indices.
#[derive(Clone)]
pub struct Mesh {
    pub(crate) kind: Kind,
    pub(crate) count: u32,
    pub(crate) data: MeshData,
    pub(crate) parts: Option<Arc<Parts>>,
}

#[derive(Clone, Debug)]
pub(crate) enum MeshData {
    Owned(Arc<OwnedMesh>),
    Host(Arc<HostMesh>),
}

#[derive(Clone, Debug)]
pub(crate) struct OwnedMesh {
    pub shape: Shape,
    pub positions: Vec<Vec3>,
    pub connectivity: Arc<Connectivity>,
    pub rig: Option<Arc<Rig>>,
    joint_boxes: Vec<Aabb>,
}

impl OwnedMesh {
    fn new(positions: Vec<Vec3>, connectivity: Connectivity, rig: Option<Rig>) -> Self {
        let is_rigid_surface = connectivity.kind == Kind::Triangle && rig.is_none();
        let build = if is_rigid_surface { Build::SurfaceArea } else { Build::Complete };
        Self {
            shape: Shape::new(&connectivity, &positions, build),
            joint_boxes: rig.as_ref().map(|rig| rig.joint_boxes(&positions)).unwrap_or_default(),
            positions,
            connectivity: Arc::new(connectivity),
            rig: rig.map(Arc::new),
        }
    }

    pub fn set_positions(&mut self, positions: Vec<Vec3>) {
        self.shape.update(&self.connectivity, &positions);
        self.joint_boxes = self.rig.as_ref().map(|rig| rig.joint_boxes(&positions)).unwrap_or_default();
        self.positions = positions;
    }

    pub fn posed_bounds(&self, pose: &Palette) -> Aabb {
        self.rig.as_ref().map_or(self.shape.bounds, |rig| rig.posed_bounds(&self.joint_boxes, pose))
    }

    /// Whether a pose surely leaves some primitive sound. It tries only a few, and poses nothing else.
    pub fn survives(&self, pose: &Palette) -> bool {
        let Some(rig) = &self.rig else { return !self.shape.bounds.is_empty() };
        let (count, kind) = (self.connectivity.count, self.shape.kind);
        (0..count).step_by((count as usize / 16) | 1).any(|primitive| {
            let posed = |vertex: u32| Some(rig.pose_vertex(vertex as usize, *self.positions.get(vertex as usize)?, pose));
            matches!(self.connectivity.vertices(primitive).map(posed), [Some(a), Some(b), Some(c)] if kind.is_sound([a, b, c]))
        })
    }

    pub fn posed_positions(&self, pose: &Palette) -> Vec<Vec3> {
        let Some(rig) = &self.rig else { return self.positions.clone() };
        parallel::map(self.positions.len(), 1 << 14, |vertex| rig.pose_vertex(vertex, self.positions[vertex], pose))
    }
}

impl Mesh {
    /// An indexed triangle list, counter-clockwise from the front.
    ///
    /// # Errors
    /// If an index is out of range, or their number is no multiple of 3.
    pub fn new(positions: impl Into<Positions>, indices: impl Into<Indices>) -> Result<Self> {
        Self::builder(Topology::Triangles, positions).indices(indices).build()
    }

    /// Starts a mesh of any topology, with or without indices, parts, a skin and morph targets.
    pub fn builder(topology: Topology, positions: impl Into<Positions>) -> MeshBuilder {
        let positions = positions.into();
        MeshBuilder {
            topology,
            positions,
            indices: None,
            parts: Vec::new(),
            skin: None,
            joint_sets: Vec::new(),
            morphs: Vec::new(),
        }
    }

    /// An exact sphere about the origin. An uneven scale makes it an ellipsoid.
    ///
    /// # Errors
    /// If the radius is not finite and above 0.
    pub fn sphere(radius: f32) -> Result<Self> {
        ensure!(radius.is_finite() && radius > 0.0, "sphere", "its radius is {radius}");
        let corners = vec![Vec3::splat(-radius), Vec3::splat(radius)];
        let mut sphere = OwnedMesh::new(corners, Connectivity::sphere(), None);
        sphere.shape.radius = radius.into();
        Ok(Self { kind: Kind::Sphere, count: 1, data: MeshData::Owned(Arc::new(sphere)), parts: None })
    }

    /// A mesh that stays in the renderer's buffers.
    ///
    /// # Errors
    /// If an offset, a stride, a count or a part cannot be right, or a mesh with parts has more than 2²⁸ primitives.
    /// The ranges are held against the real buffers when a picker first meets the mesh.
    pub fn host(mut mesh: HostMesh) -> Result<Self> {
        let count = mesh.validate()?;
        let parts = Parts::new(&std::mem::take(&mut mesh.parts), count)?.map(Arc::new);
        Ok(Self { kind: mesh.topology.kind(), count, data: MeshData::Host(Arc::new(mesh)), parts })
    }

    /// The number of primitives, with those that are skipped.
    pub fn primitive_count(&self) -> u32 {
        self.count
    }

    /// The number of primitives that are degenerate, not finite, or across a strip's restart. 0 for a host mesh.
    pub fn skipped(&self) -> u32 {
        self.owned().map_or(0, |mesh| mesh.shape.skipped)
    }

    /// The number of parts.
    pub fn part_count(&self) -> u32 {
        self.parts.as_ref().map_or(0, |parts| parts.tags.len() as u32)
    }

    /// The bytes of CPU memory that the geometry and its tree take.
    pub fn memory(&self) -> usize {
        let geometry = self.owned().map_or(0, |mesh| {
            let rig = mesh.rig.as_deref().map_or(0, Rig::memory);
            mesh.shape.memory() + size_of_val(mesh.positions.as_slice()) + mesh.connectivity.memory() + rig
        });
        geometry + self.parts.as_deref().map_or(0, Parts::memory)
    }

    #[inline]
    pub(crate) fn owned(&self) -> Option<&OwnedMesh> {
        match &self.data {
            MeshData::Owned(mesh) => Some(mesh),
            MeshData::Host(_) => None,
        }
    }

    /// The position after that of the last primitive, in the order of the mesh's tree.
    #[cfg(gpu)]
    pub(crate) fn end(&self) -> usize {
        self.owned().map_or(self.count as usize, |mesh| mesh.shape.end)
    }

    /// Whether a triangle's first two corners are stored the other way round than the user gave them.
    pub(crate) fn is_swapped(&self, primitive: u32) -> bool {
        match &self.data {
            MeshData::Owned(mesh) => mesh.connectivity.is_swapped(primitive),
            MeshData::Host(mesh) => mesh.topology == Topology::TriangleStrip && primitive % 2 == 1,
        }
    }

    /// Fits a pose to this mesh. A host instance's transform stands between the pose and the object's, so the vertices
    /// of an object that `has_instances` keep counting from zero.
    pub(crate) fn palette(&self, pose: Pose, has_instances: bool) -> Result<Arc<Palette>> {
        let rigged = self.owned().and_then(|mesh| Some((mesh.rig.as_ref()?, &mesh.joint_boxes)));
        let (rig, boxes) = rigged.ok_or_else(|| Error::invalid("pose", "the mesh has no skin and no morph targets"))?;
        rig.check(&pose)?;
        let origin = if has_instances { DVec3::ZERO } else { rig.origin_for(boxes, &pose) };
        Ok(Arc::new(Palette::new(pose, origin)))
    }
}

impl fmt::Debug for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mesh").field("kind", &self.kind).field("primitives", &self.count).finish_non_exhaustive()
    }
}

/// Gathers the pieces of a [`Mesh`].
#[derive(Clone, Debug)]
#[must_use]
pub struct MeshBuilder {
    topology: Topology,
    positions: Positions,
    indices: Option<Indices>,
    parts: Vec<Part>,
    skin: Option<JointSet>,
    joint_sets: Vec<JointSet>,
    morphs: Vec<Positions>,
}

impl MeshBuilder {
    /// Takes the vertices in this order.
    pub fn indices(self, indices: impl Into<Indices>) -> Self {
        Self { indices: Some(indices.into()), ..self }
    }

    /// Divides the mesh into parts, which must not overlap.
    pub fn parts(self, parts: impl IntoIterator<Item = Part>) -> Self {
        Self { parts: parts.into_iter().collect(), ..self }
    }

    /// Gives each vertex four joints, and their weights. A vertex's weights are scaled to sum to 1, and some may be
    /// negative. If all are 0, no joint moves it.
    pub fn skin(self, joints: &[[u16; 4]], weights: &[[f32; 4]]) -> Self {
        Self { skin: Some((joints.to_vec(), weights.to_vec())), ..self }
    }

    /// Gives each vertex four more joints, beside those of [`skin`](Self::skin), as glTF's `JOINTS_1` and `WEIGHTS_1`
    /// do. A vertex can have 64 in all.
    pub fn joint_set(mut self, joints: &[[u16; 4]], weights: &[[f32; 4]]) -> Self {
        self.joint_sets.push((joints.to_vec(), weights.to_vec()));
        self
    }

    /// Adds a morph target: how far each vertex moves at weight 1.
    pub fn morph_target(mut self, displacements: impl Into<Positions>) -> Self {
        self.morphs.push(displacements.into());
        self
    }

    /// Checks the pieces and builds the tree.
    ///
    /// # Errors
    /// If an index or a part is out of range, a count does not fit the topology or the vertices, parts overlap, a
    /// vertex's weights cancel out or sum to less than 0, or a weight or a displacement is not finite.
    pub fn build(self) -> Result<Mesh> {
        let positions = self.positions.0;
        let connectivity = Connectivity::new(self.topology, self.indices, positions.len())?;
        let (kind, count) = (connectivity.kind, connectivity.count);
        let parts = Parts::new(&self.parts, count)?.map(Arc::new);
        let sets: Vec<JointSet> = self.skin.into_iter().chain(self.joint_sets).collect();
        let rigged = !sets.is_empty() || !self.morphs.is_empty();
        let rig = rigged.then(|| Rig::new(positions.len(), &sets, self.morphs)).transpose()?;
        Ok(Mesh { kind, count, data: MeshData::Owned(Arc::new(OwnedMesh::new(positions, connectivity, rig))), parts })
    }
}
