//! Turns evidence into a selection.

use super::candidate::Placed;
use super::index_set::IndexSet;
use super::overlap::OverlapRule;
use super::region::{Evidence, Region};
use super::scan::Scan;
use crate::hit::{Selected, Selection};
use crate::pace::Pace;
use crate::query::Filter;
use crate::scene::Shape;

/// What selects.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Selector<'r> {
    /// `Touching` or `Inside`.
    Region(&'r Region),
    Overlap(&'r OverlapRule),
}

impl Selector<'_> {
    fn filter(&self) -> &Filter {
        match self {
            Self::Region(region) => &region.frustum.filter,
            Self::Overlap(overlap) => &overlap.rule.filter,
        }
    }

    #[inline]
    fn with_primitives(self) -> bool {
        match self {
            Self::Region(region) => region.with_primitives,
            Self::Overlap(overlap) => overlap.with_primitives,
        }
    }

    fn selects(self, known: Evidence) -> bool {
        match self {
            Self::Region(region) => region.selects(known),
            Self::Overlap(_) => known.has(Evidence::TOUCHES),
        }
    }
}

/// Gathers a selection, one placed object after another, in the order of their targets.
#[derive(Debug)]
pub(crate) struct SelectionBuilder<'r> {
    selector: Selector<'r>,
    pub(super) pace: &'r Pace,
    pub(super) scan: Scan,
    /// For the current object: what is known of the object itself, and the parts that touch and that spill.
    known: Evidence,
    touching: IndexSet,
    spilling: IndexSet,
    /// Its primitives that touch, if they were asked for.
    primitives: IndexSet,
    /// The same for its own vertices, and for those of its parts, which may share them.
    vertices: IndexSet,
    vertices_of_parts: Vec<(u32, u32)>,
    selected: Vec<Selected>,
}

impl<'r> SelectionBuilder<'r> {
    /// It makes room for about this many objects.
    pub fn new(selector: Selector<'r>, pace: &'r Pace, objects: usize) -> Self {
        let (scan, known, touching, spilling, primitives, vertices, vertices_of_parts) = Default::default();
        let selected = Vec::with_capacity(objects);
        Self { selector, pace, scan, known, touching, spilling, primitives, vertices, vertices_of_parts, selected }
    }

    /// The facts that are still worth looking for in the current object.
    #[inline]
    pub fn wanted(&self, placed: &Placed<'_>) -> Evidence {
        let known = match self.selector.with_primitives() {
            _ if placed.mesh.mesh.parts.is_some() => Evidence::NONE,
            true => self.known & Evidence::SPILLS,
            false => self.known,
        };
        match self.selector {
            Selector::Region(region) => region.wanted(known),
            Selector::Overlap(overlap) if overlap.with_vertices => Evidence::TOUCHES,
            Selector::Overlap(_) => Evidence::TOUCHES & !known,
        }
    }

    /// Notes all that matters of an object. `is_inside` says that all of it is known to lie in a region, uncut.
    pub async fn scan(&mut self, placed: &Placed<'_>, shape: &Shape, is_inside: bool) {
        match self.selector {
            Selector::Region(region) => self.scan_region(region, placed, shape, is_inside).await,
            Selector::Overlap(overlap) => self.scan_overlap(overlap, placed, shape).await,
        }
    }

    /// Notes what one primitive shows, and returns the nanoseconds that it roughly took.
    #[cfg(gpu)]
    pub fn judge(&mut self, candidate: &super::Candidate<'_>) -> usize {
        match self.selector {
            Selector::Region(region) => {
                self.note(&candidate.placed, candidate.primitive, region.judge(candidate));
                region.nanoseconds_a_primitive()
            }
            Selector::Overlap(overlap) => self.judge_overlap(overlap, candidate, false),
        }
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
        if touches && self.selector.with_primitives() {
            self.primitives.insert(primitive);
        }
    }

    #[inline]
    pub(super) fn note_vertex(&mut self, part: Option<u32>, vertex: u32) {
        match part {
            Some(part) => self.vertices_of_parts.push((part, vertex)),
            None => self.vertices.insert(vertex),
        }
    }

    /// False may be wrong.
    #[inline]
    pub(super) fn has_vertex(&self, part: Option<u32>, vertex: u32) -> bool {
        part.is_none() && self.vertices.contains(vertex)
    }

    /// Ends the current object.
    pub async fn close(&mut self, placed: &Placed<'_>) {
        let Self { selector, pace, known, touching, spilling, primitives, selected, .. } = self;
        let first = selected.len();
        selected.reserve(touching.len() + 1);
        let mut add = |part: Option<u32>, known: Evidence| {
            let target = selector.selects(known).then(|| placed.accept(part, selector.filter())).flatten();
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
        if self.vertices.len() + self.vertices_of_parts.len() > 0 {
            self.list_vertices(first).await;
        }
    }

    /// Deals the current object's vertices out to its targets, which start at `first`.
    async fn list_vertices(&mut self, first: usize) {
        let Self { pace, vertices, vertices_of_parts, selected, .. } = self;
        if let Some(own) = selected.get_mut(first).filter(|selected| selected.target.part().is_none()) {
            own.vertices.reserve_exact(vertices.len());
            vertices.drain(pace, 6, |vertex| own.vertices.push(vertex)).await;
        }
        vertices.clear();
        pace.sort(vertices_of_parts, Ord::cmp).await;
        let targets = &mut selected[first..];
        for (part, vertex) in vertices_of_parts.drain(..) {
            let place = targets.binary_search_by_key(&Some(part), |selected| selected.target.part());
            if let Some(place) = place.ok().filter(|&place| targets[place].vertices.last() != Some(&vertex)) {
                targets[place].vertices.push(vertex);
            }
            pace.spend(40).await;
        }
    }

    pub fn finish(mut self) -> Selection {
        self.selected.shrink_to(2 * self.selected.len() + 64);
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
