//! The GPU and CPU pickers behind one switch, and what they cost.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use glam::DVec2;
use raypick::wgpu31::GpuPicker;
use raypick::{Answer, Camera, CpuPicker, Hover, Query, Radius, Scene, Snap, Ticket};

use crate::Result;

/// Lines and points have no width, so everything is picked within a few logical pixels.
pub const PICK_RADIUS: f64 = 3.0;
pub const SNAP_RADIUS: f64 = 10.0;

/// The CPU answers at once, and the GPU in a later frame.
pub enum Pending<Q: Query> {
    Cpu(Option<raypick::Result<Answer<Q>>>),
    Gpu(Ticket<Q>),
}

impl<Q: Query> Pending<Q> {
    pub fn try_take(&mut self) -> raypick::Result<Option<Q::Output>> {
        let answer = match self {
            Self::Cpu(answer) => answer.take(),
            Self::Gpu(ticket) => ticket.try_take(),
        };
        Ok(answer.transpose()?.map(|answer| answer.value))
    }
}

pub struct Picking {
    pub gpu: GpuPicker,
    pub hover: Hover<Radius>,
    pub snap: Hover<Snap>,
    pub uses_gpu: bool,
    /// From asking about a cursor to the frame that has its answer.
    pub latency: Duration,
    /// What this thread spent in the picker, in the last frame that picked anything.
    pub host_time: Duration,
    cpu: CpuPicker,
    asked: VecDeque<(Radius, Instant)>,
}

impl Picking {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self> {
        let (mut gpu, hover, snap) = (GpuPicker::new(device, queue)?, Hover::new(), Hover::new());
        gpu.watch(&hover);
        gpu.watch(&snap);
        // The flag's vertices never reach the CPU, so its picker answers for the rest, and says so.
        let cpu = CpuPicker::new().skip_host_geometry(true);
        let (latency, host_time) = Default::default();
        Ok(Self { gpu, hover, snap, uses_gpu: true, latency, host_time, cpu, asked: VecDeque::new() })
    }

    pub fn switch(&mut self) {
        self.leave();
        self.uses_gpu = !self.uses_gpu;
        if self.uses_gpu {
            self.gpu.watch(&self.hover);
            self.gpu.watch(&self.snap);
        } else {
            self.gpu.unwatch(&self.hover);
            self.gpu.unwatch(&self.snap);
        }
    }

    pub fn request<Q: Query>(&mut self, scene: &Scene, query: Q) -> Result<Pending<Q>> {
        Ok(if self.uses_gpu {
            Pending::Gpu(self.gpu.request(query)?)
        } else {
            Pending::Cpu(Some(self.cpu.pick(scene, query)))
        })
    }

    pub fn point_at(&mut self, camera: &Camera, cursor: DVec2, snap: Snap) -> Result {
        let query = Radius::new(camera, cursor, PICK_RADIUS)?;
        self.hover.set(query.clone());
        self.snap.set(snap);
        let is_answered = self.hover.latest().is_some_and(|answer| answer.query == query);
        if !is_answered && self.asked.back().is_none_or(|(last, _)| *last != query) {
            self.asked.push_back((query, Instant::now()));
        }
        Ok(())
    }

    pub fn leave(&mut self) {
        self.hover.clear();
        self.snap.clear();
        self.asked.clear();
    }

    /// Records this frame's picks for the GPU, or answers them on the CPU.
    pub fn update(&mut self, scene: &Scene, encoder: &mut wgpu::CommandEncoder) -> Result {
        let started = Instant::now();
        let has_work = self.hover.is_pending() || self.gpu.needs_encode(scene);
        self.gpu.encode(scene, encoder)?;
        if !self.uses_gpu {
            self.cpu.refresh(scene, &self.hover);
            self.cpu.refresh(scene, &self.snap);
        }
        if has_work {
            self.host_time = started.elapsed();
        }
        if let Some(answer) = self.hover.latest()
            && let Some(place) = self.asked.iter().position(|(query, _)| *query == answer.query)
        {
            self.latency = self.asked[place].1.elapsed();
            self.asked.drain(..=place);
        }
        self.hover.error().or(self.snap.error()).map_or(Ok(()), |error| Err(error.into()))
    }

    /// Whether an answer is on its way, which takes another frame.
    pub fn is_busy(&self, scene: &Scene) -> bool {
        self.gpu.needs_encode(scene) || self.gpu.needs_poll()
    }
}
