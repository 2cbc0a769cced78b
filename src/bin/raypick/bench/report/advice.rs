//! Which picker suits each scene on this machine.

use super::super::measure::Sheet;
use super::super::task::{Task, name_of};
use super::machine::Machine;
use super::text::seconds;

/// Smaller gains than this do not repay a frame's wait for the answer.
const WORTHWHILE: f64 = 1.5;

pub fn advice(sheets: &[Sheet], machine: &Machine) -> String {
    let verdicts = sheets.iter().filter_map(|sheet| Some(format!("  {}: {}\n", sheet.scene, verdict(sheet)?)));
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

fn verdict(sheet: &Sheet) -> Option<String> {
    let task = [Task::Pick, Task::Radius].into_iter().find(|&task| sheet.row(task, "cpu").is_some())?;
    let cpu = sheet.value(task, "cpu")?;
    let Some(gpu) = sheet.row(task, "gpu") else {
        return Some(format!("the CPU picker answers in {}. The GPU picker was not measured.", seconds(cpu)));
    };
    let host = gpu.host_time?;
    let figures = format!(
        "{} takes {} on the CPU, against {} on the adapter, of which the calling thread spends {}.",
        if sheet.is_restless { "With the change before it, a pick" } else { "A pick" },
        seconds(cpu),
        seconds(gpu.value),
        seconds(host),
    );
    if host * WORTHWHILE < cpu {
        return Some(format!("the GPU picker, which leaves the calling thread free.\n    {figures}"));
    }

    let wins =
        sheet.rows.iter().filter(|row| row.contestant == "gpu" && !matches!(row.task, Task::Build | Task::Memory));
    let wins = wins.filter(|row| sheet.value(row.task, "cpu").is_some_and(|cpu| row.value * WORTHWHILE < cpu));
    let wins = wins.map(|row| name_of(row.task)).collect::<Vec<_>>().join(", ");
    let but = if wins.is_empty() { wins } else { format!(", though the GPU picker is quicker at {wins}") };
    Some(format!("the CPU picker{but}.\n    {figures}"))
}
