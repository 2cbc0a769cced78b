//! Cuts a set of boxes in two where the surface area heuristic is least, with the bins of Wald (2007).
//!
//! A ray meets a box about as often as its area is large, so a cut costs each side's area times its leaves.

use glam::{Mat3A, Vec3A, Vec3Swizzles, Vec4};

use super::WIDTH;
use crate::math::Aabb;

/// Up to this many boxes, a cut may move a little to save a leaf. Above it, few leaves are at stake.
const MOST_TO_ALIGN: usize = 32 * WIDTH;

/// Added to each side of a box of unit size, so that boxes with no area still rank by their length.
const MARGIN: f32 = 1.0 / 1024.0;

/// A box to be placed in a tree.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounded {
    /// Its w holds the bits of the id.
    min: Vec4,
    /// Its w is 1. A sum of the two is then no denormal, which would be slow to multiply.
    max: Vec4,
}

impl Bounded {
    /// A box that is not finite counts as the origin. The build only chooses an order, so that does no harm.
    #[inline]
    pub fn new(id: u32, bounds: Aabb) -> Self {
        // At an eighth of the size, no sum or difference of two keys overflows.
        let (min, max) = (Vec3A::from(bounds.min) * 0.125, Vec3A::from(bounds.max) * 0.125);
        let (min, max) = if (max - min).is_finite() { (min, max) } else { (Vec3A::ZERO, Vec3A::ZERO) };
        Self { min: min.extend(f32::from_bits(id)), max: max.extend(1.0) }
    }

    #[inline]
    pub(super) fn id(&self) -> u32 {
        self.min.w.to_bits()
    }

    /// Twice the centre.
    #[inline(always)]
    fn keys(&self) -> Vec4 {
        self.min + self.max
    }

    #[inline(always)]
    fn key(&self, axis: usize) -> f32 {
        self.min.as_ref()[axis] + self.max.as_ref()[axis]
    }
}

/// The least and the greatest of some points. Their w means nothing.
#[derive(Clone, Copy, Debug)]
struct Span {
    min: Vec4,
    max: Vec4,
}

impl Span {
    const EMPTY: Self = Self { min: Vec4::MAX, max: Vec4::MIN };

    #[inline(always)]
    fn grow(&mut self, min: Vec4, max: Vec4) {
        (self.min, self.max) = (self.min.min(min), self.max.max(max));
    }

    #[inline(always)]
    fn sides(&self) -> Vec3A {
        Vec3A::from_vec4(self.max - self.min)
    }

    /// Half the surface area, at a scale that keeps it within f32's range.
    #[inline(always)]
    fn area(&self, scale: f32) -> f32 {
        let sides = self.sides() * scale + MARGIN;
        sides.dot(sides.yzx())
    }
}

/// The boxes whose keys lie in one interval, for each of the three axes.
#[derive(Clone, Copy)]
struct Bin {
    bounds: [Span; 3],
    counts: [i32; 4],
}

impl Bin {
    const EMPTY: Self = Self { bounds: [Span::EMPTY; 3], counts: [0; 4] };

    #[inline(always)]
    fn absorb(&mut self, other: &Self) {
        self.bounds.iter_mut().zip(&other.bounds).for_each(|(own, other)| own.grow(other.min, other.max));
        self.counts.iter_mut().zip(other.counts).for_each(|(own, other)| *own += other);
    }

    /// Area times leaves, for a leaf that is half empty costs as much as a full one. NaN on an axis with no boxes.
    #[inline(always)]
    fn costs(&self, scale: f32) -> Vec3A {
        let sides =
            Mat3A::from_cols(self.bounds[0].sides(), self.bounds[1].sides(), self.bounds[2].sides()).transpose();
        let (x, y, z) = (sides.x_axis * scale + MARGIN, sides.y_axis * scale + MARGIN, sides.z_axis * scale + MARGIN);
        let leaves = |axis: usize| ((self.counts[axis] + WIDTH as i32 - 1) >> WIDTH.ilog2()) as f32;
        (x * (y + z) + y * z) * Vec3A::from_vec4(Vec4::new(leaves(0), leaves(1), leaves(2), leaves(3)))
    }
}

/// Some boxes, with what is needed to cut them.
pub(super) struct Subset<'a> {
    pub items: &'a mut [Bounded],
    extent: Extent,
}

#[derive(Clone, Copy)]
struct Extent {
    bounds: Span,
    keys: Span,
}

impl Extent {
    #[inline]
    fn of(items: &[Bounded]) -> Self {
        let (mut bounds, mut keys) = (Span::EMPTY, Span::EMPTY);
        for item in items {
            bounds.grow(item.min, item.max);
            keys.grow(item.keys(), item.keys());
        }
        Self { bounds, keys }
    }
}

/// The first `count` items along an axis, and the rest.
#[derive(Clone, Copy)]
struct Cut {
    axis: usize,
    count: usize,
    sides: [Extent; 2],
}

impl<'a> Subset<'a> {
    pub fn new(items: &'a mut [Bounded]) -> Self {
        Self { extent: Extent::of(items), items }
    }

    /// The factor that brings it to unit size.
    pub fn scale(&self) -> f32 {
        1.0 / self.extent.bounds.sides().max_element().max(f32::MIN_POSITIVE)
    }

    pub fn area(&self, scale: f32) -> f32 {
        self.extent.bounds.area(scale)
    }

    /// Cuts more than a leaf's worth of boxes into two subsets, neither of more than `most`.
    pub fn split(mut self, most: usize) -> [Self; 2] {
        let (axis, key) = match self.items.len() {
            ..=64 => self.best_plane::<8>(),
            65..=1024 => self.best_plane::<16>(),
            _ => self.best_plane::<32>(),
        };
        let count = partition(self.items, axis, key);
        let is_usable = count.max(self.items.len() - count) <= most.min(self.items.len() - 1);
        let Cut { count, sides, .. } = if is_usable { self.align(self.measure(axis, count)) } else { self.halve() };
        let (low, high) = self.items.split_at_mut(count);
        [Self { items: low, extent: sides[0] }, Self { items: high, extent: sides[1] }]
    }

    /// The axis and the key of the cheapest cut between two bins. If the boxes coincide, it leaves one side empty.
    fn best_plane<const BINS: usize>(&self) -> (usize, f32) {
        let width = (self.extent.keys.sides() / (BINS as f32 - 1.0)).max(Vec3A::splat(f32::MIN_POSITIVE));
        let (least, per_width) = (Vec3A::from_vec4(self.extent.keys.min), 1.0 / width);
        let mut bins = [Bin::EMPTY; BINS];
        for item in &*self.items {
            // Adding 2²³ leaves the nearest whole number in the lowest bits, which is quicker than a cast.
            let places = (Vec3A::from_vec4(item.keys()) - least) * per_width + 8_388_608.0;
            for (axis, place) in places.to_array().into_iter().enumerate() {
                let bin = &mut bins[place.to_bits() as usize % BINS];
                bin.bounds[axis].grow(item.min, item.max);
                bin.counts[axis] += 1;
            }
        }

        let (scale, mut above, mut costs_above) = (self.scale(), Bin::EMPTY, [Vec3A::ZERO; BINS]);
        for bin in (1..BINS).rev() {
            above.absorb(&bins[bin]);
            costs_above[bin] = above.costs(scale);
        }
        let (mut below, mut best_costs, mut best_places) = (Bin::EMPTY, Vec3A::MAX, Vec3A::ZERO);
        for bin in 1..BINS {
            below.absorb(&bins[bin - 1]);
            let costs = below.costs(scale) + costs_above[bin];
            let is_better = costs.cmplt(best_costs);
            best_costs = Vec3A::select(is_better, costs, best_costs);
            best_places = Vec3A::select(is_better, Vec3A::splat(bin as f32 - 0.5), best_places);
        }
        let axis = best_costs.min_position();
        (axis, (least + best_places * width).to_array()[axis])
    }

    /// Where both sides end in a leaf that is far from full, moves a few boxes across if that is cheaper.
    fn align(&mut self, cut: Cut) -> Cut {
        let total = self.items.len();
        let (low, high) = (cut.count % WIDTH, (total - cut.count) % WIDTH);
        if total > MOST_TO_ALIGN || low == 0 || high == 0 || low + high > WIDTH {
            return cut;
        }
        let low_gives = cut.count > WIDTH && (low <= high || total - cut.count < WIDTH);
        let (giver, count) =
            if low_gives { (0..cut.count, cut.count - low) } else { (cut.count..total, cut.count + high) };
        select(&mut self.items[giver.clone()], cut.axis, count - giver.start);
        let (aligned, scale) = (self.measure(cut.axis, count), self.scale());
        let cost = |Cut { count, sides: [low, high], .. }| {
            low.bounds.area(scale) * count.div_ceil(WIDTH) as f32
                + high.bounds.area(scale) * (total - count).div_ceil(WIDTH) as f32
        };
        if cost(aligned) <= cost(cut) { aligned } else { cut }
    }

    /// Gives each side half the leaves, along the longest axis.
    fn halve(&mut self) -> Cut {
        let (axis, count) = (self.extent.keys.sides().max_position(), self.items.len().div_ceil(WIDTH) / 2 * WIDTH);
        select(self.items, axis, count);
        self.measure(axis, count)
    }

    fn measure(&self, axis: usize, count: usize) -> Cut {
        Cut { axis, count, sides: [Extent::of(&self.items[..count]), Extent::of(&self.items[count..])] }
    }
}

/// Moves the items below a key to the front, and returns their number. It has no branch to mispredict.
fn partition(items: &mut [Bounded], axis: usize, key: f32) -> usize {
    let mut count = 0;
    for index in 0..items.len() {
        let is_below = items[index].key(axis) < key;
        let Bounded { min, max } = items[index];
        items[index] = items[count];
        items[count] = Bounded { min, max };
        count += usize::from(is_below);
    }
    count
}

/// Moves the `count` least items along an axis to the front.
fn select(items: &mut [Bounded], axis: usize, count: usize) {
    items.select_nth_unstable_by(count, |a, b| a.key(axis).total_cmp(&b.key(axis)));
}
