//! What a query may see.

use std::fmt;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use glam::{DVec3, DVec4};

use crate::error::{Result, ensure};
use crate::hit::Hit;
use crate::id::Target;
use crate::layers::Layers;
use crate::math::{Plane, ROUNDING_64, plane_at};

/// A shader tests every plane for every box, so their number is bounded.
const MOST_SECTIONS: usize = 32;

/// Narrows what a query sees. The default sees both sides of every visible object.
#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    pub(crate) layers: Layers,
    pub(crate) cull_back_faces: bool,
    pub(crate) min_distance: f64,
    pub(crate) max_distance: f64,
    /// Whether a surface at exactly that distance is left out.
    pub(crate) min_is_open: bool,
    pub(crate) max_is_open: bool,
    /// Sorted. `None` spares the usual query an allocation.
    ignored: Option<Arc<[Target]>>,
    sections: Option<Arc<[Section]>>,
    pub(crate) heeds_masks: bool,
    pub(crate) predicate: Option<Predicate>,
}

/// The caller's own test. Two are equal if one is a clone of the other.
#[derive(Clone)]
pub(crate) struct Predicate(pub Arc<dyn Fn(&Hit) -> bool + Send + Sync>);

impl PartialEq for Predicate {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Predicate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Predicate")
    }
}

// A released `Filter` could cross `catch_unwind`, and the library keeps no state that a panic in a test would spoil.
impl std::panic::RefUnwindSafe for Predicate {}
impl std::panic::UnwindSafe for Predicate {}

/// Keeps the side of `plane` where it is not negative, for objects on `layers`. The normal is a unit vector.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Section {
    pub plane: DVec4,
    pub layers: Layers,
    /// Whether the plane itself is cut away too, as the open end of a distance range is.
    pub is_open: bool,
}

impl Section {
    /// Moving a plane rounds it, so it is nudged to the side that leaves a surface on it as it was.
    pub fn counted_from(&self, origin: DVec3) -> Self {
        let error = ROUNDING_64 * plane_at(self.plane.abs(), origin.abs());
        let height = plane_at(self.plane, origin) + if self.is_open { -error } else { error };
        Self { plane: self.plane.with_w(height), ..*self }
    }

    /// Whether it cuts an object on some layers or, with `None`, every object.
    pub fn cuts_all_of(&self, layers: Option<Layers>) -> bool {
        layers.map_or(self.layers == Layers::ALL, |own| self.layers.intersects(own))
    }
}

impl Default for Filter {
    fn default() -> Self {
        Self::new()
    }
}

impl Filter {
    /// A filter that lets everything through.
    pub const fn new() -> Self {
        Self {
            layers: Layers::ALL,
            cull_back_faces: false,
            min_distance: 0.0,
            max_distance: f64::INFINITY,
            min_is_open: false,
            max_is_open: false,
            ignored: None,
            sections: None,
            heeds_masks: true,
            predicate: None,
        }
    }

    /// Sees only the objects that are on one of these layers.
    #[must_use]
    pub fn layers(self, layers: Layers) -> Self {
        Self { layers, ..self }
    }

    /// Passes through the back sides of surfaces. `Touching`, `Inside` and overlaps take no notice of sides.
    #[must_use]
    pub fn cull_back_faces(self, cull_back_faces: bool) -> Self {
        Self { cull_back_faces, ..self }
    }

    /// Sees only what lies in this range of distances, such as `..=50.0`.
    ///
    /// For a radius or a snap, distance is measured along the cursor's ray; for a selection, straight ahead from the
    /// near plane; for a closest point or an overlap, from its centre; for a sweep, as far as the sphere has gone.
    /// An excluded bound leaves out a surface that lies on it to within rounding, so along a ray
    /// `(Excluded(hit.distance), Unbounded)` finds the next hit. A NaN makes the pick fail.
    #[must_use]
    pub fn distance(self, range: impl RangeBounds<f64>) -> Self {
        let end = |bound: Bound<&f64>, unbounded: f64| match bound {
            Bound::Included(&distance) => (distance, false),
            Bound::Excluded(&distance) => (distance, true),
            Bound::Unbounded => (unbounded, false),
        };
        let (min_distance, min_is_open) = end(range.start_bound(), 0.0);
        let (max_distance, max_is_open) = end(range.end_bound(), f64::INFINITY);
        Self { min_distance, max_distance, min_is_open, max_is_open, ..self }
    }

    /// Passes through these targets too. An object stands for all its instances and parts. Stale ids do no harm.
    #[must_use]
    pub fn ignore<T: Into<Target>>(self, targets: impl IntoIterator<Item = T>) -> Self {
        let mut ignored: Vec<Target> = targets.into_iter().map(Into::into).collect();
        ignored.extend(self.ignored());
        ignored.sort_unstable();
        ignored.dedup();
        Self { ignored: Some(ignored.into()), ..self }
    }

    /// Cuts away everything behind a plane. Cuts are not capped. A pick with more than 32 planes fails.
    #[must_use]
    pub fn section(self, plane: Plane) -> Self {
        self.section_on(plane, Layers::ALL)
    }

    /// A [`section`](Self::section) that cuts only the objects on one of these layers, and so can spare gizmos.
    #[must_use]
    pub fn section_on(self, plane: Plane, layers: Layers) -> Self {
        self.cut(Section { plane: plane.0, layers, is_open: false })
    }

    /// With `false`, takes every [mask](crate::Mask) to be solid.
    #[must_use]
    pub fn masks(self, heeds_masks: bool) -> Self {
        Self { heeds_masks, ..self }
    }

    /// Sees only the points that pass a test of your own, and any that the filter had. One that fails hides nothing.
    ///
    /// The test gets each point that might be picked, as a hit with no `snap`: in any order, on any thread, and maybe more
    /// than once, so it must always give the same answer. `Touching` and `Inside` selections ask once for each primitive,
    /// about its centre. A filter with a test equals only its own clones, so keep it for a hover that is not to be picked anew.
    #[must_use]
    pub fn accept(self, test: impl Fn(&Hit) -> bool + Send + Sync + 'static) -> Self {
        let predicate = match self.predicate.clone() {
            Some(Predicate(first)) => Predicate(Arc::new(move |hit| first(hit) && test(hit))),
            None => Predicate(Arc::new(test)),
        };
        Self { predicate: Some(predicate), ..self }
    }

    fn cut(self, section: Section) -> Self {
        Self { sections: Some(self.sections().iter().copied().chain([section]).collect()), ..self }
    }

    pub(crate) fn ignored(&self) -> &[Target] {
        self.ignored.as_deref().unwrap_or_default()
    }

    pub(crate) fn sections(&self) -> &[Section] {
        self.sections.as_deref().unwrap_or_default()
    }

    #[inline(always)]
    pub(crate) fn ignores(&self, target: Target) -> bool {
        self.ignored.is_some() && self.lists(target)
    }

    fn lists(&self, target: Target) -> bool {
        let (object, instance, part) = (target.object(), target.instance(), target.part());
        [(None, None), (instance, None), (None, part), (instance, part)]
            .into_iter()
            .any(|(instance, part)| self.ignored().binary_search(&Target::new(object, instance, part)).is_ok())
    }

    /// Whether the distance range holds a distance that is only known to lie between `least` and `most`. A closed end
    /// keeps what may lie on it, and an open end drops that.
    #[inline]
    pub(crate) fn spans(&self, least: f64, most: f64) -> bool {
        (if self.min_is_open { least > self.min_distance } else { most >= self.min_distance })
            && (if self.max_is_open { most < self.max_distance } else { least <= self.max_distance })
    }

    /// Whether the range holds every distance from 0 on.
    pub(crate) fn spans_all(&self) -> bool {
        self.spans(0.0, 0.0) && self.max_distance >= f64::MAX
    }

    /// The same filter with its distance range as two sections, where `depth` gives a world point's distance.
    pub(crate) fn with_distance_along(&self, depth: DVec4) -> Self {
        let mut filter = self.clone().distance(..);
        let cut = |plane, is_open| Section { plane, layers: Layers::ALL, is_open };
        if self.min_distance > 0.0 || (self.min_distance == 0.0 && self.min_is_open) {
            filter = filter.cut(cut(depth - DVec4::W * self.min_distance.min(f64::MAX), self.min_is_open));
        }
        if self.max_distance < f64::MAX {
            filter = filter.cut(cut(DVec4::W * self.max_distance.max(f64::MIN) - depth, self.max_is_open));
        }
        filter
    }

    #[inline]
    pub(crate) fn validate(&self) -> Result<()> {
        ensure!(!self.min_distance.is_nan() && !self.max_distance.is_nan(), "filter", "its distance range holds a NaN");
        let count = self.sections().len();
        ensure!(count <= MOST_SECTIONS, "filter", "it has {count} section planes, and {MOST_SECTIONS} is the most");
        Ok(())
    }
}
