//! Requests from when they are made until they are answered. Nothing here knows of buffers.

mod hover;
mod queue;
mod request;
mod retry;
mod shards;
mod ticket;

pub(crate) use hover::Hovers;
pub(crate) use queue::{Admitted, Ended, RequestQueue, deliver};
pub(crate) use request::{Request, request};
pub use ticket::Ticket;
