//! The `raypick` command. `docs/cli.md` is its manual.

mod adapters;
mod backend;
mod closest;
mod failure;
mod image;
mod info;
mod load;
mod output;
mod overlap;
mod pick;
mod rays;
mod report;
mod select;
mod session;
mod setup;
mod terminal;
mod values;
mod verify;
mod view;

use std::error::Error;
use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use raypick::bench;

use crate::failure::{Failure, Result};
use crate::output::Output;

const EXAMPLES: &str = "\
Examples:
  raypick                                    Pick the centre of a built-in scene
  raypick pick car.glb --image pick.png      Pick the centre of a model, and draw it
  raypick pick part.stl --pixel 400,300      Pick under a cursor
  raypick select car.glb --rect 0,0,640,720  List the objects in the left half of the view
  raypick pick --help                        More flags and examples

Exit codes: 0 answered, hit or miss; 1 failed; 2 wrong arguments.";

/// Says what is under a cursor, or along a ray, in a glTF, GLB, OBJ, STL or PLY model
#[derive(Parser)]
#[command(name = "raypick", bin_name = "raypick", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print one line of JSON for each answer
    #[arg(long, global = true, help_heading = "Output")]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    Pick(pick::Args),
    Select(select::Args),
    Closest(closest::Args),
    Overlap(Box<overlap::Args>),
    Info(info::Args),
    Bench(bench::Args),
    Verify(verify::Args),
    Adapters(adapters::Args),
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let mut out = Output::new(cli.json);
    let outcome = run(cli.command, &mut out);
    outcome.and(out.flush()).map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn run(command: Option<Command>, out: &mut Output) -> Result {
    match command {
        None => pick::run(pick::Args::parse_from(["pick"]), out),
        Some(Command::Pick(args)) => pick::run(args, out),
        Some(Command::Select(args)) => select::run(args, out),
        Some(Command::Closest(args)) => closest::run(args, out),
        Some(Command::Overlap(args)) => overlap::run(*args, out),
        Some(Command::Info(args)) => info::run(args, out),
        Some(Command::Bench(args)) => bench::run(Vec::new(), &args, out.json).map(drop).map_err(bench_failure),
        Some(Command::Verify(args)) => verify::run(args, out),
        Some(Command::Adapters(args)) => adapters::run(args, out),
    }
}

/// The benchmark is a module of the library, so it knows nothing of [`Failure`].
fn bench_failure(error: Box<dyn Error + Send + Sync>) -> Failure {
    match error.downcast_ref().map(io::Error::kind) {
        Some(io::ErrorKind::BrokenPipe) => Failure::ClosedPipe,
        _ => Failure::Failed(error.to_string()),
    }
}
