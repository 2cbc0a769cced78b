//! Points, lines and sprites at their drawn size.

mod drawn;
#[cfg(all(feature = "wgpu-31", feature = "headless"))]
mod host;
#[cfg(all(feature = "wgpu-31", feature = "headless"))]
mod rasterised;
mod regions;
mod upkeep;

use raypick::{Camera, Drawn, Marks, ObjectId, Scene, Size, Topology};

use crate::support::shapes::{add, unindexed};

fn at(camera: &Camera, x: f64, y: f64) -> Drawn {
    Drawn::new(camera, [x, y]).unwrap()
}

fn add_dot(scene: &mut Scene, position: [f32; 3], pixels: f32) -> ObjectId {
    add(scene, unindexed(Topology::Points, &[position]), |object| object.marks(Marks::round(Size::Pixels(pixels))))
}
