//! From a file name to a model and a scene, with progress.

use std::path::Path;

use raypick::Scene;
use raypick::import::{Loader, Model, Progress};

use crate::failure::Result;
use crate::terminal;

/// The file's model, or the built-in one.
pub fn model(file: Option<&Path>) -> Result<Model> {
    model_with(Loader::new(), file)
}

/// The same, with more than its geometry.
pub fn model_with(loader: Loader<'_>, file: Option<&Path>) -> Result<Model> {
    let Some(file) = file else { return Ok(Model::demo()) };
    let bar = terminal::bar(&format!("Reading {}", file.file_name().unwrap_or_default().display()), 1);
    let report = move |progress: Progress| {
        bar.set_length(progress.total);
        bar.set_position(progress.done);
    };
    let model = loader.on_progress(report).load(file)?;
    model.notices.iter().for_each(|notice| terminal::notice(format_args!("{}: {notice}", file.display())));
    Ok(model)
}

/// Each object's tag is its index in the model. Its triangles, its lines and its points are an object each.
pub fn scene(model: &Model) -> Result<Scene> {
    let _spinner = terminal::spinner("Building trees");
    Ok(model.to_scene()?)
}
