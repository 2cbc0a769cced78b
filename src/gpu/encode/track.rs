//! Keeps quick requests apart from slow ones.

/// The requests of one track share an encode's queues and its readback, and so its overflows and the time to decode it.
/// Each track that has requests gets an encode of its own in every frame, so a click never waits for a large query.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Track {
    /// Rays and cones.
    Quick,
    /// Balls have shaders of their own, and so tracks of their own.
    QuickBalls,
    /// Batches and `Visible` selections, whose work in a frame the ray budget bounds.
    Batch,
    /// Regions, and whatever has turned out to need long queues.
    Bulk,
    BulkBalls,
}

impl Track {
    pub fn is_quick(self) -> bool {
        matches!(self, Self::Quick | Self::QuickBalls)
    }

    /// Where a request of this track goes once it needs long queues.
    pub fn bulk(self) -> Self {
        match self {
            Self::Quick => Self::Bulk,
            Self::QuickBalls => Self::BulkBalls,
            other => other,
        }
    }
}
