//! Which sides of triangles are edges to snap to.

use glam::DVec3;

use super::Subject;
use super::subject::Element;

/// Rounded vertices bend a flat face by less than this many radians.
const FLAT: f64 = 1e-4;

/// Whether the side from corner `side` to the next is a border of its target, or a crease.
pub(super) fn is_edge(subject: &Subject, triangle: &Element, side: usize, crease_angle: f64) -> bool {
    let [from, to, apex] = [0, 1, 2].map(|step| triangle.corners[(side + step) % 3]);
    let hinge = subject.linear * (to - from);
    let normal_with = |apex: DVec3| hinge.cross(subject.linear * (apex - from));

    let neighbours = subject.elements().filter(|other| other.target == triangle.target);
    let sharing = neighbours.filter(|other| other.corners.contains(&from) && other.corners.contains(&to));
    let apexes = sharing.flat_map(|other| other.corners).filter(|corner| ![from, to, apex].contains(corner));
    let bends = apexes.map(|other| {
        let (ours, theirs) = (normal_with(apex), -normal_with(other));
        ours.cross(theirs).length().atan2(ours.dot(theirs))
    });
    bends.reduce(f64::max).is_none_or(|bend| bend > crease_angle.max(FLAT))
}
