//! Counts of the work that a picker has done.

use std::ops::AddAssign;
use std::time::Duration;

/// Running totals since a picker was made. Unlike times, the counts are the same on every machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Boxes tested. A GPU picker counts them only with `GpuOptions::count_work`.
    pub boxes_tested: u64,
    /// Primitives tested. A GPU picker counts them only with `GpuOptions::count_work`.
    pub primitives_tested: u64,
    /// Objects whose vertices were posed.
    pub objects_posed: u64,
    /// Bytes sent to the GPU.
    pub bytes_uploaded: u64,
    /// Compute dispatches recorded.
    pub dispatches: u64,
    /// Times that a request went to the GPU again: a queue was full, an encoder was lost, or a search had to widen.
    pub retries: u64,
    /// Time in the picker's compute passes. Measured only with `GpuOptions::timestamps`.
    pub gpu_time: Duration,
}

impl AddAssign for Stats {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.boxes_tested += other.boxes_tested;
        self.primitives_tested += other.primitives_tested;
        self.objects_posed += other.objects_posed;
        self.bytes_uploaded += other.bytes_uploaded;
        self.dispatches += other.dispatches;
        self.retries += other.retries;
        self.gpu_time += other.gpu_time;
    }
}
