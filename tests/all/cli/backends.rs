//! Which picker answers, with an adapter and without.

use super::{Desk, Run, assert_near, has_gpu};

/// No back end of wgpu has this name, so it finds no adapter.
fn without_adapter(arguments: &str) -> Run {
    Desk::new().command(arguments).env("WGPU_BACKEND", "none").output().unwrap().into()
}

#[test]
fn no_arguments_make_a_pick_on_the_gpu_and_name_the_adapter() {
    if !has_gpu() {
        return;
    }
    let desk = Desk::new();
    let adapters = desk.json("adapters");
    let chosen: Vec<_> = adapters.iter().filter(|adapter| adapter["chosen"] == true).collect();
    assert_eq!(chosen.len(), 1, "{adapters:?}");

    let run = desk.run("");
    run.says("gpu answered on").says(chosen[0]["name"].as_str().unwrap());
    assert!(run.answered().starts_with("pixel 640,360: Knot (object 6), triangle "), "{run:?}");
}

#[test]
fn narrow_atomics_can_be_forced() {
    if !has_gpu() {
        return;
    }
    let run = Desk::new().run("pick squares.obj --backend gpu --atomics 32 --ray 0.2,0,5,0,0,-1");
    assert!(run.says("32-bit atomics").answered().contains("Front"));
}

#[test]
fn without_an_adapter_auto_falls_back_and_gpu_fails() {
    let run = without_adapter("pick squares.obj --ray 0.2,0,5,0,0,-1 --json");
    let answer = &run.says("falling back to the cpu").json()[0];
    assert_eq!(answer["backend"], "cpu");
    assert_near(&answer["hit"]["distance"], [5.0]);

    without_adapter("pick squares.obj --backend gpu").refused(1, "no GPU adapter");
    without_adapter("select squares.obj --rect 0,0,9,9 --backend gpu-flat").refused(1, "no GPU adapter");
    assert_eq!(without_adapter("adapters").says("no GPU adapter").answered(), "");
}
