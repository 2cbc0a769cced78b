//! What the ray queries keep of their crossings.

use std::collections::HashSet;

use super::candidate::Candidate;
use super::order::{CandidateContact, from_the_front, lies_over};
use super::ray::{Collector, Contact, RayRule};
use crate::hit::{Hit, Hits};
use crate::pace::Pace;
use crate::query::AllHits;

/// Its horizon does not hold for objects that are [ordered](crate::scene::ObjectState::is_ordered): it needs all their crossings.
#[derive(Debug, Default)]
pub(crate) struct NearestSoFar<'a> {
    nearest: Option<CandidateContact<'a>>,
    ordered: Vec<CandidateContact<'a>>,
}

impl<'a> Collector<'a> for NearestSoFar<'a> {
    #[inline]
    fn add(&mut self, candidate: &Candidate<'a>, contact: Contact) {
        if candidate.placed.object.is_ordered() {
            self.ordered.push((*candidate, contact));
        }
        if self.nearest.as_ref().is_none_or(|(_, best)| contact.is_before(best)) {
            self.nearest = Some((*candidate, contact));
        }
    }

    #[inline]
    fn horizon(&self) -> f64 {
        self.nearest.as_ref().map_or(f64::INFINITY, |(_, best)| best.distance + 2.0 * best.tolerance)
    }
}

impl<'a> NearestSoFar<'a> {
    pub fn among(candidates: impl IntoIterator<Item = Candidate<'a>>, rule: &RayRule<'_>) -> Self {
        let mut nearest = Self::default();
        candidates.into_iter().for_each(|candidate| rule.test(&candidate, &mut nearest));
        nearest
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.nearest.is_none()
    }

    /// The crossing that is drawn in front.
    #[inline]
    pub fn first(&self, rule: &RayRule<'_>) -> Option<&CandidateContact<'a>> {
        if self.ordered.is_empty() { self.nearest.as_ref() } else { self.first_in_order(rule) }
    }

    #[cold]
    fn first_in_order(&self, rule: &RayRule<'_>) -> Option<&CandidateContact<'a>> {
        let best_by = |key: &dyn Fn(&CandidateContact<'a>) -> Option<u64>| {
            let keyed = self.ordered.iter().filter_map(|crossing| Some((key(crossing)?, crossing)));
            let better = |a: &(u64, &CandidateContact<'_>), b: &(u64, &CandidateContact<'_>)| {
                a.0 > b.0 || (a.0 == b.0 && a.1.1.is_before(&b.1.1))
            };
            keyed.reduce(|best, next| if better(&next, &best) { next } else { best }).map(|(_, crossing)| crossing)
        };
        best_by(&|(candidate, _)| Some(candidate.placed.object.level()).filter(|&level| level > 0)).or_else(|| {
            let nearest = self.nearest.as_ref()?;
            best_by(&|own| lies_over(own, nearest, rule).then(|| own.0.placed.object.draw_order().into()))
                .or(Some(nearest))
        })
    }

    #[inline]
    pub fn hit(&self, rule: &RayRule<'_>) -> Option<Hit> {
        self.first(rule).map(|(candidate, contact)| rule.hit(candidate, contact))
    }
}

/// Passes crossings on, and has no horizon.
pub(crate) struct Unlimited<'c, C>(pub &'c mut C);

impl<'a, C: Collector<'a>> Collector<'a> for Unlimited<'_, C> {
    fn add(&mut self, candidate: &Candidate<'a>, contact: Contact) {
        self.0.add(candidate, contact);
    }

    fn horizon(&self) -> f64 {
        f64::INFINITY
    }
}

/// Whether a ray meets any surface of a [level](crate::scene::ObjectState::level) or a higher one.
#[derive(Debug)]
pub(crate) struct Hiding {
    pub least_level: u64,
    pub found: AnySoFar,
}

impl Collector<'_> for Hiding {
    fn add(&mut self, candidate: &Candidate<'_>, _: Contact) {
        self.found.0 |= candidate.placed.object.level() >= self.least_level;
    }

    #[inline]
    fn horizon(&self) -> f64 {
        self.found.horizon()
    }
}

#[derive(Debug, Default)]
pub(crate) struct AnySoFar(pub bool);

impl Collector<'_> for AnySoFar {
    fn add(&mut self, _: &Candidate<'_>, _: Contact) {
        self.0 = true;
    }

    #[inline]
    fn horizon(&self) -> f64 {
        if self.0 { f64::NEG_INFINITY } else { f64::INFINITY }
    }
}

#[derive(Debug, Default)]
pub(crate) struct AllSoFar<'a>(Vec<CandidateContact<'a>>);

impl<'a> Collector<'a> for AllSoFar<'a> {
    fn add(&mut self, candidate: &Candidate<'a>, contact: Contact) {
        self.0.push((*candidate, contact));
    }

    fn horizon(&self) -> f64 {
        f64::INFINITY
    }
}

impl AllSoFar<'_> {
    #[cfg(gpu)]
    pub fn with_capacity(crossings: usize) -> Self {
        Self(Vec::with_capacity(crossings))
    }

    pub async fn hits(mut self, rule: &RayRule<'_>, query: &AllHits, pace: &Pace) -> Hits {
        let order = |a: &Contact, b: &Contact| a.distance.total_cmp(&b.distance).then_with(|| a.rank().cmp(&b.rank()));
        pace.sort(&mut self.0, |a, b| order(&a.1, &b.1)).await;
        // A long triangle stands in several leaves.
        self.0.dedup_by_key(|(_, contact)| (contact.rank(), contact.distance));
        let (mut kept, mut is_ordered) = (Vec::with_capacity(self.0.len()), false);
        for tie in self.0.chunk_by_mut(|a, b| a.1.ties_with(&b.1)) {
            let (distance, mut last_shared) = (tie[0].1.distance, None);
            tie.sort_unstable_by_key(|(_, contact)| contact.rank());
            for &(candidate, contact) in &*tie {
                let is_repeat = contact.shared && last_shared.replace(contact.target) == Some(contact.target);
                // One distance for the whole tie keeps the list in order.
                kept.extend((!is_repeat).then_some((candidate, Contact { distance, ..contact })));
                is_ordered |= candidate.placed.object.is_ordered();
                pace.spend(60).await;
            }
        }
        let (mut hits, mut seen) = (Vec::new(), HashSet::new());
        for (candidate, contact) in &if is_ordered { from_the_front(kept, rule, pace).await } else { kept } {
            if query.first_per_target && !seen.insert(contact.target) {
                continue;
            }
            if hits.len() == query.limit {
                return Hits { hits, truncated: true };
            }
            hits.push(rule.hit(candidate, contact));
            pace.spend(150).await;
        }
        Hits { hits, truncated: false }
    }
}
