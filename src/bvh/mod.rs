//! Bounding-volume trees. They know boxes only.
//!
//! Every tree is complete and eight wide: the children of box `i` are the boxes `8i..8i + 8` of the level below. So a
//! tree has no pointers, a refit is a linear sweep, and a shader can build the same tree over data that the CPU never
//! sees. All the quality lies in the order of the leaves.

mod dynamic;
mod order;
mod tree;

pub(crate) use dynamic::{DynamicTree, VACANT};
pub(crate) use order::{Item, sort};
pub(crate) use tree::{Node, Tree, WIDTH, height_for};
