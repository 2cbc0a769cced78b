//! One encode's data and dispatches, as plain values.

use bytemuck::Pod;

use super::kernel::Kernel;
use super::layout::{PAGE_BITS, Relay, Step};
use super::threading::Threading;
use crate::id::BufferId;

/// The device's limits, in the terms that planning uses.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// The most words in one of our own buffers.
    pub page_words: u32,
    /// The most bytes of a host buffer that can be bound at once.
    pub window_bytes: u64,
    /// What the offset of a binding must be a multiple of, in bytes.
    pub alignment: u32,
    pub workgroups: u32,
    pub threading: Threading,
}

impl Limits {
    pub fn new(binding_bytes: u64, buffer_bytes: u64, alignment: u32, workgroups: u32, threading: Threading) -> Self {
        let page_words = (binding_bytes.min(buffer_bytes) / 4).min(1 << PAGE_BITS) as u32 / 64 * 64;
        let window_bytes = binding_bytes.min(1 << 31) / 4 * 4;
        Self { page_words, window_bytes, alignment: alignment.max(16), workgroups, threading }
    }
}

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
    /// The page that an edit writes, or the page of boxes that a query reads.
    pub page: Window,
    pub vertices: Window,
    pub indices: Window,
    pub instances: Window,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Dispatch {
    pub kernel: Kernel,
    pub bindings: Bindings,
    /// The address of its [`Step`] or [`Relay`].
    pub step: u32,
    pub workgroups: u32,
}

#[derive(Debug)]
pub(crate) struct Frame {
    pub limits: Limits,
    pub words: Vec<u32>,
    pub dispatches: Vec<Dispatch>,
}

impl Frame {
    pub fn new(limits: Limits) -> Self {
        let mut words = Vec::with_capacity(1024);
        words.push(0);
        Self { limits, words, dispatches: Vec::with_capacity(16) }
    }

    /// Appends values, and returns the address of the first.
    pub fn push<T: Pod>(&mut self, values: &[T]) -> u32 {
        let address = self.words.len() as u32;
        self.words.extend_from_slice(bytemuck::cast_slice(values));
        address
    }

    /// Runs `threads` threads' worth of a kernel, each real thread taking up to `strides` turns, in as many dispatches
    /// as the device's limit makes necessary.
    pub fn dispatch(&mut self, kernel: Kernel, bindings: Bindings, step: Step, threads: u32, strides: u32) {
        let (group_size, mut first) = (kernel.group_size(self.limits.threading), 0);
        while first < threads {
            let workgroups = (threads - first).div_ceil(strides * group_size).min(self.limits.workgroups).min(1 << 16);
            let end = threads.min(first.saturating_add(workgroups * group_size * strides));
            let step = self.push_bound(Step { first, end, threads: workgroups * group_size, two: 2, ..step });
            self.dispatches.push(Dispatch { kernel, bindings, step, workgroups });
            first = end;
        }
    }

    /// Runs passes, each with its number of threads, one after another in a single workgroup.
    pub fn relay(&mut self, kernel: Kernel, bindings: Bindings, legs: &[(Step, u32)], instance_passes: usize) {
        let first = self.words.len() as u32;
        for &(step, end) in legs {
            self.push(&[Step { first: 0, end, threads: kernel.group_size(self.limits.threading), two: 2, ..step }]);
        }
        let address = |leg: usize| first + leg as u32 * Step::WORDS;
        let relay = Relay { first, first_in_meshes: address(instance_passes), last: address(legs.len() - 1) };
        let step = self.push_bound(relay);
        self.dispatches.push(Dispatch { kernel, bindings, step, workgroups: 1 });
    }

    /// Appends a dispatch's parameters where a binding of one [`Step`] can show them.
    fn push_bound<T: Pod>(&mut self, parameters: T) -> u32 {
        self.words.resize(self.words.len().next_multiple_of(self.limits.alignment as usize / 4), 0);
        let address = self.push(&[parameters]);
        self.words.resize((address + Step::WORDS) as usize, 0);
        address
    }
}

/// Runs of threads, each with two numbers of its own, as `job_of` in the shaders reads them.
#[derive(Debug, Default)]
pub(crate) struct JobList {
    pub jobs: Vec<[u32; 3]>,
    pub threads: u32,
}

impl JobList {
    pub fn add(&mut self, threads: u32, a: u32, b: u32) {
        if threads > 0 {
            self.jobs.push([self.threads, a, b]);
            self.threads = self.threads.saturating_add(threads);
        }
    }

    /// Writes the list to the frame, and points a step at it.
    pub fn step(&self, frame: &mut Frame, step: Step) -> Step {
        Step { jobs: frame.push(&self.jobs), job_count: self.jobs.len() as u32, ..step }
    }
}
