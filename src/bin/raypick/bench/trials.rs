//! How each kind of work is checked, and then timed in interleaved rounds.

use std::hint::black_box;

use raypick::Camera;

use super::Result;
use super::change::Animator;
use super::contestants::{Contestant, Cpu, Entry};
use super::found::{Found, compare_hits, compare_selections};
use super::shots::{self, Grid, Shot};
use super::tally::{Tally, timed};
use super::task::Task;
use super::workload::Workload;

/// The seconds that a contestant gets in each round. One that is too slow for all the rays does the first of them.
const TURN: f64 = 0.06;
const RAYS_A_ROUND: usize = 32_768;
const COLD_RAYS_A_ROUND: usize = 12;
const CHECKED_RAYS: usize = 2048;
/// Below this many seconds a piece, reading the clock around each would show in the mean.
const QUICK: f64 = 20e-6;
/// Rounds of long work stop early once they have taken this many seconds each.
const PATIENCE: f64 = 0.6;
/// Well above any last-level cache that one core can use.
const SWEPT_BYTES: usize = 128 << 20;

pub struct Runner<'a> {
    pub entry: &'a Entry,
    pub contestant: Box<dyn Contestant>,
    /// How long the first load took.
    pub load_time: f64,
    /// The timings of the trial under way.
    pub tally: Tally,
}

impl Runner<'_> {
    /// Names the contestant in any error.
    fn turn<T>(&mut self, work: impl FnOnce(&mut dyn Contestant, &mut Tally) -> Result<T>) -> Result<T> {
        work(&mut *self.contestant, &mut self.tally).map_err(|cause| format!("{}: {cause}", self.entry.name).into())
    }
}

pub struct Trials<'a> {
    workload: &'a Workload,
    rounds: usize,
    /// A CPU picker that is never timed. All others are held against its answers.
    judge: Cpu,
    shots: Vec<Shot>,
    animator: Animator,
}

impl<'a> Trials<'a> {
    pub fn new(workload: &'a Workload, rounds: usize) -> Result<Self> {
        let mut judge = Cpu::default();
        judge.load(workload)?;
        let shots = shots::random(&workload.camera).take(RAYS_A_ROUND * 4).collect::<Result<_, _>>()?;
        Ok(Self { workload, rounds, judge, shots, animator: Animator::new(workload) })
    }

    /// The share of the random rays that hit.
    pub fn hit_share(&mut self) -> Result<f64> {
        let hits = self.shots[..CHECKED_RAYS * 4].iter().map(|shot| Ok(usize::from(self.judge.pick(shot)?.is_some())));
        Ok(hits.sum::<Result<usize>>()? as f64 / (CHECKED_RAYS * 4) as f64)
    }

    /// Fills each runner's tally.
    pub fn run(&mut self, trial: Task, runners: &mut [&mut Runner]) -> Result<()> {
        match trial {
            Task::Pick | Task::HostTime | Task::GpuTime | Task::Snap => {
                self.singles(trial, &self.shots.clone(), runners)
            }
            Task::Radius => {
                let shots = self.near_misses()?;
                self.singles(trial, &shots, runners)
            }
            Task::PickCold => self.cold(runners),
            Task::Batch => self.batch(runners),
            Task::Select => self.select(runners),
            Task::Build => self.build(runners),
            Task::Memory => Ok(()),
            Task::MoveFew | Task::MoveAll | Task::Refit => self.changes(trial, runners),
        }
    }

    /// Holds each runner against the judge for as long as a few turns last, and returns its seconds for each answer.
    fn check(&mut self, task: Task, shots: Option<&[Shot]>, runners: &mut [&mut Runner]) -> Result<Vec<f64>> {
        let (camera, shots) = (&self.workload.camera, shots.unwrap_or(&self.shots));
        let mut expected = Vec::new();
        let check = |runner: &mut &mut Runner| {
            let answers = runner.entry.answers;
            runner.turn(|contestant, _| {
                ask(task, contestant, camera, &shots[0])?;
                let (mut given, mut spent) = (Vec::new(), 0.0);
                while given.len() < shots.len().min(CHECKED_RAYS) && (given.len() < 4 || spent < 2.0 * TURN) {
                    let (seconds, found) = timed(|| ask(task, contestant, camera, &shots[given.len()]))?;
                    given.push(found);
                    // An answer that had shaders to compile must not set the pace.
                    spent += seconds.min(TURN / 2.0);
                }
                for shot in shots.iter().take(given.len()).skip(expected.len()) {
                    expected.push(ask(task, &mut self.judge, camera, shot)?);
                }
                if answers {
                    compare_hits(&given, &expected[..given.len()])?;
                }
                Ok(spent / given.len() as f64)
            })
        };
        runners.iter_mut().map(check).collect()
    }

    fn singles(&mut self, task: Task, shots: &[Shot], runners: &mut [&mut Runner]) -> Result<()> {
        if shots.is_empty() {
            return Ok(());
        }
        let paces = self.check(task, Some(shots), runners)?;
        let camera = &self.workload.camera;
        for round in 0..self.rounds {
            for (runner, &pace) in runners.iter_mut().zip(&paces) {
                let count = ((TURN / pace) as usize).clamp(2, RAYS_A_ROUND);
                let mut shots = shots.iter().cycle().skip(round * (shots.len() / self.rounds));
                let (block, spare): (Vec<Shot>, Vec<Shot>) =
                    (shots.by_ref().take(count).copied().collect(), shots.take(count / 8).copied().collect());
                runner.turn(|contestant, tally| {
                    // The others have just had the caches and the threads.
                    all_at_once(task, contestant, camera, &spare[spare.len() / 2..])?;
                    if pace > QUICK {
                        return tally.round(contestant, count, |c, laps| one_by_one(task, c, camera, &block, laps));
                    }
                    tally.round(contestant, count, |c, _| all_at_once(task, c, camera, &block))?;
                    one_by_one(task, contestant, camera, &spare[..spare.len() / 2], &mut tally.laps).map(drop)
                })?;
            }
        }
        Ok(())
    }

    /// Cursors whose ray meets nothing, but that have something within the radius.
    fn near_misses(&mut self) -> Result<Vec<Shot>> {
        let mut found = Vec::new();
        for shot in &self.shots {
            if self.judge.pick(shot)?.is_none() && self.judge.radius(&self.workload.camera, shot)?.is_some() {
                found.push(*shot);
            }
            if found.len() == CHECKED_RAYS {
                break;
            }
        }
        Ok(found)
    }

    fn cold(&mut self, runners: &mut [&mut Runner]) -> Result<()> {
        self.check(Task::Pick, None, runners)?;
        let mut ballast = vec![1_u8; SWEPT_BYTES];
        for shots in self.shots.chunks(COLD_RAYS_A_ROUND).take(self.rounds) {
            for runner in &mut *runners {
                let round = |contestant: &mut dyn Contestant, laps: &mut Vec<f64>| {
                    let pick = |shot: &Shot| {
                        black_box(&mut ballast).iter_mut().step_by(64).for_each(|byte| *byte = byte.wrapping_add(1));
                        // A host has its cursor at hand, and has read the clock this frame.
                        let (_, shot) = timed(|| Ok(*shot))?;
                        one_by_one(Task::Pick, contestant, &self.workload.camera, &[shot], laps)
                    };
                    shots.iter().map(pick).sum()
                };
                runner.turn(|contestant, tally| tally.round(contestant, shots.len(), round))?;
            }
        }
        Ok(())
    }

    fn batch(&mut self, runners: &mut [&mut Runner]) -> Result<()> {
        let grid = Grid::new(&self.workload.camera)?;
        let expected = grid.shots.iter().map(|shot| self.judge.pick(shot)).collect::<Result<Vec<_>>>()?;
        self.wholes(runners, grid.shots.len(), |c| c.batch(&grid), |given| compare_hits(given, &expected))
    }

    fn select(&mut self, runners: &mut [&mut Runner]) -> Result<()> {
        let region = shots::quarter(&self.workload.camera)?;
        let expected = self.judge.select(&region)?;
        self.wholes(runners, 1, |c| c.select(&region), |given| compare_selections(given, &expected))
    }

    /// Times one large request, again and again, as so many pieces.
    fn wholes<T>(
        &self,
        runners: &mut [&mut Runner],
        pieces: usize,
        ask: impl Fn(&mut dyn Contestant) -> Result<T>,
        check: impl Fn(&T) -> Result<(), String>,
    ) -> Result<()> {
        let first = |contestant: &mut dyn Contestant, _: &mut Tally| {
            let (seconds, given) = timed(|| ask(contestant))?;
            check(&given)?;
            Ok(((TURN / seconds) as usize).clamp(1, 64))
        };
        let counts = runners.iter_mut().map(|runner| runner.turn(first)).collect::<Result<Vec<_>>>()?;
        self.patiently(0, || {
            runners.iter_mut().zip(&counts).try_for_each(|(runner, &count)| {
                let round = |c: &mut dyn Contestant, _: &mut _| (0..count).map(|_| Ok(timed(|| ask(c))?.0)).sum();
                runner.turn(|contestant, tally| tally.round(contestant, count * pieces, round))
            })
        })
    }

    /// The first load is the first round.
    fn build(&mut self, runners: &mut [&mut Runner]) -> Result<()> {
        runners.iter_mut().for_each(|runner| runner.tally.wall.push(runner.load_time));
        if self.workload.topology == raypick::Topology::Triangles {
            self.check(Task::Pick, None, runners)?;
        }
        self.patiently(1, || {
            runners.iter_mut().try_for_each(|runner| {
                runner.turn(|contestant, tally| {
                    contestant.unload()?;
                    tally.round(contestant, 1, |contestant, _| Ok(timed(|| contestant.load(self.workload))?.0))
                })
            })
        })
    }

    /// All make the same changes, so that they stay in step and can be checked.
    fn changes(&mut self, task: Task, runners: &mut [&mut Runner]) -> Result<()> {
        // The first change may set up what later ones use, and the second tells how many fit in a round.
        self.change(task, 1, runners)?;
        self.check(Task::Pick, None, runners)?;
        self.change(task, 1, runners)?;
        let slowest = runners.iter_mut().filter_map(|runner| std::mem::take(&mut runner.tally).wall.pop());
        let count = ((2.0 * TURN / slowest.fold(0.0, f64::max)) as usize).clamp(2, 16);
        (0..self.rounds).try_for_each(|_| self.change(task, count, runners))?;
        self.check(Task::Pick, None, runners).map(drop)
    }

    /// One round of changes, each with a pick after it.
    fn change(&mut self, task: Task, count: usize, runners: &mut [&mut Runner]) -> Result<()> {
        let changes: Vec<_> = (0..count).map(|_| self.animator.next(self.workload, task)).collect();
        let step = |contestant: &mut dyn Contestant, change| {
            contestant.apply(change)?;
            contestant.pick(&self.shots[change.step as usize % self.shots.len()])
        };
        for runner in runners {
            let round = |contestant: &mut dyn Contestant, laps: &mut Vec<f64>| {
                let lap = |change| Ok(timed(|| step(contestant, change))?.0);
                changes.iter().map(lap).inspect(|seconds: &Result<f64>| laps.extend(seconds.as_ref().ok())).sum()
            };
            runner.turn(|contestant, tally| tally.round(contestant, count, round))?;
        }
        changes.iter().try_for_each(|change| self.judge.apply(change))
    }

    /// Runs the rounds that are left: at least three in all, and the others while patience lasts.
    fn patiently(&self, done: usize, mut round: impl FnMut() -> Result<()>) -> Result<()> {
        let mut spent = 0.0;
        for index in done..self.rounds {
            if index >= 3 && spent > PATIENCE * self.rounds as f64 {
                break;
            }
            spent += timed(&mut round)?.0;
        }
        Ok(())
    }
}

#[inline]
fn ask(task: Task, contestant: &mut dyn Contestant, camera: &Camera, shot: &Shot) -> Result<Option<Found>> {
    match task {
        Task::Radius => contestant.radius(camera, shot),
        Task::Snap => contestant.snap(camera, shot),
        _ => contestant.pick(shot),
    }
}

fn all_at_once(task: Task, contestant: &mut dyn Contestant, camera: &Camera, shots: &[Shot]) -> Result<f64> {
    Ok(timed(|| shots.iter().try_for_each(|shot| black_box(ask(task, contestant, camera, shot)).map(drop)))?.0)
}

fn one_by_one(
    task: Task,
    contestant: &mut dyn Contestant,
    camera: &Camera,
    shots: &[Shot],
    laps: &mut Vec<f64>,
) -> Result<f64> {
    let first = laps.len();
    for shot in shots {
        laps.push(timed(|| ask(task, contestant, camera, shot))?.0);
    }
    Ok(laps[first..].iter().sum())
}
