//! What a host or a device may do wrong. Each ticket ends once, rightly or with a clear error, and picking goes on.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use raypick::wgpu31::{GpuPicker, wgpu};
use raypick::{AllHits, Error, GpuOptions, Hover, Nearest, NearestBatch, ObjectId, Scene, Ticket};

use crate::live::renderer::{Renderer, outcome, with_renderer};
use crate::support::assert_invalid;
use crate::support::compare::assert_hit;
use crate::support::gpu::Gpu;
use crate::support::shapes::{Triangles, add, add_square, down};

/// Squares, each nearer than the last. Every one is an upload that shows if it is lost.
#[derive(Default)]
struct Pile {
    scene: Scene,
    /// For each square: its id, and the revision at which it was on top.
    squares: Vec<(ObjectId, u64)>,
}

impl Pile {
    fn new() -> Self {
        let mut pile = Self::default();
        pile.grow();
        pile
    }

    fn grow(&mut self) {
        let square = add_square(&mut self.scene, self.squares.len() as f64 / 16.0);
        self.squares.push((square, self.scene.revision()));
    }

    /// Grows, asks, and encodes.
    fn frame(&mut self, renderer: &mut Renderer) -> (Ticket<Nearest>, wgpu::CommandEncoder) {
        self.grow();
        (renderer.ask(0.2, 0.3), renderer.encode(&self.scene))
    }

    /// Asserts that a ticket is right for the revision that it names, and returns which square that was.
    #[track_caller]
    fn check(&self, ticket: Ticket<Nearest>) -> usize {
        let answer = outcome(ticket).unwrap();
        let top = self.squares.iter().position(|square| square.1 == answer.revision).unwrap();
        assert_hit(top, answer.value, self.squares[top].0, 5.0 - top as f64 / 16.0);
        top
    }

    #[track_caller]
    fn check_next_pick(&self, renderer: &mut Renderer) {
        let ticket = renderer.ask(0.2, 0.3);
        renderer.settle(&self.scene);
        assert_eq!(self.check(ticket), self.squares.len() - 1);
    }
}

fn hover_on(renderer: &mut Renderer) -> Hover<Nearest> {
    let hover = Hover::new();
    renderer.picker.watch(&hover);
    hover.set(Nearest::new(down(0.2, 0.3)));
    hover
}

/// Runs a test from before the first upload, and from after it.
fn with_pile(test: impl Fn(&mut Renderer, &mut Pile)) {
    with_renderer(|renderer| {
        for is_uploaded in [false, true] {
            let mut pile = Pile::new();
            if is_uploaded {
                pile.check_next_pick(renderer);
            }
            test(renderer, &mut pile);
            pile.check_next_pick(renderer);
        }
    });
}

#[test]
fn an_encoder_is_dropped_unsubmitted() {
    with_pile(|renderer, pile| {
        let hover = hover_on(renderer);
        let [(before, first), (lost, second), (after, third)] = [(); 3].map(|()| pile.frame(renderer));
        drop(second.finish());
        assert_eq!(outcome(lost), Err(Error::EncoderDropped));
        renderer.submit([first, third]);
        assert_eq!(pile.check(before), 1);
        renderer.settle(&pile.scene);
        pile.check(after);
        assert_eq!(hover.latest().unwrap().revision, pile.scene.revision());
    });
}

#[test]
fn more_encoders_are_dropped_than_can_be_in_flight() {
    with_pile(|renderer, pile| {
        for _ in 0..40 {
            let (ticket, _) = pile.frame(renderer);
            assert_eq!(outcome(ticket), Err(Error::EncoderDropped));
        }
    });
}

#[test]
fn an_encoder_with_an_edit_is_invalid_and_two_more_frames_are_in_flight() {
    with_pile(|renderer, pile| {
        let (first, invalid) = pile.frame(renderer);
        let (second, without_edit) = (renderer.ask(0.2, 0.3), renderer.encode(&pile.scene));
        let (third, with_edit) = pile.frame(renderer);
        renderer.submit_invalid(invalid);
        renderer.submit([without_edit]);
        renderer.submit([with_edit]);
        renderer.settle(&pile.scene);
        assert_eq!([first, second, third].map(|ticket| pile.check(ticket)), [2; 3]);
    });
}

/// An invalid encoder leaves an old answer in the readback, laid out for another number of queries.
#[test]
fn an_old_answer_is_never_taken_for_a_new_one() {
    let Some(renderer) = &mut Renderer::new(GpuOptions::new()) else { return };
    let pile = Pile::new();
    for count in 1..12 {
        let misses: Vec<_> = (0..12 - count).map(|_| renderer.ask(9.0, 9.0)).collect();
        renderer.settle(&pile.scene);
        assert!(misses.into_iter().all(|ticket| outcome(ticket).unwrap().value.is_none()));

        let tickets: Vec<_> = (0..count).map(|_| renderer.ask(0.2, 0.3)).collect();
        let invalid = renderer.encode(&pile.scene);
        renderer.submit_invalid(invalid);
        assert_eq!(renderer.settle(&pile.scene), 1);
        tickets.into_iter().for_each(|ticket| _ = pile.check(ticket));
    }
}

#[test]
fn a_pick_whose_encoders_are_all_invalid_gives_up() {
    with_pile(|renderer, pile| {
        let ticket = renderer.ask(0.2, 0.3);
        for _ in 0..40 {
            let encoder = renderer.encode(&pile.scene);
            renderer.submit_invalid(encoder);
            renderer.wait();
        }
        assert!(matches!(outcome(ticket), Err(Error::GpuFault(_))));
    });
}

#[test]
fn several_encodes_share_a_submit_or_an_encoder() {
    with_pile(|renderer, pile| {
        let [(first, one), (second, mut two)] = [(); 2].map(|()| pile.frame(renderer));
        pile.grow();
        let third = renderer.ask(0.2, 0.3);
        renderer.picker.encode(&pile.scene, &mut two).unwrap();
        renderer.submit([one, two]);
        assert_eq!([first, second, third].map(|ticket| pile.check(ticket)), [1, 2, 3]);
    });
}

#[test]
fn encoders_are_submitted_in_the_wrong_order() {
    with_renderer(|renderer| {
        for together in [false, true] {
            let mut scene = Scene::new();
            let [left, right] = [0.0; 2].map(|z| add_square(&mut scene, z));
            renderer.under(&scene, 0.0, 0.0);
            // The earlier frame must not see the later one's edit, although that ran first.
            let [(ticket, earlier), (_, later)] = [(left, -3.0), (right, 3.0)].map(|(square, x)| {
                scene.set_translation(square, [x, 0.0, 0.0]).unwrap();
                ((renderer.ask(0.2, 0.3), scene.revision()), renderer.encode(&scene))
            });
            if together {
                renderer.submit([later, earlier]);
            } else {
                [later, earlier].into_iter().for_each(|encoder| renderer.submit([encoder]));
            }
            renderer.settle(&scene);
            let answer = outcome(ticket.0).unwrap();
            assert_eq!(answer.value.map(|hit| hit.target.object()), (answer.revision == ticket.1).then_some(right));
            assert_hit("the next", renderer.under(&scene, 3.2, 0.3), right, 5.0);
        }
    });
}

#[test]
fn a_blocking_pick_overtakes_a_frame() {
    with_pile(|renderer, pile| {
        let (ticket, encoder) = pile.frame(renderer);
        assert_hit("blocking", renderer.under(&pile.scene, 0.2, 0.3), pile.squares[1].0, 5.0 - 1.0 / 16.0);
        renderer.submit([encoder]);
        renderer.settle(&pile.scene);
        pile.check(ticket);
    });
}

#[test]
fn requests_wait_while_many_frames_are_in_flight() {
    with_pile(|renderer, pile| {
        let (tickets, encoders): (Vec<_>, Vec<_>) = (0..40).map(|_| pile.frame(renderer)).unzip();
        renderer.submit(encoders);
        renderer.settle(&pile.scene);
        assert!(tickets.into_iter().zip(1..).all(|(ticket, asked_at)| pile.check(ticket) >= asked_at));
    });
}

#[test]
fn ten_thousand_requests_come_with_no_frame() {
    with_renderer(|renderer| {
        let (pile, query) = (Pile::new(), Nearest::new(down(0.2, 0.3)));
        (0..10_000).for_each(|_| drop(renderer.ask(0.2, 0.3)));
        let requests: Vec<_> = (0..10_000).map(|_| renderer.picker.request(query.clone())).collect();
        let (tickets, refusals): (Vec<_>, Vec<_>) = requests.into_iter().partition(Result::is_ok);
        assert_eq!(tickets.len(), 4096);
        assert!(refusals.iter().all(|refusal| matches!(refusal, Err(Error::QueueFull))));
        renderer.settle(&pile.scene);
        tickets.into_iter().flatten().for_each(|ticket| _ = pile.check(ticket));
        pile.check_next_pick(renderer);
    });
}

#[test]
fn a_long_request_survives_an_invalid_encoder_and_can_be_cancelled() {
    let Some(renderer) = &mut Renderer::new(GpuOptions::new().ray_budget(10)) else { return };
    let (pile, rays) = (Pile::new(), (0..45).map(|ray| down(f64::from(ray % 3) * 0.7, 0.3)).collect::<Vec<_>>());
    let [ticket, cancelled] = [(); 2].map(|()| renderer.picker.request(NearestBatch::new(&rays[..])).unwrap());
    renderer.frame(&pile.scene);
    let invalid = renderer.encode(&pile.scene);
    renderer.submit_invalid(invalid);
    drop(cancelled);
    assert_eq!(renderer.settle(&pile.scene), 4);
    let hits = outcome(ticket).unwrap().value;
    assert!(hits.iter().map(|hit| hit.is_some()).eq((0..45).map(|ray| ray % 3 < 2)));
}

#[test]
fn a_small_query_does_not_fail_for_having_shared_an_encode_with_one_too_large() {
    let Some(renderer) = &mut Renderer::with_small_bindings(GpuOptions::new()) else { return };
    let mut scene = Scene::new();
    let stack: Triangles = (0..20_000).map(|_| Triangles::square()).collect();
    add(&mut scene, stack.mesh(), |object| object.translation([9.0, 0.0, 0.0]));
    let square = add_square(&mut scene, 0.0);
    // The large one is cancelled early. The picker learns from each round, so it gets further every time.
    for tries in [1, 1, 1, 1, 2, 3] {
        let large = renderer.picker.request(AllHits::new(down(9.2, 0.3))).unwrap();
        let small = renderer.ask(0.2, 0.3);
        (0..tries).for_each(|_| renderer.frame(&scene));
        drop(large);
        renderer.settle(&scene);
        assert_hit(tries, outcome(small).unwrap().value, square, 5.0);
    }
}

#[derive(Default)]
struct Wakes(AtomicUsize);

impl Wake for Wakes {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

#[test]
fn an_awaited_ticket_is_woken_once_however_it_ends() {
    with_pile(|renderer, pile| {
        for submitted in [true, false] {
            let ((ticket, encoder), wakes) = (pile.frame(renderer), Arc::<Wakes>::default());
            let (mut ticket, waker) = (pin!(ticket), Waker::from(Arc::clone(&wakes)));
            let mut poll = || ticket.as_mut().poll(&mut Context::from_waker(&waker));
            assert!(poll().is_pending());
            renderer.submit(submitted.then_some(encoder));
            assert_eq!(wakes.0.load(Ordering::Relaxed), 1);
            assert!(matches!(poll(), Poll::Ready(result) if result.is_ok() == submitted));
            let Poll::Ready(again) = poll() else { panic!("it would wait for ever") };
            assert_invalid(again, "ticket");
        }
    });
}

#[test]
fn the_picker_is_dropped_with_tickets_out() {
    let Some(mut renderer) = Renderer::new(GpuOptions::new()) else { return };
    let (mut pile, hover) = (Pile::new(), hover_on(&mut renderer));
    let [(submitted, first), (encoded, second)] = [(); 2].map(|()| pile.frame(&mut renderer));
    renderer.gpu.queue.submit([first.finish()]);
    let waiting = renderer.ask(0.2, 0.3);

    renderer.picker = renderer.gpu.picker(GpuOptions::new());
    assert_eq!([submitted, encoded, waiting].map(outcome), [(); 3].map(|()| Err(Error::PickerDropped)));
    renderer.submit([second]);
    renderer.picker.watch(&hover);
    pile.check_next_pick(&mut renderer);
    assert_eq!(hover.latest().unwrap().revision, pile.scene.revision());
}

#[test]
fn a_pick_in_flight_does_not_keep_the_device_alive() {
    let Some(mut renderer) = Renderer::new(GpuOptions::new()) else { return };
    let (ticket, encoder) = Pile::new().frame(&mut renderer);
    let witness = Arc::new(());
    let held = Arc::clone(&witness);
    renderer.gpu.device.set_device_lost_callback(move |_, _| _ = &held);
    renderer.gpu.queue.submit([encoder.finish()]);
    drop(renderer);
    assert_eq!((outcome(ticket), Arc::strong_count(&witness)), (Err(Error::PickerDropped), 1));
}

#[test]
fn l5_the_device_is_lost_with_picks_in_flight() {
    let Some(mut renderer) = Renderer::new(GpuOptions::new()) else { return };
    let (mut pile, still, moved) = (Pile::new(), hover_on(&mut renderer), hover_on(&mut renderer));
    pile.check_next_pick(&mut renderer);
    let [(submitted, first), (encoded, second)] = [(); 2].map(|()| pile.frame(&mut renderer));
    renderer.gpu.queue.submit([first.finish()]);
    let waiting = renderer.ask(0.2, 0.3);
    renderer.gpu.device.destroy();
    renderer.wait();
    assert_eq!([submitted, encoded, waiting].map(outcome), [(); 3].map(|()| Err(Error::DeviceLost)));
    drop(second);

    moved.set(Nearest::new(down(0.3, 0.2)));
    assert!(matches!(renderer.picker.request(Nearest::new(down(0.0, 0.0))), Err(Error::DeviceLost)));
    assert_eq!(renderer.picker.encode(&pile.scene, &mut renderer.encoder()), Err(Error::DeviceLost));
    assert!(!renderer.picker.needs_encode(&pile.scene) && !renderer.picker.needs_poll());
    for hover in [&still, &moved] {
        assert_eq!((hover.error(), hover.is_pending()), (Some(Error::DeviceLost), false));
    }

    with_renderer(|renderer| {
        [&still, &moved].into_iter().for_each(|hover| renderer.picker.watch(hover));
        pile.check_next_pick(renderer);
        for hover in [still, moved] {
            assert_eq!(hover.error(), None);
            assert_hit("on a new device", hover.latest().unwrap().value, pile.squares[2].0, 5.0 - 2.0 / 16.0);
        }
    });
}

#[test]
fn a_device_without_compute_is_refused() {
    for limits in [wgpu::Limits::downlevel_webgl2_defaults(), wgpu::Limits::downlevel_defaults()] {
        let Some(Gpu { device, queue }) = Gpu::open(limits) else { return };
        let outcome = GpuPicker::new(&device, &queue);
        assert!(matches!(outcome, Err(Error::Unsupported(_))), "{outcome:?} with {:?}", device.limits());
    }
}
