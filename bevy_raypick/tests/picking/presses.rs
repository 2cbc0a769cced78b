//! Presses that leave no time for a GPU answer to arrive by itself.

use std::time::Duration;

use bevy::input::ButtonState;
use bevy::input::touch::TouchPhase;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::settings::WgpuSettings;
use bevy_raypick::RaypickSettings;

use crate::poses::spawn_skinned;
use crate::shapes::*;
use crate::stage::Stage;

/// Taps a point with a new finger, and gives the presses and clicks that follow.
fn tap(stage: &mut Stage, point: Vec3, frames_held: usize) -> Vec<(&'static str, Entity)> {
    stage.take_events();
    stage.touch(7, TouchPhase::Started, point);
    (0..frames_held).for_each(|_| stage.frame());
    stage.touch(7, TouchPhase::Ended, point);
    stage.settle();
    stage.take_events().into_iter().filter(|(name, _)| ["press", "click"].contains(name)).collect()
}

fn assert_taps_reach_every_kind_of_mesh(mut stage: Stage) {
    let wall = stage.spawn(kept(Rectangle::from_length(8.0), SHARED), Vec3::NEG_Z);
    let render_only = stage.spawn(square(RENDER_ONLY), Vec3::X * 2.0);
    let mesh = stage.add(skinned(grid(70, SHARED)));
    let (character, _) = spawn_skinned(&mut stage, mesh, Vec3::X * -2.0);
    stage.frame();
    for frames_held in 1..5 {
        for (x, entity) in [(2.0, render_only), (-2.0, character), (0.0, wall)] {
            assert_eq!(tap(&mut stage, Vec3::X * x, frames_held), [("press", entity), ("click", entity)], "x = {x}");
        }
    }
}

#[test]
fn a_tap_reaches_every_kind_of_mesh() {
    assert_taps_reach_every_kind_of_mesh(Stage::new());
}

#[test]
fn a_tap_reaches_every_kind_of_mesh_without_pipelining() {
    assert_taps_reach_every_kind_of_mesh(Stage::with(
        DefaultPlugins.build().disable::<PipelinedRenderingPlugin>(),
        |_| {},
    ));
}

#[test]
fn the_cpu_answers_a_tap_that_may_not_wait() {
    let mut stage = Stage::new();
    stage.world().resource_mut::<RaypickSettings>().press_timeout = Duration::ZERO;
    let entity = stage.spawn(square(SHARED), Vec3::ZERO);
    stage.spawn(square(RENDER_ONLY), Vec3::X * 2.0);
    let mesh = stage.add(skinned(grid(70, RENDER_ONLY)));
    let (character, _) = spawn_skinned(&mut stage, mesh, Vec3::X * -2.0);
    stage.frame();
    for frames_held in 1..5 {
        for (x, entity) in [(0.0, entity), (-2.0, character)] {
            assert_eq!(tap(&mut stage, Vec3::X * x, frames_held), [("press", entity), ("click", entity)], "x = {x}");
        }
    }
}

#[test]
fn a_flick_and_press_lands_where_the_mouse_is() {
    let mut stage = Stage::new();
    let [left, right] = [-2.0, 2.0].map(|x| stage.spawn(square(RENDER_ONLY), Vec3::X * x));
    // A mouse on the move leaves answers in flight that are older than the press.
    for x in [-2.3, -2.2, -2.1, -2.0, -1.9] {
        stage.move_mouse(stage.pixel(Vec3::X * x));
        stage.frame();
    }
    stage.move_mouse(stage.pixel(Vec3::X * 2.0));
    stage.mouse_button(ButtonState::Pressed);
    stage.settle();
    stage.mouse_button(ButtonState::Released);
    stage.frame();
    let expected = [("over", left), ("out", left), ("over", right), ("press", right), ("click", right)];
    assert_eq!(stage.take_events(), expected);
}

#[test]
fn two_fingers_press_two_meshes() {
    let mut stage = Stage::new();
    let [left, right] = [-2.0, 2.0].map(|x| stage.spawn(square(RENDER_ONLY), Vec3::X * x));
    stage.frame();
    stage.touch(1, TouchPhase::Started, Vec3::X * -2.0);
    stage.touch(2, TouchPhase::Started, Vec3::X * 2.0);
    stage.frame();
    assert!(stage.take_events().ends_with(&[("press", left), ("press", right)]));
}

#[test]
fn an_app_without_a_renderer_picks_on_the_cpu() {
    let no_renderer =
        RenderPlugin { render_creation: WgpuSettings { backends: None, ..default() }.into(), ..default() };
    let mut stage = Stage::with(DefaultPlugins.set(no_renderer), |_| {});
    let large = stage.spawn(grid(128, RENDER_ONLY), Vec3::ZERO);
    let mesh = stage.add(skinned(square(SHARED)));
    let (character, _) = spawn_skinned(&mut stage, mesh, Vec3::X * 2.0);
    stage.frame();
    assert_eq!(tap(&mut stage, Vec3::ZERO, 1), [("press", large), ("click", large)]);
    assert_eq!(tap(&mut stage, Vec3::X * 2.0, 1), [("press", character), ("click", character)]);
}
