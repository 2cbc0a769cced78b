//! The bytes behind a buffer's or an image's URI: inline data, or a file named relative to the model. Never a network.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use percent_encoding::percent_decode_str;

use crate::import::error::{Fault, ImportErrorKind, Result, quote};
use crate::import::format::refuse_lfs_pointer;
use crate::import::limits::{MAX_IMAGE_BYTES, zeroed_bytes};
use crate::import::progress::Meter;

/// Reads no more of a file than the `length` that a buffer declares. An image declares none.
pub fn read(uri: &str, length: Option<usize>, folder: Option<&Path>, meter: &mut Meter) -> Result<Vec<u8>> {
    if let Some((_, data)) = uri.split_at_checked(5).filter(|(scheme, _)| scheme.eq_ignore_ascii_case("data:")) {
        return decode_data(data);
    }
    let decoded = percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/");
    let has_scheme = decoded.split_once(':').is_some_and(|(scheme, _)| {
        !scheme.is_empty() && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
    });
    if has_scheme || decoded.starts_with('/') {
        return Err(Fault::unsupported(format!("{} is not a relative path, and nothing is fetched", quote(uri))));
    }
    let Some(folder) = folder else {
        return Err(Fault::unsupported(format!("{} is another file: load the model from a path", quote(uri))));
    };
    // Many writers do not escape a percent sign.
    let path = [&decoded, uri].map(|name| folder.join(name)).into_iter().find(|path| path.exists());
    let unreadable =
        |error: io::Error| Fault::new(ImportErrorKind::Io, format!("cannot read {}: {error}", quote(&decoded)));
    let (mut file, size) = open(&path.unwrap_or_else(|| folder.join(&decoded))).map_err(unreadable)?;

    let mut start = Vec::new();
    file.by_ref().take(64).read_to_end(&mut start).map_err(unreadable)?;
    refuse_lfs_pointer(&start).map_err(|fault| Fault::malformed(format!("{}: {fault}", quote(&decoded))))?;
    if length.is_none() && size > MAX_IMAGE_BYTES {
        return Err(Fault::too_large(format!(
            "{} is larger than the limit of {} MiB",
            quote(&decoded),
            MAX_IMAGE_BYTES >> 20
        )));
    }
    let length = length.map_or(size, |length| length as u64);
    if size < length {
        return Err(Fault::malformed(format!("{} is cut short: it has {size} of {length} bytes", quote(&decoded))));
    }
    meter.read_all(start.chain(file), length)
}

/// Looks before it opens, since opening a named pipe would wait for a writer.
fn open(path: &Path) -> io::Result<(File, u64)> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok((File::open(path)?, metadata.len()))
}

fn decode_data(uri: &str) -> Result<Vec<u8>> {
    let (media_type, data) = uri.split_once(',').ok_or_else(|| Fault::malformed("the data URI has no comma"))?;
    if !media_type.to_ascii_lowercase().ends_with(";base64") {
        return Ok(percent_decode_str(data).collect());
    }
    decode_base64(data.as_bytes()).or_else(|_| {
        let plain: Vec<u8> = percent_decode_str(data).filter(|byte| !byte.is_ascii_whitespace()).collect();
        decode_base64(&plain)
    })
}

fn decode_base64(text: &[u8]) -> Result<Vec<u8>> {
    let mut bytes = zeroed_bytes(base64::decoded_len_estimate(text.len()))?;
    let length = STANDARD_PAD_INDIFFERENT.decode_slice(text, &mut bytes);
    bytes.truncate(length.map_err(|error| Fault::malformed(format!("the base64 data is invalid: {error}")))?);
    Ok(bytes)
}
