//! `--image`: the view as the picker's own rays see it, with the question and the answer marked.

mod annotations;
mod canvas;
mod overlay;
mod surfaces;
mod wires;

use std::path::Path;

pub use annotations::Annotations;

use crate::backend::Picker;
use crate::failure::{Failure, Result};
use crate::setup::Setup;

const LONGEST_SIDE: u32 = 8192;

pub fn check_size(size: [u32; 2]) -> Result {
    if size.iter().any(|&side| side > LONGEST_SIDE) {
        return Err(Failure::Usage(format!("--image takes a --size of up to {LONGEST_SIDE}x{LONGEST_SIDE}")));
    }
    Ok(())
}

pub fn draw(path: &Path, setup: &Setup, picker: &mut Picker<'_>, annotations: &Annotations) -> Result {
    let mut canvas = surfaces::draw(setup, picker, &annotations.objects)?;
    wires::draw(&mut canvas, setup, &annotations.objects);
    overlay::draw(&mut canvas, &setup.view.camera, annotations);
    let written = canvas.to_png().map_err(std::io::Error::from).and_then(|png| std::fs::write(path, png));
    written.map_err(|error| Failure::Failed(format!("{}: {error}", path.display())))
}
