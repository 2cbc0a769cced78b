//! Each kind of query as probes to send, and as what to make of their replies.

use super::batch::{Blocked, Casting, Nearests, Visibles};
use super::probes::Probes;
use super::readout::Reply;
use crate::hit::{BatchHits, Hit, Hits, Selection};
use crate::query::{AllHits, AnyHitBatch, Around, Nearest, NearestBatch, Select, SelectMode, Solver};
use crate::rules::{AllSoFar, Choice, Cone, Evidence, NearestSoFar, RayRule, Region, Tally};

#[derive(Debug)]
pub(crate) enum Progress<T> {
    Done(T),
    /// The replies were kept, and there is more to ask.
    More,
    /// The replies were not enough. The next try starts afresh, on the scene as it is then.
    Again,
}

pub(crate) trait Task<T>: Send {
    /// False if this encode has no room for it. There is room for one probe.
    fn ask(&mut self, probes: &mut Probes<'_>) -> bool;
    /// Takes one reply for each probe of the last `ask`.
    fn hear(&mut self, replies: &[Reply<'_>]) -> Progress<T>;
}

/// Makes the task for a query.
pub(crate) struct Tasks;

impl Solver for Tasks {
    type Of<T> = Box<dyn Task<T>>;

    fn nearest(self, query: &Nearest) -> Self::Of<Option<Hit>> {
        Box::new(query.clone())
    }

    fn all_hits(self, query: &AllHits) -> Self::Of<Hits> {
        Box::new(query.clone())
    }

    fn around(self, query: &Around) -> Self::Of<Option<Hit>> {
        match Cone::new(query) {
            Some(cone) => Box::new(Widening { cone, least_reach: 0.0 }),
            None => Box::new(Nothing),
        }
    }

    fn select(self, query: &Select) -> Self::Of<Selection> {
        match Region::new(query) {
            region if region.is_empty() => Box::new(Nothing),
            region if region.mode == SelectMode::Visible => Box::new(Casting::new(Visibles::new(region))),
            region => Box::new(region),
        }
    }

    fn nearest_batch(self, query: &NearestBatch) -> Self::Of<BatchHits> {
        Box::new(Casting::new(Nearests::new(query.clone())))
    }

    fn any_hit_batch(self, query: &AnyHitBatch) -> Self::Of<Vec<bool>> {
        Box::new(Casting::new(Blocked::new(query.clone())))
    }
}

/// A query outside the viewport. It still takes its turn, so that the answers of one encode come together.
struct Nothing;

impl<T: Default> Task<T> for Nothing {
    fn ask(&mut self, _: &mut Probes<'_>) -> bool {
        true
    }

    fn hear(&mut self, _: &[Reply<'_>]) -> Progress<T> {
        Progress::Done(T::default())
    }
}

impl Task<Option<Hit>> for Nearest {
    fn ask(&mut self, probes: &mut Probes<'_>) -> bool {
        probes.rays([self.ray], &self.filter, false);
        true
    }

    fn hear(&mut self, replies: &[Reply<'_>]) -> Progress<Option<Hit>> {
        let rule = RayRule::new(self.ray, &self.filter);
        Progress::Done(NearestSoFar::among(replies[0].candidates(), &rule).hit(&rule))
    }
}

impl Task<Hits> for AllHits {
    fn ask(&mut self, probes: &mut Probes<'_>) -> bool {
        probes.rays([self.ray], &self.filter, true);
        true
    }

    fn hear(&mut self, replies: &[Reply<'_>]) -> Progress<Hits> {
        let (rule, mut all) = (RayRule::new(self.ray, &self.filter), AllSoFar::default());
        replies[0].candidates().for_each(|candidate| rule.test(&candidate, &mut all));
        Progress::Done(all.hits(&rule, self))
    }
}

struct Widening {
    cone: Cone,
    least_reach: f64,
}

impl Task<Option<Hit>> for Widening {
    fn ask(&mut self, probes: &mut Probes<'_>) -> bool {
        probes.cone(&self.cone, self.least_reach);
        true
    }

    fn hear(&mut self, replies: &[Reply<'_>]) -> Progress<Option<Hit>> {
        let candidates: Vec<_> = replies[0].candidates().collect();
        match self.cone.choose(&candidates, replies[0].reach, None) {
            Choice::Made(hit) => Progress::Done(hit),
            Choice::TooNarrow(reach) => {
                // Each try costs a frame, so there are at most four more.
                let wider = (2.0 * reach).max(self.cone.full_reach() / 4.0);
                let likely = if self.cone.is_snap() && self.least_reach == 0.0 {
                    let surface = NearestSoFar::among(candidates, &self.cone.under_cursor()).0;
                    surface.and_then(|(surface, _)| self.cone.reach_on(&surface))
                } else {
                    None
                };
                self.least_reach = likely.filter(|&likely| likely > reach).map_or(wider, |likely| likely.min(wider));
                Progress::Again
            }
        }
    }
}

impl Task<Selection> for Region {
    fn ask(&mut self, probes: &mut Probes<'_>) -> bool {
        probes.region(self)
    }

    fn hear(&mut self, replies: &[Reply<'_>]) -> Progress<Selection> {
        let (readout, mut tally) = (replies[0].readout, Tally::new(self));
        for entries in replies[0].entries().chunk_by(|a, b| a.instance() == b.instance()) {
            let Some(placed) = readout.placed(&entries[0]) else { continue };
            for entry in entries {
                match (readout.evidence(entry), placed.mesh.mesh.owned()) {
                    (Some((evidence, range)), Some(mesh)) => tally.note_range(&placed, &mesh.shape, range, evidence),
                    (Some((evidence, _)), None) => tally.note(&placed, 0, evidence),
                    (None, _) => {
                        if let Some(candidate) =
                            readout.candidate(entry).filter(|_| tally.wanted(&placed) != Evidence::NONE)
                        {
                            tally.note(&placed, candidate.primitive, self.judge(&candidate));
                        }
                    }
                }
            }
            tally.close(&placed);
        }
        Progress::Done(tally.finish())
    }
}
