//! Lines of text, however the file was saved: UTF-8, UTF-16 or Latin-1, with or without a BOM, and CR, LF or CRLF.
//!
//! It needs only `std`, so that the command can include it for its own files.

use std::io::{self, BufRead, Read};

/// The longest line, in bytes.
pub const MAX_LINE: usize = 256 << 20;
const CHUNK: u64 = 1 << 16;

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Bytes,
    Utf16 { big_endian: bool },
}

impl Encoding {
    /// The encoding of a file that starts like this, and the length of its BOM.
    fn detect(start: &[u8]) -> (Self, usize) {
        match start {
            [0xef, 0xbb, 0xbf, ..] => (Self::Bytes, 3),
            [0xff, 0xfe, ..] => (Self::Utf16 { big_endian: false }, 2),
            [0xfe, 0xff, ..] => (Self::Utf16 { big_endian: true }, 2),
            [1..0x80, 0, 1..0x80, 0, ..] => (Self::Utf16 { big_endian: false }, 0),
            [0, 1..0x80, 0, 1..0x80, ..] => (Self::Utf16 { big_endian: true }, 0),
            _ => (Self::Bytes, 0),
        }
    }
}

/// Drops a BOM and turns UTF-16 into UTF-8. Other bytes pass unchanged.
pub struct Decoder<R> {
    source: R,
    encoding: Option<Encoding>,
    buffer: Vec<u8>,
    consumed: usize,
}

impl<R: Read> Decoder<R> {
    pub fn new(source: R) -> Self {
        Self { source, encoding: None, buffer: Vec::new(), consumed: 0 }
    }

    fn refill(&mut self) -> io::Result<()> {
        self.buffer.clear();
        self.consumed = 0;
        self.source.by_ref().take(CHUNK).read_to_end(&mut self.buffer)?;
        if self.encoding.is_none() {
            let (encoding, bom) = Encoding::detect(&self.buffer);
            self.encoding = Some(encoding);
            self.buffer.drain(..bom);
        }
        if let Some(Encoding::Utf16 { big_endian }) = self.encoding {
            let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
            if self.buffer.last_chunk().is_some_and(|&last| (0xd800..0xdc00).contains(&unit(last))) {
                self.source.by_ref().take(2).read_to_end(&mut self.buffer)?;
            }
            let units: Vec<u16> = self.buffer.as_chunks().0.iter().map(|&pair| unit(pair)).collect();
            self.buffer = String::from_utf16_lossy(&units).into_bytes();
        }
        Ok(())
    }
}

impl<R: Read> BufRead for Decoder<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.consumed == self.buffer.len() {
            self.refill()?;
        }
        Ok(&self.buffer[self.consumed..])
    }

    fn consume(&mut self, amount: usize) {
        self.consumed += amount;
    }
}

impl<R: Read> Read for Decoder<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(out)?;
        self.consume(length);
        Ok(length)
    }
}

/// Takes bytes as UTF-8 or, if they are not, as Latin-1.
pub fn into_string(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|latin| latin.as_bytes().iter().copied().map(char::from).collect())
}

/// Reads a line at a time.
pub struct Lines<R> {
    source: Decoder<R>,
    line: String,
    number: u64,
    ending: Option<u8>,
    uses_lone_cr: bool,
}

impl<R: Read> Lines<R> {
    pub fn new(source: R) -> Self {
        Self { source: Decoder::new(source), line: String::new(), number: 0, ending: None, uses_lone_cr: false }
    }

    /// The current line, without its ending.
    pub fn line(&self) -> &str {
        &self.line
    }

    /// The number of the current line, from 1.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// False for a last line that just stops.
    pub fn has_ending(&self) -> bool {
        self.ending.is_some()
    }

    /// Moves to the next line, or returns false at the end of the file.
    pub fn advance(&mut self) -> io::Result<bool> {
        self.finish_ending()?;
        self.line.clear();
        if self.source.fill_buf()?.is_empty() {
            return Ok(false);
        }
        self.number += 1;
        let mut line = std::mem::take(&mut self.line).into_bytes();
        loop {
            let chunk = self.source.fill_buf()?;
            let length = chunk.iter().position(|&byte| byte == b'\n' || byte == b'\r').unwrap_or(chunk.len());
            if line.len() + length > MAX_LINE {
                let cause = format!("the line is longer than the limit of {} MiB", MAX_LINE >> 20);
                return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
            }
            line.try_reserve(length)?;
            line.extend_from_slice(&chunk[..length]);
            let (ending, at_end_of_file) = (chunk.get(length).copied(), chunk.is_empty());
            self.source.consume(length + usize::from(ending.is_some()));
            if ending.is_some() || at_end_of_file {
                self.ending = ending;
                break;
            }
        }
        self.line = into_string(line);
        // Files that were joined end to end have a BOM at each joint.
        if self.line.starts_with('\u{feff}') {
            self.line.remove(0);
        }
        Ok(true)
    }

    /// The bytes after the current line. Where lines end in a lone CR, an LF after it is data.
    pub fn into_rest(mut self) -> io::Result<Decoder<R>> {
        if !self.uses_lone_cr {
            self.finish_ending()?;
        }
        Ok(self.source)
    }

    fn finish_ending(&mut self) -> io::Result<()> {
        if self.ending.take() == Some(b'\r') {
            self.uses_lone_cr = self.source.fill_buf()?.first() != Some(&b'\n');
            self.source.consume(usize::from(!self.uses_lone_cr));
        }
        Ok(())
    }
}
