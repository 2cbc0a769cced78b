//! meshopt and Draco. The streams hold [`grid`], packed by the encoders of the meshoptimizer and Draco projects.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::gltf_file::{F32, GltfFile, I16, U16};
use super::{Triangle, assert_near, refused, triangles};

/// Attribute codec, version 0.
const POSITIONS_V0: &str = "\
    oAAAHwD//4CAQMD//4CAQMD//4CAQMD//4CAQMD//4CAQMD//wAAAP+AgEAVOA+A+H5/fn9+D4D4D39+f35/foAAAAAAAAUADADA//8MAMAMgIBA\
    AQAMAIB+AAAXAP8A/wD/f4D/vwDAf4CAgD/z/A9/f4D/f4A/QID///MAAAC/v8AFOADz/Xx9fn1+fX4gAAM2fX4AAAAAAAAAAAAAAAAAAAAAAAAA\
    AAAAAAAAAAAAAAAAAA==";
/// Attribute codec, version 1, with 16-bit and XOR channels.
const POSITIONS_V1: &str = "\
    oWkKaAUcCcCcAwMDCcCcCQMDAQADCT7f7f78/AYF/PwGBfz8YV/yYV/yYV/8/Pz8/A8A/AIGAQQEQYCAQAFAEH8BChAAUVQAAAEQCO779AgEBAYG\
    /P39/v76Dg4iQgIzbw/M+PgLAAUHBwAAAAAAAAAAAAAAAAAAAAAAAAAAADIBMg==";
/// The exponential filter, 12 bits.
const POSITIONS_EXPONENTIAL: &str = "\
    oAAaCAQymAQylEQylEQykiIikqoAAAAABTiMiEDKA4QIAAAABQAMxMAIAwbMDIAIAwgFAAU4jIhAygOECAAAHQDwPwz///9/f/9//4D//wAA/3+A\
    AP8A/3+A8wAAAH///xYCIRJCdBFlIQjUBAAEkgAAAAAFOIyIQMoDhAgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAkQAAAJEAAACR";
/// Triangle codec.
const TRIANGLES: &str = "\
    4f4N/hP+Ev4S/hL+Df4D/gL+Av4C/w3/A/8C/wL/Av8N/wP/Av8C/wL/Df8D/wL/Av8CDw7zBPIC8gLyAq8ErwSvAq8CrwKvCQ6vCQ6vCw6vCw6v\
    Cw6vCQ6vCQ6vCw6vCw6vCw6vCQ6vCQ6vCw6vCw6vCw4AdodWZ3iphmWJaJgBaQAA";
/// Index codec.
const SEQUENCE: &str = "\
    0QAEGBocAhIEGBocAhIEGBocAhIEGBocAhIEGBocAg4EGBocAhIEGBocAhIEGBocAhIEGBocAhIEGBocAg4EGBocAhIEGBocAhIEGBocAhIEGBoc\
    AhIEGBocAg4EGBocAhIEGBocAhIEGBocAhIEGBocAhIEGBocAg4EGBocAhIEGBocAhIEGBocAhIEGBocAhIEGBocAgAAAAA=";
/// The quaternion filter, 14 bits.
const QUATERNIONS: &str = "\
    oAEPAAAAl5gBDwAAAG1uAAAAAAEqAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAACYbAAAAAPwf";
/// Positions of 14 bits; the order of the faces is not kept.
const DRACO_EDGEBREAKER: &str = "\
    RFJBQ08CAgEBAAAAJDIAMgUAD1/7VKtP1VPVp6paVX2qCv8BEQH/AAABAAkDAAACAQEBAA8DyRFVBR/JAeUIrQqNEw1kS3CfFQHwwrUAte+BM/PM\
    rJll5sx8ZjQzAFhmiAAAgDMDAADAMgsACABmJgAQADSzAQAAAQAAlAAAYOYAAAD+PwEAAMDMxACAAGCZBQACQGYGAAAwswAAgDMTAAAEAAAQAAgA\
    mlkIAADw/wEAANDMoAAAADMDAABAMxsAAODMAAAEgGYWAAAAAP8/AAAAAAAAAAAAAAAAAAAAAKBADg==";
/// Positions of 14 bits.
const DRACO_SEQUENTIAL: &str = "\
    RFJBQ08CAgEAAAAyJAEAAQcABwYBAggBCAcCAwkCCQgDBAoDCgkEBQsECwoGBw0GDQwHCA4HDg0ICQ8IDw4JChAJEA8KCxEKERAMDRMMExINDhQN\
    FBMODxUOFRQPEBYPFhUQERcQFxYSExkSGRgTFBoTGhkUFRsUGxoVFhwVHBsWFx0WHRwYGR8YHx4ZGiAZIB8aGyEaISAbHCIbIiEcHSMcIyIBAQAJ\
    AwAAAgABAQAPA8kBK+U4VQUFw7MG8InQzADAzGBmAEAzNTMAaGaYGQAAAM0MAJyZANDMZ0YzAwA0g5kBQGbWzAAAABAzAwAAoJkBwP8XADAzM1Mz\
    AwDKTMwMAGSmZgYAywwzAwAAoJkBADMTAJq5zGhmAGBmMDMAoJmaGQAsM8wMAACAZgYAzEwAYOYyo5kBgJnBzAAgM2tmALDMMDMAAACaGQAwMwGg\
    mcuMZgYAZgYzAwCaqZkBQDPDzAAAAGhmAODMAAAAAAD/PwAAAAAAAAAAAAAAAAAAAACgQA4=";

fn grid() -> Vec<Triangle> {
    let vertex = |index: u32| (index % 6, index / 6);
    let position = |(x, y): (u32, u32)| [x.into(), y.into(), f64::from((x * x + 3 * y) % 7) / 4.0];
    let cells = (0..29).filter(|first| first % 6 < 5);
    cells.flat_map(|a| [[a, a + 1, a + 7], [a, a + 7, a + 6]]).map(|face| face.map(vertex).map(position)).collect()
}

/// The same triangles in a fixed order, each from a fixed corner: both codecs may turn or reorder them.
fn sorted(mut triangles: Vec<Triangle>) -> Vec<Triangle> {
    let key = |corner: &[f64; 3]| corner.map(|number| (number * 4.0).round() as i32);
    for triangle in &mut triangles {
        let first = (0..3).min_by_key(|&corner| key(&triangle[corner])).unwrap();
        triangle.rotate_left(first);
    }
    triangles.sort_by_key(|triangle| triangle.each_ref().map(key));
    triangles
}

/// Adds an accessor over a packed view, whose uncompressed buffer does not exist.
fn packed_accessor(file: &mut GltfFile, stream: &str, mut codec: Value, mut accessor: Value) -> usize {
    let view = file.view(&BASE64_STANDARD.decode(stream).unwrap());
    codec.as_object_mut().unwrap().append(file.json["bufferViews"][view].as_object_mut().unwrap());
    codec["count"] = accessor["count"].clone();
    let extension = if stream == POSITIONS_V1 { "KHR_meshopt_compression" } else { "EXT_meshopt_compression" };
    file.json["bufferViews"][view] = json!({"buffer": 1, "byteLength": 1000, "extensions": {extension: codec}});
    accessor["bufferView"] = json!(view);
    file.push("extensionsRequired", json!(extension));
    file.push("accessors", accessor)
}

fn meshopt(positions: &str, filter: &str, indices: &str, mode: &str) -> GltfFile {
    let mut file = GltfFile::new();
    let codec = json!({"mode": "ATTRIBUTES", "byteStride": 12, "filter": filter});
    packed_accessor(&mut file, positions, codec, json!({"componentType": F32, "type": "VEC3", "count": 36}));
    let codec = json!({"mode": mode, "byteStride": 2});
    packed_accessor(&mut file, indices, codec, json!({"componentType": U16, "type": "SCALAR", "count": 150}));
    file.show(json!({"attributes": {"POSITION": 0}, "indices": 1}));
    file
}

fn draco(stream: &str) -> GltfFile {
    let mut file = GltfFile::new();
    let view = file.view(&BASE64_STANDARD.decode(stream).unwrap());
    file.push("accessors", json!({"componentType": F32, "type": "VEC3", "count": 36}));
    file.push("accessors", json!({"componentType": U16, "type": "SCALAR", "count": 150}));
    let extensions = json!({"KHR_draco_mesh_compression": {"bufferView": view, "attributes": {"POSITION": 0}}});
    file.show(json!({"attributes": {"POSITION": 0}, "indices": 1, "extensions": extensions}));
    file.with("extensionsRequired", json!(["KHR_draco_mesh_compression"]))
}

pub fn samples() -> [GltfFile; 5] {
    [
        meshopt(POSITIONS_V0, "NONE", TRIANGLES, "TRIANGLES"),
        meshopt(POSITIONS_V1, "NONE", SEQUENCE, "INDICES"),
        meshopt(POSITIONS_EXPONENTIAL, "EXPONENTIAL", TRIANGLES, "TRIANGLES"),
        draco(DRACO_EDGEBREAKER),
        draco(DRACO_SEQUENTIAL),
    ]
}

#[test]
fn every_codec_gives_the_grid_back() {
    for (file, tolerance) in samples().iter().zip([0.0, 0.0, 0.0, 2e-4, 2e-4]) {
        assert_near(&sorted(triangles(&file.read())), &sorted(grid()), tolerance);
    }
}

#[test]
fn instance_rotations_pass_the_quaternion_filter() {
    let instancing = json!({"EXT_mesh_gpu_instancing": {"attributes": {"ROTATION": 2}}});
    let mut packed = GltfFile::triangle().with("nodes/0/extensions", instancing);
    let mut plain = packed.clone();
    let codec = json!({"mode": "ATTRIBUTES", "byteStride": 8, "filter": "QUATERNION"});
    let accessor = json!({"componentType": I16, "normalized": true, "type": "VEC4", "count": 4});
    packed_accessor(&mut packed, QUATERNIONS, codec, accessor);
    let rotations = [[0.8f32, 0.6, 0.0, 0.0], [0.0, 0.8, 0.6, 0.0], [0.0, 0.0, 0.8, -0.6], [0.6, 0.0, 0.0, 0.8]];
    plain.accessor(&rotations, F32, "VEC4", 4);
    assert_near(&triangles(&packed.read()), &triangles(&plain.read()), 1e-3);
}

#[test]
fn a_cut_stream_or_a_false_count_is_refused() {
    let [meshopt, .., draco] = samples();
    let codec = |key: &str| format!("bufferViews/0/extensions/EXT_meshopt_compression/{key}");
    refused("cut.glb", meshopt.with(&codec("byteLength"), json!(100)).glb(), &["bufferViews[0]", "meshopt"]);
    refused("big.glb", meshopt.with(&codec("count"), json!(1u64 << 40)).glb(), &["bufferViews[0]", "limit"]);
    refused("cut.glb", draco.with("bufferViews/0/byteLength", json!(100)).glb(), &["primitives[0]", "Draco"]);
}
