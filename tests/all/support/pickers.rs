//! Every picker behind one type.

use std::fmt;

use raypick::{Answer, CpuPicker, Query, Result, Snapshot, Stats, reference};

/// A picker under test. It prints as its name.
pub struct Picker {
    name: String,
    engine: Engine,
}

enum Engine {
    Reference,
    Cpu(Box<CpuPicker>),
    #[cfg(all(feature = "wgpu-31", feature = "headless"))]
    Gpu(Box<super::gpu::Driven>),
}

/// The CPU picker with and without AVX2, and the GPU picker in each of its forms.
pub fn pickers() -> Vec<Picker> {
    let pickers = [Picker::cpu(false), Picker::cpu(true)].into_iter();
    #[cfg(all(feature = "wgpu-31", feature = "headless"))]
    let pickers = pickers.chain(super::gpu::shared().into_iter().flat_map(Picker::each_on));
    pickers.collect()
}

/// For tests that know the right answer, and so test the reference too.
pub fn pickers_and_reference() -> Vec<Picker> {
    [Picker { name: "reference".into(), engine: Engine::Reference }].into_iter().chain(pickers()).collect()
}

/// The pickers that walk trees, counting their work.
pub fn counting_pickers() -> Vec<Picker> {
    let pickers = [Picker::cpu(false)].into_iter();
    #[cfg(all(feature = "wgpu-31", feature = "headless"))]
    let pickers = pickers
        .chain(super::gpu::shared().map(|gpu| Picker::gpu(gpu, "gpu", raypick::GpuOptions::new().count_work(true))));
    pickers.collect()
}

#[cfg(all(feature = "wgpu-31", feature = "headless"))]
impl Picker {
    pub fn gpu(gpu: &super::gpu::Gpu, name: impl Into<String>, options: raypick::GpuOptions) -> Self {
        Self { name: name.into(), engine: Engine::Gpu(Box::new(super::gpu::Driven::new(gpu, options))) }
    }

    pub fn one_at_a_time(gpu: &super::gpu::Gpu) -> Self {
        let engine = Engine::Gpu(Box::new(super::gpu::Driven::one_at_a_time(gpu)));
        Self { name: "gpu, one at a time".into(), engine }
    }

    /// One that is asked a query at a time, and each [variant](super::gpu::Gpu::variants).
    pub fn each_on(gpu: &super::gpu::Gpu) -> Vec<Self> {
        let variants = gpu.variants().into_iter().map(|(name, options)| Self::gpu(gpu, name, options));
        [Self::one_at_a_time(gpu)].into_iter().chain(variants).collect()
    }
}

impl Picker {
    pub fn cpu(portable: bool) -> Self {
        let name = if portable { "cpu, portable" } else { "cpu" }.into();
        Self { name, engine: Engine::Cpu(Box::new(CpuPicker::new().portable(portable))) }
    }

    pub fn is_flat(&self) -> bool {
        self.name.contains("Flat")
    }

    pub fn is_gpu(&self) -> bool {
        !matches!(self.engine, Engine::Reference | Engine::Cpu(_))
    }

    pub fn try_pick<Q: Query>(&mut self, scene: &Snapshot, query: Q) -> Result<Answer<Q>> {
        Ok(self.answers(scene, &[query])?.remove(0))
    }

    /// The value of an answer that must be complete and up to date.
    #[track_caller]
    pub fn pick<Q: Query>(&mut self, scene: &Snapshot, query: Q) -> Q::Output {
        self.pick_each(scene, &[query]).remove(0)
    }

    /// The same for many queries, which a GPU picker answers in few encodes.
    #[track_caller]
    pub fn pick_each<Q: Query>(&mut self, scene: &Snapshot, queries: &[Q]) -> Vec<Q::Output> {
        let answers = match self.answers(scene, queries) {
            Ok(answers) => answers,
            Err(error) => panic!("{self}: {error}"),
        };
        for answer in &answers {
            assert_eq!((answer.complete, answer.revision), (true, scene.revision()), "{self}");
        }
        answers.into_iter().map(|answer| answer.value).collect()
    }

    /// Running totals, which need not start at zero.
    pub fn stats(&self) -> Stats {
        match &self.engine {
            Engine::Reference => Stats::default(),
            Engine::Cpu(cpu) => cpu.stats(),
            #[cfg(all(feature = "wgpu-31", feature = "headless"))]
            Engine::Gpu(gpu) => gpu.picker().stats(),
        }
    }

    fn answers<Q: Query>(&mut self, scene: &Snapshot, queries: &[Q]) -> Result<Vec<Answer<Q>>> {
        match &mut self.engine {
            Engine::Reference => queries.iter().map(|query| reference::pick(scene, query.clone())).collect(),
            Engine::Cpu(cpu) => queries.iter().map(|query| cpu.pick(scene, query.clone())).collect(),
            #[cfg(all(feature = "wgpu-31", feature = "headless"))]
            Engine::Gpu(gpu) => gpu.pick_each(scene, queries),
        }
    }
}

impl fmt::Display for Picker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
