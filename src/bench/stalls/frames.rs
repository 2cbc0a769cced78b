//! Asks a stall's question frame by frame, and keeps the time that each frame takes of the host's thread.

use cpu_time::ThreadTime;

use super::scenes::{Question, Setting};
use crate::bench::contestants::Adapter;
use crate::bench::error::Result;
use crate::wgpu31::{GpuPicker, wgpu};
use crate::{CpuPicker, GpuOptions, Hit, Nearest, Query, Ray, Scene, Selection, Stats};

/// An answer to any question.
#[derive(Debug, PartialEq)]
pub enum Outcome {
    Hit(Option<Hit>),
    Selection(Selection),
}

/// A picker in a host that draws one frame after another.
pub enum Host {
    Cpu(Box<CpuPicker>),
    Gpu(Box<GpuPicker>, Adapter),
}

impl Host {
    pub fn cpu() -> Self {
        Self::Cpu(Box::default())
    }

    pub fn gpu(adapter: &Adapter, setting: &Setting, options: GpuOptions) -> Result<Self> {
        let options = setting.upload_budget.into_iter().fold(options, GpuOptions::upload_budget);
        let mut picker = GpuPicker::with_options(&adapter.device, &adapter.queue, options)?;
        if let Some((id, points)) = &setting.host_buffer {
            let words: Vec<[f32; 3]> = points.iter().map(|point| point.to_array()).collect();
            picker.bind_buffer(
                *id,
                &adapter.buffer("points", wgpu::BufferUsages::STORAGE, bytemuck::cast_slice(&words)),
            )?;
        }
        Ok(Self::Gpu(Box::new(picker), adapter.clone()))
    }

    /// Has it take in a scene, with picks that miss. wgpu frees the upload's staging buffers in the frames after the first.
    pub fn load(&mut self, scene: &Scene) -> Result<()> {
        let miss = Nearest::new(Ray::new([0.0, 9.0, 0.0], [0.0, 1.0, 0.0])?);
        (0..3).try_for_each(|_| self.answer(scene, miss.clone(), &mut Vec::new()).map(drop))
    }

    /// Adds the seconds of each frame to a list.
    pub fn ask(&mut self, scene: &Scene, question: &Question, frames: &mut Vec<f64>) -> Result<Outcome> {
        Ok(match question.clone() {
            Question::Nearest(query) => Outcome::Hit(self.answer(scene, query, frames)?),
            Question::Radius(query) => Outcome::Hit(self.answer(scene, query, frames)?),
            Question::Snap(query) => Outcome::Hit(self.answer(scene, query, frames)?),
            Question::Select(query) => Outcome::Selection(self.answer(scene, query, frames)?),
        })
    }

    /// Asks until the answer is complete.
    fn answer<Q: Query>(&mut self, scene: &Scene, query: Q, frames: &mut Vec<f64>) -> Result<Q::Output> {
        let mut ticket = None;
        loop {
            let started = ThreadTime::now();
            let answer = match self {
                Self::Cpu(picker) => Some(picker.pick(scene, query.clone())),
                Self::Gpu(picker, adapter) => {
                    let mut asked = ticket.take().map_or_else(|| picker.request(query.clone()), Ok)?;
                    let mut encoder = adapter.encoder();
                    picker.encode(scene, &mut encoder)?;
                    adapter.queue.submit([encoder.finish()]);
                    adapter.wait()?;
                    let answer = asked.try_take();
                    ticket = answer.is_none().then_some(asked);
                    answer
                }
            };
            frames.push(started.elapsed().as_secs_f64());
            if let Some(answer) = answer.transpose()?.filter(|answer| answer.complete) {
                return Ok(answer.value);
            }
        }
    }

    pub fn stats(&self) -> Stats {
        match self {
            Self::Cpu(picker) => picker.stats(),
            Self::Gpu(picker, _) => picker.stats(),
        }
    }
}
