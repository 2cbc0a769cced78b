//! Cuts a set of boxes in two where the surface area heuristic is least, with the bins of Wald (2007).
//!
//! A ray meets a box about as often as its area is large, so a cut costs each side's area times its leaves. Boxes are
//! binned by the three coordinates of their centres, and by their size: no plane parts a wall from the things before it.

use glam::{BVec4A, Vec3A, Vec3Swizzles, Vec4};

use super::WIDTH;
use crate::math::Aabb;

/// Up to this many boxes, a cut may move a little to save a leaf. Above it, few leaves are at stake.
const MOST_TO_ALIGN: usize = 32 * WIDTH;

/// A box to be placed in a tree.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounded {
    /// Its w holds the bits of the id.
    min: Vec4,
    /// Its w holds the longest side.
    max: Vec4,
}

impl Bounded {
    /// A box that is not finite counts as the origin. The build only chooses an order, so that does no harm.
    #[inline]
    pub fn new(id: u32, bounds: Aabb) -> Self {
        // At an eighth of the size, no sum or difference of two centres overflows.
        let (min, max) = (Vec3A::from(bounds.min) * 0.125, Vec3A::from(bounds.max) * 0.125);
        let (min, max) = if (max - min).is_finite() { (min, max) } else { (Vec3A::ZERO, Vec3A::ZERO) };
        Self { min: min.extend(f32::from_bits(id)), max: max.extend((max - min).max_element()) }
    }

    #[inline]
    pub(super) fn id(&self) -> u32 {
        self.min.w.to_bits()
    }

    /// Twice the centre, and the size.
    #[inline(always)]
    fn keys(&self) -> Vec4 {
        Vec4::select(BVec4A::new(true, true, true, false), self.min, Vec4::ZERO) + self.max
    }
}

/// The least and the greatest of some vectors.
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
        Vec3A::from_vec4(Vec4::select(BVec4A::new(true, true, true, false), self.max - self.min, Vec4::ZERO))
    }

    /// Half the surface area, in a unit that keeps it within f32's range. The margin ranks boxes that have none.
    #[inline(always)]
    fn area(&self, scale: f32) -> f32 {
        let sides = self.sides() * scale + 1.0 / 1024.0;
        sides.dot(sides.yzx())
    }
}

/// Some boxes, with what is needed to cut them.
pub(super) struct Cluster<'a> {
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

/// The first `count` items in the order of one key, and the rest.
#[derive(Clone, Copy)]
struct Cut {
    key: usize,
    count: usize,
    sides: [Extent; 2],
}

impl<'a> Cluster<'a> {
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

    /// Cuts more than a leaf's worth of boxes into two clusters, neither of more than `most`.
    pub fn split(mut self, most: usize) -> [Self; 2] {
        let cut = match self.items.len() {
            ..=64 => self.cut_at_best_bin::<8>(most),
            65..=1024 => self.cut_at_best_bin::<16>(most),
            _ => self.cut_at_best_bin::<32>(most),
        };
        let Cut { count, sides, .. } = match cut {
            Some(cut) => self.align(cut),
            None => self.cut_in_half(),
        };
        let (low, high) = self.items.split_at_mut(count);
        [Self { items: low, extent: sides[0] }, Self { items: high, extent: sides[1] }]
    }

    /// `None` if the boxes coincide, or every cut leaves a side with more than `most`.
    fn cut_at_best_bin<const BINS: usize>(&mut self, most: usize) -> Option<Cut> {
        let Span { min: least, max: greatest } = self.extent.keys;
        let per_unit = (BINS as f32 - 0.5) / (greatest - least).max(Vec4::splat(BINS as f32 * f32::MIN_POSITIVE));
        // Adding 2²³ leaves a whole number in the lowest bits, which is quicker than a cast.
        let bins_of = |item: &Bounded| {
            let places = (item.keys() - least) * per_unit - 0.25 + (1.5 * 8_388_608.0);
            places.to_array().map(|place| place.to_bits() as usize % BINS)
        };
        let (mut spans, mut counts) = ([[Span::EMPTY; BINS]; 4], [[0_u32; BINS]; 4]);
        for item in &*self.items {
            for (key, bin) in bins_of(item).into_iter().enumerate() {
                spans[key][bin].grow(item.min, item.max);
                counts[key][bin] += 1;
            }
        }

        let (total, scale, mut best) = (self.items.len(), self.scale(), (f32::MAX, 0, 0));
        for key in 0..4 {
            let (mut span, mut count, mut costs_above) = (Span::EMPTY, 0, [0.0; BINS]);
            for bin in (1..BINS).rev() {
                span.grow(spans[key][bin].min, spans[key][bin].max);
                count += counts[key][bin] as usize;
                costs_above[bin] = cost(span, count, scale);
            }
            (span, count) = (Span::EMPTY, 0);
            for bin in 1..BINS {
                span.grow(spans[key][bin - 1].min, spans[key][bin - 1].max);
                count += counts[key][bin - 1] as usize;
                let cost = cost(span, count, scale) + costs_above[bin];
                let is_better = (count.max(total - count) <= most.min(total - 1)) & (cost < best.0);
                best = std::hint::select_unpredictable(is_better, (cost, key, bin), best);
            }
        }
        let (_, key, bin) = Some(best).filter(|best| best.2 > 0)?;

        let mut count = 0;
        for index in 0..total {
            let is_low = bins_of(&self.items[index])[key] < bin;
            self.items.swap(count, index);
            count += usize::from(is_low);
        }
        Some(self.measure(key, count))
    }

    /// Where both sides end in a leaf that is far from full, moves a few boxes across if that is cheaper.
    fn align(&mut self, cut: Cut) -> Cut {
        let total = self.items.len();
        let (low, high) = (cut.count % WIDTH, (total - cut.count) % WIDTH);
        if total > MOST_TO_ALIGN || low == 0 || high == 0 || low + high > WIDTH {
            return cut;
        }
        let gives_low = cut.count > WIDTH && (low <= high || total - cut.count < WIDTH);
        let (giver, count) =
            if gives_low { (0..cut.count, cut.count - low) } else { (cut.count..total, cut.count + high) };
        select(&mut self.items[giver.clone()], cut.key, count - giver.start);
        let (aligned, scale) = (self.measure(cut.key, count), self.scale());
        let cost = |Cut { count, sides, .. }| {
            cost(sides[0].bounds, count, scale) + cost(sides[1].bounds, total - count, scale)
        };
        if cost(aligned) <= cost(cut) { aligned } else { cut }
    }

    /// Gives each side half the leaves, along the longest axis.
    fn cut_in_half(&mut self) -> Cut {
        let (key, count) = (self.extent.keys.sides().max_position(), self.items.len().div_ceil(WIDTH) / 2 * WIDTH);
        select(self.items, key, count);
        self.measure(key, count)
    }

    fn measure(&self, key: usize, count: usize) -> Cut {
        Cut { key, count, sides: [Extent::of(&self.items[..count]), Extent::of(&self.items[count..])] }
    }
}

/// A leaf is tested whole, so one that is half empty costs as much as a full one.
#[inline(always)]
fn cost(bounds: Span, count: usize, scale: f32) -> f32 {
    bounds.area(scale) * count.div_ceil(WIDTH) as u32 as f32
}

/// Moves the `count` least items by one key to the front.
fn select(items: &mut [Bounded], key: usize, count: usize) {
    items.select_nth_unstable_by(count, |a, b| a.keys()[key].total_cmp(&b.keys()[key]));
}
