//! A set of the indices of primitives, vertices or parts, whose cost follows what it holds and not the mesh's size.

use crate::pace::Pace;

const WORDS_A_PAGE: usize = 16;
const INDICES_A_PAGE: usize = 64 * WORDS_A_PAGE;

const NO_PAGE: u32 = u32::MAX;

#[derive(Debug, Default)]
pub(super) struct IndexSet {
    /// A bit for each index, in the order in which the pages were first needed.
    pages: Vec<[u64; WORDS_A_PAGE]>,
    /// For each range of indices, the place of its page.
    places: Vec<u32>,
    /// The ranges that have one.
    used: Vec<u32>,
    len: usize,
}

impl IndexSet {
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn insert(&mut self, index: u32) {
        let range = index as usize / INDICES_A_PAGE;
        if self.places.get(range).is_none_or(|&place| place == NO_PAGE) {
            self.add_page(range);
        }
        let word = &mut self.pages[self.places[range] as usize][index as usize / 64 % WORDS_A_PAGE];
        self.len += usize::from(*word >> (index % 64) & 1 == 0);
        *word |= 1 << (index % 64);
    }

    fn add_page(&mut self, range: usize) {
        self.places.resize(self.places.len().max(range + 1), NO_PAGE);
        self.places[range] = self.pages.len() as u32;
        self.pages.push([0; WORDS_A_PAGE]);
        self.used.push(range as u32);
    }

    #[inline]
    pub fn contains(&self, index: u32) -> bool {
        let page = self.places.get(index as usize / INDICES_A_PAGE).and_then(|&place| self.pages.get(place as usize));
        page.is_some_and(|page| page[index as usize / 64 % WORDS_A_PAGE] >> (index % 64) & 1 == 1)
    }

    pub fn clear(&mut self) {
        self.used.drain(..).for_each(|range| self.places[range as usize] = NO_PAGE);
        self.pages.clear();
        self.len = 0;
    }

    /// Takes out each index in ascending order, at this cost each.
    pub async fn drain(&mut self, pace: &Pace, nanoseconds: usize, mut each: impl FnMut(u32)) {
        pace.sort(&mut self.used, u32::cmp).await;
        for &range in &self.used {
            let mut count = 0;
            for (word, mut bits) in self.pages[self.places[range as usize] as usize].into_iter().enumerate() {
                count += bits.count_ones() as usize;
                while bits != 0 {
                    each(range * INDICES_A_PAGE as u32 + 64 * word as u32 + bits.trailing_zeros());
                    bits &= bits - 1;
                }
            }
            pace.spend(count * nanoseconds).await;
        }
        self.clear();
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::stats::Stats;

    #[test]
    fn it_holds_what_an_ordered_set_does_and_can_be_used_again() {
        let (rng, mut set) = (&mut fastrand::Rng::with_seed(1), IndexSet::default());
        for last in [u32::MAX, 0, 63, 1024, 5000, 1 << 20] {
            let indices: Vec<u32> = (0..2000).map(|_| rng.u32(..=last)).chain([last]).collect();
            indices.iter().for_each(|&index| set.insert(index));
            let (expected, mut drained) = (BTreeSet::from_iter(indices), Vec::new());
            assert_eq!(set.len(), expected.len());
            let beside = expected.iter().flat_map(|&index| [index, index ^ 1, index ^ 64, index ^ 1024]);
            beside.for_each(|index| assert_eq!(set.contains(index), expected.contains(&index), "{index}"));
            Pace::at_once(&mut Stats::default(), async |pace| set.drain(pace, 1, |index| drained.push(index)).await);
            assert!(drained.iter().eq(&expected) && set.len() == 0 && !set.contains(last));
        }
    }
}
