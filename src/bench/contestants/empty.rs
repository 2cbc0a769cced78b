//! The least that any GPU pick can cost: upload a ray, make one trivial dispatch, and read back.

use std::time::Duration;

use cpu_time::ThreadTime;

use super::contestant::{Clocks, Contestant};
use super::device::{Adapter, Kernel};
use crate::bench::error::Result;
use crate::bench::found::Found;
use crate::bench::shots::Shot;
use crate::bench::workload::Workload;
use crate::wgpu31::wgpu::{self, BufferUsages};

const ECHO: &str = "
    @group(0) @binding(0) var<uniform> ray: array<vec4f, 2>;
    @group(0) @binding(1) var<storage, read_write> answer: array<vec4f, 2>;
    @compute @workgroup_size(1) fn echo() { answer = ray; }
";

pub struct Empty {
    adapter: Adapter,
    ray: wgpu::Buffer,
    answer: wgpu::Buffer,
    readback: wgpu::Buffer,
    echo: Kernel,
    host_time: Duration,
}

impl Empty {
    pub fn new(adapter: &Adapter) -> Self {
        let ray = adapter.buffer("ray", BufferUsages::UNIFORM | BufferUsages::COPY_DST, &[0; 32]);
        let answer = adapter.buffer("answer", BufferUsages::STORAGE | BufferUsages::COPY_SRC, &[0; 32]);
        let readback = adapter.buffer("readback", BufferUsages::MAP_READ | BufferUsages::COPY_DST, &[0; 32]);
        let shader =
            wgpu::ShaderModuleDescriptor { label: Some("echo"), source: wgpu::ShaderSource::Wgsl(ECHO.into()) };
        let echo = Kernel::new(&adapter.device, shader, "echo", &[&ray, &answer]);
        Self { adapter: adapter.clone(), ray, answer, readback, echo, host_time: Duration::ZERO }
    }
}

impl Contestant for Empty {
    fn load(&mut self, _workload: &Workload) -> Result<()> {
        Ok(())
    }

    fn unload(&mut self) -> Result<()> {
        Ok(())
    }

    fn pick(&mut self, shot: &Shot) -> Result<Option<Found>> {
        let started = ThreadTime::now();
        let ray = [shot.origin, shot.direction].map(|vector| vector.extend(0.0).to_array());
        self.adapter.queue.write_buffer(&self.ray, 0, bytemuck::bytes_of(&ray));
        let mut encoder = self.adapter.encoder();
        self.echo.dispatch(&mut encoder, 1);
        encoder.copy_buffer_to_buffer(&self.answer, 0, &self.readback, 0, None);
        // If the mapping fails, so does reading it.
        encoder.map_buffer_on_submit(&self.readback, wgpu::MapMode::Read, .., drop);
        self.adapter.queue.submit([encoder.finish()]);

        self.adapter.wait()?;
        let echoed = *self.readback.get_mapped_range(..)? == *bytemuck::bytes_of(&ray);
        self.readback.unmap();
        self.host_time += started.elapsed();
        if echoed { Ok(None) } else { Err("the ray came back changed".into()) }
    }

    fn memory(&self) -> u64 {
        self.ray.size() + self.answer.size() + self.readback.size()
    }

    fn clocks(&self) -> Option<Clocks> {
        Some(Clocks { host: self.host_time, ..Clocks::default() })
    }
}
