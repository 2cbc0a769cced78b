//! UVs and normals as OBJ and PLY give them: one for each vertex, or one for each corner of a face.

use std::collections::HashMap;

use glam::DVec3;

use super::error::Result;
use super::limits::{Grow, try_collect};
use super::model::ModelMesh;
use super::subset::Subset;

/// Stands for the UV or the normal of a corner that has none.
pub const ABSENT: u32 = u32::MAX;

#[derive(Default)]
pub struct Attributes {
    pub uvs: Vec<[f32; 2]>,
    pub normals: Vec<[f32; 3]>,
    /// Where corners name their own: each different vertex, UV and normal that some have, and its number.
    corners: Vec<[u32; 3]>,
    numbers: HashMap<[u32; 3], u32>,
}

impl Attributes {
    /// The vertex that will stand for a corner with this vertex, UV and normal. Use it for all of a file's corners or none.
    pub fn vertex_for(&mut self, corner: [u32; 3]) -> Result<u32> {
        self.numbers.try_reserve(1)?;
        let number = *self.numbers.entry(corner).or_insert(self.corners.len() as u32);
        if number as usize == self.corners.len() {
            self.corners.try_push(corner)?;
        }
        Ok(number)
    }

    /// Splits the vertices whose corners differ, so that each has one UV and one normal.
    pub fn split(&mut self, vertices: &mut Vec<DVec3>) -> Result<()> {
        if !self.corners.is_empty() {
            let column = |column: usize| self.corners.iter().map(move |corner| corner[column] as usize);
            *vertices = try_collect(column(0).map(|vertex| vertices[vertex]))?;
            (self.uvs, self.normals) = (picked(&self.uvs, column(1))?, picked(&self.normals, column(2))?);
        }
        // Lists of another length belong to no vertex.
        self.uvs.truncate(if self.uvs.len() == vertices.len() { usize::MAX } else { 0 });
        self.normals.truncate(if self.normals.len() == vertices.len() { usize::MAX } else { 0 });
        Ok(())
    }

    pub fn give_to(&self, mesh: &mut ModelMesh, used: &Subset) -> Result<()> {
        (mesh.uvs, mesh.normals) = (picked(&self.uvs, used.vertices())?, picked(&self.normals, used.vertices())?);
        Ok(())
    }
}

/// NaN for those that are absent, or empty if all are.
fn picked<const N: usize>(all: &[[f32; N]], indices: impl ExactSizeIterator<Item = usize>) -> Result<Vec<[f32; N]>> {
    if all.is_empty() {
        return Ok(Vec::new());
    }
    let picked = try_collect(indices.map(|index| all.get(index).copied().unwrap_or([f32::NAN; N])))?;
    Ok(if picked.iter().all(|numbers| numbers[0].is_nan()) { Vec::new() } else { picked })
}
