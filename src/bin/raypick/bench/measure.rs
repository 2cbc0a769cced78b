//! From a scene and its contestants to rows of figures.

use indicatif::ProgressBar;

use super::Result;
use super::contestants::Entry;
use super::tally::{Tally, median, quantile, timed};
use super::task::{Task, name_of};
use super::trials::{Runner, Trials};
use super::workload::Workload;

/// Everything that was measured on one scene.
pub struct Sheet {
    pub scene: String,
    pub objects: usize,
    pub primitives: u64,
    /// What one is called.
    pub primitive: &'static str,
    pub hit_share: f64,
    /// Whether the scene changes before each pick.
    pub is_restless: bool,
    /// In the order of the entries.
    pub contestants: Vec<&'static str>,
    pub rows: Vec<Row>,
}

impl Sheet {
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
    /// The median and the 99th percentile of single pieces of work.
    pub latency: Option<(f64, f64)>,
    pub host_time: Option<f64>,
    pub uses_gpu: bool,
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

    pub fn measure(&self, workload: &Workload) -> Result<Sheet> {
        let scene = &workload.name;
        let mut runners = Vec::new();
        for entry in self.entries.iter().filter(|entry| self.tasks_of(entry, workload).next().is_some()) {
            self.progress.set_message(format!("{scene}: loading {}", entry.name));
            runners.push(load(entry, workload).map_err(|cause| format!("{scene}: {}: {cause}", entry.name))?);
        }
        let mut trials = Trials::new(workload, self.rounds)?;
        let mut sheet = Sheet {
            scene: scene.clone(),
            objects: workload.objects.len(),
            primitives: workload.primitives(),
            primitive: workload.primitive().0,
            hit_share: trials.hit_share()?,
            is_restless: workload.trial_of(Task::Pick) != Task::Pick,
            contestants: Vec::new(),
            rows: Vec::new(),
        };
        for runner in &runners {
            if !sheet.contestants.contains(&runner.entry.name) {
                sheet.contestants.push(runner.entry.name);
            }
        }

        // Those that change the scene come last. Each leaves behind the runners that sat it out, and `move-all`, which
        // places every object anew, is the only one that can follow another.
        for &trial in workload.tasks.iter().filter(|&&task| workload.trial_of(task) == task) {
            let tasks_of = |entry| self.tasks_of(entry, workload).filter(|&task| workload.trial_of(task) == trial);
            let mut field: Vec<_> =
                runners.iter_mut().filter(|runner| tasks_of(runner.entry).next().is_some()).collect();
            if field.is_empty() {
                continue;
            }
            self.progress.set_message(format!("{scene}: {}", name_of(trial)));
            trials.run(trial, &mut field).map_err(|cause| format!("{scene}: {}: {cause}", name_of(trial)))?;
            for runner in field {
                let tally = std::mem::take(&mut runner.tally);
                sheet
                    .rows
                    .extend(tasks_of(runner.entry).filter_map(|task| row(task, runner, &tally, sheet.primitives)));
            }
        }
        keep_best(&mut sheet);
        Ok(sheet)
    }

    fn tasks_of(&self, entry: &Entry, workload: &Workload) -> impl Iterator<Item = Task> {
        let suits = (entry.suits)(workload);
        // To pick in a scene that never rests, a contestant has to follow its changes.
        let can = move |task| {
            entry.tasks.contains(&task) && (task != Task::Pick || entry.tasks.contains(&workload.trial_of(task)))
        };
        workload.tasks.iter().copied().filter(move |&task| suits && self.wants(task) && can(task))
    }
}

fn load<'a>(entry: &'a Entry, workload: &Workload) -> Result<Runner<'a>> {
    let mut contestant = (entry.make)()?;
    let (load_time, ()) = timed(|| contestant.load(workload))?;
    Ok(Runner { entry, contestant, load_time, tally: Tally::default() })
}

fn row(task: Task, runner: &Runner, tally: &Tally, primitives: u64) -> Option<Row> {
    let (value, by_wall_clock) = match task {
        Task::HostTime => (median(&tally.host)?, false),
        Task::GpuTime => (median(&tally.gpu).filter(|&seconds| seconds > 0.0)?, false),
        Task::Memory => (runner.contestant.memory() as f64 / primitives as f64, false),
        _ => (median(&tally.wall)?, true),
    };
    Some(Row {
        task,
        contestant: runner.entry.name,
        setting: runner.entry.setting,
        value,
        latency: median(&tally.laps).zip(quantile(&tally.laps, 0.99)).filter(|_| by_wall_clock),
        host_time: median(&tally.host).filter(|_| by_wall_clock && task != Task::Build),
        uses_gpu: runner.contestant.clocks().is_some(),
    })
}

/// Leaves each contestant its best setting for each task.
fn keep_best(sheet: &mut Sheet) {
    let place = |row: &Row| (row.task, sheet.contestants.iter().position(|&name| name == row.contestant));
    sheet.rows.sort_by(|a, b| place(a).cmp(&place(b)).then(a.value.total_cmp(&b.value)));
    sheet.rows.dedup_by_key(|row| place(row));
}
