//! Where a ball first touches a sphere, which a transform may stretch, shear or flatten, and sections may cut.

use std::collections::BinaryHeap;

use glam::{DMat3, DVec3};

use super::ball::{BallRule, Doubt, Lead, Touch};
use super::candidate::Candidate;
use super::clip::Polygon;
use crate::math::sphere::Facet;
use crate::math::touch::half_chord;
use crate::math::{plane_at, triangle};

/// After so many splits a facet is under a millionth of the radius wide.
const SPLITS: u32 = 22;

/// Where much of a sphere is about as near, as from its centre, the search takes the best lead after so many facets.
/// By then none is off by more than a thousandth of the radius.
const MOST_FACETS: usize = 4096;

impl BallRule {
    pub(super) fn touch_sphere(&self, sphere: &Candidate<'_>, doubt: Doubt, horizon: f64) -> Option<Touch> {
        let transform = &sphere.placed.transform;
        let linear = transform.linear.as_dmat3();
        if let Some(scale) = even_scale(linear) {
            let centre = transform.translation - self.ball.origin;
            let touch = self.touch_round(centre, scale * sphere.radius(), doubt)?;
            let spot = (linear.transpose() * touch.spot).normalize() * sphere.radius();
            if self.cuts(sphere).all(|plane| plane_at(plane, centre + linear * spot) >= -doubt.error) {
                return Some(Touch { spot, ..touch });
            }
        }
        let touch = self.search_facets(sphere, doubt, horizon)?;
        // The two sides of a flattened sphere coincide, and the ball touches the one that faces it.
        let other_side = lost_axis(linear).filter(|_| !self.is_front(sphere, &touch, doubt));
        Some(other_side.map_or(touch, |axis| Touch { spot: touch.spot.reflect(axis), ..touch }))
    }

    /// For a whole sphere in the world. The spot is the direction from its centre.
    fn touch_round(&self, centre: DVec3, radius: f64, doubt: Doubt) -> Option<Touch> {
        let (height, outward) = (centre.length() - radius, (-centre).normalize_or(DVec3::X));
        if height.abs() <= self.radius() + doubt.slack {
            let (reach, offset) = (height.abs(), centre + outward * radius);
            return Some(Touch { reach, travel: 0.0, tolerance: doubt.error, spot: outward, offset });
        }
        let [.., ahead] = self.ball.axes.filter(|_| self.ball.moves())?;
        // The ball's centre stops on a larger sphere or, from inside, on a smaller one.
        let (stop, aside) = (radius + self.ball.radius.copysign(height), centre.cross(ahead).length());
        (height < 0.0 || (aside <= stop + doubt.error && centre.dot(ahead) > 0.0)).then_some(())?;
        let chord = half_chord(stop, aside);
        let travel = centre.dot(ahead) - chord.copysign(height);
        let outward = (ahead * travel - centre).normalize_or(ahead);
        let tolerance = doubt.error * (stop / chord).min(triangle::MOST_TOLERANCE);
        self.moved(travel, tolerance, outward, centre + outward * radius)
    }

    /// Splits the facet that may be touched first, until one counts as flat.
    fn search_facets(&self, sphere: &Candidate<'_>, doubt: Doubt, horizon: f64) -> Option<Touch> {
        let linear = sphere.placed.transform.linear.as_dmat3();
        let gram = (linear.transpose() * linear).abs();
        let stretch = (gram * DVec3::ONE).max_element().sqrt();
        let lead = |facet: Facet| {
            let polygon = Polygon::new(self.ball.origin, &sphere.placed, facet.corners, 3);
            let touch = self.first_on(sphere, polygon, stretch * facet.sag(), doubt)?;
            (touch.reach - touch.tolerance <= horizon).then_some(Lead(touch, facet))
        };
        let octants = Facet::octants(sphere.radius()).map(|facet| facet.with_splits(SPLITS));
        let (mut leads, mut dive): (BinaryHeap<Lead<Facet>>, _) =
            (octants.into_iter().filter_map(lead).collect(), Vec::new());
        let mut opened = 0;
        while let Some(Lead(touch, facet)) = dive.pop().or_else(|| leads.pop()) {
            let Some(quarters) = facet.split() else {
                let ([a, b, c], weights) = (facet.corners, touch.spot);
                let spot = (a * weights.x + b * weights.y + c * weights.z).normalize() * sphere.radius();
                return Some(Touch { spot, tolerance: touch.tolerance + stretch * facet.sag(), ..touch });
            };
            opened += 1;
            if opened < MOST_FACETS {
                leads.extend(quarters.into_iter().filter_map(lead));
            } else if opened < 4 * MOST_FACETS {
                let first = dive.len();
                dive.extend(quarters.into_iter().filter_map(lead));
                dive[first..].sort_unstable();
            } else {
                // Only a ball that misses all round by less than a facet's sag gets this far.
                return None;
            }
        }
        None
    }
}

/// The scale of a transform that keeps a sphere round, to within the rounding of its f32 numbers.
fn even_scale(linear: DMat3) -> Option<f64> {
    let gram = linear.transpose() * linear;
    let square = gram.diagonal().element_sum() / 3.0;
    gram.abs_diff_eq(DMat3::IDENTITY * square, 4e-7 * square).then(|| square.sqrt())
}

/// The local direction that a transform flattens away, if there is one.
fn lost_axis(linear: DMat3) -> Option<DVec3> {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = linear.transpose();
    let axis = [x.cross(y), y.cross(z), z.cross(x)].into_iter().max_by(|a, b| a.length().total_cmp(&b.length()))?;
    axis.try_normalize().filter(|&axis| (linear * axis).length() <= 1e-6 * (linear.abs() * DVec3::ONE).length())
}
