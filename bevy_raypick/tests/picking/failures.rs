//! Picks that fail on a device that lives on. Small storage bindings provoke real errors.

use std::sync::atomic::{AtomicUsize, Ordering};

use bevy::input::touch::TouchPhase;
use bevy::log::tracing::{Event, Level, Subscriber, subscriber};
use bevy::log::tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use bevy::log::tracing_subscriber::registry;
use bevy::mesh::Indices;
use bevy::prelude::*;
use bevy::window::RequestRedraw;

use crate::devices::with_small_bindings;
use crate::poses::spawn_skinned;
use crate::shapes::*;
use crate::stage::Stage;

const RIGHT: Vec3 = vec3(3.0, 0.0, 0.0);
const UP: Vec3 = vec3(0.0, 2.0, 0.0);
/// More frames than the picker's retries and the longest pause after a failure take together.
const PATIENCE: usize = 150;

static WARNINGS: AtomicUsize = AtomicUsize::new(0);

struct CountWarnings;

impl<S: Subscriber> Layer<S> for CountWarnings {
    fn on_event(&self, event: &Event, _: Context<S>) {
        let metadata = event.metadata();
        if *metadata.level() == Level::WARN && metadata.target().starts_with("bevy_raypick::gpu") {
            WARNINGS.fetch_add(1, Ordering::SeqCst);
        }
    }
}

/// Lets the app run as one that draws on demand does, until it would sleep.
fn run_until_asleep(stage: &mut Stage) {
    let sleeps = (0..PATIENCE).any(|_| {
        stage.world().resource_mut::<Messages<RequestRedraw>>().clear();
        stage.frame();
        stage.world().resource::<Messages<RequestRedraw>>().is_empty()
    });
    assert!(sleeps, "frames are requested for ever");
}

fn rest_on(stage: &mut Stage, point: Vec3) -> Vec<Entity> {
    stage.move_mouse(stage.pixel(point));
    run_until_asleep(stage);
    stage.hovered()
}

/// `overload` spawns what makes each pick at the origin fail.
fn assert_failures_are_survived(overload: impl FnOnce(&mut Stage) -> Vec<Entity>) {
    let warnings = WARNINGS.load(Ordering::SeqCst);
    let mut stage = Stage::with(with_small_bindings(), |_| {});
    let render_only = stage.spawn(square(RENDER_ONLY), RIGHT);
    let mesh = stage.add(skinned(grid(70, SHARED)));
    let (character, _) = spawn_skinned(&mut stage, mesh, Vec3::Z);
    assert_eq!(stage.hover(RIGHT), [render_only]);

    let load = overload(&mut stage);
    assert_eq!(rest_on(&mut stage, Vec3::X * 0.1), [character], "the CPU did not take over");
    assert!(stage.is_answered_at_once(vec3(0.2, 0.1, 1.0)), "the GPU did not fail");
    stage.take_events();
    stage.touch(1, TouchPhase::Started, Vec3::ZERO);
    stage.frame();
    stage.touch(1, TouchPhase::Ended, Vec3::ZERO);
    stage.settle();
    assert!(stage.take_events().contains(&("click", character)));

    let newcomer = stage.spawn(square(RENDER_ONLY), UP);
    stage.frame();
    assert!(stage.is_answered_at_once(UP), "a mesh that came during the failure was left to the GPU");
    stage.world().despawn(newcomer);
    assert_eq!(rest_on(&mut stage, Vec3::X * 0.1), [character]);

    for entity in load {
        stage.world().despawn(entity);
    }
    run_until_asleep(&mut stage);
    assert_eq!(stage.hovered(), [character]);
    assert!(!stage.is_answered_at_once(vec3(-0.2, 0.1, 1.0)), "the GPU did not take over again");
    assert_eq!(stage.hover(RIGHT), [render_only]);
    assert_eq!(WARNINGS.load(Ordering::SeqCst) - warnings, 1);
}

/// The cases share a test because they share the process's log.
#[test]
fn a_failing_gpu_is_reported_once_stood_in_for_and_tried_again() {
    subscriber::set_global_default(registry().with(CountWarnings)).unwrap();

    // The hits along one ray overflow a binding. That is no failure: they come in shares.
    let mut stage = Stage::with(with_small_bindings(), |_| {});
    let pile = square(RENDER_ONLY).with_inserted_indices(Indices::U16([0, 1, 2, 0, 2, 3].repeat(4000)));
    let pile = stage.spawn(pile, Vec3::ZERO);
    stage.hover(RIGHT);
    assert_eq!((rest_on(&mut stage, Vec3::X * 0.1), WARNINGS.load(Ordering::SeqCst)), (vec![pile], 0));

    // The table of meshes overflows one, so the encode fails.
    assert_failures_are_survived(|stage| (0..6000).map(|_| stage.spawn(square(RENDER_ONLY), Vec3::Y * 50.0)).collect());
}
