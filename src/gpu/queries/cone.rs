//! `Radius` and `Snap`: one probe that gathers within a reach, sent again with a wider one until the choice is sure.
//!
//! With it goes a [`Cover`] of the surfaces that the CPU has too, and the GPU skips all that it hides.
//! A second probe gathers the points with a size, which can hide things too. If the choice then needs the ends of an
//! edge that only the GPU has, those replies are kept while it is fetched.

use super::gpu_query::{GpuQuery, Paced, Progress};
use super::marks::write_marks;
use super::neighbours::Fetches;
use super::probes::{ProbeWriter, to_finite};
use super::volume::covered_volume;
use crate::gpu::encode::Track;
use crate::gpu::readback::Reply;
use crate::gpu::shader::Variant;
use crate::gpu::shader::constants::{ProbeKind, SNAP};
use crate::gpu::shader::records::Probe;
use crate::hit::Hit;
use crate::pace::Pace;
use crate::rules::{
    Candidate, Choice, Cone, Cover, Fetched, Gathered, NearestSoFar, Neighbours, PixelRule, Placed, WhichMarks,
};

/// The steps that the CPU spends on finding the surface under the cursor, and the sides and steps of the covers of the
/// first try and of later ones.
const STEPS_TO_SURFACE: usize = 96;
const FIRST_COVER: (u32, usize) = (32, 384);
const LATER_COVER: (u32, usize) = (64, 384);
const NANOSECONDS_A_COVER: usize = 300_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum BackFaces {
    /// Until a try has met some and failed.
    Kept,
    Dropped,
    Needed,
}

/// What a cover was drawn of. A try that would draw the same again keeps it.
#[derive(Clone, Copy, PartialEq)]
struct Covered {
    scene: (u32, u64),
    is_complete: bool,
    radius: f64,
    side: u32,
}

pub(super) struct ConeSearch {
    cone: Cone,
    /// The GPU may not shrink its reach below this. It grows with each try.
    least_reach: f64,
    back_faces: BackFaces,
    /// How often its probe has been written.
    tries: u32,
    /// The last one's cover, and by how much the reach grows at a cover's rim.
    cover: Option<Cover>,
    covered: Option<Covered>,
    step: f64,
    /// Whether a probe for points with a size goes with it. All shards of a try must agree on that.
    has_companion: bool,
    /// The replies that wait for fetches.
    kept: Option<Vec<Reply>>,
    fetches: Fetches,
}

impl ConeSearch {
    pub fn new(cone: Cone) -> Self {
        Self {
            step: cone.full_reach() / 16.0,
            least_reach: cone.least_reach(),
            cone,
            back_faces: BackFaces::Kept,
            tries: 0,
            cover: None,
            covered: None,
            has_companion: false,
            kept: None,
            fetches: Fetches::default(),
        }
    }

    async fn go_on(&mut self, replies: &[Reply], pace: &Pace) -> Progress<Option<Hit>> {
        if self.kept.is_some() && !self.fetches.keep(replies) {
            return Progress::More;
        }
        let (kept, mut fetches) = (self.kept.take(), std::mem::take(&mut self.fetches));
        let replies = kept.as_deref().unwrap_or(replies);
        let choice = self.choose(replies, &fetches.fetched(pace).await, pace).await;
        match choice {
            Choice::Made(hit) => Progress::Done(hit),
            Choice::NeedsBackFaces | Choice::TooNarrow(_) => {
                // The next try's cover is drawn in one go, so it waits for a frame that has done little else.
                pace.spend(NANOSECONDS_A_COVER).await;
                Progress::Again
            }
            Choice::NeedsNeighbours(needs) => {
                fetches.add(needs);
                (self.kept, self.fetches) = (Some(replies.to_vec()), fetches);
                Progress::More
            }
        }
    }

    /// It also readies the next try, if one is needed.
    async fn choose<'a>(&mut self, replies: &'a [Reply], fetched: &[Fetched<'a>], pace: &Pace) -> Choice {
        let (reply, mut sized_points) = (&replies[0], Vec::new());
        let (mut candidates, mut has_back_faces, mut has_levels) = (Vec::with_capacity(reply.count()), false, false);
        // An edge is traced back from a later frame by its primitive. Where that is gone, or a section may cut it elsewhere,
        // the whole object counts as it was fetched.
        let mut wholes: Vec<_> = fetched.iter().filter_map(Fetched::whole).map(|whole| (whole, false)).collect();
        let mut keep = |candidate: Candidate<'a>| {
            has_back_faces = has_back_faces || self.cone.is_back_face(&candidate);
            has_levels |= candidate.placed.object.level() > 0;
            candidates.push(candidate);
        };
        for candidate in reply.candidates() {
            let whole = wholes.iter_mut().find(|((object, _), _)| *object == candidate.placed.target(None));
            let is_replaced = whole.is_some_and(|((_, later), is_replaced)| {
                let is_same = later.first().is_some_and(|later| later.placed.has_primitives_of(&candidate.placed));
                *is_replaced = !is_same || self.cone.takes_cuts();
                *is_replaced
            });
            (!is_replaced).then(|| keep(candidate));
            pace.spend(100).await;
        }
        for ((_, later), is_replaced) in wholes {
            for candidate in if is_replaced { later } else { &[] } {
                self.cone.may_reach(candidate).then(|| keep(*candidate));
                pace.spend(80).await;
            }
        }
        if let Some(points) = replies.get(1).filter(|points| points.count() > 0) {
            let (rule, mut front) = (PixelRule::new(&self.cone.frustum, self.cone.cursor), NearestSoFar::default());
            rule.surfaces.test_each(candidates.iter().copied(), &mut front, pace).await;
            for point in points.candidates() {
                rule.test(&point, &mut front);
                has_levels |= point.placed.object.level() > 0;
                sized_points.push(point);
                pace.spend(250).await;
            }
            if let Some(hit) = self.cone.drawn_point(&rule, &front) {
                return Choice::Made(Some(hit));
            }
        }
        let lacks_back_faces = self.back_faces == BackFaces::Dropped;
        let gathered = Gathered {
            candidates: &candidates,
            reach: reply.reach,
            sized_points: &sized_points,
            lacks_back_faces,
            has_levels,
            neighbours: Neighbours { shape_of: &Placed::rest_shape, fetched },
        };
        let choice = self.cone.choose(gathered, None, pace).await;
        match choice {
            Choice::Made(_) | Choice::NeedsNeighbours(_) => {}
            Choice::NeedsBackFaces => self.back_faces = BackFaces::Needed,
            Choice::TooNarrow(reach) => {
                self.least_reach = self.wider_than(reach, &candidates, pace).await;
                if has_back_faces && self.back_faces == BackFaces::Kept {
                    self.back_faces = BackFaces::Dropped;
                }
            }
        }
        choice
    }

    /// Each try costs a frame, so there are at most five more.
    async fn wider_than(&mut self, reach: f64, candidates: &[Candidate<'_>], pace: &Pace) -> f64 {
        // The cells at a cover's rim hide nothing, so the search has mostly stopped just short of what can be seen.
        if self.cover.is_some() && reach > self.cone.full_reach() / 4.0 {
            self.step *= 2.0;
            return reach + self.step / 2.0;
        }
        let (wider, mut surface) = ((2.0 * reach).max(self.cone.full_reach() / 4.0), NearestSoFar::default());
        // A snap's first retry need only go as far as the nearest corner of the surface under the cursor.
        if self.cone.is_snap() && self.least_reach == 0.0 {
            self.cone.under_cursor().test_each(candidates.iter().copied(), &mut surface, pace).await;
        }
        let likely = surface.first(&self.cone.under_cursor()).and_then(|(surface, _)| self.cone.reach_on(surface));
        likely.filter(|&likely| likely > reach).map_or(wider, |likely| likely.min(wider))
    }
}

impl GpuQuery<Option<Hit>> for ConeSearch {
    fn track(&self) -> Track {
        if self.kept.is_some() { Track::QuickBalls } else { Track::Quick }
    }

    fn write_probes(&mut self, probes: &mut ProbeWriter<'_>) -> bool {
        if self.kept.is_some() {
            return self.fetches.write_probes(probes);
        }
        self.has_companion |= probes.shard.mask == 0 && probes.scene.sized > 0;
        if self.has_companion && !probes.allow_companions(1) {
            return false;
        }
        let (cone, surfaces) = (&self.cone, probes.mirror.surfaces(probes.scene));
        // A snap first looks only as far as the nearest corner of the surface under the cursor.
        let is_hopeful = cone.is_snap() && self.least_reach == 0.0;
        let under_cursor =
            is_hopeful.then(|| surfaces.under_cursor(cone, STEPS_TO_SURFACE, &mut probes.stats)).flatten();
        let radius =
            under_cursor.and_then(|surface| cone.reach_on(&surface)).unwrap_or(f64::MAX).min(cone.full_reach());
        let can_hide = cone.can_be_hidden(probes.scene);
        let effort = if self.tries == 0 { FIRST_COVER } else { LATER_COVER };
        let (scene, is_complete) = ((probes.scene.scene, probes.scene.revision), !probes.mirror.is_uploading());
        let covered = Some(Covered { scene, is_complete, radius, side: effort.0 });
        if self.covered != covered {
            self.cover = can_hide.then(|| surfaces.cover(cone, radius, effort, &mut probes.stats)).flatten();
            probes.cover_cells += self.cover.as_ref().map_or(0, |cover| cover.side.pow(2) as usize);
        }
        (self.tries, self.covered) = (self.tries + 1, covered);

        let drops_back_faces = self.back_faces == BackFaces::Dropped;
        let flags = if cone.is_snap() { SNAP } else { 0 };
        let probe = Probe {
            radius: to_finite(radius).next_up(),
            least_reach: to_finite(self.least_reach),
            handedness: if drops_back_faces { cone.frustum.camera.handedness as f32 } else { 0.0 },
            ..covered_volume(probes, &cone.frustum, cone.cursor, flags, self.cover.as_ref())
        };
        let variant = if probe.section_count == 0 && !drops_back_faces { Variant::Cones } else { Variant::General };
        probes.unposed.touch_frustum(&cone.frustum);
        probes.push(ProbeKind::Cone, variant, probe);
        if self.has_companion {
            write_marks(probes, &cone.frustum, (cone.cursor, cone.full_reach()), WhichMarks::SizedPoints, false);
        }
        true
    }

    fn judge<'a>(&'a mut self, replies: &'a [Reply], pace: &'a Pace) -> Paced<'a, Progress<Option<Hit>>> {
        Box::pin(self.go_on(replies, pace))
    }
}
