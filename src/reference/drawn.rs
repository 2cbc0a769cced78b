//! What is drawn at a pixel, and within a tolerance of the cursor.

use std::cmp::Reverse;

use glam::{DVec2, DVec3};

use super::Subject;
use super::marks::Mark;
use super::rays::{self, Limits};
use super::ties::{self, Found};
use crate::camera::Camera;
use crate::hit::{Hit, Primitive};
use crate::math::Ray;
use crate::query::{Around, Drawn, Filter, Prefer};

/// Surfaces, and some marks, as one camera draws them.
pub(super) struct Frame<'a> {
    subjects: &'a [Subject<'a>],
    marks: Vec<Mark<'a>>,
    camera: &'a Camera,
    limits: Limits<'a>,
}

impl<'a> Frame<'a> {
    /// Distances are measured along `depth`.
    pub fn new(
        subjects: &'a [Subject<'a>],
        (camera, filter, depth): (&'a Camera, &'a Filter, Ray),
        draws_marks_of: impl Fn(&Subject) -> bool,
    ) -> Self {
        let marks = subjects.iter().filter(|subject| draws_marks_of(subject));
        let marks = marks.flat_map(|subject| Mark::all(subject, camera, depth)).collect();
        Self { subjects, marks, camera, limits: Limits::along(depth, filter) }
    }

    /// All that shows at a pixel, nearest first, with distances along the pixel's ray.
    pub fn all_at(&self, pixel: DVec2) -> Vec<Found> {
        let mut all = rays::cast(self.subjects, self.camera.ray_through(pixel), &self.limits);
        all.extend(self.marks.iter().filter_map(|mark| mark.at(pixel)));
        ties::sort(&mut all);
        all
    }

    pub fn front_at(&self, pixel: DVec2) -> Option<Found> {
        ties::in_draw_order(self.all_at(pixel)).first().copied()
    }
}

/// The same hit, with its distance measured along a ray.
pub(super) fn measured_along(ray: Ray, hit: Hit) -> Hit {
    Hit { distance: (DVec3::from(hit.position) - ray.origin).dot(ray.direction), ..hit }
}

pub(super) fn pick(subjects: &[Subject], query: &Drawn) -> Option<Hit> {
    let Around { camera, cursor, radius, filter, .. } = &query.around;
    let (ray, step) = (camera.ray_through(*cursor), (radius / 64.0).max(1.0));
    let frame = Frame::new(subjects, (camera, filter, ray), |_| true);
    let steps = (-65..=65).flat_map(|y| (-65..=65).map(move |x| DVec2::new(x.into(), y.into())));
    let mut centres: Vec<DVec2> = steps.map(|steps| cursor.floor() + 0.5 + steps * step).collect();
    centres.retain(|centre| *radius >= 1.0 && centre.distance(*cursor) <= *radius);
    centres.sort_by_key(|centre| ((centre - cursor) * 1024.0).length_squared().round() as u64);
    let own = (*radius < 1.0 || query.prefer != Prefer::Frontmost).then_some(*cursor);
    let pixels = own.into_iter().chain(centres).filter(|_| camera.viewport.contains(*cursor));
    let pixels = pixels.filter(|&pixel| camera.viewport.contains(pixel));
    let seen: Vec<(DVec2, Found)> = pixels.filter_map(|pixel| Some((pixel, frame.front_at(pixel)?))).collect();

    let thing = |Found { hit, .. }: &Found| {
        let is_mark = matches!(hit.primitive, Primitive::Point { .. } | Primitive::Line { .. });
        (hit.target, is_mark.then_some(hit.primitive.index()))
    };
    let frontness = |(pixel, found): &(DVec2, Found)| {
        let height = found.hit.distance * camera.near.truncate().dot(camera.ray_through(*pixel).direction);
        (Reverse(found.level), (height.max(0.0) as f32).to_bits(), Reverse(found.draw_order))
    };
    let front = seen.iter().map(frontness).min();
    let frontmost: Vec<_> = seen.iter().filter(|one| Some(frontness(one)) == front).map(|one| thing(&one.1)).collect();
    let is_preferred = |found: &Found| match query.prefer {
        Prefer::Nearest => true,
        Prefer::Frontmost => frontmost.contains(&thing(found)),
        Prefer::Layers(layers) => {
            subjects.iter().any(|s| s.id == found.hit.target.object() && s.object.layers.intersects(layers))
        }
    };
    let (_, best) = seen.iter().find(|one| is_preferred(&one.1)).or(seen.first())?;
    Some(measured_along(ray, best.hit))
}
