//! Presses that come while the render thread is busy. Each test stops it at a chosen point until the press is over.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use bevy::ecs::schedule::{ScheduleConfigs, SingleThreadedExecutor};
use bevy::ecs::system::ScheduleSystem;
use bevy::input::touch::TouchPhase;
use bevy::prelude::*;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_resource::PollType;
use bevy::render::renderer::{RenderDevice, RenderInstance, RenderQueue};
use bevy::render::view::prepare_windows;
use bevy::render::{MainWorld, Render, RenderApp, RenderPlugin, RenderSystems};
use bevy_raypick::{RaypickSettings, RaypickSystems};

use crate::poses::spawn_skinned;
use crate::shapes::*;
use crate::stage::Stage;

/// Ends a deadlock. No test that passes waits this long.
const WATCHDOG: Duration = Duration::from_secs(60);

#[derive(Default)]
struct Signal(Mutex<bool>, Condvar);

impl Signal {
    fn raise(&self) {
        *self.0.lock().unwrap() = true;
        self.1.notify_all();
    }

    fn wait(&self) -> bool {
        *self.1.wait_timeout_while(self.0.lock().unwrap(), WATCHDOG, |is_raised| !*is_raised).unwrap().0
    }
}

#[derive(Default)]
struct Stop {
    reached: Signal,
    press_is_over: Signal,
    deadlocked: AtomicBool,
}

impl Stop {
    fn wait_for_the_press(&self) {
        self.reached.raise();
        self.deadlocked.store(!self.press_is_over.wait(), Ordering::SeqCst);
    }
}

/// Passes from the main world to the render world, where a test's system takes it.
#[derive(Resource)]
struct Armed(Arc<Stop>);

fn pass_on(mut main_world: ResMut<MainWorld>, mut commands: Commands) {
    if let Some(armed) = main_world.remove_resource::<Armed>() {
        commands.insert_resource(armed);
    }
}

/// Presses while a render system holds the stop, and checks that the press gives up and that the next one lands.
fn press_during(system: ScheduleConfigs<ScheduleSystem>) {
    let mut stage = Stage::with(DefaultPlugins.build(), |app| {
        let render_app = app.sub_app_mut(RenderApp);
        render_app.add_systems(ExtractSchedule, pass_on).add_systems(Render, system);
        // A stopped system must not take a pool thread that the main world needs.
        render_app.get_schedule_mut(Render).unwrap().set_executor(SingleThreadedExecutor::new());
    });
    let entity = stage.spawn(square(RENDER_ONLY), Vec3::ZERO);
    assert_eq!(stage.hover(Vec3::ZERO), [entity]);

    let stop = Arc::new(Stop::default());
    stage.world().insert_resource(Armed(stop.clone()));
    stage.move_mouse(stage.pixel(Vec3::X * 0.1));
    stage.frame();
    assert!(stop.reached.wait(), "the render thread never stopped");

    let settings = stage.world().resource::<RaypickSettings>().clone();
    stage.world().resource_mut::<RaypickSettings>().press_timeout = Duration::from_millis(500);
    let released = stop.clone();
    stage.app.add_systems(Update, move || released.press_is_over.raise());
    stage.touch(1, TouchPhase::Started, Vec3::X * 0.2);
    stage.settle();
    assert!(!stop.deadlocked.load(Ordering::SeqCst), "the press outlasted its timeout");

    stage.world().insert_resource(settings);
    stage.take_events();
    stage.touch(2, TouchPhase::Started, Vec3::X * 0.3);
    stage.frame();
    assert!(stage.take_events().contains(&("press", entity)));
}

/// Stops the next submit from returning, which to every other thread looks like a slow shader compile.
fn stop_the_next_submit(world: &mut World) -> Option<Arc<Stop>> {
    let Armed(stop) = world.remove_resource()?;
    world.resource::<RenderDevice>().poll(PollType::wait_indefinitely()).unwrap();
    let held = stop.clone();
    world.resource::<RenderQueue>().on_submitted_work_done(move || held.wait_for_the_press());
    Some(stop)
}

/// Submits nothing, and gives the number of that submit.
fn next_submit(world: &World) -> u64 {
    let index = format!("{:?}", world.resource::<RenderQueue>().submit([]));
    index.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap()
}

#[test]
fn a_press_submits_nothing_while_a_surface_may_be_configured() {
    let submits = Arc::new(Mutex::new(None));
    let counted = submits.clone();
    let configure = move |world: &mut World| {
        let Some(Armed(stop)) = world.remove_resource() else { return };
        let before = next_submit(world);
        stop.wait_for_the_press();
        *counted.lock().unwrap() = Some(next_submit(world) - before - 1);
    };
    press_during(configure.in_set(RenderSystems::PrepareViews).before(prepare_windows));
    assert_eq!(*submits.lock().unwrap(), Some(0));
}

#[test]
fn a_press_gives_up_on_a_render_thread_that_is_stuck_in_the_picker() {
    let stop = |world: &mut World| drop(stop_the_next_submit(world));
    press_during(stop.in_set(RenderSystems::PrepareMeshes).before(RaypickSystems));
}

#[test]
fn a_press_gives_up_on_its_own_pick_if_that_is_stuck() {
    let stop = |world: &mut World| {
        if let Some(stop) = stop_the_next_submit(world) {
            stop.reached.raise();
        }
    };
    press_during(stop.in_set(RenderSystems::PostCleanup));
}

#[test]
fn the_first_tap_has_no_shaders_to_wait_for() {
    let renderer = RenderPlugin { synchronous_pipeline_compilation: true, ..default() };
    let mut stage = Stage::with(DefaultPlugins.set(renderer).disable::<PipelinedRenderingPlugin>(), |_| {});
    let instance = stage.app.sub_app(RenderApp).world().resource::<RenderInstance>().clone();
    let pipelines = || instance.generate_report().unwrap().hub.compute_pipelines.num_allocated;
    let entity = stage.spawn(square(RENDER_ONLY), Vec3::ZERO);
    stage.settle();

    let before = pipelines();
    stage.touch(1, TouchPhase::Started, Vec3::ZERO);
    stage.frame();
    assert_eq!(stage.take_events(), [("over", entity), ("press", entity)]);
    assert_eq!(pipelines(), before);
}

#[test]
fn nothing_is_missed_while_the_shaders_compile_beside_the_frames() {
    let mut stage = Stage::with(DefaultPlugins.build(), |app| {
        app.world_mut().resource_mut::<RaypickSettings>().wait_for_shaders = false;
    });
    let mesh = stage.add(skinned(grid(70, SHARED)));
    let (posed, _) = spawn_skinned(&mut stage, mesh, Vec3::X * 3.0);
    let large = stage.spawn(grid(70, RENDER_ONLY), Vec3::X * -3.0);
    let small = stage.spawn(square(RENDER_ONLY), Vec3::ZERO);
    assert_eq!(stage.hover(Vec3::X * 3.0), [posed]);
    assert_eq!(stage.hover(Vec3::ZERO), [small]);

    // In the end the copy is dropped, and the GPU takes over without a gap.
    let started = std::time::Instant::now();
    for turn in 1.. {
        let is_on_cpu = stage.is_answered_at_once(Vec3::X * 0.1 * (turn % 4) as f32);
        assert!(stage.hovered() == [small] && started.elapsed() < WATCHDOG);
        if !is_on_cpu {
            break;
        }
    }
    for (x, entity) in [(-3.0, large), (3.0, posed), (0.0, small)] {
        assert_eq!(stage.hover(Vec3::X * x), [entity]);
        assert!(!stage.is_answered_at_once(Vec3::X * (x + 0.3)));
    }
}
