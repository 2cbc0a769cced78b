//! `raypick adapters`: what wgpu finds on this machine.

use raypick::import::printable;
use raypick::wgpu31::HeadlessPicker;
use raypick::wgpu31::wgpu::{AdapterInfo, DeviceType};
use serde::Serialize;

use crate::failure::Result;
use crate::output::Output;
use crate::terminal::notice;

pub const NO_ADAPTER_ADVICE: &str =
    "Check WGPU_BACKEND and WGPU_ADAPTER_NAME, or install a driver (on Debian: mesa-vulkan-drivers and libvulkan1)";

/// List the GPU adapters, and mark the one that picks
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  raypick adapters\n  WGPU_BACKEND=gl raypick adapters --json")]
pub struct Args {}

#[derive(Serialize)]
struct Listing<'a> {
    name: &'a str,
    api: &'a str,
    kind: &'a str,
    driver: String,
    chosen: bool,
}

pub fn run(_: Args, out: &mut Output) -> Result {
    let adapters = HeadlessPicker::adapters();
    if adapters.is_empty() {
        notice(format_args!("there is no GPU adapter. {NO_ADAPTER_ADVICE}"));
        return Ok(());
    }
    let picker = HeadlessPicker::new().inspect_err(|error| notice(error)).ok();
    let chosen = picker.and_then(|picker| adapters.iter().position(|adapter| adapter == picker.adapter_info()));
    adapters.iter().enumerate().try_for_each(|(index, adapter)| {
        let is_chosen = Some(index) == chosen;
        if out.json {
            let (name, api) = (&adapter.name, adapter.backend.to_str());
            out.json_line(&Listing { name, api, kind: kind(adapter), driver: driver(adapter), chosen: is_chosen })
        } else {
            let mark = if is_chosen { '*' } else { ' ' };
            out.line(format_args!("{mark} {}", printable(&describe(adapter))))
        }
    })
}

/// `NAME [vulkan, software, DRIVER]`.
pub fn describe(adapter: &AdapterInfo) -> String {
    let details = [adapter.backend.to_str(), kind(adapter), &driver(adapter)].join(", ");
    format!("{} [{}]", adapter.name, details.trim_end_matches(", "))
}

fn kind(adapter: &AdapterInfo) -> &'static str {
    match adapter.device_type {
        DeviceType::DiscreteGpu => "discrete",
        DeviceType::IntegratedGpu => "integrated",
        DeviceType::VirtualGpu => "virtual",
        DeviceType::Cpu => "software",
        DeviceType::Other => "other",
    }
}

fn driver(adapter: &AdapterInfo) -> String {
    format!("{} {}", adapter.driver, adapter.driver_info).trim().to_owned()
}
