//! A request on its way through one or more encodes.

use super::probes::Probes;
use super::readout::Reply;
use super::room::Counts;
use super::task::{Progress, Task, Tasks};
use crate::error::{Error, Result};
use crate::query::{Answer, Query};

/// Who waits for an answer: a ticket or a hover.
pub(crate) trait Recipient<Q: Query>: Send + 'static {
    fn is_gone(&self) -> bool;
    fn receive(self, result: Result<Answer<Q>>);
}

/// The scene that an encode described.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    pub revision: u64,
    pub complete: bool,
}

/// A request, whatever its query and recipient.
pub(crate) trait Request: Send {
    fn is_cancelled(&self) -> bool;
    /// Adds its probes, if there is room for any. It changes nothing that `hear` does not expect, so it can be repeated.
    fn ask(&mut self, probes: &mut Probes<'_>) -> bool;
    /// On `Done`, the answer is kept for `deliver`.
    fn hear(&mut self, replies: &[Reply<'_>], moment: Moment) -> Progress<()>;
    fn deliver(self: Box<Self>, outcome: Result<(), Error>);
}

pub(crate) struct Job {
    pub request: Box<dyn Request>,
    /// What its last try found that the queues must hold.
    pub needs: Counts,
    /// 0 while it may share an encode. Otherwise it goes alone, with this fraction of the budgets.
    pub divisor: usize,
    /// Tries in a row that came to nothing.
    pub failures: u32,
}

impl Job {
    pub fn new<Q: Query>(query: Q, recipient: impl Recipient<Q>) -> Self {
        let request = Typed { task: query.solve(Tasks), query, recipient, first: None, value: None };
        Self { request: Box::new(request), needs: Counts::default(), divisor: 0, failures: 0 }
    }
}

struct Typed<Q: Query, R> {
    query: Q,
    recipient: R,
    task: Box<dyn Task<Q::Output>>,
    /// The first encode whose results were kept, and whether all of them saw the whole scene.
    first: Option<Moment>,
    value: Option<(Q::Output, u64)>,
}

impl<Q: Query, R: Recipient<Q>> Request for Typed<Q, R> {
    fn is_cancelled(&self) -> bool {
        self.recipient.is_gone()
    }

    fn ask(&mut self, probes: &mut Probes<'_>) -> bool {
        probes.has_room() && self.task.ask(probes)
    }

    fn hear(&mut self, replies: &[Reply<'_>], moment: Moment) -> Progress<()> {
        let progress = self.task.hear(replies);
        if !matches!(progress, Progress::Again) {
            self.first.get_or_insert(moment).complete &= moment.complete;
        }
        match progress {
            Progress::Done(value) => {
                self.value = Some((value, moment.revision));
                Progress::Done(())
            }
            Progress::More => Progress::More,
            Progress::Again => Progress::Again,
        }
    }

    fn deliver(self: Box<Self>, outcome: Result<(), Error>) {
        let Self { query, recipient, first, value, .. } = *self;
        recipient.receive(outcome.and_then(|()| {
            let ((value, revision), first) = value.zip(first).ok_or(Error::PickerDropped)?;
            Ok(Answer {
                first_revision: first.revision,
                complete: first.complete,
                ..Answer::new(query, value, revision)
            })
        }));
    }
}
