//! The encodes that are on their way, and what is learnt from those that come back.

use std::collections::BTreeMap;

use super::header::{Results, RetryCause};
use crate::error::Error;
use crate::gpu::encode::{QueueSizes, Track, WorkLayout};
use crate::scene::Snapshot;

/// While this many encodes are in flight, requests wait.
const MOST_IN_FLIGHT: u32 = 16;

/// The most words of queues that an encode gets because of earlier ones.
const MOST_LEARNT_WORDS: f64 = (1 << 21) as f64;

/// All that is needed to read an encode's results.
pub(crate) struct Encode {
    pub sequence: u32,
    /// Which set of per-encode buffers it has.
    pub buffer_set: usize,
    pub scene: Snapshot,
    /// Whether all the scene's meshes had arrived.
    pub complete: bool,
    pub layout: WorkLayout,
    pub track: Track,
    /// A bit for each kind of probe in it.
    pub kinds: u32,
    pub epoch: u32,
    /// The edit that the GPU's scene must have reached, and whether this encode carries it.
    pub serial: u32,
    pub has_edits: bool,
}

#[derive(Default)]
pub(crate) struct InFlight {
    /// A bit for each buffer set that is in use.
    busy: u32,
    /// What the queues lately held, for each track and mix of probe kinds.
    recent: BTreeMap<(Track, u32), QueueSizes>,
    /// The last copy of the scene that is known to have missed an edit.
    pub broken_epoch: u32,
    /// The last copy in which an encode ran out of turn, or on a page with no storage. No result from it can be trusted.
    tainted_epoch: u32,
    /// The driver has cut a loop short. It stays set.
    pub cuts_loops: bool,
}

impl InFlight {
    pub fn count(&self) -> u32 {
        self.busy.count_ones()
    }

    pub fn free_buffer_set(&self) -> Option<usize> {
        (self.busy.trailing_ones() < MOST_IN_FLIGHT).then_some(self.busy.trailing_ones() as usize)
    }

    pub fn begin(&mut self, encode: &Encode) {
        self.busy |= 1 << encode.buffer_set;
    }

    pub fn end(&mut self, encode: &Encode) {
        self.busy &= !(1 << encode.buffer_set);
    }

    /// Notes that an encode will never run.
    pub fn skip(&mut self, encode: &Encode) {
        if encode.has_edits {
            self.broken_epoch = self.broken_epoch.max(encode.epoch);
        }
    }

    pub fn recent_sizes(&self, track: Track, kinds: u32) -> QueueSizes {
        self.recent.get(&(track, kinds)).copied().unwrap_or_default()
    }

    pub fn forget_sizes(&mut self) {
        self.recent.clear();
    }

    /// Whether the encode ran, and on the scene that it was planned for.
    pub fn check_run(&mut self, encode: &Encode, results: &Results<'_>) -> Result<(), RetryCause> {
        if results.header.sequence != encode.sequence {
            self.skip(encode);
            return Err(RetryCause::NeverRan);
        }
        let is_allocated = results.header.allocated == encode.sequence;
        if results.header.serial != encode.serial || !is_allocated {
            self.tainted_epoch = self.tainted_epoch.max(encode.epoch);
        }
        if encode.epoch <= self.tainted_epoch {
            self.broken_epoch = self.broken_epoch.max(encode.epoch);
            let full = || RetryCause::Allocation(Error::OutOfMemory("the scene's buffers".into()));
            return Err(if is_allocated { RetryCause::MissedUpload } else { full() });
        }
        Ok(())
    }

    /// Whether an encode that ran did all its work. The next ones size their queues by what this one needed.
    pub fn check_work(&mut self, encode: &Encode, results: &Results<'_>) -> Result<(), RetryCause> {
        let (counts, capacities) = (results.counts(), encode.layout.capacities());
        let recent = self.recent.entry((encode.track, encode.kinds)).or_default();
        // Past a point, queues that the next request may not need cost more than a retry would.
        let likely = counts.extrapolated(capacities);
        *recent = recent.scaled(0.95).max(likely.scaled((MOST_LEARNT_WORDS / likely.words() as f64).min(1.0)));
        if results.header.loops_cut.0 != 0 {
            self.cuts_loops = true;
            return Err(RetryCause::LoopCut);
        }
        if counts.max(capacities) == capacities { Ok(()) } else { Err(RetryCause::Overflow(counts)) }
    }
}
