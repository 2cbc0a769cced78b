//! Has the GPU sort host data, which may lie in any order, so that the trees over it are good.
//!
//! A sort costs many refits. So it waits until the data has come to rest, or many rays are to meet it. The GPU itself then
//! tells whether the boxes have grown enough since the last one, since an answer from the CPU would come a frame late.

use std::collections::{BTreeMap, BTreeSet};

use super::memory::Block;
use super::store::Store;
use crate::error::Result;
use crate::gpu::encode::{Bindings, Commands, Pool, Runs};
use crate::gpu::shader::Kernel;
use crate::gpu::shader::constants::{KEEP_LOOSENESS, KEEP_ORDER, MEASURE, MERGE, SORT_SHARE};
use crate::gpu::shader::records::{Looseness, Params, SortKey, Sorting};

/// Up to this many primitives or instances, order gains little.
const MOST_UNSORTED: usize = 64;

/// The words of its tree's page that the order of so many takes.
pub(super) fn order_words(count: usize) -> usize {
    if count > MOST_UNSORTED { count } else { 0 }
}

/// A piece or a group of host data, as a sort sees it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sortable {
    sorting: Sorting,
    /// The step that makes its keys, and what that reads.
    keying: (u32, Bindings),
}

impl Sortable {
    /// `None` for data that is too small. The block that it adds is the caller's to free.
    pub fn new(
        store: &mut Store,
        blocks: &mut Vec<Block>,
        sorting: Sorting,
        keying: (u32, Bindings),
    ) -> Result<Option<Self>> {
        if order_words(sorting.count as usize) == 0 {
            return Ok(None);
        }
        let looseness = store.memory.allocate(Pool::Tables, Looseness::WORDS as usize)?;
        blocks.push(looseness);
        Ok(Some(Self { sorting: Sorting { looseness: looseness.address, ..sorting }, keying }))
    }

    fn key_words(&self) -> u32 {
        2 * SortKey::WORDS * self.sorting.count
    }
}

/// The slots whose host data has changed since the GPU last looked at its order.
#[derive(Debug, Default)]
pub(super) struct Unsorted {
    at_rest: BTreeSet<u32>,
    /// In the frame at hand.
    changed: BTreeSet<u32>,
}

impl Unsorted {
    /// Static data counts as at rest when it first comes.
    pub fn note(&mut self, slot: u32, is_at_rest: bool) {
        if is_at_rest {
            self.at_rest.insert(slot);
        } else {
            self.at_rest.remove(&slot);
            self.changed.insert(slot);
        }
    }

    pub fn begin_frame(&mut self) {
        self.at_rest.append(&mut self.changed);
    }

    /// The slots that an encode is to sort.
    pub fn take_due(&mut self, has_many_rays: bool) -> BTreeSet<u32> {
        let mut due = std::mem::take(&mut self.at_rest);
        if has_many_rays {
            due.append(&mut self.changed);
        }
        due
    }
}

/// The sorts of one encode, each with the address of its record in the upload.
#[derive(Default)]
pub(super) struct Sorts {
    all: Vec<(Sortable, u32)>,
    /// The most words of the work buffer that they use at once.
    pub work_words: u32,
}

impl Sorts {
    /// Dispatches all but the last step. The data must be fitted before this, and again after it.
    pub fn begin(commands: &mut Commands, sortables: Vec<Sortable>) -> Self {
        // Those whose keys fit the work buffer together share their dispatches.
        let room = sortables.iter().map(Sortable::key_words).fold(commands.limits.page_words / 16, u32::max);
        let (mut sorts, mut keys) = (Self::default(), 0);
        for mut one in sortables {
            one.sorting.keys = if keys + one.key_words() > room { 0 } else { keys };
            keys = one.sorting.keys + one.key_words();
            sorts.work_words = sorts.work_words.max(keys);
            sorts.all.push((one, commands.push(&[one.sorting])));
        }
        dispatch(commands, &sorts.all, 0, |one| (MEASURE, own_page(one), 1));
        for together in sorts.all.chunk_by(|_, next| next.0.sorting.keys > 0) {
            let shares = |one: &Sortable| one.sorting.count.div_ceil(SORT_SHARE);
            let rounds = together.iter().map(|one| one.0.sorting.count.next_power_of_two().ilog2()).max().unwrap_or(0);
            dispatch(commands, together, 0, |one| (one.keying.0, one.keying.1, shares(one)));
            for round in 0..rounds {
                dispatch(commands, together, round, |one| (MERGE, Bindings::default(), shares(one)));
            }
            dispatch(commands, together, rounds, |one| (KEEP_ORDER, own_page(one), shares(one)));
        }
        sorts
    }

    pub fn end(&self, commands: &mut Commands) {
        dispatch(commands, &self.all, 0, |one| (KEEP_LOOSENESS, own_page(one), 1));
    }
}

fn own_page(one: &Sortable) -> Bindings {
    Bindings { page: one.keying.1.page, ..Bindings::default() }
}

/// `step` gives the step that a sort takes, its bindings and its threads.
fn dispatch(
    commands: &mut Commands,
    sorts: &[(Sortable, u32)],
    level: u32,
    step: impl Fn(&Sortable) -> (u32, Bindings, u32),
) {
    let mut passes = BTreeMap::<_, Runs>::new();
    for (one, address) in sorts {
        let (step, bindings, threads) = step(one);
        passes.entry((step, bindings)).or_default().add(threads, *address, 0);
    }
    for ((flags, bindings), runs) in passes {
        let params = runs.upload(commands, Params { flags, level, ..Params::default() });
        commands.dispatch(Kernel::Sort, bindings, params, runs.threads, 1);
    }
}
