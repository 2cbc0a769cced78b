//! From a file name to a model and a scene, with progress.

use std::path::Path;

use raypick::import::{Loader, Model, Progress};
use raypick::{Marks, Scene, Size};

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

/// Gives the lines and the points of a model's scene a width and a diameter in pixels.
pub fn set_sizes(scene: &mut Scene, model: &Model, [width, diameter]: [f64; 2]) -> Result {
    // A model's object becomes one of the scene for each of these that it has.
    let sizes = model.objects.iter().map(|object| &model.meshes[object.mesh]).flat_map(|mesh| {
        let kinds =
            [(mesh.triangles.len(), None), (mesh.lines.len(), Some(width)), (mesh.points.len(), Some(diameter))];
        kinds.into_iter().filter(|kind| kind.0 > 0).map(|kind| kind.1)
    });
    for (id, pixels) in Vec::from_iter(scene.objects().map(|object| object.id())).into_iter().zip(sizes) {
        scene.set_marks(id, pixels.map(|pixels| Marks::round(Size::Pixels(pixels as f32))))?;
    }
    Ok(())
}
