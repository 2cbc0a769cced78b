//! From a file name to a model and a scene, with progress.

use std::path::Path;

use raypick::Scene;
use raypick::import::{Loader, Model};

use crate::failure::Result;
use crate::terminal;

/// The file's model, or the built-in one.
pub fn model(file: Option<&Path>) -> Result<Model> {
    let Some(file) = file else { return Ok(Model::demo()) };
    let bar = terminal::bar(&format!("Reading {}", file.file_name().unwrap_or_default().display()), 1);
    let mut loader = Loader::new().on_progress(|progress| {
        bar.set_length(progress.total);
        bar.set_position(progress.done);
    });
    Ok(loader.load(file)?)
}

/// Each object's tag is its index in the model. Its triangles, its lines and its points are an object each.
pub fn scene(model: &Model) -> Result<Scene> {
    let _spinner = terminal::spinner("Building trees");
    Ok(model.to_scene()?)
}
