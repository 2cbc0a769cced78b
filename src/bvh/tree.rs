//! The one form of tree that every walk reads, on the CPU and on the GPU.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::{Boxes, WIDTH};
use crate::math::Aabb;
use crate::patchable::Patchable;

/// The most nodes on a path from a root to a leaf. It bounds stacks and passes, and is enough for 2³⁰ leaves.
pub(crate) const MOST_HEIGHT: usize = 10;

/// What a box holds: a node, or a leaf.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Link(u32);

impl Link {
    /// The bit that marks a leaf. The others are its index.
    pub const LEAF: u32 = 1 << 31;
    /// Fills the lanes that have no child, whose boxes are empty.
    pub const UNUSED: Self = Self(u32::MAX);

    pub(super) fn to_node(node: usize) -> Self {
        Self(node as u32)
    }

    pub(super) fn to_leaf(leaf: usize) -> Self {
        Self(leaf as u32 | Self::LEAF)
    }

    #[inline(always)]
    pub(super) fn is_leaf(self) -> bool {
        self.0 & Self::LEAF != 0
    }

    #[inline(always)]
    pub(super) fn index(self) -> usize {
        (self.0 & !Self::LEAF) as usize
    }
}

/// Up to eight children, in the order of their leaves. It fills four cache lines.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Node {
    pub boxes: Boxes,
    pub links: [Link; WIDTH],
    /// The greatest margin of the leaves under it: how far what they hold reaches out of their boxes, in the owner's units.
    pub margin: f32,
    /// The first leaf under it, and the one after its last.
    pub leaves: [u32; 2],
    padding: [u32; 5],
}

impl Node {
    /// A node with no children yet.
    pub(super) fn over(leaves: Range<usize>) -> Self {
        let leaves = [leaves.start as u32, leaves.end as u32];
        Self { boxes: Boxes::EMPTY, links: [Link::UNUSED; WIDTH], margin: 0.0, leaves, padding: [0; 5] }
    }

    /// The lane and the link of each child.
    #[inline]
    pub(super) fn children(&self) -> impl Iterator<Item = (usize, Link)> + use<> {
        self.links.into_iter().enumerate().filter(|&(_, link)| link != Link::UNUSED)
    }
}

/// Where a link leads.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Subtree<'a> {
    Node(&'a Node),
    Leaf(usize),
}

/// Leaves are numbered from left to right, so those of a subtree are a range. What a leaf holds is the owner's affair.
///
/// The tree of a [`Group`](super::Group) that has been edited keeps neither its leaves nor its nodes in order.
#[derive(Clone, Debug)]
pub(crate) struct Tree {
    /// Each stands before its children, so the first is the root.
    pub(super) nodes: Patchable<Node>,
    /// The most nodes on a path from the root to a leaf.
    #[cfg_attr(not(gpu), allow(dead_code))]
    pub(super) height: usize,
}

impl Tree {
    #[inline(always)]
    pub fn root(&self) -> Link {
        Link::to_node(0)
    }

    #[cfg(any(gpu, test))]
    pub fn height(&self) -> usize {
        self.height
    }

    #[inline(always)]
    pub fn follow(&self, link: Link) -> Subtree<'_> {
        if link.is_leaf() { Subtree::Leaf(link.index()) } else { Subtree::Node(&self.nodes[link.index()]) }
    }

    /// Where a node stands in memory, or a leaf among `leaves`. It is for prefetching, so it neither checks nor branches.
    #[inline(always)]
    pub fn address_of<T>(&self, link: Link, leaves: &[T]) -> *const u8 {
        let (node, leaf) =
            (self.nodes.plain().as_ptr().wrapping_add(link.index()), leaves.as_ptr().wrapping_add(link.index()));
        std::hint::select_unpredictable(link.is_leaf(), leaf.cast(), node.cast())
    }

    pub fn leaves_under(&self, link: Link) -> Range<usize> {
        match self.follow(link) {
            Subtree::Node(node) => node.leaves[0] as usize..node.leaves[1] as usize,
            Subtree::Leaf(leaf) => leaf..leaf + 1,
        }
    }

    /// Whether `is_it` holds for some leaf, among those reached through the lanes that `opens` picks in each node.
    pub fn any_leaf(&self, opens: &mut impl FnMut(&Boxes) -> u8, is_it: &mut impl FnMut(usize) -> bool) -> bool {
        self.any_leaf_under(self.root(), opens, is_it)
    }

    fn any_leaf_under(
        &self,
        link: Link,
        opens: &mut impl FnMut(&Boxes) -> u8,
        is_it: &mut impl FnMut(usize) -> bool,
    ) -> bool {
        match self.follow(link) {
            Subtree::Leaf(leaf) => is_it(leaf),
            Subtree::Node(node) => {
                let open = opens(&node.boxes);
                node.children().any(|(lane, child)| open >> lane & 1 == 1 && self.any_leaf_under(child, opens, is_it))
            }
        }
    }

    /// The root's node.
    #[inline]
    pub fn top(&self) -> &Node {
        &self.nodes[0]
    }

    /// For a tree that has had no [`Self::refit_leaves`] since its last whole refit, or was flattened.
    pub fn nodes(&self) -> &[Node] {
        debug_assert_eq!(self.nodes.plain().len(), self.nodes.len());
        self.nodes.plain()
    }

    pub fn flatten(&mut self) {
        self.nodes.whole_mut();
    }

    pub fn bounds(&self) -> Aabb {
        self.nodes[0].boxes.bounds()
    }

    /// Finds every box anew from those of the leaves.
    pub fn refit(&mut self, leaf_bounds: impl Fn(usize) -> Aabb) {
        self.flatten();
        for index in (0..self.nodes.len()).rev() {
            for (lane, link) in self.nodes[index].children() {
                let bounds = match self.follow(link) {
                    Subtree::Node(node) => node.boxes.bounds(),
                    Subtree::Leaf(leaf) => leaf_bounds(leaf),
                };
                self.nodes[index].boxes.set(lane, bounds);
            }
        }
    }

    /// Gives some leaves, in ascending order, new boxes, and patches the nodes above them. Returns by how much the girths
    /// of the nodes have grown in sum.
    pub fn refit_leaves(&mut self, leaves: &[(usize, Aabb)], revision: u64) -> f64 {
        if leaves.is_empty() { 0.0 } else { self.refit_under(0, leaves, revision) }
    }

    fn refit_under(&mut self, index: usize, mut leaves: &[(usize, Aabb)], revision: u64) -> f64 {
        let mut node = self.nodes[index];
        let mut growth = -node.boxes.bounds().girth();
        for (lane, link) in node.children() {
            let (end, own) = (self.leaves_under(link).end, &mut leaves);
            let own = own.split_off(..own.partition_point(|leaf| leaf.0 < end)).unwrap_or_default();
            match own {
                [] => {}
                [(_, bounds), ..] if link.is_leaf() => node.boxes.set(lane, *bounds),
                _ => {
                    growth += self.refit_under(link.index(), own, revision);
                    node.boxes.set(lane, self.nodes[link.index()].boxes.bounds());
                }
            }
        }
        self.nodes.patch(index, 1, revision)[0] = node;
        growth + node.boxes.bounds().girth()
    }

    /// Each node that [`Self::refit_leaves`] has patched after a revision.
    #[cfg(gpu)]
    pub fn refitted_since(&self, revision: u64) -> impl Iterator<Item = (usize, &[Node])> {
        self.nodes.patched_since(revision)
    }

    /// Finds every margin anew from those of the leaves.
    pub fn set_margins(&mut self, leaf_margin: impl Fn(usize) -> f32) {
        (0..self.nodes.len()).rev().for_each(|node| self.nodes[node].margin = self.margin_under(node, &leaf_margin));
    }

    /// The greatest margin of a node's children.
    pub(super) fn margin_under(&self, node: usize, leaf_margin: impl Fn(usize) -> f32) -> f32 {
        let margins = self.nodes[node].children().map(|(_, link)| match self.follow(link) {
            Subtree::Node(node) => node.margin,
            Subtree::Leaf(leaf) => leaf_margin(leaf),
        });
        margins.fold(0.0, f32::max)
    }

    pub fn memory(&self) -> usize {
        self.nodes.memory()
    }
}
