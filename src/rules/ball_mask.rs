//! Where a ball first touches the solid cells of a triangle's mask.
//!
//! A piece's touch bounds those of all its points. So the piece that is touched first is halved along the mask's cells,
//! and clear halves are dropped, until such a touch lies in a solid cell.

use std::collections::BinaryHeap;

use glam::DVec3;

use super::ball::{BallRule, Doubt, Lead, Touch};
use super::candidate::Candidate;
use super::clip::Polygon;
use crate::scene::Cells;

/// The most of a cell that the rounding of f32 UVs is taken to have given a triangle.
const MOST_SLIVER: f64 = 1.0 / 256.0;

/// Halves stand this share of a cell apart, so that a point on a rim lies on the solid side.
const SEAM: f64 = 1e-7;

/// Farther out than this, f64 cannot tell cells apart, and they count as solid.
const MOST_CELL: f64 = 1e15;

/// A rim takes some hundreds. After so many halvings the best lead counts as solid, which is early and never a miss.
const MOST_HALVINGS: usize = 4096;

impl BallRule {
    /// The first touch of what the cuts and the mask leave of a piece. It adds the halves that it tries to a count.
    pub(super) fn first_solid(
        &self,
        (candidate, piece): (&Candidate<'_>, &Polygon),
        doubt: Doubt,
        horizon: f64,
        tried: &mut usize,
    ) -> Option<Touch> {
        let touch_of = |piece: &Polygon| {
            self.first_on(candidate, piece.clone(), 0.0, doubt).filter(|touch| touch.reach - touch.tolerance <= horizon)
        };
        let touch = touch_of(piece)?;
        let Some((mask, uvs)) = candidate.mask_with_uvs(&self.filter) else { return Some(touch) };
        let [a, b, c] = uvs.map(|uv| mask.in_cells(uv));
        let axes = [DVec3::new(a.x, b.x, c.x), DVec3::new(a.y, b.y, c.y)];
        // A ball of no size is a ray, and needs no cells.
        if self.ball.radius == 0.0 {
            return candidate.is_solid_at(touch.spot, &self.filter).then_some(touch);
        }
        if !axes.iter().all(|axis| axis.abs().cmple(DVec3::splat(MOST_CELL)).all()) {
            return Some(touch);
        }
        let all: Cells = axes.map(|axis| {
            let (min, max) = (axis.min_element(), axis.max_element());
            let sliver = (4.0 * f64::from(f32::EPSILON) * max.max(-min)).min(MOST_SLIVER).min((max - min) / 1024.0);
            [min + sliver, max - sliver].map(|end| end.floor() as i64)
        });
        let mut leads = BinaryHeap::new();
        let mut next = mask.may_be_solid_in(all).then(|| Lead(touch, (piece.clone(), all)));
        for _ in 0..MOST_HALVINGS {
            let Lead(touch, (piece, cells)) = next?;
            let cell = |axis: usize| (axes[axis].dot(touch.spot).floor() as i64).clamp(cells[axis][0], cells[axis][1]);
            if mask.may_be_solid_in([[cell(0); 2], [cell(1); 2]]) {
                return Some(touch);
            }
            let (axis, middle) = halving_of(cells);
            for (ends, side) in [([cells[axis][0], middle - 1], -1.0), ([middle, cells[axis][1]], 1.0)] {
                let (mut half, mut own) = (piece.clone(), cells);
                own[axis] = ends;
                if mask.may_be_solid_in(own) {
                    half.keep_above_zero((axes[axis] - middle as f64) * side - SEAM);
                    leads.extend(touch_of(&half).map(|touch| Lead(touch, (half, own))));
                }
            }
            (next, *tried) = (leads.pop(), *tried + 2);
        }
        next.map(|lead| lead.0)
    }
}

/// The axis across which several cells are halved, and the first of the second half. That is the multiple of the greatest
/// power of two, so that halves soon stop lying across texels.
fn halving_of(cells: Cells) -> (usize, i64) {
    let shared_bits = cells.map(|[first, last]| (first ^ last).leading_zeros());
    let axis = usize::from(shared_bits[1] < shared_bits[0]);
    let low_bits = u64::MAX >> 1 >> shared_bits[axis];
    (axis, cells[axis][1] & !(low_bits as i64))
}
