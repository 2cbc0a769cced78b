//! Where a ray meets a candidate, once the filter has had its say.

use glam::DVec3;

use super::candidate::{Candidate, Placed, Spot};
use crate::hit::Hit;
use crate::id::Target;
use crate::math::triangle::Rounding;
use crate::math::{ROUNDING_64, Ray, RayFrame, plane_at, sphere, triangle};
use crate::pace::Pace;
use crate::query::Filter;
use crate::scene::{Kind, bounds_of};

/// A ray that meets a surface at a slant slides along it when its origin is rounded. It is taken to slide at most this
/// many times as far as the origin moved.
const MOST_SLIDE: f64 = 1e6;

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

    #[inline]
    pub fn is_before(&self, other: &Self) -> bool {
        if self.ties_with(other) { self.rank() < other.rank() } else { self.distance < other.distance }
    }

    /// The order among contacts that tie.
    #[inline]
    pub fn rank(&self) -> (Target, u32, bool) {
        (self.target, self.primitive, !self.front_face)
    }
}

/// Keeps what a query needs of a ray's crossings.
pub(crate) trait Collector<'a> {
    fn add(&mut self, candidate: &Candidate<'a>, contact: Contact);

    /// Nothing beyond this distance matters any more. Negative once nothing does.
    fn horizon(&self) -> f64;
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct RayRule<'a> {
    pub ray: Ray,
    pub frame: RayFrame,
    pub filter: &'a Filter,
    /// For culling: nothing beyond this distance counts. What lies just before it may not count either.
    pub end: f64,
    most_slide: f64,
}

impl<'a> RayRule<'a> {
    #[inline(always)]
    pub fn new(ray: Ray, filter: &'a Filter) -> Self {
        let most_slide = MOST_SLIDE * rounding_of(ray.origin).element_sum();
        let end = ray.length.min(filter.max_distance) + most_slide;
        Self { ray, frame: RayFrame::new(ray.direction), filter, end, most_slide }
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
        let mut add = |distance, tolerance, [least, most]: [f64; 2], spot, front_face, shared| {
            if (front_face || !candidate.culls(self.filter))
                && self.spans(least - tolerance, most + tolerance)
                && self.survives_sections(distance, tolerance, candidate)
                && let Some(target) = candidate.accept(self.filter)
                && candidate
                    .shows(spot, self.filter, || candidate.hit(target, spot, distance, self.ray.direction, front_face))
            {
                let primitive = candidate.primitive;
                collector.add(candidate, Contact { target, primitive, distance, tolerance, spot, front_face, shared });
            }
        };
        match placed.kind() {
            Kind::Triangle => {
                let [a, b, c] = candidate.local_corners();
                let (a, b, c) = (in_frame(a), in_frame(b), in_frame(c));
                if let Some(crossing) = triangle::cross([a, b, c], rounding) {
                    let triangle::Crossing { distance, tolerance, barycentrics, on_edge, .. } = crossing;
                    let front_face = crossing.counter_clockwise != placed.transform.is_mirrored();
                    // However far the crossing slides, it stays on the triangle.
                    let (normal, step) = ((b - a).cross(c - a), rounding_of(origin).element_sum());
                    let slide = self.slide(self.frame.to_world(normal), normal.z);
                    let least = (distance - slide).max(a.z.min(b.z).min(c.z) - step);
                    let most = (distance + slide).min(a.z.max(b.z).max(c.z) + step);
                    add(distance, tolerance, [least, most], barycentrics, front_face, on_edge);
                }
            }
            Kind::Sphere => {
                let [x, y] =
                    [self.frame.x, self.frame.y].map(|n| placed.transform.plane_to_local(origin, n.extend(0.0)));
                for point in sphere::cross(candidate.radius(), x, y).into_iter().flatten() {
                    let (normal, distance) = (placed.transform.normal(point), in_frame(point).z);
                    let facing = normal.dot(self.ray.direction);
                    let (tolerance, slide) = (rounding.along / facing.abs().max(1e-6), self.slide(normal, facing));
                    add(distance, tolerance, [distance - slide, distance + slide], point, facing <= 0.0, true);
                }
            }
            Kind::Line | Kind::Point => {}
        }
    }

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

    /// How far a crossing may move along the ray because the ray's ends were rounded to f64, as a hit's position is.
    /// `facing` is the part of the surface's normal that lies along the ray.
    #[inline]
    fn slide(&self, normal: DVec3, facing: f64) -> f64 {
        (normal.abs().dot(rounding_of(self.ray.origin)) / facing.abs()).min(self.most_slide)
    }

    /// Whether a crossing between these distances is in range. Rounding never loses the surface that the ray ends on,
    /// and never finds the one that it starts on.
    #[inline]
    fn spans(&self, least: f64, most: f64) -> bool {
        least > 0.0 && least <= self.ray.length && self.filter.spans(least, most)
    }

    #[inline]
    fn survives_sections(&self, distance: f64, tolerance: f64, candidate: &Candidate<'_>) -> bool {
        let (Ray { origin, direction, .. }, layers) = (self.ray, candidate.placed.object.layers);
        self.filter.sections().iter().filter(|cut| cut.layers.intersects(layers)).all(|cut| {
            let error = tolerance + ROUNDING_64 * plane_at(cut.plane.abs(), origin.abs());
            let height = plane_at(cut.plane, origin) + distance * cut.plane.truncate().dot(direction);
            if cut.is_open { height > error } else { height >= -error }
        })
    }

    /// Whether a crossing of an object between these distances counts, whichever triangle and side it is on, unless a
    /// mask cuts it out.
    #[inline(always)]
    pub fn surely_counts(&self, placed: &Placed<'_>, near: f64, far: f64) -> bool {
        let is_plain =
            self.filter.sections().is_empty() && !placed.culls(self.filter) && placed.mesh.mesh.parts.is_none();
        let (least, most) = (near - self.most_slide, far + self.most_slide);
        is_plain
            && self.filter.predicate.is_none()
            && least > 0.0
            && least > self.filter.min_distance
            && most < self.ray.length
            && most < self.filter.max_distance
    }

    /// The hit on a triangle whose crossing is known to count. It is the one that [`Self::test`] leads to.
    #[inline(always)]
    pub fn hit_on_triangle(&self, candidate: &Candidate<'_>) -> Hit {
        let (placed, place) = (&candidate.placed, self.place_on(candidate));
        let front_face = place.counter_clockwise != placed.transform.is_mirrored();
        let target = placed.target(placed.part_of(candidate.primitive));
        candidate.hit(target, place.barycentrics, place.distance, self.ray.direction, front_face)
    }

    /// Whether its mask leaves something where the ray is known to cross a triangle.
    #[inline(always)]
    pub fn meets_solid(&self, candidate: &Candidate<'_>) -> bool {
        candidate.is_solid_at(self.place_on(candidate).barycentrics, self.filter)
    }

    #[inline(always)]
    fn place_on(&self, candidate: &Candidate<'_>) -> triangle::Place {
        let (placed, [a, b, c]) = (&candidate.placed, candidate.local_corners());
        let shift = self.frame.apply(placed.transform.translation - self.ray.origin);
        triangle::place([
            self.in_frame(placed, shift, a),
            self.in_frame(placed, shift, b),
            self.in_frame(placed, shift, c),
        ])
    }

    /// A local point in the ray's frame, in which the object's origin is at `shift`.
    #[inline(always)]
    fn in_frame(&self, placed: &Placed<'_>, shift: DVec3, local: DVec3) -> DVec3 {
        self.frame.apply(placed.transform.vector(local)) + shift
    }

    #[inline]
    pub fn hit(&self, candidate: &Candidate<'_>, contact: &Contact) -> Hit {
        candidate.hit(contact.target, contact.spot, contact.distance, self.ray.direction, contact.front_face)
    }
}

/// How far a world position may be from the point that it stands for, on each axis. Storing it costs half an ulp, which
/// is at most `EPSILON / 2` of it. The rest is for the few steps by which a user makes one.
#[inline]
fn rounding_of(position: DVec3) -> DVec3 {
    position.abs() * (2.0 * f64::EPSILON)
}
