//! The nearest hit, all hits, and batches.

use glam::{DMat4, DVec3};
use raypick::{AllHits, AnyHitBatch, Filter, Hits, Mesh, Nearest, NearestBatch, Object, Part, Ray, Scene};

use super::{add_line, add_point, expect, expect_at, expect_object};
use crate::support::compare::{assert_near, object_of};
use crate::support::shapes::{Triangles, add, add_square, down, placed};

fn distances(found: Hits) -> (Vec<f64>, bool) {
    (found.hits.iter().map(|hit| (hit.distance * 1e9).round() / 1e9).collect(), found.truncated)
}

#[test]
fn a_hit_says_what_was_hit_and_where() {
    let mut scene = Scene::new();
    let mesh = scene.add_mesh(Triangles::square().builder().parts([Part::new(1..2, 77)]).build().unwrap());
    let object =
        scene.add_object(Object::new(mesh).transform(placed([2.0; 3], [1.0, 0.0, 3.0])).tag(u64::MAX)).unwrap();
    let from_behind = Ray::new([0.0, 1.0, -4.0], [0.0, 0.0, 9.0]).unwrap();
    for hit in expect_at(&scene, Nearest::new(from_behind), object, [0.0, 1.0, 3.0]) {
        assert_eq!((hit.tag, hit.mesh, hit.target.part(), hit.part_tag), (u64::MAX, mesh, Some(0), Some(77)));
        assert_eq!((hit.primitive.index(), hit.distance, hit.front_face, hit.snap), (1, 7.0, false, None));
        assert_near("local position", hit.local_position, [-0.5, 0.5, 0.0]);
        assert_near("normal", hit.normal, [0.0, 0.0, 1.0]);
        assert_near("barycentrics", hit.primitive.barycentrics().unwrap(), [0.25, 0.25, 0.5]);
    }
}

#[test]
fn ties_go_to_the_least_object_and_then_the_least_primitive() {
    let mut scene = Scene::new();
    let turned = |angle: f64| DMat4::from_rotation_z(angle) * DMat4::from_scale(DVec3::splat(1.0 + angle));
    let squares =
        [0.0, 0.3, 1.1, 2.9].map(|angle| add(&mut scene, Triangles::grid(4).mesh(), |o| o.transform(turned(angle))));
    for origin in [[0.0, 0.0, 5.0], [3.1, -2.7, 0.9], [-1e5, 3e4, 7e4]] {
        let ray = Ray::new(origin, -DVec3::from(origin)).unwrap();
        let choice = |hit: Option<raypick::Hit>| hit.map(|hit| (hit.target.object(), hit.primitive.index()));
        expect(&scene, Nearest::new(ray), choice, Some((squares[0], 10)));
        expect(&scene, NearestBatch::new([ray]), |hits| choice(hits.get(0)), Some((squares[0], 10)));
        let objects = |found: Hits| found.hits.iter().map(|hit| hit.target.object()).collect::<Vec<_>>();
        expect(&scene, AllHits::new(ray), objects, squares.to_vec());
    }
}

#[test]
fn a_ray_leaves_the_surface_that_it_starts_on_and_reaches_the_one_that_it_ends_on() {
    let mut scene = Scene::new();
    let [_, _, below] = [5.0, 6.0, 0.0].map(|z| add_square(&mut scene, z));
    let to = |z: f64| Ray::between([0.1, 0.2, 5.0], [0.7, -0.3, z]).unwrap();
    expect_object(&scene, Nearest::new(to(0.0)), below);
    expect_object(&scene, Nearest::new(to(1e-9)), None);
    expect(&scene, AnyHitBatch::new([to(0.0), to(1e-9), to(-0.1)]), |blocked| blocked, vec![true, false, true]);
    let objects = |hits: raypick::BatchHits| hits.iter().map(object_of).collect::<Vec<_>>();
    expect(&scene, NearestBatch::new([to(0.0), to(1e-9)]), objects, vec![Some(below), None]);
}

#[test]
fn of_layers_too_close_for_f32_to_order_the_nearest_wins() {
    let mut scene = Scene::new();
    let layers = [3, 0, 5, 8, 1, 7].map(|step| add_square(&mut scene, 1e-10 * f64::from(step)));
    let slanted = Ray::new([0.3, 0.1, 1.0], [0.1, -0.2, -1.0]).unwrap();
    expect_at(&scene, Nearest::new(slanted), layers[3], [0.4, -0.1, 0.0]);
}

#[test]
fn a_batch_that_is_read_late_describes_the_scene_as_it_was() {
    let (mut scene, mut picker, square) = (Scene::new(), raypick::CpuPicker::new(), Triangles::square());
    let mesh = scene.add_mesh(square.mesh());
    let object = scene.add_object(Object::new(mesh).tag(5)).unwrap();
    let expected = picker.pick(&scene, Nearest::new(down(0.5, 0.1))).unwrap().value;
    let batch = picker.pick(&scene, NearestBatch::new([down(0.5, 0.1), down(3.0, 0.0)])).unwrap().value;
    scene.set_positions(mesh, square.map(|corner| corner + 9.0).positions).unwrap();
    scene.remove_object(object).unwrap();
    picker.update(&scene);
    assert!(expected.is_some());
    assert_eq!(batch.iter().collect::<Vec<_>>(), [expected, None]);
}

#[test]
fn rays_meet_no_lines_no_points_and_no_triangle_edge_on() {
    let mut scene = Scene::new();
    add_point(&mut scene, [0.0; 3]);
    add_line(&mut scene, [-1.0, 0.0, 1.0], [1.0, 0.0, 1.0]);
    add(&mut scene, Triangles::square().map(|p| glam::Vec3::new(p.x, 0.0, p.y)).mesh(), |edge_on| edge_on);
    expect_object(&scene, Nearest::new(down(0.0, 0.0)), None);
    expect(&scene, AnyHitBatch::new([down(0.0, 0.0)]), |blocked| blocked, vec![false]);
}

#[test]
fn a_sphere_is_exact_from_outside_from_inside_and_when_stretched() {
    let mut scene = Scene::new();
    let ball = add(&mut scene, Mesh::sphere(5.0).unwrap(), |ball| ball.transform(placed([2.0, 1.0, 1.0], [0.0; 3])));
    for hit in expect_at(&scene, Nearest::new(down(6.0, 0.0)), ball, [6.0, 0.0, 4.0]) {
        assert_near("normal", hit.normal, DVec3::new(1.5, 0.0, 4.0).normalize());
        assert!(hit.front_face);
    }
    expect(&scene, AllHits::new(down(6.0, 0.0)), distances, (vec![1.0, 9.0], false));

    let from_inside = Nearest::new(Ray::new([0.0; 3], [0.0, 1.0, 0.0]).unwrap());
    assert!(expect_at(&scene, from_inside.clone(), ball, [0.0, 5.0, 0.0]).iter().all(|hit| !hit.front_face));
    expect_object(&scene, from_inside.filter(Filter::new().cull_back_faces(true)), None);
}

#[test]
fn a_flattened_object_is_picked() {
    for mesh in [Triangles::cube().mesh(), Mesh::sphere(1.0).unwrap()] {
        let mut scene = Scene::new();
        let flat = add(&mut scene, mesh, |flat| flat.transform(placed([1.0, 1.0, 0.0], [0.0, 0.0, 2.0])));
        let query = Nearest::new(down(0.2, 0.3)).filter(Filter::new().cull_back_faces(true));
        for hit in expect_at(&scene, query, flat, [0.2, 0.3, 2.0]) {
            assert_near("normal", hit.normal, [0.0, 0.0, 1.0]);
        }
        expect(&scene, AnyHitBatch::new([down(0.2, 0.3), down(1.1, 0.0)]), |blocked| blocked, vec![true, false]);
    }
}

#[test]
fn all_hits_keeps_the_nearest_and_says_when_it_cuts() {
    let mut scene = Scene::new();
    for z in [-4.0, 2.0, -1.0] {
        add(&mut scene, Triangles::cube().mesh(), |cube| cube.translation([0.0, 0.0, z]));
    }
    let all = AllHits::new(down(0.2, 0.3));
    expect(&scene, all.clone().limit(6), distances, (vec![2.0, 4.0, 5.0, 7.0, 8.0, 10.0], false));
    expect(&scene, all.clone().limit(3), distances, (vec![2.0, 4.0, 5.0], true));
    expect(&scene, all.clone().limit(0), distances, (vec![], true));
    expect(&scene, all.clone().first_per_target(true).limit(3), distances, (vec![2.0, 5.0, 8.0], false));
    expect(&scene, all.first_per_target(true).limit(2), distances, (vec![2.0, 5.0], true));
}

#[test]
fn a_crossing_on_a_shared_vertex_counts_once_for_each_target() {
    let mut scene = Scene::new();
    let halves = Triangles::grid(2).builder().parts([Part::new(0..4, 1), Part::new(4..8, 2)]);
    add(&mut scene, halves.build().unwrap(), |object| object);
    let parts = |found: Hits| found.hits.iter().map(|hit| hit.part_tag).collect::<Vec<_>>();
    expect(&scene, AllHits::new(down(0.0, 0.0)), parts, vec![Some(1), Some(2)]);
}

#[test]
fn all_hits_reaches_through_thousands_of_layers() {
    let mut scene = Scene::new();
    let layers = (0..5000).map(|layer| Triangles::square().map(|corner| corner.with_z(-layer as f32)));
    add(&mut scene, layers.collect::<Triangles>().mesh(), |stack| stack);
    let every_layer = (5..5005).map(f64::from).collect();
    expect(&scene, AllHits::new(down(0.2, 0.3)).limit(usize::MAX), distances, (every_layer, false));
}
