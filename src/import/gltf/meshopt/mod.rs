//! Buffer views compressed as `EXT_meshopt_compression` and `KHR_meshopt_compression` specify.

mod attributes;
mod filters;
mod indices;

use super::json::{Json, Object};
use crate::import::error::{Fault, Result, quote};
use crate::import::limits::{Budget, zeroed_bytes};

pub fn decode(extension: &Object, packed: &[u8], budget: &mut Budget) -> Result<Vec<u8>> {
    let (count, stride) = (extension.need("count")?.whole()?, extension.need("byteStride")?.whole()?);
    let mode = extension.need("mode")?.string()?;
    let decode = match (&*mode, stride) {
        ("ATTRIBUTES", 4..=256) if stride.is_multiple_of(4) => attributes::decode,
        ("TRIANGLES", 2 | 4) if count.is_multiple_of(3) => indices::decode_triangles,
        ("INDICES", 2 | 4) => indices::decode_sequence,
        _ => {
            let cause = format!("meshopt has no mode {} for {count} elements of {stride} bytes", quote(&mode));
            return Err(Fault::malformed(cause));
        }
    };
    budget.spend(count, stride)?;
    let mut bytes = zeroed_bytes(count.saturating_mul(stride))?;
    decode(Stream(packed), stride, &mut bytes)
        .ok_or_else(|| Fault::malformed("the meshopt data is damaged or cut short"))?;

    match (extension.optional("filter", Json::string)?.as_deref(), stride) {
        (None | Some("NONE"), _) => {}
        (Some("EXPONENTIAL"), 4..) => filters::exponential(&mut bytes),
        (Some("QUATERNION"), 8) => filters::quaternion(&mut bytes),
        // The other filters are for normals and colours.
        (Some(filter), _) => {
            return Err(Fault::unsupported(format!("the meshopt filter {} does not suit this data", quote(filter))));
        }
    }
    Ok(bytes)
}

/// The bytes not yet read. Reading past them gives `None`.
struct Stream<'a>(&'a [u8]);

impl<'a> Stream<'a> {
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    fn take_tail(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(self.0.len().checked_sub(length)?..)
    }

    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    /// Seven bits a byte, the lowest first.
    fn varint(&mut self) -> Option<u32> {
        let mut value = 0;
        for shift in (0..32).step_by(7) {
            let byte = self.byte()?;
            value |= u32::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    fn finish(self) -> Option<()> {
        self.0.is_empty().then_some(())
    }
}

/// 0, 1, 2, 3 stand for 0, -1, 1, -2.
fn unzigzag(code: u32) -> u32 {
    (code >> 1) ^ (code & 1).wrapping_neg()
}
