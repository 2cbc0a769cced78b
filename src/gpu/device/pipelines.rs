//! The compute pipelines, and the layouts that they share.

use std::collections::BTreeMap;

use super::errors::{Guarded, Making};
use super::wgpu;
use crate::error::Result;
use crate::gpu::shader::{Build, Kernel};

/// The storage buffers that a query pass binds.
pub(super) const STORAGE_BUFFERS: u32 = 8;

const UNIFORM: wgpu::BufferBindingType = wgpu::BufferBindingType::Uniform;
const READ: wgpu::BufferBindingType = wgpu::BufferBindingType::Storage { read_only: true };
const WRITE: wgpu::BufferBindingType = wgpu::BufferBindingType::Storage { read_only: false };

/// `shaders/shared/bindings.wgsl` names the bindings of these layouts.
pub(super) struct Pipelines {
    pub buffer_set_layout: wgpu::BindGroupLayout,
    update_layout: wgpu::BindGroupLayout,
    query_layout: wgpu::BindGroupLayout,
    /// A failure is kept too, since compiling again would only stall another frame.
    compiled: BTreeMap<Kernel, Result<wgpu::ComputePipeline>>,
    build: Build,
    patch: Option<[&'static str; 2]>,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device, build: Build, patch: Option<[&'static str; 2]>) -> Self {
        let layout = |label, bindings: &[wgpu::BufferBindingType]| {
            let entry = |(&ty, binding)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: ty == UNIFORM, min_binding_size: None },
                count: None,
            };
            let entries: Vec<_> = bindings.iter().zip(0..).map(entry).collect();
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some(label), entries: &entries })
        };
        Self {
            buffer_set_layout: layout("raypick buffer set", &[UNIFORM, READ, WRITE, WRITE]),
            update_layout: layout("raypick update", &[WRITE, WRITE, READ, READ]),
            query_layout: layout("raypick query", &[READ; 5]),
            compiled: BTreeMap::new(),
            build,
            patch,
        }
    }

    /// The layout of the scene's pages, as a kernel binds them.
    pub fn scene_layout(&self, kernel: Kernel) -> &wgpu::BindGroupLayout {
        if kernel.updates() { &self.update_layout } else { &self.query_layout }
    }

    pub fn get(&mut self, guarded: &Guarded, kernel: Kernel) -> Result<wgpu::ComputePipeline> {
        if !self.compiled.contains_key(&kernel) {
            self.compiled.insert(kernel, guarded.make(Making::Shader(kernel), |device| self.compile(device, kernel)));
        }
        self.compiled[&kernel].clone()
    }

    fn compile(&self, device: &wgpu::Device, kernel: Kernel) -> wgpu::ComputePipeline {
        let (name, source) = (format!("raypick {kernel:?}"), kernel.source(self.build));
        let source = self.patch.iter().fold(source, |source, [from, to]| source.replace(from, to));
        let (label, source) = (Some(name.as_str()), wgpu::ShaderSource::Wgsl(source.into()));
        let bind_group_layouts = &[Some(&self.buffer_set_layout), Some(self.scene_layout(kernel))];
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts,
            immediate_size: 0,
        });
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&layout),
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
            entry_point: Some("main"),
            // The one workgroup variable is written before it is read.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        })
    }
}
