//! A small, conservative depth buffer round the cursor, which says what is surely hidden.
//!
//! Depths are heights above the near plane. A cell holds one beyond which every point in it is hidden, as the rule of
//! radii and snaps means that. Each coarser level holds the greatest of four cells, so most boxes take four reads.
//!
//! A cell also names the [`Walls`] that cover it. What lies behind all of those is hidden too, whatever its depth.

use std::ops::RangeInclusive;

use glam::{DVec2, UVec2};

use super::cone::PIXEL_STEP;
use super::walls::{NO_WALL, Wall, WallSet, Walls};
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
    /// In the same order. A coarser cell has the walls of all four.
    pub wall_sets: Vec<WallSet>,
    pub walls: Walls,
    /// Whether any cell within the radius is covered.
    pub is_useful: bool,
}

impl Cover {
    /// It hides nothing within the radius.
    pub(super) fn new(cursor: DVec2, radius: f64, side: u32) -> Self {
        let cells = Self::place(side.ilog2() + 1, UVec2::ZERO);
        let (depths, wall_sets) = (vec![f32::MAX; cells], vec![NO_WALL; cells]);
        let mut cover = Self { cursor, radius, side, depths, wall_sets, walls: Walls::default(), is_useful: false };
        let (size, limit) = (cover.cell_size(), (radius + MARGIN).powi(2));
        let gap = |cell: usize| (size * ((cell as f64 + 0.5 - f64::from(side / 2)).abs() - 0.5)).powi(2);
        for y in 0..side {
            let beyond = (0..side as usize / 2).take_while(|&x| gap(x) + gap(y as usize) > limit).count();
            let row = Self::place(side.ilog2(), UVec2::new(0, y));
            for first in [row, row + side as usize - beyond] {
                cover.depths[first..first + beyond].fill(f32::MIN);
                cover.wall_sets[first..first + beyond].fill(0);
            }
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

    /// Says that all in a cell beyond a depth, or behind some walls, is hidden. The coarser levels learn of it in
    /// [`Self::summarise`].
    #[inline]
    pub(super) fn lower(&mut self, cell: UVec2, depth: f32, walls: WallSet) {
        let place = Self::place(self.finest(), cell);
        let own = &mut self.depths[place];
        (*own, self.is_useful) = (own.min(depth), true);
        if walls < NO_WALL {
            self.wall_sets[place] = walls;
        }
    }

    /// Finds the coarser levels anew over a range of the finest cells.
    pub(super) fn summarise(&mut self, [mut first, mut last]: [UVec2; 2]) {
        for level in (0..self.finest()).rev() {
            (first, last) = (first / 2, last / 2);
            for (x, y) in (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| (x, y))) {
                let (place, below) = (Self::place(level, UVec2::new(x, y)), 2 * UVec2::new(x, y));
                (self.depths[place], self.wall_sets[place]) = self.merged(level + 1, below, below + 1);
            }
        }
    }

    /// The greatest depth, and all the walls, of two by two cells at most.
    #[inline]
    fn merged(&self, level: u32, first: UVec2, last: UVec2) -> (f32, WallSet) {
        let places = [first, first.with_x(last.x), first.with_y(last.y), last].map(|cell| Self::place(level, cell));
        let ([a, b, c, d], [e, f, g, h]) = (places.map(|at| self.depths[at]), places.map(|at| self.wall_sets[at]));
        (a.max(b).max(c).max(d), e | f | g | h)
    }

    /// Whether everything from this depth on is hidden.
    pub(super) fn hides_all_from(&self, depth: f64) -> bool {
        depth > f64::from(self.depths[0])
    }

    /// Whether all of a box is hidden that lies within the radius.
    #[inline]
    pub fn hides(&self, culler: &Culler, bounds: Aabb) -> bool {
        let depth = culler.least_depth(bounds);
        if self.hides_all_from(depth) {
            return true;
        }
        let Some((centre, half)) = culler.on_screen(bounds) else { return false };
        let centre = centre - self.cursor;
        if !(centre + half).is_finite() {
            return false;
        }
        let [first, last] = self.cells_near(centre - half, centre + half);
        let shift = (last - first).max_element().next_power_of_two().ilog2();
        let level = self.finest() - shift;
        let depth_in = |[first, last]: [UVec2; 2]| {
            let [min, max] = [first, last + 1].map(|cell| cell.as_dvec2() * self.cell_size() - self.radius);
            depth.max(culler.least_depth_in(bounds, self.cursor + min.midpoint(max), (max - min) / 2.0 + 4.0 * MARGIN))
        };
        let is_behind = |wall: &Wall| culler.least_sum(bounds, self.cursor, wall.weights) > 0.0;
        let is_hidden_in = |cells, place: usize| {
            self.walls.all(self.wall_sets[place], is_behind) || depth_in(cells) > f64::from(self.depths[place])
        };
        let (covered, walls) = self.merged(level, first >> shift, last >> shift);
        depth > f64::from(covered)
            || self.walls.all(walls, is_behind)
            || self.hides_by_cell([first, last], level..=self.finest().min(level + REFINEMENTS), &is_hidden_in)
    }

    /// A slanted wall is deeper at one end than what it hides at the other. So this holds each cell over a range of the finest
    /// against what lies in it, and splits those that fail.
    fn hides_by_cell(
        &self,
        [first, last]: [UVec2; 2],
        mut levels: RangeInclusive<u32>,
        is_hidden_in: &impl Fn([UVec2; 2], usize) -> bool,
    ) -> bool {
        let Some(level) = levels.next() else { return false };
        let shift = self.finest() - level;
        let (from, to) = (first >> shift, last >> shift);
        (from.y..=to.y).flat_map(|y| (from.x..=to.x).map(move |x| UVec2::new(x, y))).all(|cell| {
            let own = [first.max(cell << shift), last.min(((cell + 1) << shift) - 1)];
            is_hidden_in(own, Self::place(level, cell)) || self.hides_by_cell(own, levels.clone(), is_hidden_in)
        })
    }
}
