//! The built-in scenes, and a model file as a scene.

use clap::ValueEnum;
use fastrand::Rng;
use glam::{Affine3A, DMat4, DVec3, Vec3};

use super::error::Result;
use super::plants::{bush, planted, tuft};
use super::shapes::{bumpy_ball, merged_parts, point_cloud, scattered};
use super::task::Task::{self, *};
use super::task::name_of;
use super::uneven::{BUILDING_RADIUS, building, fan, pipes, terrain};
use super::workload::{Dots, Geometry, Placement, Residence, Workload, camera_on};
use crate::Topology;
use crate::import::{Model, ModelMesh};

const SEED: u64 = 1;

/// These fill about 65% of the view.
const BALL_ZOOM: f64 = 0.88;
const CUBE_ZOOM: f64 = 1.22;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum BuiltIn {
    /// One closed, bumpy mesh of a million triangles
    Mesh,
    /// 100,000 instances of 10 meshes: 1e9 triangles
    Instances,
    /// Storeys of large walls and small fittings, with furniture of many sizes
    Building,
    /// `mesh`, with every vertex moved before each pick
    Deforming,
    /// `mesh`, as a static mesh in the host's GPU buffers
    MeshHost,
    /// `instances`, all moved by a compute pass before each pick
    InstancesHost,
    /// Ten million triangles
    #[value(name = "mesh-10x")]
    Mesh10x,
    /// A million instances: 1e10 triangles
    #[value(name = "instances-10x")]
    Instances10x,
    /// Ten million points
    Points,
    /// One mesh of 2 million parts
    Parts,
    /// One triangle
    Triangle,
    /// Hills of a million triangles
    Terrain,
    /// `terrain`, under 1,000 long slivers
    Slivers,
    /// One mesh of 10,000 slanted pipes of 64 triangles
    Pipes,
    /// A tilted disc of 100,000 triangles that meet in its centre
    Fan,
    /// `instances`, with half of them 1e8 away
    Clusters,
    /// `mesh-host`, with its triangles in no order
    MeshShuffled,
    /// `instances`, as static transforms in no order in the host's GPU buffer
    InstancesShuffled,
    /// `points`, drawn 3 pixels wide
    Cloud,
    /// 100,000 labels of 32 by 8 pixels, on the surface of a ball
    Labels,
    /// 200,000 solid cards, in 2,000 bushes
    Cards,
    /// `cards`, each cut out to a leaf by a mask
    Foliage,
    /// 50,000 plants of 64 triangles
    Meadow,
    /// `meadow`, displaced by wind
    MeadowWind,
    /// 1,000 instances in the host's GPU buffer, which may change before any pick
    Flock,
    /// `flock`, in a buffer for 500,000, with its count in another
    FlockCounted,
}

impl BuiltIn {
    pub const DEFAULT: [Self; 4] = [Self::Mesh, Self::Instances, Self::Building, Self::Deforming];

    pub fn tasks(self) -> &'static [Task] {
        match self {
            Self::Mesh => &[
                Pick, PickCold, HostTime, GpuTime, Batch, Radius, Snap, Select, Closest, Overlap, Sweep, Build, Memory,
                Dab, Refit,
            ],
            Self::Instances => {
                &[Pick, PickCold, HostTime, GpuTime, Batch, Radius, Snap, Select, Build, Memory, MoveFew, MoveAll]
            }
            Self::Deforming => &[Pick, HostTime, GpuTime, Refit],
            Self::Building => &[Pick, PickInside, HostTime, GpuTime, Batch, Build, Memory],
            Self::MeshHost => &[Pick, HostTime, GpuTime, Batch],
            Self::Triangle => &[Pick],
            Self::Cloud | Self::Labels => &[Drawn],
            Self::Cards | Self::Foliage => &[Pick, HostTime, Batch],
            Self::Meadow | Self::MeadowWind | Self::Flock | Self::FlockCounted => &[Pick, HostTime],
            Self::Terrain | Self::Slivers | Self::Pipes | Self::Fan | Self::Clusters => &[Pick, Build, Memory],
            Self::MeshShuffled | Self::InstancesShuffled => &[Pick, Batch, Build],
            Self::InstancesHost => &[Pick, HostTime, GpuTime, MoveAll],
            Self::Mesh10x => &[Pick, HostTime, Batch, Build, Memory],
            Self::Instances10x => &[Pick, HostTime, Batch, Build, Memory, MoveFew, MoveAll],
            Self::Points => &[Radius, Build, Memory],
            Self::Parts => &[Pick, HostTime, Select, Build, Memory],
        }
    }

    pub fn generate(self) -> Result<Workload> {
        let rng = &mut Rng::with_seed(SEED);
        let (workload, residence) = match self {
            Self::Mesh => (ball(1_000_000)?, Residence::Uploaded),
            Self::Instances => (instances(100_000)?, Residence::Uploaded),
            Self::Deforming => (ball(1_000_000)?, Residence::DeformingHostMesh),
            Self::MeshHost => (ball(1_000_000)?, Residence::StaticHostMesh),
            Self::InstancesHost => (instances(100_000)?, Residence::MovingHostInstances),
            Self::Mesh10x => (ball(10_000_000)?, Residence::Uploaded),
            Self::Instances10x => (instances(1_000_000)?, Residence::Uploaded),
            Self::Points | Self::Cloud | Self::Labels => {
                let (count, dots) = match self {
                    Self::Labels => (100_000, Some(Dots::Labels { width: 32.0, height: 8.0 })),
                    _ => (10_000_000, (self == Self::Cloud).then_some(Dots::Discs { diameter: 3.0 })),
                };
                let cloud = single(point_cloud(count, rng), 1.0, BALL_ZOOM)?;
                (Workload { topology: Topology::Points, dots, ..cloud }, Residence::Uploaded)
            }
            Self::Parts => {
                let side = side_for(2_000_000);
                (single(merged_parts(2_000_000, side, rng), radius_of_cube(side), CUBE_ZOOM)?, Residence::Uploaded)
            }
            Self::Building => {
                let (meshes, objects) = building(rng);
                (of_triangles(meshes, objects, BUILDING_RADIUS, CUBE_ZOOM)?, Residence::Uploaded)
            }
            Self::Triangle => {
                let corners = [[-9.0, -9.0, 0.0], [9.0, -9.0, 0.0], [0.0, 9.0, 0.0]];
                (single(Geometry::new(corners, 0..3), 1.0, BALL_ZOOM)?, Residence::Uploaded)
            }
            Self::Terrain => (single(terrain(0, rng), 1.0, BALL_ZOOM)?, Residence::Uploaded),
            Self::Slivers => (single(terrain(1000, rng), 1.0, BALL_ZOOM)?, Residence::Uploaded),
            Self::Pipes => (single(pipes(10_000, rng), radius_of_cube(2.0), CUBE_ZOOM)?, Residence::Uploaded),
            // Möller-Trumbore loses a factor of 16,000, these triangles' length over their width, from f32's precision.
            Self::Fan => (Workload { slack: 0.02, ..single(fan(100_000), 1.0, CUBE_ZOOM)? }, Residence::Uploaded),
            Self::Clusters => {
                let mut both = instances(100_000)?;
                both.objects.iter_mut().step_by(2).for_each(|object| object.world_from_local.translation.x += 1e8);
                (both, Residence::Uploaded)
            }
            Self::MeshShuffled => {
                let mut ball = ball(1_000_000)?;
                let mut triangles = ball.meshes[0].triangles().to_vec();
                rng.shuffle(&mut triangles);
                ball.meshes[0].indices = triangles.as_flattened().into();
                (ball, Residence::StaticHostMesh)
            }
            Self::InstancesShuffled => (instances(100_000)?, Residence::StaticHostInstances),
            Self::Cards | Self::Foliage => {
                let bush = bush(100, self == Self::Foliage, rng);
                (of_triangles(vec![bush], planted(2000, 90.0, rng), 25.0, CUBE_ZOOM)?, Residence::Uploaded)
            }
            Self::Meadow | Self::MeadowWind => {
                let meadow = of_triangles(vec![tuft(rng)], planted(50_000, 150.0, rng), 40.0, CUBE_ZOOM)?;
                (Workload { is_windy: self == Self::MeadowWind, ..meadow }, Residence::Uploaded)
            }
            Self::Flock | Self::FlockCounted => {
                let mut flock = instances(1000)?;
                flock.meshes.truncate(1);
                flock.objects.iter_mut().for_each(|object| object.mesh = 0);
                (flock, Residence::HostInstances { room: if self == Self::Flock { 1 } else { 500 } })
            }
        };
        Ok(Workload { name: name_of(self), tasks: self.tasks(), residence, ..workload })
    }
}

/// A scene of 10^`power` triangles for the chart: one mesh up to a million, and instances beyond.
pub fn of_size(power: u32) -> Result<Workload> {
    let workload = if power <= 6 { ball(10_u32.pow(power))? } else { instances(10_u32.pow(power - 4))? };
    Ok(Workload { name: format!("size-1e{power}"), ..workload })
}

/// A model's triangles or, if it has none, its lines or its points. It is moved to the origin, for those who use f32.
pub fn from_model(name: String, model: &Model) -> Result<Workload> {
    let has = |topology| model.objects.iter().any(|object| !indices(&model.meshes[object.mesh], topology).is_empty());
    let topology =
        [Topology::Triangles, Topology::Lines].into_iter().find(|&kind| has(kind)).unwrap_or(Topology::Points);
    let [min, max] = model.bounds().ok_or_else(|| format!("{name}: no vertex is finite"))?.map(DVec3::from);
    let radius = Some(min.distance(max) / 2.0).filter(|radius| radius.is_normal()).unwrap_or(1.0);
    let centered_from_world = DMat4::from_translation(-min.midpoint(max));

    let geometry = |mesh: &ModelMesh| Geometry::new(mesh.positions.clone(), indices(mesh, topology).to_vec());
    let mut meshes: Vec<Geometry> = model.meshes.iter().map(geometry).collect();
    let mut objects = Vec::new();
    for object in &model.objects {
        let transform = (centered_from_world * DMat4::from_cols_array(&object.world_from_local)).as_mat4();
        let mut placement = Placement { mesh: object.mesh, world_from_local: Affine3A::from_mat4(transform) };
        let mesh = &meshes[object.mesh];
        if mesh.indices.is_empty() {
            continue;
        }
        // The other ray casters would miss a flattened object, whose transform has no inverse.
        if !placement.world_from_local.matrix3.determinant().is_normal() {
            let baked = mesh.positions.iter().map(|&p| transform.transform_point3(Vec3::from(p)).to_array()).collect();
            meshes.push(Geometry { positions: baked, ..mesh.clone() });
            placement = Placement { mesh: meshes.len() - 1, world_from_local: Affine3A::IDENTITY };
        }
        objects.push(placement);
    }
    let (meshes, objects) = without_unused(&meshes, objects);
    let tasks: &[Task] = match topology {
        Topology::Triangles => &[
            Pick, PickInside, PickCold, HostTime, GpuTime, Batch, Radius, Snap, Select, Closest, Overlap, Sweep, Build,
            Memory, MoveAll,
        ],
        _ => &[Radius, Snap, Select, Build, Memory],
    };
    let reach = radius as f32 / 350.0;
    Ok(Workload { name, topology, tasks, reach, ..of_triangles(meshes, objects, radius, CUBE_ZOOM)? })
}

fn indices(mesh: &ModelMesh, topology: Topology) -> &[u32] {
    match topology {
        Topology::Triangles => mesh.triangles.as_flattened(),
        Topology::Lines => mesh.lines.as_flattened(),
        _ => &mesh.points,
    }
}

fn without_unused(meshes: &[Geometry], mut objects: Vec<Placement>) -> (Vec<Geometry>, Vec<Placement>) {
    let (mut used, mut renumbered) = (Vec::new(), vec![None; meshes.len()]);
    for object in &mut objects {
        object.mesh = *renumbered[object.mesh].get_or_insert_with(|| {
            used.push(meshes[object.mesh].clone());
            used.len() - 1
        });
    }
    (used, objects)
}

fn ball(triangles: u32) -> Result<Workload> {
    single(ball_mesh(triangles, &mut Rng::with_seed(SEED)), 1.0, BALL_ZOOM)
}

/// With exactly that many triangles, in cells that are as near to square as the count allows.
fn ball_mesh(triangles: u32, rng: &mut Rng) -> Geometry {
    let cells = triangles / 2;
    let rings = (1..=(cells / 2).isqrt()).rfind(|&rings| cells.is_multiple_of(rings)).unwrap_or(1);
    bumpy_ball(rings, cells / rings, rng)
}

/// Each mesh's instances follow one another, as a GPU-driven renderer keeps them.
fn instances(count: u32) -> Result<Workload> {
    let (rng, side) = (&mut Rng::with_seed(SEED), side_for(count));
    let meshes = (0..10).map(|_| ball_mesh(10_000, rng)).collect();
    let place = |index| Placement { mesh: (index * 10 / count) as usize, world_from_local: scattered(side, rng) };
    of_triangles(meshes, (0..count).map(place).collect(), radius_of_cube(side), CUBE_ZOOM)
}

fn single(mesh: Geometry, radius: f64, zoom: f64) -> Result<Workload> {
    of_triangles(vec![mesh], vec![Placement { mesh: 0, world_from_local: Affine3A::IDENTITY }], radius, zoom)
}

fn of_triangles(meshes: Vec<Geometry>, objects: Vec<Placement>, radius: f64, zoom: f64) -> Result<Workload> {
    Ok(Workload {
        name: String::new(),
        topology: Topology::Triangles,
        meshes,
        objects,
        camera: camera_on(radius, zoom)?,
        tasks: &[Pick],
        reach: 0.5,
        slack: 0.0,
        residence: Residence::Uploaded,
        is_windy: false,
        dots: None,
    })
}

/// The cube that holds this many objects as densely as one of side 200 holds 100,000.
fn side_for(objects: u32) -> f32 {
    200.0 * (objects as f32 / 100_000.0).cbrt()
}

fn radius_of_cube(side: f32) -> f64 {
    f64::from(side) * 0.75_f64.sqrt()
}
