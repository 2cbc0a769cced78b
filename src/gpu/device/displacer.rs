//! The host's displacing functions: compiled into our pose shader, and bound with the host's own groups.

use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;

use super::errors::{Guarded, Making, poll};
use super::pipelines::{Compiler, READ, UNIFORM, WRITE, buffer_layout};
use super::wgpu;
use crate::error::{Error, Result, ensure};
use crate::gpu::shader::displacer::{ENTRY_POINT, FIRST_SCENE_BINDING, source};

/// Of the bindings in `shaders/shared/bindings.wgsl`, only those that displacing needs, so that the host has the rest of
/// the device's limits: the parameters' address, the upload, the atomics, the page of leaves and the page of rigs.
const BINDINGS: [(u32, wgpu::BufferBindingType); 5] =
    [(0, UNIFORM), (1, READ), (3, WRITE), (FIRST_SCENE_BINDING + 1, WRITE), (FIRST_SCENE_BINDING + 2, READ)];

/// A displacing function of the host's, compiled by [`Compiler::displacer`]. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct DisplacerShader(Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    pipeline: wgpu::ComputePipeline,
    layout: wgpu::BindGroupLayout,
    /// The number of the host's groups. Ours comes after them.
    own_group: usize,
    /// Stands in for ours while the host's are tried.
    trial: wgpu::BindGroup,
}

impl Compiler {
    /// Compiles WGSL that declares `fn displace(vertex: RaypickVertex) -> vec3f`, which returns the vertex's offset.
    /// [`DisplacerVertex`](crate::DisplacerVertex) has that struct's fields. Names that start with `raypick` are taken.
    ///
    /// `layouts` are those of the WGSL's own groups, from `@group(0)` on, and must be visible to `ShaderStages::COMPUTE`.
    /// The picker needs one more group, a uniform buffer and four storage buffers of the device's limits.
    ///
    /// # Errors
    /// With naga's message if the WGSL does not compile or does not fit the layouts. A browser tells only later: then all
    /// picks end with that error.
    #[cfg_attr(target_family = "wasm", allow(clippy::arc_with_non_send_sync))]
    pub fn displacer(&self, wgsl: &str, layouts: &[&wgpu::BindGroupLayout]) -> Result<DisplacerShader> {
        let (pipelines, label) = (&*self.0, "raypick displacer");
        let (guarded, text) = (&pipelines.guarded, source(wgsl, layouts.len(), pipelines.build));
        // Each step has its own scope, so that the error is the first one and not what follows from it.
        let descriptor =
            wgpu::ShaderModuleDescriptor { label: Some(label), source: wgpu::ShaderSource::Wgsl(text.into()) };
        let module = shader_module(guarded, descriptor)?;
        let layout = guarded.make(Making::Displacer, |device| buffer_layout(device, label, BINDINGS))?;
        let all: Vec<_> = layouts.iter().copied().chain([&layout]).map(Some).collect();
        let pipeline =
            guarded.make(Making::Displacer, |device| pipelines.link(device, label, &module, ENTRY_POINT, &all))?;

        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::UNIFORM;
        let descriptor = wgpu::BufferDescriptor { label: Some(label), size: 16, usage, mapped_at_creation: false };
        let buffers =
            guarded.make(Making::Buffer(label, 16), |device| BINDINGS.map(|_| device.create_buffer(&descriptor)))?;
        let trial = own_group(guarded, &layout, buffers.each_ref().map(wgpu::Buffer::as_entire_buffer_binding))?;
        Ok(DisplacerShader(Arc::new(Compiled { pipeline, layout, own_group: layouts.len(), trial })))
    }
}

/// From wgpu 31 on, naga's message is not in the error, but only with the module.
fn shader_module(guarded: &Guarded, descriptor: wgpu::ShaderModuleDescriptor<'_>) -> Result<wgpu::ShaderModule> {
    let mut first_message = None;
    let module = guarded.make(Making::Displacer, |device| {
        let module = device.create_shader_module(descriptor);
        if let Poll::Ready(info) = poll(pin!(module.get_compilation_info())) {
            first_message = info.messages.into_iter().next();
        }
        module
    });
    module.map_err(|error| first_message.map_or(error, |first| Error::invalid("displacer", first.message.trim())))
}

fn own_group(
    guarded: &Guarded,
    layout: &wgpu::BindGroupLayout,
    buffers: [wgpu::BufferBinding<'_>; 5],
) -> Result<wgpu::BindGroup> {
    let entry =
        |(buffer, (binding, _))| wgpu::BindGroupEntry { binding, resource: wgpu::BindingResource::Buffer(buffer) };
    let entries: Vec<_> = buffers.into_iter().zip(BINDINGS).map(entry).collect();
    let descriptor = wgpu::BindGroupDescriptor { label: Some("raypick displacer"), layout, entries: &entries };
    guarded.make(Making::BindGroup, |device| device.create_bind_group(&descriptor))
}

/// A shader with the host's groups for it.
pub(super) struct BoundDisplacer {
    shader: Arc<Compiled>,
    groups: Vec<wgpu::BindGroup>,
}

impl BoundDisplacer {
    /// Tries the groups in an encoder of its own, since a mistake would otherwise spoil the host's.
    pub fn new(guarded: &Guarded, shader: &DisplacerShader, groups: &[&wgpu::BindGroup]) -> Result<Self> {
        let (given, needed) = (groups.len(), shader.0.own_group);
        ensure!(given == needed, "displacer", "it has {needed} bind groups, and {given} are given");
        let bound = Self { shader: Arc::clone(&shader.0), groups: groups.iter().map(|&group| group.clone()).collect() };
        guarded.make(Making::Displacer, |device| {
            let mut encoder = device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
            let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor::default());
            bound.set(&mut pass, &shader.0.trial, 0);
            pass.dispatch_workgroups(1, 1, 1);
            drop(pass);
            drop(encoder.finish());
        })?;
        Ok(bound)
    }

    pub fn is(&self, shader: &DisplacerShader, groups: &[&wgpu::BindGroup]) -> bool {
        Arc::ptr_eq(&self.shader, &shader.0) && self.groups.iter().eq(groups.iter().copied())
    }

    /// Takes the buffers in the order of `BINDINGS`.
    pub fn own_group(&self, guarded: &Guarded, buffers: [wgpu::BufferBinding<'_>; 5]) -> Result<wgpu::BindGroup> {
        own_group(guarded, &self.shader.layout, buffers)
    }

    pub fn set(&self, pass: &mut wgpu::ComputePass<'_>, own_group: &wgpu::BindGroup, uniform_offset: u32) {
        pass.set_pipeline(&self.shader.pipeline);
        self.groups.iter().zip(0..).for_each(|(group, index)| pass.set_bind_group(index, group, &[]));
        pass.set_bind_group(self.groups.len() as u32, own_group, &[uniform_offset]);
    }
}
