//! The number types of binary data.

use bytes::Buf;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Scalar {
    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// Reads a little-endian number from the start of `bytes`, which must be long enough.
    #[inline]
    pub fn read(self, mut bytes: &[u8]) -> f64 {
        match self {
            Self::I8 => bytes.get_i8().into(),
            Self::U8 => bytes.get_u8().into(),
            Self::I16 => bytes.get_i16_le().into(),
            Self::U16 => bytes.get_u16_le().into(),
            Self::I32 => bytes.get_i32_le().into(),
            Self::U32 => bytes.get_u32_le().into(),
            Self::I64 => bytes.get_i64_le() as f64,
            Self::U64 => bytes.get_u64_le() as f64,
            Self::F32 => bytes.get_f32_le().into(),
            Self::F64 => bytes.get_f64_le(),
        }
    }
}
