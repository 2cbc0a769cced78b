//! parry's closest points, overlaps and shape casts, on the whole scene as one `TriMesh`: it cannot scale an instance.

use parry3d::bounding_volume::Aabb;
use parry3d::math::{Pose, Vector};
use parry3d::query::{DefaultQueryDispatcher, PointQuery, ShapeCastOptions};
use parry3d::shape::{Ball, CompositeShapeRef, TriMesh};
use raypick::bench::Result;
use raypick::bench::contestants::{Contestant, Entry};
use raypick::bench::found::Found;
use raypick::bench::shots::Shot;
use raypick::bench::task::Task::{Closest, Overlap, Sweep};
use raypick::bench::workload::Workload;

use crate::instance::baked;
use crate::parry::{tri_mesh, vector};

pub fn entry() -> Entry {
    Entry::new("parry", "one mesh in world space", &[Closest, Overlap, Sweep], || Ok(Baked(None)))
}

struct Baked(Option<TriMesh>);

impl Baked {
    fn mesh(&self) -> Result<&TriMesh> {
        Ok(self.0.as_ref().ok_or("it has no scene")?)
    }
}

impl Contestant for Baked {
    fn load(&mut self, workload: &Workload) -> Result<()> {
        self.0 = Some(tri_mesh(&baked(workload))?);
        Ok(())
    }

    fn unload(&mut self) -> Result<()> {
        self.0 = None;
        Ok(())
    }

    fn pick(&mut self, _: &Shot) -> Result<Option<Found>> {
        Err("its rays are cast at another setting".into())
    }

    fn closest(&mut self, shot: &Shot) -> Result<Option<Found>> {
        let from = vector(shot.origin);
        let closest = CompositeShapeRef(self.mesh()?).project_local_point(from, f32::MAX, false);
        Ok(closest.map(|(primitive, at)| Found { object: 0, primitive, distance: at.point.distance(from) }))
    }

    fn overlap(&mut self, shot: &Shot) -> Result<usize> {
        let (mesh, centre) = (self.mesh()?, vector(shot.origin));
        let around = Aabb::from_half_extents(centre, Vector::splat(shot.radius));
        let is_inside = |&triangle: &u32| mesh.triangle(triangle).distance_to_local_point(centre, true) <= shot.radius;
        Ok(std::hint::black_box(Vec::from_iter(mesh.bvh().intersect_aabb(&around).filter(is_inside))).len())
    }

    fn sweep(&mut self, shot: &Shot) -> Result<Option<Found>> {
        let (start, ball) = (Pose::from_translation(vector(shot.origin)), Ball::new(shot.radius));
        let options = ShapeCastOptions::default();
        let hit = CompositeShapeRef(self.mesh()?).cast_shape(
            &DefaultQueryDispatcher,
            &start,
            vector(shot.direction),
            &ball,
            options,
        );
        Ok(hit.map(|(primitive, hit)| Found { object: 0, primitive, distance: hit.time_of_impact }))
    }

    fn memory(&self) -> u64 {
        self.0.as_ref().map_or(0, TriMesh::heap_memory_size) as u64
    }
}
