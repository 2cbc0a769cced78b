use raypick::import::ImportErrorKind;

use super::{names, read, refused, triangles};

const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";

#[test]
fn objects_and_groups_each_make_an_object_and_a_group_can_be_opened_again() {
    let faces = "f 1 2 3\no Car\ng default\nf 1 2 3\ng Door\nf 1 2 3\ng Unused\ng Roof\nf 1 2 3\ng Door\nf 1 3 4\n";
    let model = read("car.obj", format!("{SQUARE}{faces}o Van\ng Door\nf 1 2 3\n"));
    assert_eq!(names(&model), ["", "Car", "Door", "Roof", "Door"]);
    assert_eq!(model.meshes.iter().map(|mesh| mesh.triangles.len()).collect::<Vec<_>>(), [1, 1, 2, 1, 1]);
}

#[test]
fn lines_and_points_count_by_themselves() {
    let mesh = &read("mixed.obj", format!("{SQUARE}l 1/1 2/2 3/3\np 4 1\nf 1 2 3\nf 4 1\n")).meshes[0];
    assert_eq!((&mesh.lines[..], &mesh.points[..]), (&[[0, 1], [1, 2], [3, 0]][..], &[3, 0][..]));
    assert_eq!(mesh.triangles, [[0, 1, 2]]);
}

#[test]
fn bare_vertices_are_a_point_cloud() {
    assert_eq!(read("scan.obj", SQUARE).meshes[0].points, [0, 1, 2, 3]);
}

#[test]
fn faces_may_come_before_their_vertices() {
    assert_eq!(read("late.obj", format!("f 1 2 3 4\n{SQUARE}")).summary().area, 1.0);
}

#[test]
fn a_group_takes_only_the_vertices_that_it_uses() {
    let model = read("pool.obj", format!("{}g ends\nf 1 2 -1\n", SQUARE.repeat(100)));
    assert_eq!(model.meshes[0].positions.len(), 3);
    assert_eq!(triangles(&model), [[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]]);
}

#[test]
fn a_vertex_that_is_not_finite_keeps_its_triangle_in_the_count() {
    for odd in ["nan", "-1.#IND00", "1.#QNAN", "-nan(ind)", "inf", "1e999"] {
        let summary = read("odd.obj", format!("{SQUARE}v 0 {odd} 0\nf 1 2 5\nf 1 2 3 5 4\nf 1 2 3\n")).summary();
        assert_eq!((summary.triangles, summary.area), (5, 1.0), "{odd}");
        assert_eq!(summary.triangle_bounds, Some([[0.0; 3], [1.0, 1.0, 0.0]]));
    }
}

#[test]
fn a_name_that_is_not_utf8_is_latin1() {
    assert_eq!(names(&read("old.obj", [b"o T\xfcr\n", SQUARE.as_bytes()].concat())), ["Tür"]);
}

#[test]
fn a_broken_statement_is_refused_with_its_line() {
    for (statement, cause) in [
        ("f 1 2 5\nf 1 2 3\n", "index 5 is out of range"),
        ("f 0 1 2\n", "index 0 is out of range"),
        ("f -5 1 2\n", "index -5 is out of range"),
        ("f 1 2 4294967297\n", "index 4294967297 is out of range"),
        ("f 1 2 three\n", "\"three\" is not a vertex index"),
        ("v 1 2\n", "2 of its 3 coordinates"),
        ("v 1,2,3\n", "\"1,2,3\" is not a number"),
        ("4/4/4 1/1/1\n", "\"4/4/4\" is not a statement"),
        ("v;1;2;3\n", "\"v;1;2;3\" is not a statement"),
        ("\u{a0}v 1 2 3\n", "\"<no-break space>v\" is not a statement"),
        ("f 1 2", "cut short"),
        ("f 1/1/1 2/2/2 3/3", "cut short"),
        ("vn 0.5", "cut short"),
        ("f 1 2 3 \\\n", "cut short"),
        ("vt 0 0\n", "cut short"),
    ] {
        assert_eq!(
            refused("bad.obj", format!("{SQUARE}{statement}"), &["line 5: ", cause]),
            ImportErrorKind::Malformed
        );
    }
}

#[test]
fn control_points_are_not_mistaken_for_geometry() {
    refused("nurbs.obj", format!("{SQUARE}surf 0 1 0 1 1 2 3 4\nf 1 2 3\n"), &["line 5", "free-form surfaces"]);
    refused("nurbs.obj", format!("{SQUARE}curv 0 1 1 2 3 4\n"), &["line 5", "free-form curves"]);
}

#[test]
fn a_byte_appended_to_utf_16_is_ignored() {
    let text = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3";
    let saved: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).chain(*b"\n").collect();
    assert_eq!(read("odd.obj", saved), read("odd.obj", text));
}
