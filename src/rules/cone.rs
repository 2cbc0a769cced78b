//! The space within a radius of the cursor, which radii and snaps search.

use glam::{DVec2, DVec3};

use super::candidate::Candidate;
use super::ray::RayRule;
use crate::cull::Frustum;
use crate::hit::SnapKind;
use crate::math::{Ray, plane_at};
use crate::query::{Around, DepthTolerance, Section};
use crate::scene::{Kind, Snapshot};

/// Distances from the cursor are rounded to this many pixels, so that rounding noise cannot outrank depth.
pub(super) const PIXEL_STEP: f64 = 1.0 / 1024.0;

/// The steps of the [grid](Cone::grid) from the cursor to the rim, unless that would make them less than a pixel.
const GRID_STEPS: i32 = 16;

/// The [classes](Cone::class) of primitive, best first.
pub(super) const POINTS: usize = 0;
pub(super) const LINES: usize = 1;
pub(super) const SURFACES: usize = 2;

#[derive(Clone, Debug)]
pub(crate) struct Cone {
    pub frustum: Frustum,
    pub cursor: DVec2,
    pub radius: f64,
    ray: Ray,
    /// `Some` for a snap.
    pub(super) crease_angle: Option<f64>,
    pub(super) kinds: Option<u8>,
    pub(super) depth_tolerance: DepthTolerance,
    /// How many of the frustum's sections are the filter's own. The others are its distance range.
    own_sections: usize,
}

impl Cone {
    /// The pixels by which a reach exceeds the box that suggests it, so that ties at its rim are gathered too.
    pub const REACH_MARGIN: f64 = 4.0 * PIXEL_STEP;

    /// `None` for a cursor outside the viewport, which picks nothing.
    pub fn new(query: &Around) -> Option<Self> {
        let &Around { ref camera, cursor, radius, crease_angle, kinds, depth_tolerance, ref filter } = query;
        let ray = camera.ray_through(cursor);
        let depth = ray.direction.extend(-ray.direction.dot(ray.origin));
        let margin = radius + PIXEL_STEP;
        let frustum = Frustum::new(camera, cursor - margin, cursor + margin, filter, depth);
        let own_sections = filter.sections().len();
        let cone = Self { frustum, cursor, radius, ray, crease_angle, kinds, depth_tolerance, own_sections };
        camera.viewport.contains(cursor).then_some(cone)
    }

    pub fn takes(&self, kind: SnapKind) -> bool {
        Around::takes(self.kinds, kind)
    }

    /// The reach that a search starts with. Vertices and faces are everywhere, but a corner or an edge may be anywhere.
    pub fn least_reach(&self) -> f64 {
        let is_on_edges =
            [SnapKind::Midpoint, SnapKind::Edge, SnapKind::Section].into_iter().any(|kind| self.takes(kind));
        let is_sparse = self.takes(SnapKind::Corner) || (is_on_edges && !self.takes(SnapKind::Vertex));
        if is_sparse { self.full_reach() } else { 0.0 }
    }

    /// The filter's own sections, by their place among the frustum's.
    pub(super) fn own_sections(&self) -> impl Iterator<Item = (usize, &Section)> {
        self.frustum.sections[..self.own_sections].iter().enumerate()
    }

    /// Whether it may snap to the line that a section cuts.
    #[cfg(gpu)]
    pub fn takes_cuts(&self) -> bool {
        self.own_sections > 0 && self.takes(SnapKind::Section)
    }

    pub fn is_snap(&self) -> bool {
        self.crease_angle.is_some()
    }

    /// Whether anything that it looks for can be hidden. Only points and lines, and a snap's vertices and edges, can.
    pub fn can_be_hidden(&self, scene: &Snapshot) -> bool {
        self.is_snap() || scene.thin_meshes > 0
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

    /// The pixels round the cursor at which surfaces with cut-outs are tried, nearest first: a grid of up to 33 by 33.
    pub(super) fn grid(&self) -> Vec<DVec2> {
        let step = (self.radius / f64::from(GRID_STEPS)).max(1.0);
        let steps =
            (-GRID_STEPS..=GRID_STEPS).flat_map(|y| (-GRID_STEPS..=GRID_STEPS).map(move |x| (x * x + y * y, x, y)));
        let mut steps: Vec<_> = steps.filter(|&(square, ..)| f64::from(square).sqrt() * step <= self.radius).collect();
        steps.sort_unstable();
        let pixels = steps.into_iter().skip(1).map(|(_, x, y)| self.cursor + DVec2::new(x.into(), y.into()) * step);
        pixels.filter(|&pixel| self.frustum.camera.viewport.contains(pixel)).collect()
    }

    /// A reach that gathers the whole radius.
    pub fn full_reach(&self) -> f64 {
        self.radius + PIXEL_STEP
    }

    /// False only for a candidate that lies wholly beyond the radius, or outside the view.
    #[cfg(gpu)]
    pub fn may_reach(&self, candidate: &Candidate<'_>) -> bool {
        let corners = candidate.corners_from(self.frustum.camera.eye);
        let is_beyond = |&side: &_| corners.iter().all(|&corner| plane_at(side, corner) < 0.0);
        let sides = Frustum::sides(&self.frustum.camera, self.frustum.min - 1.0, self.frustum.max + 1.0);
        candidate.placed.kind() == Kind::Sphere || !sides.iter().any(is_beyond)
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
        let is_for_vertices = self.is_snap() && self.least_reach() == 0.0;
        (is_for_vertices && surface.placed.kind() == Kind::Triangle).then(|| self.likely_reach(surface))
    }

    /// The cosine between a triangle's normal and the view of it: positive from behind. `None` if that cannot be told.
    #[inline]
    pub(super) fn facing(&self, candidate: &Candidate<'_>, point: DVec3) -> Option<f64> {
        let (camera, normal) = (&self.frustum.camera, candidate.normal(DVec3::ZERO)?);
        (plane_at(camera.w, point) > 0.0).then(|| normal.dot(camera.direction_through(camera.pixel_of(point))))
    }

    /// Whether it is a triangle that the query passes through, being surely seen from behind.
    #[inline]
    pub fn is_back_face(&self, candidate: &Candidate<'_>) -> bool {
        let placed = &candidate.placed;
        placed.kind() == Kind::Triangle && candidate.culls(&self.frustum.filter) && {
            let corner = placed.transform.point_from(self.frustum.camera.eye, candidate.corners[0].as_dvec3());
            self.facing(candidate, corner).is_some_and(|cosine| cosine > 1e-9)
        }
    }

    /// The distance along the cursor's ray of a point that is counted from the eye.
    #[inline]
    pub(super) fn depth_of(&self, point: DVec3) -> f64 {
        self.ray.direction.dot(point - (self.ray.origin - self.frustum.camera.eye))
    }
}
