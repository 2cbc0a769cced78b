//! Reads a `--rays` file as people, scripts and spreadsheets save it. What could be read in two ways is refused.

mod cells;
mod header;
mod number;
#[path = "../../../import/text.rs"]
#[expect(dead_code, reason = "the model readers use the rest")]
mod text;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use cells::Row;
use header::Header;
use number::{Number, Spelling};
use raypick::Ray;

use crate::failure::{Failure, Result};

/// What is wrong with the file, from its line on.
type Refusal = String;

pub fn read(path: &Path) -> Result<Vec<Ray>> {
    let (name, rays) = if path == Path::new("-") {
        ("standard input".into(), parse(io::stdin().lock()))
    } else {
        (path.to_string_lossy(), File::open(path).map_err(|error| error.to_string()).and_then(parse))
    };
    rays.map_err(|refusal| Failure::Failed(format!("{name}: {refusal}")))
}

fn parse(source: impl Read) -> Result<Vec<Ray>, Refusal> {
    let mut lines = text::Lines::new(source);
    let mut table = Table::default();
    while lines.advance().map_err(|error| error.to_string())? {
        table.add(lines.line(), lines.number()).map_err(|cause| at_line(lines.number(), cause))?;
    }
    table.rays()
}

#[derive(Default)]
struct Table {
    header: Option<Header>,
    spelling: Spelling,
    /// Each ray's line and numbers. What `1.234` means is known only at the end of the file.
    rows: Vec<(u64, [Number; 6])>,
}

impl Table {
    fn add(&mut self, line: &str, line_number: u64) -> Result<(), String> {
        if line.contains('\0') {
            return Err("this is not a text file: save the rays as CSV".into());
        }
        let (line, comment) = cells::split_off_comment(line);
        let row = self.header.as_ref().and_then(|header| header.split(line)).unwrap_or_else(|| Row::new(line));
        if row.is_blank() {
            if self.rows.is_empty() {
                self.header = Header::of(&Row::new(comment)).or(self.header.take());
            }
            return Ok(());
        }
        if !row.looks_like_a_ray() {
            let header = Header::of(&row);
            // Titles stand only above the rays. A header may come again where files were joined.
            if header.is_some() || self.rows.is_empty() {
                self.header = header.or(self.header.take());
                return Ok(());
            }
        }
        self.add_ray(&row, line_number)
    }

    fn add_ray(&mut self, row: &Row<'_>, line_number: u64) -> Result<(), String> {
        let cells = match &self.header {
            Some(header) => header.choose(row)?,
            None => row.six()?,
        };
        let mut numbers = [Number::default(); 6];
        for (number, cell) in numbers.iter_mut().zip(cells) {
            *number = self.spelling.read(cell, row.has_semicolons(), line_number)?;
        }
        self.rows.push((line_number, numbers));
        Ok(())
    }

    fn rays(self) -> Result<Vec<Ray>, Refusal> {
        if self.rows.is_empty() {
            return Err("there are no rays: each needs a line of six numbers, its origin and its direction".into());
        }
        let value_of = self.spelling.settle()?;
        let ray = |&(line, numbers): &(u64, [Number; 6])| {
            let [ox, oy, oz, dx, dy, dz] = numbers.map(&value_of);
            Ray::new([ox, oy, oz], [dx, dy, dz]).map_err(|error| at_line(line, error))
        };
        self.rows.iter().map(ray).collect()
    }
}

fn at_line(line: u64, cause: impl std::fmt::Display) -> Refusal {
    format!("line {line}: {cause}")
}

/// Quotes a cell for a message, cut to a readable length.
fn quote(cell: &str) -> String {
    match cell.char_indices().nth(40) {
        Some((end, _)) => format!("\"{}...\"", &cell[..end]),
        None => format!("\"{cell}\""),
    }
}
