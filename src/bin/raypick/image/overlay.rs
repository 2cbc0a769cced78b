//! Draws cursors, regions and hits, in white with a dark rim that shows on any background.

use glam::DVec2;
use raypick::Camera;

use super::annotations::Annotations;
use super::canvas::{Canvas, Colour};

/// Each pass's colour, opacity and half width. The rim comes first, so that it covers no other mark.
const PASSES: [(Colour, f64, f64); 2] = [([10, 14, 22], 0.7, 2.2), ([255; 3], 1.0, 0.9)];
const CROSSHAIR_ARM: [f64; 2] = [7.0, 18.0];
const DOT_RADIUS: f64 = 1.5;

pub fn draw(canvas: &mut Canvas, camera: &Camera, annotations: &Annotations) {
    for (colour, opacity, half_width) in PASSES {
        let mut brush = Brush { canvas, colour, opacity, half_width };
        for (&from, &to) in annotations.region.iter().zip(annotations.region.iter().cycle().skip(1)) {
            brush.line(from, to);
        }
        for &cursor in &annotations.cursors {
            brush.crosshair(cursor, annotations.radius);
        }
        for centre in annotations.positions.iter().filter_map(|&position| camera.project(position)).map(DVec2::from) {
            brush.paint(centre - DOT_RADIUS, centre + DOT_RADIUS, |pixel| pixel.distance(centre) - DOT_RADIUS);
        }
    }
}

struct Brush<'a> {
    canvas: &'a mut Canvas,
    colour: Colour,
    opacity: f64,
    half_width: f64,
}

impl Brush<'_> {
    fn crosshair(&mut self, cursor: DVec2, radius: Option<f64>) {
        let [inner, outer] = CROSSHAIR_ARM.map(|pixels| pixels + radius.unwrap_or(0.0));
        for arm in [DVec2::X, DVec2::Y, DVec2::NEG_X, DVec2::NEG_Y] {
            self.line(cursor + arm * inner, cursor + arm * outer);
        }
        if let Some(radius) = radius {
            self.paint(cursor - radius, cursor + radius, |pixel| (pixel.distance(cursor) - radius).abs());
        }
    }

    fn line(&mut self, from: DVec2, to: DVec2) {
        let (direction, length) = (to - from).normalize_and_length();
        let nearest = |pixel: DVec2| from + direction * direction.dot(pixel - from).min(length).max(0.0);
        self.paint(from.min(to), from.max(to), |pixel| pixel.distance(nearest(pixel)));
    }

    /// Paints around a shape, given its box and each point's distance from it.
    fn paint(&mut self, min: DVec2, max: DVec2, distance: impl Fn(DVec2) -> f64) {
        let reach = self.half_width + 0.5;
        for pixel in self.canvas.pixels_in(min - reach, max + reach) {
            let cover = reach - distance(self.canvas.centre_of(pixel));
            if cover > 0.0 {
                self.canvas.blend(pixel, self.colour, self.opacity * cover.min(1.0));
            }
        }
    }
}
