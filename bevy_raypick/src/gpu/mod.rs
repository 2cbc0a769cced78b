//! Picking on the GPU, across Bevy's two worlds.
//!
//! The main world gathers a frame's placements and rays in the [`Link`]. While Bevy extracts, and the render thread is
//! idle, they go to the [`worker`] and its replies come back. The render thread then brings the worker's scene up to
//! date and submits the picks. A [`press`] cannot wait for that, and submits a pick of its own.
//!
//! wgpu forbids a submit while another thread configures a surface. Bevy configures them during `PrepareViews`, last in
//! `prepare_windows`. So the render thread's picks go before that set, and a press's after that system.

mod link;
mod press;
mod session;
mod shaders;
mod slabs;
mod worker;

use bevy::prelude::*;
use bevy::render::mesh::RenderMesh;
use bevy::render::mesh::allocator::{MeshAllocator, MeshAllocatorSettings};
use bevy::render::render_asset::prepare_assets;
use bevy::render::render_resource::BufferUsages;
use bevy::render::renderer::{RenderAdapter, RenderDevice, RenderQueue};
use bevy::render::view::prepare_windows;
use bevy::render::{MainWorld, Render, RenderApp, RenderStartup, RenderSystems, init_gpu_resource};
use bevy::window::RequestRedraw;

use crate::settings::{RaypickSettings, RaypickSystems};
pub use link::Link;
pub use session::{Question, Reply};
use slabs::RenderMeshes;
use worker::SharedWorker;

pub fn add_render_systems(app: &mut App) {
    let worker = app.world().resource::<Link>().worker();
    let Some(render_app) = app.get_sub_app_mut(RenderApp) else { return };
    let after_meshes = work.in_set(RenderSystems::PrepareMeshes).after(prepare_assets::<RenderMesh>);
    render_app
        .insert_resource(worker)
        .add_systems(RenderStartup, make_slabs_readable.before(init_gpu_resource::<MeshAllocator>))
        .add_systems(ExtractSchedule, exchange.in_set(RaypickSystems))
        .add_systems(Render, after_meshes.in_set(RaypickSystems))
        // Not in `RaypickSystems`, so that an app's systems can follow that set and still come before the views.
        .add_systems(Render, settle.in_set(RenderSystems::PrepareViews).after(prepare_windows));

    // The first frame's meshes are read before the first extraction.
    let size = unshared_size(render_app.world().resource());
    app.world_mut().resource_mut::<Link>().set_unshared_size(size);
}

/// Opens the picker while the app is set up. Only here may anything wait for its shaders.
pub fn open_picker(world: &mut World) {
    world.resource_scope(|world, mut link: Mut<Link>| {
        let (adapter, device) = (world.get_resource::<RenderAdapter>(), world.get_resource_ref::<RenderDevice>());
        if let (Some(adapter), Some(device), Some(queue)) = (adapter, device, world.get_resource::<RenderQueue>()) {
            link.open_picker(adapter, (&device, device.last_changed()), queue);
        }
        if world.resource::<RaypickSettings>().wait_for_shaders {
            link.wait_for_shaders();
        }
    });
}

/// A mesh this large gets a buffer of its own, to which Bevy adds none of the extra usages.
fn unshared_size(allocator: &MeshAllocatorSettings) -> u64 {
    allocator.large_threshold.min(allocator.max_slab_size)
}

fn make_slabs_readable(worker: Res<SharedWorker>, mut settings: ResMut<MeshAllocatorSettings>) {
    if worker.lock().has_picker() {
        settings.extra_buffer_usages |= BufferUsages::STORAGE;
    }
}

fn exchange(mut main_world: ResMut<MainWorld>, allocator: Res<MeshAllocatorSettings>) {
    main_world.resource_mut::<Link>().set_unshared_size(unshared_size(&allocator));
    // An app that draws only on input would otherwise sleep on the replies.
    if main_world.resource_mut::<Link>().exchange() {
        main_world.write_message(RequestRedraw);
    }
}

fn work(worker: Res<SharedWorker>, meshes: RenderMeshes) {
    worker.lock().work(&meshes);
}

fn settle(worker: Res<SharedWorker>) {
    worker.settle();
}
