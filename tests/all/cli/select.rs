//! `select`.

use super::{Desk, FROM_ABOVE, backends, names};

/// One object of three kinds: a triangle about the origin, a line out to x = 4, and a point at y = 4.
const AERIAL: &str = "o Aerial\nv -1 -1 0\nv 1 -1 0\nv 0 1 0\nv 2 0 0\nv 4 0 0\nv 0 4 0\nf 1 2 3\nl 4 5\np 6\n";

#[track_caller]
fn assert_selects(desk: &Desk, arguments: &str, expected: &[&str]) {
    for backend in backends() {
        let answer = desk.answer(&format!("select {arguments} {FROM_ABOVE} --backend {backend}"));
        assert_eq!(names(&answer["objects"]), expected, "{backend}: {arguments}");
    }
}

#[test]
fn each_mode_has_its_rule() {
    let desk = Desk::new();
    assert_selects(&desk, "squares.obj --rect 75,70,-10,30", &["Front", "Back", "Side"]);
    assert_selects(&desk, "squares.obj --rect 75,70,-10,30 --mode inside", &["Front", "Back"]);
    assert_selects(&desk, "squares.obj --rect 75,70,-10,30 --mode visible", &["Front", "Side"]);
    assert_selects(&desk, "squares.obj --rect 75,70,-10,30 --mode visible --clip 0,0,-1,-1", &["Back"]);
}

#[test]
fn a_concave_lasso_leaves_out_what_it_goes_round() {
    assert_selects(&Desk::new(), "squares.obj --lasso 30,20,90,20,90,70,65,70,65,30,30,30", &["Side"]);
}

#[test]
fn an_object_of_several_kinds_is_listed_once_and_is_inside_only_with_all_of_them() {
    let desk = Desk::new().with("aerial.obj", AERIAL);
    assert_selects(&desk, "aerial.obj --rect 0,0,100,100", &["Aerial"]);
    assert_selects(&desk, "aerial.obj --rect 0,0,100,100 --mode inside", &["Aerial"]);
    assert_selects(&desk, "aerial.obj --rect 0,0,65,100 --mode inside", &[]);
    assert_selects(&desk, "aerial.obj --rect 0,30,100,100 --mode inside", &[]);
}

#[test]
fn a_kind_that_is_all_cut_away_does_not_keep_its_object_from_being_inside() {
    let desk = Desk::new().with("aerial.obj", AERIAL);
    assert_selects(&desk, "aerial.obj --rect 0,0,65,100 --mode inside --clip -1,0,0,1.5", &["Aerial"]);
    assert_selects(&desk, "aerial.obj --rect 0,0,65,100 --mode inside --clip -1,0,0,3", &[]);
}

#[test]
fn the_answer_in_words_and_in_json() {
    let desk = Desk::new();
    let select = |rest: &str| desk.run(&format!("select squares.obj --backend cpu {FROM_ABOVE} {rest}"));
    assert_eq!(select("--rect 72,0,78,99").answered(), "1 object selected\n  Side (object 2)\n");
    assert_eq!(select("--rect 0,0,9,9").answered(), "nothing selected\n");
    let json = "{\"backend\":\"cpu\",\"objects\":[{\"object\":2,\"name\":\"Side\"}]}\n";
    assert_eq!(select("--rect 72,0,78,99 --json").answered(), json);
}
