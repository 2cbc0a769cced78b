//! The GPU picker for hosts on wgpu 30.

#[allow(clippy::duplicate_mod)]
#[path = "gpu/device/mod.rs"]
mod device;

pub use ::wgpu30 as wgpu;
pub use device::*;

fn read_mapped(mapped: wgpu::BufferSlice<'_>, _: &wgpu::Queue, _: &wgpu::Buffer) -> Option<wgpu::BufferView> {
    mapped.get_mapped_range().ok()
}
