//! `--image`: the view as the picker's own rays see it, with the question and the answer marked.

mod canvas;
mod overlay;
mod surfaces;
mod wires;

use std::collections::BTreeSet;
use std::path::Path;

use glam::{DVec2, DVec3};
use raypick::Hit;

use crate::backend::Picker;
use crate::failure::{Failure, Result};
use crate::setup::Setup;

const LONGEST_SIDE: u32 = 8192;
/// More dots than this would only hide the scene.
const MOST_DOTS: usize = 10_000;

/// What was asked, and what was found.
#[derive(Default)]
pub struct Marks {
    pub cursors: Vec<DVec2>,
    pub radius: Option<f64>,
    /// The corners of a rectangle or a lasso.
    pub region: Vec<DVec2>,
    /// The objects to highlight.
    pub objects: BTreeSet<u64>,
    positions: Vec<DVec3>,
}

impl Marks {
    pub fn add(&mut self, hit: &Hit) {
        self.objects.insert(hit.tag);
        if self.positions.len() < MOST_DOTS {
            self.positions.push(hit.position.into());
        }
    }
}

pub fn check_size(size: [u32; 2]) -> Result {
    if size.iter().any(|&side| side > LONGEST_SIDE) {
        return Err(Failure::Usage(format!("--image takes a --size of up to {LONGEST_SIDE}x{LONGEST_SIDE}")));
    }
    Ok(())
}

pub fn draw(path: &Path, setup: &Setup, picker: &mut Picker<'_>, marks: &Marks) -> Result {
    let mut canvas = surfaces::draw(setup, picker, &marks.objects)?;
    wires::draw(&mut canvas, setup, &marks.objects);
    overlay::draw(&mut canvas, &setup.view.camera, marks);
    let written = canvas.to_png().map_err(std::io::Error::from).and_then(|png| std::fs::write(path, png));
    written.map_err(|error| Failure::Failed(format!("{}: {error}", path.display())))
}
