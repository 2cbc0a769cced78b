//! Cuts the boxes of long, slanted triangles into fragments before a tree is built, after Karras and Aila (2013).
//!
//! The box of such a triangle is nearly all air, and rays pay for that. The triangle itself stays whole: it stands in
//! the leaf of each of its fragments.

use glam::{DVec3, Vec3A, Vec3Swizzles};

use super::{Corners, Kind, bounds_of};
use crate::bvh::WIDTH;
use crate::math::{Aabb, ROUNDING_64};
use crate::parallel;

/// A fragment must spare rays this many times the area that the mean triangle's box cannot do without.
const LEAST_GAIN: f32 = 16.0;

/// Nothing is cut unless that spares this share of the area that all boxes cannot do without.
const LEAST_SPARED: f64 = 0.5;

/// The triangles that stand for all.
const SAMPLE: usize = 4096;

/// The triangles that one thread takes at a time.
const TRIANGLES_A_TASK: usize = 1 << 12;

/// Meshes this large are left whole, so that positions stay within the limit for parts.
const MOST_TRIANGLES: usize = 1 << 26;

/// A box around a part of a triangle. Some of the triangle lies in it, unless that is skipped and the box empty.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fragment {
    pub triangle: u32,
    pub bounds: Aabb,
}

/// A fragment for each triangle that stays whole, and several for each other. `None` if all stay whole.
///
/// There are at most twice as many fragments as triangles.
pub(super) fn fragments(count: usize, corners: impl Fn(usize) -> Corners + Sync) -> Option<Vec<Fragment>> {
    if count <= WIDTH || count > MOST_TRIANGLES {
        return None;
    }
    // The largest few are left out of the mean, so that a vast ground plane does not set it.
    let mut needed: Vec<f32> = (0..count).step_by((count / SAMPLE) | 1).map(|id| areas(corners(id)).needed).collect();
    needed.sort_unstable_by(f32::total_cmp);
    needed.truncate(needed.len() - needed.len() / 512);
    let needed = needed.iter().copied().map(f64::from).sum::<f64>() / needed.len() as f64;

    // In n fragments a box keeps an nth of its air, so the nth fragment gains about an n²th of it.
    let cuts = |air: f32, gain: f32| ((air / gain).sqrt() as usize).clamp(1, count + 2) - 1;
    let mut gain = (LEAST_GAIN * needed as f32).max(f32::MIN_POSITIVE);
    let airs = parallel::map(count, TRIANGLES_A_TASK, |id| areas(corners(id)).air);
    let airy: Vec<f32> = airs.iter().copied().filter(|&air| air >= 4.0 * gain).collect();
    let excess = |gain: f32| airy.iter().map(|&air| cuts(air, gain) as f64).sum::<f64>() / count as f64;
    while excess(gain) > 1.0 {
        gain *= excess(gain).max(1.25) as f32;
    }
    let spared: f64 = airy.iter().map(|&air| f64::from(air - air / (cuts(air, gain) + 1) as f32)).sum();
    if spared <= LEAST_SPARED * needed * count as f64 {
        return None;
    }

    let of_task = |task: usize| {
        let mut fragments = Vec::new();
        for (id, &air) in airs.iter().enumerate().skip(task * TRIANGLES_A_TASK).take(TRIANGLES_A_TASK) {
            let (corners, triangle) = (corners(id), id as u32);
            let bounds = if Kind::Triangle.is_sound(corners) { bounds_of(corners) } else { Aabb::EMPTY };
            match cuts(air, gain) {
                cuts @ 1.. if !bounds.is_empty() => {
                    cut(&corners.map(|corner| corner.as_dvec3()), cuts, Fragment { triangle, bounds }, &mut fragments);
                }
                _ => fragments.push(Fragment { triangle, bounds }),
            }
        }
        fragments
    };
    Some(parallel::map(count.div_ceil(TRIANGLES_A_TASK), 1, of_task).concat())
}

/// Half the surface area of a triangle's box, in two shares.
#[derive(Clone, Copy, Default)]
struct Areas {
    /// What any number of fragments would still have in sum.
    needed: f32,
    air: f32,
}

#[inline]
fn areas([a, b, c]: Corners) -> Areas {
    let (to_b, to_c) = (Vec3A::from(b - a), Vec3A::from(c - a));
    let sides = to_b.max(to_c).max(Vec3A::ZERO) - to_b.min(to_c).min(Vec3A::ZERO);
    let (whole, needed) = (sides.dot(sides.yzx()), to_b.cross(to_c).abs().element_sum());
    if (whole + needed).is_finite() { Areas { needed, air: whole - needed } } else { Areas::default() }
}

/// Cuts a convex part of a triangle so many times.
fn cut(polygon: &[DVec3], cuts: usize, whole: Fragment, fragments: &mut Vec<Fragment>) {
    let (min, max) = polygon.iter().fold((DVec3::MAX, DVec3::MIN), |(min, max), &at| (min.min(at), max.max(at)));
    let axis = (max - min).max_position();
    let (low, high) = (min[axis], max[axis]);
    // Neighbours are cut by the same planes, which the tree can then part them at. This one lies in the middle half.
    let step = ((high - low) / 2.0).log2().floor().exp2();
    let plane = (low.midpoint(high) / step).round() * step;
    if cuts == 0 || !(low < plane && plane < high) {
        // Each cut moves a corner off the triangle by a few roundings, and there are at most 64 above a fragment.
        let error = 64.0 * ROUNDING_64 * whole.bounds.magnitude();
        let bounds = Aabb::enclosing(min.midpoint(max), (max - min) / 2.0 + error).intersection(whole.bounds);
        return fragments.push(Fragment { bounds, ..whole });
    }
    let below = ((((plane - low) / (high - low) * (cuts + 1) as f64).round() as usize).clamp(1, cuts)) - 1;
    cut(&clip(polygon, |at| plane - at[axis]), below, whole, fragments);
    cut(&clip(polygon, |at| at[axis] - plane), cuts - 1 - below, whole, fragments);
}

/// The part of a polygon where `height` is not negative.
fn clip(polygon: &[DVec3], height: impl Fn(DVec3) -> f64) -> Vec<DVec3> {
    let mut kept = Vec::with_capacity(polygon.len() + 1);
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let (start, end) = (height(from), height(to));
        kept.extend((start >= 0.0).then_some(from));
        kept.extend((start.min(end) < 0.0 && start.max(end) > 0.0).then(|| from.lerp(to, start / (start - end))));
    }
    kept
}
