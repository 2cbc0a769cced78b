//! Where a ray meets a candidate, once the filter has had its say.

use super::candidate::{Candidate, Placed, Spot};
use super::collect::Collector;
use crate::hit::Hit;
use crate::id::Target;
use crate::math::triangle::Rounding;
use crate::math::{ROUNDING_64, Ray, RayFrame, plane_at, sphere, triangle};
use crate::query::Filter;
use crate::scene::{Kind, bounds_of};

/// A crossing that counts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Contact {
    pub target: Target,
    pub primitive: u32,
    pub distance: f64,
    /// How far rounding may have moved `distance`.
    pub tolerance: f64,
    pub spot: Spot,
    pub front_face: bool,
    /// Whether the same crossing may be found twice.
    pub shared: bool,
}

impl Contact {
    #[inline]
    pub fn ties_with(&self, other: &Self) -> bool {
        (self.distance - other.distance).abs() <= self.tolerance + other.tolerance
    }

    /// The order among contacts that tie.
    #[inline]
    pub fn rank(&self) -> (Target, u32, bool) {
        (self.target, self.primitive, !self.front_face)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct RayRule<'a> {
    pub ray: Ray,
    pub frame: RayFrame,
    pub filter: &'a Filter,
    /// The greatest distance that counts.
    pub end: f64,
}

impl<'a> RayRule<'a> {
    #[inline]
    pub fn new(ray: Ray, filter: &'a Filter) -> Self {
        Self { ray, frame: RayFrame::new(ray.direction), filter, end: ray.length.min(filter.max_distance) }
    }

    /// Hands the collector each crossing of the candidate that counts.
    #[inline]
    pub fn test<'s>(&self, candidate: &Candidate<'s>, collector: &mut impl Collector<'s>) {
        let (placed, origin) = (&candidate.placed, self.ray.origin);
        let offset = placed.transform.translation - origin;
        let (shift, size) = (self.frame.apply(offset), placed.transform.size(bounds_of(candidate.corners).magnitude()));
        let in_frame = |local| self.in_frame(placed, shift, local);
        let rounding = Rounding {
            own: ROUNDING_64 * (size + shift.x.abs() + shift.y.abs()),
            across: ROUNDING_64 * (size + (self.frame.x.abs() + self.frame.y.abs()).dot(offset.abs())),
            along: ROUNDING_64 * (size + offset.abs().element_sum()),
        };
        let mut offer = |distance, tolerance, spot, front_face, shared| {
            if (front_face || !placed.culls(self.filter))
                && self.reaches(distance, tolerance, candidate)
                && let Some(target) = candidate.accept(self.filter)
            {
                let primitive = candidate.primitive;
                collector.add(candidate, Contact { target, primitive, distance, tolerance, spot, front_face, shared });
            }
        };
        match placed.kind() {
            Kind::Triangle => {
                let [a, b, c] = candidate.local_corners();
                if let Some(crossing) = triangle::cross([in_frame(a), in_frame(b), in_frame(c)], rounding) {
                    let front_face = crossing.counter_clockwise != placed.transform.is_mirrored();
                    offer(crossing.distance, crossing.tolerance, crossing.barycentrics, front_face, crossing.on_edge);
                }
            }
            Kind::Sphere => {
                let [x, y] =
                    [self.frame.x, self.frame.y].map(|n| placed.transform.plane_to_local(origin, n.extend(0.0)));
                for point in sphere::cross(candidate.radius(), x, y).into_iter().flatten() {
                    let facing = placed.transform.normal(point).dot(self.ray.direction);
                    offer(in_frame(point).z, rounding.along / facing.abs().max(1e-6), point, facing <= 0.0, true);
                }
            }
            Kind::Line | Kind::Point => {}
        }
    }

    /// Whether a distance is in range and not cut away. Rounding never loses a surface that lies on a limit, and never
    /// finds the one that the ray starts on.
    #[inline]
    fn reaches(&self, distance: f64, tolerance: f64, candidate: &Candidate<'_>) -> bool {
        let Ray { origin, direction, .. } = self.ray;
        let mut sections =
            self.filter.sections().iter().filter(|cut| cut.layers.intersects(candidate.placed.object.layers));
        distance > tolerance
            && distance + tolerance >= self.filter.min_distance
            && distance - tolerance <= self.end
            && sections.all(|cut| {
                let slack = tolerance + ROUNDING_64 * plane_at(cut.plane.abs(), origin.abs());
                plane_at(cut.plane, origin) + distance * cut.plane.truncate().dot(direction) >= -slack
            })
    }

    /// Whether a crossing of an object between these distances counts, whichever triangle and side it is on.
    #[inline(always)]
    pub fn surely_counts(&self, placed: &Placed<'_>, near: f64, far: f64) -> bool {
        let is_plain =
            self.filter.sections().is_empty() && !placed.culls(self.filter) && placed.mesh.mesh.parts.is_none();
        is_plain && near > 0.0 && near > self.filter.min_distance && far < self.end
    }

    /// The hit on a triangle whose crossing is known to count. It is the one that [`Self::test`] leads to.
    #[inline(always)]
    pub fn hit_on_triangle(&self, candidate: &Candidate<'_>) -> Hit {
        let (placed, [a, b, c]) = (&candidate.placed, candidate.local_corners());
        let shift = self.frame.apply(placed.transform.translation - self.ray.origin);
        let place = triangle::place([
            self.in_frame(placed, shift, a),
            self.in_frame(placed, shift, b),
            self.in_frame(placed, shift, c),
        ]);
        let front_face = place.counter_clockwise != placed.transform.is_mirrored();
        let target = placed.target(placed.part_of(candidate.primitive));
        candidate.hit(target, place.barycentrics, place.distance, self.ray.direction, front_face)
    }

    /// A local point in the ray's frame, in which the object's origin is at `shift`.
    #[inline(always)]
    fn in_frame(&self, placed: &Placed<'_>, shift: glam::DVec3, local: glam::DVec3) -> glam::DVec3 {
        self.frame.apply(placed.transform.vector(local)) + shift
    }

    #[inline]
    pub fn hit(&self, candidate: &Candidate<'_>, contact: &Contact) -> Hit {
        candidate.hit(contact.target, contact.spot, contact.distance, self.ray.direction, contact.front_face)
    }
}
