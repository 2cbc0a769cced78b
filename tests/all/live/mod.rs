//! The GPU picker inside a renderer: scenes that change, geometry that stays in the host's buffers, and hover.

mod attributes;
mod brushes;
mod buffers;
mod counts;
mod edits;
mod formats;
mod hover;
mod memory;
mod model;
mod order;
mod poses;
mod questions;
pub mod renderer;
mod sharing;
mod slab;
mod twins;
