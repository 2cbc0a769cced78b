//! Clips a primitive to a frustum and to its sections.

use std::borrow::Cow;

use glam::{DVec3, DVec4};

use super::candidate::Placed;
use crate::cull::Frustum;
use crate::layers::Layers;
use crate::math::{ROUNDING_64, plane_at};

/// What is left of a triangle, a segment or a point. It is convex.
#[derive(Clone, Debug)]
pub(super) struct Polygon {
    /// The whole primitive's, counted from the same origin as the planes: for a frustum, its eye.
    pub corners: [DVec3; 3],
    /// The polygon's own corners in order, each as weights of the primitive's.
    pub spots: Cow<'static, [DVec3]>,
}

impl Polygon {
    /// The first `count` of these local corners.
    #[inline]
    pub fn new(origin: DVec3, placed: &Placed<'_>, corners: [DVec3; 3], count: usize) -> Self {
        let corners = placed.transform.triangle_from(origin, corners);
        Self { corners, spots: Cow::Borrowed(&DVec3::AXES[..count]) }
    }

    #[inline]
    pub fn point(&self, spot: DVec3) -> DVec3 {
        self.corners[0] * spot.x + self.corners[1] * spot.y + self.corners[2] * spot.z
    }

    pub fn is_empty(&self) -> bool {
        self.spots.is_empty()
    }

    /// Keeps what the sections leave, and says whether anything was lost.
    #[inline]
    pub fn clip_to_sections(&mut self, frustum: &Frustum, layers: Layers) -> bool {
        frustum.sections_on(layers).fold(false, |lost, cut| lost | self.clip(cut.plane, cut.is_open))
    }

    /// The same, without the sliver that a cut leaves to allow for rounding. Only a corner is still allowed that.
    pub fn clip_closely_to_sections(&mut self, frustum: &Frustum, layers: Layers) {
        let eye = frustum.camera.eye;
        for cut in frustum.filter.sections().iter().filter(|cut| cut.layers.intersects(layers)) {
            let plane = cut.plane.with_w(plane_at(cut.plane, eye));
            let error = self.rounding_above(plane) + ROUNDING_64 * plane_at(cut.plane.abs(), eye.abs());
            let on_plane = if cut.is_open { -error.max(f64::MIN_POSITIVE) } else { 0.0 };
            let snapped = |height: f64| if height.abs() <= error { on_plane } else { height };
            self.keep_above_zero(self.heights_above(plane).map(snapped));
        }
    }

    /// Keeps what lies within the frustum's bounds, and says whether anything was lost.
    #[inline]
    pub fn clip_to_bounds(&mut self, frustum: &Frustum) -> bool {
        frustum.bounds.iter().fold(false, |lost, &plane| lost | self.clip(plane, false))
    }

    /// Keeps what lies between the near and the far plane, and says whether anything was lost.
    #[inline]
    pub fn clip_to_depth_range(&mut self, frustum: &Frustum) -> bool {
        let planes = frustum.bounds[4..].iter().copied().chain([Frustum::ahead(&frustum.camera)]);
        planes.fold(false, |lost, plane| lost | self.clip(plane, false))
    }

    /// Keeps what lies on the positive side of a plane.
    #[inline]
    pub fn clip_to(&mut self, plane: DVec4) {
        self.clip(plane, false);
    }

    /// A corner within rounding of the plane is kept, unless the plane `is_open`.
    #[inline]
    pub fn clip(&mut self, plane: DVec4, is_open: bool) -> bool {
        let heights = self.heights_above(plane);
        (is_open || heights.min_element() < 0.0) && {
            let error = self.rounding_above(plane);
            self.keep_above_zero(heights + if is_open { -error.max(f64::MIN_POSITIVE) } else { error })
        }
    }

    #[inline]
    fn heights_above(&self, plane: DVec4) -> DVec3 {
        let [a, b, c] = self.corners;
        DVec3::new(plane_at(plane, a), plane_at(plane, b), plane_at(plane, c))
    }

    #[inline]
    fn rounding_above(&self, plane: DVec4) -> f64 {
        let [a, b, c] = self.corners;
        ROUNDING_64 * plane_at(plane.abs(), a.abs().max(b.abs()).max(c.abs()))
    }

    /// Keeps where a linear function is not negative, given its values at the primitive's corners.
    pub fn keep_above_zero(&mut self, heights: DVec3) -> bool {
        if self.spots.iter().all(|spot| spot.dot(heights) >= 0.0) {
            return false;
        }
        let mut kept = Vec::new();
        for (from, to) in self.sides() {
            let (here, there) = (from.dot(heights), to.dot(heights));
            kept.extend((here >= 0.0).then_some(from));
            kept.extend(((here >= 0.0) != (there >= 0.0)).then(|| from.lerp(to, here / (here - there))));
        }
        self.spots = kept.into();
        true
    }

    /// Triangles that make it up. A segment or a point is one with repeated corners.
    #[inline]
    pub fn fan(&self) -> impl Iterator<Item = [DVec3; 3]> {
        let (spots, count) = (&*self.spots, self.spots.len());
        let at = move |corner: usize| spots[corner.min(count - 1)];
        (1..count.saturating_sub(1).max(2 * count.min(1))).map(move |second| [at(0), at(second), at(second + 1)])
    }

    /// Each corner with the next, all the way round.
    pub fn sides(&self) -> impl Iterator<Item = (DVec3, DVec3)> {
        self.spots.iter().copied().zip(self.spots.iter().copied().cycle().skip(1))
    }
}
