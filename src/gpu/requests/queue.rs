//! The requests that wait for an encode, those that have gone with one, and those that have come back.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use super::request::Request;
use crate::error::{Error, Result};

/// A request in an encode, with the range of its probes.
pub(crate) type Admitted = (Box<dyn Request>, Range<usize>);

/// A request with its outcome.
pub(crate) type Ended = (Box<dyn Request>, Result<()>);

/// Delivery wakes the host's tasks, so no lock may be held.
pub(crate) fn deliver(ended: Vec<Ended>) {
    ended.into_iter().for_each(|(request, outcome)| request.deliver(outcome));
}

#[derive(Default)]
pub(crate) struct RequestQueue {
    pub waiting: VecDeque<Box<dyn Request>>,
    /// By the sequence number of their encode.
    pub sent: BTreeMap<u32, Vec<Admitted>>,
    /// Those whose replies take more than a frame to judge.
    pub judging: VecDeque<Box<dyn Request>>,
    /// Why no encode will ever take a request again.
    pub closed: Option<Error>,
}

impl RequestQueue {
    pub fn push(&mut self, request: Box<dyn Request>, capacity: usize) -> Result<()> {
        self.closed.clone().map_or(Ok(()), Err)?;
        if self.waiting.len() >= capacity {
            self.waiting.retain(|request| !request.is_cancelled());
        }
        if self.waiting.len() >= capacity {
            return Err(Error::QueueFull);
        }
        self.waiting.push_back(request);
        Ok(())
    }

    pub fn has_waiting(&self) -> bool {
        self.waiting.iter().any(|request| !request.is_cancelled())
    }

    /// Puts requests back at the front, in their order. If the queue has closed meanwhile, they end instead.
    pub fn requeue(&mut self, requests: Vec<Box<dyn Request>>) -> Vec<Ended> {
        requests.into_iter().rev().for_each(|request| self.waiting.push_front(request));
        self.end_if_closed()
    }

    pub fn end_if_closed(&mut self) -> Vec<Ended> {
        self.closed.clone().map(|error| self.close(error)).unwrap_or_default()
    }

    /// Ends every request, and refuses all later ones.
    pub fn close(&mut self, error: Error) -> Vec<Ended> {
        let error = &*self.closed.get_or_insert(error);
        let sent = std::mem::take(&mut self.sent).into_values().flatten().map(|(request, _)| request);
        sent.chain(self.judging.drain(..))
            .chain(self.waiting.drain(..))
            .map(|request| (request, Err(error.clone())))
            .collect()
    }
}
