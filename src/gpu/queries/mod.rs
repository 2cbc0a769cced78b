//! Each kind of query as the probes that it sends, and as what it makes of their replies.

mod ball;
mod batch;
mod cone;
mod drawn;
mod gpu_query;
mod marks;
mod neighbours;
mod overlap;
mod painting;
mod probes;
mod ray;
mod region;
mod volume;

use ball::{BallBatch, BallSearch};
use batch::{AnyHits, Batch, NearestHits, VisibleTargets};
use cone::ConeSearch;
use drawn::DrawnSearch;
pub(crate) use gpu_query::{GpuQuery, Paced, Progress};
use painting::Painting;
pub(crate) use probes::{Budget, ProbeList, ProbeWriter};
use region::RegionScan;

use super::readback::Reply;
use crate::hit::{BatchHits, Hit, Hits, Selection};
use crate::pace::Pace;
use crate::query::{
    AllHits, AnyHitBatch, Around, Closest, ClosestBatch, Drawn, Nearest, NearestBatch, Overlap, Select, SelectMode,
    Solver, Sweep,
};
use crate::rules::{BallRule, Cone, OverlapRule, Pixels, Region, VisibleSet};

/// Turns each query into its [`GpuQuery`].
pub(crate) struct GpuSolver;

impl Solver for GpuSolver {
    type Of<T> = Box<dyn GpuQuery<T>>;

    fn nearest(self, query: &Nearest) -> Self::Of<Option<Hit>> {
        Box::new(query.clone())
    }

    fn all_hits(self, query: &AllHits) -> Self::Of<Hits> {
        Box::new(query.clone())
    }

    fn around(self, query: &Around) -> Self::Of<Option<Hit>> {
        match Cone::new(query) {
            Some(cone) => Box::new(ConeSearch::new(cone)),
            None => Box::new(OffScreen),
        }
    }

    fn drawn(self, query: &Drawn) -> Self::Of<Option<Hit>> {
        match Cone::new(&query.around) {
            Some(cone) => Box::new(DrawnSearch::new(cone, query.prefer)),
            None => Box::new(OffScreen),
        }
    }

    fn select(self, query: &Select) -> Self::Of<Selection> {
        match Region::new(query) {
            region if region.is_empty() => Box::new(OffScreen),
            region if region.mode != SelectMode::Visible => Box::new(RegionScan::new(region)),
            region if region.with_marks => {
                Box::new(Painting::new(Pixels::of_region(&region), VisibleSet::new(region.with_primitives)))
            }
            region => Box::new(Batch::new(VisibleTargets::new(&region))),
        }
    }

    fn nearest_batch(self, query: &NearestBatch) -> Self::Of<BatchHits> {
        Box::new(Batch::new(NearestHits::new(query.clone())))
    }

    fn any_hit_batch(self, query: &AnyHitBatch) -> Self::Of<Vec<bool>> {
        Box::new(Batch::new(AnyHits::new(query.clone())))
    }

    fn closest(self, query: &Closest) -> Self::Of<Option<Hit>> {
        Box::new(BallSearch::new(BallRule::closest(query.point, query.within, &query.filter)))
    }

    fn closest_batch(self, query: &ClosestBatch) -> Self::Of<BatchHits> {
        Box::new(BallBatch::new(query.clone()))
    }

    fn sweep(self, query: &Sweep) -> Self::Of<Option<Hit>> {
        match BallRule::sweep(query) {
            Some(rule) => Box::new(BallSearch::new(rule)),
            None => Box::new(OffScreen),
        }
    }

    fn overlap(self, query: &Overlap) -> Self::Of<Selection> {
        Box::new(OverlapRule::new(query))
    }
}

/// A query outside the viewport, or along no ray. It still takes its turn, so that the answers of one encode come together.
struct OffScreen;

impl<T: Default> GpuQuery<T> for OffScreen {
    fn write_probes(&mut self, _: &mut ProbeWriter<'_>) -> bool {
        true
    }

    fn judge<'a>(&'a mut self, _: &'a [Reply], _: &'a Pace) -> Paced<'a, Progress<T>> {
        Box::pin(async { Progress::Done(T::default()) })
    }
}
