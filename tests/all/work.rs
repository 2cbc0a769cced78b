//! How much work a pick takes, counted and not timed.

use fastrand::Rng;
use glam::{DVec3, Vec3, Vec3Swizzles};
use raypick::{
    AllHits, Mesh, Nearest, NearestBatch, Object, ObjectId, Query, Radius, Ray, Scene, Select, Snap, Stats, Topology,
    Viewport,
};

use crate::support::random::{self, point};
use crate::support::shapes::{Triangles, add, placed};
use crate::support::views::Lens;
use crate::support::{Picker, counting_pickers};

/// The boxes and primitives that these queries test. Uploads and builds are over by then.
pub fn tests<Q: Query>(picker: &mut Picker, scene: &Scene, queries: &[Q]) -> u64 {
    let tested = |stats: Stats| stats.boxes_tested + stats.primitives_tested;
    picker.pick_each(scene, queries);
    let before = tested(picker.stats());
    picker.pick_each(scene, queries);
    let tests = tested(picker.stats()) - before;
    assert!(tests > 0, "{picker} counted nothing");
    tests
}

#[track_caller]
fn assert_scales<Q: Query>(scenes: &[Scene], queries: &[Q]) {
    for mut picker in counting_pickers() {
        let counts: Vec<u64> = scenes.iter().map(|scene| tests(&mut picker, scene, queries)).collect();
        assert!(
            counts.windows(2).all(|pair| pair[1] <= 3 * pair[0]),
            "{picker}: {counts:?} tests for {:?}",
            queries[0]
        );
    }
}

/// Rays into the cube [-1, 1]³.
pub fn rays(count: usize) -> Vec<Ray> {
    let rng = &mut Rng::with_seed(1);
    let ray = |_| {
        let origin = point(rng).normalize() * 4.0;
        Ray::new(origin, point(rng) * 0.6 - origin).unwrap()
    };
    (0..count).map(ray).collect()
}

pub fn nearest(count: usize) -> Vec<Nearest> {
    rays(count).into_iter().map(Nearest::new).collect()
}

/// Sees the cube [-1, 1]³ in 1,000 by 1,000 pixels.
pub fn camera() -> raypick::Camera {
    Lens::perspective(1.0, 0.1, 100.0, raypick::Depth::ZeroToOne).camera_at([0.0, 0.0, 2.2], Viewport::new(1000, 1000))
}

fn cursors() -> impl Iterator<Item = [f64; 2]> {
    (0..16).map(|i| [400.3 + 13.0 * f64::from(i), 590.7 - 11.0 * f64::from(i)])
}

pub fn scene_of(mesh: Mesh) -> Scene {
    let mut scene = Scene::new();
    add(&mut scene, mesh, |object| object);
    scene
}

/// Copies of a mesh that fill about a hundredth of the cube [-1, 1]³.
pub fn scatter(mesh: Mesh, count: usize) -> (Scene, Vec<ObjectId>) {
    let (rng, mut scene) = (&mut Rng::with_seed(2), Scene::new());
    let (mesh, size) = (scene.add_mesh(mesh), 0.25 / (count as f64).cbrt());
    let object = |_| scene.add_object(Object::new(mesh).transform(placed([size; 3], point(rng).into()))).unwrap();
    let objects = (0..count).map(object).collect();
    (scene, objects)
}

#[test]
fn ten_times_the_triangles_cost_at_most_three_times_the_tests() {
    let scenes = [22, 70, 222].map(|rings| scene_of(Triangles::ball(rings).mesh()));
    assert_scales(&scenes, &nearest(32));
    assert_scales(&scenes, &rays(32).into_iter().map(AllHits::new).collect::<Vec<_>>());
    assert_scales(&scenes, &[NearestBatch::new(rays(500))]);
    assert_scales(&scenes, &cursors().map(|cursor| Snap::new(&camera(), cursor, 5).unwrap()).collect::<Vec<_>>());
}

#[test]
fn ten_times_the_instances_cost_at_most_three_times_the_tests() {
    let scenes = [1000, 10_000, 100_000].map(|count| scatter(Triangles::ball(5).mesh(), count).0);
    assert_scales(&scenes, &nearest(64));
    assert_scales(&scenes, &[NearestBatch::new(rays(500))]);
}

#[test]
fn neighbouring_rays_of_a_batch_share_their_boxes() {
    let (scene, _) = scatter(Triangles::ball(16).mesh(), 2000);
    let pixel = |i: u32| camera().ray([372.0 + f64::from(i % 256), 500.0 + f64::from(i / 256)]).unwrap();
    let rays: Vec<Ray> = (0..2048).map(pixel).collect();
    let mut picker = Picker::cpu(false);
    let together = tests(&mut picker, &scene, &[NearestBatch::new(&rays[..])]);
    let alone = tests(&mut picker, &scene, &Vec::from_iter(rays.into_iter().map(Nearest::new)));
    assert!(3 * together <= 2 * alone, "{together} tests together, and {alone} alone");
}

/// Floors and walls of two triangles each, among small things of many.
fn storeys() -> Vec<Triangles> {
    let rng = &mut Rng::with_seed(6);
    let walls = (0..18).map(|i| {
        let turned = move |corner: Vec3| [corner.xyz(), corner.yzx(), corner.zxy()][i % 3];
        Triangles::square().map(|corner| turned(corner.with_z(0.4 * (i / 3) as f32 - 1.0)))
    });
    let things = (0..60).map(|_| point(rng).as_vec3()).map(|at| Triangles::ball(11).map(|corner| at + corner * 0.03));
    walls.chain(things).collect()
}

#[test]
fn an_uneven_mesh_costs_no_more_than_its_parts_do_as_objects() {
    let (mut apart, mut corners) = (Scene::new(), Vec::new());
    for part in storeys() {
        add(&mut apart, part.mesh(), |object| object);
        corners.extend(part.corners().flatten());
    }
    let merged = scene_of(Mesh::builder(Topology::Triangles, corners).build().unwrap());
    let queries: Vec<_> = rays(64).into_iter().map(AllHits::new).collect();
    for mut picker in counting_pickers() {
        let [apart, merged] = [&apart, &merged].map(|scene| tests(&mut picker, scene, &queries));
        assert!(merged <= apart, "{picker}: {merged} tests in one mesh, and {apart} in objects");
    }
}

#[test]
fn ten_times_the_points_cost_at_most_three_times_the_tests() {
    let rng = &mut Rng::with_seed(3);
    let scenes = [3000, 30_000, 300_000].map(|count| {
        let cloud: Vec<Vec3> = (0..count).map(|_| point(rng).normalize().as_vec3()).collect();
        scene_of(Mesh::builder(Topology::Points, cloud).build().unwrap())
    });
    assert_scales(&scenes, &cursors().map(|cursor| Radius::new(&camera(), cursor, 5).unwrap()).collect::<Vec<_>>());
}

#[cfg(all(feature = "wgpu-31", feature = "headless"))]
#[test]
fn a_lone_pick_takes_two_dispatches() {
    let Some(gpu) = crate::support::gpu::shared() else { return };
    let (scene, _) = scatter(Triangles::ball(22).mesh(), 1000);
    let mut picker = gpu.picker(raypick::GpuOptions::new());
    picker.pick_blocking(&scene, nearest(1).remove(0)).unwrap();
    for query in nearest(8) {
        let before = picker.stats().dispatches;
        picker.pick_blocking(&scene, query).unwrap();
        assert_eq!(picker.stats().dispatches - before, 2);
    }
}

#[test]
fn objects_wholly_in_a_region_need_no_triangle() {
    let (scene, objects) = scatter(Triangles::ball(16).mesh(), 2000);
    let quarter = Select::rect(&camera(), [0.0, 0.0], [500.0, 500.0]).unwrap();
    for mut picker in counting_pickers() {
        let before = picker.stats().primitives_tested;
        let selected = picker.pick(&scene, quarter.clone()).targets.len();
        let tested = picker.stats().primitives_tested - before;
        assert!(selected > objects.len() / 5 && tested < 64 * selected as u64, "{picker}: {tested} for {selected}");
    }
}

#[test]
fn the_tree_does_not_decay_as_objects_wander() {
    let (mut scene, objects) = scatter(Triangles::cube().mesh(), 1500);
    let (rng, mut pickers, queries) = (&mut Rng::with_seed(4), counting_pickers(), nearest(64));
    let fresh: Vec<u64> = pickers.iter_mut().map(|picker| tests(picker, &scene, &queries)).collect();
    let mut paths: Vec<[DVec3; 2]> = objects.iter().map(|_| [point(rng), point(rng) * 0.03]).collect();
    for frame in 1..=3000 {
        // Each object crosses the scene many times, bouncing off its walls.
        for (&object, [place, step]) in objects.iter().zip(&mut paths).skip(frame % 5).step_by(5) {
            *step = DVec3::select((*place + *step).abs().cmpgt(DVec3::ONE), -*step, *step);
            *place += *step;
            scene.set_translation(object, *place).unwrap();
        }
        for (picker, &fresh) in pickers.iter_mut().zip(&fresh) {
            if !picker.is_gpu() || frame % 10 == 0 {
                picker.pick(&scene, queries[0].clone());
            }
            if frame % 370 == 0 {
                let now = tests(picker, &scene, &queries);
                assert!(now <= 3 * fresh, "{picker}: {now} tests at frame {frame}, and {fresh} at first");
            }
        }
    }
}

#[test]
fn only_the_members_of_a_crowd_that_the_ray_comes_near_are_posed() {
    let (rng, mut scene) = (&mut Rng::with_seed(5), Scene::new());
    let figure = scene.add_mesh(random::rig(&Triangles::ball(8), 1.0).build().unwrap());
    let place = |i: u32| [f64::from(i % 30) * 10.0, f64::from(i / 30) * 10.0, 0.0];
    let crowd: Vec<_> =
        (0..900).map(|i| scene.add_object(Object::new(figure).translation(place(i))).unwrap()).collect();
    let query = Nearest::new(crate::support::shapes::down(50.0, 70.0));
    for mut picker in counting_pickers() {
        for _frame in 0..3 {
            crowd.iter().for_each(|&member| scene.set_pose(member, random::pose(rng, 0.3)).unwrap());
            let before = picker.stats().objects_posed;
            assert_eq!(picker.pick(&scene, query.clone()).map(|hit| hit.target.object()), Some(crowd[215]), "{picker}");
            assert_eq!(picker.stats().objects_posed - before, 1, "{picker}");
        }
    }
}
