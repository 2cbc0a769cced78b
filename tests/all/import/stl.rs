use raypick::import::ImportErrorKind;

use super::{names, read, refused};

const FACET: &str = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 2 0 0\nvertex 0 1 0\nendloop\nendfacet\n";

fn binary(title: &str, count: u32, records: usize) -> Vec<u8> {
    let numbers = [0f32, 0.0, 1.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 1.0, 0.0].map(f32::to_le_bytes);
    let record = [numbers.as_flattened(), &[0, 0]].concat();
    [format!("{title:80}").as_bytes(), &count.to_le_bytes(), &record.repeat(records)].concat()
}

#[test]
fn each_solid_with_facets_is_an_object() {
    let model =
        read("two.stl", format!("solid left arm\n{FACET}endsolid\nsolid none\nendsolid none\nsolid\n{FACET}endsolid"));
    assert_eq!(names(&model), ["left arm", ""]);
}

#[test]
fn a_facet_may_have_more_than_three_vertices() {
    let quad = FACET.replace("vertex 0 1 0", "vertex 2 1 0\nvertex 0 1 0");
    assert_eq!(read("quad.stl", format!("solid\n{quad}endsolid\n")).summary().area, 2.0);
}

#[test]
fn a_binary_title_names_the_object_only_after_solid() {
    assert_eq!(names(&read("named.stl", binary("solid bracket", 1, 1))), ["bracket"]);
    assert_eq!(names(&read("plain.stl", binary("Exported by a program", 1, 1))), [""]);
}

#[test]
fn a_binary_title_may_read_like_an_ascii_file() {
    let sly = binary("solid a\nfacet normal 0 0 0\nouter loop\nvertex 0 0 0", 2, 2);
    assert_eq!(read("sly.stl", &sly).summary().area, 2.0);
    assert_eq!(read("sly.stl", [&sly[..], b"trailing"].concat()).summary().area, 2.0);
}

#[test]
fn a_count_left_at_zero_is_taken_from_the_length() {
    assert_eq!(read("streamed.stl", binary("", 0, 3)).summary().triangles, 3);
    assert_eq!(refused("none.stl", binary("", 0, 0), &["nothing to pick"]), ImportErrorKind::NothingToPick);
}

#[test]
fn a_count_that_the_file_cannot_hold_is_refused() {
    for title in ["", "solid part"] {
        refused("short.stl", binary(title, 3, 2), &["byte 184", "3 triangles", "cut short after 2"]);
        refused("huge.stl", binary(title, u32::MAX, 2), &["4294967295 triangles"]);
    }
}

#[test]
fn broken_text_is_refused_with_its_line() {
    let solid = |facet: &str| format!("solid\n{facet}endsolid\n");
    refused("bad.stl", format!("solid\n{FACET}"), &["line 8", "cut short"]);
    refused("bad.stl", format!("solid\n{}", &FACET[..34]), &["line 4", "cut short"]);
    refused("bad.stl", solid(&FACET.replace("vertex 2 0 0\n", "")), &["line 7", "2 of its 3 vertices"]);
    refused("bad.stl", solid(&FACET.replace("2 0 0", "2 O 0")), &["line 5", "\"O\" is not a number"]);
    refused("bad.stl", solid(&FACET.replace("2 0 0", "2 0 0 0")), &["line 5", "expected \"vertex\""]);
    refused("bad.stl", "A shopping list\n", &["line 1", "expected \"solid\""]);
}

#[test]
fn the_space_after_a_keyword_may_be_missing() {
    let facet = FACET.replace("vertex 2", "vertex -2");
    let clean = format!("solid Part\n{facet}endsolid Part\nsolid Lid\n{facet}endsolid Lid\n");
    for (from, to) in [
        ("endsolid ", "endsolid"),
        ("endsolid ", "END SOLID"),
        ("solid ", "solid"),
        ("facet normal ", "facetnormal"),
        ("vertex ", "vertex"),
        ("loop\n", "loop"),
        ("endfacet\n", "endfacet"),
    ] {
        for name in ["joined.stl", "download"] {
            assert_eq!(read(name, clean.replace(from, to)), read(name, &clean), "{to}");
        }
    }
    assert_eq!(names(&read("noted.stl", format!("{clean}SolidWorks export\nfacets: 2\n"))), ["Part", "Lid"]);
}
