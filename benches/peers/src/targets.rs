//! The project's targets, and how this run stands against them.

use raypick::bench::measure::Results;
use raypick::bench::task::Task::{self, *};
use raypick::bench::task::name_of;
use raypick::bench::text::{aligned, three_digits};

/// A scene, a task and a contestant.
type Figure<'a> = (&'a str, Task, &'static str);

/// One of our figures, and the most that it may be: times another figure or, without one, in its own unit.
struct Target<'a>(Figure<'a>, f64, Option<Figure<'a>>);

/// One of our figures against another of the same scene.
fn versus<'a>(
    scene: &'a str,
    (task, ours, most, their_task, theirs): (Task, &'static str, f64, Task, &'static str),
) -> Target<'a> {
    Target((scene, task, ours), most, Some((scene, their_task, theirs)))
}

/// For `building`, and for a file.
fn of_real_scene(scene: &str) -> impl Iterator<Item = Target<'_>> {
    let targets = [
        (Pick, "gpu", 2.5, Pick, "empty"),
        (Batch, "gpu", 12.0, Pick, "embree"),
        (Pick, "cpu", 1.6, Pick, "embree"),
        (Pick, "cpu", 1.0, Pick, "obvhs"),
        (PickInside, "cpu", 1.6, PickInside, "embree"),
        (Batch, "cpu", 2.0, Batch, "embree"),
        (Build, "cpu", 0.75, Build, "embree"),
    ];
    targets.into_iter().map(move |target| versus(scene, target)).chain(of_balls(scene))
}

fn of_balls(scene: &str) -> impl Iterator<Item = Target<'_>> {
    let targets =
        [Closest, Overlap, Sweep].map(|task| [(task, "cpu", 1.0, task, "parry"), (task, "gpu", 4.0, Pick, "gpu")]);
    targets.into_iter().flatten().map(move |target| versus(scene, target))
}

fn of_generated_scenes() -> Vec<Target<'static>> {
    let mut targets = vec![
        versus("mesh", (Pick, "gpu", 2.5, Pick, "empty")),
        versus("instances", (Pick, "gpu", 4.0, Pick, "empty")),
        Target(("mesh-10x", Pick, "gpu"), 2.5, Some(("mesh", Pick, "gpu"))),
        Target(("instances-10x", Pick, "gpu"), 2.5, Some(("instances", Pick, "gpu"))),
        Target(("instances", Pick, "gpu"), 0.1, Some(("mesh", Pick, "gpu-flat"))),
        Target(("mesh-host", Pick, "gpu"), 3.0, Some(("mesh", Pick, "gpu"))),
        versus("deforming", (HostTime, "gpu", 0.02, Refit, "cpu")),
        versus("mesh", (Batch, "gpu", 8.0, Pick, "embree")),
        versus("mesh", (Pick, "cpu", 1.25, Pick, "embree")),
        versus("instances", (Pick, "cpu", 1.0, Pick, "embree")),
        versus("triangle", (Pick, "cpu", 4.0, Pick, "embree")),
        versus("pipes", (Pick, "cpu", 2.0, Pick, "embree")),
        versus("fan", (Pick, "cpu", 2.0, Pick, "embree")),
        versus("foliage", (Pick, "cpu", 2.0, Pick, "embree")),
        Target(("foliage", Pick, "gpu"), 3.0, Some(("cards", Pick, "gpu"))),
        Target(("meadow-wind", HostTime, "gpu"), 3.0, Some(("meadow", HostTime, "gpu"))),
        Target(("flock-counted", Pick, "gpu"), 3.0, Some(("flock", Pick, "gpu"))),
        Target(("cloud", Drawn, "gpu"), 3.0, Some(("mesh", Pick, "gpu"))),
        Target(("labels", Drawn, "gpu"), 3.0, Some(("mesh", Pick, "gpu"))),
        versus("cloud", (Drawn, "cpu", 0.02, Drawn, "loop")),
        versus("labels", (Drawn, "cpu", 0.02, Drawn, "loop")),
        Target(("mesh", Memory, "cpu"), 70.0, None),
        versus("instances", (MoveFew, "cpu", 1.0, MoveFew, "parry")),
        versus("instances", (MoveAll, "cpu", 1.0, MoveAll, "parry")),
        versus("mesh", (Refit, "cpu", 1.0, Refit, "embree")),
        versus("instances", (Select, "cpu", 4.0, Pick, "loop")),
        versus("mesh", (Dab, "cpu", 0.02, Refit, "cpu")),
        versus("mesh", (Dab, "gpu", 0.02, Refit, "gpu")),
    ];
    targets.extend(of_balls("mesh"));
    let on_both_scenes = [
        (HostTime, "gpu", 2.0, HostTime, "empty"),
        (Radius, "gpu", 3.0, Pick, "gpu"),
        (Snap, "gpu", 3.0, Pick, "gpu"),
        (Pick, "cpu", 0.6, Pick, "obvhs"),
        (PickCold, "cpu", 1.25, PickCold, "embree"),
        (Build, "cpu", 0.75, Build, "embree"),
        (Radius, "cpu", 0.05, Pick, "loop"),
        (Snap, "cpu", 0.05, Pick, "loop"),
    ];
    targets
        .extend(on_both_scenes.into_iter().flat_map(|target| ["mesh", "instances"].map(|scene| versus(scene, target))));
    targets
}

pub fn report(scenes: &[Results]) -> String {
    let value = |(scene, task, name): Figure| scenes.iter().find(|results| results.scene == scene)?.value(task, name);
    let real = scenes.iter().filter(|results| results.row(PickInside, "cpu").is_some());
    let mut targets = of_generated_scenes();
    targets.extend(real.flat_map(|results| of_real_scene(&results.scene)));
    targets.sort_by_key(|&Target((_, task, ours), ..)| (ours != "gpu", task));
    let mut lines =
        vec![["ours", "task", "scene", "against", "at most", "measured", "holds"].map(String::from).to_vec()];
    let mut held = 0;
    for &Target(figure @ (scene, task, ours), most, basis) in &targets {
        let Some(measured) = value(figure).zip(basis.map_or(Some(1.0), value)).map(|(a, b)| a / b) else { continue };
        let against = basis.map_or("bytes".to_owned(), |(their_scene, their_task, theirs)| {
            let their_task = if their_task == task { String::new() } else { format!("'s {}", name_of(their_task)) };
            let their_scene = if their_scene == scene { String::new() } else { format!(" on {their_scene}") };
            format!("{theirs}{their_task}{their_scene}")
        });
        held += usize::from(measured <= most);
        let holds = if measured <= most { "yes" } else { "NO" }.to_owned();
        lines.push(vec![
            ours.into(),
            name_of(task),
            scene.into(),
            against,
            most.to_string(),
            three_digits(measured),
            holds,
        ]);
    }
    match lines.len() - 1 {
        0 => String::new(),
        measured => {
            let summary = format!("{held} hold, {} do not, {} not measured", measured - held, targets.len() - measured);
            format!("\nTargets, set for Debian's lavapipe: {summary}\n{}", aligned(&lines, 4))
        }
    }
}
