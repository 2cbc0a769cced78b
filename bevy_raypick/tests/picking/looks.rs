//! What is drawn of a mesh: its attributes, its material, its lines and points, and its stand-in.

use bevy::mesh::PrimitiveTopology;
use bevy::prelude::*;
use bevy_raypick::{LineHit, PointHit, RaypickSettings, TriangleHit};

use crate::poses::spawn_skinned;
use crate::shapes::*;
use crate::stage::Stage;

#[test]
fn a_hit_has_its_uv_and_its_smooth_normal_unless_they_are_turned_off() {
    let mut stage = Stage::new();
    for (usage, attributes) in [(SHARED, true), (RENDER_ONLY, true), (SHARED, false), (RENDER_ONLY, false)] {
        stage.world().resource_mut::<RaypickSettings>().attributes = attributes;
        let leaning = vec3(0.6, 0.0, 0.8);
        let entity =
            stage.spawn(square(usage).with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, vec![leaning; 4]), Vec3::ZERO);
        assert_eq!(stage.hover(vec3(0.25, 0.1, 0.0)), [entity]);
        let hit = *stage.hits()[0].1.extra_as::<TriangleHit>().unwrap();
        assert_eq!(hit.uv.map(|uv| uv.abs_diff_eq(vec2(0.75, 0.4), 1e-3)), attributes.then_some(true), "{hit:?}");
        assert_eq!(
            hit.smooth_normal.map(|normal| normal.abs_diff_eq(leaning, 1e-5)),
            attributes.then_some(true),
            "{hit:?}"
        );
        stage.world().despawn(entity);
    }
}

#[test]
fn a_skinned_mesh_is_posed_from_bevys_buffers_on_request() {
    let mut stage = Stage::new();
    stage.world().resource_mut::<RaypickSettings>().copy_skinned_meshes = false;
    let mesh = stage.add(skinned(grid(4, RENDER_ONLY)));
    let (entity, [_, top]) = spawn_skinned(&mut stage, mesh.clone(), Vec3::ZERO);
    let (twin, _) = spawn_skinned(&mut stage, mesh, Vec3::X * -3.0);
    assert_eq!(stage.hover(vec3(-3.0, 0.4, 0.0)), [twin]);
    assert!(!stage.is_answered_at_once(vec3(0.1, 0.4, 0.0)), "the CPU has a copy");
    stage.set(top, Transform::from_xyz(3.0, 0.5, 0.0));
    assert_eq!(stage.hover(vec3(0.0, 0.4, 0.0)), []);
    assert_eq!(stage.hover(vec3(2.7, 0.4, 0.0)), [entity]);
}

#[test]
fn lines_and_points_are_picked_within_a_tolerance_unless_they_are_hidden() {
    let mut stage = Stage::new();
    let thin = |topology, usage, positions: &[Vec3]| {
        Mesh::new(topology, usage).with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions.to_vec())
    };
    let wall = stage.spawn(kept(Rectangle::from_length(2.0), RENDER_ONLY), Vec3::ZERO);
    let line = stage.spawn(thin(PrimitiveTopology::LineList, SHARED, &[Vec3::X * -4.0, Vec3::X * 4.0]), Vec3::ZERO);
    // A pixel is about 0.0115 wide here.
    assert_eq!(stage.hover(vec3(2.0, 0.03, 0.0)), []);
    stage.world().resource_mut::<RaypickSettings>().line_tolerance = Some(4.0);
    let points = stage.spawn(
        thin(PrimitiveTopology::PointList, RENDER_ONLY, &[vec3(0.0, 0.5, -1.0), vec3(3.0, 2.0, 0.0)]),
        Vec3::ZERO,
    );
    assert_eq!(stage.hover(vec3(2.0, 0.03, 0.0)), [line]);
    assert!((stage.hits()[0].1.extra_as::<LineHit>().unwrap().along - 0.75).abs() < 1e-3);
    assert_eq!(stage.hover(vec3(2.0, 0.06, 0.0)), []);
    assert_eq!(stage.hover(vec3(0.5, 0.03, 0.0)), [line], "it is drawn on the wall");
    assert_eq!(stage.hover(vec3(0.0, 0.5, -1.0)), [wall], "the point is behind it");
    assert_eq!(stage.hover(vec3(3.02, 2.0, 0.0)), [points]);
    assert_eq!(stage.hits()[0].1.extra_as::<PointHit>().unwrap().index, 1);
}

#[test]
fn a_large_cloud_that_is_edited_in_every_frame_is_picked_throughout() {
    let mut stage = Stage::new();
    stage.world().resource_mut::<RaypickSettings>().line_tolerance = Some(4.0);
    // One point stays at the origin, and the others are at `x`.
    let cloud = |x: f32| {
        let points = (0..9000).map(|index| if index == 0 { Vec3::ZERO } else { vec3(x, index as f32 * 1e-4, 0.0) });
        Mesh::new(PrimitiveTopology::PointList, SHARED)
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, Vec::from_iter(points))
    };
    let mesh = stage.add(cloud(1.0));
    let entity = stage.world().spawn(Mesh3d(mesh.clone())).id();
    let frames_until_hovered = |stage: &mut Stage, at: Vec3, x: f32| {
        stage.move_mouse(stage.pixel(at));
        (0..3000).position(|_| {
            stage.replace(&mesh, cloud(x));
            stage.frame();
            stage.hovered() == [entity]
        })
    };
    stage.frame();
    assert!(frames_until_hovered(&mut stage, Vec3::ZERO, 1.0).is_some());
    assert!((0..20).all(|_| frames_until_hovered(&mut stage, Vec3::ZERO, 1.0) == Some(0)));
    assert!(frames_until_hovered(&mut stage, vec3(2.0, 0.5, 0.0), 2.0).is_some());
}

#[cfg(feature = "mesh_picking")]
#[test]
fn hidden_entities_and_lone_stand_ins_are_picked_if_bevys_settings_say_so() {
    use bevy::picking::mesh_picking::ray_cast::{RayCastVisibility, SimplifiedMesh};
    let mut stage = Stage::with(DefaultPlugins.build().add(bevy_raypick::RaypickMeshPickingPlugin), |_| {});
    let [kept, gone] = [(SHARED, 0.0), (RENDER_ONLY, 2.0)].map(|(usage, x)| stage.spawn(square(usage), Vec3::X * x));
    [kept, gone].into_iter().for_each(|entity| stage.set(entity, Visibility::Hidden));
    let mesh = stage.add(square(SHARED));
    let lone =
        stage.world().spawn((SimplifiedMesh(mesh), Transform::from_xyz(-2.0, 0.0, 0.0), Visibility::Visible)).id();
    let cases = [
        (RayCastVisibility::Any, vec![kept, gone, lone]),
        (RayCastVisibility::Visible, vec![lone]),
        (RayCastVisibility::VisibleInView, vec![lone]),
    ];
    for (visibility, expected) in cases {
        stage.world().resource_mut::<MeshPickingSettings>().ray_cast_visibility = visibility;
        assert_eq!([0.0, 2.0, -2.0].map(|x| stage.hover(vec3(x, 0.1, 0.0))).concat(), expected);
    }
    stage.world().resource_mut::<MeshPickingSettings>().ray_cast_visibility = RayCastVisibility::Any;
    stage.unset::<SimplifiedMesh>(lone);
    assert_eq!(stage.hover(vec3(-2.0, 0.1, 0.0)), []);
}

#[cfg(feature = "mesh_picking")]
#[test]
fn bevys_own_components_are_honoured_on_request() {
    use bevy::picking::mesh_picking::ray_cast::{RayCastBackfaces, SimplifiedMesh};
    let mut stage = Stage::with(DefaultPlugins.build().add(bevy_raypick::RaypickMeshPickingPlugin), |_| {});
    let entity = stage.spawn(square(RENDER_ONLY), Vec3::ZERO);
    let wide = stage.add(Rectangle::new(4.0, 1.0).into());
    stage.set(entity, SimplifiedMesh(wide));
    assert_eq!(stage.hover(Vec3::X * 1.5), [entity]);
    stage.unset::<SimplifiedMesh>(entity);
    assert_eq!(stage.hover(Vec3::X * 1.5), []);
    stage.set(entity, Transform::from_rotation(Quat::from_rotation_y(3.0)));
    assert_eq!(stage.hover(Vec3::ZERO), []);
    stage.set(entity, RayCastBackfaces);
    assert_eq!(stage.hover(Vec3::ZERO), [entity]);

    stage.world().resource_mut::<MeshPickingSettings>().require_markers = true;
    stage.set(entity, Pickable::default());
    assert_eq!(stage.hover(Vec3::ZERO), []);
    stage.set(stage.camera, MeshPickingCamera);
    assert_eq!(stage.hover(Vec3::ZERO), [entity]);
    stage.unset::<MeshPickingCamera>(stage.camera);
    assert_eq!(stage.hover(Vec3::ZERO), []);
}

#[cfg(feature = "bevy_pbr")]
#[test]
fn a_materials_mask_and_cull_mode_are_followed_on_request() {
    use bevy::render::render_resource::{Extent3d, Face, TextureDimension, TextureFormat};
    let plugins = DefaultPlugins.build().add(bevy_raypick::RaypickMaterialsPlugin);
    #[cfg(feature = "mesh_picking")]
    let plugins = plugins.add(bevy_raypick::RaypickMeshPickingPlugin);
    let mut stage = Stage::with(plugins, |_| {});
    let (left, right) = (Vec3::X * -0.3, Vec3::X * 0.3);
    for usage in USAGES {
        // Its left half is clear. It has left the main world by the time that a material uses it.
        let size = Extent3d { width: 2, ..default() };
        let image = Image::new(
            size,
            TextureDimension::D2,
            vec![9, 9, 9, 0, 9, 9, 9, 255],
            TextureFormat::Rgba8UnormSrgb,
            usage,
        );
        let base_color_texture = Some(stage.world().add_asset(image));
        stage.settle();
        let material = stage.world().add_asset(StandardMaterial {
            base_color_texture,
            alpha_mode: AlphaMode::Mask(0.5),
            ..default()
        });
        let edit = |stage: &mut Stage, edit: fn(&mut StandardMaterial)| {
            edit(&mut stage.world().resource_mut::<Assets<StandardMaterial>>().get_mut(&material).unwrap());
        };
        let leaf = stage.spawn(square(usage), Vec3::ZERO);
        stage.set(leaf, MeshMaterial3d(material.clone()));
        assert_eq!([left, right].map(|at| stage.hover(at)), [vec![], vec![leaf]], "{usage:?}");
        edit(&mut stage, |material| material.uv_transform = StandardMaterial::FLIP_HORIZONTAL);
        assert_eq!([left, right].map(|at| stage.hover(at)), [vec![leaf], vec![]], "{usage:?}");
        #[cfg(feature = "mesh_picking")]
        {
            use bevy::picking::mesh_picking::ray_cast::SimplifiedMesh;
            let stand_in = SimplifiedMesh(stage.add(square(usage)));
            stage.set(leaf, stand_in);
            assert_eq!(stage.hover(right), [leaf], "{usage:?}: a stand-in takes no mask");
            stage.unset::<SimplifiedMesh>(leaf);
        }
        edit(&mut stage, |material| material.base_color.set_alpha(0.4));
        assert_eq!(stage.hover(left), [], "{usage:?}");

        let cube = stage.add(kept(Cuboid::from_length(2.0), usage));
        stage.set(leaf, Mesh3d(cube));
        edit(&mut stage, |material| *material = StandardMaterial { cull_mode: Some(Face::Front), ..default() });
        assert_eq!(stage.hover(Vec3::ZERO), [leaf], "{usage:?}");
        assert_eq!(stage.hits()[0].1.position.unwrap().z, -1.0, "{usage:?}");
        // Bevy culls by the winding on the screen, so this is how its glTF loader draws the outside of a mirrored node.
        stage.set(leaf, Transform::from_scale(vec3(-1.0, 1.0, 1.0)));
        assert_eq!(stage.hover(Vec3::ZERO), [leaf], "{usage:?}");
        assert_eq!(stage.hits()[0].1.position.unwrap().z, 1.0, "{usage:?}");
        stage.world().despawn(leaf);
    }
}
