//! The exact meaning of each query, in f64, written once.
//!
//! The CPU and GPU pickers only cull, in f32, and always err towards keeping. What they keep is decided here, which is
//! why they give the same answers to the last bit. Where a rule must search a sphere or a region's boxes, it culls
//! in the same way.

mod around;
mod candidate;
mod clip;
mod closest;
mod collect;
mod cone;
mod creases;
mod occlusion;
mod ray;
mod region;
mod selection;

pub(crate) use around::Choice;
#[cfg(gpu)]
pub(crate) use around::Reach;
pub(crate) use candidate::{Candidate, Placed};
pub(crate) use collect::{AllSoFar, AnySoFar, NearestSoFar};
pub(crate) use cone::Cone;
pub(crate) use ray::{Collector, RayRule};
pub(crate) use region::{Evidence, Region};
pub(crate) use selection::{SelectionBuilder, VisibleSet};
