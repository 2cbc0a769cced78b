//! Devices with shrunken limits, full queues and small budgets still give the right answers.

use fastrand::Rng;
use glam::{DVec3, Vec3};
use raypick::wgpu31::wgpu;
use raypick::{
    AllHits, AnyHitBatch, Closest, CpuPicker, Drawn, Filter, GpuOptions, Mesh, Nearest, NearestBatch, Object, Overlap,
    Part, Plane, Query, Radius, Ray, Scene, Select, SelectMode, Snap, Strategy, Stress, Sweep, Topology,
};

use crate::agreement::Trial;
use crate::support::Picker;
use crate::support::compare::{assert_hit, assert_same_hit};
use crate::support::gpu::{self, Gpu};
use crate::support::random::{World, point};
use crate::support::shapes::{Triangles, add, add_square, down, placed};
use crate::support::views::perspective;

const SMALL_BINDING: u64 = 256 << 10;

fn with_small_bindings() -> Option<Gpu> {
    Gpu::open(wgpu::Limits { max_storage_buffer_binding_size: SMALL_BINDING, ..Default::default() })
}

/// The tree with the device's best reduction, and the flat kernel.
fn both_strategies(gpu: &Gpu) -> [Picker; 2] {
    [Strategy::Tree, Strategy::Flat].map(|s| Picker::gpu(gpu, format!("gpu, {s:?}"), GpuOptions::new().strategy(s)))
}

/// For scenes too heavy for the reference. Both pickers decide with the same rules, so they agree to the last bit.
#[track_caller]
fn assert_as_on_cpu<Q: Query>(picker: &mut Picker, scene: &Scene, queries: &[Q]) {
    let mut cpu = CpuPicker::new();
    for (found, query) in picker.pick_each(scene, queries).into_iter().zip(queries) {
        let is_same = found == cpu.pick(scene, query.clone()).unwrap().value;
        assert!(is_same, "{picker} differs from the CPU picker on {:.900}", format!("{query:?}"));
    }
}

/// Every kind of query, aimed through [`perspective`]. Regions reach `half` pixels to each side of the middle.
fn assert_every_query_as_on_cpu(picker: &mut Picker, scene: &Scene, half: f64) {
    let (camera, rng) = (perspective(), &mut Rng::with_seed(1));
    let cursors: Vec<_> = (0..2000).map(|_| point(rng).truncate() * 45.0 + 100.0).collect();
    let rays: Vec<Ray> = cursors.iter().map(|&cursor| camera.ray(cursor).unwrap()).collect();
    let (few_cursors, few_rays) = (cursors[..8].iter().copied(), rays[..24].iter().copied());
    assert_as_on_cpu(picker, scene, &few_rays.clone().map(Nearest::new).collect::<Vec<_>>());
    assert_as_on_cpu(picker, scene, &few_rays.map(AllHits::new).collect::<Vec<_>>());
    assert_as_on_cpu(picker, scene, &[NearestBatch::new(&rays[..])]);
    assert_as_on_cpu(picker, scene, &[AnyHitBatch::new(&rays[..])]);
    assert_as_on_cpu(
        picker,
        scene,
        &few_cursors.clone().map(|at| Radius::new(&camera, at, 2).unwrap()).collect::<Vec<_>>(),
    );
    assert_as_on_cpu(
        picker,
        scene,
        &few_cursors.clone().map(|at| Drawn::new(&camera, at).unwrap()).collect::<Vec<_>>(),
    );
    let closest = Closest::new(rays[0].origin()).unwrap();
    let spot = CpuPicker::new().pick(scene, closest.clone()).unwrap().value.unwrap();
    assert_as_on_cpu(picker, scene, &[closest]);
    assert_as_on_cpu(picker, scene, &[Overlap::sphere(spot.position, 0.2).unwrap().with_primitives(true)]);
    assert_as_on_cpu(picker, scene, &[Sweep::new(rays[0], 0.05).unwrap()]);
    assert_as_on_cpu(picker, scene, &few_cursors.map(|at| Snap::new(&camera, at, 2).unwrap()).collect::<Vec<_>>());
    let rect = Select::rect(&camera, [100.3 - half; 2], [100.1 + half; 2]).unwrap();
    let lasso = Select::lasso(&camera, (0..5).map(|_| point(rng).truncate() * half + 100.0)).unwrap();
    for region in [rect, lasso] {
        let modes =
            [SelectMode::Touching, SelectMode::Inside, SelectMode::Visible].map(|mode| region.clone().mode(mode));
        assert_as_on_cpu(picker, scene, &modes);
        assert_as_on_cpu(picker, scene, &[region.with_primitives(true)]);
    }
}

/// One mesh of 90,000 triangles in 900 parts.
fn large_mesh() -> Scene {
    let parts = (0..900).map(|part| Part::new(100 * part..100 * part + 100, part.into()));
    let mut scene = Scene::new();
    add(&mut scene, Triangles::ball(150).builder().parts(parts).build().unwrap(), |ball| {
        ball.translation([0.0, 0.0, -2.5])
    });
    scene
}

fn many_objects() -> Scene {
    let (rng, mut scene) = (&mut Rng::with_seed(2), Scene::new());
    let cube = scene.add_mesh(Triangles::cube().mesh());
    for _ in 0..12_000 {
        let place = point(rng) * 5.0 - DVec3::Z * 15.0;
        scene.add_object(Object::new(cube).transform(placed([0.05; 3], place.into()))).unwrap();
    }
    scene
}

#[test]
fn every_query_agrees_with_the_reference_across_pages() {
    let Some(gpu) = with_small_bindings() else { return };
    let mut world = World::new(3, 60);
    let (large, size, centre) = (Triangles::grid(70).mesh(), world.size, world.centre);
    assert!(large.memory() as u64 > SMALL_BINDING);
    add(&mut world.scene, large, |floor| floor.transform(placed([6.0 * size; 3], centre.into())));
    // With no boxes, the flat kernel reports every primitive in a region, which is more than such a binding holds.
    let trees = gpu.variants().into_iter().filter(|(name, _)| name.contains("Tree"));
    let mut pickers: Vec<Picker> = trees.map(|(name, options)| Picker::gpu(&gpu, name, options)).collect();
    Trial::new(3, &world, &mut pickers).check_every_query();
}

#[test]
fn a_large_mesh_and_many_objects_are_paged() {
    let Some(gpu) = with_small_bindings() else { return };
    let [mut tree, mut flat] = both_strategies(&gpu);
    let rays = (0..12).map(|i| perspective().ray([70.3 + 5.0 * f64::from(i), 101.7]).unwrap());
    for scene in [large_mesh(), many_objects()] {
        let before = tree.stats().bytes_uploaded;
        assert_every_query_as_on_cpu(&mut tree, &scene, 3.0);
        assert!(tree.stats().bytes_uploaded - before > 4 * SMALL_BINDING);
        assert_as_on_cpu(&mut flat, &scene, &rays.clone().map(Nearest::new).collect::<Vec<_>>());
    }
}

#[test]
fn lone_queries_are_right_across_pages() {
    let Some(gpu) = with_small_bindings() else { return };
    let (mut scene, mut picker) = (many_objects(), Picker::one_at_a_time(&gpu));
    add(&mut scene, Triangles::ball(70).mesh(), |ball| ball.transform(placed([3.0; 3], [0.0, 0.0, -20.0])));
    let dots = (0..400).map(|i| Vec3::new((i % 20) as f32 * 0.3 - 3.0, (i / 20) as f32 * 0.3 - 3.0, -19.0));
    add(&mut scene, Mesh::builder(Topology::Points, dots.collect::<Vec<_>>()).build().unwrap(), |dots| dots);
    let (camera, rng) = (perspective(), &mut Rng::with_seed(5));
    let cursors: Vec<_> = (0..60).map(|_| point(rng).truncate() * 25.0 + 100.0).collect();
    let rays: Vec<Ray> = cursors.iter().map(|&cursor| camera.ray(cursor).unwrap()).collect();
    assert_as_on_cpu(&mut picker, &scene, &rays.iter().copied().map(Nearest::new).collect::<Vec<_>>());
    assert_as_on_cpu(&mut picker, &scene, &rays.iter().copied().map(AllHits::new).collect::<Vec<_>>());
    let radii: Vec<_> = cursors.iter().map(|&cursor| Radius::new(&camera, cursor, 1).unwrap()).collect();
    assert_as_on_cpu(&mut picker, &scene, &radii);

    // Only a relay gets by with fewer dispatches than a cone, whose passes stay apart across pages.
    let mut dispatches = |pick: &dyn Fn(&mut Picker)| {
        let before = picker.stats().dispatches;
        pick(&mut picker);
        picker.stats().dispatches - before
    };
    let of_ray = dispatches(&|picker| _ = picker.pick(&scene, Nearest::new(rays[0])));
    let of_cone = dispatches(&|picker| _ = picker.pick(&scene, Radius::new(&camera, [1.0, 1.0], 1).unwrap()));
    assert!(8 < of_ray && of_ray < of_cone, "{of_ray} dispatches for a ray, and {of_cone} for a cone");
}

#[test]
fn a_large_cloud_is_paged() {
    let Some(gpu) = with_small_bindings() else { return };
    let (rng, mut scene) = (&mut Rng::with_seed(3), Scene::new());
    let cloud: Vec<Vec3> = (0..100_000).map(|_| point(rng).as_vec3() * 5.0 - Vec3::Z * 15.0).collect();
    add(&mut scene, Mesh::builder(Topology::Points, cloud).build().unwrap(), |cloud| cloud);
    assert_every_query_as_on_cpu(&mut Picker::gpu(&gpu, "gpu", GpuOptions::new()), &scene, 2.0);
}

#[test]
fn a_lasso_with_a_long_border_fits_small_bindings() {
    let Some(gpu) = with_small_bindings() else { return };
    let (scene, mut picker) = (large_mesh(), Picker::gpu(&gpu, "gpu", GpuOptions::new()));
    let comb = (0..60).map(|tooth| [55.0 + 1.5 * f64::from(tooth), [50.0, 150.0][tooth as usize % 2]]);
    let query = Select::lasso(&perspective(), comb).unwrap().with_primitives(true);
    assert_as_on_cpu(&mut picker, &scene, &[query]);
    assert_as_on_cpu(&mut picker, &scene, &[Nearest::new(perspective().ray([90.3, 95.1]).unwrap())]);
}

#[test]
fn a_few_workgroups_a_dispatch_are_enough() {
    let limits = wgpu::Limits { max_compute_workgroups_per_dimension: 3, ..Default::default() };
    let Some(gpu) = Gpu::open(limits) else { return };
    let mut pickers = both_strategies(&gpu);
    // The flat kernel has a thread for every few primitives, so a small scene already splits each of its passes.
    Trial::new(4, &World::new(4, 40), &mut pickers[1..]).check_every_query();
    Trial::new(4, &World::new(4, 300), &mut pickers[..1]).check_every_query();
    assert_every_query_as_on_cpu(&mut pickers[0], &large_mesh(), 30.0);
    assert_every_query_as_on_cpu(&mut pickers[0], &many_objects(), 30.0);
}

/// With this many sections and objects, a relay's threads outlast the loops that Mesa 22 allows.
#[test]
fn a_relay_that_the_driver_cuts_short_is_run_another_way() {
    let Some(gpu) = gpu::shared() else { return };
    let mut scene = Scene::new();
    let square = scene.add_mesh(Triangles::square().mesh());
    for level in 0..33_000 {
        scene.add_object(Object::new(square).translation([0.0, 0.0, -f64::from(level) / 1024.0])).unwrap();
    }
    let cut = |filter: Filter, i: u32| filter.section(Plane::new([0.0, 0.0, -1.0, -f64::from(i) - 0.3]).unwrap());
    let filter = (0..32).fold(Filter::new(), cut);
    let queries: Vec<_> =
        (0..12).map(|i| Nearest::new(down(0.05 * f64::from(i), 0.33)).filter(filter.clone())).collect();
    assert!(CpuPicker::new().pick(&scene, queries[0].clone()).unwrap().value.is_some_and(|hit| hit.distance > 36.0));
    // Options that no other test has keep this picker, which turns cautious, to itself.
    let mut picker = Picker::gpu(gpu, "gpu", GpuOptions::new().queue_capacity(12));
    assert_as_on_cpu(&mut picker, &scene, &queries);
    assert!(picker.stats().retries > 0);

    // Those retries may be for full queues. Here nothing overflows, and on any driver the relay's loops end early.
    let cut = ["stride_test_primitives(id, id);", "params.two = 1u;"];
    let mut picker = gpu.picker(GpuOptions::new().stress(Stress { shader_patch: Some(cut), ..Stress::default() }));
    let mut scene = Scene::new();
    let square = add_square(&mut scene, 0.0);
    for _ in 0..2 {
        assert_hit("cut", picker.pick_blocking(&scene, Nearest::new(down(0.2, 0.3))).unwrap().value, square, 5.0);
        assert_eq!(picker.stats().retries, 1);
    }
}

/// Slanted triangles whose boxes all hold the line x = y = 0, which misses them, above a square that it hits.
fn thicket(count: u32) -> (Scene, raypick::ObjectId) {
    let blade = |i: u32| {
        let z = i as f32 / count as f32;
        [Vec3::new(-1.0, 1.5, z), Vec3::new(1.5, -1.0, z), Vec3::new(1.5, 1.5, z + 1.0)]
    };
    let mut scene = Scene::new();
    let blades = Mesh::builder(Topology::Triangles, (0..count).flat_map(blade).collect::<Vec<Vec3>>());
    add(&mut scene, blades.build().unwrap(), |blades| blades);
    let floor = add_square(&mut scene, -1.0);
    (scene, floor)
}

#[test]
fn a_full_queue_grows_and_the_pick_runs_again() {
    let Some(gpu) = gpu::shared() else { return };
    let (scene, floor) = thicket(50_000);
    for (name, options) in gpu.variants().into_iter().filter(|(name, _)| name.contains("Tree")) {
        let mut picker = gpu.picker(options);
        let mut pick = || (picker.pick_blocking(&scene, Nearest::new(down(0.0, 0.1))).unwrap(), picker.stats().retries);
        let ((first, retries), (second, retries_after)) = (pick(), pick());
        assert_hit(&name, first.value, floor, 6.0);
        assert_eq!(second.value, first.value, "{name}");
        assert!(retries > 0, "{name}: no queue overflowed");
        assert_eq!(retries_after, retries, "{name}: the queues shrank again at once");
    }
}

#[test]
fn queries_that_overflow_a_small_binding_together_are_still_answered() {
    let Some(gpu) = with_small_bindings() else { return };
    let (scene, floor) = thicket(8000);
    let mut picker = Picker::gpu(&gpu, "gpu", GpuOptions::new());
    let queries: Vec<_> = (0..64).map(|i| Nearest::new(down(0.001 * f64::from(i), 0.1))).collect();
    for hit in picker.pick_each(&scene, &queries) {
        assert_hit(&picker, hit, floor, 6.0);
    }
    assert!(picker.stats().retries > 0);
}

#[test]
fn a_ray_whose_walk_is_too_long_for_one_thread_is_finished_another_way() {
    let Some(gpu) = gpu::shared() else { return };
    let (scene, floor) = thicket(200_000);
    let rays = [down(0.0, 0.1), down(9.0, 9.0), down(1.0, 1.0), down(-0.9, 0.1), down(-1.0, 1.2)];
    let mut picker = Picker::gpu(gpu, "gpu", GpuOptions::new());
    let hits = picker.pick(&scene, NearestBatch::new(rays));
    assert_hit(&picker, hits.get(0), floor, 6.0);
    for (found, expected) in
        hits.iter().zip(raypick::reference::pick(&scene, NearestBatch::new(rays)).unwrap().value.iter())
    {
        assert_same_hit(&picker, found, expected, 1e-9);
    }
    assert_eq!(picker.pick(&scene, AnyHitBatch::new(rays)), [true, false, true, true, false]);
}

#[test]
fn a_batch_is_spread_over_encodes_by_its_budget() {
    let Some(gpu) = gpu::shared() else { return };
    let (mut world, rng) = (World::new(0, 40), &mut Rng::with_seed(5));
    let query = NearestBatch::new((0..1000).map(|_| world.ray(rng)).collect::<Vec<Ray>>());
    let expected = raypick::reference::pick(&world.scene, query.clone()).unwrap();

    let mut picker = gpu.picker(GpuOptions::new().ray_budget(128));
    let (mut ticket, mut frames) = (picker.request(query).unwrap(), 0);
    while ticket.is_pending() {
        gpu.frame(&mut picker, &world.scene).unwrap();
        // An edit that no ray can see still makes a new revision.
        world.scene.add_mesh(Triangles::square().mesh());
        frames += 1;
    }
    let answer = ticket.try_take().unwrap().unwrap();
    assert!(frames >= 8, "1,000 rays took {frames} encodes");
    assert_eq!(answer.first_revision, expected.revision);
    assert!(answer.revision >= answer.first_revision + 7, "{} to {}", answer.first_revision, answer.revision);
    for (found, expected) in answer.value.iter().zip(expected.value.iter()) {
        assert_same_hit("gpu", found, expected, world.tolerance(expected));
    }
}

#[test]
fn a_visible_selection_is_spread_over_encodes_too() {
    let Some(gpu) = gpu::shared() else { return };
    let mut picker = Picker::gpu(gpu, "gpu", GpuOptions::new().ray_budget(97));
    let query = Select::rect(&perspective(), [80.0, 90.0], [120.0, 110.0]).unwrap().mode(SelectMode::Visible);
    assert_as_on_cpu(&mut picker, &many_objects(), &[query]);
}
