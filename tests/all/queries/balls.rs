//! Closest points, sweeps and overlaps.

use glam::{DMat3, DMat4, DVec3, Vec3};
use raypick::{Closest, ClosestBatch, Filter, Mesh, Overlap, Part, Plane, Ray, Scene, Selection, Sweep, Target};

use super::{add_line, add_panel, add_point, expect, expect_at, expect_object};
use crate::support::compare::{assert_near, object_of, objects_of};
use crate::support::shapes::{Triangles, add, down, placed};
use crate::support::{assert_invalid, pickers_and_reference};

fn to(point: [f64; 3]) -> Closest {
    Closest::new(point).unwrap()
}

#[track_caller]
fn assert_length(found: f64, right: f64) {
    assert!((found - right).abs() < 1e-6, "{found} is not {right}");
}

#[test]
fn the_closest_point_lies_on_a_face_an_edge_or_a_corner() {
    let mut scene = Scene::new();
    let cube = add(&mut scene, Triangles::cube().mesh(), |cube| cube);
    let cases = [
        ([0.25, 0.5, 4.0], [0.25, 0.5, 1.0], 3.0, true),
        ([4.0, 0.5, 5.0], [1.0, 0.5, 1.0], 5.0, true),
        ([2.0, 3.0, -3.0], [1.0, 1.0, -1.0], 3.0, true),
        ([0.1, 0.75, 0.2], [0.1, 1.0, 0.2], 0.25, false),
        ([0.3, 0.2, 1.0], [0.3, 0.2, 1.0], 0.0, true),
    ];
    for (from, position, distance, front_face) in cases {
        for hit in expect_at(&scene, to(from), cube, position) {
            assert_length(hit.distance, distance);
            assert_eq!(hit.front_face, front_face);
        }
    }
    expect_object(&scene, to([0.0, 0.0, 4.0]).within(3), cube);
    expect_object(&scene, to([0.0, 0.0, 4.0]).within(2.999), None);
    expect_object(&Scene::new(), to([0.0; 3]), None);
}

#[test]
fn distances_are_the_worlds_under_any_transform() {
    let shear = DMat4::from_mat3(DMat3::from_cols(DVec3::X, DVec3::new(1.0, 1.0, 0.0), DVec3::Z));
    // In each cube's own space, another face or another point is the closest.
    let cases = [
        (placed([10.0, 1.0, 1.0], [0.0; 3]), [8.0, 0.0, 0.5], [8.0, 0.0, 1.0]),
        (placed([-10.0, 1.0, 1.0], [0.0; 3]), [8.0, 0.0, 0.5], [8.0, 0.0, 1.0]),
        (placed([1.0, 0.0, 1.0], [0.0; 3]), [0.25, -3.0, 0.5], [0.25, 0.0, 0.5]),
        (shear, [2.0, -1.0, 0.5], [1.0, 0.0, 0.5]),
    ];
    for ((transform, from, position), far) in cases.into_iter().flat_map(|case| [(case, 0.0), (case, 1e7)]) {
        let (mut scene, shift) = (Scene::new(), DVec3::new(far, -far, far));
        let cube = add(&mut scene, Triangles::cube().mesh(), |cube| {
            cube.transform(DMat4::from_translation(shift) * transform)
        });
        let (from, position) = (shift + DVec3::from(from), shift + DVec3::from(position));
        let gap = from.distance(position);
        expect_at(&scene, to(from.into()), cube, position.into())
            .iter()
            .for_each(|hit| assert_length(hit.distance, gap));
        let sweep = Sweep::new(Ray::new(from, position - from).unwrap(), 0.125).unwrap();
        expect_at(&scene, sweep, cube, position.into()).iter().for_each(|hit| assert_length(hit.distance, gap - 0.125));
        for (radius, objects) in [(gap + 1e-6, vec![cube]), (gap - 1e-6, vec![])] {
            expect(&scene, Overlap::sphere(from, radius).unwrap(), |found| objects_of(&found), objects);
        }
    }
}

#[test]
fn a_sphere_is_met_round_stretched_cut_and_from_inside() {
    let mut scene = Scene::new();
    let ball = add(&mut scene, Mesh::sphere(1.0).unwrap(), |ball| ball.transform(placed([2.0; 3], [0.0; 3])));
    let floor = Filter::new().section(Plane::new([0.0, 0.0, -1.0, 0.0]).unwrap());
    let from_inside = Sweep::new(Ray::new([0.0, 0.0, 0.5], [0.0, 0.0, -1.0]).unwrap(), 0.5).unwrap();
    for mut picker in pickers_and_reference() {
        scene.set_transform(ball, placed([2.0; 3], [0.0; 3])).unwrap();
        assert_length(picker.pick(&scene, to([0.0, 3.0, 4.0])).unwrap().distance, 3.0);
        assert_length(picker.pick(&scene, to([5.0, 0.0, 4.0]).filter(floor.clone())).unwrap().distance, 5.0);
        assert_length(picker.pick(&scene, Sweep::new(down(0.0, 1.5), 0.5).unwrap()).unwrap().distance, 3.0);
        assert_length(picker.pick(&scene, from_inside.clone()).unwrap().distance, 2.0);
        assert_eq!(picker.pick(&scene, Overlap::sphere([0.1, 0.0, 0.0], 1.8).unwrap()).targets, []);
        scene.set_transform(ball, placed([4.0, 2.0, 1.0], [0.0; 3])).unwrap();
        assert_length(picker.pick(&scene, to([7.0, 0.0, 0.0])).unwrap().distance, 3.0);
        assert_length(picker.pick(&scene, to([0.0, 0.0, 0.25])).unwrap().distance, 0.75);
        assert_length(picker.pick(&scene, Sweep::new(down(0.0, 0.0), 0.5).unwrap()).unwrap().distance, 3.5);
    }
}

#[test]
fn a_batch_answers_each_point_in_order() {
    let mut scene = Scene::new();
    let (panel, line) = (add_panel(&mut scene, 1.0, [0.0; 3]), add_line(&mut scene, [5.0, -1.0, 0.0], [5.0, 1.0, 0.0]));
    let points = (0..3000).map(|index| [[0.0, 0.5, 1.0], [4.0, 0.0, 0.0], [0.0, 9.0, 0.0]][index % 3]);
    let right = [Some(panel), Some(line), None].repeat(1000);
    expect(
        &scene,
        ClosestBatch::new(points).unwrap().within(2),
        |hits| Vec::from_iter(hits.iter().map(object_of)),
        right,
    );
    expect(&scene, ClosestBatch::new(Vec::<[f32; 3]>::new()).unwrap(), |hits| hits.len(), 0);
}

#[test]
fn a_sweep_stops_at_a_thin_post_a_line_and_a_point() {
    let mut scene = Scene::new();
    let floor = add_panel(&mut scene, 50.0, [0.0, 0.0, -20.0]);
    let post = add(&mut scene, Triangles::cube().mesh(), |post| post.transform(placed([1e-7, 1.0, 1e-7], [0.0; 3])));
    let line = add_line(&mut scene, [10.0, -1.0, 0.0], [10.0, 1.0, 0.0]);
    let point = add_point(&mut scene, [20.0, 0.25, 0.0]);
    for (object, x) in [(post, 0.0), (line, 10.0), (point, 20.0)] {
        for hit in expect_at(&scene, Sweep::new(down(x + 0.3, 0.25), 0.5).unwrap(), object, [x, 0.25, 0.0]) {
            assert_length(hit.distance, 4.6);
            assert_near("the normal", hit.normal, [0.6, 0.0, 0.8]);
        }
        expect_at(&scene, Sweep::new(down(x + 0.501, 0.25), 0.5).unwrap(), floor, [x + 0.501, 0.25, -20.0]);
    }
    let short = |z: f64| Sweep::new(Ray::between([5.0, 0.0, 5.0], [5.0, 0.0, z]).unwrap(), 0.5).unwrap();
    expect_object(&scene, short(-19.499), None);
    expect_object(&scene, short(-19.5), floor);
}

#[test]
fn no_sweep_passes_a_shared_edge_or_vertex() {
    let (ball, mut scene) = (Triangles::ball(5), Scene::new());
    let turned = DMat4::from_rotation_translation(glam::DQuat::from_rotation_y(0.7), DVec3::new(1e7, 3.0, -1e7));
    let closed = add(&mut scene, ball.mesh(), |object| object.transform(turned));
    let transform = DMat4::from_cols_array(&scene.object(closed).unwrap().transform());
    let aims = ball.corners().flat_map(|[a, b, _]| [a.as_dvec3(), a.as_dvec3().midpoint(b.as_dvec3())]);
    let rays = aims.map(|aim| Ray::new(turned.w_axis.truncate(), transform.transform_vector3(aim)).unwrap());
    let sweeps: Vec<Sweep> = rays
        .zip([0.0, 1e-12, 0.01].into_iter().cycle())
        .map(|(ray, radius)| Sweep::new(ray, radius).unwrap())
        .collect();
    for mut picker in pickers_and_reference() {
        assert_eq!(picker.pick_each(&scene, &sweeps).iter().position(Option::is_none), None, "{picker}");
    }
}

#[test]
fn a_sweep_that_starts_in_contact_goes_nowhere_and_gives_the_closest_point() {
    let mut scene = Scene::new();
    add_panel(&mut scene, 1.0, [0.0, 0.0, -0.4]);
    let nearer = add_panel(&mut scene, 1.0, [0.0, 0.0, 0.2]);
    for direction in [[0.0, 0.0, -1.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]] {
        let sweep = Sweep::new(Ray::new([0.3, 0.1, 0.0], direction).unwrap(), 0.5).unwrap();
        for hit in expect_at(&scene, sweep, nearer, [0.3, 0.1, 0.2]) {
            assert_eq!((hit.distance, hit.front_face), (0.0, false));
            assert_near("the normal", hit.normal, [0.0, 0.0, -1.0]);
        }
    }
}

#[test]
fn balls_heed_sections_sides_and_the_callers_test() {
    let mut scene = Scene::new();
    let (upper, lower) = (add_panel(&mut scene, 4.0, [0.0, 0.0, 1.0]), add_panel(&mut scene, 4.0, [0.0, 0.0, -3.0]));
    let from = || to([0.5, 0.25, 0.0]);
    expect_at(
        &scene,
        from().filter(Filter::new().section(Plane::new([1.0, 0.0, 0.0, -2.0]).unwrap())),
        upper,
        [2.0, 0.25, 1.0],
    );
    expect_object(&scene, from().filter(Filter::new().cull_back_faces(true)), lower);
    expect_object(&scene, from().filter(Filter::new().ignore([upper])), lower);
    expect_object(&scene, from().filter(Filter::new().accept(|hit| hit.position[2] < 0.0)), lower);
    // The rim of a hole is found to within a sixteenth of a triangle's sides.
    for mut picker in pickers_and_reference() {
        let hit = picker.pick(&scene, from().filter(Filter::new().accept(|hit| hit.position[0] > 1.9))).unwrap();
        assert!(hit.target == upper.into() && (1.9..2.5).contains(&hit.position[0]), "{picker}: {hit:?}");
    }
}

#[test]
fn an_overlap_lists_primitives_and_vertices_for_each_part() {
    let mut scene = Scene::new();
    let mesh = Triangles::grid(2).map(|corner| corner + Vec3::Z).builder().parts([Part::new(0..2, 7)]).build().unwrap();
    let grid = Target::from(add(&mut scene, mesh, |grid| grid));
    let lists = |found: Selection| {
        Vec::from_iter(found.targets.into_iter().map(|one| (one.target, one.primitives, one.vertices)))
    };
    let brush =
        |radius: f64| Overlap::sphere([0.0, -1.0, 1.3], radius).unwrap().with_primitives(true).with_vertices(true);
    expect(&scene, brush(0.29), lists, vec![]);
    expect(&scene, brush(0.5), lists, vec![(grid, vec![2, 3], vec![1]), (grid.with_part(0), vec![0], vec![1])]);
    let small = Overlap::sphere([0.7, 0.2, 1.0], 0.1).unwrap();
    expect(&scene, small.clone().with_primitives(true).with_vertices(true), lists, vec![(grid, vec![6], vec![])]);
    expect(&scene, small, lists, vec![(grid, vec![], vec![])]);
}

#[test]
fn a_box_overlaps_what_passes_through_it_and_nothing_that_only_encloses_it() {
    let mut scene = Scene::new();
    let cube = add(&mut scene, Triangles::cube().mesh(), |cube| cube);
    let found = |selection: Selection| objects_of(&selection);
    expect(&scene, Overlap::aabb([-0.9; 3], [0.9; 3]).unwrap(), found, vec![]);
    expect(&scene, Overlap::aabb([0.3, 0.1, 1.0], [0.2, 0.0, 7.3]).unwrap(), found, vec![cube]);
    expect(&scene, Overlap::aabb([-1e30; 3], [1e30; 3]).unwrap(), found, vec![cube]);
    // A plank that lies across the cube's edge, a hundredth off it and then a hundredth into it.
    for (gap, objects) in [(0.01, vec![]), (-0.01, vec![cube])] {
        let plank =
            DMat4::from_rotation_z(45f64.to_radians()) * DMat4::from_translation(DVec3::X * (2f64.sqrt() + 0.5 + gap));
        expect(&scene, Overlap::cuboid(plank, [0.5, 9.0, 0.1]).unwrap(), found, objects);
    }
}

#[test]
fn a_box_that_is_open_on_some_sides_keeps_its_other_walls() {
    let mut scene = Scene::new();
    let (low, high) = (add_panel(&mut scene, 1.0, [0.0, 0.0, 0.499]), add_panel(&mut scene, 1.0, [0.0, 0.0, 0.501]));
    let found = |selection: Selection| objects_of(&selection);
    for far in [1e6, 1e10, 1e15, 1e30] {
        let aabb = |from: [f64; 3], to: [f64; 3]| Overlap::aabb(from, to).unwrap();
        expect(&scene, aabb([-far, -far, 0.5], [far; 3]), found, vec![high]);
        expect(&scene, aabb([far / 9.0, 0.5, 0.5], [-far; 3]).with_vertices(true), found, vec![low]);
        expect(&scene, aabb([-5.0, -5.0, 0.499], [far, 5.0, 0.5]), found, vec![low]);
        expect(&scene, aabb([1.001, -5.0, -5.0], [far; 3]), found, vec![]);
        expect(&scene, aabb([1.0, 1.0, 0.499], [far; 3]), found, vec![low, high]);
    }
}

#[test]
fn a_bad_radius_or_point_is_refused() {
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        assert_invalid(Sweep::new(down(0.0, 0.0), bad), "radius");
        assert_invalid(Overlap::sphere([0.0; 3], bad), "radius");
        assert_invalid(Overlap::cuboid(DMat4::IDENTITY, [1.0, bad, 1.0]), "box");
        for mut picker in pickers_and_reference() {
            assert_invalid(picker.try_pick(&Scene::new(), to([0.0; 3]).within(bad)), "radius");
        }
    }
    assert_invalid(Closest::new([0.0, f64::NAN, 0.0]), "point");
    assert_invalid(ClosestBatch::new([[0.0; 3], [1e31, 0.0, 0.0]]), "point");
    assert_invalid(Overlap::cuboid(placed([1.0, 0.0, 1.0], [0.0; 3]), [1.0; 3]), "box");
}
