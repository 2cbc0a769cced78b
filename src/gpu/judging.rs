//! Judges requests within a frame's *allowance* of the host's time. What does not fit waits for the next frame.

use std::sync::Mutex;
use std::task::Poll;

use super::queries::Progress;
use super::readback::InFlight;
use super::requests::{Ended, Request, RequestQueue, deliver};
use crate::error::Result;
use crate::stats::Stats;
use crate::sync::lock;

/// In nanoseconds, as a [`Pace`](crate::pace::Pace) counts them.
const FRAME_ALLOWANCE: i64 = 350_000;

/// What the picker shares with the callbacks of its readbacks, which run on any thread.
#[derive(Default)]
pub(crate) struct Shared {
    pub requests: RequestQueue,
    pub in_flight: InFlight,
    pub stats: Stats,
    /// Whether `stats` takes the tests that the CPU makes.
    pub counts_work: bool,
    /// The nanoseconds that are left for decoding and judging in this frame.
    pub(super) allowance: i64,
}

/// Requests on their way from a readback to the shared queue, or to whoever waits for them.
#[derive(Default)]
pub(super) struct Outcomes {
    again: Vec<Box<dyn Request>>,
    judging: Vec<Box<dyn Request>>,
    pub ended: Vec<Ended>,
    stats: Stats,
}

impl Outcomes {
    pub fn judge(&mut self, mut request: Box<dyn Request>, allowance: &mut i64) {
        match if *allowance > 0 { request.judge(allowance, &mut self.stats) } else { Poll::Pending } {
            Poll::Pending => self.judging.push(request),
            Poll::Ready(progress) => self.sort(request, Ok(progress)),
        }
    }

    pub fn sort(&mut self, request: Box<dyn Request>, progress: Result<Progress<()>>) {
        self.stats.retries += u64::from(matches!(progress, Ok(Progress::Again)));
        match progress {
            Ok(Progress::More | Progress::Again) => self.again.push(request),
            Ok(Progress::Failed(error)) => self.ended.push((request, Err(error))),
            outcome => self.ended.push((request, outcome.map(drop))),
        }
    }

    /// Returns those that are to be delivered, once the lock is let go.
    pub fn hand_in(self, shared: &mut Shared) -> Vec<Ended> {
        let Self { again, judging, mut ended, stats } = self;
        shared.stats += if shared.counts_work { stats } else { Stats { retries: stats.retries, ..Stats::default() } };
        shared.requests.judging.extend(judging);
        ended.extend(shared.requests.requeue(again));
        ended
    }
}

/// Starts a frame's allowance.
pub(crate) fn begin_frame(shared: &Mutex<Shared>) {
    lock(shared).allowance = FRAME_ALLOWANCE;
}

/// Charges the frame's allowance for the CPU's work in writing probes. A node costs about as much as a triangle.
pub(crate) fn charge_for(shared: &mut Shared, tested: &Stats, cover_cells: usize) {
    shared.allowance -= 500 * (tested.boxes_tested / 8 + tested.primitives_tested) as i64 + 100 * cover_cells as i64;
}

/// Spends what is left of the allowance on the requests that earlier frames began to judge. They take turns.
pub(crate) fn go_on_judging(shared: &Mutex<Shared>) {
    let (mut requests, mut allowance) = {
        let shared = &mut *lock(shared);
        if shared.requests.judging.is_empty() {
            return;
        }
        (std::mem::take(&mut shared.requests.judging), std::mem::take(&mut shared.allowance))
    };
    let mut outcomes = Outcomes::default();
    requests.retain(|request| !request.is_cancelled());
    while let Some(request) = requests.pop_front_if(|_| allowance > 0) {
        outcomes.judge(request, &mut allowance);
    }
    outcomes.judging.splice(..0, requests);
    let ended = {
        let shared = &mut *lock(shared);
        shared.allowance += allowance;
        outcomes.hand_in(shared)
    };
    deliver(ended);
}
