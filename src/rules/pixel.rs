//! What is drawn at one pixel: the surfaces that its ray meets, and the marks that cover it.

use glam::{DVec2, Vec2};

use super::candidate::{Candidate, Spot};
use super::footprint::Footprint;
use super::order::CandidateContact;
use super::ray::{Collector, Contact, RayRule};
use crate::cull::Frustum;
use crate::hit::Hit;
use crate::id::Target;
use crate::math::{ROUNDING_64, Ray};
use crate::pace::Pace;
use crate::scene::{Kind, bounds_of};

#[derive(Clone, Copy, Debug)]
pub(crate) struct PixelRule<'a> {
    pub frustum: &'a Frustum,
    pub pixel: DVec2,
    pub surfaces: RayRule<'a>,
}

impl<'a> PixelRule<'a> {
    pub fn new(frustum: &'a Frustum, pixel: DVec2) -> Self {
        Self::along(frustum, pixel, frustum.camera.ray_through(pixel))
    }

    /// The pixel's ray may be cut short.
    pub(super) fn along(frustum: &'a Frustum, pixel: DVec2, ray: Ray) -> Self {
        Self { frustum, pixel, surfaces: RayRule::new(ray, &frustum.filter) }
    }

    /// The height above the near plane at some distance along its ray.
    #[inline]
    pub fn depth_at(&self, distance: f64) -> f64 {
        distance * self.frustum.camera.near.truncate().dot(self.surfaces.ray.direction)
    }

    /// Hands the collector what the candidate shows at this pixel.
    #[inline]
    pub fn test<'s>(&self, candidate: &Candidate<'s>, collector: &mut impl Collector<'s>) {
        if candidate.placed.kind().is_surface() {
            self.surfaces.test(candidate, collector);
        } else if let (Some(footprint), _) = Footprint::of(candidate, self.frustum) {
            self.test_footprint(candidate, &footprint, collector);
        }
    }

    #[cfg_attr(not(gpu), allow(dead_code))]
    pub async fn test_each<'s>(
        &self,
        candidates: impl Iterator<Item = Candidate<'s>>,
        collector: &mut impl Collector<'s>,
        pace: &Pace,
    ) {
        for candidate in candidates {
            self.test(&candidate, collector);
            pace.spend(150).await;
        }
    }

    #[inline]
    pub(super) fn test_footprint<'s>(
        &self,
        candidate: &Candidate<'s>,
        footprint: &Footprint,
        collector: &mut impl Collector<'s>,
    ) {
        let (Frustum { camera, filter, .. }, ray) = (self.frustum, &self.surfaces.ray);
        let Some((spot, distance)) = footprint.cover(camera, self.pixel, ray) else { return };
        let magnitude = candidate.placed.transform.magnitude(camera.eye, bounds_of(candidate.corners).magnitude());
        let tolerance = 4.0 * ROUNDING_64 * (magnitude + distance);
        let mask = candidate.mask().filter(|_| filter.heeds_masks);
        if ray.length > 0.0
            && distance - tolerance <= ray.length
            && let Some(target) = candidate.accept(filter)
            && mask.is_none_or(|mask| mask.is_solid_at(uv_in_rect(candidate, spot)))
            && filter.predicate.as_ref().is_none_or(|predicate| predicate.0(&self.hit_on_mark(candidate, target, spot)))
        {
            let (primitive, front_face, shared) = (candidate.primitive, true, false);
            collector.add(candidate, Contact { target, primitive, distance, tolerance, spot, front_face, shared });
        }
    }

    pub fn hit(&self, (candidate, contact): &CandidateContact<'_>) -> Hit {
        if candidate.placed.kind().is_surface() {
            self.surfaces.hit(candidate, contact)
        } else {
            self.hit_on_mark(candidate, contact.target, contact.spot)
        }
    }

    fn hit_on_mark(&self, candidate: &Candidate<'_>, target: Target, spot: Spot) -> Hit {
        let (ray, placed) = (&self.surfaces.ray, &candidate.placed);
        let distance = ray.direction.dot(placed.transform.point_from(ray.origin, candidate.local_point(spot)));
        let hit = candidate.hit(target, spot, distance, ray.direction, true);
        let is_sprite = placed.kind() == Kind::Point && placed.mesh.mesh.has_sprites() == Some(true);
        Hit { uv: is_sprite.then(|| uv_in_rect(candidate, spot).into()).or(hit.uv), ..hit }
    }
}

fn uv_in_rect(point: &Candidate<'_>, spot: Spot) -> DVec2 {
    let [first, last] = point.quad().rect.map(|corner| Vec2::from(corner).as_dvec2());
    first + (last - first) * DVec2::new(spot.y, spot.z)
}
