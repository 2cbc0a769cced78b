//! The boxes that a search around the cursor has found and not yet opened.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use crate::bvh::Link;

/// A box that has yet to be opened. The nearest to the cursor is the greatest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Waiting {
    pub pixels: f32,
    pub owner: Owner,
    pub content: Content,
}

/// Whose tree a box is in: that of a group of objects, or of one of `Gather::objects`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Owner {
    Group(u32),
    Object(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Content {
    Subtree(Link),
    /// Its position.
    Primitive(u32),
}

impl Eq for Waiting {}

impl Ord for Waiting {
    fn cmp(&self, other: &Self) -> Ordering {
        other.pixels.to_bits().cmp(&self.pixels.to_bits())
    }
}

impl PartialOrd for Waiting {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Gives out every box within its reach. That can shrink as far as a floor, so order matters only between the two.
#[derive(Default)]
pub(super) struct Frontier {
    floor: f64,
    reach: f64,
    within_floor: Vec<Waiting>,
    between: BinaryHeap<Waiting>,
    beyond_reach: Vec<Waiting>,
}

impl Frontier {
    pub fn new(roots: impl Iterator<Item = Waiting>) -> Self {
        Self { beyond_reach: roots.collect(), ..Self::default() }
    }

    pub fn aim(&mut self, floor: f64, reach: f64) {
        (self.floor, self.reach) = (floor, reach);
        let left_over = std::mem::take(&mut self.beyond_reach).into_iter().chain(std::mem::take(&mut self.between));
        left_over.for_each(|waiting| self.push(waiting));
    }

    #[inline]
    pub fn shrink_to(&mut self, reach: impl FnOnce() -> f64) {
        if self.reach > self.floor {
            self.reach = self.reach.min(reach().max(self.floor));
        }
    }

    #[inline]
    pub fn push(&mut self, waiting: Waiting) {
        match f64::from(waiting.pixels) {
            pixels if pixels > self.reach => self.beyond_reach.push(waiting),
            pixels if pixels > self.floor => self.between.push(waiting),
            _ => self.within_floor.push(waiting),
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Waiting> {
        self.within_floor
            .pop()
            .or_else(|| (f64::from(self.between.peek()?.pixels) <= self.reach).then(|| self.between.pop())?)
    }

    /// Once it gives out no more, the pixels from the cursor within which no box waits.
    pub fn cleared(&self) -> f64 {
        let nearest = self.beyond_reach.iter().chain(self.between.peek()).max();
        nearest.map_or(f64::INFINITY, |nearest| nearest.pixels.next_down().into())
    }
}
