//! Whether a point near the cursor can be seen.

use glam::DVec3;

use super::candidate::{Candidate, WhichMarks};
use super::collect::Hiding;
use super::footprint::Footprint;
use super::pixel::PixelRule;
use super::silhouette::rectangle_around;
use crate::bvh::{Boxes, Tree, WIDTH};
use crate::cull::Frustum;
use crate::math::{Aabb, plane_at};
use crate::pace::Pace;
use crate::scene::Kind;

/// The candidates in one tree, which is built without a pause.
const TREE_SIZE: usize = 512;

/// The surfaces near the cursor, or the points with a size, in trees of their shadows: a rectangle of the screen, from some depth on.
pub(super) struct Occluders<'c, 'a> {
    /// Culling yields them near their neighbours, so the trees need no sorting.
    candidates: &'c [Candidate<'a>],
    trees: Vec<Tree>,
    /// What hid the last point is likely to hide the next.
    last: Option<&'c Candidate<'a>>,
}

impl<'c, 'a> Occluders<'c, 'a> {
    pub async fn new(frustum: &Frustum, candidates: &'c [Candidate<'a>], pace: &Pace) -> Self {
        let mut trees = Vec::new();
        for candidates in candidates.chunks(TREE_SIZE) {
            let mut tree = Tree::complete(candidates.len());
            tree.refit(|leaf| shadow_of(frustum, &candidates[leaf]));
            trees.push(tree);
            pace.spend(100 * candidates.len()).await;
        }
        Self { candidates, trees, last: None }
    }

    /// Tests them on the ray through a pixel, until one hides.
    pub async fn test(&mut self, rule: &PixelRule<'_>, hiding: &mut Hiding, pace: &Pace) {
        let mut blocks = |candidate| {
            rule.test(candidate, hiding);
            hiding.found.0
        };
        if self.last.is_some_and(&mut blocks) {
            return;
        }
        let end = rule.pixel.extend(rule.depth_at(rule.surfaces.end).min(f32::MAX.into())).as_vec3();
        for (tree, candidates) in self.trees.iter().zip(self.candidates.chunks(TREE_SIZE)) {
            let (mut nodes, mut tested, mut last_tested) = (0, 0, 0);
            let mut shades = |boxes: &Boxes| {
                nodes += 1;
                (0..WIDTH).map(|lane| u8::from(boxes.get(lane).contains(end)) << lane).sum()
            };
            let is_blocked = tree.any_leaf(&mut shades, &mut |candidate| {
                (tested, last_tested) = (tested + 1, candidate);
                blocks(&candidates[candidate])
            });
            pace.spend(50 * nodes + 100 * tested).await;
            if is_blocked {
                self.last = Some(&candidates[last_tested]);
                return;
            }
        }
    }
}

fn shadow_of(frustum: &Frustum, candidate: &Candidate<'_>) -> Aabb {
    let (camera, corners) = (&frustum.camera, candidate.corners_from(frustum.camera.eye));
    let behind = |min: DVec3, max: DVec3| {
        let bounds = Aabb::enclosing((min + max) * 0.5, (max - min) * 0.5 + 1e-3);
        Aabb { max: bounds.max.with_z(f32::MAX), ..bounds }
    };
    match candidate.placed.kind() {
        Kind::Point if WhichMarks::SizedPoints.holds(&candidate.placed) => {
            let Some(footprint) = Footprint::of(candidate, frustum).0 else { return Aabb::EMPTY };
            let depth = if let Footprint::Flat { depth, .. } = footprint { depth } else { 0.0 };
            let [min, max] = rectangle_around(&footprint.hull(frustum)).map(|corner| corner.extend(depth));
            if min.x > max.x { Aabb::EMPTY } else { behind(min, max) }
        }
        Kind::Point | Kind::Line => Aabb::EMPTY,
        Kind::Triangle if corners.iter().all(|&corner| plane_at(camera.w, corner) > 0.0) => {
            let seen = |corner| camera.pixel_of(corner).extend(plane_at(camera.near, corner));
            let (a, b, c) = (seen(corners[0]), seen(corners[1]), seen(corners[2]));
            behind(a.min(b).min(c), a.max(b).max(c))
        }
        Kind::Triangle | Kind::Sphere => Aabb::EVERYTHING,
    }
}
