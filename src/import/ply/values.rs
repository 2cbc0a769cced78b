//! The numbers after a PLY header, as text or as bytes.

use std::io::{BufRead, Read};

use crate::import::error::{Fault, Result};
use crate::import::scalar::Scalar;
use crate::import::text::Lines;
use crate::import::words::{Words, number};

pub trait Values {
    fn take(&mut self, scalar: Scalar) -> Result<f64>;

    fn skip(&mut self, scalar: Scalar) -> Result<()> {
        self.take(scalar).map(drop)
    }

    fn end_record(&mut self) -> Result<()> {
        Ok(())
    }

    /// The current line, if there are lines.
    fn line(&self) -> Option<u64> {
        None
    }
}

pub struct Binary<R> {
    pub source: R,
    pub big_endian: bool,
}

impl<R: BufRead> Values for Binary<R> {
    #[inline]
    fn take(&mut self, scalar: Scalar) -> Result<f64> {
        let mut bytes = [0; 8];
        match self.source.fill_buf()?.first_chunk() {
            Some(&ahead) => {
                bytes = ahead;
                self.source.consume(scalar.size());
            }
            None => self.source.read_exact(&mut bytes[..scalar.size()])?,
        }
        if self.big_endian {
            bytes = (u64::from_be_bytes(bytes) >> (64 - 8 * scalar.size())).to_le_bytes();
        }
        Ok(scalar.read(&bytes))
    }
}

/// Each record starts on a new line. Columns that the header does not declare are ignored.
pub struct Ascii<R> {
    lines: Lines<R>,
    /// How much of the current line has been taken.
    taken: usize,
    lines_in_record: u32,
}

impl<R: Read> Ascii<R> {
    pub fn new(lines: Lines<R>) -> Self {
        Self { taken: lines.line().len(), lines, lines_in_record: 0 }
    }

    fn word(&mut self) -> Result<&str> {
        loop {
            let mut words = Words::new(&self.lines.line()[self.taken..]);
            if let Some(length) = words.next().map(str::len) {
                self.taken = self.lines.line().len() - words.remainder().len();
                return Ok(&self.lines.line()[self.taken - length..self.taken]);
            }
            self.next_line_of_data()?;
            self.lines_in_record = self.lines_in_record.saturating_add(1);
        }
    }

    fn next_line_of_data(&mut self) -> Result<()> {
        self.taken = 0;
        while self.lines.advance()? {
            if Words::new(self.lines.line()).next().is_some_and(|word| word != "comment" && !word.starts_with('#')) {
                return Ok(());
            }
        }
        Err(Fault::malformed("the file is cut short"))
    }
}

impl<R: Read> Values for Ascii<R> {
    /// Text keeps all its digits, whatever type the header gives it.
    fn take(&mut self, _: Scalar) -> Result<f64> {
        number(self.word()?)
    }

    fn skip(&mut self, _: Scalar) -> Result<()> {
        self.word().map(drop)
    }

    fn end_record(&mut self) -> Result<()> {
        // A record may be wrapped. But if it ends halfway through a later line, it has taken values of the next.
        if self.lines_in_record > 1 && Words::new(&self.lines.line()[self.taken..]).next().is_some() {
            return Err(Fault::malformed("the line before has fewer values than the header declares"));
        }
        (self.taken, self.lines_in_record) = (self.lines.line().len(), 0);
        Ok(())
    }

    fn line(&self) -> Option<u64> {
        Some(self.lines.number())
    }
}
