//! `raypick info`: what a file holds.

use std::path::PathBuf;

use indicatif::HumanCount;
use raypick::import::Summary;
use serde::Serialize;

use crate::failure::Result;
use crate::output::{Output, point, rounded};
use crate::view::{Extent, camera_list};
use crate::{load, terminal};

/// Count and measure a model
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  raypick info car.glb\n  raypick info scan.ply --json")]
pub struct Args {
    /// A glTF, GLB, OBJ, STL or PLY file [default: a built-in scene]
    file: Option<PathBuf>,
}

#[derive(Serialize)]
struct Info {
    objects: u64,
    triangles: u64,
    lines: u64,
    points: u64,
    area: f64,
    triangle_bounds: Option<[[f64; 3]; 2]>,
}

pub fn run(args: Args, out: &mut Output) -> Result {
    let model = load::model(args.file.as_deref())?;
    let Summary { objects, triangles, lines, points, area, triangle_bounds, .. } = {
        let _spinner = terminal::spinner("Measuring");
        model.summary()
    };
    if out.json {
        return out.json_line(&Info { objects, triangles, lines, points, area, triangle_bounds });
    }

    let counts = [("objects", objects), ("triangles", triangles), ("lines", lines), ("points", points)];
    let mut rows = counts.map(|(key, count)| (key, HumanCount(count).to_string())).to_vec();
    if let Some(bounds) = triangle_bounds {
        let [min, max] = bounds.map(|corner| point(corner, Extent::between(bounds).diagonal()));
        rows.extend([("area", rounded(area, area)), ("bounds", format!("{min} to {max}"))]);
    }
    if !model.cameras.is_empty() {
        rows.push(("cameras", camera_list(&model)));
    }
    rows.into_iter().try_for_each(|(key, value)| out.line(format_args!("{key:<10} {value}")))
}
