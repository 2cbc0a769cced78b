//! Trees over items that come, go and move, which stay good however far they wander.
//!
//! An item that moves a little is refitted where it stands. One that leaves its neighbourhood arrives again, as a new one
//! does. Arrivals are built into a *generation* of trees of their own, together with any older ones that are not much
//! larger, as in Bentley and Saxe (1980). So there are few trees, and edits to a quarter of a generation pay for its build.

use glam::DVec3;

use super::clusters::clusters;
use super::group::Lane;
use super::{Build, Group, Located, VACANT};
use crate::math::Aabb;

/// A generation stays while it has more than this many times the items of all younger ones.
const GROWTH: usize = 4;

/// One this small is quicker to build again than to keep apart.
const LEAST_GENERATION: usize = 32;

/// The items whose memory is fetched together.
const READ_AHEAD: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct Forest {
    /// Oldest first.
    groups: Vec<Group>,
    /// The first group of each generation.
    generations: Vec<usize>,
    /// Each item's group or [`VACANT`], and its box there.
    places: Vec<(u32, Lane)>,
    /// Those that wait for the next commit.
    arrivals: Vec<u32>,
    build: Build,
    most_in_a_group: usize,
    groups_built: u64,
}

impl Forest {
    pub fn new(build: Build, most_in_a_group: usize) -> Self {
        let (groups, generations, places, arrivals) = Default::default();
        Self { groups, generations, places, arrivals, build, most_in_a_group, groups_built: 0 }
    }

    /// None is empty, unless another of its generation has items.
    #[inline]
    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    /// An item's group, and its box there.
    #[inline]
    fn place(&self, item: u32) -> Option<(usize, Lane)> {
        self.places.get(item as usize).filter(|place| place.0 != VACANT).map(|&(group, lane)| (group as usize, lane))
    }

    /// An item's group, its leaf there, and its box.
    #[cfg(any(gpu, test))]
    pub fn find(&self, item: u32) -> Option<(usize, usize, Aabb)> {
        let (index, lane) = self.place(item)?;
        Some((index, self.groups[index].leaf_in(lane), self.groups[index].bounds_in(lane)))
    }

    /// The point that an item's box counts from. `None` if it is in no tree.
    #[inline]
    pub fn anchor_of(&self, item: u32) -> Option<DVec3> {
        self.place(item).map(|(group, _)| self.groups[group].anchor)
    }

    /// Starts a round of edits: the groups forget what the last one changed.
    pub fn begin(&mut self) {
        for group in &mut self.groups {
            group.changed_leaves.clear();
            group.changed_lanes.clear();
        }
    }

    /// Adds, moves or, with an empty box, removes items. For one that is in no tree, any other box will do.
    pub fn set_each<T>(&mut self, changes: &[T], item_and_box: impl Fn(&T) -> (u32, Aabb)) {
        for changes in changes.chunks(READ_AHEAD) {
            // Read in a loop with nothing else to wait for, the cache misses overlap.
            for (group, lane) in changes.iter().filter_map(|change| self.place(item_and_box(change).0)) {
                self.groups[group].read_ahead(lane);
            }
            for (item, bounds) in changes.iter().map(&item_and_box) {
                if let Some((group, lane)) = self.place(item) {
                    if self.groups[group].set(lane, bounds) {
                        continue;
                    }
                    self.places[item as usize].0 = VACANT;
                }
                self.arrivals.extend((!bounds.is_empty()).then_some(item));
            }
        }
    }

    /// Ends a round of edits, and brings the trees up to date.
    pub fn commit(&mut self, world: &impl Located) {
        let mut items = std::mem::take(&mut self.arrivals);
        items.sort_unstable();
        items.dedup();
        if let Some(generation) = self.oldest_spent(items.len()) {
            let spent = self.groups.drain(self.generations[generation]..);
            items.extend(spent.flat_map(|group| group.items).filter(|&item| item != VACANT));
            self.generations.truncate(generation);
            // In the order of their numbers, items are read from memory in a row.
            items.sort_unstable();
        }
        self.groups.iter_mut().for_each(Group::commit);

        let Some(&last) = items.last() else { return };
        self.places.resize(self.places.len().max(last as usize + 1), (VACANT, 0));
        items.iter().for_each(|&item| self.places[item as usize].0 = VACANT);
        let clusters = clusters(items, self.most_in_a_group, world);
        self.generations.extend((!clusters.is_empty()).then_some(self.groups.len()));
        for cluster in clusters {
            let group = Group::new(self.groups_built, cluster, self.build);
            group.lanes().for_each(|(item, lane)| self.places[item as usize] = (self.groups.len() as u32, lane));
            self.groups.push(group);
            self.groups_built += 1;
        }
    }

    /// The first generation that is to be built anew, with all after it.
    fn oldest_spent(&self, arrivals: usize) -> Option<usize> {
        let (mut younger, mut end, mut spent) = (arrivals, self.groups.len(), None);
        for (generation, &first) in self.generations.iter().enumerate().rev() {
            let vacancies: usize = self.groups[first..end].iter().map(|group| group.vacancies).sum();
            let items = self.groups[first..end].iter().map(|group| group.items.len()).sum::<usize>() - vacancies;
            if items < vacancies || (younger > 0 && items <= (GROWTH * younger).max(LEAST_GENERATION)) {
                spent = Some(generation);
            }
            (younger, end) = (younger + items, first);
        }
        spent
    }

    pub fn memory(&self) -> usize {
        self.groups.iter().map(Group::memory).sum::<usize>() + size_of_val(self.places.as_slice())
    }
}
