//! The command, run as a user runs it.

mod backends;
mod camera;
mod image;
mod manners;
mod materials;
mod pick;
mod rays_file;
mod select;
mod tools;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::Value;

/// Three squares that face +Z. `Front` is [-1, 1]² at z = 0, and hides `Back` at z = -2. `Side` is at x = 2..3.
const SQUARES: &str = "\
o Front\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3\nf 1 3 4
o Back\nv -0.5 -0.5 -2\nv 0.5 -0.5 -2\nv 0.5 0.5 -2\nv -0.5 0.5 -2\nf 5 6 7\nf 5 7 8
o Side\nv 2 -1 0\nv 3 -1 0\nv 3 1 0\nv 2 1 0\nf 9 10 11\nf 9 11 12
";

/// Looks down -Z from z = 5. The point (x, y) is at the pixel (50 + 10x, 50 - 10y).
const FROM_ABOVE: &str = "--size 100x100 --eye 0,0,5 --target 0,0,0 --ortho 10";

fn has_gpu() -> bool {
    std::env::var_os("RAYPICK_SKIP_GPU").is_none_or(|skip| skip != "1")
}

fn backends() -> impl Iterator<Item = &'static str> {
    ["gpu", "gpu-flat", "cpu", "reference"].into_iter().filter(|name| has_gpu() || !name.starts_with("gpu"))
}

/// A folder of its own, in which the command runs.
struct Desk(PathBuf);

impl Desk {
    /// A desk with `squares.obj` on it.
    fn new() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        let name = format!("cli-{}-{}", std::process::id(), NEXT.fetch_add(1, Ordering::Relaxed));
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        std::fs::create_dir_all(&folder).unwrap();
        Self(folder).with("squares.obj", SQUARES)
    }

    fn with(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        std::fs::write(self.0.join(name), bytes).unwrap();
        self
    }

    /// The arguments are split at spaces.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_raypick"));
        command.current_dir(&self.0).args(arguments.split_whitespace());
        command
    }

    fn run(&self, arguments: &str) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> Vec<Value> {
        self.run(&format!("{arguments} --json")).json()
    }

    /// The only answer.
    #[track_caller]
    fn answer(&self, arguments: &str) -> Value {
        let [answer] = self.json(arguments).try_into().unwrap();
        answer
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.0);
    }
}

#[derive(Debug)]
struct Run {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code(), stdout, stderr }
    }
}

impl Run {
    #[track_caller]
    fn answered(&self) -> &str {
        assert_eq!(self.code, Some(0), "{self:?}");
        &self.stdout
    }

    #[track_caller]
    fn json(&self) -> Vec<Value> {
        self.answered().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    fn says(&self, phrase: &str) -> &Self {
        assert!(self.stderr.contains(phrase), "{phrase:?} is not in {self:?}");
        self
    }

    #[track_caller]
    fn refused(&self, code: i32, phrase: &str) {
        assert!(self.code == Some(code) && self.stdout.is_empty(), "{self:?}");
        self.says(phrase);
    }
}

/// The name of each hit or object in a list.
fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|entry| entry["name"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_near<const N: usize>(found: &Value, expected: [f64; N]) {
    let numbers = found.as_array().map_or(std::slice::from_ref(found), Vec::as_slice);
    let is_near = |(number, expected): (&Value, f64)| number.as_f64().is_some_and(|n| (n - expected).abs() < 1e-4);
    assert!(numbers.len() == N && numbers.iter().zip(expected).all(is_near), "found {found}, expected {expected:?}");
}
