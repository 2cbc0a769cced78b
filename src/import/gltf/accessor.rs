//! Typed elements in bytes.

use bytes::Bytes;
use glam::DVec3;
use serde::Deserialize;
use serde::de::Error;

use super::json::Json;
use crate::import::error::{Fault, Result, Within, quote};
use crate::import::limits::{Grow, MAX_ITEMS};
use crate::import::scalar::Scalar;

/// What an accessor says of its elements. Sparse indices have only the component type.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Format {
    component_type: usize,
    r#type: Option<String>,
    normalized: Option<bool>,
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub scalar: Scalar,
    /// Numbers in an element.
    pub width: usize,
    /// The stored value that means 1.0, if the accessor is normalized.
    pub unit: Option<f64>,
}

impl Layout {
    pub fn of(accessor: Json) -> Result<Self> {
        let format: Format = accessor.parse()?;
        let width = match format.r#type.as_deref().ok_or_else(|| Fault::missing_field("type"))? {
            "SCALAR" => 1,
            "VEC2" => 2,
            "VEC3" => 3,
            "VEC4" => 4,
            "MAT4" => 16,
            other => {
                return Err(Fault::malformed(format!("{} is not a type of geometry", quote(other)))).within(".type");
            }
        };
        let Self { scalar, unit, .. } = Self::of_indices(accessor)?;
        Ok(Self { scalar, width, unit: unit.filter(|_| format.normalized == Some(true)) })
    }

    /// [`Accessor::indices`] takes no notice of the unit.
    pub fn of_indices(indices: Json) -> Result<Self> {
        let (scalar, unit) = match indices.parse::<Format>()?.component_type {
            5120 => (Scalar::I8, Some(i8::MAX.into())),
            5121 => (Scalar::U8, Some(u8::MAX.into())),
            5122 => (Scalar::I16, Some(i16::MAX.into())),
            5123 => (Scalar::U16, Some(u16::MAX.into())),
            5124 => (Scalar::I32, None),
            5125 => (Scalar::U32, None),
            5126 => (Scalar::F32, None),
            other => return Err(Fault::malformed(format!("{other} is not a component type"))).within(".componentType"),
        };
        Ok(Self { scalar, width: 1, unit })
    }

    pub fn size(self) -> usize {
        self.width * self.scalar.size()
    }
}

/// `None` if the range runs past the end.
pub fn part_of(bytes: &Bytes, offset: usize, length: usize) -> Option<Bytes> {
    Some(bytes.slice_ref(bytes.get(offset..)?.get(..length)?))
}

#[derive(Clone)]
pub struct Accessor {
    bytes: Bytes,
    stride: usize,
    pub count: usize,
    pub layout: Layout,
}

impl Accessor {
    pub fn new(view: &Bytes, offset: usize, stride: usize, count: usize, layout: Layout) -> Result<Self> {
        let size = layout.size();
        if stride < size {
            return Err(Fault::malformed(format!("a stride of {stride} bytes is less than an element of {size}")));
        }
        let length = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        let Some(bytes) = part_of(view, offset, length) else {
            let held = view.len();
            let cause = format!("a buffer view of {held} bytes cannot hold a count of {count} from offset {offset}");
            return Err(Fault::malformed(cause));
        };
        if count > MAX_ITEMS {
            return Err(Fault::too_large(format!("a count of {count} is over the limit of {MAX_ITEMS}")));
        }
        Ok(Self { bytes, stride, count, layout })
    }

    #[inline]
    pub fn raw(&self, index: usize) -> &[u8] {
        &self.bytes[index * self.stride..][..self.layout.size()]
    }

    /// An element, whose width must be `N`.
    #[inline]
    pub fn get<const N: usize>(&self, index: usize) -> [f64; N] {
        let (raw, Layout { scalar, unit, .. }) = (self.raw(index), self.layout);
        let numbers = std::array::from_fn(|component| scalar.read(&raw[component * scalar.size()..]));
        unit.map_or(numbers, |unit| numbers.map(|number| (number / unit).max(-1.0)))
    }

    #[inline]
    pub fn vector(&self, index: usize) -> DVec3 {
        self.get(index).into()
    }

    /// All elements, as indices into a list of `limit` vertices.
    pub fn indices(&self, limit: usize) -> Result<Vec<u32>> {
        let mut indices = Vec::new();
        indices.make_room(self.count)?;
        for position in 0..self.count {
            let index = self.layout.scalar.read(self.raw(position));
            if f64::from(index as u32) != index || index >= limit as f64 {
                let cause = format!("index {index} at position {position} is out of range: the count is {limit}");
                return Err(Fault::malformed(cause));
            }
            indices.push(index as u32);
        }
        Ok(indices)
    }
}
