//! The integration tests, as one binary.

mod agreement;
#[cfg(feature = "cli")]
mod bench;
mod camera;
mod cases;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "import")]
mod import;
#[cfg(all(feature = "wgpu-31", feature = "headless"))]
mod limits;
mod queries;
mod scene;
mod support;
mod watertight;
mod work;
