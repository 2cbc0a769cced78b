//! Sizes the queues of an encode, and lays out the two buffers that its passes write.
//!
//! ```text
//! atomics   best hits | header | probe states | notes
//! work      records | horizons | queues of items | candidates
//! ```
//!
//! The best hits in use, the header, the states and the records are read back, in that order. A *note* is what a region
//! knows of an instance, and a *horizon* is the distance of the nearest sure hit that a batch's ray has so far.
//! Before the queries start, sorts use the work buffer for their keys.

use std::ops::Range;

use crate::bvh::MOST_HEIGHT;
use crate::gpu::shader::constants::{KEY_WORDS, MOST_PROBES, STATE_WORDS};
use crate::gpu::shader::records::{Header, QUEUES, Queue, Record};

/// The queues, in the order in which they fill. Each pass of culling reads one and writes the next.
pub(crate) const INSTANCE_QUEUES: Range<usize> = 0..MOST_HEIGHT.div_ceil(2) - 1;
pub(crate) const MESH_QUEUES: Range<usize> = INSTANCE_QUEUES.end..INSTANCE_QUEUES.end + MOST_HEIGHT.div_ceil(2);
pub(crate) const LEAF_QUEUE: usize = MESH_QUEUES.end;
pub(crate) const CANDIDATE_QUEUE: usize = LEAF_QUEUE + 1;
/// Counted in words, since records differ in length.
pub(crate) const RECORD_QUEUE: usize = CANDIDATE_QUEUE + 1;
const _: () = assert!(RECORD_QUEUE + 1 == QUEUES);

const ITEM_WORDS: u32 = 5;
const BEST_WORDS: u32 = 2 * MOST_PROBES;

/// A number of entries for each queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct QueueSizes(pub [u32; QUEUES]);

impl QueueSizes {
    pub fn max(self, other: Self) -> Self {
        Self(std::array::from_fn(|queue| self.0[queue].max(other.0[queue])))
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self(self.0.map(|count| (f64::from(count) * factor) as u32))
    }

    /// The most candidates that a probe of the quick track is given room for.
    pub const QUICK_CANDIDATES: u32 = 2048;

    /// Whether they are too large for the quick track.
    pub fn is_bulk(self) -> bool {
        self.0[CANDIDATE_QUEUE] > Self::QUICK_CANDIDATES
    }

    /// Roughly, the words that they take.
    pub fn words(self) -> u64 {
        let (items, rest) = self.0.split_at(CANDIDATE_QUEUE);
        let items: u64 = items.iter().map(|&items| u64::from(items)).sum();
        u64::from(ITEM_WORDS) * items + u64::from(KEY_WORDS + Record::WORDS) * u64::from(rest[0]) + u64::from(rest[1])
    }

    /// What plain picks need, before anything has been learnt of the scene.
    pub fn usual(FixedSizes { probes, rays, record_words, .. }: FixedSizes) -> Self {
        let mut sizes = [96 + 32 * probes; QUEUES];
        sizes[CANDIDATE_QUEUE] = 48 + 16 * probes;
        sizes[RECORD_QUEUE] = (24 + 8 * probes + rays + rays / 4) * record_words;
        Self(sizes)
    }

    /// The sizes that these counts would have reached if no queue had overflowed. An item that was dropped had no
    /// children, so each later queue is scaled up by the share that was lost before it.
    pub fn extrapolated(self, capacities: Self) -> Self {
        let mut factor = 1.0;
        Self(std::array::from_fn(|queue| {
            let count = f64::from(self.0[queue]) * factor;
            factor *= (f64::from(self.0[queue]) / f64::from(capacities.0[queue].max(1))).max(1.0);
            count as u32
        }))
    }
}

/// What is known of an encode's needs before it runs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FixedSizes {
    pub probes: u32,
    pub note_words: u32,
    /// The rays of all batches.
    pub rays: u32,
    /// The longest record.
    pub record_words: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct WorkLayout {
    pub fixed: FixedSizes,
    pub queues: [Queue; QUEUES],
    pub work_words: u32,
}

impl WorkLayout {
    /// Gives each queue what it `needs`, and as much of what is `hoped` for as fits. `None` if even the needs do not.
    pub fn new(fixed: FixedSizes, needs: QueueSizes, hoped: QueueSizes, most_words: u32) -> Option<Self> {
        let mut entry_words = [ITEM_WORDS; QUEUES];
        (entry_words[CANDIDATE_QUEUE], entry_words[RECORD_QUEUE]) = (KEY_WORDS + fixed.record_words, 1);
        let words_of = |sizes: QueueSizes| {
            sizes.0.iter().zip(entry_words).map(|(&entries, words)| u64::from(entries) * u64::from(words)).sum::<u64>()
        };

        let needs = needs.max(QueueSizes([Record::WORDS; QUEUES]));
        let atomic_words =
            u64::from(BEST_WORDS + Header::WORDS + fixed.probes * STATE_WORDS) + u64::from(fixed.note_words);
        let spare = u64::from(most_words).checked_sub(atomic_words + u64::from(fixed.rays) + words_of(needs))?;
        let extra = QueueSizes(std::array::from_fn(|queue| hoped.0[queue].saturating_sub(needs.0[queue])));
        let extra = extra.scaled((spare as f64 / words_of(extra).max(1) as f64).min(1.0));

        let mut queues: [Queue; QUEUES] = std::array::from_fn(|queue| Queue {
            address: 0,
            capacity: needs.0[queue] + extra.0[queue],
            counter: queue as u32,
            entry_words: entry_words[queue],
        });
        let mut work_words = queues[RECORD_QUEUE].capacity + fixed.rays;
        for queue in &mut queues[..RECORD_QUEUE] {
            queue.address = work_words;
            work_words += queue.capacity * queue.entry_words;
        }
        Some(Self { fixed, queues, work_words })
    }

    pub fn capacities(&self) -> QueueSizes {
        QueueSizes(self.queues.map(|queue| queue.capacity))
    }

    /// The words of the atomics that are written before the first pass, and read back after the last.
    pub fn results(&self) -> Range<u32> {
        BEST_WORDS - 2 * self.fixed.probes..BEST_WORDS + Header::WORDS + self.fixed.probes * STATE_WORDS
    }

    pub fn header(&self) -> u32 {
        self.results().start + 2 * self.fixed.probes
    }

    /// The words of the atomics that are cleared. They end the buffer.
    pub fn notes(&self) -> Range<u32> {
        self.results().end..self.results().end + self.fixed.note_words
    }

    /// The words of the records. They start the work buffer, and the horizons follow them.
    pub fn record_words(&self) -> u32 {
        self.queues[RECORD_QUEUE].capacity
    }

    pub fn readback_words(&self) -> u32 {
        self.results().len() as u32 + self.record_words()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn queues_get_their_needs_and_neither_overlap_nor_outgrow_a_binding(
            (probes, note_words, rays, record_words) in (0..1024_u32, 0..3000_u32, 0..3000_u32, 6..28_u32),
            needs in prop::array::uniform12(0..600_u32),
            hoped in prop::array::uniform12(prop_oneof![0..2000_u32, any::<u32>()]),
            most_words in 1_u32 << 14..1 << 17,
        ) {
            let fixed = FixedSizes { probes, note_words, rays, record_words };
            let Some(layout) = WorkLayout::new(fixed, QueueSizes(needs), QueueSizes(hoped), most_words) else {
                prop_assert!(WorkLayout::new(fixed, QueueSizes(needs), QueueSizes::default(), most_words).is_none());
                return Ok(());
            };
            prop_assert_eq!(layout.capacities().max(QueueSizes(needs)), layout.capacities());
            prop_assert!(layout.notes().end + layout.work_words <= most_words);
            let queues = layout.queues.map(|queue| (queue.address, queue.capacity * queue.entry_words));
            let mut ranges = [&queues[..], &[(layout.record_words(), rays), (layout.work_words, 0)]].concat();
            ranges.sort_unstable();
            prop_assert!(ranges.windows(2).all(|pair| pair[0].0 + pair[0].1 <= pair[1].0));
        }
    }
}
