use std::f64::consts::TAU;

use glam::{DVec2, Vec2};

const MARKER_RADIUS: f64 = 7.0;

/// White lines over the picture, in logical pixels from the top left.
pub struct Overlay {
    pub(crate) scale_factor: f64,
    /// In physical pixels.
    pub(crate) triangles: Vec<Vec2>,
}

impl Overlay {
    pub fn new(scale_factor: f64) -> Self {
        Self { scale_factor, triangles: Vec::new() }
    }

    /// Adds a closed outline.
    pub fn polygon(&mut self, corners: &[DVec2]) {
        for (&start, &end) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            let across = (end - start).normalize_or_zero().perp();
            let [a, b, c, d] = [start - across, start + across, end + across, end - across];
            self.triangles.extend([a, b, c, a, c, d].map(|corner| (corner * self.scale_factor).as_vec2()));
        }
    }

    /// Adds a small regular polygon around a point.
    pub fn marker(&mut self, center: DVec2, sides: u32) {
        let corner = |side| center + DVec2::from_angle(TAU * f64::from(side) / f64::from(sides)) * MARKER_RADIUS;
        self.polygon(&(0..sides).map(corner).collect::<Vec<_>>());
    }
}
