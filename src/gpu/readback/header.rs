//! The words that stand before the records: how each encode starts them, and what they tell once it has run.

use crate::error::Error;
use crate::gpu::encode::{QueueSizes, WorkLayout};
use crate::gpu::shader::constants::{ENDLESS, NONE, ONLY_MARKS, STATE_SEEN, STATE_WORDS};
use crate::gpu::shader::records::{Header, Probe};
use crate::rules::Reach;

/// Why an encode's results cannot be used.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum RetryCause {
    /// The host's encoder was invalid, so the readback holds old bytes.
    NeverRan,
    MissedUpload,
    LoopCut,
    /// With the sizes that the queues were asked to hold.
    Overflow(QueueSizes),
    WinnerMissing,
    /// A buffer could not be had, but a new copy of the scene may yet fit.
    Allocation(Error),
}

impl RetryCause {
    /// The error for a request that has been retried too often.
    pub fn to_error(&self) -> Error {
        let why = match self {
            Self::NeverRan => "its encoders were invalid",
            Self::MissedUpload => "the encoders with the scene's uploads were invalid, or submitted out of order",
            Self::LoopCut => "the driver ends loops early",
            Self::Overflow(_) => "its queues kept overflowing",
            Self::WinnerMissing => "the driver lost a hit",
            Self::Allocation(error) => return error.clone(),
        };
        Error::GpuFault(why.into())
    }
}

/// What [`WorkLayout::results`] holds before the first pass: no best hit, no counts, and each reach at its widest.
pub(crate) fn initial_results(probes: &[Probe], sequence: u32) -> Vec<u32> {
    let mut words = vec![NONE; 2 * probes.len()];
    words.extend(bytemuck::cast_slice::<_, u32>(&[Header { sequence, allocated: sequence, ..Header::default() }]));
    let reaches = probes.iter().map(|probe| if probe.flags & ONLY_MARKS == 0 { probe.radius } else { ENDLESS });
    words.extend(reaches.flat_map(|reach| [reach, reach, reach, 0.0].map(f32::to_bits)));
    words
}

/// Those words as they were read back, in their parts.
pub(crate) struct Results<'a> {
    pub header: Header,
    best: &'a [u32],
    states: &'a [u32],
}

impl<'a> Results<'a> {
    pub fn new(words: &'a [u32], layout: &WorkLayout) -> Self {
        let (best, rest) = words[..layout.results().len()].split_at(2 * layout.fixed.probes as usize);
        let (header, states) = rest.split_at(Header::WORDS as usize);
        Self { header: bytemuck::cast_slice(header)[0], best, states }
    }

    /// The slot of an object that was displaced past its bound.
    pub fn overshoot(&self) -> Option<u32> {
        (self.header.overshoot.0 != 0).then_some(!self.header.overshoot.0)
    }

    /// The entries that each queue was asked to hold.
    pub fn counts(&self) -> QueueSizes {
        QueueSizes(self.header.counters.map(|counter| counter.0))
    }

    /// Each probe for which the reduction elected a hit, with that object's slot.
    pub(super) fn winners(&self) -> impl Iterator<Item = (usize, u32)> {
        self.best.rchunks_exact(2).enumerate().filter(|(_, best)| best[1] != NONE).map(|(probe, best)| (probe, best[0]))
    }

    /// The final reach of each probe's classes, as `reach_of` in the shaders gives it.
    pub(super) fn reaches(&self) -> impl Iterator<Item = Reach> {
        self.states.chunks_exact(STATE_WORDS as usize).map(|state| {
            let [points, lines, surfaces] = [0, 1, 2].map(|class| f64::from(f32::from_bits(state[class])));
            let if_seen = |class: u32, reach| if state[STATE_SEEN as usize] >> class & 1 == 1 { reach } else { 0.0 };
            [points, lines, surfaces.max(if_seen(0, points)).max(if_seen(1, lines))]
        })
    }
}
