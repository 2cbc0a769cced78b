//! Chooses among the primitives near the cursor, for a radius or a snap.
//!
//! A few pixels of a heavy scene can hold a million triangles, so pickers do not gather the whole radius. They gather
//! all that lies within some smaller *reach*. Whatever could beat or hide a point lies no farther from the cursor than
//! that point does, so a winner within the reach is the true one. Without such a winner, they look again, wider.
//!
//! They may also leave out whatever a [`Cover`](super::Cover) hides, since that can neither win nor be needed to hide.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::candidate::Candidate;
use super::chain::Chains;
use super::collect::{AnySoFar, Hiding, NearestSoFar};
use super::cone::{Cone, LINES, PIXEL_STEP, POINTS, SURFACES};
use super::creases;
use super::edge_snaps::{self, Edge};
use super::neighbours::{Need, Neighbours};
use super::occlusion::Occluders;
use super::pixel::PixelRule;
use super::ray::RayRule;
use super::screen_point::{Accepted, ScreenPoint};
use crate::cull::Frustum;
use crate::hit::{Hit, SnapKind};
use crate::math::Ray;
use crate::pace::Pace;
use crate::scene::Kind;

/// For each [class](Cone::class) of primitive, the pixels from the cursor within which all of it was gathered.
pub(crate) type Reach = [f64; 3];

/// Casts a ray through the whole scene.
pub(crate) type RayCaster<'a> = &'a mut (dyn FnMut(&RayRule<'_>, &mut Hiding) + Send);

/// What a picker has found near the cursor.
#[derive(Clone, Copy)]
pub(crate) struct Gathered<'c, 'a> {
    pub candidates: &'c [Candidate<'a>],
    pub reach: Reach,
    /// All points with a size that come within the radius.
    pub sized_points: &'c [Candidate<'a>],
    /// Whether culled triangles may have been left out.
    pub lacks_back_faces: bool,
    /// Whether any object may be on top.
    pub has_levels: bool,
    pub neighbours: Neighbours<'c, 'a>,
}

#[derive(Debug)]
pub(crate) enum Choice {
    Made(Option<Hit>),
    /// This reach was not enough: gather farther out.
    TooNarrow(f64),
    /// Whether the side of a front face is an edge depends on the back faces beside it.
    NeedsBackFaces,
    /// An edge runs on through an object that only the GPU has.
    #[cfg_attr(not(gpu), allow(dead_code))]
    NeedsNeighbours(Vec<Need>),
}

/// Why the search cannot be settled with what was gathered.
enum Lack {
    Reach(f64),
    BackFaces,
    Neighbours(Vec<Need>),
}

impl Cone {
    /// The hit on a point with a size, if that is in front at the cursor. It wins before all else.
    pub fn drawn_point(&self, rule: &PixelRule<'_>, front: &NearestSoFar<'_>) -> Option<Hit> {
        let is_point = |(candidate, _): &&(Candidate<'_>, _)| candidate.placed.kind() == Kind::Point;
        let point = front.first(&rule.surfaces).filter(is_point).filter(|_| self.takes(SnapKind::Vertex))?;
        Some(Hit { snap: self.is_snap().then_some(SnapKind::Vertex), ..rule.hit(point) })
    }

    /// A picker that can cast a ray at once passes `caster`, and then need not gather what may hide a point.
    pub async fn choose(&self, gathered: Gathered<'_, '_>, caster: Option<RayCaster<'_>>, pace: &Pace) -> Choice {
        let mut accepted = Vec::with_capacity(gathered.candidates.len());
        for candidate in gathered.candidates {
            accepted.extend(candidate.accept(&self.frustum.filter).map(|target| Accepted { candidate, target }));
            pace.spend(20).await;
        }
        let caster = caster.map(|cast| cast as RayCaster<'_>);
        let mut search =
            Search { cone: self, gathered, accepted: &accepted, occluders: None, point_occluders: None, caster, pace };
        let chosen = match self.crease_angle {
            None => search.by_rank().await,
            Some(crease_angle) => search.snap(crease_angle).await,
        };
        match chosen {
            Ok(hit) => Choice::Made(hit),
            Err(Lack::Reach(reach)) => Choice::TooNarrow(reach),
            Err(Lack::BackFaces) => Choice::NeedsBackFaces,
            Err(Lack::Neighbours(needs)) => Choice::NeedsNeighbours(needs),
        }
    }
}

/// Points to choose among.
enum Points<'c, 'a> {
    Listed(Vec<ScreenPoint<'c, 'a>>),
    /// The corners within a reach, of the primitives of some kinds. Each is worked out when it is needed: a list of all
    /// would hold up a frame when its memory is first touched, and another when it is freed.
    Corners(fn(Kind) -> bool, f64),
}

struct Search<'c, 'a> {
    cone: &'c Cone,
    gathered: Gathered<'c, 'a>,
    accepted: &'c [Accepted<'c, 'a>],
    occluders: Option<Occluders<'c, 'a>>,
    point_occluders: Option<Occluders<'c, 'a>>,
    caster: Option<RayCaster<'c>>,
    pace: &'c Pace,
}

impl<'c, 'a> Search<'c, 'a> {
    async fn by_rank(&mut self) -> Result<Option<Hit>, Lack> {
        let points = Points::Corners(|kind| kind == Kind::Point, f64::INFINITY);
        let mut first = self.first_visible(points, POINTS).await?;
        if first.is_none() {
            let lines = self.lines().await;
            let lines = self.closest_on(&lines).await;
            first = self.first_visible(Points::Listed(lines), LINES).await?;
        }
        match first {
            None => self.surface().await,
            Some(first) => Ok(Some(first.hit(self.cone))),
        }
    }

    async fn snap(&mut self, crease_angle: f64) -> Result<Option<Hit>, Lack> {
        use SnapKind::{Corner, Edge, Face, Midpoint, Section, Vertex};
        let (cone, pace, mut edges) = (self.cone, self.pace, None);
        let mut chains = Chains::new(cone, self.gathered.neighbours, pace);
        for kind in [Corner, Vertex, Midpoint, Edge, Section] {
            if !cone.takes(kind) {
                continue;
            }
            if edges.is_none() && matches!(kind, Corner | Midpoint | Edge) {
                edges = Some(self.edges(crease_angle).await?);
            }
            let edges = edges.as_deref().unwrap_or_default();
            let points = match kind {
                Corner => Points::Listed(edge_snaps::corners(cone, edges, pace).await),
                Vertex => Points::Corners(|kind| kind != Kind::Sphere, self.gathered.reach[SURFACES]),
                Midpoint => Points::Listed(
                    edge_snaps::midpoints(cone, edges, &mut chains, pace).await.map_err(Lack::Neighbours)?,
                ),
                Edge => Points::Listed(self.closest_on(edges).await),
                _ => Points::Listed(self.closest_on_cuts().await),
            };
            let Some(first) = self.first_visible(points, SURFACES).await? else { continue };
            let mut hit = Hit { snap: Some(kind), ..first.hit(cone) };
            if let Some(trace) = first.trace.filter(|_| cone.kinds.is_some()) {
                let chain = chains.follow(Accepted { candidate: first.candidate, target: first.target }, trace).await;
                let chain = chain.map_err(|need| Lack::Neighbours(vec![need]))?;
                hit.edge = chain.map(|chain| chain.ends.map(|end| (end + cone.frustum.camera.eye).to_array()));
            }
            return Ok(Some(hit));
        }
        let surface = if cone.takes(Face) { self.surface().await? } else { None };
        Ok(surface.map(|hit| Hit { snap: Some(Face), ..hit }))
    }

    async fn lines(&mut self) -> Vec<Edge<'c, 'a>> {
        let mut lines = Vec::new();
        for &primitive in self.accepted {
            lines.extend((primitive.candidate.placed.kind() == Kind::Line).then_some((primitive, 0)));
            self.pace.spend(10).await;
        }
        lines
    }

    /// The lines, borders and creases.
    async fn edges(&mut self, crease_angle: f64) -> Result<Vec<Edge<'c, 'a>>, Lack> {
        let cone = self.cone;
        for Accepted { candidate, .. } in self.accepted.iter().filter(|_| self.gathered.lacks_back_faces) {
            let is_one_sided = candidate.placed.kind() == Kind::Triangle && candidate.culls(&cone.frustum.filter);
            if is_one_sided && !cone.is_back_face(candidate) {
                return Err(Lack::BackFaces);
            }
            self.pace.spend(100).await;
        }
        let mut edges = creases::edges(self.accepted, crease_angle, self.pace).await;
        edges.append(&mut self.lines().await);
        Ok(edges)
    }

    /// The closest point of each edge.
    async fn closest_on(&mut self, edges: &[Edge<'c, 'a>]) -> Vec<ScreenPoint<'c, 'a>> {
        let mut points = Vec::new();
        for &(primitive, from) in edges {
            points.extend(primitive.edge(self.cone, from));
            self.pace.spend(400).await;
        }
        points
    }

    /// The same for each line in which a section cuts a triangle.
    async fn closest_on_cuts(&mut self) -> Vec<ScreenPoint<'c, 'a>> {
        let (cone, mut points) = (self.cone, Vec::new());
        for (section, cut) in cone.own_sections() {
            for &primitive in self.accepted {
                let placed = &primitive.candidate.placed;
                let is_cut = placed.kind() == Kind::Triangle && cut.layers.intersects(placed.object.layers);
                points.extend(is_cut.then(|| primitive.cut(cone, section)).flatten());
                self.pace.spend(150).await;
            }
        }
        points
    }

    #[inline]
    fn point_at(&self, points: &Points<'c, 'a>, index: usize) -> Option<ScreenPoint<'c, 'a>> {
        match *points {
            Points::Listed(ref list) => Some(list[index]),
            Points::Corners(is_wanted, reach) => {
                let (primitive, corner) = (self.accepted[index / 3], index % 3);
                let kind = primitive.candidate.placed.kind();
                (is_wanted(kind) && corner < kind.corners()).then(|| primitive.corner(self.cone, corner, reach))?
            }
        }
    }

    async fn first_visible(
        &mut self,
        points: Points<'c, 'a>,
        class: usize,
    ) -> Result<Option<ScreenPoint<'c, 'a>>, Lack> {
        let (count, nanoseconds) = match &points {
            Points::Listed(list) => (list.len(), 30),
            Points::Corners(..) => (3 * self.accepted.len(), 130),
        };
        // Few are ever looked at, so a heap spares most of a sort.
        let mut waiting = BinaryHeap::with_capacity(count);
        for index in 0..count {
            let point = self.point_at(&points, index);
            point.into_iter().for_each(|point| waiting.push(Reverse((point.pixels.abs().to_bits(), index))));
            self.pace.spend(if point.is_some() { nanoseconds } else { nanoseconds / 2 }).await;
        }
        let mut as_near = Vec::new();
        while let Some(&Reverse((pixels, _))) = waiting.peek() {
            while let Some(&Reverse((_, index))) = waiting.peek().filter(|nearest| nearest.0.0 == pixels) {
                waiting.pop();
                as_near.extend(self.point_at(&points, index));
                self.pace.spend(120 + nanoseconds).await;
            }
            if let Some(first) = self.first_visible_among(&mut as_near, class).await? {
                return Ok(Some(first));
            }
            as_near.clear();
        }
        self.require(f64::INFINITY, class).map(|()| None)
    }

    /// For points that are equally far from the cursor.
    async fn first_visible_among(
        &mut self,
        points: &mut Vec<ScreenPoint<'c, 'a>>,
        class: usize,
    ) -> Result<Option<ScreenPoint<'c, 'a>>, Lack> {
        self.pace.sort(points, ScreenPoint::nearness).await;
        let mut last_hidden = None;
        for tie in points.chunk_by_mut(ScreenPoint::ties_with) {
            tie.sort_unstable_by_key(ScreenPoint::rank);
            for closest in &*tie {
                self.require(closest.pixels, class)?;
                self.pace.spend(60).await;
                if last_hidden == Some((closest.point, closest.level())) || closest.is_left_out(self.cone) {
                    continue;
                }
                if !self.is_hidden(closest).await? {
                    return Ok(Some(*closest));
                }
                last_hidden = Some((closest.point, closest.level()));
            }
        }
        Ok(None)
    }

    /// Whether the ray to a point meets a surface or a sized point that is nearer by more than the tolerance, or is on top.
    async fn is_hidden(&mut self, closest: &ScreenPoint<'c, 'a>) -> Result<bool, Lack> {
        let frustum @ Frustum { camera, .. } = &self.cone.frustum;
        let pixel = camera.pixel_of(closest.point);
        let ray = camera.ray_through(pixel);
        let tolerance = self.cone.depth_tolerance.at(camera.pixel_size_at(closest.point));
        let length = ray.direction.dot(closest.point - (ray.origin - camera.eye)) - tolerance;
        let nearer = Some((Ray { length, ..ray }, closest.level()));
        for (ray, least_level) in
            nearer.into_iter().chain(self.gathered.has_levels.then_some((ray, closest.level() + 1)))
        {
            let (rule, mut hiding) =
                (PixelRule::along(frustum, pixel, ray), Hiding { least_level, found: AnySoFar::default() });
            match (self.require(closest.pixels, SURFACES), &mut self.caster, &mut self.occluders) {
                (Err(lack), None, _) => return Err(lack),
                (Err(_), Some(cast), _) => cast(&rule.surfaces, &mut hiding),
                (Ok(()), _, Some(occluders)) => occluders.test(&rule, &mut hiding, self.pace).await,
                (Ok(()), _, none) => {
                    let occluders = none.insert(Occluders::new(frustum, self.gathered.candidates, self.pace).await);
                    occluders.test(&rule, &mut hiding, self.pace).await;
                }
            }
            if !hiding.found.0 && !self.gathered.sized_points.is_empty() {
                let occluders = match &mut self.point_occluders {
                    Some(occluders) => occluders,
                    none => none.insert(Occluders::new(frustum, self.gathered.sized_points, self.pace).await),
                };
                occluders.test(&rule, &mut hiding, self.pace).await;
            }
            self.pace.spend(300).await;
            if hiding.found.0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The surface under the cursor, or else the nearest to it. Nothing can hide either.
    async fn surface(&mut self) -> Result<Option<Hit>, Lack> {
        let rule = self.cone.under_cursor();
        let mut under_cursor = NearestSoFar::default();
        rule.test_each(self.gathered.candidates.iter().copied(), &mut under_cursor, self.pace).await;
        if let Some(hit) = under_cursor.hit(&rule) {
            return Ok(Some(hit));
        }
        let mut best = None;
        for (kind, nanoseconds) in [(Kind::Triangle, 500), (Kind::Sphere, 30_000)] {
            for primitive in self.accepted {
                let is_of_kind = primitive.candidate.placed.kind() == kind;
                is_of_kind.then(|| primitive.surface(self.cone, &mut best));
                self.pace.spend(if is_of_kind { nanoseconds } else { 10 }).await;
            }
        }
        self.try_grid(&mut best).await;
        self.require(best.map_or(f64::INFINITY, |best| best.pixels), SURFACES)?;
        Ok(best.map(|best| best.hit(self.cone)))
    }

    /// What is left of a surface with cut-outs has no rim that could be found, so it is tried on a grid of pixels.
    async fn try_grid(&mut self, best: &mut Option<ScreenPoint<'c, 'a>>) {
        let (cone, Frustum { camera, filter, .. }) = (self.cone, &self.cone.frustum);
        let is_cut_out = |one: &Accepted<'_, '_>| {
            one.candidate.placed.kind().is_surface() && one.candidate.placed.is_cut_out(filter)
        };
        let cut_out: Vec<_> = self.accepted.iter().copied().filter(is_cut_out).collect();
        for pixel in if cut_out.is_empty() { Vec::new() } else { cone.grid() } {
            let pixels = pixel.distance(cone.cursor);
            if best.is_some_and(|best| pixels > best.pixels + PIXEL_STEP) || pixels > self.gathered.reach[SURFACES] {
                return;
            }
            let rule = RayRule::new(camera.ray_through(pixel), filter);
            for primitive in &cut_out {
                primitive.crossing(cone, pixel, &rule, best);
                self.pace.spend(120).await;
            }
        }
    }

    /// Fails unless all of a class that could tie with something this far from the cursor was gathered.
    fn require(&self, pixels: f64, class: usize) -> Result<(), Lack> {
        let reach = self.gathered.reach[class];
        if reach >= self.cone.radius || pixels + PIXEL_STEP <= reach { Ok(()) } else { Err(Lack::Reach(reach)) }
    }
}
