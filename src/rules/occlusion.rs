//! Whether a point near the cursor can be seen.

use glam::{DVec2, DVec3};

use super::candidate::Candidate;
use super::collect::AnySoFar;
use super::frustum::Frustum;
use super::ray::RayRule;
use crate::bvh::{Tree, WIDTH};
use crate::math::{Aabb, Ray, plane_at};
use crate::scene::Kind;

/// The surfaces near the cursor, in a tree of their rectangles on the screen.
pub(super) struct Occluders<'c, 'a> {
    frustum: &'c Frustum,
    /// Culling yields them in tree order, so neighbours here are neighbours on the screen.
    candidates: &'c [Candidate<'a>],
    tree: Tree,
}

impl<'c, 'a> Occluders<'c, 'a> {
    pub fn new(frustum: &'c Frustum, candidates: &'c [Candidate<'a>]) -> Self {
        let camera = &frustum.camera;
        let rectangle = |candidate: &Candidate<'_>| {
            let corners =
                candidate.local_corners().map(|corner| candidate.placed.transform.point_from(camera.eye, corner));
            match candidate.placed.kind() {
                Kind::Point | Kind::Line => Aabb::EMPTY,
                Kind::Triangle if corners.iter().all(|&corner| plane_at(camera.w, corner) > 0.0) => {
                    let [a, b, c] = corners.map(|corner| camera.pixel_of(corner).extend(0.0));
                    let (min, max) = (a.min(b).min(c), a.max(b).max(c));
                    Aabb::enclosing((min + max) * 0.5, (max - min) * 0.5 + 1e-3)
                }
                Kind::Triangle | Kind::Sphere => Aabb::EVERYTHING,
            }
        };
        Self { frustum, candidates, tree: Tree::from_boxes(candidates.iter().map(rectangle)) }
    }

    /// Whether the ray to a point, counted from the eye, meets a surface that is nearer by more than a pixel's size.
    pub fn hide(&self, point: DVec3) -> bool {
        let camera = &self.frustum.camera;
        let pixel = camera.pixel_of(point);
        let ray = camera.ray_through(pixel);
        let length = ray.direction.dot(point - (ray.origin - camera.eye)) - camera.pixel_size_at(point);
        self.any_under(self.tree.height() - 1, 0, pixel, &RayRule::new(Ray { length, ..ray }, &self.frustum.filter))
    }

    fn any_under(&self, level: usize, index: usize, pixel: DVec2, rule: &RayRule<'_>) -> bool {
        let node = self.tree.node(level, index);
        let over_pixel = (0..WIDTH).filter(|&lane| node.get(lane).contains(pixel.extend(0.0).as_vec3()));
        over_pixel.map(|lane| index * WIDTH + lane).any(|child| match level.checked_sub(1) {
            Some(below) => self.any_under(below, child, pixel, rule),
            None => {
                let mut blocked = AnySoFar::default();
                rule.test(&self.candidates[child], &mut blocked);
                blocked.0
            }
        })
    }
}
