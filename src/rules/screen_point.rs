//! The point of a primitive, or of one of its edges, that is closest to the cursor on the screen.

use std::cmp::{Ordering, Reverse};

use glam::{DVec2, DVec3};

use super::candidate::{Candidate, Spot};
use super::chain::{chord, is_cut_to_a_point};
use super::clip::Polygon;
use super::collect::NearestSoFar;
use super::cone::{Cone, PIXEL_STEP};
use super::ray::RayRule;
use crate::bvh::Boxes;
use crate::cull::{Culler, lanes};
use crate::hit::Hit;
use crate::id::Target;
use crate::math::sphere::Facet;
use crate::math::{ROUNDING_64, plane_at};
use crate::scene::{Kind, bounds_of};

/// A line on a primitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trace {
    /// The side that starts at a corner.
    Side(usize),
    /// Where one of the frustum's sections cuts it.
    Cut(usize),
}

impl Trace {
    pub fn section(self) -> Option<usize> {
        if let Self::Cut(section) = self { Some(section) } else { None }
    }
}

/// A point on a primitive, within the radius.
#[derive(Clone, Copy, Debug)]
pub(super) struct ScreenPoint<'c, 'a> {
    pub candidate: &'c Candidate<'a>,
    pub target: Target,
    pub spot: Spot,
    /// Counted from the eye.
    pub point: DVec3,
    /// From the cursor.
    pub pixels: f64,
    /// Along the cursor's ray.
    depth: f64,
    /// The edge that it was found on.
    pub trace: Option<Trace>,
}

impl ScreenPoint<'_, '_> {
    fn beats(&self, other: &Self) -> bool {
        if self.ties_with(other) { self.rank() < other.rank() } else { self.nearness(other).is_lt() }
    }

    /// The best come first. Those that tie then go by their rank.
    pub fn nearness(&self, other: &Self) -> Ordering {
        self.pixels
            .total_cmp(&other.pixels)
            .then_with(|| other.level().cmp(&self.level()))
            .then(self.depth.total_cmp(&other.depth))
    }

    /// Two triangles each round the edge that they share in their own way, and that must not choose between them.
    pub fn ties_with(&self, other: &Self) -> bool {
        let rounding = 64.0 * ROUNDING_64 * self.point.abs().element_sum();
        self.pixels == other.pixels && (self.depth - other.depth).abs() <= rounding && self.level() == other.level()
    }

    pub fn rank(&self) -> (Reverse<u32>, Target, u32, Option<Trace>) {
        (Reverse(self.candidate.placed.object.draw_order()), self.target, self.candidate.primitive, self.trace)
    }

    pub fn level(&self) -> u64 {
        self.candidate.placed.object.level()
    }

    fn direction(&self, cone: &Cone) -> DVec3 {
        let camera = &cone.frustum.camera;
        camera.direction_through(camera.pixel_of(self.point))
    }

    fn is_front(&self, cone: &Cone) -> bool {
        self.candidate.normal(self.spot).is_none_or(|normal| normal.dot(self.direction(cone)) <= 0.0)
    }

    /// Whether it is on a back face that is culled, or is cut out.
    pub fn is_left_out(&self, cone: &Cone) -> bool {
        let filter = &cone.frustum.filter;
        (self.candidate.culls(filter) && !self.is_front(cone))
            || !self.candidate.shows(self.spot, filter, || self.hit(cone))
    }

    pub fn hit(&self, cone: &Cone) -> Hit {
        self.candidate.hit(self.target, self.spot, self.depth, self.direction(cone), self.is_front(cone))
    }
}

/// A candidate that the filter accepts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Accepted<'c, 'a> {
    pub candidate: &'c Candidate<'a>,
    pub target: Target,
}

impl<'c, 'a> Accepted<'c, 'a> {
    /// One of its corners, if that lies within `reach` and is not clipped.
    #[inline]
    pub fn corner(self, cone: &Cone, corner: usize, reach: f64) -> Option<ScreenPoint<'c, 'a>> {
        self.single(cone, DVec3::AXES[corner], self.candidate.corners[corner].as_dvec3(), reach)
    }

    /// The same for a point so far along the side from one corner to the next.
    pub fn on_side(self, cone: &Cone, from: usize, along: f64) -> Option<ScreenPoint<'c, 'a>> {
        let spot = DVec3::AXES[from].lerp(DVec3::AXES[(from + 1) % 3], along);
        let point = self.single(cone, spot, self.candidate.local_point(spot), cone.radius)?;
        Some(ScreenPoint { trace: Some(Trace::Side(from)), ..point })
    }

    #[inline]
    fn single(self, cone: &Cone, spot: Spot, local: DVec3, reach: f64) -> Option<ScreenPoint<'c, 'a>> {
        let (frustum, placed) = (&cone.frustum, &self.candidate.placed);
        let point = placed.transform.point_from(frustum.camera.eye, local);
        (frustum.camera.pixel_of(point).distance_squared(cone.cursor) <= (reach + PIXEL_STEP).powi(2)).then_some(())?;
        let closest = self.within_radius(cone, spot, point)?;
        let mut polygon = Polygon::new(frustum.camera.eye, placed, [local; 3], 1);
        (!polygon.clip_to_sections(frustum, placed.object.layers) && !polygon.clip_to_bounds(frustum))
            .then_some(closest)
    }

    /// The point nearest to the cursor on what is left of the edge from one corner to the next.
    pub fn edge(self, cone: &Cone, from: usize) -> Option<ScreenPoint<'c, 'a>> {
        let (to, corners) = ((from + 1) % 3, self.candidate.local_corners());
        let spot = |along: DVec3| DVec3::AXES[from] * along.x + DVec3::AXES[to] * along.y;
        self.on_trace(
            cone,
            Trace::Side(from),
            self.nearest_on(cone, [corners[from], corners[to], corners[to]], 2, spot)?,
        )
    }

    /// The same for the line in which one of the frustum's sections cuts a triangle.
    pub fn cut(self, cone: &Cone, section: usize) -> Option<ScreenPoint<'c, 'a>> {
        let (frustum, placed) = (&cone.frustum, &self.candidate.placed);
        let ends = chord(cone, self.candidate, frustum.sections[section].plane)?;
        let spots = ends.iter().map(|&(from, to, along)| DVec3::AXES[from].lerp(DVec3::AXES[to], along)).collect();
        let mut line = Polygon { spots, corners: self.candidate.corners_from(frustum.camera.eye) };
        for (index, cut) in frustum.sections.iter().enumerate() {
            if index != section && cut.layers.intersects(placed.object.layers) {
                line.clip(cut.plane, cut.is_open);
            }
        }
        self.on_trace(cone, Trace::Cut(section), self.nearest_on_rim(cone, line, |spot| spot)?)
    }

    /// A snap for measuring takes only edges that have a length.
    fn on_trace(self, cone: &Cone, trace: Trace, point: ScreenPoint<'c, 'a>) -> Option<ScreenPoint<'c, 'a>> {
        let has_no_length = cone.kinds.is_some() && is_cut_to_a_point(cone, self.candidate, trace);
        (!has_no_length).then_some(ScreenPoint { trace: Some(trace), ..point })
    }

    /// The point nearest to the cursor on what is left of a surface that the cursor misses, if it beats `best`.
    pub fn surface(self, cone: &Cone, best: &mut Option<ScreenPoint<'c, 'a>>) {
        let (candidate, placed) = (self.candidate, &self.candidate.placed);
        if placed.kind() == Kind::Sphere {
            let mut culler = Culler::default();
            culler.aim(&cone.frustum, &placed.transform, bounds_of(candidate.corners), placed.object.layers);
            self.facets(cone, &culler, &Facet::octants(candidate.radius()), best);
        } else {
            keep_better(cone, self.nearest_on(cone, candidate.local_corners(), 3, |spot| spot), best);
        }
    }

    /// Its point on the ray through a pixel, if that beats `best`.
    pub fn crossing(self, cone: &Cone, pixel: DVec2, rule: &RayRule<'_>, best: &mut Option<ScreenPoint<'c, 'a>>) {
        if let Some((_, contact)) = NearestSoFar::among([*self.candidate], rule).first(rule) {
            let point = self
                .candidate
                .placed
                .transform
                .point_from(cone.frustum.camera.eye, self.candidate.local_point(contact.spot));
            keep_better(cone, Some(self.at(cone, contact.spot, point, pixel.distance(cone.cursor))), best);
        }
    }

    fn facets(self, cone: &Cone, culler: &Culler, facets: &[Facet], best: &mut Option<ScreenPoint<'c, 'a>>) {
        let node = Boxes::of(facets.iter().map(Facet::bounds));
        let pixels = culler.pixels_from(cone.cursor, &node);
        let mut near: Vec<_> =
            lanes(culler.sides(&node).touching()).map(|lane| (f64::from(pixels[lane]), facets[lane])).collect();
        near.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        for (pixels, facet) in near {
            let [a, b, c] = facet.corners;
            let on_sphere = |spot: DVec3| (a * spot.x + b * spot.y + c * spot.z).normalize() * self.candidate.radius();
            match facet.split() {
                _ if pixels > best.map_or(cone.radius, |best| best.pixels) + PIXEL_STEP => return,
                Some(quarters) => self.facets(cone, culler, &quarters, best),
                None => keep_better(cone, self.nearest_on(cone, facet.corners, 3, on_sphere), best),
            }
        }
    }

    /// The best point on the rim of a clipped triangle or segment.
    fn nearest_on(
        self,
        cone: &Cone,
        corners: [DVec3; 3],
        count: usize,
        spot: impl Fn(DVec3) -> Spot,
    ) -> Option<ScreenPoint<'c, 'a>> {
        let (frustum, placed) = (&cone.frustum, &self.candidate.placed);
        let mut polygon = Polygon::new(frustum.camera.eye, placed, corners, count);
        polygon.clip_to_sections(frustum, placed.object.layers);
        self.nearest_on_rim(cone, polygon, spot)
    }

    /// The same for a polygon that the sections have cut.
    fn nearest_on_rim(
        self,
        cone: &Cone,
        mut polygon: Polygon,
        spot: impl Fn(DVec3) -> Spot,
    ) -> Option<ScreenPoint<'c, 'a>> {
        let frustum = &cone.frustum;
        polygon.clip_to_bounds(frustum);
        let on_side = |(from, to): (DVec3, DVec3)| {
            let (start, end) = (polygon.point(from), polygon.point(to));
            let (a, b) = (frustum.camera.pixel_of(start) - cone.cursor, frustum.camera.pixel_of(end) - cone.cursor);
            // A side that is seen end-on gives its start, and the next side starts at its end.
            let end_on = a.distance_squared(b) < 1e-12;
            let across = if end_on { 0.0 } else { (a.dot(a - b) / a.distance_squared(b)).clamp(0.0, 1.0) };
            let (near, far) = (plane_at(frustum.camera.w, start), plane_at(frustum.camera.w, end));
            let weights = from.lerp(to, across * near / (across * near + (1.0 - across) * far));
            self.within_radius(cone, spot(weights), polygon.point(weights))
        };
        polygon.sides().filter_map(on_side).min_by(ScreenPoint::nearness)
    }

    #[inline]
    fn within_radius(self, cone: &Cone, spot: Spot, point: DVec3) -> Option<ScreenPoint<'c, 'a>> {
        let exact = cone.frustum.camera.pixel_of(point).distance(cone.cursor);
        (exact <= cone.radius + 1e-9).then(|| self.at(cone, spot, point, exact))
    }

    #[inline]
    fn at(self, cone: &Cone, spot: Spot, point: DVec3, pixels: f64) -> ScreenPoint<'c, 'a> {
        let (Self { candidate, target }, pixels) = (self, f64::from((pixels / PIXEL_STEP + 0.5) as u32) * PIXEL_STEP);
        ScreenPoint { candidate, target, spot, point, pixels, depth: cone.depth_of(point), trace: None }
    }
}

fn keep_better<'c, 'a>(cone: &Cone, closest: Option<ScreenPoint<'c, 'a>>, best: &mut Option<ScreenPoint<'c, 'a>>) {
    if closest.is_some_and(|closest| best.is_none_or(|best| closest.beats(&best)) && !closest.is_left_out(cone)) {
        *best = closest;
    }
}
