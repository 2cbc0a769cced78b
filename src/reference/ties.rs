//! The order of hits: by distance and, where rounding cannot tell distances apart, by target and primitive. Draw
//! order then has its say.

use std::cmp::Reverse;

use crate::hit::Hit;

/// A hit, with what is known of its rounding.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub hit: Hit,
    /// How far rounding may have moved the distance.
    pub slack: f64,
    pub on_edge: bool,
    /// Those of its object.
    pub level: u64,
    pub draw_order: u32,
    /// How far the f32 rounding of its placement may have moved the distance.
    pub play: f64,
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

/// Takes a ray's hits as [`sort`] leaves them. Higher levels come first. Then the nearest that is left comes, behind all
/// that coincide with it and are drawn later.
pub(super) fn in_draw_order(mut left: Vec<Found>) -> Vec<Found> {
    if left.iter().all(|found| found.level == 0 && found.draw_order == 0) {
        return left;
    }
    left.sort_by_key(|found| Reverse(found.level));
    let mut drawn = Vec::new();
    while !left.is_empty() {
        let nearest = left.remove(0);
        let is_over = |other: &mut Found| {
            let gap = other.hit.distance - nearest.hit.distance - other.slack - nearest.slack;
            other.level == nearest.level && other.draw_order > nearest.draw_order && gap <= other.play + nearest.play
        };
        let mut over: Vec<Found> = left.extract_if(.., is_over).collect();
        over.sort_by_key(|found| Reverse(found.draw_order));
        drawn.extend(over.into_iter().chain([nearest]));
    }
    drawn
}

/// For points that are equally near the cursor: by level, by depth and, where that ties, by draw order.
pub(super) fn sort_beside_cursor(found: &mut [Found]) {
    sort(found);
    found.chunk_by_mut(Found::ties_with).for_each(|tied| tied.sort_by_key(|found| Reverse(found.draw_order)));
    found.sort_by_key(|found| Reverse(found.level));
}
