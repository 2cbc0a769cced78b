use std::f64::consts::FRAC_1_SQRT_2;

use glam::{DMat4, DVec3};
use raypick::import::Lens;
use serde_json::json;

use super::gltf_file::{F32, GltfFile, I8, I16, U8, U16};
use super::{Triangle, assert_near, names, read, triangles};

const UNIT: Triangle = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
const QUARTER_TURN_ABOUT_Z: [f64; 4] = [0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2];

pub fn samples() -> [GltfFile; 4] {
    [sparse(), instanced(), posed(), with_cameras()]
}

#[test]
fn transforms_compose_down_the_hierarchy_in_f64() {
    let nodes = json!([
        {"mesh": 0, "translation": [1, 0, 0], "rotation": QUARTER_TURN_ABOUT_Z, "scale": [2, 3, 1]},
        {"children": [0], "matrix": [-1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 6378137.001, 1]},
    ]);
    let model = GltfFile::triangle().with("nodes", nodes).read();
    let z = 6378137.001;
    assert_near(&triangles(&model), &[[[-1.0, 0.0, z], [-1.0, 2.0, z], [2.0, 0.0, z]]], 1e-8);
    assert!(DMat4::from_cols_array(&model.objects[0].world_from_local).determinant() < 0.0);
}

#[test]
fn only_the_visible_nodes_of_the_default_scene_are_read_and_they_share_meshes() {
    let hidden = json!({"KHR_node_visibility": {"visible": false}});
    let nodes = json!([
        {"mesh": 0, "name": "first scene"}, {"mesh": 0, "name": "a"}, {"mesh": 0},
        {"children": [4], "extensions": hidden}, {"mesh": 0, "name": "hidden"},
    ]);
    let file = GltfFile::triangle().with("nodes", nodes).with("meshes/0/name", json!("mesh"));
    let file = file.with("scenes", json!([{"nodes": [0]}, {"nodes": [3, 2, 1]}]));
    assert_eq!(names(&file.read()), ["first scene"]);
    let model = file.with("scene", json!(1)).read();
    assert_eq!((names(&model), model.meshes.len()), (vec!["a", "mesh"], 1));
    assert_eq!(names(&file.with("scenes", json!(null)).with("nodes", json!(null)).read()), ["mesh"]);
}

#[test]
fn a_long_chain_of_nodes_and_deeply_nested_extras_need_no_stack() {
    let mut nodes = vec![json!({"mesh": 0})];
    nodes.extend((0..50_000).map(|child| json!({"children": [child], "translation": [0, 0, 1]})));
    let text = GltfFile::triangle().with("nodes", nodes.into()).with("extras", json!("deep")).embedded();
    let model = read("deep.gltf", text.replace("\"deep\"", &("[".repeat(200_000) + &"]".repeat(200_000))));
    assert_eq!(triangles(&model), [UNIT.map(|[x, y, _]| [x, y, 50_000.0])]);
}

#[test]
fn every_primitive_mode_is_read_and_each_kind_counts_through_the_mesh() {
    let mut file = GltfFile::new();
    file.accessor(&[0f32; 12], F32, "VEC3", 4);
    let primitives: Vec<_> = (0..7).map(|mode| json!({"attributes": {"POSITION": 0}, "mode": mode})).collect();
    let model = file.with("meshes", json!([{"primitives": primitives}])).read();
    let mesh = &model.meshes[0];
    let within = |vertex: &u32| vertex % 4;
    assert_eq!(mesh.points, [0, 1, 2, 3]);
    let lines: Vec<_> = mesh.lines.iter().map(|line| line.each_ref().map(within)).collect();
    assert_eq!(lines, [[0, 1], [2, 3], [0, 1], [1, 2], [2, 3], [3, 0], [0, 1], [1, 2], [2, 3]]);
    let triangles: Vec<_> = mesh.triangles.iter().map(|triangle| triangle.each_ref().map(within)).collect();
    assert_eq!(triangles, [[0, 1, 2], [0, 1, 2], [1, 3, 2], [1, 2, 0], [2, 3, 0]]);
}

#[test]
fn meshes_over_one_large_accessor_take_only_their_own_vertices() {
    let mut file = GltfFile::new();
    file.accessor(&(0..3000).map(|number| number as f32).collect::<Vec<_>>(), F32, "VEC3", 1000);
    file.accessor(&[999u16, 0, 500], U16, "SCALAR", 3);
    file.show(json!({"attributes": {"POSITION": 0}, "indices": 1}));
    assert_eq!(file.read().meshes[0].positions.len(), 3);
    assert_eq!(triangles(&file.read())[0].map(|corner| corner[0]), [2997.0, 0.0, 1500.0]);
}

fn sparse() -> GltfFile {
    let mut file = GltfFile::triangle();
    let (indices, values) = (file.view(&[2u8]), file.view(&[7f32, 8.0, 9.0]));
    let sparse =
        json!({"count": 1, "indices": {"bufferView": indices, "componentType": U8}, "values": {"bufferView": values}});
    file.with("accessors/0/sparse", sparse)
}

#[test]
fn a_sparse_accessor_changes_stored_values_or_zeros() {
    assert_eq!(triangles(&sparse().read()), [[UNIT[0], UNIT[1], [7.0, 8.0, 9.0]]]);
    let over_zeros = sparse().with("accessors/0/bufferView", json!(null));
    assert_eq!(triangles(&over_zeros.read()), [[[0.0; 3], [0.0; 3], [7.0, 8.0, 9.0]]]);
}

#[test]
fn quantized_positions_are_whole_or_normalized() {
    let mut file = GltfFile::new();
    file.accessor(&[-128i8, 127, 0, 0, -127, 0, 0, 0, 0, 0, 127, 0], I8, "VEC3", 3);
    file.show(json!({"attributes": {"POSITION": 0}}));
    let file =
        file.with("bufferViews/0/byteStride", json!(4)).with("extensionsRequired", json!(["KHR_mesh_quantization"]));
    assert_eq!(triangles(&file.read()), [[[-128.0, 127.0, 0.0], [-127.0, 0.0, 0.0], [0.0, 0.0, 127.0]]]);
    let normalized = file.with("accessors/0/normalized", json!(true));
    assert_eq!(triangles(&normalized.read()), [[[-1.0, 1.0, 0.0], [-1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]]);
}

fn instanced() -> GltfFile {
    let mut file = GltfFile::triangle();
    let translation = file.accessor(&[0f32, 0.0, 1.0, 0.0, 0.0, 2.0], F32, "VEC3", 2);
    let rotation = file.accessor(&[0, 0, 0, i16::MAX, 0, 0, i16::MAX, 0], I16, "VEC4", 2);
    file.json["accessors"][rotation]["normalized"] = json!(true);
    let instancing =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": translation, "ROTATION": rotation}}});
    file.with("nodes/0", json!({"mesh": 0, "name": "tree", "scale": [1, 1, 10], "extensions": instancing}))
}

#[test]
fn each_gpu_instance_is_an_object_within_its_node() {
    let model = instanced().read();
    assert_eq!((names(&model), model.meshes.len()), (vec!["tree"; 2], 1));
    assert_eq!(triangles(&model), [UNIT.map(|[x, y, _]| [x, y, 10.0]), UNIT.map(|[x, y, _]| [-x, -y, 20.0])]);
}

/// A morph lifts the second corner. The corners follow joint 0, joint 1, and both alike.
fn posed() -> GltfFile {
    let mut file = GltfFile::triangle();
    let lift = file.accessor(&[0f32, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 0.0], F32, "VEC3", 3);
    let joints = file.accessor(&[0u8, 9, 9, 9, 1, 0, 0, 0, 0, 0, 0, 0], U8, "VEC4", 3);
    let more_joints = file.accessor(&[1u16; 12], U16, "VEC4", 3);
    let weights = file.accessor(&[1f32, 0., 0., 0., 1., 0., 0., 0., 0.5, 0., 0., 0.], F32, "VEC4", 3);
    let more_weights = file.accessor(&[0f32, 0., 0., 0., 0., 0., 0., 0., 0., 0., 0., 0.5], F32, "VEC4", 3);
    let binds = [DMat4::IDENTITY, DMat4::from_translation(DVec3::NEG_X)].map(|bind| bind.as_mat4().to_cols_array());
    let binds = file.accessor(&binds, F32, "MAT4", 2);
    let attributes = json!({
        "POSITION": 0, "JOINTS_0": joints, "WEIGHTS_0": weights, "JOINTS_1": more_joints, "WEIGHTS_1": more_weights,
    });
    file.push("nodes", json!({"translation": [0, 0, 1e7 + 0.125], "children": [2]}));
    file.push("nodes", json!({"translation": [3, 0, 0], "rotation": QUARTER_TURN_ABOUT_Z}));
    file.with(
        "meshes/0",
        json!({"primitives": [{"attributes": attributes, "targets": [{"POSITION": lift}]}], "weights": [0.5]}),
    )
    .with("skins", json!([{"joints": [1, 2], "inverseBindMatrices": binds}]))
    .with("nodes/0", json!({"mesh": 0, "skin": 0, "translation": [100, 0, 0]}))
}

#[test]
fn morph_weights_come_from_the_node_or_else_the_mesh() {
    let model = posed().with("nodes", json!([{"mesh": 0}, {"mesh": 0, "weights": [-1]}, {"mesh": 0}])).read();
    assert_eq!(triangles(&model).iter().map(|triangle| triangle[1][1]).collect::<Vec<_>>(), [1.0, -2.0, 1.0]);
    assert_eq!(model.meshes.len(), 2);
}

#[test]
fn a_skin_follows_its_morph_and_takes_only_its_handedness_from_the_node() {
    let z = 1e7 + 0.125;
    for side in [1.0, -1.0] {
        let model = posed().with("nodes/0/scale", json!([3.0 * side, 1, 1])).read();
        assert_near(&triangles(&model), &[[[0.0, 0.0, z], [2.0, 0.0, z], [1.0, 0.0, z]]], 1e-6);
        assert_eq!(DMat4::from_cols_array(&model.objects[0].world_from_local).determinant(), side);
    }
}

#[test]
fn negative_weights_and_every_set_of_joints_count() {
    // Joint j is at z = j, so a vertex rises by the weighted sum of its joints' numbers.
    let mut file = GltfFile::triangle();
    let sets = [
        ([0u8, 1, 2, 3], [[0.0f32, 0.0, 1.0, -1.2e-7], [0.0, 1.5, 0.0, -0.5], [0.0, 0.25, 0.0, 0.0]]),
        ([4, 5, 6, 7], [[0.0; 4], [0.0; 4], [0.0, 0.0, 0.0, 1.0]]),
        ([8, 9, 10, 11], [[0.0; 4], [0.0; 4], [0.0, -0.5, 0.0, 0.25]]),
    ];
    for (set, (joints, weights)) in sets.into_iter().enumerate() {
        let (joints, weights) = (file.accessor(&[joints; 3], U8, "VEC4", 3), file.accessor(&weights, F32, "VEC4", 3));
        let attributes = &mut file.json["meshes"][0]["primitives"][0]["attributes"];
        attributes[format!("JOINTS_{set}")] = json!(joints);
        attributes[format!("WEIGHTS_{set}")] = json!(weights);
    }
    let joints: Vec<_> = (0..12).map(|z| file.push("nodes", json!({"translation": [0, 0, z]}))).collect();
    let model = file.with("skins", json!([{"joints": joints}])).with("nodes/0/skin", json!(0)).read();
    assert_near(&triangles(&model), &[[[0.0, 0.0, 2.0], [1.0, 0.0, 0.0], [0.0, 1.0, 5.5]]], 1e-6);
}

fn with_cameras() -> GltfFile {
    let mut file = GltfFile::triangle();
    file.push("cameras", json!({"type": "perspective", "name": "Front", "perspective": {"yfov": 0.5, "znear": 0.1}}));
    file.push("cameras", json!({"type": "perspective", "perspective": {"yfov": 0, "znear": 0.1}}));
    file.push(
        "cameras",
        json!({"type": "orthographic", "orthographic": {"xmag": 2, "ymag": 1, "znear": 0, "zfar": 9}}),
    );
    file.push("nodes", json!({"camera": 2, "name": "Plan", "translation": [0, 0, 5], "scale": [2, 3, 4]}));
    file.push("nodes", json!({"camera": 1}));
    file.push("nodes", json!({"camera": 0}));
    file
}

#[test]
fn cameras_are_found_by_name_or_index_and_lose_their_scale() {
    let model = with_cameras().read();
    let found = ["Front", "0", "Plan", "2", "1", ""].map(|key| model.camera(key).map(|camera| camera.index));
    assert_eq!(found, [Some(0), Some(0), Some(2), Some(2), None, None]);
    assert!(matches!(model.cameras[0].lens, Lens::Perspective { y_fov: 0.5, aspect: None, near: 0.1, far: None, .. }));
    assert!(matches!(model.cameras[1].lens, Lens::Orthographic { half_width: 2.0, half_height: 1.0, far: 9.0, .. }));
    assert_eq!(model.cameras[1].world_from_camera, DMat4::from_translation(DVec3::Z * 5.0).to_cols_array());
}

#[test]
fn json_may_be_spelled_in_any_way_that_the_specification_allows() {
    let text = GltfFile::triangle().embedded().replace("\"count\":3", "\"count\" : 1 , \"co\\u0075nt\":\n0.3e1");
    assert_eq!(triangles(&read("spelled.gltf", format!("\n {}", text.replace('/', "\\/")))), [UNIT]);
}

#[test]
fn a_data_uri_may_be_percent_encoded_or_lack_its_padding() {
    let file = GltfFile::triangle();
    let escaped: String = file.binary.iter().map(|byte| format!("%{byte:02x}")).collect();
    let embedded = file.embedded();
    for text in
        [file.referring_to(&format!("data:,{escaped}")), embedded.replace('=', ""), embedded.replace('=', "%3D")]
    {
        assert_eq!(triangles(&read("inline.gltf", text)), [UNIT]);
    }
}

#[test]
fn what_does_not_affect_geometry_may_be_missing_or_unknown() {
    let file = GltfFile::triangle()
        .with("images", json!([{"uri": "missing.png"}]))
        .with("materials", json!([{"extensions": {"ACME_glitter": {}}}]))
        .with("meshes/0/primitives/0/material", json!(7))
        .with("extensionsUsed", json!(["ACME_bend"]))
        .with("extensionsRequired", json!(["KHR_texture_basisu", "KHR_materials_unlit", "ACME_glitter"]));
    assert_eq!(triangles(&file.read()), [UNIT]);
}

#[test]
fn a_broken_value_that_geometry_does_not_use_is_no_fault() {
    let mut file = GltfFile::triangle()
        .with("scenes", json!([{"nodes": [0, 1]}, {"nodes": "none"}]))
        .with("meshes/0/primitives/0/attributes/TEXCOORD_0", json!(-1))
        .with("meshes/0/name", json!(7))
        .with("nodes/0/extensions", json!([]))
        .with("nodes/0/extras", json!("deep"));
    file.push("nodes", json!({"skin": -1, "name": "half", "matrix": DMat4::IDENTITY.to_cols_array(), "scale": []}));
    file.push("nodes", json!({"mesh": -1}));
    file.push("accessors", json!({"count": "many"}));
    let text = file.embedded().replace("\"deep\"", &("[".repeat(1000) + &"]".repeat(1000))).replace("half", "\\ud83d");
    assert_eq!(triangles(&read("loose.gltf", text)), [UNIT]);
}
