//! The sizes and sprites of a host mesh.

use super::HostAttribute;

/// Where each point or line of a [`HostMesh`](crate::HostMesh) has its size, and the rest of a [`Sprite`](crate::Sprite).
///
/// A line takes its first vertex's. A mark is skipped if its size is negative, or a number is not finite or beyond 1e9.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct HostMarks {
    /// With the numbers that a vertex has of it: one or two.
    pub(crate) sizes: (HostAttribute, u32),
    pub(crate) pivots: Option<HostAttribute>,
    pub(crate) rotations: Option<HostAttribute>,
    pub(crate) rects: Option<HostAttribute>,
}

impl HostMarks {
    /// One number a vertex: a diameter, a width, or both sides of a sprite.
    pub fn sizes(sizes: HostAttribute) -> Self {
        Self { sizes: (sizes, 1), pivots: None, rotations: None, rects: None }
    }

    /// Two numbers a vertex: a sprite's width and its height.
    pub fn sprites(sizes: HostAttribute) -> Self {
        Self { sizes: (sizes, 2), ..Self::sizes(sizes) }
    }

    /// Two numbers a vertex.
    pub fn pivots(self, pivots: HostAttribute) -> Self {
        Self { pivots: Some(pivots), ..self }
    }

    /// One number a vertex, in radians.
    pub fn rotations(self, rotations: HostAttribute) -> Self {
        Self { rotations: Some(rotations), ..self }
    }

    /// Four numbers a vertex: u and v at the top left, and at the bottom right.
    pub fn rects(self, rects: HostAttribute) -> Self {
        Self { rects: Some(rects), ..self }
    }

    pub(super) fn are_sprites(&self) -> bool {
        self.sizes.1 == 2 || self.pivots.or(self.rotations).or(self.rects).is_some()
    }
}
