//! Gathers a `Visible` selection from what is in front at each pixel.

use std::collections::{BTreeMap, BTreeSet};

use super::candidate::Candidate;
use super::order::CandidateContact;
use super::pixel::PixelRule;
use super::pixels::Picture;
use crate::hit::{Selected, Selection};
use crate::id::Target;

#[derive(Debug)]
pub(crate) struct VisibleSet {
    with_primitives: bool,
    targets: BTreeMap<Target, (Selected, BTreeSet<u32>)>,
}

impl VisibleSet {
    pub fn new(with_primitives: bool) -> Self {
        Self { with_primitives, targets: BTreeMap::new() }
    }

    pub fn add(&mut self, Candidate { placed, primitive, .. }: &Candidate<'_>) {
        let target = placed.target(placed.part_of(*primitive));
        let seen = self.targets.entry(target).or_insert_with(|| (placed.selected(target, Vec::new()), BTreeSet::new()));
        seen.1.extend(self.with_primitives.then_some(*primitive));
    }

    pub fn merge(mut self, other: Self) -> Self {
        for (target, (selected, primitives)) in other.targets {
            self.targets.entry(target).or_insert((selected, BTreeSet::new())).1.extend(primitives);
        }
        self
    }
}

impl Picture for VisibleSet {
    type Output = Selection;

    fn keep(&mut self, _: &PixelRule<'_>, (candidate, _): &CandidateContact<'_>) {
        self.add(candidate);
    }

    fn finish(&mut self) -> Selection {
        let listed = |(selected, primitives): (_, BTreeSet<u32>)| Selected {
            primitives: Vec::from_iter(primitives),
            ..selected
        };
        Selection { targets: std::mem::take(&mut self.targets).into_values().map(listed).collect() }
    }
}
