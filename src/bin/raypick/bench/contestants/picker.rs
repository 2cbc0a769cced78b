//! raypick's pickers as contestants.

use raypick::{Camera, CpuPicker, Nearest, NearestBatch, Query, Radius, Select, Selection, Snap};

use super::super::Result;
use super::super::change::Change;
use super::super::found::Found;
use super::super::shots::{Grid, RADIUS, Shot};
use super::super::workload::Workload;
use super::staged::Staged;
use super::{Clocks, Contestant};

/// What differs between the CPU and the GPU picker.
pub trait Picker {
    fn follow(&mut self, workload: Option<&Workload>) -> Result<()>;
    fn ask<Q: Query>(&mut self, query: Q) -> Result<Q::Output>;
    fn edit(&mut self, change: &Change) -> Result<()>;
    fn bytes(&self) -> u64;
    fn totals(&self) -> Option<Clocks>;
}

impl<P: Picker> Contestant for P {
    fn load(&mut self, workload: &Workload) -> Result<()> {
        self.follow(Some(workload))
    }

    fn unload(&mut self) -> Result<()> {
        self.follow(None)
    }

    fn pick(&mut self, shot: &Shot) -> Result<Option<Found>> {
        Ok(self.ask(Nearest::new(shot.ray))?.map(Found::from))
    }

    fn batch(&mut self, grid: &Grid) -> Result<Vec<Option<Found>>> {
        Ok(self.ask(NearestBatch::new(grid.rays.clone()))?.iter().map(|hit| hit.map(Found::from)).collect())
    }

    fn radius(&mut self, camera: &Camera, shot: &Shot) -> Result<Option<Found>> {
        Ok(self.ask(Radius::new(camera, shot.cursor, RADIUS)?)?.map(Found::from))
    }

    fn snap(&mut self, camera: &Camera, shot: &Shot) -> Result<Option<Found>> {
        Ok(self.ask(Snap::new(camera, shot.cursor, RADIUS)?)?.map(Found::from))
    }

    fn select(&mut self, region: &Select) -> Result<Selection> {
        self.ask(region.clone())
    }

    fn apply(&mut self, change: &Change) -> Result<()> {
        self.edit(change)
    }

    fn memory(&self) -> u64 {
        self.bytes()
    }

    fn clocks(&self) -> Option<Clocks> {
        self.totals()
    }
}

#[derive(Default)]
pub struct Cpu {
    staged: Staged,
    picker: CpuPicker,
}

impl Picker for Cpu {
    fn follow(&mut self, workload: Option<&Workload>) -> Result<()> {
        *self = Self { staged: workload.map(Staged::new).transpose()?.unwrap_or_default(), picker: CpuPicker::new() };
        self.picker.update(&self.staged.scene);
        Ok(())
    }

    #[inline]
    fn ask<Q: Query>(&mut self, query: Q) -> Result<Q::Output> {
        Ok(self.picker.pick(&self.staged.scene, query)?.value)
    }

    fn edit(&mut self, change: &Change) -> Result<()> {
        Ok(self.staged.apply(&change.edit)?)
    }

    fn bytes(&self) -> u64 {
        (self.staged.scene.memory() + self.picker.memory()) as u64
    }

    fn totals(&self) -> Option<Clocks> {
        None
    }
}
