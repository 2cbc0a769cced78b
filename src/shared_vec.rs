//! A vector that is cheap to snapshot, and that knows what changed since any revision.

// Unlike the standard one, this `Arc` finds that it is unique without a locked instruction, which is most of an edit.
use triomphe::Arc;

/// The items in a chunk, and the chunks in a table.
const CHUNK: usize = 32;
const TABLE: usize = 256;

/// Clones share their items in chunks, and the chunks in tables. While a clone lives, an edit copies its own chunk and
/// table, and the first edit also the list of tables.
#[derive(Clone, Debug, Default)]
pub(crate) struct SharedVec<T> {
    /// Each table, with the latest of its stamps.
    tables: Arc<Vec<(u64, Arc<Table<T>>)>>,
}

/// Each chunk, with the latest of its stamps.
type Table<T> = [(u64, Option<Arc<Chunk<T>>>); TABLE];

#[derive(Clone, Debug, Default)]
struct Chunk<T> {
    /// The revision at which each item last changed, or 0.
    stamps: [u64; CHUNK],
    items: [T; CHUNK],
}

/// An item's table, its chunk there, and its place in that.
#[inline]
fn path_to(index: u32) -> (usize, usize, usize) {
    (index as usize / CHUNK / TABLE, index as usize / CHUNK % TABLE, index as usize % CHUNK)
}

/// Copying a table raises each chunk's count with a locked instruction, and those miss the cache one after another.
/// Plain reads miss it side by side.
#[cold]
fn read_ahead<T>(table: &Table<T>) {
    std::hint::black_box(table.iter().filter_map(|(_, chunk)| chunk.as_ref()).map(Arc::strong_count).sum::<usize>());
}

impl<T: Clone + Default> SharedVec<T> {
    /// An item that was never edited is the default, or `None`.
    #[inline]
    pub fn get(&self, index: u32) -> Option<&T> {
        let (table, chunk, item) = path_to(index);
        Some(&self.tables.get(table)?.1[chunk].1.as_ref()?.items[item])
    }

    #[inline]
    pub fn edit(&mut self, index: u32, revision: u64) -> &mut T {
        let ((table, chunk, item), tables) = (path_to(index), Arc::make_mut(&mut self.tables));
        if tables.len() <= table {
            tables.resize(table + 1, (0, Arc::new([const { (0, None) }; TABLE])));
        }
        let (table_stamp, table) = &mut tables[table];
        if !table.is_unique() {
            read_ahead(table);
        }
        let (chunk_stamp, chunk) = &mut Arc::make_mut(table)[chunk];
        let chunk = Arc::make_mut(chunk.get_or_insert_default());
        (*table_stamp, *chunk_stamp, chunk.stamps[item]) = (revision, revision, revision);
        &mut chunk.items[item]
    }

    /// The items that were edited after a revision, in order. Since 0, that is all that ever were.
    #[inline]
    pub fn changed_since(&self, revision: u64) -> impl Iterator<Item = (u32, &T)> {
        let tables = self.tables.iter().enumerate().filter(move |(_, (stamp, _))| *stamp > revision);
        let chunks = tables.flat_map(|(index, (_, table))| (index * TABLE..).zip(table.iter()));
        let chunks = chunks.filter(move |(_, (stamp, _))| *stamp > revision);
        chunks.filter_map(|(index, (_, chunk))| Some((index, chunk.as_ref()?))).flat_map(move |(index, chunk)| {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_beside_a_clone_copies_one_chunk_and_one_table() {
        let mut items = SharedVec::<u32>::default();
        (0..1_000_000).for_each(|index| *items.edit(index, 1) = index);
        let before = items.clone();
        *items.edit(765_432, 2) = 0;

        let copied_tables = items.tables.iter().filter(|(_, table)| table.is_unique());
        let chunks = copied_tables.clone().flat_map(|(_, table)| table.iter().filter_map(|chunk| chunk.1.as_ref()));
        let copied = (items.tables.len(), copied_tables.count(), chunks.filter(|chunk| chunk.is_unique()).count());
        assert_eq!(copied, (123, 1, 1));
        assert_eq!((before.get(765_432), items.get(1_000_031)), (Some(&765_432), None));
        assert!(items.changed_since(1).eq([(765_432, &0)]));
    }
}
