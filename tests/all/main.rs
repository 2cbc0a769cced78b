//! The integration tests, as one binary.

mod agreement;
#[cfg(feature = "cli")]
mod bench;
mod camera;
mod cases;
#[cfg(feature = "cli")]
mod cli;
mod cliffs;
mod drawn;
#[cfg(all(feature = "wgpu-31", feature = "headless"))]
mod drivers;
#[cfg(all(feature = "wgpu-31", feature = "headless"))]
mod faults;
#[cfg(feature = "import")]
mod import;
#[cfg(all(feature = "wgpu-31", feature = "headless"))]
mod limits;
#[cfg(all(feature = "wgpu-31", feature = "headless"))]
mod live;
#[cfg(all(gpu, feature = "headless"))]
mod majors;
mod marks;
mod queries;
mod range_ends;
mod scene;
mod skins;
#[cfg(feature = "cli")]
mod stalls;
mod support;
mod watertight;
mod work;
