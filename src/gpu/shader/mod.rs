//! What Rust and the shaders agree on, and how each shader is put together.

mod assembly;
pub(crate) mod constants;
pub(crate) mod displacer;
mod generate;
mod kernel;
pub(crate) mod records;
#[cfg(test)]
mod tests;
mod threading;

pub(crate) use kernel::{Build, Kernel, Variant};
pub(crate) use threading::{GROUP_SIZE, Threading};
