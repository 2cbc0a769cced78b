//! Fetches what a snap needs to follow an edge through an object that only the GPU has.

use glam::DVec3;

use super::ball::ball_probe;
use super::probes::ProbeWriter;
use crate::cull::Ball;
use crate::gpu::readback::Reply;
use crate::gpu::shader::Variant;
use crate::gpu::shader::constants::{NONE, ONE_INSTANCE, ProbeKind};
use crate::gpu::shader::records::Probe;
use crate::id::Target;
use crate::math::Ray;
use crate::pace::Pace;
use crate::query::Filter;
use crate::rules::{Fetched, Need, Tube};

/// The most probes in one encode. An object that needs more tubes, or more rounds than this, is fetched whole.
const MOST_TUBES: usize = 64;
const MOST_ROUNDS: u32 = 3;

struct Fetch {
    object: Target,
    /// None for all of it. They go in one encode, so that their primitives are of one frame.
    tubes: Vec<Tube>,
    rounds: u32,
    /// `None` while it is due.
    replies: Option<Vec<Reply>>,
}

impl Fetch {
    fn probes(&self) -> usize {
        self.tubes.len().max(1)
    }
}

#[derive(Default)]
pub(super) struct Fetches(Vec<Fetch>);

impl Fetches {
    pub fn add(&mut self, needs: Vec<Need>) {
        for Need { object, tube } in needs {
            let Some(fetch) = self.0.iter_mut().find(|fetch| fetch.object == object) else {
                self.0.push(Fetch { object, tubes: Vec::from_iter(tube), rounds: 1, replies: None });
                continue;
            };
            fetch.rounds += u32::from(fetch.replies.take().is_some());
            match tube.filter(|_| (1..MOST_TUBES).contains(&fetch.tubes.len()) && fetch.rounds <= MOST_ROUNDS) {
                Some(tube) if fetch.tubes.iter().any(|known| known.holds(&tube.0)) => {}
                Some(tube) => fetch.tubes.push(tube),
                None => fetch.tubes.clear(),
            }
        }
    }

    /// Those that the next encode takes.
    fn next(&mut self) -> impl Iterator<Item = &mut Fetch> {
        self.0.iter_mut().filter(|fetch| fetch.replies.is_none()).scan(0, |probes, fetch| {
            *probes += fetch.probes();
            (*probes <= MOST_TUBES).then_some(fetch)
        })
    }

    pub fn write_probes(&mut self, probes: &mut ProbeWriter<'_>) -> bool {
        if !probes.allow_companions(self.next().map(|fetch| fetch.probes()).sum::<usize>().saturating_sub(1)) {
            return false;
        }
        for Fetch { object, tubes, .. } in self.next() {
            let whole = tubes.is_empty().then(|| Ball::at(DVec3::ZERO, Ball::ENDLESS, &[]));
            let along = |tube: &Tube| {
                let line = Ray { origin: tube.0[0], direction: tube.direction(), length: 0.0 };
                Ball { half: DVec3::Z * Ball::ENDLESS, ..Ball::along(&line, tube.radius(), &[]) }
            };
            for ball in tubes.iter().map(along).chain(whole) {
                let probe = ball_probe(probes.filtered(&Filter::new(), ONE_INSTANCE), &ball, ball.radius);
                let only = [object.object().slot, object.instance().unwrap_or(NONE)];
                probes.push(ProbeKind::Ball, Variant::Balls, Probe { only, ..probe });
            }
            probes.unposed.touch_slot(object.object().slot);
        }
        true
    }

    /// Takes the replies to those probes, and says whether all that was due has come.
    pub fn keep(&mut self, mut replies: &[Reply]) -> bool {
        for fetch in self.next() {
            fetch.replies = replies.split_off(..fetch.probes()).map(<[Reply]>::to_vec);
        }
        self.next().next().is_none()
    }

    pub async fn fetched(&self, pace: &Pace) -> Vec<Fetched<'_>> {
        let mut all = Vec::with_capacity(self.0.len());
        for Fetch { object, tubes, replies, .. } in &self.0 {
            let replies = replies.as_deref().unwrap_or_default();
            let mut candidates = Vec::with_capacity(replies.iter().map(Reply::count).sum());
            for reply in replies {
                for candidate in reply.candidates() {
                    // The slot may have gone to another object meanwhile.
                    candidates.extend((candidate.placed.target(None) == *object).then_some(candidate));
                    pace.spend(60).await;
                }
            }
            all.push(Fetched::new(*object, tubes, candidates, pace).await);
        }
        all
    }
}
