//! The space behind a rectangle of the screen, and how primitives are clipped to it.

use std::borrow::Cow;

use glam::{DVec2, DVec3, DVec4};

use crate::camera::Camera;
use crate::layers::Layers;
use crate::math::{ROUNDING_64, Transform, plane_at};
use crate::query::{Filter, Section};

/// Its planes count from the camera's eye, and are not negative on the side that they keep.
#[derive(Clone, Debug)]
pub(crate) struct Frustum {
    pub camera: Camera,
    /// The query's filter, with its distance range turned into sections.
    pub filter: Filter,
    /// The rectangle in physical pixels, within the viewport.
    pub min: DVec2,
    pub max: DVec2,
    /// The four sides, near, and far if there is one.
    pub bounds: Vec<DVec4>,
    /// The filter's sections.
    pub cuts: Vec<Section>,
}

impl Frustum {
    /// `depth` is the world plane whose value the filter's distance range limits.
    pub fn new(camera: &Camera, min: DVec2, max: DVec2, filter: &Filter, depth: DVec4) -> Self {
        let Camera { x, y, w, near, far, viewport, eye } = *camera;
        let (min, max) = (min.max(viewport.offset), max.min(viewport.offset + viewport.size));
        let mut bounds = vec![x - w * min.x, w * max.x - x, y - w * min.y, w * max.y - y, near];
        bounds.extend((far.truncate() != DVec3::ZERO).then_some(far));
        let filter = filter.with_distance_along(depth);
        let from_eye =
            |plane: DVec4| plane.with_w(plane_at(plane, eye) + ROUNDING_64 * plane_at(plane.abs(), eye.abs()));
        let cuts = filter.sections().iter().map(|cut| Section { plane: from_eye(cut.plane), ..*cut }).collect();
        Self { camera: *camera, filter, min, max, bounds, cuts }
    }

    pub fn cuts_on(&self, layers: Layers) -> impl Iterator<Item = DVec4> {
        self.cuts.iter().filter(move |cut| cut.layers.intersects(layers)).map(|cut| cut.plane)
    }

    /// The first `count` of these local corners, as a piece to clip.
    #[inline]
    pub fn piece(&self, transform: &Transform, corners: [DVec3; 3], count: usize) -> Piece {
        let corners = transform.triangle_from(self.camera.eye, corners);
        Piece { corners, spots: Cow::Borrowed(&DVec3::AXES[..count]) }
    }
}

/// A convex piece of a triangle, a segment or a point.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    /// The whole primitive's, counted from the eye.
    pub corners: [DVec3; 3],
    /// The piece's own corners in order, each as weights of the primitive's.
    pub spots: Cow<'static, [DVec3]>,
}

impl Piece {
    #[inline]
    pub fn point(&self, spot: DVec3) -> DVec3 {
        self.corners[0] * spot.x + self.corners[1] * spot.y + self.corners[2] * spot.z
    }

    pub fn is_empty(&self) -> bool {
        self.spots.is_empty()
    }

    /// Keeps what lies on or before all the planes, and says whether anything was lost.
    #[inline]
    pub fn clip(&mut self, planes: impl IntoIterator<Item = DVec4>) -> bool {
        let [a, b, c] = self.corners;
        let magnitude = a.abs().max(b.abs()).max(c.abs());
        let mut lost = false;
        for plane in planes {
            let values = DVec3::new(plane_at(plane, a), plane_at(plane, b), plane_at(plane, c));
            if values.min_element() < 0.0 {
                lost |= self.clip_by(values + ROUNDING_64 * plane_at(plane.abs(), magnitude));
            }
        }
        lost
    }

    fn clip_by(&mut self, values: DVec3) -> bool {
        if self.spots.iter().all(|spot| spot.dot(values) >= 0.0) {
            return false;
        }
        let mut kept = Vec::new();
        for (from, to) in self.sides() {
            let (here, there) = (from.dot(values), to.dot(values));
            kept.extend((here >= 0.0).then_some(from));
            kept.extend(((here >= 0.0) != (there >= 0.0)).then(|| from.lerp(to, here / (here - there))));
        }
        self.spots = kept.into();
        true
    }

    /// Each corner with the next, all the way round.
    pub fn sides(&self) -> impl Iterator<Item = (DVec3, DVec3)> {
        self.spots.iter().copied().zip(self.spots.iter().copied().cycle().skip(1))
    }
}
