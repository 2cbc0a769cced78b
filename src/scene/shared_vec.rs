//! A vector that is cheap to snapshot, and that knows what changed since any revision.

// Unlike the standard one, this `Arc` finds that it is unique without a locked instruction, which is most of an edit.
use triomphe::Arc;

const CHUNK: usize = 32;

/// Clones share their items in chunks. While a clone lives, the first edit copies the table of chunks, and each
/// edit the chunk that it touches.
#[derive(Clone, Debug, Default)]
pub(crate) struct SharedVec<T> {
    /// Each chunk, with the latest of its stamps.
    chunks: Arc<Vec<(u64, Arc<Chunk<T>>)>>,
}

#[derive(Clone, Debug, Default)]
struct Chunk<T> {
    /// The revision at which each item last changed, or 0.
    stamps: [u64; CHUNK],
    items: [T; CHUNK],
}

impl<T: Clone + Default> SharedVec<T> {
    /// An item that was never edited is the default, or `None`.
    #[inline]
    pub fn get(&self, index: u32) -> Option<&T> {
        Some(&self.chunks.get(index as usize / CHUNK)?.1.items[index as usize % CHUNK])
    }

    #[inline]
    pub fn edit(&mut self, index: u32, revision: u64) -> &mut T {
        let chunks = Arc::make_mut(&mut self.chunks);
        if chunks.len() <= index as usize / CHUNK {
            chunks.resize(index as usize / CHUNK + 1, Default::default());
        }
        let (stamp, chunk) = &mut chunks[index as usize / CHUNK];
        let chunk = Arc::make_mut(chunk);
        *stamp = revision;
        chunk.stamps[index as usize % CHUNK] = revision;
        &mut chunk.items[index as usize % CHUNK]
    }

    /// The items that were edited after a revision, in order. Since 0, that is all that ever were.
    #[inline]
    pub fn changed_since(&self, revision: u64) -> impl Iterator<Item = (u32, &T)> {
        let chunks = self.chunks.iter().enumerate().filter(move |(_, (stamp, _))| *stamp > revision);
        chunks.flat_map(move |(index, (_, chunk))| {
            let mut changed =
                chunk.stamps.iter().rev().fold(0_u32, |bits, &stamp| bits << 1 | u32::from(stamp > revision));
            std::iter::from_fn(move || {
                let i = (changed != 0).then(|| changed.trailing_zeros() as usize)?;
                changed &= changed - 1;
                Some(((index * CHUNK + i) as u32, &chunk.items[i]))
            })
        })
    }
}
