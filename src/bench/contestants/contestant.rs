//! The one interface through which every picker and ray caster is measured.

use std::time::Duration;

use crate::bench::change::Change;
use crate::bench::error::Result;
use crate::bench::found::Found;
use crate::bench::shots::{Grid, Shot};
use crate::bench::task::Task;
use crate::bench::workload::Workload;
use crate::{Camera, Select, Selection};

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

    fn drawn(&mut self, _camera: &Camera, _shot: &Shot) -> Result<Option<Found>> {
        Err("it knows no marks".into())
    }

    fn select(&mut self, _region: &Select) -> Result<Selection> {
        Err("it cannot select".into())
    }

    /// To the ray's origin.
    fn closest(&mut self, _shot: &Shot) -> Result<Option<Found>> {
        Err("it finds no closest point".into())
    }

    /// Lists the primitives in the sphere at the ray's origin, and gives their number.
    fn overlap(&mut self, _shot: &Shot) -> Result<usize> {
        Err("it finds no overlap".into())
    }

    fn sweep(&mut self, _shot: &Shot) -> Result<Option<Found>> {
        Err("it cannot sweep".into())
    }

    /// It may leave work for the next pick, which is timed with it.
    fn apply(&mut self, _change: &Change) -> Result<()> {
        Err("it cannot follow a change".into())
    }

    /// In bytes, with the geometry.
    fn memory(&self) -> u64;

    /// The host and GPU time spent so far, if it uses the GPU.
    fn clocks(&self) -> Option<Clocks> {
        None
    }

    /// The most host time that one frame has taken since the last call, if it counts frames.
    fn take_worst_frame(&mut self) -> Option<Duration> {
        None
    }
}

#[derive(Clone, Copy, Default)]
pub struct Clocks {
    pub host: Duration,
    pub gpu: Duration,
}

/// A contestant at one setting. Of the entries that share a name, each task reports the best.
pub struct Entry {
    pub name: &'static str,
    pub setting: &'static str,
    pub tasks: &'static [Task],
    pub suits: fn(&Workload) -> bool,
    /// False for `empty`, whose answers are not checked.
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
