//! The targets that each kind of output names.

use crate::hit::{BatchHits, Hit, Hits, Selection};
use crate::id::Target;

/// Users cannot name this, so new outputs can be added.
pub trait Targets {
    /// Each target that is named, perhaps more than once, with its object's tag.
    #[doc(hidden)]
    fn targets(&self) -> Vec<(Target, u64)>;
}

fn of_hits(hits: impl IntoIterator<Item = Hit>) -> Vec<(Target, u64)> {
    hits.into_iter().map(|hit| (hit.target, hit.tag)).collect()
}

impl Targets for Option<Hit> {
    fn targets(&self) -> Vec<(Target, u64)> {
        of_hits(*self)
    }
}

impl Targets for Hits {
    fn targets(&self) -> Vec<(Target, u64)> {
        of_hits(self.hits.iter().copied())
    }
}

impl Targets for BatchHits {
    fn targets(&self) -> Vec<(Target, u64)> {
        of_hits(self.iter().flatten())
    }
}

impl Targets for Selection {
    fn targets(&self) -> Vec<(Target, u64)> {
        self.targets.iter().map(|selected| (selected.target, selected.tag)).collect()
    }
}

impl Targets for Vec<bool> {
    fn targets(&self) -> Vec<(Target, u64)> {
        Vec::new()
    }
}
