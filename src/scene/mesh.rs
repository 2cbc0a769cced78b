//! Meshes: geometry that objects share.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::{
    Attributes, Connectivity, HostMesh, Indices, Kind, Marks, Mask, Material, Materials, MeshBuilder, ObjectState,
    Palette, Parts, Pose, Positions, Rig, Shape, Size, Sizes, Topology,
};
use crate::bvh::Build;
use crate::error::{Error, Result, ensure};
use crate::math::Aabb;
use crate::patchable::Patchable;

/// The positions that one patch holds.
const POSITIONS_A_PATCH: usize = 16;

/// An edit of more than so many vertices, and than this share of all, is quicker as a refit of the whole.
const FEW_VERTICES: usize = 64;
const MOST_PATCHED_SHARE: usize = 16;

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
    pub(crate) materials: Option<Arc<Materials>>,
    /// Whether a hit on it has more to look up than its corners.
    pub(crate) has_attributes: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum MeshData {
    Owned(Arc<OwnedMesh>),
    Host(Arc<HostMesh>),
}

#[derive(Clone, Debug)]
pub(crate) struct OwnedMesh {
    pub shape: Shape,
    pub positions: Patchable<Vec3>,
    pub connectivity: Arc<Connectivity>,
    pub rig: Option<Arc<Rig>>,
    pub attributes: Arc<Attributes>,
    joint_boxes: Vec<Aabb>,
    /// Around all finite vertices, also those of primitives that are skipped until they are displaced.
    extent: Aabb,
}

impl OwnedMesh {
    pub(super) fn new(
        positions: Vec<Vec3>,
        connectivity: Connectivity,
        rig: Option<Rig>,
        attributes: Attributes,
    ) -> Self {
        let is_rigid_surface = connectivity.kind == Kind::Triangle && rig.is_none();
        let build = if is_rigid_surface { Build::SurfaceArea } else { Build::Complete };
        let shape = Shape::new(&connectivity, &positions, build);
        Self {
            extent: extent_of(&shape, &positions),
            shape,
            attributes: Arc::new(attributes),
            joint_boxes: rig.as_ref().map(|rig| rig.joint_boxes(&positions)).unwrap_or_default(),
            positions: positions.into(),
            connectivity: Arc::new(connectivity),
            rig: rig.map(Arc::new),
        }
    }

    pub fn set_positions(&mut self, positions: Vec<Vec3>) {
        self.shape.update(&self.connectivity, &positions);
        self.joint_boxes = self.rig.as_ref().map(|rig| rig.joint_boxes(&positions)).unwrap_or_default();
        self.extent = extent_of(&self.shape, &positions);
        self.positions = positions.into();
    }

    /// Returns whether its leaves and nodes were only patched, at this revision.
    pub fn move_vertices(&mut self, moves: &[(u32, Vec3)], revision: u64) -> bool {
        if moves.len() > FEW_VERTICES.max(self.positions.len() / MOST_PATCHED_SHARE) {
            let mut positions = std::mem::take(self.positions.whole_mut());
            moves.iter().for_each(|&(vertex, to)| positions[vertex as usize] = to);
            self.set_positions(positions);
            return false;
        }
        for &(vertex, to) in moves {
            let (run, at) = (vertex as usize / POSITIONS_A_PATCH, vertex as usize % POSITIONS_A_PATCH);
            self.positions.patch(run, POSITIONS_A_PATCH, revision)[at] = to;
            if to.is_finite() {
                self.extent = self.extent.union(Aabb::point(to));
                self.rig.iter().for_each(|rig| rig.add_to_boxes(&mut self.joint_boxes, vertex as usize, to));
            }
        }
        let is_patched = self.shape.patch(&self.connectivity, &self.positions, moves.iter().map(|one| one.0), revision);
        self.extent = self.extent.union(self.shape.bounds);
        is_patched
    }

    /// The same with no patches, so that its leaves and nodes each lie in one piece.
    #[cfg(gpu)]
    pub fn flattened(self: &Arc<Self>) -> Arc<Self> {
        let mut mesh = Arc::clone(self);
        if self.shape.rows.plain().len() != self.shape.rows.len() {
            Arc::make_mut(&mut mesh).shape.flatten();
        }
        mesh
    }

    /// A box around an object of it that is posed or displaced, found without doing either.
    pub fn deformed_bounds(&self, object: &ObjectState) -> Aabb {
        let posed = self.rig.as_ref().zip(object.pose.as_ref());
        let posed = posed.map_or(self.extent, |(rig, pose)| rig.posed_bounds(&self.joint_boxes, pose));
        object.displacement().map_or(posed, |displacement| displacement.grown(posed, object.transform.linear))
    }

    /// Whether a pose surely leaves some primitive sound. It tries only a few, and poses nothing else.
    pub fn survives(&self, pose: Option<&Palette>) -> bool {
        let Some((rig, pose)) = self.rig.as_ref().zip(pose) else { return !self.shape.bounds.is_empty() };
        let (count, kind) = (self.connectivity.count, self.shape.kind);
        (0..count).step_by((count as usize / 16) | 1).any(|primitive| {
            let posed = |vertex: u32| rig.pose_vertex(vertex as usize, self.positions[vertex as usize], pose);
            kind.is_sound(self.connectivity.vertices(primitive).map(posed))
        })
    }
}

fn extent_of(shape: &Shape, positions: &[Vec3]) -> Aabb {
    let all =
        || positions.iter().filter(|position| position.is_finite()).map(|&position| Aabb::point(position)).collect();
    if shape.skipped == 0 { shape.bounds } else { all() }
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
        MeshBuilder::new(topology, positions.into())
    }

    /// An exact sphere about the origin. An uneven scale makes it an ellipsoid.
    ///
    /// # Errors
    /// If the radius is not finite and above 0.
    pub fn sphere(radius: f32) -> Result<Self> {
        ensure!(radius.is_finite() && radius > 0.0, "sphere", "its radius is {radius}");
        let corners = vec![Vec3::splat(-radius), Vec3::splat(radius)];
        let mut sphere = OwnedMesh::new(corners, Connectivity::sphere(), None, Attributes::default());
        sphere.shape.radius = radius.into();
        Ok(Self::of(Kind::Sphere, 1, MeshData::Owned(Arc::new(sphere)), None))
    }

    /// A mesh that stays in the renderer's buffers.
    ///
    /// # Errors
    /// If an offset, a stride, a count or a part cannot be right, or a mesh with parts has more than 2²⁸ primitives.
    /// The ranges are held against the real buffers when a picker first meets the mesh.
    pub fn host(mut mesh: HostMesh) -> Result<Self> {
        let count = mesh.validate()?;
        let parts = Parts::new(&std::mem::take(&mut mesh.parts), count)?.map(Arc::new);
        Ok(Self::of(mesh.topology.kind(), count, MeshData::Host(Arc::new(mesh)), parts))
    }

    pub(super) fn of(kind: Kind, count: u32, data: MeshData, parts: Option<Arc<Parts>>) -> Self {
        let has_attributes = match &data {
            MeshData::Owned(mesh) => !mesh.attributes.uvs.is_empty() || !mesh.attributes.normals.is_empty(),
            MeshData::Host(mesh) => mesh.uvs.is_some() || mesh.normals.is_some(),
        };
        Self { kind, count, data, parts, materials: None, has_attributes }
    }

    /// The same geometry, shared, with one mask over all of it.
    ///
    /// # Errors
    /// As for [`with_materials`](Self::with_materials).
    pub fn with_mask(&self, mask: Mask) -> Result<Self> {
        self.with_materials([(0..self.count, Material::new().mask(mask))])
    }

    /// The same geometry, shared, with a material for each of some ranges of its triangles or points, in place of any that it had.
    ///
    /// # Errors
    /// If it is made of neither, ranges overlap or are out of range, or there is a mask and the triangles have no UVs, or
    /// the mask's cutoff or transform is not a number.
    pub fn with_materials(&self, materials: impl IntoIterator<Item = (Range<u32>, Material)>) -> Result<Self> {
        ensure!(
            matches!(self.kind, Kind::Triangle | Kind::Point),
            "material",
            "the mesh is not made of triangles or points"
        );
        let materials = Materials::new(materials.into_iter().collect(), self.count)?;
        materials.iter().filter(|materials| materials.has_masks).try_for_each(|_| self.check_maskable())?;
        Ok(Self { materials: materials.map(Arc::new), ..self.clone() })
    }

    pub(super) fn check_maskable(&self) -> Result<()> {
        ensure!(
            matches!(self.kind, Kind::Triangle | Kind::Point),
            "mask",
            "the mesh is not made of triangles or points"
        );
        let has_uvs = match &self.data {
            MeshData::Owned(mesh) => !mesh.attributes.uvs.is_empty() || !mesh.attributes.mask_uvs.is_empty(),
            MeshData::Host(mesh) => mesh.uvs.is_some(),
        };
        ensure!(has_uvs || self.kind == Kind::Point || self.count == 0, "mask", "the mesh has no UVs to read it at");
        Ok(())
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
            mesh.shape.memory()
                + mesh.positions.memory()
                + mesh.connectivity.memory()
                + rig
                + mesh.attributes.memory()
                + mesh.shape.sizes.as_deref().map_or(0, Sizes::memory)
        });
        geometry + self.parts.as_deref().map_or(0, Parts::memory)
    }

    /// `None` unless each of its primitives has a size. Then whether they are sprites.
    #[inline]
    pub(crate) fn has_sprites(&self) -> Option<bool> {
        match &self.data {
            MeshData::Owned(mesh) => mesh.shape.sizes.as_deref().map(|sizes| matches!(sizes, Sizes::Sprites(_))),
            MeshData::Host(mesh) => mesh.marks.as_ref().map(|marks| marks.are_sprites()),
        }
    }

    /// How it is drawn by an object that has no marks of its own.
    #[inline]
    pub(super) fn default_marks(&self) -> Option<Marks> {
        self.has_sprites().map(|are_sprites| Marks { is_round: !are_sprites, ..Marks::square(Size::Pixels(1.0)) })
    }

    #[inline]
    pub(crate) fn owned(&self) -> Option<&OwnedMesh> {
        match &self.data {
            MeshData::Owned(mesh) => Some(mesh),
            MeshData::Host(_) => None,
        }
    }

    #[cfg(gpu)]
    pub(crate) fn hosted(&self) -> Option<&HostMesh> {
        match &self.data {
            MeshData::Owned(_) => None,
            MeshData::Host(mesh) => Some(mesh),
        }
    }

    /// The position after that of the last primitive, in the order of the mesh's tree.
    #[cfg(gpu)]
    pub(crate) fn end(&self) -> usize {
        self.owned().map_or(self.count as usize, |mesh| mesh.shape.end)
    }

    /// Whether a triangle's first two corners are stored the other way round than the user gave them. In a host's indexed
    /// strip only the GPU can tell.
    pub(crate) fn is_swapped(&self, primitive: u32) -> bool {
        match &self.data {
            MeshData::Owned(mesh) => mesh.connectivity.is_swapped(primitive),
            MeshData::Host(mesh) => mesh.topology == Topology::TriangleStrip && primitive % 2 == 1,
        }
    }

    /// Fits a pose to this mesh. A host instance's transform stands between the pose and the object's, so the vertices
    /// of an object that `has_instances` keep counting from zero.
    pub(crate) fn palette(&self, pose: Pose, has_instances: bool) -> Result<Arc<Palette>> {
        if matches!(&self.data, MeshData::Host(mesh) if mesh.skin.is_some()) {
            ensure!(pose.morph_weights.is_empty(), "pose", "it has morph weights, and a host mesh has no targets");
            pose.check_finite()?;
            return Ok(Arc::new(Palette::new(pose, DVec3::ZERO)));
        }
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
