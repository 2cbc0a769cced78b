//! Which picker suits each scene on this machine.

use super::machine::Machine;
use crate::bench::measure::Results;
use crate::bench::task::{Task, name_of};
use crate::bench::text::seconds;

/// The GPU picker must be this many times quicker to be worth a frame's wait for the answer.
const WORTHWHILE: f64 = 1.5;

pub fn advice(scenes: &[Results], machine: &Machine) -> String {
    let verdicts = scenes.iter().filter_map(|results| Some(format!("  {}: {}\n", results.scene, verdict(results)?)));
    let verdicts: String = verdicts.collect();
    let caveat = "  The adapter is software, so its passes run on the CPU too. Run this again where there is a GPU.\n";
    match verdicts.is_empty() {
        true => verdicts,
        false => format!(
            "\nWhich picker suits, on this machine:\n{verdicts}{}",
            if machine.is_software { caveat } else { "" }
        ),
    }
}

fn verdict(results: &Results) -> Option<String> {
    let task = [Task::Pick, Task::Radius].into_iter().find(|&task| results.row(task, "cpu").is_some())?;
    let cpu = results.value(task, "cpu")?;
    let Some(gpu) = results.row(task, "gpu") else {
        return Some(format!("the CPU picker answers in {}. The GPU picker was not measured.", seconds(cpu)));
    };
    let host = gpu.host_time?;
    let figures = format!(
        "{} takes {} on the CPU, against {} on the adapter, of which the calling thread spends {}.",
        if results.is_animated { "With the change before it, a pick" } else { "A pick" },
        seconds(cpu),
        seconds(gpu.value),
        seconds(host),
    );
    if host * WORTHWHILE < cpu {
        return Some(format!("the GPU picker, which leaves the calling thread free.\n    {figures}"));
    }

    let wins =
        results.rows.iter().filter(|row| row.contestant == "gpu" && !matches!(row.task, Task::Build | Task::Memory));
    let wins = wins.filter(|row| results.value(row.task, "cpu").is_some_and(|cpu| row.value * WORTHWHILE < cpu));
    let wins = wins.map(|row| name_of(row.task)).collect::<Vec<_>>().join(", ");
    let but = if wins.is_empty() { wins } else { format!(", though the GPU picker is quicker at {wins}") };
    Some(format!("the CPU picker{but}.\n    {figures}"))
}
