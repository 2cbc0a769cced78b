//! The compute pipelines, and the layouts that they share.

use std::collections::BTreeMap;

use Access::{Read, ReadAtOffset, Write};

use super::wgpu;
use crate::gpu::kernel::{Build, Kernel};

/// The storage buffers that a query pass binds.
pub(super) const STORAGE_BUFFERS: u32 = 8;

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    ReadAtOffset,
    Write,
}

pub(super) struct Pipelines {
    /// The step, the frame and the work buffer.
    pub slot_layout: wgpu::BindGroupLayout,
    edit_layout: wgpu::BindGroupLayout,
    query_layout: wgpu::BindGroupLayout,
    compiled: BTreeMap<Kernel, wgpu::ComputePipeline>,
    build: Build,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device, build: Build) -> Self {
        let layout = |label, bindings: &[Access]| {
            let entry = |(&access, binding)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: wgpu::BindingType::Buffer {
                    ty: wgpu::BufferBindingType::Storage { read_only: access != Write },
                    has_dynamic_offset: access == ReadAtOffset,
                    min_binding_size: None,
                },
                count: None,
            };
            let entries: Vec<_> = bindings.iter().zip(0..).map(entry).collect();
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some(label), entries: &entries })
        };
        Self {
            slot_layout: layout("raypick slot", &[ReadAtOffset, Read, Write]),
            edit_layout: layout("raypick edit", &[Write, Write, Read, Read]),
            query_layout: layout("raypick query", &[Read; 5]),
            compiled: BTreeMap::new(),
            build,
        }
    }

    /// The layout of the scene's pages, as a kernel binds them.
    pub fn scene_layout(&self, kernel: Kernel) -> &wgpu::BindGroupLayout {
        if kernel.edits() { &self.edit_layout } else { &self.query_layout }
    }

    pub fn get(&mut self, device: &wgpu::Device, kernel: Kernel) -> &wgpu::ComputePipeline {
        if !self.compiled.contains_key(&kernel) {
            self.compiled.insert(kernel, self.compile(device, kernel));
        }
        &self.compiled[&kernel]
    }

    fn compile(&self, device: &wgpu::Device, kernel: Kernel) -> wgpu::ComputePipeline {
        let name = format!("raypick {kernel:?}");
        let label = Some(name.as_str());
        let source = wgpu::ShaderSource::Wgsl(kernel.source(self.build).into());
        let bind_group_layouts = &[Some(&self.slot_layout), Some(self.scene_layout(kernel))];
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
            compilation_options: wgpu::PipelineCompilationOptions::default(),
            cache: None,
        })
    }
}
