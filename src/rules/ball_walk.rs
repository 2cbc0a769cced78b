//! Walks a ball through the trees of objects and of their meshes, nearest box first.

use super::ball::{BallRule, FirstTouch};
use super::candidate::{Candidate, Placed};
use crate::bvh::{Group, Link, Subtree, Tree, WIDTH};
use crate::cull::{BallCuller, Reaches, lanes};
use crate::scene::{Shape, Snapshot};
use crate::stats::Stats;

impl BallRule {
    /// The first touch among the objects for which `shape_of` has a shape, as far as so many nodes and leaves can tell.
    pub fn walk<'a>(
        &self,
        (scene, groups): (&'a Snapshot, &[Group]),
        mut shape_of: impl FnMut(&Placed<'a>, &mut Stats) -> Option<&'a Shape>,
        steps: usize,
        stats: &mut Stats,
    ) -> FirstTouch<'a> {
        let mut walk = Walk { rule: self, first: FirstTouch::new(self), steps, stats };
        let mut enter = |walk: &mut Walk<'_, 'a>, slot: u32| {
            let Some(placed) = Placed::at(scene, slot).filter(|placed| placed.passes(&self.filter)) else { return };
            let Some(shape) = shape_of(&placed, walk.stats).filter(|shape| !shape.bounds.is_empty()) else { return };
            let culler = BallCuller::new(&self.ball, &placed.transform, shape.bounds, Some(placed.object.layers));
            let mut in_leaf = |walk: &mut Walk<'_, 'a>, leaf| walk.in_leaf((&placed, shape), &culler, leaf);
            walk.descend(&shape.tree, &culler, shape.tree.root(), &mut in_leaf);
        };
        for group in groups.iter().filter(|group| !group.bounds.is_empty()) {
            let culler = BallCuller::for_objects(&self.ball, group);
            walk.descend(&group.tree, &culler, group.tree.root(), &mut |walk, leaf| enter(walk, group.items[leaf]));
        }
        walk.first
    }
}

struct Walk<'w, 'a> {
    rule: &'w BallRule,
    first: FirstTouch<'a>,
    steps: usize,
    stats: &'w mut Stats,
}

impl<'a> Walk<'_, 'a> {
    fn descend(&mut self, tree: &Tree, culler: &BallCuller, link: Link, in_leaf: &mut impl FnMut(&mut Self, usize)) {
        let Some(steps) = self.steps.checked_sub(1) else { return };
        self.steps = steps;
        match tree.follow(link) {
            Subtree::Leaf(leaf) => in_leaf(self, leaf),
            Subtree::Node(node) => {
                self.stats.boxes_tested += WIDTH as u64;
                self.in_order(culler, culler.boxes(&node.boxes), |walk, lane| {
                    walk.descend(tree, culler, node.links[lane], in_leaf);
                });
            }
        }
    }

    fn in_leaf(&mut self, (placed, shape): (&Placed<'a>, &Shape), culler: &BallCuller, leaf: usize) {
        self.stats.primitives_tested += WIDTH as u64;
        self.in_order(culler, culler.leaf(shape, leaf), |walk, lane| {
            if let Some(candidate) = Candidate::at(placed, shape, leaf * WIDTH + lane) {
                walk.first.test(walk.rule, &candidate);
            }
        });
    }

    /// Visits the lanes that are within the horizon when their turn comes.
    #[inline(always)]
    fn in_order(&mut self, culler: &BallCuller, reaches: Reaches, mut visit: impl FnMut(&mut Self, usize)) {
        let mut left = u8::MAX;
        loop {
            left &= reaches.within(culler.limit(self.first.horizon));
            // Floats that are not negative sort as their bits do.
            let keys = lanes(left).map(|lane| reaches.least[lane].to_bits() & !7 | lane as u32);
            let Some(nearest) = keys.min().map(|key| key as usize % WIDTH) else { return };
            left ^= 1 << nearest;
            visit(self, nearest);
        }
    }
}
