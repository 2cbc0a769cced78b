//! A tree with one item to a leaf, which follows its items while they stay near where it found them.

use std::hint::black_box;

use glam::DVec3;

use super::clusters::Cluster;
use super::{Build, Link, Node, Subtree, Tree, VACANT, WIDTH};
use crate::math::Aabb;

/// A box in a tree: eight times its node, plus its lane.
pub(super) type Lane = u32;

#[derive(Clone, Debug)]
pub(crate) struct Group {
    /// No other group of its forest ever has the same.
    #[cfg_attr(not(gpu), allow(dead_code))]
    pub id: u64,
    /// The boxes count from this point, so that f32 serves far from the origin.
    pub anchor: DVec3,
    pub tree: Tree,
    pub bounds: Aabb,
    /// The item in each leaf, or [`VACANT`].
    pub items: Vec<u32>,
    /// What the last commit changed: the leaves whose items were set, and the boxes that are no longer the same.
    pub changed_leaves: Vec<u32>,
    pub changed_lanes: Vec<Lane>,
    pub(super) vacancies: usize,
    nodes: Vec<NodeState>,
    /// A bit for each node whose boxes have changed since the last commit.
    stale: Vec<u64>,
}

#[derive(Clone, Copy, Debug)]
struct NodeState {
    /// Where the items of its own leaves may roam.
    home: Aabb,
    /// The box that holds it. The root has none.
    parent: Lane,
}

impl Group {
    pub(super) fn new(id: u64, Cluster { anchor, items }: Cluster, build: Build) -> Self {
        let (tree, leaves) = build.tree(items.len(), |item| items[item].1);
        let order: Vec<u32> = leaves.as_flattened().iter().copied().filter(|&item| item != VACANT).collect();
        let mut tree = with_a_leaf_each(tree, &leaves);
        tree.refit(|leaf| items[order[leaf] as usize].1);

        let home = |node: &Node| {
            let (centre, half) = node.boxes.bounds().centre_and_half();
            NodeState { home: Aabb::enclosing(centre, half + half.max_element()), parent: VACANT }
        };
        let mut nodes: Vec<_> = tree.nodes.iter().map(home).collect();
        tree.lanes().filter(|lane| !lane.1.is_leaf()).for_each(|(lane, link)| nodes[link.index()].parent = lane);
        Self {
            id,
            anchor,
            bounds: tree.bounds(),
            items: order.into_iter().map(|item| items[item as usize].0).collect(),
            changed_leaves: Vec::new(),
            changed_lanes: Vec::new(),
            vacancies: 0,
            stale: vec![0; nodes.len().div_ceil(64)],
            nodes,
            tree,
        }
    }

    /// Each item of a new group, with its box.
    pub(super) fn lanes(&self) -> impl Iterator<Item = (u32, Lane)> {
        self.tree.lanes().filter(|lane| lane.1.is_leaf()).map(|(lane, link)| (self.items[link.index()], lane))
    }

    #[inline]
    pub fn bounds_in(&self, lane: Lane) -> Aabb {
        self.tree.nodes[lane as usize / WIDTH].boxes.get(lane as usize % WIDTH)
    }

    #[inline]
    pub(super) fn leaf_in(&self, lane: Lane) -> usize {
        self.tree.nodes[lane as usize / WIDTH].links[lane as usize % WIDTH].index()
    }

    /// Loads all that [`Self::set`] will read.
    #[inline]
    pub(super) fn read_ahead(&self, lane: Lane) {
        let (sides, home) =
            (&self.tree.nodes[lane as usize / WIDTH].boxes.sides, self.nodes[lane as usize / WIDTH].home);
        black_box((home.min.x + home.max.z + sides[0][0] + sides[2][0] + sides[4][0], self.leaf_in(lane)));
    }

    /// Gives an item a new box. If that is empty or far from its neighbours, the item leaves, and this returns false.
    #[inline]
    pub(super) fn set(&mut self, lane: Lane, bounds: Aabb) -> bool {
        let leaf = self.leaf_in(lane);
        let stays = !bounds.is_empty() && self.nodes[lane as usize / WIDTH].home.contains(bounds.centre());
        if !stays {
            self.items[leaf] = VACANT;
            self.vacancies += 1;
        }
        self.changed_leaves.push(leaf as u32);
        self.write(lane, if stays { bounds } else { Aabb::EMPTY });
        stays
    }

    #[inline]
    fn write(&mut self, lane: Lane, bounds: Aabb) {
        let node = lane as usize / WIDTH;
        if self.bounds_in(lane) != bounds {
            self.tree.nodes[node].boxes.set(lane as usize % WIDTH, bounds);
            self.stale[node / 64] |= 1 << (node % 64);
            self.changed_lanes.push(lane);
        }
    }

    /// Refits the boxes above those that have changed. A node stands before its children, so one pass backwards does it.
    pub(super) fn commit(&mut self) {
        for word in (0..self.stale.len()).rev() {
            while let Some(bit) = self.stale[word].checked_ilog2() {
                self.stale[word] ^= 1 << bit;
                let node = word * 64 + bit as usize;
                match (self.nodes[node].parent, self.tree.nodes[node].boxes.bounds()) {
                    (VACANT, bounds) => self.bounds = bounds,
                    (parent, bounds) => self.write(parent, bounds),
                }
            }
        }
    }

    pub(super) fn memory(&self) -> usize {
        let words = self.items.capacity() + self.changed_leaves.capacity() + self.changed_lanes.capacity();
        self.tree.memory() + size_of::<u32>() * words + size_of_val(self.nodes.as_slice())
    }
}

impl Tree {
    fn lanes(&self) -> impl Iterator<Item = (Lane, Link)> {
        let of_node = |(node, index): (&Node, usize)| {
            node.children().map(move |(lane, link)| ((index * WIDTH + lane) as Lane, link))
        };
        self.nodes.iter().zip(0..).flat_map(of_node)
    }
}

/// Turns each leaf of several items into a node, which has a leaf for each of them.
fn with_a_leaf_each(mut tree: Tree, leaves: &[[u32; WIDTH]]) -> Tree {
    let mut firsts = vec![0];
    for leaf in leaves {
        firsts.push(firsts[firsts.len() - 1] + leaf.iter().filter(|&&item| item != VACANT).count());
    }
    let node_of = |leaf: usize| {
        let mut node = Node::over(firsts[leaf]..firsts[leaf + 1]);
        node.links.iter_mut().zip(firsts[leaf]..firsts[leaf + 1]).for_each(|(link, item)| *link = Link::to_leaf(item));
        node
    };
    if leaves.len() == 1 {
        return Tree { nodes: vec![node_of(0)], height: 1 };
    }
    let mut heights = vec![1; tree.nodes.len()];
    tree.nodes.reserve_exact(leaves.len());
    for index in (0..heights.len()).rev() {
        tree.nodes[index].leaves = tree.nodes[index].leaves.map(|leaf| firsts[leaf as usize] as u32);
        for (lane, link) in tree.nodes[index].children() {
            let (link, below) = match tree.follow(link) {
                Subtree::Node(_) => (link, heights[link.index()]),
                Subtree::Leaf(leaf) if firsts[leaf + 1] == firsts[leaf] + 1 => (Link::to_leaf(firsts[leaf]), 0),
                Subtree::Leaf(leaf) => {
                    tree.nodes.push(node_of(leaf));
                    (Link::to_node(tree.nodes.len() - 1), 1)
                }
            };
            (tree.nodes[index].links[lane], heights[index]) = (link, heights[index].max(below + 1));
        }
    }
    Tree { height: heights[0], ..tree }
}
