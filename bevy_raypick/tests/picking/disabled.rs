//! Changes made while an entity is disabled, which Bevy's queries never report.

use bevy::camera::visibility::NoFrustumCulling;
use bevy::ecs::entity_disabling::Disabled;
use bevy::mesh::morph::{MeshMorphWeights, MorphAttributes};
use bevy::prelude::*;
use bevy_raypick::{PickBackfaces, RaypickCamera, RaypickSettings};

use crate::poses::spawn_skinned;
use crate::shapes::*;
use crate::stage::Stage;

const RIGHT: Vec3 = vec3(3.0, 0.0, 0.0);

/// An app's own way to disable an entity.
#[derive(Component, Default)]
struct Pooled;

fn while_disabled<D: Component + Default>(stage: &mut Stage, entity: Entity, change: impl FnOnce(&mut Stage)) {
    stage.set(entity, D::default());
    stage.settle();
    change(stage);
    stage.settle();
    stage.unset::<D>(entity);
}

fn assert_changes_are_followed<D: Component + Default>(mut stage: Stage) {
    type Change = fn(&mut Stage, Entity, &Handle<Mesh>, Mesh);
    // Each change with whether the entity is then hit where it was, and to the right.
    let changes: [(&str, Change, [bool; 2]); 6] = [
        ("nothing", |_, _, _, _| {}, [true, false]),
        ("asset", |stage, _, handle, moved| stage.replace(handle, moved), [false, true]),
        (
            "handle",
            |stage, entity, _, moved| {
                let moved = stage.add(moved);
                stage.set(entity, Mesh3d(moved));
            },
            [false, true],
        ),
        ("transform", |stage, entity, _, _| stage.set(entity, GlobalTransform::from_translation(RIGHT)), [false, true]),
        ("component", |stage, entity, _, _| stage.unset::<Pickable>(entity), [true, false]),
        ("settings", |stage, _, _, _| stage.world().resource_mut::<RaypickSettings>().set_changed(), [true, false]),
    ];
    for usage in USAGES {
        for (case, change, expected) in changes {
            let handle = stage.add(square(usage));
            let entity = stage.world().spawn((Mesh3d(handle.clone()), Pickable::default())).id();
            assert_eq!(stage.hover(Vec3::ZERO), [entity], "{case}, {usage:?}");
            while_disabled::<D>(&mut stage, entity, |stage| {
                assert_eq!(stage.hovered(), [], "{case}, {usage:?}");
                change(stage, entity, &handle, square(usage).translated_by(RIGHT));
            });
            assert_eq!([Vec3::ZERO, RIGHT].map(|point| stage.hover(point) == [entity]), expected, "{case}, {usage:?}");
            stage.world().despawn(entity);
        }
    }
}

#[test]
fn changes_to_a_disabled_entity_are_followed() {
    assert_changes_are_followed::<Disabled>(Stage::new());
}

#[test]
fn an_apps_own_disabling_component_counts_too() {
    let register = |app: &mut App| app.world_mut().register_disabling_component::<Pooled>();
    assert_changes_are_followed::<Pooled>(Stage::with(DefaultPlugins.build(), register));
}

#[test]
fn markers_added_to_a_disabled_entity_are_followed() {
    let mut stage = Stage::new();
    stage.world().resource_mut::<RaypickSettings>().require_markers = true;
    stage.set(stage.camera, RaypickCamera);
    let entity = stage.spawn(square(SHARED).rotated_by(Quat::from_rotation_y(3.0)), Vec3::ZERO);
    assert_eq!(stage.hover(Vec3::ZERO), []);
    while_disabled::<Disabled>(&mut stage, entity, |stage| stage.set(entity, (Pickable::default(), PickBackfaces)));
    assert_eq!(stage.hover(Vec3::ZERO), [entity]);
    while_disabled::<Disabled>(&mut stage, entity, |stage| stage.unset::<PickBackfaces>(entity));
    assert_eq!(stage.hover(Vec3::ZERO), []);
}

#[test]
fn joints_that_move_while_their_mesh_is_disabled_are_followed() {
    let mut stage = Stage::new();
    let mesh = stage.add(skinned(square(SHARED)));
    let (entity, [_, top]) = spawn_skinned(&mut stage, mesh, Vec3::ZERO);
    assert_eq!(stage.hover(Vec3::ZERO), [entity]);
    while_disabled::<Disabled>(&mut stage, entity, |stage| stage.set(top, Transform::from_xyz(3.0, 0.5, 0.0)));
    assert_eq!(stage.hover(vec3(2.7, 0.4, 0.0)), [entity]);
}

#[test]
fn a_disabled_joint_stays_where_it_was() {
    let mut stage = Stage::new();
    let mesh = stage.add(skinned(square(SHARED)));
    let (entity, [bottom, top]) = spawn_skinned(&mut stage, mesh, RIGHT);
    assert_eq!(stage.hover(RIGHT), [entity]);
    let near_top = RIGHT + Vec3::Y * 0.4;
    while_disabled::<Disabled>(&mut stage, top, |stage| {
        stage.set(bottom, Transform::from_xyz(3.0, -1.5, 0.0));
        assert_eq!(stage.hover(near_top), [entity]);
    });
    assert_eq!(stage.hover(near_top), [entity]);
}

#[test]
fn weights_that_change_while_their_owner_is_disabled_are_followed() {
    let mut stage = Stage::new();
    let target = vec![MorphAttributes::new(RIGHT, Vec3::ZERO, Vec3::ZERO); 4];
    let entity = stage.spawn(square(SHARED).with_morph_targets(target), Vec3::ZERO);
    let owner = stage.world().spawn(MorphWeights::new(vec![0.0], None).unwrap()).id();
    stage.set(entity, (MeshMorphWeights::Reference(owner), NoFrustumCulling));
    assert_eq!(stage.hover(Vec3::ZERO), [entity]);
    while_disabled::<Disabled>(&mut stage, owner, |stage| {
        stage.world().get_mut::<MorphWeights>(owner).unwrap().weights_mut()[0] = 1.0;
    });
    assert_eq!(stage.hover(RIGHT), [entity]);
}
