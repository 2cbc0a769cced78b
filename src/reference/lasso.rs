//! Polygons on the screen, filled by the even-odd rule.

use glam::DVec2;

/// Whether a point lies inside a polygon or on its border.
pub(super) fn holds(polygon: &[DVec2], point: DVec2) -> bool {
    let passes_below = |&[from, to]: &[DVec2; 2]| {
        (from.x <= point.x) != (to.x <= point.x)
            && from.y + (to.y - from.y) * ((point.x - from.x) / (to.x - from.x)) > point.y
    };
    sides(polygon).filter(passes_below).count() % 2 == 1 || sides(polygon).any(|side| meet(side, [point; 2]))
}

/// Whether two polygons have a point in common.
pub(super) fn overlap(a: &[DVec2], b: &[DVec2]) -> bool {
    borders_meet(a, b) || holds(a, b[0]) || holds(b, a[0])
}

/// Whether all of `inner` lies inside `outer`.
pub(super) fn encloses(outer: &[DVec2], inner: &[DVec2]) -> bool {
    !borders_meet(outer, inner) && holds(outer, inner[0]) && !holds(inner, outer[0])
}

fn sides(polygon: &[DVec2]) -> impl Iterator<Item = [DVec2; 2]> {
    polygon.iter().zip(polygon.iter().cycle().skip(1)).map(|(&from, &to)| [from, to])
}

fn borders_meet(a: &[DVec2], b: &[DVec2]) -> bool {
    sides(a).any(|first| sides(b).any(|second| meet(first, second)))
}

fn meet([a, b]: [DVec2; 2], [c, d]: [DVec2; 2]) -> bool {
    let boxes_overlap = a.min(b).cmple(c.max(d)).all() && c.min(d).cmple(a.max(b)).all();
    let straddle = |from: DVec2, to: DVec2, p: DVec2, q: DVec2| {
        (to - from).perp_dot(p - from) * (to - from).perp_dot(q - from) <= 0.0
    };
    boxes_overlap && straddle(a, b, c, d) && straddle(c, d, a, b)
}
