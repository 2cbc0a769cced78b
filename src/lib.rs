//! Ray picking for [wgpu](https://wgpu.rs) renderers: what is under the cursor, without stalling a frame.
//!
//! Describe what you draw in a [`Scene`]. Make a [`Query`] from your own matrices with a [`Camera`]. Give it to a
//! picker: a `GpuPicker` answers in a later frame, from compute shaders in your own encoder, and a [`CpuPicker`] answers
//! at once. Both give the same answers.
//!
//! # A frame loop
//!
#![cfg_attr(all(feature = "wgpu-31", feature = "headless"), doc = "```")]
#![cfg_attr(not(all(feature = "wgpu-31", feature = "headless")), doc = "```ignore")]
//! use raypick::wgpu31::{GpuPicker, wgpu};
//! use raypick::{Camera, Depth, Mesh, Nearest, Object, Scene, Viewport};
//! # if std::env::var_os("RAYPICK_SKIP_GPU").is_some() { return Ok(()) }
//! # let headless = raypick::wgpu31::HeadlessPicker::new()?;
//! # let (device, queue) = (headless.device(), headless.queue());
//! # let view_from_world = glam::Mat4::IDENTITY;
//! # let clip_from_view: [[f32; 4]; 4] = [[0.75, 0., 0., 0.], [0., 1., 0., 0.], [0., 0., 0., -1.], [0., 0., 0.1, 0.]];
//!
//! // Once.
//! let mut scene = Scene::new();
//! let corners = [[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [1.0, 1.0, 0.0], [-1.0, 1.0, 0.0]];
//! let square = scene.add_mesh(Mesh::new(corners, [0_u16, 1, 2, 0, 2, 3])?);
//! scene.add_object(Object::new(square).translation([0.0, 0.0, -5.0]).tag(42))?;
//! let mut picker = GpuPicker::new(device, queue)?;
//!
//! // On a click, with the matrices that you draw with.
//! let camera = Camera::new(view_from_world, clip_from_view, Depth::Reversed, Viewport::new(800, 600))?;
//! let mut click = picker.request(Nearest::new(camera.ray([410.5, 290.5])?))?;
//!
//! // Each frame.
//! let answer = loop {
//!     let mut encoder = device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
//!     // Your own passes go here.
//!     picker.encode(&scene, &mut encoder)?;
//!     queue.submit([encoder.finish()]);
//!
//!     if let Some(answer) = click.try_take() {
//!         break answer?;
//!     }
//! };
//! assert_eq!(answer.value.map(|hit| hit.tag), Some(42));
//! # Ok::<(), raypick::Error>(())
//! ```
//!
//! # Queries
//!
//! | Query | Finds |
//! |---|---|
//! | [`Nearest`] | The first surface along a ray. |
//! | [`AllHits`] | Every surface along a ray, or the first of each target. |
//! | [`Radius`] | The point, line or surface within some pixels of the cursor. |
//! | [`Snap`] | The visible corner, vertex, midpoint, edge or face within some pixels of the cursor. |
//! | [`Drawn`] | The frontmost surface, point, line or sprite at the cursor, each at its drawn size. |
//! | [`Select`] | The targets in a rectangle or a lasso. |
//! | [`Closest`] | The point of the scene that is closest to a point. |
//! | [`Sweep`] | The first thing that a sphere touches as it moves along a ray. |
//! | [`Overlap`] | The targets, primitives or vertices in a sphere or a box. |
//! | [`NearestBatch`], [`AnyHitBatch`], [`ClosestBatch`] | A hit, or whether there is one, for each of many rays or points. |
//!
//! Each takes a [`Filter`] of layers, section planes and more, and a [`Hover`] keeps any of them answered.
//!
//! # Features
//!
//! A renderer writes `default-features = false` and names the wgpu major that it is on.
//!
//! | Feature | Adds |
//! |---|---|
//! | `wgpu-29`, `wgpu-30`, `wgpu-31` | The module of that name, with its `GpuPicker`. They can be combined. |
//! | `headless` | `HeadlessPicker`, and wgpu's native back ends for it. |
//! | `parallel` | Tree builds and CPU batches on all cores. |
//! | `import` | The module `import`: glTF, OBJ, STL and PLY. |
//! | `cli` (default) | The `raypick` command, with `wgpu-31` and all three above. |

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod bench;
mod bvh;
mod camera;
mod cpu;
mod cull;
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
mod pace;
mod parallel;
mod patchable;
mod query;
pub mod reference;
mod rules;
mod scene;
mod shared_vec;
mod simd;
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
#[doc(hidden)]
pub use gpu::Stress;
#[cfg(gpu)]
pub use gpu::{GpuOptions, Reduction, Shaders, Strategy, Ticket};
pub use hit::{BatchHits, Hit, Hits, Primitive, Selected, Selection, SnapKind};
pub use hover::{Hover, HoverEvent};
pub use id::{BufferId, DisplacerId, MeshId, ObjectId, Target};
pub use layers::Layers;
pub use math::{Matrix, Plane, Ray, Scalar};
pub use query::{
    AllHits, Answer, AnyHitBatch, Closest, ClosestBatch, Drawn, Filter, Nearest, NearestBatch, Overlap, Prefer, Query,
    Radius, Select, SelectMode, Snap, Sweep,
};
pub use scene::{
    Displacement, DisplacerVertex, HostAttribute, HostInstances, HostMarks, HostMesh, IndexFormat, Indices,
    InstanceFormat, Marks, Mask, Material, Mesh, MeshBuilder, Object, ObjectRef, Part, Pose, Positions,
    PrimitiveCorners, Sampling, Scene, Size, Snapshot, Sprite, Topology, VertexFormat, Wrap,
};
pub use stats::Stats;

/// The manual's snippets run as doc tests.
#[cfg(all(doctest, feature = "cli"))]
mod manual {
    #[doc = include_str!("../docs/queries.md")]
    struct Queries;
    #[doc = include_str!("../docs/integration.md")]
    struct Integration;
    #[doc = include_str!("../docs/drawing.md")]
    struct Drawing;
}
