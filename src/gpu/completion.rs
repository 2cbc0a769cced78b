//! The end of an encode: its requests are answered, tried again, or given up.
//!
//! Decoding and judging share an *allowance* of the host's time in each frame. What does not fit waits for the next.

use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::Duration;

use super::encode::Lane;
use super::queries::Progress;
use super::readback::{Encode, InFlight, Readback, Results, RetryCause};
use super::requests::{Admitted, Ended, Request, RequestQueue, deliver};
use crate::error::{Error, Result};
use crate::rules::Placed;
use crate::stats::Stats;
use crate::sync::lock;

/// In nanoseconds, as a [`Pace`](crate::pace::Pace) counts them: what a frame allows, and what each probe adds when its
/// readback comes, so that small queries never wait for large ones.
const FRAME_ALLOWANCE: i64 = 500_000;
const PROBE_ALLOWANCE: i64 = 150_000;

/// The words of records that are decoded in one step.
const WORDS_A_STEP: u32 = 12_288;

/// What the picker shares with the callbacks of its readbacks, which run on any thread.
#[derive(Default)]
pub(crate) struct Shared {
    pub requests: RequestQueue,
    pub in_flight: InFlight,
    pub stats: Stats,
    /// Whether `stats` takes the tests that the CPU makes.
    pub counts_work: bool,
    /// What is left of this frame's.
    allowance: i64,
}

/// Requests on their way from a readback to the shared queue, or to whoever waits for them.
#[derive(Default)]
struct Outcomes {
    again: Vec<Box<dyn Request>>,
    judging: Vec<Box<dyn Request>>,
    ended: Vec<Ended>,
    stats: Stats,
}

impl Outcomes {
    fn judge(&mut self, mut request: Box<dyn Request>, allowance: &mut i64) {
        match if *allowance > 0 { request.judge(allowance, &mut self.stats) } else { Poll::Pending } {
            Poll::Pending => self.judging.push(request),
            Poll::Ready(progress) => self.sort(request, Ok(progress)),
        }
    }

    fn sort(&mut self, request: Box<dyn Request>, progress: Result<Progress<()>>) {
        self.stats.retries += u64::from(matches!(progress, Ok(Progress::Again)));
        match progress {
            Ok(Progress::More | Progress::Again) => self.again.push(request),
            Ok(Progress::Failed(error)) => self.ended.push((request, Err(error))),
            outcome => self.ended.push((request, outcome.map(drop))),
        }
    }

    /// Returns those that are to be delivered, once the lock is let go.
    fn hand_in(self, shared: &mut Shared) -> Vec<Ended> {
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

/// Takes the tests that the CPU made to write probes from it. A node's eight boxes cost about as much as one triangle.
pub(crate) fn charge_for(shared: &mut Shared, tested: &Stats) {
    shared.allowance -= 500 * (tested.boxes_tested / 8 + tested.primitives_tested) as i64;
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

/// Travels with an encode's readback. If it is dropped unused, so was the encoder.
pub(crate) struct Completion {
    shared: Arc<Mutex<Shared>>,
    pub encode: Encode,
    /// From when the results are checked until all records are decoded.
    readback: Option<Readback>,
    /// What is left of the allowance that its probes bring.
    allowance: i64,
    /// What the drop hands on.
    outcomes: Outcomes,
}

impl Completion {
    pub fn begin(shared: &Arc<Mutex<Shared>>, encode: Encode, requests: Vec<Admitted>) -> Self {
        let mut state = lock(shared);
        state.in_flight.begin(&encode);
        state.requests.sent.insert(encode.sequence, requests);
        let probes = i64::from(encode.layout.fixed.probes.max(1));
        let allowance = if encode.lane == Lane::Batch { i64::MAX / 2 } else { PROBE_ALLOWANCE * probes };
        Self { shared: Arc::clone(shared), encode, readback: None, allowance, outcomes: Outcomes::default() }
    }

    /// Checks the words that stand before the records.
    pub fn read_results(&mut self, words: &[u32], gpu_time: Duration) {
        let (encode, results) = (&self.encode, Results::new(words, &self.encode.layout));
        let checked = {
            let Shared { in_flight, stats, .. } = &mut *lock(&self.shared);
            in_flight.check_run(encode, &results).and_then(|()| {
                let (boxes_tested, primitives_tested) =
                    (results.header.boxes.0.into(), results.header.primitives.0.into());
                *stats += Stats { boxes_tested, primitives_tested, gpu_time, ..Stats::default() };
                in_flight.check_work(encode, &results)
            })
        };
        let overshoot = results.overshoot().and_then(|slot| Placed::at(&encode.scene, slot)).map(|placed| placed.id);
        match (checked, overshoot) {
            (Ok(()), None) => self.readback = Some(Readback::new(&results)),
            (Ok(()), Some(object)) => {
                self.take_requests()
                    .for_each(|(request, _)| self.outcomes.sort(request, Err(Error::Overshoot(object))));
            }
            (Err(cause), _) => self.fail_try(&cause),
        }
    }

    /// Decodes records while the allowance lasts, and judges them once it has all. False if some are left for a later frame.
    ///
    /// `read` hands a range of the records' words to a function. Delivery waits for the drop, so that the caller can first
    /// unmap them.
    pub fn read_records(
        &mut self,
        mut read: impl FnMut(Range<u32>, &mut dyn FnMut(&[u32])) -> Result<()>,
    ) -> Result<bool> {
        let Some(mut readback) = self.readback.take() else { return Ok(true) };
        let (of_frame, is_wanted) = {
            let Shared { allowance, requests, .. } = &mut *lock(&self.shared);
            let own = requests.sent.get(&self.encode.sequence);
            (std::mem::take(allowance), own.is_some_and(|own| own.iter().any(|(request, _)| !request.is_cancelled())))
        };
        let mut allowance = of_frame.max(0) + std::mem::take(&mut self.allowance);
        // A ray's records must be decoded together.
        let step = if self.encode.lane == Lane::Batch { u32::MAX } else { WORDS_A_STEP };
        while is_wanted && allowance > 0 && !readback.unread.is_empty() {
            let Range { start, end } = readback.unread;
            read(start..end.min(start.saturating_add(step)), &mut |words| {
                allowance -= readback.decode(&self.encode.scene, words)
            })?;
        }
        if is_wanted && !readback.unread.is_empty() {
            self.readback = Some(readback);
        } else {
            match readback.checked() {
                Ok(readback) => self.judge(&readback, &mut allowance),
                Err(cause) => self.fail_try(&cause),
            }
        }
        lock(&self.shared).allowance += allowance.min(of_frame);
        Ok(self.readback.is_none())
    }

    /// The encode was not recorded, and its requests wait for another.
    pub fn retry(mut self, cause: RetryCause) {
        lock(&self.shared).in_flight.skip(&self.encode);
        self.fail_try(&cause);
    }

    /// The encode did not run, and its requests end with this error. A lost device ends all others too.
    pub fn fail(mut self, error: &Error) {
        let mut shared = lock(&self.shared);
        if *error == Error::DeviceLost {
            self.outcomes.ended = shared.requests.close(Error::DeviceLost);
        }
        self.outcomes.ended.extend(shared.abandon(&self.encode, error));
    }

    fn take_requests(&self) -> impl Iterator<Item = Admitted> + use<> {
        let requests = lock(&self.shared).requests.sent.remove(&self.encode.sequence).unwrap_or_default();
        requests.into_iter().filter(|(request, _)| !request.is_cancelled())
    }

    fn judge(&mut self, readback: &Readback, allowance: &mut i64) {
        for (mut request, probes) in self.take_requests() {
            request.receive(probes.map(|probe| readback.reply(probe)).collect(), &self.encode);
            // Even after one that used up all, the others get enough for a small query.
            let mut own = (*allowance).max(if self.encode.lane.is_quick() { PROBE_ALLOWANCE } else { 0 });
            let given = own;
            self.outcomes.judge(request, &mut own);
            *allowance -= given - own;
        }
    }

    fn fail_try(&mut self, cause: &RetryCause) {
        for (mut request, _) in self.take_requests() {
            let progress = request.retry().fail(cause).map(|()| Progress::Again);
            self.outcomes.sort(request, progress);
        }
    }
}

impl Shared {
    /// Ends the requests of an encode that will never run, unless they have been settled.
    fn abandon(&mut self, encode: &Encode, error: &Error) -> Vec<Ended> {
        let Some(requests) = self.requests.sent.remove(&encode.sequence) else { return Vec::new() };
        self.in_flight.skip(encode);
        requests.into_iter().map(|(request, _)| (request, Err(error.clone()))).collect()
    }
}

impl Drop for Completion {
    fn drop(&mut self) {
        let mut shared = lock(&self.shared);
        shared.in_flight.end(&self.encode);
        self.outcomes.ended.extend(shared.abandon(&self.encode, &Error::EncoderDropped));
        let ended = std::mem::take(&mut self.outcomes).hand_in(&mut shared);
        drop(shared);
        deliver(ended);
    }
}
