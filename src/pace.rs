//! Long work that can stop anywhere, and go on in a later frame.
//!
//! Such work is an `async fn` that tells a [`Pace`] what it does. Once the pace has run out, that `await` yields. There
//! is no executor and no waker: whoever owns the work gives the pace more, and polls again.
//!
//! Costs are the nanoseconds that a step roughly takes on a server core. No clock is read, so the same query takes the
//! same number of frames on every machine.

use std::cmp::Ordering;
use std::pin::{Pin, pin};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU64};
use std::task::{Context, Poll, Waker};

use crate::stats::Stats;

/// A sort handles this many items between two pauses.
const SORTED_AT_ONCE: usize = 1024;

/// Only one thread uses it at a time. Its counts are atomic so that the work can move between threads.
#[derive(Debug, Default)]
pub(crate) struct Pace {
    left: AtomicI64,
    boxes: AtomicU64,
    primitives: AtomicU64,
}

impl Pace {
    /// Does all of some work now, and adds what it tested to `stats`.
    #[inline]
    pub fn at_once<T>(stats: &mut Stats, work: impl AsyncFnOnce(&Self) -> T) -> T {
        let pace = Self::default();
        let mut work = pin!(work(&pace));
        loop {
            let mut allowance = i64::MAX;
            if let Poll::Ready(done) = pace.resume(work.as_mut(), &mut allowance, stats) {
                return done;
            }
        }
    }

    /// Goes on with work that uses this pace, until it is done or has used up the allowance.
    #[inline]
    pub fn resume<F: Future + ?Sized>(
        &self,
        work: Pin<&mut F>,
        allowance: &mut i64,
        stats: &mut Stats,
    ) -> Poll<F::Output> {
        self.left.store(*allowance, Relaxed);
        let progress = work.poll(&mut Context::from_waker(Waker::noop()));
        *allowance = self.left.load(Relaxed);
        stats.boxes_tested += self.boxes.swap(0, Relaxed);
        stats.primitives_tested += self.primitives.swap(0, Relaxed);
        progress
    }

    #[inline]
    pub fn spend(&self, nanoseconds: usize) -> impl Future<Output = ()> + use<> {
        let left = self.left.load(Relaxed) - nanoseconds as i64;
        self.left.store(left, Relaxed);
        let mut pauses = left < 0;
        std::future::poll_fn(move |_| if std::mem::take(&mut pauses) { Poll::Pending } else { Poll::Ready(()) })
    }

    /// Counts tests for [`Stats`].
    #[inline]
    pub fn count(&self, boxes: usize, primitives: usize) {
        self.boxes.store(self.boxes.load(Relaxed) + boxes as u64, Relaxed);
        self.primitives.store(self.primitives.load(Relaxed) + primitives as u64, Relaxed);
    }

    /// A merge sort, whose first runs are sorted whole.
    pub async fn sort<T: Copy>(&self, items: &mut Vec<T>, compare: impl Fn(&T, &T) -> Ordering) {
        for run in items.chunks_mut(SORTED_AT_ONCE) {
            run.sort_unstable_by(&compare);
            self.spend(run.len() * 60).await;
        }
        let (mut merged, mut length) = (Vec::new(), SORTED_AT_ONCE);
        while length < items.len() {
            merged.reserve_exact(items.len());
            for pair in items.chunks(2 * length) {
                let (mut left, mut right) = pair.split_at(length.min(pair.len()));
                for _ in 0..pair.len() {
                    let takes_right = left.first().is_none_or(|a| right.first().is_some_and(|b| compare(b, a).is_lt()));
                    merged.extend(if takes_right { &mut right } else { &mut left }.split_off_first());
                    self.spend(10 + size_of::<T>() / 4).await;
                }
            }
            std::mem::swap(items, &mut merged);
            merged.clear();
            length *= 2;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sort_goes_on_where_it_stopped() {
        let (rng, pace) = (&mut fastrand::Rng::with_seed(1), Pace::default());
        let mut items: Vec<u32> = (0..5 * SORTED_AT_ONCE + 3).map(|_| rng.u32(..2000)).collect();
        let (mut expected, mut frames) = (items.clone(), 0);
        {
            let mut sort = pin!(pace.sort(&mut items, u32::cmp));
            while pace.resume(sort.as_mut(), &mut 100_000, &mut Stats::default()).is_pending() {
                frames += 1;
            }
        }
        expected.sort_unstable();
        assert!(items == expected && (3..=6).contains(&frames), "{frames} frames");
    }
}
