//! Rays against boxes, as in Kay and Kajiya (1986): one ray and eight boxes, or eight rays and one box.

use glam::Vec3A;

use super::local_ray::LocalRay;
use crate::bvh::{Boxes, WIDTH};
use crate::cull::lanes;
use crate::math::ROUNDING_32;
use crate::simd::Lanes;

/// A ray's origin for entering a box and for leaving it, padded so that it enters early and leaves late, and then its
/// slopes for the same two.
type Rows = [Vec3A; 4];

#[inline(always)]
fn rows(ray: &LocalRay) -> Rows {
    let slopes = ray.heading.slopes;
    let ahead = ray.pad().copysign(slopes);
    // A depth is off by at most 4u of itself, and shrinking it costs one more: `ROUNDING_32` is 16u.
    [ray.origin + ahead, ray.origin - ahead, slopes * (1.0 - ROUNDING_32), slopes]
}

/// How rays cross boxes on one axis. Each pair is for entering a box and for leaving it.
struct Slab<L> {
    sides: [usize; 2],
    origins: [L; 2],
    slopes: [L; 2],
}

impl<L: Lanes> Slab<L> {
    #[inline(always)]
    fn new(rows: &Rows, axis: usize) -> Self {
        let backwards = 3 * usize::from(rows[3][axis].is_sign_negative());
        Self {
            sides: [axis + backwards, axis + 3 - backwards],
            origins: [L::splat(rows[0][axis]), L::splat(rows[1][axis])],
            slopes: [L::splat(rows[2][axis]), L::splat(rows[3][axis])],
        }
    }

    #[inline(always)]
    fn depth(&self, boxes: &Boxes, lane: Option<usize>, end: usize) -> L {
        let sides = &boxes.sides[self.sides[end]];
        let sides = if let Some(lane) = lane { L::splat(sides[lane]) } else { L::load(sides) };
        sides.sub(self.origins[end]).mul(self.slopes[end])
    }
}

pub(super) struct Slabs<L>([Slab<L>; 3]);

impl<L: Lanes> Slabs<L> {
    #[inline(always)]
    pub fn new(ray: &LocalRay) -> Self {
        Self::of(&rows(ray))
    }

    #[inline(always)]
    fn of(rows: &Rows) -> Self {
        let rows = std::hint::black_box(rows);
        Self([Slab::new(rows, 0), Slab::new(rows, 1), Slab::new(rows, 2)])
    }

    /// The boxes that the ray enters before the depth `limit`, and the depth at which it enters each.
    #[inline(always)]
    pub fn enter(&self, boxes: &Boxes, limit: f32) -> (u32, [f32; WIDTH]) {
        self.test(boxes, None, L::splat(limit))
    }

    #[inline(always)]
    fn test(&self, boxes: &Boxes, lane: Option<usize>, limit: L) -> (u32, [f32; WIDTH]) {
        let [x, y, z] = &self.0;
        let entry =
            x.depth(boxes, lane, 0).later(y.depth(boxes, lane, 0)).later(z.depth(boxes, lane, 0).later(L::splat(0.0)));
        let exit =
            x.depth(boxes, lane, 1).sooner(y.depth(boxes, lane, 1)).sooner(z.depth(boxes, lane, 1).sooner(limit));
        (entry.at_most(exit), entry.to_array())
    }
}

pub(super) struct PacketSlabs<L> {
    /// It enters no later than any of the rays, and leaves no sooner.
    pub beam: Slabs<L>,
    each: Slabs<L>,
}

impl<L: Lanes> PacketSlabs<L> {
    /// For the rays with a bit in `active`. `None` unless they all run the same way on each axis.
    #[inline(always)]
    pub fn new(rays: &[LocalRay; WIDTH], active: u8) -> Option<Self> {
        let first = rows(&rays[active.trailing_zeros() as usize % WIDTH]);
        let (mut least, mut greatest, mut columns) = (first, first, [[[0.0; WIDTH]; 3]; 4]);
        for ray in lanes(active) {
            for (row, values) in rows(&rays[ray]).into_iter().enumerate() {
                (least[row], greatest[row]) = (least[row].min(values), greatest[row].max(values));
                (columns[row][0][ray], columns[row][1][ray], columns[row][2][ray]) = values.into();
            }
        }
        let forwards = least[3].cmpgt(Vec3A::ZERO);
        if !(forwards | greatest[3].cmplt(Vec3A::ZERO)).all() {
            return None;
        }
        let most_forward = |row: usize| Vec3A::select(forwards, greatest[row], least[row]);
        let least_forward = |row: usize| Vec3A::select(forwards, least[row], greatest[row]);
        let beam = Slabs::of(&[most_forward(0), least_forward(1), least_forward(2), most_forward(3)]);
        let mut each = Slabs::of(&first);
        for (axis, slab) in each.0.iter_mut().enumerate() {
            slab.origins = [L::load(&columns[0][axis]), L::load(&columns[1][axis])];
            slab.slopes = [L::load(&columns[2][axis]), L::load(&columns[3][axis])];
        }
        Some(Self { beam, each })
    }

    /// The rays that enter the box in a lane before their limits, and the depth at which each does.
    #[inline(always)]
    pub fn enter(&self, boxes: &Boxes, lane: usize, limits: L) -> (u32, [f32; WIDTH]) {
        self.each.test(boxes, Some(lane), limits)
    }
}
