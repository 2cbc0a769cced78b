//! One scene's figures.

use serde_json::{Value, json};

use super::super::measure::{Row, Sheet};
use super::super::task::{Task, name_of};
use super::machine::Machine;
use super::text::{aligned, counted, scaled, seconds, three_digits};

pub fn json_lines(sheet: &Sheet, machine: &Machine) -> String {
    let line = |row: &Row| {
        let is_memory = row.task == Task::Memory;
        let fields = [
            ("scene", json!(sheet.scene)),
            ("task", json!(name_of(row.task))),
            ("contestant", json!(row.contestant)),
            ("value", json!(row.value)),
            ("unit", json!(if is_memory { "bytes" } else { "s" })),
            ("p50", json!(row.latency.map(|latency| latency.0))),
            ("p99", json!(row.latency.map(|latency| latency.1))),
            ("host_time", json!(row.host_time)),
            ("total_bytes", json!(is_memory.then(|| (row.value * sheet.primitives as f64).round() as u64))),
            ("setting", json!(Some(row.setting).filter(|setting| !setting.is_empty()))),
            ("adapter", json!(machine.adapter.as_ref().filter(|_| row.uses_gpu))),
            ("software", json!(row.uses_gpu.then_some(machine.is_software))),
            ("threads", json!(machine.threads)),
        ];
        let given = fields.iter().filter(|(_, value)| *value != Value::Null);
        format!("{{{}}}\n", given.map(|(key, value)| format!("\"{key}\":{value}")).collect::<Vec<_>>().join(","))
    };
    sheet.rows.iter().map(line).collect()
}

/// A line for each task and a column for each contestant.
pub fn table(sheet: &Sheet, machine: &Machine) -> String {
    if sheet.rows.is_empty() {
        return String::new();
    }
    let is_emulated =
        |name: &str| machine.is_software && sheet.rows.iter().any(|row| row.contestant == name && row.uses_gpu);
    let headings = sheet.contestants.iter().map(|&name| format!("{name}{}", if is_emulated(name) { "*" } else { "" }));
    let mut lines = vec![[String::new()].into_iter().chain(headings).collect::<Vec<_>>()];

    for rows in sheet.rows.chunk_by(|a, b| a.task == b.task) {
        let mut line = |label: &str, cell: &dyn Fn(&Row) -> Option<String>| {
            let cells: Vec<_> =
                sheet.contestants.iter().map(|name| sheet.row(rows[0].task, name).and_then(cell)).collect();
            if cells.iter().any(Option::is_some) {
                lines.push(
                    [label.to_owned()].into_iter().chain(cells.into_iter().map(Option::unwrap_or_default)).collect(),
                );
            }
        };
        let (task, name) = (rows[0].task, name_of(rows[0].task));
        if task == Task::Memory {
            line(&name, &|row| Some(scaled(row.value * sheet.primitives as f64, "B")));
            line(&format!("  a {}", sheet.primitive), &|row| Some(format!("{} B", three_digits(row.value))));
            continue;
        }
        line(&name, &|row| Some(seconds(row.value)));
        match task {
            Task::Pick => {
                line("  median", &|row| row.latency.map(|latency| seconds(latency.0)));
                line("  p99", &|row| row.latency.map(|latency| seconds(latency.1)));
            }
            Task::Batch => line("  rays a second", &|row| Some(scaled(row.value.recip(), ""))),
            Task::Select | Task::MoveFew | Task::MoveAll | Task::Refit => {
                line("  host time", &|row| row.host_time.map(seconds));
            }
            _ => {}
        }
    }

    let size = format!("{} in {}", counted(sheet.primitives, sheet.primitive), counted(sheet.objects as u64, "object"));
    let hits = if sheet.hit_share > 0.0 {
        format!("; {:.0}% of the rays hit", sheet.hit_share * 100.0)
    } else {
        String::new()
    };
    let footnote =
        if sheet.contestants.iter().any(|name| is_emulated(name)) { "  * on a software adapter\n" } else { "" };
    format!("\n{}: {size}{hits}\n{}{footnote}", sheet.scene, aligned(&lines, 1))
}
