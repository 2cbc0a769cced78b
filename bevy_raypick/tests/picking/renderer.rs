//! Bevy's renderer: its buffers, its uploads and its device.

use std::sync::{Arc, Mutex};

use bevy::prelude::*;
use bevy::render::error_handler::{RenderErrorHandler, RenderErrorPolicy};
use bevy::render::mesh::allocator::{MeshAllocator, MeshAllocatorSettings};
use bevy::render::render_asset::RenderAssetBytesPerFrame;
use bevy::render::render_resource::{BufferDescriptor, BufferId, BufferUsages};
use bevy::render::renderer::RenderDevice;
use bevy::render::{Render, RenderApp, RenderSystems};
use bevy::window::RequestRedraw;

use crate::poses::spawn_skinned;
use crate::shapes::*;
use crate::stage::Stage;

const RIGHT: Vec3 = vec3(3.0, 0.0, 0.0);

#[test]
fn each_mesh_goes_to_the_picker_that_suits_it() {
    let mut stage = Stage::new();
    let cases = [
        ("shared", square(SHARED), true),
        ("render-only", square(RENDER_ONLY), false),
        ("small and skinned", skinned(square(RENDER_ONLY)), true),
        ("large and skinned", skinned(grid(70, SHARED)), false),
    ];
    for (case, mesh, is_on_cpu) in cases {
        let mesh = stage.add(mesh);
        let (entity, _) = spawn_skinned(&mut stage, mesh, Vec3::ZERO);
        assert_eq!(stage.hover(Vec3::ZERO), [entity], "{case}");
        assert_eq!(stage.is_answered_at_once(Vec3::X * 0.3), is_on_cpu, "{case}");
        stage.world().despawn(entity);
    }
}

#[test]
fn meshes_are_picked_after_their_slabs_have_grown() {
    let mut watched = Handle::default();
    let buffers = Arc::new(Mutex::new(None::<[BufferId; 2]>));
    let mut stage = Stage::with(DefaultPlugins.build(), |app| {
        watched = app.world_mut().add_asset(grid(2, RENDER_ONLY));
        let (id, buffers) = (watched.id(), buffers.clone());
        let watch = move |allocator: Res<MeshAllocator>| {
            let slices = allocator.mesh_vertex_slice(&id).zip(allocator.mesh_index_slice(&id));
            *buffers.lock().unwrap() = slices.map(|(vertices, indices)| [vertices.buffer.id(), indices.buffer.id()]);
        };
        app.sub_app_mut(RenderApp).add_systems(Render, watch.in_set(RenderSystems::Cleanup));
    });
    let old = stage.world().spawn(Mesh3d(watched)).id();
    assert_eq!(stage.hover(Vec3::ZERO), [old]);
    let before = buffers.lock().unwrap().unwrap();

    let large = stage.spawn(grid(256, RENDER_ONLY), RIGHT);
    let beyond = stage.spawn(grid(5, RENDER_ONLY), -RIGHT);
    assert_eq!(stage.hover(RIGHT + vec3(0.49, -0.49, 0.0)), [large]);
    let after = buffers.lock().unwrap().unwrap();
    assert!(before[0] != after[0] && before[1] != after[1], "the slabs did not grow");
    assert_eq!(stage.hover(vec3(0.3, 0.2, 0.0)), [old]);
    assert_eq!(stage.hover(-RIGHT), [beyond]);
    assert_eq!(stage.hover(RIGHT / 2.0), []);
}

#[test]
fn a_mesh_too_large_for_a_slab_is_picked() {
    let mut stage = Stage::with(DefaultPlugins.build(), |app| {
        app.sub_app_mut(RenderApp).world_mut().resource_mut::<MeshAllocatorSettings>().large_threshold = 4096;
    });
    let large = stage.spawn(grid(20, RENDER_ONLY), RIGHT);
    let small = stage.spawn(square(RENDER_ONLY), Vec3::ZERO);
    assert_eq!(stage.hover(RIGHT), [large]);
    assert_eq!(stage.hover(Vec3::ZERO), [small]);
}

#[test]
fn meshes_that_wait_for_their_upload_are_picked_when_it_comes() {
    let mut stage = Stage::new();
    stage.world().insert_resource(RenderAssetBytesPerFrame::new(1));
    let places = [-3.0, -1.5, 0.0, 1.5, 3.0].map(|x| Vec3::X * x);
    let entities = places.map(|place| stage.spawn(square(RENDER_ONLY), place));
    stage.hover(RIGHT);
    (0..3).for_each(|_| stage.settle());
    for (place, entity) in places.into_iter().zip(entities).rev() {
        assert_eq!(stage.hover(place), [entity]);
    }
}

#[test]
fn frames_are_requested_only_while_an_answer_is_due() {
    let mut stage = Stage::new();
    let entity = stage.spawn(square(RENDER_ONLY), Vec3::ZERO);
    stage.hover(RIGHT);
    stage.move_mouse(stage.pixel(Vec3::ZERO));
    let sleeps = (0..10).any(|_| {
        stage.world().resource_mut::<Messages<RequestRedraw>>().clear();
        stage.frame();
        stage.world().resource::<Messages<RequestRedraw>>().is_empty()
    });
    assert!(sleeps);
    assert_eq!(stage.hovered(), [entity]);
}

#[test]
fn picking_goes_on_with_a_new_device() {
    let mut stage = Stage::new();
    stage.world().insert_resource(RenderErrorHandler(|_, _, _| RenderErrorPolicy::Recover(default())));
    let mesh = stage.add(skinned(grid(70, SHARED)));
    let (survivor, _) = spawn_skinned(&mut stage, mesh, Vec3::ZERO);
    stage.spawn(square(RENDER_ONLY), -RIGHT);
    assert_eq!(stage.hover(Vec3::ZERO), [survivor]);

    // Bevy's own systems panic on a destroyed device, so a buffer without a usage is what sets off the recovery.
    let opened = stage.world().resource_ref::<RenderDevice>().last_changed();
    let old = stage.world().resource::<RenderDevice>().clone();
    old.create_buffer(&BufferDescriptor {
        label: None,
        size: 4,
        usage: BufferUsages::empty(),
        mapped_at_creation: false,
    });
    (0..2).for_each(|_| stage.settle());
    assert!(stage.world().resource_ref::<RenderDevice>().last_changed() != opened, "the device was not replaced");
    let newcomer = stage.spawn(square(RENDER_ONLY), RIGHT);
    assert_eq!(stage.hover(RIGHT), [newcomer]);
    assert_eq!(stage.hover(Vec3::ZERO), [survivor]);
}
