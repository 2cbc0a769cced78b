//! What an app can set.

use std::time::Duration;

use bevy::prelude::*;

/// Settings of the back end. They may change at any time.
#[derive(Resource, Clone, Debug, Reflect)]
#[reflect(Resource, Default)]
#[non_exhaustive]
pub struct RaypickSettings {
    /// Picks only entities with a [`Pickable`], and only through cameras with a [`RaypickCamera`]. Off by default.
    pub require_markers: bool,
    /// Which entities a pointer sees. By default, those in view.
    pub visibility: CastVisibility,
    /// How long a press may wait to hand its pick to the GPU, which can then say at once what lies under it. That
    /// covers the render thread, but not the time that the GPU takes.
    ///
    /// 100 ms by default. With zero, and always in a browser, a press never waits: it then finds a mesh that only the
    /// GPU can read only if the pointer already hovers over it.
    pub press_timeout: Duration,
    /// Whether setting up the app waits for the GPU picker's shaders. No frame waits for them in either case.
    ///
    /// On by default, so that every mesh is picked from the first frame on. Without it the app starts sooner, and the CPU
    /// picks copies of the meshes until the shaders are done. A large mesh is then missed until its tree is built.
    pub wait_for_shaders: bool,
    /// The logical pixels from the pointer within which meshes of lines or points are picked. By default they are not.
    ///
    /// A mesh that leaves the main world is kept for that only if this is set by then.
    pub line_tolerance: Option<f32>,
    /// Whether hits have UVs and smooth normals, which masks need too. On by default. It holds for the meshes that are added
    /// or edited afterwards, and takes 20 bytes a vertex or, for a mesh in Bevy's buffers, 64 bytes of GPU memory a triangle.
    pub attributes: bool,
    /// Whether a skinned mesh that leaves the main world is copied first, so that the CPU can pick it. On by default.
    ///
    /// Without it the GPU poses it from Bevy's buffers, and it is picked as any other mesh that only the GPU can read.
    pub copy_skinned_meshes: bool,
}

impl Default for RaypickSettings {
    fn default() -> Self {
        Self {
            require_markers: false,
            visibility: default(),
            press_timeout: Duration::from_millis(100),
            wait_for_shaders: true,
            line_tolerance: None,
            attributes: true,
            copy_skinned_meshes: true,
        }
    }
}

/// Which entities a cast or a pointer sees, by their visibility.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[non_exhaustive]
pub enum CastVisibility {
    /// Hidden ones too.
    Any,
    /// Those that are not hidden, whether or not a camera sees them.
    Visible,
    /// Those that some camera or light sees.
    #[default]
    VisibleInView,
}

/// Marks a camera to pick through, where [markers are required](RaypickSettings::require_markers).
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Default)]
pub struct RaypickCamera;

/// Lets a `Mesh3d` be picked from behind as well, to match a two-sided material. A `Mesh2d` always is.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Default)]
pub struct PickBackfaces;

/// The back end's systems. They pick in `PreUpdate`, read the world's changes in `Last`, trade with the render world
/// in `ExtractSchedule`, and pick on the GPU in `Render`.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RaypickSystems;
