//! A k-d tree of a polygon's corners, stored in one list: each range has its splitting point in the middle.

use crate::import::error::Result;
use crate::import::limits::try_collect;

/// A corner on a grid in the polygon's plane. Whole numbers make every orientation test exact.
pub type Point = [i32; 2];

const LEAF: usize = 16;

/// A corner's place and its index.
type Entry = (Point, u32);

pub struct Tree(Vec<Entry>);

impl Tree {
    pub fn new(points: &[Point]) -> Result<Self> {
        let mut entries = try_collect(points.iter().copied().zip(0..points.len() as u32))?;
        arrange(&mut entries, 0);
        Ok(Self(entries))
    }

    /// Whether `test` holds for a corner. It is asked about all those in the box, and some others.
    pub fn any_near(&self, area: [Point; 2], test: &mut impl FnMut(Entry) -> bool) -> bool {
        search(&self.0, 0, area, test)
    }
}

fn arrange(entries: &mut [Entry], axis: usize) {
    if entries.len() > LEAF {
        let (low, _, high) = entries.select_nth_unstable_by_key(entries.len() / 2, |(point, _)| point[axis]);
        arrange(low, 1 - axis);
        arrange(high, 1 - axis);
    }
}

fn search(entries: &[Entry], axis: usize, area: [Point; 2], test: &mut impl FnMut(Entry) -> bool) -> bool {
    if entries.len() <= LEAF {
        return entries.iter().copied().any(test);
    }
    let middle = entries.len() / 2;
    let ([min, max], divide) = (area, entries[middle].0[axis]);
    test(entries[middle])
        || (min[axis] <= divide && search(&entries[..middle], 1 - axis, area, test))
        || (max[axis] >= divide && search(&entries[middle + 1..], 1 - axis, area, test))
}
