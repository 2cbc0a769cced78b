//! The cursors and rays that every contestant gets.

use std::sync::Arc;

use fastrand::Rng;
use glam::{DVec3, Vec3A};

use super::workload::PIXELS;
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
}

impl Shot {
    fn new(camera: &Camera, cursor: [f64; 2]) -> crate::Result<Self> {
        let ray = camera.ray(cursor)?;
        let [origin, direction] = [ray.origin(), ray.direction()].map(|vector| DVec3::from(vector).as_vec3a());
        Ok(Self { cursor, ray, origin, direction })
    }
}

/// Endless, and the same on every run.
pub fn random(camera: &Camera) -> impl Iterator<Item = crate::Result<Shot>> {
    let mut rng = Rng::with_seed(3);
    std::iter::repeat_with(move || Shot::new(camera, [rng.f64() * PIXELS, rng.f64() * PIXELS]))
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
