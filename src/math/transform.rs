//! Affine transforms from an object's space to the world.

use glam::{DMat3, DMat4, DVec3, DVec4, Mat3, Mat3A, Vec3A, Vec4};

use super::{Aabb, FARTHEST, ROUNDING_32, is_in_reach, plane_at};
use crate::error::{Result, ensure};

/// An affine transform. Only the translation needs f64: the rest multiplies f32 vertices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Transform {
    pub linear: Mat3,
    pub translation: DVec3,
}

impl Transform {
    pub const IDENTITY: Self = Self { linear: Mat3::IDENTITY, translation: DVec3::ZERO };

    #[inline(always)]
    pub fn moved_to(translation: DVec3) -> Self {
        Self { translation, ..Self::IDENTITY }
    }

    #[inline]
    pub fn new(matrix: DMat4) -> Result<Self> {
        // The slack lets through a matrix that came out of an f32 inverse.
        let affine = matrix.row(3).abs_diff_eq(DVec4::W, 1e-5);
        ensure!(affine, "transform", "its last row is {}, not [0, 0, 0, 1]: is it column-major?", matrix.row(3));
        Self::from_parts(DMat3::from_mat4(matrix).as_mat3(), matrix.w_axis.truncate())
    }

    #[inline]
    pub fn from_parts(linear: Mat3, translation: DVec3) -> Result<Self> {
        ensure!(linear.is_finite(), "transform", "{:?} is not finite", linear.to_cols_array_2d());
        Self::check_translation(translation)?;
        Ok(Self { linear, translation })
    }

    #[inline]
    pub fn check_translation(at: DVec3) -> Result<()> {
        ensure!(
            is_in_reach(at),
            "transform",
            "its translation {:?} is not finite, or beyond {FARTHEST:e}",
            at.to_array()
        );
        Ok(())
    }

    #[inline(always)]
    pub fn is_translation(&self) -> bool {
        let (own, one) = (self.linear.as_ref(), Mat3::IDENTITY.to_cols_array());
        let same = |at: usize| Vec4::from_slice(&own[at..]).cmpeq(Vec4::from_slice(&one[at..]));
        (same(0) & same(4) & same(5)).all()
    }

    pub fn to_matrix(self) -> DMat4 {
        DMat4 { w_axis: self.translation.extend(1.0), ..DMat4::from_mat3(self.linear.as_dmat3()) }
    }

    #[inline(always)]
    pub fn vector(&self, local: DVec3) -> DVec3 {
        self.linear.as_dmat3() * local
    }

    /// A point's world position less `origin`. Subtracting first keeps the precision of a scene far from zero.
    #[inline(always)]
    pub fn point_from(&self, origin: DVec3, local: DVec3) -> DVec3 {
        self.vector(local) + (self.translation - origin)
    }

    #[inline]
    pub fn triangle_from(&self, origin: DVec3, [a, b, c]: [DVec3; 3]) -> [DVec3; 3] {
        [self.point_from(origin, a), self.point_from(origin, b), self.point_from(origin, c)]
    }

    /// Moves a plane whose coordinates count from `origin` into the object's space.
    #[inline]
    pub fn plane_to_local(&self, origin: DVec3, plane: DVec4) -> DVec4 {
        (self.linear.as_dmat3().transpose() * plane.truncate()).extend(plane_at(plane, self.translation - origin))
    }

    /// The size of the terms that [`Self::point_from`] sums for local points up to `local`: what its rounding scales by.
    #[inline]
    pub fn magnitude(&self, origin: DVec3, local: DVec3) -> f64 {
        self.size(local) + (self.translation - origin).abs().element_sum()
    }

    /// The same for [`Self::vector`].
    #[inline]
    pub fn size(&self, local: DVec3) -> f64 {
        (self.linear.as_dmat3().abs() * local).element_sum()
    }

    /// A box around the image of a local one, counted from `origin`. `radius` bounds the contents about its centre.
    #[inline]
    pub fn enclose(&self, origin: DVec3, local: Aabb, radius: f64) -> Aabb {
        let (min, max) = (Vec3A::from(local.min) * 0.5, Vec3A::from(local.max) * 0.5);
        let (linear, offset) = (Mat3A::from(self.linear), (self.translation - origin).as_vec3a());
        let Mat3A { x_axis: x, y_axis: y, z_axis: z } = linear;
        // The least square stands in for those that underflow.
        let of_ball = (x * x + y * y + z * z + f32::MIN_POSITIVE).sqrt() * radius as f32;
        let rounding = ROUNDING_32 * (linear.abs() * (min.abs() + max.abs()) + offset.abs()) + f32::MIN_POSITIVE;
        let (centre, half) = (linear * (min + max) + offset, (linear.abs() * (max - min)).min(of_ball) + rounding);
        let (min, max) = (centre - half, centre + half);
        if (max - min).is_finite() { Aabb { min: min.into(), max: max.into() } } else { Aabb::EVERYTHING }
    }

    /// Whether it turns the winding over. A flattened transform does not, whichever way its determinant rounds.
    #[inline(always)]
    pub fn is_mirrored(&self) -> bool {
        let linear = self.linear.as_dmat3();
        let determinant = linear.determinant();
        determinant < 0.0
            && -determinant > 1e-6 * linear.x_axis.length() * linear.y_axis.length() * linear.z_axis.length()
    }

    /// Whether it maps everything to one point.
    #[inline]
    pub fn is_collapsed(&self) -> bool {
        self.linear == Mat3::ZERO
    }

    /// The unit world normal of the side that a local normal points to. It needs no inverse, so flattened objects have one.
    #[inline(always)]
    pub fn normal(&self, local: DVec3) -> DVec3 {
        let DMat3 { x_axis, y_axis, z_axis } = self.linear.as_dmat3();
        let local = local / local.abs().max_element();
        let normal = y_axis.cross(z_axis) * local.x + z_axis.cross(x_axis) * local.y + x_axis.cross(y_axis) * local.z;
        if self.is_mirrored() { -normal } else { normal }.normalize_or_zero()
    }
}
