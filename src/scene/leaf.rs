//! Eight primitives side by side: rows for x, y and z of each corner, then one for the bits of the user's indices.
//!
//! A primitive that is skipped has NaN corners, and so have the vacant lanes that may end a leaf.

use std::ops::Index;

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};

use super::{Connectivity, Corners, Kind};
use crate::bvh::{Boxes, VACANT, WIDTH};
use crate::math::Aabb;

/// One value for each of a leaf's eight primitives.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Row(pub [f32; WIDTH]);

impl Row {
    #[inline(always)]
    fn half(&self, half: usize) -> Vec4 {
        Vec4::from_slice(&self.0[4 * half..])
    }
}

/// The rows of a leaf of triangles.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct TriangleLeaf {
    pub corners: [[Row; 3]; 3],
    primitives: Row,
}

impl TriangleLeaf {
    /// The user's index of the triangle in a lane, and its corners.
    #[inline(always)]
    pub fn get(&self, lane: usize) -> (u32, Corners) {
        let corner = |[x, y, z]: &[Row; 3]| Vec3::new(x.0[lane], y.0[lane], z.0[lane]);
        let [a, b, c] = &self.corners;
        (self.primitives.0[lane].to_bits(), [corner(a), corner(b), corner(c)])
    }
}

/// The leaves whose indices, and then whose corners, are fetched together, so that their cache misses overlap.
const GATHERED: usize = 16;

#[inline]
pub(crate) fn rows_per_leaf(kind: Kind) -> usize {
    3 * kind.corners() + 1
}

#[inline]
pub(super) fn corners(kind: Kind, leaf: &[Row], lane: usize) -> Corners {
    let corner = |corner: usize| {
        let first = 3 * corner.min(kind.corners() - 1);
        Vec3::new(leaf[first].0[lane], leaf[first + 1].0[lane], leaf[first + 2].0[lane])
    };
    [corner(0), corner(1), corner(2)]
}

/// Each primitive's box.
#[inline]
pub(super) fn boxes(leaf: &[Row]) -> Boxes {
    let (mut low, mut high) = ([[Vec4::MAX; 2]; 3], [[Vec4::MIN; 2]; 3]);
    for corner in leaf.as_chunks::<3>().0 {
        for axis in 0..3 {
            for half in 0..2 {
                // A NaN changes neither side, so a skipped primitive's box stays empty.
                let (value, low, high) = (corner[axis].half(half), &mut low[axis][half], &mut high[axis][half]);
                (*low, *high) =
                    (Vec4::select(value.cmplt(*low), value, *low), Vec4::select(value.cmpgt(*high), value, *high));
            }
        }
    }
    let row = |[first, second]: [Vec4; 2]| bytemuck::cast([first.to_array(), second.to_array()]);
    Boxes { sides: [row(low[0]), row(low[1]), row(low[2]), row(high[0]), row(high[1]), row(high[2])] }
}

/// The number of its primitives that are skipped.
pub(super) fn skipped(leaf: &[Row]) -> u32 {
    let lanes = leaf[0].0.into_iter().zip(leaf[leaf.len() - 1].0);
    lanes.filter(|&(first, id)| first.is_nan() && id.to_bits() != VACANT).count() as u32
}

/// Fills in the corners of leaves that hold their indices. Returns each leaf's box, and the number of primitives that
/// are skipped.
pub(super) fn pack(
    leaves: &mut [Row],
    connectivity: &Connectivity,
    positions: &(impl Index<usize, Output = Vec3> + ?Sized),
) -> (Vec<Aabb>, u32) {
    let (kind, stride) = (connectivity.kind, rows_per_leaf(connectivity.kind));
    let (mut bounds, mut skipped) = (Vec::with_capacity(leaves.len() / stride), 0);
    let mut vertices = [[[0; 3]; WIDTH]; GATHERED];
    let ids = |leaf: &[Row]| -> [u32; WIDTH] { bytemuck::cast(leaf[stride - 1]) };
    for leaves in leaves.chunks_mut(GATHERED * stride) {
        for (leaf, vertices) in leaves.chunks_exact(stride).zip(&mut vertices) {
            // Until the box is found, a vacant lane repeats the first.
            let ids = ids(leaf);
            for (id, vertices) in ids.into_iter().zip(vertices) {
                *vertices = connectivity.vertices(if id == VACANT { ids[0] } else { id });
            }
        }
        for (leaf, vertices) in leaves.chunks_exact_mut(stride).zip(&vertices) {
            for (corner, [x, y, z]) in leaf.as_chunks_mut().0.iter_mut().enumerate().take(3) {
                for (lane, vertices) in vertices.iter().enumerate() {
                    (x.0[lane], y.0[lane], z.0[lane]) = positions[vertices[corner] as usize].into();
                }
            }
        }
        for leaf in leaves.chunks_exact_mut(stride) {
            let plain = leaf.first_chunk().and_then(bounds_if_plainly_sound);
            let count = ids(leaf).into_iter().filter(|&id| id != VACANT).count();
            (count..WIDTH).for_each(|lane| blank(kind, leaf, lane));
            bounds.push(plain.unwrap_or_else(|| {
                skipped += skip_unsound(kind, leaf, count);
                boxes(leaf).bounds()
            }));
        }
    }
    (bounds, skipped)
}

#[inline]
fn blank(kind: Kind, leaf: &mut [Row], lane: usize) {
    leaf[..3 * kind.corners()].iter_mut().for_each(|row| row.0[lane] = f32::NAN);
}

/// Returns how many of the first `count` primitives it has blanked.
#[inline]
fn skip_unsound(kind: Kind, leaf: &mut [Row], count: usize) -> u32 {
    let mut skipped = 0;
    for lane in 0..count {
        if !kind.is_sound(corners(kind, leaf, lane)) {
            blank(kind, leaf, lane);
            skipped += 1;
        }
    }
    skipped
}

/// The box of eight triangles, if each is finite and has an area that f32 cannot mistake for none, as nearly all do.
#[inline]
fn bounds_if_plainly_sound(rows: &[Row; 9]) -> Option<Aabb> {
    let have_area = |half: usize| {
        let side = |row: usize| rows[row].half(half) - rows[row % 3].half(half);
        let ([ax, ay, az], [bx, by, bz]) = ([side(3), side(4), side(5)], [side(6), side(7), side(8)]);
        let area = (ay * bz - az * by).abs() + (az * bx - ax * bz).abs() + (ax * by - ay * bx).abs();
        let terms = (ax.abs() + ay.abs() + az.abs()) * (bx.abs() + by.abs() + bz.abs());
        area.cmpgt(terms * 1e-4 + 1e-30)
    };
    let span = |axis: usize| {
        let [a, b, c] = [rows[axis], rows[axis + 3], rows[axis + 6]];
        let [a, b, c, d, e, f] = [a.half(0), a.half(1), b.half(0), b.half(1), c.half(0), c.half(1)];
        (a.min(b).min(c.min(d)).min(e.min(f)).min_element(), a.max(b).max(c.max(d)).max(e.max(f)).max_element())
    };
    let (x, y, z) = (span(0), span(1), span(2));
    (have_area(0) & have_area(1)).all().then_some(Aabb { min: Vec3::new(x.0, y.0, z.0), max: Vec3::new(x.1, y.1, z.1) })
}
