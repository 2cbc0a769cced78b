//! A small, conservative depth buffer round the cursor, which says what is surely hidden.
//!
//! Depths are heights above the near plane. A cell holds one beyond which every point in it is hidden, as the rule of
//! radii and snaps means that. Each coarser level holds the greatest of four cells, so most boxes take four reads.

use std::ops::RangeInclusive;

use glam::{DVec2, UVec2};

use super::cone::PIXEL_STEP;
use crate::cull::Culler;
use crate::math::Aabb;

/// What covers a cell covers so many pixels around it too. That is more than rounding moves anything, and more than the
/// step within which distances from the cursor tie.
pub(super) const MARGIN: f64 = 8.0 * PIXEL_STEP;

/// How often the cells over a box are split, at most.
const REFINEMENTS: u32 = 2;

#[derive(Clone, Debug)]
pub(crate) struct Cover {
    cursor: DVec2,
    /// The pixels from the cursor that it knows of. Beyond them, everything counts as hidden.
    pub radius: f64,
    /// The cells along a side of the finest level: a power of two.
    pub side: u32,
    /// The levels, coarsest first, each row by row.
    pub depths: Vec<f32>,
    /// Whether any cell within the radius is covered.
    pub is_useful: bool,
}

impl Cover {
    /// It hides nothing within the radius.
    pub(super) fn new(cursor: DVec2, radius: f64, side: u32) -> Self {
        let depths = vec![f32::MAX; Self::place(side.ilog2() + 1, UVec2::ZERO)];
        let mut cover = Self { cursor, radius, side, depths, is_useful: false };
        let (size, limit) = (cover.cell_size(), (radius + MARGIN).powi(2));
        let gap = |cell: usize| (size * ((cell as f64 + 0.5 - f64::from(side / 2)).abs() - 0.5)).powi(2);
        for (y, row) in cover.depths[Self::place(side.ilog2(), UVec2::ZERO)..].chunks_mut(side as usize).enumerate() {
            let beyond = (0..row.len() / 2).take_while(|&x| gap(x) + gap(y) > limit).count();
            row[..beyond].fill(f32::MIN);
            row[side as usize - beyond..].fill(f32::MIN);
        }
        cover
    }

    /// The level of the finest cells.
    #[inline]
    fn finest(&self) -> u32 {
        self.side.ilog2()
    }

    pub fn cell_size(&self) -> f64 {
        2.0 * self.radius / f64::from(self.side)
    }

    /// Where a cell of a level stands in `depths`. Level 0 has one cell.
    #[inline]
    fn place(level: u32, cell: UVec2) -> usize {
        (((1 << (2 * level)) - 1) / 3 + (cell.y << level) + cell.x) as usize
    }

    /// The first and the last of the finest cells that a rectangle comes near. Its pixels count from the cursor.
    #[inline]
    pub(super) fn cells_near(&self, min: DVec2, max: DVec2) -> [UVec2; 2] {
        let cell =
            |pixel: DVec2| ((pixel + self.radius) / self.cell_size()).as_uvec2().min(UVec2::splat(self.side - 1));
        [cell(min - 2.0 * MARGIN), cell(max + 2.0 * MARGIN)]
    }

    #[inline]
    pub(super) fn depth_in(&self, cell: UVec2) -> f32 {
        self.depths[Self::place(self.finest(), cell)]
    }

    /// Says that all in a cell beyond a depth is hidden. The coarser levels learn of it in [`Self::summarise`].
    #[inline]
    pub(super) fn lower(&mut self, cell: UVec2, depth: f32) {
        let place = Self::place(self.finest(), cell);
        let own = &mut self.depths[place];
        (*own, self.is_useful) = (own.min(depth), true);
    }

    /// Finds the coarser levels anew over a range of the finest cells.
    pub(super) fn summarise(&mut self, [mut first, mut last]: [UVec2; 2]) {
        for level in (0..self.finest()).rev() {
            (first, last) = (first / 2, last / 2);
            for (x, y) in (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| (x, y))) {
                let below = 2 * UVec2::new(x, y);
                self.depths[Self::place(level, UVec2::new(x, y))] = self.greatest(level + 1, below, below + 1);
            }
        }
    }

    /// The greatest depth of two by two cells at most.
    #[inline]
    fn greatest(&self, level: u32, first: UVec2, last: UVec2) -> f32 {
        let at = |x, y| self.depths[Self::place(level, UVec2::new(x, y))];
        at(first.x, first.y).max(at(last.x, first.y)).max(at(first.x, last.y)).max(at(last.x, last.y))
    }

    /// Whether everything from this depth on is hidden.
    pub(super) fn hides_all_from(&self, depth: f64) -> bool {
        depth > f64::from(self.depths[0])
    }

    /// Whether all of a box is hidden that lies within the radius or, if it `may_matter_beyond`, all of it.
    #[inline]
    pub fn hides(&self, culler: &Culler, bounds: Aabb, may_matter_beyond: bool) -> bool {
        let depth = culler.least_depth(bounds);
        if !may_matter_beyond && self.hides_all_from(depth) {
            return true;
        }
        let Some((centre, half)) = culler.on_screen(bounds) else { return false };
        let centre = centre - self.cursor;
        if may_matter_beyond && (centre.abs() + half).length() > self.radius || !(centre + half).is_finite() {
            return false;
        }
        let [first, last] = self.cells_near(centre - half, centre + half);
        let shift = (last - first).max_element().next_power_of_two().ilog2();
        let level = self.finest() - shift;
        let depth_in = |[first, last]: [UVec2; 2]| {
            let [min, max] = [first, last + 1].map(|cell| cell.as_dvec2() * self.cell_size() - self.radius);
            depth.max(culler.least_depth_in(bounds, self.cursor + min.midpoint(max), (max - min) / 2.0 + 4.0 * MARGIN))
        };
        depth > f64::from(self.greatest(level, first >> shift, last >> shift))
            || self.hides_by_cell([first, last], level..=self.finest().min(level + REFINEMENTS), &depth_in)
    }

    /// A slanted wall is deeper at one end than what it hides at the other. So this holds each cell over a range of the finest
    /// against what lies in it, and splits those that fail.
    fn hides_by_cell(
        &self,
        [first, last]: [UVec2; 2],
        mut levels: RangeInclusive<u32>,
        depth_in: &impl Fn([UVec2; 2]) -> f64,
    ) -> bool {
        let Some(level) = levels.next() else { return false };
        let shift = self.finest() - level;
        let (from, to) = (first >> shift, last >> shift);
        (from.y..=to.y).flat_map(|y| (from.x..=to.x).map(move |x| UVec2::new(x, y))).all(|cell| {
            let own = [first.max(cell << shift), last.min(((cell + 1) << shift) - 1)];
            depth_in(own) > f64::from(self.depths[Self::place(level, cell)])
                || self.hides_by_cell(own, levels.clone(), depth_in)
        })
    }
}
