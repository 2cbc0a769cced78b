//! Finds the JSON and the binary chunk of a `.gltf` or `.glb` file.

use std::borrow::Cow;
use std::io::Read;
use std::ops::{Deref, Range};
use std::rc::Rc;

use crate::import::error::{Fault, Result};
use crate::import::text::{Decoder, into_string};

/// A slice of shared bytes.
#[derive(Clone)]
pub struct Bytes {
    whole: Rc<Vec<u8>>,
    range: Range<usize>,
}

impl Bytes {
    pub fn slice(&self, offset: usize, length: usize) -> Option<Self> {
        let end = offset.checked_add(length).filter(|&end| end <= self.len())?;
        Some(Self { whole: self.whole.clone(), range: self.range.start + offset..self.range.start + end })
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self { range: 0..bytes.len(), whole: Rc::new(bytes) }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.whole[self.range.clone()]
    }
}

pub struct Container {
    json: Bytes,
    pub binary: Option<Bytes>,
}

impl Container {
    pub fn open(file: Bytes) -> Result<Self> {
        if !file.starts_with(b"glTF") {
            return Ok(Self { json: file, binary: None });
        }
        let at = |offset: usize, fault: Fault| fault.at(format_args!("byte {offset}"));
        let word = |offset: usize| match file.get(offset..).and_then(<[u8]>::first_chunk) {
            Some(&bytes) => Ok(u32::from_le_bytes(bytes) as usize),
            None => Err(at(file.len(), Fault::malformed("the file is cut short in a header"))),
        };
        let (version, length) = (word(4)?, word(8)?);
        if version != 2 {
            return Err(at(4, Fault::unsupported(format!("GLB version {version} is not supported, only 2"))));
        }
        if length > file.len() {
            return Err(at(
                file.len(),
                Fault::malformed(format!("the file is cut short: its header says {length} bytes")),
            ));
        }

        let (mut json, mut binary, mut offset) = (None, None, 12);
        while offset + 8 <= length && (json.is_none() || binary.is_none()) {
            let size = word(offset)?;
            let overrun =
                || at(offset, Fault::malformed(format!("a chunk of {size} bytes runs past the end of the file")));
            let chunk = file.slice(offset + 8, size).ok_or_else(overrun)?;
            match &file[offset + 4..offset + 8] {
                b"JSON" => json = json.or(Some(chunk)),
                b"BIN\0" => binary = binary.or(Some(chunk)),
                _ => {}
            }
            offset += 8 + size;
        }
        Ok(Self { json: json.ok_or_else(|| at(12, Fault::malformed("there is no JSON chunk")))?, binary })
    }

    pub fn json(&self) -> Result<Cow<'_, str>> {
        // Some writers pad the chunk with NUL instead of spaces.
        fn unpadded(text: &str) -> &str {
            text.trim_end_matches(['\0', ' '])
        }
        if let Ok(text) = str::from_utf8(&self.json)
            && text.starts_with('{')
            && !text.starts_with("{\0")
        {
            return Ok(unpadded(text).into());
        }
        let mut bytes = Vec::new();
        Decoder::new(&*self.json).read_to_end(&mut bytes)?;
        let mut text = into_string(bytes);
        text.truncate(unpadded(&text).len());
        Ok(text.into())
    }
}
