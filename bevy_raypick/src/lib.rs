//! A `bevy_picking` back end for meshes, built on [`raypick`].
//!
//! Add [`RaypickPlugin`] in place of Bevy's `MeshPickingPlugin`. `Pointer<Over>`, `Pointer<Click>` and the rest then
//! reach every `Mesh3d` and `Mesh2d`: large ones, posed ones, and those that live only in the render world.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_raypick::RaypickPlugin;
//!
//! App::new()
//!     .add_plugins((DefaultPlugins, RaypickPlugin))
//!     .add_observer(|click: On<Pointer<Click>>| info!("{} at {:?}", click.entity, click.hit.position))
//!     .run();
//! ```
//!
//! A mesh with a copy in the main world is picked on the CPU, in the frame in which the pointer moves. The others, and
//! large posed ones, are picked on the GPU: hovering over them lags by two frames or more, but a press does not.
//!
//! Any system can ask for rays, closest points, sweeps, overlaps and selections through [`Raypick`].

mod cast;
mod convert;
mod eligible;
mod enabled;
mod follow;
mod gpu;
mod hits;
mod looks;
#[cfg(feature = "bevy_pbr")]
mod materials;
#[cfg(feature = "mesh_picking")]
mod mesh_picking;
mod mirror;
mod pick;
mod pose;
mod settings;
mod thin;
mod trees;

use bevy::picking::{PickingSettings, PickingSystems};
use bevy::prelude::*;

pub use cast::{CastSettings, Raypick};
pub use hits::{LineHit, MeshHit, PointHit, PrimitiveHit, TriangleHit};
#[cfg(feature = "bevy_pbr")]
pub use materials::RaypickMaterialsPlugin;
#[cfg(feature = "mesh_picking")]
pub use mesh_picking::RaypickMeshPickingPlugin;
pub use raypick::SelectMode;
pub use settings::{CastVisibility, PickBackfaces, RaypickCamera, RaypickSettings, RaypickSystems};

/// Makes raypick a picking back end for meshes.
///
/// Each hit has its position and its triangle's normal in world space, and a [`TriangleHit`].
#[derive(Clone, Copy, Debug, Default)]
pub struct RaypickPlugin;

impl Plugin for RaypickPlugin {
    fn build(&self, app: &mut App) {
        Backend::add_once(app);
    }
}

/// What every one of the public plugins needs, so that any of them may be added alone, or all in any order.
struct Backend;

impl Backend {
    fn add_once(app: &mut App) {
        if !app.is_plugin_added::<Self>() {
            app.add_plugins(Self);
        }
    }
}

impl Plugin for Backend {
    fn build(&self, app: &mut App) {
        app.init_resource::<RaypickSettings>()
            .init_resource::<trees::Trees>()
            .init_resource::<follow::Followed>()
            .init_resource::<looks::Looks>()
            .init_resource::<cast::SharedCastScene>()
            .init_resource::<gpu::Link>()
            .configure_sets(PreUpdate, RaypickSystems.in_set(PickingSystems::Backend))
            .add_systems(PreUpdate, pick::pick.run_if(PickingSettings::hover_should_run).in_set(RaypickSystems))
            .add_systems(Last, follow::follow.in_set(RaypickSystems));
    }

    fn finish(&self, app: &mut App) {
        gpu::add_render_systems(app);
    }

    fn cleanup(&self, app: &mut App) {
        gpu::open_picker(app.world_mut());
    }
}
