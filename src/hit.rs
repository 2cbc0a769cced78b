//! What a query finds.

use std::fmt;
use std::sync::Arc;

use crate::id::{MeshId, Target};

/// A point on a primitive that a query found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The object, with its instance and part where it has them.
    pub target: Target,
    /// The object's tag.
    pub tag: u64,
    /// The part's tag, if the primitive lies in a part.
    pub part_tag: Option<u64>,
    /// The object's mesh.
    pub mesh: MeshId,
    /// Which primitive, and where on it.
    pub primitive: Primitive,
    /// World units from the ray's start, or from the point of a [`Closest`](crate::Closest). For a hit beside the cursor's
    /// ray, measured along that ray.
    pub distance: f64,
    /// In world space. It lies on the primitive.
    pub position: [f64; 3],
    /// In the object's space, after any pose.
    pub local_position: [f64; 3],
    /// The unit geometric normal of the front side, in world space. For a line or a point it faces the camera, or the
    /// point that was asked from. For a [`Sweep`](crate::Sweep) it points from the contact to the sphere's centre.
    pub normal: [f64; 3],
    /// The mesh's texture coordinates there, if it has them, or a sprite's at the cursor. They are not wrapped.
    pub uv: Option<[f64; 2]>,
    /// The mesh's own normals, if it has them: posed, in world space, interpolated, and of unit length.
    pub smooth_normal: Option<[f64; 3]>,
    /// Whether the front side was hit. True for a line or a point.
    pub front_face: bool,
    /// What a [`Snap`](crate::Snap) snapped to. `None` for other queries.
    pub snap: Option<SnapKind>,
    /// Both ends, in world space, of the edge that a snap with [chosen kinds](crate::Snap::to) found, or found the middle of.
    pub edge: Option<[[f64; 3]; 2]>,
}

/// A primitive of a mesh, with a place on it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Primitive {
    /// A triangle.
    #[non_exhaustive]
    Triangle {
        /// Its place in the mesh's own order.
        index: u32,
        /// The weights of its corners, in the order of the mesh's own indices.
        barycentrics: [f64; 3],
    },
    /// The sphere of [`Mesh::sphere`](crate::Mesh::sphere).
    #[non_exhaustive]
    Sphere {},
    /// A line segment.
    #[non_exhaustive]
    Line {
        /// Its place in the mesh's own order.
        index: u32,
        /// 0 at its first end, 1 at its second.
        along: f64,
    },
    /// A point.
    #[non_exhaustive]
    Point {
        /// Its place in the mesh's own order.
        index: u32,
    },
}

impl Primitive {
    /// Its place in the mesh's own order: 0 for a sphere.
    pub fn index(&self) -> u32 {
        match *self {
            Self::Triangle { index, .. } | Self::Line { index, .. } | Self::Point { index } => index,
            Self::Sphere {} => 0,
        }
    }

    /// The weights of a triangle's corners.
    pub fn barycentrics(&self) -> Option<[f64; 3]> {
        match *self {
            Self::Triangle { barycentrics, .. } => Some(barycentrics),
            _ => None,
        }
    }
}

/// What a [`Snap`](crate::Snap) snapped to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SnapKind {
    /// A point, a line's end or a triangle's corner.
    Vertex,
    /// A line, a border or a crease.
    Edge,
    /// A surface.
    Face,
    /// A vertex at which edges end, meet or bend.
    Corner,
    /// The middle of an edge.
    Midpoint,
    /// The edge that a section plane cuts in a surface.
    Section,
}

/// The answer to [`AllHits`](crate::AllHits).
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Hits {
    /// Nearest first.
    pub hits: Vec<Hit>,
    /// Whether farther hits were left out to keep to the query's limit.
    pub truncated: bool,
}

/// The answer to a [`Select`](crate::Select) or an [`Overlap`](crate::Overlap).
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Selection {
    /// Each target once, in the order of [`Target`].
    pub targets: Vec<Selected>,
}

/// One target of a [`Selection`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Selected {
    /// The object, with its instance and part where it has them.
    pub target: Target,
    /// The object's tag.
    pub tag: u64,
    /// The part's tag, if the target is a part.
    pub part_tag: Option<u64>,
    /// The indices of its primitives that touch the region or are seen in it, ascending. Empty unless they were asked for.
    pub primitives: Vec<u32>,
    /// The indices of its vertices that lie in an overlap, ascending. Empty unless they were asked for.
    pub vertices: Vec<u32>,
}

/// The answer to a [`NearestBatch`](crate::NearestBatch): a hit or a miss for each ray, in the order of the rays. That to a
/// [`ClosestBatch`](crate::ClosestBatch) has one for each point.
///
/// A picker fills in a ray's [`Hit`] only as it is read, so a million answers cost the frame nothing until then. Until
/// it is dropped, it shares the meshes of the scene that it describes.
#[derive(Clone)]
pub struct BatchHits(Arc<dyn HitRows>);

/// Hits by the index of their ray.
pub(crate) trait HitRows: Send + Sync {
    fn len(&self) -> usize;
    fn get(&self, ray: usize) -> Option<Hit>;
}

impl HitRows for Vec<Option<Hit>> {
    fn len(&self) -> usize {
        self.as_slice().len()
    }

    fn get(&self, ray: usize) -> Option<Hit> {
        self.as_slice().get(ray).copied().flatten()
    }
}

impl BatchHits {
    pub(crate) fn new(rows: impl HitRows + 'static) -> Self {
        Self(Arc::new(rows))
    }

    /// The number of rays.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there were no rays.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The hit of one ray: `None` if it missed, or if there is no such ray.
    pub fn get(&self, ray: usize) -> Option<Hit> {
        self.0.get(ray)
    }

    /// Each ray's hit or miss.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<Hit>> + '_ {
        (0..self.len()).map(|ray| self.get(ray))
    }
}

impl fmt::Debug for BatchHits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl PartialEq for BatchHits {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}
