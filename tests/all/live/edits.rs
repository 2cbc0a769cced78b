//! Edits are seen by the next pick, and cost what they change.

use std::sync::mpsc;

use fastrand::Rng;
use glam::{DMat4, Vec3};
use raypick::{CpuPicker, GpuOptions, Hover, Nearest, NearestBatch, Object, ObjectId, Part, Scene, Snapshot};

use super::renderer::{Renderer, outcome, with_renderer};
use crate::support::compare::{assert_hit, assert_near};
use crate::support::pickers_and_reference;
use crate::support::random::{effort, point};
use crate::support::shapes::{Triangles, add, add_square, down};
use crate::support::views::{Lens, perspective};

/// More than a ray and the parameters of its passes take.
const FEW_BYTES: u64 = 4096;

#[test]
fn l1_stretched_vertices_are_seen() {
    for mut picker in pickers_and_reference() {
        let mut scene = Scene::new();
        let square = add_square(&mut scene, 0.0);
        assert_hit(picker.to_string(), picker.pick(&scene, Nearest::new(down(0.2, 0.3))), square, 5.0);
        let stretched = Triangles::square().map(|corner| corner * 4.0).positions;
        scene.set_positions(scene.object(square).unwrap().mesh(), stretched).unwrap();
        assert_hit(picker.to_string(), picker.pick(&scene, Nearest::new(down(3.0, 0.5))), square, 5.0);
    }
}

#[test]
fn l2_a_pick_in_flight_never_names_the_object_that_took_a_slot() {
    with_renderer(|renderer| {
        let mut scene = Scene::new();
        let mesh = scene.add_mesh(Triangles::square().mesh());
        let at = |x: f64| Object::new(mesh).translation([x, 0.0, 0.0]).tag(x as u64);
        let [a, b, c] = [3.0, 6.0, 9.0].map(|x| scene.add_object(at(x)).unwrap());
        let (ticket, encoder) = (renderer.ask(3.0, 0.5), renderer.encode(&scene));
        scene.remove_object(a).unwrap();
        let heir = scene.add_object(at(3.0).tag(99)).unwrap();
        renderer.submit([encoder]);

        assert_eq!(assert_hit("in flight", outcome(ticket).unwrap().value, a, 5.0).tag, 3);
        for (x, object) in [(3.0, heir), (6.0, b), (9.0, c)] {
            assert_hit(x, renderer.under(&scene, x, 0.5), object, 5.0);
        }
    });
}

#[test]
fn l3_an_answer_keeps_the_camera_of_its_request() {
    with_renderer(|renderer| {
        let mut scene = Scene::new();
        add_square(&mut scene, -5.0);
        let lens = Lens::perspective(1.0, 0.1, 100.0, raypick::Depth::ZeroToOne);
        let cameras = [perspective(), lens.camera_at([0.5, 0.25, 0.0], raypick::Viewport::new(200, 200))];
        let [(before, first), (after, second)] = cameras.map(|camera| {
            (renderer.picker.request(Nearest::new(camera.crosshair())).unwrap(), renderer.encode(&scene))
        });
        renderer.submit([first, second]);
        assert_near("before", outcome(before).unwrap().value.unwrap().position, [0.0, 0.0, -5.0]);
        assert_near("after", outcome(after).unwrap().value.unwrap().position, [0.5, 0.25, -5.0]);
    });
}

#[test]
fn an_idle_encode_records_nothing() {
    with_renderer(|renderer| {
        let mut scene = Scene::new();
        add_square(&mut scene, 0.0);
        drop(renderer.ask(0.0, 0.0));
        let (before, _encoder) = (renderer.picker.stats(), renderer.encode(&scene));
        assert_eq!(renderer.picker.stats(), before);
        assert!(!renderer.picker.needs_encode(&scene) && !renderer.picker.needs_poll());
    });
}

/// `RAYPICK_OBJECTS` sets how many objects there are.
#[test]
fn moving_a_hundredth_of_the_objects_uploads_at_most_a_twentieth() {
    with_renderer(|renderer| {
        let (rng, mut scene, count) = (&mut Rng::with_seed(1), Scene::new(), effort("RAYPICK_OBJECTS", 50_000));
        let mesh = scene.add_mesh(Triangles::square().mesh());
        let place = |index: usize| [3.0 * (index % 1000) as f64, 3.0 * (index / 1000) as f64, 0.0];
        let objects: Vec<ObjectId> =
            (0..count).map(|index| scene.add_object(Object::new(mesh).translation(place(index))).unwrap()).collect();
        let (_, everything, _) = renderer.cost_under(&scene, 0.2, 0.3);
        assert!(renderer.cost_under(&scene, 0.2, 0.3).1 < FEW_BYTES, "a still scene uploads only the ray");

        // First a step, and then a leap to anywhere.
        for (z, leaps) in [(1.0, false), (2.0, true)] {
            let mut move_one = |index: usize| {
                let [x, y, _] = place(if leaps { rng.usize(..count) } else { index });
                let moved = point(rng).with_z(z) + glam::DVec3::new(x, y, 0.0);
                scene.set_translation(objects[index], moved).unwrap();
                (objects[index], moved)
            };
            let (object, moved) = (0..count).step_by(100).map(&mut move_one).collect::<Vec<_>>()[7];
            let (hit, bytes, _) = renderer.cost_under(&scene, moved.x, moved.y);
            assert_hit(z, hit, object, 5.0 - z);
            println!("moving {} of {count} objects uploads {bytes} of {everything} bytes", count / 100);
            assert!(bytes <= everything / 20);
        }
    });
}

#[test]
fn every_object_of_a_large_scene_can_move_at_once() {
    let mut scene = Scene::new();
    let mesh = scene.add_mesh(Triangles::square().mesh());
    let place = |index: usize, z: f64| [3.0 * (index % 150) as f64, 3.0 * (index / 150) as f64, z];
    let objects: Vec<ObjectId> = (0..20_000).map(|_| scene.add_object(Object::new(mesh)).unwrap()).collect();
    let mut pickers = crate::support::counting_pickers();
    for z in [0.0, 0.5, -40.0] {
        objects.iter().enumerate().for_each(|(index, &id)| scene.set_translation(id, place(index, z)).unwrap());
        let rays: Vec<_> = (0..objects.len()).map(|index| place(index, z)).map(|[x, y, _]| down(x, y)).collect();
        for picker in &mut pickers {
            for (hit, &object) in picker.pick(&scene, NearestBatch::new(&rays[..])).iter().zip(&objects) {
                assert_hit(&*picker, hit, object, 5.0 - z);
            }
        }
    }
}

#[test]
fn hiding_a_part_or_an_object_uploads_a_few_bytes() {
    with_renderer(|renderer| {
        let mut scene = Scene::new();
        let cells = (0..10_000).map(|cell| Part::new(2 * cell..2 * cell + 2, cell.into()));
        let floor = add(&mut scene, Triangles::grid(100).builder().parts(cells).build().unwrap(), |object| object);
        let (mesh, below) = (scene.object(floor).unwrap().mesh(), add_square(&mut scene, -1.0));
        let part = assert_hit("at first", renderer.under(&scene, 0.511, 0.713), floor, 5.0).target.part().unwrap();

        let mut expect = |scene: &Scene, x: f64, object, distance| {
            let (hit, bytes, _) = renderer.cost_under(scene, x, 0.713);
            assert_hit(x, hit, object, distance);
            assert!(bytes < FEW_BYTES, "{bytes} bytes");
        };
        scene.set_part_visible(mesh, part, false).unwrap();
        expect(&scene, 0.511, below, 6.0);
        expect(&scene, 0.531, floor, 5.0);
        scene.set_part_visible(mesh, part, true).unwrap();
        expect(&scene, 0.511, floor, 5.0);
        scene.set_visible(floor, false).unwrap();
        expect(&scene, 0.531, below, 6.0);
        scene.set_visible(floor, true).unwrap();
        expect(&scene, 0.531, floor, 5.0);
    });
}

#[test]
fn a_large_upload_is_spread_over_frames() {
    const BUDGET: u64 = 64 << 10;
    let Some(mut renderer) = Renderer::new(GpuOptions::new().upload_budget(BUDGET)) else { return };
    let (mut scene, hover) = (Scene::new(), Hover::new());
    let below = add_square(&mut scene, -1.0);
    renderer.picker.watch(&hover);
    hover.set(Nearest::new(down(0.211, 0.313)));
    renderer.settle(&scene);

    let loaded = std::thread::spawn(|| Triangles::grid(100).mesh()).join().unwrap();
    let (floor, mut frames) = (add(&mut scene, loaded, |object| object), 0);
    while renderer.picker.needs_encode(&scene) {
        let before = renderer.picker.stats().bytes_uploaded;
        renderer.frame(&scene);
        frames += 1;
        assert!(renderer.picker.stats().bytes_uploaded - before < BUDGET + 2 * FEW_BYTES);
        let answer = hover.latest().unwrap();
        let (object, distance) = if answer.complete { (floor, 5.0) } else { (below, 6.0) };
        assert_hit(frames, answer.value, object, distance);
    }
    assert!(hover.latest().unwrap().complete && (10..30).contains(&frames), "{frames} frames");

    // With nothing asked, a mesh still arrives. New vertices for one that is there do not wait.
    renderer.picker.unwatch(&hover);
    let roof = add(&mut scene, Triangles::grid(100).mesh(), |object| object.translation([0.0, 0.0, 1.0]));
    assert!(renderer.settle(&scene) >= 10);
    assert_hit("arrived", renderer.under(&scene, 0.211, 0.313), roof, 4.0);
    let raised = Triangles::grid(100).map(|corner| corner + Vec3::Z).positions;
    scene.set_positions(scene.object(roof).unwrap().mesh(), raised).unwrap();
    assert_hit("raised", renderer.under(&scene, 0.211, 0.313), roof, 3.0);
}

#[test]
fn pickers_on_other_threads_follow_one_scene_through_snapshots() {
    let mut scene = Scene::new();
    let mut top = add_square(&mut scene, 0.0);
    let [(to_gpu, for_gpu), (to_cpu, for_cpu)] = [(); 2].map(|()| mpsc::channel::<(Snapshot, ObjectId, f64)>());
    std::thread::scope(|threads| {
        threads.spawn(move || {
            with_renderer(|renderer| {
                // A render thread may miss some of the main thread's states, or be handed an older one.
                let states: Vec<_> = for_gpu.iter().step_by(3).collect();
                for (scene, top, distance) in states.iter().chain(states.iter().rev().step_by(10)) {
                    assert_hit("gpu", renderer.under(scene, 0.2, 0.3), *top, *distance);
                }
            });
        });
        threads.spawn(move || {
            let mut picker = CpuPicker::new();
            for (scene, top, distance) in for_cpu {
                assert_hit("cpu", picker.pick(&scene, Nearest::new(down(0.2, 0.3))).unwrap().value, top, distance);
            }
        });
        let senders = [to_gpu, to_cpu];
        for step in 1..100 {
            let z = f64::from(step) / 32.0;
            if step % 2 == 0 {
                scene.set_transform(top, DMat4::from_translation([0.0, 0.0, z].into())).unwrap();
            } else {
                top = add_square(&mut scene, z);
            }
            // Nobody listens for the GPU if its tests are skipped.
            senders.iter().for_each(|sender| drop(sender.send((scene.snapshot(), top, 5.0 - z))));
        }
    });
}
