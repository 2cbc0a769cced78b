//! The vertices that a mesh takes from a pool which it shares with others.

use std::ops::Range;

use super::error::Result;
use super::limits::try_collect;

/// Never more vertices than the mesh has corners, so that many small meshes over one large pool stay small.
pub enum Subset {
    Run(Range<u32>),
    Scattered(Vec<u32>),
}

impl Subset {
    /// Finds the vertices that the lists use, and renumbers the lists to count within them.
    pub fn renumber(lists: &mut [&mut [u32]]) -> Result<Self> {
        let corners = || lists.iter().flat_map(|list| list.iter().copied());
        let (Some(first), Some(last)) = (corners().min(), corners().max()) else { return Ok(Self::Run(0..0)) };
        let count = lists.iter().map(|list| list.len()).sum();
        if ((last - first) as usize) < count {
            lists.iter_mut().flat_map(|list| list.iter_mut()).for_each(|corner| *corner -= first);
            return Ok(Self::Run(first..last + 1));
        }
        let mut used = try_collect(std::iter::repeat_n(0, count))?;
        used.iter_mut().zip(corners()).for_each(|(vertex, corner)| *vertex = corner);
        used.sort_unstable();
        used.dedup();
        for corner in lists.iter_mut().flat_map(|list| list.iter_mut()) {
            *corner = used.partition_point(|vertex| vertex < corner) as u32;
        }
        Ok(Self::Scattered(used))
    }

    /// Each vertex's index in the pool.
    pub fn vertices(&self) -> impl ExactSizeIterator<Item = usize> {
        let count = match self {
            Self::Run(run) => run.len(),
            Self::Scattered(used) => used.len(),
        };
        (0..count).map(move |index| match self {
            Self::Run(run) => run.start as usize + index,
            Self::Scattered(used) => used[index] as usize,
        })
    }
}
