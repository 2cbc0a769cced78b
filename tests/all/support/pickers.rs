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
}

/// The CPU picker with and without AVX2, and the GPU picker with each strategy and each reduction.
pub fn pickers() -> Vec<Picker> {
    vec![Picker::cpu(false), Picker::cpu(true)]
}

/// For tests that know the right answer, and so test the reference too.
pub fn pickers_and_reference() -> Vec<Picker> {
    [Picker { name: "reference".into(), engine: Engine::Reference }].into_iter().chain(pickers()).collect()
}

impl Picker {
    pub fn cpu(portable: bool) -> Self {
        let name = if portable { "cpu, portable" } else { "cpu" }.into();
        Self { name, engine: Engine::Cpu(Box::new(CpuPicker::new().portable(portable))) }
    }

    pub fn try_pick<Q: Query>(&mut self, scene: &Snapshot, query: Q) -> Result<Answer<Q>> {
        match &mut self.engine {
            Engine::Reference => reference::pick(scene, query),
            Engine::Cpu(cpu) => cpu.pick(scene, query),
        }
    }

    /// The value of an answer that must be complete and up to date.
    #[track_caller]
    pub fn pick<Q: Query>(&mut self, scene: &Snapshot, query: Q) -> Q::Output {
        let answer = self.try_pick(scene, query).unwrap_or_else(|error| panic!("{self}: {error}"));
        assert!(answer.complete, "{self}: the answer is not complete");
        assert_eq!(answer.revision, scene.revision(), "{self}: the answer is of another revision");
        answer.value
    }

    /// The values of many queries, which a GPU picker answers in few encodes.
    #[track_caller]
    pub fn pick_each<Q: Query>(&mut self, scene: &Snapshot, queries: &[Q]) -> Vec<Q::Output> {
        queries.iter().map(|query| self.pick(scene, query.clone())).collect()
    }

    /// Running totals, which need not start at zero.
    pub fn stats(&self) -> Stats {
        match &self.engine {
            Engine::Reference => Stats::default(),
            Engine::Cpu(cpu) => cpu.stats(),
        }
    }
}

impl fmt::Display for Picker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
