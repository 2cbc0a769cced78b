//! Splits a polygon of n corners into n - 2 triangles of the same winding.
//!
//! No corner is left out, even where it lies on a straight side: a neighbouring face may use it, and a crack would
//! open. The fixed count also keeps triangle indices predictable from the file.

mod ears;
mod tree;

use glam::DVec3;

use self::tree::Point;
use super::bounds::Bounds;
use super::error::Result;
use super::limits::{Budget, try_collect};

const GRID_BITS: f64 = 29.0;

pub struct Splitter {
    budget: Budget,
}

impl Splitter {
    pub fn new() -> Self {
        Self { budget: Budget::for_splitting() }
    }

    pub fn split(&mut self, corners: &[u32], vertices: &[DVec3], triangles: &mut Vec<[u32; 3]>) -> Result<()> {
        let offset = |corner: &u32| vertices[*corner as usize] - vertices[corners[0] as usize];
        let fan = || corners[1..].windows(2);
        let fan_normals = || fan().map(|side| offset(&side[0]).cross(offset(&side[1])));
        let normal: DVec3 = fan_normals().sum();

        // Most programs draw a fan, and it covers the polygon exactly unless one of its triangles faces backwards.
        if !normal.is_finite() || !fan_normals().any(|own| own.dot(normal) < 0.0) {
            triangles.extend(fan().map(|side| [corners[0], side[0], side[1]]));
        } else if let [a, b, c, d] = *corners {
            triangles.extend([[a, b, d], [b, c, d]]);
        } else {
            self.budget.allow_for_polygon(corners.len());
            let points = flatten(corners.iter().map(offset), normal)?;
            ears::clip(&points, &mut self.budget, |ear| triangles.push(ear.map(|corner| corners[corner])))?;
        }
        Ok(())
    }
}

/// Looks along the axis nearest to the normal, from the side where the polygon runs counter-clockwise.
fn flatten(offsets: impl ExactSizeIterator<Item = DVec3> + Clone, normal: DVec3) -> Result<Vec<Point>> {
    let axis = normal.abs().max_position();
    let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
    let axes = if normal[axis] > 0.0 { [next, last] } else { [last, next] };
    let bounds = Bounds::of(offsets.clone());
    let scale = (GRID_BITS - (bounds.max - bounds.min).max_element().log2().ceil()).exp2();
    let reach = GRID_BITS.exp2();
    try_collect(offsets.map(|offset| axes.map(|axis| (offset[axis] * scale).round().clamp(-reach, reach) as i32)))
}
