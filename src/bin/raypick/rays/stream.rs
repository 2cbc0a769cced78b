//! Reads rays from standard input one line at a time. Each line stands alone, so none waits for the next.

use std::io::{self, BufRead, Read};

use raypick::Ray;
use raypick::import::Lines;

use super::cells::{self, Row};
use super::header::Header;
use super::number::Spelling;
use crate::failure::{Failure, Result};

/// Calls `visit` with the number of each line, and its ray or why it has none. Blank lines, comments and headers are skipped.
pub fn stream(mut visit: impl FnMut(u64, Result<Ray, String>) -> Result) -> Result {
    let failed = |error: io::Error| Failure::Failed(format!("standard input: {error}"));
    let mut input = io::stdin().lock();
    // The encoding is told from four bytes, which a first line may not have.
    let start = input.fill_buf().map_err(failed)?;
    let padding: &[u8] = if start.len() < 4 && start.ends_with(b"\n") { b"   " } else { b"" };
    let (mut lines, mut header) = (Lines::new(padding.chain(input)).map_err(failed)?, None::<Header>);
    while lines.advance().map_err(failed)? {
        let line = cells::split_off_comment(lines.line()).0;
        let row = header.as_ref().and_then(|header| header.split(line)).unwrap_or_else(|| Row::new(line));
        if let Some(named) = Header::of(&row) {
            header = Some(named);
        } else if !line.trim().is_empty() {
            visit(lines.number(), ray_of(&row, header.as_ref(), lines.number()))?;
        }
    }
    Ok(())
}

fn ray_of(row: &Row<'_>, header: Option<&Header>, line: u64) -> Result<Ray, String> {
    let mut spelling = Spelling::default();
    let numbers = super::numbers_of(row, header, &mut spelling, line)?;
    super::ray_from(numbers.map(spelling.settle().map_err(|(_, cause)| cause)?))
}
