//! Meshes, objects and revisions. Nothing here knows of wgpu or of queries.

mod edit;
mod follower;
mod host;
mod input;
mod leaf;
mod mesh;
mod object;
mod parts;
mod pose;
mod rig;
mod shape;
mod shared_vec;
mod slivers;
mod snapshot;
mod topology;
mod users;

pub use edit::Scene;
pub use host::{HostInstances, HostMesh, IndexFormat, InstanceFormat};
pub use input::{Indices, Positions};
pub use mesh::{Mesh, MeshBuilder};
pub use object::Object;
pub use parts::Part;
pub use pose::Pose;
pub use snapshot::{ObjectRef, Snapshot};
pub use topology::Topology;

pub(crate) use follower::Follower;
pub(crate) use leaf::{Row, TriangleLeaf};
pub(crate) use mesh::{MeshData, OwnedMesh};
pub(crate) use object::ObjectState;
use parts::Parts;
pub(crate) use pose::Palette;
use rig::{JointSet, Rig};
pub(crate) use shape::Shape;
use shared_vec::SharedVec;
pub(crate) use snapshot::MeshState;
pub(crate) use topology::{Connectivity, Corners, Kind, bounds_of};
#[cfg(gpu)]
pub(crate) use {host::Elements, leaf::rows_per_leaf};
