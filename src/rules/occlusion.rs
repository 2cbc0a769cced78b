//! Whether a point near the cursor can be seen.

use glam::DVec2;

use super::candidate::Candidate;
use super::collect::AnySoFar;
use super::ray::RayRule;
use crate::bvh::{Boxes, Tree, WIDTH};
use crate::camera::Camera;
use crate::math::{Aabb, plane_at};
use crate::scene::Kind;

/// The surfaces near the cursor, in a tree of their shadows: a rectangle of the screen, from some depth on.
pub(super) struct Occluders<'c, 'a> {
    /// Culling yields them near their neighbours, so the tree needs no sorting.
    candidates: &'c [Candidate<'a>],
    camera: &'c Camera,
    tree: Tree,
}

impl<'c, 'a> Occluders<'c, 'a> {
    pub fn new(camera: &'c Camera, candidates: &'c [Candidate<'a>]) -> Self {
        let shadow = |candidate: &Candidate<'_>| {
            let corners = candidate.corners_from(camera.eye);
            match candidate.placed.kind() {
                Kind::Point | Kind::Line => Aabb::EMPTY,
                Kind::Triangle if corners.iter().all(|&corner| plane_at(camera.w, corner) > 0.0) => {
                    let seen = |corner| camera.pixel_of(corner).extend(plane_at(camera.near, corner));
                    let (a, b, c) = (seen(corners[0]), seen(corners[1]), seen(corners[2]));
                    let (min, max) = (a.min(b).min(c), a.max(b).max(c));
                    let bounds = Aabb::enclosing((min + max) * 0.5, (max - min) * 0.5 + 1e-3);
                    Aabb { max: bounds.max.with_z(f32::MAX), ..bounds }
                }
                Kind::Triangle | Kind::Sphere => Aabb::EVERYTHING,
            }
        };
        let mut tree = Tree::complete(candidates.len());
        tree.refit(|leaf| shadow(&candidates[leaf]));
        Self { candidates, camera, tree }
    }

    /// Whether any of them meets the ray through a pixel.
    pub fn block(&self, pixel: DVec2, rule: &RayRule<'_>) -> bool {
        // The ray starts on the near plane.
        let depth = self.camera.near.truncate().dot(rule.ray.direction) * rule.end;
        let end = pixel.extend(depth).as_vec3();
        let mut shades = |boxes: &Boxes| (0..WIDTH).map(|lane| u8::from(boxes.get(lane).contains(end)) << lane).sum();
        self.tree.any_leaf(&mut shades, &mut |candidate| {
            let mut blocked = AnySoFar::default();
            rule.test(&self.candidates[candidate], &mut blocked);
            blocked.0
        })
    }
}
