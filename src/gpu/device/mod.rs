//! The thin layer that touches wgpu. Each major's file includes it, beside that major's `wgpu` and its `Major`.

mod allocator;
mod buffer_set;
mod displacer;
mod disposal;
mod errors;
#[cfg(all(feature = "headless", not(target_family = "wasm")))]
mod headless;
mod pages;
mod picker;
mod pipelines;
mod reading;

pub use displacer::DisplacerShader;
#[cfg(all(feature = "headless", not(target_family = "wasm")))]
pub use headless::HeadlessPicker;
pub use picker::GpuPicker;
pub use pipelines::Compiler;

use super::{Major, wgpu};
