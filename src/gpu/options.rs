//! How a GPU picker is set up.

use super::stress::Stress;

/// How the GPU finds the primitives to test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Strategy {
    /// Culls with trees, in a few wide passes.
    #[default]
    Tree,
    /// Tests every primitive of every object: the brute-force row of a benchmark. It refuses more than 2³¹ of them.
    Flat,
}

/// How the GPU elects the nearest hit. Both ways give the same answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reduction {
    /// One `atomicMin` on the packed distance and object. It needs `SHADER_INT64` and `SHADER_INT64_ATOMIC_MIN_MAX`.
    Atomic64,
    /// One `atomicMin` on the distance, then one on the object. Every device has it.
    Atomic32,
}

/// The settings of a GPU picker. The defaults suit a renderer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct GpuOptions {
    pub(crate) strategy: Strategy,
    pub(crate) reduction: Option<Reduction>,
    pub(crate) upload_budget: Option<u64>,
    pub(crate) ray_budget: usize,
    pub(crate) queue_capacity: usize,
    pub(crate) lazy_pipelines: bool,
    pub(crate) count_work: bool,
    pub(crate) timestamps: bool,
    pub(crate) stress: Stress,
}

impl Default for GpuOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl GpuOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self {
            strategy: Strategy::Tree,
            reduction: None,
            upload_budget: None,
            ray_budget: 1 << 16,
            queue_capacity: 4096,
            lazy_pipelines: false,
            count_work: false,
            timestamps: false,
            stress: Stress::default(),
        }
    }

    /// Chooses the strategy.
    pub fn strategy(self, strategy: Strategy) -> Self {
        Self { strategy, ..self }
    }

    /// Forces a reduction. By default it is the 64-bit one where the device has the features for it.
    pub fn reduction(self, reduction: Reduction) -> Self {
        Self { reduction: Some(reduction), ..self }
    }

    /// Uploads about this many bytes of new meshes an encode, so that loading does not freeze a frame.
    ///
    /// Until a mesh has arrived it is not picked, and answers are not [complete](crate::Answer::complete). By default
    /// there is no budget: the first encode with a request uploads all that it needs.
    pub fn upload_budget(self, bytes: u64) -> Self {
        Self { upload_budget: Some(bytes), ..self }
    }

    /// Casts at most this many rays of batches and `Visible` selections an encode: by default 65,536. A ray that meets many
    /// primitives counts as several.
    pub fn ray_budget(self, rays: usize) -> Self {
        Self { ray_budget: rays.max(1), ..self }
    }

    /// Lets this many requests wait for an encode before the next is refused: by default 4,096.
    pub fn queue_capacity(self, requests: usize) -> Self {
        Self { queue_capacity: requests, ..self }
    }

    /// Compiles each shader when it is first needed, instead of all when the picker is made. A renderer would stall in
    /// that frame, so it has `GpuPicker::compiler` prepare those that it will need.
    pub fn lazy_pipelines(self, lazy_pipelines: bool) -> Self {
        Self { lazy_pipelines, ..self }
    }

    /// Counts the boxes and primitives that the shaders test, for [`Stats`](crate::Stats). It slows them.
    pub fn count_work(self, count_work: bool) -> Self {
        Self { count_work, ..self }
    }

    /// Measures [`Stats::gpu_time`](crate::Stats::gpu_time), if the device has `TIMESTAMP_QUERY`.
    pub fn timestamps(self, timestamps: bool) -> Self {
        Self { timestamps, ..self }
    }

    #[doc(hidden)]
    pub fn stress(self, stress: Stress) -> Self {
        Self { stress, ..self }
    }
}
