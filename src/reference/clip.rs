//! Cutting points, segments and polygons by planes. All coordinates count from the camera's eye, or a ball's start.

use glam::{DVec2, DVec3, DVec4};

use super::subject::Element;
use super::{ROUNDING, Subject, rays, sphere};
use crate::camera::Camera;
use crate::math::Ray;
use crate::scene::Kind;

/// A corner of a [`Polygon`].
#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub position: DVec3,
    /// As for [`Subject::local`].
    pub spot: DVec3,
}

impl Corner {
    pub fn lerp(self, other: Self, along: f64) -> Self {
        Self { position: self.position.lerp(other.position, along), spot: self.spot.lerp(other.spot, along) }
    }
}

/// A convex part of a primitive, which may be as small as a segment or a point. It is empty once all of it is cut away.
#[derive(Clone)]
pub(super) struct Polygon {
    pub corners: Vec<Corner>,
    /// How far rounding may have moved a corner.
    pub error: f64,
}

impl Polygon {
    pub fn new(subject: &Subject, element: &Element, camera: &Camera, spots: &[DVec3]) -> Self {
        Self::counted_from(camera.eye, subject, element, spots)
    }

    pub fn counted_from(origin: DVec3, subject: &Subject, element: &Element, spots: &[DVec3]) -> Self {
        let corner = |&spot: &DVec3| Corner { position: subject.place(origin, subject.local(element, spot)), spot };
        Self { corners: spots.iter().map(corner).collect(), error: subject.error(origin, &element.corners) }
    }

    /// What lies on the kept side of all these planes.
    pub fn cut(mut self, planes: &[HalfSpace]) -> Self {
        for plane in planes {
            if !self.lies_in(&[*plane]) {
                let mut kept = Vec::new();
                for [from, to] in self.sides() {
                    let (start, end) = (plane.height(from, self.error), plane.height(to, self.error));
                    kept.extend((start >= 0.0).then_some(from));
                    kept.extend((start * end < 0.0).then(|| from.lerp(to, start / (start - end))));
                }
                self.corners = kept;
            }
        }
        self
    }

    pub fn lies_in(&self, planes: &[HalfSpace]) -> bool {
        planes.iter().all(|plane| self.corners.iter().all(|&corner| plane.height(corner, self.error) >= 0.0))
    }

    /// Each corner with the next. A point has one side, of no length.
    pub fn sides(&self) -> impl Iterator<Item = [Corner; 2]> {
        self.corners.iter().zip(self.corners.iter().cycle().skip(1)).map(|(&from, &to)| [from, to])
    }
}

/// The side of a plane where its equation is not negative.
#[derive(Clone, Copy)]
pub(super) struct HalfSpace {
    /// Its normal is a unit vector, or zero for a far plane at infinity.
    plane: DVec4,
    /// How far rounding may have moved the plane.
    error: f64,
    /// Whether the plane itself is left out.
    is_open: bool,
}

impl HalfSpace {
    pub fn new(plane: DVec4) -> Self {
        let length = plane.truncate().length();
        let plane = if length > 0.0 { plane / length } else { DVec4::W };
        Self { plane, error: ROUNDING * plane.w.abs(), is_open: false }
    }

    pub fn from_world(plane: DVec4, is_open: bool, origin: DVec3) -> Self {
        let origin = origin.extend(1.0);
        Self { plane: plane.with_w(plane.dot(origin)), error: ROUNDING * plane.abs().dot(origin.abs()), is_open }
    }

    /// A corner that rounding cannot tell from the plane has height zero or, if the plane is left out, just under.
    fn height(&self, corner: Corner, error: f64) -> f64 {
        let height = self.plane.dot(corner.position.extend(1.0));
        let on_plane = if self.is_open { -(error + self.error).max(1e-150) } else { 0.0 };
        if height.abs() <= error + self.error { on_plane } else { height }
    }

    pub fn may_hold(&self, subject: &Subject, camera: &Camera) -> bool {
        let (centre, radius) = subject.ball(camera.eye);
        self.plane.dot(centre.extend(1.0)) >= -(radius + self.error)
    }

    fn in_space_of(&self, subject: &Subject, camera: &Camera) -> DVec4 {
        let height = self.plane.dot(subject.place(camera.eye, DVec3::ZERO).extend(1.0));
        (subject.linear.transpose() * self.plane.truncate()).extend(height)
    }
}

/// What a camera sees through a rectangle of physical pixels. `None` if that lies outside the viewport.
pub(super) fn frustum(camera: &Camera, min: DVec2, max: DVec2) -> Option<[HalfSpace; 6]> {
    let Camera { x, y, w, near, far, viewport, .. } = *camera;
    let (min, max) = (min.max(viewport.offset), max.min(viewport.offset + viewport.size));
    let planes = [near, far, x - w * min.x, w * max.x - x, y - w * min.y, w * max.y - y];
    min.cmple(max).all().then(|| planes.map(HalfSpace::new))
}

/// What a rectangle holds of a convex polygon on the screen.
pub(super) fn to_rectangle(polygon: &[DVec2], min: DVec2, max: DVec2) -> Vec<DVec2> {
    let sides = [[1.0, 0.0, 0.0, -min.x], [0.0, 1.0, 0.0, -min.y], [-1.0, 0.0, 0.0, max.x], [0.0, -1.0, 0.0, max.y]];
    let corners = polygon.iter().map(|pixel| Corner { position: pixel.extend(0.0), spot: DVec3::ZERO }).collect();
    let left = Polygon { corners, error: 0.0 }.cut(&sides.map(|side| HalfSpace::new(side.into())));
    left.corners.iter().map(|corner| corner.position.truncate()).collect()
}

pub(super) fn depth_range(camera: &Camera) -> [HalfSpace; 2] {
    [camera.near, camera.far].map(HalfSpace::new)
}

/// The section planes that cut an object, and the ends of the distance range, which is measured along `depth`.
pub(super) fn sections(subject: &Subject, camera: &Camera, depth: Ray) -> Vec<HalfSpace> {
    let (filter, ahead) = (subject.filter, depth.direction);
    let at = |distance: f64| ahead.extend(-ahead.dot(depth.origin) - distance.clamp(-1e300, 1e300));
    let nearest = rays::has_least_distance(filter).then(|| (at(filter.min_distance), filter.min_is_open));
    let farthest = (filter.max_distance < f64::INFINITY).then(|| (-at(filter.max_distance), filter.max_is_open));
    let planes = rays::sections(subject).map(|plane| (plane, false)).chain(nearest).chain(farthest);
    // A sphere is judged by circles that lie in these planes, so they must stay. No more of it can lie in one.
    let is_flat = subject.kind != Kind::Sphere;
    planes.map(|(plane, is_open)| HalfSpace::from_world(plane, is_open && is_flat, camera.eye)).collect()
}

/// Parts of a primitive whose images, once `planes` have cut them, hold the whole border of its own.
///
/// A flat primitive is its own polygon. A sphere's border runs along its silhouette and along the cuts.
pub(super) fn outline(subject: &Subject, element: &Element, camera: &Camera, planes: &[HalfSpace]) -> Vec<Polygon> {
    if subject.kind != Kind::Sphere {
        return vec![Polygon::new(subject, element, camera, &DVec3::AXES[..subject.kind.corners()])];
    }
    // A second circle just beyond each plane shows that the sphere reaches past it.
    let beyond = |plane: DVec4| plane + DVec4::W * plane.truncate().length() * subject.sphere_radius() * 1e-7;
    let cuts = planes.iter().map(|plane| plane.in_space_of(subject, camera)).flat_map(|plane| [plane, beyond(plane)]);
    let front = sphere::front(subject, camera);
    let circles = cuts.chain([-beyond(-front)]).flat_map(|plane| sphere::circle(subject, plane));
    circles.map(|chord| Polygon::new(subject, element, camera, &chord)).collect()
}
