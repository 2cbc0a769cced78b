//! A tree with one item to a leaf, which follows its items while they stay near where it found them.

use std::hint::black_box;

use glam::DVec3;

use super::clusters::Cluster;
use super::insert::MOST_NEW_NODES;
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
    /// How far from the anchor its items mostly were when it was built.
    pub(super) spread: f32,
    pub tree: Tree,
    pub bounds: Aabb,
    /// The item in each leaf, or [`VACANT`].
    pub items: Vec<u32>,
    pub capacity: Capacity,
    /// What the last commit changed: the leaves whose items were set, and the lanes with another box or link.
    pub changed_leaves: Vec<u32>,
    pub changed_lanes: Vec<Lane>,
    /// The nodes that it gave another margin.
    pub changed_margins: Vec<u32>,
    /// Whether it was built in the last commit.
    pub(super) is_new: bool,
    /// The items that have been put in another lane, for the forest to take note of.
    pub(super) moved: Vec<(u32, Lane)>,
    pub(super) vacant_leaves: Vec<u32>,
    pub(super) vacant_nodes: Vec<u32>,
    pub(super) nodes: Vec<NodeState>,
    /// A bit for each node whose boxes have changed since the last commit.
    stale: Vec<u64>,
    /// The nodes that have lost a child since then.
    thinned: Vec<u32>,
}

/// A group never outgrows this, so neither its memory nor its copy on the GPU ever has to move.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Capacity {
    pub leaves: usize,
    pub nodes: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct NodeState {
    /// Where the items of its own leaves may roam.
    pub home: Aabb,
    /// The box that holds it. The root has none.
    pub parent: Lane,
    /// The most nodes on a path from it to a leaf.
    pub height: u32,
}

impl Group {
    /// It has room for `leaves` items in all, and has at most `most_nodes` nodes.
    pub(super) fn new(id: u64, cluster: Cluster, build: Build, leaves: usize, most_nodes: usize) -> Self {
        let (spread, Cluster { anchor, items }) = (cluster.spread(), cluster);
        let (tree, built) = build.tree(items.len(), |item| items[item].1);
        let order: Vec<u32> = built.as_flattened().iter().copied().filter(|&item| item != VACANT).collect();
        // Nodes that come of splits are less than half full.
        let wanted_nodes = if leaves > items.len() { (3 * leaves / WIDTH + MOST_NEW_NODES).min(most_nodes) } else { 0 };
        let mut tree = with_a_leaf_each(tree, &built, wanted_nodes);
        tree.refit(|leaf| items[order[leaf] as usize].1);

        let capacity = Capacity { leaves, nodes: wanted_nodes.max(tree.nodes.len()) };
        let (mut nodes, mut in_leaves) = (Vec::with_capacity(capacity.nodes), Vec::with_capacity(leaves));
        let homes = tree.nodes().iter().map(|node| Self::home_around(node.boxes.bounds()));
        nodes.extend(homes.map(|home| NodeState { home, parent: VACANT, height: 1 }));
        for (index, node) in tree.nodes().iter().enumerate().rev() {
            for (lane, link) in node.children().filter(|child| !child.1.is_leaf()) {
                nodes[link.index()].parent = (index * WIDTH + lane) as Lane;
                nodes[index].height = nodes[index].height.max(nodes[link.index()].height + 1);
            }
        }
        tree.height = nodes[0].height as usize;
        in_leaves.extend(order.into_iter().map(|item| items[item as usize].0));
        let (changed_leaves, changed_lanes, moved, vacant_leaves, vacant_nodes, thinned) = Default::default();
        Self {
            id,
            anchor,
            spread,
            bounds: tree.bounds(),
            tree,
            items: in_leaves,
            capacity,
            changed_leaves,
            changed_lanes,
            changed_margins: Vec::new(),
            is_new: true,
            moved,
            vacant_leaves,
            vacant_nodes,
            nodes,
            stale: vec![0; capacity.nodes.div_ceil(64)],
            thinned,
        }
    }

    pub(super) fn home_around(bounds: Aabb) -> Aabb {
        let (centre, half) = bounds.centre_and_half();
        Aabb::enclosing(centre, half + half.max_element())
    }

    /// The number of items in it.
    pub(super) fn count(&self) -> usize {
        self.items.len() - self.vacant_leaves.len()
    }

    /// Each item of a new group, with its box.
    pub(super) fn lanes(&self) -> impl Iterator<Item = (u32, Lane)> {
        let lanes = (0..self.nodes.len()).flat_map(|node| self.lanes_of(node));
        lanes.filter(|&lane| self.link_in(lane).is_leaf()).map(|lane| (self.items[self.leaf_in(lane)], lane))
    }

    /// The lanes of a node that have a child.
    #[inline]
    pub(super) fn lanes_of(&self, node: usize) -> impl Iterator<Item = Lane> + use<> {
        self.tree.nodes[node].children().map(move |(lane, _)| (node * WIDTH + lane) as Lane)
    }

    #[inline]
    pub fn bounds_in(&self, lane: Lane) -> Aabb {
        self.tree.nodes[lane as usize / WIDTH].boxes.get(lane as usize % WIDTH)
    }

    #[inline]
    pub(super) fn link_in(&self, lane: Lane) -> Link {
        self.tree.nodes[lane as usize / WIDTH].links[lane as usize % WIDTH]
    }

    #[inline]
    pub(super) fn child_in(&self, lane: Lane) -> (Aabb, Link) {
        (self.bounds_in(lane), self.link_in(lane))
    }

    #[inline]
    pub(super) fn leaf_in(&self, lane: Lane) -> usize {
        self.link_in(lane).index()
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
        self.changed_leaves.push(leaf as u32);
        if stays {
            self.write(lane, bounds);
        } else {
            self.items[leaf] = VACANT;
            self.vacant_leaves.push(leaf as u32);
            self.clear(lane);
        }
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

    fn clear(&mut self, lane: Lane) {
        self.put(lane, (Aabb::EMPTY, Link::UNUSED));
        self.thinned.push(lane / WIDTH as u32);
    }

    /// Puts a child in a lane, and tells the child so. The boxes above are left as they were.
    pub(super) fn put(&mut self, lane: Lane, (bounds, link): (Aabb, Link)) {
        self.changed_lanes.extend((self.child_in(lane) != (bounds, link)).then_some(lane));
        let node = &mut self.tree.nodes[lane as usize / WIDTH];
        node.boxes.set(lane as usize % WIDTH, bounds);
        node.links[lane as usize % WIDTH] = link;
        match link {
            Link::UNUSED => {}
            _ if link.is_leaf() => self.moved.push((self.items[link.index()], lane)),
            _ => self.nodes[link.index()].parent = lane,
        }
    }

    /// Gives a node these children and no others. Its home stays within the old one, or homes would grow with each split.
    pub(super) fn fill(&mut self, node: usize, children: &[(Aabb, Link)], old_home: Aabb) -> (Aabb, Link) {
        let padded = children.iter().copied().chain(std::iter::repeat((Aabb::EMPTY, Link::UNUSED)));
        (node * WIDTH..(node + 1) * WIDTH).zip(padded).for_each(|(lane, child)| self.put(lane as Lane, child));
        let bounds = self.tree.nodes[node].boxes.bounds();
        self.nodes[node].home = Self::home_around(bounds).intersection(old_home.union(bounds));
        self.nodes[node].height = self.height_of(node);
        (bounds, Link::to_node(node))
    }

    pub(super) fn new_node(&mut self, children: &[(Aabb, Link)], old_home: Aabb) -> (Aabb, Link) {
        let node = self.vacant_nodes.pop().map_or(self.nodes.len(), |node| node as usize);
        if node == self.nodes.len() {
            // A copy of the tree has yet to learn of its empty lanes too.
            self.changed_lanes.extend((node * WIDTH) as Lane..((node + 1) * WIDTH) as Lane);
            self.changed_margins.push(node as u32);
            self.tree.nodes.whole_mut().push(Node::over(0..0));
            self.nodes.push(NodeState { home: old_home, parent: VACANT, height: 1 });
        }
        self.fill(node, children, old_home)
    }

    fn height_of(&self, node: usize) -> u32 {
        let below = self.tree.nodes[node].children().filter(|child| !child.1.is_leaf());
        below.map(|(_, link)| self.nodes[link.index()].height).max().unwrap_or(0) + 1
    }

    /// Finds the box and the height of a node whose children have changed, and those above it.
    pub(super) fn update_upwards(&mut self, mut node: usize) {
        let mut may_differ = true;
        loop {
            let (bounds, parent) = (self.tree.nodes[node].boxes.bounds(), self.nodes[node].parent);
            let height = if may_differ { self.height_of(node) } else { self.nodes[node].height };
            self.nodes[node].height = height;
            if parent == VACANT {
                (self.bounds, self.tree.height) = (bounds, height as usize);
                return;
            }
            let above = parent as usize / WIDTH;
            may_differ &= self.nodes[above].height != height + 1;
            if !may_differ && self.bounds_in(parent) == bounds {
                return;
            }
            self.put(parent, (bounds, Link::to_node(node)));
            node = above;
        }
    }

    /// Brings the tree up to date with the items that have moved or left.
    pub(super) fn commit(&mut self) {
        self.refit();
        while let Some(node) = self.thinned.pop() {
            self.tidy(node as usize);
        }
    }

    /// Refits the boxes above those that have changed. Most nodes stand before their children, so passes run backwards.
    fn refit(&mut self) {
        while let Some(last) = self.stale.iter().rposition(|&word| word != 0) {
            for word in (0..=last).rev() {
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
    }

    /// Brings the margins up to date after a commit. `lanes` are those of the items that it set.
    pub(super) fn follow_margins(&mut self, lanes: Vec<Lane>, margin_of: &impl Fn(u32) -> f32) {
        let leaf_margin = |leaf: usize| margin_of(self.items[leaf]);
        if self.is_new {
            return self.tree.set_margins(leaf_margin);
        }
        let mut nodes: Vec<u32> = lanes.iter().chain(&self.changed_lanes).map(|lane| lane / WIDTH as u32).collect();
        nodes.sort_unstable();
        nodes.dedup();
        while let Some(node) = nodes.pop() {
            let (margin, parent) =
                (self.tree.margin_under(node as usize, leaf_margin), self.nodes[node as usize].parent);
            if std::mem::replace(&mut self.tree.nodes[node as usize].margin, margin) != margin {
                self.changed_margins.push(node);
                nodes.extend((parent != VACANT).then_some(parent / WIDTH as u32));
            }
        }
    }

    /// A node that is left with one child or none gives way to it.
    fn tidy(&mut self, node: usize) {
        let (mut lanes, parent) = (self.lanes_of(node), self.nodes[node].parent);
        match (lanes.next(), lanes.next()) {
            _ if parent == VACANT && node != 0 => return,
            _ if parent == VACANT => return self.update_upwards(node),
            (None, _) => self.clear(parent),
            (Some(only), None) => {
                let (child, above) = (self.child_in(only), parent as usize / WIDTH);
                self.put(parent, child);
                self.update_upwards(above);
            }
            _ => return self.update_upwards(node),
        }
        self.nodes[node].parent = VACANT;
        self.vacant_nodes.push(node as u32);
    }

    pub(super) fn memory(&self) -> usize {
        let words = self.items.len() + self.changed_leaves.capacity() + self.changed_lanes.capacity();
        self.tree.memory() + size_of::<u32>() * words + size_of_val(self.nodes.as_slice())
    }
}

/// Turns each leaf of several items into a node, which has a leaf for each of them. The height is left to the caller.
fn with_a_leaf_each(mut tree: Tree, leaves: &[[u32; WIDTH]], capacity: usize) -> Tree {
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
        return Tree { nodes: vec![node_of(0)].into(), height: 1 };
    }
    let inner = tree.nodes.len();
    tree.nodes.whole_mut().reserve_exact(leaves.len().max(capacity.saturating_sub(inner)));
    for index in (0..inner).rev() {
        tree.nodes[index].leaves = tree.nodes[index].leaves.map(|leaf| firsts[leaf as usize] as u32);
        for (lane, link) in tree.nodes[index].children() {
            tree.nodes[index].links[lane] = match tree.follow(link) {
                Subtree::Node(_) => link,
                Subtree::Leaf(leaf) if firsts[leaf + 1] == firsts[leaf] + 1 => Link::to_leaf(firsts[leaf]),
                Subtree::Leaf(leaf) => {
                    tree.nodes.whole_mut().push(node_of(leaf));
                    Link::to_node(tree.nodes.len() - 1)
                }
            };
        }
    }
    tree
}
