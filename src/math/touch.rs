//! Where a ball at the origin touches a triangle first: as it grows, or as it moves along +Z.
//!
//! A segment or a point is a triangle with repeated corners. A place on one is the weights of its corners.

use glam::DVec3;

use super::triangle::{self, MOST_TOLERANCE, Rounding};

const SIDES: [(usize, usize); 3] = [(0, 1), (1, 2), (2, 0)];

/// The place that is closest to the origin.
#[inline]
pub(crate) fn closest(corners @ [a, b, c]: [DVec3; 3]) -> DVec3 {
    let (to_b, to_c) = (b - a, c - a);
    let normal = to_b.cross(to_c);
    let area = normal.length_squared();
    let (of_b, of_c) = (to_c.cross(a).dot(normal) / area, a.cross(to_b).dot(normal) / area);
    let foot = DVec3::new(1.0 - of_b - of_c, of_b, of_c);
    let is_inside = foot.cmpge(DVec3::ZERO).all();
    // The weights of a sliver are uncertain along its length, so its sides may hold a closer point.
    if is_inside && area > 1e-6 * to_b.length_squared() * to_c.length_squared() {
        return foot;
    }
    let mut best = (if is_inside { (a + to_b * of_b + to_c * of_c).length_squared() } else { f64::INFINITY }, foot);
    for (from, to) in SIDES {
        let (start, side) = (corners[from], corners[to] - corners[from]);
        let along = clamped(-start.dot(side) / side.length_squared());
        let square = (start + side * along).length_squared();
        if square < best.0 {
            best = (square, on_side(from, to, along));
        }
    }
    best.1
}

/// Where a ball that moves first touches a triangle.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Impact {
    /// How far its centre has gone: negative if that lies behind it.
    pub travel: f64,
    /// How far rounding may have moved that.
    pub tolerance: f64,
    pub weights: DVec3,
}

/// The ball comes from infinitely far back. One that passes within `error` of a side touches it, so that none slips
/// between two triangles.
///
/// The travel to each point of a triangle is convex, so its least is where the ball meets the plane, or else on a side.
pub(crate) fn impact(corners @ [a, b, c]: [DVec3; 3], radius: f64, error: f64) -> Option<Impact> {
    let normal = (b - a).cross(c - a).normalize_or_zero();
    let foremost = normal * radius.copysign(normal.z);
    let rounding = Rounding { own: error, across: error, along: error };
    if normal != DVec3::ZERO
        && let Some(face) = triangle::cross([a - foremost, b - foremost, c - foremost], rounding)
    {
        return Some(Impact { travel: face.distance, tolerance: face.tolerance, weights: face.barycentrics });
    }
    let on_side = |(from, to): (usize, usize)| {
        let (start, side) = (corners[from], corners[to] - corners[from]);
        let (across, width) = (side.truncate().normalize_or_zero(), side.truncate().length());
        // In the plane of the side and the path, the ball is a circle, which touches the side's line from behind.
        let circle = half_chord(radius, start.truncate().perp_dot(across));
        let along = clamped((-circle * side.z / side.length() - start.truncate().dot(across)) / width);
        let along = if across == glam::DVec2::ZERO { f64::from(side.z < 0.0) } else { along };
        let point = start + side * along;
        let aside = point.truncate().length();
        let ahead = half_chord(radius, aside);
        let tolerance = error * (radius / ahead).min(MOST_TOLERANCE);
        (aside <= radius + error).then(|| Impact {
            travel: point.z - ahead,
            tolerance,
            weights: on_side(from, to, along),
        })
    };
    SIDES.into_iter().filter_map(on_side).min_by(|a, b| a.travel.total_cmp(&b.travel))
}

/// Half of a circle's chord at some distance from its centre, or 0 beyond its rim.
#[inline]
pub(crate) fn half_chord(radius: f64, aside: f64) -> f64 {
    ((radius - aside) * (radius + aside)).max(0.0).sqrt()
}

/// A side of no length gives a NaN, which becomes 0.
#[inline]
fn clamped(along: f64) -> f64 {
    if along > 0.0 { along.min(1.0) } else { 0.0 }
}

#[inline]
fn on_side(from: usize, to: usize, along: f64) -> DVec3 {
    DVec3::AXES[from] * (1.0 - along) + DVec3::AXES[to] * along
}
