//! `Touching` and `Inside` selections: one probe that sends back evidence, and the primitives on the region's border.

use glam::DVec2;

use super::gpu_query::{GpuQuery, Progress};
use super::probes::ProbeWriter;
use super::volume::volume;
use crate::gpu::encode::Commands;
use crate::gpu::readback::Reply;
use crate::gpu::shader::Variant;
use crate::gpu::shader::constants::{ENDLESS, INSIDE, MOST_LASSO_EDGES, ProbeKind, WITH_PRIMITIVES};
use crate::gpu::shader::records::{self, Probe};
use crate::hit::Selection;
use crate::math::{Outline, ROUNDING_32};
use crate::query::SelectMode;
use crate::rules::{Evidence, Region, SelectionBuilder};

/// A selection can touch every object, so one encode takes only a few.
const MOST_REGIONS: u32 = 4;

/// The shader multiplies two coordinates of a lasso, and this keeps that far from overflowing.
const WIDEST_LASSO: f64 = 1e12;

impl GpuQuery<Selection> for Region {
    fn write_probes(&mut self, probes: &mut ProbeWriter<'_>) -> bool {
        if probes.list.regions == MOST_REGIONS {
            return false;
        }
        let inside = if self.mode == SelectMode::Inside { INSIDE } else { 0 };
        let centre = self.frustum.min.midpoint(self.frustum.max);
        let probe =
            volume(probes, &self.frustum, centre, inside | if self.with_primitives { WITH_PRIMITIVES } else { 0 });
        let outline = self.outline.as_ref().map_or(0, |outline| write_outline(probes.commands, outline, centre));
        let marks = probes.list.regions * probes.mirror.mark_words();
        probes.list.regions += 1;
        probes.push(ProbeKind::Region, Variant::General, Probe { radius: ENDLESS, outline, marks, ..probe });
        true
    }

    fn judge(&mut self, replies: &[Reply<'_>]) -> Progress<Selection> {
        let (readback, mut selection) = (replies[0].readback, SelectionBuilder::new(self));
        for entries in replies[0].entries().chunk_by(|a, b| a.instance() == b.instance()) {
            let Some(placed) = readback.placed(&entries[0]) else { continue };
            for entry in entries {
                match (readback.evidence(entry), placed.mesh.mesh.owned()) {
                    (Some((evidence, range)), Some(mesh)) => {
                        selection.note_range(&placed, &mesh.shape, range, evidence)
                    }
                    (Some((evidence, _)), None) => selection.note(&placed, 0, evidence),
                    (None, _) if selection.wanted(&placed) == Evidence::NONE => {}
                    (None, _) => {
                        if let Some(candidate) = readback.candidate(entry) {
                            selection.note(&placed, candidate.primitive, Region::judge(self, &candidate));
                        }
                    }
                }
            }
            selection.close(&placed);
        }
        Progress::Done(selection.finish())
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
