//! The exact shapes of a frustum and a ball, and f32 tests of boxes against them that err towards "it may be either".

mod ball;
mod ball_culler;
mod culler;
mod frustum;
mod marks;

pub(crate) use ball::Ball;
pub(crate) use ball_culler::{BallCuller, Reaches};
pub(crate) use culler::{Culler, lanes};
pub(crate) use frustum::Frustum;
pub(crate) use marks::MarkCuller;
