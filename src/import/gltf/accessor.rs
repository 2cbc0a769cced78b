//! Typed elements in bytes.

use glam::DVec3;

use super::container::Bytes;
use super::json::{Json, Object};
use crate::import::error::{Fault, Result, quote};
use crate::import::limits::{MAX_ITEMS, try_collect};
use crate::import::scalar::Scalar;

#[derive(Clone, Copy)]
pub struct Layout {
    pub scalar: Scalar,
    /// Numbers in an element.
    pub width: usize,
    /// What stands for 1, if whole numbers are fractions.
    pub unit: Option<f64>,
}

impl Layout {
    pub fn of(accessor: &Object) -> Result<Self> {
        let kind = accessor.need("type")?;
        let width = match &*kind.string()? {
            "SCALAR" => 1,
            "VEC2" => 2,
            "VEC3" => 3,
            "VEC4" => 4,
            "MAT4" => 16,
            other => return Err(kind.malformed(format!("{} is not a type that geometry can have", quote(other)))),
        };
        let scalar = Self::of_indices(accessor)?.scalar;
        let unit = match scalar {
            Scalar::I8 => Some(i8::MAX.into()),
            Scalar::U8 => Some(u8::MAX.into()),
            Scalar::I16 => Some(i16::MAX.into()),
            Scalar::U16 => Some(u16::MAX.into()),
            _ => None,
        };
        let is_normalized = accessor.optional("normalized", Json::boolean)? == Some(true);
        Ok(Self { scalar, width, unit: unit.filter(|_| is_normalized) })
    }

    pub fn of_indices(indices: &Object) -> Result<Self> {
        let code = indices.need("componentType")?;
        let scalar = match code.whole()? {
            5120 => Scalar::I8,
            5121 => Scalar::U8,
            5122 => Scalar::I16,
            5123 => Scalar::U16,
            5124 => Scalar::I32,
            5125 => Scalar::U32,
            5126 => Scalar::F32,
            other => return Err(code.malformed(format!("{other} is not a component type"))),
        };
        Ok(Self { scalar, width: 1, unit: None })
    }

    pub fn size(self) -> usize {
        self.width * self.scalar.size()
    }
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
        let Some(bytes) = view.slice(offset, length) else {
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
        let mut stray = None;
        let indices = try_collect((0..self.count).map(|position| {
            let index = self.layout.scalar.read(self.raw(position));
            if f64::from(index as u32) != index || index >= limit as f64 {
                stray = stray.or(Some((position, index)));
            }
            index as u32
        }))?;
        match stray {
            Some((position, index)) => Err(Fault::malformed(format!(
                "index {index} at position {position} is out of range: the count is {limit}"
            ))),
            None => Ok(indices),
        }
    }
}
