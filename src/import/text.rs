//! Lines of text, however the file was saved: UTF-8, UTF-16 or Latin-1, with or without a BOM, and CR, LF or CRLF.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{UTF_16BE, UTF_16LE};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

/// The longest line, in bytes.
pub const MAX_LINE: usize = 256 << 20;

type Decoded<R> = BufReader<DecodeReaderBytes<io::Chain<Cursor<Vec<u8>>, R>, Vec<u8>>>;

/// Drops a BOM and turns UTF-16 into UTF-8. Other bytes pass unchanged.
pub fn decode<R: Read>(mut source: R) -> io::Result<Decoded<R>> {
    let mut start = Vec::new();
    source.by_ref().take(4).read_to_end(&mut start)?;
    let without_bom = match start[..] {
        [1..0x80, 0, 1..0x80, 0] => Some(UTF_16LE),
        [0, 1..0x80, 0, 1..0x80] => Some(UTF_16BE),
        _ => None,
    };
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(without_bom).utf8_passthru(true).strip_bom(true);
    Ok(BufReader::with_capacity(1 << 16, builder.build(Cursor::new(start).chain(source))))
}

/// Takes bytes as UTF-8 or, if they are not, as Latin-1.
pub fn into_string(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|latin| latin.as_bytes().iter().copied().map(char::from).collect())
}

/// Reads a line at a time.
pub struct Lines<R> {
    source: Decoded<R>,
    line: String,
    number: u64,
    ending: Option<u8>,
    uses_lone_cr: bool,
}

impl<R: Read> Lines<R> {
    /// Reads the first bytes, to tell the encoding.
    pub fn new(source: R) -> io::Result<Self> {
        Ok(Self { source: decode(source)?, line: String::new(), number: 0, ending: None, uses_lone_cr: false })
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
        // An odd byte at the end of UTF-16, such as an appended LF, has become U+FFFD.
        if self.ending.is_none() && self.line.ends_with(char::REPLACEMENT_CHARACTER) {
            self.line.pop();
        }
        Ok(true)
    }

    /// The bytes after the current line. Where lines end in a lone CR, an LF after it is data.
    pub fn into_rest(mut self) -> io::Result<impl BufRead> {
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
