//! The GPU picker for hosts on wgpu 30.

#[allow(clippy::duplicate_mod)]
#[path = "gpu/device/mod.rs"]
mod device;

pub use ::wgpu30 as wgpu;
pub use device::*;

/// What differs between the majors.
struct Major;

impl Major {
    /// Whether it can read an internal error from a browser without a panic.
    const READS_INTERNAL_ERRORS: bool = false;

    /// `None` if the device is lost.
    fn read_mapped(slice: wgpu::BufferSlice<'_>, _: impl Fn() -> bool) -> Option<wgpu::BufferView> {
        slice.get_mapped_range().ok()
    }

    fn write_mapped(slice: wgpu::BufferSlice<'_>, _: impl Fn() -> bool) -> Option<wgpu::BufferViewMut> {
        slice.get_mapped_range_mut().ok()
    }
}
