//! The host's side of the GPU.

use wgpu::util::{BufferInitDescriptor, DeviceExt};

use crate::GpuOptions;
use crate::bench::error::Result;
use crate::wgpu31::{HeadlessPicker, wgpu};

/// The device that all GPU contestants share.
#[derive(Clone)]
pub struct Adapter {
    pub description: String,
    pub is_software: bool,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

impl Adapter {
    pub fn open() -> crate::Result<Self> {
        let headless = HeadlessPicker::with_options(GpuOptions::new().lazy_pipelines(true).timestamps(true))?;
        let info = headless.adapter_info();
        let description = format!("{}, {}, {}", info.name, info.backend, info.driver_info);
        Ok(Self {
            description: description.trim_end_matches([',', ' ']).to_owned(),
            is_software: headless.is_software(),
            device: headless.device().clone(),
            queue: headless.queue().clone(),
        })
    }

    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("bench") })
    }

    pub fn buffer(&self, label: &str, usage: wgpu::BufferUsages, contents: &[u8]) -> wgpu::Buffer {
        self.device.create_buffer_init(&BufferInitDescriptor { label: Some(label), contents, usage })
    }

    pub fn wait(&self) -> Result<()> {
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(())
    }
}

/// A compute shader, bound to its buffers in order.
pub struct Kernel {
    pipeline: wgpu::ComputePipeline,
    bind_group: wgpu::BindGroup,
}

impl Kernel {
    pub fn new(
        device: &wgpu::Device,
        shader: wgpu::ShaderModuleDescriptor<'_>,
        entry_point: &str,
        buffers: &[&wgpu::Buffer],
    ) -> Self {
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry_point),
            layout: None,
            module: &device.create_shader_module(shader),
            entry_point: Some(entry_point),
            compilation_options: Default::default(),
            cache: None,
        });
        let entries = buffers.iter().zip(0..);
        let entries =
            entries.map(|(buffer, binding)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() });
        let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some(entry_point),
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries.collect::<Vec<_>>(),
        });
        Self { pipeline, bind_group }
    }

    pub fn dispatch(&self, encoder: &mut wgpu::CommandEncoder, workgroups: u32) {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_group, &[]);
        pass.dispatch_workgroups(workgroups, 1, 1);
    }
}
