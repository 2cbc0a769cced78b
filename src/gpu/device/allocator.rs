//! Makes the buffers and bind groups of one encode, and gathers the copies that fill them.
//!
//! All of it happens before anything is recorded, so a failure leaves the host's encoder as it was.

use std::borrow::Cow;

use super::errors::{Guarded, Making};
use super::{Major, wgpu};
use crate::error::{Error, Result};
use crate::gpu::stress::{Stress, noise};
use wgpu::BufferUsages as Usage;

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
    /// Its memory limit counts down.
    stress: Stress,
    sequence: u32,
    /// The storage buffers that it made, and those that stress has left without storage.
    new: Vec<wgpu::Buffer>,
    hollow: Vec<wgpu::Buffer>,
    /// Words that are still to be staged, each with its buffer and address.
    writes: Vec<(Cow<'a, [u32]>, wgpu::Buffer, u32)>,
    write_words: usize,
    copies: Vec<Copy>,
}

impl<'a> Allocator<'a> {
    pub fn new(guarded: &'a Guarded, most_words: u32, stress: Stress, sequence: u32) -> Self {
        let (new, hollow, writes, write_words, copies) = Default::default();
        Self { guarded, most_words: most_words as usize, stress, sequence, new, hollow, writes, write_words, copies }
    }

    pub fn buffer(&mut self, label: &'static str, size: u64, usage: Usage) -> Result<wgpu::Buffer> {
        let mapped_at_creation = usage.contains(Usage::MAP_WRITE);
        let fits = self.stress.memory_limit.is_none_or(|left| size <= left);
        self.stress.memory_limit = self.stress.memory_limit.map(|left| if fits { left - size } else { left });
        // wgpu refuses a buffer with no usage, as it does one that does not fit.
        let usage = if fits || self.stress.fails_silently { usage } else { Usage::empty() };
        let descriptor = wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation };
        let buffer = self.guarded.make(Making::Buffer(label, size), |device| device.create_buffer(&descriptor))?;
        if usage.contains(Usage::STORAGE | Usage::COPY_SRC) {
            self.new.push(buffer.clone());
            self.hollow.extend((!fits).then(|| buffer.clone()));
        }
        Ok(buffer)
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
        if self.stress.noise { self.write(buffer, address, noise(words, self.sequence)) } else { Ok(()) }
    }

    /// Puts the writes so far in a staging buffer.
    ///
    /// `Queue::write_buffer` would do the same, but it loses the device if there is no memory for its own. It also lands
    /// before the whole submit, where these copies take their turn in the encoder.
    fn stage(&mut self) -> Result<()> {
        let size = 4 * std::mem::take(&mut self.write_words) as u64;
        if size == 0 {
            return Ok(());
        }
        // In a browser it is the other way round: a write fails softly, and a mapping that does not fit throws.
        let is_mapped = cfg!(not(target_family = "wasm"));
        let usage = Usage::COPY_SRC | if is_mapped { Usage::MAP_WRITE } else { Usage::COPY_DST };
        let staging = self.buffer("raypick staging", size, usage)?;
        let view = || Major::write_mapped(staging.slice(..), || self.guarded.is_lost()).ok_or(Error::DeviceLost);
        let (mut view, mut offset) = (is_mapped.then(view).transpose()?, 0);
        for (words, buffer, address) in self.writes.drain(..) {
            let data: &[u8] = bytemuck::cast_slice(&words);
            match &mut view {
                Some(view) => view.slice(offset..offset + data.len()).copy_from_slice(data),
                None => self.guarded.queue.write_buffer(&staging, offset as u64, data),
            }
            let (from, size) = ((staging.clone(), offset as u64), data.len() as u64);
            self.copies.push(Copy { from, to: (buffer, bytes(address)), size });
            offset += data.len();
        }
        if view.map(drop).is_some() {
            staging.unmap();
        }
        Ok(())
    }

    /// Stages what is left. If there are new buffers, it also sends the sequence number through them all to an address.
    ///
    /// On GL a buffer that does not fit raises no error, and only has no storage. Then a zero arrives instead.
    pub fn finish(&mut self, buffer: &wgpu::Buffer, address: u32) -> Result<()> {
        self.stage()?;
        let Some(first) = self.new.first().cloned() else { return Ok(()) };
        // The number passes through before anything else is written.
        let later = std::mem::take(&mut self.copies);
        self.write(&first, (first.size() / 4 - 1) as u32, vec![self.sequence])?;
        self.stage()?;
        let holder = self.buffer("raypick echo", 4, Usage::COPY_SRC | Usage::COPY_DST)?;
        let stops: Vec<_> = self.new.iter().chain([&holder]).map(|stop| (stop.clone(), stop.size() - 4)).collect();
        self.copies.extend(stops.windows(2).map(|pair| Copy { from: pair[0].clone(), to: pair[1].clone(), size: 4 }));
        self.copies.extend(later);
        self.copies.push(Copy { from: (holder, 0), to: (buffer.clone(), bytes(address)), size: 4 });
        Ok(())
    }

    pub fn record_copies(self, encoder: &mut wgpu::CommandEncoder) {
        for Copy { from, to, size } in self.copies.into_iter().filter(|copy| !self.hollow.contains(&copy.to.0)) {
            encoder.copy_buffer_to_buffer(&from.0, from.1, &to.0, to.1, size);
        }
    }
}
