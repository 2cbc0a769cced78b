use raypick::import::ImportErrorKind::{Malformed, NothingToPick, TooLarge, Unsupported};
use raypick::import::Model;
use serde_json::json;

use super::gltf_file::{F32, GltfFile};
use super::refused;

#[test]
fn a_broken_value_is_refused_with_its_path() {
    let file = GltfFile::triangle().with("scenes", json!([{"nodes": [0]}]));
    for (path, value, message) in [
        ("scene", json!(1), "scene: index 1 is out of range"),
        ("nodes/0/mesh", json!(5), "nodes[0].mesh: index 5 is out of range"),
        ("nodes/0/mesh", json!(-1), "nodes[0].mesh: expected a whole number"),
        ("nodes/0/children", json!([9]), "nodes[0].children[0]: index 9 is out of range"),
        ("nodes/0/scale", json!([1, 2]), "nodes[0].scale: expected 3 numbers"),
        (
            "nodes/0/matrix",
            json!([1, 0, 0, 5, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]),
            "nodes[0].matrix: the matrix is not affine",
        ),
        ("meshes/0/primitives/0/mode", json!(7), "meshes[0].primitives[0].mode: 7 is not"),
        ("meshes/0/primitives/0/attributes/POSITION", json!(1), "attributes.POSITION: accessor 1 has 1 numbers"),
        ("accessors/0/count", json!(2), "meshes[0].primitives[0].indices: index 2 at position 2 is out of range"),
        ("accessors/0/count", json!(4_000_000_000u32), "accessors[0]: a buffer view of 36 bytes cannot hold"),
        ("accessors/0/byteOffset", json!(u64::MAX), "accessors[0]: a buffer view of 36 bytes cannot hold"),
        ("accessors/0/componentType", json!(null), "accessors[0]: \"componentType\" is missing"),
        ("bufferViews/0/byteStride", json!(4), "accessors[0]: a stride of 4"),
        ("bufferViews/0/byteLength", json!(1000), "bufferViews[0]: 1000 bytes at offset 0 do not fit"),
        ("asset", json!(null), "not glTF"),
    ] {
        assert_eq!(refused("bad.glb", file.with(path, value).glb(), &[message]), Malformed);
    }
}

#[test]
fn a_hierarchy_that_is_not_a_tree_is_refused() {
    for (nodes, roots, message) in [
        (json!([{"mesh": 0, "children": [0]}]), json!([0]), "cycle"),
        (json!([{"mesh": 0, "children": [1]}, {"children": [0]}]), json!([0]), "cycle"),
        (json!([{"mesh": 0}, {"children": [2]}, {"children": [1]}]), json!([0]), "cycle"),
        (json!([{"children": [1]}, {"children": [2]}, {"children": [1], "mesh": 0}]), json!([0]), "cycle"),
        (json!([{"mesh": 0}, {"children": [0]}, {"children": [0]}]), json!([1, 2]), "node 0 has two parents"),
        (json!([{"mesh": 0}, {"children": [0, 0]}]), json!([1]), "node 0 has two parents"),
        (json!([{"mesh": 0}, {"children": [0]}]), json!([0, 1]), "node 0 has two parents"),
    ] {
        let file = GltfFile::triangle().with("nodes", nodes).with("scenes", json!([{"nodes": roots}]));
        refused("knot.glb", file.glb(), &["nodes[", message]);
    }
}

#[test]
fn a_transform_that_overflows_is_refused() {
    let nodes = json!([{"mesh": 0, "scale": [1e300, 1, 1]}, {"children": [0], "scale": [1e300, 1, 1]}]);
    refused("vast.glb", GltfFile::triangle().with("nodes", nodes).glb(), &["nodes[0]", "not finite"]);
}

#[test]
fn an_unknown_required_extension_and_an_old_version_are_refused_by_name() {
    let file = GltfFile::triangle().with("extensionsRequired", json!(["ACME_bend"]));
    assert_eq!(refused("new.glb", file.glb(), &["ACME_bend"]), Unsupported);
    refused("new.glb", GltfFile::triangle().with("asset/minVersion", json!("2.7")).glb(), &["glTF \"2.7\""]);
    let bend = json!({"ACME_bend": {}});
    let on_both = file.with("materials", json!([{"extensions": bend}])).with("meshes/0/extensions", bend);
    assert_eq!(refused("new.glb", on_both.glb(), &["ACME_bend"]), Unsupported);
    assert_eq!(refused("old.gltf", r#"{"asset":{"version":"1.0"},"nodes":{}}"#, &["glTF \"1.0\""]), Unsupported);
}

#[test]
fn a_cut_container_is_refused_with_its_place() {
    let (glb, text) = (GltfFile::triangle().glb(), GltfFile::triangle().embedded());
    refused("cut.glb", &glb[..100], &["byte 100", "cut short"]);
    refused("cut.gltf", &text[..100], &["line 1, column 100", "cut short"]);
    refused("cut.gltf", text.replace("base64,AAAA", "base64,"), &["buffers[0]", "cut short"]);
    refused("bad.gltf", "{\n\"asset\": nope}", &["line 2", "JSON is invalid"]);
}

#[test]
fn a_small_file_cannot_unpack_without_bound() {
    let zeros = |count: u64| json!({"componentType": F32, "type": "VEC3", "count": count});
    let file = GltfFile::triangle();
    for count in [1 << 30, 1 << 40, u64::MAX] {
        assert_eq!(
            refused("bomb.glb", file.with("accessors/0", zeros(count)).glb(), &["accessors[0]", "limit"]),
            TooLarge
        );
    }
    let mut crowd = file.with("nodes/0/extensions", json!({"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": 2}}}));
    crowd.push("accessors", zeros(4_000_000));
    assert_eq!(refused("bomb.glb", crowd.glb(), &["nodes[0]", "limit"]), TooLarge);
}

#[test]
fn a_scene_without_geometry_says_so() {
    let file = GltfFile::triangle();
    for empty in [file.with("scenes", json!([{}])), file.with("meshes/0/primitives/0/attributes", json!({}))] {
        assert_eq!(refused("empty.glb", empty.glb(), &["nothing to pick"]), NothingToPick);
    }
}

#[test]
fn a_fault_deep_in_a_row_has_its_whole_path() {
    let sparse = json!({"count": 1, "indices": {"bufferView": 9, "componentType": 5121}, "values": {}});
    for (path, value, place) in [
        ("nodes/0/translation", json!([0, "1", 2]), "nodes[0].translation[1]"),
        (
            "nodes/0/extensions",
            json!({"KHR_node_visibility": {"visible": 0}}),
            "nodes[0].extensions.KHR_node_visibility.visible",
        ),
        ("nodes/0/weights", json!([null]), "nodes[0].weights[0]"),
        ("meshes/0/weights", json!([0, true]), "meshes[0].weights[1]"),
        ("meshes/0/primitives/0", json!([1]), "meshes[0].primitives[0]"),
        ("accessors/0/type", json!("MAT2"), "accessors[0].type"),
        ("accessors/0/sparse", json!({"count": 0.5}), "accessors[0].sparse.count"),
        ("accessors/0/sparse", sparse, "accessors[0].sparse.indices.bufferView"),
        ("bufferViews/1/buffer", json!(3), "bufferViews[1].buffer"),
        ("scenes", json!([{"nodes": [0, 4]}]), "scenes[0].nodes[1]"),
        ("skins", json!({}), "skins"),
    ] {
        let error = Model::from_bytes("bad.glb", &GltfFile::triangle().with(path, value).glb()).unwrap_err();
        assert_eq!((error.place(), error.kind()), (Some(place), Malformed), "{error}");
    }
}
