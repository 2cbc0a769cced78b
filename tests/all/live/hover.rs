//! Standing queries.

use raypick::{CpuPicker, Filter, Hover, HoverEvent, Nearest, ObjectId, Query, Scene, Select};

use super::renderer::with_renderer;
use crate::support::compare::{assert_hit, objects_of};
use crate::support::shapes::{Triangles, add, add_square, down};
use crate::support::views::perspective;

/// Squares at x = 0, 3 and 6, with tags 0, 1 and 2.
fn row(z: f64) -> (Scene, [ObjectId; 3]) {
    let mut scene = Scene::new();
    let squares = [0_u8, 1, 2].map(|tag| {
        let place = [3.0 * f64::from(tag), 0.0, z];
        add(&mut scene, Triangles::square().mesh(), |object| object.translation(place).tag(tag.into()))
    });
    (scene, squares)
}

fn over(x: f64) -> Nearest {
    Nearest::new(down(x, 0.5))
}

fn events<Q: Query>(hover: &Hover<Q>) -> Vec<String> {
    let describe = |event| match event {
        HoverEvent::Enter { tag, .. } => format!("enter {tag}"),
        HoverEvent::Leave { tag, .. } => format!("leave {tag}"),
        other => panic!("{other:?}"),
    };
    hover.events().into_iter().map(describe).collect()
}

fn check_enter_and_leave(hover: &Hover<Nearest>, mut refresh: impl FnMut(&Scene)) {
    let (mut scene, [_, second, third]) = row(0.0);
    let mut expect = |scene: &Scene, expected: &[&str]| {
        refresh(scene);
        assert_eq!(events(hover), expected);
        assert!(!hover.is_pending() && hover.events().is_empty());
    };
    expect(&scene, &[]);
    for (x, expected) in [(0.0, &["enter 0"][..]), (0.1, &[]), (1.5, &["leave 0"]), (3.0, &["enter 1"])] {
        hover.set(over(x));
        assert!(hover.is_pending());
        expect(&scene, expected);
    }
    scene.set_translation(third, [3.0, 0.0, 1.0]).unwrap();
    expect(&scene, &["leave 1", "enter 2"]);
    scene.remove_object(third).unwrap();
    expect(&scene, &["leave 2", "enter 1"]);
    (0..2).for_each(|_| _ = assert_hit("read again", hover.latest().unwrap().value, second, 5.0));

    hover.set(over(3.0).filter(Filter::new().distance(f64::NAN..1.0)));
    expect(&scene, &["leave 1"]);
    assert!(hover.error().is_some() && hover.latest().is_none());
    hover.set(over(3.0));
    expect(&scene, &["enter 1"]);
    assert_eq!(hover.error(), None);
    hover.clear();
    expect(&scene, &["leave 1"]);
}

#[test]
fn enter_and_leave_follow_the_cursor_and_the_scene() {
    let (hover, mut cpu) = (Hover::new(), CpuPicker::new());
    check_enter_and_leave(&hover, |scene| cpu.refresh(scene, &hover));
    with_renderer(|renderer| {
        renderer.picker.watch(&hover);
        check_enter_and_leave(&hover, |scene| _ = renderer.settle(scene));
        renderer.picker.unwatch(&hover);
    });
}

#[test]
fn each_pointer_has_a_hover_for_its_own_kind_of_query() {
    with_renderer(|renderer| {
        let ((scene, squares), mouse, band) = (row(-10.0), Hover::new(), Hover::new());
        renderer.picker.watch(&mouse);
        renderer.picker.watch(&band);
        mouse.set(over(6.0));
        band.set(Select::rect(&perspective(), [95.0, 95.0], [125.0, 105.0]).unwrap());
        renderer.frame(&scene);
        assert_hit("mouse", mouse.latest().unwrap().value, squares[2], 15.0);
        assert_eq!(objects_of(&band.latest().unwrap().value), squares[..2]);
        assert_eq!(events(&band), ["enter 0", "enter 1"]);

        renderer.picker.unwatch(&mouse);
        mouse.set(over(0.0));
        band.set(Select::rect(&perspective(), [0.0, 0.0], [9.0, 9.0]).unwrap());
        drop(band);
        assert!(!renderer.picker.needs_encode(&scene));
    });
}

#[test]
fn only_the_newest_query_is_sent_and_an_equal_one_is_not() {
    with_renderer(|renderer| {
        let ((scene, squares), hover) = (row(0.0), Hover::new());
        let mut bytes_for = |queries: &[Nearest]| {
            let before = renderer.picker.stats().bytes_uploaded;
            renderer.picker.watch(&hover);
            queries.iter().for_each(|query| hover.set(query.clone()));
            renderer.frame(&scene);
            renderer.picker.stats().bytes_uploaded - before
        };
        let [_, for_one] = [0.0, 0.1].map(|x| bytes_for(&[over(x)]));
        assert_eq!(bytes_for(&(0..=600).map(|step| over(f64::from(step) / 100.0)).collect::<Vec<_>>()), for_one);
        assert_eq!(bytes_for(&[over(6.0)]), 0);
        assert_hit("the newest", hover.latest().unwrap().value, squares[2], 5.0);
    });
}

#[test]
fn an_older_answer_never_follows_a_newer_one() {
    with_renderer(|renderer| {
        let ((scene, squares), hover) = (row(0.0), Hover::new());
        renderer.under(&scene, 0.0, 0.0);
        renderer.picker.watch(&hover);
        let [older, newer] = [0.0, 3.0].map(|x| {
            hover.set(over(x));
            renderer.encode(&scene)
        });
        renderer.submit([newer]);
        renderer.submit([older]);
        assert_hit("the newer", hover.latest().unwrap().value, squares[1], 5.0);

        hover.set(over(6.0));
        let late = renderer.encode(&scene);
        hover.clear();
        renderer.submit([late]);
        assert!(hover.latest().is_none() && !hover.is_pending());
    });
}

#[test]
fn a_host_that_runs_far_ahead_of_its_gpu_ends_on_the_newest_query() {
    with_renderer(|renderer| {
        let ((scene, squares), hover) = (row(0.0), Hover::new());
        renderer.picker.watch(&hover);
        let frame = |step: u8| {
            hover.set(over(f64::from(step) / 10.0));
            renderer.encode(&scene)
        };
        let frames: Vec<_> = (0..=60).map(frame).collect();
        renderer.submit(frames);
        assert!(hover.is_pending());
        renderer.settle(&scene);
        assert_hit("the newest", hover.latest().unwrap().value, squares[2], 5.0);
    });
}

#[test]
fn an_application_that_redraws_on_demand_knows_what_is_due() {
    with_renderer(|renderer| {
        let ((mut scene, _), hover) = (row(0.0), Hover::new());
        renderer.picker.watch(&hover);
        hover.set(over(0.0));
        for z in [1.0, 2.0] {
            let top = add_square(&mut scene, z);
            assert!(renderer.picker.needs_encode(&scene) && !renderer.picker.needs_poll());
            let encoder = renderer.encode(&scene);
            renderer.gpu.queue.submit([encoder.finish()]);
            assert!(!renderer.picker.needs_encode(&scene) && renderer.picker.needs_poll() && hover.is_pending());
            while renderer.picker.needs_poll() {
                renderer.picker.poll();
                std::thread::yield_now();
            }
            assert!(!renderer.picker.needs_encode(&scene) && !hover.is_pending());
            assert_hit(z, hover.latest().unwrap().value, top, 5.0 - z);
        }
    });
}

#[test]
fn another_thread_reads_answers_in_order() {
    with_renderer(|renderer| {
        let ((mut scene, [square, ..]), hover) = (row(0.0), Hover::new());
        renderer.picker.watch(&hover);
        hover.set(over(0.0));
        renderer.frame(&scene);
        let (first, device) = (scene.revision(), renderer.gpu.device.clone());
        std::thread::scope(|threads| {
            let frames = threads.spawn(|| {
                for step in 1..=100 {
                    scene.set_translation(square, [0.0, 0.0, -f64::from(step)]).unwrap();
                    let encoder = renderer.encode(&scene);
                    renderer.gpu.queue.submit([encoder.finish()]);
                }
            });
            // This thread polls too, so that answers arrive on both.
            let mut newest = first;
            while !frames.is_finished() {
                device.poll(raypick::wgpu31::wgpu::PollType::Poll).unwrap();
                let answer = hover.latest().unwrap();
                assert!(answer.revision >= newest);
                newest = answer.revision;
                assert_hit(newest, answer.value, square, 5.0 + (newest - first) as f64);
                std::thread::yield_now();
            }
        });
        renderer.settle(&scene);
        assert_hit("at last", hover.latest().unwrap().value, square, 105.0);
    });
}
