//! What a file holds, as plain data.

use std::ops::Range;
use std::sync::Arc;

use crate::Material;

/// What a reader is to take beside the geometry.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Wanted {
    pub attributes: bool,
    pub materials: bool,
}

/// The geometry and cameras of a model file, in the pose that the file rests in.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Model {
    /// The meshes that [`objects`](Self::objects) refer to. None is empty.
    pub meshes: Vec<ModelMesh>,
    /// Everything that can be picked, in file order.
    pub objects: Vec<ModelObject>,
    /// The cameras placed in the scene, ordered by [`ModelCamera::index`].
    pub cameras: Vec<ModelCamera>,
    /// A line for each thing that was asked for and had to be left out, such as a texture that is missing.
    pub notices: Vec<String>,
}

impl Model {
    /// Finds a camera by its name, by its node's name or, failing those, by its index in the file.
    pub fn camera(&self, name_or_index: &str) -> Option<&ModelCamera> {
        let is_wanted = |name: &str| !name.is_empty() && name == name_or_index;
        let index = name_or_index.parse().ok();
        let cameras = || self.cameras.iter();
        cameras()
            .find(|camera| is_wanted(&camera.name))
            .or_else(|| cameras().find(|camera| is_wanted(&camera.node_name)))
            .or_else(|| cameras().find(|camera| Some(camera.index) == index))
    }
}

/// Vertices and the primitives that index them. Each kind is in file order, after polygons and strips are split.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ModelMesh {
    /// Vertex positions in the object's space. They need not be finite.
    pub positions: Vec<[f32; 3]>,
    /// Triangles, counter-clockwise from the front. Degenerate ones are kept, so that indices match the file's.
    pub triangles: Vec<[u32; 3]>,
    /// Line segments.
    pub lines: Vec<[u32; 2]>,
    /// Points.
    pub points: Vec<u32>,
    /// On [request](super::Loader::attributes), each vertex's texture coordinates as the file gives them. It is empty if no
    /// vertex has any, and NaN for one that has none.
    pub uvs: Vec<[f32; 2]>,
    /// The same for normals. They are in the object's space, and of any length.
    pub normals: Vec<[f32; 3]>,
    /// On [request](super::Loader::materials), the ranges of triangles that are cut out or double-sided.
    pub materials: Vec<(Range<u32>, Material)>,
    /// The coordinates at which those materials' masks are read, in the form of [`uvs`](Self::uvs).
    pub mask_uvs: Vec<[f32; 2]>,
}

impl ModelMesh {
    pub(super) fn is_empty(&self) -> bool {
        self.triangles.is_empty() && self.lines.is_empty() && self.points.is_empty()
    }

    /// The vertex of each corner of each primitive.
    pub(super) fn corners(&self) -> impl Iterator<Item = u32> {
        self.triangles.as_flattened().iter().chain(self.lines.as_flattened()).chain(&self.points).copied()
    }
}

/// A glTF node with all its primitives (or one GPU instance of it), an OBJ object or group, an STL solid or a PLY file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModelObject {
    /// The name as the file gives it, or empty. Pass it through [`printable`](super::printable) for a terminal.
    pub name: Arc<str>,
    /// An index into [`Model::meshes`].
    pub mesh: usize,
    /// A finite affine transform, column-major. It may mirror or flatten.
    pub world_from_local: [f64; 16],
}

/// One of a file's own cameras. It looks down its -Z axis, with +Y up.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModelCamera {
    /// Its index in the file's list of cameras. Two nodes may place the same one.
    pub index: usize,
    /// The camera's name, or empty.
    pub name: Arc<str>,
    /// The name of the node that places it, or empty.
    pub node_name: Arc<str>,
    /// A rotation and a translation, column-major.
    pub world_from_camera: [f64; 16],
    /// Its projection.
    pub lens: Lens,
}

/// The projection of a [`ModelCamera`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Lens {
    /// A perspective projection.
    #[non_exhaustive]
    Perspective {
        /// The vertical field of view, in radians.
        y_fov: f64,
        /// Width over height, unless the file leaves it to the viewport.
        aspect: Option<f64>,
        /// The distance to the near plane.
        near: f64,
        /// The distance to the far plane, if there is one.
        far: Option<f64>,
    },
    /// An orthographic projection.
    #[non_exhaustive]
    Orthographic {
        /// Half the view's width.
        half_width: f64,
        /// Half the view's height.
        half_height: f64,
        /// The distance to the near plane.
        near: f64,
        /// The distance to the far plane.
        far: f64,
    },
}
