//! The thin layer that touches wgpu. The crate root includes it once for each major, beside that major's `wgpu` and
//! its `read_mapped`.

#[cfg(all(feature = "headless", not(target_family = "wasm")))]
mod headless;
mod pages;
mod picker;
mod pipelines;
mod slot;

#[cfg(all(feature = "headless", not(target_family = "wasm")))]
pub use headless::HeadlessPicker;
pub use picker::GpuPicker;

use super::{read_mapped, wgpu};

fn bytes(words: u32) -> u64 {
    4 * u64::from(words)
}

/// Nothing is mapped at creation: on a lost device that would panic, where this fails softly.
fn create_buffer(device: &wgpu::Device, label: &str, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: false })
}

fn create_bind_group(
    device: &wgpu::Device,
    label: &str,
    layout: &wgpu::BindGroupLayout,
    buffers: Vec<wgpu::BufferBinding<'_>>,
) -> wgpu::BindGroup {
    let entry = |(buffer, binding)| wgpu::BindGroupEntry { binding, resource: wgpu::BindingResource::Buffer(buffer) };
    let entries: Vec<_> = buffers.into_iter().zip(0..).map(entry).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: Some(label), layout, entries: &entries })
}
