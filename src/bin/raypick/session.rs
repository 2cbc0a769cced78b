//! The flags and the steps that all queries share: load, open a back end, answer, draw.

use std::path::PathBuf;

use raypick::import::Loader;
use raypick::{Filter, Plane};

use crate::backend::{BackendArgs, Picker};
use crate::failure::Result;
use crate::image::{self, Annotations};
use crate::output::{Output, counted};
use crate::setup::Setup;
use crate::terminal::notice;
use crate::view::{Extent, ViewArgs};
use crate::{load, values};

#[derive(clap::Args)]
#[command(next_help_heading = "Filters")]
pub struct SessionArgs {
    /// A glTF, GLB, OBJ, STL or PLY file [default: a built-in scene]
    #[arg(help_heading = None)]
    file: Option<PathBuf>,
    /// Keep only the side where Ax + By + Cz + D >= 0. Can be repeated
    #[arg(long, value_name = "A,B,C,D", value_parser = values::plane, allow_hyphen_values = true)]
    clip: Vec<Plane>,
    /// Pass through the back sides of surfaces
    #[arg(long)]
    cull_back_faces: bool,
    /// Read glTF's materials: pass through what MASK cuts out, and cull nothing that is double-sided
    #[arg(long)]
    cutouts: bool,
    #[arg(skip)]
    pub attributes: bool,
    #[arg(skip)]
    pub line_and_point_sizes: Option<[f64; 2]>,
    /// Draw the view, with the question marked and the answer highlighted
    #[arg(long, value_name = "OUT.png", value_parser = values::png_path, help_heading = "Output")]
    image: Option<PathBuf>,
    #[command(flatten)]
    view: ViewArgs,
    #[command(flatten)]
    backend: BackendArgs,
}

impl SessionArgs {
    pub fn draws(&self) -> bool {
        self.image.is_some()
    }

    /// Loads the model, calls `answer` to pick and print, and draws the picture with its annotations.
    pub fn run(
        &self,
        out: &mut Output,
        answer: impl FnOnce(&Setup, &mut Picker<'_>, &mut Output, &mut Annotations) -> Result,
    ) -> Result {
        if self.draws() {
            image::check_size(self.view.size())?;
            out.outlive_reader();
        }
        let setup = self.load()?;
        if self.file.is_none() && !out.json {
            let objects = counted(setup.model.objects.len() as u64, "object");
            notice(format_args!("no file was given, so this is the built-in scene of {objects}"));
        }
        let mut picker = self.backend.open(&setup.scene)?;
        let mut annotations = Annotations::default();
        answer(&setup, &mut picker, out, &mut annotations)?;
        out.flush()?;
        if !out.json {
            picker.announce();
        }
        self.image.as_ref().map_or(Ok(()), |path| image::draw(path, &setup, &mut picker.for_pictures(), &annotations))
    }

    fn load(&self) -> Result<Setup> {
        let model =
            load::model_with(Loader::new().materials(self.cutouts).attributes(self.attributes), self.file.as_deref())?;
        let extent = Extent::of(&model);
        let view = self.view.view(&model, extent)?;
        let mut scene = load::scene(&model)?;
        self.line_and_point_sizes.into_iter().try_for_each(|pixels| load::set_sizes(&mut scene, &model, pixels))?;
        let filter = self.clip.iter().copied().fold(Filter::new(), Filter::section);
        let filter = filter.cull_back_faces(self.cull_back_faces);
        Ok(Setup { model, extent, scene, view, filter, planes: self.clip.clone() })
    }
}
