//! An encode's dispatches, and the words that it uploads for them.

use bytemuck::Pod;

use super::bindings::Bindings;
use super::limits::Limits;
use crate::gpu::shader::Kernel;
use crate::gpu::shader::records::{Params, Relay, Run};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Dispatch {
    pub kernel: Kernel,
    pub bindings: Bindings,
    /// The word of the upload that is bound as its uniform. It holds the address of its [`Params`] or [`Relay`].
    pub uniform: u32,
    pub workgroups: u32,
}

#[derive(Debug)]
pub(crate) struct Commands {
    pub limits: Limits,
    pub upload: Vec<u32>,
    pub dispatches: Vec<Dispatch>,
}

impl Commands {
    pub fn new(limits: Limits) -> Self {
        // Address 0 means "none".
        let mut upload = Vec::with_capacity(4096);
        upload.push(0);
        Self { limits, upload, dispatches: Vec::with_capacity(16) }
    }

    /// Appends values to the upload, and returns the address of the first.
    pub fn push<T: Pod>(&mut self, values: &[T]) -> u32 {
        let address = self.upload.len() as u32;
        self.upload.extend_from_slice(bytemuck::cast_slice(values));
        address
    }

    /// Runs a kernel for so many thread indices. Each real thread takes up to `strides` of them, and the device's limit
    /// on workgroups may split them over several dispatches.
    pub fn dispatch(&mut self, kernel: Kernel, bindings: Bindings, params: Params, threads: u32, strides: u32) {
        let (group_size, mut first) = (kernel.group_size(self.limits.threading), 0);
        while first < threads {
            let workgroups = (threads - first).div_ceil(strides * group_size).min(self.limits.workgroups).min(1 << 16);
            let end = threads.min(first.saturating_add(workgroups * group_size * strides));
            let params = Params { first, end, threads: workgroups * group_size, two: 2, ..params };
            self.add(kernel, bindings, params, workgroups);
            first = end;
        }
    }

    /// Runs passes, each with its number of threads, one after another in a single workgroup.
    pub fn relay(&mut self, kernel: Kernel, bindings: Bindings, passes: &[(Params, u32)], instance_passes: usize) {
        let (first, threads) = (self.upload.len() as u32, kernel.group_size(self.limits.threading));
        for &(params, end) in passes {
            self.push(&[Params { first: 0, end, threads, two: 2, ..params }]);
        }
        let address = |pass: usize| first + pass as u32 * Params::WORDS;
        let relay = Relay { first, first_in_meshes: address(instance_passes), last: address(passes.len() - 1) };
        self.add(kernel, bindings, relay, 1);
    }

    fn add<T: Pod>(&mut self, kernel: Kernel, bindings: Bindings, params: T, workgroups: u32) {
        let uniform = self.upload.len().next_multiple_of(self.limits.uniform_alignment as usize / 4) as u32;
        self.upload.resize(uniform as usize, 0);
        self.push(&[uniform + 1]);
        self.push(&[params]);
        const { assert!(size_of::<T>() >= 12, "a uniform binding takes four words") };
        self.dispatches.push(Dispatch { kernel, bindings, uniform, workgroups });
    }
}

/// Lets one dispatch serve many meshes: each takes a run of its threads, which `run_of` in the shaders finds again.
#[derive(Debug, Default)]
pub(crate) struct Runs {
    runs: Vec<Run>,
    pub threads: u32,
}

impl Runs {
    pub fn add(&mut self, threads: u32, address: u32, first: u32) {
        self.push(threads, Run { address, first, ..Run::default() });
    }

    /// Its threads stride over as many items as the GPU finds.
    pub fn add_strided(&mut self, threads: u32, address: u32) {
        self.push(threads, Run { address, stride: threads, ..Run::default() });
    }

    fn push(&mut self, threads: u32, run: Run) {
        if threads > 0 {
            self.runs.push(Run { first_thread: self.threads, ..run });
            self.threads = self.threads.saturating_add(threads);
        }
    }

    /// Uploads the list, and points a pass at it.
    pub fn upload(&self, commands: &mut Commands, params: Params) -> Params {
        Params { runs: commands.push(&self.runs), run_count: self.runs.len() as u32, ..params }
    }
}
