//! A query's result, with what it describes.

use super::Query;

/// What a picker found, with the query and the revision of the scene that it describes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Answer<Q: Query> {
    /// What was found: for [`Nearest`](crate::Nearest), the hit, or `None` for a miss.
    pub value: Q::Output,
    /// The query as it was asked.
    pub query: Q,
    /// The [revision](crate::Snapshot::revision) of the scene that the answer describes.
    pub revision: u64,
    /// Less than `revision` only if the request spanned several encodes, and the scene changed between them.
    pub first_revision: u64,
    /// False if the picker could not see all of the scene, so that a miss may not be one.
    ///
    /// That happens while meshes wait on an upload budget, or when a CPU picker skips host geometry and the objects whose
    /// displacer it lacks. It also happens to a GPU query whose candidates exceed a storage binding, if meshes keep being
    /// replaced while it runs.
    pub complete: bool,
}

impl<Q: Query> Answer<Q> {
    pub(crate) fn new(query: Q, value: Q::Output, revision: u64) -> Self {
        Self { value, query, revision, first_revision: revision, complete: true }
    }
}
