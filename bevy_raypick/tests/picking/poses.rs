//! Skins and morph targets.

use bevy::camera::visibility::NoFrustumCulling;
use bevy::mesh::morph::{MeshMorphWeights, MorphAttributes};
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::prelude::*;

use crate::shapes::*;
use crate::stage::Stage;

/// Spawns a skinned square whose joints rest at the middles of its bottom and top edges.
pub fn spawn_skinned(stage: &mut Stage, mesh: Handle<Mesh>, at: Vec3) -> (Entity, [Entity; 2]) {
    let rests = [Vec3::Y * -0.5, Vec3::Y * 0.5];
    let joints = rests.map(|rest| stage.world().spawn(Transform::from_translation(at + rest)).id());
    let inverses = SkinnedMeshInverseBindposes::from(rests.map(|rest| Mat4::from_translation(-rest)).to_vec());
    let skin = SkinnedMesh { inverse_bindposes: stage.world().add_asset(inverses), joints: joints.to_vec() };
    (stage.world().spawn((Mesh3d(mesh), skin, NoFrustumCulling)).id(), joints)
}

/// Adds one target that moves the whole mesh right, and one that moves it up.
fn with_targets(mesh: Mesh) -> Mesh {
    let shifts = [Vec3::X, Vec3::Y].map(|shift| [MorphAttributes::new(shift, Vec3::ONE, Vec3::ONE); 4]);
    mesh.with_morph_targets(shifts.concat())
}

#[test]
fn a_skinned_mesh_is_picked_as_posed() {
    let mut stage = Stage::new();
    for (usage, cells) in [(SHARED, 1), (RENDER_ONLY, 1), (SHARED, 70), (RENDER_ONLY, 70)] {
        let mesh = stage.add(skinned(grid(cells, usage)));
        let (entity, [_, top]) = spawn_skinned(&mut stage, mesh.clone(), Vec3::ZERO);
        let (twin, _) = spawn_skinned(&mut stage, mesh, Vec3::X * -3.0);
        // Bevy draws a skinned mesh where its joints are, whatever its own transform says.
        stage.set(entity, Transform::from_xyz(0.0, -2.0, 0.0));
        let (upright, leaning) = (vec3(0.0, 0.4, 0.0), vec3(2.7, 0.4, 0.0));
        assert_eq!(stage.hover(upright), [entity], "{usage:?}, {cells} cells");
        assert_eq!(stage.hover(leaning), [], "{usage:?}, {cells} cells");

        stage.set(top, Transform::from_xyz(3.0, 0.5, 0.0));
        stage.settle();
        assert_eq!(stage.hovered(), [entity], "{usage:?}, {cells} cells");
        assert!(stage.hits()[0].1.position.unwrap().abs_diff_eq(leaning, 1e-4), "{usage:?}, {cells} cells");
        assert_eq!(stage.hover(upright), [], "{usage:?}, {cells} cells");
        assert_eq!(stage.hover(vec3(-3.0, 0.4, 0.0)), [twin], "{usage:?}, {cells} cells");
        stage.world().despawn(entity);
        stage.world().despawn(twin);
    }
}

#[test]
fn new_bind_poses_are_followed() {
    let mut stage = Stage::new();
    let mesh = stage.add(skinned(square(SHARED)));
    let (entity, _) = spawn_skinned(&mut stage, mesh, Vec3::ZERO);
    assert_eq!(stage.hover(Vec3::X * 2.0), []);
    let handle = stage.world().get::<SkinnedMesh>(entity).unwrap().inverse_bindposes.clone();
    let shifted = SkinnedMeshInverseBindposes::from(vec![Mat4::from_translation(Vec3::X * 2.0); 2]);
    stage.world().resource_mut::<Assets<_>>().insert(&handle, shifted).unwrap();
    assert_eq!(stage.hover(Vec3::X * 2.0), [entity]);
}

#[test]
fn a_mirrored_character_keeps_its_front() {
    let mut stage = Stage::new();
    let mesh = stage.add(skinned(square(SHARED)));
    let (entity, [bottom, top]) = spawn_skinned(&mut stage, mesh, Vec3::X);
    let mirror = (Transform::from_scale(vec3(-1.0, 1.0, 1.0)), Visibility::default());
    stage.world().spawn(mirror).add_children(&[entity, bottom, top]);
    assert_eq!(stage.hover(Vec3::X), []);
    assert_eq!(stage.hover(-Vec3::X), [entity]);
    assert!(stage.hits()[0].1.normal.unwrap().abs_diff_eq(Vec3::Z, 1e-6));
}

#[test]
fn morph_targets_are_applied() {
    let mut stage = Stage::new();
    for usage in USAGES {
        let entity = stage.spawn(with_targets(square(usage)), Vec3::Z);
        stage.set(entity, (MeshMorphWeights::Value { weights: vec![2.0, 0.0] }, NoFrustumCulling));
        assert_eq!(stage.hover(Vec3::Z), [], "{usage:?}");
        assert_eq!(stage.hover(vec3(2.0, 0.0, 1.0)), [entity], "{usage:?}");

        let owner = stage.world().spawn(MorphWeights::new(vec![0.0, 2.0], None).unwrap()).id();
        stage.set(entity, MeshMorphWeights::Reference(owner));
        assert_eq!(stage.hover(vec3(0.0, 2.0, 1.0)), [entity], "{usage:?}");
        stage.world().get_mut::<MorphWeights>(owner).unwrap().weights_mut()[0] = -2.0;
        assert_eq!(stage.hover(vec3(0.0, 2.0, 1.0)), [], "{usage:?}");
        assert_eq!(stage.hover(vec3(-2.0, 2.0, 1.0)), [entity], "{usage:?}");

        stage.unset::<MeshMorphWeights>(entity);
        assert_eq!(stage.hover(Vec3::Z), [entity], "{usage:?}");
        stage.world().despawn(entity);
    }
}

#[test]
fn morph_targets_come_before_joints() {
    let mut stage = Stage::new();
    let mesh = stage.add(with_targets(skinned(square(RENDER_ONLY))));
    let (entity, [bottom, top]) = spawn_skinned(&mut stage, mesh, Vec3::ZERO);
    stage.set(entity, MeshMorphWeights::Value { weights: vec![2.0, 0.0] });
    let quarter_turn = Transform::from_rotation(Quat::from_rotation_z(std::f32::consts::FRAC_PI_2));
    stage.world().spawn(quarter_turn).add_children(&[bottom, top]);
    assert_eq!(stage.hover(Vec3::X * 2.0), []);
    assert_eq!(stage.hover(Vec3::Y * 2.0), [entity]);
}
