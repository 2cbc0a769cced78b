//! The GPU picker for hosts on wgpu 29.

#[allow(clippy::duplicate_mod)]
#[path = "gpu/device/mod.rs"]
mod device;

pub use ::wgpu29 as wgpu;
pub use device::*;

/// What differs between the majors.
struct Major;

impl Major {
    /// Whether it can read an internal error from a browser without a panic.
    const READS_INTERNAL_ERRORS: bool = false;

    /// `None` if the device is lost. This major would panic, so it must ask first.
    fn read_mapped(slice: wgpu::BufferSlice<'_>, is_lost: impl Fn() -> bool) -> Option<wgpu::BufferView> {
        (!is_lost()).then(|| slice.get_mapped_range())
    }

    fn write_mapped(slice: wgpu::BufferSlice<'_>, is_lost: impl Fn() -> bool) -> Option<wgpu::BufferViewMut> {
        (!is_lost()).then(|| slice.get_mapped_range_mut())
    }
}
