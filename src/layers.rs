//! Sets of layers, by which queries choose objects.

use std::ops::{BitAnd, BitOr, Not};

use crate::error::{Result, ensure};

/// A set of layers, numbered from 0 to 63. A query sees the objects that share a layer with its filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layers(pub(crate) u64);

impl Layers {
    /// Every layer: what a query sees unless told otherwise.
    pub const ALL: Self = Self(u64::MAX);
    /// No layer.
    pub const NONE: Self = Self(0);
    /// Layer 0 alone: where an object is unless told otherwise.
    pub const DEFAULT: Self = Self(1);

    /// The set that holds layer `n` where bit `n` is set.
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    /// The set of one layer.
    ///
    /// # Errors
    /// If there is no such layer.
    pub fn only(layer: u32) -> Result<Self> {
        ensure!(layer < u64::BITS, "layer", "{layer} is above {}", u64::BITS - 1);
        Ok(Self(1 << layer))
    }

    /// Whether the two sets share a layer.
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Layers {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Layers {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Not for Layers {
    type Output = Self;
    fn not(self) -> Self {
        Self(!self.0)
    }
}
