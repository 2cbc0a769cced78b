//! Hands out ranges of pages, and takes them back.
//!
//! Each step is logarithmic in the number of holes, of which a scene of many small meshes can have tens of thousands.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::{Error, Result};
use crate::gpu::encode::{Page, Pool};
use crate::gpu::shader::constants::PAGE_BITS;

/// The first words of the tables are never handed out. They start as zeros, and hold the serial.
pub(crate) const RESERVED_TABLE_WORDS: u32 = 16;

/// A range of words in a page.
#[derive(Clone, Copy, Debug)]
pub(super) struct Block {
    pub page: Page,
    pub address: u32,
    pub words: u32,
}

#[derive(Debug)]
pub(super) struct Memory {
    page_words: u32,
    pages: BTreeMap<Page, PageState>,
}

#[derive(Debug, Default)]
struct PageState {
    /// The free ranges, as address to length, and as (length, address) for the best fit.
    free: BTreeMap<u32, u32>,
    by_length: BTreeSet<(u32, u32)>,
    /// The end of the last block that was ever handed out.
    used: u32,
    /// The size of the page's buffer, which grows with `used`.
    buffer_words: u32,
}

impl PageState {
    fn add_free(&mut self, address: u32, words: u32) {
        if words > 0 {
            self.free.insert(address, words);
            self.by_length.insert((words, address));
        }
    }

    fn take_free(&mut self, address: u32) -> u32 {
        let words = self.free.remove(&address).unwrap_or(0);
        self.by_length.remove(&(words, address));
        words
    }
}

impl Memory {
    pub fn new(page_words: u32) -> Self {
        let mut tables = PageState { used: RESERVED_TABLE_WORDS, ..PageState::default() };
        tables.add_free(RESERVED_TABLE_WORDS, page_words - RESERVED_TABLE_WORDS);
        Self { page_words, pages: BTreeMap::from([(Page::TABLES, tables)]) }
    }

    pub fn page_words(&self) -> u32 {
        self.page_words
    }

    pub fn pages(&self, pool: Pool) -> u32 {
        self.last_page(pool).map_or(0, |(page, _)| page + 1)
    }

    /// The last page of a pool, and the words of it that were ever in use.
    pub fn last_page(&self, pool: Pool) -> Option<(u32, u32)> {
        let (page, state) = self.pages.range(Page(pool, 0)..=Page(pool, u32::MAX)).next_back()?;
        Some((page.1, state.used))
    }

    pub fn allocate(&mut self, pool: Pool, words: usize) -> Result<Block> {
        let too_large = || {
            Error::TooLarge(format!("the scene's {} exceed the storage bindings", format!("{pool:?}").to_lowercase()))
        };
        let words = u32::try_from(words.max(1)).ok().filter(|&words| words <= self.page_words).ok_or_else(too_large)?;
        let most_pages = match pool {
            Pool::Tables => 1,
            Pool::Instances => 1 << (u32::BITS - PAGE_BITS),
            _ => u32::MAX,
        };
        for page in (0..most_pages).map(|page| Page(pool, page)) {
            let state = self.pages.entry(page).or_insert_with(|| {
                let mut state = PageState::default();
                state.add_free(0, self.page_words);
                state
            });
            if let Some(&(_, address)) = state.by_length.range((words, 0)..).next() {
                let length = state.take_free(address);
                state.add_free(address + words, length - words);
                state.used = state.used.max(address + words);
                return Ok(Block { page, address, words });
            }
        }
        Err(too_large())
    }

    pub fn free(&mut self, Block { page, mut address, mut words }: Block) {
        let Some(state) = self.pages.get_mut(&page) else { return };
        words += state.take_free(address + words);
        if let Some((&before, _)) =
            state.free.range(..address).next_back().filter(|&(at, length)| at + length == address)
        {
            words += state.take_free(before);
            address = before;
        }
        state.add_free(address, words);
    }

    /// The pages whose buffers must grow, each with its new size.
    pub fn take_growth(&mut self) -> Vec<(Page, u32)> {
        let outgrown = self.pages.iter_mut().filter(|(_, state)| state.used > state.buffer_words);
        let grow = |(&page, state): (&Page, &mut PageState)| {
            state.buffer_words = state.used.max(state.buffer_words * 2).max(1024).min(self.page_words);
            (page, state.buffer_words)
        };
        outgrown.map(grow).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        /// Each step allocates so many words or, with `true`, frees a block.
        #[test]
        fn blocks_never_overlap_and_freed_ones_merge(steps in prop::collection::vec((any::<bool>(), 1..900_usize), 0..200)) {
            let (mut memory, mut held) = (Memory::new(4096), Vec::<Block>::new());
            for (frees, number) in steps {
                if frees && !held.is_empty() {
                    memory.free(held.swap_remove(number % held.len()));
                    continue;
                }
                let new = memory.allocate(Pool::Leaves, number).unwrap();
                let apart = |old: &Block| old.address + old.words <= new.address || new.address + new.words <= old.address;
                prop_assert!(held.iter().all(|old| old.page != new.page || apart(old)));
                held.push(new);
            }
            held.into_iter().for_each(|block| memory.free(block));
            prop_assert_eq!(memory.allocate(Pool::Leaves, 4096).unwrap().page, Page(Pool::Leaves, 0));
            prop_assert!(memory.allocate(Pool::Leaves, 4097).is_err());
        }
    }
}
