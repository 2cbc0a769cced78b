//! Survey coordinates.

use super::{Triangle, assert_near, read, triangles, triangles_of};

const SITE: Triangle = [
    [512_345.678_1, 5_412_345.678_2, 312.5],
    [512_346.678_3, 5_412_345.679_4, 312.5],
    [512_345.678_5, 5_412_347.0, 313.1],
];

fn lines(prefix: &str, triangle: Triangle) -> String {
    triangle.map(|[x, y, z]| format!("{prefix}{x} {y} {z}\n")).concat()
}

#[test]
fn text_and_doubles_keep_their_precision_far_from_the_origin() {
    let header = |format: &str, kind: &str| {
        let axes = ["x", "y", "z"].map(|axis| format!("property {kind} {axis}\n")).concat();
        let face = "element face 1\nproperty list uchar uchar vertex_indices\n";
        format!("ply\nformat {format} 1.0\nelement vertex 3\n{axes}{face}end_header\n")
    };
    let doubles: Vec<u8> = SITE.as_flattened().iter().flat_map(|number| number.to_be_bytes()).collect();
    let models = [
        read("site.obj", lines("v ", SITE) + "f 1 2 3\n"),
        read(
            "site.stl",
            format!("solid\nfacet normal 0 0 0\nouter loop\n{}endloop\nendfacet\nendsolid", lines("vertex ", SITE)),
        ),
        read("site.ply", header("ascii", "float") + &lines("", SITE) + "3 0 1 2\n"),
        read("site.ply", [header("binary_big_endian", "double").as_bytes(), &doubles, &[3, 0, 1, 2]].concat()),
    ];
    for model in models {
        assert_near(&triangles(&model), &[SITE], 1e-6);
    }
}

#[test]
fn objects_far_from_each_other_are_each_precise() {
    let sites = [SITE, [[0.001, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], SITE.map(|[x, y, z]| [-x, y, z])];
    let text = sites.map(|site| format!("o site\n{}f -3 -2 -1\n", lines("v ", site))).concat();
    assert_near(&triangles(&read("sites.obj", text)), &sites, 1e-6);
}

#[test]
fn stray_points_at_zero_do_not_spoil_a_scan() {
    let text = lines("v ", SITE).repeat(5) + "v 0 0 0\nf 1 2 3\np 4 5 6 7 8 9 16\n";
    assert_near(&triangles(&read("scan.obj", text)), &[SITE], 1e-6);
}

#[test]
fn a_vertex_that_two_objects_share_lands_on_one_spot() {
    let text = lines("v ", SITE) + "v 512999.123 5412999.456 0\ng small\nf 1 2 3\ng large\nf 3 2 4\n";
    let model = read("tiles.obj", text);
    let [small, large] = [0, 1].map(|object| triangles_of(&model, &model.objects[object])[0]);
    assert_eq!([small[1], small[2]], [large[1], large[0]]);
}

#[test]
fn a_model_near_the_origin_keeps_its_own_coordinates() {
    let model = read("near.obj", "v 5 5 5\nv 6 5 5\nv 5 6.1 5\nf 1 2 3\n");
    assert_eq!(model.meshes[0].positions, [[5.0, 5.0, 5.0], [6.0, 5.0, 5.0], [5.0, 6.1, 5.0]]);
}
