//! Opens the back end that `--backend` names, and falls back where `auto` allows it.

use clap::ValueEnum;
use raypick::wgpu31::HeadlessPicker;
use raypick::{CpuPicker, Error, GpuOptions, Query, Reduction, Scene, Strategy, reference};

use crate::adapters::{NO_ADAPTER_ADVICE, describe};
use crate::failure::{Failure, Result};
use crate::terminal::{notice, spinner};

#[derive(clap::Args)]
#[command(next_help_heading = "Back end")]
pub struct BackendArgs {
    /// Which picker answers
    #[arg(long, value_enum, default_value_t = Backend::Auto)]
    backend: Backend,
    /// The width of the atomics with which the GPU finds the nearest hit
    #[arg(long, value_enum, default_value_t = Atomics::Auto)]
    atomics: Atomics,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Backend {
    /// gpu, or cpu if that fails
    Auto,
    /// Compute shaders that cull with trees, on a hardware or a software adapter
    Gpu,
    /// Compute shaders that test every triangle
    GpuFlat,
    /// SIMD tree traversal
    Cpu,
    /// Brute force in f64
    Reference,
}

#[derive(Clone, Copy, ValueEnum)]
enum Atomics {
    /// 64 if the adapter has them
    Auto,
    #[value(name = "64")]
    Wide,
    #[value(name = "32")]
    Narrow,
}

pub struct Picker<'a> {
    scene: &'a Scene,
    requested: Backend,
    engine: Engine,
}

enum Engine {
    Gpu(Box<HeadlessPicker>),
    Cpu(Box<CpuPicker>),
    Reference,
}

impl BackendArgs {
    pub fn open<'a>(&self, scene: &'a Scene) -> Result<Picker<'a>> {
        let engine = match self.backend {
            Backend::Auto => self.open_gpu(Strategy::Tree).unwrap_or_else(|error| Engine::fallback(&error)),
            Backend::Gpu => self.open_gpu(Strategy::Tree).map_err(with_advice)?,
            Backend::GpuFlat => self.open_gpu(Strategy::Flat).map_err(with_advice)?,
            Backend::Cpu => Engine::Cpu(Box::default()),
            Backend::Reference => Engine::Reference,
        };
        Ok(Picker { scene, requested: self.backend, engine })
    }

    fn open_gpu(&self, strategy: Strategy) -> raypick::Result<Engine> {
        let _spinner = spinner("Opening an adapter");
        let options = GpuOptions::new().strategy(strategy).lazy_pipelines(true);
        let options = match self.atomics {
            Atomics::Auto => options,
            Atomics::Wide => options.reduction(Reduction::Atomic64),
            Atomics::Narrow => options.reduction(Reduction::Atomic32),
        };
        Ok(Engine::Gpu(Box::new(HeadlessPicker::with_options(options)?)))
    }
}

impl Engine {
    fn fallback(error: &Error) -> Self {
        notice(format_args!("{error}; falling back to the cpu back end"));
        Self::Cpu(Box::default())
    }
}

fn with_advice(error: Error) -> Failure {
    match error {
        Error::NoAdapter(_) => Failure::Failed(format!("{error}. {NO_ADAPTER_ADVICE}, or use --backend cpu")),
        _ => error.into(),
    }
}

impl Picker<'_> {
    pub fn pick<Q: Query>(&mut self, query: Q) -> Result<Q::Output> {
        let answer = match &mut self.engine {
            Engine::Cpu(cpu) => cpu.pick(self.scene, query),
            Engine::Reference => reference::pick(self.scene, query),
            Engine::Gpu(gpu) => match gpu.pick(self.scene, query.clone()) {
                Err(error) if self.requested == Backend::Auto && !matches!(error, Error::Invalid { .. }) => {
                    self.engine = Engine::fallback(&error);
                    return self.pick(query);
                }
                answer => answer,
            },
        };
        Ok(answer?.value)
    }

    /// The back end that gave the last answer: never `auto`.
    pub fn name(&self) -> &'static str {
        match self.engine {
            Engine::Gpu(_) if self.requested == Backend::GpuFlat => "gpu-flat",
            Engine::Gpu(_) => "gpu",
            Engine::Cpu(_) => "cpu",
            Engine::Reference => "reference",
        }
    }

    /// Says which adapter answered, if one did.
    pub fn announce(&mut self) {
        let name = self.name();
        if let Engine::Gpu(gpu) = &mut self.engine {
            let bits = if gpu.picker().reduction() == Reduction::Atomic64 { 64 } else { 32 };
            notice(format_args!("{name} answered on {}, with {bits}-bit atomics", describe(gpu.adapter_info())));
        }
    }

    /// A picture takes millions of rays: too many for brute force, and slow on a software adapter.
    pub fn for_pictures(self) -> Self {
        let is_slow = match self.requested {
            Backend::Auto => matches!(&self.engine, Engine::Gpu(gpu) if gpu.is_software()),
            Backend::GpuFlat | Backend::Reference => true,
            Backend::Gpu | Backend::Cpu => false,
        };
        if is_slow { Self { engine: Engine::Cpu(Box::default()), ..self } } else { self }
    }
}
