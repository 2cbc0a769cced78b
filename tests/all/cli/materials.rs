//! `--cutouts` and `--attributes`.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{ImageFormat, RgbaImage};
use serde_json::json;

use super::{Desk, FROM_ABOVE, assert_near, backends, names};

/// A leaf over the square [0, 2]², whose left half is clear, and whose normals lean to +X.
fn leaf() -> Desk {
    let numbers: [&[f32]; 3] =
        [&[0., 0., 0., 4., 0., 0., 0., 4., 0.], &[0., 0., 2., 0., 0., 2.], &[0.6, 0., 0.8].repeat(3)];
    let bytes = BASE64_STANDARD.encode(bytemuck::cast_slice(&numbers.concat()));
    let accessor = |offset: u32, kind| json!({"bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": 3, "type": kind});
    let file = json!({
        "asset": {"version": "2.0"},
        "buffers": [{"byteLength": 96, "uri": format!("data:application/octet-stream;base64,{bytes}")}],
        "bufferViews": [{"buffer": 0, "byteLength": 96}],
        "accessors": [accessor(0, "VEC3"), accessor(36, "VEC2"), accessor(60, "VEC3")],
        "images": [{"uri": "leaf.png"}],
        "textures": [{"source": 0}],
        "materials": [{"alphaMode": "MASK", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "meshes": [{
            "name": "Leaf",
            "primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1, "NORMAL": 2}, "material": 0}],
        }],
    });
    let mut png = Cursor::new(Vec::new());
    RgbaImage::from_fn(2, 1, |x, _| [0, 0, 0, 255 * x as u8].into()).write_to(&mut png, ImageFormat::Png).unwrap();
    Desk::new().with("leaf.gltf", file.to_string()).with("leaf.png", png.into_inner())
}

#[test]
fn clear_texels_are_missed_only_on_request() {
    let desk = leaf();
    for backend in backends() {
        let pick = format!("pick leaf.gltf {FROM_ABOVE} --pixel 55,45 --pixel 65,45 --backend {backend}");
        let hits = |flag| Vec::from_iter(desk.json(&format!("{pick} {flag}")).iter().map(|one| one["hit"].is_object()));
        assert_eq!((hits(""), hits("--cutouts")), (vec![true, true], vec![false, true]), "{backend}");
    }
    let select = |flag| desk.answer(&format!("select leaf.gltf {FROM_ABOVE} --rect 52,42,58,48 --mode visible {flag}"));
    assert_eq!((names(&select("")["objects"]), names(&select("--cutouts")["objects"])), (vec!["Leaf"], vec![]));
}

#[test]
fn a_missing_texture_is_a_notice_and_leaves_the_surface_solid() {
    let desk = leaf();
    std::fs::remove_file(desk.0.join("leaf.png")).unwrap();
    let run = desk.run(&format!("pick leaf.gltf {FROM_ABOVE} --pixel 55,45 --cutouts --backend cpu --json"));
    assert!(run.says("leaf.png").json()[0]["hit"].is_object());
}

#[test]
fn the_picture_shows_cutouts() {
    let desk = leaf();
    let [clear, solid] = [[55, 45], [65, 45]].map(|[x, y]| {
        ["", "--cutouts"].map(|flag| {
            desk.run(&format!("pick leaf.gltf {FROM_ABOVE} --pixel 5,5 --image out.png --backend cpu {flag}"))
                .answered();
            image::open(desk.0.join("out.png")).unwrap().to_rgb8()[(x, y)]
        })
    });
    assert!(clear[0] != clear[1] && solid[0] == solid[1], "{clear:?}, {solid:?}");
}

#[test]
fn a_hit_has_attributes_on_request_and_where_the_file_has_them() {
    let desk = leaf().with("bare.obj", "v 0 0 0\nv 4 0 0\nv 0 4 0\nf 1 2 3\n");
    let hit = |arguments| desk.answer(&format!("pick {arguments} --ray 1.5,0.8,5,0,0,-1 --backend cpu"))["hit"].clone();
    let with = hit("leaf.gltf --attributes");
    assert_near(&with["uv"], [0.75, 0.4]);
    assert_near(&with["smooth_normal"], [0.6, 0.0, 0.8]);
    for without in [hit("leaf.gltf"), hit("leaf.gltf --cutouts"), hit("bare.obj --attributes")] {
        assert!(
            without.is_object() && without.get("uv").is_none() && without.get("smooth_normal").is_none(),
            "{without}"
        );
    }
}
