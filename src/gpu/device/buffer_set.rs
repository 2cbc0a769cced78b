//! The buffers of one encode. They are its alone until its readback is done.

use std::collections::BTreeMap;

use super::allocator::{Allocator, bytes};
use super::disposal::Disposal;
use super::errors::Making;
use super::reading::{Readings, TIMESTAMP_BYTES};
use super::wgpu;
use crate::error::Result;
use crate::gpu::completion::Completion;
use crate::gpu::encode::Bindings;
use crate::gpu::plan::Plan;
use crate::gpu::shader::records::Header;
use crate::id::DisplacerId;
use wgpu::BufferUsages as Usage;

/// GL rounds the size of a uniform up to this.
const UNIFORM_BYTES: u64 = 16;

pub(super) struct BufferSet {
    upload: wgpu::Buffer,
    work: wgpu::Buffer,
    atomics: wgpu::Buffer,
    readback: wgpu::Buffer,
    pub bind_group: wgpu::BindGroup,
    /// The displacers' groups of its buffers, by the pages of leaves and rigs that are in them.
    pub displacer_groups: BTreeMap<(DisplacerId, Bindings), wgpu::BindGroup>,
    timer: Option<(wgpu::QuerySet, wgpu::Buffer)>,
    /// Whether it has served an earlier encode as it is, and so is known to be valid.
    pub is_reused: bool,
}

impl BufferSet {
    /// A set that suits the plan, with whatever of the old one does.
    pub fn fitted(
        (old, disposal): (Option<Self>, &mut Disposal),
        allocator: &mut Allocator<'_>,
        layout: &wgpu::BindGroupLayout,
        plan: &Plan,
        is_timed: bool,
    ) -> Result<Self> {
        let words = &plan.completion.encode.layout;
        let wanted = [
            ("raypick upload", bytes(plan.commands.upload.len() as u32), Usage::STORAGE | Usage::UNIFORM),
            ("raypick work", bytes(words.work_words.max(plan.transfers.sort_words)), Usage::STORAGE | Usage::COPY_SRC),
            ("raypick atomics", bytes(words.notes().end), Usage::STORAGE | Usage::COPY_SRC),
            ("raypick readback", bytes(words.readback_words()) + TIMESTAMP_BYTES, Usage::MAP_READ),
        ];
        // One large selection must not keep its memory for good.
        let suits = |old: &Self, index: usize| {
            (wanted[index].1..=(16 * wanted[index].1).max(1 << 22)).contains(&old.buffers()[index].size())
        };
        let old = match old {
            Some(old) if (0..wanted.len()).all(|index| suits(&old, index)) => {
                return Ok(Self { is_reused: true, ..old });
            }
            old => old,
        };

        let most = bytes(plan.commands.limits.page_words);
        let mut buffer = |index: usize| match (old.as_ref().filter(|old| suits(old, index)), wanted[index]) {
            (Some(old), _) => Ok(old.buffers()[index].clone()),
            (None, (label, size, usage)) => allocator.buffer(
                label,
                size.next_power_of_two().clamp(1 << 14, most).max(size),
                usage | Usage::COPY_DST,
            ),
        };
        let (upload, work, atomics, readback) = (buffer(0)?, buffer(1)?, buffer(2)?, buffer(3)?);
        let whole = [&upload, &work, &atomics].map(wgpu::Buffer::as_entire_buffer_binding);
        let bind_group = allocator.bind_group(
            "raypick buffer set",
            layout,
            [uniform_in(&upload)].into_iter().chain(whole).collect(),
        )?;
        let timer = match old.as_ref().and_then(|old| old.timer.clone()) {
            None if is_timed => Some(create_timer(allocator)?),
            timer => timer,
        };
        if let Some(old) = old {
            let unsuited = (0..wanted.len()).filter(|&index| !suits(&old, index));
            let freed = unsuited.map(|index| old.buffers()[index].size()).sum();
            disposal.take(&allocator.guarded.device, old, freed);
        }
        Ok(Self {
            upload,
            work,
            atomics,
            readback,
            bind_group,
            displacer_groups: BTreeMap::new(),
            timer,
            is_reused: false,
        })
    }

    fn buffers(&self) -> [&wgpu::Buffer; 4] {
        [&self.upload, &self.work, &self.atomics, &self.readback]
    }

    /// `make` gets what a displacer binds of it: the uniform, the upload and the atomics.
    pub fn displacer_group(
        &mut self,
        key: (DisplacerId, Bindings),
        make: impl FnOnce([wgpu::BufferBinding<'_>; 3]) -> Result<wgpu::BindGroup>,
    ) -> Result<wgpu::BindGroup> {
        if !self.displacer_groups.contains_key(&key) {
            let [upload, atomics] = [&self.upload, &self.atomics].map(wgpu::Buffer::as_entire_buffer_binding);
            self.displacer_groups.insert(key, make([uniform_in(&self.upload), upload, atomics])?);
        }
        Ok(self.displacer_groups[&key].clone())
    }

    pub fn memory(&self) -> u64 {
        self.buffers().map(wgpu::Buffer::size).iter().sum()
    }

    /// Writes all that the passes may read. The rest keeps what earlier encodes left in it.
    pub fn fill<'a>(&self, allocator: &mut Allocator<'a>, plan: &'a Plan) -> Result<()> {
        self.buffers().into_iter().try_for_each(|buffer| allocator.spoil(buffer, 0))?;
        allocator.write(&self.upload, 0, &plan.commands.upload[..])?;
        allocator.write(&self.atomics, plan.completion.encode.layout.results().start, &plan.initial_results[..])
    }

    /// Ends the allocations. The header's `allocated` keeps the sequence number only if all new buffers work.
    pub fn prove(&self, allocator: &mut Allocator<'_>, plan: &Plan) -> Result<()> {
        let address = plan.completion.encode.layout.header() + std::mem::offset_of!(Header, allocated) as u32 / 4;
        allocator.finish(&self.atomics, address)
    }

    pub fn begin_pass<'e>(&self, encoder: &'e mut wgpu::CommandEncoder, plan: &Plan) -> wgpu::ComputePass<'e> {
        let notes = plan.completion.encode.layout.notes();
        if !notes.is_empty() {
            encoder.clear_buffer(&self.atomics, bytes(notes.start), Some(bytes(notes.len() as u32)));
        }
        let timestamp_writes = self.timer.as_ref().map(|(query_set, _)| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(0),
            end_of_pass_write_index: Some(1),
        });
        encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: Some("raypick"), timestamp_writes })
    }

    /// Has the results mapped when the host submits, and handed to the completion. No later call is owed.
    pub fn read_back(&self, readings: &Readings, encoder: &mut wgpu::CommandEncoder, completion: Completion) {
        let layout = &completion.encode.layout;
        let (results, records) = (bytes(layout.results().len() as u32), bytes(layout.record_words()));
        encoder.copy_buffer_to_buffer(
            &self.atomics,
            bytes(layout.results().start),
            &self.readback,
            TIMESTAMP_BYTES,
            results,
        );
        encoder.copy_buffer_to_buffer(&self.work, 0, &self.readback, TIMESTAMP_BYTES + results, records);
        if let Some((query_set, resolved)) = &self.timer {
            encoder.resolve_query_set(query_set, 0..2, resolved, 0);
            encoder.copy_buffer_to_buffer(resolved, 0, &self.readback, 0, TIMESTAMP_BYTES);
        }
        let begin = readings.on_mapping(self.readback.clone(), completion, self.timer.is_some());
        encoder.map_buffer_on_submit(&self.readback, wgpu::MapMode::Read, ..TIMESTAMP_BYTES + results + records, begin);
    }
}

fn uniform_in(upload: &wgpu::Buffer) -> wgpu::BufferBinding<'_> {
    wgpu::BufferBinding { buffer: upload, offset: 0, size: wgpu::BufferSize::new(UNIFORM_BYTES) }
}

fn create_timer(allocator: &mut Allocator<'_>) -> Result<(wgpu::QuerySet, wgpu::Buffer)> {
    let label = "raypick timestamps";
    let descriptor = wgpu::QuerySetDescriptor { label: Some(label), ty: wgpu::QueryType::Timestamp, count: 2 };
    let making = Making::Buffer(label, TIMESTAMP_BYTES);
    let query_set = allocator.guarded.make(making, |device| device.create_query_set(&descriptor))?;
    Ok((query_set, allocator.buffer(label, TIMESTAMP_BYTES, Usage::QUERY_RESOLVE | Usage::COPY_SRC)?))
}
