//! A ray in one tree's space, in f32, with enough padding that it never misses what the true ray meets.
//!
//! In the bounds here and in `triangles`, u is `f32::EPSILON / 2`: the relative error of one operation.

use glam::{DMat3, DVec3, Vec3A};

use crate::bvh::Group;
use crate::math::{Aabb, ROUNDING_64, Ray, Transform};
use crate::scene::Shape;

/// Stands in for a zero in a direction, whose reciprocal would make a NaN. Over the length of a box, the ray then
/// strays by a thousandth of its slack.
const LEAST_SLOPE: f32 = 1e-18;

/// Sums of a few lengths up to this one stay within f32's range.
const LONGEST: f64 = 1e36;

/// What follows from a ray's direction alone. Objects that are only moved share the world's.
#[derive(Clone, Copy, Default)]
pub(super) struct Heading {
    /// The direction, scaled so that its longest component, on the axis `along`, is 1 or -1. A *depth* counts these.
    step: DVec3,
    pub along: usize,
    sign: f64,
    /// `step` in f32.
    pub short_step: Vec3A,
    /// The depths to a world unit, and the inverse.
    scale: f64,
    unscale: f64,
    /// The depths to a unit on each axis.
    pub slopes: Vec3A,
}

impl Heading {
    /// `direction` is a world unit long.
    #[inline(always)]
    pub fn new(direction: DVec3) -> Self {
        let size = direction.abs();
        let scale = size.max_element();
        let (along, unscale) = (usize::from(size.x < scale) << usize::from(size.y < scale), 1.0 / scale);
        let (step, sign) = (direction * unscale, 1_f64.copysign(direction.to_array()[along]));
        let short_step = step.as_vec3a();
        let slopes = 1.0 / short_step.abs().max(Vec3A::splat(LEAST_SLOPE)).copysign(short_step);
        Self { step, along, sign, short_step, scale, unscale, slopes }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct LocalRay {
    pub heading: Heading,
    /// Depths count from here, which is at the world distance `start`.
    pub origin: Vec3A,
    start: f64,
    /// The most that f64 has moved the ray on any axis: at least four times what the exact test allows itself.
    pub slack: f32,
}

impl LocalRay {
    #[inline(always)]
    pub fn in_group(ray: &Ray, heading: Heading, group: &Group) -> Self {
        Self::moved(ray, heading, group.anchor, &group.bounds, group.bounds.magnitude().element_sum())
    }

    /// The ray among boxes that count from `anchor`. No coordinates of theirs sum to more than `reach`.
    #[inline(always)]
    fn moved(ray: &Ray, heading: Heading, anchor: DVec3, bounds: &Aabb, reach: f64) -> Self {
        let origin = ray.origin - anchor;
        Self::advanced(origin, heading, 4.0 * ROUNDING_64 * (origin.abs().element_sum() + reach), bounds)
    }

    /// The ray in an object's space. `None` if the transform is too flat to be inverted, or f32 cannot hold the result.
    #[inline(always)]
    pub fn in_object(ray: &Ray, heading: Heading, transform: &Transform, shape: &Shape) -> Option<Self> {
        let local = if transform.is_translation() {
            Self::moved(ray, heading, transform.translation, &shape.bounds, shape.reach)
        } else {
            Self::inverted(ray, transform, shape)?
        };
        // The slack grows with the origin and with the box, so it stands for both.
        (local.slack < (ROUNDING_64 * LONGEST) as f32).then_some(local)
    }

    #[inline(always)]
    fn inverted(ray: &Ray, transform: &Transform, shape: &Shape) -> Option<Self> {
        let DMat3 { x_axis: x, y_axis: y, z_axis: z } = transform.linear.as_dmat3().transpose();
        let adjugate = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
        let (scale, offset) = (1.0 / x.dot(adjugate.x_axis), ray.origin - transform.translation);
        // Cancellation in the determinant magnifies every error by `shear`.
        let lengths = x.abs() + y.abs() + z.abs();
        let shear = lengths.element_product() * scale.abs();
        let world_slack =
            4.0 * ROUNDING_64 * shear * (lengths.max_element() * shape.reach + offset.abs().element_sum());
        let stretch =
            (adjugate.x_axis.abs() + adjugate.y_axis.abs() + adjugate.z_axis.abs()).max_element() * scale.abs();
        let (origin, heading) = (adjugate * offset * scale, Heading::new(adjugate * ray.direction * scale));
        if shear < 1e6 { Some(Self::advanced(origin, heading, stretch * world_slack, &shape.bounds)) } else { None }
    }

    /// Advances the ray in f64 until it is level with the box, so that a distant eye costs no precision.
    #[inline(always)]
    fn advanced(origin: DVec3, heading: Heading, slack: f64, bounds: &Aabb) -> Self {
        let (along, sign) = (heading.along, heading.sign);
        let side = std::hint::select_unpredictable(sign < 0.0, &bounds.max, &bounds.min).as_ref()[along];
        let advance = ((f64::from(side) - origin.to_array()[along]) * sign - slack).clamp(0.0, LONGEST);
        let origin = (origin + heading.step * advance).as_vec3a();
        Self { heading, origin, start: advance * heading.unscale, slack: slack as f32 + 1e-36 }
    }

    /// The most that the true ray lies off this one on each axis. Rounding the origin costs u of it, and so does
    /// adding the padding to it.
    #[inline(always)]
    pub fn pad(&self) -> Vec3A {
        self.origin.abs() * (2.0 * f32::EPSILON) + self.slack
    }

    /// The depth of a world distance.
    #[inline(always)]
    pub fn depth(&self, distance: f64) -> f32 {
        ((distance * (1.0 + ROUNDING_64) - self.start) * self.heading.scale) as f32
    }

    /// The world distance of a depth.
    #[inline(always)]
    pub fn distance(&self, depth: f32) -> f64 {
        self.start + f64::from(depth) * self.heading.unscale
    }
}
