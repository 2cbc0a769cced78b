use bytemuck::{Pod, Zeroable};
use glam::{DMat4, Mat4};
use wgpu::util::DeviceExt;

use crate::{Color, Sphere};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Instance {
    unit_from_local: [f32; 16],
    color: Color,
    padding: u8,
}

/// A mesh and all its instances: one draw call.
pub struct Batch {
    pub(crate) topology: wgpu::PrimitiveTopology,
    pub(crate) material: Option<usize>,
    unit_from_world: DMat4,
    positions: wgpu::Buffer,
    indices: wgpu::Buffer,
    instances: Vec<Instance>,
    /// `None` from a change to the instances until the next frame.
    uploaded: Option<wgpu::Buffer>,
}

impl Batch {
    pub(crate) fn new(
        scene: Sphere,
        topology: wgpu::PrimitiveTopology,
        positions: wgpu::Buffer,
        indices: wgpu::Buffer,
    ) -> Self {
        let unit_from_world = scene.unit_from_world();
        Self { topology, material: None, unit_from_world, positions, indices, instances: Vec::new(), uploaded: None }
    }

    /// Adds an instance and returns its number.
    pub fn push(&mut self, world_from_local: DMat4, color: Color) -> usize {
        let instance = self.instances.len();
        self.instances.push(Instance { color, ..Zeroable::zeroed() });
        self.place(instance, world_from_local);
        instance
    }

    pub fn place(&mut self, instance: usize, world_from_local: DMat4) {
        let unit_from_local: Mat4 = (self.unit_from_world * world_from_local).as_mat4();
        self.instances[instance].unit_from_local = unit_from_local.to_cols_array();
        self.uploaded = None;
    }

    pub fn paint(&mut self, instance: usize, color: Color) {
        if self.instances[instance].color != color {
            self.instances[instance].color = color;
            self.uploaded = None;
        }
    }

    pub(crate) fn upload(&mut self, device: &wgpu::Device) {
        if self.uploaded.is_none() && !self.instances.is_empty() {
            self.uploaded = Some(filled_buffer(device, "instances", wgpu::BufferUsages::VERTEX, &self.instances));
        }
    }

    pub(crate) fn draw(&self, pass: &mut wgpu::RenderPass) {
        let Some(instances) = &self.uploaded else { return };
        pass.set_vertex_buffer(0, self.positions.slice(..));
        pass.set_vertex_buffer(1, instances.slice(..));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(0..(self.indices.size() / 4) as u32, 0, 0..self.instances.len() as u32);
    }
}

pub(crate) fn filled_buffer<T: Pod>(
    device: &wgpu::Device,
    label: &str,
    usage: wgpu::BufferUsages,
    items: &[T],
) -> wgpu::Buffer {
    let contents = bytemuck::cast_slice(items);
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: Some(label), contents, usage })
}
