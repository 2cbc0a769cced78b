//! The pickers that are verified.

use raypick::wgpu31::{GpuPicker, HeadlessPicker, wgpu};
use raypick::{
    AnyHitBatch, CpuPicker, Error, GpuOptions, Hit, Nearest, NearestBatch, Query, Ray, Reduction, Result, Scene,
    Strategy,
};

use crate::terminal::spinner;

/// Requests that share an encode, as the cursors and shots of one frame would.
const REQUESTS_A_FRAME: usize = 16;

/// The flat kernel tests every triangle for every ray, so it gets only as many rays as make this many tests.
const FLAT_TESTS: u64 = 20_000_000;

/// How rays are put to a picker.
#[derive(Clone, Copy)]
pub enum Asking {
    Nearest,
    Batch,
    AnyHit,
}

impl Asking {
    pub fn name(self) -> &'static str {
        match self {
            Self::Nearest => "nearest",
            Self::Batch => "batch",
            Self::AnyHit => "any-hit",
        }
    }
}

/// The answer for one ray or cursor.
#[derive(Clone, Copy)]
pub enum Given {
    Nearest(Option<Hit>),
    AnyHit(bool),
    /// A bit for the tag of each object that a cone or a region found.
    Objects(u64),
}

impl Given {
    pub fn is_hit(self) -> bool {
        !matches!(self, Self::Nearest(None) | Self::AnyHit(false) | Self::Objects(0))
    }
}

pub struct Subject<'a> {
    pub backend: &'static str,
    /// The width of a GPU picker's atomics.
    pub atomics: Option<u32>,
    engine: Engine<'a>,
}

enum Engine<'a> {
    Gpu { picker: Box<GpuPicker>, host: &'a HeadlessPicker, is_flat: bool },
    Cpu(Box<CpuPicker>),
}

impl<'a> Subject<'a> {
    /// Both strategies with each reduction that the device has, and the CPU picker.
    pub fn all(host: &'a HeadlessPicker, has_wide_atomics: bool) -> Result<Vec<Self>> {
        let reductions = [(64, Reduction::Atomic64), (32, Reduction::Atomic32)];
        let mut subjects = Vec::new();
        for (backend, is_flat) in [("gpu", false), ("gpu-flat", true)] {
            for &(bits, reduction) in &reductions[usize::from(!has_wide_atomics)..] {
                let strategy = if is_flat { Strategy::Flat } else { Strategy::default() };
                let options = GpuOptions::new().strategy(strategy).reduction(reduction).lazy_pipelines(true);
                let picker = Box::new(GpuPicker::with_options(host.device(), host.queue(), options)?);
                subjects.push(Self { backend, atomics: Some(bits), engine: Engine::Gpu { picker, host, is_flat } });
            }
        }
        subjects.push(Self { backend: "cpu", atomics: None, engine: Engine::Cpu(Box::default()) });
        Ok(subjects)
    }

    /// As many of the rays as it can answer soon, among so many triangles.
    pub fn share_of<'r>(&self, rays: &'r [Ray], triangles: u64) -> &'r [Ray] {
        match self.engine {
            Engine::Gpu { is_flat: true, .. } => &rays[..rays.len().min((FLAT_TESTS / triangles) as usize)],
            _ => rays,
        }
    }

    pub fn answer(&mut self, asking: Asking, scene: &Scene, rays: &[Ray]) -> Result<Vec<Given>> {
        let _spinner = spinner(&format!("Asking {}", self.backend));
        let answers: Vec<_> = match asking {
            Asking::Nearest => self.pick_each(scene, rays)?.into_iter().map(Given::Nearest).collect(),
            Asking::Batch => self.pick(scene, NearestBatch::new(rays))?.iter().map(Given::Nearest).collect(),
            Asking::AnyHit => self.pick(scene, AnyHitBatch::new(rays))?.into_iter().map(Given::AnyHit).collect(),
        };
        match answers.len() == rays.len() {
            true => Ok(answers),
            false => Err(Error::GpuFault(format!("{} answers to {} rays", answers.len(), rays.len()))),
        }
    }

    /// `None` for the CPU picker.
    pub fn gpu_picker(&mut self) -> Option<&mut GpuPicker> {
        match &mut self.engine {
            Engine::Gpu { picker, .. } => Some(picker),
            Engine::Cpu(_) => None,
        }
    }

    pub fn pick<Q: Query>(&mut self, scene: &Scene, query: Q) -> Result<Q::Output> {
        let answer = match &mut self.engine {
            Engine::Gpu { picker, .. } => picker.pick_blocking(scene, query),
            Engine::Cpu(picker) => picker.pick(scene, query),
        };
        Ok(answer?.value)
    }

    /// A request for each ray.
    fn pick_each(&mut self, scene: &Scene, rays: &[Ray]) -> Result<Vec<Option<Hit>>> {
        let Engine::Gpu { picker, host, .. } = &mut self.engine else {
            return rays.iter().map(|&ray| self.pick(scene, Nearest::new(ray))).collect();
        };
        let mut hits = Vec::new();
        for rays in rays.chunks(REQUESTS_A_FRAME) {
            for mut ticket in rays.iter().map(|&ray| picker.request(Nearest::new(ray))).collect::<Result<Vec<_>>>()? {
                hits.push(loop {
                    match ticket.try_take() {
                        Some(answer) => break answer?.value,
                        None => run_frame(host, picker, scene)?,
                    }
                });
            }
        }
        Ok(hits)
    }
}

fn run_frame(host: &HeadlessPicker, picker: &mut GpuPicker, scene: &Scene) -> Result<()> {
    let mut encoder = host.device().create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("verify") });
    picker.encode(scene, &mut encoder)?;
    host.queue().submit([encoder.finish()]);
    host.device().poll(wgpu::PollType::wait_indefinitely()).map_err(|cause| Error::GpuFault(cause.to_string()))?;
    Ok(())
}
