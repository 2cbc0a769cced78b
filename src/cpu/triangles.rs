//! A ray against a leaf's eight triangles. The test has three answers: surely not, surely, and perhaps.
//!
//! These are the edge functions of Woop, Benthin and Wald (2013), with a bound on their rounding.

use glam::Vec3A;

use super::local_ray::LocalRay;
use crate::bvh::WIDTH;
use crate::math::ROUNDING_32;
use crate::math::triangle::MOST_TOLERANCE;
use crate::scene::{Row, TriangleLeaf};
use crate::simd::Lanes;

#[derive(Clone, Copy)]
enum Axis {
    X,
    Y,
    Z,
}

/// Shears a mesh along a ray's longest axis, which turns the ray into the origin of a plane.
#[derive(Clone, Copy)]
pub(super) struct Shear {
    /// The two axes across the ray, and the one along it.
    axes: [Axis; 3],
    origin: Vec3A,
    step: Vec3A,
    /// How far off a sheared corner may be.
    error: f32,
    /// How far off a depth may be, with all that the exact test may call a tie.
    depth_error: f32,
}

/// What a ray finds in a leaf, with a bit or a value for each triangle.
pub(super) struct Crossings {
    pub possible: u32,
    /// Those that the exact test will find crossed too, between the depths `near` and `far`.
    pub sure: u32,
    pub near: [f32; WIDTH],
    pub far: [f32; WIDTH],
}

impl Shear {
    #[inline(always)]
    pub fn new(ray: &LocalRay, longest_side: f32) -> Self {
        // With h for the box's longest side, a ray that enters it starts within h of each corner on its own axis, and
        // within 2h on the others. So shearing costs less than 8u h, and `ROUNDING_32` is 16u.
        let error = 2.0 * ray.pad().max_element() + ROUNDING_32 * longest_side;
        let depth_error = 2.0 * error + MOST_TOLERANCE as f32 * ray.slack;
        let axes = const { [[Axis::Y, Axis::Z, Axis::X], [Axis::Z, Axis::X, Axis::Y], [Axis::X, Axis::Y, Axis::Z]] }
            [ray.heading.along];
        Self { axes, origin: ray.origin, step: ray.heading.short_step, error, depth_error }
    }

    /// The triangles that the ray may cross between the depths 0 and `limit`. `None` if its line passes them all by.
    #[inline(always)]
    pub fn cross<L: Lanes>(&self, leaf: &TriangleLeaf, limit: f32) -> Option<Crossings> {
        let (mut x, mut y, mut z) = ([L::splat(0.0); 3], [L::splat(0.0); 3], [L::splat(0.0); 3]);
        for (corner, rows) in leaf.corners.iter().enumerate() {
            z[corner] = self.offset::<L>(rows, 2).mul(self.step(2));
            x[corner] = self.offset::<L>(rows, 0).sub(z[corner].mul(self.step(0)));
            y[corner] = self.offset::<L>(rows, 1).sub(z[corner].mul(self.step(1)));
        }
        let a = x[1].mul(y[2]).sub(y[1].mul(x[2]));
        let b = x[2].mul(y[0]).sub(y[2].mul(x[0]));
        let c = x[0].mul(y[1]).sub(y[0].mul(x[1]));
        // Errors in the corners move an edge function by at most 2 error (extent + error). The rest is for its own.
        let extent = x[0].abs().add(y[0].abs()).max(x[1].abs().add(y[1].abs())).max(x[2].abs().add(y[2].abs()));
        let bound = extent.add(L::splat(self.error)).mul(L::splat(4.0 * self.error)).add(L::splat(f32::MIN_POSITIVE));
        let (least, greatest, below) = (a.min(b).min(c), a.max(b).max(c), L::splat(0.0).sub(bound));
        // Only a triangle with edge functions of both signs is left out, so an overflow errs towards keeping.
        let outside = least.at_most(below) & bound.at_most(greatest) & bound.at_most(L::splat(f32::MAX));
        // A vacant lane is NaN.
        let kept = !outside & z[0].at_most(z[0]);
        if kept == 0 {
            return None;
        }

        // The depth is the corners' mean, weighted by the edge functions. Their errors move it by at most three bounds
        // over the area, times the spread of the corners' depths. With little area, or too much for f32, it is unknown.
        let area = a.add(b).add(c);
        let known = bound.mul(L::splat(8.0)).at_most(area.abs()) & area.abs().at_most(L::splat(1e37));
        let (share, to_second, to_third) = (L::splat(1.0).div(area), z[1].sub(z[0]), z[2].sub(z[0]));
        let depth = z[0].add(b.mul(share).mul(to_second)).add(c.mul(share).mul(to_third));
        let spread = to_second.abs().add(to_third.abs());
        let doubt = bound.mul(share.abs()).mul(spread).mul(L::splat(4.0)).add(L::splat(self.depth_error));
        let (near, far) = (depth.sub(doubt), depth.add(doubt));
        Some(Crossings {
            possible: kept & (!known | L::splat(0.0).at_most(far) & near.at_most(L::splat(limit))),
            sure: known & (bound.at_most(least) | greatest.at_most(below)),
            near: near.to_array(),
            far: far.to_array(),
        })
    }

    #[inline(always)]
    fn offset<L: Lanes>(&self, corner: &[Row; 3], axis: usize) -> L {
        let axis = self.axes[axis] as usize;
        L::load(&corner[axis].0).sub(L::splat(self.origin.as_ref()[axis]))
    }

    #[inline(always)]
    fn step<L: Lanes>(&self, axis: usize) -> L {
        L::splat(self.step.as_ref()[self.axes[axis] as usize])
    }
}
