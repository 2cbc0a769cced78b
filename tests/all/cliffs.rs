//! Scenes that are unkind to trees: their work is counted, and their answers are checked.

use std::f32::consts::TAU;

use fastrand::Rng;
use glam::{DVec3, Quat, Vec2, Vec3};
use raypick::{AllHits, Nearest, NearestBatch, Object, Ray, Scene, Select, Snap, reference};

use crate::support::random::{point, rotation};
use crate::support::shapes::{Triangles, add, placed};
use crate::support::{counting_pickers, pickers};
use crate::work::{camera, nearest, rays, scatter, scene_of, tests};

fn triangle(corners: [Vec3; 3]) -> Triangles {
    Triangles { positions: corners.into(), indices: vec![0, 1, 2] }
}

fn terrain(cells: u32, slivers: usize) -> Triangles {
    let rng = &mut Rng::with_seed(1);
    let hills = Triangles::grid(cells).map(|at| at.with_z(0.05 * (7.0 * at.x).sin() * (7.0 * at.y).sin()));
    let sliver = |_| {
        let [from, to] = [(); 2].map(|()| point(rng).as_vec3() * Vec3::new(1.0, 1.0, 0.1) + 0.15 * Vec3::Z);
        triangle([from, to, to + 4e-3])
    };
    [hills].into_iter().chain((0..slivers).map(sliver)).collect()
}

fn pipes(count: usize) -> Triangles {
    let rng = &mut Rng::with_seed(2);
    let pipe = Triangles::sheet(32, 1, |u, v| (Vec2::from_angle(TAU * u.fract()) * 0.004).extend(v - 0.5));
    let place = |_| {
        let (turn, centre) = (rotation(rng).as_quat(), point(rng).as_vec3());
        pipe.clone().map(|at| turn * at + centre)
    };
    (0..count).map(place).collect()
}

fn fan(count: u32) -> Triangles {
    let tilt = Quat::from_rotation_arc(Vec3::Z, Vec3::ONE.normalize());
    let rim = |step: u32| tilt * Vec2::from_angle(TAU * (step % count) as f32 / count as f32).extend(0.0);
    (0..count).map(|step| triangle([Vec3::ZERO, rim(step), rim(step + 1)])).collect()
}

/// A mesh whose vertices have been set keeps its triangles whole.
fn with_whole_triangles(triangles: &Triangles) -> Scene {
    let mut scene = scene_of(triangles.mesh());
    let mesh = scene.objects().next().unwrap().mesh();
    scene.set_positions(mesh, &triangles.positions).unwrap();
    scene
}

#[test]
fn long_slivers_over_a_terrain_cost_at_most_four_times_the_tests() {
    let scenes = [0, 500].map(|slivers| scene_of(terrain(350, slivers).mesh()));
    for mut picker in counting_pickers() {
        let [bare, strung] = [0, 1].map(|scene| tests(&mut picker, &scenes[scene], &nearest(64)));
        assert!(strung <= 4 * bare, "{picker}: {strung} tests, and {bare} with no slivers");
    }
}

#[test]
fn slanted_pipes_and_fans_cost_less_than_their_whole_boxes_would() {
    for triangles in [pipes(500), fan(10_000)] {
        let scenes = [scene_of(triangles.mesh()), with_whole_triangles(&triangles)];
        for mut picker in counting_pickers() {
            let [cut, whole] = [0, 1].map(|scene| tests(&mut picker, &scenes[scene], &nearest(64)));
            assert!(4 * cut <= 3 * whole, "{picker}: {cut} tests, and {whole} with whole boxes");
        }
    }
}

#[test]
fn a_long_triangle_counts_once_and_nowhere_goes_missing() {
    for mut triangles in [terrain(60, 30), pipes(6), fan(1000)] {
        // One that is skipped, with a box of air.
        triangles = [triangles, triangle([-Vec3::ONE, Vec3::ZERO, Vec3::ONE])].into_iter().collect();
        let (scene, rng) = (scene_of(triangles.mesh()), &mut Rng::with_seed(3));
        assert_eq!(triangles.mesh().skipped(), 1);
        assert!(scene.memory() > with_whole_triangles(&triangles).memory(), "no triangle was cut");

        let corners: Vec<_> = triangles.corners().collect();
        let aim = |index: usize| {
            let ([a, b, c], along) = (corners[corners.len() - 2 - index % 30].map(|at| at.as_dvec3()), rng.f64());
            let target = a.lerp(b.midpoint(c), along);
            let origin = target + point(rng) * 3.0;
            Ray::new(origin, target - origin).unwrap()
        };
        let all: Vec<_> = (0..200).map(aim).map(AllHits::new).collect();
        let region = |_| {
            let [from, to] = [(); 2].map(|()| point(rng).truncate() * 450.0 + 500.0);
            Select::rect(&camera(), from, to).unwrap().with_primitives(true)
        };
        let regions: Vec<_> = (0..8).map(region).collect();
        let snap = |_| Snap::new(&camera(), point(rng).truncate() * 300.0 + 500.0, 12).unwrap();
        let snaps: Vec<_> = (0..24).map(snap).collect();
        for mut picker in pickers() {
            for (query, found) in all.iter().zip(picker.pick_each(&scene, &all)) {
                let expected = reference::pick(&scene, query.clone()).unwrap().value;
                let indices =
                    [found, expected].map(|all| Vec::from_iter(all.hits.iter().map(|hit| hit.primitive.index())));
                assert!(indices[0] == indices[1] && !indices[0].is_empty(), "{picker}: {indices:?} for {query:?}");
            }
            for (query, found) in regions.iter().zip(picker.pick_each(&scene, &regions)) {
                assert_eq!(found, reference::pick(&scene, query.clone()).unwrap().value, "{picker}");
            }
            for (query, found) in snaps.iter().zip(picker.pick_each(&scene, &snaps)) {
                let expected = reference::pick(&scene, query.clone()).unwrap().value;
                crate::support::compare::assert_same_hit(&picker, found, expected, 1e-9);
            }
        }
    }
}

#[test]
fn large_objects_among_small_ones_cost_little_more_than_each_kind_alone() {
    let rng = &mut Rng::with_seed(4);
    let centres: Vec<DVec3> = (0..60).map(|_| point(rng)).collect();
    let add_walls = |mut scene: Scene| {
        for (centre, wall) in centres.iter().zip(0..) {
            let scale = [0, 1, 2].map(|axis| if axis == wall % 3 { 0.001 } else { 0.5 });
            add(&mut scene, Triangles::cube().mesh(), |object| object.transform(placed(scale, (*centre).into())));
        }
        scene
    };
    let small = || scatter(Triangles::cube().mesh(), 20_000).0;
    let (scenes, queries) = ([small(), add_walls(Scene::new()), add_walls(small())], rays(64));
    let queries: Vec<_> = queries.into_iter().map(AllHits::new).collect();
    for mut picker in counting_pickers() {
        let [small, large, both] = [0, 1, 2].map(|scene| tests(&mut picker, &scenes[scene], &queries));
        assert!(10 * both <= 14 * (small + large), "{picker}: {both} tests, against {small} and {large}");
    }
}

#[test]
fn clusters_far_apart_cost_at_most_twice_the_tests_of_near_ones() {
    let with_gap = |gap: f64, arrives_later: bool, picker: &mut crate::support::Picker| {
        let (rng, mut scene) = (&mut Rng::with_seed(5), Scene::new());
        let (mesh, centres) =
            (scene.add_mesh(Triangles::cube().mesh()), [DVec3::ZERO, DVec3::new(gap, 0.0, -gap / 3.0)]);
        for centre in centres {
            for _ in 0..5000 {
                let transform = placed([1.0; 3], (centre + 40.0 * point(rng)).into());
                scene.add_object(Object::new(mesh).transform(transform)).unwrap();
            }
            if arrives_later {
                picker.pick(&scene, nearest(1).remove(0));
            }
        }
        let near = |centre: DVec3| {
            rays(64).into_iter().map(move |ray| Ray::new(centre + 40.0 * DVec3::from(ray.origin()), ray.direction()))
        };
        let rays: Vec<Ray> = centres.into_iter().flat_map(near).map(Result::unwrap).collect();
        let queries: Vec<_> = rays.iter().copied().map(Nearest::new).collect();
        for (query, found) in queries.iter().zip(picker.pick_each(&scene, &queries)).step_by(8) {
            let expected = reference::pick(&scene, query.clone()).unwrap().value;
            crate::support::compare::assert_same_hit(&picker, found, expected, 1e-6);
        }
        [tests(picker, &scene, &queries), tests(picker, &scene, &[NearestBatch::new(rays)])]
    };
    for mut picker in counting_pickers() {
        let near = with_gap(500.0, false, &mut picker);
        for (gap, arrives_later) in [(1e8, false), (1e8, true), (1e10, false)] {
            let far = with_gap(gap, arrives_later, &mut picker);
            assert!(far[0] <= 2 * near[0] && far[1] <= 2 * near[1], "{picker}: {far:?} tests at {gap}, and {near:?}");
        }
    }
}

#[cfg(all(feature = "wgpu-31", feature = "headless"))]
#[test]
fn every_query_agrees_in_a_cluster_far_from_most_objects() {
    use crate::agreement::Trial;
    let (mut world, rng) = (crate::support::random::World::new(4, 100), &mut Rng::with_seed(6));
    let (mesh, size) = (world.scene.add_mesh(Triangles::square().mesh()), world.size);
    for _ in 0..150 {
        let transform = placed([size; 3], (world.centre + size * (20.0 * point(rng) + 1e7)).into());
        world.scene.add_object(Object::new(mesh).transform(transform)).unwrap();
    }
    Trial::new(4, &world, &mut counting_pickers()).check_every_query();
}
