//! What marks cost, and that the trees' margins follow every edit.

use fastrand::Rng;
use glam::Vec3;
use raypick::{Depth, Marks, Mesh, Object, Scene, Size, Topology, Viewport, reference};

use super::at;
use crate::support::compare::object_of;
use crate::support::random::point;
use crate::support::shapes::{Triangles, add, placed, unindexed};
use crate::support::views::{self, Lens};
use crate::support::{Picker, counting_pickers, pickers};

/// Points in a slab, 3 pixels wide. With `huge`, each has a size of its own, and the last has that one.
fn cloud(count: usize, huge: Option<f32>) -> Scene {
    let (mut scene, rng) = (Scene::new(), &mut Rng::with_seed(5));
    let points: Vec<Vec3> =
        (0..count).map(|_| point(rng).as_vec3() * Vec3::new(6.0, 6.0, 0.1) - 10.0 * Vec3::Z).collect();
    let sizes = huge.map(|huge| (1..=count).map(move |number| if number == count { huge } else { 1.0 }));
    let builder =
        sizes.into_iter().fold(Mesh::builder(Topology::Points, points), |builder, sizes| builder.sizes(sizes));
    add(&mut scene, builder.build().unwrap(), |object| object.marks(Marks::round(Size::Pixels(3.0))));
    scene
}

fn tests_in(scene: &Scene, picker: &mut Picker) -> u64 {
    let (camera, before) = (views::perspective(), picker.stats());
    picker.pick_each(
        scene,
        &Vec::from_iter((0..40).map(|i| at(&camera, 60.0 + 2.0 * f64::from(i), 70.0 + 1.3 * f64::from(i)))),
    );
    let after = picker.stats();
    after.boxes_tested + after.primitives_tested - before.boxes_tested - before.primitives_tested
}

#[test]
fn ten_times_the_marks_or_one_huge_one_cost_few_more_tests() {
    let scenes = [cloud(20_000, None), cloud(200_000, None), cloud(20_000, Some(1.0)), cloud(20_000, Some(100.0))];
    for picker in &mut counting_pickers() {
        let [few, many, alike, with_huge] = scenes.each_ref().map(|scene| tests_in(scene, picker));
        assert!(many <= 3 * few && with_huge <= 3 * alike, "{picker}: {few}, {many}, {alike}, {with_huge}");
    }
}

#[test]
fn a_moving_camera_uploads_only_the_query() {
    let (scene, lens) = (cloud(20_000, Some(1.0)), Lens::perspective(1.0, 0.1, 100.0, Depth::ZeroToOne));
    for picker in counting_pickers().iter_mut().filter(|picker| picker.is_gpu()) {
        let bytes = [0.0, 1.0, 2.0].map(|x| {
            let before = picker.stats().bytes_uploaded;
            picker.pick(&scene, at(&lens.camera_at([x, 0.0, 0.0], Viewport::new(200, 200)), 100.0, 100.0));
            picker.stats().bytes_uploaded - before
        });
        assert!(bytes[1].max(bytes[2]) < 4096, "{picker}: {bytes:?}");
    }
}

#[test]
fn labels_are_found_through_every_edit() {
    let (mut scene, rng, camera) = (Scene::new(), &mut Rng::with_seed(2), views::orthographic());
    let [cube, dot] =
        [Triangles::cube().mesh(), unindexed(Topology::Points, &[[0.0; 3]])].map(|mesh| scene.add_mesh(mesh));
    let anywhere = |rng: &mut Rng| (point(rng) * 9.0 - 20.0 * glam::DVec3::Z).to_array();
    let add =
        |scene: &mut Scene, mesh, at| scene.add_object(Object::new(mesh).transform(placed([0.05; 3], at))).unwrap();
    let mut cubes: Vec<_> = (0..600).map(|_| add(&mut scene, cube, anywhere(rng))).collect();
    let (mut labels, pickers, mut found) = (Vec::new(), &mut pickers(), 0);
    for _ in 0..24 {
        for _ in 0..12 {
            scene.remove_object(cubes.swap_remove(rng.usize(..cubes.len()))).unwrap();
            cubes.push(add(&mut scene, cube, anywhere(rng)));
        }
        labels.push(add(&mut scene, dot, anywhere(rng)));
        let [resized, moved] = [(); 2].map(|()| labels[rng.usize(..labels.len())]);
        let size = if rng.bool() { Size::Pixels(60.0 * rng.f32()) } else { Size::World(6.0 * rng.f32()) };
        scene.set_marks(resized, Marks::square(size)).unwrap();
        scene.set_translation(moved, anywhere(rng)).unwrap();

        let queries = Vec::from_iter((0..30).map(|_| at(&camera, 200.0 * rng.f64(), 200.0 * rng.f64())));
        let truth = |query: &raypick::Drawn| object_of(reference::pick(&scene, query.clone()).unwrap().value);
        let expected = Vec::from_iter(queries.iter().map(truth));
        found += expected.iter().flatten().filter(|id| labels.contains(id)).count();
        for picker in pickers.iter_mut() {
            assert_eq!(
                Vec::from_iter(picker.pick_each(&scene, &queries).into_iter().map(object_of)),
                expected,
                "{picker}"
            );
        }
    }
    assert!(found > 30, "only {found} picks found a label");
}
