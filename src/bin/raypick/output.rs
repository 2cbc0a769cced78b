//! Standard output, and the plain forms of what goes there.

use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};

pub use raypick::bench::text::counted;
use raypick::import::{Model, printable};
use serde::Serialize;

use crate::failure::{Failure, Result};

pub struct Output {
    /// Whether `--json` was given.
    pub json: bool,
    stdout: BufWriter<Stdout>,
    outlives_reader: bool,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { json, stdout: BufWriter::new(io::stdout()), outlives_reader: false }
    }

    /// Lets the command go on past a closed pipe, for when it still has a file to write.
    pub fn outlive_reader(&mut self) {
        self.outlives_reader = true;
    }

    pub fn line(&mut self, line: impl Display) -> Result {
        let written = writeln!(self.stdout, "{line}");
        self.check(written)
    }

    /// One line of JSON. A number that is not finite becomes `null`.
    pub fn json_line(&mut self, value: &impl Serialize) -> Result {
        self.line(escape_controls(serde_json::to_string(value).map_err(|error| Failure::Failed(error.to_string()))?))
    }

    /// Shows the lines so far. Call it before a notice or a long wait.
    pub fn flush(&mut self) -> Result {
        let flushed = self.stdout.flush();
        self.check(flushed)
    }

    fn check(&self, outcome: io::Result<()>) -> Result {
        outcome.or_else(|error| match error.kind() {
            io::ErrorKind::BrokenPipe if self.outlives_reader => Ok(()),
            io::ErrorKind::BrokenPipe => Err(Failure::ClosedPipe),
            _ => Err(Failure::Failed(format!("standard output: {error}"))),
        })
    }
}

/// JSON allows DEL, the C1 controls and the characters that reorder a line to stand raw. Terminals obey them.
fn escape_controls(json: String) -> String {
    if printable(&json) == json {
        return json;
    }
    let escape = |c: char| match c.to_string() {
        plain if printable(&plain) == plain => plain,
        _ => format!("\\u{:04x}", u32::from(c)),
    };
    json.chars().map(escape).collect()
}

/// One of a model's objects, as JSON names it.
#[derive(Serialize)]
pub struct NamedObject<'a> {
    object: u64,
    name: &'a str,
}

impl<'a> NamedObject<'a> {
    pub fn new(model: &'a Model, object: u64) -> Self {
        Self { object, name: &model.objects[object as usize].name }
    }
}

/// `Wheel (object 3)`, or `object 3` where the file gives no name.
pub fn object_label(model: &Model, object: u64) -> String {
    match &*model.objects[object as usize].name {
        "" => format!("object {object}"),
        name => format!("{} (object {object})", printable(name)),
    }
}

/// Rounds to the decimal place of the sixth digit of `scale`, so that a small model far away keeps its detail.
pub fn rounded(number: f64, scale: f64) -> String {
    let decimals = (5.0 - scale.log10().floor()).clamp(0.0, 40.0) as usize;
    let short: f64 = format!("{number:.decimals$}").parse().unwrap_or(number);
    // Adding 0 turns -0 into 0.
    (short + 0.0).to_string()
}

/// `(1.5, 0, -2)`.
pub fn point(point: [f64; 3], scale: f64) -> String {
    format!("({})", point.map(|coordinate| rounded(coordinate, scale)).join(", "))
}
