//! One encode as plain values: what it dispatches and binds, and where its results stand.

mod bindings;
mod commands;
mod limits;
mod track;
mod work_layout;

pub(crate) use bindings::{Bindings, Page, Pool, Window};
pub(crate) use commands::{Commands, Dispatch, Runs};
pub(crate) use limits::Limits;
pub(crate) use track::Track;
pub(crate) use work_layout::{
    CANDIDATE_QUEUE, FixedSizes, INSTANCE_QUEUES, LEAF_QUEUE, MESH_QUEUES, QueueSizes, RECORD_QUEUE, WorkLayout,
};
