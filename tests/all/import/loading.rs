//! Paths, side files, the choice of format, progress, and the totals.

use std::fs;

use glam::{DMat4, DVec3};
use raypick::import::{ImportErrorKind, Loader, Model, printable};
use serde_json::json;

use super::gltf_file::GltfFile;
use super::{folder, read, refused, triangles};

const EXTENSIONS: [&str; 5] = ["gltf", "glb", "obj", "stl", "ply"];
const LFS_POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:0123\nsize 123456\n";

#[test]
fn a_buffer_is_found_beside_the_model_however_its_name_is_escaped() {
    let (folder, file) = (folder("buffers"), GltfFile::triangle());
    fs::create_dir(folder.join("data")).unwrap();
    for (name, uri) in [
        ("a ❤.bin", "a%20%E2%9D%A4.bin"),
        ("b ❤.bin", "./b ❤.bin"),
        ("c%20.bin", "c%20.bin"),
        ("data/d.bin", "data\\d.bin"),
    ] {
        fs::write(folder.join(name), &file.binary).unwrap();
        fs::write(folder.join("model.gltf"), file.referring_to(uri)).unwrap();
        assert_eq!(Model::load(folder.join("model.gltf")).unwrap(), file.read());
    }
}

#[test]
fn a_buffer_that_is_missing_short_or_elsewhere_is_refused_by_name() {
    let (folder, file) = (folder("bad buffers"), GltfFile::triangle());
    fs::write(folder.join("short.bin"), &file.binary[..10]).unwrap();
    fs::write(folder.join("pointer.bin"), LFS_POINTER).unwrap();
    for (uri, cause) in [
        ("missing.bin", "cannot read"),
        ("short.bin", "cut short"),
        ("pointer.bin", "Git LFS"),
        ("./", "not a regular file"),
        ("https://models.invalid/a.bin", "nothing is fetched"),
        ("//models.invalid/a.bin", "nothing is fetched"),
        ("%5C%5Cmodels.invalid%5Ca.bin", "nothing is fetched"),
    ] {
        fs::write(folder.join("model.gltf"), file.referring_to(uri)).unwrap();
        let error = Model::load(folder.join("model.gltf")).unwrap_err();
        assert_eq!((error.file(), error.place()), (&*folder.join("model.gltf"), Some("buffers[0]")));
        assert!(error.cause().contains(uri) && error.cause().contains(cause), "{error}");
    }
    refused("memory.gltf", file.referring_to("Cargo.toml"), &["load the model from a path"]);
}

#[test]
fn a_path_that_is_no_file_is_refused() {
    let folder = folder("no file");
    for path in [folder.join("missing.obj"), folder] {
        assert_eq!(Model::load(path).unwrap_err().kind(), ImportErrorKind::Io);
    }
}

#[test]
fn what_is_not_a_model_is_named_for_what_it_is() {
    for name in EXTENSIONS.map(|extension| format!("model.{extension}")) {
        refused(&name, "", &["empty"]);
        refused(&name, "\u{feff} \r\n", &["empty"]);
        refused(&name, LFS_POINTER, &["Git LFS"]);
        refused(&name, "\n<!DOCTYPE html>\n<title>Not found</title>", &["web page"]);
        refused(&name, b"\x1f\x8b\x08\0\0", &["gzip"]);
    }
    assert_eq!(refused("notes.txt", "Buy milk", &["not a glTF"]), ImportErrorKind::Unsupported);
    assert_eq!(refused("notes.obj", "# nothing\n", &["nothing to pick"]), ImportErrorKind::NothingToPick);
    refused("compiled.obj", b"\x64\x86\x05\0\0\0.text", &["binary data"]);
}

#[test]
fn the_content_decides_the_format_of_a_misnamed_file() {
    let file = GltfFile::triangle();
    for name in EXTENSIONS.map(|extension| format!("model.{extension}")) {
        assert_eq!([read(&name, file.glb()), read(&name, file.embedded())], [file.read(), file.read()]);
    }
    assert_eq!(triangles(&read("download", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")), triangles(&file.read()));
}

#[test]
fn control_characters_are_kept_in_names_and_escaped_for_print() {
    let name = "a\u{1b}]0;b\u{7}\n\u{9b}\u{202e}ü";
    let model = GltfFile::triangle().with("nodes/0/name", json!(name)).read();
    assert_eq!(&*model.objects[0].name, name);
    assert_eq!(printable(name), "a\\u{1b}]0;b\\u{7}\\n\\u{9b}\\u{202e}ü");
    refused("evil.glb", GltfFile::triangle().with("extensionsRequired", json!([name])).glb(), &[&printable(name)]);
    assert!(Model::from_bytes(name, b"").unwrap_err().to_string().starts_with(&*printable(name)));
}

#[test]
fn progress_rises_to_the_size_of_the_file() {
    let (text, mut reports) = ("v 0.125 0.25 0.5\n".repeat(200_000), Vec::new());
    Loader::new().on_progress(|progress| reports.push(progress)).load_bytes("long.obj", text.as_bytes()).unwrap();
    assert!(reports.len() > 3 && reports.is_sorted_by_key(|progress| progress.done));
    assert!(reports.iter().all(|progress| progress.total == text.len() as u64));
    assert_eq!(reports.last().unwrap().done, text.len() as u64);
}

#[test]
fn the_summary_agrees_with_a_visit_to_every_triangle() {
    let model = Model::demo();
    let all: Vec<_> = triangles(&model).into_iter().map(|triangle| triangle.map(DVec3::from)).collect();
    let area: f64 = all.iter().map(|&[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum();
    let bounds = [DVec3::min, DVec3::max].map(|pick| all.as_flattened().iter().copied().reduce(pick).unwrap().into());
    let summary = model.summary();
    assert_eq!((summary.triangles, summary.triangle_bounds), (all.len() as u64, Some(bounds)));
    assert!((summary.area / area - 1.0).abs() < 1e-6);
}

#[test]
fn the_built_in_scene_has_thousands_of_names_and_a_globe_around_its_centre() {
    let model = Model::demo();
    assert_eq!(model, Model::demo());
    let names: std::collections::HashSet<_> = super::names(&model).into_iter().collect();
    assert!(names.len() == model.objects.len() && names.len() > 2000);

    let [min, max] = model.bounds().unwrap().map(DVec3::from);
    let globe = model.objects.iter().find(|object| &*object.name == "Globe").unwrap();
    let centre = DMat4::from_cols_array(&globe.world_from_local).inverse().transform_point3(min.midpoint(max));
    assert!(centre.length() < 0.8);
    for mesh in &model.meshes {
        let corners = |triangle: &[u32; 3]| triangle.map(|vertex| glam::Vec3::from(mesh.positions[vertex as usize]));
        let volume: f32 = mesh.triangles.iter().map(corners).map(|[a, b, c]| a.dot(b.cross(c))).sum();
        assert!(volume > 0.0, "a mesh faces inwards");
    }
}
