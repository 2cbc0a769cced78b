//! Turns evidence into a selection.

use std::collections::BTreeMap;
use std::ops::Range;

use super::candidate::Placed;
use super::region::{Evidence, Region};
use crate::hit::{Selected, Selection};
use crate::id::Target;
use crate::scene::Shape;

/// Gathers a `Touching` or `Inside` selection, one placed object after another.
#[derive(Debug)]
pub(crate) struct SelectionBuilder<'r> {
    region: &'r Region,
    /// For the current object: at 0 what is known of the object itself, and at `part + 1` of each part.
    known: Vec<Evidence>,
    /// The places in `known` that hold anything.
    noted: Vec<u32>,
    /// The place and the index of each primitive that touches, if they were asked for.
    primitives: Vec<(u32, u32)>,
    selected: Vec<Selected>,
}

impl<'r> SelectionBuilder<'r> {
    pub fn new(region: &'r Region) -> Self {
        Self { region, known: vec![Evidence::NONE], noted: Vec::new(), primitives: Vec::new(), selected: Vec::new() }
    }

    /// Makes room for about this many targets.
    pub fn expect(&mut self, targets: usize) {
        self.selected.reserve(targets);
    }

    /// Whether it matters which of an object's primitives a fact comes from.
    #[inline]
    pub fn is_detailed(&self, placed: &Placed<'_>) -> bool {
        self.region.with_primitives || placed.mesh.mesh.parts.is_some()
    }

    /// The facts that are still worth looking for in the current object.
    #[inline]
    pub fn wanted(&self, placed: &Placed<'_>) -> Evidence {
        self.region.wanted(if self.is_detailed(placed) { Evidence::NONE } else { self.known[0] })
    }

    #[inline]
    pub fn note(&mut self, placed: &Placed<'_>, primitive: u32, evidence: Evidence) {
        let place = placed.part_of(primitive).map_or(0, |part| part + 1);
        if self.known.len() <= place as usize {
            self.known.resize(placed.mesh.mesh.part_count() as usize + 1, Evidence::NONE);
        }
        let known = &mut self.known[place as usize];
        if *known == Evidence::NONE && evidence != Evidence::NONE {
            self.noted.push(place);
        }
        *known |= evidence;
        if self.region.with_primitives && evidence.has(Evidence::TOUCHES) {
            self.primitives.push((place, primitive));
        }
    }

    /// Notes the same of every sound primitive in a range of tree positions, which holds at least one.
    #[inline]
    pub fn note_range(&mut self, placed: &Placed<'_>, shape: &Shape, positions: Range<usize>, evidence: Evidence) {
        if !self.is_detailed(placed) {
            return self.note(placed, 0, evidence);
        }
        shape.primitives_at(positions).for_each(|primitive| self.note(placed, primitive, evidence));
    }

    /// Ends the current object.
    #[inline]
    pub fn close(&mut self, placed: &Placed<'_>) {
        self.primitives.sort_unstable();
        self.primitives.dedup();
        for place in self.noted.drain(..) {
            if self.region.selects(std::mem::take(&mut self.known[place as usize]))
                && let Some(target) = placed.accept(place.checked_sub(1), &self.region.frustum.filter)
            {
                let own = self.primitives[self.primitives.partition_point(|entry| entry.0 < place)..].iter();
                let primitives = own.take_while(|entry| entry.0 == place).map(|entry| entry.1).collect();
                self.selected.push(placed.selected(target, primitives));
            }
        }
        self.primitives.clear();
    }

    pub fn finish(mut self) -> Selection {
        self.selected.sort_unstable_by_key(|selected| selected.target);
        Selection { targets: self.selected }
    }
}

/// Gathers a `Visible` selection from the nearest hit of each pixel.
#[derive(Debug, Default)]
pub(crate) struct VisibleSet(BTreeMap<Target, Selected>);

impl VisibleSet {
    pub fn add(&mut self, placed: &Placed<'_>, target: Target) {
        self.0.entry(target).or_insert_with(|| placed.selected(target, Vec::new()));
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    pub fn finish(self) -> Selection {
        Selection { targets: self.0.into_values().collect() }
    }
}
