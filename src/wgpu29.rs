//! The GPU picker for hosts on wgpu 29.

#[allow(clippy::duplicate_mod)]
#[path = "gpu/device/mod.rs"]
mod device;

pub use ::wgpu29 as wgpu;
pub use device::*;

/// This major panics on reading a mapping whose device has since been lost. A write fails softly, so one to the unused
/// first word of the frame finds that out.
fn read_mapped(mapped: wgpu::BufferSlice<'_>, queue: &wgpu::Queue, frame: &wgpu::Buffer) -> Option<wgpu::BufferView> {
    queue.write_buffer_with(frame, 0, wgpu::BufferSize::new(4)?)?.copy_from_slice(&[0; 4]);
    Some(mapped.get_mapped_range())
}
