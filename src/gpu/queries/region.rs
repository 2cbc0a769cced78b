//! `Touching` and `Inside` selections: one probe that sends back evidence, and what lies on the region's border.
//!
//! Of a mesh that only the GPU has, that is its primitives there. Of any other it is only the name: searching the CPU's own
//! tree costs the host about as much as reading those primitives back would, and can stop at the first that settles it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use glam::DVec2;

use super::gpu_query::{GpuQuery, Paced, Progress};
use super::probes::ProbeWriter;
use super::volume::volume;
use crate::gpu::encode::{Commands, Track};
use crate::gpu::readback::{RecordRun, Records, Reply};
use crate::gpu::shader::Variant;
use crate::gpu::shader::constants::{
    ENDLESS, INSIDE, MOST_LASSO_EDGES, ProbeKind, UNFINISHED, WITH_MARKS, WITH_PRIMITIVES, flags_of,
};
use crate::gpu::shader::records::{self, Probe};
use crate::hit::Selection;
use crate::math::{Outline, ROUNDING_32};
use crate::pace::Pace;
use crate::query::SelectMode;
use crate::rules::{Evidence, Placed, Region, SelectionBuilder, Selector};

/// The shader multiplies two coordinates of a lasso, and this keeps that far from overflowing.
const WIDEST_LASSO: f64 = 1e12;

pub(super) struct RegionScan {
    region: Region,
    /// The posed objects that lie wholly inside, which the GPU has not posed and so does not see.
    unposed: Option<RecordRun>,
}

impl RegionScan {
    pub fn new(region: Region) -> Self {
        Self { region, unposed: None }
    }
}

/// Merges the runs, so that all the entries of an instance come together.
pub(super) async fn select(
    selector: Selector<'_>,
    reply: &Reply,
    unposed: Option<&RecordRun>,
    pace: &Pace,
) -> Selection {
    let runs: Vec<&RecordRun> = reply.runs.iter().chain(unposed).collect();
    let first_of = |run: usize, at: usize| Some(Reverse((runs[run].entries().get(at)?.instance(), run, at)));
    let mut next = BinaryHeap::with_capacity(runs.len());
    for run in 0..runs.len() {
        next.extend(first_of(run, 0));
        pace.spend(300).await;
    }
    let mut selection = SelectionBuilder::new(selector, pace, reply.count().min(1 << 22));
    let (mut open, mut is_scanned) = (None::<Placed<'_>>, false);
    while let Some(Reverse((instance, run, at))) = next.pop() {
        let (records, entries) = (&*runs[run].records, &runs[run].entries()[at..]);
        let entries = &entries[..entries.iter().take_while(|entry| entry.instance() == instance).count()];
        next.extend(first_of(run, at + entries.len()));
        pace.spend(200).await;
        let Some(placed) = records.placed(&entries[0]) else { continue };
        if let Some(last) = open.replace(placed).filter(|last| last.target(None) != placed.target(None)) {
            selection.close(&last).await;
            is_scanned = false;
        }
        for entry in entries {
            if let Some((evidence, primitive)) = Records::evidence(entry, &placed) {
                selection.note(&placed, primitive, evidence);
            } else if is_scanned || selection.wanted(&placed) == Evidence::NONE {
                // It can change nothing.
            } else if let Some(mesh) = placed.mesh.mesh.owned().filter(|_| entry.flags & UNFINISHED != 0) {
                // A record of evidence has no transform, so `placed` may lack that of a host instance.
                selection.scan(&records.placed(entry).unwrap_or(placed), &mesh.shape, false).await;
                is_scanned = true;
            } else if let Some(candidate) = records.candidate(entry) {
                pace.spend(selection.judge(&candidate)).await;
            }
            pace.spend(15).await;
        }
    }
    if let Some(last) = open {
        selection.close(&last).await;
    }
    selection.finish()
}

impl GpuQuery<Selection> for RegionScan {
    fn track(&self) -> Track {
        Track::Bulk
    }

    fn write_probes(&mut self, probes: &mut ProbeWriter<'_>) -> bool {
        let (region, Some(notes)) = (&self.region, probes.take_notes()) else { return false };
        // In shards, an object that was posed for another query meanwhile would be left to a shard that has gone by.
        let unposed = probes.unposed.touch_region(region, probes.shard.mask == 0);
        self.unposed = Some(RecordRun {
            range: 0..unposed.len(),
            records: Arc::new(Records::touching(probes.scene.clone(), unposed)),
        });

        let inside = region.mode == SelectMode::Inside;
        let flags =
            flags_of([(inside, INSIDE), (region.with_primitives, WITH_PRIMITIVES), (region.with_marks, WITH_MARKS)]);
        let centre = region.frustum.min.midpoint(region.frustum.max);
        let probe = volume(probes, &region.frustum, centre, flags);
        let outline = region.outline.as_ref().map_or(0, |outline| write_outline(probes.commands, outline, centre));
        probes.push(ProbeKind::Region, Variant::General, Probe { radius: ENDLESS, outline, notes, ..probe });
        true
    }

    fn judge<'a>(&'a mut self, replies: &'a [Reply], pace: &'a Pace) -> Paced<'a, Progress<Selection>> {
        Box::pin(async {
            Progress::Done(select(Selector::Region(&self.region), &replies[0], self.unposed.as_ref(), pace).await)
        })
    }
}

fn write_outline(commands: &mut Commands, outline: &Outline, centre: DVec2) -> u32 {
    let ends = outline.edges.iter().flatten().map(|&end| end - centre);
    let extent = ends.clone().fold(1.0, |most, end| end.abs().max_element().max(most));
    let packed = if extent < WIDEST_LASSO {
        records::Outline {
            top: (outline.top - centre.y) as f32,
            bands_per_pixel: outline.bands_per_pixel as f32,
            // The shader's test of a side takes 5 roundings of differences that are up to twice the extent.
            margin: 4.0 * ROUNDING_32 * extent as f32,
            last_band: outline.starts.len() as u32 - 2,
            starts: commands.push(&outline.starts),
            edges: commands.push(&ends.map(|end| end.as_vec2().to_array()).collect::<Vec<_>>()),
        }
    } else {
        // One band with too many edges to test leaves every primitive to the CPU.
        records::Outline { starts: commands.push(&[0, MOST_LASSO_EDGES + 1]), ..Default::default() }
    };
    commands.push(&[packed])
}
