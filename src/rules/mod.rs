//! The exact meaning of each query, in f64, written once.
//!
//! The CPU and GPU pickers only cull, in f32, and always err towards keeping. What they keep is decided here, which is
//! why they give the same answers to the last bit. The walks that both pickers make on the CPU are here too (`front`,
//! `scan`, `overlap`, `ball_walk`): they cull in the same way, and hand what is left to a rule. Rules that can take long do so at a [`Pace`](crate::pace::Pace).

mod around;
mod attributes;
mod ball;
mod ball_mask;
mod ball_pieces;
mod ball_sphere;
mod ball_walk;
mod candidate;
mod chain;
mod clip;
mod collect;
mod cone;
mod cover;
mod creases;
mod edge_snaps;
mod footprint;
mod front;
mod index_set;
mod neighbours;
mod occlusion;
mod order;
mod overlap;
mod pixel;
mod pixels;
mod ray;
mod region;
mod region_marks;
mod scan;
mod screen_point;
mod selection;
mod sheets;
mod silhouette;
mod tolerance;
mod visible;
mod walls;

#[cfg(gpu)]
pub(crate) use around::Reach;
pub(crate) use around::{Choice, Gathered};
pub(crate) use ball::BallRule;
#[cfg(gpu)]
pub(crate) use ball::{FirstTouch, NANOSECONDS_A_PIECE};
pub(crate) use candidate::{Candidate, Placed, WhichMarks};
pub(crate) use collect::{AllSoFar, AnySoFar, Hiding, NearestSoFar, Unlimited};
pub(crate) use cone::Cone;
pub(crate) use cover::Cover;
pub(crate) use front::Surfaces;
pub(crate) use neighbours::Neighbours;
#[cfg(gpu)]
pub(crate) use neighbours::{Fetched, Need, Tube};
pub(crate) use overlap::OverlapRule;
pub(crate) use pixel::PixelRule;
pub(crate) use pixels::{Picture, Pixels};
pub(crate) use ray::{Collector, RayRule};
pub(crate) use region::{BoxVerdict, Evidence, Region};
pub(crate) use selection::{SelectionBuilder, Selector};
pub(crate) use tolerance::Tolerance;
pub(crate) use visible::VisibleSet;
#[cfg(gpu)]
pub(crate) use walls::NO_WALL;
