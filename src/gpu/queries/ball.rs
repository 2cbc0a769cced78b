//! `Closest`, `ClosestBatch` and `Sweep`: a probe for each ball, sent again with a longer reach until its touch is sure.

use glam::DVec3;

use super::gpu_query::{GpuQuery, Paced, Progress};
use super::probes::{ProbeWriter, origin_at, to_finite};
use crate::cull::Ball;
use crate::gpu::encode::Track;
use crate::gpu::readback::Reply;
use crate::gpu::shader::Variant;
use crate::gpu::shader::constants::{MOVES, ProbeKind, flags_of};
use crate::gpu::shader::records::Probe;
use crate::hit::{BatchHits, Hit};
use crate::layers::Layers;
use crate::pace::Pace;
use crate::query::ClosestBatch;
use crate::rules::{BallRule, FirstTouch, NANOSECONDS_A_PIECE};
use crate::stats::Stats;

/// The steps that the CPU takes through its own trees for a first guess at the reach.
const STEPS_TO_GUESS: usize = 256;

/// Each try costs a frame. After so many, the GPU guesses no more.
const MOST_GUESSES: i32 = 6;

/// A point of a batch takes the place of so many rays in the budget.
const RAYS_A_POINT: usize = 64;

/// A guess takes the place of so many for each node or primitive that it tests.
const RAYS_A_TEST: usize = 2;

/// The probe that gathers all that a ball touches within a reach. `filtered` has its filter and its flags.
pub(super) fn ball_probe(filtered: Probe, ball: &Ball, reach: f64) -> Probe {
    let [clip_x, clip_y, depth] = ball.axes.unwrap_or(DVec3::AXES).map(|axis| axis.extend(0.0).as_vec4().to_array());
    Probe {
        clip_x,
        clip_y,
        depth,
        origin: origin_at(ball.origin, ball.origin.abs().element_sum()),
        half: ball.half.to_array().map(to_finite),
        ball_radius: to_finite(ball.radius),
        radius: to_finite(reach).next_up(),
        least_reach: to_finite(reach).next_up(),
        flags: filtered.flags | flags_of([(ball.moves(), MOVES)]),
        ..filtered
    }
}

/// What the tries so far have shown of one ball.
#[derive(Clone, Copy, Debug, Default)]
struct Tries {
    count: i32,
    /// The GPU may not pull its reach in below this, and need not look beyond it if something `is_there`.
    least_reach: f64,
    is_there: bool,
}

impl Tries {
    /// Returns the reach, within which objects must be posed.
    fn write(self, probes: &mut ProbeWriter<'_>, (rule, filtered): (&BallRule, Probe), guesses_first: bool) -> f64 {
        let tries = if self.count == 0 && guesses_first { Self::guessed(probes, rule) } else { self };
        // Without anything to go by, each try reaches four times as far into the scene.
        let into_scene = probes.scene_size() * 4_f64.powi(tries.count - MOST_GUESSES);
        let least_reach = match tries.count {
            MOST_GUESSES.. => rule.end(),
            1.. if !tries.is_there => tries.least_reach.max(into_scene),
            _ => tries.least_reach,
        };
        let reach = if tries.is_there { least_reach.min(rule.end()) } else { rule.end() };
        let probe = ball_probe(filtered, &rule.ball, reach);
        probes.push(ProbeKind::Ball, Variant::Balls, Probe { least_reach: to_finite(least_reach).next_up(), ..probe });
        reach
    }

    /// From the meshes that the CPU has too, and from the boxes of posed objects, so that not all of those are posed.
    fn guessed(probes: &mut ProbeWriter<'_>, rule: &BallRule) -> Self {
        let (surfaces, mut past_posed) = (probes.mirror.surfaces(probes.scene), None::<f64>);
        let first = rule.walk(
            (surfaces.scene, surfaces.groups),
            |placed, _| {
                let far_side =
                    placed.object.is_deformed().then(|| probes.unposed.far_side(placed.id.slot, rule.ball.origin));
                past_posed =
                    past_posed.into_iter().chain(far_side.flatten().filter(|_| !rule.ball.moves())).reduce(f64::min);
                placed.rest_shape()
            },
            STEPS_TO_GUESS,
            &mut probes.stats,
        );
        let reach = first.needed_reach().into_iter().chain(past_posed).reduce(f64::min);
        Self { count: 0, least_reach: reach.unwrap_or(0.0), is_there: reach.is_some() }
    }

    /// The answer, or else the next try.
    async fn judge(self, rule: &BallRule, reply: &Reply, pace: &Pace) -> Result<Option<Hit>, Self> {
        let (mut first, [reach, ..]) = (FirstTouch::new(rule), reply.reach);
        for candidate in reply.candidates() {
            let mut pieces = 0;
            first.test(rule, &candidate, &mut pieces);
            pace.spend(candidate.placed.nanoseconds_to_touch() + pieces * NANOSECONDS_A_PIECE).await;
        }
        let needed = first.needed_reach();
        if needed.is_some_and(|needed| needed <= reach) || reach > f64::from(to_finite(rule.end())) {
            return Ok(first.hit(rule));
        }
        // In a scene that moves, what was found may have gone a little farther by the next try.
        let least_reach = needed.map_or(4.0 * reach, |needed| needed * (1.01 + f64::from(self.count)));
        Err(Self { count: self.count + 1, least_reach, is_there: needed.is_some() })
    }
}

pub(super) struct BallSearch {
    rule: BallRule,
    tries: Tries,
}

impl BallSearch {
    pub fn new(rule: BallRule) -> Self {
        Self { rule, tries: Tries::default() }
    }
}

impl GpuQuery<Option<Hit>> for BallSearch {
    fn track(&self) -> Track {
        Track::QuickBalls
    }

    fn write_probes(&mut self, probes: &mut ProbeWriter<'_>) -> bool {
        let filtered = probes.filtered(&self.rule.filter, 0);
        let reach = self.tries.write(probes, (&self.rule, filtered), true);
        probes.unposed.touch_ball(&self.rule.ball, reach, &self.rule.filter);
        true
    }

    fn judge<'a>(&'a mut self, replies: &'a [Reply], pace: &'a Pace) -> Paced<'a, Progress<Option<Hit>>> {
        Box::pin(async {
            match self.tries.judge(&self.rule, &replies[0], pace).await {
                Ok(hit) => Progress::Done(hit),
                Err(tries) => {
                    self.tries = tries;
                    Progress::Again
                }
            }
        })
    }
}

pub(super) struct BallBatch {
    query: ClosestBatch,
    /// One for each point that has been sent.
    hits: Vec<Option<Hit>>,
    /// The points among those that need another try, and those that were last written.
    unsure: Vec<(usize, Tries)>,
    sent: Vec<(usize, Tries)>,
}

impl BallBatch {
    pub fn new(query: ClosestBatch) -> Self {
        Self { hits: Vec::with_capacity(query.points.len()), query, unsure: Vec::new(), sent: Vec::new() }
    }

    fn rule(&self, point: usize) -> BallRule {
        BallRule::closest(self.query.points[point], self.query.within, &self.query.filter)
    }

    async fn keep(&mut self, replies: &[Reply], pace: &Pace) -> Progress<BatchHits> {
        let sent = std::mem::take(&mut self.sent);
        self.unsure.drain(..self.unsure.len().min(sent.len()));
        for ((point, tries), reply) in sent.into_iter().zip(replies) {
            self.hits.resize(self.hits.len().max(point + 1), None);
            match tries.judge(&self.rule(point), reply, pace).await {
                Ok(hit) => self.hits[point] = hit,
                Err(tries) => self.unsure.push((point, tries)),
            }
        }
        if self.hits.len() == self.query.points.len() && self.unsure.is_empty() {
            Progress::Done(BatchHits::new(std::mem::take(&mut self.hits)))
        } else {
            Progress::More
        }
    }
}

impl GpuQuery<BatchHits> for BallBatch {
    fn track(&self) -> Track {
        Track::BulkBalls
    }

    fn write_probes(&mut self, probes: &mut ProbeWriter<'_>) -> bool {
        let most = probes.probes_left().min(probes.budget.rays.div_ceil(RAYS_A_POINT));
        let fresh = (self.hits.len()..self.query.points.len()).map(|point| (point, Tries::default()));
        self.sent = self.unsure.iter().copied().chain(fresh).take(most).collect();
        // A guess costs about as much as posing an object.
        let (filter, poses_all) = (&self.query.filter, self.sent.len() > probes.unposed.count());
        if poses_all {
            probes.unposed.touch_all(filter);
        }
        // The GPU guesses by boxes of objects, whether or not the filter lets those through.
        let guesses_first = !poses_all || filter.layers != Layers::ALL || !filter.ignored().is_empty();
        let (filtered, tests) =
            (probes.filtered(filter, 0), |stats: Stats| (stats.boxes_tested / 8 + stats.primitives_tested) as usize);
        for (index, &(point, tries)) in self.sent.iter().enumerate() {
            if index > 0 && (!probes.has_room() || probes.budget.rays == 0) {
                self.sent.truncate(index);
                break;
            }
            let (rule, before) = (self.rule(point), tests(probes.stats));
            let reach = tries.write(probes, (&rule, filtered), guesses_first);
            let rays = RAYS_A_POINT + RAYS_A_TEST * (tests(probes.stats) - before);
            probes.budget.rays = probes.budget.rays.saturating_sub(rays);
            if !poses_all {
                probes.unposed.touch_ball(&rule.ball, reach, filter);
            }
        }
        most > 0
    }

    fn judge<'a>(&'a mut self, replies: &'a [Reply], pace: &'a Pace) -> Paced<'a, Progress<BatchHits>> {
        Box::pin(self.keep(replies, pace))
    }
}
