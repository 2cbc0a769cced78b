//! The picker that lives in the host's frame.

use std::sync::Arc;

use super::pages::Pages;
use super::pipelines::{Pipelines, STORAGE_BUFFERS};
use super::slot::Slot;
use super::wgpu;
use crate::error::{Error, Result, ensure};
use crate::gpu::engine::{Engine, Plan};
use crate::gpu::frame::Limits;
use crate::gpu::kernel::{Build, Kernel};
use crate::gpu::threading::{GROUP_SIZE, Threading};
use crate::gpu::{GpuOptions, Reduction, Strategy, Ticket};
use crate::hover::Hover;
use crate::id::BufferId;
use crate::query::Query;
use crate::scene::Snapshot;
use crate::stats::Stats;

/// Metal's 64-bit minimum returns no value, so the picker asks for no more than these.
const ATOMICS_64: wgpu::Features = wgpu::Features::SHADER_INT64.union(wgpu::Features::SHADER_INT64_ATOMIC_MIN_MAX);

/// Answers queries with compute shaders, on the host's device and in the host's encoder.
///
/// It is a guest in the frame: it never submits or waits, sets no handler on the device, and is owed no call after
/// the submit. [`request`](Self::request) at any time, [`encode`](Self::encode) once a frame, and read the
/// [`Ticket`] in a later one. It runs at wgpu's default limits.
pub struct GpuPicker {
    engine: Engine,
    device: wgpu::Device,
    queue: Arc<wgpu::Queue>,
    pipelines: Pipelines,
    pages: Pages,
    slots: Vec<Option<Slot>>,
}

impl GpuPicker {
    /// A picker with the default options. It compiles its shaders now, so that no frame has to.
    ///
    /// # Errors
    /// If the device has no compute shaders, as on WebGL, or too few storage buffers.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self> {
        Self::with_options(device, queue, GpuOptions::new())
    }

    /// A picker with other options.
    ///
    /// # Errors
    /// As for [`new`](Self::new), and if the 64-bit reduction is forced on a device without its features.
    pub fn with_options(device: &wgpu::Device, queue: &wgpu::Queue, options: GpuOptions) -> Result<Self> {
        let limits = checked_limits(device)?;
        let reduction = match (options.reduction, device.features().contains(ATOMICS_64)) {
            (Some(Reduction::Atomic64), false) => {
                return Err(Error::Unsupported(
                    "the 64-bit reduction needs SHADER_INT64 and SHADER_INT64_ATOMIC_MIN_MAX".into(),
                ));
            }
            (Some(forced), _) => forced,
            (None, true) => Reduction::Atomic64,
            (None, false) => Reduction::Atomic32,
        };
        let mut pipelines =
            Pipelines::new(device, Build { reduction, count_work: options.count_work, threading: limits.threading });
        let is_needed = |kernel: &Kernel| options.strategy == Strategy::Flat || !matches!(kernel, Kernel::Flat(_));
        for kernel in Kernel::all().filter(is_needed).filter(|_| !options.lazy_pipelines) {
            pipelines.get(device, kernel);
        }
        let (engine, pages) = (Engine::new(options, reduction, limits), Pages::new(device, limits));
        Ok(Self { engine, device: device.clone(), queue: Arc::new(queue.clone()), pipelines, pages, slots: Vec::new() })
    }

    /// The features that the picker uses if the device has them: ask for `adapter.features() & this`. None is needed.
    pub const fn optional_features() -> wgpu::Features {
        ATOMICS_64.union(wgpu::Features::TIMESTAMP_QUERY)
    }

    /// Queues a query for the next [`encode`](Self::encode).
    ///
    /// # Errors
    /// If the query is invalid, the queue is full, or the device is known to be lost.
    pub fn request<Q: Query>(&mut self, query: Q) -> Result<Ticket<Q>> {
        self.engine.request(query)
    }

    /// Keeps a hover answered from now on, until it is unwatched or all its handles are dropped.
    pub fn watch<Q: Query>(&mut self, hover: &Hover<Q>) {
        self.engine.watch(hover);
    }

    /// Stops answering a hover.
    pub fn unwatch<Q: Query>(&mut self, hover: &Hover<Q>) {
        self.engine.unwatch(hover);
    }

    /// Says which buffer the scene means by an id. Call it again when the buffer is replaced; with the same buffer it
    /// costs nothing.
    ///
    /// # Errors
    /// If the buffer lacks `BufferUsages::STORAGE`.
    pub fn bind_buffer(&mut self, id: BufferId, buffer: &wgpu::Buffer) -> Result<()> {
        ensure!(buffer.usage().contains(wgpu::BufferUsages::STORAGE), "buffer", "{id} lacks `BufferUsages::STORAGE`");
        if self.pages.bind(id, Some(buffer)) {
            self.engine.host_buffers.bind(id, Some(buffer.size()));
        }
        Ok(())
    }

    /// Lets go of a host buffer.
    pub fn unbind_buffer(&mut self, id: BufferId) {
        if self.pages.bind(id, None) {
            self.engine.host_buffers.bind(id, None);
        }
    }

    /// Records the scene's changes and the waiting queries into the host's encoder. With nothing to do, it records
    /// nothing.
    ///
    /// The picks see what the encoder's earlier passes wrote to host buffers. Submit encoders in the order in which
    /// they were encoded: any other order is noticed, and costs a full upload.
    ///
    /// # Errors
    /// If a visible object uses a host buffer that is not bound or too short, the scene is too large for the device,
    /// or the device is known to be lost. Nothing is recorded, and the requests go on waiting.
    pub fn encode(&mut self, scene: &Snapshot, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        self.engine.plan(scene)?.map_or(Ok(()), |plan| self.record(plan, encoder))
    }

    /// Whether [`encode`](Self::encode) has work. An application that redraws on demand redraws while it does.
    pub fn needs_encode(&self, scene: &Snapshot) -> bool {
        self.engine.needs_encode(scene)
    }

    /// Whether an encode is in flight. Its answers come with a later submit, or with [`poll`](Self::poll).
    pub fn needs_poll(&self) -> bool {
        self.engine.needs_poll()
    }

    /// Collects the answers that are ready, without blocking. A host that submits every frame need not call it.
    pub fn poll(&self) {
        // A lost device reaches the tickets through their readbacks.
        let _ = self.device.poll(wgpu::PollType::Poll);
    }

    /// Encodes, submits and waits until the query is answered: for tools and tests, not for a frame.
    ///
    /// # Errors
    /// As for [`request`](Self::request), [`encode`](Self::encode) and the ticket, and if the GPU does not answer
    /// within five minutes.
    #[cfg(not(target_family = "wasm"))]
    pub fn pick_blocking<Q: Query>(&mut self, scene: &Snapshot, query: Q) -> Result<crate::Answer<Q>> {
        const PATIENCE: std::time::Duration = std::time::Duration::from_secs(300);
        let (mut ticket, mut last_submit) = (self.request(query)?, std::time::Instant::now());
        loop {
            if let Some(plan) = self.engine.plan(scene)? {
                let mut encoder =
                    self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("raypick") });
                self.record(plan, &mut encoder)?;
                self.queue.submit([encoder.finish()]);
                last_submit = std::time::Instant::now();
            }
            let _ = self.device.poll(wgpu::PollType::Wait { submission_index: None, timeout: Some(PATIENCE) });
            match ticket.try_take() {
                Some(result) => return result,
                None if last_submit.elapsed() >= PATIENCE => return Err(Error::GpuFault("it timed out".into())),
                // Another thread may be running the callback.
                None => std::thread::yield_now(),
            }
        }
    }

    /// The reduction in use.
    pub fn reduction(&self) -> Reduction {
        self.engine.reduction
    }

    /// The bytes of GPU memory that the picker holds, without the host's own buffers.
    pub fn memory(&self) -> u64 {
        self.pages.memory() + self.slots.iter().flatten().map(Slot::memory).sum::<u64>()
    }

    /// The work done so far.
    pub fn stats(&self) -> Stats {
        self.engine.stats()
    }

    fn record(&mut self, plan: Plan, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        let Self { engine, device, queue, pipelines, pages, slots } = self;
        slots.resize_with(slots.len().max(plan.landing.slot + 1), || None);
        let timed = engine.options.timestamps && device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        let place = &mut slots[plan.landing.slot];
        let suits = place.as_ref().is_some_and(|slot| slot.suits(&plan));
        // A buffer that is made on a lost device is invalid, and each use of it would reach the host's error handler.
        let makes_buffers = !(suits && plan.transfers.growth.is_empty() && plan.transfers.copies.is_empty());
        if makes_buffers && pages.is_lost(device, queue) {
            plan.landing.lose();
            return Err(Error::DeviceLost);
        }
        let slot = match place {
            Some(slot) if suits => slot,
            _ => {
                let old = place.take();
                place.insert(Slot::fitted(old, device, &pipelines.slot_layout, &plan, timed))
            }
        };

        pages.transfer(device, queue, encoder, &plan.transfers);
        slot.prepare(queue, encoder, &plan);
        let timestamp_writes = slot.timestamp_writes();
        let mut pass =
            encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: Some("raypick"), timestamp_writes });
        for dispatch in &plan.frame.dispatches {
            pass.set_pipeline(pipelines.get(device, dispatch.kernel));
            pass.set_bind_group(0, &slot.bind_group, &[4 * dispatch.step]);
            pass.set_bind_group(1, pages.bind_group(device, pipelines, dispatch), &[]);
            pass.dispatch_workgroups(dispatch.workgroups, 1, 1);
        }
        drop(pass);
        slot.read_back(queue, encoder, plan);
        Ok(())
    }
}

impl std::fmt::Debug for GpuPicker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("GpuPicker")
            .field("reduction", &self.reduction())
            .field("stats", &self.stats())
            .finish_non_exhaustive()
    }
}

fn checked_limits(device: &wgpu::Device) -> Result<Limits> {
    let limits = device.limits();
    let binding = limits.max_storage_buffer_binding_size;
    let needs: [(&str, u64, u64); 8] = [
        ("compute workgroups a dimension", limits.max_compute_workgroups_per_dimension.into(), 1),
        ("compute invocations a workgroup", limits.max_compute_invocations_per_workgroup.into(), GROUP_SIZE.into()),
        ("compute invocations along x", limits.max_compute_workgroup_size_x.into(), GROUP_SIZE.into()),
        ("storage buffers a stage", limits.max_storage_buffers_per_shader_stage.into(), STORAGE_BUFFERS.into()),
        ("bind groups", limits.max_bind_groups.into(), 2),
        ("dynamic storage buffers", limits.max_dynamic_storage_buffers_per_pipeline_layout.into(), 1),
        ("bytes a storage binding", binding, 1 << 16),
        ("bytes a buffer", limits.max_buffer_size, 1 << 16),
    ];
    if let Some((what, has, needed)) = needs.into_iter().find(|(_, has, needed)| has < needed) {
        return Err(Error::Unsupported(format!("it allows {has} {what}, and the picker needs {needed}")));
    }
    let alignment = limits.min_storage_buffer_offset_alignment;
    let workgroups = limits.max_compute_workgroups_per_dimension;
    let most_threads = limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
    // Some browsers do not tell a device's adapter.
    let is_software = cfg!(not(target_family = "wasm")) && device.adapter_info().device_type == wgpu::DeviceType::Cpu;
    let threading = if is_software { Threading::SOFTWARE } else { Threading::hardware(most_threads) };
    Ok(Limits::new(binding, limits.max_buffer_size, alignment, workgroups, threading))
}
