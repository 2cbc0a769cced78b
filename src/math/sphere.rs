//! The ray-sphere test, and facets that stand in for a sphere's outline.

use glam::{DVec3, DVec4};

use super::Aabb;

/// The two points of the sphere about the origin that lie on the line where two planes meet.
///
/// Giving the ray as planes needs no inverse transform, so a flattened sphere is hit too.
pub(crate) fn cross(radius: f64, x: DVec4, y: DVec4) -> Option<[DVec3; 2]> {
    let along = x.truncate().cross(y.truncate());
    let closest = (x.truncate() * y.w - y.truncate() * x.w).cross(along) / along.length_squared();
    let half_chord = ((radius - closest.length()) * (radius + closest.length())).sqrt();
    let step = along.normalize() * half_chord;
    step.is_finite().then_some([closest - step, closest + step])
}

/// A patch of a sphere about the origin, counter-clockwise from outside.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Facet {
    pub corners: [DVec3; 3],
    splits_left: u32,
}

impl Facet {
    /// After this many splits a flat facet lies within a millionth of the radius of its patch.
    const SPLITS: u32 = 10;

    pub fn octants(radius: f64) -> [Self; 8] {
        std::array::from_fn(|octant| {
            let axis = |i: usize| DVec3::AXES[i] * if octant >> i & 1 == 0 { radius } else { -radius };
            let corners = if octant.count_ones() % 2 == 0 { [0, 1, 2] } else { [0, 2, 1] }.map(axis);
            Self { corners, splits_left: Self::SPLITS }
        })
    }

    pub fn with_splits(self, splits_left: u32) -> Self {
        Self { splits_left, ..self }
    }

    /// The most that the patch lies off the flat facet.
    pub fn sag(&self) -> f64 {
        let [a, b, c] = self.corners;
        let inset = a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a)) / 3.0;
        inset / (a.length() + (a.length_squared() - inset).sqrt())
    }

    /// Its four quarters, or `None` once it counts as flat.
    pub fn split(&self) -> Option<[Self; 4]> {
        let splits_left = self.splits_left.checked_sub(1)?;
        let [a, b, c] = self.corners;
        let [ab, bc, ca] = [a + b, b + c, c + a].map(|sum| sum.normalize() * a.length());
        Some([[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]].map(|corners| Self { corners, splits_left }))
    }

    /// A box around the curved patch.
    pub fn bounds(&self) -> Aabb {
        let [a, b, c] = self.corners;
        let bulge = a.length() - (b - a).cross(c - a).normalize().dot(a);
        let (min, max) = (a.min(b).min(c), a.max(b).max(c));
        Aabb::enclosing((min + max) * 0.5, (max - min) * 0.5 + bulge)
    }
}
