//! The queries and the answers that a picture shows.

use std::collections::BTreeSet;

use glam::{DVec2, DVec3};
use raypick::Hit;

/// More dots than this would only hide the scene.
const MOST_DOTS: usize = 10_000;

#[derive(Default)]
pub struct Annotations {
    pub cursors: Vec<DVec2>,
    pub radius: Option<f64>,
    /// The corners of a rectangle or a lasso.
    pub region: Vec<DVec2>,
    /// The objects to highlight.
    pub objects: BTreeSet<u64>,
    pub positions: Vec<DVec3>,
}

impl Annotations {
    pub fn add(&mut self, hit: &Hit) {
        self.objects.insert(hit.tag);
        if self.positions.len() < MOST_DOTS {
            self.positions.push(hit.position.into());
        }
    }
}
