//! Many rays, cast a share at a time: batches, and `Visible` selections.

use std::ops::Range;
use std::sync::Arc;

use super::layout::{SURE, UNFINISHED};
use super::probes::Probes;
use super::readout::{Readout, Reply};
use super::task::{Progress, Task};
use crate::hit::{BatchHits, Hit, HitRows, Selection};
use crate::math::Ray;
use crate::query::{AnyHitBatch, Filter, NearestBatch};
use crate::rules::{NearestSoFar, RayRule, Region, VisibleSet};

/// Rays, and what to keep of each one's candidates.
pub(crate) trait Rays: Send {
    type Output;
    const ANY_HIT: bool = false;

    fn count(&self) -> usize;
    /// `None` for one that is not to be cast.
    fn ray(&self, index: usize) -> Option<Ray>;
    fn filter(&self) -> &Filter;
    /// Takes the entries of a readout that belong to one ray. There is at least one.
    fn keep(&mut self, index: usize, readout: &Arc<Readout>, entries: Range<usize>);
    fn finish(&mut self) -> Self::Output;
}

pub(crate) struct Casting<R> {
    rays: R,
    /// The first ray that has yet to be cast.
    next: usize,
    /// The rays that were too long a walk for one thread. They go through the wide passes instead.
    stragglers: Vec<usize>,
    asked: Asked,
}

#[derive(Default)]
struct Asked {
    /// The index of each ray that was sent.
    rays: Vec<usize>,
    /// Whether each had a probe of its own.
    wide: bool,
    next: usize,
    stragglers_left: usize,
}

impl<R: Rays> Casting<R> {
    pub fn new(rays: R) -> Self {
        Self { rays, next: 0, stragglers: Vec::new(), asked: Asked::default() }
    }
}

impl<R: Rays> Task<R::Output> for Casting<R> {
    fn ask(&mut self, probes: &mut Probes<'_>) -> bool {
        let wide = probes.is_flat() || !self.stragglers.is_empty();
        let room = if wide { probes.probes_left() } else { probes.rays_left() };
        let stragglers_left = self.stragglers.len().saturating_sub(room);
        let next = if self.stragglers.is_empty() { self.rays.count().min(self.next + room) } else { self.next };
        let indices = self.stragglers[stragglers_left..].iter().copied().chain(self.next..next);
        let (indices, rays): (Vec<_>, Vec<_>) =
            indices.filter_map(|index| Some((index, self.rays.ray(index)?))).unzip();
        if wide {
            probes.rays(rays, self.rays.filter(), false);
        } else if !rays.is_empty() {
            probes.batch(&rays, self.rays.filter(), R::ANY_HIT);
        }
        self.asked = Asked { rays: indices, wide, next, stragglers_left };
        room > 0
    }

    fn hear(&mut self, replies: &[Reply<'_>]) -> Progress<R::Output> {
        let asked = std::mem::take(&mut self.asked);
        self.next = asked.next;
        self.stragglers.truncate(asked.stragglers_left);
        for (probe, reply) in replies.iter().enumerate() {
            let mut start = reply.range.start;
            for entries in reply.entries().chunk_by(|a, b| a.ray() == b.ray()) {
                let Some(&index) = asked.rays.get(if asked.wide { probe } else { entries[0].ray() }) else { break };
                if entries.iter().any(|entry| entry.flags & UNFINISHED != 0) {
                    self.stragglers.push(index);
                } else {
                    self.rays.keep(index, reply.readout, start..start + entries.len());
                }
                start += entries.len();
            }
        }
        if self.next == self.rays.count() && self.stragglers.is_empty() {
            Progress::Done(self.rays.finish())
        } else {
            Progress::More
        }
    }
}

fn nearest_among<'a>(readout: &'a Readout, entries: Range<usize>, rule: &RayRule<'_>) -> NearestSoFar<'a> {
    NearestSoFar::among(readout.entries[entries].iter().filter_map(|entry| readout.candidate(entry)), rule)
}

/// Keeps each ray's candidates, and judges them only when its hit is read.
pub(crate) struct Nearests {
    query: NearestBatch,
    readouts: Vec<Arc<Readout>>,
    /// For each ray: its readout, and its entries there.
    found: Vec<(u32, Range<u32>)>,
}

impl Nearests {
    pub fn new(query: NearestBatch) -> Self {
        Self { found: vec![(0, 0..0); query.rays.len()], query, readouts: Vec::new() }
    }
}

impl Rays for Nearests {
    type Output = BatchHits;

    fn count(&self) -> usize {
        self.query.rays.len()
    }

    fn ray(&self, index: usize) -> Option<Ray> {
        Some(self.query.rays[index])
    }

    fn filter(&self) -> &Filter {
        &self.query.filter
    }

    fn keep(&mut self, index: usize, readout: &Arc<Readout>, entries: Range<usize>) {
        if !self.readouts.last().is_some_and(|last| Arc::ptr_eq(last, readout)) {
            self.readouts.push(Arc::clone(readout));
        }
        self.found[index] = (self.readouts.len() as u32 - 1, entries.start as u32..entries.end as u32);
    }

    fn finish(&mut self) -> BatchHits {
        let (readouts, found) = (std::mem::take(&mut self.readouts), std::mem::take(&mut self.found));
        BatchHits::new(Self { query: self.query.clone(), readouts, found })
    }
}

impl HitRows for Nearests {
    fn len(&self) -> usize {
        self.found.len()
    }

    fn get(&self, ray: usize) -> Option<Hit> {
        let (readout, entries) = self.found.get(ray).filter(|found| !found.1.is_empty())?;
        let rule = RayRule::new(self.query.rays[ray], &self.query.filter);
        nearest_among(&self.readouts[*readout as usize], entries.start as usize..entries.end as usize, &rule).hit(&rule)
    }
}

pub(crate) struct Blocked {
    query: AnyHitBatch,
    blocked: Vec<bool>,
}

impl Blocked {
    pub fn new(query: AnyHitBatch) -> Self {
        Self { blocked: vec![false; query.rays.len()], query }
    }
}

impl Rays for Blocked {
    type Output = Vec<bool>;
    const ANY_HIT: bool = true;

    fn count(&self) -> usize {
        self.query.rays.len()
    }

    fn ray(&self, index: usize) -> Option<Ray> {
        Some(self.query.rays[index])
    }

    fn filter(&self) -> &Filter {
        &self.query.filter
    }

    fn keep(&mut self, index: usize, readout: &Arc<Readout>, entries: Range<usize>) {
        self.blocked[index] = readout.entries[entries.clone()].iter().any(|entry| entry.flags & SURE != 0)
            || nearest_among(readout, entries, &RayRule::new(self.query.rays[index], &self.query.filter)).0.is_some();
    }

    fn finish(&mut self) -> Vec<bool> {
        std::mem::take(&mut self.blocked)
    }
}

pub(crate) struct Visibles {
    region: Region,
    visible: VisibleSet,
}

impl Visibles {
    pub fn new(region: Region) -> Self {
        Self { region, visible: VisibleSet::default() }
    }
}

impl Rays for Visibles {
    type Output = Selection;

    fn count(&self) -> usize {
        self.region.pixel_count()
    }

    fn ray(&self, index: usize) -> Option<Ray> {
        self.region.pixel_ray(index)
    }

    fn filter(&self) -> &Filter {
        &self.region.frustum.filter
    }

    fn keep(&mut self, index: usize, readout: &Arc<Readout>, entries: Range<usize>) {
        let nearest = match &readout.entries[entries.clone()] {
            [only] if only.flags & SURE != 0 => readout.candidate(only),
            _ => self
                .ray(index)
                .and_then(|ray| Some(nearest_among(readout, entries, &RayRule::new(ray, self.filter())).0?.0)),
        };
        if let Some(nearest) = nearest {
            self.visible.add(&nearest.placed, nearest.placed.target(nearest.placed.part_of(nearest.primitive)));
        }
    }

    fn finish(&mut self) -> Selection {
        std::mem::take(&mut self.visible).finish()
    }
}
