//! Cameras, viewports and render layers.

use bevy::camera::visibility::RenderLayers;
use bevy::camera::{ScalingMode, Viewport};
use bevy::prelude::*;

use crate::shapes::*;
use crate::stage::Stage;

#[test]
fn a_camera_picks_only_its_own_layers() {
    let mut stage = Stage::new();
    let camera = stage.camera;
    // This one keeps every mesh in view, but the mouse is never in its viewport.
    let corner = Viewport { physical_size: UVec2::splat(10), ..default() };
    let all_layers = RenderLayers::from_layers(&[0, 1, 64, 200]);
    let onlooker = Camera { order: 1, viewport: Some(corner), ..default() };
    stage.world().spawn((Camera3d::default(), onlooker, all_layers, Transform::from_xyz(0.0, 0.0, 10.0)));

    for usage in USAGES {
        let meshes = [0, 1, 64, 200].map(|layer| {
            let entity = stage.spawn(square(usage), Vec3::Z * layer as f32 * 0.01);
            stage.set(entity, RenderLayers::from_layers(&[layer]));
            (layer, entity)
        });
        for (layer, entity) in meshes {
            stage.set(camera, RenderLayers::from_layers(&[layer]));
            assert_eq!(stage.hover(Vec3::ZERO), [entity], "{usage:?}, layer {layer}");
        }
        for (_, entity) in meshes {
            stage.world().despawn(entity);
        }
    }
}

#[test]
fn each_viewport_picks_through_its_own_camera() {
    let mut stage = Stage::new();
    let half = |x| Some(Viewport { physical_position: uvec2(x, 0), physical_size: uvec2(640, 720), ..default() });
    let left = stage.camera;
    stage.set(left, Camera { viewport: half(0), ..default() });
    let right = (Camera3d::default(), Camera { order: 1, viewport: half(640), ..default() });
    let right = stage.world().spawn((right, Transform::from_xyz(100.0, 0.0, 10.0))).id();

    for usage in USAGES {
        let [near, far] = [0.0, 100.0].map(|x| stage.spawn(square(usage), Vec3::X * x));
        for (x, expected) in [(320.0, vec![(near, left)]), (960.0, vec![(far, right)]), (640.0, vec![])] {
            stage.move_mouse(vec2(x, 360.0));
            stage.settle();
            let hits: Vec<_> = stage.hits().into_iter().map(|(entity, hit)| (entity, hit.camera)).collect();
            assert_eq!(hits, expected, "{usage:?}, x = {x}");
        }
        stage.world().despawn(near);
        stage.world().despawn(far);
    }
}

#[test]
fn the_camera_drawn_last_is_picked_first() {
    let mut stage = Stage::new();
    let overlay = (Camera3d::default(), RenderLayers::layer(1), Transform::from_xyz(0.0, 0.0, 10.0));
    let overlay = stage.world().spawn((overlay, Camera { order: 1, ..default() })).id();
    let scenery = stage.spawn(square(SHARED), Vec3::Z);
    let gizmo = stage.spawn(square(RENDER_ONLY), Vec3::ZERO);
    stage.set(gizmo, RenderLayers::layer(1));
    assert_eq!(stage.hover(Vec3::ZERO), [gizmo]);
    stage.world().get_mut::<Camera>(overlay).unwrap().is_active = false;
    assert_eq!(stage.hover(Vec3::ZERO), [scenery]);
}

#[test]
fn an_orthographic_far_plane_clips_picks() {
    let mut stage = Stage::new();
    let scaling_mode = ScalingMode::FixedVertical { viewport_height: 10.0 };
    let projection = OrthographicProjection { far: 10.0, scaling_mode, ..OrthographicProjection::default_3d() };
    stage.set(stage.camera, Projection::from(projection));
    stage.frame();
    for usage in USAGES {
        // The slope crosses the far plane at x = 0.
        let slope = stage.spawn(square(usage), Vec3::ZERO);
        stage.set(slope, Transform::from_rotation(Quat::from_rotation_y(0.5)).with_scale(Vec3::splat(4.0)));
        assert_eq!(stage.hover(vec3(-1.0, 0.0, 1.0)), [slope], "{usage:?}");
        assert_eq!(stage.hover(vec3(1.0, 0.0, 1.0)), [], "{usage:?}");
        stage.world().despawn(slope);
    }
}

#[test]
fn a_2d_mesh_is_picked_from_either_side() {
    let mut stage = Stage::new();
    for usage in USAGES {
        let mesh = Mesh2d(stage.add(square(usage)));
        let turned = Transform::from_rotation(Quat::from_rotation_y(std::f32::consts::PI));
        let entity = stage.world().spawn((mesh, turned)).id();
        assert_eq!(stage.hover(Vec3::ZERO), [entity], "{usage:?}");
        stage.world().despawn(entity);
    }
}
