//! Where a ball first touches what the filter's own test passes. Nothing is known of that test, so it is tried on pieces.

use std::borrow::Cow;

use glam::DVec3;

use super::ball::{BallRule, Doubt, Touch};
use super::candidate::Candidate;
use super::clip::Polygon;
use crate::id::Target;
use crate::math::touch::{self, half_chord};
use crate::scene::Kind;

/// A primitive whose point is rejected is halved along each side, so many times over, and each piece offers its own.
const SPLITS: u32 = 4;

/// A sphere's points lie towards the whole-numbered points on a cube that reaches so far to each side.
const LATTICE: i32 = 3;

/// A ball's search of one primitive.
pub(super) struct Pieces<'p, 'a> {
    pub rule: &'p BallRule,
    pub candidate: &'p Candidate<'a>,
    pub target: Target,
    pub doubt: Doubt,
    /// A count of the pieces beyond the first.
    pub tried: &'p mut usize,
}

impl Pieces<'_, '_> {
    /// The first touch of the whole primitive, or of one corner of it.
    #[inline]
    pub fn first_on(&mut self, whole: &Polygon, horizon: f64) -> Option<Touch> {
        self.search(whole, horizon, if whole.spots.len() > 1 { SPLITS } else { 0 })
    }

    fn search(&mut self, piece: &Polygon, horizon: f64, splits: u32) -> Option<Touch> {
        let Self { rule, candidate, target, doubt, .. } = *self;
        let touch = rule.first_solid((candidate, piece), doubt, horizon, self.tried)?;
        rule.counts(candidate, &touch, doubt).then_some(())?;
        if rule.passes(candidate, target, &touch) {
            return Some(touch);
        }
        // A thin ball's contacts may all be rejected, where its centre goes through a point that passes.
        let crossing = (splits == SPLITS).then(|| self.crossing(piece)).flatten().map(|spot| (vec![spot], 0));
        let (mut best, splits) = (None::<Touch>, splits.checked_sub(1)?);
        for (spots, splits) in crossing.into_iter().chain(halved(&piece.spots).into_iter().map(|spots| (spots, splits)))
        {
            let (piece, horizon) =
                (Polygon { spots: Cow::Owned(spots), ..*piece }, best.map_or(horizon, |best| best.reach));
            *self.tried += 1;
            let touch = self.search(&piece, horizon, splits);
            best = touch.filter(|touch| best.is_none_or(|best| touch.reach < best.reach)).or(best);
        }
        best
    }

    /// Where the line of a moving ball's centre crosses a triangle.
    fn crossing(&self, whole: &Polygon) -> Option<DVec3> {
        let ball = &self.rule.ball;
        let [x, y, z] = ball.axes.filter(|_| ball.moves() && self.candidate.placed.kind() == Kind::Triangle)?;
        let corners = whole.corners.map(|corner| DVec3::new(corner.dot(x), corner.dot(y), corner.dot(z)));
        touch::impact(corners, 0.0, self.doubt.error).map(|impact| impact.weights)
    }

    /// A sphere whose point is rejected offers a lattice of points, and those at which a moving ball's centre crosses it.
    pub fn first_on_sphere(&mut self, horizon: f64) -> Option<Touch> {
        let Self { rule, candidate: sphere, target, doubt, .. } = *self;
        let touch = rule.touch_sphere(sphere, doubt, horizon).filter(|touch| rule.counts(sphere, touch, doubt))?;
        if rule.passes(sphere, target, &touch) {
            return Some(touch);
        }
        let steps = || -LATTICE..=LATTICE;
        let lattice = steps().flat_map(|x| steps().flat_map(move |y| steps().map(move |z| [x, y, z])));
        let on_cube = lattice.filter(|point| point.iter().any(|step| step.abs() == LATTICE));
        let spots = on_cube.map(|point| DVec3::from(point.map(f64::from)).normalize() * sphere.radius());
        let mut best = None::<Touch>;
        for spot in self.sphere_crossings().into_iter().flatten().chain(spots) {
            let point = Polygon::new(rule.ball.origin, &sphere.placed, [spot; 3], 1);
            let touch = rule.first_on(sphere, point, 0.0, doubt).map(|touch| Touch { spot, ..touch });
            let is_better = |touch: &Touch| best.is_none_or(|best| touch.reach < best.reach - best.tolerance);
            let is_there = |touch: &Touch| rule.counts(sphere, touch, doubt) && rule.passes(sphere, target, touch);
            (best, *self.tried) = (touch.filter(is_better).filter(is_there).or(best), *self.tried + 1);
        }
        best.filter(|best| best.reach - best.tolerance <= horizon)
    }

    fn sphere_crossings(&self) -> Option<[DVec3; 2]> {
        let (ball, transform, radius) = (&self.rule.ball, &self.candidate.placed.transform, self.candidate.radius());
        let ([.., ahead], inverse) = (ball.axes.filter(|_| ball.moves())?, transform.linear.as_dmat3().try_inverse()?);
        let ahead = (inverse * ahead).try_normalize()?;
        let aside = (inverse * (ball.origin - transform.translation)).reject_from_normalized(ahead);
        (aside.length() <= radius)
            .then(|| [-1.0, 1.0].map(|side| aside + ahead * side * half_chord(radius, aside.length())))
    }
}

/// The four quarters of a triangle, or the two halves of a segment.
fn halved(spots: &[DVec3]) -> Vec<Vec<DVec3>> {
    match *spots {
        [a, b, c] => {
            let (ab, bc, ca) = (a.midpoint(b), b.midpoint(c), c.midpoint(a));
            vec![vec![a, ab, ca], vec![ab, b, bc], vec![ca, bc, c], vec![ab, bc, ca]]
        }
        [a, b] => vec![vec![a, a.midpoint(b)], vec![a.midpoint(b), b]],
        _ => Vec::new(),
    }
}
