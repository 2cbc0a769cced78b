//! Those who are measured, behind one interface.

mod device;
mod empty;
mod gpu;
mod hosted;
mod picker;
mod plain_loop;
mod staged;

use std::ops::Sub;
use std::time::Duration;

pub use device::Adapter;
pub use picker::Cpu;
use raypick::{Camera, Select, Selection};

use super::Result;
use super::change::Change;
use super::found::Found;
use super::shots::{Grid, Shot};
use super::task::Task::{self, *};
use super::workload::Workload;

/// A picker or a ray caster. It is asked only for the tasks of its [`Entry`].
pub trait Contestant {
    /// Gets ready to pick in a scene. This is what `build` times.
    fn load(&mut self, workload: &Workload) -> Result<()>;

    /// Frees the scene, so that the next `load` is not timed doing so.
    fn unload(&mut self) -> Result<()>;

    fn pick(&mut self, shot: &Shot) -> Result<Option<Found>>;

    fn batch(&mut self, _grid: &Grid) -> Result<Vec<Option<Found>>> {
        Err("it has no batches".into())
    }

    fn radius(&mut self, _camera: &Camera, _shot: &Shot) -> Result<Option<Found>> {
        Err("it has no radius".into())
    }

    fn snap(&mut self, _camera: &Camera, _shot: &Shot) -> Result<Option<Found>> {
        Err("it cannot snap".into())
    }

    fn select(&mut self, _region: &Select) -> Result<Selection> {
        Err("it cannot select".into())
    }

    /// It may leave work for the next pick, which is timed with it.
    fn apply(&mut self, _change: &Change) -> Result<()> {
        Err("it cannot follow a change".into())
    }

    /// In bytes, with the geometry.
    fn memory(&self) -> u64;

    /// Running totals, from those who use the GPU.
    fn clocks(&self) -> Option<Clocks> {
        None
    }
}

#[derive(Clone, Copy, Default)]
pub struct Clocks {
    pub host: Duration,
    pub gpu: Duration,
}

impl Sub for Clocks {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        Self { host: self.host - earlier.host, gpu: self.gpu - earlier.gpu }
    }
}

/// A contestant at one setting. Of the entries that share a name, each task reports the best.
pub struct Entry {
    pub name: &'static str,
    pub setting: &'static str,
    pub tasks: &'static [Task],
    pub suits: fn(&Workload) -> bool,
    /// False for the floor, which finds nothing.
    pub answers: bool,
    pub make: Box<dyn Fn() -> Result<Box<dyn Contestant>>>,
}

impl Entry {
    pub fn new<C: Contestant + 'static>(
        name: &'static str,
        setting: &'static str,
        tasks: &'static [Task],
        make: impl Fn() -> Result<C> + 'static,
    ) -> Self {
        let make = Box::new(move || Ok(Box::new(make()?) as Box<dyn Contestant>));
        Self { name, setting, tasks, suits: Workload::is_plain, answers: true, make }
    }
}

/// The contestants that need an adapter.
pub const ON_GPU: [&str; 3] = ["gpu", "gpu-flat", "empty"];

/// The contestants that use the GPU, if there is one, and then those that do not.
pub fn ours(adapter: Option<&Adapter>) -> Vec<Entry> {
    let cpu_tasks = &[Pick, PickCold, Batch, Radius, Snap, Select, Build, Memory, MoveFew, MoveAll, Refit];
    let loop_tasks = &[Pick, PickCold, Memory, MoveFew, MoveAll, Refit];
    let mut entries = adapter.map(gpu::entries).unwrap_or_default();
    entries.push(Entry { suits: |_| true, ..Entry::new("cpu", "", cpu_tasks, || Ok(Cpu::default())) });
    entries.push(Entry::new("loop", "", loop_tasks, || Ok(plain_loop::PlainLoop::default())));
    entries
}
