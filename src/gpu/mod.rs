//! The compute picker, as plain code that is compiled once: packing, planning and decoding.
//!
//! Only `device` touches wgpu. It is not a module of this one: the crate root includes it once for each wgpu major.

mod batch;
pub(crate) mod engine;
pub(crate) mod flight;
pub(crate) mod frame;
mod job;
pub(crate) mod kernel;
pub(crate) mod layout;
pub(crate) mod mirror;
mod options;
mod passes;
mod probes;
mod readout;
mod room;
mod task;
pub(crate) mod threading;
mod ticket;
mod watch;
mod wire;

pub use options::{GpuOptions, Reduction, Strategy};
pub use ticket::Ticket;
