//! `raypick bench --stalls`: the worst frame of the host's thread, on scenes that are made to hold it up.

mod frames;
mod scenes;

use cpu_time::ThreadTime;
use serde::Serialize;

pub use frames::{Host, Outcome};
pub use scenes::{Question, Setting, Stall};

use super::contestants::Adapter;
use super::error::Result;
use super::task::name_of;
use super::text::{aligned, seconds, three_digits};
use super::timings::median;
use crate::wgpu31::GpuPicker;
use crate::{GpuOptions, Nearest, Ray, Shaders};

/// A scene that is edited is asked this many times a round.
const EDITS_A_ROUND: usize = 60;
const PLAIN_PICKS: usize = 200;

/// One picker's frames in one scene.
#[derive(Serialize)]
pub struct Row {
    scene: String,
    task: &'static str,
    contestant: &'static str,
    /// The worst frame.
    value: f64,
    unit: &'static str,
    median_frame: f64,
    /// The most that one answer took.
    frames: usize,
    /// The worst frame, in median frames with one plain GPU pick.
    #[serde(skip_serializing_if = "Option::is_none")]
    picks: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    software: Option<bool>,
}

impl Row {
    fn new(stall: Stall, adapter: Option<&Adapter>, frames: &[f64]) -> Self {
        Self {
            scene: name_of(stall),
            task: "worst-frame",
            contestant: if adapter.is_some() { "gpu" } else { "cpu" },
            value: frames.iter().copied().fold(0.0, f64::max),
            unit: "s",
            median_frame: median(frames).unwrap_or_default(),
            frames: 1,
            picks: None,
            software: adapter.map(|adapter| adapter.is_software),
        }
    }
}

/// The rows of one scene. Each picker's answers must be the other's.
pub fn measure(stall: Stall, adapter: Option<&Adapter>, on_cpu: bool, rounds: usize) -> Result<Vec<Row>> {
    if let Stall::StartUp | Stall::StartUpRays = stall {
        return adapter.into_iter().map(|adapter| start_up(stall, adapter, rounds)).collect();
    }
    let (mut rows, mut outcomes) = (Vec::new(), Vec::new());
    for adapter in on_cpu.then_some(None).into_iter().chain(adapter.map(Some)) {
        // Each has a scene of its own, and the same edits.
        let mut setting = stall.generate(1.0)?;
        let mut host = match adapter {
            None if setting.host_buffer.is_some() || setting.upload_budget.is_some() => continue,
            Some(_) if setting.question.is_none() => continue,
            None => Host::cpu(),
            Some(adapter) => Host::gpu(adapter, &setting, GpuOptions::new())?,
        };
        let (frames, most_frames, outcome) = run(&mut host, &mut setting, rounds)?;
        let (row, pick) = (Row::new(stall, adapter, &frames), adapter.map(plain_pick).transpose()?);
        outcomes.push(outcome);
        rows.push(Row { frames: most_frames, picks: pick.map(|pick| row.value / pick), ..row });
    }
    match &outcomes[..] {
        [cpu, gpu] if cpu != gpu => Err(format!("{}: the pickers' answers differ", name_of(stall)).into()),
        _ => Ok(rows),
    }
}

/// Each round makes a picker and compiles its shaders. The first finds the driver's cache as it was, and fills it.
fn start_up(stall: Stall, adapter: &Adapter, rounds: usize) -> Result<Row> {
    let round = |_| {
        let (started, options) = (ThreadTime::now(), GpuOptions::new().lazy_pipelines(true));
        let picker = GpuPicker::with_options(&adapter.device, &adapter.queue, options)?;
        picker.compiler().compile(if stall == Stall::StartUp { Shaders::ALL } else { Shaders::RAYS })?;
        Ok(started.elapsed().as_secs_f64())
    };
    Ok(Row::new(stall, Some(adapter), &(0..rounds).map(round).collect::<Result<Vec<_>>>()?))
}

/// What the last answer names, whatever the ids of its scene.
type Digest = Vec<(Option<[f64; 3]>, usize)>;

/// Returns every frame, the most that one answer took, and the last answer.
fn run(host: &mut Host, setting: &mut Setting, rounds: usize) -> Result<(Vec<f64>, usize, Digest)> {
    let Setting { scene, question, edit, upload_budget, .. } = setting;
    let repeats = if upload_budget.is_some() { 1 } else { rounds * if edit.is_some() { EDITS_A_ROUND } else { 1 } };
    if upload_budget.is_none() && question.is_some() {
        edit.as_mut().map(|edit| edit(scene)).transpose()?;
        host.load(scene)?;
    }
    let (mut frames, mut most_frames, mut digest) = (Vec::new(), 1, Vec::new());
    for _ in 0..repeats {
        let (first, started) = (frames.len(), ThreadTime::now());
        edit.as_mut().map(|edit| edit(scene)).transpose()?;
        let editing = started.elapsed().as_secs_f64();
        match question.as_ref().map(|question| host.ask(scene, question, &mut frames)).transpose()? {
            Some(Outcome::Hit(hit)) => digest = vec![(hit.map(|hit| hit.position), 0)],
            Some(Outcome::Selection(all)) => {
                digest = all.targets.iter().map(|one| (None, one.primitives.len())).collect()
            }
            None => frames.push(0.0),
        }
        frames[first] += editing;
        most_frames = most_frames.max(frames.len() - first);
    }
    Ok((frames, most_frames, digest))
}

/// The median frame with one pick of a wall.
fn plain_pick(adapter: &Adapter) -> Result<f64> {
    let setting = Stall::HiddenBall.generate(0.01)?;
    let mut host = Host::gpu(adapter, &setting, GpuOptions::new().lazy_pipelines(true))?;
    let (question, mut frames) =
        (Question::Nearest(Nearest::new(Ray::new([0.0, 0.0, 9.0], [0.0, 0.0, -1.0])?)), Vec::new());
    (0..PLAIN_PICKS).try_for_each(|_| host.ask(&setting.scene, &question, &mut frames).map(drop))?;
    Ok(median(&frames).unwrap_or_default())
}

pub fn table(rows: &[Row]) -> String {
    let heading =
        ["", "", "median frame", "worst frame", "in plain picks", "frames an answer"].map(str::to_owned).to_vec();
    let line = |row: &Row| {
        let contestant = format!("{}{}", row.contestant, if row.software == Some(true) { "*" } else { "" });
        let picks = row.picks.map(three_digits).unwrap_or_default();
        vec![
            row.scene.clone(),
            contestant,
            seconds(row.median_frame),
            seconds(row.value),
            picks,
            row.frames.to_string(),
        ]
    };
    let lines: Vec<_> = [heading].into_iter().chain(rows.iter().map(line)).collect();
    let footnote = if rows.iter().any(|row| row.software == Some(true)) { "  * on a software adapter\n" } else { "" };
    format!("\nThe host thread's time\n{}{footnote}", aligned(&lines, 2))
}
