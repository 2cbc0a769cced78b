//! Chooses among the primitives near the cursor, for a radius or a snap.
//!
//! A few pixels of a heavy scene can hold a million triangles, so pickers do not gather the whole radius. They gather
//! all that lies within some smaller *reach*. Whatever could beat or hide a point lies no farther from the cursor than
//! that point does, so a winner within the reach is the true one. Without such a winner, they look again, wider.

use super::candidate::Candidate;
use super::closest::{Accepted, ClosestPoint};
use super::collect::NearestSoFar;
use super::cone::{Cone, LINES, PIXEL_STEP, POINTS, SURFACES};
use super::creases;
use super::occlusion::Occluders;
use super::ray::RayRule;
use crate::cull::Frustum;
use crate::hit::{Hit, SnapKind};
use crate::math::Ray;
use crate::scene::Kind;

/// For each [class](Cone::class) of primitive, the pixels from the cursor within which all of it was gathered.
pub(crate) type Reach = [f64; 3];

/// Says whether a ray meets anything.
pub(crate) type RayCaster<'a> = &'a mut dyn FnMut(&RayRule<'_>) -> bool;

#[derive(Debug)]
pub(crate) enum Choice {
    Made(Option<Hit>),
    /// This reach was not enough: gather farther out.
    TooNarrow(f64),
}

/// The search among one class cannot be settled with what was gathered.
struct TooNarrow(f64);

impl Cone {
    /// A picker that can cast a ray at once passes `is_blocked`, and then need not gather what may hide a point.
    pub fn choose(&self, candidates: &[Candidate<'_>], reach: Reach, is_blocked: Option<RayCaster<'_>>) -> Choice {
        let accept =
            |candidate| Some(Accepted { candidate, target: Candidate::accept(candidate, &self.frustum.filter)? });
        let accepted: Vec<_> = candidates.iter().filter_map(accept).collect();
        let is_blocked = is_blocked.map(|caster| caster as RayCaster<'_>);
        let mut search = Search { cone: self, candidates, accepted: &accepted, reach, occluders: None, is_blocked };
        let chosen = match self.crease_angle {
            None => search.by_rank(),
            Some(crease_angle) => search.snap(crease_angle),
        };
        chosen.map_or_else(|TooNarrow(reach)| Choice::TooNarrow(reach), Choice::Made)
    }
}

struct Search<'c, 'a> {
    cone: &'c Cone,
    candidates: &'c [Candidate<'a>],
    accepted: &'c [Accepted<'c, 'a>],
    reach: Reach,
    occluders: Option<Occluders<'c, 'a>>,
    is_blocked: Option<RayCaster<'c>>,
}

impl<'c, 'a> Search<'c, 'a> {
    fn by_rank(&mut self) -> Result<Option<Hit>, TooNarrow> {
        let cone = self.cone;
        let points = self.of_kind(Kind::Point).filter_map(|point| point.corner(cone, 0, f64::INFINITY)).collect();
        if let Some(hit) = self.first_visible(points, POINTS)? {
            return Ok(Some(hit));
        }
        let lines = self.of_kind(Kind::Line).filter_map(|line| line.edge(cone, 0)).collect();
        self.first_visible(lines, LINES)?.map_or_else(|| self.surface(), |hit| Ok(Some(hit)))
    }

    fn snap(&mut self, crease_angle: f64) -> Result<Option<Hit>, TooNarrow> {
        let (cone, reach) = (self.cone, self.reach[SURFACES]);
        let snapped = |kind: SnapKind| move |hit: Hit| Hit { snap: Some(kind), ..hit };
        let mut vertices = Vec::new();
        for primitive in self.accepted.iter().filter(|primitive| primitive.candidate.placed.kind() != Kind::Sphere) {
            let corners = 0..primitive.candidate.placed.kind().corners();
            vertices.extend(corners.filter_map(|corner| primitive.corner(cone, corner, reach)));
        }
        if let Some(hit) = self.first_visible(vertices, SURFACES)? {
            return Ok(Some(snapped(SnapKind::Vertex)(hit)));
        }
        let edges = self.of_kind(Kind::Line).map(|line| (line, 0)).chain(creases::edges(self.accepted, crease_angle));
        let edges = edges.filter_map(|(primitive, from)| primitive.edge(cone, from)).collect();
        if let Some(hit) = self.first_visible(edges, SURFACES)? {
            return Ok(Some(snapped(SnapKind::Edge)(hit)));
        }
        Ok(self.surface()?.map(snapped(SnapKind::Face)))
    }

    fn of_kind(&self, kind: Kind) -> impl Iterator<Item = Accepted<'c, 'a>> + use<'c, 'a> {
        self.accepted.iter().copied().filter(move |primitive| primitive.candidate.placed.kind() == kind)
    }

    fn first_visible(&mut self, mut points: Vec<ClosestPoint<'c, 'a>>, class: usize) -> Result<Option<Hit>, TooNarrow> {
        ClosestPoint::sort(&mut points);
        let mut last_hidden = None;
        for closest in points {
            self.require(closest.pixels, class)?;
            if last_hidden == Some(closest.point) || closest.is_culled(self.cone) {
                continue;
            }
            if !self.is_hidden(&closest)? {
                return Ok(Some(closest.hit(self.cone)));
            }
            last_hidden = Some(closest.point);
        }
        self.require(f64::INFINITY, class).map(|()| None)
    }

    /// Whether the ray to a point meets a surface that is nearer by more than a pixel's size there.
    fn is_hidden(&mut self, closest: &ClosestPoint<'c, 'a>) -> Result<bool, TooNarrow> {
        let Frustum { camera, filter, .. } = &self.cone.frustum;
        let pixel = camera.pixel_of(closest.point);
        let ray = camera.ray_through(pixel);
        let length = ray.direction.dot(closest.point - (ray.origin - camera.eye)) - camera.pixel_size_at(closest.point);
        let rule = RayRule::new(Ray { length, ..ray }, filter);
        match (self.require(closest.pixels, SURFACES), &mut self.is_blocked) {
            (Ok(()), _) => {
                Ok(self.occluders.get_or_insert_with(|| Occluders::new(camera, self.candidates)).block(pixel, &rule))
            }
            (Err(_), Some(is_blocked)) => Ok(is_blocked(&rule)),
            (Err(too_narrow), None) => Err(too_narrow),
        }
    }

    /// The surface under the cursor, or else the nearest to it. Nothing can hide either.
    fn surface(&self) -> Result<Option<Hit>, TooNarrow> {
        let rule = self.cone.under_cursor();
        if let Some(hit) = NearestSoFar::among(self.candidates.iter().copied(), &rule).hit(&rule) {
            return Ok(Some(hit));
        }
        let mut best = None;
        self.of_kind(Kind::Triangle)
            .chain(self.of_kind(Kind::Sphere))
            .for_each(|primitive| primitive.surface(self.cone, &mut best));
        self.require(best.map_or(f64::INFINITY, |best| best.pixels), SURFACES)?;
        Ok(best.map(|best| best.hit(self.cone)))
    }

    /// Fails unless all of a class that could tie with something this far from the cursor was gathered.
    fn require(&self, pixels: f64, class: usize) -> Result<(), TooNarrow> {
        let reach = self.reach[class];
        if reach >= self.cone.radius || pixels + PIXEL_STEP <= reach { Ok(()) } else { Err(TooNarrow(reach)) }
    }
}
