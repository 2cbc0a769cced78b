//! Buffer views compressed as `EXT_meshopt_compression` and `KHR_meshopt_compression` specify.

use meshoptimizer_rs::{Limits, Workspace, codec};
use serde::Deserialize;

use crate::import::error::{Fault, Result, quote};
use crate::import::limits::{Budget, zeroed_bytes};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Meshopt {
    count: usize,
    byte_stride: usize,
    mode: String,
    filter: Option<String>,
}

impl Meshopt {
    /// Calls the codecs themselves, because the crate's `decode_buffer_view` refuses version 1.
    pub fn decode(&self, packed: &[u8], budget: &mut Budget) -> Result<Vec<u8>> {
        let (count, stride) = (self.count, self.byte_stride);
        let decode = match &*self.mode {
            "ATTRIBUTES" => codec::decode_vertex_buffer_into,
            "TRIANGLES" => codec::decode_index_buffer_into,
            "INDICES" => codec::decode_index_sequence_into,
            other => return Err(Fault::malformed(format!("meshopt has no mode {}", quote(other)))),
        };
        budget.spend(count, stride)?;
        let mut bytes = zeroed_bytes(count.saturating_mul(stride))?;
        // The budget is the only limit.
        let workspace = &mut Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX });
        let damaged = |error| Fault::malformed(format!("the meshopt data is damaged or cut short: {error}"));
        decode(&mut bytes, count, stride, packed, workspace).map_err(damaged)?;

        let filter = match self.filter.as_deref() {
            None | Some("NONE") => return Ok(bytes),
            Some("EXPONENTIAL") if stride >= 4 => codec::decode_filter_exp,
            Some("QUATERNION") if stride == 8 => codec::decode_filter_quat,
            // The other filters are for normals and colours.
            Some(other) => {
                return Err(Fault::unsupported(format!("the meshopt filter {} does not suit this data", quote(other))));
            }
        };
        filter(&mut bytes, count, stride, workspace).map_err(damaged)?;
        Ok(bytes)
    }
}
