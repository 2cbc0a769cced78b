//! Encodes that are on their way, and what happens when each comes back, or does not.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::job::{Job, Moment};
use super::layout::{
    HEADER_BOXES, HEADER_CUT, HEADER_PRIMITIVES, HEADER_SEQUENCE, HEADER_SERIAL, HEADER_WORDS, NONE, STATE_SEEN,
    STATE_WORDS,
};
use super::readout::{Readout, Reply};
use super::room::{Counts, RECORDS, Room};
use super::task::Progress;
use crate::error::{Error, Result};
use crate::rules::Reach;
use crate::scene::Snapshot;
use crate::stats::Stats;
use crate::sync::lock;

/// Queues can overflow one after another, and a few encoders may be lost. Beyond this, something is broken.
const MOST_FAILURES: u32 = 32;

/// What the picker shares with the callbacks of its readbacks.
#[derive(Default)]
pub(crate) struct Traffic {
    pub waiting: VecDeque<Job>,
    /// By sequence number.
    pub flights: BTreeMap<u32, Flight>,
    /// A bit for each set of per-encode buffers that is in use.
    pub busy_slots: u32,
    /// What the queues lately held, for each mix of probe kinds.
    pub recent: [Counts; 16],
    /// The last copy of the scene that is known to have missed an upload.
    pub broken_epoch: u32,
    /// The last copy in which an encode ran out of turn. An earlier one may run after it, and see its edits.
    tainted_epoch: u32,
    /// The driver has cut a loop short.
    pub cautious: bool,
    pub lost: bool,
    /// The picker was dropped.
    pub closed: bool,
    pub stats: Stats,
}

pub(crate) struct Flight {
    /// Each with the range of its probes.
    pub jobs: Vec<(Job, Range<usize>)>,
    pub scene: Snapshot,
    pub moment: Moment,
    pub room: Room,
    pub kinds: usize,
    pub epoch: u32,
    /// The upload that the GPU's scene must have reached, and whether this encode carries it.
    pub serial: u32,
    pub uploads: bool,
}

/// Travels with an encode's readback. If it is dropped unused, so was the encoder.
pub(crate) struct Landing {
    pub traffic: Arc<Mutex<Traffic>>,
    pub sequence: u32,
    pub slot: usize,
}

/// Why an encode's results cannot be used.
enum Mishap {
    /// The host's encoder was invalid, so the readback holds old bytes.
    NeverRan,
    MissedUpload,
    LoopCut,
    Overflow(Counts),
    WinnerMissing,
}

impl Landing {
    /// Takes the words that were read back. Delivery waits for the returned closure, so that the caller can first
    /// unmap the buffer.
    pub fn arrive(self, words: &[u32], gpu_time: Duration) -> impl FnOnce() + use<> {
        let flight = lock(&self.traffic).flights.remove(&self.sequence);
        let outcome = flight.map(|flight| self.read(flight, words, gpu_time));
        move || {
            let (again, ended) = outcome.unwrap_or_default();
            let orphans = {
                let mut traffic = lock(&self.traffic);
                again.into_iter().rev().for_each(|job| traffic.waiting.push_front(job));
                traffic.take_orphans()
            };
            drop(self);
            ended.into_iter().chain(orphans).for_each(|(job, outcome): Ended| job.request.deliver(outcome));
        }
    }

    /// The device is lost.
    pub fn lose(self) {
        let mut traffic = lock(&self.traffic);
        traffic.lost = true;
        let orphans = traffic.take_orphans();
        drop(traffic);
        orphans.into_iter().for_each(|(job, outcome)| job.request.deliver(outcome));
    }

    /// Returns the jobs that go on, and those that have ended.
    fn read(&self, flight: Flight, words: &[u32], gpu_time: Duration) -> (Vec<Job>, Vec<Ended>) {
        let (best, header) = words.split_at(2 * flight.room.probes as usize);
        let (states, records) = header[HEADER_WORDS as usize..].split_at((flight.room.probes * STATE_WORDS) as usize);
        let readout = self.check(&flight, header, gpu_time).and_then(|counts| {
            let readout = Arc::new(Readout::new(flight.scene.clone(), &records[..counts.0[RECORDS] as usize]));
            // The object that the atomic elected must be among the records, or the driver has lost one.
            let is_present = |(probe, best): (usize, &[u32])| {
                best[1] == NONE || readout.entries[readout.range_of(probe)].iter().any(|entry| entry.slot == best[0])
            };
            best.rchunks_exact(2).enumerate().all(is_present).then_some(readout).ok_or(Mishap::WinnerMissing)
        });

        let (mut again, mut ended, mut retries) = (Vec::new(), Vec::new(), 0);
        for (mut job, probes) in flight.jobs.into_iter().filter(|(job, _)| !job.request.is_cancelled()) {
            let progress = match &readout {
                Ok(readout) => {
                    let state = |probe: usize| &states[probe * STATE_WORDS as usize..];
                    let reply =
                        |probe| Reply { readout, range: readout.range_of(probe), reach: reach_in(state(probe)) };
                    job.failures = 0;
                    job.request.hear(&probes.map(reply).collect::<Vec<_>>(), flight.moment)
                }
                Err(mishap) if job.failures == MOST_FAILURES => {
                    ended.push((job, Err(Error::GpuFault(mishap.cause().into()))));
                    continue;
                }
                Err(mishap) => {
                    job.failures += 1;
                    if let Mishap::Overflow(counts) = mishap {
                        job.needs = job.needs.max(*counts);
                    }
                    Progress::Again
                }
            };
            retries += u64::from(matches!(progress, Progress::Again));
            match progress {
                Progress::Done(()) => ended.push((job, Ok(()))),
                Progress::More => again.push(Job { needs: Counts::default(), ..job }),
                Progress::Again => again.push(job),
            }
        }
        lock(&self.traffic).stats.retries += retries;
        (again, ended)
    }

    /// Holds the header against what was sent, and learns from it.
    fn check(&self, flight: &Flight, header: &[u32], gpu_time: Duration) -> Result<Counts, Mishap> {
        let mut traffic = lock(&self.traffic);
        let word = |index: u32| header[index as usize];
        let ran = word(HEADER_SEQUENCE) == self.sequence;
        if ran && word(HEADER_SERIAL) != flight.serial {
            traffic.tainted_epoch = traffic.tainted_epoch.max(flight.epoch);
        }
        if !ran || flight.epoch <= traffic.tainted_epoch {
            if ran || flight.uploads {
                traffic.broken_epoch = traffic.broken_epoch.max(flight.epoch);
            }
            return Err(if ran { Mishap::MissedUpload } else { Mishap::NeverRan });
        }
        let (boxes_tested, primitives_tested) = (word(HEADER_BOXES).into(), word(HEADER_PRIMITIVES).into());
        traffic.stats += Stats { boxes_tested, primitives_tested, gpu_time, ..Stats::default() };

        let (counts, capacities) = (Room::counts(header), flight.room.capacities);
        traffic.recent[flight.kinds] = traffic.recent[flight.kinds].scaled(0.95).max(counts.extrapolated(capacities));
        if word(HEADER_CUT) != 0 {
            traffic.cautious = true;
            return Err(Mishap::LoopCut);
        }
        if counts.max(capacities) == capacities { Ok(counts) } else { Err(Mishap::Overflow(counts)) }
    }
}

impl Drop for Landing {
    fn drop(&mut self) {
        let mut traffic = lock(&self.traffic);
        traffic.busy_slots &= !(1 << self.slot);
        let Some(flight) = traffic.flights.remove(&self.sequence) else { return };
        if flight.uploads {
            traffic.broken_epoch = traffic.broken_epoch.max(flight.epoch);
        }
        drop(traffic);
        flight.jobs.into_iter().for_each(|(job, _)| job.request.deliver(Err(Error::EncoderDropped)));
    }
}

/// A job with its outcome. It is delivered once no lock is held, since delivery wakes the host's tasks.
pub(crate) type Ended = (Job, Result<()>);

impl Traffic {
    /// Ends every job that waits or is in flight.
    pub fn end_all(&mut self, error: &Error) -> Vec<Ended> {
        let flying = std::mem::take(&mut self.flights).into_values().flat_map(|flight| flight.jobs).map(|(job, _)| job);
        flying.chain(self.waiting.drain(..)).map(|job| (job, Err(error.clone()))).collect()
    }

    /// The jobs that no encode will ever take.
    fn take_orphans(&mut self) -> Vec<Ended> {
        match (self.lost, self.closed) {
            (true, _) => self.end_all(&Error::DeviceLost),
            (_, true) => self.end_all(&Error::PickerDropped),
            _ => Vec::new(),
        }
    }
}

impl Mishap {
    fn cause(&self) -> &'static str {
        match self {
            Self::NeverRan => "its encoders were invalid",
            Self::MissedUpload => "the encoders with the scene's uploads were invalid, or submitted out of order",
            Self::LoopCut => "the driver ends loops early",
            Self::Overflow(_) => "its queues kept overflowing",
            Self::WinnerMissing => "the driver lost a hit",
        }
    }
}

/// The final reach of each class, as `reach_of` in the shaders gives it.
fn reach_in(state: &[u32]) -> Reach {
    let [points, lines, surfaces] = [0, 1, 2].map(|class| f64::from(f32::from_bits(state[class])));
    let if_seen = |class: u32, reach: f64| if state[STATE_SEEN as usize] >> class & 1 == 1 { reach } else { 0.0 };
    [points, lines, surfaces.max(if_seen(0, points)).max(if_seen(1, lines))]
}
