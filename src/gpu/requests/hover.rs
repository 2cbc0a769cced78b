//! Keeps hovers answered. Each time that one is sent is a round, which is a request like any other.

use std::sync::{Arc, Mutex, Weak};

use super::request::{Recipient, Request, request};
use crate::error::Result;
use crate::hover::{Hover, HoverState};
use crate::query::{Answer, Query};
use crate::scene::Snapshot;
use crate::sync::lock;

/// More rounds of one hover than this would only queue up stale queries.
const MOST_ROUNDS_OUT: usize = 3;

/// The hovers that a picker watches.
#[derive(Default)]
pub(crate) struct Hovers(Vec<Box<dyn Watch>>);

impl Hovers {
    pub fn watch<Q: Query>(&mut self, hover: &Hover<Q>) {
        let new = Watched::new(hover);
        if self.0.iter().all(|watch| watch.identity() != new.identity()) {
            // What it shows may be another picker's failure.
            new.ask_again();
            self.0.push(Box::new(new));
        }
    }

    pub fn unwatch<Q: Query>(&mut self, hover: &Hover<Q>) {
        let identity = Watched::new(hover).identity();
        self.0.retain(|watch| watch.identity() != identity);
    }

    pub fn forget_dropped(&mut self) {
        self.0.retain(|watch| watch.identity().is_some());
    }

    /// Whether any needs a round. Host data `may_have_changed` without a new revision.
    pub fn any_due(&self, scene: &Snapshot, may_have_changed: bool) -> bool {
        self.0.iter().any(|watch| watch.is_due(scene) || (may_have_changed && watch.is_asking()))
    }

    pub fn ask_again(&self) {
        self.0.iter().for_each(|watch| watch.ask_again());
    }

    pub fn next_rounds(&self, scene: &Snapshot, may_have_changed: bool) -> impl Iterator<Item = Box<dyn Request>> {
        self.0.iter().filter_map(move |watch| watch.next_round(scene, may_have_changed))
    }
}

/// A hover of any kind of query.
trait Watch: Send + Sync {
    /// Tells hovers apart. `None` once all its handles are dropped.
    fn identity(&self) -> Option<usize>;
    fn is_due(&self, scene: &Snapshot) -> bool;
    fn is_asking(&self) -> bool;
    fn ask_again(&self);
    fn next_round(&self, scene: &Snapshot, may_have_changed: bool) -> Option<Box<dyn Request>>;
}

struct Watched<Q: Query> {
    state: Weak<Mutex<HoverState<Q>>>,
    /// Each round that is out holds a clone.
    rounds: Arc<()>,
}

impl<Q: Query> Watched<Q> {
    fn new(hover: &Hover<Q>) -> Self {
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

    fn next_round(&self, scene: &Snapshot, may_have_changed: bool) -> Option<Box<dyn Request>> {
        if Arc::strong_count(&self.rounds) > MOST_ROUNDS_OUT {
            return None;
        }
        let (number, query) = self.with(|state| state.begin_round(scene, may_have_changed))?;
        let round = Round { number, of: Self { state: self.state.clone(), rounds: Arc::clone(&self.rounds) } };
        match query.validate() {
            Ok(()) => Some(request(query, round)),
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
