//! From a scene and its contestants to rows of figures.

use indicatif::ProgressBar;

use super::contestants::Entry;
use super::error::Result;
use super::task::{Task, name_of};
use super::timings::{Timings, median, quantile, timed};
use super::trials::{Runner, Trials};
use super::workload::Workload;

/// Everything that was measured on one scene.
pub struct Results {
    pub scene: String,
    pub objects: usize,
    pub primitives: u64,
    /// `triangle`, `line` or `point`.
    pub primitive: &'static str,
    pub hit_share: f64,
    /// Whether the scene changes before each pick.
    pub is_animated: bool,
    /// In the order of the entries.
    pub contestants: Vec<&'static str>,
    pub rows: Vec<Row>,
}

impl Results {
    pub fn row(&self, task: Task, contestant: &str) -> Option<&Row> {
        self.rows.iter().find(|row| row.task == task && row.contestant == contestant)
    }

    pub fn value(&self, task: Task, contestant: &str) -> Option<f64> {
        self.row(task, contestant).map(|row| row.value)
    }
}

pub struct Row {
    pub task: Task,
    pub contestant: &'static str,
    pub setting: &'static str,
    /// Seconds or, for `memory`, bytes a primitive.
    pub value: f64,
    pub latency: Option<Latency>,
    pub host_time: Option<f64>,
    pub worst_frame: Option<f64>,
    pub uses_gpu: bool,
}

/// Percentiles of the time that single operations took.
#[derive(Clone, Copy, serde::Serialize)]
pub struct Latency {
    pub p50: f64,
    pub p99: f64,
}

pub struct Plan<'a> {
    pub entries: &'a [Entry],
    /// Empty for all.
    pub tasks: &'a [Task],
    pub rounds: usize,
    pub progress: &'a ProgressBar,
}

impl Plan<'_> {
    pub fn wants(&self, task: Task) -> bool {
        self.tasks.is_empty() || self.tasks.contains(&task)
    }

    pub fn measure(&self, workload: &Workload) -> Result<Results> {
        let scene = &workload.name;
        let mut runners = Vec::new();
        for entry in self.entries.iter().filter(|entry| self.tasks_of(entry, workload).next().is_some()) {
            self.progress.set_message(format!("{scene}: loading {}", entry.name));
            runners.push(load(entry, workload).map_err(|cause| format!("{scene}: {}: {cause}", entry.name))?);
        }
        let mut trials = Trials::new(workload, self.rounds)?;
        let mut results = Results {
            scene: scene.clone(),
            objects: workload.objects.len(),
            primitives: workload.primitives(),
            primitive: workload.primitive().0,
            hit_share: trials.hit_share()?,
            is_animated: workload.trial_of(Task::Pick) != Task::Pick,
            contestants: Vec::new(),
            rows: Vec::new(),
        };
        for runner in &runners {
            if !results.contestants.contains(&runner.entry.name) {
                results.contestants.push(runner.entry.name);
            }
        }

        // Tasks that change the scene come last, because a runner that skips one has a stale scene afterwards. Only
        // `move-all` may follow another change: it sets every object's position again.
        for &trial in workload.tasks.iter().filter(|&&task| workload.trial_of(task) == task) {
            let tasks_of = |entry| self.tasks_of(entry, workload).filter(|&task| workload.trial_of(task) == trial);
            let mut taking_part: Vec<_> =
                runners.iter_mut().filter(|runner| tasks_of(runner.entry).next().is_some()).collect();
            if taking_part.is_empty() {
                continue;
            }
            self.progress.set_message(format!("{scene}: {}", name_of(trial)));
            trials.run(trial, &mut taking_part).map_err(|cause| format!("{scene}: {}: {cause}", name_of(trial)))?;
            for runner in taking_part {
                let timings = std::mem::take(&mut runner.timings);
                let rows = tasks_of(runner.entry).filter_map(|task| row(task, runner, &timings, results.primitives));
                results.rows.extend(rows);
            }
        }
        keep_best(&mut results);
        Ok(results)
    }

    fn tasks_of(&self, entry: &Entry, workload: &Workload) -> impl Iterator<Item = Task> {
        let suits = (entry.suits)(workload);
        // To pick in an animated scene, a contestant must support its kind of change.
        let can = move |task| {
            entry.tasks.contains(&task) && (task != Task::Pick || entry.tasks.contains(&workload.trial_of(task)))
        };
        workload.tasks.iter().copied().filter(move |&task| suits && self.wants(task) && can(task))
    }
}

fn load<'a>(entry: &'a Entry, workload: &Workload) -> Result<Runner<'a>> {
    let mut contestant = (entry.make)()?;
    let (load_time, ()) = timed(|| contestant.load(workload))?;
    Ok(Runner { entry, contestant, load_time, timings: Timings::default() })
}

fn row(task: Task, runner: &Runner, timings: &Timings, primitives: u64) -> Option<Row> {
    let (value, by_wall_clock) = match task {
        Task::HostTime => (median(&timings.host)?, false),
        Task::GpuTime => (median(&timings.gpu).filter(|&seconds| seconds > 0.0)?, false),
        Task::Memory => (runner.contestant.memory() as f64 / primitives as f64, false),
        _ => (median(&timings.wall)?, true),
    };
    let percentiles = median(&timings.latencies).zip(quantile(&timings.latencies, 0.99));
    Some(Row {
        task,
        contestant: runner.entry.name,
        setting: runner.entry.setting,
        value,
        latency: percentiles.filter(|_| by_wall_clock).map(|(p50, p99)| Latency { p50, p99 }),
        host_time: median(&timings.host).filter(|_| by_wall_clock && task != Task::Build),
        worst_frame: timings.worst_frame.filter(|_| !matches!(task, Task::Build | Task::Memory | Task::GpuTime)),
        uses_gpu: runner.contestant.clocks().is_some(),
    })
}

/// Keeps only the row of each contestant's best setting, for each task.
fn keep_best(results: &mut Results) {
    let place = |row: &Row| (row.task, results.contestants.iter().position(|&name| name == row.contestant));
    results.rows.sort_by(|a, b| place(a).cmp(&place(b)).then(a.value.total_cmp(&b.value)));
    results.rows.dedup_by_key(|row| place(row));
}
