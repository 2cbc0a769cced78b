//! `Overlap`: a ball's probe that sends back what a region's does.

use super::ball::ball_probe;
use super::gpu_query::{GpuQuery, Paced, Progress};
use super::probes::ProbeWriter;
use super::region::select;
use crate::error::Error;
use crate::gpu::encode::Track;
use crate::gpu::readback::Reply;
use crate::gpu::shader::Variant;
use crate::gpu::shader::constants::{CPU_JUDGES_EACH, ProbeKind, WITH_PRIMITIVES, flags_of};
use crate::gpu::shader::records::Probe;
use crate::hit::Selection;
use crate::pace::Pace;
use crate::rules::{BallRule, OverlapRule, Selector};

impl GpuQuery<Selection> for OverlapRule {
    fn track(&self) -> Track {
        Track::QuickBalls
    }

    fn write_probes(&mut self, probes: &mut ProbeWriter<'_>) -> bool {
        let (BallRule { ball, filter, .. }, Some(notes)) = (&self.rule, probes.take_notes()) else { return false };
        let needs_each = self.with_vertices || !self.takes_all_inside();
        let flags = flags_of([(self.with_primitives, WITH_PRIMITIVES), (needs_each, CPU_JUDGES_EACH)]);
        let probe = Probe { notes, ..ball_probe(probes.filtered(filter, flags), ball, ball.radius) };
        probes.unposed.touch_ball(ball, ball.radius, filter);
        probes.push(ProbeKind::Region, Variant::Balls, probe);
        true
    }

    fn judge<'a>(&'a mut self, replies: &'a [Reply], pace: &'a Pace) -> Paced<'a, Progress<Selection>> {
        Box::pin(async {
            let selection = select(Selector::Overlap(self), &replies[0], None, pace).await;
            for candidate in if self.with_vertices { replies[0].candidates() } else { Default::default() } {
                let is_selected = |target| selection.targets.binary_search_by_key(&target, |one| one.target).is_ok();
                if candidate.vertices().is_none() && candidate.accept(&self.rule.filter).is_some_and(is_selected) {
                    let why = format!("the host mesh of {} has indices, and does not keep them", candidate.placed.id);
                    return Progress::Failed(Error::invalid("overlap with vertices", why));
                }
                pace.spend(40).await;
            }
            Progress::Done(selection)
        })
    }
}
