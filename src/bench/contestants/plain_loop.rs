//! Picking with no tree, as Bevy and three.js do it: a box for each object, then every triangle.

use glam::Vec3A;

use super::contestant::Contestant;
use crate::bench::change::{Change, Edit};
use crate::bench::error::Result;
use crate::bench::found::Found;
use crate::bench::shots::Shot;
use crate::bench::workload::{Geometry, Placement, Workload};

#[derive(Default)]
pub struct PlainLoop {
    meshes: Vec<Boxed>,
    objects: Vec<Placement>,
}

impl PlainLoop {
    fn local_ray(&self, object: u32, shot: &Shot) -> (&Boxed, Vec3A, Vec3A) {
        let Placement { mesh, world_from_local } = &self.objects[object as usize];
        let inverse = world_from_local.inverse();
        (&self.meshes[*mesh], inverse.transform_point3a(shot.origin), inverse.transform_vector3a(shot.direction))
    }
}

impl Contestant for PlainLoop {
    fn load(&mut self, workload: &Workload) -> Result<()> {
        self.meshes = workload.meshes.iter().cloned().map(Boxed::new).collect();
        self.objects = workload.objects.clone();
        Ok(())
    }

    fn unload(&mut self) -> Result<()> {
        *self = Self::default();
        Ok(())
    }

    fn pick(&mut self, shot: &Shot) -> Result<Option<Found>> {
        let entered = (0..self.objects.len() as u32).filter_map(|object| {
            let (mesh, origin, direction) = self.local_ray(object, shot);
            Some((mesh.entry(origin, direction)?, object))
        });
        let mut entered: Vec<(f32, u32)> = entered.collect();
        entered.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));

        let (mut best, mut limit) = (None, f32::INFINITY);
        for (entry, object) in entered {
            if entry > limit {
                break;
            }
            let (Boxed { geometry, .. }, origin, direction) = self.local_ray(object, shot);
            let positions = &geometry.positions[..];
            for (triangle, primitive) in geometry.triangles().iter().zip(0..) {
                let corners = triangle.map(|vertex| Vec3A::from(positions[vertex as usize]));
                if let Some(distance) = crossing(corners, origin, direction).filter(|&distance| distance < limit) {
                    (best, limit) = (Some(Found { object, primitive, distance }), distance);
                }
            }
        }
        Ok(best)
    }

    fn apply(&mut self, change: &Change) -> Result<()> {
        match &change.edit {
            Edit::Move(moves) => {
                for &(object, translation) in moves {
                    self.objects[object as usize].world_from_local.translation = translation.into();
                }
            }
            Edit::Dab { .. } => return Err("it has no brush".into()),
            Edit::Deform(positions) => {
                self.meshes[0] =
                    Boxed::new(Geometry { positions: positions.clone(), ..self.meshes[0].geometry.clone() });
            }
        }
        Ok(())
    }

    fn memory(&self) -> u64 {
        let bytes = |mesh: &Boxed| size_of_val(&mesh.geometry.positions[..]) + size_of_val(&mesh.geometry.indices[..]);
        (self.meshes.iter().map(bytes).sum::<usize>() + size_of_val(self.objects.as_slice())) as u64
    }
}

struct Boxed {
    geometry: Geometry,
    min: Vec3A,
    max: Vec3A,
}

impl Boxed {
    fn new(geometry: Geometry) -> Self {
        let [min, max] = geometry.bounds();
        Self { geometry, min, max }
    }

    fn entry(&self, origin: Vec3A, direction: Vec3A) -> Option<f32> {
        let (low, high) = ((self.min - origin) / direction, (self.max - origin) / direction);
        let entry = low.min(high).max_element().max(0.0);
        (entry <= low.max(high).min_element()).then_some(entry)
    }
}

/// The test of Möller and Trumbore (1997), for both sides.
fn crossing([a, b, c]: [Vec3A; 3], origin: Vec3A, direction: Vec3A) -> Option<f32> {
    let (ab, ac, from_a) = (b - a, c - a, origin - a);
    let across = direction.cross(ac);
    let scale = ab.dot(across).recip();
    let u = from_a.dot(across) * scale;
    if !(0.0..=1.0).contains(&u) {
        return None;
    }
    let along = from_a.cross(ab);
    let (v, distance) = (direction.dot(along) * scale, ac.dot(along) * scale);
    (v >= 0.0 && u + v <= 1.0 && distance > 0.0).then_some(distance)
}
