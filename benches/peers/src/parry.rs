//! parry: a `TriMesh` for each mesh, under a `Bvh` of the instances.

use std::cell::Cell;

use glam::Vec3A;
use parry3d::bounding_volume::Aabb;
use parry3d::math::Vector;
use parry3d::partitioning::{Bvh, BvhBuildStrategy};
use parry3d::query::Ray;
use parry3d::shape::{CompositeShapeRef, TriMesh};
use rayon::prelude::*;

use crate::instance::{Instance, in_parallel, is_bare_mesh};
use raypick::bench::Result;
use raypick::bench::change::{Change, Edit};
use raypick::bench::contestants::{Contestant, Entry};
use raypick::bench::found::Found;
use raypick::bench::shots::{Grid, Shot};
use raypick::bench::task::Task::*;
use raypick::bench::workload::{Geometry, Workload};

pub fn entries() -> Vec<Entry> {
    let tasks = &[Pick, PickInside, PickCold, Batch, Build, Memory, MoveFew, MoveAll, Refit];
    vec![Entry::new("parry", "", tasks, || Ok(Parry::default())), crate::parry_balls::entry()]
}

pub fn tri_mesh(geometry: &Geometry) -> Result<TriMesh> {
    Ok(TriMesh::new(geometry.positions.iter().copied().map(Vector::from).collect(), geometry.triangles().to_vec())?)
}

#[derive(Default)]
struct Parry {
    meshes: Vec<TriMesh>,
    /// Empty for a bare mesh.
    instances: Vec<Instance>,
    tree: Bvh,
}

impl Parry {
    fn cast(&self, shot: &Shot) -> Option<Found> {
        let world_ray = ray([shot.origin, shot.direction]);
        if self.instances.is_empty() {
            let (primitive, distance) =
                CompositeShapeRef(&self.meshes[0]).cast_local_ray(&world_ray, f32::MAX, true)?;
            return Some(Found { object: 0, primitive, distance });
        }
        let best = Cell::new(None);
        self.tree.cast_ray(&world_ray, f32::MAX, |object, limit| {
            let instance = &self.instances[object as usize];
            let mesh = CompositeShapeRef(&self.meshes[instance.mesh]);
            let (primitive, distance) = mesh.cast_local_ray(&ray(instance.localize(shot)), limit, true)?;
            best.set(Some(Found { object, primitive, distance }));
            Some(distance)
        });
        best.get()
    }
}

impl Contestant for Parry {
    fn load(&mut self, workload: &Workload) -> Result<()> {
        self.meshes = workload.meshes.par_iter().map(tri_mesh).collect::<Result<_>>()?;
        if !is_bare_mesh(workload) {
            let bounds = |mesh: &TriMesh| [mesh.local_aabb().mins, mesh.local_aabb().maxs].map(|p| p.to_array().into());
            let bounds: Vec<[Vec3A; 2]> = self.meshes.iter().map(bounds).collect();
            self.instances = workload.objects.iter().map(|object| Instance::new(object, bounds[object.mesh])).collect();
            self.tree = Bvh::from_iter(BvhBuildStrategy::Binned, self.instances.iter().map(aabb).enumerate());
        }
        Ok(())
    }

    fn unload(&mut self) -> Result<()> {
        *self = Self::default();
        Ok(())
    }

    fn pick(&mut self, shot: &Shot) -> Result<Option<Found>> {
        Ok(self.cast(shot))
    }

    fn batch(&mut self, grid: &Grid) -> Result<Vec<Option<Found>>> {
        Ok(in_parallel(grid, |shot| self.cast(shot)))
    }

    fn apply(&mut self, change: &Change) -> Result<()> {
        match &change.edit {
            Edit::Move(moves) => {
                // A few moves each widen their own ancestors. Many share one pass over the tree.
                let are_few = moves.len() * 10 < self.instances.len();
                for &(object, translation) in moves {
                    let instance = &mut self.instances[object as usize];
                    instance.translation = translation.into();
                    if are_few {
                        self.tree.insert(aabb(instance), object);
                    } else {
                        let _ = self.tree.insert_or_update_partially(aabb(instance), object, 0.0);
                    }
                }
                if !are_few {
                    self.tree.refit_without_opt();
                }
            }
            Edit::Dab { .. } => return Err("it has no brush".into()),
            Edit::Deform(positions) => self.meshes[0].update_vertices(|vertices| {
                vertices.iter_mut().zip(positions.iter()).for_each(|(vertex, &position)| *vertex = position.into());
            }),
        }
        Ok(())
    }

    fn memory(&self) -> u64 {
        let meshes: usize = self.meshes.iter().map(TriMesh::heap_memory_size).sum();
        (meshes + self.tree.heap_memory_size() + size_of_val(self.instances.as_slice())) as u64
    }
}

// parry is on another glam.
pub fn vector(vector: Vec3A) -> Vector {
    vector.to_array().into()
}

fn ray([origin, direction]: [Vec3A; 2]) -> Ray {
    Ray::new(vector(origin), vector(direction))
}

fn aabb(instance: &Instance) -> Aabb {
    let [min, max] = instance.bounds();
    Aabb::new(vector(min), vector(max))
}
