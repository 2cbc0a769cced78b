//! What the peers need around their trees: instances, and batches.

use glam::{Affine3A, DVec3, Mat3A, Vec3A};
use rayon::prelude::*;

use raypick::bench::found::Found;
use raypick::bench::shots::{Grid, Shot};
use raypick::bench::task::Task;
use raypick::bench::workload::{Geometry, Placement, Workload};

/// Whether the scene is one mesh that stays where it stands, and so needs no upper tree.
pub fn is_bare_mesh(workload: &Workload) -> bool {
    matches!(workload.objects[..], [only] if only.world_from_local == Affine3A::IDENTITY)
        && !workload.tasks.contains(&Task::MoveAll)
}

/// All objects as one mesh in world space, without the triangles of no area: raypick skips those, and parry takes them for
/// lines, or puts its closest point off them.
pub fn baked(workload: &Workload) -> Geometry {
    let (mut positions, mut indices) = (Vec::new(), Vec::new());
    for Placement { mesh, world_from_local } in &workload.objects {
        let mesh = &workload.meshes[*mesh];
        let has_area = |triangle: &&[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| Vec3A::from(mesh.positions[vertex as usize]).as_dvec3());
            (b - a).cross(c - a) != DVec3::ZERO
        };
        indices.extend(mesh.triangles().iter().filter(has_area).flatten().map(|index| index + positions.len() as u32));
        positions.extend(mesh.positions.iter().map(|&at| world_from_local.transform_point3(at.into()).to_array()));
    }
    Geometry::new(positions, indices)
}

/// Holds what a move leaves alone, so that a move costs two additions.
pub struct Instance {
    pub mesh: usize,
    pub translation: Vec3A,
    local_from_world: Mat3A,
    /// The world box, less the translation.
    reach: [Vec3A; 2],
}

impl Instance {
    pub fn new(&Placement { mesh, world_from_local }: &Placement, [min, max]: [Vec3A; 2]) -> Self {
        let Affine3A { matrix3, translation } = world_from_local;
        let (center, half) = (matrix3 * min.midpoint(max), matrix3.abs() * ((max - min) / 2.0));
        Self { mesh, translation, local_from_world: matrix3.inverse(), reach: [center - half, center + half] }
    }

    pub fn bounds(&self) -> [Vec3A; 2] {
        self.reach.map(|corner| corner + self.translation)
    }

    /// The ray's origin and direction in the mesh's space.
    pub fn localize(&self, shot: &Shot) -> [Vec3A; 2] {
        [self.local_from_world * (shot.origin - self.translation), self.local_from_world * shot.direction]
    }
}

/// A batch, on the threads that the CPU picker's batches use.
pub fn in_parallel(grid: &Grid, cast: impl Fn(&Shot) -> Option<Found> + Send + Sync) -> Vec<Option<Found>> {
    grid.shots.par_iter().with_min_len(256).map(cast).collect()
}
