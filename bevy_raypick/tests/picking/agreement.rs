//! Random scenes, held against Bevy's own ray cast.

use bevy::ecs::system::RunSystemOnce;
use bevy::prelude::*;

use crate::shapes::*;
use crate::stage::Stage;

/// On the meshes that stand in, for Bevy's ray cast, for the entity named.
#[derive(Component)]
struct CopyOf(Entity);

fn cast(In(ray): In<Ray3d>, mut ray_cast: MeshRayCast, copies: Query<&CopyOf>) -> Option<(Entity, f32)> {
    let filter = |entity| copies.contains(entity);
    let settings = MeshRayCastSettings::default().with_visibility(RayCastVisibility::Any).with_filter(&filter);
    ray_cast.cast_ray(ray, &settings).first().map(|(copy, hit)| (copies.get(*copy).unwrap().0, hit.distance))
}

fn random_transform(rng: &mut fastrand::Rng) -> Transform {
    let mut vector = || vec3(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0;
    let scale = vector();
    Transform {
        translation: vector() * 3.0,
        rotation: Quat::from_scaled_axis(vector() * 3.0),
        scale: scale + scale.signum() * 0.3,
    }
}

#[test]
fn both_pickers_agree_with_bevy_while_the_scene_changes() {
    let mut rng = fastrand::Rng::with_seed(8);
    let mut stage = Stage::new();
    let shapes: [Mesh; 3] = [Torus::default().into(), Cuboid::default().into(), Capsule3d::default().into()];
    let shapes = shapes.map(|shape| USAGES.map(|usage| Mesh3d(stage.add(kept(shape.clone(), usage)))));
    let mut pairs = Vec::new();
    let mut hit_count = 0;

    for round in 0..60 {
        while pairs.len() < 30 {
            let entity = stage.world().spawn_empty().id();
            pairs.push((entity, stage.world().spawn((CopyOf(entity), Visibility::Hidden)).id()));
        }
        for &(entity, copy) in &pairs {
            if stage.world().get::<Mesh3d>(entity).is_none() || rng.u8(..5) == 0 {
                let (shape, transform) = (&shapes[rng.usize(..3)], random_transform(&mut rng));
                stage.set(entity, (shape[rng.usize(..2)].clone(), transform));
                stage.set(copy, (shape[0].clone(), transform));
            }
        }
        let aim = random_transform(&mut rng).translation;
        stage.hover(aim);

        let view = stage.app.world().entity(stage.camera);
        let ray = view.get::<Camera>().unwrap().viewport_to_world(view.get().unwrap(), stage.pixel(aim)).unwrap();
        let expected = stage.world().run_system_once_with(cast, ray).unwrap();
        assert_eq!(stage.hovered(), Vec::from_iter(expected.map(|(entity, _)| entity)), "round {round}");
        if let Some((_, distance)) = expected {
            assert!((stage.hits()[0].1.depth - distance).abs() < 1e-3, "round {round}");
            hit_count += 1;
        }

        let (entity, copy) = pairs.swap_remove(rng.usize(..pairs.len()));
        stage.world().despawn(entity);
        stage.world().despawn(copy);
    }
    assert!((15..55).contains(&hit_count), "{hit_count} of 60 rays hit: too few of one outcome to show anything");
}
