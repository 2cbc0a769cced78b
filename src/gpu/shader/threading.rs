//! How the passes that read queues deal their work out to threads.

/// The threads of a workgroup, unless [`Threading`] says otherwise. Every device allows as many.
pub(crate) const GROUP_SIZE: u32 = 64;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Threading {
    pub group_size: u32,
    /// The threads of a relay's one workgroup.
    pub relay_size: u32,
    /// A queue is seldom half full, and idle threads are not free, so each thread takes up to this many turns.
    most_strides: u32,
    /// The threads that it takes to fill the device. Up to this many, each takes one turn.
    full_grid: u32,
}

impl Threading {
    /// A software adapter runs a workgroup's threads in turn, the idle ones too.
    pub const SOFTWARE: Self = Self { group_size: 16, relay_size: 16, most_strides: 32, full_grid: 1 };

    /// For a device that allows this many threads in a workgroup.
    pub fn hardware(most: u32) -> Self {
        Self { group_size: GROUP_SIZE, relay_size: most.min(256), most_strides: 8, full_grid: 1 << 16 }
    }

    /// The threads for up to so many items, if only the GPU knows their number. They stride over those that there are.
    pub fn grid(self, most_items: u32) -> u32 {
        most_items.min(self.full_grid.max(1024))
    }

    /// The turns that each thread takes, in a pass that may have work for so many.
    pub fn strides(self, threads: u32) -> u32 {
        threads.div_ceil(self.full_grid).clamp(1, self.most_strides)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_real_gpu_is_filled_before_any_thread_takes_a_second_turn() {
        let workgroups = |items: u32| (8 * items).div_ceil(Threading::hardware(256).strides(8 * items) * GROUP_SIZE);
        assert_eq!([2000, 8192, 16_384, 1 << 20].map(workgroups), [250, 1024, 1024, 16_384]);
    }
}
