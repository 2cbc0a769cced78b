//! `pick` and `info`.

use serde_json::{Value, json};

use super::{Desk, FROM_ABOVE, assert_near, backends, names};

const WIRES: &str = "o Wire\nv -2 0 0\nv 2 0 0\nl 1 2\no Dot\nv 0 3 0\np 3\n";

#[test]
fn a_hit_has_every_field() {
    let desk = Desk::new();
    for backend in backends() {
        let answer = desk.answer(&format!("pick squares.obj --backend {backend} --ray -0.5,0.5,5,0,0,-7"));
        let hit = &answer["hit"];
        assert_eq!(answer["backend"], backend);
        let exact = ["object", "name", "kind", "index", "front_face"].map(|key| hit[key].clone());
        assert_eq!(Value::from(exact), json!([0, "Front", "triangle", 1, true]));
        assert_near(&hit["distance"], [5.0]);
        assert_near(&hit["position"], [-0.5, 0.5, 0.0]);
        assert_near(&hit["normal"], [0.0, 0.0, 1.0]);
        assert_near(&hit["barycentrics"], [0.25, 0.25, 0.5]);
        assert_eq!(hit.as_object().unwrap().len(), 9);
    }
}

#[test]
fn plain_output_names_the_hit_or_says_miss() {
    let run = Desk::new()
        .run(&format!("pick squares.obj --backend cpu {FROM_ABOVE} --pixel 75,55 --pixel 5,5 --ray=0.25,0,-9,0,0,1"));
    let expected = "pixel 75,55: Side (object 2), triangle 0, distance 5, at (2.5, -0.5, 0)\n\
                    pixel 5,5: miss\n\
                    ray 1: Back (object 1), triangle 0 from behind, distance 7, at (0.25, 0, -2)\n";
    assert_eq!(run.answered(), expected);
}

#[test]
fn answers_keep_the_order_of_mixed_flags_with_or_without_a_batch() {
    for (backend, rays) in backends().flat_map(|backend| [(backend, 2), (backend, 100)]) {
        let desk = Desk::new().with("rays.txt", "0 0.2 -9 0 0 1\n9 9 9 0 0 1\n".repeat(rays / 2));
        let answers = desk.json(&format!(
            "pick squares.obj --backend {backend} {FROM_ABOVE} --ray 2.5,0,1,0,0,-1 --pixel 52,50 --rays rays.txt \
             --pixel 75,50 --ray 0,0.2,1,0,0,-1"
        ));
        let found: Vec<_> = answers.iter().map(|answer| answer["hit"]["name"].as_str().unwrap_or("miss")).collect();
        assert_eq!(found, [&["Side", "Front"], &*["Back", "miss"].repeat(rays / 2), &["Side", "Front"]].concat());
    }
}

#[test]
fn all_lists_hits_nearest_first_and_says_when_it_is_cut() {
    let desk = Desk::new();
    for backend in backends() {
        let pick = format!("pick squares.obj --backend {backend} --all --ray 0.25,0.25,-9,0,0,1");
        let (all, cut) = (desk.answer(&pick), desk.answer(&format!("{pick} --limit 1")));
        assert_eq!((names(&all["hits"]), &all["truncated"]), (vec!["Back", "Front"], &json!(false)));
        assert_eq!((names(&cut["hits"]), &cut["truncated"]), (vec!["Back"], &json!(true)));
    }
    let miss = desk.run("pick squares.obj --backend cpu --all --ray 9,9,9,1,0,0 --json");
    assert_eq!(miss.answered(), "{\"backend\":\"cpu\",\"hits\":[],\"truncated\":false}\n");
}

#[test]
fn filters_hold_for_every_kind_of_pick() {
    let desk = Desk::new().with("rays.txt", "0.2 0 5 0 0 -1\n".repeat(50));
    for question in ["--pixel 52,50", "--pixel 52,50 --radius 2", "--pixel 52,50 --snap", "--rays rays.txt"] {
        let pick = format!("pick squares.obj --backend cpu {FROM_ABOVE} {question} --clip 0,0,-1,-1");
        assert_eq!(desk.json(&pick)[0]["hit"]["name"], "Back");
        assert_eq!(desk.json(&format!("{pick} --clip 0,0,2,3"))[0]["hit"], Value::Null);
    }
    let from_behind = desk.answer("pick squares.obj --backend cpu --ray 0.2,0,-9,0,0,1 --all --cull-back-faces");
    assert_eq!(from_behind["hits"], json!([]));
}

#[test]
fn lines_and_points_need_a_radius() {
    let desk = Desk::new().with("wires.obj", WIRES);
    let pick = format!("pick wires.obj {FROM_ABOVE} --pixel 60,52 --pixel 51,21 --pixel 50,35");
    let without = desk.run(&format!("{pick} --backend cpu"));
    assert_eq!(without.says("--radius").answered().matches("miss").count(), 3);
    for backend in backends() {
        let answers = desk.json(&format!("{pick} --backend {backend} --radius 3"));
        let kinds: Vec<_> = answers.iter().map(|answer| answer["hit"]["kind"].as_str()).collect();
        assert_eq!(kinds, [Some("line"), Some("point"), None]);
        assert_near(&answers[0]["hit"]["position"], [1.0, 0.0, 0.0]);
        assert_near(&answers[0]["hit"]["barycentrics"], [0.25, 0.75, 0.0]);
    }
}

#[test]
fn snap_prefers_a_vertex_then_an_edge() {
    for backend in backends() {
        let answers = Desk::new().json(&format!(
            "pick squares.obj --backend {backend} {FROM_ABOVE} --snap --radius 2 --pixel 59,41 --pixel 59,50 --pixel 50,50"
        ));
        let expected = [("vertex", [1.0, 1.0, 0.0]), ("edge", [1.0, 0.0, 0.0]), ("face", [0.0; 3])];
        assert_eq!(answers.len(), expected.len());
        for (answer, (snap, position)) in answers.iter().zip(expected) {
            assert_eq!(answer["hit"]["snap"], snap);
            assert_near(&answer["hit"]["position"], position);
        }
    }
}

#[test]
fn plain_output_keeps_the_digits_of_survey_coordinates() {
    let desk = Desk::new().with("site.obj", "v 10000000 0 0\nv 10000001 0 0\nv 10000000 1 0\nf 1 2 3\n");
    let run = desk.run("pick site.obj --backend cpu --ray 10000000.125,0.25,5,0,0,-1");
    assert!(run.answered().ends_with("at (10000000.125, 0.25, 0)\n"), "{run:?}");
}

#[test]
fn info_counts_and_measures() {
    let desk = Desk::new().with("wires.obj", WIRES);
    let bounds = json!([[-1.0, -1.0, -2.0], [3.0, 1.0, 0.0]]);
    let squares =
        json!({"objects": 3, "triangles": 6, "lines": 0, "points": 0, "area": 7.0, "triangle_bounds": bounds});
    let wires = json!({"objects": 2, "triangles": 0, "lines": 1, "points": 1, "area": 0.0, "triangle_bounds": null});
    assert_eq!([desk.answer("info squares.obj"), desk.answer("info wires.obj")], [squares, wires]);
    assert!(desk.run("info squares.obj").answered().ends_with("area       7\nbounds     (-1, -1, -2) to (3, 1, 0)\n"));
}

#[test]
fn drawn_counts_points_and_lines_at_their_size() {
    let file = "o Wall\nv -4 -4 -2\nv 4 -4 -2\nv 0 4 -2\nf 1 2 3\no Marks\nv 0 0 0\nv -1 -2 0\nv 1 -2 0\np 4\nl 5 6\n";
    let desk = Desk::new().with("marks.obj", file);
    for backend in backends() {
        let kinds = |sizes| {
            let pixels = "--pixel 50.2,50.2 --pixel 53,50 --pixel 50,74";
            let answers =
                desk.json(&format!("pick marks.obj {FROM_ABOVE} {pixels} --drawn {sizes} --backend {backend}"));
            Vec::from_iter(answers.iter().map(|answer| answer["hit"]["kind"].as_str().unwrap().to_owned()))
        };
        assert_eq!(kinds("--point-size 7"), ["point", "point", "triangle"], "{backend}");
        assert_eq!(kinds("--line-width 9"), ["point", "triangle", "line"], "{backend}");
    }
    desk.run("pick marks.obj --point-size 3").refused(2, "--drawn");
    desk.run("pick marks.obj --drawn --line-width -1").refused(2, "--line-width");
    desk.run("pick marks.obj --drawn --point-size 2e9").refused(2, "--point-size");
    desk.run("pick marks.obj --drawn --ray 0,0,5,0,0,-1").refused(2, "--drawn");
}
