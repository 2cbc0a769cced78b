//! Chooses among the primitives near the cursor, for a radius or a snap.
//!
//! A few pixels of a heavy scene can hold a million triangles, so pickers do not gather the whole radius. They gather
//! all that lies within some smaller *reach*. Whatever could beat or hide a point lies no farther from the cursor than
//! that point does, so a winner within the reach is the true one. Without such a winner, they look again, wider.

use glam::{DVec2, DVec3};

use super::candidate::Candidate;
use super::collect::NearestSoFar;
use super::creases;
use super::frustum::Frustum;
use super::occlusion::Occluders;
use super::offer::{Bidder, Offer, PIXEL_STEP};
use super::ray::RayRule;
use crate::hit::{Hit, SnapKind};
use crate::math::Ray;
use crate::query::Around;
use crate::scene::Kind;

/// For each [class](Cone::class) of primitive, the pixels from the cursor within which all of it was gathered.
pub(crate) type Reach = [f64; 3];

/// Says whether a ray meets anything.
pub(crate) type RayCaster<'a> = &'a mut dyn FnMut(&RayRule<'_>) -> bool;

const POINTS: usize = 0;
const LINES: usize = 1;
const SURFACES: usize = 2;

#[derive(Debug)]
pub(crate) enum Choice {
    Made(Option<Hit>),
    /// This reach was not enough: gather farther out.
    TooNarrow(f64),
}

/// The space within a radius of the cursor.
#[derive(Clone, Debug)]
pub(crate) struct Cone {
    pub frustum: Frustum,
    pub cursor: DVec2,
    pub radius: f64,
    ray: Ray,
    crease_angle: Option<f64>,
}

/// The search among one class cannot be settled with what was gathered.
struct TooNarrow(f64);

impl Cone {
    /// The pixels by which a reach exceeds the box that suggests it, so that ties at its rim are gathered too.
    pub const REACH_MARGIN: f64 = 4.0 * PIXEL_STEP;

    /// `None` for a cursor outside the viewport, which picks nothing.
    pub fn new(query: &Around) -> Option<Self> {
        let &Around { ref camera, cursor, radius, crease_angle, ref filter } = query;
        let ray = camera.ray_through(cursor);
        let depth = ray.direction.extend(-ray.direction.dot(ray.origin));
        let margin = radius + PIXEL_STEP;
        let frustum = Frustum::new(camera, cursor - margin, cursor + margin, filter, depth);
        camera.viewport.contains(cursor).then_some(Self { frustum, cursor, radius, ray, crease_angle })
    }

    pub fn is_snap(&self) -> bool {
        self.crease_angle.is_some()
    }

    /// The rule for the cursor's own ray.
    pub fn under_cursor(&self) -> RayRule<'_> {
        RayRule::new(self.ray, &self.frustum.filter)
    }

    /// The rank of a kind of primitive, which has a reach of its own. In a snap all vertices rank alike.
    #[inline]
    pub fn class(&self, kind: Kind) -> usize {
        match kind {
            Kind::Point if !self.is_snap() => POINTS,
            Kind::Line if !self.is_snap() => LINES,
            _ => SURFACES,
        }
    }

    /// A reach that gathers the whole radius.
    pub fn full_reach(&self) -> f64 {
        self.radius + PIXEL_STEP
    }

    /// The reach that is likely enough once this candidate is gathered: a little past its nearest corner.
    #[inline]
    pub fn likely_reach(&self, candidate: &Candidate<'_>) -> f64 {
        let camera = &self.frustum.camera;
        let [a, b, c] = candidate.corners_from(camera.eye);
        let square = |corner| camera.pixel_of(corner).distance_squared(self.cursor);
        square(a).min(square(b)).min(square(c)).sqrt() + Self::REACH_MARGIN
    }

    /// The reach that a snap likely needs, given the surface under the cursor: its nearest corner is likely to be
    /// visible, and the hidden ones before it are not.
    pub fn reach_on(&self, surface: &Candidate<'_>) -> Option<f64> {
        (self.is_snap() && surface.placed.kind() == Kind::Triangle).then(|| self.likely_reach(surface))
    }

    /// The distance along the cursor's ray of a point that is counted from the eye.
    #[inline]
    pub(super) fn depth_of(&self, point: DVec3) -> f64 {
        self.ray.direction.dot(point - (self.ray.origin - self.frustum.camera.eye))
    }

    /// A picker that can cast a ray at once passes `is_blocked`, and then need not gather what may hide a point.
    pub fn choose(&self, candidates: &[Candidate<'_>], reach: Reach, is_blocked: Option<RayCaster<'_>>) -> Choice {
        let accepted =
            |candidate| Some(Bidder { candidate, target: Candidate::accept(candidate, &self.frustum.filter)? });
        let bidders: Vec<_> = candidates.iter().filter_map(accepted).collect();
        let is_blocked = is_blocked.map(|caster| caster as RayCaster<'_>);
        let mut search = Search { cone: self, candidates, bidders: &bidders, reach, occluders: None, is_blocked };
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
    bidders: &'c [Bidder<'c, 'a>],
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
        for bidder in self.bidders.iter().filter(|bidder| bidder.candidate.placed.kind() != Kind::Sphere) {
            let corners = 0..bidder.candidate.placed.kind().corners();
            vertices.extend(corners.filter_map(|corner| bidder.corner(cone, corner, reach)));
        }
        if let Some(hit) = self.first_visible(vertices, SURFACES)? {
            return Ok(Some(snapped(SnapKind::Vertex)(hit)));
        }
        let edges = self.of_kind(Kind::Line).map(|line| (line, 0)).chain(creases::edges(self.bidders, crease_angle));
        let edges = edges.filter_map(|(bidder, from)| bidder.edge(cone, from)).collect();
        if let Some(hit) = self.first_visible(edges, SURFACES)? {
            return Ok(Some(snapped(SnapKind::Edge)(hit)));
        }
        Ok(self.surface()?.map(snapped(SnapKind::Face)))
    }

    fn of_kind(&self, kind: Kind) -> impl Iterator<Item = Bidder<'c, 'a>> + use<'c, 'a> {
        self.bidders.iter().copied().filter(move |bidder| bidder.candidate.placed.kind() == kind)
    }

    fn first_visible(&mut self, mut offers: Vec<Offer<'c, 'a>>, class: usize) -> Result<Option<Hit>, TooNarrow> {
        Offer::sort(&mut offers);
        let mut last_hidden = None;
        for offer in offers {
            self.require(offer.pixels, class)?;
            if last_hidden == Some(offer.point) || offer.is_culled(self.cone) {
                continue;
            }
            if !self.is_hidden(&offer)? {
                return Ok(Some(offer.hit(self.cone)));
            }
            last_hidden = Some(offer.point);
        }
        self.require(f64::INFINITY, class).map(|()| None)
    }

    /// Whether the ray to a point meets a surface that is nearer by more than a pixel's size there.
    fn is_hidden(&mut self, offer: &Offer<'c, 'a>) -> Result<bool, TooNarrow> {
        let Frustum { camera, filter, .. } = &self.cone.frustum;
        let pixel = camera.pixel_of(offer.point);
        let ray = camera.ray_through(pixel);
        let length = ray.direction.dot(offer.point - (ray.origin - camera.eye)) - camera.pixel_size_at(offer.point);
        let rule = RayRule::new(Ray { length, ..ray }, filter);
        match (self.require(offer.pixels, SURFACES), &mut self.is_blocked) {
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
            .for_each(|bidder| bidder.surface(self.cone, &mut best));
        self.require(best.map_or(f64::INFINITY, |best| best.pixels), SURFACES)?;
        Ok(best.map(|best| best.hit(self.cone)))
    }

    /// Fails unless all of a class that could tie with something this far from the cursor was gathered.
    fn require(&self, pixels: f64, class: usize) -> Result<(), TooNarrow> {
        let reach = self.reach[class];
        if reach >= self.cone.radius || pixels + PIXEL_STEP <= reach { Ok(()) } else { Err(TooNarrow(reach)) }
    }
}
