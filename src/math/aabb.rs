//! Axis-aligned boxes.

use glam::{DVec3, Vec3, Vec3A};

/// A closed box with finite sides.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Aabb {
    pub min: Vec3,
    pub max: Vec3,
}

impl Aabb {
    /// Finite, so that no test meets an infinity.
    pub const EMPTY: Self = Self { min: Vec3::MAX, max: Vec3::MIN };
    pub const EVERYTHING: Self = Self { min: Vec3::MIN, max: Vec3::MAX };

    pub fn point(point: Vec3) -> Self {
        Self { min: point, max: point }
    }

    /// An f32 box that holds the given f64 one.
    #[inline]
    pub fn enclosing(centre: DVec3, half: DVec3) -> Self {
        let half = half + (centre.abs() + half) * f64::from(f32::EPSILON) + f64::from(f32::MIN_POSITIVE);
        let round = |side: DVec3| side.as_vec3().clamp(Vec3::MIN, Vec3::MAX);
        Self { min: round(centre - half), max: round(centre + half) }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.min.x > self.max.x
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The two must overlap, or one be empty.
    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    #[inline]
    pub fn contains(self, point: Vec3) -> bool {
        self.min.cmple(point).all() && point.cmple(self.max).all()
    }

    #[inline]
    pub fn centre(self) -> Vec3 {
        self.min * 0.5 + self.max * 0.5
    }

    /// The centre and the half extents, without f32 rounding.
    #[inline]
    pub fn centre_and_half(self) -> (DVec3, DVec3) {
        let (min, max) = (self.min.as_dvec3(), self.max.as_dvec3());
        ((min + max) * 0.5, (max - min) * 0.5)
    }

    /// The largest absolute coordinate on each axis.
    #[inline]
    pub fn magnitude(self) -> DVec3 {
        (-Vec3A::from(self.min)).max(self.max.into()).abs().as_dvec3()
    }

    /// Half the surface area, or 0 when empty. A little is added to each side, so that flat boxes rank by their size.
    #[inline]
    pub fn area(self) -> f64 {
        let sides = (self.max.as_dvec3() - self.min.as_dvec3()).max(DVec3::ZERO);
        let DVec3 { x, y, z } = sides + sides.element_sum() / 1024.0;
        x * (y + z) + y * z
    }

    /// The sum of the half extents, or 0 when empty.
    pub fn girth(self) -> f64 {
        if self.is_empty() { 0.0 } else { self.centre_and_half().1.element_sum() }
    }
}

impl FromIterator<Aabb> for Aabb {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Aabb>>(boxes: I) -> Self {
        boxes.into_iter().fold(Self::EMPTY, Self::union)
    }
}
