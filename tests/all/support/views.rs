//! Cameras in every convention.

use glam::{DMat4, DVec3, DVec4};
use raypick::{Camera, Depth, Viewport};

pub const DEPTHS: [Depth; 3] = [Depth::ZeroToOne, Depth::Reversed, Depth::NegativeOneToOne];

/// A projection, by the part of the view that it shows.
#[derive(Clone, Copy, Debug)]
pub struct Lens {
    pub perspective: bool,
    /// Left, right, bottom and top. In perspective, they are taken at a distance of 1.
    pub window: [f64; 4],
    pub near: f64,
    /// May be infinite in perspective.
    pub far: f64,
    pub depth: Depth,
    pub left_handed: bool,
}

impl Lens {
    /// 90° from top to bottom, looking down -Z.
    pub fn perspective(aspect: f64, near: f64, far: f64, depth: Depth) -> Self {
        Self { perspective: true, window: [-aspect, aspect, -1.0, 1.0], near, far, depth, left_handed: false }
    }

    /// Shows the square from `-half` to `half`, looking down -Z.
    pub fn orthographic(half: f64, near: f64, far: f64, depth: Depth) -> Self {
        Self { perspective: false, window: [-half, half, -half, half], near, far, depth, left_handed: false }
    }

    pub fn matrix(&self) -> DMat4 {
        let Self { window: [left, right, bottom, top], near, far, .. } = *self;
        let ahead = if self.left_handed { DVec4::Z } else { DVec4::NEG_Z };
        let w = if self.perspective { ahead } else { DVec4::W };
        let beyond_near = ahead - DVec4::W * near;
        let zero_to_one = beyond_near / if self.perspective { 1.0 - near / far } else { far - near };
        let z = match self.depth {
            Depth::Reversed => w - zero_to_one,
            Depth::NegativeOneToOne => 2.0 * zero_to_one - w,
            _ => zero_to_one,
        };
        let x = (2.0 * DVec4::X - w * (left + right)) / (right - left);
        let y = (2.0 * DVec4::Y - w * (bottom + top)) / (top - bottom);
        DMat4::from_cols(x, y, z, w).transpose()
    }

    /// The camera at `eye`, not turned.
    pub fn camera_at(&self, eye: [f64; 3], viewport: Viewport) -> Camera {
        Camera::new(DMat4::from_translation(-DVec3::from(eye)), self.matrix(), self.depth, viewport).unwrap()
    }
}

/// At the origin, looking down -Z through 200 by 200 pixels, with 90° of view, from 0.1 to 100.
///
/// At z = -10 a pixel is 0.1 wide, and (x, y) lies under the cursor (100 + 10x, 100 - 10y).
pub fn perspective() -> Camera {
    Lens::perspective(1.0, 0.1, 100.0, Depth::ZeroToOne).camera_at([0.0; 3], Viewport::new(200, 200))
}

/// Shows at every depth what [`perspective`] shows at z = -10.
pub fn orthographic() -> Camera {
    Lens::orthographic(10.0, 0.1, 100.0, Depth::ZeroToOne).camera_at([0.0; 3], Viewport::new(200, 200))
}
