//! Where a ray's line passes through a triangle.

use glam::{DVec3, Vec3Swizzles};

use super::subject::Element;
use super::{ROUNDING, Subject};
use crate::math::Ray;

/// A place where a line passes through a surface.
pub(super) struct Crossing {
    /// As for [`Subject::local`].
    pub spot: DVec3,
    pub distance: f64,
    /// How far rounding may have moved `distance`.
    pub slack: f64,
    /// Whether the line passes so near an edge that the neighbour is crossed too.
    pub on_edge: bool,
}

/// The line crosses a triangle if it passes inside, or within rounding of an edge. So no gap that rounding opens
/// between two triangles, of one object or of two, is wide enough for it.
pub(super) fn through_triangle(subject: &Subject, triangle: &Element, ray: Ray) -> Option<Crossing> {
    // Corners count from the point of the line that is abreast of the object, so a distant start cannot blur them.
    let (direction, offset) = (ray.direction, subject.place(ray.origin, DVec3::ZERO));
    let aside = direction.cross(offset.cross(direction));
    let corners = triangle.corners.map(|corner| subject.linear * corner + aside);
    let blur = subject.error(subject.translation, &triangle.corners) + ROUNDING * aside.length();
    let error = blur + ROUNDING * offset.abs().dot(direction.abs().yzx() + direction.abs().zxy());

    let depths = DVec3::from_array(corners.map(|corner| corner.dot(direction)));
    let shadow @ [a, b, c] = corners.map(|corner| corner.cross(direction));
    if a.min(b).min(c).max_element() > error || a.max(b).max(c).min_element() < -error {
        return None;
    }

    let volume = |from: DVec3, to: DVec3| from.cross(to - from).dot(direction);
    let volumes = DVec3::new(volume(b, c), volume(c, a), volume(a, b));
    let area = (b - a).cross(c - a).dot(direction);
    let perimeter = a.distance(b) + b.distance(c) + c.distance(a);
    if area.abs() <= blur * perimeter {
        return None;
    }

    let on_edges = [(0, 1), (1, 2), (2, 0)].map(|(from, to)| {
        let edge = shadow[to] - shadow[from];
        let along = (-shadow[from].dot(edge) / edge.length_squared()).clamp(0.0, 1.0);
        ((shadow[from] + edge * along).length(), DVec3::AXES[from].lerp(DVec3::AXES[to], along))
    });
    let (gap, on_edge) = on_edges.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
    let inside = (volumes * area.signum()).min_element() > 0.0;
    let spot = if inside { volumes / volumes.element_sum() } else { (gap <= error).then_some(on_edge)? };

    // The more nearly the line runs along the triangle, the farther a step sideways moves the crossing.
    let thickness = depths.max_element() - depths.min_element();
    let slide = (error * (thickness * perimeter / area.abs()).min(1e6)).min(thickness);
    Some(Crossing {
        spot,
        distance: offset.dot(direction) + (depths.x + spot.dot(depths - depths.x)),
        slack: subject.error(ray.origin, &triangle.corners) + slide,
        on_edge: gap <= 2.0 * error,
    })
}
