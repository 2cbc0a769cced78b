//! Groups lines into CSV records: a quoted cell may hold line breaks.
//!
//! The `csv` crate finds where each record ends. It does not split the cells, because the separator may change from
//! line to line, and may be a run of spaces.

use std::collections::VecDeque;
use std::io::{self, Read};

use raypick::import::Lines;

use super::cells::{is_separator, split_off_comment};

/// Calls `visit` with the number of each record's first line, and with its lines.
pub fn for_each(source: impl Read, mut visit: impl FnMut(u64, &[String]) -> Result<(), String>) -> Result<(), String> {
    let lines = Lines::new(source).map_err(|error| error.to_string())?;
    let feed = Feed { lines, record: Vec::new(), unread: VecDeque::new() };
    let mut reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(feed);
    let mut cells = csv::ByteRecord::new();
    while reader.read_byte_record(&mut cells).map_err(|error| error.to_string())? {
        let Feed { lines, record, .. } = reader.get_mut();
        visit(lines.number() + 1 - record.len() as u64, record)?;
        record.clear();
    }
    Ok(())
}

/// Gives the CSV reader one line at a time, so that it never reads past the end of a record.
struct Feed<R> {
    lines: Lines<R>,
    /// The lines of the current record, as the file has them.
    record: Vec<String>,
    /// The current line, with a comma for every separator.
    unread: VecDeque<u8>,
}

impl<R: Read> Read for Feed<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() && self.lines.advance()? {
            let line = self.lines.line();
            // A quote in a comment opens no cell.
            let data = if self.record.is_empty() { split_off_comment(line).0 } else { line };
            self.unread.extend(data.bytes().map(|byte| if is_separator(byte.into()) { b',' } else { byte }));
            // The comma keeps the reader from skipping a blank line.
            self.unread.extend(b",\n");
            self.record.push(line.to_owned());
        }
        self.unread.read(out)
    }
}
