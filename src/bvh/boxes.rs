//! Eight boxes side by side, for SIMD.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};

use crate::math::Aabb;

/// Boxes to a node, and primitives to a leaf.
pub(crate) const WIDTH: usize = 8;

/// Eight boxes, one lane each.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Boxes {
    /// Least x, y and z, then greatest x, y and z.
    pub sides: [[f32; WIDTH]; 6],
}

impl Boxes {
    pub const EMPTY: Self = {
        let (min, max) = ([Aabb::EMPTY.min.x; WIDTH], [Aabb::EMPTY.max.x; WIDTH]);
        Self { sides: [min, min, min, max, max, max] }
    };

    pub fn of(boxes: impl IntoIterator<Item = Aabb>) -> Self {
        let mut all = Self::EMPTY;
        boxes.into_iter().enumerate().for_each(|(lane, bounds)| all.set(lane, bounds));
        all
    }

    #[inline]
    pub fn get(&self, lane: usize) -> Aabb {
        let corner =
            |first: usize| Vec3::new(self.sides[first][lane], self.sides[first + 1][lane], self.sides[first + 2][lane]);
        Aabb { min: corner(0), max: corner(3) }
    }

    #[inline]
    pub fn set(&mut self, lane: usize, bounds: Aabb) {
        for axis in 0..3 {
            self.sides[axis][lane] = bounds.min[axis];
            self.sides[axis + 3][lane] = bounds.max[axis];
        }
    }

    #[inline]
    pub fn bounds(&self) -> Aabb {
        let halves = |side: usize| (Vec4::from_slice(&self.sides[side]), Vec4::from_slice(&self.sides[side][4..]));
        let least = |(a, b): (Vec4, Vec4)| a.min(b).min_element();
        let greatest = |(a, b): (Vec4, Vec4)| a.max(b).max_element();
        Aabb {
            min: Vec3::new(least(halves(0)), least(halves(1)), least(halves(2))),
            max: Vec3::new(greatest(halves(3)), greatest(halves(4)), greatest(halves(5))),
        }
    }
}
