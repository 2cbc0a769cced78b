//! Which of a ray's crossings is drawn in front, once draw order has had its say.

use std::cmp::Reverse;

use super::candidate::Candidate;
use super::ray::{Contact, RayRule};
use crate::pace::Pace;
use crate::scene::bounds_of;

/// A transform that was composed in f32, and its product with a vertex, are off by up to this many of f32's epsilons.
const PLACEMENT_EPSILONS: f64 = 4.0;

/// A ray that grazes two surfaces meets them far apart, but is taken to slide at most the inverse of this times their gap.
const LEAST_FACING: f64 = 1e-3;

pub(crate) type CandidateContact<'a> = (Candidate<'a>, Contact);

/// How far along a ray a crossing may be from where it was meant to be, because its object was placed in f32.
fn play((candidate, contact): &CandidateContact<'_>, rule: &RayRule<'_>) -> f64 {
    let (transform, extent) = (&candidate.placed.transform, bounds_of(candidate.corners).magnitude());
    let (normal, linear) = (candidate.normal(contact.spot).unwrap_or(rule.ray.direction), transform.linear.as_dmat3());
    let stretch = (0..3).map(|axis| linear.col(axis).length() * extent[axis]).sum::<f64>();
    // A translation that f32 cannot hold was not rounded to it.
    let was_rounded = transform.translation.as_vec3().as_dvec3() == transform.translation;
    let shift = if was_rounded { normal.abs().dot(transform.translation.abs()) } else { 0.0 };
    let facing = normal.dot(rule.ray.direction).abs().max(LEAST_FACING);
    PLACEMENT_EPSILONS * f64::from(f32::EPSILON) * (stretch + shift) / facing + contact.tolerance
}

/// Whether the first is drawn over the second, which is no farther: it coincides with it, and is later in the draw order.
pub(super) fn lies_over(upper: &CandidateContact<'_>, lower: &CandidateContact<'_>, rule: &RayRule<'_>) -> bool {
    let (own, other) = (upper.0.placed.object, lower.0.placed.object);
    own.level() == other.level()
        && own.draw_order() > other.draw_order()
        && upper.1.distance - lower.1.distance <= play(upper, rule) + play(lower, rule)
}

/// Takes crossings from the nearest on, and returns them from the front on.
pub(super) async fn from_the_front<'a>(
    all: Vec<CandidateContact<'a>>,
    rule: &RayRule<'_>,
    pace: &Pace,
) -> Vec<CandidateContact<'a>> {
    let mut places: Vec<usize> = (0..all.len()).collect();
    pace.sort(&mut places, |&a, &b| {
        all[b].0.placed.object.level().cmp(&all[a].0.placed.object.level()).then(a.cmp(&b))
    })
    .await;
    let mut ordered: Vec<usize> =
        places.iter().copied().filter(|&place| all[place].0.placed.object.is_ordered()).collect();
    let (mut is_taken, mut sorted) = (vec![false; all.len()], Vec::with_capacity(all.len()));
    for nearest in places {
        if is_taken[nearest] {
            continue;
        }
        let mut together: Vec<usize> =
            ordered.extract_if(.., |&mut other| lies_over(&all[other], &all[nearest], rule)).collect();
        together.sort_by_key(|&place| Reverse(all[place].0.placed.object.draw_order()));
        for place in together.into_iter().chain([nearest]) {
            sorted.extend((!std::mem::replace(&mut is_taken[place], true)).then_some(all[place]));
        }
        pace.spend(50 + 60 * ordered.len()).await;
    }
    sorted
}
