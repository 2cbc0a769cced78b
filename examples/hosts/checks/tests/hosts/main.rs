//! Runs the built hosts and moves a real pointer over them. Start it with `scripts/test-hosts`.
//!
//! What should be picked at a pixel is read from a screenshot, where each kind of object has its own hue. So the
//! rasteriser judges the picker, and the two share nothing but the host's matrices.

mod browser;
mod desktop;
mod garden;
mod host;
mod page;
mod panel;
mod picture;
mod process;
mod viewer;
mod wayland;
