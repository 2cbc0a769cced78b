//! Decals and gizmos.

use fastrand::Rng;
use glam::{Mat4, Quat, Vec3};
use raypick::{AllHits, Nearest, NearestBatch, Radius, Ray, Scene, Select, SelectMode, Snap, Topology};

use crate::support::compare::{object_of, objects_of};
use crate::support::random::point;
use crate::support::shapes::{Triangles, add, add_square, down, unindexed};
use crate::support::{pickers_and_reference, views};

#[test]
fn a_decal_wins_all_over_a_tilted_wall() {
    let (mut scene, rng) = (Scene::new(), &mut Rng::with_seed(1));
    let wall =
        Mat4::from_rotation_translation(Quat::from_scaled_axis(Vec3::new(0.4, 0.7, 0.2)), Vec3::new(31.3, -7.7, 12.9));
    let decal = wall * Mat4::from_translation(Vec3::new(0.7, 0.3, 0.0)) * Mat4::from_rotation_z(0.5);
    add(&mut scene, Triangles::square().map(|at| at * 4.0).mesh(), |object| object.transform(wall));
    let id = add(&mut scene, Triangles::square().mesh(), |object| object.transform(decal).draw_order(1));
    let behind = decal * Mat4::from_translation(Vec3::new(0.0, 0.0, -1e-3));
    add(&mut scene, Triangles::square().mesh(), |object| object.transform(behind).draw_order(2));
    let ray = |_| {
        let [from, to] = [point(rng).as_vec3() * 3.0 + Vec3::Z * 5.0, point(rng).as_vec3().with_z(0.0) * 0.9]
            .map(|at| decal.transform_point3(at));
        Ray::new(from, to - from).unwrap()
    };
    let rays: Vec<Ray> = (0..200).map(ray).collect();
    for picker in &mut pickers_and_reference() {
        let singly = picker.pick_each(&scene, &Vec::from_iter(rays[..30].iter().copied().map(Nearest::new)));
        let batch = picker.pick(&scene, NearestBatch::new(&rays[..]));
        assert!(batch.iter().chain(singly).all(|hit| object_of(hit) == Some(id)), "{picker}");
        assert_eq!(picker.pick(&scene, AllHits::new(rays[0])).hits[0].target.object(), id, "{picker}");
    }
}

#[test]
fn a_gizmo_wins_from_behind_and_hides_what_is_before_it() {
    let (mut scene, camera) = (Scene::new(), views::orthographic());
    let walls: Vec<_> = (1..40).map(|layer| add_square(&mut scene, -f64::from(layer))).collect();
    add(&mut scene, unindexed(Topology::Points, &[[0.0, 0.0, -0.5]]), |object| object);
    let small = Triangles::square().map(|at| at * 0.4).mesh();
    let [near, far] =
        [-50.0, -60.0].map(|z| add(&mut scene, small.clone(), |object| object.translation([0.0, 0.0, z]).on_top(true)));
    let pickers = &mut pickers_and_reference();
    let mut check = |scene: &Scene, front| {
        for picker in pickers.iter_mut() {
            assert_eq!(object_of(picker.pick(scene, Nearest::new(down(0.1, 0.2)))), Some(front), "{picker}");
            assert_eq!(
                object_of(picker.pick(scene, NearestBatch::new([down(0.1, 0.2)])).get(0)),
                Some(front),
                "{picker}"
            );
            let middle = Select::rect(&camera, [98.0, 98.0], [102.0, 102.0]).unwrap().mode(SelectMode::Visible);
            assert_eq!(objects_of(&picker.pick(scene, middle)), [front], "{picker}");
            if front != walls[0] {
                assert_eq!(
                    object_of(picker.pick(scene, Radius::new(&camera, [100.5, 100.0], 2).unwrap())),
                    Some(front),
                    "{picker}"
                );
                assert_eq!(
                    object_of(picker.pick(scene, Snap::new(&camera, [105.0, 105.0], 2).unwrap())),
                    Some(front),
                    "{picker}"
                );
            }
        }
    };
    check(&scene, near);
    scene.set_draw_order(far, 1).unwrap();
    check(&scene, far);
    [near, far].into_iter().for_each(|id| scene.set_on_top(id, false).unwrap());
    check(&scene, walls[0]);
}
