//! Shades triangles: a ray for each pixel, more where there is an edge, and from each hit one towards the sun.

use std::collections::BTreeSet;

use glam::{DVec2, DVec3, Vec3, dvec2, dvec3, vec3};
use raypick::{AnyHitBatch, Hit, NearestBatch, Ray};

use super::canvas::{Canvas, colour_of};
use crate::backend::Picker;
use crate::failure::Result;
use crate::setup::Setup;
use crate::terminal;

const RAYS_A_BATCH: usize = 1 << 16;
/// A rotated grid, so that no two samples of a pixel share a row or a column.
const EDGE_SAMPLES: [DVec2; 4] =
    [dvec2(-0.125, -0.375), dvec2(0.375, -0.125), dvec2(0.125, 0.375), dvec2(-0.375, 0.125)];
/// Neighbours whose colours differ by this much lie on an edge.
const EDGE_CONTRAST: u8 = 20;

/// Over the viewer's left shoulder, in view space.
const TOWARDS_SUN: DVec3 = dvec3(-0.62, 0.62, 0.48);
const SUNLIGHT: Vec3 = vec3(0.86, 0.80, 0.70);
const SKYLIGHT: Vec3 = vec3(0.27, 0.32, 0.42);
const BACKGROUND: [Vec3; 2] = [vec3(0.030, 0.045, 0.075), vec3(0.008, 0.011, 0.018)];
const HIGHLIGHT: Vec3 = vec3(1.25, 0.36, 0.03);
/// Cool colours, so that the highlight stands out.
const PAINTS: [Vec3; 5] = [
    vec3(0.70, 0.74, 0.80),
    vec3(0.36, 0.42, 0.52),
    vec3(0.30, 0.52, 0.80),
    vec3(0.20, 0.52, 0.48),
    vec3(0.55, 0.60, 0.82),
];

/// The instances of a mesh share a colour.
pub fn paint(setup: &Setup, highlighted: &BTreeSet<u64>, object: u64) -> Vec3 {
    if highlighted.contains(&object) {
        return HIGHLIGHT;
    }
    PAINTS[setup.model.objects[object as usize].mesh % PAINTS.len()]
}

pub fn draw(setup: &Setup, picker: &mut Picker<'_>, highlighted: &BTreeSet<u64>) -> Result<Canvas> {
    let mut canvas = Canvas::new(setup.view.size);
    let in_world = |direction| setup.view.view_from_world.transpose().transform_vector3(direction).normalize();
    let mut painter = Painter { setup, picker, highlighted, sun: in_world(TOWARDS_SUN), up: in_world(DVec3::Y) };
    painter.fill(&mut canvas)?;
    painter.smooth_edges(&mut canvas)?;
    Ok(canvas)
}

struct Painter<'a, 'scene> {
    setup: &'a Setup,
    picker: &'a mut Picker<'scene>,
    highlighted: &'a BTreeSet<u64>,
    sun: DVec3,
    up: DVec3,
}

struct Sample {
    light: Vec3,
    depth: f64,
}

impl Painter<'_, '_> {
    fn fill(&mut self, canvas: &mut Canvas) -> Result {
        let count = canvas.colours.len();
        let bar = terminal::bar("Drawing", count);
        for first in (0..count).step_by(RAYS_A_BATCH) {
            let pixels = first..count.min(first + RAYS_A_BATCH);
            let cursors: Vec<DVec2> = pixels.clone().map(|pixel| canvas.centre_of(pixel)).collect();
            for (pixel, sample) in pixels.zip(self.sample(&cursors)?) {
                canvas.colours[pixel] = colour_of(sample.light);
                canvas.depths[pixel] = sample.depth;
            }
            bar.inc(cursors.len() as u64);
        }
        Ok(())
    }

    fn smooth_edges(&mut self, canvas: &mut Canvas) -> Result {
        let edges: Vec<usize> = (0..canvas.colours.len()).filter(|&pixel| is_on_edge(canvas, pixel)).collect();
        let bar = terminal::bar("Smoothing edges", edges.len());
        for pixels in edges.chunks(RAYS_A_BATCH / EDGE_SAMPLES.len()) {
            let around = |&pixel: &usize| EDGE_SAMPLES.map(|offset| canvas.centre_of(pixel) + offset);
            let samples = self.sample(&pixels.iter().flat_map(around).collect::<Vec<_>>())?;
            for (&pixel, samples) in pixels.iter().zip(samples.chunks(EDGE_SAMPLES.len())) {
                let sum: Vec3 = samples.iter().map(|sample| sample.light).sum();
                canvas.colours[pixel] = colour_of(sum / samples.len() as f32);
            }
            bar.inc(pixels.len() as u64);
        }
        Ok(())
    }

    fn sample(&mut self, cursors: &[DVec2]) -> Result<Vec<Sample>> {
        let Setup { view, filter, .. } = self.setup;
        let rays = cursors.iter().map(|&cursor| view.camera.ray(cursor)).collect::<raypick::Result<Vec<_>>>()?;
        let hits: Vec<_> = self.picker.pick(NearestBatch::new(rays).filter(filter.clone()))?.iter().collect();
        let to_sun = hits.iter().flatten().map(|hit| self.ray_to_sun(hit)).collect::<raypick::Result<Vec<_>>>()?;
        let mut shadows = self.picker.pick(AnyHitBatch::new(to_sun).filter(filter.clone()))?.into_iter();

        let sample = |(hit, cursor): (&Option<Hit>, &DVec2)| match hit {
            Some(hit) => Sample {
                light: self.shade(hit, shadows.next() == Some(true)),
                depth: view.depth_of(hit.position.into()),
            },
            None => {
                let [top, bottom] = BACKGROUND;
                Sample { light: top.lerp(bottom, cursor.y as f32 / view.size[1] as f32), depth: f64::INFINITY }
            }
        };
        Ok(hits.iter().zip(cursors).map(sample).collect())
    }

    /// It starts half a pixel off the surface, so that the surface casts no shadow on itself.
    fn ray_to_sun(&self, hit: &Hit) -> raypick::Result<Ray> {
        let (view, position) = (&self.setup.view, DVec3::from(hit.position));
        Ray::new(position + facing(hit) * view.pixel_size_at(view.depth_of(position)) / 2.0, self.sun)
    }

    fn shade(&self, hit: &Hit, in_shadow: bool) -> Vec3 {
        let sun = if in_shadow { 0.0 } else { facing(hit).dot(self.sun).max(0.0) as f32 };
        let sky = 0.7 + 0.3 * facing(hit).dot(self.up) as f32;
        paint(self.setup, self.highlighted, hit.tag) * (SUNLIGHT * sun + SKYLIGHT * sky)
    }
}

/// The normal of the side that was hit.
fn facing(hit: &Hit) -> DVec3 {
    DVec3::from(hit.normal) * if hit.front_face { 1.0 } else { -1.0 }
}

fn is_on_edge(canvas: &Canvas, pixel: usize) -> bool {
    let (own, centre) = (canvas.colours[pixel], canvas.centre_of(pixel));
    let contrasts = |other: usize| own.iter().zip(canvas.colours[other]).any(|(a, b)| a.abs_diff(b) >= EDGE_CONTRAST);
    [DVec2::X, DVec2::Y].into_iter().any(|step| canvas.pixels_in(centre - step, centre + step).any(contrasts))
}
