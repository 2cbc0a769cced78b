//! The box around some finite points.

use glam::{DMat4, DVec3};

#[derive(Clone, Copy)]
pub struct Bounds {
    pub min: DVec3,
    pub max: DVec3,
}

impl Bounds {
    pub fn of(points: impl IntoIterator<Item = DVec3>) -> Self {
        let mut bounds = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };
        bounds.extend(points);
        bounds
    }

    pub fn extend(&mut self, points: impl IntoIterator<Item = DVec3>) {
        points.into_iter().filter(|point| point.is_finite()).for_each(|point| {
            self.min = self.min.min(point);
            self.max = self.max.max(point);
        });
    }

    pub fn contains(&self, point: DVec3) -> bool {
        self.min.cmple(point).all() && point.cmple(self.max).all()
    }

    /// The eight corners under a transform, or none if the box is empty.
    pub fn corners(self, transform: DMat4) -> impl Iterator<Item = DVec3> {
        let corner = move |bits: u8| DVec3::select([1, 2, 4].map(|bit| bits & bit != 0).into(), self.max, self.min);
        (0..if self.is_empty() { 0 } else { 8 }).map(move |bits| transform.transform_point3(corner(bits)))
    }

    pub fn to_arrays(self) -> Option<[[f64; 3]; 2]> {
        (!self.is_empty()).then(|| [self.min.into(), self.max.into()])
    }

    fn is_empty(&self) -> bool {
        self.min.x > self.max.x
    }
}
