//! `raypick bench`, with Embree, obvhs and parry as further contestants. `scripts/bench-peers` builds and runs it.

#[path = "../../../src/bin/raypick/bench/mod.rs"]
mod bench;
mod embree;
mod instance;
mod obvhs;
mod parry;

use std::process::ExitCode;

use clap::Parser;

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

fn main() -> ExitCode {
    let Command { args, json } = Command::parse();
    let peers = [embree::entries(), obvhs::entries(), parry::entries()].into_iter().flatten().collect();
    match bench::run_beside(peers, &args, json) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("bench-peers: {error}");
            ExitCode::FAILURE
        }
    }
}
