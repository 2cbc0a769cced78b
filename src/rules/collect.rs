//! What the ray queries keep of their crossings.

use std::collections::HashSet;

use super::candidate::Candidate;
use super::ray::{Collector, Contact, RayRule};
use crate::hit::{Hit, Hits};
use crate::pace::Pace;
use crate::query::AllHits;

#[derive(Debug, Default)]
pub(crate) struct NearestSoFar<'a>(pub Option<(Candidate<'a>, Contact)>);

impl<'a> Collector<'a> for NearestSoFar<'a> {
    #[inline]
    fn add(&mut self, candidate: &Candidate<'a>, contact: Contact) {
        let beats = |best: &Contact| {
            if contact.ties_with(best) { contact.rank() < best.rank() } else { contact.distance < best.distance }
        };
        if self.0.as_ref().is_none_or(|(_, best)| beats(best)) {
            self.0 = Some((*candidate, contact));
        }
    }

    #[inline]
    fn horizon(&self) -> f64 {
        self.0.as_ref().map_or(f64::INFINITY, |(_, best)| best.distance + 2.0 * best.tolerance)
    }
}

impl<'a> NearestSoFar<'a> {
    pub fn among(candidates: impl IntoIterator<Item = Candidate<'a>>, rule: &RayRule<'_>) -> Self {
        let mut nearest = Self::default();
        candidates.into_iter().for_each(|candidate| rule.test(&candidate, &mut nearest));
        nearest
    }

    #[inline]
    pub fn hit(&self, rule: &RayRule<'_>) -> Option<Hit> {
        self.0.as_ref().map(|(candidate, contact)| rule.hit(candidate, contact))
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
pub(crate) struct AllSoFar<'a>(Vec<(Candidate<'a>, Contact)>);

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
        let mut hits = Vec::new();
        let mut seen = HashSet::new();
        for tie in self.0.chunk_by_mut(|a, b| a.1.ties_with(&b.1)) {
            let distance = tie[0].1.distance;
            tie.sort_unstable_by_key(|(_, contact)| contact.rank());
            let mut last_shared = None;
            for (candidate, contact) in &*tie {
                let repeated = contact.shared && last_shared.replace(contact.target) == Some(contact.target);
                if repeated || (query.first_per_target && !seen.insert(contact.target)) {
                    continue;
                }
                if hits.len() == query.limit {
                    return Hits { hits, truncated: true };
                }
                pace.spend(150).await;
                // One distance for the whole tie keeps the list in order.
                hits.push(Hit { distance, ..rule.hit(candidate, contact) });
            }
        }
        Hits { hits, truncated: false }
    }
}
