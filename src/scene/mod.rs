//! Meshes, objects and revisions. Nothing here knows of wgpu or of queries.

mod attributes;
mod corners;
mod displacement;
mod edit;
mod edit_objects;
mod follower;
mod host;
mod host_attribute;
mod host_instances;
mod host_marks;
mod input;
mod leaf;
mod marks;
mod mask;
mod mask_cells;
mod material;
mod mesh;
mod mesh_builder;
mod object;
mod parts;
mod pose;
mod rig;
mod shape;
mod slivers;
mod snapshot;
mod topology;
mod users;
mod vertex_leaves;

pub use corners::PrimitiveCorners;
pub use displacement::{Displacement, DisplacerVertex};
pub use edit::Scene;
pub use host::{HostMesh, IndexFormat};
pub use host_attribute::{HostAttribute, VertexFormat};
pub use host_instances::{HostInstances, InstanceFormat};
pub use host_marks::HostMarks;
pub use input::{Indices, Positions};
pub use marks::{Marks, Size, Sprite};
pub use mask::{Mask, Sampling, Wrap};
pub(crate) use mask_cells::Cells;
pub use material::Material;
pub use mesh::Mesh;
pub use mesh_builder::MeshBuilder;
pub use object::Object;
pub use parts::Part;
pub use pose::Pose;
pub use snapshot::{ObjectRef, Snapshot};
pub use topology::Topology;

pub(crate) use attributes::{Attributes, Carried};
pub(crate) use displacement::{Displacer, Displacers, TOLERANCE};
pub(crate) use follower::Follower;
#[cfg(gpu)]
pub(crate) use follower::LEAST_MARGIN;
pub(crate) use host_attribute::Elements;
#[cfg(gpu)]
pub(crate) use leaf::rows_per_leaf;
pub(crate) use leaf::{Row, TriangleLeaf};
#[cfg(gpu)]
pub(crate) use marks::MOST_MARK_NUMBER;
pub(crate) use marks::{Margin, PLAIN_EXTENT, Quad, Sizes};
use material::Materials;
pub(crate) use mesh::{MeshData, OwnedMesh};
pub(crate) use object::{Look, ObjectState};
use parts::Parts;
pub(crate) use pose::Palette;
use rig::{Influences, JointSet, Rig};
pub(crate) use shape::Shape;
pub(crate) use snapshot::MeshState;
pub(crate) use topology::{Connectivity, Corners, Kind, bounds_of};
