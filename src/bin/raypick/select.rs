//! `raypick select`: the objects in a rectangle or a lasso.

use std::collections::BTreeSet;

use clap::{ArgGroup, ValueEnum};
use glam::{DVec2, dvec2};
use raypick::{ObjectId, Select, SelectMode, Selection};
use serde::Serialize;

use crate::backend::Picker;
use crate::failure::Result;
use crate::output::{NamedObject, Output, counted, object_label};
use crate::session::SessionArgs;
use crate::setup::Setup;
use crate::view::View;
use crate::{terminal, values};

const EXAMPLES: &str = "\
Examples:
  raypick select --rect 560,250,720,400 --mode visible --image box.png
  raypick select car.glb --rect 0,0,640,720 --mode inside
  raypick select plant.glb --lasso 100,100,900,150,500,600 --clip 0,-1,0,3 --json";

/// List the objects in a rectangle or a lasso
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, next_help_heading = "Region")]
#[command(group = ArgGroup::new("region").args(["rect", "lasso"]).required(true))]
pub struct Args {
    /// Two opposite corners, in pixels from the top left
    #[arg(long, value_name = "X0,Y0,X1,Y1", value_parser = values::numbers::<4>, allow_hyphen_values = true)]
    rect: Option<[f64; 4]>,
    /// Three or more corners of a polygon, which may be concave
    #[arg(long, value_name = "X,Y,X,Y,X,Y...", value_parser = values::polygon, allow_hyphen_values = true)]
    lasso: Option<Box<[DVec2]>>,
    /// What it takes for an object to be selected
    #[arg(long, value_enum, default_value_t = Mode::Touching)]
    mode: Mode,
    #[command(flatten)]
    session: SessionArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    /// Some of it lies in the region, however hidden or small
    Touching,
    /// All of it lies in the region
    Inside,
    /// It is the nearest hit at some pixel centre of the region
    Visible,
}

pub fn run(args: Args, out: &mut Output) -> Result {
    args.session.run(out, |setup, picker, out, annotations| {
        let camera = &setup.view.camera;
        let region = if let Some([x0, y0, x1, y1]) = args.rect {
            annotations.region = vec![dvec2(x0, y0), dvec2(x1, y0), dvec2(x1, y1), dvec2(x0, y1)];
            Select::rect(camera, [x0, y0], [x1, y1])
        } else {
            annotations.region = args.lasso.as_deref().unwrap_or_default().to_vec();
            Select::lasso(camera, annotations.region.iter().copied())
        };
        annotations.objects = select(region?.filter(setup.filter.clone()), args.mode, setup, picker)?;
        report(&annotations.objects, setup, picker.name(), out)
    })
}

/// The selected objects of the model. Each is up to three objects of the scene: its triangles, lines and points.
fn select(region: Select, mode: Mode, setup: &Setup, picker: &mut Picker<'_>) -> Result<BTreeSet<u64>> {
    let _spinner = terminal::spinner("Selecting");
    match mode {
        Mode::Touching => Ok(objects_of(&picker.pick(region.mode(SelectMode::Touching))?)),
        Mode::Visible => Ok(objects_of(&picker.pick(region.mode(SelectMode::Visible))?)),
        Mode::Inside => wholly_inside(&picker.pick(region.mode(SelectMode::Inside))?, setup, picker),
    }
}

pub fn objects_of(selection: &Selection) -> BTreeSet<u64> {
    selection.targets.iter().map(|selected| selected.tag).collect()
}

/// Keeps the model objects whose scene objects are all inside. One that is cut away or degenerate does not count.
fn wholly_inside(inside: &Selection, setup: &Setup, picker: &mut Picker<'_>) -> Result<BTreeSet<u64>> {
    let mut objects = objects_of(inside);
    let inside: BTreeSet<ObjectId> = inside.targets.iter().map(|selected| selected.target.object()).collect();
    if setup.scene.objects().any(|object| objects.contains(&object.tag()) && !inside.contains(&object.id())) {
        let all = View::framing(setup.extent)?;
        let everything = Select::rect(&all.camera, DVec2::ZERO, 2.0 * all.centre())?.filter(setup.filter.clone());
        for selected in picker.pick(everything)?.targets {
            if !inside.contains(&selected.target.object()) {
                objects.remove(&selected.tag);
            }
        }
    }
    Ok(objects)
}

#[derive(Serialize)]
struct Answer<'a> {
    backend: &'a str,
    objects: Vec<NamedObject<'a>>,
}

pub fn report(objects: &BTreeSet<u64>, setup: &Setup, backend: &str, out: &mut Output) -> Result {
    if out.json {
        let objects = objects.iter().map(|&object| NamedObject::new(&setup.model, object)).collect();
        return out.json_line(&Answer { backend, objects });
    }
    if objects.is_empty() {
        return out.line("nothing selected");
    }
    out.line(format_args!("{} selected", counted(objects.len() as u64, "object")))?;
    objects.iter().try_for_each(|&object| out.line(format_args!("  {}", object_label(&setup.model, object))))
}
