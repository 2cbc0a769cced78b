//! Sweeps a region through the trees. A box that is wholly in or out needs no primitive test.

use super::view::View;
use crate::bvh::{Group, Link, Subtree, WIDTH};
use crate::cull::Culler;
use crate::hit::Selection;
use crate::rules::{Candidate, Evidence, Placed, Region, SelectionBuilder};
use crate::scene::Shape;
use crate::stats::Stats;

pub(super) fn sweep(view: View<'_>, region: &Region, stats: &mut Stats) -> Selection {
    let (selection, culler, reached) = (SelectionBuilder::new(region), Culler::default(), Vec::new());
    let (mut sweep, mut objects) = (Sweep { view, region, stats, selection, culler, reached }, Culler::default());
    for group in view.groups {
        objects.aim_at_objects(&region.frustum, group.anchor, group.bounds);
        sweep.objects(group, &objects, group.tree.root(), false);
    }
    // In the order of their slots, objects are read from memory in a row, and the selection needs no sorting.
    let mut reached = std::mem::take(&mut sweep.reached);
    reached.sort_unstable();
    sweep.selection.expect(reached.len());
    reached.into_iter().for_each(|entry| sweep.object(entry >> 1, entry & 1 == 1));
    sweep.selection.finish()
}

struct Sweep<'s, 'a> {
    view: View<'a>,
    region: &'s Region,
    stats: &'s mut Stats,
    selection: SelectionBuilder<'s>,
    /// Aimed at the current object.
    culler: Culler,
    /// The slot of each object that the region may touch, above a bit that says its box lies wholly inside.
    reached: Vec<u32>,
}

impl<'a> Sweep<'_, 'a> {
    /// `inside` says that the link's box lies wholly in the region.
    fn objects(&mut self, group: &Group, culler: &Culler, link: Link, inside: bool) {
        match group.tree.follow(link) {
            Subtree::Leaf(leaf) => self.reached.push(group.items[leaf] << 1 | u32::from(inside)),
            Subtree::Node(node) => {
                self.stats.boxes_tested += WIDTH as u64;
                for verdict in self.region.judge_boxes(culler, &node.boxes, Evidence::TOUCHES) {
                    if verdict.possible.has(Evidence::TOUCHES) {
                        self.objects(group, culler, node.links[verdict.lane], verdict.certain);
                    }
                }
            }
        }
    }

    fn object(&mut self, slot: u32, inside: bool) {
        let frustum = &self.region.frustum;
        let Some(placed) = self.view.placed(slot, &frustum.filter) else { return };
        let Some(shape) = self.view.shape(&placed, self.stats).filter(|shape| !shape.bounds.is_empty()) else { return };
        if inside && frustum.sections.is_empty() {
            self.selection.note_range(&placed, shape, 0..usize::MAX, Evidence::TOUCHES);
        } else {
            let mut culler = std::mem::take(&mut self.culler);
            culler.aim(frustum, &placed.transform, shape.bounds, placed.object.layers);
            self.primitives(&placed, shape, &culler, shape.tree.root());
            self.culler = culler;
        }
        self.selection.close(&placed);
    }

    fn primitives(&mut self, placed: &Placed<'a>, shape: &Shape, culler: &Culler, link: Link) {
        let node = match shape.tree.follow(link) {
            Subtree::Node(node) => node,
            Subtree::Leaf(leaf) => return self.leaf(placed, shape, culler, leaf),
        };
        self.stats.boxes_tested += WIDTH as u64;
        for verdict in self.region.judge_boxes(culler, &node.boxes, self.selection.wanted(placed)) {
            if !verdict.possible.has(self.selection.wanted(placed)) {
                continue;
            }
            if verdict.certain {
                let leaves = shape.tree.leaves_under(node.links[verdict.lane]);
                self.selection.note_range(placed, shape, leaves.start * WIDTH..leaves.end * WIDTH, verdict.possible);
            } else {
                self.primitives(placed, shape, culler, node.links[verdict.lane]);
            }
        }
    }

    /// Most primitives are settled by their own boxes. Only those on the border are clipped.
    fn leaf(&mut self, placed: &Placed<'a>, shape: &Shape, culler: &Culler, leaf: usize) {
        for verdict in self.region.judge_boxes(culler, &shape.primitive_boxes(leaf), self.selection.wanted(placed)) {
            let position = leaf * WIDTH + verdict.lane;
            if let Some(corners) =
                shape.corners(position).filter(|_| verdict.possible.has(self.selection.wanted(placed)))
            {
                self.stats.primitives_tested += 1;
                let candidate = Candidate { placed: *placed, primitive: shape.primitive(position), corners };
                let evidence = if verdict.certain { verdict.possible } else { self.region.judge(&candidate) };
                self.selection.note(placed, candidate.primitive, evidence);
            }
        }
    }
}
