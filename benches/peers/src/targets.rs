//! The project's targets, and how this run stands against them.

use raypick::bench::measure::Results;
use raypick::bench::task::Task::{self, *};
use raypick::bench::task::name_of;
use raypick::bench::text::{aligned, three_digits};

/// A scene, a task and a contestant.
type Figure = (&'static str, Task, &'static str);

/// One of our figures, and the most that it may be: times another figure or, without one, in its own unit.
struct Target(Figure, f64, Option<Figure>);

fn targets() -> Vec<Target> {
    let mut targets = vec![
        Target(("mesh", Pick, "gpu"), 4.0, Some(("mesh", Pick, "empty"))),
        Target(("instances", Pick, "gpu"), 6.0, Some(("instances", Pick, "empty"))),
        Target(("mesh-10x", Pick, "gpu"), 2.5, Some(("mesh", Pick, "gpu"))),
        Target(("instances-10x", Pick, "gpu"), 2.5, Some(("instances", Pick, "gpu"))),
        Target(("instances", Pick, "gpu"), 0.1, Some(("mesh", Pick, "gpu-flat"))),
        Target(("mesh-host", Pick, "gpu"), 3.0, Some(("mesh", Pick, "gpu"))),
        Target(("deforming", HostTime, "gpu"), 0.02, Some(("deforming", Refit, "cpu"))),
        Target(("mesh", Batch, "gpu"), 12.0, Some(("mesh", Pick, "embree"))),
        Target(("mesh", Memory, "cpu"), 83.0, None),
        Target(("instances", MoveFew, "cpu"), 1.0, Some(("instances", MoveFew, "parry"))),
        Target(("instances", MoveAll, "cpu"), 1.0, Some(("instances", MoveAll, "parry"))),
        Target(("mesh", Refit, "cpu"), 1.0, Some(("mesh", Refit, "embree"))),
        Target(("instances", Select, "cpu"), 4.0, Some(("instances", Pick, "loop"))),
    ];
    let on_both_scenes = [
        (HostTime, "gpu", 2.0, HostTime, "empty"),
        (Radius, "gpu", 3.0, Pick, "gpu"),
        (Snap, "gpu", 3.0, Pick, "gpu"),
        (Pick, "cpu", 1.0, Pick, "obvhs"),
        (Pick, "cpu", 1.5, Pick, "embree"),
        (PickCold, "cpu", 1.25, PickCold, "embree"),
        (Build, "cpu", 1.0, Build, "embree"),
        (Radius, "cpu", 0.05, Pick, "loop"),
        (Snap, "cpu", 0.05, Pick, "loop"),
    ];
    for (task, ours, most, their_task, theirs) in on_both_scenes {
        let on = |scene| Target((scene, task, ours), most, Some((scene, their_task, theirs)));
        targets.extend(["mesh", "instances"].map(on));
    }
    targets.sort_by_key(|&Target((_, task, ours), ..)| (ours != "gpu", task));
    targets
}

pub fn report(scenes: &[Results]) -> String {
    let value = |(scene, task, name): Figure| scenes.iter().find(|results| results.scene == scene)?.value(task, name);
    let mut lines =
        vec![["ours", "task", "scene", "against", "at most", "measured", "holds"].map(String::from).to_vec()];
    let (targets, mut held) = (targets(), 0);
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
