//! The vertices of the primitive that a hit names.

use glam::DVec3;

use super::{Kind, Snapshot};
use crate::error::{Error, Result, ensure};
use crate::id::Target;

/// The corners of a primitive, in the order that a hit's barycentrics weight them: three, two or one. A sphere has none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PrimitiveCorners {
    count: usize,
    vertices: [u32; 3],
    positions: [[f64; 3]; 3],
}

impl PrimitiveCorners {
    /// Each corner's place among the mesh's vertices, to look up anything else that they have.
    pub fn vertices(&self) -> &[u32] {
        &self.vertices[..self.count]
    }

    /// Each corner in world space, posed and displaced.
    pub fn positions(&self) -> &[[f64; 3]] {
        &self.positions[..self.count]
    }
}

impl Snapshot {
    /// The corners of one of a target's primitives: pass a hit's `target` and its `primitive.index()`.
    ///
    /// It describes this revision, so take a snapshot beside a request if the scene may change before the answer comes.
    ///
    /// # Errors
    /// If the object is gone, or has no such primitive; if its geometry lives in a host buffer; or if it is displaced, and
    /// the scene has no function for that or the function passes its bound.
    pub fn corners(&self, target: impl Into<Target>, primitive: u32) -> Result<PrimitiveCorners> {
        let id = target.into().object();
        let object = self.object(id)?.state;
        let mesh = self.mesh(object.mesh)?;
        let owned = mesh.owned().filter(|_| object.instances.is_none()).ok_or(Error::HostGeometry(id))?;
        ensure!(primitive < mesh.count, "primitive", "there is no number {primitive} among the {} of {id}", mesh.count);
        let displacer =
            object.displacement().map(|own| self.displacers.get(&own.displacer).ok_or(Error::NoDisplacer(id)));
        let (displacer, mut vertices) = (displacer.transpose()?, owned.connectivity.vertices(primitive));
        if mesh.kind == Kind::Triangle && owned.connectivity.is_swapped(primitive) {
            vertices.swap(0, 1);
        }
        let mut positions = [[0.0; 3]; 3];
        for (position, vertex) in positions.iter_mut().zip(vertices) {
            let local = owned.deformation(object, displacer)(vertex as usize).ok_or(Error::Overshoot(id))?;
            *position = object.world_from_vertices().point_from(DVec3::ZERO, local.as_dvec3()).to_array();
        }
        Ok(PrimitiveCorners {
            count: if mesh.kind == Kind::Sphere { 0 } else { mesh.kind.corners() },
            vertices,
            positions,
        })
    }
}
