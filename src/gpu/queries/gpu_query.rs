//! What the GPU picker needs of each kind of query.

use std::pin::Pin;

use super::probes::ProbeWriter;
use crate::error::Error;
use crate::gpu::encode::Track;
use crate::gpu::readback::Reply;
use crate::pace::Pace;

#[derive(Debug)]
pub(crate) enum Progress<T> {
    Done(T),
    /// The replies were kept, and there is more to send.
    More,
    /// The replies were not enough. The next try starts afresh, on the scene as it is then.
    Again,
    Failed(Error),
}

/// Work at a [`Pace`], which may take several frames.
pub(crate) type Paced<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// A query with the output `T`, as the GPU picker runs it.
pub(crate) trait GpuQuery<T>: Send {
    fn track(&self) -> Track {
        Track::Quick
    }

    /// There is room for one probe. False if this encode cannot take the query all the same.
    ///
    /// An encode may be planned again or lost, and a large query goes once for each shard, so this can be called many
    /// times before `judge` is. Each probe must tell [`ProbeWriter::unposed`] where it goes, or the posed objects there
    /// are missed.
    fn write_probes(&mut self, probes: &mut ProbeWriter<'_>) -> bool;

    /// Takes one reply for each probe that was last written.
    fn judge<'a>(&'a mut self, replies: &'a [Reply], pace: &'a Pace) -> Paced<'a, Progress<T>>;
}
