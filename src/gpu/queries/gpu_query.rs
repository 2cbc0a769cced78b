//! What the GPU picker needs of each kind of query.

use super::probes::ProbeWriter;
use crate::gpu::readback::Reply;

#[derive(Debug)]
pub(crate) enum Progress<T> {
    Done(T),
    /// The replies were kept, and there is more to send.
    More,
    /// The replies were not enough. The next try starts afresh, on the scene as it is then.
    Again,
}

/// A query with the output `T`, as the GPU picker runs it.
pub(crate) trait GpuQuery<T>: Send {
    /// There is room for one probe. False if this encode cannot take the query all the same.
    ///
    /// An encode may be planned again or lost, so this can be called many times before `judge` is. Each probe must
    /// tell [`ProbeWriter::unposed`] where it goes, or the posed objects there are missed.
    fn write_probes(&mut self, probes: &mut ProbeWriter<'_>) -> bool;

    /// Takes one reply for each probe that was last written.
    fn judge(&mut self, replies: &[Reply<'_>]) -> Progress<T>;
}
