//! Reads a `--rays` file as people, scripts and spreadsheets save it. What could be read in two ways is refused.

mod cells;
mod header;
mod message;
mod number;
mod records;
mod stream;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use cells::Row;
use header::Header;
use message::at_line;
use number::{Number, Spelling};
use raypick::Ray;
pub use stream::stream;

use crate::failure::{Failure, Result};
use crate::terminal::notice;

pub fn read(path: &Path) -> Result<Vec<Ray>> {
    let is_piped = path == Path::new("-");
    let name = if is_piped { "standard input".into() } else { path.to_string_lossy() };
    let mut table = Table::default();
    let read = match is_piped {
        true => table.read(io::stdin().lock()),
        false => File::open(path).map_err(|error| error.to_string()).and_then(|file| table.read(file)),
    };
    for (doubt, (line, count)) in &table.doubts {
        let more = if *count > 1 { format!(" (and {} more like it)", count - 1) } else { String::new() };
        notice(format_args!("{name}: line {line} {doubt}{more}"));
    }
    read.and_then(|()| table.rays()).map_err(|refusal| Failure::Failed(format!("{name}: {refusal}")))
}

#[derive(Default)]
struct Table {
    header: Option<Header>,
    spelling: Spelling,
    /// Each ray's line and numbers. What `1.234` means is known only at the end of the file.
    rows: Vec<(u64, [Number; 6])>,
    /// Notices of lines that may have been meant otherwise, each with its first line and its count.
    doubts: BTreeMap<&'static str, (u64, u64)>,
}

impl Table {
    fn read(&mut self, source: impl Read) -> Result<(), String> {
        records::for_each(source, |first, lines| {
            if lines.len() > 1 {
                let (record, rays) =
                    (lines.join("\n"), lines.iter().filter(|line| cells::has_six_numbers(line)).count());
                // A stray quote, such as a ditto mark, must not swallow the rays below it.
                if rays <= 1 && is_one_row(&record) {
                    return self.add(&record, first).map_err(|cause| at_line(first, cause));
                }
                if rays > 0 {
                    self.doubt("leaves a quote open, and the lines after it were read as rows of their own", first);
                }
            }
            (first..).zip(lines).try_for_each(|(number, line)| self.add(line, number).map_err(|e| at_line(number, e)))
        })
    }

    fn doubt(&mut self, doubt: &'static str, line: u64) {
        self.doubts.entry(doubt).or_insert((line, 0)).1 += 1;
    }

    fn add(&mut self, line: &str, line_number: u64) -> Result<(), String> {
        if line.contains('\0') {
            return Err("this is not a text file: save the rays as CSV".into());
        }
        let (whole, (line, comment)) = (line, cells::split_off_comment(line));
        let row = self.header.as_ref().and_then(|header| header.split(line)).unwrap_or_else(|| Row::new(line));
        if row.is_blank() {
            if self.rows.is_empty() {
                self.header = Header::of(&Row::new(comment)).or(self.header.take());
            }
            if cells::has_six_numbers(comment) {
                self.doubt(
                    "looks like a ray, and was taken as a comment: quote a name that starts with #",
                    line_number,
                );
            }
            return Ok(());
        }
        if !row.looks_like_a_ray() {
            let header = Header::of(&row);
            // Titles stand only above the rays. A header may come again where files were joined.
            if header.is_some() || self.rows.is_empty() {
                self.header = header.or(self.header.take());
                if cells::has_six_numbers(whole) {
                    self.doubt("looks like a ray, and was taken as a title: check its quotes and # signs", line_number);
                }
                return Ok(());
            }
        }
        self.rows.push((line_number, numbers_of(&row, self.header.as_ref(), &mut self.spelling, line_number)?));
        Ok(())
    }

    fn rays(self) -> Result<Vec<Ray>, String> {
        if self.rows.is_empty() {
            return Err("there are no rays: each needs a line of six numbers, its origin and its direction".into());
        }
        let value_of = self.spelling.settle().map_err(|(line, cause)| at_line(line, cause))?;
        self.rows
            .iter()
            .map(|&(line, numbers)| ray_from(numbers.map(&value_of)).map_err(|e| at_line(line, e)))
            .collect()
    }
}

fn numbers_of(
    row: &Row<'_>,
    header: Option<&Header>,
    spelling: &mut Spelling,
    line: u64,
) -> Result<[Number; 6], String> {
    let (cells, mut numbers) = (header.map_or_else(|| row.six(), |header| header.choose(row))?, [Number::default(); 6]);
    for (number, cell) in numbers.iter_mut().zip(cells) {
        *number = spelling.read(cell, row.has_semicolons(), line)?;
    }
    Ok(numbers)
}

fn ray_from([ox, oy, oz, dx, dy, dz]: [f64; 6]) -> Result<Ray, String> {
    Ray::new([ox, oy, oz], [dx, dy, dz]).map_err(|error| error.to_string())
}

/// Whether a record of several lines closes its quotes, and is a ray or a header.
fn is_one_row(record: &str) -> bool {
    let row = Row::new(record);
    record.matches('"').count().is_multiple_of(2) && (row.looks_like_a_ray() || Header::of(&row).is_some())
}
