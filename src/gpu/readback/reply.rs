//! What came back for each probe of an encode.

use std::ops::Range;
use std::sync::Arc;

use super::header::{Results, RetryCause};
use super::records::{Entry, Records};
use crate::gpu::encode::RECORD_QUEUE;
use crate::rules::{Candidate, Reach};
use crate::scene::Snapshot;

/// What decoding a record costs, as a [`Pace`](crate::pace::Pace) counts.
const NANOSECONDS_A_RECORD: i64 = 110;

/// An encode's records, which are decoded a few thousand at a time.
#[derive(Debug)]
pub(crate) struct Readback {
    /// The words of the records that are still to be decoded.
    pub unread: Range<u32>,
    /// What has been decoded for each probe.
    replies: Vec<Reply>,
    /// Each probe for which the reduction elected a hit, with that object's slot, until a record of it has come.
    winners: Vec<(usize, u32)>,
}

impl Readback {
    pub fn new(results: &Results<'_>) -> Self {
        let replies = results.reaches().map(|reach| Reply { runs: Vec::new(), reach }).collect();
        Self { unread: 0..results.counts().0[RECORD_QUEUE], replies, winners: results.winners().collect() }
    }

    /// Takes some words from the start of `unread` on, and returns what that cost. They hold a whole record if any is left.
    pub fn decode(&mut self, scene: &Snapshot, words: &[u32]) -> i64 {
        let (records, used) = Records::decode(scene.clone(), &words[..words.len().min(self.unread.len())]);
        self.unread.start = if used == 0 { self.unread.end } else { self.unread.start + used as u32 };
        let is_present =
            |probe, slot| records.entries[records.of_probe(probe)].iter().any(|one| one.instance().0 == slot);
        self.winners.retain(|&(probe, slot)| !is_present(probe, slot));
        let records = Arc::new(records);
        for (probe, reply) in self.replies.iter_mut().enumerate() {
            let range = records.of_probe(probe);
            reply.runs.extend((!range.is_empty()).then(|| RecordRun { records: Arc::clone(&records), range }));
        }
        NANOSECONDS_A_RECORD * records.entries.len() as i64
    }

    /// Once all is decoded, the object that the reduction elected must be among the records, or the driver has lost one.
    pub fn checked(self) -> Result<Self, RetryCause> {
        if self.winners.is_empty() { Ok(self) } else { Err(RetryCause::WinnerMissing) }
    }

    pub fn take_reply(&mut self, probe: usize) -> Reply {
        let Reply { runs, reach } = &mut self.replies[probe];
        Reply { runs: std::mem::take(runs), reach: *reach }
    }
}

/// What came back for one probe.
#[derive(Clone, Debug)]
pub(crate) struct Reply {
    pub runs: Vec<RecordRun>,
    /// For a cone or, the first of them, for a ball.
    pub reach: Reach,
}

/// Some entries of one probe, in order.
#[derive(Clone, Debug)]
pub(crate) struct RecordRun {
    pub records: Arc<Records>,
    pub range: Range<usize>,
}

impl RecordRun {
    pub fn entries(&self) -> &[Entry] {
        &self.records.entries[self.range.clone()]
    }
}

impl Reply {
    /// Adds what the same probe found in another shard.
    pub fn merge(&mut self, other: Self) {
        self.runs.extend(other.runs);
        self.reach = std::array::from_fn(|class| self.reach[class].min(other.reach[class]));
    }

    pub fn count(&self) -> usize {
        self.runs.iter().map(|run| run.range.len()).sum()
    }

    pub fn candidates(&self) -> Candidates<'_> {
        Candidates { runs: &self.runs, next: 0 }
    }
}

/// Written out because paced work holds it across a pause, and closures would keep that work from being `Send`.
#[derive(Default)]
pub(crate) struct Candidates<'a> {
    runs: &'a [RecordRun],
    next: usize,
}

impl<'a> Iterator for Candidates<'a> {
    type Item = Candidate<'a>;

    #[inline]
    fn next(&mut self) -> Option<Candidate<'a>> {
        loop {
            let (run, rest) = self.runs.split_first()?;
            let Some(entry) = run.entries().get(self.next) else {
                *self = Self { runs: rest, next: 0 };
                continue;
            };
            self.next += 1;
            if let Some(candidate) = run.records.candidate(entry) {
                return Some(candidate);
            }
        }
    }
}
