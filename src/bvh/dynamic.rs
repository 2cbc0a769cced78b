//! A tree whose leaves come, go and move, and that stays good however far they wander.
//!
//! The leaves stand in three runs: *settled* ones from the last build, *recent* ones that are sorted among themselves,
//! and a few *new* ones in order of arrival. A leaf that moves a little is refitted where it stands. One that leaves
//! its neighbourhood arrives again as new. When the room after the settled run is used up, the tree is built anew, so
//! each build is paid for by edits to a quarter of the leaves.

use std::hint::black_box;

use super::order::{Item, sort};
use super::{CompleteTree, Tree, VACANT, WIDTH};
use crate::math::Aabb;

/// The leaves whose memory is fetched together.
const READ_AHEAD: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct DynamicTree {
    tree: CompleteTree,
    capacity: usize,
    /// The item at each position.
    items: Vec<u32>,
    /// The position of each item.
    positions: Vec<u32>,
    /// For each node of level 0, where its leaves may roam.
    homes: Vec<Aabb>,
    settled: usize,
    sorted: usize,
    vacancies: usize,
    /// A bit for each position that changed since the last commit.
    changed: Vec<u64>,
    out_of_room: bool,
}

impl DynamicTree {
    pub fn build(leaves: &[(u32, Aabb)]) -> Self {
        let capacity = (leaves.len() + leaves.len() / 4 + 1).next_multiple_of(WIDTH);
        let mut this = Self {
            tree: CompleteTree::new(capacity),
            capacity,
            items: Vec::with_capacity(capacity),
            positions: vec![VACANT; leaves.iter().map(|leaf| leaf.0 as usize + 1).max().unwrap_or(0)],
            homes: vec![Aabb::EVERYTHING; capacity / WIDTH],
            settled: leaves.len(),
            sorted: 0,
            vacancies: 0,
            changed: vec![0; capacity.div_ceil(64)],
            out_of_room: false,
        };
        this.append_sorted(leaves);
        this.tree.refit();
        this.tree.root_over(this.items.len());
        this.changed.fill(0);
        this
    }

    /// Its leaves are the positions.
    #[inline]
    pub fn tree(&self) -> &Tree {
        self.tree.tree()
    }

    /// The box of the item at a position.
    #[cfg(gpu)]
    pub fn bounds_at(&self, position: u32) -> Aabb {
        self.tree.leaf(position as usize)
    }

    /// The item at each position in use, or [`VACANT`].
    pub fn items(&self) -> &[u32] {
        &self.items
    }

    #[inline]
    pub fn position(&self, item: u32) -> Option<u32> {
        self.positions.get(item as usize).copied().filter(|&position| position != VACANT)
    }

    /// Adds, moves or, with an empty box, removes items.
    pub fn set_each<T>(&mut self, changes: &[T], item_and_box: impl Fn(&T) -> (u32, Aabb)) {
        for changes in changes.chunks(READ_AHEAD) {
            // Read in a loop with nothing else to wait for, the cache misses overlap.
            for position in changes.iter().filter_map(|change| self.position(item_and_box(change).0)) {
                let node = position as usize / WIDTH;
                let sides = &self.tree.leaf_boxes(node).sides;
                black_box(self.homes[node].min.x + self.homes[node].max.z + sides[0][0] + sides[2][0] + sides[4][0]);
            }
            changes.iter().map(&item_and_box).for_each(|(item, bounds)| self.set(item, bounds));
        }
    }

    #[inline]
    fn set(&mut self, item: u32, bounds: Aabb) {
        if self.positions.len() <= item as usize {
            self.positions.resize(item as usize + 1, VACANT);
        }
        let position = self.positions[item as usize] as usize;
        if position != VACANT as usize {
            if !bounds.is_empty() && self.homes[position / WIDTH].contains(bounds.centre()) {
                return self.write(position, bounds);
            }
            self.positions[item as usize] = VACANT;
            self.items[position] = VACANT;
            self.vacancies += 1;
            self.write(position, Aabb::EMPTY);
        }
        if !bounds.is_empty() {
            self.append(item, bounds);
        }
    }

    /// Whether the tree must be built anew instead of committed.
    pub fn is_spent(&self) -> bool {
        self.out_of_room || self.vacancies * 2 > self.items.len()
    }

    /// Brings the tree up to date, and returns the positions that changed, in ascending order.
    pub fn commit(&mut self) -> Vec<u32> {
        if self.items.len() - self.sorted > 64 + (self.sorted - self.settled) / 16 {
            self.sort_recent();
        }
        let mut positions = Vec::new();
        for (word, bits) in self.changed.iter_mut().enumerate() {
            while *bits != 0 {
                positions.push(word as u32 * 64 + bits.trailing_zeros());
                *bits &= *bits - 1;
            }
        }
        let mut nodes: Vec<u32> = positions.iter().map(|position| position / WIDTH as u32).collect();
        nodes.dedup();
        self.tree.refit_above(&mut nodes);
        self.tree.root_over(self.items.len());
        positions
    }

    fn sort_recent(&mut self) {
        let mut leaves = Vec::new();
        for position in self.settled..self.items.len() {
            match self.items[position] {
                VACANT => self.vacancies -= 1,
                item => leaves.push((item, self.tree.leaf(position))),
            }
            self.write(position, Aabb::EMPTY);
        }
        self.items.truncate(self.settled);
        self.homes[self.settled.div_ceil(WIDTH)..].fill(Aabb::EVERYTHING);
        self.append_sorted(&leaves);
    }

    fn append_sorted(&mut self, leaves: &[(u32, Aabb)]) {
        let first = self.items.len();
        let mut order: Vec<Item> = leaves.iter().zip(0..).map(|(leaf, id)| Item::new(id, leaf.1)).collect();
        sort(&mut order, first);
        for Item { id, .. } in order {
            self.append(leaves[id as usize].0, leaves[id as usize].1);
        }
        self.sorted = self.items.len();
        for node in first / WIDTH..self.sorted.div_ceil(WIDTH) {
            let (centre, half) = self.tree.leaf_boxes(node).bounds().centre_and_half();
            self.homes[node] = Aabb::enclosing(centre, half + half.max_element());
        }
    }

    fn append(&mut self, item: u32, bounds: Aabb) {
        if self.items.len() == self.capacity {
            self.out_of_room = true;
            return;
        }
        self.positions[item as usize] = self.items.len() as u32;
        self.write(self.items.len(), bounds);
        self.items.push(item);
    }

    #[inline]
    fn write(&mut self, position: usize, bounds: Aabb) {
        self.tree.set_leaf(position, bounds);
        self.changed[position / 64] |= 1 << (position % 64);
    }

    pub fn memory(&self) -> usize {
        let words = self.items.capacity() + self.positions.capacity();
        self.tree().memory() + size_of::<u32>() * words + size_of_val(self.homes.as_slice())
    }
}
