//! The claim on an answer that is still to come.

use std::pin::Pin;
use std::sync::{Arc, Mutex, Weak};
use std::task::{Context, Poll, Waker};

use super::request::Recipient;
use crate::error::{Error, Result};
use crate::query::{Answer, Query};
use crate::sync::lock;

/// A request's answer, once it has come. It ends exactly once, with an answer or an error. Dropping it cancels the pick.
///
/// Read it with [`try_take`](Self::try_take) in a later frame, or `await` it. Either way it advances only as the host
/// encodes, submits and polls its device.
#[derive(Debug)]
#[must_use = "dropping a ticket cancels its pick"]
pub struct Ticket<Q: Query>(Arc<Mutex<State<Q>>>);

#[derive(Debug)]
enum State<Q: Query> {
    Pending(Option<Waker>),
    Ended(Result<Answer<Q>>),
    Taken,
}

impl<Q: Query> Ticket<Q> {
    pub(crate) fn new() -> (Self, TicketWriter<Q>) {
        let state = Arc::new(Mutex::new(State::Pending(None)));
        let writer = TicketWriter(Arc::downgrade(&state));
        (Self(state), writer)
    }

    /// The answer or the error, once. `None` before it has come, and after it was taken.
    pub fn try_take(&mut self) -> Option<Result<Answer<Q>>> {
        let mut state = lock(&self.0);
        match std::mem::replace(&mut *state, State::Taken) {
            State::Ended(result) => Some(result),
            other => {
                *state = other;
                None
            }
        }
    }

    /// Whether the answer is still to come.
    pub fn is_pending(&self) -> bool {
        matches!(*lock(&self.0), State::Pending(_))
    }
}

impl<Q: Query> Future for Ticket<Q> {
    type Output = Result<Answer<Q>>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        if let State::Pending(waker) = &mut *lock(&self.0) {
            *waker = Some(context.waker().clone());
            return Poll::Pending;
        }
        Poll::Ready(self.try_take().unwrap_or_else(|| Err(Error::invalid("ticket", "its answer was already taken"))))
    }
}

/// The picker's half of a ticket.
pub(crate) struct TicketWriter<Q: Query>(Weak<Mutex<State<Q>>>);

impl<Q: Query> Recipient<Q> for TicketWriter<Q> {
    fn is_gone(&self) -> bool {
        self.0.strong_count() == 0
    }

    fn receive(self, result: Result<Answer<Q>>) {
        let Some(state) = self.0.upgrade() else { return };
        let before = std::mem::replace(&mut *lock(&state), State::Ended(result));
        if let State::Pending(Some(waker)) = before {
            waker.wake();
        }
    }
}
