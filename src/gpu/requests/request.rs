//! A query on its way through one or more encodes, with whoever waits for it.

use super::retry::Retry;
use crate::error::{Error, Result};
use crate::gpu::queries::{GpuQuery, GpuSolver, ProbeWriter, Progress};
use crate::gpu::readback::{Encode, Reply};
use crate::query::{Answer, Query};

/// Who waits for an answer: a ticket or a hover.
pub(crate) trait Recipient<Q: Query>: Send + 'static {
    fn is_gone(&self) -> bool;
    fn receive(self, result: Result<Answer<Q>>);
}

/// A request, whatever the types of its query and its recipient.
pub(crate) trait Request: Send {
    fn is_cancelled(&self) -> bool;
    fn retry(&mut self) -> &mut Retry;
    /// As for [`GpuQuery`].
    fn write_probes(&mut self, probes: &mut ProbeWriter<'_>) -> bool;
    /// On `Done`, the answer is kept for `deliver`.
    fn judge(&mut self, replies: &[Reply<'_>], encode: &Encode) -> Progress<()>;
    fn deliver(self: Box<Self>, outcome: Result<()>);
}

pub(crate) fn request<Q: Query>(query: Q, recipient: impl Recipient<Q>) -> Box<dyn Request> {
    let (gpu_query, retry) = (query.solve(GpuSolver), Retry::default());
    Box::new(RequestFor { query, gpu_query, recipient, retry, first_revision: None, complete: true, value: None })
}

struct RequestFor<Q: Query, R> {
    query: Q,
    gpu_query: Box<dyn GpuQuery<Q::Output>>,
    recipient: R,
    retry: Retry,
    /// Of the encodes whose results were kept: the first one's revision, and whether all saw the whole scene.
    first_revision: Option<u64>,
    complete: bool,
    /// With the last one's revision.
    value: Option<(Q::Output, u64)>,
}

impl<Q: Query, R: Recipient<Q>> Request for RequestFor<Q, R> {
    fn is_cancelled(&self) -> bool {
        self.recipient.is_gone()
    }

    fn retry(&mut self) -> &mut Retry {
        &mut self.retry
    }

    fn write_probes(&mut self, probes: &mut ProbeWriter<'_>) -> bool {
        probes.has_room() && self.gpu_query.write_probes(probes)
    }

    fn judge(&mut self, replies: &[Reply<'_>], encode: &Encode) -> Progress<()> {
        let progress = self.gpu_query.judge(replies);
        self.retry.succeed(matches!(progress, Progress::More));
        if let Progress::Again = progress {
            return Progress::Again;
        }
        self.first_revision.get_or_insert(encode.scene.revision);
        self.complete &= encode.complete;
        let Progress::Done(value) = progress else { return Progress::More };
        self.value = Some((value, encode.scene.revision));
        Progress::Done(())
    }

    fn deliver(self: Box<Self>, outcome: Result<()>) {
        let Self { query, recipient, first_revision, complete, value, .. } = *self;
        recipient.receive(outcome.and_then(|()| {
            let ((value, revision), first_revision) = value.zip(first_revision).ok_or(Error::PickerDropped)?;
            Ok(Answer { first_revision, complete, ..Answer::new(query, value, revision) })
        }));
    }
}
