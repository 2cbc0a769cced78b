//! `raypick bench` and `raypick verify`. No test here looks at how long anything takes.

mod comparisons;
mod measuring;
mod verifying;

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

/// A tetrahedron in front of a square.
const SHAPES: &str = "\
o Tetrahedron\nv 0 0 2\nv 1 0 1\nv 0 1 1\nv -1 -1 1\nf 1 2 3\nf 1 3 4\nf 1 4 2\nf 2 4 3
o Square\nv -2 -2 0\nv 2 -2 0\nv 2 2 0\nv -2 2 0\nf 5 6 7 8
";

/// Runs the command on a file of that name and content. Each test has its own name.
fn run(name: &str, content: &str, arguments: &str) -> Output {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("bench-{}-{name}", std::process::id()));
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join(name), content).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_raypick"));
    let output = command.current_dir(&folder).args(arguments.split_whitespace()).arg(name).output().unwrap();
    std::fs::remove_dir_all(folder).unwrap();
    output
}

#[track_caller]
fn printed(output: &Output) -> &str {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()));
    std::str::from_utf8(&output.stdout).unwrap()
}

#[track_caller]
fn json_lines(output: &Output) -> Vec<Value> {
    printed(output).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
fn assert_refused(output: &Output, code: i32, phrase: &str) {
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(code) && stderr.contains(phrase), "{}: {stderr}", output.status);
}
