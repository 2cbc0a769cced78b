//! Answers in the one form that every contestant can give, and their comparison.

use std::collections::BTreeSet;

use crate::{Hit, Selection};

/// Ray casters that are not watertight lose a ray now and then, and all may differ on a graze.
const ANSWERS_PER_DIFFERENCE: usize = 500;

#[derive(Clone, Copy, Debug)]
pub struct Found {
    pub object: u32,
    /// Or [`Self::UNKNOWN`].
    pub primitive: u32,
    pub distance: f32,
}

impl Found {
    pub const UNKNOWN: u32 = u32::MAX;
}

impl From<Hit> for Found {
    /// An object's tag is its index or, with host instances, that of the first of them.
    #[inline]
    fn from(hit: Hit) -> Self {
        // Keep the optimiser from skipping the fields of the hit that are not compared.
        let hit = std::hint::black_box(&hit);
        let object = hit.tag as u32 + hit.target.instance().unwrap_or(0);
        Self { object, primitive: hit.primitive.index(), distance: hit.distance as f32 }
    }
}

fn agree(a: Option<Found>, b: Option<Found>, slack: f32) -> bool {
    let (Some(a), Some(b)) = (a, b) else { return a.is_none() && b.is_none() };
    // On one primitive, a grazing ray's distance may differ a lot. Two primitives must be a near tie.
    let is_same = a.object == b.object && (a.primitive == b.primitive || a.primitive == Found::UNKNOWN);
    let tolerance = if is_same { 1e-3 } else { 1e-5 };
    (a.distance - b.distance).abs() <= (tolerance * b.distance).max(slack)
}

/// Says how the answers differ, if rounding cannot explain it. Any two distances may differ by `slack`.
pub fn compare_hits(given: &[Option<Found>], expected: &[Option<Found>], slack: f32) -> Result<(), String> {
    let count = expected.len();
    if given.len() != count {
        return Err(format!("{} answers to {count} rays", given.len()));
    }
    let differing: Vec<usize> = (0..count).filter(|&ray| !agree(given[ray], expected[ray], slack)).collect();
    if differing.len() <= count / ANSWERS_PER_DIFFERENCE {
        return Ok(());
    }
    let (given, expected) = (given[differing[0]], expected[differing[0]]);
    Err(format!("{} of {count} answers differ, such as {given:?} against {expected:?}", differing.len()))
}

/// Says how the selections differ, if rounding at the region's border cannot explain it.
pub fn compare_selections(given: &Selection, expected: &Selection) -> Result<(), String> {
    let [given, expected] = [given, expected].map(|selection| {
        selection.targets.iter().map(|selected| (selected.tag, selected.part_tag)).collect::<BTreeSet<_>>()
    });
    match given.symmetric_difference(&expected).count() {
        differing if differing <= expected.len() / ANSWERS_PER_DIFFERENCE => Ok(()),
        differing => Err(format!("{differing} targets differ, in a selection of {}", expected.len())),
    }
}
