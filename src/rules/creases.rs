//! Which edges of the triangles near the cursor are borders or creases.
//!
//! All triangles that share an edge near the cursor are near the cursor themselves. So the edges are found among the
//! candidates alone, by the positions of their ends: no mesh needs welding or a table, and posed and host meshes work.

use glam::DVec3;

use super::candidate::Candidate;
use super::neighbours::{Key, key_of};
use super::screen_point::Accepted;
use crate::id::Target;
use crate::pace::Pace;
use crate::scene::Kind;

/// The f32 corners of a flat face are not quite coplanar, by up to so many radians.
pub(super) const FLAT: f64 = 1e-4;

/// One triangle's side of an edge.
#[derive(Clone, Copy)]
struct Wing<'c, 'a> {
    edge: (Target, [Key; 2]),
    primitive: Accepted<'c, 'a>,
    from: usize,
}

impl Wing<'_, '_> {
    /// The world direction from the edge into the triangle, at a right angle to the edge.
    fn direction(&self) -> DVec3 {
        let (corners, transform) =
            (self.primitive.candidate.local_corners(), &self.primitive.candidate.placed.transform);
        let [along, across] = [1, 2].map(|next| transform.vector(corners[(self.from + next) % 3] - corners[self.from]));
        across.reject_from(along).normalize_or_zero()
    }
}

/// Each triangle's sides that are edges to snap to, by the corner that they start at.
pub(super) async fn edges<'c, 'a>(
    accepted: &[Accepted<'c, 'a>],
    crease_angle: f64,
    pace: &Pace,
) -> Vec<(Accepted<'c, 'a>, usize)> {
    let mut wings = Vec::with_capacity(3 * accepted.len());
    for &primitive in accepted {
        let ends = primitive.candidate.corners.map(key_of);
        for from in 0..if has_area(primitive.candidate) { 3 } else { 0 } {
            let (a, b) = (ends[from], ends[(from + 1) % 3]);
            wings.push(Wing { edge: (primitive.target, [a.min(b), a.max(b)]), primitive, from });
        }
        pace.spend(400).await;
    }
    pace.sort(&mut wings, |a, b| a.edge.cmp(&b.edge)).await;
    let mut sharp = Vec::new();
    for wings in wings.chunk_by(|a, b| a.edge == b.edge) {
        if !is_smooth(wings, crease_angle) {
            sharp.extend(wings.iter().map(|wing| (wing.primitive, wing.from)));
        }
        pace.spend(100 * wings.len()).await;
    }
    sharp
}

/// A transform that flattens a box leaves its sides no area, which makes the rim of its top a border.
fn has_area(candidate: &Candidate<'_>) -> bool {
    let [a, b, c] = candidate.local_corners();
    let [u, v] = [b - a, c - a].map(|side| candidate.placed.transform.vector(side));
    candidate.placed.kind() == Kind::Triangle && u.cross(v).length() > 1e-12 * u.length() * v.length()
}

/// Whether the surface goes on across an edge. A second copy of a face, as two-sided models have, changes nothing.
fn is_smooth(wings: &[Wing<'_, '_>], crease_angle: f64) -> bool {
    let first = wings[0].direction();
    let bends =
        wings[1..].iter().map(Wing::direction).map(|other| first.cross(other).length().atan2(-first.dot(other)));
    let mut others = bends.filter(|&bend| bend < std::f64::consts::PI - FLAT).peekable();
    others.peek().is_some() && others.all(|bend| bend <= crease_angle.max(FLAT))
}
