//! Picking on the GPU, across Bevy's two worlds.
//!
//! The main world gathers a frame's placements and rays in the [`Link`]. While Bevy extracts, and the render thread is
//! idle, they go to the [`Worker`] and its replies come back. The render thread then brings the worker's scene up to
//! date and submits the picks. At no other time does the main thread touch the worker, except under a press.

mod link;
mod slabs;
mod worker;

use bevy::prelude::*;
use bevy::render::mesh::RenderMesh;
use bevy::render::mesh::allocator::{MeshAllocator, MeshAllocatorSettings};
use bevy::render::render_asset::prepare_assets;
use bevy::render::render_resource::BufferUsages;
use bevy::render::renderer::RenderDevice;
use bevy::render::{MainWorld, Render, RenderApp, RenderStartup, RenderSystems, init_gpu_resource};
use bevy::window::RequestRedraw;

use crate::settings::RaypickSystems;
pub use link::Link;
use link::SharedWorker;
use slabs::RenderMeshes;
pub use worker::{Question, Reply};

pub fn add_render_systems(app: &mut App) {
    let worker = app.world().resource::<Link>().worker();
    let Some(render_app) = app.get_sub_app_mut(RenderApp) else { return };
    let after_meshes = work.in_set(RenderSystems::PrepareMeshes).after(prepare_assets::<RenderMesh>);
    render_app
        .insert_resource(worker)
        .add_systems(RenderStartup, make_slabs_readable.before(init_gpu_resource::<MeshAllocator>))
        .add_systems(ExtractSchedule, exchange.in_set(RaypickSystems))
        .add_systems(Render, after_meshes.in_set(RaypickSystems));

    // A mesh this large gets a buffer of its own, to which Bevy adds none of the extra usages.
    let slabs = render_app.world().resource::<MeshAllocatorSettings>();
    let unreadable_size = slabs.large_threshold.min(slabs.max_slab_size);
    app.world_mut().resource_mut::<Link>().set_unreadable_size(unreadable_size);
}

fn make_slabs_readable(worker: Res<SharedWorker>, mut settings: ResMut<MeshAllocatorSettings>) {
    if worker.lock().has_picker() {
        settings.extra_buffer_usages |= BufferUsages::STORAGE;
    }
}

fn exchange(mut main_world: ResMut<MainWorld>) {
    // An app that draws only on input would otherwise sleep on the replies.
    if main_world.resource_mut::<Link>().exchange() {
        main_world.write_message(RequestRedraw);
    }
}

fn work(worker: Res<SharedWorker>, meshes: RenderMeshes, device: Res<RenderDevice>) {
    worker.lock().work(&meshes, device.wgpu_device());
    worker.announce_progress();
}
