//! `raypick bench`, with Embree, obvhs and parry as further contestants. `scripts/bench-peers` builds and runs it.

mod embree;
mod instance;
mod obvhs;
mod parry;
mod parry_balls;
mod targets;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use raypick::bench;

/// Measures raypick beside Embree, obvhs and parry, on every built-in scene unless some are chosen
#[derive(Parser)]
#[command(name = "bench-peers", bin_name = "scripts/bench-peers")]
struct Command {
    #[command(flatten)]
    args: bench::Args,

    /// Print a line of JSON for each scene, task and contestant
    #[arg(long)]
    json: bool,
}

fn run(Command { args, json }: Command) -> bench::Result<()> {
    let peers = [embree::entries(), obvhs::entries(), parry::entries()].into_iter().flatten().collect();
    let report = targets::report(&bench::run(peers, &args, json)?);
    // With --json, standard output holds rows and nothing else.
    Ok(if json { io::stderr().write_all(report.as_bytes()) } else { io::stdout().write_all(report.as_bytes()) }?)
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("bench-peers: {error}");
            ExitCode::FAILURE
        }
    }
}
