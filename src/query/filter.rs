//! What a query may see.

use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use glam::DVec4;

use crate::error::{Result, ensure};
use crate::id::Target;
use crate::layers::Layers;
use crate::math::Plane;

/// A shader tests every plane for every box, so their number is bounded.
const MOST_SECTIONS: usize = 32;

/// Narrows what a query sees. The default sees both sides of every visible object.
#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    pub(crate) layers: Layers,
    pub(crate) cull_back_faces: bool,
    /// Both ends count.
    pub(crate) min_distance: f64,
    pub(crate) max_distance: f64,
    /// Sorted. `None` spares the usual query an allocation.
    ignored: Option<Arc<[Target]>>,
    sections: Option<Arc<[Section]>>,
}

/// Keeps the side of `plane` where it is not negative, for objects on `layers`. The normal is a unit vector.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Section {
    pub plane: DVec4,
    pub layers: Layers,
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
            ignored: None,
            sections: None,
        }
    }

    /// Sees only the objects that are on one of these layers.
    #[must_use]
    pub fn layers(self, layers: Layers) -> Self {
        Self { layers, ..self }
    }

    /// Passes through the back sides of surfaces. `Touching` and `Inside` selections take no notice of sides.
    #[must_use]
    pub fn cull_back_faces(self, cull_back_faces: bool) -> Self {
        Self { cull_back_faces, ..self }
    }

    /// Sees only what lies in this range of distances, such as `..=50.0`.
    ///
    /// For a radius or a snap, distance is measured along the cursor's ray; for a selection, straight ahead from the
    /// near plane. A NaN makes the pick fail.
    #[must_use]
    pub fn distance(self, range: impl RangeBounds<f64>) -> Self {
        let end = |bound: Bound<&f64>, inward: fn(f64) -> f64, unbounded: f64| match bound {
            Bound::Included(&distance) => distance,
            Bound::Excluded(&distance) => inward(distance),
            Bound::Unbounded => unbounded,
        };
        let min_distance = end(range.start_bound(), f64::next_up, 0.0);
        Self { min_distance, max_distance: end(range.end_bound(), f64::next_down, f64::INFINITY), ..self }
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
        let sections = self.sections().iter().copied().chain([Section { plane: plane.0, layers }]).collect();
        Self { sections: Some(sections), ..self }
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

    /// The same filter with its distance range as two sections, where `depth` gives a world point's distance.
    pub(crate) fn with_distance_along(&self, depth: DVec4) -> Self {
        let mut filter = self.clone().distance(..);
        if self.min_distance > 0.0 {
            filter = filter.section(Plane(depth - DVec4::W * self.min_distance.min(f64::MAX)));
        }
        if self.max_distance < f64::MAX {
            filter = filter.section(Plane(DVec4::W * self.max_distance.max(f64::MIN) - depth));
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
