//! The device's limits, in the terms that planning uses.

use crate::gpu::shader::Threading;
use crate::gpu::shader::constants::PAGE_BITS;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// The most words in one of our own buffers.
    pub page_words: u32,
    /// The most bytes of a host buffer that can be bound at once.
    pub window_bytes: u64,
    /// What the offset of a storage binding, and of a uniform one, must be a multiple of, in bytes.
    pub alignment: u32,
    pub uniform_alignment: u32,
    pub workgroups: u32,
    pub threading: Threading,
}

impl Limits {
    pub fn new(
        binding_bytes: u64,
        buffer_bytes: u64,
        alignments: [u32; 2],
        workgroups: u32,
        threading: Threading,
    ) -> Self {
        let page_words = (binding_bytes.min(buffer_bytes) / 4).min(1 << PAGE_BITS) as u32 / 64 * 64;
        let window_bytes = binding_bytes.min(1 << 31) / 4 * 4;
        let [alignment, uniform_alignment] = alignments.map(|bytes| bytes.max(16));
        Self { page_words, window_bytes, alignment, uniform_alignment, workgroups, threading }
    }
}
