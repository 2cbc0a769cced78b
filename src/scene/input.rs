//! Vertices and indices in the forms that renderers keep them in.

use glam::Vec3;

use crate::error::{Result, ensure};

/// A copy of vertex positions.
///
/// It comes from a slice, array or `Vec` of anything that is `Into<[f32; 3]>`, from an iterator of such, or from
/// [strided](Self::strided) bytes.
#[derive(Clone, Debug)]
pub struct Positions(pub(crate) Vec<Vec3>);

impl Positions {
    /// Reads three `f32`s at `offset`, and again every `stride` bytes for as long as three fit.
    ///
    /// # Errors
    /// If the stride is less than a position's 12 bytes, or the offset lies past the end.
    pub fn strided(bytes: &[u8], offset: usize, stride: usize) -> Result<Self> {
        ensure!(stride >= 12, "positions", "a stride of {stride} bytes cannot hold three f32s");
        ensure!(offset <= bytes.len() || bytes.is_empty(), "positions", "offset {offset} is past the last byte");
        let vertices = bytes.get(offset..).unwrap_or_default().chunks(stride).filter_map(|vertex| vertex.get(..12));
        Ok(vertices.map(bytemuck::pod_read_unaligned::<[f32; 3]>).collect())
    }
}

impl<P: Into<[f32; 3]>> FromIterator<P> for Positions {
    fn from_iter<I: IntoIterator<Item = P>>(positions: I) -> Self {
        Self(positions.into_iter().map(|position| Vec3::from_array(position.into())).collect())
    }
}

impl<P: Copy + Into<[f32; 3]>> From<&[P]> for Positions {
    fn from(positions: &[P]) -> Self {
        positions.iter().copied().collect()
    }
}

impl<P: Copy + Into<[f32; 3]>> From<&Vec<P>> for Positions {
    fn from(positions: &Vec<P>) -> Self {
        positions.as_slice().into()
    }
}

impl<P: Copy + Into<[f32; 3]>, const N: usize> From<&[P; N]> for Positions {
    fn from(positions: &[P; N]) -> Self {
        positions.as_slice().into()
    }
}

impl<P: Into<[f32; 3]>, const N: usize> From<[P; N]> for Positions {
    fn from(positions: [P; N]) -> Self {
        positions.into_iter().collect()
    }
}

impl<P: Into<[f32; 3]>> From<Vec<P>> for Positions {
    fn from(positions: Vec<P>) -> Self {
        positions.into_iter().collect()
    }
}

/// A copy of vertex indices, from a slice, array or `Vec` of `u16` or `u32`.
///
/// In a strip, the type's greatest value restarts the strip.
#[derive(Clone, Debug)]
pub struct Indices {
    pub(crate) values: Vec<u32>,
    pub(crate) restart: u32,
}

macro_rules! indices_from {
    ($index:ty) => {
        impl From<&[$index]> for Indices {
            fn from(indices: &[$index]) -> Self {
                Self { values: indices.iter().copied().map(u32::from).collect(), restart: <$index>::MAX.into() }
            }
        }

        impl From<&Vec<$index>> for Indices {
            fn from(indices: &Vec<$index>) -> Self {
                indices.as_slice().into()
            }
        }

        impl From<Vec<$index>> for Indices {
            fn from(indices: Vec<$index>) -> Self {
                indices.as_slice().into()
            }
        }

        impl<const N: usize> From<&[$index; N]> for Indices {
            fn from(indices: &[$index; N]) -> Self {
                indices.as_slice().into()
            }
        }

        impl<const N: usize> From<[$index; N]> for Indices {
            fn from(indices: [$index; N]) -> Self {
                indices.as_slice().into()
            }
        }
    };
}

indices_from!(u16);
indices_from!(u32);
