//! The model readers, on small files written here.

mod attributes;
mod compressed;
mod damaged;
mod gltf;
mod gltf_file;
mod gltf_refusals;
mod loading;
#[cfg(feature = "cli")]
mod materials;
mod obj;
mod ply;
mod polygons;
mod precision;
mod round_trip;
mod scale;
mod scene;
mod spellings;
mod stl;

use std::path::PathBuf;

use glam::{DMat4, DVec3, Vec3};
use raypick::import::{ImportErrorKind, Model, ModelObject};

type Triangle = [[f64; 3]; 3];

#[track_caller]
fn read(name: &str, bytes: impl AsRef<[u8]>) -> Model {
    match Model::from_bytes(name, bytes.as_ref()) {
        Ok(model) => model,
        Err(error) => panic!("{error}"),
    }
}

/// Asserts that a file is refused with one line that starts with its name and holds each of the phrases.
#[track_caller]
fn refused(name: &str, bytes: impl AsRef<[u8]>, phrases: &[&str]) -> ImportErrorKind {
    let error = Model::from_bytes(name, bytes.as_ref()).map(|model| model.summary()).unwrap_err();
    let message = error.to_string();
    assert!(message.starts_with(name) && !message.contains(char::is_control), "{message:?}");
    assert!(phrases.iter().all(|phrase| message.contains(phrase)), "{message:?} lacks one of {phrases:?}");
    error.kind()
}

fn world_position(model: &Model, object: &ModelObject, vertex: u32) -> [f64; 3] {
    let local = Vec3::from(model.meshes[object.mesh].positions[vertex as usize]).as_dvec3();
    DMat4::from_cols_array(&object.world_from_local).transform_point3(local).into()
}

fn triangles_of(model: &Model, object: &ModelObject) -> Vec<Triangle> {
    let in_world = |triangle: &[u32; 3]| triangle.map(|vertex| world_position(model, object, vertex));
    model.meshes[object.mesh].triangles.iter().map(in_world).collect()
}

fn triangles(model: &Model) -> Vec<Triangle> {
    model.objects.iter().flat_map(|object| triangles_of(model, object)).collect()
}

fn names(model: &Model) -> Vec<&str> {
    model.objects.iter().map(|object| &*object.name).collect()
}

#[track_caller]
fn assert_near(found: &[Triangle], expected: &[Triangle], tolerance: f64) {
    let mut pairs = found.as_flattened().iter().zip(expected.as_flattened());
    let agree = pairs.all(|(&a, &b)| DVec3::from(a).abs_diff_eq(b.into(), tolerance));
    assert!(agree && found.len() == expected.len(), "found {found:?}\nexpected {expected:?}");
}

/// An empty folder that only one test uses.
fn folder(test: &str) -> PathBuf {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("import").join(test);
    let _ = std::fs::remove_dir_all(&path);
    std::fs::create_dir_all(&path).unwrap();
    path
}
