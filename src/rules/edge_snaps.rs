//! The points that a snap finds on edges beside the closest: their corners and their midpoints.

use glam::DVec3;

use super::chain::Chains;
use super::cone::Cone;
use super::creases::FLAT;
use super::neighbours::{Need, key_of};
use super::screen_point::{Accepted, ScreenPoint, Trace};
use crate::pace::Pace;

/// A line, or a triangle's side that is a border or a crease, by the corner that it starts at.
pub(super) type Edge<'c, 'a> = (Accepted<'c, 'a>, usize);

/// The vertices at which one edge ends, more than two meet, or two bend by more than the crease angle.
pub(super) async fn corners<'c, 'a>(cone: &Cone, edges: &[Edge<'c, 'a>], pace: &Pace) -> Vec<ScreenPoint<'c, 'a>> {
    // Each edge from each of its ends: the vertex, the far end, and where to find both.
    let mut arms = Vec::with_capacity(2 * edges.len());
    for (place, &(Accepted { candidate, target }, from)) in edges.iter().enumerate() {
        for [near, far] in [[from, (from + 1) % 3], [(from + 1) % 3, from]] {
            arms.push(((target, key_of(candidate.corners[near])), key_of(candidate.corners[far]), place, [near, far]));
        }
        pace.spend(60).await;
    }
    pace.sort(&mut arms, Ord::cmp).await;
    let mut points = Vec::new();
    for arms in arms.chunk_by(|a, b| a.0 == b.0) {
        let direction = |&(.., place, [near, far]): &(_, _, usize, [usize; 2])| {
            let (candidate, corners) = (edges[place].0.candidate, edges[place].0.candidate.local_corners());
            candidate.placed.transform.vector(corners[far] - corners[near])
        };
        let distinct: Vec<DVec3> = arms.chunk_by(|a, b| a.1 == b.1).take(3).map(|same| direction(&same[0])).collect();
        let limit = cone.crease_angle.unwrap_or(0.0).max(FLAT);
        if !matches!(distinct[..], [a, b] if a.cross(b).length().atan2(-a.dot(b)) <= limit) {
            points.extend(
                arms.iter().filter_map(|&(.., place, [near, _])| edges[place].0.corner(cone, near, cone.radius)),
            );
        }
        pace.spend(150 * arms.len()).await;
    }
    points
}

/// The midpoint of each whole edge, on the pieces that it falls on.
pub(super) async fn midpoints<'c, 'a>(
    cone: &Cone,
    edges: &[Edge<'c, 'a>],
    chains: &mut Chains<'_, 'a>,
    pace: &Pace,
) -> Result<Vec<ScreenPoint<'c, 'a>>, Vec<Need>> {
    let (mut points, mut needs) = (Vec::new(), Vec::new());
    for &(primitive, from) in edges {
        pace.spend(400).await;
        // A side that does not come within the radius may only seem a border, its neighbour not having been gathered.
        if primitive.edge(cone, from).is_none() {
            continue;
        }
        match chains.follow(primitive, Trace::Side(from)).await {
            Err(need) => needs.push(need),
            Ok(chain) => points.extend(chain.and_then(|chain| {
                let ([first, last], [start, end]) = (chain.ends, chain.piece.points);
                let along = (first.midpoint(last) - start).dot(last - first) / (end - start).dot(last - first);
                (-1e-9..=1.0 + 1e-9).contains(&along).then(|| primitive.on_side(cone, from, along.clamp(0.0, 1.0)))?
            })),
        }
    }
    if needs.is_empty() { Ok(points) } else { Err(needs) }
}
