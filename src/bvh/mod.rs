//! Bounding-volume trees. They know boxes only.
//!
//! Every tree has one form, [`Tree`]: nodes of up to eight boxes, each with a [`Link`] to another node or to a leaf.
//! Walks follow links, and know nothing of how the tree was built. There are two ways to build one:
//!
//! - By surface area (`split`, then `collapse`), which suits uneven primitives.
//! - As a [`CompleteTree`], whose links follow from the number of leaves, so that a shader can build it too. All its
//!   quality lies in the order of the leaves (`order`).

mod boxes;
#[cfg(test)]
mod check;
mod collapse;
mod complete;
mod dynamic;
mod order;
#[cfg(any(gpu, test))]
mod slice;
mod split;
mod tree;

pub(crate) use boxes::{Boxes, WIDTH};
pub(crate) use collapse::by_surface_area;
pub(crate) use complete::{CompleteTree, height_for};
pub(crate) use dynamic::DynamicTree;
pub(crate) use order::{Item, by_median};
pub(crate) use split::Bounded;
pub(crate) use tree::{Link, MOST_HEIGHT, Node, Subtree, Tree};

/// No item at this position, or no position for this item.
pub(crate) const VACANT: u32 = u32::MAX;
