//! Builds a tree whose nodes are all full, but for the last of each level.
//!
//! The children of node `i` of a level are the nodes `8i..8i + 8` of the level below, and on level 0 the leaves. So
//! the boxes above one leaf are found without a search, and a shader can build the same tree over data that the CPU
//! never sees.

use super::{Boxes, Link, MOST_HEIGHT, Node, Tree, WIDTH};
use crate::math::Aabb;

/// The levels of a complete tree over this many leaves. No tree over them has fewer.
pub(crate) fn height_for(leaves: usize) -> usize {
    (leaves.max(2) - 1).ilog(WIDTH) as usize + 1
}

#[derive(Clone, Debug)]
pub(crate) struct CompleteTree {
    tree: Tree,
    /// The first node of each level.
    starts: [usize; MOST_HEIGHT],
    height: usize,
}

impl CompleteTree {
    /// A tree of empty boxes.
    pub fn new(leaves: usize) -> Self {
        let (height, mut starts) = (height_for(leaves), [0; MOST_HEIGHT]);
        let mut nodes = Vec::with_capacity(leaves / (WIDTH - 1) + height);
        for level in (0..height).rev() {
            let leaves_a_child = WIDTH.pow(level as u32);
            let children = leaves.div_ceil(leaves_a_child);
            let count = children.div_ceil(WIDTH).max(1);
            starts[level] = nodes.len();
            nodes.extend((0..count).map(|index| {
                let own = index * WIDTH..children.min((index + 1) * WIDTH);
                let mut node = Node::over(own.start * leaves_a_child..leaves.min(own.end * leaves_a_child));
                for (link, child) in node.links.iter_mut().zip(own) {
                    *link =
                        if level == 0 { Link::to_leaf(child) } else { Link::to_node(starts[level] + count + child) };
                }
                node
            }));
        }
        Self { tree: Tree { nodes, root: Link::to_node(0), height }, starts, height }
    }

    pub fn from_boxes(boxes: impl ExactSizeIterator<Item = Aabb>) -> Self {
        let mut tree = Self::new(boxes.len());
        boxes.enumerate().for_each(|(leaf, bounds)| tree.set_leaf(leaf, bounds));
        tree.refit();
        tree
    }

    #[inline]
    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    pub fn into_tree(self) -> Tree {
        self.tree
    }

    /// Starts walks at the lowest node over the first `leaves` leaves. The others must be empty.
    pub(super) fn root_over(&mut self, leaves: usize) {
        self.tree.height = height_for(leaves);
        self.tree.root = Link::to_node(self.starts[self.tree.height - 1]);
    }

    /// The boxes of the leaves under a node of level 0.
    #[inline]
    pub(super) fn leaf_boxes(&self, node: usize) -> &Boxes {
        &self.tree.nodes[self.starts[0] + node].boxes
    }

    #[inline]
    pub(super) fn leaf(&self, leaf: usize) -> Aabb {
        self.leaf_boxes(leaf / WIDTH).get(leaf % WIDTH)
    }

    /// The levels above are stale until a refit.
    #[inline]
    pub(super) fn set_leaf(&mut self, leaf: usize, bounds: Aabb) {
        self.tree.nodes[self.starts[0] + leaf / WIDTH].boxes.set(leaf % WIDTH, bounds);
    }

    pub(super) fn refit(&mut self) {
        self.refit_above(&mut (0..(self.tree.nodes.len() - self.starts[0]) as u32).collect());
    }

    /// Refits the boxes above some nodes of level 0, which are given in ascending order.
    pub(super) fn refit_above(&mut self, nodes: &mut Vec<u32>) {
        for level in 0..self.height - 1 {
            for index in nodes.iter_mut() {
                let (child, parent) = (*index as usize, *index as usize / WIDTH);
                let bounds = self.tree.nodes[self.starts[level] + child].boxes.bounds();
                self.tree.nodes[self.starts[level + 1] + parent].boxes.set(child % WIDTH, bounds);
                *index = parent as u32;
            }
            nodes.dedup();
        }
    }
}
