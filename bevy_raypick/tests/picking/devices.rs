//! Devices and settings under which the GPU picker cannot read Bevy's buffers.

use bevy::app::PluginGroupBuilder;
use bevy::pbr::PbrPlugin;
use bevy::prelude::*;
use bevy::render::mesh::allocator::MeshAllocatorSettings;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::settings::{WgpuLimits, WgpuSettings};
use bevy::render::{RenderApp, RenderPlugin};

use crate::shapes::*;
use crate::stage::Stage;

const RIGHT: Vec3 = vec3(3.0, 0.0, 0.0);

/// A renderer whose storage bindings hold 256 KiB, which is too little for Bevy's lighting.
pub fn with_small_bindings() -> PluginGroupBuilder {
    let limits = WgpuLimits { max_storage_buffer_binding_size: 1 << 18, ..default() };
    let settings = WgpuSettings { constrained_limits: Some(limits), ..default() };
    DefaultPlugins.set(RenderPlugin { render_creation: settings.into(), ..default() }).disable::<PbrPlugin>()
}

/// A Vulkan device whose adapter denies `BASE_VERTEX`, as those of OpenGL ES 3.1 and of old iPhones do.
#[cfg(any(target_os = "linux", windows))]
fn without_base_vertex() -> PluginGroupBuilder {
    use std::sync::Arc;

    use bevy::render::renderer::{RenderAdapter, RenderAdapterInfo, RenderInstance, RenderQueue, WgpuWrapper};
    use bevy::render::settings::RenderCreation;
    use raypick::wgpu29::wgpu::{self, hal::Instance as _};

    let instance = wgpu::Instance::default();
    // SAFETY: the adapter comes from this instance, nothing is destroyed, and a capability is only taken away.
    let adapter = unsafe {
        let mut exposed = instance.as_hal::<wgpu::hal::api::Vulkan>().unwrap().enumerate_adapters(None).remove(0);
        exposed.capabilities.downlevel.flags.remove(wgpu::DownlevelFlags::BASE_VERTEX);
        instance.create_adapter_from_hal(exposed)
    };
    let required_features = adapter.features() - wgpu::Features::all_experimental_mask();
    let descriptor = wgpu::DeviceDescriptor { required_features, required_limits: adapter.limits(), ..default() };
    let (device, queue) = bevy::tasks::block_on(adapter.request_device(&descriptor)).unwrap();
    let render_creation = RenderCreation::manual(
        device.into(),
        RenderQueue(Arc::new(WgpuWrapper::new(queue))),
        RenderAdapterInfo(WgpuWrapper::new(adapter.get_info())),
        RenderAdapter(Arc::new(WgpuWrapper::new(adapter))),
        RenderInstance(Arc::new(WgpuWrapper::new(instance))),
    );
    DefaultPlugins.set(RenderPlugin { render_creation, ..default() })
}

#[test]
#[cfg(any(target_os = "linux", windows))]
fn meshes_are_picked_without_base_vertex() {
    let mut stage = Stage::with(without_base_vertex(), |_| {});
    let render_only = stage.spawn(square(RENDER_ONLY), Vec3::ZERO);
    let large = stage.spawn(grid(128, SHARED), RIGHT);
    assert_eq!(stage.hover(RIGHT), [large]);
    assert_eq!(stage.hover(Vec3::ZERO), [render_only]);

    let mesh = stage.add(skinned(grid(70, SHARED)));
    let (character, _) = crate::poses::spawn_skinned(&mut stage, mesh, -RIGHT);
    assert_eq!(stage.hover(-RIGHT), [character]);
    assert!(!stage.is_answered_at_once(Vec3::X * -3.3), "a large posed mesh needs none of Bevy's buffers");
}

#[test]
fn a_mesh_larger_than_a_storage_binding_is_picked_and_hides_no_other() {
    let mut stage = Stage::with(with_small_bindings(), |_| {});
    let large = stage.spawn(grid(128, RENDER_ONLY), RIGHT);
    let small = stage.spawn(square(RENDER_ONLY), Vec3::ZERO);
    assert_eq!(stage.hover(RIGHT), [large]);
    assert_eq!(stage.hover(Vec3::ZERO), [small]);
    assert!(!stage.is_answered_at_once(Vec3::X * 0.3), "the small mesh was copied too");
}

#[test]
fn a_slab_threshold_that_is_lowered_later_is_followed() {
    let mut stage = Stage::with(DefaultPlugins.build().disable::<PipelinedRenderingPlugin>(), |_| {});
    stage.app.sub_app_mut(RenderApp).world_mut().resource_mut::<MeshAllocatorSettings>().large_threshold = 4096;
    stage.frame();
    let large = stage.spawn(grid(20, RENDER_ONLY), Vec3::ZERO);
    assert_eq!(stage.hover(Vec3::ZERO), [large]);
}
