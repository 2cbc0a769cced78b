//! Bounding-volume trees. They know boxes only.
//!
//! Every tree has one form, [`Tree`]: nodes of up to eight boxes, each with a [`Link`] to another node or to a leaf.
//! Walks follow links, and know nothing of how the tree was built. There are two ways to [`Build`] one:
//!
//! - By surface area (`split`, then `collapse`), which suits uneven boxes.
//! - As a complete tree (`median`), whose links follow from the number of leaves, so that a shader can build it too.
//!
//! Items that come, go and move stand in a [`Forest`] of such trees, which `insert` can add to.

mod boxes;
#[cfg(test)]
mod check;
mod clusters;
mod collapse;
mod forest;
mod group;
mod insert;
mod median;
#[cfg(any(gpu, test))]
mod slice;
mod split;
mod tree;

pub(crate) use boxes::{Boxes, WIDTH};
pub(crate) use clusters::Located;
pub(crate) use forest::Forest;
pub(crate) use group::Group;
pub(crate) use median::height_for;
pub(crate) use tree::{Link, MOST_HEIGHT, Node, Subtree, Tree};

use crate::math::Aabb;
use crate::parallel;

/// No item at this position, or no position for this item.
pub(crate) const VACANT: u32 = u32::MAX;

/// The boxes that one thread reads at a time.
const BOXES_A_TASK: usize = 1 << 14;

/// How a tree is built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Build {
    /// For boxes that rays will meet.
    SurfaceArea,
    /// For boxes with no area, and for those over which the GPU builds a complete tree of its own.
    Complete,
}

impl Build {
    /// A tree of empty boxes over `count` items, and the items in each of its leaves, which may end in [`VACANT`].
    ///
    /// The result does not depend on the number of threads.
    pub fn tree(self, count: usize, bounds: impl Fn(usize) -> Aabb + Sync) -> (Tree, Vec<[u32; WIDTH]>) {
        if self == Self::SurfaceArea && count > WIDTH {
            let item = |id| split::Bounded::new(id as u32, bounds(id));
            collapse::by_surface_area(&mut parallel::map(count, BOXES_A_TASK, item))
        } else {
            median::by_median(&mut parallel::map(count, BOXES_A_TASK, |id| median::Item::new(id as u32, bounds(id))))
        }
    }
}
