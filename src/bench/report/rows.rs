//! One scene's figures.

use serde::Serialize;

use super::machine::Machine;
use crate::bench::measure::{Latency, Results, Row};
use crate::bench::task::{Task, name_of};
use crate::bench::text::{aligned, counted, scaled, seconds, three_digits};

#[derive(Serialize)]
struct RowJson<'a> {
    scene: &'a str,
    task: String,
    contestant: &'a str,
    value: f64,
    unit: &'a str,
    #[serde(flatten)]
    latency: Option<Latency>,
    #[serde(skip_serializing_if = "Option::is_none")]
    host_time: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    worst_frame: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    total_bytes: Option<u64>,
    #[serde(skip_serializing_if = "str::is_empty")]
    setting: &'a str,
    #[serde(flatten)]
    adapter: Option<AdapterJson<'a>>,
    threads: usize,
}

#[derive(Serialize)]
struct AdapterJson<'a> {
    adapter: &'a str,
    software: bool,
}

pub fn json_lines(results: &Results, machine: &Machine) -> serde_json::Result<String> {
    let line = |row: &Row| {
        let (is_memory, adapter) = (row.task == Task::Memory, machine.adapter.as_ref().filter(|_| row.uses_gpu));
        serde_json::to_string(&RowJson {
            scene: &results.scene,
            task: name_of(row.task),
            contestant: row.contestant,
            value: row.value,
            unit: if is_memory { "bytes" } else { "s" },
            latency: row.latency,
            host_time: row.host_time,
            worst_frame: row.worst_frame,
            total_bytes: is_memory.then(|| (row.value * results.primitives as f64).round() as u64),
            setting: row.setting,
            adapter: adapter.map(|adapter| AdapterJson { adapter, software: machine.is_software }),
            threads: machine.threads,
        })
    };
    results.rows.iter().map(|row| Ok(line(row)? + "\n")).collect()
}

/// A line for each task and a column for each contestant.
pub fn table(results: &Results, machine: &Machine) -> String {
    if results.rows.is_empty() {
        return String::new();
    }
    let is_emulated =
        |name: &str| machine.is_software && results.rows.iter().any(|row| row.contestant == name && row.uses_gpu);
    let headings =
        results.contestants.iter().map(|&name| format!("{name}{}", if is_emulated(name) { "*" } else { "" }));
    let mut lines = vec![[String::new()].into_iter().chain(headings).collect::<Vec<_>>()];

    for rows in results.rows.chunk_by(|a, b| a.task == b.task) {
        let mut line = |label: &str, cell: &dyn Fn(&Row) -> Option<String>| {
            let cells: Vec<_> =
                results.contestants.iter().map(|name| results.row(rows[0].task, name).and_then(cell)).collect();
            if cells.iter().any(Option::is_some) {
                lines.push(
                    [label.to_owned()].into_iter().chain(cells.into_iter().map(Option::unwrap_or_default)).collect(),
                );
            }
        };
        let (task, name) = (rows[0].task, name_of(rows[0].task));
        if task == Task::Memory {
            line(&name, &|row| Some(scaled(row.value * results.primitives as f64, "B")));
            line(&format!("  a {}", results.primitive), &|row| Some(format!("{} B", three_digits(row.value))));
            continue;
        }
        line(&name, &|row| Some(seconds(row.value)));
        match task {
            Task::Pick => {
                line("  median", &|row| row.latency.map(|latency| seconds(latency.p50)));
                line("  p99", &|row| row.latency.map(|latency| seconds(latency.p99)));
            }
            Task::Batch => line("  rays a second", &|row| Some(scaled(row.value.recip(), ""))),
            Task::HostTime => line("  worst frame", &|row| row.worst_frame.map(seconds)),
            Task::PickInside | Task::PickCold | Task::GpuTime | Task::Build => {}
            _ => {
                line("  host time", &|row| row.host_time.map(seconds));
                line("  worst frame", &|row| row.worst_frame.map(seconds));
            }
        }
    }

    let size =
        format!("{} in {}", counted(results.primitives, results.primitive), counted(results.objects as u64, "object"));
    let hits = if results.hit_share > 0.0 {
        format!("; {:.0}% of the rays hit", results.hit_share * 100.0)
    } else {
        String::new()
    };
    let footnote =
        if results.contestants.iter().any(|name| is_emulated(name)) { "  * on a software adapter\n" } else { "" };
    format!("\n{}: {size}{hits}\n{}{footnote}", results.scene, aligned(&lines, 1))
}
