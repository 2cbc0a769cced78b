//! Vertices that a function of the host's moves, as its vertex shader does.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DVec3, Mat3, Vec3};

use super::{ObjectState, OwnedMesh};
use crate::error::{Result, ensure};
use crate::id::DisplacerId;
use crate::math::{Aabb, ROUNDING_32};

/// A function may pass its bound by this share, which is more than its own rounding.
pub(crate) const TOLERANCE: f32 = 1.0 + 1.0 / 4096.0;

/// Says that a function moves an object's vertices, after any pose, and how far at most.
///
/// The function gives each vertex an offset. The GPU picker gets it in WGSL through `GpuPicker::bind_displacer`, and the
/// CPU picker and the reference as a closure through [`Scene::set_displacer`](crate::Scene::set_displacer).
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Displacement {
    pub(crate) displacer: DisplacerId,
    pub(crate) bound: f32,
    pub(crate) is_in_world: bool,
    pub(crate) parameters: [f32; 4],
}

impl Displacement {
    /// With offsets in the object's space, none longer than `bound`: a height map, say.
    pub fn local(displacer: DisplacerId, bound: f32) -> Self {
        Self { displacer, bound, is_in_world: false, parameters: [0.0; 4] }
    }

    /// With offsets in world space, none longer than `bound`: wind, say. They do not move a flattened object.
    pub fn world(displacer: DisplacerId, bound: f32) -> Self {
        Self { is_in_world: true, ..Self::local(displacer, bound) }
    }

    /// Numbers of your own for this object, such as a phase or a stiffness, which the function is given.
    pub fn parameters(self, parameters: [f32; 4]) -> Self {
        Self { parameters, ..self }
    }

    pub(super) fn validate(&self) -> Result<()> {
        ensure!((0.0..1e18).contains(&self.bound), "displacement", "its bound is {}", self.bound);
        ensure!(self.parameters.iter().all(|number| number.is_finite()), "displacement", "a parameter is not finite");
        Ok(())
    }

    /// Takes the function's offsets to the object's space.
    pub(crate) fn local_from_offset(&self, linear: Mat3) -> Mat3 {
        let inverse = || Some(linear.as_dmat3().try_inverse()?.as_mat3()).filter(Mat3::is_finite);
        if self.is_in_world { inverse().unwrap_or(Mat3::ZERO) } else { Mat3::IDENTITY }
    }

    /// A box around all that a box's points can be moved to.
    pub(super) fn grown(&self, bounds: Aabb, linear: Mat3) -> Aabb {
        let rows = self.local_from_offset(linear).as_dmat3().transpose();
        let reach =
            DVec3::new(rows.x_axis.length(), rows.y_axis.length(), rows.z_axis.length()) * f64::from(self.bound);
        let (centre, half) = bounds.centre_and_half();
        let grown = half + reach * f64::from(TOLERANCE * TOLERANCE) + bounds.magnitude() * f64::from(ROUNDING_32);
        if bounds.is_empty() { bounds } else { Aabb::enclosing(centre, grown) }
    }
}

/// What a displacing function is given. In WGSL it is the struct `RaypickVertex`, with the same fields.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct DisplacerVertex {
    /// In the object's space, after any pose.
    pub position: [f32; 3],
    /// The mesh's own, before any pose. Zero if it has none.
    pub normal: [f32; 3],
    /// Zero if the mesh has none.
    pub uv: [f32; 2],
    /// Its place among the mesh's vertices.
    pub index: u32,
    /// Those of the object's [`Displacement`].
    pub parameters: [f32; 4],
    /// The object's transform, column-major.
    pub world_from_local: [[f32; 4]; 4],
}

impl DisplacerVertex {
    /// The vertex of an object that its pose has put at `stored`, counted from its vertex origin.
    pub(crate) fn of(
        object: &ObjectState,
        displacement: &Displacement,
        mesh: &OwnedMesh,
        index: usize,
        stored: Vec3,
    ) -> Self {
        Self {
            position: (stored + object.vertex_origin().as_vec3()).to_array(),
            normal: mesh.attributes.normals.get(index).copied().unwrap_or_default().to_array(),
            uv: mesh.attributes.uvs.get(index).copied().unwrap_or_default().to_array(),
            index: index as u32,
            parameters: displacement.parameters,
            world_from_local: object.transform.to_matrix().as_mat4().to_cols_array_2d(),
        }
    }
}

/// The CPU's form of a displacing function.
#[derive(Clone)]
pub(crate) struct Displacer(pub Arc<OffsetOf>);

type OffsetOf = dyn Fn(&DisplacerVertex) -> [f32; 3] + Send + Sync;

// A released `Scene` could cross `catch_unwind`, and keeps no state that a panic in the function would spoil.
impl std::panic::RefUnwindSafe for Displacer {}
impl std::panic::UnwindSafe for Displacer {}

/// A change always makes a new `Arc`, so pickers can tell.
pub(crate) type Displacers = Arc<BTreeMap<DisplacerId, Displacer>>;

impl OwnedMesh {
    /// Where an object's pose and displacer put each vertex, counted from its vertex origin. `None` if that passes the bound.
    pub fn deformation(&self, object: &ObjectState, displacer: Option<&Displacer>) -> impl Fn(usize) -> Option<Vec3> {
        let displacing = object.displacement().zip(displacer);
        let local_from_offset =
            displacing.map_or(Mat3::ZERO, |(own, _)| own.local_from_offset(object.transform.linear));
        move |index| {
            let (rest, posing) = (self.positions[index], self.rig.as_ref().zip(object.pose.as_ref()));
            let posed = posing.map_or(rest, |(rig, pose)| rig.pose_vertex(index, rest, pose));
            let Some((displacement, displacer)) = displacing.filter(|_| posed.is_finite()) else { return Some(posed) };
            let offset = Vec3::from(displacer.0(&DisplacerVertex::of(object, displacement, self, index, posed)));
            (offset.length() <= displacement.bound * TOLERANCE).then(|| posed + local_from_offset * offset)
        }
    }
}
