//! A ray in one tree's space, in f32, with enough padding that it never misses what the true ray meets.

use glam::{DMat3, DVec3, Mat3};

use super::lanes::Lanes;
use crate::bvh::Boxes;
use crate::math::{Aabb, FARTHEST, ROUNDING_32, ROUNDING_64, Ray, Transform};
use crate::scene::Row;

/// Stands in for a zero in a direction, whose reciprocal would make a NaN. The padding covers the deviation.
const LEAST_SLOPE: f64 = 1e-18;

/// A ray in f64, in the space of a tree. Its direction keeps its scale, so distances are still the world's.
#[derive(Clone, Copy, Debug)]
pub(super) struct ExactRay {
    origin: DVec3,
    direction: DVec3,
    /// How far rounding may have moved it on each axis.
    slack: DVec3,
}

impl ExactRay {
    #[inline(always)]
    pub fn from_anchor(ray: &Ray, anchor: DVec3, bounds: Aabb) -> Self {
        let origin = ray.origin - anchor;
        let slack = 4.0 * ROUNDING_64 * (origin.abs() + bounds.magnitude()).element_sum();
        Self { origin, direction: ray.direction, slack: DVec3::splat(slack) }
    }

    /// `None` if the transform is too flat to be inverted, or too small for f32 to hold the result.
    #[inline(always)]
    pub fn into_object(ray: &Ray, transform: &Transform, bounds: Aabb) -> Option<Self> {
        if transform.linear == Mat3::IDENTITY {
            return Some(Self::from_anchor(ray, transform.translation, bounds));
        }
        let DMat3 { x_axis: x, y_axis: y, z_axis: z } = transform.linear.as_dmat3();
        let rows = [y.cross(z), z.cross(x), x.cross(y)];
        let scale = 1.0 / x.dot(rows[0]);
        let norm = |vector: DVec3| vector.abs().element_sum();
        let shear = norm(x) * norm(y) * norm(z) * scale.abs();
        let invert = |world: DVec3| DVec3::new(rows[0].dot(world), rows[1].dot(world), rows[2].dot(world)) * scale;
        let world_slack = 4.0 * ROUNDING_64 * shear * transform.magnitude(ray.origin, bounds.magnitude());
        let slack = DVec3::new(norm(rows[0]), norm(rows[1]), norm(rows[2])) * (scale.abs() * world_slack);
        let (origin, direction) = (invert(ray.origin - transform.translation), invert(ray.direction));
        (shear < 1e6 && slack.max_element() < FARTHEST).then_some(Self { origin, direction, slack })
    }
}

#[derive(Clone, Copy)]
pub(super) struct LocalRay {
    origin: [f32; 3],
    /// For each axis: the origin, padded for the side that is entered and for the side that is left.
    entry_origin: [f32; 3],
    exit_origin: [f32; 3],
    entry_scale: [f32; 3],
    exit_scale: [f32; 3],
    /// For each axis, whether a box is entered on its greater side.
    backwards: [bool; 3],
    direction: DVec3,
    /// How far off a corner may be, across the ray.
    error: f32,
    /// Local distances count from this world distance, at this many to a world unit.
    start: f64,
    scale: f64,
}

impl LocalRay {
    /// Advances the ray to the box in f64, so that a distant eye costs no precision. `None` if it misses the box.
    #[inline(always)]
    pub fn new(ray: ExactRay, bounds: Aabb, horizon: f64) -> Option<Self> {
        let scale = ray.direction.abs().max_element();
        let unscale = 1.0 / scale;
        let direction = ray.direction * unscale;
        let inverse = scale / ray.direction.abs().max(DVec3::splat(LEAST_SLOPE * scale)).copysign(ray.direction);
        let (centre, half) = bounds.centre_and_half();
        let slack = ray.slack + 4.0 * LEAST_SLOPE * (half + (centre - ray.origin).abs()).element_sum() + 1e-36;
        let (middle, spread) = ((centre - ray.origin) * inverse, (half + slack) * inverse.abs());
        let entry = (middle - spread).max_element().max(0.0);
        if entry > (middle + spread).min_element().min(horizon * scale) {
            return None;
        }

        let origin = ray.origin + direction * entry;
        let pad = slack + origin.abs() * f64::from(2.0 * f32::EPSILON);
        let ahead = pad.copysign(inverse);
        let error = 2.0 * pad.max_element() + f64::from(2.0 * ROUNDING_32) * half.max_element();
        Some(Self {
            origin: origin.as_vec3().to_array(),
            entry_origin: (origin + ahead).as_vec3().to_array(),
            exit_origin: (origin - ahead).as_vec3().to_array(),
            entry_scale: (inverse * f64::from(1.0 - ROUNDING_32)).as_vec3().to_array(),
            exit_scale: inverse.as_vec3().to_array(),
            backwards: [inverse.x < 0.0, inverse.y < 0.0, inverse.z < 0.0],
            direction,
            error: error as f32,
            start: entry * unscale,
            scale,
        })
    }

    /// A world distance as this ray measures it.
    #[inline(always)]
    pub fn limit(&self, horizon: f64) -> f32 {
        ((horizon * (1.0 + ROUNDING_64) - self.start) * self.scale) as f32
    }

    /// The boxes of a node that the ray enters before `limit`, and where it enters each.
    #[inline(always)]
    pub fn enters<L: Lanes>(&self, node: &Boxes, limit: f32) -> (u32, [f32; 8]) {
        let (mut entry, mut exit) = (L::splat(0.0), L::splat(limit));
        for axis in 0..3 {
            let (low, high) = (&node.sides[axis], &node.sides[axis + 3]);
            let (near, far) = if self.backwards[axis] { (high, low) } else { (low, high) };
            entry =
                entry.max(L::load(near).sub(L::splat(self.entry_origin[axis])).mul(L::splat(self.entry_scale[axis])));
            exit = exit.min(L::load(far).sub(L::splat(self.exit_origin[axis])).mul(L::splat(self.exit_scale[axis])));
        }
        (entry.at_most(exit), entry.to_array())
    }

    /// The triangles of a leaf that the ray's line may pass through.
    #[inline(always)]
    pub fn may_cross<L: Lanes>(&self, leaf: &[Row]) -> u32 {
        // Shearing along the longest axis of the direction turns the ray into the origin of a plane.
        let along = self.direction.abs().max_position();
        let (u, v) = ((along + 1) % 3, (along + 2) % 3);
        let slope = self.direction * self.direction[along].signum();
        let (mut x, mut y, mut extent) = ([L::splat(0.0); 3], [L::splat(0.0); 3], L::splat(0.0));
        for corner in 0..3 {
            let rows = &leaf[3 * corner..3 * corner + 3];
            let depth = L::load(&rows[along].0).sub(L::splat(self.origin[along]));
            x[corner] = L::load(&rows[u].0).sub(L::splat(self.origin[u])).sub(depth.mul(L::splat(slope[u] as f32)));
            y[corner] = L::load(&rows[v].0).sub(L::splat(self.origin[v])).sub(depth.mul(L::splat(slope[v] as f32)));
            extent = extent.max(x[corner].abs().add(y[corner].abs()));
        }
        let a = x[1].mul(y[2]).sub(y[1].mul(x[2]));
        let b = x[2].mul(y[0]).sub(y[2].mul(x[0]));
        let c = x[0].mul(y[1]).sub(y[0].mul(x[1]));
        let bound = extent.add(L::splat(self.error)).mul(L::splat(4.0 * self.error)).add(L::splat(f32::MIN_POSITIVE));
        // Only a triangle with edge functions of both signs is left out, so an overflow errs towards keeping.
        let outside = a.min(b).min(c).at_most(L::splat(0.0).sub(bound)) & bound.at_most(a.max(b).max(c));
        !(outside & bound.at_most(L::splat(f32::MAX))) & L::load(&leaf[0].0).at_most(L::splat(f32::MAX))
    }
}
