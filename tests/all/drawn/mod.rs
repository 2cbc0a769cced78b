//! Picking what is drawn: attributes, cut-outs, displacement and draw order.

mod attributes;
mod balls;
mod cutouts;
mod displacement;
#[cfg(all(feature = "wgpu-31", feature = "headless"))]
pub mod id_buffer;
mod order;
#[cfg(all(feature = "wgpu-31", feature = "headless"))]
pub mod rasterised;

use raypick::{Mask, Mesh, MeshBuilder, Sampling, Wrap};

use crate::support::shapes::Triangles;

/// The square [-1, 1]², with u from left to right and v from top to bottom.
fn textured_square() -> MeshBuilder {
    let square = Triangles::square();
    square.builder().uvs(square.positions.iter().map(|at| [(at.x + 1.0) / 2.0, (1.0 - at.y) / 2.0]))
}

/// Clear on its left half.
fn right_half() -> Mask {
    Mask::new(2, 1, [0, 255]).unwrap().sampling(Sampling::Nearest).wrap(Wrap::ClampToEdge, Wrap::ClampToEdge)
}

fn half_square() -> Mesh {
    textured_square().build().unwrap().with_mask(right_half()).unwrap()
}
