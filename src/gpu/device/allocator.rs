//! Makes the buffers and bind groups of one encode, and gathers the copies that fill them.
//!
//! All of it happens before anything is recorded, so a failure leaves the host's encoder as it was.

use std::borrow::Cow;

use super::errors::{Guarded, Making};
use super::{Mapped, wgpu};
use crate::error::{Error, Result};
use crate::gpu::stress::noise;

pub(super) fn bytes(words: u32) -> u64 {
    4 * u64::from(words)
}

struct Copy {
    from: (wgpu::Buffer, u64),
    to: (wgpu::Buffer, u64),
    size: u64,
}

pub(super) struct Allocator<'a> {
    pub guarded: &'a Guarded,
    /// The most words in a staging buffer.
    most_words: usize,
    /// See [`Stress`](crate::Stress).
    bytes_left: u64,
    noise_seed: Option<u32>,
    /// Words that are still to be staged, each with its buffer and address.
    writes: Vec<(Cow<'a, [u32]>, wgpu::Buffer, u32)>,
    write_words: usize,
    copies: Vec<Copy>,
}

impl<'a> Allocator<'a> {
    pub fn new(guarded: &'a Guarded, most_words: u32, bytes_left: u64, noise_seed: Option<u32>) -> Self {
        let (writes, write_words, copies) = Default::default();
        Self { guarded, most_words: most_words as usize, bytes_left, noise_seed, writes, write_words, copies }
    }

    pub fn buffer(&mut self, label: &'static str, size: u64, usage: wgpu::BufferUsages) -> Result<wgpu::Buffer> {
        let mapped_at_creation = usage.contains(wgpu::BufferUsages::MAP_WRITE);
        // wgpu refuses a buffer with no usage, as it does one that does not fit.
        let usage = if size <= self.bytes_left { usage } else { wgpu::BufferUsages::empty() };
        self.bytes_left = self.bytes_left.saturating_sub(size);
        let descriptor = wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation };
        self.guarded.make(Making::Buffer(label, size), |device| device.create_buffer(&descriptor))
    }

    pub fn bind_group(
        &self,
        label: &str,
        layout: &wgpu::BindGroupLayout,
        buffers: Vec<wgpu::BufferBinding<'_>>,
    ) -> Result<wgpu::BindGroup> {
        let entry =
            |(buffer, binding)| wgpu::BindGroupEntry { binding, resource: wgpu::BindingResource::Buffer(buffer) };
        let entries: Vec<_> = buffers.into_iter().zip(0..).map(entry).collect();
        let descriptor = wgpu::BindGroupDescriptor { label: Some(label), layout, entries: &entries };
        self.guarded.make(Making::BindGroup, |device| device.create_bind_group(&descriptor))
    }

    /// Copies all of one buffer to the start of another, before any write that is still to be staged.
    pub fn copy(&mut self, from: wgpu::Buffer, to: &wgpu::Buffer) {
        self.copies.push(Copy { size: from.size(), from: (from, 0), to: (to.clone(), 0) });
    }

    pub fn write(&mut self, buffer: &wgpu::Buffer, address: u32, words: impl Into<Cow<'a, [u32]>>) -> Result<()> {
        let words = words.into();
        if self.write_words + words.len() > self.most_words {
            self.stage()?;
        }
        self.write_words += words.len();
        self.writes.extend((!words.is_empty()).then(|| (words, buffer.clone(), address)));
        Ok(())
    }

    /// Under stress, fills a buffer with noise from an address on.
    pub fn spoil(&mut self, buffer: &wgpu::Buffer, address: u32) -> Result<()> {
        let words = (buffer.size() / 4) as usize - address as usize;
        self.noise_seed.map_or(Ok(()), |seed| self.write(buffer, address, noise(words, seed)))
    }

    /// Puts the writes so far in a staging buffer.
    ///
    /// `Queue::write_buffer` would do the same, but it loses the device if there is no memory for its own. It also lands
    /// before the whole submit, where these copies take their turn in the encoder.
    pub fn stage(&mut self) -> Result<()> {
        let size = 4 * std::mem::take(&mut self.write_words) as u64;
        if size == 0 {
            return Ok(());
        }
        let usage = wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC;
        let staging = self.buffer("raypick staging", size, usage)?;
        let mut view = Mapped::write(staging.slice(..), || self.guarded.is_lost()).ok_or(Error::DeviceLost)?;
        let mut offset = 0;
        for (words, buffer, address) in self.writes.drain(..) {
            let data: &[u8] = bytemuck::cast_slice(&words);
            view.slice(offset..offset + data.len()).copy_from_slice(data);
            let (from, size) = ((staging.clone(), offset as u64), data.len() as u64);
            self.copies.push(Copy { from, to: (buffer, bytes(address)), size });
            offset += data.len();
        }
        drop(view);
        staging.unmap();
        Ok(())
    }

    pub fn record_copies(self, encoder: &mut wgpu::CommandEncoder) {
        for Copy { from, to, size } in self.copies {
            encoder.copy_buffer_to_buffer(&from.0, from.1, &to.0, to.1, size);
        }
    }
}
