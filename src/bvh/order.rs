//! Orders the leaves of a complete tree, so that every aligned run of them is compact in space.

use glam::Vec3A;

use super::{CompleteTree, Tree, VACANT, WIDTH};
use crate::math::Aabb;
use crate::parallel;

/// Something to be placed in a tree.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Item {
    centre: [f32; 3],
    pub(super) id: u32,
}

impl Item {
    #[inline]
    pub fn new(id: u32, bounds: Aabb) -> Self {
        let centre = bounds.centre();
        Self { centre: if centre.is_finite() { centre.into() } else { [0.0; 3] }, id }
    }
}

/// Below this, a second thread costs more than it saves.
const PARALLEL_ITEMS: usize = 1 << 13;

/// A complete tree of empty boxes for these items, and the ids in each of its leaves. The last may end in [`VACANT`].
pub(crate) fn by_median(items: &mut [Item]) -> (Tree, Vec<[u32; WIDTH]>) {
    sort(items, 0);
    let ids = |leaf: &[Item]| std::array::from_fn(|lane| leaf.get(lane).map_or(VACANT, |item| item.id));
    (CompleteTree::new(items.len().div_ceil(WIDTH)).into_tree(), items.chunks(WIDTH).map(ids).collect())
}

/// Orders the items that will stand at the positions from `first` on.
///
/// Each step parts them along their longest axis at the best-aligned position, so that no node straddles the cut.
pub(super) fn sort(items: &mut [Item], first: usize) {
    let Some(last) = (first + items.len()).checked_sub(1).filter(|last| last / WIDTH > first / WIDTH) else { return };
    let cut = last >> (first ^ last).ilog2() << (first ^ last).ilog2();

    let (min, max) = items
        .iter()
        .fold((Vec3A::MAX, Vec3A::MIN), |(min, max), item| (min.min(item.centre.into()), max.max(item.centre.into())));
    let axis = (max - min).max_position();
    items.select_nth_unstable_by(cut - first, |a, b| a.centre[axis].total_cmp(&b.centre[axis]));

    let worth_a_thread = items.len() > PARALLEL_ITEMS;
    let (low, high) = items.split_at_mut(cut - first);
    if worth_a_thread {
        parallel::join(|| sort(low, first), || sort(high, cut));
    } else {
        sort(low, first);
        sort(high, cut);
    }
}
