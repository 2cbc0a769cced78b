//! Planes, for sections and for placing things.

use glam::{DVec3, DVec4};

use super::{Scalar, vec3};
use crate::error::{Result, ensure};

/// The plane `ax + by + cz + d = 0`. Its normal `(a, b, c)` points to the side that a section keeps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane(pub(crate) DVec4);

impl Plane {
    /// The plane with the coefficients `[a, b, c, d]`. The normal need not be a unit vector.
    ///
    /// # Errors
    /// If a coefficient is not finite, or the normal is zero.
    pub fn new<S: Scalar>(coefficients: impl Into<[S; 4]>) -> Result<Self> {
        let given = DVec4::from_array(coefficients.into().map(Into::into));
        let scaled = given / given.truncate().abs().max_element();
        ensure!(scaled.is_finite(), "plane", "{given} is not finite, or has a zero normal");
        Ok(Self(scaled / scaled.truncate().length()))
    }

    /// The plane through a point.
    ///
    /// # Errors
    /// If a coordinate is not finite, or the normal is zero.
    pub fn through<P: Scalar, N: Scalar>(point: impl Into<[P; 3]>, normal: impl Into<[N; 3]>) -> Result<Self> {
        let normal = vec3(normal);
        Self::new(normal.extend(-normal.dot(vec3(point))))
    }

    /// `[a, b, c, d]`, with a unit normal.
    pub fn coefficients(&self) -> [f64; 4] {
        self.0.to_array()
    }
}

/// The value of a plane's equation at a point.
#[inline]
pub(crate) fn plane_at(plane: DVec4, point: DVec3) -> f64 {
    plane.truncate().dot(point) + plane.w
}
