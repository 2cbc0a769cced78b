//! The pickers and ray casters that are measured.

mod contestant;
mod device;
mod empty;
mod gpu;
mod hosted;
mod id_buffer;
mod loaded;
mod picker;
mod plain_dots;
mod plain_loop;

use self::empty::Empty;
use self::gpu::Gpu;
use self::id_buffer::IdBuffer;
use super::task::Task::*;
use super::workload::{Residence, Workload};
use crate::wgpu31::wgpu;
use crate::{GpuOptions, Strategy};

pub use contestant::{Clocks, Contestant, Entry};
pub use device::Adapter;
pub use picker::Picker;

/// Beyond this, one flat pick takes seconds on a software adapter, and may trip a real one's watchdog.
const MOST_FLAT_TRIANGLES: u64 = 20_000_000;

/// The contestants that need an adapter.
pub const ON_GPU: [&str; 4] = ["gpu", "gpu-flat", "id-buffer", "empty"];

/// The contestants that use the GPU, if there is one, and then those that do not.
pub fn ours(adapter: Option<&Adapter>) -> Vec<Entry> {
    let cpu_tasks = &[
        Pick, PickInside, PickCold, Batch, Radius, Snap, Drawn, Select, Closest, Overlap, Sweep, Build, Memory,
        MoveFew, MoveAll, Dab, Refit,
    ];
    let loop_tasks = &[Pick, PickInside, PickCold, Memory, MoveFew, MoveAll, Refit];
    let mut entries = adapter.map(on_gpu).unwrap_or_default();
    entries.push(Entry { suits: |_| true, ..Entry::new("cpu", "", cpu_tasks, || Ok(Picker::cpu())) });
    entries.push(Entry::new("loop", "", loop_tasks, || Ok(plain_loop::PlainLoop::default())));
    let dots = Entry::new("loop", "", &[Drawn], || Ok(plain_dots::PlainDots::default()));
    entries.push(Entry { suits: |workload| workload.dots.is_some(), ..dots });
    entries
}

fn on_gpu(adapter: &Adapter) -> Vec<Entry> {
    let entry = |name, setting, tasks, suits, options: GpuOptions| {
        let adapter = adapter.clone();
        let make = move || Ok(Picker::Gpu(Box::new(Gpu::new(&adapter, options.clone())?)));
        Entry { suits, ..Entry::new(name, setting, tasks, make) }
    };
    let any: fn(&Workload) -> bool = |_| true;
    let small: fn(&Workload) -> bool = |workload| {
        workload.is_plain() && workload.residence == Residence::Uploaded && workload.primitives() <= MOST_FLAT_TRIANGLES
    };
    let tree = GpuOptions::new().lazy_pipelines(true);
    let flat = tree.clone().strategy(Strategy::Flat);
    let tasks = &[
        Pick, PickInside, PickCold, HostTime, Batch, Radius, Snap, Drawn, Select, Closest, Overlap, Sweep, Build,
        Memory, MoveFew, MoveAll, Dab, Refit,
    ];

    let mut entries = vec![entry("gpu", "", tasks, any, tree.clone())];
    entries.push(entry("gpu-flat", "", &[Pick, HostTime], small, flat.clone()));
    // Timestamps cost time of their own, so they get their own pickers.
    if adapter.device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
        entries.push(entry("gpu", "timestamps", &[GpuTime], any, tree.timestamps(true)));
        entries.push(entry("gpu-flat", "timestamps", &[GpuTime], small, flat.timestamps(true)));
    }
    let (host, tasks) = (adapter.clone(), &[Pick, PickInside, PickCold, HostTime]);
    let id_buffer = Entry::new("id-buffer", "", tasks, move || Ok(IdBuffer::new(&host)));
    entries.push(Entry { suits: id_buffer::suits, ..id_buffer });
    let adapter = adapter.clone();
    let empty = Entry::new("empty", "", &[Pick, PickCold, HostTime], move || Ok(Empty::new(&adapter)));
    entries.push(Entry { answers: false, suits: |workload| workload.trial_of(Pick) == Pick, ..empty });
    entries
}
