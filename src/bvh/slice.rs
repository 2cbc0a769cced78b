//! Cuts the tree over a range of leaves out of a larger one, so that it fits a page of the GPU's memory.

use std::ops::Range;

use super::{Link, Node, Subtree, Tree};
use crate::math::Aabb;

impl Tree {
    /// The tree over some of the leaves, which it numbers from 0. It is no higher, and has no more nodes than leaves.
    pub fn slice(&self, leaves: Range<usize>) -> Self {
        let mut slice = Slice { whole: self, leaves, nodes: Vec::new() };
        let children = slice.first_fork(self.root(), self.bounds());
        let height = slice.add_node(&children);
        Self { nodes: slice.nodes.into(), height }
    }
}

struct Slice<'a> {
    whole: &'a Tree,
    leaves: Range<usize>,
    nodes: Vec<Node>,
}

impl Slice<'_> {
    /// The leaves under a link of the whole that are in the slice, as the slice numbers them.
    fn leaves_under(&self, link: Link) -> Range<usize> {
        let renumbered = |leaf: usize| leaf.clamp(self.leaves.start, self.leaves.end) - self.leaves.start;
        let all = self.whole.leaves_under(link);
        renumbered(all.start)..renumbered(all.end)
    }

    /// Descends to the first node with several children in the slice, and returns those; or else to a lone leaf.
    fn first_fork(&self, link: Link, bounds: Aabb) -> Vec<(Link, Aabb)> {
        let Subtree::Node(node) = self.whole.follow(link) else { return vec![(link, bounds)] };
        let children = node.children().filter(|&(_, child)| !self.leaves_under(child).is_empty());
        let children: Vec<_> = children.map(|(lane, child)| (child, node.boxes.get(lane))).collect();
        if let [(only, bounds)] = children[..] { self.first_fork(only, bounds) } else { children }
    }

    /// Appends a node for these children, with all below it. Returns its height.
    fn add_node(&mut self, children: &[(Link, Aabb)]) -> usize {
        let (index, mut below) = (self.nodes.len(), 0);
        let ranges = children.iter().map(|child| self.leaves_under(child.0));
        self.nodes.push(Node::over(ranges.reduce(|first, last| first.start..last.end).unwrap_or_default()));
        for (lane, &(child, bounds)) in children.iter().enumerate() {
            let (link, bounds) = match &self.first_fork(child, bounds)[..] {
                &[(leaf, bounds)] => (Link::to_leaf(self.leaves_under(leaf).start), bounds),
                several => {
                    let next = self.nodes.len();
                    below = below.max(self.add_node(several));
                    (Link::to_node(next), self.nodes[next].boxes.bounds())
                }
            };
            self.nodes[index].links[lane] = link;
            self.nodes[index].boxes.set(lane, bounds);
        }
        below + 1
    }
}
