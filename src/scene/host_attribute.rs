//! Where a vertex attribute lies in a host buffer, and how its numbers are stored.

use std::ops::Range;

use crate::error::{Result, ensure};
use crate::id::BufferId;

/// No buffer is this large, so sums of offsets and sizes cannot overflow.
const MOST_BYTES: u64 = 1 << 48;

/// How each number of an attribute is stored, by wgpu's names. Only as many are read as the attribute needs, so a position
/// that wgpu has as `Snorm16x4` is `Snorm16`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VertexFormat {
    /// Four bytes of float.
    Float32,
    /// Two bytes of float.
    Float16,
    /// 0 to 255.
    Uint8,
    /// -128 to 127.
    Sint8,
    /// 0 to 65,535.
    Uint16,
    /// -32,768 to 32,767.
    Sint16,
    /// One byte for 0 to 1.
    Unorm8,
    /// One byte for -1 to 1.
    Snorm8,
    /// Two bytes for 0 to 1.
    Unorm16,
    /// Two bytes for -1 to 1.
    Snorm16,
}

impl VertexFormat {
    pub(crate) fn bytes(self) -> u64 {
        match self {
            Self::Float32 => 4,
            Self::Float16 | Self::Uint16 | Self::Sint16 | Self::Unorm16 | Self::Snorm16 => 2,
            Self::Uint8 | Self::Sint8 | Self::Unorm8 | Self::Snorm8 => 1,
        }
    }
}

/// One attribute of a [`HostMesh`](crate::HostMesh)'s vertices. Each may have a buffer of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct HostAttribute {
    buffer: BufferId,
    pub(crate) format: VertexFormat,
    offset: u64,
    pub(crate) stride: u64,
    pub(crate) scale: [f32; 4],
    pub(crate) bias: [f32; 4],
}

impl HostAttribute {
    /// The first vertex has it at byte `offset`, and each other `stride` bytes later. Both are multiples of a number's size.
    pub fn new(buffer: BufferId, format: VertexFormat, offset: u64, stride: u64) -> Self {
        Self { buffer, format, offset, stride, scale: [1.0; 4], bias: [0.0; 4] }
    }

    /// Each of the first `N` numbers stands for itself times its scale, plus its offset. `N` is at most 4.
    pub fn dequantize<const N: usize>(mut self, scale: [f32; N], offset: [f32; N]) -> Self {
        const { assert!(N <= 4, "an attribute has at most four numbers") };
        self.scale.iter_mut().zip(scale).chain(self.bias.iter_mut().zip(offset)).for_each(|(own, given)| *own = given);
        self
    }

    /// Whether a shader can take its words as they are.
    #[cfg(gpu)]
    pub(crate) fn is_plain(&self) -> bool {
        self.format == VertexFormat::Float32 && self.scale == [1.0; 4] && self.bias == [0.0; 4]
    }

    /// As read for so many vertices, with so many numbers each.
    pub(crate) fn elements(&self, count: u32, numbers: u32) -> Elements {
        let Self { buffer, offset, stride, .. } = *self;
        Elements { buffer, offset, stride, size: self.format.bytes() * u64::from(numbers), count }
    }

    pub(super) fn validate(&self, what: &'static str, numbers: u32) -> Result<()> {
        ensure!(
            self.scale.iter().chain(&self.bias).all(|number| number.is_finite()),
            what,
            "a scale or an offset is not finite"
        );
        self.elements(0, numbers).validate(what, self.format.bytes())
    }
}

/// Evenly spaced elements in a host buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Elements {
    pub buffer: BufferId,
    pub offset: u64,
    pub stride: u64,
    /// The bytes of each element that are read.
    pub size: u64,
    pub count: u32,
}

impl Elements {
    pub(super) fn validate(&self, what: &'static str, alignment: u64) -> Result<()> {
        let Self { offset, stride, size, .. } = *self;
        ensure!(offset.is_multiple_of(alignment), what, "offset {offset} is no multiple of {alignment}");
        ensure!(offset < MOST_BYTES, what, "offset {offset} lies beyond any buffer");
        ensure!(stride.is_multiple_of(alignment), what, "stride {stride} is no multiple of {alignment}");
        ensure!((size..1 << 16).contains(&stride), what, "stride {stride} is not between {size} and 65535");
        Ok(())
    }

    /// The bytes that some of the elements take up.
    #[cfg_attr(not(gpu), allow(dead_code))]
    pub fn bytes(&self, elements: Range<u32>) -> Range<u64> {
        let start = self.offset + u64::from(elements.start) * self.stride;
        start..start + (elements.len() as u64).checked_sub(1).map_or(0, |last| last * self.stride + self.size)
    }
}
