use std::collections::BTreeSet;

use super::{SHAPES, assert_refused, json_lines, printed, run};

#[test]
fn json_has_one_line_for_each_task_and_contestant() {
    let rows = json_lines(&run("rows.obj", SHAPES, "bench --json --rounds 1"));
    let mut seen = BTreeSet::new();
    for row in &rows {
        let [task, contestant] = ["task", "contestant"].map(|key| row[key].as_str().unwrap());
        assert!(seen.insert((task, contestant)), "{row} is the second of its kind");
        assert_eq!(row["scene"], "rows.obj");
        assert_eq!(row["unit"], if task == "memory" { "bytes" } else { "s" });
        assert!(row["value"].as_f64().is_some_and(|value| value >= 0.0), "{row}");
        assert_eq!(row["software"].is_boolean(), ["gpu", "gpu-flat", "empty"].contains(&contestant), "{row}");
        assert!(task != "pick" || row["p99"].as_f64().unwrap() >= row["p50"].as_f64().unwrap(), "{row}");
    }
    let promised =
        [("pick", &["gpu", "gpu-flat", "cpu", "loop", "empty"][..]), ("host-time", &["gpu", "gpu-flat", "empty"])];
    let on_both = ["pick-cold", "batch", "radius", "snap", "select", "build", "memory", "move-all"];
    for (task, contestants) in promised.into_iter().chain(on_both.map(|task| (task, &["gpu", "cpu"][..]))) {
        for contestant in contestants {
            assert!(seen.contains(&(task, contestant)), "no {task} for {contestant} in {seen:?}");
        }
    }
}

#[test]
fn the_table_keeps_to_its_filters_and_ends_with_advice() {
    let output = run("table.obj", SHAPES, "bench --rounds 1 --task pick,memory --contestant gpu,cpu");
    let text = printed(&output);
    for phrase in ["Adapter: ", "table.obj: 6 triangles in 2 objects", "p99", "memory", "Which picker suits"] {
        assert!(text.contains(phrase), "{phrase:?} is not in {text}");
    }
    assert!(!text.contains("loop") && !text.contains("\n  batch"), "{text}");
    assert_eq!(text.contains("software, not a GPU"), text.contains("gpu*"), "{text}");
}

#[test]
fn the_id_buffer_draws_what_the_pickers_find() {
    // A contestant whose answers differ stops the run.
    let rows =
        json_lines(&run("ids.obj", SHAPES, "bench --json --rounds 1 --task pick,pick-inside --contestant id-buffer"));
    let tasks: Vec<_> = rows.iter().map(|row| row["task"].as_str().unwrap()).collect();
    assert_eq!(tasks, ["pick", "pick-inside"]);
    assert!(rows.iter().all(|row| row["contestant"] == "id-buffer" && row["software"].is_boolean()), "{rows:?}");
}

#[test]
fn a_cloud_of_points_is_measured_with_a_radius() {
    let cloud = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nv 0.5 0.5 0.5\np 1 2 3 4 5\n";
    let rows = json_lines(&run("cloud.obj", cloud, "bench --json --rounds 1 --contestant cpu,loop"));
    let tasks: Vec<_> = rows.iter().map(|row| row["task"].as_str().unwrap()).collect();
    assert_eq!(tasks, ["radius", "snap", "select", "build", "memory"]);
}

#[test]
fn bad_requests_are_refused_by_name() {
    assert_refused(&run("who.obj", SHAPES, "bench --contestant embree"), 1, "no contestant `embree`");
    assert_refused(&run("none.obj", SHAPES, "bench --contestant loop --task snap"), 1, "nothing to measure");
    assert_refused(&run("chart.obj", SHAPES, "bench --chart no/such/folder.svg"), 1, "no/such/folder.svg");
    assert_refused(&run("both.obj", SHAPES, "bench --scene mesh"), 2, "--scene");
    assert_refused(&run("broken.obj", "v 0 0 0\nf 1 2 3\n", "bench"), 1, "broken.obj");
}

#[test]
fn far_more_threads_than_cores_are_refused() {
    for threads in ["0", "20000", "99999999999999999999"] {
        assert_refused(&run("threads.obj", SHAPES, &format!("bench --threads {threads}")), 2, "--threads");
    }
    let rows =
        json_lines(&run("threads.obj", SHAPES, "bench --json --rounds 1 --task memory --contestant cpu --threads 3"));
    assert_eq!(rows[0]["threads"], 3);
}

#[test]
fn an_f32_caster_passes_the_check_on_near_hits_and_on_needles() {
    for (scene, task) in [("building", "pick-inside"), ("fan", "pick")] {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_raypick"));
        command.args(["bench", "--json", "--rounds", "1", "--contestant", "loop", "--scene", scene, "--task", task]);
        assert_eq!(json_lines(&command.output().unwrap()).len(), 1, "{scene}");
    }
}
