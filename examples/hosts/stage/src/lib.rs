//! An ordinary small renderer, which knows nothing of picking. The viewer and the page both draw with it.

mod batch;
mod color;
mod orbit;
mod overlay;
mod pipelines;
mod renderer;

pub use batch::Batch;
pub use color::{BLUE, Color, GREEN, PURPLE, RED, TEAL, highlighted};
pub use orbit::{Orbit, Sphere};
pub use overlay::Overlay;
pub use pipelines::Material;
pub use renderer::Renderer;
