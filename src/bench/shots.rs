//! The cursors and rays that every contestant gets.

use std::sync::Arc;

use fastrand::Rng;
use glam::{DVec3, Vec3, Vec3A};

use super::shapes::rotation;
use super::workload::{PIXELS, Workload};
use crate::{Camera, Ray, Select};

/// The pixels of the `radius` and `snap` tasks.
pub const RADIUS: f64 = 5.0;

const GRID: u32 = 256;

/// A cursor with its ray, ready in each contestant's form so that nobody pays for a conversion.
#[derive(Clone, Copy)]
pub struct Shot {
    pub cursor: [f64; 2],
    pub ray: Ray,
    pub origin: Vec3A,
    pub direction: Vec3A,
    /// That of the sphere, for an overlap or a sweep.
    pub radius: f32,
}

impl Shot {
    fn new(camera: &Camera, cursor: [f64; 2]) -> crate::Result<Self> {
        Ok(Self::along(camera.ray(cursor)?, cursor))
    }

    pub fn along(ray: Ray, cursor: [f64; 2]) -> Self {
        let [origin, direction] = [ray.origin(), ray.direction()].map(|vector| DVec3::from(vector).as_vec3a());
        Self { cursor, ray, origin, direction, radius: 0.0 }
    }
}

/// How far off an f32 caster's distance may be, however near the hit is: it rounds at the size of the ray's origin.
pub fn slack(workload: &Workload, shots: &[Shot]) -> f32 {
    shots.iter().map(|shot| 32.0 * f32::EPSILON * shot.origin.abs().max_element()).fold(workload.slack, f32::max)
}

/// Endless, and the same on every run.
pub fn random(camera: &Camera) -> impl Iterator<Item = crate::Result<Shot>> {
    let mut rng = Rng::with_seed(3);
    std::iter::repeat_with(move || Shot::new(camera, [rng.f64() * PIXELS, rng.f64() * PIXELS]))
}

/// The box of the middle 98% of the corners, so that a vast ground plane does not set it.
fn spans(workload: &Workload, rng: &mut Rng) -> [[f32; 2]; 3] {
    let corner = |_| {
        let object = workload.objects[rng.usize(..workload.objects.len())];
        let mesh = &workload.meshes[object.mesh];
        object
            .world_from_local
            .transform_point3(mesh.positions[mesh.indices[rng.usize(..mesh.indices.len())] as usize].into())
    };
    let mut corners: Vec<Vec3> = (0..2000).map(corner).filter(|corner| corner.is_finite()).collect();
    [0, 1, 2].map(|axis| {
        corners.sort_unstable_by(|a, b| a[axis].total_cmp(&b[axis]));
        [1, 99].map(|percent| corners.get(corners.len() * percent / 100).map_or(0.0, |corner| corner[axis]))
    })
}

/// A seventieth of that box's diagonal.
pub fn sphere_radius(workload: &Workload) -> f32 {
    Vec3::from(spans(workload, &mut Rng::with_seed(4)).map(|[low, high]| high - low)).length() / 70.0
}

/// From within that box. None has a cursor.
pub fn inside(workload: &Workload) -> impl Iterator<Item = crate::Result<Shot>> {
    let mut rng = Rng::with_seed(4);
    let spans = spans(workload, &mut rng);
    std::iter::repeat_with(move || {
        let origin = spans.map(|[low, high]| low + (high - low) * rng.f32());
        Ok(Shot::along(Ray::new(origin, rotation(&mut rng) * Vec3::Z)?, [0.0; 2]))
    })
}

/// A grid over the whole view, row by row.
pub struct Grid {
    pub shots: Vec<Shot>,
    pub rays: Arc<[Ray]>,
}

impl Grid {
    pub fn new(camera: &Camera) -> crate::Result<Self> {
        let cursor = |cell| [cell % GRID, cell / GRID].map(|index| (f64::from(index) + 0.5) * PIXELS / f64::from(GRID));
        let shots = (0..GRID * GRID).map(|cell| Shot::new(camera, cursor(cell))).collect::<Result<Vec<_>, _>>()?;
        Ok(Self { rays: shots.iter().map(|shot| shot.ray).collect(), shots })
    }
}

/// The top left quarter of the view, which takes in a quarter of the scene and some of its outline.
pub fn quarter(camera: &Camera) -> crate::Result<Select> {
    Select::rect(camera, [0.0, 0.0], [PIXELS / 2.0, PIXELS / 2.0])
}

/// The camera, moved round the origin by an angle that differs from shot to shot.
pub fn turned(camera: &Camera, shot: &Shot) -> Camera {
    let turn = glam::DMat3::from_rotation_y(100.0 * shot.ray.direction.x);
    let [x, y, w, near, far] =
        [camera.x, camera.y, camera.w, camera.near, camera.far].map(|plane| (turn * plane.truncate()).extend(plane.w));
    Camera { eye: turn * camera.eye, x, y, w, near, far, ..*camera }
}
