//! A mask as a grid of *cells*, in which a ball searches for what is solid. A cell counts if any point of it is.

use std::ops::RangeInclusive;

use glam::DVec2;

use super::mask::{Mask, Sampling, Wrap};

/// A blended mask has at least so many cells along each side, and along a texel.
const LEAST_CELLS: u32 = 4096;
const LEAST_CELLS_A_TEXEL: u32 = 4;

/// The side of a block, in texels or in blocks of the level below.
const BLOCK: usize = 4;

/// A look at a rectangle reads about so many texels or blocks along each side.
const MOST_READS: usize = 8;

/// The first and the last cell of a rectangle, along u and along v. They go on past the image, as coordinates do.
pub(crate) type Cells = [[i64; 2]; 2];

/// The greatest alpha in each block of an image, row by row. Each level has the blocks of the one before.
pub(super) fn block_maxima(alpha: &[u8], mut width: usize) -> Vec<Vec<u8>> {
    let mut levels = Vec::<Vec<u8>>::new();
    loop {
        let (below, mut level, mut tallest) = (levels.last().map_or(alpha, Vec::as_slice), Vec::new(), Vec::new());
        if width.max(below.len() / width) <= MOST_READS {
            return levels;
        }
        for rows in below.chunks(BLOCK * width) {
            rows[..width].clone_into(&mut tallest);
            for row in rows.chunks(width) {
                tallest.iter_mut().zip(row).for_each(|(most, &own)| *most = own.max(*most));
            }
            level.extend(tallest.chunks(BLOCK).map(greatest));
        }
        levels.push(level);
        width = width.div_ceil(BLOCK);
    }
}

fn greatest(alphas: &[u8]) -> u8 {
    alphas.iter().copied().fold(0, u8::max)
}

impl Mask {
    /// Along each axis. They are powers of two.
    pub(crate) fn cells_a_texel(&self) -> [u32; 2] {
        self.size.map(|size| match self.sampling {
            Sampling::Nearest => 1,
            Sampling::Linear if size == 1 => 1,
            Sampling::Linear => LEAST_CELLS.div_ceil(size).next_power_of_two().max(LEAST_CELLS_A_TEXEL),
        })
    }

    /// Where cell 0 starts, in texels. Alpha is blended between their centres, so no cell may lie across one.
    fn cell_origin(&self) -> f64 {
        if self.sampling == Sampling::Linear { 0.5 } else { 0.0 }
    }

    pub(crate) fn in_cells(&self, uv: DVec2) -> DVec2 {
        (self.in_texels(uv) - self.cell_origin()) * DVec2::from(self.cells_a_texel().map(f64::from))
    }

    /// True may be wrong, except for a single cell.
    pub(crate) fn may_be_solid_in(&self, cells: Cells) -> bool {
        let (per_texel, is_blended) = (self.cells_a_texel().map(i64::from), self.sampling == Sampling::Linear);
        let texels = [0, 1].map(|axis| cells[axis].map(|cell| cell.div_euclid(per_texel[axis])));
        // Between four centres, alpha is greatest at a corner of any rectangle.
        if is_blended && texels.iter().all(|[first, last]| first == last) {
            let [across, down] = [0, 1].map(|axis| {
                [cells[axis][0], cells[axis][1] + 1]
                    .map(|side| side as f64 / per_texel[axis] as f64 + self.cell_origin())
            });
            return across.iter().any(|&x| down.iter().any(|&y| self.is_solid_at_texel(DVec2::new(x, y))));
        }
        let ranges = |axis: usize| self.wrapped_ranges(axis, texels[axis][0], texels[axis][1] + i64::from(is_blended));
        ranges(0).any(|columns| ranges(1).any(|rows| self.passes(self.alpha_bound(&columns, &rows).into())))
    }

    /// One or two ranges of the image that hold all these texels of an axis.
    fn wrapped_ranges(&self, axis: usize, first: i64, last: i64) -> impl Iterator<Item = RangeInclusive<usize>> {
        let size = i64::from(self.size[axis]);
        let (first, seam, last) = match self.wrap[axis] {
            Wrap::ClampToEdge => (first, first, last),
            _ if last - first >= size => (0, 0, size - 1),
            _ => (first, first.max(last - last.rem_euclid(size)), last),
        };
        [[first, seam - 1], [seam, last]].into_iter().filter(|[from, to]| from <= to).map(move |ends| {
            let [from, to] = ends.map(|texel| self.wrapped(axis, texel));
            from.min(to)..=from.max(to)
        })
    }

    /// The greatest alpha of the blocks that a rectangle of the image lies in.
    fn alpha_bound(&self, columns: &RangeInclusive<usize>, rows: &RangeInclusive<usize>) -> u8 {
        let span = (columns.end() - columns.start()).max(rows.end() - rows.start());
        let (mut alphas, mut side) = (&*self.alpha, 1);
        for level in self.block_maxima.iter() {
            if span / side >= MOST_READS {
                (alphas, side) = (level, side * BLOCK);
            }
        }
        let (width, columns) = ((self.size[0] as usize).div_ceil(side), columns.start() / side..=columns.end() / side);
        let in_row = |row: usize| greatest(&alphas[row * width..][columns.clone()]);
        (rows.start() / side..=rows.end() / side).map(in_row).fold(0, u8::max)
    }
}
