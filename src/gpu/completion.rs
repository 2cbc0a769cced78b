//! The end of an encode: its requests are answered, tried again, or given up.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::queries::Progress;
use super::readback::{Encode, InFlight, Readback, Results, RetryCause};
use super::requests::{Admitted, Ended, Request, RequestQueue, deliver};
use crate::error::Error;
use crate::stats::Stats;
use crate::sync::lock;

/// What the picker shares with the callbacks of its readbacks, which run on any thread.
#[derive(Default)]
pub(crate) struct Shared {
    pub requests: RequestQueue,
    pub in_flight: InFlight,
    pub stats: Stats,
}

/// Travels with an encode's readback. If it is dropped unused, so was the encoder.
pub(crate) struct Completion {
    shared: Arc<Mutex<Shared>>,
    pub encode: Encode,
    /// What the drop hands on: the requests that go on, and those that have ended.
    again: Vec<Box<dyn Request>>,
    ended: Vec<Ended>,
}

impl Completion {
    pub fn begin(shared: &Arc<Mutex<Shared>>, encode: Encode, requests: Vec<Admitted>) -> Self {
        let mut state = lock(shared);
        state.in_flight.begin(&encode);
        state.requests.sent.insert(encode.sequence, requests);
        Self { shared: Arc::clone(shared), encode, again: Vec::new(), ended: Vec::new() }
    }

    /// Judges the words that were read back. Delivery waits for the drop, so that the caller can first unmap them.
    pub fn read(&mut self, words: &[u32], gpu_time: Duration) {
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
        self.settle(checked.and_then(|()| Readback::new(encode.scene.clone(), &results)));
    }

    /// The encode was not recorded, and its requests wait for another.
    pub fn retry(mut self, cause: RetryCause) {
        lock(&self.shared).in_flight.skip(&self.encode);
        self.settle(Err(cause));
    }

    /// The encode did not run, and its requests end with this error. A lost device ends all others too.
    pub fn fail(mut self, error: &Error) {
        let mut shared = lock(&self.shared);
        if *error == Error::DeviceLost {
            self.ended = shared.requests.close(Error::DeviceLost);
        }
        self.ended.extend(shared.abandon(&self.encode, error));
    }

    fn settle(&mut self, readback: Result<Arc<Readback>, RetryCause>) {
        let requests = lock(&self.shared).requests.sent.remove(&self.encode.sequence).unwrap_or_default();
        let mut retries = 0;
        for (mut request, probes) in requests.into_iter().filter(|(request, _)| !request.is_cancelled()) {
            let progress = match &readback {
                Ok(readback) => {
                    let replies: Vec<_> = probes.map(|probe| readback.reply(probe)).collect();
                    Ok(request.judge(&replies, &self.encode))
                }
                Err(cause) => request.retry().fail(cause).map(|()| Progress::Again),
            };
            retries += u64::from(matches!(progress, Ok(Progress::Again)));
            match progress {
                Ok(Progress::More | Progress::Again) => self.again.push(request),
                outcome => self.ended.push((request, outcome.map(drop))),
            }
        }
        lock(&self.shared).stats.retries += retries;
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
        self.ended.extend(shared.abandon(&self.encode, &Error::EncoderDropped));
        self.ended.extend(shared.requests.requeue(std::mem::take(&mut self.again)));
        drop(shared);
        deliver(std::mem::take(&mut self.ended));
    }
}
