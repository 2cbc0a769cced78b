//! How boxes and primitives lie to a rectangle or a lasso.

use std::ops::{BitAnd, BitOr, BitOrAssign, Not};

use glam::{DVec2, DVec3};

use super::candidate::{Candidate, Placed};
use super::clip::Polygon;
use crate::bvh::Boxes;
use crate::cull::{Culler, Frustum, lanes};
use crate::hit::Hit;
use crate::layers::Layers;
use crate::math::sphere::Facet;
use crate::math::{Containment, Outline, plane_at};
use crate::query::{Select, SelectMode};
use crate::scene::{Kind, bounds_of};

/// What is known of a target: a set of two facts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Evidence(pub u8);

impl Evidence {
    pub const NONE: Self = Self(0);
    /// Some of it lies in the region.
    pub const TOUCHES: Self = Self(1);
    /// Some of it lies outside.
    pub const SPILLS: Self = Self(2);

    pub(super) fn of(overlap: Containment) -> Self {
        match overlap {
            Containment::Inside => Self::TOUCHES,
            Containment::Partly => Self::TOUCHES | Self::SPILLS,
            Containment::Outside => Self::SPILLS,
        }
    }

    pub fn has(self, any_of: Self) -> bool {
        self.0 & any_of.0 != 0
    }
}

impl BitOr for Evidence {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Evidence {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for Evidence {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Not for Evidence {
    type Output = Self;
    fn not(self) -> Self {
        Self(!self.0)
    }
}

/// What a box says of its contents.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BoxVerdict {
    pub lane: usize,
    /// The facts that its primitives might show.
    pub possible: Evidence,
    /// Whether every one of them shows just that.
    pub certain: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Region {
    pub frustum: Frustum,
    pub outline: Option<Outline>,
    pub mode: SelectMode,
    pub with_primitives: bool,
    pub with_marks: bool,
}

impl Region {
    pub fn new(query: &Select) -> Self {
        let camera = &query.camera;
        let depth = camera.near.with_w(camera.near.w - camera.near.truncate().dot(camera.eye));
        Self {
            frustum: Frustum::new(camera, query.min, query.max, &query.filter, depth),
            outline: query.lasso.as_deref().map(Outline::new),
            mode: query.mode,
            with_primitives: query.with_primitives,
            with_marks: query.with_marks,
        }
    }

    /// Whether it lies wholly outside the viewport.
    pub fn is_empty(&self) -> bool {
        self.frustum.min.cmpgt(self.frustum.max).any()
    }

    /// The facts that could still change a target's fate.
    #[inline]
    pub fn wanted(&self, known: Evidence) -> Evidence {
        match self.mode {
            SelectMode::Inside if known.has(Evidence::SPILLS) => Evidence::NONE,
            SelectMode::Inside => (Evidence::TOUCHES | Evidence::SPILLS) & !known,
            _ => Evidence::TOUCHES & !known,
        }
    }

    /// Whether it matters which of an object's primitives a fact comes from.
    #[inline]
    pub fn is_detailed(&self, placed: &Placed<'_>) -> bool {
        self.with_primitives || self.frustum.filter.predicate.is_some() || placed.mesh.mesh.parts.is_some()
    }

    /// Whether the verdict on an object's box in a tree of objects stands. Those know only the sections for all layers.
    #[inline]
    pub fn trusts_box_of(&self, placed: &Placed<'_>) -> bool {
        self.frustum.sections_on(placed.object.layers).all(|cut| cut.layers == Layers::ALL)
    }

    /// Whether an object whose box lies wholly inside is selected without being posed or displaced. Nothing can tell that a
    /// displacement leaves no primitive of it sound, so that is taken not to happen.
    pub fn takes_unposed(&self, placed: &Placed<'_>) -> bool {
        let survives = || placed.mesh.mesh.owned().is_some_and(|mesh| mesh.survives(placed.object.pose.as_deref()));
        !self.is_detailed(placed) && self.trusts_box_of(placed) && survives()
    }

    /// What [`Self::judge`] costs.
    pub fn nanoseconds_a_primitive(&self) -> usize {
        if self.outline.is_some() { 500 } else { 200 }
    }

    pub fn selects(&self, known: Evidence) -> bool {
        known.has(Evidence::TOUCHES) && !(self.mode == SelectMode::Inside && known.has(Evidence::SPILLS))
    }

    /// Judges the boxes of a node that are neither empty nor cut away. The certain ones come first.
    #[inline]
    pub fn judge_boxes(&self, culler: &Culler, node: &Boxes, wanted: Evidence) -> impl Iterator<Item = BoxVerdict> {
        let sides = culler.sides(node);
        let open = if wanted.has(Evidence::SPILLS) { sides.remaining } else { sides.touching() };
        let plain = sides.uncut & (sides.inside | sides.outside);
        lanes(open & plain).chain(lanes(open & !plain)).map(move |lane| {
            let is = |mask: u8| mask >> lane & 1 == 1;
            let overlap = match &self.outline {
                _ if is(sides.outside) => Containment::Outside,
                None => Containment::Inside,
                Some(_) => {
                    let rectangle = culler.on_screen(node.get(lane));
                    rectangle.map_or(Containment::Partly, |(centre, half)| self.overlap_of_rectangle(centre, half))
                }
            };
            let overlap =
                if overlap == Containment::Inside && !is(sides.inside) { Containment::Partly } else { overlap };
            BoxVerdict {
                lane,
                possible: Evidence::of(overlap),
                certain: overlap != Containment::Partly && is(sides.uncut) && self.frustum.filter.predicate.is_none(),
            }
        })
    }

    /// How a rectangle of the screen lies to the lasso, if there is one.
    #[inline]
    pub(super) fn overlap_of_rectangle(&self, centre: DVec2, half: DVec2) -> Containment {
        let other = half.with_x(-half.x);
        let corners = [centre - half, centre - other, centre + half, centre + other];
        self.outline.as_ref().map_or(Containment::Inside, |outline| outline.overlap(&corners))
    }

    /// The facts that a primitive shows, or at least those that its target's fate hangs on.
    pub fn judge(&self, candidate: &Candidate<'_>) -> Evidence {
        let kind = candidate.placed.kind();
        if self.frustum.filter.predicate.as_ref().is_some_and(|predicate| !predicate.0(&self.hit_at_centre(candidate)))
        {
            return Evidence::NONE;
        }
        if self.marks_of(&candidate.placed).is_some() {
            return self.judge_mark(candidate);
        }
        if kind != Kind::Sphere {
            return self.judge_flat(candidate, candidate.local_corners(), kind.corners());
        }
        let (placed, mut culler) = (&candidate.placed, Culler::default());
        culler.aim(&self.frustum, &placed.transform, bounds_of(candidate.corners), placed.object.layers);
        let mut known = Evidence::NONE;
        self.judge_facets(candidate, &culler, &Facet::octants(candidate.radius()), &mut known);
        known
    }

    fn hit_at_centre(&self, candidate: &Candidate<'_>) -> Hit {
        let (camera, placed) = (&self.frustum.camera, &candidate.placed);
        let spot = match placed.kind() {
            Kind::Triangle => DVec3::splat(1.0 / 3.0),
            Kind::Line => DVec3::new(0.5, 0.5, 0.0),
            Kind::Point => DVec3::X,
            Kind::Sphere => DVec3::ZERO,
        };
        let point = placed.transform.point_from(camera.eye, candidate.local_point(spot));
        let direction = camera.direction_through(camera.pixel_of(point));
        let front_face = !candidate.normal(spot).is_some_and(|normal| normal.dot(direction) > 0.0);
        candidate.hit(
            placed.target(placed.part_of(candidate.primitive)),
            spot,
            plane_at(camera.near, point),
            direction,
            front_face,
        )
    }

    fn judge_facets(&self, sphere: &Candidate<'_>, culler: &Culler, facets: &[Facet], known: &mut Evidence) {
        let node = Boxes::of(facets.iter().map(Facet::bounds));
        for verdict in self.judge_boxes(culler, &node, self.wanted(*known)) {
            let facet = &facets[verdict.lane];
            match facet.split() {
                _ if !verdict.possible.has(self.wanted(*known)) => {}
                _ if verdict.certain => *known |= verdict.possible,
                Some(quarters) => self.judge_facets(sphere, culler, &quarters, known),
                None => *known |= self.judge_flat(sphere, facet.corners, 3),
            }
        }
    }

    fn judge_flat(&self, candidate: &Candidate<'_>, corners: [DVec3; 3], count: usize) -> Evidence {
        let whole = || Polygon::new(self.frustum.camera.eye, &candidate.placed, corners, count);
        let (mut polygon, layers) = (whole(), candidate.placed.object.layers);
        let is_cut = polygon.clip_to_sections(&self.frustum, layers);
        if polygon.is_empty() {
            return Evidence::NONE;
        }
        let mut spills = polygon.clip_to_bounds(&self.frustum);
        // A cut that ends on the border lies inside.
        if spills && is_cut && self.mode == SelectMode::Inside {
            let mut close = whole();
            close.clip_closely_to_sections(&self.frustum, layers);
            spills = close.clip_to_bounds(&self.frustum);
        }
        (if spills { Evidence::SPILLS } else { Evidence::NONE }) | Evidence::of(self.overlap_on_screen(&polygon))
    }

    fn overlap_on_screen(&self, polygon: &Polygon) -> Containment {
        match &self.outline {
            _ if polygon.is_empty() => Containment::Outside,
            None => Containment::Inside,
            Some(outline) => {
                let pixels = polygon.spots.iter().map(|&spot| self.frustum.camera.pixel_of(polygon.point(spot)));
                outline.overlap(&pixels.collect::<Vec<_>>())
            }
        }
    }
}
