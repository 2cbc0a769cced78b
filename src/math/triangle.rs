//! The ray-triangle test that has the last word on every picker.

use glam::{DVec3, Vec3};

/// However slanted a crossing is, its tolerance is at most about this many times the rounding along the ray.
pub(crate) const MOST_TOLERANCE: f64 = 1e6;

/// Where a ray meets a triangle.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Crossing {
    pub distance: f64,
    /// How far rounding may have moved `distance`.
    pub tolerance: f64,
    pub barycentrics: DVec3,
    /// Whether the ray sees the corners run counter-clockwise.
    pub counter_clockwise: bool,
    /// Whether a neighbour may report the same crossing.
    pub on_edge: bool,
}

/// The part of a [`Crossing`] that a hit is made from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub distance: f64,
    pub barycentrics: DVec3,
    pub counter_clockwise: bool,
}

/// Bounds on the rounding of corners in a ray's frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rounding {
    /// Across the ray, apart from the shift that all corners of an object share.
    pub own: f64,
    /// Across the ray, in all.
    pub across: f64,
    pub along: f64,
}

/// Tests corners that are given in the ray's frame.
///
/// These are the edge functions of Woop, Benthin and Wald (2013), widened by their own rounding bound. That closes
/// the seams between objects too, each of which rounds the ray in its own way.
#[inline]
pub(crate) fn cross([a, b, c]: [DVec3; 3], rounding: Rounding) -> Option<Crossing> {
    let error = rounding.across;
    let (inside, area) = edge_functions([a, b, c]);
    let (min, max) = (a.min(b).min(c), a.max(b).max(c));
    let extent = max.max(-min);
    let bound = 2.0 * error * (extent.x + extent.y + error);
    // The edge functions of a sliver vanish all along its line: its box ends that.
    let in_box = min.x.max(min.y) <= error && max.x.min(max.y) >= -error;
    let is_edge_on = area.abs() <= 2.0 * rounding.own * (extent.x + extent.y + rounding.own);
    if !(inside.min_element() >= -bound && in_box) || is_edge_on {
        return None;
    }
    let Place { distance, barycentrics, counter_clockwise } = place([a, b, c]);
    Some(Crossing {
        distance,
        tolerance: rounding.along
            + ((max.z - min.z) * 3.0 * bound / area.abs()).min(rounding.along * MOST_TOLERANCE).min(max.z - min.z),
        barycentrics,
        counter_clockwise,
        on_edge: inside.min_element() <= 2.0 * bound,
    })
}

/// Where a ray meets a triangle that it is known to meet. [`cross`] gives the same.
#[inline(always)]
pub(crate) fn place([a, b, c]: [DVec3; 3]) -> Place {
    let (inside, area) = edge_functions([a, b, c]);
    let weights = inside.max(DVec3::ZERO);
    let barycentrics = weights / weights.element_sum();
    let distance = a.z + barycentrics.y * (b.z - a.z) + barycentrics.z * (c.z - a.z);
    Place { distance, barycentrics, counter_clockwise: area < 0.0 }
}

/// For each corner, a value that is positive on its side of the opposite edge; and twice the signed area.
#[inline(always)]
fn edge_functions([a, b, c]: [DVec3; 3]) -> (DVec3, f64) {
    let edge = |p: DVec3, q: DVec3| p.x * q.y - p.y * q.x;
    let edges = DVec3::new(edge(b, c), edge(c, a), edge(a, b));
    let area = edges.element_sum();
    (edges * area.signum(), area)
}

/// Twice the area, along the normal of the counter-clockwise side. Zero for a degenerate triangle.
#[inline(always)]
pub(crate) fn area_vector([a, b, c]: [Vec3; 3]) -> DVec3 {
    (b.as_dvec3() - a.as_dvec3()).cross(c.as_dvec3() - a.as_dvec3())
}
