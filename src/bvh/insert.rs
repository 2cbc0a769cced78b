//! Adds one item to a group's tree, at the cost of a few paths through it.
//!
//! The item goes where it adds the least surface area (Bittner, Hapala and Havran 2015). A node that overflows is split in
//! two, as in an R-tree, so the tree grows in height only when it is full.

use super::group::{Group, Lane};
use super::{Link, MOST_HEIGHT, VACANT, WIDTH};
use crate::math::Aabb;

/// The most nodes that one item can need: one on each level, and two more under the root.
pub(super) const MOST_NEW_NODES: usize = MOST_HEIGHT + 2;

/// What a lane costs, as a share of its node's area. It keeps the lanes of large nodes free for large things.
const LANE_COST: f64 = 0.25;

/// The same for a node that is full, and so becomes two.
const SPLIT_COST: f64 = 0.5;

/// The search gives up on a better place after this many nodes. Only boxes that all overlap need more.
const MOST_NODES_SEARCHED: usize = 48;

/// A box, and what it holds.
type Child = (Aabb, Link);

#[derive(Clone, Copy)]
enum Place {
    /// As one more child of a node.
    In(usize),
    /// In a new node, together with the leaf in a lane.
    Beside(Lane),
}

struct Search {
    bounds: Aabb,
    best: (f64, Place),
    nodes_left: usize,
}

impl Group {
    pub(super) fn has_room(&self) -> bool {
        let has_leaf = !self.vacant_leaves.is_empty() || self.items.len() < self.capacity.leaves;
        let free_nodes = self.vacant_nodes.len() + self.capacity.nodes - self.tree.nodes.len();
        has_leaf && free_nodes >= MOST_NEW_NODES && self.tree.height < MOST_HEIGHT
    }

    /// It must have room. The item, and others that had to move, are listed in `moved`.
    pub(super) fn insert(&mut self, item: u32, bounds: Aabb) {
        let leaf = self.vacant_leaves.pop().unwrap_or_else(|| {
            self.items.push(VACANT);
            self.items.len() as u32 - 1
        });
        self.items[leaf as usize] = item;
        self.changed_leaves.push(leaf);

        let mut search = Search { bounds, best: (f64::INFINITY, Place::In(0)), nodes_left: MOST_NODES_SEARCHED };
        self.search(0, self.bounds.union(bounds), 0.0, &mut search);
        let node = match search.best.1 {
            Place::In(node) => node,
            Place::Beside(lane) => {
                let (neighbour, home) = (self.child_in(lane), self.nodes[lane as usize / WIDTH].home);
                let pair = self.new_node(&[neighbour], home);
                self.put(lane, pair);
                pair.1.index()
            }
        };
        self.nodes[node].home = self.nodes[node].home.union(Self::home_around(bounds));
        self.add(node, (bounds, Link::to_leaf(leaf as usize)));
    }

    /// `grown` is the node's box with the item in it, and `above` what the item adds to the areas on the way there.
    fn search(&self, node: usize, grown: Aabb, above: f64, search: &mut Search) {
        let (is_lowest, links) = (self.nodes[node].height == 1, self.tree.nodes[node].links);
        let mut offer = |cost: f64, place| {
            if cost < search.best.0 {
                search.best = (cost, place);
            }
        };
        if links.contains(&Link::UNUSED) {
            offer(above + LANE_COST * grown.area(), Place::In(node));
        } else if is_lowest {
            offer(above + SPLIT_COST * grown.area(), Place::In(node));
        }
        if is_lowest {
            return;
        }
        let (mut below, mut count) = ([(0.0, 0, Aabb::EMPTY); WIDTH], 0);
        for lane in self.lanes_of(node) {
            let (bounds, link) = self.child_in(lane);
            let grown = bounds.union(search.bounds);
            if link.is_leaf() {
                offer(above + grown.area(), Place::Beside(lane));
            } else {
                below[count] = (above + grown.area() - bounds.area(), link.index(), grown);
                count += 1;
            }
        }
        below[..count].sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        for &(above, child, grown) in &below[..count] {
            if above + LANE_COST * search.bounds.area() >= search.best.0 || search.nodes_left == 0 {
                return;
            }
            search.nodes_left -= 1;
            self.search(child, grown, above, search);
        }
    }

    /// Gives a node one more child, and brings the boxes and heights above it up to date.
    fn add(&mut self, node: usize, child: Child) {
        if let Some(free) = self.tree.nodes[node].links.iter().position(|&link| link == Link::UNUSED) {
            self.put((node * WIDTH + free) as Lane, child);
            return self.update_upwards(node);
        }
        let mut children: [Child; WIDTH + 1] = [child; WIDTH + 1];
        self.lanes_of(node).zip(&mut children).for_each(|(lane, child)| *child = self.child_in(lane));
        let ((left, right), state) = (halves(&mut children), self.nodes[node]);
        let right = self.new_node(right, state.home);

        // A subtree that is lower than its siblings grows downwards, or it would push them all a level deeper.
        let parent = state.parent as usize / WIDTH;
        if state.parent == VACANT || self.nodes[parent].height > state.height + 1 {
            let left = self.new_node(left, state.home);
            self.fill(node, &[left, right], state.home);
            self.update_upwards(node);
        } else {
            let left = self.keep_only(node, left, state.home);
            self.put(state.parent, left);
            self.add(parent, right);
        }
    }

    /// As [`Self::fill`], but the children that the node has keep their lanes, so that less of it changes.
    fn keep_only(&mut self, node: usize, children: &[Child], old_home: Aabb) -> Child {
        let links = self.tree.nodes[node].links;
        let mut others = children.iter().copied().filter(|child| !links.contains(&child.1));
        let mut in_lane = |link| children.iter().copied().find(|child| child.1 == link).or_else(|| others.next());
        let in_lanes = links.map(|link| in_lane(link).unwrap_or((Aabb::EMPTY, Link::UNUSED)));
        self.fill(node, &in_lanes, old_home)
    }
}

/// Cuts boxes in two where the two sides' areas sum to the least.
fn halves(children: &mut [Child; WIDTH + 1]) -> (&[Child], &[Child]) {
    let area = |children: &[Child]| children.iter().map(|child| child.0).collect::<Aabb>().area();
    let mut best = (f64::INFINITY, *children, WIDTH / 2);
    for axis in 0..3 {
        children.sort_unstable_by(|a, b| a.0.centre()[axis].total_cmp(&b.0.centre()[axis]));
        // Of equal cuts, the most even comes first.
        for cut in [4, 5, 3, 6, 2, 7] {
            let cost = area(&children[..cut]) + area(&children[cut..]);
            if cost < best.0 {
                best = (cost, *children, cut);
            }
        }
    }
    *children = best.1;
    children.split_at(best.2)
}
