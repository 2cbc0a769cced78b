//! Scenes and queries that would hold up a frame if their work were not bounded.

use clap::ValueEnum;
use fastrand::Rng;
use glam::dcamera::rh::{proj::directx, view};
use glam::{DMat4, DVec3, Vec3};

use crate::bench::error::Result;
use crate::bench::shapes::bumpy_ball;
use crate::bench::workload::{Geometry, PIXELS};
use crate::{
    BufferId, Camera, Depth, Filter, HostMesh, Mesh, Nearest, Object, ObjectId, Plane, Pose, Radius, Scene, Select,
    SelectMode, Snap, Topology, Viewport,
};

/// The radius of every snap and radius, in pixels.
const RADIUS: f64 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Stall {
    /// A snap over a box round 10,000 parts of 10,000 triangles
    Casing,
    /// The same from five times as far
    CasingFar,
    /// The same in a ball of triangles a few pixels wide
    CurvedCasing,
    /// A radius over a million points in a box
    BoxedCloud,
    /// `casing`, with its edge in the radius
    CasingEdge,
    /// `casing`, with a hole in the radius
    CasingHole,
    /// A snap at a ball of a million triangles, 9 pixels wide, behind a wall
    HiddenBall,
    /// A snap at the far half of that ball, with back faces culled
    SectionedBall,
    /// `Inside` on a floor of 2 million triangles, with a section at floor level
    FloorInside,
    /// `Inside` on that floor, seen edge-on along the region's border
    FloorBorder,
    /// A lasso on that floor, with its primitives
    FloorLasso,
    /// A rectangle over 3 million points in a host buffer, with its primitives
    HostPoints,
    /// A rectangle round 2,000 objects that are posed anew in every frame
    Crowd,
    /// A pick after 100 of 100,000 objects have jumped to other places
    Respawn,
    /// The same for 2,000 of a million
    #[value(name = "respawn-10x")]
    Respawn10x,
    /// One move while a snapshot is held, and `replace_mesh` of a rigged mesh, among 10,000 objects
    Edit,
    /// The same among a million
    #[value(name = "edit-100x")]
    Edit100x,
    /// Picks until 50,000 small meshes have arrived, under an upload budget of 1 MiB
    Loading,
    /// Compiling the shaders for rays
    StartUpRays,
    /// Compiling every shader, as `GpuPicker::new` does
    StartUp,
}

#[derive(Clone, Debug)]
pub enum Question {
    Nearest(Nearest),
    Radius(Radius),
    Snap(Snap),
    Select(Select),
}

pub type Edit = Box<dyn FnMut(&mut Scene) -> Result<()>>;

pub struct Setting {
    pub scene: Scene,
    /// `None` where only the edit is of interest.
    pub question: Option<Question>,
    /// What happens before each question.
    pub edit: Option<Edit>,
    pub host_buffer: Option<(BufferId, Vec<Vec3>)>,
    pub upload_budget: Option<u64>,
}

impl Stall {
    /// With `size` times as many objects or primitives as its description says.
    pub fn generate(self, size: f64) -> Result<Setting> {
        let (rng, mut scene) = (&mut Rng::with_seed(1), Scene::new());
        let count = |usual: f64| (usual * size) as usize;
        let (mut edit, mut host_buffer, mut upload_budget) = (None, None, None);
        let question = match self {
            Self::StartUp | Self::StartUpRays => None,
            Self::Casing | Self::CasingFar | Self::CurvedCasing | Self::CasingEdge | Self::CasingHole => {
                Some(Question::Snap(self.machine(&mut scene, count(1e4), rng)?))
            }
            Self::BoxedCloud => {
                let cloud: Vec<Vec3> = (0..count(1e6)).map(|_| in_cube(rng).as_vec3() * 0.9).collect();
                add(&mut scene, Mesh::builder(Topology::Points, cloud).build()?)?;
                add(&mut scene, mesh_of(&sides_of_cube(0..6))?)?;
                Some(Question::Radius(Radius::new(&askew(12.0)?, [515.3, 508.1], RADIUS)?))
            }
            Self::HiddenBall | Self::SectionedBall => Some(Question::Snap(self.ball(&mut scene, count(1e6), rng)?)),
            Self::FloorInside | Self::FloorBorder | Self::FloorLasso => {
                Some(Question::Select(self.floor(&mut scene, count(2e6))?))
            }
            Self::HostPoints => {
                let (id, cloud) = (BufferId::unique(), Vec::from_iter((0..count(3e6)).map(|_| in_cube(rng).as_vec3())));
                let mesh = HostMesh::new(id, 0, 12, cloud.len() as u32).topology(Topology::Points).is_static(true);
                add(&mut scene, Mesh::host(mesh)?)?;
                host_buffer = Some((id, cloud));
                Some(Question::Select(rectangle(&askew(6.0)?, 700.0)?.with_primitives(true)))
            }
            Self::Crowd => {
                edit = Some(crowd(&mut scene, count(2e3), rng)?);
                Some(Question::Select(rectangle(&askew(6.0)?, 700.0)?))
            }
            Self::Respawn | Self::Respawn10x => {
                let (objects, jumps) = if self == Self::Respawn { (count(1e5), 100) } else { (count(1e6), 2000) };
                let (objects, mut rng) =
                    (scatter(&mut scene, mesh_of(&bumpy_ball(4, 8, rng))?, objects, rng)?, rng.fork());
                let mut jump = move |scene: &mut Scene| {
                    scene.set_translation(objects[rng.usize(..objects.len())], in_cube(&mut rng))
                };
                edit = Some(Box::new(move |scene: &mut Scene| Ok((0..jumps).try_for_each(|_| jump(scene))?)));
                Some(Question::Nearest(Nearest::new(askew(6.0)?.crosshair())))
            }
            Self::Edit | Self::Edit100x => {
                edit =
                    Some(edits_beside_a_snapshot(&mut scene, count(if self == Self::Edit { 1e4 } else { 1e6 }), rng)?);
                None
            }
            Self::Loading => {
                let (cube, meshes) = (mesh_of(&sides_of_cube(0..6))?, count(5e4));
                for _ in 0..meshes {
                    let mesh = scene.add_mesh(cube.clone());
                    scene
                        .add_object(Object::new(mesh).transform(placed(0.3 / (meshes as f64).cbrt(), in_cube(rng))))?;
                }
                upload_budget = Some(1 << 20);
                Some(Question::Nearest(Nearest::new(askew(6.0)?.crosshair())))
            }
        };
        Ok(Setting { scene, question, edit, host_buffer, upload_budget })
    }

    fn machine(self, scene: &mut Scene, parts: usize, rng: &mut Rng) -> Result<Snap> {
        let (part, reach) =
            (scene.add_mesh(mesh_of(&bumpy_ball(50, 100, rng))?), if self == Self::CurvedCasing { 0.5 } else { 0.9 });
        for _ in 0..parts {
            scene.add_object(Object::new(part).transform(placed(0.03, in_cube(rng) * reach)))?;
        }
        let casing = match self {
            Self::CurvedCasing => {
                let ball = bumpy_ball(250, 500, rng);
                Geometry {
                    positions: ball.positions.iter().map(|&at| Vec3::from(at).normalize().into()).collect(),
                    ..ball
                }
            }
            Self::CasingHole => {
                // The front is two plates, with a slot between them.
                let plates = [(-1.0, -0.02), (0.02, 1.0)]
                    .map(|(left, right)| [[left, -1.0], [right, -1.0], [right, 1.0], [left, 1.0]]);
                add(scene, mesh_of(&quads(plates.map(|plate| plate.map(|[x, y]| [x, y, 1.0]))))?)?;
                sides_of_cube(0..5)
            }
            _ => sides_of_cube(0..6),
        };
        add(scene, mesh_of(&casing)?)?;
        let camera = askew(if self == Self::CasingFar { 60.0 } else { 12.0 })?;
        let (at, beside) = match self {
            Self::CasingEdge => ([1.0, 0.1, 1.0], -6.0),
            Self::CasingHole => ([-0.02, 0.1, 1.0], -6.0),
            _ => ([0.0; 3], 3.3),
        };
        let [x, y] = camera.project(at).ok_or("the casing is not in view")?;
        Ok(Snap::new(&camera, [x + beside, y], RADIUS)?)
    }

    fn ball(self, scene: &mut Scene, triangles: usize, rng: &mut Rng) -> Result<Snap> {
        let rings = (triangles as u32 / 4).isqrt();
        let ball = bumpy_ball(rings, 2 * rings, rng);
        let positions = ball.positions.iter().map(|&at| (Vec3::from(at).normalize() * 0.05).into()).collect();
        add(scene, mesh_of(&Geometry { positions, ..ball })?)?;
        let camera = askew(12.0)?;
        let snap = Snap::new(&camera, [513.3, 511.1], RADIUS)?;
        if self == Self::HiddenBall {
            add(scene, mesh_of(&sides_of_cube(5..6))?)?;
            return Ok(snap);
        }
        let ahead = DVec3::from(camera.crosshair().direction());
        Ok(snap.filter(Filter::new().cull_back_faces(true).section(Plane::through(ahead * 0.005, ahead)?)))
    }

    fn floor(self, scene: &mut Scene, triangles: usize) -> Result<Select> {
        let cells = (triangles as u32 / 2).isqrt();
        let at = |step: u32| 2.0 * step as f32 / cells as f32 - 1.0;
        let positions = (0..=cells).flat_map(|row| (0..=cells).map(move |column| [at(column), 0.0, at(row)]));
        let firsts = (0..cells).flat_map(|row| (0..cells).map(move |column| row * (cells + 1) + column));
        let indices = firsts.flat_map(|i| [i, i + cells + 1, i + cells + 2, i, i + cells + 2, i + 1]);
        add(scene, mesh_of(&Geometry::new(positions, indices))?)?;
        let corner = |turn: u32| {
            let (y, x) = (f64::from(turn) * std::f64::consts::TAU / 48.0).sin_cos();
            [x * 120.0, y * 50.0].map(|offset| PIXELS / 2.0 + offset * if turn.is_multiple_of(2) { 1.0 } else { 0.8 })
        };
        Ok(match self {
            Self::FloorInside => {
                let cut = Filter::new().section(Plane::new([0.0, 1.0, 0.0, 0.0])?);
                rectangle(&askew(6.0)?, PIXELS)?.mode(SelectMode::Inside).filter(cut)
            }
            Self::FloorBorder => {
                Select::rect(&camera_at(DVec3::Z * 6.0)?, [0.0, 0.0], [PIXELS, PIXELS / 2.0])?.mode(SelectMode::Inside)
            }
            _ => Select::lasso(&askew(6.0)?, (0..48).map(corner))?.with_primitives(true),
        })
    }
}

fn crowd(scene: &mut Scene, members: usize, rng: &mut Rng) -> Result<Edit> {
    let members = scatter(scene, rigged(&bumpy_ball(36, 72, rng))?, members, rng)?;
    let mut frame = 0.0_f64;
    Ok(Box::new(move |scene| {
        frame += 0.1;
        let pose = Pose::new().joints([DMat4::from_rotation_z(frame.sin() * 0.3)]);
        Ok(members.iter().try_for_each(|&member| scene.set_pose(member, pose.clone()))?)
    }))
}

fn edits_beside_a_snapshot(scene: &mut Scene, objects: usize, rng: &mut Rng) -> Result<Edit> {
    let (objects, figure) =
        (scatter(scene, mesh_of(&sides_of_cube(0..6))?, objects, rng)?, rigged(&bumpy_ball(4, 8, rng))?);
    let (mesh, mut rng) = (scene.add_mesh(figure.clone()), rng.fork());
    scene.add_object(Object::new(mesh).pose(Pose::new().joints([DMat4::IDENTITY])))?;
    Ok(Box::new(move |scene| {
        let _held = scene.snapshot();
        scene.set_translation(objects[rng.usize(..objects.len())], in_cube(&mut rng))?;
        Ok(scene.replace_mesh(mesh, figure.clone())?)
    }))
}

fn in_cube(rng: &mut Rng) -> DVec3 {
    DVec3::new(rng.f64(), rng.f64(), rng.f64()) * 2.0 - 1.0
}

fn placed(scale: f64, at: DVec3) -> DMat4 {
    DMat4::from_translation(at) * DMat4::from_scale(DVec3::splat(scale))
}

fn add(scene: &mut Scene, mesh: Mesh) -> Result<ObjectId> {
    let mesh = scene.add_mesh(mesh);
    Ok(scene.add_object(Object::new(mesh))?)
}

/// Copies of a mesh of unit radius that fill a hundredth of the cube [-1, 1]³.
fn scatter(scene: &mut Scene, mesh: Mesh, count: usize, rng: &mut Rng) -> Result<Vec<ObjectId>> {
    let (mesh, scale) = (scene.add_mesh(mesh), 0.27 / (count as f64).cbrt());
    (0..count).map(|_| Ok(scene.add_object(Object::new(mesh).transform(placed(scale, in_cube(rng))))?)).collect()
}

fn mesh_of(geometry: &Geometry) -> Result<Mesh> {
    Ok(Mesh::new(&geometry.positions[..], &geometry.indices[..])?)
}

fn rigged(geometry: &Geometry) -> Result<Mesh> {
    let (count, builder) = (geometry.positions.len(), Mesh::builder(Topology::Triangles, &geometry.positions[..]));
    Ok(builder.indices(&geometry.indices[..]).skin(&vec![[0; 4]; count], &vec![[1.0, 0.0, 0.0, 0.0]; count]).build()?)
}

fn quads(quads: impl IntoIterator<Item = [[f32; 3]; 4]>) -> Geometry {
    let corners: Vec<_> = quads.into_iter().flatten().collect();
    let indices =
        (0..corners.len() as u32).step_by(4).flat_map(|first| [0, 1, 2, 0, 2, 3].map(|corner| first + corner));
    Geometry::new(corners, indices)
}

/// Some sides of the cube [-1, 1]³. The last is the one at z = 1.
fn sides_of_cube(sides: std::ops::Range<usize>) -> Geometry {
    quads(sides.map(|side| {
        let sign = if side % 2 == 0 { -1.0 } else { 1.0 };
        [[-1.0, -sign], [1.0, -sign], [1.0, sign], [-1.0, sign]].map(|[u, v]| {
            let mut corner = [sign, u, v];
            corner.rotate_right(side / 2);
            corner
        })
    }))
}

/// It looks at the origin. From a distance of 12, a unit there is 90 pixels.
fn camera_at(eye: DVec3) -> Result<Camera> {
    let clip_from_view = directx::perspective_infinite(2.0 * (PIXELS / 2.0 / 1080.0).atan(), 1.0, 0.1);
    let view_from_world = view::look_at_mat4(eye, DVec3::ZERO, DVec3::Y);
    Ok(Camera::new(view_from_world, clip_from_view, Depth::ZeroToOne, Viewport::new(PIXELS, PIXELS))?)
}

fn askew(distance: f64) -> Result<Camera> {
    camera_at(DVec3::new(0.45, 0.35, 1.0).normalize() * distance)
}

/// From the top left corner, with the whole height of the view.
fn rectangle(camera: &Camera, width: f64) -> Result<Select> {
    Ok(Select::rect(camera, [0.0, 0.0], [width, PIXELS])?)
}
