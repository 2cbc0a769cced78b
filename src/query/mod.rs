//! What can be asked, the same for every picker.

mod answer;
mod ball;
mod cursor;
mod drawn;
mod filter;
mod overlap;
mod rays;
mod select;
mod targets;

use std::fmt::Debug;

pub use answer::Answer;
pub use ball::{Closest, ClosestBatch, Sweep};
pub(crate) use cursor::{Around, DepthTolerance};
pub use cursor::{Radius, Snap};
pub use drawn::{Drawn, Prefer};
pub use filter::Filter;
pub(crate) use filter::Section;
pub use overlap::Overlap;
pub(crate) use overlap::Solid;
pub use rays::{AllHits, AnyHitBatch, Nearest, NearestBatch};
pub use select::{Select, SelectMode};
pub(crate) use solver::{Solve, Solver};
pub(crate) use targets::Targets;

/// A question for a picker: [`Nearest`], [`AllHits`], [`Radius`], [`Snap`], [`Drawn`], [`Select`], [`Closest`],
/// [`Sweep`], [`Overlap`], [`NearestBatch`], [`AnyHitBatch`] or [`ClosestBatch`].
pub trait Query: Solve<Self::Output> + Clone + Debug + PartialEq + Send + Sync + 'static {
    /// What the answer holds.
    type Output: Targets + Clone + Debug + PartialEq + Send + Sync + 'static;
}

mod solver {
    use super::cursor::Around;
    use super::{
        AllHits, AnyHitBatch, Closest, ClosestBatch, Drawn, Filter, Nearest, NearestBatch, Overlap, Select, Sweep,
    };
    use crate::error::Result;
    use crate::hit::{BatchHits, Hit, Hits, Selection};

    /// A picker's side of a query: one method for each kind.
    pub trait Solver {
        /// The answer itself, or work that leads to it.
        type Of<T>;

        fn nearest(self, query: &Nearest) -> Self::Of<Option<Hit>>;
        fn all_hits(self, query: &AllHits) -> Self::Of<Hits>;
        fn around(self, query: &Around) -> Self::Of<Option<Hit>>;
        fn drawn(self, query: &Drawn) -> Self::Of<Option<Hit>>;
        fn select(self, query: &Select) -> Self::Of<Selection>;
        fn nearest_batch(self, query: &NearestBatch) -> Self::Of<BatchHits>;
        fn any_hit_batch(self, query: &AnyHitBatch) -> Self::Of<Vec<bool>>;
        fn closest(self, query: &Closest) -> Self::Of<Option<Hit>>;
        fn closest_batch(self, query: &ClosestBatch) -> Self::Of<BatchHits>;
        fn sweep(self, query: &Sweep) -> Self::Of<Option<Hit>>;
        fn overlap(self, query: &Overlap) -> Self::Of<Selection>;
    }

    /// A query's side. Users cannot name it, which seals `Query`.
    pub trait Solve<Output> {
        #[doc(hidden)]
        fn applied_filter(&self) -> &Filter;

        /// Checks what the builder methods let through.
        #[doc(hidden)]
        fn validate(&self) -> Result<()> {
            self.applied_filter().validate()
        }

        #[doc(hidden)]
        fn solve<S: Solver>(&self, solver: S) -> S::Of<Output>;
    }
}
