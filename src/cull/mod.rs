//! The exact planes of a frustum, and an f32 test of boxes against them that errs towards "it may be either".

mod culler;
mod frustum;
mod marks;

pub(crate) use culler::{Culler, lanes};
pub(crate) use frustum::Frustum;
pub(crate) use marks::MarkCuller;
