//! What a vertex has beside its position.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};

use super::{Influences, Quad};
use crate::error::{Result, ensure};

/// Those of an owned mesh. Each list is empty, or has an entry for each vertex.
#[derive(Clone, Debug, Default)]
pub(crate) struct Attributes {
    pub uvs: Vec<Vec2>,
    /// Where masks are read, if that is not at `uvs`.
    pub mask_uvs: Vec<Vec2>,
    pub normals: Vec<Vec3>,
    /// How far the first morph targets turn the normals.
    pub morph_normals: Vec<Vec<Vec3>>,
}

impl Attributes {
    pub fn validate(&self, vertices: usize, morph_targets: usize) -> Result<()> {
        let lists = [("UVs", self.uvs.len()), ("mask UVs", self.mask_uvs.len()), ("normals", self.normals.len())];
        for (name, count) in
            lists.into_iter().chain(self.morph_normals.iter().map(|turns| ("morph normals", turns.len())))
        {
            ensure!(count == 0 || count == vertices, "attribute", "there are {count} {name} for {vertices} vertices");
        }
        let turning = self.morph_normals.len();
        ensure!(
            turning <= morph_targets,
            "attribute",
            "there are normals for {turning} morph targets of {morph_targets}"
        );
        ensure!(turning == 0 || !self.normals.is_empty(), "attribute", "there are morph normals, but no normals");
        Ok(())
    }

    pub fn memory(&self) -> usize {
        let normals = self.normals.len() + self.morph_normals.iter().map(Vec::len).sum::<usize>();
        size_of::<Vec2>() * (self.uvs.len() + self.mask_uvs.len()) + size_of::<Vec3>() * normals
    }
}

/// Those of one primitive of a host mesh, as the GPU sends them. It sends only those fields that the mesh needs: the
/// first if it has marks, and so many of the others. The indices of its vertices, if the mesh keeps them, follow the last.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Carried {
    pub quad: Quad,
    /// 1 if the first two corners were swapped, to wind a triangle of a strip like the rest.
    pub is_swapped: u32,
    pub uvs: [[f32; 2]; 3],
    pub normals: [[f32; 3]; 3],
    pub influences: [Influences; 3],
    pub spare: [u32; 3],
}
