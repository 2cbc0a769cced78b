//! The back end in a whole Bevy app with pipelined rendering, driven by window events.

mod agreement;
mod casts;
mod changes;
mod devices;
mod disabled;
mod failures;
mod filters;
mod looks;
mod poses;
mod presses;
mod renderer;
mod shapes;
mod stage;
mod threads;
mod views;
