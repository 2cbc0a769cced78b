//! Builds a binary tree by surface area, and collapses it to eight wide.
//!
//! The collapse is that of Ylitie, Karras and Laine (2017): of all ways to merge binary nodes, it finds the one whose
//! nodes have the least area in sum.

use super::split::{Bounded, Subset};
use super::{Link, MOST_HEIGHT, Node, Tree, VACANT, WIDTH, height_for};
use crate::parallel;

/// The levels that a tree may have beyond a complete one. With them bounded, no input takes more than n log n.
const SPARE_LEVELS: usize = 3;

/// The binary levels that always fit in one node.
const CUTS_A_LEVEL: usize = WIDTH.ilog2() as usize;

/// Below this, a second thread costs more than it saves.
const PARALLEL_ITEMS: usize = 1 << 12;

/// There must be more than a leaf's worth of items.
pub(super) fn by_surface_area(items: &mut [Bounded]) -> (Tree, Vec<[u32; WIDTH]>) {
    // A group turns the leaves into one more level of nodes.
    let least = height_for(items.len().div_ceil(WIDTH));
    let height = (least + SPARE_LEVELS).min(MOST_HEIGHT - 1).max(least);
    let all = Subset::new(items);
    let scale = all.scale();
    let binary = Binary::new(all, height * CUTS_A_LEVEL, scale);

    let mut wide = Wide { items, nodes: vec![Node::over(0..0)], leaves: Vec::new() };
    let height = wide.fill_node(0, &binary, height);
    wide.nodes.shrink_to_fit();
    (Tree { nodes: wide.nodes.into(), height }, wide.leaves)
}

enum Binary {
    /// The number of its items.
    Leaf(usize),
    Fork(Box<Fork>),
}

struct Fork {
    sides: [Binary; 2],
    /// The most forks on a path to a leaf.
    height: usize,
    /// At `n - 1`: the least area of all its wide nodes, if it may take up `n` lanes of the node above.
    costs: [f32; WIDTH],
    /// At `n - 1`: how many of `n` lanes go to the first side.
    shares: [u8; WIDTH],
}

impl Binary {
    /// Has at most `height` forks on any path. `scale` brings the whole tree to unit size.
    fn new(subset: Subset<'_>, height: usize, scale: f32) -> Self {
        let count = subset.items.len();
        if count <= WIDTH {
            return Self::Leaf(count);
        }
        let area = subset.area(scale);
        let [low, high] = subset.split(WIDTH.saturating_mul(1 << (height - 1)));
        let (low, high) = (|| Self::new(low, height - 1, scale), || Self::new(high, height - 1, scale));
        let sides = if count > PARALLEL_ITEMS { parallel::join(low, high) } else { (low(), high()) };
        Self::Fork(Box::new(Fork::new(sides.into(), area)))
    }

    fn height(&self) -> usize {
        if let Self::Fork(fork) = self { fork.height } else { 0 }
    }

    fn costs(&self) -> [f32; WIDTH] {
        if let Self::Fork(fork) = self { fork.costs } else { [0.0; WIDTH] }
    }

    /// Lists the subtrees that fill up to `lanes` lanes, if `share` says how many go to the first side of each fork.
    fn spread<'a>(&'a self, lanes: usize, share: fn(&Fork, usize) -> usize, children: &mut Vec<&'a Self>) {
        match self {
            Self::Fork(fork) if lanes > 1 => {
                fork.sides[0].spread(share(fork, lanes), share, children);
                fork.sides[1].spread(lanes - share(fork, lanes), share, children);
            }
            _ => children.push(self),
        }
    }
}

impl Fork {
    fn new(sides: [Binary; 2], area: f32) -> Self {
        let (low, high) = (sides[0].costs(), sides[1].costs());
        let (mut costs, mut shares) = ([f32::MAX; WIDTH], [1; WIDTH]);
        for lanes in 2..=WIDTH {
            for share in 1..lanes {
                let cost = low[share - 1] + high[lanes - share - 1];
                let best = (costs[lanes - 1], shares[lanes - 1]);
                (costs[lanes - 1], shares[lanes - 1]) =
                    std::hint::select_unpredictable(cost < best.0, (cost, share as u8), best);
            }
        }
        // In a single lane it must be a node of its own.
        costs[0] = area + costs[WIDTH - 1];
        Self { height: 1 + sides[0].height().max(sides[1].height()), sides, costs, shares }
    }
}

/// The wide tree, as it is written from left to right.
struct Wide<'a> {
    /// Those that are in no leaf yet.
    items: &'a [Bounded],
    nodes: Vec<Node>,
    leaves: Vec<[u32; WIDTH]>,
}

impl Wide<'_> {
    /// Writes a subtree in at most `height` levels, and returns how many it took.
    fn fill_node(&mut self, index: usize, binary: &Binary, height: usize) -> usize {
        let mut children = Vec::with_capacity(WIDTH);
        binary.spread(WIDTH, |fork, lanes| fork.shares[lanes - 1].into(), &mut children);
        if children.iter().any(|child| child.height() > (height - 1) * CUTS_A_LEVEL) {
            children.clear();
            binary.spread(WIDTH, |_, lanes| lanes / 2, &mut children);
        }

        // Siblings stand together, so the top of the tree takes few pages of memory.
        let (mut next, first_leaf, mut below) = (self.nodes.len(), self.leaves.len(), 0);
        self.nodes.resize(next + children.iter().filter(|child| child.height() > 0).count(), Node::over(0..0));
        for (lane, child) in children.into_iter().enumerate() {
            self.nodes[index].links[lane] = match *child {
                Binary::Leaf(count) => self.add_leaf(count),
                Binary::Fork(_) => {
                    below = below.max(self.fill_node(next, child, height - 1));
                    next += 1;
                    Link::to_node(next - 1)
                }
            };
        }
        self.nodes[index].leaves = [first_leaf as u32, self.leaves.len() as u32];
        below + 1
    }

    fn add_leaf(&mut self, count: usize) -> Link {
        let (own, rest) = self.items.split_at(count);
        self.items = rest;
        self.leaves.push(std::array::from_fn(|lane| own.get(lane).map_or(VACANT, Bounded::id)));
        Link::to_leaf(self.leaves.len() - 1)
    }
}
