//! Many rays, cast a share at a time: batches, and `Visible` selections.

use std::ops::Range;
use std::sync::Arc;

use super::gpu_query::{GpuQuery, Paced, Progress};
use super::probes::ProbeWriter;
use super::ray::{pack, write_rays};
use crate::gpu::encode::Track;
use crate::gpu::mirror::Unposed;
use crate::gpu::readback::{RecordRun, Records, Reply};
use crate::gpu::shader::Variant;
use crate::gpu::shader::constants::{ANY_HIT, ProbeKind, SURE, UNFINISHED};
use crate::gpu::shader::records::{BatchRay, Probe};
use crate::hit::{BatchHits, Hit, HitRows, Selection};
use crate::math::Ray;
use crate::pace::Pace;
use crate::query::{AnyHitBatch, Filter, NearestBatch};
use crate::rules::{NearestSoFar, Picture, Pixels, RayRule, Region, VisibleSet};

/// A ray among cut-outs sends back all that it crosses, so it takes the place of at least so many in the budget.
const RAYS_AMONG_CUT_OUTS: usize = 8;

/// Rays, and what to keep of each one's candidates.
pub(super) trait Rays: Send {
    type Output;
    /// For its probe.
    const FLAGS: u32 = 0;

    fn count(&self) -> usize;
    /// `None` for one that is not to be cast.
    fn ray(&self, index: usize) -> Option<Ray>;
    fn filter(&self) -> &Filter;
    /// Says where some of its rays go.
    fn touch(&self, unposed: &mut Unposed<'_>, rays: &[Ray]) {
        unposed.touch_rays(rays, self.filter());
    }
    /// Takes the entries of some records that belong to one ray. There is at least one.
    fn keep(&mut self, index: usize, records: &Arc<Records>, entries: Range<usize>);
    fn finish(&mut self) -> Self::Output;
}

pub(super) struct Batch<R> {
    rays: R,
    /// The first ray that has yet to be cast.
    next: usize,
    /// The rays whose walk was too long for one thread. Each gets a probe of its own instead.
    unfinished: Vec<usize>,
    sent: Share,
    /// The records that came back for each ray of the last share.
    records_a_ray: usize,
}

/// The rays that were last written, and where the batch stands once they are judged.
#[derive(Default)]
struct Share {
    indices: Vec<usize>,
    /// Whether each has a probe of its own.
    probe_each: bool,
    next: usize,
    unfinished_left: usize,
}

impl<R: Rays> Batch<R> {
    pub fn new(rays: R) -> Self {
        Self { rays, next: 0, unfinished: Vec::new(), sent: Share::default(), records_a_ray: 0 }
    }

    /// One probe whose rays each get a thread.
    fn write_walk(&self, probes: &mut ProbeWriter<'_>, rays: &[Ray]) {
        let filter = self.rays.filter();
        let common = probes.filtered(filter, R::FLAGS);
        let packed: Vec<BatchRay> = rays.iter().map(|ray| pack(probes, ray, filter)).collect();
        let probe = Probe { rays: probes.commands.push(&packed), ..common };
        probes.list.batches.push((probes.list.probes.len() as u32, rays.len() as u32));
        probes.push(ProbeKind::Batch, Variant::Rays, probe);
        self.rays.touch(&mut probes.unposed, rays);
    }
}

impl<R: Rays> GpuQuery<R::Output> for Batch<R> {
    fn track(&self) -> Track {
        Track::Batch
    }

    fn write_probes(&mut self, probes: &mut ProbeWriter<'_>) -> bool {
        let probe_each = probes.budget.is_flat || !self.unfinished.is_empty();
        let filter = self.rays.filter();
        let has_cut_outs = filter.predicate.is_some() || (filter.heeds_masks && probes.scene.masked > 0);
        let weight = self.records_a_ray.max(if has_cut_outs { RAYS_AMONG_CUT_OUTS } else { 1 });
        let most = if probe_each { probes.probes_left() } else { probes.budget.rays.div_ceil(weight) };
        let unfinished_left = self.unfinished.len().saturating_sub(most);
        let next = if self.unfinished.is_empty() { self.rays.count().min(self.next + most) } else { self.next };
        let indices = self.unfinished[unfinished_left..].iter().copied().chain(self.next..next);
        let (indices, rays): (Vec<_>, Vec<_>) =
            indices.filter_map(|index| Some((index, self.rays.ray(index)?))).unzip();
        if probe_each {
            write_rays(probes, &rays, self.rays.filter(), 0);
        } else if !rays.is_empty() {
            self.write_walk(probes, &rays);
            probes.budget.rays = probes.budget.rays.saturating_sub(weight * rays.len());
        }
        self.sent = Share { indices, probe_each, next, unfinished_left };
        most > 0
    }

    /// The ray budget bounds this work, so it takes no pause.
    fn judge<'a>(&'a mut self, replies: &'a [Reply], _: &'a Pace) -> Paced<'a, Progress<R::Output>> {
        Box::pin(async { self.keep(replies) })
    }
}

impl<R: Rays> Batch<R> {
    /// The run that holds a ray's nearest hit, if there are several.
    fn nearest_run<'r>(&self, reply: &'r Reply, index: Option<&usize>) -> Option<&'r RecordRun> {
        let (ray, runs) = (index.and_then(|&index| self.rays.ray(index)), &reply.runs);
        let Some(ray) = ray.filter(|_| runs.len() > 1) else { return runs.first() };
        let rule = RayRule::new(ray, self.rays.filter());
        let best = NearestSoFar::among(reply.candidates(), &rule).first(&rule)?.1.rank();
        let holds_it = |run: &&RecordRun| {
            nearest_among(&run.records, run.range.clone(), &rule).first(&rule).is_some_and(|own| own.1.rank() == best)
        };
        runs.iter().find(holds_it)
    }

    pub fn keep(&mut self, replies: &[Reply]) -> Progress<R::Output> {
        let sent = std::mem::take(&mut self.sent);
        self.next = sent.next;
        self.records_a_ray = replies.iter().map(Reply::count).sum::<usize>() / sent.indices.len().max(1);
        self.unfinished.truncate(sent.unfinished_left);
        for (probe, reply) in replies.iter().enumerate() {
            // A batch's records are decoded as one run. Only a single ray that went in shards has more.
            let Some(run) = self.nearest_run(reply, sent.indices.get(probe)) else { continue };
            let mut start = run.range.start;
            for entries in run.entries().chunk_by(|a, b| a.ray() == b.ray()) {
                let Some(&index) = sent.indices.get(if sent.probe_each { probe } else { entries[0].ray() }) else {
                    break;
                };
                if entries.iter().any(|entry| entry.flags & UNFINISHED != 0) {
                    self.unfinished.push(index);
                } else {
                    self.rays.keep(index, &run.records, start..start + entries.len());
                }
                start += entries.len();
            }
        }
        if self.next == self.rays.count() && self.unfinished.is_empty() {
            Progress::Done(self.rays.finish())
        } else {
            Progress::More
        }
    }
}

fn nearest_among<'a>(records: &'a Records, entries: Range<usize>, rule: &RayRule<'_>) -> NearestSoFar<'a> {
    NearestSoFar::among(records.entries[entries].iter().filter_map(|entry| records.candidate(entry)), rule)
}

/// Keeps each ray's candidates, and judges them only when its hit is read.
pub(super) struct NearestHits {
    query: NearestBatch,
    all_records: Vec<Arc<Records>>,
    /// For each ray: its records, and its entries there.
    found: Vec<(u32, Range<u32>)>,
}

impl NearestHits {
    pub fn new(query: NearestBatch) -> Self {
        Self { found: vec![(0, 0..0); query.rays.len()], query, all_records: Vec::new() }
    }
}

impl Rays for NearestHits {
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

    fn keep(&mut self, index: usize, records: &Arc<Records>, entries: Range<usize>) {
        if !self.all_records.last().is_some_and(|last| Arc::ptr_eq(last, records)) {
            self.all_records.push(Arc::clone(records));
        }
        self.found[index] = (self.all_records.len() as u32 - 1, entries.start as u32..entries.end as u32);
    }

    fn finish(&mut self) -> BatchHits {
        let (all_records, found) = (std::mem::take(&mut self.all_records), std::mem::take(&mut self.found));
        BatchHits::new(Self { query: self.query.clone(), all_records, found })
    }
}

impl HitRows for NearestHits {
    fn len(&self) -> usize {
        self.found.len()
    }

    fn get(&self, ray: usize) -> Option<Hit> {
        let (records, entries) = self.found.get(ray).filter(|found| !found.1.is_empty())?;
        let rule = RayRule::new(self.query.rays[ray], &self.query.filter);
        nearest_among(&self.all_records[*records as usize], entries.start as usize..entries.end as usize, &rule)
            .hit(&rule)
    }
}

pub(super) struct AnyHits {
    query: AnyHitBatch,
    blocked: Vec<bool>,
}

impl AnyHits {
    pub fn new(query: AnyHitBatch) -> Self {
        Self { blocked: vec![false; query.rays.len()], query }
    }
}

impl Rays for AnyHits {
    type Output = Vec<bool>;
    const FLAGS: u32 = ANY_HIT;

    fn count(&self) -> usize {
        self.query.rays.len()
    }

    fn ray(&self, index: usize) -> Option<Ray> {
        Some(self.query.rays[index])
    }

    fn filter(&self) -> &Filter {
        &self.query.filter
    }

    fn keep(&mut self, index: usize, records: &Arc<Records>, entries: Range<usize>) {
        self.blocked[index] = records.entries[entries.clone()].iter().any(|entry| entry.flags & SURE != 0)
            || !nearest_among(records, entries, &RayRule::new(self.query.rays[index], &self.query.filter)).is_empty();
    }

    fn finish(&mut self) -> Vec<bool> {
        std::mem::take(&mut self.blocked)
    }
}

pub(super) struct VisibleTargets {
    pixels: Pixels,
    visible: VisibleSet,
}

impl VisibleTargets {
    pub fn new(region: &Region) -> Self {
        Self { pixels: Pixels::of_region(region), visible: VisibleSet::new(region.with_primitives) }
    }
}

impl Rays for VisibleTargets {
    type Output = Selection;

    fn count(&self) -> usize {
        self.pixels.count()
    }

    fn ray(&self, index: usize) -> Option<Ray> {
        self.pixels.ray(index)
    }

    fn filter(&self) -> &Filter {
        &self.pixels.frustum.filter
    }

    fn touch(&self, unposed: &mut Unposed<'_>, _: &[Ray]) {
        unposed.touch_frustum(&self.pixels.frustum);
    }

    fn keep(&mut self, index: usize, records: &Arc<Records>, entries: Range<usize>) {
        let nearest = match &records.entries[entries.clone()] {
            [only] if only.flags & SURE != 0 => records.candidate(only),
            _ => self.ray(index).and_then(|ray| {
                let rule = RayRule::new(ray, self.filter());
                Some(nearest_among(records, entries, &rule).first(&rule)?.0)
            }),
        };
        nearest.iter().for_each(|nearest| self.visible.add(nearest));
    }

    fn finish(&mut self) -> Selection {
        self.visible.finish()
    }
}
