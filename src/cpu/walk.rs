//! Finds the leaves of a tree that a ray enters, nearest first.

use super::local_ray::LocalRay;
use super::slabs::Slabs;
use crate::bvh::{Link, MOST_HEIGHT, Node, Subtree, Tree, WIDTH};
use crate::simd::Lanes;

/// The boxes that a ray has still to enter, nearest on top. Seven siblings can wait on each level.
pub(super) type Stack = [Waiting; (WIDTH - 1) * MOST_HEIGHT];

/// A link, below the bits of the depth at which the ray enters its box. Depths are not negative, so these sort by depth.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Waiting(u64);

impl Waiting {
    #[inline(always)]
    fn new(link: Link, depth: f32) -> Self {
        Self(u64::from(depth.to_bits()) << 32 | u64::from(bytemuck::cast::<_, u32>(link)))
    }

    #[inline(always)]
    fn link(self) -> Link {
        bytemuck::cast(self.0 as u32)
    }

    #[inline(always)]
    fn depth(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32)
    }

    /// The nearer of two, and the farther.
    #[inline(always)]
    fn sorted(self, other: Self) -> (Self, Self) {
        std::hint::select_unpredictable(self < other, (self, other), (other, self))
    }
}

pub(super) struct Walk<'a, L, T> {
    tree: &'a Tree,
    /// What the leaves hold. It is only prefetched.
    leaves: &'a [T],
    slabs: Slabs<L>,
    stack: &'a mut Stack,
    len: usize,
    pub boxes_tested: u64,
}

impl<'a, L: Lanes, T> Walk<'a, L, T> {
    #[inline(always)]
    pub fn new(tree: &'a Tree, leaves: &'a [T], ray: &LocalRay, stack: &'a mut Stack) -> Self {
        stack[0] = Waiting::new(tree.root(), 0.0);
        Self { tree, leaves, slabs: Slabs::new(ray), stack, len: 1, boxes_tested: 0 }
    }

    /// The next leaf that the ray enters before the depth `limit`.
    #[inline(always)]
    pub fn next(&mut self, limit: f32) -> Option<usize> {
        'waiting: loop {
            self.len = self.len.checked_sub(1)?;
            let mut nearest = self.stack[self.len];
            if nearest.depth() > limit {
                continue;
            }
            loop {
                let node = match self.tree.follow(nearest.link()) {
                    Subtree::Node(node) => node,
                    Subtree::Leaf(leaf) => return Some(leaf),
                };
                self.boxes_tested += WIDTH as u64;
                let (mut entered, depths) = self.slabs.enter(&node.boxes, limit);
                if entered == 0 {
                    continue 'waiting;
                }
                let siblings = self.len;
                nearest = self.take(node, &depths, &mut entered);
                while entered != 0 {
                    let farther;
                    (nearest, farther) = nearest.sorted(self.take(node, &depths, &mut entered));
                    let mut at = self.len;
                    while at > siblings && self.stack[at - 1] < farther {
                        self.stack[at] = self.stack[at - 1];
                        at -= 1;
                    }
                    self.stack[at] = farther;
                    self.len += 1;
                }
            }
        }
    }

    /// Takes a child out of a mask. Its memory loads while its nearer siblings are searched.
    #[inline(always)]
    fn take(&self, node: &Node, depths: &[f32; WIDTH], mask: &mut u32) -> Waiting {
        let lane = mask.trailing_zeros() as usize % WIDTH;
        *mask &= *mask - 1;
        L::prefetch(self.tree.address_of(node.links[lane], self.leaves));
        Waiting::new(node.links[lane], depths[lane])
    }
}
