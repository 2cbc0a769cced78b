//! The clock by which the flag waves and the ferns sway.

use std::time::Instant;

use wgpu::BufferUsages;

pub struct Wind {
    pub is_blowing: bool,
    /// One f32, for shaders.
    pub seconds: wgpu::Buffer,
    started: Option<Instant>,
}

impl Wind {
    pub fn new(device: &wgpu::Device) -> Self {
        let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        let seconds = wgpu::BufferDescriptor { label: Some("seconds"), size: 4, usage, mapped_at_creation: false };
        Self { is_blowing: true, seconds: device.create_buffer(&seconds), started: None }
    }

    /// This frame's time, if things move in it. They do in the first, whose shapes are needed even if the wind has stopped.
    pub fn advance(&mut self, queue: &wgpu::Queue) -> Option<f32> {
        if !self.is_blowing && self.started.is_some() {
            return None;
        }
        let seconds = self.started.get_or_insert_with(Instant::now).elapsed().as_secs_f32();
        queue.write_buffer(&self.seconds, 0, bytemuck::bytes_of(&seconds));
        Some(seconds)
    }
}
