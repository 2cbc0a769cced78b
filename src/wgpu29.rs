//! The GPU picker for hosts on wgpu 29.

#[allow(clippy::duplicate_mod)]
#[path = "gpu/device/mod.rs"]
mod device;

pub use ::wgpu29 as wgpu;
pub use device::*;

/// The views of a mapped buffer, or `None` if its device is lost. This major would panic, so it must ask first.
struct Mapped;

impl Mapped {
    fn read(slice: wgpu::BufferSlice<'_>, is_lost: impl Fn() -> bool) -> Option<wgpu::BufferView> {
        (!is_lost()).then(|| slice.get_mapped_range())
    }

    fn write(slice: wgpu::BufferSlice<'_>, is_lost: impl Fn() -> bool) -> Option<wgpu::BufferViewMut> {
        (!is_lost()).then(|| slice.get_mapped_range_mut())
    }
}
