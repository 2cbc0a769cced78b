//! The exact meaning of each query, in f64, written once.
//!
//! The CPU and GPU pickers only cull, in f32, and always err towards keeping. What they keep is decided here, which is
//! why they give the same answers to the last bit. Where a rule must search a sphere or a tree, it culls in the same
//! way. Rules that can take long do so at a [`Pace`](crate::pace::Pace).

mod around;
mod attributes;
mod candidate;
mod clip;
mod closest;
mod collect;
mod cone;
mod cover;
mod creases;
mod front;
mod index_set;
mod occlusion;
mod order;
mod ray;
mod region;
mod selection;
mod sheets;
mod sweep;

#[cfg(gpu)]
pub(crate) use around::Reach;
pub(crate) use around::{Choice, Gathered};
pub(crate) use candidate::{Candidate, Placed};
pub(crate) use collect::{AllSoFar, AnySoFar, Hiding, NearestSoFar, Unlimited};
pub(crate) use cone::Cone;
pub(crate) use cover::Cover;
pub(crate) use front::Surfaces;
pub(crate) use ray::{Collector, RayRule};
pub(crate) use region::{Evidence, Region};
pub(crate) use selection::{SelectionBuilder, VisibleSet};
