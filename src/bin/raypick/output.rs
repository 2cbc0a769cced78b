//! Standard output, and the plain forms of what goes there.

use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};

use raypick::import::{Model, printable};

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
        self.judge(written)
    }

    /// Shows the lines so far. Call it before a notice or a long wait.
    pub fn flush(&mut self) -> Result {
        let flushed = self.stdout.flush();
        self.judge(flushed)
    }

    fn judge(&self, outcome: io::Result<()>) -> Result {
        outcome.or_else(|error| match error.kind() {
            io::ErrorKind::BrokenPipe if self.outlives_reader => Ok(()),
            io::ErrorKind::BrokenPipe => Err(Failure::ClosedPipe),
            _ => Err(Failure::Failed(format!("standard output: {error}"))),
        })
    }
}

/// `Wheel (object 3)`, or `object 3` where the file gives no name.
pub fn object_label(model: &Model, object: u64) -> String {
    match &*model.objects[object as usize].name {
        "" => format!("object {object}"),
        name => format!("{} (object {object})", printable(name)),
    }
}

/// `1,234,567`.
pub fn grouped(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

/// `1 object`, `2,899 objects`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// A number with the decimals that give `scale` six digits, so that survey coordinates keep theirs.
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
