//! A standing query, such as "what is under this pointer?", that a picker keeps answered.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use crate::error::{Error, Result};
use crate::id::Target;
use crate::query::{Answer, Query, Targets};
use crate::scene::Snapshot;
use crate::sync::lock;

/// The handle for one pointer or view. Clones share their state, and any thread may use them.
///
/// [`set`](Self::set) the query whenever you like, and read the [`latest`](Self::latest) answer as often as you like.
/// Give the handle to `GpuPicker::watch` once, or to [`CpuPicker::refresh`](crate::CpuPicker::refresh) each frame. Only
/// the newest query is sent, a still cursor is picked again when the scene changes, and an older answer never follows a
/// newer one.
#[derive(Debug)]
pub struct Hover<Q: Query>(pub(crate) Arc<Mutex<HoverState<Q>>>);

/// A target that a [`Hover`]'s answer has gained or lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HoverEvent {
    /// The answer now names this target.
    #[non_exhaustive]
    Enter {
        /// The object, with its instance and part where it has them.
        target: Target,
        /// The object's tag.
        tag: u64,
    },
    /// The answer has stopped naming this target, which may have been removed.
    #[non_exhaustive]
    Leave {
        /// The object, with its instance and part where it had them.
        target: Target,
        /// The object's tag.
        tag: u64,
    },
}

#[derive(Debug)]
pub(crate) struct HoverState<Q: Query> {
    query: Option<Q>,
    /// The scene and the revision that `query` was last sent with. `None` if it is still to be sent.
    sent_for: Option<(u32, u64)>,
    /// Rounds are numbered as they are sent.
    last_round: u64,
    /// The last round that a change of the query or the scene called for.
    awaited_round: u64,
    shown_round: u64,
    latest: Option<Arc<Answer<Q>>>,
    error: Option<Error>,
    /// The targets, with their tags, that `events` has reported as entered.
    entered: BTreeMap<Target, u64>,
    /// Whether `latest` has changed since then.
    has_news: bool,
}

impl<Q: Query> Clone for Hover<Q> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<Q: Query> Default for Hover<Q> {
    fn default() -> Self {
        Self::new()
    }
}

impl<Q: Query> Hover<Q> {
    /// A handle that asks nothing yet.
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(HoverState {
            query: None,
            sent_for: None,
            last_round: 0,
            awaited_round: 0,
            shown_round: 0,
            latest: None,
            error: None,
            entered: BTreeMap::new(),
            has_news: false,
        })))
    }

    /// Replaces the query. An equal one is no change, so this can be called every frame.
    pub fn set(&self, query: Q) {
        let mut state = lock(&self.0);
        if state.query.as_ref() != Some(&query) {
            (state.query, state.sent_for) = (Some(query), None);
        }
    }

    /// Asks nothing, as when the pointer has left. The latest answer goes, and none in flight takes its place.
    pub fn clear(&self) {
        let mut state = lock(&self.0);
        (state.query, state.latest, state.error) = (None, None, None);
        (state.shown_round, state.has_news) = (state.last_round, true);
    }

    /// The newest answer so far. It carries its own query, which may be older than the one that is set.
    pub fn latest(&self) -> Option<Arc<Answer<Q>>> {
        lock(&self.0).latest.clone()
    }

    /// Why the newest pick failed, if it did. There is then no latest answer.
    pub fn error(&self) -> Option<Error> {
        lock(&self.0).error.clone()
    }

    /// Whether an answer is still due. An application that redraws on demand keeps going while this holds.
    pub fn is_pending(&self) -> bool {
        let state = lock(&self.0);
        state.query.is_some() && (state.sent_for.is_none() || state.shown_round < state.awaited_round)
    }

    /// What has changed between the last call and the latest answer: leaves first, then enters.
    pub fn events(&self) -> Vec<HoverEvent> {
        let mut state = lock(&self.0);
        if !std::mem::take(&mut state.has_news) {
            return Vec::new();
        }
        let now: BTreeMap<Target, u64> = state.latest.iter().flat_map(|answer| answer.value.targets()).collect();
        let before = std::mem::replace(&mut state.entered, now);
        let left = before.iter().filter(|(target, _)| !state.entered.contains_key(target));
        let entered = state.entered.iter().filter(|(target, _)| !before.contains_key(target));
        left.map(|(&target, &tag)| HoverEvent::Leave { target, tag })
            .chain(entered.map(|(&target, &tag)| HoverEvent::Enter { target, tag }))
            .collect()
    }
}

impl<Q: Query> HoverState<Q> {
    /// Whether the query or the scene has changed since the query was last sent.
    pub fn is_due(&self, scene: &Snapshot) -> bool {
        self.query.is_some() && self.sent_for != Some((scene.scene, scene.revision))
    }

    #[cfg(gpu)]
    pub fn is_asking(&self) -> bool {
        self.query.is_some()
    }

    /// Whether a round's answer would still be shown.
    pub fn awaits(&self, round: u64) -> bool {
        round > self.shown_round
    }

    /// Takes the query for a new round, if one is due, or if data that no revision tracks `may_have_changed`.
    pub fn begin_round(&mut self, scene: &Snapshot, may_have_changed: bool) -> Option<(u64, Q)> {
        let due = self.is_due(scene);
        let query = self.query.as_ref().filter(|_| due || may_have_changed)?.clone();
        self.last_round += 1;
        self.sent_for = Some((scene.scene, scene.revision));
        if due {
            self.awaited_round = self.last_round;
        }
        Some((self.last_round, query))
    }

    pub fn end_round(&mut self, round: u64, result: Result<Answer<Q>>) {
        if !self.awaits(round) {
            return;
        }
        match result {
            // No fault of the query's: the next encode, or another picker, asks again.
            Err(Error::EncoderDropped | Error::PickerDropped) => return self.ask_again(),
            Err(error) => (self.latest, self.error) = (None, Some(error)),
            Ok(answer) => (self.latest, self.error) = (Some(Arc::new(answer)), None),
        }
        (self.shown_round, self.has_news) = (round, true);
    }

    pub fn ask_again(&mut self) {
        self.sent_for = None;
    }
}
