//! A list that is plain until a few of its items are edited, and from then on is cheap to clone and to edit again.

use std::borrow::Cow;
use std::ops::{Index, IndexMut, Range};
use std::sync::Arc;

use crate::shared_vec::SharedVec;

/// Items are patched in runs of one length, and read a run at a time at most.
#[derive(Clone, Debug)]
pub(crate) struct Patchable<T> {
    /// Empty while there are patches, so that a read's own check of its bounds is all that a plain list pays.
    plain: Vec<T>,
    patches: Option<Box<Patches<T>>>,
}

#[derive(Clone, Debug)]
struct Patches<T> {
    base: Arc<Vec<T>>,
    run: usize,
    runs: SharedVec<Option<Arc<[T]>>>,
    patched_runs: usize,
}

impl<T> From<Vec<T>> for Patchable<T> {
    fn from(plain: Vec<T>) -> Self {
        Self { plain, patches: None }
    }
}

impl<T: Clone> Patchable<T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.patches.as_ref().map_or(self.plain.len(), |patches| patches.base.len())
    }

    /// All items, or none while there are patches.
    #[inline(always)]
    pub fn plain(&self) -> &[T] {
        &self.plain
    }

    /// Some items of one run.
    #[inline(always)]
    pub fn get(&self, range: Range<usize>) -> &[T] {
        self.plain.get(range.clone()).unwrap_or_else(|| self.get_patched(range))
    }

    #[cold]
    fn get_patched(&self, range: Range<usize>) -> &[T] {
        let Some(Patches { base, run, runs, .. }) = self.patches.as_deref() else { return &self.plain[range] };
        match runs.get((range.start / run) as u32) {
            Some(Some(patch)) => &patch[range.start % run..][..range.len()],
            _ => &base[range],
        }
    }

    /// A run of this length, to edit. Each call must give the same length.
    pub fn patch(&mut self, index: usize, run: usize, revision: u64) -> &mut [T] {
        let Patches { base, runs, patched_runs, .. } = &mut **self.patches.get_or_insert_with(|| {
            let base = Arc::new(std::mem::take(&mut self.plain));
            Box::new(Patches { base, run, runs: SharedVec::default(), patched_runs: 0 })
        });
        Arc::make_mut(runs.edit(index as u32, revision).get_or_insert_with(|| {
            *patched_runs += 1;
            base[index * run..base.len().min((index + 1) * run)].into()
        }))
    }

    /// The runs that were patched after a revision, in order.
    pub fn patched_since(&self, revision: u64) -> impl Iterator<Item = (usize, &[T])> {
        let runs = self.patches.iter().flat_map(move |patches| patches.runs.changed_since(revision));
        runs.filter_map(|(index, patch)| Some((index as usize, patch.as_deref()?)))
    }

    pub fn whole(&self) -> Cow<'_, [T]> {
        let Some(Patches { base, run, .. }) = self.patches.as_deref() else { return Cow::Borrowed(&self.plain) };
        let mut whole = base.to_vec();
        self.patched_since(0).for_each(|(index, patch)| whole[index * run..][..patch.len()].clone_from_slice(patch));
        Cow::Owned(whole)
    }

    /// Makes it plain again.
    #[inline]
    pub fn whole_mut(&mut self) -> &mut Vec<T> {
        if self.patches.is_some() {
            *self = self.whole().into_owned().into();
        }
        &mut self.plain
    }

    pub fn memory(&self) -> usize {
        size_of::<T>() * (self.len() + self.patches.as_ref().map_or(0, |patches| patches.patched_runs * patches.run))
    }
}

impl<T: Clone> Index<usize> for Patchable<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: usize) -> &T {
        self.plain.get(index).unwrap_or_else(|| &self.get_patched(index..index + 1)[0])
    }
}

impl<T: Clone> IndexMut<usize> for Patchable<T> {
    #[inline(always)]
    fn index_mut(&mut self, index: usize) -> &mut T {
        if index < self.plain.len() { &mut self.plain[index] } else { &mut self.whole_mut()[index] }
    }
}
