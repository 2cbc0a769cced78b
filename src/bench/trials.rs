//! How each kind of work is checked, and then timed in interleaved rounds.

use std::hint::black_box;

use super::change::Animator;
use super::contestants::{Contestant, Entry, Picker};
use super::error::Result;
use super::found::{Found, compare_hits, compare_selections};
use super::shots::{self, Grid, Shot};
use super::task::Task;
use super::timings::{Timings, timed};
use super::workload::Workload;
use crate::{Camera, Ray};

/// The seconds that a contestant gets in each round. One that is too slow for all the rays does the first of them.
const TURN: f64 = 0.06;
const RAYS_A_ROUND: usize = 32_768;
const COLD_RAYS_A_ROUND: usize = 12;
const CHECKED_RAYS: usize = 2048;
/// Below this many seconds an operation, reading the clock around each would show in the mean.
const QUICK: f64 = 20e-6;
/// Rounds that take more than this many seconds each are cut to as few as three.
const SLOW_ROUND: f64 = 0.6;
/// Well above any last-level cache that one core can use.
const SWEPT_BYTES: usize = 128 << 20;

pub struct Runner<'a> {
    pub entry: &'a Entry,
    pub contestant: Box<dyn Contestant>,
    /// How long the first load took.
    pub load_time: f64,
    /// The timings of the trial under way.
    pub timings: Timings,
}

impl Runner<'_> {
    /// Names the contestant in any error.
    fn turn<T>(&mut self, work: impl FnOnce(&mut dyn Contestant, &mut Timings) -> Result<T>) -> Result<T> {
        work(&mut *self.contestant, &mut self.timings).map_err(|cause| format!("{}: {cause}", self.entry.name).into())
    }
}

pub struct Trials<'a> {
    workload: &'a Workload,
    rounds: usize,
    /// A CPU picker that is never timed. Every contestant's answers are compared with its own.
    baseline: Picker,
    shots: Vec<Shot>,
    animator: Animator,
}

impl<'a> Trials<'a> {
    pub fn new(workload: &'a Workload, rounds: usize) -> Result<Self> {
        let mut baseline = Picker::cpu();
        baseline.load(workload)?;
        let shots = shots::random(&workload.camera).take(RAYS_A_ROUND * 4).collect::<Result<_, _>>()?;
        Ok(Self { workload, rounds, baseline, shots, animator: Animator::new(workload) })
    }

    /// The share of the random rays that hit.
    pub fn hit_share(&mut self) -> Result<f64> {
        let hits =
            self.shots[..CHECKED_RAYS * 4].iter().map(|shot| Ok(usize::from(self.baseline.pick(shot)?.is_some())));
        Ok(hits.sum::<Result<usize>>()? as f64 / (CHECKED_RAYS * 4) as f64)
    }

    /// Fills each runner's timings.
    pub fn run(&mut self, trial: Task, runners: &mut [&mut Runner]) -> Result<()> {
        match trial {
            Task::Pick | Task::HostTime | Task::GpuTime | Task::Snap | Task::Drawn => {
                self.singles(trial, &self.shots.clone(), runners)
            }
            Task::PickInside | Task::Closest => {
                let shots: Vec<_> = shots::inside(self.workload).take(self.shots.len()).collect::<Result<_, _>>()?;
                self.singles(trial, &shots, runners)
            }
            Task::Radius => {
                let shots = self.near_misses()?;
                self.singles(trial, &shots, runners)
            }
            Task::Overlap | Task::Sweep => {
                let (shots, radius) = (
                    if trial == Task::Sweep { self.shots.clone() } else { self.on_surfaces()? },
                    shots::sphere_radius(self.workload),
                );
                self.singles(trial, &Vec::from_iter(shots.into_iter().map(|shot| Shot { radius, ..shot })), runners)
            }
            Task::PickCold => self.cold(runners),
            Task::Batch => self.batch(runners),
            Task::Select => self.select(runners),
            Task::Build => self.build(runners),
            Task::Memory => Ok(()),
            Task::MoveFew | Task::MoveAll | Task::Dab | Task::Refit => self.changes(trial, runners),
        }
    }

    /// Compares each runner's answers with the baseline's for about two turns, and returns its seconds an answer.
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
                    // Cap each time, so that a shader compile does not inflate the estimate.
                    spent += seconds.min(TURN / 2.0);
                }
                for shot in shots.iter().take(given.len()).skip(expected.len()) {
                    expected.push(ask(task, &mut self.baseline, camera, shot)?);
                }
                if task == Task::Sweep {
                    for ((given, &expected), shot) in given.iter_mut().zip(&expected).zip(shots) {
                        if stops_near(&mut self.baseline, shot, *given, expected)? {
                            *given = expected;
                        }
                    }
                }
                if answers {
                    let slack = match task {
                        // Triangles that a sphere's rim grazes.
                        Task::Overlap => 4.0,
                        // Where a sphere only grazes, a gap too small to tell is a long way.
                        Task::Sweep => shots[0].radius / 20.0,
                        _ => shots::slack(self.workload, &shots[..given.len()]),
                    };
                    compare_hits(&given, &expected[..given.len()], slack)?;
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
        let costs = self.check(task, Some(shots), runners)?;
        let camera = &self.workload.camera;
        for round in 0..self.rounds {
            for (runner, &cost) in runners.iter_mut().zip(&costs) {
                let count = ((TURN / cost) as usize).clamp(2, RAYS_A_ROUND);
                let mut shots = shots.iter().cycle().skip(round * (shots.len() / self.rounds));
                let (block, spare): (Vec<Shot>, Vec<Shot>) =
                    (shots.by_ref().take(count).copied().collect(), shots.take(count / 8).copied().collect());
                runner.turn(|contestant, timings| {
                    // Warm up: the last contestant has emptied the caches.
                    all_at_once(task, contestant, camera, &spare[spare.len() / 2..])?;
                    if cost > QUICK {
                        return timings
                            .round(contestant, count, |c, latencies| one_by_one(task, c, camera, &block, latencies));
                    }
                    timings.round(contestant, count, |c, _| all_at_once(task, c, camera, &block))?;
                    one_by_one(task, contestant, camera, &spare[..spare.len() / 2], &mut timings.latencies).map(drop)
                })?;
            }
        }
        Ok(())
    }

    /// Cursors whose ray meets nothing, but that have something within the radius.
    fn near_misses(&mut self) -> Result<Vec<Shot>> {
        let mut found = Vec::new();
        for shot in &self.shots {
            if self.baseline.pick(shot)?.is_none() && self.baseline.radius(&self.workload.camera, shot)?.is_some() {
                found.push(*shot);
            }
            if found.len() == CHECKED_RAYS {
                break;
            }
        }
        Ok(found)
    }

    /// Rays that start where the cursors' rays hit.
    fn on_surfaces(&mut self) -> Result<Vec<Shot>> {
        let mut found = Vec::new();
        for shot in &self.shots[..RAYS_A_ROUND] {
            if let Some(hit) = self.baseline.pick(shot)? {
                found.push(Shot::along(
                    Ray::new(shot.origin + shot.direction * hit.distance, shot.direction)?,
                    shot.cursor,
                ));
            }
        }
        Ok(found)
    }

    fn cold(&mut self, runners: &mut [&mut Runner]) -> Result<()> {
        self.check(Task::Pick, None, runners)?;
        let mut ballast = vec![1_u8; SWEPT_BYTES];
        for shots in self.shots.chunks(COLD_RAYS_A_ROUND).take(self.rounds) {
            for runner in &mut *runners {
                let round = |contestant: &mut dyn Contestant, latencies: &mut Vec<f64>| {
                    let pick = |shot: &Shot| {
                        black_box(&mut ballast).iter_mut().step_by(64).for_each(|byte| *byte = byte.wrapping_add(1));
                        // Bring the cursor and the clock's code back into the cache, as they would be in a host.
                        let (_, shot) = timed(|| Ok(*shot))?;
                        one_by_one(Task::Pick, contestant, &self.workload.camera, &[shot], latencies)
                    };
                    shots.iter().map(pick).sum()
                };
                runner.turn(|contestant, timings| timings.round(contestant, shots.len(), round))?;
            }
        }
        Ok(())
    }

    fn batch(&mut self, runners: &mut [&mut Runner]) -> Result<()> {
        let grid = Grid::new(&self.workload.camera)?;
        let expected = grid.shots.iter().map(|shot| self.baseline.pick(shot)).collect::<Result<Vec<_>>>()?;
        let check = |given: &Vec<_>| compare_hits(given, &expected, shots::slack(self.workload, &grid.shots));
        self.large_requests(runners, grid.shots.len(), |c| c.batch(&grid), check)
    }

    fn select(&mut self, runners: &mut [&mut Runner]) -> Result<()> {
        let region = shots::quarter(&self.workload.camera)?;
        let expected = self.baseline.select(&region)?;
        self.large_requests(runners, 1, |c| c.select(&region), |given| compare_selections(given, &expected))
    }

    /// Times one large request, repeatedly. Each counts as that many operations.
    fn large_requests<T>(
        &self,
        runners: &mut [&mut Runner],
        operations: usize,
        ask: impl Fn(&mut dyn Contestant) -> Result<T>,
        check: impl Fn(&T) -> Result<(), String>,
    ) -> Result<()> {
        let first = |contestant: &mut dyn Contestant, _: &mut Timings| {
            let (seconds, given) = timed(|| ask(contestant))?;
            check(&given)?;
            Ok(((TURN / seconds) as usize).clamp(1, 64))
        };
        let counts = runners.iter_mut().map(|runner| runner.turn(first)).collect::<Result<Vec<_>>>()?;
        self.timed_rounds(0, || {
            runners.iter_mut().zip(&counts).try_for_each(|(runner, &count)| {
                let round = |c: &mut dyn Contestant, _: &mut _| (0..count).map(|_| Ok(timed(|| ask(c))?.0)).sum();
                runner.turn(|contestant, timings| timings.round(contestant, count * operations, round))
            })
        })
    }

    /// The first load is the first round.
    fn build(&mut self, runners: &mut [&mut Runner]) -> Result<()> {
        runners.iter_mut().for_each(|runner| runner.timings.wall.push(runner.load_time));
        if self.workload.topology == crate::Topology::Triangles {
            self.check(Task::Pick, None, runners)?;
        }
        self.timed_rounds(1, || {
            runners.iter_mut().try_for_each(|runner| {
                runner.turn(|contestant, timings| {
                    contestant.unload()?;
                    timings.round(contestant, 1, |contestant, _| Ok(timed(|| contestant.load(self.workload))?.0))
                })
            })
        })
    }

    /// Every runner applies the same changes, so that their answers can still be compared.
    fn changes(&mut self, task: Task, runners: &mut [&mut Runner]) -> Result<()> {
        // The first change may set up what later ones use, and the second tells how many fit in a round.
        self.change(task, 1, runners)?;
        self.check(Task::Pick, None, runners)?;
        self.change(task, 1, runners)?;
        let slowest = runners.iter_mut().filter_map(|runner| std::mem::take(&mut runner.timings).wall.pop());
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
            let round = |contestant: &mut dyn Contestant, latencies: &mut Vec<f64>| {
                let lap = |change| Ok(timed(|| step(contestant, change))?.0);
                changes.iter().map(lap).inspect(|seconds: &Result<f64>| latencies.extend(seconds.as_ref().ok())).sum()
            };
            runner.turn(|contestant, timings| timings.round(contestant, count, round))?;
        }
        changes.iter().try_for_each(|change| self.baseline.apply(change))
    }

    /// Runs the rounds that are left: at least three in all, and fewer than asked if they are slow.
    fn timed_rounds(&self, done: usize, mut round: impl FnMut() -> Result<()>) -> Result<()> {
        let mut spent = 0.0;
        for index in done..self.rounds {
            if index >= 3 && spent > SLOW_ROUND * self.rounds as f64 {
                break;
            }
            spent += timed(&mut round)?.0;
        }
        Ok(())
    }
}

/// A peer steps towards a sweep's contact, and ends when it is near. Its sphere is then a little clear of the scene if it
/// stopped early, and a little within it if late. Had the baseline been wrong, that sphere would just touch.
fn stops_near(baseline: &mut Picker, shot: &Shot, given: Option<Found>, expected: Option<Found>) -> Result<bool> {
    let Some(stop) = given else { return Ok(false) };
    let is_early = expected.is_none_or(|expected| stop.distance < expected.distance);
    let radii = if is_early { 1.0001..1.5 } else { 0.5..0.9999 };
    let centre = Shot::along(Ray::new(shot.origin + shot.direction * stop.distance, shot.direction)?, shot.cursor);
    Ok(baseline.closest(&centre)?.is_some_and(|closest| radii.contains(&(closest.distance / shot.radius))))
}

#[inline]
fn ask(task: Task, contestant: &mut dyn Contestant, camera: &Camera, shot: &Shot) -> Result<Option<Found>> {
    match task {
        Task::Radius => contestant.radius(camera, shot),
        Task::Snap => contestant.snap(camera, shot),
        Task::Drawn => contestant.drawn(&shots::turned(camera, shot), shot),
        Task::Closest => contestant.closest(shot),
        Task::Overlap => {
            Ok(Some(Found { object: 0, primitive: Found::UNKNOWN, distance: contestant.overlap(shot)? as f32 }))
        }
        Task::Sweep => contestant.sweep(shot),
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
    latencies: &mut Vec<f64>,
) -> Result<f64> {
    let first = latencies.len();
    for shot in shots {
        latencies.push(timed(|| ask(task, contestant, camera, shot))?.0);
    }
    Ok(latencies[first..].iter().sum())
}
