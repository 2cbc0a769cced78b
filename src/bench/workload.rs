//! A scene as plain data, which each contestant loads in its own way.

use std::ops::Deref;
use std::sync::Arc;

use glam::dcamera::rh::{proj::directx, view};
use glam::{Affine3A, DVec3, Vec3A};

use super::task::Task;
use crate::{Camera, Depth, Topology, Viewport};

/// The width and the height of every camera's viewport.
pub const PIXELS: f64 = 1024.0;

pub struct Workload {
    pub name: String,
    pub topology: Topology,
    pub meshes: Vec<Geometry>,
    pub objects: Vec<Placement>,
    pub camera: Camera,
    pub tasks: &'static [Task],
    /// How far a move may shift an object along each axis.
    pub reach: f32,
    /// How far off an f32 caster's distance may be because the triangles are needles.
    pub slack: f32,
    pub residence: Residence,
    /// Whether the wind displaces every object, anew before each pick.
    pub is_windy: bool,
    /// How its points are drawn, if they have a size.
    pub dots: Option<Dots>,
}

/// In pixels.
#[derive(Clone, Copy)]
pub enum Dots {
    Discs {
        diameter: f32,
    },
    /// Each is a sprite of its own.
    Labels {
        width: f32,
        height: f32,
    },
}

/// Where a GPU picker finds the scene. The other contestants always have their own copy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Residence {
    Uploaded,
    StaticHostMesh,
    StaticHostInstances,
    /// They are not declared static, and their buffer has room for this many times their number. Above 1, their count is
    /// read from a buffer.
    HostInstances {
        room: u32,
    },
    /// A compute pass moves every vertex before each pick.
    DeformingHostMesh,
    /// A compute pass moves every object before each pick.
    MovingHostInstances,
}

impl Workload {
    /// With every instance counted.
    pub fn primitives(&self) -> u64 {
        let corners = |object: &Placement| self.meshes[object.mesh].indices.len() as u64;
        self.objects.iter().map(corners).sum::<u64>() / self.primitive().1
    }

    /// What its primitives are called, and how many corners each has.
    pub fn primitive(&self) -> (&'static str, u64) {
        match self.topology {
            Topology::Points => ("point", 1),
            Topology::Lines => ("line", 2),
            _ => ("triangle", 3),
        }
    }

    /// Whether it holds solid triangles, with no parts and no wind, which is all that most other ray casters know.
    pub fn is_plain(&self) -> bool {
        self.is_plain_but_for_cutouts() && self.meshes.iter().all(|mesh| mesh.cutout.is_none())
    }

    pub fn is_plain_but_for_cutouts(&self) -> bool {
        let has_parts = self.meshes.iter().any(|mesh| mesh.part_size.is_some());
        self.topology == Topology::Triangles && !has_parts && !self.is_windy
    }

    /// The task that is run to get this one's figure. In an animated scene, a pick includes the change before it.
    pub fn trial_of(&self, task: Task) -> Task {
        match (task, self.residence) {
            (Task::Pick | Task::HostTime | Task::GpuTime, Residence::DeformingHostMesh) => Task::Refit,
            (Task::Pick | Task::HostTime | Task::GpuTime, Residence::MovingHostInstances) => Task::MoveAll,
            (Task::HostTime | Task::GpuTime, _) => Task::Pick,
            _ => task,
        }
    }
}

#[derive(Clone)]
pub struct Geometry {
    pub positions: Vertices,
    pub indices: Arc<[u32]>,
    /// The primitives in each part, if it is divided.
    pub part_size: Option<u32>,
    pub cutout: Option<Arc<Cutout>>,
}

/// A square mask, read at its nearest texel, and the vertices' coordinates in it.
pub struct Cutout {
    pub uvs: Vec<[f32; 2]>,
    pub side: u32,
    pub alpha: Arc<[u8]>,
}

impl Geometry {
    pub fn new(positions: impl IntoIterator<Item = [f32; 3]>, indices: impl IntoIterator<Item = u32>) -> Self {
        let (positions, indices) = (positions.into_iter().collect(), indices.into_iter().collect());
        Self { positions, indices, part_size: None, cutout: None }
    }

    /// The least and the greatest corner of the box around its finite vertices.
    pub fn bounds(&self) -> [Vec3A; 2] {
        let finite = self.positions.iter().map(|&position| Vec3A::from(position)).filter(|at| at.is_finite());
        finite.fold([Vec3A::MAX, Vec3A::MIN], |[min, max], at| [min.min(at), max.max(at)])
    }

    pub fn triangles(&self) -> &[[u32; 3]] {
        self.indices.as_chunks().0
    }
}

#[derive(Clone, Copy)]
pub struct Placement {
    pub mesh: usize,
    pub world_from_local: Affine3A,
}

/// Shared positions. A spare one follows the last, so that a contestant may load them 16 bytes at a time, in place.
#[derive(Clone)]
pub struct Vertices(Arc<[[f32; 3]]>);

impl FromIterator<[f32; 3]> for Vertices {
    fn from_iter<I: IntoIterator<Item = [f32; 3]>>(positions: I) -> Self {
        Self(positions.into_iter().chain([[0.0; 3]]).collect())
    }
}

impl Deref for Vertices {
    type Target = [[f32; 3]];

    fn deref(&self) -> &Self::Target {
        &self.0[..self.0.len() - 1]
    }
}

/// A camera that looks askew at a ball about the origin. At a `zoom` of 1 the ball just fits.
pub fn camera_on(radius: f64, zoom: f64) -> crate::Result<Camera> {
    let eye = DVec3::new(0.45, 0.35, 1.0).normalize() * radius * 3.0;
    let half_height = (1.0_f64 / 3.0).asin().tan() / zoom;
    let clip_from_view = directx::perspective_infinite(2.0 * half_height.atan(), 1.0, radius / 10.0);
    let view_from_world = view::look_at_mat4(eye, DVec3::ZERO, DVec3::Y);
    Camera::new(view_from_world, clip_from_view, Depth::ZeroToOne, Viewport::new(PIXELS, PIXELS))
}
