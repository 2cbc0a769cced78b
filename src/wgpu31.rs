//! The GPU picker for hosts on wgpu 31.

#[allow(clippy::duplicate_mod)]
#[path = "gpu/device/mod.rs"]
mod device;

pub use ::wgpu31 as wgpu;
pub use device::*;

/// The views of a mapped buffer, or `None` if its device is lost.
struct Mapped;

impl Mapped {
    fn read(slice: wgpu::BufferSlice<'_>, _: impl Fn() -> bool) -> Option<wgpu::BufferView> {
        slice.get_mapped_range().ok()
    }

    fn write(slice: wgpu::BufferSlice<'_>, _: impl Fn() -> bool) -> Option<wgpu::BufferViewMut> {
        slice.get_mapped_range_mut().ok()
    }
}
