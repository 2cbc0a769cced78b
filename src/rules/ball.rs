//! Where a [`Ball`] touches a candidate, once the filter has had its say: the rule of closest points, sweeps and overlaps.
//!
//! Each primitive offers one point: the first that the ball touches of what the sections and its mask leave.

use std::cmp::Ordering;

use glam::{DVec3, DVec4};

use super::ball_pieces::Pieces;
use super::candidate::{Candidate, Spot};
use super::clip::Polygon;
use crate::cull::Ball;
use crate::hit::Hit;
use crate::id::Target;
use crate::math::{ROUNDING_64, Ray, touch};
use crate::query::{Filter, Sweep};
use crate::scene::{Kind, bounds_of};

/// What a ball roughly costs on one more piece of a primitive that is cut out.
pub(crate) const NANOSECONDS_A_PIECE: usize = 400;

/// Where a ball first touches something.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Touch {
    pub reach: f64,
    /// The share of that which the ball has moved.
    pub travel: f64,
    /// How far rounding may have moved both.
    pub tolerance: f64,
    pub spot: Spot,
    /// From the ball's centre to the point.
    pub offset: DVec3,
}

/// A part of a primitive, with a bound on the touch of all that it stands for. The one that is touched first is the greatest.
pub(super) struct Lead<T>(pub Touch, pub T);

impl<T> Ord for Lead<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.reach.total_cmp(&self.0.reach)
    }
}

impl<T> PartialOrd for Lead<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Lead<T> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<T> Eq for Lead<T> {}

/// Bounds on the rounding of a primitive's place.
#[derive(Clone, Copy, Debug)]
pub(super) struct Doubt {
    /// Of the arithmetic.
    pub error: f64,
    /// With that of the origin itself, so that a ball at a hit's position touches that surface.
    pub slack: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct BallRule {
    pub ball: Ball,
    pub filter: Filter,
    pub(super) heeds_sides: bool,
}

impl BallRule {
    #[inline]
    pub fn closest(point: DVec3, within: Option<f64>, filter: &Filter) -> Self {
        let radius = within.unwrap_or(f64::INFINITY).min(filter.max_distance.max(0.0));
        Self { ball: Ball::at(point, radius, filter.sections()), filter: filter.clone(), heeds_sides: true }
    }

    /// `None` for a ray of no length, which finds nothing.
    #[inline]
    pub fn sweep(Sweep { ray, radius, filter }: &Sweep) -> Option<Self> {
        let path = Ray { length: ray.length.min(filter.max_distance.max(f64::MIN_POSITIVE)), ..*ray };
        let ball = Ball::along(&path, *radius, filter.sections());
        ball.moves().then(|| Self { ball, filter: filter.clone(), heeds_sides: true })
    }

    /// Nothing beyond this reach counts.
    #[inline]
    pub fn end(&self) -> f64 {
        self.ball.radius + self.ball.length
    }

    /// The point that a candidate offers, if that counts and comes no later than `horizon`. It adds the pieces that it has
    /// to try to a count.
    #[inline]
    pub(super) fn touch(
        &self,
        candidate: &Candidate<'_>,
        target: Target,
        horizon: f64,
        tried: &mut usize,
    ) -> Option<Touch> {
        let doubt = self.doubt_of(candidate);
        if candidate.placed.kind() == Kind::Sphere {
            return Pieces { rule: self, candidate, target, doubt, tried }.first_on_sphere(horizon);
        }
        let (corners, count) = (candidate.local_corners(), candidate.placed.kind().corners());
        let whole = Polygon::new(self.ball.origin, &candidate.placed, corners, count);
        if candidate.placed.is_cut_out(&self.filter) {
            return Pieces { rule: self, candidate, target, doubt, tried }.first_on(&whole, horizon);
        }
        let touch = self.first_on(candidate, whole, 0.0, doubt)?;
        (touch.reach - touch.tolerance <= horizon && self.counts(candidate, &touch, doubt)).then_some(touch)
    }

    #[inline]
    pub(super) fn doubt_of(&self, candidate: &Candidate<'_>) -> Doubt {
        let size = candidate.placed.transform.magnitude(self.ball.origin, bounds_of(candidate.corners).magnitude());
        let error = 2.0 * ROUNDING_64 * size;
        Doubt { error, slack: error + 2.0 * f64::EPSILON * self.ball.origin.abs().element_sum() }
    }

    /// The sections that cut a candidate and, for a box, its walls.
    #[inline]
    pub(super) fn cuts(&self, candidate: &Candidate<'_>) -> impl Iterator<Item = DVec4> {
        let layers = candidate.placed.object.layers;
        let sections = self.ball.sections.iter().filter(move |cut| cut.layers.intersects(layers));
        sections.map(|cut| cut.plane).chain(self.ball.is_box().then(|| self.ball.walls(0.0)).into_iter().flatten())
    }

    /// The walls of a box have done all that limits it.
    #[inline]
    pub(super) fn radius(&self) -> f64 {
        if self.ball.is_box() { Ball::ENDLESS } else { self.ball.radius }
    }

    /// The first touch of what the cuts leave of a polygon. If that stands for all within `thickness` of it, a bound on that.
    #[inline]
    pub(super) fn first_on(
        &self,
        candidate: &Candidate<'_>,
        mut polygon: Polygon,
        thickness: f64,
        doubt: Doubt,
    ) -> Option<Touch> {
        self.cuts(candidate).for_each(|plane| polygon.clip_to(plane.with_w(plane.w + thickness)));
        let mut best = None::<Touch>;
        for [a, b, c] in polygon.fan() {
            let touch =
                self.first_on_triangle([polygon.point(a), polygon.point(b), polygon.point(c)], thickness, doubt);
            if let Some(touch) = touch.filter(|touch| best.is_none_or(|best| touch.reach < best.reach)) {
                best = Some(Touch { spot: a * touch.spot.x + b * touch.spot.y + c * touch.spot.z, ..touch });
            }
        }
        best
    }

    #[inline]
    fn first_on_triangle(&self, corners @ [a, b, c]: [DVec3; 3], thickness: f64, doubt: Doubt) -> Option<Touch> {
        let (radius, point) = (self.radius() + thickness, |spot: DVec3| a * spot.x + b * spot.y + c * spot.z);
        let path = self.ball.axes.filter(|_| self.ball.moves());
        let is_ahead = path.is_some_and(|[.., z]| a.dot(z).min(b.dot(z)).min(c.dot(z)) > radius + doubt.slack);
        if !is_ahead {
            let spot = touch::closest(corners);
            let (offset, gap) = (point(spot), point(spot).length());
            if gap <= radius + doubt.slack {
                return Some(Touch {
                    reach: (gap - thickness).max(0.0),
                    travel: 0.0,
                    tolerance: doubt.error,
                    spot,
                    offset,
                });
            }
            // The distance is convex along the path, so a ball that starts by leaving never comes back.
            (offset.dot(path?[2]) > 0.0).then_some(())?;
        }
        let [x, y, z] = path?;
        let in_frame = |corner: DVec3| DVec3::new(corner.dot(x), corner.dot(y), corner.dot(z));
        let impact = touch::impact([in_frame(a), in_frame(b), in_frame(c)], radius, doubt.error)?;
        self.moved(impact.travel, impact.tolerance + doubt.error, impact.weights, point(impact.weights))
    }

    /// The touch of a point after some travel, if the ball goes so far.
    #[inline]
    pub(super) fn moved(&self, travel: f64, tolerance: f64, spot: Spot, point: DVec3) -> Option<Touch> {
        let (travel, [.., ahead]) = (travel.max(0.0), self.ball.axes?);
        let (reach, offset) = (self.ball.radius + travel, point - ahead * travel);
        (travel - tolerance <= self.ball.length).then_some(Touch { reach, travel, tolerance, spot, offset })
    }

    #[inline]
    fn distance_of(&self, touch: &Touch) -> f64 {
        if self.ball.moves() { touch.travel } else { touch.reach }
    }

    /// Whether it is in range, and on a side that is not culled.
    #[inline]
    pub(super) fn counts(&self, candidate: &Candidate<'_>, touch: &Touch, doubt: Doubt) -> bool {
        let (distance, tolerance) = (self.distance_of(touch), touch.tolerance + doubt.slack);
        self.filter.spans(distance - tolerance, distance + tolerance)
            && (!self.heeds_sides || !candidate.culls(&self.filter) || self.is_front(candidate, touch, doubt))
    }

    /// Whether the filter's own test passes it.
    #[inline]
    pub(super) fn passes(&self, candidate: &Candidate<'_>, target: Target, touch: &Touch) -> bool {
        self.filter.predicate.as_ref().is_none_or(|predicate| predicate.0(&self.hit(candidate, target, touch)))
    }

    /// Whether the ball's centre is not behind the surface. One that is on it goes by where it is heading.
    pub(super) fn is_front(&self, candidate: &Candidate<'_>, touch: &Touch, doubt: Doubt) -> bool {
        let is_apart = touch.reach.min(self.radius()) > 4.0 * doubt.slack;
        let sight = if is_apart { touch.offset } else { self.heading().unwrap_or_default() };
        candidate.normal(touch.spot).is_none_or(|normal| normal.dot(sight) <= if is_apart { doubt.slack } else { 0.0 })
    }

    fn heading(&self) -> Option<DVec3> {
        self.ball.axes.filter(|_| self.ball.moves()).map(|[.., ahead]| ahead)
    }

    pub fn hit(&self, candidate: &Candidate<'_>, target: Target, touch: &Touch) -> Hit {
        let doubt = self.doubt_of(candidate);
        // The direction of a shorter offset is mostly rounding.
        let sight = (touch.reach.min(self.radius()) > 1e6 * doubt.error).then(|| touch.offset.normalize());
        let (direction, front_face) =
            (sight.or(self.heading()).unwrap_or(DVec3::NEG_Z), self.is_front(candidate, touch, doubt));
        let hit = candidate.hit(target, touch.spot, self.distance_of(touch), direction, front_face);
        let of_contact = || sight.map_or(DVec3::from(hit.normal) * if front_face { 1.0 } else { -1.0 }, |sight| -sight);
        // Adding zero turns -0 into 0.
        if self.ball.moves() { Hit { normal: (of_contact() + 0.0).into(), ..hit } } else { hit }
    }
}

/// The first touch among the candidates so far. Of those that tie, the least target wins, and then the least primitive.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FirstTouch<'a> {
    best: Option<(Candidate<'a>, Target, Touch)>,
    /// Nothing beyond this reach matters any more.
    pub horizon: f64,
}

impl<'a> FirstTouch<'a> {
    #[inline]
    pub fn new(rule: &BallRule) -> Self {
        Self { best: None, horizon: rule.end() }
    }

    /// It adds the pieces that it has to try to a count.
    pub fn test(&mut self, rule: &BallRule, candidate: &Candidate<'a>, tried: &mut usize) {
        let Some(target) = candidate.accept(&rule.filter) else { return };
        let horizon = if self.best.is_some() { self.horizon } else { f64::INFINITY };
        let Some(touch) = rule.touch(candidate, target, horizon, tried) else { return };
        let wins = self.best.as_ref().is_none_or(|(rival, rival_target, rivals)| {
            let ties = (touch.reach - rivals.reach).abs() <= touch.tolerance + rivals.tolerance;
            if ties {
                (target, candidate.primitive) < (*rival_target, rival.primitive)
            } else {
                touch.reach < rivals.reach
            }
        });
        if wins {
            (self.best, self.horizon) = (Some((*candidate, target, touch)), touch.reach + 2.0 * touch.tolerance);
        }
    }

    #[inline]
    pub fn hit(&self, rule: &BallRule) -> Option<Hit> {
        self.best.as_ref().map(|(candidate, target, touch)| rule.hit(candidate, *target, touch))
    }

    /// The reach within which all must have been tested for the best to stand.
    #[cfg(gpu)]
    pub fn needed_reach(&self) -> Option<f64> {
        self.best.map(|_| self.horizon)
    }
}
