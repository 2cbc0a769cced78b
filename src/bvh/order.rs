//! Orders leaves so that every aligned run of them is compact in space.

use glam::Vec3A;

use super::WIDTH;
use crate::parallel;

/// Something to be placed in a tree.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Item {
    pub centre: [f32; 3],
    pub id: u32,
}

/// Below this, a second thread costs more than it saves.
const PARALLEL_ITEMS: usize = 1 << 13;

/// Orders the items that will stand at the positions from `first` on.
///
/// Each step parts them along their longest axis at the best-aligned position, so that no node straddles the cut.
pub(crate) fn sort(items: &mut [Item], first: usize) {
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
