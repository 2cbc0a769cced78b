//! Decides what each encode does. It needs no wgpu, so its tests make up what a GPU would send back.

mod admission;
mod passes;
mod planner;
#[cfg(test)]
mod tests;

pub(crate) use planner::{Plan, Planner};
