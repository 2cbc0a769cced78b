//! Which sides of triangles are edges to snap to.

use std::f64::consts::PI;

use glam::DVec3;

use super::Subject;
use super::subject::Element;
use crate::scene::Kind;

/// Rounded vertices bend a flat face by less than this many radians.
pub(super) const FLAT: f64 = 1e-4;

pub(super) fn sides(kind: Kind) -> usize {
    match kind {
        Kind::Triangle => 3,
        Kind::Line => 1,
        Kind::Point | Kind::Sphere => 0,
    }
}

/// Whether the side from corner `side` to the next is a line, a border of its target, or a crease.
///
/// A triangle that the transform leaves no area has no sides, and a neighbour that lies on this one is a copy of it.
pub(super) fn is_edge(subject: &Subject, triangle: &Element, side: usize, crease_angle: f64) -> bool {
    if subject.kind == Kind::Line {
        return true;
    }
    let [from, to, apex] = [0, 1, 2].map(|step| triangle.corners[(side + step) % 3]);
    let normal_with = |apex: DVec3| {
        let [hinge, wing] = [to, apex].map(|corner| (subject.linear * (corner - from)).normalize_or_zero());
        Some(hinge.cross(wing)).filter(|normal| normal.length() > 1e-12)
    };
    let Some(ours) = normal_with(apex) else { return false };

    let neighbours = subject.elements().filter(|other| other.target == triangle.target);
    let sharing = neighbours.filter(|other| other.corners.contains(&from) && other.corners.contains(&to));
    let theirs = sharing.flat_map(|other| other.corners).filter_map(normal_with);
    let bends = theirs.map(|theirs| ours.cross(theirs).length().atan2(-ours.dot(theirs)));
    bends.filter(|&bend| bend < PI - FLAT).reduce(f64::max).is_none_or(|bend| bend > crease_angle.max(FLAT))
}
