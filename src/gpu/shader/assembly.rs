//! Puts a shader together from the files in `shaders/`. WGSL has no modules, so a file starts with directives:
//!
//! | Directive | Becomes |
//! |---|---|
//! | `#include probe/ray` | That file, unless it is in already. A second word replaces `PASS` in it. |
//! | `#load load_probe Probe upload` | A function that reads a record from a buffer. A last word spaces its words out. |
//! | `#store store_tree Tree tables` | The same for writing. |
//! | `#if NAME`, `#if !NAME`, `#else`, `#endif` | The lines between, by a switch. Each switch is also a constant. |

use super::constants::wgsl_constants;
use super::generate::Type;
use super::records::RECORDS;

macro_rules! files {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../../shaders/", $name, ".wgsl"))),)*]
    };
}

const FILES: &[(&str, &str)] = files! {
    "shared/atomics" "shared/bindings" "shared/box" "shared/filter" "shared/float"
    "shared/instance" "shared/marks" "shared/primitive" "shared/queue" "shared/record" "shared/runs" "shared/tree"
    "update/complete_tree" "update/copy_mesh" "update/count_instances" "update/displace" "update/fit_instances"
    "update/fit_nodes" "update/fit_primitives" "update/hilbert" "update/looseness" "update/main" "update/mark_restarts"
    "update/place_instances" "update/pose" "update/restarts" "update/scatter" "update/sort"
    "probe/back_face" "probe/ball" "probe/cone" "probe/cover" "probe/kinds" "probe/lasso" "probe/lens" "probe/marks"
    "probe/ray" "probe/region" "probe/sections" "probe/shard" "probe/visit" "probe/volume"
    "query/candidate" "query/cull_instances" "query/cull_meshes" "query/flat" "query/main"
    "query/relay" "query/resolve" "query/stride" "query/test_primitives" "query/walk"
};

/// The generated constants and records, and then a file with all that it includes.
pub(super) fn assemble(file: &str, switches: &[(&str, bool)]) -> String {
    let mut assembly = Assembly { switches, text: wgsl_constants(), included: Vec::new() };
    assembly.text.extend(switches.iter().map(|(name, value)| format!("const {name} = {value};\n")));
    for (record, words) in RECORDS {
        assembly.text += &format!("{}const {}_WORDS = {words}u;\n", record.declaration(), screaming(&record.name()));
    }
    assembly.include(file, "");
    assembly.text
}

/// `BatchRay` as `BATCH_RAY`.
fn screaming(name: &str) -> String {
    let spaced =
        |(at, letter): (usize, char)| (at > 0 && letter.is_uppercase()).then_some('_').into_iter().chain([letter]);
    name.char_indices().flat_map(spaced).collect::<String>().to_uppercase()
}

struct Assembly<'a> {
    switches: &'a [(&'a str, bool)],
    text: String,
    included: Vec<String>,
}

impl Assembly<'_> {
    fn include(&mut self, file: &str, pass: &str) {
        let key = format!("{file} {pass}");
        if self.included.contains(&key) {
            return;
        }
        self.included.push(key);
        let source = FILES.iter().find(|entry| entry.0 == file).map_or(file, |entry| entry.1).replace("PASS", pass);
        let mut conditions = Vec::new();
        for line in source.lines() {
            let words: Vec<&str> = if line.starts_with('#') { line.split_whitespace().collect() } else { Vec::new() };
            match words[..] {
                ["#if", name] => {
                    conditions.push(self.switches.contains(&(name.trim_start_matches('!'), !name.starts_with('!'))))
                }
                ["#else"] => conditions.last_mut().into_iter().for_each(|holds| *holds = !*holds),
                ["#endif"] => drop(conditions.pop()),
                _ if conditions.contains(&false) => {}
                ["#include", file, ref pass @ ..] => self.include(file, &pass.concat()),
                [directive @ ("#load" | "#store"), function, record, buffer, ref gap @ ..] => {
                    let gap = gap.first().unwrap_or(&"1u");
                    let record = RECORDS.iter().map(|entry| entry.0).find(|known| known.name() == record);
                    let write = if directive == "#load" { Type::loader } else { Type::storer };
                    self.text.extend(record.map(|record| write(&record, function, buffer, gap)));
                }
                // A mistake in a directive leaves text that does not compile.
                _ => self.text.extend([line, "\n"]),
            }
        }
    }
}
