//! The compute pipelines, the layouts that they share, and the handle that compiles them.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::errors::{Guarded, Making};
use super::wgpu;
use crate::error::Result;
use crate::gpu::shader::{Build, Kernel};
use crate::gpu::{GpuOptions, Shaders, Strategy};

/// The storage buffers that a query pass binds.
pub(super) const STORAGE_BUFFERS: u32 = 8;

pub(super) const UNIFORM: wgpu::BufferBindingType = wgpu::BufferBindingType::Uniform;
pub(super) const READ: wgpu::BufferBindingType = wgpu::BufferBindingType::Storage { read_only: true };
pub(super) const WRITE: wgpu::BufferBindingType = wgpu::BufferBindingType::Storage { read_only: false };

/// Compiles a picker's shaders ahead of need. It is cheap to clone and, on native targets, can go to any thread.
///
/// A picker compiles whatever it still lacks in `encode`, or waits there for a compile that is under way. So ask nothing
/// until its shaders [are compiled](Self::is_compiled), and no frame waits.
#[derive(Clone)]
pub struct Compiler(pub(super) Arc<Pipelines>);

impl Compiler {
    /// Compiles those of these shaders that are not compiled yet, and waits for them.
    ///
    /// # Errors
    /// If one does not compile, or the device is lost. The tickets that need it end with the same error.
    pub fn compile(&self, shaders: Shaders) -> Result<()> {
        // Even after a failure the others are tried, so that `is_compiled` ends up true.
        shaders.kernels(self.0.strategy).map(|kernel| self.0.get(kernel).map(drop)).fold(Ok(()), Result::and)
    }

    /// Whether none of these shaders is left to compile. It never waits.
    pub fn is_compiled(&self, shaders: Shaders) -> bool {
        shaders.kernels(self.0.strategy).all(|kernel| self.0.compiled[&kernel].get().is_some())
    }
}

impl std::fmt::Debug for Compiler {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let compiled = self.0.compiled.values().filter(|pipeline| pipeline.get().is_some());
        f.debug_struct("Compiler").field("compiled", &compiled.count()).finish_non_exhaustive()
    }
}

/// `shaders/shared/bindings.wgsl` names the bindings of these layouts.
pub(super) struct Pipelines {
    pub buffer_set_layout: wgpu::BindGroupLayout,
    update_layout: wgpu::BindGroupLayout,
    query_layout: wgpu::BindGroupLayout,
    /// A failure is kept too, since compiling again would only stall another frame.
    compiled: BTreeMap<Kernel, OnceLock<Result<wgpu::ComputePipeline>>>,
    pub guarded: Arc<Guarded>,
    cache: Option<wgpu::PipelineCache>,
    pub build: Build,
    strategy: Strategy,
    patch: Option<[&'static str; 2]>,
}

impl Pipelines {
    pub fn new(
        guarded: &Arc<Guarded>,
        build: Build,
        options: &GpuOptions,
        cache: Option<&wgpu::PipelineCache>,
    ) -> Self {
        let layout = |label, types: &[wgpu::BufferBindingType]| {
            buffer_layout(&guarded.device, label, (0..).zip(types.iter().copied()))
        };
        Self {
            buffer_set_layout: layout("raypick buffer set", &[UNIFORM, READ, WRITE, WRITE]),
            update_layout: layout("raypick update", &[WRITE, WRITE, READ, READ]),
            query_layout: layout("raypick query", &[READ; 5]),
            compiled: Kernel::all().map(|kernel| (kernel, OnceLock::new())).collect(),
            guarded: Arc::clone(guarded),
            cache: cache.cloned(),
            build,
            strategy: options.strategy,
            patch: options.stress.shader_patch,
        }
    }

    /// The layout of the scene's pages, as a kernel binds them.
    pub fn scene_layout(&self, kernel: Kernel) -> &wgpu::BindGroupLayout {
        if kernel.updates() { &self.update_layout } else { &self.query_layout }
    }

    pub fn get(&self, kernel: Kernel) -> Result<wgpu::ComputePipeline> {
        let compile = || self.guarded.make(Making::Shader(kernel), |device| self.compile(device, kernel));
        self.compiled[&kernel].get_or_init(compile).clone()
    }

    fn compile(&self, device: &wgpu::Device, kernel: Kernel) -> wgpu::ComputePipeline {
        let (name, source) = (format!("raypick {kernel:?}"), kernel.source(self.build));
        let source = self.patch.iter().fold(source, |source, [from, to]| source.replace(from, to));
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(&name), source });
        self.link(device, &name, &module, "main", &[Some(&self.buffer_set_layout), Some(self.scene_layout(kernel))])
    }

    pub fn link(
        &self,
        device: &wgpu::Device,
        label: &str,
        module: &wgpu::ShaderModule,
        entry_point: &str,
        bind_group_layouts: &[Option<&wgpu::BindGroupLayout>],
    ) -> wgpu::ComputePipeline {
        let label = Some(label);
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts,
            immediate_size: 0,
        });
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&layout),
            module,
            entry_point: Some(entry_point),
            // The one workgroup variable is written before it is read.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: self.cache.as_ref(),
        })
    }
}

/// A layout of buffers, each with its binding.
pub(super) fn buffer_layout(
    device: &wgpu::Device,
    label: &str,
    buffers: impl IntoIterator<Item = (u32, wgpu::BufferBindingType)>,
) -> wgpu::BindGroupLayout {
    let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: ty == UNIFORM, min_binding_size: None },
        count: None,
    };
    let entries: Vec<_> = buffers.into_iter().map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some(label), entries: &entries })
}
