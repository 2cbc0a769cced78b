//! Parts items into clusters, each with an *anchor* amid it that its boxes count from.
//!
//! An f32 box is padded by a millionth of its distance from the anchor. So a crowd of small items far from the others
//! would all overlap, unless it has an anchor of its own.

use glam::DVec3;

use crate::math::{Aabb, ROUNDING_32};
use crate::parallel;

/// From this many items on, their boxes are worth a second thread.
const PARALLEL_ITEMS: usize = 1 << 13;

/// The items that stand for all, in finding an anchor or a crowd.
const SAMPLE: usize = 256;

/// Every query visits every cluster, so only large crowds get one, and only so many.
const LEAST_CROWD: usize = 16;
const MOST_CROWDS: usize = 16;

/// A crowd's radius, as a share of its distance.
const CROWD_RADIUS: f32 = 1.0 / 1024.0;

/// Where items stand in the world.
pub(crate) trait Located: Sync {
    fn centre(&self, item: u32) -> DVec3;

    /// Counted from an anchor. Empty for an item that is to stand in no tree.
    fn bounds(&self, item: u32, anchor: DVec3) -> Aabb;
}

pub(super) struct Cluster {
    pub anchor: DVec3,
    pub items: Vec<(u32, Aabb)>,
}

/// No cluster is empty, or has more than `most` items.
pub(super) fn clusters(items: Vec<u32>, most: usize, world: &impl Located) -> Vec<Cluster> {
    let (mut waiting, mut crowds, mut done) = (vec![items], 0, Vec::new());
    while let Some(items) = waiting.pop() {
        let mut cluster = Cluster::new(&items, world);
        while crowds < MOST_CROWDS
            && let Some(crowd) = cluster.take_crowd()
        {
            waiting.push(crowd);
            crowds += 1;
        }
        cluster.divide(most, &mut done);
    }
    done
}

impl Cluster {
    fn new(items: &[u32], world: &impl Located) -> Self {
        let mut centres: Vec<DVec3> = sample(items).map(|&item| world.centre(item)).collect();
        let anchor = DVec3::from_array([0, 1, 2].map(|axis| {
            centres.sort_unstable_by(|a, b| a[axis].total_cmp(&b[axis]));
            centres.get(centres.len() / 2).map_or(0.0, |median| median[axis])
        }));
        let mut items = parallel::map(items.len(), PARALLEL_ITEMS, |i| (items[i], world.bounds(items[i], anchor)));
        items.retain(|item| !item.1.is_empty());
        Self { anchor, items }
    }

    /// The median distance of its items from the anchor.
    pub fn spread(&self) -> f32 {
        let mut distances: Vec<f32> = sample(&self.items).map(|item| item.1.centre().abs().max_element()).collect();
        distances.sort_unstable_by(f32::total_cmp);
        distances.get(distances.len() / 2).copied().unwrap_or(0.0)
    }

    /// Takes out the largest crowd of blurred items.
    fn take_crowd(&mut self) -> Option<Vec<u32>> {
        let blurred: Vec<Aabb> = self.items.iter().map(|item| item.1).filter(|&bounds| is_blurred(bounds)).collect();
        let is_near = |seed: Aabb, other: Aabb| {
            (other.centre() - seed.centre()).abs().max_element() <= CROWD_RADIUS * seed.centre().abs().max_element()
        };
        let crowding = |&&seed: &&Aabb| sample(&blurred).filter(|&&other| is_near(seed, other)).count();
        let &seed = sample(&blurred).max_by_key(crowding)?;
        let is_crowd = blurred.iter().filter(|&&other| is_near(seed, other)).count() >= LEAST_CROWD;
        is_crowd.then(|| self.items.extract_if(.., |item| is_near(seed, item.1)).map(|item| item.0).collect())
    }

    /// Halves it along its longest axis until the parts are small enough.
    fn divide(mut self, most: usize, parts: &mut Vec<Self>) {
        if self.items.len() <= most {
            return parts.extend((!self.items.is_empty()).then_some(self));
        }
        let centres: Aabb = self.items.iter().map(|item| Aabb::point(item.1.centre())).collect();
        let (axis, half) = (centres.centre_and_half().1.max_position(), self.items.len() / 2);
        self.items.select_nth_unstable_by(half, |a, b| a.1.centre()[axis].total_cmp(&b.1.centre()[axis]));
        Self { anchor: self.anchor, items: self.items.split_off(half) }.divide(most, parts);
        self.divide(most, parts);
    }
}

/// Whether an eighth of a box, or more, is padding.
#[inline]
pub(super) fn is_blurred(bounds: Aabb) -> bool {
    (bounds.max - bounds.min).max_element() < 16.0 * ROUNDING_32 * bounds.centre().abs().max_element()
}

/// The step is odd, so that it takes from both of two kinds that alternate.
fn sample<T>(all: &[T]) -> impl Iterator<Item = &T> {
    all.iter().step_by((all.len() / SAMPLE) | 1)
}
