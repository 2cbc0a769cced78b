//! The system parameter.

use bevy::ecs::system::SystemState;
use bevy::prelude::*;
use bevy_raypick::{CastSettings, CastVisibility, PrimitiveHit, Raypick, SelectMode};

use crate::poses::spawn_skinned;
use crate::shapes::*;
use crate::stage::Stage;

fn ask<T>(stage: &mut Stage, question: impl FnOnce(&Raypick) -> Result<T>) -> T {
    let mut state = SystemState::<Raypick>::new(stage.world());
    question(&state.get_mut(stage.world()).unwrap()).unwrap()
}

fn down(x: f32) -> Ray3d {
    Ray3d::new(vec3(x, 0.25, 5.0), Dir3::NEG_Z)
}

fn under(stage: &mut Stage, x: f32, settings: CastSettings) -> Vec<Entity> {
    ask(stage, |raypick| raypick.cast_ray(down(x), &settings)).into_iter().map(|(entity, _)| entity).collect()
}

#[test]
fn a_hit_has_the_corners_that_its_barycentrics_weigh() {
    let mut stage = Stage::new();
    stage.spawn(square(SHARED), vec3(2.0, 0.0, -1.0));
    stage.frame();
    let usual = CastSettings::default();
    let (_, along) = ask(&mut stage, |raypick| raypick.cast_ray(down(2.1), &usual))[0];
    let (_, closest) = ask(&mut stage, |raypick| raypick.closest_point(down(2.1).origin, 9.0, &usual)).unwrap();
    for hit in [along, closest] {
        let (PrimitiveHit::Triangle(place), Some([a, b, c])) = (hit.primitive, hit.triangle) else { panic!("{hit:?}") };
        assert!((Mat3::from_cols(a, b, c) * place.barycentrics).abs_diff_eq(vec3(2.1, 0.25, -1.0), 1e-5), "{hit:?}");
    }
}

#[test]
fn a_ray_heeds_its_filter_its_early_exit_visibility_and_sides() {
    let mut stage = Stage::new();
    let [hidden, front, middle, back] = [0, 1, 2, 3].map(|i| stage.spawn(square(SHARED), Vec3::NEG_Z * i as f32));
    stage.set(hidden, Visibility::Hidden);
    stage.set(front, Pickable::IGNORE);
    let off_screen = stage.spawn(square(SHARED), Vec3::X * 90.0);
    stage.frame();
    let usual = CastSettings::default();
    assert_eq!(under(&mut stage, 0.1, usual), [front]);
    assert_eq!(under(&mut stage, 0.1, usual.with_filter(&|entity| entity != front)), [middle]);
    assert_eq!(under(&mut stage, 0.1, usual.with_early_exit_test(&|entity| entity == middle)), [front, middle]);
    assert_eq!(
        under(&mut stage, 0.1, usual.never_early_exit().with_visibility(CastVisibility::Any)),
        [hidden, front, middle, back]
    );
    assert_eq!(under(&mut stage, 90.0, usual), []);
    assert_eq!(under(&mut stage, 90.0, usual.with_visibility(CastVisibility::Visible)), [off_screen]);

    stage.set(front, Transform::from_rotation(Quat::from_rotation_y(3.0)));
    stage.world().despawn(middle);
    stage.frame();
    assert_eq!(under(&mut stage, 0.1, usual), [back]);
    let PrimitiveHit::Triangle(triangle) =
        ask(&mut stage, |raypick| raypick.cast_ray(down(0.1), &usual))[0].1.primitive
    else {
        panic!()
    };
    assert!(triangle.uv.unwrap().abs_diff_eq(vec2(0.6, 0.25), 1e-5) && triangle.smooth_normal == Some(Vec3::Z));
}

#[test]
fn a_cast_sees_a_large_mesh_at_once_and_follows_edits_and_poses() {
    let (mut stage, usual) = (Stage::new(), CastSettings::default());
    let mesh = stage.add(grid(100, SHARED));
    let large = stage.world().spawn(Mesh3d(mesh.clone())).id();
    let rigged = stage.add(skinned(square(SHARED)));
    let (character, joints) = spawn_skinned(&mut stage, rigged, Vec3::X * -3.0);
    stage.frame();
    assert_eq!((under(&mut stage, 0.4, usual), under(&mut stage, -3.0, usual)), (vec![large], vec![character]));
    stage.replace(&mesh, grid(100, SHARED).scaled_by(vec3(0.5, 1.0, 1.0)));
    joints.into_iter().for_each(|joint| stage.world().get_mut::<Transform>(joint).unwrap().translation.x = 3.0);
    stage.frame();
    let found = [0.4, 0.2, -3.0, 3.0].map(|x| under(&mut stage, x, usual));
    assert_eq!(found, [vec![], vec![large], vec![], vec![character]]);
}

#[test]
fn closest_points_sweeps_and_overlaps_meet_both_sides() {
    let (mut stage, usual) = (Stage::new(), CastSettings::default());
    let cube = stage.spawn(Cuboid::from_length(2.0).into(), Vec3::ZERO);
    let others: Vec<_> = (0..12).map(|i| stage.spawn(square(SHARED), vec3(3.0, 0.0, i as f32 * -0.25))).collect();
    stage.frame();
    let (entity, hit) =
        ask(&mut stage, |raypick| raypick.closest_point(vec3(0.75, 0.1, 0.2), f32::INFINITY, &usual)).unwrap();
    assert_eq!((entity, hit.point, hit.distance, hit.front_face), (cube, vec3(1.0, 0.1, 0.2), 0.25, false));
    assert_eq!(ask(&mut stage, |raypick| raypick.closest_point(Vec3::ZERO, 0.9, &usual)), None);
    let only_last = |entity| entity == others[11];
    let last =
        ask(&mut stage, |raypick| raypick.closest_point(vec3(3.0, 0.0, 1.0), 9.0, &usual.with_filter(&only_last)));
    assert_eq!(last.map(|(entity, hit)| (entity, hit.distance)), Some((others[11], 3.75)));

    let (entity, hit) = ask(&mut stage, |raypick| raypick.sweep(down(1.3), 0.5, 9.0, &usual)).unwrap();
    assert!(entity == cube && (hit.distance - 3.6).abs() < 1e-5 && hit.normal.abs_diff_eq(vec3(0.6, 0.0, 0.8), 1e-5));
    assert_eq!(ask(&mut stage, |raypick| raypick.sweep(down(1.3), 0.5, 3.5, &usual)), None);

    assert_eq!(ask(&mut stage, |raypick| raypick.overlap_sphere(vec3(3.0, 0.0, 0.1), 0.2, &usual)), [others[0]]);
    let beside = GlobalTransform::from_xyz(1.4, 0.0, 0.0);
    assert_eq!(ask(&mut stage, |raypick| raypick.overlap_cuboid(Cuboid::default(), &beside, &usual)), [cube]);
    assert!(ask(&mut stage, |raypick| Ok(raypick.overlap_sphere(Vec3::ZERO, -1.0, &usual).is_err())));
}

#[test]
fn boxes_and_lassos_select_through_a_camera() {
    let (mut stage, usual) = (Stage::new(), CastSettings::default());
    let viewport =
        bevy::camera::Viewport { physical_position: uvec2(200, 100), physical_size: uvec2(600, 400), ..default() };
    let camera = stage.camera;
    stage.world().get_mut::<Camera>(camera).unwrap().viewport = Some(viewport);
    let [front, behind, on_border, _] =
        [Vec3::ZERO, Vec3::NEG_Z, Vec3::X * 2.0, Vec3::X * 4.0].map(|at| stage.spawn(square(SHARED), at));
    stage.frame();
    let rect = Rect::from_corners(stage.pixel(vec3(-1.0, -1.0, 0.0)), stage.pixel(vec3(2.0, 1.0, 0.0)));
    let lasso = [rect.min, rect.min.with_x(rect.max.x), rect.max, rect.min.with_y(rect.max.y)];
    let cases = [
        (SelectMode::Touching, vec![front, behind, on_border]),
        (SelectMode::Inside, vec![front, behind]),
        (SelectMode::Visible, vec![front, on_border]),
    ];
    for (mode, mut right) in cases {
        right.sort();
        let boxed = ask(&mut stage, |raypick| raypick.select_rect(camera, rect, mode, &usual));
        for mut found in [boxed, ask(&mut stage, |raypick| raypick.select_lasso(camera, &lasso, mode, &usual))] {
            found.sort();
            assert_eq!(found, right, "{mode:?}");
        }
    }
    assert!(ask(&mut stage, |raypick| Ok(raypick.select_rect(front, rect, SelectMode::Inside, &usual).is_err())));
}
