//! UVs and normals, in each format that has them.

use raypick::import::{Loader, Model};
use raypick::{CpuPicker, Nearest};
use serde_json::json;

use super::gltf_file::{F32, GltfFile, U8};
use crate::support::compare::assert_near;
use crate::support::shapes::down;

fn load(name: &str, bytes: impl AsRef<[u8]>) -> Model {
    Loader::new().attributes(true).load_bytes(name, bytes.as_ref()).unwrap()
}

/// The UV and the smooth normal under a point.
fn under(model: &Model, x: f64, y: f64) -> (Option<[f64; 2]>, Option<[f64; 3]>) {
    let hit = CpuPicker::new().pick(&model.to_scene().unwrap(), Nearest::new(down(x, y))).unwrap().value.unwrap();
    (hit.uv, hit.smooth_normal)
}

#[test]
fn an_obj_corner_has_its_own_uv_and_normal() {
    let text = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\nv -1 0 0\nvt 0 0\nvt 2 0 0\nvt 0 2\nvt 7\nvn 0 0 2\nvn 1 0 0
        f 1/1/1 2/2/1 3/3/1\nf 2/-1/-1 4/-1/-1 3/-1/-1\nf 5 1/0 3//\n";
    let model = load("a.obj", text);
    assert_eq!(under(&model, 0.25, 0.5), (Some([0.5, 1.0]), Some([0.0, 0.0, 1.0])));
    assert_eq!(under(&model, 0.75, 0.5), (Some([7.0, 0.0]), Some([1.0, 0.0, 0.0])));
    assert_eq!(under(&model, -0.25, 0.5), (None, None));
    assert_eq!(super::triangles(&model), super::triangles(&super::read("a.obj", text)));
    assert_eq!(under(&super::read("a.obj", text), 0.25, 0.5), (None, None));

    let stripped = load("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1/1/1 2/2/2 3/3/3\n");
    assert!(stripped.meshes[0].uvs.is_empty() && stripped.meshes[0].normals.is_empty());
    let error =
        Loader::new().attributes(true).load_bytes("a.obj", text.replace("3/3/1", "3/9/1").as_bytes()).unwrap_err();
    assert_eq!(error.to_string(), "a.obj: line 12: UV index 9 is out of range: the file has 4 UVs");
}

#[test]
fn a_ply_has_uvs_by_vertex_or_by_corner() {
    let file = |of_face: &str, face: &str| {
        let properties =
            ["x", "y", "z", "nx", "ny", "nz", "s", "t"].map(|name| format!("property float {name}\n")).concat();
        let faces = format!("element face 1\nproperty list uchar int vertex_indices\n{of_face}");
        let vertices = "0 0 0 0 1 0 0 0\n1 0 0 0 1 0 1 0\n0 1 0 0 1 0 0 1\n";
        load(
            "a.ply",
            format!(
                "ply\nformat ascii 1.0\nelement vertex 3\n{properties}{faces}end_header\n{vertices}3 0 1 2{face}\n"
            ),
        )
    };
    assert_eq!(under(&file("", ""), 0.25, 0.5), (Some([0.25, 0.5]), Some([0.0, 1.0, 0.0])));
    let by_corner = file("property list uchar float texcoord\n", " 6 1 1 3 1 1 3");
    assert_eq!(under(&by_corner, 0.25, 0.5), (Some([1.5, 2.0]), Some([0.0, 1.0, 0.0])));
}

#[test]
fn gltf_attributes_are_posed_and_need_not_be_on_every_primitive() {
    let mut file = GltfFile::triangle();
    let uvs = file.accessor(&[0_u8, 0, 255, 0, 0, 255], U8, "VEC2", 3);
    file.json["accessors"][uvs]["normalized"] = json!(true);
    let [normals, turns, beside] = [[0.0, 0.0, 1.0], [2.0, 0.0, 0.0], [0.0; 3]]
        .map(|vector: [f32; 3]| file.accessor(&[vector; 3], F32, "VEC3", 3));
    let left = file.accessor(&[[-1.0_f32, 0.0, 0.0], [0.0, 0.0, 0.0], [-1.0, 1.0, 0.0]], F32, "VEC3", 3);
    let full = json!({"attributes": {"POSITION": 0, "TEXCOORD_0": uvs, "NORMAL": normals}, "targets": [{"POSITION": beside, "NORMAL": turns}]});
    let bare = json!({"attributes": {"POSITION": left}});
    file.json["meshes"][0] = json!({"primitives": [bare, full, bare], "weights": [0.5]});

    let model = load("a.glb", file.glb());
    let (uv, normal) = under(&model, 0.25, 0.5);
    assert_eq!(uv, Some([0.25, 0.5]));
    assert_near("the normal", normal.unwrap(), glam::DVec3::new(1.0, 0.0, 1.0).normalize());
    assert_eq!(under(&model, -0.75, 0.25), (None, None));
}
