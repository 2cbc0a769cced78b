//! Sizes the queues of an encode, and lays out its work buffer.

use std::ops::Range;

use super::layout::{HEADER_COUNTERS, HEADER_WORDS, MOST_PROBES, Record, STATE_WORDS};

/// The queues, in the order in which they fill. Each pass of culling reads one and writes the next.
pub(crate) const INSTANCE_QUEUES: Range<usize> = 0..2;
pub(crate) const MESH_QUEUES: Range<usize> = 2..5;
pub(crate) const LEAF_QUEUE: usize = 5;
pub(crate) const CANDIDATES: usize = 6;
/// Counted in words, since records differ in length.
pub(crate) const RECORDS: usize = 7;
const QUEUES: usize = 8;

const ITEM_WORDS: u32 = 5;
/// The atomics of the reduction stand before the words.
pub(crate) const BEST_WORDS: u32 = 2 * MOST_PROBES;

/// A number of entries for each queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts(pub [u32; QUEUES]);

impl Counts {
    pub fn max(self, other: Self) -> Self {
        Self(std::array::from_fn(|queue| self.0[queue].max(other.0[queue])))
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self(self.0.map(|count| (f64::from(count) * factor) as u32))
    }

    /// What plain picks need, before anything has been learnt of the scene.
    pub fn usual(probes: u32, rays: u32, record_words: u32) -> Self {
        let mut counts = [96 + 32 * probes; QUEUES];
        counts[CANDIDATES] = 48 + 16 * probes;
        counts[RECORDS] = (24 + 8 * probes + rays + rays / 4) * record_words;
        Self(counts)
    }

    /// The counts that a run would have reached if no queue had overflowed: a guess, since what was lost had no children.
    pub fn extrapolated(self, capacities: Self) -> Self {
        let mut factor = 1.0;
        Self(std::array::from_fn(|queue| {
            let count = f64::from(self.0[queue]) * factor;
            factor *= (f64::from(self.0[queue]) / f64::from(capacities.0[queue].max(1))).max(1.0);
            count as u32
        }))
    }
}

/// Where everything stands in `Work::words`: the header, the probes' states and the records, which are read back, and
/// then the marks, the horizons and the other queues.
#[derive(Clone, Debug)]
pub(crate) struct Room {
    pub probes: u32,
    pub capacities: Counts,
    pub marks: Range<u32>,
    pub horizons: u32,
    pub words: u32,
    addresses: [u32; QUEUES],
    entry_words: [u32; QUEUES],
}

/// The parts of the work buffer whose size is known beforehand.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fixed {
    pub probes: u32,
    pub marks: u32,
    pub rays: u32,
    /// The longest record.
    pub record_words: u32,
}

impl Room {
    /// Gives each queue what it `needs`, and as much of what is `hoped` for as fits. `None` if even the needs do not.
    pub fn new(fixed: Fixed, needs: Counts, hoped: Counts, most_words: u32) -> Option<Self> {
        let mut entry_words = [ITEM_WORDS; QUEUES];
        (entry_words[CANDIDATES], entry_words[RECORDS]) = (2 + fixed.record_words, 1);
        let size = |counts: Counts| {
            counts.0.iter().zip(entry_words).map(|(&n, words)| u64::from(n) * u64::from(words)).sum::<u64>()
        };

        let start = HEADER_WORDS + fixed.probes * STATE_WORDS;
        let needs = needs.max(Counts([Record::WORDS; QUEUES]));
        let taken = u64::from(BEST_WORDS + start + fixed.rays) + u64::from(fixed.marks) + size(needs);
        let spare = u64::from(most_words).checked_sub(taken)?;
        let extra = Counts(std::array::from_fn(|queue| hoped.0[queue].saturating_sub(needs.0[queue])));
        let extra = extra.scaled((spare as f64 / size(extra).max(1) as f64).min(1.0));
        let capacities = Counts(std::array::from_fn(|queue| needs.0[queue] + extra.0[queue]));

        let marks = start + capacities.0[RECORDS]..start + capacities.0[RECORDS] + fixed.marks;
        let (mut addresses, mut words) = ([start; QUEUES], marks.end + fixed.rays);
        for queue in 0..RECORDS {
            addresses[queue] = words;
            words += capacities.0[queue] * entry_words[queue];
        }
        Some(Self { probes: fixed.probes, capacities, horizons: marks.end, marks, words, addresses, entry_words })
    }

    /// A queue as the shaders take it.
    pub fn queue(&self, queue: usize) -> [u32; 4] {
        [self.addresses[queue], self.capacities.0[queue], HEADER_COUNTERS + queue as u32, self.entry_words[queue]]
    }

    /// The words of the whole buffer that are read back.
    pub fn readback(&self) -> Range<u32> {
        BEST_WORDS - 2 * self.probes..BEST_WORDS + self.marks.start
    }

    /// The entries that each queue was asked to hold, from the header that came back.
    pub fn counts(header: &[u32]) -> Counts {
        Counts(std::array::from_fn(|queue| header[HEADER_COUNTERS as usize + queue]))
    }
}
