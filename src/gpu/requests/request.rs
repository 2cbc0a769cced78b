//! A query on its way through one or more encodes, with whoever waits for it.

use std::sync::Arc;
use std::task::Poll;

use super::retry::Retry;
use super::shards::Shards;
use crate::error::{Error, Result};
use crate::gpu::encode::Track;
use crate::gpu::queries::{GpuQuery, GpuSolver, Paced, ProbeWriter, Progress};
use crate::gpu::readback::{Encode, Reply};
use crate::pace::Pace;
use crate::query::{Answer, Query};
use crate::stats::Stats;

/// Who waits for an answer: a ticket or a hover.
pub(crate) trait Recipient<Q: Query>: Send + 'static {
    fn is_gone(&self) -> bool;
    fn receive(self, result: Result<Answer<Q>>);
}

/// A request, whatever the types of its query and its recipient.
pub(crate) trait Request: Send {
    fn is_cancelled(&self) -> bool;
    fn retry(&mut self) -> &mut Retry;
    fn shards(&mut self) -> &mut Shards;
    fn track(&self) -> Track;
    /// As for [`GpuQuery`].
    fn write_probes(&mut self, probes: &mut ProbeWriter<'_>) -> bool;
    /// Takes the replies to its probes, for `judge`.
    fn receive(&mut self, replies: Vec<Reply>, encode: &Encode);
    /// Goes on judging them while the allowance lasts. On `Done`, the answer is kept for `deliver`.
    fn judge(&mut self, allowance: &mut i64, stats: &mut Stats) -> Poll<Progress<()>>;
    fn deliver(self: Box<Self>, outcome: Result<()>);
}

pub(crate) fn request<Q: Query>(query: Q, recipient: impl Recipient<Q>) -> Box<dyn Request> {
    let (gpu_query, retry, shards, seen, seen_in_try) =
        (query.solve(GpuSolver), Retry::default(), Shards::default(), None, None);
    let track = gpu_query.track();
    Box::new(RequestFor { query, stage: Stage::Asking(gpu_query), track, recipient, retry, shards, seen, seen_in_try })
}

struct RequestFor<Q: Query, R> {
    query: Q,
    stage: Stage<Q::Output>,
    track: Track,
    recipient: R,
    retry: Retry,
    shards: Shards,
    /// What the encodes saw whose results were kept, and those whose results are still to be judged.
    seen: Option<Seen>,
    seen_in_try: Option<Seen>,
}

enum Stage<T> {
    Asking(Box<dyn GpuQuery<T>>),
    /// The work gives the query back when it ends.
    Judging(Arc<Pace>, Paced<'static, (Box<dyn GpuQuery<T>>, Progress<T>)>),
    Done(Option<T>),
}

/// The first and the last revision that some encodes saw, and whether all saw the whole scene.
#[derive(Clone, Copy)]
struct Seen {
    revisions: (u64, u64),
    complete: bool,
}

impl Seen {
    fn after(self, earlier: Option<Self>) -> Self {
        let Self { revisions: (first, _), complete } = earlier.unwrap_or(self);
        Self { revisions: (first, self.revisions.1), complete: complete && self.complete }
    }
}

impl<Q: Query, R: Recipient<Q>> Request for RequestFor<Q, R> {
    fn is_cancelled(&self) -> bool {
        self.recipient.is_gone()
    }

    fn retry(&mut self) -> &mut Retry {
        &mut self.retry
    }

    fn shards(&mut self) -> &mut Shards {
        &mut self.shards
    }

    fn track(&self) -> Track {
        if self.retry.is_bulk() { self.track.bulk() } else { self.track }
    }

    fn write_probes(&mut self, probes: &mut ProbeWriter<'_>) -> bool {
        probes.shard = self.shards.next();
        let Stage::Asking(gpu_query) = &mut self.stage else { return false };
        probes.has_room() && gpu_query.write_probes(probes)
    }

    fn receive(&mut self, replies: Vec<Reply>, encode: &Encode) {
        self.retry.succeed(false);
        let adds_up = self.shards.add_up_with(&encode.scene);
        if !adds_up && self.shards.restart() {
            self.seen_in_try = None;
            return;
        }
        let seen =
            Seen { revisions: (encode.scene.revision, encode.scene.revision), complete: encode.complete && adds_up };
        self.seen_in_try = Some(seen.after(self.seen_in_try));
        let Some(replies) = self.shards.gather(replies) else { return };
        if let Stage::Asking(mut gpu_query) = std::mem::replace(&mut self.stage, Stage::Done(None)) {
            let pace = Arc::new(Pace::default());
            let own = Arc::clone(&pace);
            let work = async move {
                let progress = gpu_query.judge(&replies, &own).await;
                // Freeing a long readback takes a while too.
                for reply in replies {
                    for run in reply.runs {
                        own.spend(2 * run.range.len()).await;
                    }
                }
                (gpu_query, progress)
            };
            self.stage = Stage::Judging(pace, Box::pin(work));
        }
    }

    fn judge(&mut self, allowance: &mut i64, stats: &mut Stats) -> Poll<Progress<()>> {
        // There are more shards to send.
        let Stage::Judging(pace, work) = &mut self.stage else { return Poll::Ready(Progress::More) };
        let (gpu_query, progress) = std::task::ready!(pace.resume(work.as_mut(), allowance, stats));
        self.retry.succeed(matches!(progress, Progress::More));
        if let Some(seen) = self.seen_in_try.take().filter(|_| !matches!(progress, Progress::Again)) {
            self.seen = Some(seen.after(self.seen));
        }
        let progress = match progress {
            Progress::Done(value) => {
                self.stage = Stage::Done(Some(value));
                return Poll::Ready(Progress::Done(()));
            }
            Progress::More => Progress::More,
            Progress::Again => Progress::Again,
            Progress::Failed(error) => Progress::Failed(error),
        };
        (self.track, self.stage) = (gpu_query.track(), Stage::Asking(gpu_query));
        Poll::Ready(progress)
    }

    fn deliver(self: Box<Self>, outcome: Result<()>) {
        let Self { query, recipient, seen, stage, .. } = *self;
        recipient.receive(outcome.and_then(|()| {
            let (Stage::Done(Some(value)), Some(seen)) = (stage, seen) else { return Err(Error::PickerDropped) };
            let Seen { revisions: (first_revision, revision), complete } = seen;
            Ok(Answer { first_revision, complete, ..Answer::new(query, value, revision) })
        }));
    }
}
