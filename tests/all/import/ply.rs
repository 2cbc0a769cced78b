use super::{read, refused, triangles};

const XYZ: &str = "property float x\nproperty float y\nproperty float z\n";
const FACE: &str = "element face 1\nproperty list uchar int vertex_indices\n";

/// The vertices of a unit square, then more elements.
fn square(elements: &str, records: &str) -> String {
    format!("ply\nformat ascii 1.0\nelement vertex 4\n{XYZ}{elements}end_header\n0 0 0\n1 0 0\n1 1 0\n0 1 0\n{records}")
}

#[test]
fn without_faces_or_edges_it_is_a_point_cloud() {
    for elements in ["", "element face 0\n", "element nothing 18446744073709551615\n"] {
        assert_eq!(read("cloud.ply", square(elements, "")).meshes[0].points, [0, 1, 2, 3]);
    }
}

#[test]
fn polygons_edges_and_strips_are_read() {
    assert_eq!(read("quad.ply", square(FACE, "4 0 1 2 3\n")).meshes[0].triangles, [[0, 1, 2], [0, 2, 3]]);
    let edges = square("element edge 2\nproperty int vertex1\nproperty int vertex2\n", "0 1\n3 2\n");
    assert_eq!(read("edges.ply", edges).meshes[0].lines, [[0, 1], [3, 2]]);
    let strips = square("element tristrips 1\nproperty list int int vertex_indices\n", "8 0 1 3 2 -1 2 1 0\n");
    assert_eq!(read("strips.ply", strips).meshes[0].triangles, [[0, 1, 3], [1, 2, 3], [2, 1, 0]]);
}

#[test]
fn records_may_be_wrapped_or_have_undeclared_columns() {
    let loose = square(FACE, "3\n0 1 2\n").replace("1 0 0\n", "1 0 0 255 255 255\n");
    assert_eq!(triangles(&read("loose.ply", loose)), [[[0.0; 3], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0]]]);
}

#[test]
fn whole_coordinates_keep_their_sign_in_both_byte_orders() {
    let axes = "property char x\nproperty short y\nproperty int z\n";
    let little = [0xfe, 0xfd, 0xff, 0xfc, 0xff, 0xff, 0xff];
    for (order, record) in [("little", little), ("big", [0xfe, 0xff, 0xfd, 0xff, 0xff, 0xff, 0xfc])] {
        let header = format!("ply\nformat binary_{order}_endian 1.0\nelement vertex 1\n{axes}end_header\n");
        assert_eq!(read("whole.ply", [header.as_bytes(), &record].concat()).bounds(), Some([[-2.0, -3.0, -4.0]; 2]));
    }
}

#[test]
fn a_broken_header_is_refused_with_its_line() {
    let sound = square(FACE, "3 0 1 2\n");
    for (from, to, phrases) in [
        ("vertex 4", "vertex 4000000000", ["line 3", "cannot hold 4000000000"]),
        ("vertex 4", "vertex -4", ["line 3", "not a count"]),
        ("float y", "float why", ["line 3", "no property \"y\""]),
        ("float y", "real y", ["line 5", "\"real\""]),
        ("property float y", "property\u{a0}float y", ["line 5", "no-break space"]),
        ("ascii", "binary", ["line 2", "\"binary\""]),
        ("vertex_indices", "colours", ["line 7", "vertex_indices"]),
        ("end_header\n", "", ["line 9", "end_header"]),
        ("ply\n", "", ["line 1", "starts with \"ply\""]),
    ] {
        refused("bad.ply", sound.replace(from, to), &phrases);
    }
}

#[test]
fn a_broken_record_is_refused_with_its_place() {
    refused("bad.ply", square(FACE, "3 0 1 4\n"), &["line 14", "\"face\" 1 of 1", "index 4 is out of range"]);
    refused("bad.ply", square(FACE, "3 0 1 -1\n"), &["line 14", "index -1 is out of range"]);
    refused("bad.ply", square(FACE, "-3 0 1 2\n"), &["line 14", "-3 is not the length"]);
    refused("bad.ply", square(FACE, "4000000000 0 1 2\n"), &["line 14", "cut short"]);
    refused("bad.ply", square(FACE, "3 0 1 2\n").replace("1 0 0\n", "1 0\n"), &["line 12", "fewer values"]);
    let header = format!("ply\nformat binary_little_endian 1.0\nelement vertex 2\n{XYZ}end_header\n");
    refused("bad.ply", [header.as_bytes(), &[0; 23]].concat(), &["\"vertex\" 2 of 2", "cut short"]);
}
