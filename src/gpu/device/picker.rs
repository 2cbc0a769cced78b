//! The picker that lives in the host's frame.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::allocator::Allocator;
use super::buffer_set::BufferSet;
use super::displacer::{BoundDisplacer, DisplacerShader};
use super::disposal::Disposal;
use super::errors::Guarded;
use super::pages::Pages;
use super::pipelines::{Compiler, Pipelines, STORAGE_BUFFERS};
use super::reading::Readings;
use super::wgpu;
use crate::error::{Error, Result, ensure};
use crate::gpu::encode::{Dispatch, Limits};
use crate::gpu::plan::{Plan, Planner};
use crate::gpu::shader::{Build, GROUP_SIZE, Kernel, Threading};
use crate::gpu::{GpuOptions, Reduction, Shaders, Stress, Ticket};
use crate::hover::Hover;
use crate::id::{BufferId, DisplacerId};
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
    planner: Planner,
    guarded: Arc<Guarded>,
    /// The late errors that the picker has recovered from.
    known_errors: u64,
    pipelines: Arc<Pipelines>,
    readings: Readings,
    pages: Pages,
    buffer_sets: BTreeMap<usize, BufferSet>,
    disposal: Disposal,
    displacers: BTreeMap<DisplacerId, BoundDisplacer>,
}

/// What a dispatch runs.
enum Program<'a> {
    Own(wgpu::ComputePipeline),
    Displacer(&'a BoundDisplacer),
}

impl GpuPicker {
    /// A picker with the default options. It compiles all its shaders now, so that no frame has to. That can take
    /// seconds: [`compiler`](Self::compiler) shows how to compile fewer, on another thread.
    ///
    /// # Errors
    /// If the device has no compute shaders, as on WebGL, has too few storage buffers, or cannot compile a shader.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self> {
        Self::with_options(device, queue, GpuOptions::new())
    }

    /// A picker with other options.
    ///
    /// # Errors
    /// As for [`new`](Self::new), and if the 64-bit reduction is forced on a device without its features.
    pub fn with_options(device: &wgpu::Device, queue: &wgpu::Queue, options: GpuOptions) -> Result<Self> {
        Self::with_cache(device, queue, options, None)
    }

    /// A picker that compiles its shaders through the host's pipeline cache, if there is one.
    ///
    /// # Errors
    /// As for [`with_options`](Self::with_options).
    #[cfg_attr(target_family = "wasm", allow(clippy::arc_with_non_send_sync))]
    pub fn with_cache(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        options: GpuOptions,
        cache: Option<&wgpu::PipelineCache>,
    ) -> Result<Self> {
        let limits = checked_limits(device, &options)?;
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
        let build = Build { reduction, count_work: options.count_work, threading: limits.threading };
        let guarded = Guarded::new(device, queue);
        let (pipelines, readings) =
            (Arc::new(Pipelines::new(&guarded, build, &options, cache)), Readings::new(&guarded));
        if !options.lazy_pipelines {
            Compiler(Arc::clone(&pipelines)).compile(Shaders::ALL)?;
        }
        let (planner, pages) = (Planner::new(options, reduction, limits), Pages::new(limits.window_bytes));
        let (buffer_sets, disposal, displacers) = Default::default();
        Ok(Self { planner, guarded, known_errors: 0, pipelines, readings, pages, buffer_sets, disposal, displacers })
    }

    /// A handle that compiles shaders on any thread: displacers, and with [`GpuOptions::lazy_pipelines`] the picker's own.
    pub fn compiler(&self) -> Compiler {
        Compiler(Arc::clone(&self.pipelines))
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
        self.planner.request(query)
    }

    /// Keeps a hover answered from now on, until it is unwatched or all its handles are dropped.
    pub fn watch<Q: Query>(&mut self, hover: &Hover<Q>) {
        self.planner.hovers.watch(hover);
    }

    /// Stops answering a hover.
    pub fn unwatch<Q: Query>(&mut self, hover: &Hover<Q>) {
        self.planner.hovers.unwatch(hover);
    }

    /// Says which buffer the scene means by an id. Call it again when the buffer is replaced; with the same buffer it
    /// costs nothing.
    ///
    /// # Errors
    /// If the buffer lacks `BufferUsages::STORAGE`.
    pub fn bind_buffer(&mut self, id: BufferId, buffer: &wgpu::Buffer) -> Result<()> {
        ensure!(buffer.usage().contains(wgpu::BufferUsages::STORAGE), "buffer", "{id} lacks `BufferUsages::STORAGE`");
        if self.pages.bind(id, Some(buffer)) {
            self.planner.host_buffers.bind(id, Some(buffer.size()));
        }
        Ok(())
    }

    /// Lets go of a host buffer.
    pub fn unbind_buffer(&mut self, id: BufferId) {
        if self.pages.bind(id, None) {
            self.planner.host_buffers.bind(id, None);
        }
    }

    /// Says which function the scene means by an id, and gives it the host's bind groups, which have no dynamic offsets.
    /// What they hold counts as changed at each encode. With the same shader and groups, a call costs nothing.
    ///
    /// # Errors
    /// If the groups do not fit the layouts that the shader was compiled with.
    pub fn bind_displacer(
        &mut self,
        id: DisplacerId,
        shader: &DisplacerShader,
        groups: &[&wgpu::BindGroup],
    ) -> Result<()> {
        if !self.displacers.get(&id).is_some_and(|old| old.is(shader, groups)) {
            self.displacers.insert(id, BoundDisplacer::new(&self.guarded, shader, groups)?);
            self.forget_displacer_groups();
            self.planner.host_buffers.bind_displacer(id, true);
        }
        Ok(())
    }

    /// Lets go of a displacer.
    pub fn unbind_displacer(&mut self, id: DisplacerId) {
        self.displacers.remove(&id);
        self.forget_displacer_groups();
        self.planner.host_buffers.bind_displacer(id, false);
    }

    /// Records the scene's changes and the waiting queries into the host's encoder. With nothing to do, it records
    /// nothing. It also goes on with the answers that are too large to make in one frame.
    ///
    /// The picks see what the encoder's earlier passes wrote to host buffers. Submit encoders in the order in which
    /// they were encoded: any other order is noticed, and costs a full upload.
    ///
    /// If the GPU is out of memory, or a shader does not compile, nothing is recorded and the tickets end with that error.
    ///
    /// # Errors
    /// If a visible object uses a host buffer that is not bound or too short, or a displacer that is not bound; if the
    /// scene is too large for the device; or if the device is known to be lost. Nothing is recorded, and the requests go on waiting.
    pub fn encode(&mut self, scene: &Snapshot, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        self.planner.begin_frame(|| self.readings.go_on());
        self.planner.plan(scene)?.map_or(Ok(()), |plan| self.record_tracks(plan, scene, encoder))
    }

    /// Whether [`encode`](Self::encode) has work. An application that redraws on demand redraws while it does.
    pub fn needs_encode(&self, scene: &Snapshot) -> bool {
        self.planner.needs_encode(scene) || !self.readings.is_empty()
    }

    /// Whether an encode is in flight. Its answers come with a later submit, or with [`poll`](Self::poll).
    pub fn needs_poll(&self) -> bool {
        self.planner.needs_poll()
    }

    /// Collects the answers that are ready, without blocking. A host that submits every frame need not call it.
    pub fn poll(&self) {
        // A lost device reaches the tickets through their readbacks.
        let _ = self.guarded.device.poll(wgpu::PollType::Poll);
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
            self.planner.begin_frame(|| self.readings.go_on());
            if let Some(plan) = self.planner.plan(scene)? {
                let mut encoder = self
                    .guarded
                    .device
                    .create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("raypick") });
                let recorded = self.record_tracks(plan, scene, &mut encoder);
                self.guarded.queue.submit([encoder.finish()]);
                recorded?;
                last_submit = std::time::Instant::now();
            }
            let _ = self.guarded.device.poll(wgpu::PollType::Wait { submission_index: None, timeout: Some(PATIENCE) });
            match ticket.try_take() {
                Some(result) => return result,
                None if self.planner.is_judging() || !self.readings.is_empty() => {
                    last_submit = std::time::Instant::now()
                }
                None if last_submit.elapsed() >= PATIENCE => return Err(Error::GpuFault("it timed out".into())),
                // Another thread may be running the callback.
                None => std::thread::yield_now(),
            }
        }
    }

    /// The reduction in use.
    pub fn reduction(&self) -> Reduction {
        self.planner.reduction
    }

    /// The bytes of GPU memory that the picker holds, without the host's own buffers.
    pub fn memory(&self) -> u64 {
        self.pages.memory() + self.buffer_sets.values().map(BufferSet::memory).sum::<u64>()
    }

    /// The work done so far.
    pub fn stats(&self) -> Stats {
        self.planner.stats()
    }

    /// Records a frame's first plan, and those of the later tracks.
    fn record_tracks(&mut self, first: Plan, scene: &Snapshot, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        self.record(first, encoder)?;
        while let Some(plan) = self.planner.plan_next(scene)? {
            self.record(plan, encoder)?;
        }
        Ok(())
    }

    /// Only a lost device is an error here. Any other failure is that of the plan's requests.
    fn record(&mut self, plan: Plan, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        let had_memory = self.memory() > 0;
        let error = match self.record_passes(&plan, encoder) {
            Ok(buffers) => {
                let place = plan.completion.encode.buffer_set;
                buffers.read_back(&self.readings, encoder, plan.completion);
                self.buffer_sets.insert(place, buffers);
                return Ok(());
            }
            Err(error) => error,
        };
        self.release();
        self.known_errors = self.guarded.late_count();
        self.planner.abandon(plan, error.clone(), had_memory);
        if error == Error::DeviceLost { Err(error) } else { Ok(()) }
    }

    fn forget_displacer_groups(&mut self) {
        self.buffer_sets.values_mut().for_each(|buffers| buffers.displacer_groups.clear());
    }

    fn release(&mut self) {
        self.pages.clear();
        self.buffer_sets.clear();
        self.disposal = Disposal::default();
    }

    /// Records nothing unless all that the plan needs could be made.
    fn record_passes(&mut self, plan: &Plan, encoder: &mut wgpu::CommandEncoder) -> Result<BufferSet> {
        self.guarded.check_late(self.known_errors)?;
        if plan.transfers.afresh {
            self.release();
        } else if !plan.transfers.growth.is_empty() {
            self.forget_displacer_groups();
        }
        let (encode, &GpuOptions { stress, timestamps, .. }) = (&plan.completion.encode, &self.planner.options);
        let stress =
            Stress { memory_limit: stress.memory_limit.map(|limit| limit.saturating_sub(self.memory())), ..stress };
        let Self { guarded, pipelines, pages, buffer_sets, disposal, displacers, .. } = self;
        let mut allocator = Allocator::new(guarded, plan.commands.limits.page_words, stress, encode.sequence);

        let is_timed = timestamps && guarded.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        let old = (buffer_sets.remove(&encode.buffer_set), disposal);
        let mut buffers = BufferSet::fitted(old, &mut allocator, &pipelines.buffer_set_layout, plan, is_timed)?;
        let mut prepare = || {
            pages.transfer(&mut allocator, &plan.transfers)?;
            buffers.fill(&mut allocator, plan)?;
            let bind = |dispatch: &Dispatch| {
                let Kernel::Displace(id) = dispatch.kernel else {
                    let scene = pages.bind_group(&allocator, pipelines, dispatch)?;
                    return Ok((Program::Own(pipelines.get(dispatch.kernel)?), scene));
                };
                let displacer =
                    displacers.get(&id).ok_or_else(|| Error::invalid("displacer", format!("{id} is not bound")))?;
                let group = buffers.displacer_group((id, dispatch.bindings), |[uniform, upload, atomics]| {
                    let (leaves, rigs) = (dispatch.bindings.page, dispatch.bindings.vertices);
                    let (leaves, rigs) = (pages.binding(leaves, true), pages.binding(rigs, false));
                    displacer.own_group(guarded, [uniform, upload, atomics, leaves, rigs])
                });
                Ok((Program::Displacer(displacer), group?))
            };
            let bound = plan.commands.dispatches.iter().map(bind).collect::<Result<Vec<_>>>()?;
            // On a lost device all of the above is invalid, with no error. This last step finds that out.
            buffers.prove(&mut allocator, plan).map(|()| bound)
        };
        let bound = match prepare() {
            // The host's frame goes on as usual, and the readback reports the loss.
            Err(Error::DeviceLost) if buffers.is_reused => return Ok(buffers),
            bound => bound?,
        };

        allocator.record_copies(encoder);
        let mut pass = buffers.begin_pass(encoder, plan);
        for (dispatch, (program, group)) in plan.commands.dispatches.iter().zip(bound) {
            match program {
                Program::Own(pipeline) => {
                    pass.set_pipeline(&pipeline);
                    pass.set_bind_group(0, &buffers.bind_group, &[4 * dispatch.uniform]);
                    pass.set_bind_group(1, &group, &[]);
                }
                Program::Displacer(displacer) => displacer.set(&mut pass, &group, 4 * dispatch.uniform),
            }
            pass.dispatch_workgroups(dispatch.workgroups, 1, 1);
        }
        Ok(buffers)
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

fn checked_limits(device: &wgpu::Device, options: &GpuOptions) -> Result<Limits> {
    let limits = device.limits();
    let binding = limits.max_storage_buffer_binding_size;
    let needs: [(&str, u64, u64); 8] = [
        ("compute workgroups a dimension", limits.max_compute_workgroups_per_dimension.into(), 1),
        ("compute invocations a workgroup", limits.max_compute_invocations_per_workgroup.into(), GROUP_SIZE.into()),
        ("compute invocations along x", limits.max_compute_workgroup_size_x.into(), GROUP_SIZE.into()),
        ("storage buffers a stage", limits.max_storage_buffers_per_shader_stage.into(), STORAGE_BUFFERS.into()),
        ("bind groups", limits.max_bind_groups.into(), 2),
        ("dynamic uniform buffers", limits.max_dynamic_uniform_buffers_per_pipeline_layout.into(), 1),
        ("bytes a storage binding", binding, 1 << 16),
        ("bytes a buffer", limits.max_buffer_size, 1 << 16),
    ];
    if let Some((what, has, needed)) = needs.into_iter().find(|(_, has, needed)| has < needed) {
        return Err(Error::Unsupported(format!("it allows {has} {what}, and the picker needs {needed}")));
    }
    let alignments = [limits.min_storage_buffer_offset_alignment, limits.min_uniform_buffer_offset_alignment];
    let workgroups = limits.max_compute_workgroups_per_dimension;
    let most_threads = limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
    // Some browsers do not tell a device's adapter.
    let is_software = cfg!(not(target_family = "wasm")) && device.adapter_info().device_type == wgpu::DeviceType::Cpu;
    let threading = if is_software && !options.stress.hardware_threading {
        Threading::SOFTWARE
    } else {
        Threading::hardware(most_threads)
    };
    Ok(Limits::new(binding, limits.max_buffer_size, alignments, workgroups, threading))
}
