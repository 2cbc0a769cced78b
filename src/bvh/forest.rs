//! Trees over items that come, go and move, which stay good however far they wander.
//!
//! An item that moves a little is refitted where it stands. One that leaves its neighbourhood arrives again, as a new one
//! does. A few arrivals are inserted one by one, so that no edit costs more than its own size. Those for which there is no
//! room start a *generation* of trees, with room to spare.
//!
//! An edit of a good share of the items can pay for better trees. Its arrivals are built into a generation together with
//! any older ones that are not much larger, as in Bentley and Saxe (1980).

use glam::DVec3;

use super::clusters::{clusters, is_blurred};
use super::group::Lane;
use super::{Build, Group, Located, VACANT};
use crate::math::Aabb;

/// A generation stays while it has more than this many times the items of all younger ones.
const GROWTH: usize = 4;

/// One this small is quicker to build again than to keep apart.
const LEAST_GENERATION: usize = 32;

/// An edit is small if the forest has this many times more items, and more than are built in no time.
const SMALL_EDIT: usize = 8;
const FEW_ITEMS: usize = 256;

/// Every query visits every generation. From this many on, even a small edit merges some.
const MOST_GENERATIONS: usize = 8;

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
    departures: usize,
    build: Build,
    most_in_a_group: usize,
    groups_built: u64,
}

impl Forest {
    pub fn new(build: Build, most_in_a_group: usize) -> Self {
        let (groups, generations, places, arrivals) = Default::default();
        Self { groups, generations, places, arrivals, departures: 0, build, most_in_a_group, groups_built: 0 }
    }

    /// Some may be empty.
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
            group.changed_margins.clear();
            group.is_new = false;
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
                    self.departures += 1;
                }
                self.arrivals.extend((!bounds.is_empty()).then_some(item));
            }
        }
    }

    /// Ends a round of edits, and brings the trees up to date. With `keeps_trees`, it counts as small whatever its size.
    pub fn commit(&mut self, world: &impl Located, keeps_trees: bool) {
        let mut items = std::mem::take(&mut self.arrivals);
        items.sort_unstable();
        items.dedup();
        let end = items.last().map_or(0, |&last| last as usize + 1);
        self.places.resize(self.places.len().max(end), (VACANT, 0));

        let (count, edits) = (count_of(&self.groups), items.len().max(std::mem::take(&mut self.departures)));
        // The GPU's tree over a complete group follows the order of its leaves, which an insertion does not keep.
        let can_insert = self.build == Build::SurfaceArea;
        let is_small = can_insert && count > FEW_ITEMS && (keeps_trees || count > SMALL_EDIT * edits);
        if is_small {
            (0..self.groups.len()).for_each(|group| self.edit_group(group, Group::commit));
            items.retain(|&item| !self.insert(item, world));
        }
        let may_merge = !is_small || (!items.is_empty() && self.generations.len() >= MOST_GENERATIONS);
        if let Some(generation) = self.oldest_spent(items.len()).filter(|_| may_merge) {
            let spent = self.groups.drain(self.generations[generation]..);
            items.extend(spent.flat_map(|group| group.items).filter(|&item| item != VACANT));
            self.generations.truncate(generation);
            // In the order of their numbers, items are read from memory in a row.
            items.sort_unstable();
        }
        if !is_small {
            (0..self.groups.len()).for_each(|group| self.edit_group(group, Group::commit));
        }
        if items.is_empty() {
            return;
        }

        // Room grows geometrically, so a scene that grows a little at a time has few generations.
        let young = self.generations.get(1).map_or(0, |&first| count_of(&self.groups[first..]));
        items.iter().for_each(|&item| self.places[item as usize].0 = VACANT);
        let clusters = clusters(items, self.most_in_a_group, world);
        self.generations.extend((!clusters.is_empty()).then_some(self.groups.len()));
        for cluster in clusters {
            let (own, most) = (cluster.items.len(), self.most_in_a_group);
            let spare = if is_small { (GROWTH * (young + own)).max(FEW_ITEMS) } else { own / SMALL_EDIT };
            let leaves = if can_insert { (own + spare).min(most) } else { own };
            let group = Group::new(self.groups_built, cluster, self.build, leaves, most);
            group.lanes().for_each(|(item, lane)| self.places[item as usize] = (self.groups.len() as u32, lane));
            self.groups.push(group);
            self.groups_built += 1;
        }
    }

    /// Brings the margins up to date with the last commit. It must follow every commit once any item has had a margin.
    pub fn follow_margins(&mut self, margin_of: impl Fn(u32) -> f32) {
        for index in 0..self.groups.len() {
            let Group { changed_leaves, items, .. } = &self.groups[index];
            let lanes = changed_leaves.iter().filter_map(|&leaf| Some(self.place(items[leaf as usize])?.1)).collect();
            self.groups[index].follow_margins(lanes, &margin_of);
        }
    }

    fn edit_group(&mut self, index: usize, edit: impl FnOnce(&mut Group)) {
        let group = &mut self.groups[index];
        edit(group);
        group.moved.drain(..).for_each(|(item, lane)| self.places[item as usize] = (index as u32, lane));
    }

    /// Puts an item in the group that it enlarges least. False if none has room, and an anchor near enough.
    fn insert(&mut self, item: u32, world: &impl Located) -> bool {
        let fit = |(index, group): (usize, &Group)| {
            let bounds = world.bounds(item, group.anchor);
            let is_far = is_blurred(bounds) && bounds.centre().abs().max_element() > 4.0 * group.spread;
            let growth = group.bounds.union(bounds).area() - group.bounds.area();
            (!bounds.is_empty() && !is_far).then_some((growth, index, bounds))
        };
        let roomy = self.groups.iter().enumerate().filter(|(_, group)| group.has_room());
        let best = roomy.filter_map(fit).min_by(|a, b| a.0.total_cmp(&b.0));
        best.map(|(_, group, bounds)| self.edit_group(group, |group| group.insert(item, bounds))).is_some()
    }

    /// The first generation that is to be built anew, with all after it.
    fn oldest_spent(&self, arrivals: usize) -> Option<usize> {
        let (mut younger, mut end, mut spent) = (arrivals, self.groups.len(), None);
        for (generation, &first) in self.generations.iter().enumerate().rev() {
            let vacancies: usize = self.groups[first..end].iter().map(|group| group.vacant_leaves.len()).sum();
            let items = count_of(&self.groups[first..end]);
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

fn count_of(groups: &[Group]) -> usize {
    groups.iter().map(Group::count).sum()
}
