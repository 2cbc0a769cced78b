//! What a real driver may do: leave any bits in a buffer, assume finite maths, run out of memory, or refuse a shader.
//!
//! The devices have wgpu's own error handler, which panics.

use glam::{DMat4, DVec3, Vec3};
use raypick::wgpu31::GpuPicker;
use raypick::{
    AllHits, BufferId, Error, Filter, GpuOptions, HostInstances, HostMesh, Hover, InstanceFormat, Mesh, Nearest,
    NearestBatch, Plane, Pose, Radius, Scene, Select, SelectMode, Snap, Stress, Topology,
};

use crate::agreement::Trial;
use crate::live::renderer::{Renderer, outcome};
use crate::support::compare::{assert_hit, objects_of};
use crate::support::gpu::{self, UNKIND};
use crate::support::random::World;
use crate::support::shapes::{Triangles, add, add_square, down, placed, unindexed};
use crate::support::views::perspective;
use crate::support::{Picker, pickers};

const FAR: f32 = 3.4e38;

fn unkind() -> GpuOptions {
    GpuOptions::new().stress(UNKIND)
}

fn limited(bytes: u64) -> GpuOptions {
    GpuOptions::new().stress(Stress { memory_limit: Some(bytes), ..Stress::default() })
}

fn patched(from: &'static str, to: &'static str) -> GpuOptions {
    GpuOptions::new().stress(Stress { shader_patch: Some([from, to]), ..Stress::default() })
}

#[test]
fn noise_in_the_buffers_changes_no_answer() {
    let Some(gpu) = gpu::shared() else { return };
    Trial::new(5, &World::new(5, 150), &mut [Picker::gpu(gpu, "gpu", unkind())]).check_every_query();
}

/// The test above could not fail unless a shader that reads an unwritten word really gets noise.
#[test]
fn noise_shows_a_word_that_was_never_written() {
    let Some(gpu) = gpu::shared() else { return };
    let mut scene = Scene::new();
    add(&mut scene, Triangles::grid(40).mesh(), |floor| floor);
    let queries: Vec<_> = (0..200).map(|i| Nearest::new(down(0.004 * f64::from(i), 0.33))).collect();
    let misses = [None, Some(["if VOLUMES { item.key =", "if true { item.key ="])].map(|shader_patch| {
        let mut picker = Picker::gpu(gpu, "gpu", GpuOptions::new().stress(Stress { shader_patch, ..UNKIND }));
        picker.pick_each(&scene, &queries).iter().filter(|hit| hit.is_none()).count()
    });
    assert!(misses[0] == 0 && misses[1] > 0, "{misses:?}");
}

#[test]
fn single_picks_are_right_after_batches_against_the_largest_floats() {
    let Some(renderer) = &mut Renderer::new(unkind()) else { return };
    let (mut scene, [vertices, transforms]) = (Scene::new(), [(); 2].map(|()| BufferId::unique()));
    let corners = [[-FAR, -FAR, -9.0], [FAR, -FAR, -9.0], [0.0, FAR, -9.0], [FAR; 3], [-FAR; 3], [f32::NAN; 3]];
    // Of these instances, only the last is anywhere near, and the others' products overflow.
    let particles = [[FAR, 0.0, 0.0, 1.0], [0.0, 0.0, FAR, FAR], [0.0, 0.0, 1e31, 1e30], [2.0, 0.0, 0.0, 0.25]];
    let buffers = [renderer.buffer(bytemuck::cast_slice(&corners)), renderer.buffer(bytemuck::cast_slice(&particles))];
    [vertices, transforms].into_iter().zip(&buffers).for_each(|(id, it)| renderer.picker.bind_buffer(id, it).unwrap());
    add(&mut scene, Mesh::host(HostMesh::new(vertices, 0, 12, 6)).unwrap(), |ground| ground);
    let particles = HostInstances::new(transforms, InstanceFormat::TranslationScale, 4);
    let tile =
        add(&mut scene, Triangles::square().mesh(), |it| it.transform(placed([4.0; 3], [0.0; 3])).instances(particles));
    let floor = add(&mut scene, Triangles::grid(40).mesh(), |floor| floor);

    for round in 0..20 {
        let x = 0.04 * f64::from(round);
        let batch = NearestBatch::new([down(x, 0.3), down(8.0 + x, 0.3), down(4.0, x)]);
        let hits = renderer.picker.pick_blocking(&scene, batch).unwrap().value;
        assert_hit(round, hits.get(0), floor, 5.0);
        assert_hit(round, hits.get(1), tile, 5.0);
        assert_eq!(hits.get(2), renderer.under(&scene, 4.0, x));
        assert_hit(round, renderer.under(&scene, x, 0.3), floor, 5.0);
        assert_hit(round, renderer.under(&scene, 8.0 + x, 0.3), tile, 5.0);
    }
}

#[test]
fn geometry_at_the_ends_of_the_floats_hides_nothing_else_from_any_query() {
    let mut scene = Scene::new();
    let panel = add(&mut scene, Triangles::grid(9).mesh(), |panel| panel.translation([0.0, 0.0, -10.0]));
    // All of these lie behind the camera.
    let sheet = Triangles::grid(3).map(|corner| corner * FAR + Vec3::Z * FAR);
    add(&mut scene, sheet.mesh(), |sheet| sheet);
    add(&mut scene, sheet.mesh(), |sheet| sheet.transform(DMat4::from_scale(DVec3::splat(3e38))));
    add(&mut scene, sheet.mesh(), |sheet| sheet.transform(DMat4::from_scale(DVec3::splat(1e-37))));
    add(&mut scene, Triangles::cube().mesh(), |speck| speck.transform(placed([1e-36; 3], [1e29, 0.0, 1e30])));
    add(&mut scene, unindexed(Topology::Lines, &[[-FAR, 0.0, FAR], [FAR, 0.0, FAR]]), |line| line);
    add(&mut scene, Mesh::sphere(1e28).unwrap(), |ball| ball.translation([0.0, 0.0, 1e30]));
    let unfinished = Triangles::square().map(|corner| if corner.x > 0.0 { Vec3::NAN } else { corner });
    let skinned = unfinished.builder().skin(&[[0; 4]; 4], &[[1.0, 0.0, 0.0, 0.0]; 4]).build().unwrap();
    add(&mut scene, skinned, |it| it.pose(Pose::new().joints([placed([1.0; 3], [1.0, 0.0, -5.0])])));

    let (camera, cursor) = (perspective(), [101.3, 97.9]);
    let (ray, cut) = (camera.ray(cursor).unwrap(), Plane::new([1e-30, 0.0, -1.0, 1e36]).unwrap());
    let unkind = gpu::shared().map(|gpu| Picker::gpu(gpu, "unkind", unkind()));
    for mut picker in pickers().into_iter().chain(unkind) {
        for filter in [Filter::new(), Filter::new().section(cut).distance(..1e300)] {
            let hits = [
                picker.pick(&scene, Nearest::new(ray).filter(filter.clone())),
                picker.pick(&scene, AllHits::new(ray).filter(filter.clone())).hits.pop(),
                picker.pick(&scene, NearestBatch::new([ray]).filter(filter.clone())).get(0),
                picker.pick(&scene, Radius::new(&camera, cursor, 4).unwrap().filter(filter.clone())),
                picker.pick(&scene, Snap::new(&camera, cursor, 4).unwrap().filter(filter.clone())),
            ];
            assert_eq!(hits.map(|hit| hit.map(|hit| hit.target.object())), [Some(panel); 5], "{picker}");
            let lasso = Select::lasso(&camera, [[-1e40, 50.0], [1e40, 50.0], [100.0, 1e40]]).unwrap();
            for region in [Select::rect(&camera, [80.0; 2], [120.0; 2]).unwrap().mode(SelectMode::Inside), lasso] {
                assert_eq!(objects_of(&picker.pick(&scene, region.filter(filter.clone()))), [panel], "{picker}");
            }
        }
    }
}

/// Each limit fails a later allocation than the one before.
#[test]
fn running_out_of_memory_at_any_allocation_is_an_error_and_never_a_miss() {
    let Some(gpu) = gpu::shared() else { return };
    let mut scene = Scene::new();
    let floor = add(&mut scene, Triangles::grid(20).mesh(), |floor| floor);
    let (mut limit, mut causes) = (0, std::collections::BTreeSet::new());
    let hit = loop {
        let mut picker = gpu.picker(limited(limit));
        match picker.pick_blocking(&scene, Nearest::new(down(0.2, 0.3))) {
            Ok(answer) => break answer.value,
            Err(Error::OutOfMemory(what)) => {
                limit += what.split(' ').find_map(|word| word.parse::<u64>().ok()).unwrap();
                causes.insert(what.split('"').nth(1).unwrap().to_owned());
            }
            Err(other) => panic!("at {limit} bytes: {other}"),
        }
        assert_eq!(picker.memory(), 0);
    };
    assert_hit(limit, hit, floor, 5.0);
    for buffer in ["upload", "work", "atomics", "readback", "tables", "instances", "boxes", "leaves", "staging"] {
        assert!(causes.contains(&format!("raypick {buffer}")), "{buffer} never failed: {causes:?}");
    }
}

#[test]
fn picking_goes_on_once_the_scene_fits_again() {
    let Some(renderer) = &mut Renderer::new(limited(2 << 20)) else { return };
    let (mut scene, hover) = (Scene::new(), Hover::new());
    renderer.picker.watch(&hover);
    hover.set(Nearest::new(down(0.2, 0.3)));
    let square = add_square(&mut scene, 0.0);
    for _ in 0..2 {
        assert_hit("before", renderer.under(&scene, 0.2, 0.3), square, 5.0);
        let large = add(&mut scene, Triangles::grid(200).mesh(), |large| large.translation([0.0, 0.0, 1.0]));
        let ticket = renderer.ask(0.2, 0.3);
        assert!(renderer.settle(&scene) <= 2);
        assert!(matches!(outcome(ticket), Err(Error::OutOfMemory(_))));
        assert!(matches!(hover.error(), Some(Error::OutOfMemory(_))) && hover.latest().is_none());

        let mesh = scene.object(large).unwrap().mesh();
        scene.remove_object(large).unwrap();
        scene.remove_mesh(mesh).unwrap();
        renderer.settle(&scene);
        assert_hit("the hover", hover.latest().unwrap().value, square, 5.0);
    }
}

#[test]
fn a_page_that_silently_has_no_storage_is_an_error_too() {
    let stress = Stress { memory_limit: Some(2 << 20), fails_silently: true, ..Stress::default() };
    let Some(renderer) = &mut Renderer::new(GpuOptions::new().stress(stress)) else { return };
    let mut scene = Scene::new();
    let large = add(&mut scene, Triangles::grid(200).mesh(), |large| large);
    // The second encode makes no page, and is on its way before the first comes back.
    let [(first, one), (second, two)] = [(); 2].map(|()| (renderer.ask(0.2, 0.3), renderer.encode(&scene)));
    renderer.submit([one, two]);
    renderer.settle(&scene);
    assert!([first, second].map(outcome).iter().all(|outcome| matches!(outcome, Err(Error::OutOfMemory(_)))));

    scene.replace_mesh(scene.object(large).unwrap().mesh(), Triangles::square().mesh()).unwrap();
    assert_hit("once it fits", renderer.under(&scene, 0.2, 0.3), large, 5.0);
}

#[test]
fn a_scene_that_fits_is_picked_even_if_its_pages_cannot_grow_in_place() {
    let mut scene = Scene::new();
    add(&mut scene, Triangles::grid(100).mesh(), |floor| floor);
    // The floor and its staging take 2 MB. Doubling its pages beside the old ones would take 3.
    let Some(renderer) = &mut Renderer::new(limited(2_400_000)) else { return };
    renderer.under(&scene, 0.2, 0.3);
    let square = add_square(&mut scene, 1.0);
    assert_hit("after the edit", renderer.under(&scene, 0.2, 0.3), square, 4.0);
    assert_eq!(renderer.picker.stats().retries, 1);
}

#[test]
fn a_shader_that_does_not_compile_is_named_and_spares_other_queries() {
    let Some(gpu) = gpu::shared() else { return };
    let mut scene = Scene::new();
    let square = add_square(&mut scene, 0.0);
    let mut picker = gpu.picker(patched("fn walk_piece", "nonsense"));
    for _ in 0..2 {
        let failure = picker.pick_blocking(&scene, NearestBatch::new([down(0.2, 0.3)])).unwrap_err();
        assert!(matches!(&failure, Error::Unsupported(why) if why.contains("Walk")), "{failure}");
        assert_hit("a ray", picker.pick_blocking(&scene, Nearest::new(down(0.2, 0.3))).unwrap().value, square, 5.0);
    }
    let eager = GpuPicker::with_options(&gpu.device, &gpu.queue, patched("fn update", "nonsense"));
    assert!(matches!(eager, Err(Error::Unsupported(why)) if why.contains("Scatter")));
}

#[test]
fn a_winner_that_the_driver_loses_is_retried_and_never_a_miss() {
    let Some(gpu) = gpu::shared() else { return };
    let mut scene = Scene::new();
    let square = add_square(&mut scene, 0.0);
    let (keep, query) = ("return keys.x <= distance;", Nearest::new(down(0.2, 0.3)));

    // Sequence numbers are odd and even in turn.
    let mut picker = gpu.picker(patched(keep, "return keys.x <= distance && atomics.header.sequence % 2u == 0u;"));
    assert_hit("the second try", picker.pick_blocking(&scene, query.clone()).unwrap().value, square, 5.0);
    assert_eq!(picker.stats().retries, 1);

    let failure = gpu.picker(patched(keep, "return false;")).pick_blocking(&scene, query);
    assert_eq!(failure, Err(Error::GpuFault("the driver lost a hit".into())));
}
