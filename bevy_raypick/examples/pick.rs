//! Three meshes that light up under the pointer and turn when dragged: one of a million triangles, one that lives only
//! in the render world, and one that is skinned. A dot marks the hit.

use bevy::asset::RenderAssetUsages;
use bevy::camera::visibility::NoFrustumCulling;
use bevy::color::palettes::tailwind::{AMBER_400, RED_600, SKY_600};
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::mesh::VertexAttributeValues;
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::picking::pointer::PointerInteraction;
use bevy::prelude::*;
use bevy_raypick::{RaypickPlugin, TriangleHit};

fn main() -> AppExit {
    App::new()
        .add_plugins((DefaultPlugins, RaypickPlugin))
        .add_systems(Startup, (spawn_view, spawn_meshes))
        .add_systems(Update, (sway, mark_hit))
        .add_observer(paint::<Over>(AMBER_400))
        .add_observer(paint::<Out>(SKY_600))
        .add_observer(turn)
        .add_observer(report)
        .run()
}

#[derive(Component)]
struct Swaying;

#[derive(Component)]
struct Dot;

fn spawn_view(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((Camera3d::default(), Tonemapping::Reinhard, Transform::from_xyz(0.0, 0.0, 8.0)));
    commands.spawn((DirectionalLight::default(), Transform::default().looking_to(vec3(-1.0, -2.0, -3.0), Vec3::Y)));
    let material = MeshMaterial3d(assets.add(StandardMaterial::from_color(RED_600)));
    commands.spawn((Dot, Mesh3d(assets.add(Sphere::new(0.06).into())), material, Pickable::IGNORE));
}

fn spawn_meshes(mut commands: Commands, assets: Res<AssetServer>) {
    let shape = |name, mesh| {
        let material = assets.add(StandardMaterial::from_color(SKY_600));
        (Name::new(name), Mesh3d(assets.add(mesh)), MeshMaterial3d(material))
    };

    let torus = Torus::new(0.6, 1.3).mesh().major_resolution(1000).minor_resolution(500).build();
    let tilted = Transform::from_xyz(-3.3, 0.0, 0.0).with_rotation(Quat::from_rotation_x(1.0));
    commands.spawn((shape("the large torus", torus), tilted));

    let mut cone = Mesh::from(Cone { radius: 1.0, height: 2.2 });
    cone.asset_usage = RenderAssetUsages::RENDER_WORLD;
    commands.spawn(shape("the render-world-only cone", cone));

    let root = commands.spawn((shape("the skinned arm", arm()), Transform::from_xyz(3.0, 0.0, 0.0))).id();
    let elbow = commands.spawn((Swaying, Transform::default(), ChildOf(root))).id();
    let inverse_bindposes = assets.add(SkinnedMeshInverseBindposes::from(vec![Mat4::IDENTITY; 2]));
    commands.entity(root).insert((SkinnedMesh { inverse_bindposes, joints: vec![root, elbow] }, NoFrustumCulling));
}

/// A capsule whose lower half follows joint 0, and whose upper half follows joint 1.
fn arm() -> Mesh {
    let mesh = Capsule3d::new(0.35, 3.0).mesh().rings(24).build();
    let positions = mesh.attribute(Mesh::ATTRIBUTE_POSITION).and_then(|values| values.as_float3()).unwrap_or_default();
    let upper = positions.iter().map(|&[_, y, _]| (y + 0.5).clamp(0.0, 1.0));
    let weights: Vec<_> = upper.map(|upper| [1.0 - upper, upper, 0.0, 0.0]).collect();
    let joints = VertexAttributeValues::Uint16x4(vec![[0, 1, 0, 0]; weights.len()]);
    mesh.with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, joints)
        .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, weights)
}

fn sway(mut elbow: Single<&mut Transform, With<Swaying>>, time: Res<Time>) {
    elbow.rotation = Quat::from_rotation_z(time.elapsed_secs().sin());
}

fn mark_hit(pointers: Query<&PointerInteraction>, dot: Single<(&mut Transform, &mut Visibility), With<Dot>>) {
    let (mut transform, mut visibility) = dot.into_inner();
    let hits = pointers.iter().filter_map(PointerInteraction::get_nearest_hit);
    let position = hits.filter(|(_, hit)| hit.extra_as::<TriangleHit>().is_some()).find_map(|(_, hit)| hit.position);
    *visibility = if position.is_some() { Visibility::Visible } else { Visibility::Hidden };
    transform.translation = position.unwrap_or_default();
}

type Materials<'w, 's> = Query<'w, 's, &'static MeshMaterial3d<StandardMaterial>>;

fn paint<E: std::fmt::Debug + Clone + Reflect>(
    colour: Srgba,
) -> impl Fn(On<Pointer<E>>, Materials, ResMut<Assets<StandardMaterial>>) {
    move |event, handles, mut materials| {
        if let Some(mut material) = handles.get(event.entity).ok().and_then(|handle| materials.get_mut(handle)) {
            material.base_color = colour.into();
        }
    }
}

fn turn(drag: On<Pointer<Drag>>, mut transforms: Query<&mut Transform>) {
    if let Ok(mut transform) = transforms.get_mut(drag.entity) {
        transform.rotate_y(drag.delta.x * 0.01);
        transform.rotate_x(drag.delta.y * 0.01);
    }
}

fn report(click: On<Pointer<Click>>, names: Query<&Name>) {
    if let (Ok(name), Some(triangle)) = (names.get(click.entity), click.hit.extra_as::<TriangleHit>()) {
        info!("clicked triangle {} of {name}", triangle.index);
    }
}
