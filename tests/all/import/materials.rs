//! glTF's `MASK` and `doubleSided`, with their images.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{ImageFormat, RgbImage, RgbaImage};
use raypick::import::{ImportErrorKind, Loader, Model};
use raypick::{AnyHitBatch, CpuPicker, Filter, Ray};
use serde_json::json;

use super::gltf_file::{F32, GltfFile};
use crate::support::shapes::down;

/// Two by two texels, of which only the top right one is opaque, and the bottom right one has an alpha of 0.6.
fn image(format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    match format {
        ImageFormat::Jpeg => RgbImage::new(2, 2).write_to(&mut bytes, format),
        _ => RgbaImage::from_fn(2, 2, |x, y| [9, 9, 9, [[0, 255], [0, 153]][y as usize][x as usize]].into())
            .write_to(&mut bytes, format),
    }
    .unwrap();
    bytes.into_inner()
}

/// A triangle over the unit square, on which the image stands upright.
fn masked(image: &[u8]) -> GltfFile {
    let mut file = GltfFile::new();
    let positions = file.accessor(&[[0.0_f32, 0.0, 0.0], [2.0, 0.0, 0.0], [0.0, 2.0, 0.0]], F32, "VEC3", 3);
    let upright = file.accessor(&[[0.0_f32, 1.0], [2.0, 1.0], [0.0, -1.0]], F32, "VEC2", 3);
    let mirrored = file.accessor(&[[1.0_f32, 1.0], [-1.0, 1.0], [1.0, -1.0]], F32, "VEC2", 3);
    file.show(
        json!({"attributes": {"POSITION": positions, "TEXCOORD_0": upright, "TEXCOORD_1": mirrored}, "material": 0}),
    );
    let view = file.view(image);
    file.push("images", json!({"bufferView": view}));
    file.push("samplers", json!({"magFilter": 9728}));
    file.push("textures", json!({"source": 0, "sampler": 0}));
    file.push("materials", json!({"alphaMode": "MASK", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}));
    file
}

fn load(file: &GltfFile) -> Model {
    Loader::new().materials(true).load_bytes("a.glb", &file.glb()).unwrap()
}

/// Whether the top left, top right, bottom left and bottom right quarters are solid.
fn solid(model: &Model) -> Vec<u8> {
    let rays = AnyHitBatch::new([down(0.2, 0.7), down(0.7, 0.7), down(0.2, 0.2), down(0.7, 0.2)]);
    CpuPicker::new().pick(&model.to_scene().unwrap(), rays).unwrap().value.into_iter().map(u8::from).collect()
}

#[test]
fn a_mask_has_its_texture_factor_cutoff_sampler_and_transform() {
    let file = masked(&image(ImageFormat::Png));
    assert_eq!(solid(&file.read()), [1; 4], "materials are read only on request");
    let (colour, texture) = ("materials/0/pbrMetallicRoughness", "materials/0/pbrMetallicRoughness/baseColorTexture");
    let transformed = |transform| file.with(&format!("{texture}/extensions/KHR_texture_transform"), transform);
    let cases = [
        (file.clone(), [0, 1, 0, 1]),
        (
            masked(&image(ImageFormat::WebP))
                .with("textures/0", json!({"sampler": 0, "extensions": {"EXT_texture_webp": {"source": 0}}})),
            [0, 1, 0, 1],
        ),
        (masked(&image(ImageFormat::Jpeg)), [1; 4]),
        (file.with("materials/0/alphaMode", json!("BLEND")), [1; 4]),
        (file.with("materials/0/alphaCutoff", json!(0.7)), [0, 1, 0, 0]),
        (file.with("materials/0/alphaCutoff", json!(0)), [1; 4]),
        (file.with(&format!("{colour}/baseColorFactor"), json!([1, 1, 1, 0.8])), [0, 1, 0, 0]),
        (file.with(colour, json!({"baseColorFactor": [1, 1, 1, 0.4]})), [0; 4]),
        (file.with(&format!("{texture}/texCoord"), json!(1)), [1, 0, 1, 0]),
        (transformed(json!({"offset": [0.5, 0]})), [1, 0, 1, 0]),
        (transformed(json!({"offset": [0.5, 0]})).with("samplers/0/wrapS", json!(33071)), [1; 4]),
        (transformed(json!({"offset": [1, 0]})).with("samplers/0/wrapS", json!(33648)), [1, 0, 1, 0]),
        // A quarter turn takes (u, v) to (v, -u).
        (transformed(json!({"rotation": std::f64::consts::FRAC_PI_2})), [0, 0, 1, 1]),
        (transformed(json!({"scale": [0.5, 1], "texCoord": 1})), [0; 4]),
    ];
    for (index, (file, expected)) in cases.into_iter().enumerate() {
        let model = load(&file);
        assert_eq!((solid(&model), model.notices.len()), (expected.to_vec(), 0), "case {index}: {:?}", model.notices);
    }
}

#[test]
fn an_image_may_be_inline_or_a_file() {
    let (folder, png) = (super::folder("images"), image(ImageFormat::Png));
    std::fs::write(folder.join("a leaf.png"), &png).unwrap();
    for uri in ["a%20leaf.png".to_owned(), format!("data:image/png;base64,{}", BASE64_STANDARD.encode(&png))] {
        std::fs::write(folder.join("a.gltf"), masked(&[]).with("images/0", json!({"uri": uri})).embedded()).unwrap();
        assert_eq!(solid(&Loader::new().materials(true).load(folder.join("a.gltf")).unwrap()), [0, 1, 0, 1]);
    }
}

#[test]
fn a_texture_that_cannot_be_had_is_a_notice_and_a_solid_surface() {
    let png = image(ImageFormat::Png);
    let cases = [
        (masked(&png[..png.len() - 20]), "images[0]: the image is damaged"),
        (masked(b"\xabKTX 20\xbb\r\n\x1a\n"), "only PNG, JPEG and WebP"),
        (masked(&png).with("images/0", json!({"uri": "leaf\u{1b}.png"})), "another file"),
        (masked(&png).with("textures/0", json!({})), "textures[0]: it has no PNG"),
        (masked(&png).with("textures", json!([])), "out of range"),
    ];
    for (file, phrase) in cases {
        let model = load(&file);
        assert!(
            matches!(&model.notices[..], [one] if one.contains(phrase) && !one.contains(char::is_control)),
            "{:?}",
            model.notices
        );
        assert_eq!(solid(&model), [1; 4]);
    }
}

#[test]
fn a_huge_image_is_refused_by_its_header() {
    let mut header = Vec::new();
    let mut encoder = png::Encoder::new(&mut header, 20_000, 20_000);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_chunk(png::chunk::IDAT, &[0x78, 1]).unwrap();
    let error = Loader::new().materials(true).load_bytes("a.glb", &masked(&header).glb()).unwrap_err();
    assert!(error.kind() == ImportErrorKind::TooLarge && error.to_string().contains("20000 by 20000"), "{error}");
}

#[test]
fn a_double_sided_material_survives_culling() {
    let from_behind = AnyHitBatch::new([Ray::new([0.2, 0.2, -1.0], [0.0, 0.0, 1.0]).unwrap()])
        .filter(Filter::new().cull_back_faces(true));
    for is_double_sided in [false, true] {
        let scene = load(&masked(&[]).with("materials/0", json!({"doubleSided": is_double_sided}))).to_scene().unwrap();
        assert_eq!(CpuPicker::new().pick(&scene, from_behind.clone()).unwrap().value, [is_double_sided]);
    }
}
