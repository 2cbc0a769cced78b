//! The buffers of one encode. They are its alone until its readback is done.

use std::sync::Arc;
use std::time::Duration;

use super::{bytes, create_bind_group, create_buffer, read_mapped, wgpu};
use crate::gpu::engine::Plan;
use crate::gpu::flight::Landing;
use crate::gpu::layout::Step;
use wgpu::BufferUsages as Usage;

/// Two timestamps follow the results in the readback.
const TIMESTAMP_BYTES: u64 = 16;

pub(super) struct Slot {
    frame: wgpu::Buffer,
    work: wgpu::Buffer,
    readback: wgpu::Buffer,
    pub bind_group: wgpu::BindGroup,
    timer: Option<(wgpu::QuerySet, wgpu::Buffer)>,
}

impl Slot {
    pub fn suits(&self, plan: &Plan) -> bool {
        [&self.frame, &self.work, &self.readback].into_iter().zip(sizes(plan)).all(|(buffer, size)| suits(buffer, size))
    }

    /// A slot that suits the plan, with whatever of the old one does.
    pub fn fitted(
        old: Option<Self>,
        device: &wgpu::Device,
        layout: &wgpu::BindGroupLayout,
        plan: &Plan,
        timed: bool,
    ) -> Self {
        let most = bytes(plan.frame.limits.page_words);
        let sizes = sizes(plan);
        let buffer = |old: Option<&wgpu::Buffer>, label, size: u64, usage| match old {
            Some(old) if suits(old, size) => old.clone(),
            _ => create_buffer(
                device,
                label,
                size.next_power_of_two().max(1 << 14).min(most).max(size),
                usage | Usage::COPY_DST,
            ),
        };
        let frame =
            buffer(old.as_ref().map(|old| &old.frame), "raypick frame", sizes[0], Usage::STORAGE | Usage::COPY_SRC);
        let work =
            buffer(old.as_ref().map(|old| &old.work), "raypick work", sizes[1], Usage::STORAGE | Usage::COPY_SRC);
        let readback = buffer(old.as_ref().map(|old| &old.readback), "raypick readback", sizes[2], Usage::MAP_READ);
        let step = wgpu::BufferBinding { buffer: &frame, offset: 0, size: wgpu::BufferSize::new(bytes(Step::WORDS)) };
        let bind_group = create_bind_group(
            device,
            "raypick slot",
            layout,
            vec![step, frame.as_entire_buffer_binding(), work.as_entire_buffer_binding()],
        );
        let timer = old.and_then(|old| old.timer).or_else(|| timed.then(|| create_timer(device)));
        Self { frame, work, readback, bind_group, timer }
    }

    pub fn memory(&self) -> u64 {
        self.frame.size() + self.work.size() + self.readback.size()
    }

    pub fn prepare(&self, queue: &wgpu::Queue, encoder: &mut wgpu::CommandEncoder, plan: &Plan) {
        queue.write_buffer(&self.frame, 0, bytemuck::cast_slice(&plan.frame.words));
        let Plan { initial, cleared, readback, .. } = plan;
        encoder.copy_buffer_to_buffer(
            &self.frame,
            bytes(initial.start),
            &self.work,
            bytes(readback.start),
            bytes(initial.len() as u32),
        );
        if !cleared.is_empty() {
            encoder.clear_buffer(&self.work, bytes(cleared.start), Some(bytes(cleared.len() as u32)));
        }
    }

    pub fn timestamp_writes(&self) -> Option<wgpu::ComputePassTimestampWrites<'_>> {
        let (query_set, _) = self.timer.as_ref()?;
        Some(wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(0),
            end_of_pass_write_index: Some(1),
        })
    }

    /// Has the results mapped when the host submits, and handed to the plan's landing. No later call is owed.
    pub fn read_back(&self, queue: &Arc<wgpu::Queue>, encoder: &mut wgpu::CommandEncoder, plan: Plan) {
        let size = bytes(plan.readback.len() as u32);
        encoder.copy_buffer_to_buffer(&self.work, bytes(plan.readback.start), &self.readback, 0, size);
        let mut nanoseconds_a_tick = 0.0;
        if let Some((query_set, resolved)) = &self.timer {
            encoder.resolve_query_set(query_set, 0..2, resolved, 0);
            encoder.copy_buffer_to_buffer(resolved, 0, &self.readback, size, TIMESTAMP_BYTES);
            nanoseconds_a_tick = f64::from(queue.get_timestamp_period());
        }
        let (landing, range) = (plan.landing, 0..size + TIMESTAMP_BYTES);
        // A callback that held the queue would keep it, and so itself, alive for good once the host stops polling.
        let (readback, frame, queue) = (self.readback.clone(), self.frame.clone(), Arc::downgrade(queue));
        encoder.map_buffer_on_submit(&self.readback, wgpu::MapMode::Read, range.clone(), move |mapped| {
            match mapped.ok().and(queue.upgrade()).and_then(|queue| read_mapped(readback.slice(range), &queue, &frame))
            {
                Some(view) => {
                    let deliver = arrive(landing, &view, nanoseconds_a_tick);
                    drop(view);
                    readback.unmap();
                    deliver();
                }
                None => landing.lose(),
            }
        });
    }
}

/// The bytes that a plan needs of the frame, the work buffer and the readback.
fn sizes(plan: &Plan) -> [u64; 3] {
    let readback = bytes(plan.readback.len() as u32) + TIMESTAMP_BYTES;
    [size_of_val(&plan.frame.words[..]) as u64, bytes(plan.work_words), readback]
}

/// One large selection must not keep its memory for good.
fn suits(buffer: &wgpu::Buffer, size: u64) -> bool {
    (size..=(16 * size).max(1 << 22)).contains(&buffer.size())
}

fn arrive(landing: Landing, mapped: &[u8], nanoseconds_a_tick: f64) -> impl FnOnce() + use<> {
    let (results, timestamps) = mapped.split_at(mapped.len() - TIMESTAMP_BYTES as usize);
    let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(timestamps);
    let gpu_time = Duration::from_nanos((end.saturating_sub(start) as f64 * nanoseconds_a_tick) as u64);
    match bytemuck::try_cast_slice(results) {
        Ok(words) => landing.arrive(words, gpu_time),
        // A browser's mapping is a copy, which need not be aligned.
        Err(_) => landing.arrive(&bytemuck::pod_collect_to_vec(results), gpu_time),
    }
}

fn create_timer(device: &wgpu::Device) -> (wgpu::QuerySet, wgpu::Buffer) {
    let label = "raypick timestamps";
    let query_set = device.create_query_set(&wgpu::QuerySetDescriptor {
        label: Some(label),
        ty: wgpu::QueryType::Timestamp,
        count: 2,
    });
    (query_set, create_buffer(device, label, TIMESTAMP_BYTES, Usage::QUERY_RESOLVE | Usage::COPY_SRC))
}
