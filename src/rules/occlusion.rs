//! Whether a point near the cursor can be seen.

use glam::DVec2;

use super::candidate::Candidate;
use super::collect::AnySoFar;
use super::ray::RayRule;
use crate::bvh::{Tree, WIDTH};
use crate::camera::Camera;
use crate::math::{Aabb, plane_at};
use crate::scene::Kind;

/// The surfaces near the cursor, in a tree of their rectangles on the screen.
pub(super) struct Occluders<'c, 'a> {
    /// Culling yields them near their neighbours, so the tree needs no sorting.
    candidates: &'c [Candidate<'a>],
    tree: Tree,
}

impl<'c, 'a> Occluders<'c, 'a> {
    pub fn new(camera: &Camera, candidates: &'c [Candidate<'a>]) -> Self {
        let rectangle = |candidate: &Candidate<'_>| {
            let corners = candidate.corners_from(camera.eye);
            match candidate.placed.kind() {
                Kind::Point | Kind::Line => Aabb::EMPTY,
                Kind::Triangle if corners.iter().all(|&corner| plane_at(camera.w, corner) > 0.0) => {
                    let pixel = |corner: usize| camera.pixel_of(corners[corner]).extend(0.0);
                    let (a, b, c) = (pixel(0), pixel(1), pixel(2));
                    let (min, max) = (a.min(b).min(c), a.max(b).max(c));
                    Aabb::enclosing((min + max) * 0.5, (max - min) * 0.5 + 1e-3)
                }
                Kind::Triangle | Kind::Sphere => Aabb::EVERYTHING,
            }
        };
        Self { candidates, tree: Tree::from_boxes(candidates.iter().map(rectangle)) }
    }

    /// Whether any of them meets the ray through a pixel.
    pub fn block(&self, pixel: DVec2, rule: &RayRule<'_>) -> bool {
        self.any_under(self.tree.height() - 1, 0, pixel, rule)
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
