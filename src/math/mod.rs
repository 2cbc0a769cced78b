//! Geometry that knows nothing of scenes.

mod aabb;
mod convert;
mod outline;
mod plane;
mod ray;
pub(crate) mod sphere;
pub(crate) mod touch;
mod transform;
pub(crate) mod triangle;

pub(crate) use aabb::Aabb;
pub use convert::{Matrix, Scalar};
pub(crate) use convert::{matrix, vec2, vec3};
pub(crate) use outline::{Containment, Outline};
pub use plane::Plane;
pub(crate) use plane::plane_at;
pub use ray::Ray;
pub(crate) use ray::RayFrame;
pub(crate) use transform::Transform;

/// A bound on the relative error of a short chain of f64 operations.
pub(crate) const ROUNDING_64: f64 = 8.0 * f64::EPSILON;
/// The same for f32.
pub(crate) const ROUNDING_32: f32 = 8.0 * f32::EPSILON;

/// World positions stay this far inside f32's range, so that the boxes and rays that cull cannot overflow.
pub(crate) const FARTHEST: f64 = 1e30;

/// False for a NaN too.
#[inline]
pub(crate) fn is_in_reach(position: glam::DVec3) -> bool {
    position.abs().cmple(glam::DVec3::splat(FARTHEST)).all()
}
