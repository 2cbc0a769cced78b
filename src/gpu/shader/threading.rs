//! How the passes that read queues deal their work out to threads.

/// The threads of a workgroup, unless [`Threading`] says otherwise. Every device allows as many.
pub(crate) const GROUP_SIZE: u32 = 64;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Threading {
    pub group_size: u32,
    /// The threads of a relay's one workgroup.
    pub relay_size: u32,
    /// A queue is seldom half full, and idle threads are not free, so each thread takes this many turns.
    pub strides: u32,
}

impl Threading {
    /// A software adapter runs a workgroup's threads in turn, the idle ones too.
    pub const SOFTWARE: Self = Self { group_size: 16, relay_size: 16, strides: 32 };

    /// For a device that allows this many threads in a workgroup.
    pub fn hardware(most: u32) -> Self {
        Self { group_size: GROUP_SIZE, relay_size: most.min(256), strides: 8 }
    }
}
