//! Scans a region through the trees of objects, and then through each object that it may touch.

use super::view::View;
use crate::bvh::{Group, Link, Subtree, WIDTH};
use crate::cull::{Culler, MarkCuller};
use crate::hit::Selection;
use crate::math::Transform;
use crate::pace::Pace;
use crate::rules::{BoxVerdict, Evidence, Region, SelectionBuilder, Selector};
use crate::scene::Margin;
use crate::stats::Stats;

pub(super) fn scan(view: View<'_>, region: &Region, stats: &mut Stats) -> Selection {
    let (mut objects, mut cullers) =
        (Objects { region, stats, reached: Vec::new() }, <(Culler, MarkCuller)>::default());
    for group in view.groups {
        cullers.0.aim_at_objects(&region.frustum, group.anchor, group.bounds);
        if region.with_marks {
            let transform = Transform::moved_to(group.anchor);
            cullers.1.aim(&region.frustum, (&transform, group.bounds), None, 0.0);
        }
        objects.scan(group, &cullers, group.tree.root(), false);
    }
    // In the order of their slots, objects are read from memory in a row, and the selection needs no sorting.
    let (mut reached, mut posing) = (objects.reached, Stats::default());
    reached.sort_unstable();
    let selection = Pace::at_once(stats, async |pace| {
        let mut selection = SelectionBuilder::new(Selector::Region(region), pace, reached.len());
        for (slot, is_inside) in reached.iter().map(|entry| (entry >> 1, entry & 1 == 1)) {
            let Some(placed) = view.placed(slot, &region.frustum.filter) else { continue };
            let is_inside = is_inside && region.trusts_box_of(&placed);
            if is_inside && view.can_see(&placed) && region.takes_unposed(&placed) {
                selection.note(&placed, 0, Evidence::TOUCHES);
            } else if let Some(shape) = view.shape(&placed, &mut posing) {
                selection.scan(&placed, shape, is_inside).await;
            }
            selection.close(&placed).await;
        }
        selection.finish()
    });
    *stats += posing;
    selection
}

struct Objects<'s> {
    region: &'s Region,
    stats: &'s mut Stats,
    /// The slot of each object that the region may touch, above a bit that says its box lies wholly inside.
    reached: Vec<u32>,
}

impl Objects<'_> {
    /// `is_inside` says that the link's box lies wholly in the region.
    fn scan(&mut self, group: &Group, cullers: &(Culler, MarkCuller), link: Link, is_inside: bool) {
        match group.tree.follow(link) {
            Subtree::Leaf(leaf) => self.reached.push(group.items[leaf] << 1 | u32::from(is_inside)),
            Subtree::Node(node) => {
                self.stats.boxes_tested += WIDTH as u64;
                let (region, margin) = (self.region, Margin { pixels: node.margin, world: 0.0 });
                let descend = |verdict: BoxVerdict| {
                    if verdict.possible.has(Evidence::TOUCHES) {
                        self.scan(group, cullers, node.links[verdict.lane], verdict.certain);
                    }
                };
                if region.with_marks && node.margin > 0.0 {
                    region.judge_mark_boxes(&cullers.1, &node.boxes, margin).for_each(descend);
                } else {
                    region.judge_boxes(&cullers.0, &node.boxes, Evidence::TOUCHES).for_each(descend);
                }
            }
        }
    }
}
