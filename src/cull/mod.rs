//! Culls boxes against a volume of planes on the CPU, in f32. It errs towards keeping, and decides nothing.

mod culler;
mod frustum;

pub(crate) use culler::{Culler, lanes};
pub(crate) use frustum::Frustum;
