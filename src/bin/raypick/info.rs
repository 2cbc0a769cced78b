//! `raypick info`: what a file holds.

use std::path::PathBuf;

use crate::failure::Result;
use crate::output::{Output, grouped, point, rounded};
use crate::view::{Extent, camera_list};
use crate::{json, load, terminal};

/// Count and measure a model
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  raypick info car.glb\n  raypick info scan.ply --json")]
pub struct Args {
    /// A glTF, GLB, OBJ, STL or PLY file [default: a built-in scene]
    file: Option<PathBuf>,
}

pub fn run(args: Args, out: &mut Output) -> Result {
    let model = load::model(args.file.as_deref())?;
    let summary = {
        let _spinner = terminal::spinner("Measuring");
        model.summary()
    };
    let counts = [
        ("objects", summary.objects),
        ("triangles", summary.triangles),
        ("lines", summary.lines),
        ("points", summary.points),
    ];
    if out.json {
        let counted = counts.into_iter().fold(json::Object::new(), |object, (key, count)| object.field(key, count));
        return out.line(counted.field("area", summary.area).field("triangle_bounds", summary.triangle_bounds));
    }

    let mut rows = counts.map(|(key, count)| (key, grouped(count))).to_vec();
    if let Some(bounds) = summary.triangle_bounds {
        let [min, max] = bounds.map(|corner| point(corner, Extent::between(bounds).diagonal()));
        rows.extend([("area", rounded(summary.area, summary.area)), ("bounds", format!("{min} to {max}"))]);
    }
    if !model.cameras.is_empty() {
        rows.push(("cameras", camera_list(&model)));
    }
    rows.into_iter().try_for_each(|(key, value)| out.line(format_args!("{key:<10} {value}")))
}
