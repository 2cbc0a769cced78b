//! Spheres, which a transform may stretch, shear or flatten.

use std::f64::consts::TAU;

use glam::{DVec3, DVec4};

use super::Subject;
use super::crossing::Crossing;
use crate::camera::Camera;

/// With this many chords, none strays from its circle by more than 3e-7 of the radius.
const CHORDS: u32 = 4096;

/// Where the line through `origin` along the unit vector `direction` enters and leaves the sphere.
///
/// Where the two coincide they count as one, as on an edge. The line moves into the object's space as Plücker
/// coordinates, which need no inverse.
pub(super) fn crossings(sphere: &Subject, origin: DVec3, direction: DVec3) -> Option<[Crossing; 2]> {
    let radius = sphere.sphere_radius();
    let cofactors = sphere.normal_matrix() * if sphere.object.transform.is_mirrored() { -1.0 } else { 1.0 };
    let along = cofactors.transpose() * direction;
    let moment = sphere.linear.transpose() * direction.cross(sphere.place(origin, DVec3::ZERO));
    let middle = along.try_normalize()?.cross(moment) / along.length();
    let half_chord = (radius * radius - middle.length_squared()).sqrt();
    let error = sphere.error(origin, &[DVec3::splat(radius)]);
    half_chord.is_finite().then(|| {
        [-half_chord, half_chord].map(|step| {
            let spot = middle + along.normalize() * step;
            let (distance, slack) = (sphere.place(origin, spot).dot(direction), error * (radius / half_chord).min(1e6));
            Crossing { spot, distance, slack, on_edge: true }
        })
    })
}

/// The plane, in the object's space, that is positive where the sphere shows the camera its front.
///
/// It cuts the sphere in its silhouette.
pub(super) fn front(sphere: &Subject, camera: &Camera) -> DVec4 {
    // The line of sight at `point` is `point * spread + shift`. It does not spread in an orthographic view.
    let [x, y, w] = [camera.x, camera.y, camera.w].map(DVec4::truncate);
    let spread = x.cross(y).dot(w);
    let shift = y.cross(w) * camera.x.w + w.cross(x) * camera.y.w + x.cross(y) * camera.w.w;
    let crosshair = camera.crosshair();
    let sign =
        ((crosshair.origin - camera.eye + crosshair.direction) * spread + shift).dot(crosshair.direction).signum();

    let normals = sphere.normal_matrix();
    let sight = sphere.place(camera.eye, DVec3::ZERO) * spread + shift;
    let bulge = normals.x_axis.dot(sphere.linear.x_axis) * sphere.sphere_radius().powi(2) * spread;
    (normals.transpose() * sight).extend(bulge) * -sign
}

/// The chords of the circle in which a plane cuts the sphere, all in the object's space. None if it does not.
pub(super) fn circle(sphere: &Subject, plane: DVec4) -> impl Iterator<Item = [DVec3; 2]> + use<> {
    let unit = plane / plane.truncate().length();
    let radius = (sphere.sphere_radius().powi(2) - unit.w * unit.w).sqrt();
    let axes = radius.is_finite().then(|| unit.truncate().any_orthonormal_pair());
    axes.into_iter().flat_map(move |(u, v)| {
        let point = move |step: u32| {
            let (sin, cos) = (TAU * f64::from(step) / f64::from(CHORDS)).sin_cos();
            (u * cos + v * sin) * radius - unit.truncate() * unit.w
        };
        (0..CHORDS).map(move |step| [point(step), point(step + 1)])
    })
}
