//! `raypick bench`: the GPU picker against the CPU picker, and both against the plain ways.
//!
//! It is in the library so that the command, the peers' crate and the criterion benches can share it. It is not part of
//! the API, and may change in any release.

pub mod change;
pub mod contestants;
mod error;
pub mod found;
pub mod measure;
mod plants;
mod report;
pub mod scenes;
pub mod shapes;
pub mod shots;
pub mod stalls;
pub mod task;
pub mod text;
mod timings;
mod trials;
mod uneven;
pub mod workload;

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ValueEnum;
use indicatif::{ProgressBar, ProgressFinish};

use self::contestants::{Adapter, Entry};
use self::measure::{Plan, Results};
use self::report::Machine;
use self::scenes::BuiltIn;
use self::stalls::Stall;
use self::task::Task;
use self::workload::Workload;
use crate::import::{Model, printable};

pub use error::Result;

/// The powers of ten on the chart.
const CHART_SIZES: std::ops::RangeInclusive<u32> = 3..=10;

/// Time the GPU picker against the CPU picker, and say which suits this machine
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  raypick bench
  raypick bench car.glb
  raypick bench --scene mesh --task pick,batch --contestant gpu,cpu
  raypick bench --stalls
  raypick bench --full --json --chart picks.svg")]
pub struct Args {
    /// A model to measure, instead of the built-in scenes
    #[arg(conflicts_with_all = ["scene", "full"])]
    file: Option<PathBuf>,

    /// Built-in scenes to measure [default: mesh,instances,building,deforming]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    scene: Vec<BuiltIn>,

    /// Measure every built-in scene, which takes some minutes and gigabytes
    #[arg(long, conflicts_with = "scene")]
    full: bool,

    /// Measure the worst frame instead, on these scenes that are made to hold it up [default: all]
    #[arg(long, value_name = "NAME", value_delimiter = ',', num_args = 0.., conflicts_with_all = ["file", "scene", "full", "task", "chart"])]
    stalls: Option<Vec<Stall>>,

    /// Measure only these tasks
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    task: Vec<Task>,

    /// Measure only these contestants, such as gpu, gpu-flat, id-buffer, empty, cpu and loop
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    contestant: Vec<String>,

    /// Rounds to take the median of
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,

    /// Threads for builds and CPU batches [default: one a core]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=most_threads()))]
    threads: Option<u32>,

    /// Also measure picks from 1e3 to 1e10 triangles, and draw them
    #[arg(long, value_name = "OUT.svg")]
    chart: Option<PathBuf>,
}

/// Idle threads search each other for work, so far more threads than cores take almost all the time.
fn most_threads() -> i64 {
    std::thread::available_parallelism().map_or(1, usize::from).saturating_mul(4).max(256) as i64
}

/// Measures and prints. With peers, the default is every scene.
pub fn run(peers: Vec<Entry>, args: &Args, json: bool) -> Result<Vec<Results>> {
    if let Some(threads) = args.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads as usize).build_global()?;
    }
    let model = args.file.as_deref().map(load).transpose()?;
    // A bad path should not wait for the end of the run to show.
    if let Some(path) = &args.chart {
        File::options().create(true).append(true).open(path).map_err(|cause| naming(path, cause))?;
    }
    let is_full = args.full || !peers.is_empty();
    let (adapter, mut entries) = choose_contestants(peers, &args.contestant)?;
    let machine = Machine::new(adapter.as_ref());
    // A script that reads a file's rows may know only the three other contestants to be on the adapter.
    entries.retain(|entry| entry.name != "id-buffer" || model.is_none() || is_full || !args.contestant.is_empty());
    let built_in = match args.scene.as_slice() {
        _ if model.is_some() => &[],
        [] if is_full => BuiltIn::value_variants(),
        [] => &BuiltIn::DEFAULT,
        chosen => chosen,
    };

    // With --json, standard output holds rows and nothing else.
    let print = |text: &str| match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe && args.chart.is_some() => Ok(()),
        written => written,
    };
    let say = |text: &str| if json { io::stderr().write_all(text.as_bytes()) } else { print(text) };
    say(&format!("{machine}\n"))?;
    let progress = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    progress.enable_steady_tick(Duration::from_millis(500));
    if let Some(chosen) = &args.stalls {
        let has = |name| entries.iter().any(|entry| entry.name == name);
        let mut rows = Vec::new();
        for &stall in if chosen.is_empty() { Stall::value_variants() } else { chosen } {
            progress.set_message(task::name_of(stall));
            rows.extend(stalls::measure(
                stall,
                adapter.as_ref().filter(|_| has("gpu")),
                has("cpu"),
                args.rounds.into(),
            )?);
        }
        progress.finish_and_clear();
        let lines = rows.iter().map(|row| Ok(serde_json::to_string(row)? + "\n"));
        print(&if json { lines.collect::<Result<String>>()? } else { stalls::table(&rows) })?;
        return Ok(Vec::new());
    }
    let plan = Plan { entries: &entries, tasks: &args.task, rounds: args.rounds.into(), progress: &progress };
    let measure = |plan: &Plan, workload: Workload| -> Result<Results> {
        let results = plan.measure(&workload)?;
        let text = if json { report::json_lines(&results, &machine)? } else { report::table(&results, &machine) };
        progress.suspend(|| print(&text))?;
        Ok(results)
    };

    let mut measured = Vec::from_iter(model.map(|workload| measure(&plan, workload)).transpose()?);
    for scene in built_in.iter().filter(|scene| scene.tasks().iter().any(|&task| plan.wants(task))) {
        progress.set_message(format!("{}: generating", task::name_of(*scene)));
        measured.push(measure(&plan, scene.generate()?)?);
    }
    if let Some(path) = &args.chart {
        let plan = Plan { tasks: &[Task::Pick], ..plan };
        let sizes = CHART_SIZES.map(|power| measure(&plan, scenes::of_size(power)?)).collect::<Result<Vec<_>>>()?;
        std::fs::write(path, report::chart(&sizes, &machine)).map_err(|cause| naming(path, cause))?;
    } else if measured.iter().all(|results| results.rows.is_empty()) {
        return Err("nothing to measure: none of those contestants has those tasks in those scenes".into());
    }
    progress.finish_and_clear();

    say(&report::advice(&measured, &machine))?;
    Ok(measured)
}

/// The contestants that were asked for, and the adapter if any of them needs one.
fn choose_contestants(peers: Vec<Entry>, names: &[String]) -> Result<(Option<Adapter>, Vec<Entry>)> {
    let asks_for_gpu = names.iter().any(|name| contestants::ON_GPU.contains(&name.as_str()));
    let adapter = match (asks_for_gpu || names.is_empty()).then(Adapter::open).transpose() {
        Err(error) if !asks_for_gpu => {
            writeln!(io::stderr(), "raypick: measuring the CPU only: {error}")?;
            None
        }
        opened => opened?,
    };
    let mut entries = contestants::ours(adapter.as_ref());
    entries.extend(peers);
    if let Some(unknown) = names.iter().find(|&name| entries.iter().all(|entry| entry.name != name)) {
        let mut known = contestants::ON_GPU.to_vec();
        known.extend(entries.iter().map(|entry| entry.name).filter(|name| !contestants::ON_GPU.contains(name)));
        known.dedup();
        return Err(format!("there is no contestant `{}`: choose from {}", printable(unknown), known.join(", ")).into());
    }
    entries.retain(|entry| names.is_empty() || names.iter().any(|name| name == entry.name));
    Ok((adapter, entries))
}

fn load(path: &Path) -> Result<Workload> {
    let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
    scenes::from_model(printable(&name).into_owned(), &Model::load(path)?)
}

fn naming(path: &Path, cause: io::Error) -> String {
    format!("{}: {cause}", printable(&path.to_string_lossy()))
}
