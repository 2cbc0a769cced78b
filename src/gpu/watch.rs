//! Keeps hovers answered.

use std::sync::{Arc, Mutex, Weak};

use super::job::{Job, Recipient};
use crate::error::Result;
use crate::hover::{Hover, HoverState};
use crate::query::{Answer, Query};
use crate::scene::Snapshot;
use crate::sync::lock;

/// More rounds of one hover than this would only queue up stale queries.
const MOST_ROUNDS_OUT: usize = 3;

/// A hover of any kind of query.
pub(crate) trait Watch: Send + Sync {
    /// Tells hovers apart. `None` once all its handles are dropped.
    fn identity(&self) -> Option<usize>;
    fn is_due(&self, scene: &Snapshot) -> bool;
    fn is_asking(&self) -> bool;
    fn ask_again(&self);
    fn next_round(&self, scene: &Snapshot, may_have_changed: bool) -> Option<Job>;
}

pub(crate) struct Watched<Q: Query> {
    state: Weak<Mutex<HoverState<Q>>>,
    /// Each round that is out holds a clone.
    rounds: Arc<()>,
}

impl<Q: Query> Watched<Q> {
    pub fn new(hover: &Hover<Q>) -> Self {
        Self { state: Arc::downgrade(&hover.0), rounds: Arc::default() }
    }

    fn with<T: Default>(&self, read: impl FnOnce(&mut HoverState<Q>) -> T) -> T {
        self.state.upgrade().map(|state| read(&mut lock(&state))).unwrap_or_default()
    }
}

impl<Q: Query> Watch for Watched<Q> {
    fn identity(&self) -> Option<usize> {
        (self.state.strong_count() > 0).then(|| self.state.as_ptr().addr())
    }

    fn is_due(&self, scene: &Snapshot) -> bool {
        self.with(|state| state.is_due(scene))
    }

    fn is_asking(&self) -> bool {
        self.with(|state| state.is_asking())
    }

    fn ask_again(&self) {
        self.with(HoverState::ask_again);
    }

    fn next_round(&self, scene: &Snapshot, may_have_changed: bool) -> Option<Job> {
        if Arc::strong_count(&self.rounds) > MOST_ROUNDS_OUT {
            return None;
        }
        let (number, query) = self.with(|state| state.begin_round(scene, may_have_changed))?;
        let round = Round { number, of: Self { state: self.state.clone(), rounds: Arc::clone(&self.rounds) } };
        match query.validate() {
            Ok(()) => Some(Job::new(query, round)),
            Err(error) => {
                round.receive(Err(error));
                None
            }
        }
    }
}

struct Round<Q: Query> {
    number: u64,
    of: Watched<Q>,
}

impl<Q: Query> Recipient<Q> for Round<Q> {
    fn is_gone(&self) -> bool {
        !self.of.with(|state| state.awaits(self.number))
    }

    fn receive(self, result: Result<Answer<Q>>) {
        self.of.with(|state| state.end_round(self.number, result));
    }
}
