//! The order of hits: by distance and, where rounding cannot tell distances apart, by target and primitive.

use crate::hit::Hit;

/// A hit, with what is known of its rounding.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub hit: Hit,
    /// How far rounding may have moved the distance.
    pub slack: f64,
    pub on_edge: bool,
}

impl Found {
    pub fn ties_with(&self, other: &Self) -> bool {
        (self.hit.distance - other.hit.distance).abs() <= self.slack + other.slack
    }
}

pub(super) fn sort(found: &mut [Found]) {
    found.sort_by(|a, b| a.hit.distance.total_cmp(&b.hit.distance));
    for tied in found.chunk_by_mut(Found::ties_with) {
        tied.sort_by_key(|found| (found.hit.target, found.hit.primitive.index(), !found.hit.front_face));
    }
}
