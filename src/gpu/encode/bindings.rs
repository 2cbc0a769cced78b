//! Names for the buffers that a dispatch reads and writes.

use crate::id::BufferId;

/// The kinds of page that hold the GPU's copy of a scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Pool {
    /// Descriptions of trees and pieces. It has one page.
    Tables,
    /// Instances, with their trees.
    Instances,
    /// The trees of meshes.
    Boxes,
    /// The corners of our own meshes, and of posed ones.
    Leaves,
    /// What posing reads.
    Rigs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Page(pub Pool, pub u32);

impl Page {
    pub const TABLES: Self = Self(Pool::Tables, 0);
}

/// What one binding shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Window {
    #[default]
    Unused,
    Page(Page),
    /// As much of a host buffer as can be bound, from this byte on.
    Host(BufferId, u64),
}

/// The bindings of a dispatch, beside the tables and the encode's own buffers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Bindings {
    /// The page that an update writes, or the page of boxes that a query reads.
    pub page: Window,
    pub vertices: Window,
    pub indices: Window,
    pub instances: Window,
}
