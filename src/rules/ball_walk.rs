//! Walks a ball through the trees of objects and of their meshes, nearest box first.
//!
//! All trees share one queue. A building is often one object for each material, and each of those spans it all.

use std::cmp::Reverse;
use std::collections::binary_heap::{BinaryHeap, PeekMut};

use super::ball::{BallRule, FirstTouch};
use super::candidate::{Candidate, Placed};
use crate::bvh::{Group, Link, Node, Subtree, WIDTH};
use crate::cull::{BallCuller, Reaches};
use crate::scene::{Shape, Snapshot};
use crate::stats::Stats;

impl BallRule {
    /// The first touch among the objects for which `shape_of` has a shape, as far as so many steps can tell. A step is a node,
    /// a leaf, or a piece of a primitive that is cut out.
    pub fn walk<'a>(
        &self,
        (scene, groups): (&'a Snapshot, &[Group]),
        mut shape_of: impl FnMut(&Placed<'a>, &mut Stats) -> Option<&'a Shape>,
        steps: usize,
        stats: &mut Stats,
    ) -> FirstTouch<'a> {
        let (mut first, mut queue, mut owners) = (FirstTouch::new(self), Queue::new(), Vec::with_capacity(8));
        let (mut groups, mut next) = (groups.iter().filter(|group| !group.bounds.is_empty()), None);
        let mut taken = 0;
        while taken < steps {
            taken += 1;
            if next.is_none()
                && let Some(group) = groups.next()
            {
                next = Some((owners.len(), group.tree.root()));
                owners.push((Owner::Group(group), BallCuller::for_objects(&self.ball, group)));
            }
            let Some((index, link)) = next.or_else(|| queue.pop(first.horizon)) else { break };
            let (owner, culler) = &owners[index];
            let tree = match owner {
                Owner::Group(group) => &group.tree,
                Owner::Object(_, shape) => &shape.tree,
            };
            next = match (tree.follow(link), owner) {
                (Subtree::Node(node), _) => {
                    stats.boxes_tested += WIDTH as u64;
                    queue.open(node, (index, culler), first.horizon).map(|nearest| (index, nearest))
                }
                (Subtree::Leaf(leaf), Owner::Object(placed, shape)) => {
                    stats.primitives_tested += WIDTH as u64;
                    let mut left = Left::new(&culler.leaf(shape, leaf, culler.limit(first.horizon)));
                    while let Some(lane) = left.take_within(culler.limit(first.horizon)).filter(|_| taken <= steps) {
                        let (candidate, mut pieces) = (Candidate::at(placed, shape, leaf * WIDTH + lane), 0);
                        candidate.iter().for_each(|own| first.test(self, own, &mut pieces));
                        (taken, stats.primitives_tested) = (taken + pieces, stats.primitives_tested + pieces as u64);
                    }
                    None
                }
                (Subtree::Leaf(leaf), Owner::Group(group)) => {
                    let placed = Placed::at(scene, group.items[leaf]).filter(|placed| placed.passes(&self.filter));
                    let found = placed.and_then(|placed| Some((placed, shape_of(&placed, stats)?)));
                    found.filter(|(_, shape)| !shape.bounds.is_empty()).map(|(placed, shape)| {
                        let layers = Some(placed.object.layers);
                        let culler = BallCuller::new(&self.ball, &placed.transform, shape.bounds, layers);
                        owners.push((Owner::Object(placed, shape), culler));
                        (owners.len() - 1, shape.tree.root())
                    })
                }
            };
        }
        first
    }
}

/// Whose tree a box is in.
enum Owner<'g, 'a> {
    Group(&'g Group),
    Object(Placed<'a>, &'a Shape),
}

/// The lanes of a node or a leaf that have not had their turn: the bits of a bound on each one's reach, above its lane.
/// Floats that are not negative sort as their bits do.
#[derive(Clone, Copy)]
struct Left([u32; WIDTH]);

impl Left {
    #[inline(always)]
    fn new(reaches: &Reaches) -> Self {
        Self(std::array::from_fn(|lane| reaches.least[lane].abs().to_bits() & !7 | lane as u32))
    }

    /// The nearest, with its bound. That is NaN once none is left.
    #[inline(always)]
    fn nearest(&self) -> (usize, f32) {
        let key = self.0.into_iter().fold(u32::MAX, u32::min);
        (key as usize % WIDTH, f32::from_bits(key & !7))
    }

    #[inline(always)]
    fn take_within(&mut self, limit: f32) -> Option<usize> {
        let (lane, least) = self.nearest();
        // All lanes are written, since reading them whole just after writing one would stall.
        self.0 = std::array::from_fn(|own| if own == lane { u32::MAX } else { self.0[own] });
        (least <= limit).then_some(lane)
    }
}

/// A node of which some boxes have yet to be opened.
struct Opened {
    left: Left,
    links: [Link; WIDTH],
    owner: usize,
    /// The owner's [`BallCuller::unit`].
    unit: f64,
}

/// Each node waits once, with the reach of its nearest box. Most of its other boxes never get a turn.
struct Queue {
    opened: Vec<Opened>,
    /// The leading bits of that reach, above the node's place in `opened`.
    waiting: BinaryHeap<Reverse<u64>>,
}

impl Queue {
    fn new() -> Self {
        Self { opened: Vec::with_capacity(128), waiting: BinaryHeap::with_capacity(128) }
    }

    /// Returns the node's nearest box, and queues the others. Going on down to a leaf finds a horizon early.
    #[inline(always)]
    fn open(&mut self, node: &Node, (owner, culler): (usize, &BallCuller), horizon: f64) -> Option<Link> {
        let mut left = Left::new(&culler.boxes(&node.boxes));
        let nearest = left.take_within(culler.limit(horizon))?;
        let opened = Opened { left, links: node.links, owner, unit: culler.unit() };
        if let Some(key) = opened.key(self.opened.len(), horizon) {
            self.waiting.push(key);
            self.opened.push(opened);
        }
        Some(node.links[nearest])
    }

    /// The nearest box of all, with its owner.
    #[inline(always)]
    fn pop(&mut self, horizon: f64) -> Option<(usize, Link)> {
        let mut top = self.waiting.peek_mut().filter(|top| f64::from_bits(top.0 >> 32 << 32) <= horizon)?;
        let place = top.0 as u32 as usize;
        let opened = &mut self.opened[place];
        let lane = opened.left.take_within(f32::MAX)?;
        match opened.key(place, horizon) {
            Some(key) => *top = key,
            None => drop(PeekMut::pop(top)),
        }
        Some((opened.owner, opened.links[lane]))
    }
}

impl Opened {
    /// `None` if no box is left within the horizon.
    #[inline(always)]
    fn key(&self, place: usize, horizon: f64) -> Option<Reverse<u64>> {
        let reach = f64::from(self.left.nearest().1) * self.unit;
        (reach <= horizon).then_some(Reverse(reach.to_bits() >> 32 << 32 | place as u64))
    }
}
