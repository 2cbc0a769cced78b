//! Rays in world space.

use glam::DVec3;

use super::{FARTHEST, Plane, Scalar, is_in_reach, plane_at, vec3};
use crate::error::{Result, ensure};

/// A ray in world space, with a unit direction and a length that may be infinite.
///
/// Only distances above 0 and up to the length count as hits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    pub(crate) origin: DVec3,
    pub(crate) direction: DVec3,
    pub(crate) length: f64,
}

impl Ray {
    /// An endless ray. The direction need not be a unit vector.
    ///
    /// # Errors
    /// If a coordinate is not finite, the origin lies beyond 1e30, or the direction is zero.
    pub fn new<P: Scalar, D: Scalar>(origin: impl Into<[P; 3]>, direction: impl Into<[D; 3]>) -> Result<Self> {
        let (origin, direction) = (vec3(origin), vec3(direction));
        ensure!(is_in_reach(origin), "ray", "its origin {:?} is not finite, or beyond {FARTHEST:e}", origin.to_array());
        ensure!(direction.is_finite(), "ray", "its direction {direction} is not finite");
        ensure!(direction != DVec3::ZERO, "ray", "its direction is zero");
        // Scaling first keeps the squares of a tiny or huge direction in range.
        let direction = (direction / direction.abs().max_element()).normalize();
        Ok(Self { origin, direction, length: f64::INFINITY })
    }

    /// The ray from one point that ends at another, as for a line of sight.
    ///
    /// # Errors
    /// If a coordinate is not finite, or the points are the same.
    pub fn between<P: Scalar, Q: Scalar>(from: impl Into<[P; 3]>, to: impl Into<[Q; 3]>) -> Result<Self> {
        let (from, to) = (vec3(from), vec3(to));
        let ray = Self::new(from, to - from)?;
        Ok(Self { length: ray.direction.dot(to - from), ..ray })
    }

    /// Where the ray starts.
    pub fn origin(&self) -> [f64; 3] {
        self.origin.to_array()
    }

    /// Its unit direction.
    pub fn direction(&self) -> [f64; 3] {
        self.direction.to_array()
    }

    /// How far it reaches: infinite without a far plane, and 0 for a cursor that sees nothing.
    pub fn length(&self) -> f64 {
        self.length
    }

    /// The point at a distance from the origin.
    pub fn at(&self, distance: f64) -> [f64; 3] {
        (self.origin + self.direction * distance).to_array()
    }

    /// Where the ray meets a plane, for placing and dragging. `None` if it runs along the plane or away from it.
    ///
    /// The ray's length is ignored, so a drag goes on outside the viewport and past the far plane.
    pub fn intersect_plane(&self, plane: Plane) -> Option<[f64; 3]> {
        let distance = -plane_at(plane.0, self.origin) / plane.0.truncate().dot(self.direction);
        (distance >= 0.0 && distance.is_finite()).then(|| self.at(distance))
    }
}

/// Orthonormal axes in which a ray runs along +Z, so that a hit test is a point-in-shape test in XY.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RayFrame {
    pub x: DVec3,
    pub y: DVec3,
    pub z: DVec3,
}

impl RayFrame {
    #[inline(always)]
    pub fn new(direction: DVec3) -> Self {
        let x = direction.any_orthonormal_vector();
        Self { x, y: direction.cross(x), z: direction }
    }

    #[inline(always)]
    pub fn apply(&self, vector: DVec3) -> DVec3 {
        DVec3::new(self.x.dot(vector), self.y.dot(vector), self.z.dot(vector))
    }

    #[inline]
    pub fn to_world(self, vector: DVec3) -> DVec3 {
        self.x * vector.x + self.y * vector.y + self.z * vector.z
    }
}
