//! The compute picker. Only `device` touches wgpu; the rest is plain code that is compiled once for all majors.
//!
//! # The life of one query
//!
//! 1. `requests` wraps it in a request, gives the caller a ticket, and keeps it waiting.
//! 2. At the next encode, `plan` has `mirror` bring the GPU's copy of the scene up to date, and admits the requests
//!    that fit. For each, `queries` writes probes. `plan` then lays out the queues, and lists the passes.
//! 3. `device` allocates the buffers, and records the passes of `shader` into the host's encoder.
//! 4. Once the host has submitted it, `completion` has `readback` check and decode what came back. `queries` judges the
//!    records by the exact rules, and the request is answered or waits for another encode.
//!
//! `encode` holds the plain values that these stages hand on. Each module uses only those after it in this order:
//! `device`, `plan`, `completion`, `judging`, `requests`, `queries`, `mirror`, `readback`, `encode`, `shader`.
//!
//! # Glossary
//!
//! The words that all pickers share, such as reach, candidate and slot, are in `docs/architecture.md`.
//!
//! | Word | Means |
//! |---|---|
//! | encode | All that one call of `GpuPicker::encode` records for one track. |
//! | track | The requests that may share queues and a readback: quick ones, batches, or bulk. Balls have a quick and a bulk track apart. |
//! | shard | The share of the scene that a probe looks at, when all its candidates would not fit one binding. |
//! | allowance | The host's time that decoding and judging may take in one frame. |
//! | request | A query that was asked and not yet answered. It may take several encodes. |
//! | probe | What the shaders make of a query: a ray, a batch of rays, a cone, a region or a ball. |
//! | volume | Any probe but a ray: a cone, a region or a ball. |
//! | relay | One dispatch that runs the culling and the testing in a single workgroup. |
//! | lens | A probe, moved into the space of one tree. |
//! | item | A box in a queue, which a probe has still to look into. |
//! | record | What comes back for a candidate, for a box that settles a region, or for a mesh on its border. |
//! | mirror | The CPU's account of the GPU's copy of the scene. An *epoch* is one such copy. |
//! | serial | The number of encodes whose edits a copy has had. A *sequence* number names one encode. |
//! | page | One of our storage buffers. It fits one binding. |
//! | piece | A subtree of a mesh that fits one page. |
//! | group | A tree over some objects that fits one page. Its boxes count from its *anchor*, a point amid them. |
//! | order | The GPU's sorted list of a host mesh's primitives, or of host instances. |
//! | source | The pages and host buffers that must be bound to read a piece. |
//! | upload | The words that the CPU writes for one encode. |
//!
//! `device` is not a module of this one: each wgpu major's file, such as `wgpu31.rs`, includes it.

pub(crate) mod completion;
pub(crate) mod encode;
mod judging;
pub(crate) mod mirror;
mod options;
pub(crate) mod plan;
mod queries;
mod readback;
mod requests;
pub(crate) mod shader;
mod shader_set;
pub(crate) mod stress;

pub use options::{GpuOptions, Reduction, Strategy};
pub use requests::Ticket;
pub use shader_set::Shaders;
pub use stress::Stress;
