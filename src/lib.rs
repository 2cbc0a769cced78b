//! raypick

mod bvh;
mod camera;
mod cpu;
mod error;
#[cfg(gpu)]
mod gpu;
mod hit;
mod hover;
mod id;
#[cfg(feature = "import")]
pub mod import;
mod layers;
mod math;
mod parallel;
mod query;
pub mod reference;
mod rules;
mod scene;
mod stats;
mod sync;
#[cfg(feature = "wgpu-29")]
pub mod wgpu29;
#[cfg(feature = "wgpu-30")]
pub mod wgpu30;
#[cfg(feature = "wgpu-31")]
pub mod wgpu31;

pub use camera::{Camera, Depth, Viewport};
pub use cpu::CpuPicker;
pub use error::{Error, Result};
#[cfg(gpu)]
pub use gpu::{GpuOptions, Reduction, Strategy, Ticket};
pub use hit::{BatchHits, Hit, Hits, Primitive, Selected, Selection, SnapKind};
pub use hover::{Hover, HoverEvent};
pub use id::{BufferId, MeshId, ObjectId, Target};
pub use layers::Layers;
pub use math::{Matrix, Plane, Ray, Scalar};
pub use query::{AllHits, Answer, AnyHitBatch, Filter, Nearest, NearestBatch, Query, Radius, Select, SelectMode, Snap};
pub use scene::{
    HostInstances, HostMesh, IndexFormat, Indices, InstanceFormat, Mesh, MeshBuilder, Object, ObjectRef, Part, Pose,
    Positions, Scene, Snapshot, Topology,
};
pub use stats::Stats;
