//! Closest points, sweeps and overlaps.

use super::view::View;
use crate::bvh::WIDTH;
use crate::cull::BallCuller;
use crate::hit::{Hit, Selection};
use crate::pace::Pace;
use crate::rules::{BallRule, OverlapRule, SelectionBuilder, Selector};
use crate::stats::Stats;

pub(super) fn first_touch(view: View<'_>, rule: &BallRule, stats: &mut Stats) -> Option<Hit> {
    rule.walk((view.scene, view.groups), |placed, stats| view.shape(placed, stats), usize::MAX, stats).hit(rule)
}

pub(super) fn overlap(view: View<'_>, overlap: &OverlapRule, stats: &mut Stats) -> Selection {
    let (BallRule { ball, filter, .. }, mut slots) = (&overlap.rule, Vec::new());
    for group in view.groups.iter().filter(|group| !group.bounds.is_empty()) {
        let culler = BallCuller::for_objects(ball, group);
        let mut near = |boxes: &_| {
            stats.boxes_tested += WIDTH as u64;
            culler.boxes(boxes).within(culler.limit(ball.radius))
        };
        group.tree.any_leaf(&mut near, &mut |leaf| {
            slots.push(group.items[leaf]);
            false
        });
    }
    slots.sort_unstable();
    let mut posing = Stats::default();
    let selection = Pace::at_once(stats, async |pace| {
        let mut selection = SelectionBuilder::new(Selector::Overlap(overlap), pace, slots.len());
        for placed in slots.iter().filter_map(|&slot| view.placed(slot, filter)) {
            if let Some(shape) = view.shape(&placed, &mut posing) {
                selection.scan(&placed, shape, false).await;
                selection.close(&placed).await;
            }
        }
        selection.finish()
    });
    *stats += posing;
    selection
}
