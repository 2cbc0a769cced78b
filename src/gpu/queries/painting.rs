//! Finds what is drawn at many pixels, some rows at a time: first a batch of their rays, and then a probe for the marks.

use std::ops::Range;
use std::sync::Arc;

use super::batch::{Batch, Rays};
use super::gpu_query::{GpuQuery, Paced, Progress};
use super::marks::write_marks;
use super::probes::ProbeWriter;
use crate::gpu::encode::Track;
use crate::gpu::mirror::Unposed;
use crate::gpu::readback::{Candidates, RecordRun, Records, Reply};
use crate::math::Ray;
use crate::pace::Pace;
use crate::query::Filter;
use crate::rules::{Candidate, Picture, Pixels, Placed, WhichMarks};
use crate::scene::Snapshot;

/// Each takes some hundred bytes while its rows are painted.
const PIXELS_AT_ONCE: usize = 1 << 14;

/// The candidates of each ray that has any, by its place among the rows.
type Surfaces = Vec<(usize, RecordRun)>;

pub(super) struct Painting<P> {
    pixels: Arc<Pixels>,
    picture: P,
    rows: Range<usize>,
    stage: Stage,
    /// The scene when the rays went, if it had points or lines.
    with_marks: Option<Snapshot>,
}

enum Stage {
    Casting(Batch<RowRays>),
    Gathering(Surfaces),
}

impl<P: Picture> Painting<P> {
    pub fn new(pixels: Pixels, picture: P) -> Self {
        let (rows, pixels) = (pixels.rows_from(0, PIXELS_AT_ONCE), Arc::new(pixels));
        Self { stage: Stage::casting(&pixels, &rows), pixels, picture, rows, with_marks: None }
    }

    async fn go_on(&mut self, replies: &[Reply], pace: &Pace) -> Progress<P::Output> {
        let (surfaces, marks) = match &mut self.stage {
            Stage::Gathering(surfaces) => (std::mem::take(surfaces), replies.first()),
            Stage::Casting(batch) => match batch.keep(replies) {
                Progress::Done(surfaces) if self.with_marks.is_some() && !self.rows.is_empty() => {
                    self.stage = Stage::Gathering(surfaces);
                    return Progress::More;
                }
                Progress::Done(surfaces) => (surfaces, None),
                _ => return Progress::More,
            },
        };
        let mut candidates = Vec::with_capacity(surfaces.len());
        for (place, run) in &surfaces {
            candidates.extend(run.entries().iter().filter_map(|entry| Some((*place, run.records.candidate(entry)?))));
            pace.spend(60 * run.range.len()).await;
        }
        let marks = MovedBack(marks.map(Reply::candidates).unwrap_or_default(), self.with_marks.as_ref());
        let found = (candidates.into_iter(), marks);
        self.pixels.paint(self.rows.clone(), found, &mut self.picture, pace).await;

        self.rows = self.pixels.rows_from(self.rows.end, PIXELS_AT_ONCE);
        self.stage = Stage::casting(&self.pixels, &self.rows);
        if self.rows.is_empty() { Progress::Done(self.picture.finish()) } else { Progress::More }
    }
}

/// Marks, with their objects where an earlier scene had them. One that moves with a surface would otherwise sink into it.
struct MovedBack<'a>(Candidates<'a>, Option<&'a Snapshot>);

impl<'a> Iterator for MovedBack<'a> {
    type Item = Candidate<'a>;

    fn next(&mut self) -> Option<Candidate<'a>> {
        let mut mark = self.0.next()?;
        let earlier = self.1.and_then(|scene| Placed::at(scene, mark.placed.id.slot));
        // A pose and host instances have a say in the transform too.
        let is_rigid = |placed: &Placed<'_>| placed.object.pose.is_none() && placed.object.instances.is_none();
        if let Some(earlier) =
            earlier.filter(|own| own.has_primitives_of(&mark.placed) && is_rigid(own) && is_rigid(&mark.placed))
        {
            mark.placed.transform = earlier.transform;
        }
        Some(mark)
    }
}

impl Stage {
    fn casting(pixels: &Arc<Pixels>, rows: &Range<usize>) -> Self {
        Self::Casting(Batch::new(RowRays { pixels: Arc::clone(pixels), rows: rows.clone(), surfaces: Vec::new() }))
    }
}

impl<P: Picture> GpuQuery<P::Output> for Painting<P> {
    fn track(&self) -> Track {
        if matches!(self.stage, Stage::Casting(_)) { Track::Batch } else { Track::Bulk }
    }

    fn write_probes(&mut self, probes: &mut ProbeWriter<'_>) -> bool {
        if let Stage::Casting(batch) = &mut self.stage {
            self.with_marks = (probes.scene.thin_meshes > 0).then(|| probes.scene.clone());
            return batch.write_probes(probes);
        }
        let frustum = self.pixels.frustum_of(&self.rows);
        let circle = (frustum.min.midpoint(frustum.max), frustum.min.distance(frustum.max));
        write_marks(probes, &frustum, circle, WhichMarks::All, false);
        true
    }

    fn judge<'a>(&'a mut self, replies: &'a [Reply], pace: &'a Pace) -> Paced<'a, Progress<P::Output>> {
        Box::pin(self.go_on(replies, pace))
    }
}

struct RowRays {
    pixels: Arc<Pixels>,
    rows: Range<usize>,
    surfaces: Surfaces,
}

impl Rays for RowRays {
    type Output = Surfaces;

    fn count(&self) -> usize {
        self.rows.len()
    }

    fn ray(&self, index: usize) -> Option<Ray> {
        self.pixels.ray(self.rows.start + index)
    }

    fn filter(&self) -> &Filter {
        &self.pixels.frustum.filter
    }

    fn touch(&self, unposed: &mut Unposed<'_>, _: &[Ray]) {
        unposed.touch_frustum(&self.pixels.frustum_of(&self.rows));
    }

    fn keep(&mut self, index: usize, records: &Arc<Records>, range: Range<usize>) {
        self.surfaces.push((index, RecordRun { records: Arc::clone(records), range }));
    }

    fn finish(&mut self) -> Surfaces {
        std::mem::take(&mut self.surfaces)
    }
}
