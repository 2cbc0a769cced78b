//! A ball that may move, or a box.

use glam::{DVec3, DVec4};

use crate::math::{Ray, RayFrame};
use crate::query::Section;

/// A ball grows from its origin to its radius, and then moves. The *reach* of a thing is how far it has grown and moved
/// in all when it touches that. A box is a ball of no radius that starts with a size.
#[derive(Clone, Debug)]
pub(crate) struct Ball {
    pub origin: DVec3,
    pub radius: f64,
    /// Unit vectors. A ball moves along the last, and a box has its walls across each. `None` if any frame will do.
    pub axes: Option<[DVec3; 3]>,
    /// How far it moves.
    pub length: f64,
    /// How far it starts from its origin along each axis.
    pub half: DVec3,
    /// Counted from the origin.
    pub sections: Vec<Section>,
}

impl Ball {
    /// No two things are this far apart, and its square is still an f64.
    pub const ENDLESS: f64 = 1e100;

    #[inline]
    pub fn at(origin: DVec3, radius: f64, sections: &[Section]) -> Self {
        let sections = sections.iter().map(|cut| cut.counted_from(origin)).collect();
        Self { origin, radius: radius.min(Self::ENDLESS), axes: None, length: 0.0, half: DVec3::ZERO, sections }
    }

    #[inline]
    pub fn along(ray: &Ray, radius: f64, sections: &[Section]) -> Self {
        let RayFrame { x, y, z } = RayFrame::new(ray.direction);
        Self { axes: Some([x, y, z]), length: ray.length.min(Self::ENDLESS), ..Self::at(ray.origin, radius, sections) }
    }

    #[inline]
    pub fn moves(&self) -> bool {
        self.length > 0.0
    }

    /// Whether it has axes and stays where it is.
    #[inline]
    pub fn is_box(&self) -> bool {
        self.axes.is_some() && !self.moves()
    }

    /// The planes round all that it may touch within a reach, counted from its origin.
    pub fn walls(&self, reach: f64) -> [DVec4; 6] {
        let [x, y, z] = self.axes.unwrap_or(DVec3::AXES);
        let half = self.half + reach.min(self.radius);
        let ahead = if self.moves() { reach } else { half.z };
        [
            x.extend(half.x),
            (-x).extend(half.x),
            y.extend(half.y),
            (-y).extend(half.y),
            z.extend(half.z),
            (-z).extend(ahead),
        ]
    }
}
