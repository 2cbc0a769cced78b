//! Alpha cut-outs.

use std::fmt;
use std::sync::Arc;

use glam::{DAffine2, DVec2};

use super::mask_cells::block_maxima;
use crate::error::{Result, ensure};

/// What a [`Mask`] shows outside the range from 0 to 1, as wgpu's `AddressMode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wrap {
    /// The image again.
    #[default]
    Repeat,
    /// The image again, every second time mirrored.
    MirrorRepeat,
    /// The texel at the edge.
    ClampToEdge,
}

/// How a [`Mask`] is read between the centres of its texels, as wgpu's `FilterMode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Sampling {
    /// The nearest texel.
    Nearest,
    /// A blend of the four nearest.
    #[default]
    Linear,
}

/// An alpha test: a surface is solid where the alpha at its texture coordinates is at least the cutoff, and clear elsewhere.
///
/// A clone shares the texels, so one image can serve many meshes, or many frames of a sprite sheet.
#[derive(Clone, PartialEq)]
#[must_use]
pub struct Mask {
    pub(crate) alpha: Arc<[u8]>,
    pub(super) block_maxima: Arc<[Vec<u8>]>,
    pub(crate) size: [u32; 2],
    pub(crate) cutoff: f32,
    pub(crate) wrap: [Wrap; 2],
    pub(crate) sampling: Sampling,
    pub(crate) uv_transform: DAffine2,
}

impl Mask {
    /// From one byte a texel, row by row. (0, 0) is the first row's first corner, as in wgpu and glTF. It repeats, is
    /// read linearly, and has a cutoff of 0.5. This reads every texel once, which a clone does not.
    ///
    /// # Errors
    /// If it has no texel, or the bytes are not `width` times `height`.
    pub fn new(width: u32, height: u32, alpha: impl Into<Arc<[u8]>>) -> Result<Self> {
        let (alpha, texels) = (alpha.into(), u64::from(width) * u64::from(height));
        ensure!(texels > 0, "mask", "it has {width} by {height} texels");
        ensure!(texels == alpha.len() as u64, "mask", "it has {} bytes for {width} by {height} texels", alpha.len());
        let ((wrap, sampling), block_maxima) = (Default::default(), block_maxima(&alpha, width as usize).into());
        Ok(Self {
            alpha,
            block_maxima,
            size: [width, height],
            cutoff: 0.5,
            wrap,
            sampling,
            uv_transform: DAffine2::IDENTITY,
        })
    }

    /// The least alpha that is solid, where a byte of 255 is 1. If the material multiplies alpha by a factor, divide by it.
    pub fn cutoff(self, cutoff: f32) -> Self {
        Self { cutoff, ..self }
    }

    /// What lies outside the image, along u and along v.
    pub fn wrap(self, u: Wrap, v: Wrap) -> Self {
        Self { wrap: [u, v], ..self }
    }

    /// How it is read between texels.
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    /// Moves the mesh's coordinates before they are wrapped: the u axis, the v axis and the offset, as WGSL's `mat3x2f`.
    pub fn uv_transform(self, columns: [[f32; 2]; 3]) -> Self {
        Self { uv_transform: DAffine2::from_cols_array_2d(&columns.map(|column| column.map(f64::from))), ..self }
    }

    /// Checks what the builder methods let through.
    pub(super) fn validate(&self) -> Result<()> {
        ensure!(!self.cutoff.is_nan(), "mask", "its cutoff is NaN");
        ensure!(self.uv_transform.is_finite(), "mask", "its UV transform is not finite");
        Ok(())
    }

    /// Coordinates that are not finite count as solid, so that bad data never makes a miss.
    #[inline(always)]
    pub(crate) fn is_solid_at(&self, uv: DVec2) -> bool {
        self.is_solid_at_texel(self.in_texels(uv))
    }

    #[inline(always)]
    pub(super) fn in_texels(&self, uv: DVec2) -> DVec2 {
        self.uv_transform.transform_point2(uv) * DVec2::new(self.size[0].into(), self.size[1].into())
    }

    #[inline(always)]
    pub(super) fn is_solid_at_texel(&self, at: DVec2) -> bool {
        let ((columns, across), (rows, down)) = (self.texels_at(0, at.x), self.texels_at(1, at.y));
        let in_row = |row: usize| {
            let alpha = |column: usize| f64::from(self.alpha[row * self.size[0] as usize + column]);
            alpha(columns[0]) + (alpha(columns[1]) - alpha(columns[0])) * across
        };
        let (top, bottom) = (in_row(rows[0]), in_row(rows[1]));
        !at.is_finite() || self.passes(top + (bottom - top) * down)
    }

    /// Rounded to f32, an alpha of 51 meets a cutoff of 0.2, as it does in a shader.
    #[inline(always)]
    pub(super) fn passes(&self, alpha: f64) -> bool {
        (alpha / 255.0) as f32 >= self.cutoff
    }

    /// The two texels on an axis that a place lies between, and the share of the second.
    #[inline(always)]
    fn texels_at(&self, axis: usize, at: f64) -> ([usize; 2], f64) {
        let (at, is_blended) = if self.sampling == Sampling::Linear { (at - 0.5, true) } else { (at, false) };
        // Without SSE4, `floor` is a call.
        let first = if (0.0..1e15).contains(&at) { at as i64 as f64 } else { at.floor() };
        (
            [self.wrapped(axis, first as i64), self.wrapped(axis, (first + 1.0) as i64)],
            if is_blended { at - first } else { 0.0 },
        )
    }

    #[inline(always)]
    pub(super) fn wrapped(&self, axis: usize, texel: i64) -> usize {
        let size = i64::from(self.size[axis]);
        let inside = match self.wrap[axis] {
            _ if (0..size).contains(&texel) => texel,
            Wrap::Repeat => texel.rem_euclid(size),
            Wrap::MirrorRepeat => texel.rem_euclid(2 * size).min(2 * size - 1 - texel.rem_euclid(2 * size)),
            Wrap::ClampToEdge => texel.clamp(0, size - 1),
        };
        inside as usize
    }
}

impl fmt::Debug for Mask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mask").field("size", &self.size).field("cutoff", &self.cutoff).finish_non_exhaustive()
    }
}
