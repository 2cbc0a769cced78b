//! The exact meaning of each query, in f64, written once.
//!
//! The CPU and GPU pickers only cull, in f32, and always err towards keeping. What they keep is decided here, which is
//! why they give the same answers to the last bit.

mod around;
mod candidate;
mod collect;
mod creases;
mod culler;
mod frustum;
mod occlusion;
mod offer;
mod ray;
mod region;
mod tally;

pub(crate) use around::{Choice, Cone};
pub(crate) use candidate::{Candidate, Placed};
pub(crate) use collect::{AllSoFar, AnySoFar, Collector, NearestSoFar};
pub(crate) use culler::{Culler, lanes};
pub(crate) use ray::RayRule;
pub(crate) use region::{Evidence, Region};
pub(crate) use tally::{Tally, VisibleSet};
#[cfg(gpu)]
pub(crate) use {around::Reach, frustum::Frustum};
