//! `Drawn`: the cursor's ray with a probe for the marks there, and then, unless that settles it, all of the tolerance.

use super::gpu_query::{GpuQuery, Paced, Progress};
use super::marks::write_marks;
use super::painting::Painting;
use super::probes::ProbeWriter;
use super::ray::write_rays;
use crate::gpu::encode::Track;
use crate::gpu::readback::Reply;
use crate::gpu::shader::constants::ENDLESS;
use crate::hit::Hit;
use crate::pace::Pace;
use crate::query::Prefer;
use crate::rules::{Collector, Cone, NearestSoFar, Picture, PixelRule, Pixels, Tolerance, WhichMarks};

pub(super) struct DrawnSearch {
    cone: Cone,
    prefer: Prefer,
    /// Until the GPU has guessed wrong at what is hidden.
    shrinks: bool,
    /// Once the cursor alone is not enough.
    around: Option<Painting<Tolerance>>,
}

impl DrawnSearch {
    pub fn new(cone: Cone, prefer: Prefer) -> Self {
        let mut search = Self { cone, prefer, shrinks: true, around: None };
        if search.cone.radius >= 1.0 && prefer == Prefer::Frontmost {
            search.widen(Tolerance::new(&search.cone, prefer));
        }
        search
    }

    fn widen(&mut self, tolerance: Tolerance) {
        self.around = Some(Painting::new(Pixels::of_tolerance(&self.cone), tolerance));
    }

    async fn judge_cursor(&mut self, replies: &[Reply], pace: &Pace) -> Progress<Option<Hit>> {
        let (rule, mut front) = (PixelRule::new(&self.cone.frustum, self.cone.cursor), NearestSoFar::default());
        for reply in replies {
            rule.test_each(reply.candidates(), &mut front, pace).await;
        }
        let reach = replies.get(1).map_or(f64::INFINITY, |marks| marks.reach[0]);
        if reach < f64::from(ENDLESS) && rule.depth_at(front.horizon()) > reach {
            self.shrinks = false;
            return Progress::Again;
        }
        let first = front.first(&rule.surfaces);
        if self.cone.radius < 1.0 {
            return Progress::Done(first.map(|first| rule.hit(first)));
        }
        let mut tolerance = Tolerance::new(&self.cone, self.prefer);
        first.into_iter().for_each(|first| tolerance.keep(&rule, first));
        if tolerance.is_settled() {
            return Progress::Done(tolerance.finish());
        }
        self.widen(tolerance);
        Progress::More
    }
}

impl GpuQuery<Option<Hit>> for DrawnSearch {
    fn track(&self) -> Track {
        self.around.as_ref().map_or(Track::Quick, Painting::track)
    }

    fn write_probes(&mut self, probes: &mut ProbeWriter<'_>) -> bool {
        if let Some(around) = &mut self.around {
            return around.write_probes(probes);
        }
        if !probes.allow_companions(1) {
            return false;
        }
        let (cursor, rule) = (self.cone.cursor, self.cone.under_cursor());
        write_rays(probes, &[rule.ray], rule.filter, 0);
        let frustum = self.cone.frustum.around(cursor, Cone::REACH_MARGIN);
        write_marks(probes, &frustum, (cursor, Cone::REACH_MARGIN), WhichMarks::All, self.shrinks);
        true
    }

    fn judge<'a>(&'a mut self, replies: &'a [Reply], pace: &'a Pace) -> Paced<'a, Progress<Option<Hit>>> {
        match self.around {
            Some(ref mut around) => around.judge(replies, pace),
            None => Box::pin(self.judge_cursor(replies, pace)),
        }
    }
}
