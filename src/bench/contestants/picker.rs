//! raypick's two pickers as contestants.

use std::time::Duration;

use super::contestant::{Clocks, Contestant};
use super::gpu::Gpu;
use super::loaded::LoadedScene;
use crate::bench::change::{Change, Edit};
use crate::bench::error::Result;
use crate::bench::found::Found;
use crate::bench::shots::{Grid, RADIUS, Shot};
use crate::bench::workload::Workload;
use crate::{
    Camera, Closest, CpuPicker, Drawn, Nearest, NearestBatch, Overlap, Query, Radius, Select, Selection, Snap, Sweep,
};

pub enum Picker {
    Cpu(Box<CpuPicker>, LoadedScene),
    Gpu(Box<Gpu>),
}

impl Picker {
    pub fn cpu() -> Self {
        Self::Cpu(Box::default(), LoadedScene::default())
    }

    #[inline]
    fn query<Q: Query>(&mut self, query: Q) -> Result<Q::Output> {
        match self {
            Self::Cpu(picker, loaded) => {
                loaded.blow();
                Ok(picker.pick(&loaded.scene, query)?.value)
            }
            Self::Gpu(gpu) => gpu.query(query),
        }
    }

    fn set_scene(&mut self, workload: Option<&Workload>) -> Result<()> {
        match self {
            Self::Cpu(picker, loaded) => {
                (**picker, *loaded) =
                    (CpuPicker::new(), workload.map(LoadedScene::new).transpose()?.unwrap_or_default());
                picker.update(&loaded.scene);
                Ok(())
            }
            Self::Gpu(gpu) => gpu.set_scene(workload),
        }
    }
}

impl Contestant for Picker {
    fn load(&mut self, workload: &Workload) -> Result<()> {
        self.set_scene(Some(workload))
    }

    fn unload(&mut self) -> Result<()> {
        self.set_scene(None)
    }

    fn pick(&mut self, shot: &Shot) -> Result<Option<Found>> {
        Ok(self.query(Nearest::new(shot.ray))?.map(Found::from))
    }

    fn batch(&mut self, grid: &Grid) -> Result<Vec<Option<Found>>> {
        Ok(self.query(NearestBatch::new(grid.rays.clone()))?.iter().map(|hit| hit.map(Found::from)).collect())
    }

    fn radius(&mut self, camera: &Camera, shot: &Shot) -> Result<Option<Found>> {
        Ok(self.query(Radius::new(camera, shot.cursor, RADIUS)?)?.map(Found::from))
    }

    fn snap(&mut self, camera: &Camera, shot: &Shot) -> Result<Option<Found>> {
        Ok(self.query(Snap::new(camera, shot.cursor, RADIUS)?)?.map(Found::from))
    }

    fn drawn(&mut self, camera: &Camera, shot: &Shot) -> Result<Option<Found>> {
        Ok(self.query(Drawn::new(camera, shot.cursor)?)?.map(Found::from))
    }

    fn select(&mut self, region: &Select) -> Result<Selection> {
        self.query(region.clone())
    }

    fn closest(&mut self, shot: &Shot) -> Result<Option<Found>> {
        Ok(self.query(Closest::new(shot.ray.origin())?)?.map(Found::from))
    }

    fn overlap(&mut self, shot: &Shot) -> Result<usize> {
        let selection = self.query(Overlap::sphere(shot.ray.origin(), shot.radius)?.with_primitives(true))?;
        Ok(selection.targets.iter().map(|selected| selected.primitives.len()).sum())
    }

    fn sweep(&mut self, shot: &Shot) -> Result<Option<Found>> {
        Ok(self.query(Sweep::new(shot.ray, shot.radius)?)?.map(Found::from))
    }

    fn apply(&mut self, change: &Change) -> Result<()> {
        if let Edit::Dab { centre, radius, moves } = &change.edit {
            let brushed = self.query(Overlap::sphere(*centre, *radius)?.with_vertices(true))?;
            // Earlier dabs have moved some vertices a little.
            if brushed.targets.first().is_none_or(|mesh| mesh.vertices.len() < moves.len() / 2) {
                return Err("its brush misses the vertices".into());
            }
        }
        match self {
            Self::Cpu(_, loaded) => Ok(loaded.apply(&change.edit)?),
            Self::Gpu(gpu) => gpu.apply(change),
        }
    }

    fn memory(&self) -> u64 {
        match self {
            Self::Cpu(picker, loaded) => (loaded.scene.memory() + picker.memory()) as u64,
            Self::Gpu(gpu) => gpu.picker.memory(),
        }
    }

    fn clocks(&self) -> Option<Clocks> {
        let Self::Gpu(gpu) = self else { return None };
        Some(Clocks { host: gpu.host_time, gpu: gpu.picker.stats().gpu_time })
    }

    fn take_worst_frame(&mut self) -> Option<Duration> {
        let Self::Gpu(gpu) = self else { return None };
        Some(std::mem::take(&mut gpu.worst_frame))
    }
}
