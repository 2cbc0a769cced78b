//! A k-d tree of a polygon's corners, kept as an order of their indices.

use super::Point;
use crate::import::error::Result;
use crate::import::limits::try_collect;

const LEAF: usize = 16;

pub struct Tree<'a> {
    points: &'a [Point],
    order: Vec<u32>,
}

impl<'a> Tree<'a> {
    pub fn new(points: &'a [Point]) -> Result<Self> {
        let mut order = try_collect(0..points.len() as u32)?;
        arrange(&mut order, points, 0);
        Ok(Self { points, order })
    }

    /// Whether `test` holds for a corner. It is asked about all those in the box, and some others.
    pub fn any_near(&self, area: [Point; 2], test: &mut impl FnMut(usize) -> bool) -> bool {
        self.search(&self.order, 0, area, test)
    }

    fn search(&self, order: &[u32], axis: usize, area: [Point; 2], test: &mut impl FnMut(usize) -> bool) -> bool {
        if order.len() <= LEAF {
            return order.iter().any(|&corner| test(corner as usize));
        }
        let middle = order.len() / 2;
        let pivot = order[middle] as usize;
        let ([min, max], divide) = (area, self.points[pivot][axis]);
        test(pivot)
            || (min[axis] <= divide && self.search(&order[..middle], 1 - axis, area, test))
            || (max[axis] >= divide && self.search(&order[middle + 1..], 1 - axis, area, test))
    }
}

fn arrange(order: &mut [u32], points: &[Point], axis: usize) {
    if order.len() > LEAF {
        let (low, _, high) = order.select_nth_unstable_by_key(order.len() / 2, |&corner| points[corner as usize][axis]);
        arrange(low, points, 1 - axis);
        arrange(high, points, 1 - axis);
    }
}
