//! `raypick closest`: the point of the model that is closest to each of some points.

use glam::DVec3;
use raypick::ClosestBatch;

use crate::failure::Result;
use crate::output::Output;
use crate::report::{self, Answer};
use crate::session::SessionArgs;
use crate::values;

const EXAMPLES: &str = "\
Examples:
  raypick closest part.stl --point 10,0,4
  raypick closest scan.ply --point 0,1,0 --point 0,2,0 --within 0.5 --json";

/// Find the closest point of any surface, line or point
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, next_help_heading = "From where")]
pub struct Args {
    /// A point in the world. Can be repeated
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true, required = true)]
    point: Vec<DVec3>,
    /// Find nothing that is farther than this [default: no limit]
    #[arg(long, value_name = "D", value_parser = values::not_negative, allow_hyphen_values = true)]
    within: Option<f64>,
    /// Give each hit's texture coordinates and smooth normal, where the file has them
    #[arg(long, help_heading = "Output")]
    attributes: bool,
    #[command(flatten)]
    session: SessionArgs,
}

pub fn run(mut args: Args, out: &mut Output) -> Result {
    args.session.attributes = args.attributes;
    args.session.run(out, |setup, picker, out, annotations| {
        let query = ClosestBatch::new(args.point.iter().copied())?.filter(setup.filter.clone());
        let hits = picker.pick(args.within.into_iter().fold(query, ClosestBatch::within))?;
        for (DVec3 { x, y, z }, hit) in args.point.iter().zip(hits.iter()) {
            hit.iter().for_each(|hit| annotations.add(hit));
            report::print(format_args!("point {x},{y},{z}"), &Answer::One(hit), setup, picker.name(), out)?;
        }
        Ok(())
    })
}
