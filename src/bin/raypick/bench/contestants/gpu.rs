//! The GPU picker, driven as a renderer drives it, but waited for.

use std::time::Duration;

use cpu_time::ThreadTime;
use raypick::wgpu31::{GpuPicker, wgpu};
use raypick::{GpuOptions, Mesh, Nearest, Object, Query, Ray, Strategy};

use super::super::Result;
use super::super::change::Change;
use super::super::task::Task::*;
use super::super::workload::{Residence, Workload};
use super::device::Adapter;
use super::empty::Empty;
use super::hosted::Hosted;
use super::picker::Picker;
use super::staged::Staged;
use super::{Clocks, Entry};

/// Beyond this, one flat pick takes seconds on a software adapter, and may trip a real one's watchdog.
const MOST_FLAT_TRIANGLES: u64 = 20_000_000;

pub fn entries(adapter: &Adapter) -> Vec<Entry> {
    let entry = |name, setting, tasks, suits, options: GpuOptions| {
        let adapter = adapter.clone();
        Entry { suits, ..Entry::new(name, setting, tasks, move || Gpu::new(&adapter, options.clone())) }
    };
    let any: fn(&Workload) -> bool = |_| true;
    let small: fn(&Workload) -> bool = |workload| {
        workload.is_plain() && workload.residence == Residence::Uploaded && workload.primitives() <= MOST_FLAT_TRIANGLES
    };
    let tree = GpuOptions::new().lazy_pipelines(true);
    let flat = tree.clone().strategy(Strategy::Flat);
    let tasks = &[Pick, PickCold, HostTime, Batch, Radius, Snap, Select, Build, Memory, MoveFew, MoveAll, Refit];

    let mut entries = vec![entry("gpu", "", tasks, any, tree.clone())];
    entries.push(entry("gpu-flat", "", &[Pick, HostTime], small, flat.clone()));
    // Timestamps cost time of their own, so they get their own pickers.
    if adapter.device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
        entries.push(entry("gpu", "timestamps", &[GpuTime], any, tree.timestamps(true)));
        entries.push(entry("gpu-flat", "timestamps", &[GpuTime], small, flat.timestamps(true)));
    }
    let adapter = adapter.clone();
    let floor = Entry::new("empty", "", &[Pick, PickCold, HostTime], move || Ok(Empty::new(&adapter)));
    entries.push(Entry { answers: false, suits: |workload| workload.trial_of(Pick) == Pick, ..floor });
    entries
}

struct Gpu {
    adapter: Adapter,
    picker: GpuPicker,
    staged: Staged,
    hosted: Option<Hosted>,
    /// Holds the host's compute pass until the pick joins it.
    frame: Option<wgpu::CommandEncoder>,
    host_time: Duration,
}

impl Gpu {
    fn new(adapter: &Adapter, options: GpuOptions) -> Result<Self> {
        let picker = GpuPicker::with_options(&adapter.device, &adapter.queue, options)?;
        let (adapter, staged) = (adapter.clone(), Staged::default());
        let mut gpu = Self { adapter, picker, staged, hosted: None, frame: None, host_time: Duration::ZERO };
        // Compiling shaders is no part of building a scene, so a pick on one triangle does it now.
        let scene = &mut gpu.staged.scene;
        let mesh = scene.add_mesh(Mesh::new([[-1.0, -1.0, -1.0], [1.0, -1.0, -1.0], [0.0, 1.0, -1.0]], [0_u32, 1, 2])?);
        scene.add_object(Object::new(mesh))?;
        gpu.catch_up()?;
        Ok(gpu)
    }

    /// Returns when the whole scene has reached the GPU.
    fn catch_up(&mut self) -> Result<()> {
        self.ask(Nearest::new(Ray::new([0.0, 0.0, 0.0], [0.0, 0.0, -1.0])?)).map(drop)
    }
}

impl Picker for Gpu {
    fn follow(&mut self, workload: Option<&Workload>) -> Result<()> {
        (self.staged, self.hosted) = (Staged::default(), None);
        match workload {
            Some(workload) if workload.residence == Residence::Uploaded => self.staged = Staged::new(workload)?,
            Some(workload) => {
                self.hosted = Some(Hosted::new(&self.adapter, workload, &mut self.staged.scene, &mut self.picker)?);
            }
            None => {}
        }
        self.catch_up()
    }

    fn ask<Q: Query>(&mut self, query: Q) -> Result<Q::Output> {
        let mut started = ThreadTime::now();
        let mut ticket = self.picker.request(query)?;
        loop {
            let mut encoder = self.frame.take().unwrap_or_else(|| self.adapter.encoder());
            self.picker.encode(&self.staged.scene, &mut encoder)?;
            self.adapter.queue.submit([encoder.finish()]);
            self.host_time += started.elapsed();
            self.adapter.wait()?;
            if let Some(answer) = ticket.try_take() {
                return Ok(answer?.value);
            }
            started = ThreadTime::now();
        }
    }

    fn edit(&mut self, change: &Change) -> Result<()> {
        let started = ThreadTime::now();
        match &self.hosted {
            Some(hosted) => self.frame = Some(hosted.animate(&self.adapter, change.step)),
            None => self.staged.apply(&change.edit)?,
        }
        self.host_time += started.elapsed();
        Ok(())
    }

    fn bytes(&self) -> u64 {
        self.picker.memory()
    }

    fn totals(&self) -> Option<Clocks> {
        Some(Clocks { host: self.host_time, gpu: self.picker.stats().gpu_time })
    }
}
