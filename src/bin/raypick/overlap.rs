//! `raypick overlap`: the objects that a sphere or a box overlaps.

use clap::ArgGroup;
use raypick::Overlap;

use crate::failure::Result;
use crate::output::Output;
use crate::session::SessionArgs;
use crate::{select, values};

const EXAMPLES: &str = "\
Examples:
  raypick overlap car.glb --sphere 0,1,0,0.25
  raypick overlap plant.glb --box -5,0,-5,5,3,5 --json";

/// List the objects whose surfaces, lines or points reach into a sphere or a box
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, next_help_heading = "Where")]
#[command(group = ArgGroup::new("solid").args(["sphere", "box"]).required(true))]
pub struct Args {
    /// Its centre and its radius
    #[arg(long, value_name = "X,Y,Z,R", value_parser = values::sphere, allow_hyphen_values = true)]
    sphere: Option<Overlap>,
    /// Two opposite corners
    #[arg(long = "box", id = "box", value_name = "X0,Y0,Z0,X1,Y1,Z1", value_parser = values::aabb, allow_hyphen_values = true)]
    aabb: Option<Overlap>,
    #[command(flatten)]
    session: SessionArgs,
}

pub fn run(args: Args, out: &mut Output) -> Result {
    args.session.run(out, |setup, picker, out, annotations| {
        if let Some(solid) = args.sphere.or(args.aabb) {
            annotations.objects = select::objects_of(&picker.pick(solid.filter(setup.filter.clone()))?);
        }
        select::report(&annotations.objects, setup, picker.name(), out)
    })
}
