//! `closest`, `overlap`, sweeps, snaps for measuring, and streams.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::Value;

use super::{Desk, FROM_ABOVE, assert_near, backends, names};

#[test]
fn each_back_end_finds_closest_points_overlaps_and_sweeps() {
    let desk = Desk::new();
    for backend in backends() {
        let on = format!("squares.obj --backend {backend}");
        let [near, far] =
            desk.json(&format!("closest {on} --point 4,0,0 --point -9,0,0 --within 2")).try_into().unwrap();
        assert_eq!(
            (&near["backend"], &near["hit"]["name"], &far["hit"]),
            (&backend.into(), &"Side".into(), &Value::Null)
        );
        assert_near(&near["hit"]["position"], [3.0, 0.0, 0.0]);
        assert_near(&near["hit"]["distance"], [1.0]);

        let overlap = |flags: &str| desk.answer(&format!("overlap {on} {flags}"))["objects"].take();
        assert_eq!(names(&overlap("--sphere 1.5,0,0,0.6")), ["Front", "Side"]);
        assert_eq!(names(&overlap("--box -0.1,-0.1,1,0.1,0.1,-3 --clip 0,0,-1,-1")), ["Back"]);

        let swept = desk.answer(&format!("pick {on} --ray 1.3,0,5,0,0,-1 --sweep 0.5"));
        assert_near(&swept["hit"]["position"], [1.0, 0.0, 0.0]);
        assert_near(&swept["hit"]["distance"], [4.6]);
    }
    let words = "point 4,0,0: Side (object 2), triangle 0, distance 1, at (3, 0, 0)\n";
    assert_eq!(desk.run("closest squares.obj --point 4,0,0 --backend cpu").answered(), words);
}

#[test]
fn a_snap_names_its_kind_and_gives_its_edge() {
    let desk = Desk::new();
    let snap = |flags: &str| {
        desk.answer(&format!("pick squares.obj {FROM_ABOVE} --backend cpu --snap --radius 3 {flags}"))["hit"].take()
    };
    let middle = snap("--pixel 41,49 --snap-to edge,midpoint");
    assert_eq!(middle["snap"], "midpoint");
    assert_near(&middle["edge"][0], [-1.0, 1.0, 0.0]);
    assert_near(&middle["edge"][1], [-1.0, -1.0, 0.0]);
    assert_eq!(snap("--pixel 49,52 --snap-to section,face --clip -1,0,0,0")["snap"], "section");
    assert_eq!(snap("--pixel 41,49")["edge"], Value::Null);
    assert_eq!(snap("--pixel 46,46")["name"], "Front");
    assert_eq!(snap("--pixel 46,46 --depth-tolerance 2.5")["name"], "Back");
}

#[test]
fn wrong_flags_are_refused() {
    let refusals = [
        ("closest", "--point"),
        ("closest --point 0,0,0 --within -1", "0 or more"),
        ("overlap --sphere 0,0,0,-1", "negative"),
        ("overlap --sphere 0,0,0,1 --box 0,0,0,1,1,1", "cannot be used with"),
        ("pick --sweep nan", "not a finite number"),
        ("pick --sweep 1 --all", "cannot be used with"),
        ("pick --snap --snap-to centre", "corner, vertex, midpoint, edge, section, face"),
        ("pick --stream", "--rays"),
        ("pick --stream --rays rays.csv", "standard input"),
    ];
    let desk = Desk::new();
    refusals.into_iter().for_each(|(arguments, cause)| desk.run(arguments).refused(2, cause));
}

#[test]
fn a_stream_answers_each_line_before_the_next_and_outlives_bad_ones() {
    let desk = Desk::new();
    let mut command = desk.command("pick squares.obj --rays - --stream --json --backend cpu");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let mut ask = |lines: &str| -> Value {
        input.write_all(lines.as_bytes()).unwrap();
        serde_json::from_str(&output.next().unwrap().unwrap()).unwrap()
    };
    assert_eq!(ask("x\n")["line"], 1);
    assert_eq!(ask("0.2,0.1,5,0,0,-1\n")["hit"]["name"], "Front");
    let bad = ask("\n# a comment\n0,0,5,0,0,0\r\n");
    assert!(bad["line"] == 5 && bad["error"].is_string(), "{bad}");
    assert_eq!(ask("dx;dy;dz;x;y;z\n0;0;-1;2,5;0;5\n")["hit"]["name"], "Side");
    for empty_cells in [",,,,,\n", ";;;;;\n", "\"\"\n"] {
        assert!(ask(empty_cells)["error"].is_string());
    }
    drop(input);
    assert!(output.next().is_none() && child.wait().unwrap().success());
}
