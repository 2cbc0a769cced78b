//! The end of an encode: its requests are answered, tried again, or given up.

use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::encode::Track;
use super::judging::{Outcomes, Shared};
use super::queries::Progress;
use super::readback::{Encode, Readback, Results, RetryCause};
use super::requests::{Admitted, Ended, deliver};
use crate::error::{Error, Result};
use crate::rules::Placed;
use crate::stats::Stats;
use crate::sync::lock;

/// What each request adds to the frame's allowance when its readback comes, so that small queries never wait for large ones.
const REQUEST_ALLOWANCE: i64 = 150_000;

/// What each of its probes adds, and each ray of a batch. The budgets bound their numbers.
const PROBE_ALLOWANCE: i64 = 5000;
const RAY_ALLOWANCE: i64 = 300;

/// The words of records that are decoded in one step.
const WORDS_A_STEP: u32 = 6144;

/// Travels with an encode's readback. If it is dropped unused, so was the encoder.
pub(crate) struct Completion {
    shared: Arc<Mutex<Shared>>,
    pub encode: Encode,
    /// From when the results are checked until all records are decoded.
    readback: Option<Readback>,
    /// What is left of the allowance that its requests bring.
    allowance: i64,
    /// What the drop hands on.
    outcomes: Outcomes,
}

impl Completion {
    pub fn begin(shared: &Arc<Mutex<Shared>>, encode: Encode, requests: Vec<Admitted>) -> Self {
        let mut state = lock(shared);
        state.in_flight.begin(&encode);
        let allowance = REQUEST_ALLOWANCE * requests.len() as i64
            + PROBE_ALLOWANCE * i64::from(encode.layout.fixed.probes)
            + RAY_ALLOWANCE * i64::from(encode.layout.fixed.rays);
        state.requests.sent.insert(encode.sequence, requests);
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
        // A ray's records must be decoded together, so the ray budget is all that bounds that.
        let is_batch = self.encode.track == Track::Batch;
        let step = if is_batch { u32::MAX } else { WORDS_A_STEP };
        while is_wanted && allowance > 0 && !readback.unread.is_empty() {
            let Range { start, end } = readback.unread;
            read(start..end.min(start.saturating_add(step)), &mut |words| {
                let cost = readback.decode(&self.encode.scene, words);
                allowance -= if is_batch { 0 } else { cost };
            })?;
        }
        if is_wanted && !readback.unread.is_empty() {
            self.readback = Some(readback);
        } else {
            match readback.checked() {
                Ok(readback) => self.judge(readback, &mut allowance),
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

    fn judge(&mut self, mut readback: Readback, allowance: &mut i64) {
        for (mut request, probes) in self.take_requests() {
            request.receive(probes.map(|probe| readback.take_reply(probe)).collect(), &self.encode);
            // Even after one that used up all, the others get enough for a small query.
            let mut own = (*allowance).max(if self.encode.track.is_quick() { REQUEST_ALLOWANCE } else { 0 });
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
