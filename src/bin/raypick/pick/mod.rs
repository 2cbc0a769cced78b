//! `raypick pick`: what is under each cursor, and along each ray.

mod aims;

use aims::{Aim, AimArgs};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use glam::DVec2;
use raypick::import::printable;
use raypick::{AllHits, Drawn, Nearest, NearestBatch, Radius, Size, Snap, SnapKind, Sweep};
use serde::Serialize;

use crate::backend::Picker;
use crate::failure::{Failure, Result};
use crate::image::Annotations;
use crate::output::Output;
use crate::report::{self, Answer, SNAP_KINDS};
use crate::session::SessionArgs;
use crate::setup::Setup;
use crate::terminal::{self, notice};
use crate::{rays, values};

const EXAMPLES: &str = "\
Examples:
  raypick pick car.glb --image pick.png
  raypick pick part.stl --eye 40,30,50 --up 0,0,1 --pixel 400,300 --pixel 410,300
  raypick pick part.stl --pixel 400,300 --radius 10 --snap
  raypick pick part.stl --pixel 400,300 --snap --snap-to corner,midpoint,edge
  raypick pick scan.ply --pixel 640,360 --radius 5
  raypick pick scan.ply --pixel 640,360 --drawn --point-size 3
  raypick pick house.obj --ray 0,10,0,0,-1,0 --all --clip 0,-1,0,3
  raypick pick house.obj --ray 0,10,0,0,-1,0 --sweep 0.3
  raypick pick house.obj --rays rays.csv --json
  raypick pick house.obj --rays - --stream --json";

const DEFAULT_SNAP_RADIUS: f64 = 8.0;
/// With fewer rays than this, a GPU is better used by spreading each ray over many threads.
const LEAST_BATCH: usize = 32;
/// Bounds the memory that answers take before they are printed.
const LARGEST_BATCH: usize = 1 << 18;

/// Say what is under a cursor, or along a ray
#[derive(clap::Parser)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("around").args(["radius", "snap"]).multiple(true))]
pub struct Args {
    #[command(flatten)]
    aims: AimArgs,
    /// With --rays -, answer each line as it arrives. A bad line gets an error in its place
    #[arg(long, requires = "rays", conflicts_with_all = ["pixel", "ray"])]
    stream: bool,
    /// Move a sphere of this radius along each ray, and give its first contact
    #[arg(long, value_name = "RADIUS", value_parser = values::not_negative, allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["all", "radius", "snap", "drawn"])]
    sweep: Option<f64>,
    /// List every surface along the way, nearest first
    #[arg(long, conflicts_with_all = ["radius", "snap"])]
    all: bool,
    /// The most hits that --all lists for one ray
    #[arg(long, value_name = "N", default_value_t = 1024, requires = "all")]
    limit: usize,
    /// Pick within this distance of the cursor. Lines and points need it, or --drawn
    #[arg(long, value_name = "PIXELS", value_parser = values::not_negative, allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["ray", "rays"])]
    radius: Option<f64>,
    /// Snap to a vertex, an edge or a face within --radius, which then defaults to 8
    #[arg(long, conflicts_with_all = ["ray", "rays"])]
    snap: bool,
    /// The kinds to snap to, which rank as they are listed here. A hit on an edge then has its ends
    #[arg(long, value_name = "KIND,...", value_delimiter = ',', value_parser = snap_kind(), requires = "snap")]
    snap_to: Vec<SnapKind>,
    /// How far behind a surface --radius and --snap still see a point, in the model's units [default: a pixel's size there]
    #[arg(long, value_name = "D", value_parser = values::not_negative, allow_hyphen_values = true, requires = "around")]
    depth_tolerance: Option<f64>,
    /// The frontmost surface, line or point that is drawn at the cursor
    #[arg(long, conflicts_with_all = ["ray", "rays", "all", "radius", "snap"])]
    drawn: bool,
    /// The diameter at which --drawn counts points
    #[arg(long, value_name = "PIXELS", default_value_t = 1.0, value_parser = values::mark_size)]
    #[arg(allow_hyphen_values = true, requires = "drawn")]
    point_size: f64,
    /// The full width at which --drawn counts lines
    #[arg(long, value_name = "PIXELS", default_value_t = 1.0, value_parser = values::mark_size)]
    #[arg(allow_hyphen_values = true, requires = "drawn")]
    line_width: f64,
    /// Give each hit's texture coordinates and smooth normal, where the file has them
    #[arg(long)]
    attributes: bool,
    #[command(flatten)]
    session: SessionArgs,
}

fn snap_kind() -> impl TypedValueParser<Value = SnapKind> {
    let kind_of =
        |name: String| SNAP_KINDS.into_iter().find(|known| known.0 == name).map(|known| known.1).ok_or("unknown");
    PossibleValuesParser::new(SNAP_KINDS.map(|known| known.0)).try_map(kind_of)
}

#[derive(Serialize)]
struct BadLine {
    error: String,
    line: u64,
}

pub fn run(mut args: Args, out: &mut Output) -> Result {
    args.session.attributes = args.attributes;
    args.session.line_and_point_sizes = args.drawn.then_some([args.line_width, args.point_size]);
    if args.stream {
        if !args.aims.is_standard_input() {
            return Err(Failure::Usage("--stream reads standard input alone: give --rays - once".into()));
        }
        return args.session.run(out, |setup, picker, out, annotations| args.serve(setup, picker, out, annotations));
    }
    let mut aims = args.aims.read()?;
    args.session.run(out, |setup, picker, out, annotations| {
        if aims.is_empty() {
            aims.push(Aim::Pixel(setup.view.centre()));
        }
        annotations.cursors = aims.iter().filter_map(Aim::pixel).collect();
        annotations.radius = args.radius();
        args.warn_of_sure_misses(&annotations.cursors, setup);
        args.answer(&aims, setup, picker, out, annotations)
    })
}

impl Args {
    fn radius(&self) -> Option<f64> {
        self.radius.or(self.snap.then_some(DEFAULT_SNAP_RADIUS))
    }

    fn is_along_rays(&self) -> bool {
        self.radius().is_none() && !self.drawn && self.sweep.is_none()
    }

    fn warn_of_sure_misses(&self, cursors: &[DVec2], setup: &Setup) {
        if let Some(&outside) = cursors.iter().find(|&&cursor| !setup.view.camera.contains(cursor)) {
            let [width, height] = setup.view.size;
            notice(format_args!("{} lies outside the view of {width}x{height}", Aim::Pixel(outside)));
        }
        if self.is_along_rays() && setup.model.meshes.iter().all(|mesh| mesh.triangles.is_empty()) {
            notice("the model has only lines or points, which are picked with --radius or --drawn");
        }
    }

    fn answer(
        &self,
        aims: &[Aim],
        setup: &Setup,
        picker: &mut Picker,
        out: &mut Output,
        annotations: &mut Annotations,
    ) -> Result {
        let batched = aims.len() >= LEAST_BATCH && !self.all && self.is_along_rays();
        let bar = terminal::bar("Picking", aims.len());
        for aims in aims.chunks(if batched { LARGEST_BATCH } else { LEAST_BATCH }) {
            let answers = if batched {
                pick_batch(aims, setup, picker)?
            } else {
                aims.iter().map(|aim| self.pick_one(aim, setup, picker)).collect::<Result<_>>()?
            };
            answers.iter().flat_map(Answer::hits).for_each(|hit| annotations.add(hit));
            bar.inc(aims.len() as u64);
            bar.suspend(|| {
                let mut lines = aims.iter().zip(&answers);
                lines.try_for_each(|(aim, answer)| report::print(aim, answer, setup, picker.name(), out))?;
                out.flush()
            })?;
        }
        Ok(())
    }

    fn serve(&self, setup: &Setup, picker: &mut Picker, out: &mut Output, annotations: &mut Annotations) -> Result {
        self.warn_of_sure_misses(&[], setup);
        let mut number = 0;
        rays::stream(|line, ray| {
            number += 1;
            match ray.map(|ray| Aim::Ray { ray, number }) {
                Ok(aim) => {
                    let answer = self.pick_one(&aim, setup, picker)?;
                    // Without a picture to draw, a stream must not grow.
                    answer.hits().iter().filter(|_| self.session.draws()).for_each(|hit| annotations.add(hit));
                    report::print(aim, &answer, setup, picker.name(), out)?;
                }
                Err(error) if out.json => out.json_line(&BadLine { error, line })?,
                Err(error) => out.line(format_args!("ray {number}: error in line {line}: {}", printable(&error)))?,
            }
            out.flush()
        })
    }

    fn pick_one(&self, aim: &Aim, setup: &Setup, picker: &mut Picker) -> Result<Answer> {
        let (camera, filter) = (&setup.view.camera, setup.filter.clone());
        if let Some(pixel) = aim.pixel().filter(|_| self.drawn) {
            return Ok(Answer::One(picker.pick(Drawn::new(camera, pixel)?.filter(filter))?));
        }
        if let Some(radius) = self.sweep {
            return Ok(Answer::One(picker.pick(Sweep::new(aim.ray(camera)?, radius)?.filter(filter))?));
        }
        let depth = self.depth_tolerance.map_or(Size::Pixels(1.0), |depth| Size::World((depth as f32).min(f32::MAX)));
        Ok(match aim.pixel().zip(self.radius()) {
            Some((pixel, radius)) if self.snap => {
                let snap = Snap::new(camera, pixel, radius)?.depth_tolerance(depth).filter(filter);
                Answer::One(picker.pick(if self.snap_to.is_empty() {
                    snap
                } else {
                    snap.to(self.snap_to.iter().copied())
                })?)
            }
            Some((pixel, radius)) => {
                Answer::One(picker.pick(Radius::new(camera, pixel, radius)?.depth_tolerance(depth).filter(filter))?)
            }
            None if self.all => {
                Answer::All(picker.pick(AllHits::new(aim.ray(camera)?).limit(self.limit).filter(filter))?)
            }
            None => Answer::One(picker.pick(Nearest::new(aim.ray(camera)?).filter(filter))?),
        })
    }
}

fn pick_batch(aims: &[Aim], setup: &Setup, picker: &mut Picker) -> Result<Vec<Answer>> {
    let rays = aims.iter().map(|aim| aim.ray(&setup.view.camera)).collect::<raypick::Result<Vec<_>>>()?;
    Ok(picker.pick(NearestBatch::new(rays).filter(setup.filter.clone()))?.iter().map(Answer::One).collect())
}
