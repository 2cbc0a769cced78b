//! A set of the indices of primitives or parts, which is emptied at the cost of what it holds.

use crate::pace::Pace;

#[derive(Debug, Default)]
pub(super) struct IndexSet {
    /// A bit for each index.
    words: Vec<u64>,
    /// The words that are not zero.
    used: Vec<u32>,
    len: usize,
}

impl IndexSet {
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn insert(&mut self, index: u32) {
        if self.words.len() <= index as usize / 64 {
            self.words.resize(index as usize / 64 + 1, 0);
        }
        let word = &mut self.words[index as usize / 64];
        self.used.extend((*word == 0).then_some(index / 64));
        self.len += usize::from(*word >> (index % 64) & 1 == 0);
        *word |= 1 << (index % 64);
    }

    #[inline]
    pub fn contains(&self, index: u32) -> bool {
        self.words.get(index as usize / 64).is_some_and(|word| word >> (index % 64) & 1 == 1)
    }

    pub fn clear(&mut self) {
        self.used.drain(..).for_each(|word| self.words[word as usize] = 0);
        self.len = 0;
    }

    /// Takes out each index in ascending order, at this cost each.
    pub async fn drain(&mut self, pace: &Pace, nanoseconds: usize, mut each: impl FnMut(u32)) {
        pace.sort(&mut self.used, u32::cmp).await;
        for &word in &self.used {
            let mut bits = self.words[word as usize];
            let count = bits.count_ones() as usize;
            while bits != 0 {
                each(64 * word + bits.trailing_zeros());
                bits &= bits - 1;
            }
            pace.spend(count * nanoseconds).await;
        }
        self.clear();
    }
}
