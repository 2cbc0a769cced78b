//! Gathers what a mesh is made of, and checks it.

use std::sync::Arc;

use glam::Vec2;

use super::{
    Attributes, Connectivity, Indices, JointSet, Mesh, MeshData, OwnedMesh, Part, Parts, Positions, Rig, Sizes, Sprite,
    Topology,
};
use crate::error::Result;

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
    attributes: Attributes,
    sizes: Option<Sizes>,
}

impl MeshBuilder {
    pub(super) fn new(topology: Topology, positions: Positions) -> Self {
        let (indices, parts, skin, joint_sets, morphs, attributes) = Default::default();
        Self { topology, positions, indices, parts, skin, joint_sets, morphs, attributes, sizes: None }
    }

    /// Gives each vertex texture coordinates, for [`Hit::uv`](crate::Hit::uv) and for masks.
    pub fn uvs<U: Into<[f32; 2]>>(mut self, uvs: impl IntoIterator<Item = U>) -> Self {
        self.attributes.uvs = uvs.into_iter().map(|uv| Vec2::from(uv.into())).collect();
        self
    }

    /// Gives each vertex a second set of texture coordinates, at which masks are read instead.
    pub fn mask_uvs<U: Into<[f32; 2]>>(mut self, uvs: impl IntoIterator<Item = U>) -> Self {
        self.attributes.mask_uvs = uvs.into_iter().map(|uv| Vec2::from(uv.into())).collect();
        self
    }

    /// Gives each vertex a normal, for [`Hit::smooth_normal`](crate::Hit::smooth_normal).
    pub fn normals(mut self, normals: impl Into<Positions>) -> Self {
        self.attributes.normals = normals.into().0;
        self
    }

    /// What a morph target adds to each normal at weight 1. The first call is for the first target, and so on.
    pub fn morph_normals(mut self, displacements: impl Into<Positions>) -> Self {
        self.attributes.morph_normals.push(displacements.into().0);
        self
    }

    /// Gives each point a diameter, or each line a width. They are round and in pixels, unless their object's
    /// [`Marks`](crate::Marks) say otherwise.
    pub fn sizes(self, sizes: impl IntoIterator<Item = f32>) -> Self {
        Self { sizes: Some(Sizes::Plain(sizes.into_iter().collect())), ..self }
    }

    /// Makes each point the anchor of a sprite, in place of any [sizes](Self::sizes).
    pub fn sprites(self, sprites: impl IntoIterator<Item = Sprite>) -> Self {
        Self { sizes: Some(Sizes::Sprites(sprites.into_iter().map(|sprite| sprite.0).collect())), ..self }
    }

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
    /// vertex's weights cancel out or sum to less than 0, a weight or a displacement is not finite, triangles have
    /// sizes, anything but points has sprites, or a size is negative or not within 1e9.
    pub fn build(self) -> Result<Mesh> {
        let positions = self.positions.0;
        let connectivity = Connectivity::new(self.topology, self.indices, positions.len())?;
        let (kind, count) = (connectivity.kind, connectivity.count);
        let parts = Parts::new(&self.parts, count)?.map(Arc::new);
        self.attributes.validate(positions.len(), self.morphs.len())?;
        let sets: Vec<JointSet> = self.skin.into_iter().chain(self.joint_sets).collect();
        let rigged = !sets.is_empty() || !self.morphs.is_empty();
        let rig = rigged.then(|| Rig::new(positions.len(), &sets, self.morphs)).transpose()?;
        self.sizes.iter().try_for_each(|sizes| sizes.validate(kind, count))?;
        let mut mesh = OwnedMesh::new(positions, connectivity, rig, self.attributes);
        mesh.shape.set_sizes(self.sizes.map(Arc::new));
        Ok(Mesh::of(kind, count, MeshData::Owned(Arc::new(mesh)), parts))
    }
}
