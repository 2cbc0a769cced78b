//! The GPU picker, driven as a renderer drives it, but waited for.

use std::time::Duration;

use cpu_time::ThreadTime;

use super::device::Adapter;
use super::hosted::Hosted;
use super::loaded::LoadedScene;
use crate::bench::change::Change;
use crate::bench::error::Result;
use crate::bench::plants::WIND_WGSL;
use crate::bench::workload::{Residence, Workload};
use crate::wgpu31::{GpuPicker, wgpu};
use crate::{GpuOptions, Mesh, Nearest, Object, Query, Ray};

pub struct Gpu {
    adapter: Adapter,
    pub picker: GpuPicker,
    loaded: LoadedScene,
    hosted: Option<Hosted>,
    /// The encoder with the host's compute pass. The next pick is recorded into it.
    frame: Option<wgpu::CommandEncoder>,
    pub host_time: Duration,
    pub worst_frame: Duration,
    /// What the edits of the frame at hand took.
    editing: Duration,
}

impl Gpu {
    pub fn new(adapter: &Adapter, options: GpuOptions) -> Result<Self> {
        let picker = GpuPicker::with_options(&adapter.device, &adapter.queue, options)?;
        let (adapter, loaded) = (adapter.clone(), LoadedScene::default());
        let (host_time, worst_frame, editing) = Default::default();
        let mut gpu = Self { adapter, picker, loaded, hosted: None, frame: None, host_time, worst_frame, editing };
        // Compiling shaders is no part of building a scene, so a pick on one triangle does it now.
        let scene = &mut gpu.loaded.scene;
        let mesh = scene.add_mesh(Mesh::new([[-1.0, -1.0, -1.0], [1.0, -1.0, -1.0], [0.0, 1.0, -1.0]], [0_u32, 1, 2])?);
        scene.add_object(Object::new(mesh))?;
        gpu.finish_upload()?;
        Ok(gpu)
    }

    /// Returns when the whole scene has reached the GPU.
    fn finish_upload(&mut self) -> Result<()> {
        self.query(Nearest::new(Ray::new([0.0, 0.0, 0.0], [0.0, 0.0, -1.0])?)).map(drop)
    }

    pub fn set_scene(&mut self, workload: Option<&Workload>) -> Result<()> {
        (self.loaded, self.hosted) = (LoadedScene::default(), None);
        match workload {
            Some(workload) if workload.residence == Residence::Uploaded => self.loaded = LoadedScene::new(workload)?,
            Some(workload) => {
                self.hosted = Some(Hosted::new(&self.adapter, workload, &mut self.loaded.scene, &mut self.picker)?);
            }
            None => {}
        }
        if let Some(wind) = self.loaded.wind {
            self.picker.bind_displacer(wind, &self.picker.compiler().displacer(WIND_WGSL, &[])?, &[])?;
        }
        self.finish_upload()
    }

    pub fn query<Q: Query>(&mut self, query: Q) -> Result<Q::Output> {
        let mut started = ThreadTime::now();
        let mut ticket = self.picker.request(query)?;
        loop {
            let mut encoder = self.frame.take().unwrap_or_else(|| self.adapter.encoder());
            self.picker.encode(&self.loaded.scene, &mut encoder)?;
            self.adapter.queue.submit([encoder.finish()]);
            // The readback's callback runs in here. While the thread sleeps, its clock stands still.
            self.adapter.wait()?;
            let (answer, ended) = (ticket.try_take(), ThreadTime::now());
            let frame =
                ended.duration_since(std::mem::replace(&mut started, ended)) + std::mem::take(&mut self.editing);
            (self.host_time, self.worst_frame) = (self.host_time + frame, self.worst_frame.max(frame));
            if let Some(answer) = answer {
                return Ok(answer?.value);
            }
        }
    }

    pub fn apply(&mut self, change: &Change) -> Result<()> {
        let started = ThreadTime::now();
        match &self.hosted {
            Some(hosted) => self.frame = Some(hosted.animate(&self.adapter, change.step)),
            None => self.loaded.apply(&change.edit)?,
        }
        self.editing += started.elapsed();
        Ok(())
    }
}
