//! `Nearest` and `AllHits`: one probe, whose candidates the exact rule judges.

use super::gpu_query::{GpuQuery, Paced, Progress};
use super::probes::{ProbeWriter, to_finite};
use crate::gpu::readback::Reply;
use crate::gpu::shader::Variant;
use crate::gpu::shader::constants::{ALL_HITS, ProbeKind};
use crate::gpu::shader::records::{BatchRay, Probe};
use crate::hit::{Hit, Hits};
use crate::math::{Ray, RayFrame};
use crate::pace::Pace;
use crate::query::{AllHits, Filter, Nearest};
use crate::rules::{AllSoFar, NearestSoFar, RayRule};

impl GpuQuery<Option<Hit>> for Nearest {
    fn write_probes(&mut self, probes: &mut ProbeWriter<'_>) -> bool {
        write_rays(probes, &[self.ray], &self.filter, 0);
        true
    }

    fn judge<'a>(&'a mut self, replies: &'a [Reply], pace: &'a Pace) -> Paced<'a, Progress<Option<Hit>>> {
        Box::pin(async {
            let (rule, mut nearest) = (RayRule::new(self.ray, &self.filter), NearestSoFar::default());
            rule.test_each(replies[0].candidates(), &mut nearest, pace).await;
            Progress::Done(nearest.hit(&rule))
        })
    }
}

impl GpuQuery<Hits> for AllHits {
    fn write_probes(&mut self, probes: &mut ProbeWriter<'_>) -> bool {
        write_rays(probes, &[self.ray], &self.filter, ALL_HITS);
        true
    }

    fn judge<'a>(&'a mut self, replies: &'a [Reply], pace: &'a Pace) -> Paced<'a, Progress<Hits>> {
        Box::pin(async {
            let (rule, mut all) = (RayRule::new(self.ray, &self.filter), AllSoFar::with_capacity(replies[0].count()));
            rule.test_each(replies[0].candidates(), &mut all, pace).await;
            Progress::Done(all.hits(&rule, self, pace).await)
        })
    }
}

/// A probe for each ray.
pub(super) fn write_rays(probes: &mut ProbeWriter<'_>, rays: &[Ray], filter: &Filter, flags: u32) {
    let common = probes.filtered(filter, flags);
    for ray in rays {
        let (BatchRay { origin, range, .. }, axes) = (pack(probes, ray, filter), RayFrame::new(ray.direction));
        let [clip_x, clip_y, depth] = [axes.x, axes.y, axes.z].map(|axis| axis.extend(0.0).as_vec4().to_array());
        probes.push(ProbeKind::Ray, Variant::Rays, Probe { clip_x, clip_y, depth, origin, range, ..common });
        probes.unposed.touch_ray(ray, filter);
    }
}

#[inline]
pub(super) fn pack(probes: &ProbeWriter<'_>, ray: &Ray, filter: &Filter) -> BatchRay {
    let (origin, start) = probes.advance(ray);
    let range = [filter.min_distance.max(0.0), ray.length.min(filter.max_distance)].map(|end| to_finite(end - start));
    BatchRay { origin, direction: ray.direction.as_vec3().to_array(), range }
}
