//! Finds the JSON and the binary chunk of a `.gltf` or `.glb` file.

use std::borrow::Cow;
use std::io::Read;

use bytes::Bytes;

use super::accessor::part_of;
use crate::import::error::{Fault, Result};
use crate::import::text::{decode, into_string};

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
            let cause = format!("the file is cut short: its header says {length} bytes");
            return Err(at(file.len(), Fault::malformed(cause)));
        }

        let (mut json, mut binary, mut offset) = (None, None, 12);
        while offset + 8 <= length && (json.is_none() || binary.is_none()) {
            let size = word(offset)?;
            let overrun =
                || at(offset, Fault::malformed(format!("a chunk of {size} bytes runs past the end of the file")));
            let chunk = part_of(&file, offset + 8, size).ok_or_else(overrun)?;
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
        // Some writers pad the chunk with NUL. An odd byte at the end of UTF-16 has become U+FFFD.
        fn unpadded(text: &str) -> &str {
            text.trim_end_matches(['\0', ' ', char::REPLACEMENT_CHARACTER])
        }
        if let Ok(text) = str::from_utf8(&self.json)
            && text.starts_with('{')
            && !text.starts_with("{\0")
        {
            return Ok(unpadded(text).into());
        }
        let mut bytes = Vec::new();
        decode(&*self.json)?.read_to_end(&mut bytes)?;
        let mut text = into_string(bytes);
        text.truncate(unpadded(&text).len());
        Ok(text.into())
    }
}
