//! Turns evidence into a selection.

use super::candidate::Placed;
use super::index_set::IndexSet;
use super::region::{Evidence, Region};
use super::scan::Scan;
use crate::hit::{Selected, Selection};
use crate::pace::Pace;

/// Gathers a `Touching` or `Inside` selection, one placed object after another, in the order of their targets.
#[derive(Debug)]
pub(crate) struct SelectionBuilder<'r> {
    pub(super) region: &'r Region,
    pub(super) pace: &'r Pace,
    pub(super) scan: Scan,
    /// For the current object: what is known of the object itself, and the parts that touch and that spill.
    known: Evidence,
    touching: IndexSet,
    spilling: IndexSet,
    /// Its primitives that touch, if they were asked for.
    primitives: IndexSet,
    selected: Vec<Selected>,
}

impl<'r> SelectionBuilder<'r> {
    /// It makes room for about this many objects.
    pub fn new(region: &'r Region, pace: &'r Pace, objects: usize) -> Self {
        let (scan, known, touching, spilling, primitives) = Default::default();
        Self { region, pace, scan, known, touching, spilling, primitives, selected: Vec::with_capacity(objects) }
    }

    /// The facts that are still worth looking for in the current object.
    #[inline]
    pub fn wanted(&self, placed: &Placed<'_>) -> Evidence {
        let known = match self.region.with_primitives {
            _ if placed.mesh.mesh.parts.is_some() => Evidence::NONE,
            true => self.known & Evidence::SPILLS,
            false => self.known,
        };
        self.region.wanted(known)
    }

    #[inline]
    pub fn note(&mut self, placed: &Placed<'_>, primitive: u32, evidence: Evidence) {
        let touches = evidence.has(Evidence::TOUCHES);
        if let Some(part) = placed.part_of(primitive) {
            touches.then(|| self.touching.insert(part));
            evidence.has(Evidence::SPILLS).then(|| self.spilling.insert(part));
        } else {
            self.known |= evidence;
        }
        if touches && self.region.with_primitives {
            self.primitives.insert(primitive);
        }
    }

    /// Ends the current object.
    pub async fn close(&mut self, placed: &Placed<'_>) {
        let Self { region, pace, known, touching, spilling, primitives, selected, .. } = self;
        let first = selected.len();
        selected.reserve(touching.len() + 1);
        let mut add = |part: Option<u32>, known: Evidence| {
            let target = region.selects(known).then(|| placed.accept(part, &region.frustum.filter)).flatten();
            selected.extend(target.map(|target| placed.selected(target, Vec::new())));
        };
        add(None, std::mem::take(known));
        if touching.len() > 0 {
            let spills = |part| if spilling.contains(part) { Evidence::SPILLS } else { Evidence::NONE };
            touching.drain(pace, 60, |part| add(Some(part), Evidence::TOUCHES | spills(part))).await;
        }
        spilling.clear();
        if primitives.len() > 0 {
            list_primitives(placed, primitives, &mut selected[first..], pace).await;
        }
    }

    pub fn finish(self) -> Selection {
        Selection { targets: self.selected }
    }
}

/// Deals an object's primitives out to those of its targets that are selected.
async fn list_primitives(placed: &Placed<'_>, primitives: &mut IndexSet, targets: &mut [Selected], pace: &Pace) {
    match targets {
        [] => return primitives.clear(),
        [only] => only.primitives.reserve_exact(primitives.len()),
        _ => {}
    }
    // A part is a range, so neighbours mostly have the same.
    let (mut last, nanoseconds) = (None, if targets.len() == 1 { 6 } else { 40 });
    let list = |primitive| {
        let part = placed.part_of(primitive);
        let place = match last {
            Some((last_part, place)) if last_part == part => place,
            _ => targets.binary_search_by_key(&part, |selected| selected.target.part()).ok(),
        };
        last = Some((part, place));
        place.into_iter().for_each(|place| targets[place].primitives.push(primitive));
    };
    primitives.drain(pace, nanoseconds, list).await;
}
