//! Draws lines and points, which no ray hits.

use std::collections::BTreeSet;

use glam::{DMat4, DVec2, DVec3, DVec4, Vec3, dvec4};
use raypick::Plane;

use super::canvas::{Canvas, Colour, colour_of};
use super::surfaces::paint;
use crate::setup::Setup;
use crate::view::View;

const LINE_WIDTH: f64 = 1.0;
const POINT_WIDTH: f64 = 2.0;

pub fn draw(canvas: &mut Canvas, setup: &Setup, highlighted: &BTreeSet<u64>) {
    let mut pen = Pen { canvas, view: &setup.view, planes: bounding_planes(&setup.view, &setup.planes) };
    for (index, object) in setup.model.objects.iter().enumerate() {
        let mesh = &setup.model.meshes[object.mesh];
        let colour = colour_of(paint(setup, highlighted, index as u64));
        let view_from_local = setup.view.view_from_world * DMat4::from_cols_array(&object.world_from_local);
        let in_view =
            |vertex: u32| view_from_local.transform_point3(Vec3::from(mesh.positions[vertex as usize]).into());
        mesh.lines.iter().for_each(|line| pen.stroke(line.map(in_view), LINE_WIDTH, colour));
        mesh.points.iter().for_each(|&point| pen.stroke([in_view(point); 2], POINT_WIDTH, colour));
    }
}

/// The view's sides, its near and far planes and the sections, in view space.
fn bounding_planes(view: &View, sections: &[Plane]) -> Vec<DVec4> {
    let [x, y, w] = [0, 1, 3].map(|row| view.clip_from_view.row(row));
    let mut planes = vec![w - x, w + x, w - y, w + y, dvec4(0.0, 0.0, -1.0, -view.lens.near)];
    planes.extend(view.lens.far.map(|far| dvec4(0.0, 0.0, 1.0, far)));
    let to_view = view.view_from_world.inverse().transpose();
    planes.extend(sections.iter().map(|section| to_view * DVec4::from(section.coefficients())));
    planes
}

struct Pen<'a> {
    canvas: &'a mut Canvas,
    view: &'a View,
    planes: Vec<DVec4>,
}

impl Pen<'_> {
    fn stroke(&mut self, ends: [DVec3; 2], width: f64, colour: Colour) {
        let Some(ends) = self.planes.iter().try_fold(ends, |ends, &plane| clip(ends, plane)) else { return };
        let [a, b] = ends.map(|end| self.view.clip_from_view * end.extend(1.0));
        let size = self.canvas.size();
        let [from, to] = [a, b].map(|end| (DVec2::new(end.x, -end.y) / end.w + 1.0) / 2.0 * size);
        let steps = (to - from).abs().min(size).max_element().ceil() as u32;
        for step in 0..=steps {
            let on_screen = f64::from(step) / f64::from(steps.max(1));
            let in_space = on_screen * a.w / (on_screen * a.w + (1.0 - on_screen) * b.w);
            self.dab(from.lerp(to, on_screen), -ends[0].lerp(ends[1], in_space).z, width, colour);
        }
    }

    fn dab(&mut self, centre: DVec2, depth: f64, width: f64, colour: Colour) {
        // A line that lies on a surface must not sink into it.
        let depth = depth - 3.0 * self.view.pixel_size_at(depth);
        let reach = (width - 1.0) / 2.0;
        for pixel in self.canvas.pixels_in(centre - reach, centre + reach) {
            if depth <= self.canvas.depths[pixel] {
                self.canvas.colours[pixel] = colour;
                self.canvas.depths[pixel] = depth;
            }
        }
    }
}

/// Clips a segment by a plane. A segment that is not finite is dropped.
fn clip([a, b]: [DVec3; 2], plane: DVec4) -> Option<[DVec3; 2]> {
    let [at_a, at_b] = [a, b].map(|end| plane.dot(end.extend(1.0)));
    let crossing = || a.lerp(b, at_a / (at_a - at_b));
    match (at_a >= 0.0, at_b >= 0.0) {
        _ if !(at_a + at_b).is_finite() => None,
        (true, true) => Some([a, b]),
        (true, false) => Some([a, crossing()]),
        (false, true) => Some([crossing(), b]),
        (false, false) => None,
    }
}
