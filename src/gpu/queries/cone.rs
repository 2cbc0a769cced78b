//! `Radius` and `Snap`: one probe that gathers within a reach, sent again with a wider one until the choice is sure.

use super::gpu_query::{GpuQuery, Progress};
use super::probes::{ProbeWriter, to_finite};
use super::volume::volume;
use crate::gpu::readback::Reply;
use crate::gpu::shader::Variant;
use crate::gpu::shader::constants::{ProbeKind, SNAP};
use crate::gpu::shader::records::Probe;
use crate::hit::Hit;
use crate::rules::{Choice, Cone, NearestSoFar};

pub(super) struct ConeSearch {
    cone: Cone,
    /// The GPU may not shrink its reach below this. It grows with each try.
    least_reach: f64,
}

impl ConeSearch {
    pub fn new(cone: Cone) -> Self {
        Self { cone, least_reach: 0.0 }
    }
}

impl GpuQuery<Option<Hit>> for ConeSearch {
    fn write_probes(&mut self, probes: &mut ProbeWriter<'_>) -> bool {
        let cone = &self.cone;
        let probe = volume(probes, &cone.frustum, cone.cursor, if cone.is_snap() { SNAP } else { 0 });
        let (radius, least_reach) = (to_finite(cone.full_reach()).next_up(), to_finite(self.least_reach));
        let variant = if probe.section_count == 0 { Variant::Cones } else { Variant::General };
        probes.push(ProbeKind::Cone, variant, Probe { radius, least_reach, ..probe });
        true
    }

    fn judge(&mut self, replies: &[Reply<'_>]) -> Progress<Option<Hit>> {
        let candidates: Vec<_> = replies[0].candidates().collect();
        let reach = match self.cone.choose(&candidates, replies[0].reach, None) {
            Choice::Made(hit) => return Progress::Done(hit),
            Choice::TooNarrow(reach) => reach,
        };
        // Each try costs a frame, so there are at most four more.
        let wider = (2.0 * reach).max(self.cone.full_reach() / 4.0);
        // A snap's first retry need only go as far as the nearest corner of the surface under the cursor.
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
