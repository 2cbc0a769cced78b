//! What may be picked: `Pickable`, visibility, markers and back faces.

use bevy::camera::visibility::VisibilityRange;
use bevy::prelude::*;
use bevy_raypick::{PickBackfaces, RaypickCamera, RaypickSettings};

use crate::shapes::*;
use crate::stage::Stage;

#[test]
fn pickable_decides_what_is_hovered_and_what_blocks() {
    let mut stage = Stage::new();
    for usages in [[SHARED; 3], [RENDER_ONLY; 3], [SHARED, RENDER_ONLY, SHARED], [RENDER_ONLY, SHARED, RENDER_ONLY]] {
        let [front, middle, back] = [0, 1, 2].map(|i| stage.spawn(square(usages[i]), Vec3::NEG_Z * i as f32));
        assert_eq!(stage.hover(Vec3::ZERO), [front]);
        for (should_block_lower, is_hoverable, expected) in
            [(false, true, vec![front, middle]), (false, false, vec![middle]), (true, false, vec![])]
        {
            stage.set(front, Pickable { should_block_lower, is_hoverable });
            stage.settle();
            assert_eq!(stage.hovered(), expected, "{usages:?}, {should_block_lower}, {is_hoverable}");
        }
        for entity in [front, middle, back] {
            stage.world().despawn(entity);
        }
    }
}

#[test]
fn the_pointer_passes_through_any_number_of_meshes() {
    let mut stage = Stage::new();
    for usage in USAGES {
        let mesh = Mesh3d(stage.add(square(usage)));
        let glass = Pickable { should_block_lower: false, is_hoverable: true };
        let mut pane =
            |i| stage.world().spawn((mesh.clone(), glass, Transform::from_xyz(0.0, 0.0, i as f32 * -0.1))).id();
        let panes: Vec<_> = (0..300).map(&mut pane).collect();
        stage.settle();
        assert_eq!(stage.hover(Vec3::ZERO), panes, "{usage:?}");
        for pane in panes {
            stage.world().despawn(pane);
        }
    }
}

#[test]
fn hidden_meshes_are_not_picked() {
    let mut stage = Stage::new();
    for usage in USAGES {
        let parent = stage.world().spawn((Transform::default(), Visibility::Hidden)).id();
        let [front, back] = [1.0, 0.0].map(|z| stage.spawn(square(usage), Vec3::Z * z));
        stage.set(front, ChildOf(parent));
        assert_eq!(stage.hover(Vec3::ZERO), [back], "{usage:?}");
        stage.set(parent, Visibility::Visible);
        assert_eq!(stage.hover(Vec3::ZERO), [front], "{usage:?}");
        stage.set(front, VisibilityRange::abrupt(0.0, 5.0));
        assert_eq!(stage.hover(Vec3::ZERO), [back], "{usage:?}");
        stage.set(front, VisibilityRange::abrupt(5.0, 20.0));
        assert_eq!(stage.hover(Vec3::ZERO), [front], "{usage:?}");
        stage.world().despawn(parent);
        stage.world().despawn(back);
    }
}

#[test]
fn back_faces_are_picked_on_request() {
    let mut stage = Stage::new();
    for usage in USAGES {
        let room = stage.spawn(kept(Cuboid::from_length(30.0), usage), Vec3::ZERO);
        assert_eq!(stage.hover(Vec3::ZERO), [], "{usage:?}");
        stage.set(room, PickBackfaces);
        assert_eq!(stage.hover(Vec3::ZERO), [room], "{usage:?}");
        stage.unset::<PickBackfaces>(room);
        assert_eq!(stage.hover(Vec3::ZERO), [], "{usage:?}");

        stage.set(room, Transform::from_scale(vec3(-0.1, 0.1, 0.1)));
        assert_eq!(stage.hover(Vec3::ZERO), [room], "{usage:?}");
        assert!(stage.hits()[0].1.position.unwrap().z > 0.0, "{usage:?}: a mirror keeps the outside outside");
        stage.world().despawn(room);
    }
}

#[test]
fn markers_can_be_required() {
    let mut stage = Stage::new();
    let camera = stage.camera;
    for usage in USAGES {
        let [front, back] = [1.0, 0.0].map(|z| stage.spawn(square(usage), Vec3::Z * z));
        stage.set(back, Pickable::default());
        stage.world().resource_mut::<RaypickSettings>().require_markers = true;
        assert_eq!(stage.hover(Vec3::ZERO), [], "{usage:?}");
        stage.set(camera, RaypickCamera);
        assert_eq!(stage.hover(Vec3::ZERO), [back], "{usage:?}");
        stage.unset::<Pickable>(back);
        assert_eq!(stage.hover(Vec3::ZERO), [], "{usage:?}");
        stage.unset::<RaypickCamera>(camera);
        stage.world().resource_mut::<RaypickSettings>().require_markers = false;
        assert_eq!(stage.hover(Vec3::ZERO), [front], "{usage:?}");
        stage.world().despawn(front);
        stage.world().despawn(back);
    }
}
