//! A lasso: a closed polygon on the screen, filled by the even-odd rule.

use std::ops::Range;

use glam::DVec2;

/// How a shape lies to a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Containment {
    Outside,
    Partly,
    Inside,
}

/// The edges of a polygon, sorted into horizontal bands so that a test reads only those near it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Outline {
    pub top: f64,
    pub bands_per_pixel: f64,
    /// Where each band's edges start, and where the last band's end.
    pub starts: Vec<u32>,
    /// An edge stands in every band that it comes near.
    pub edges: Vec<[DVec2; 2]>,
}

impl Outline {
    pub fn new(points: &[DVec2]) -> Self {
        let (top, bottom) = points.iter().fold((f64::MAX, f64::MIN), |(lo, hi), p| (lo.min(p.y), hi.max(p.y)));
        let count = (points.len() / 4).clamp(1, 256);
        let bands_per_pixel = count as f64 / (bottom - top).max(1.0);
        let mut bands = vec![Vec::new(); count];
        for (&a, &b) in points.iter().zip(points.iter().cycle().skip(1)) {
            // The margin lets a shader find the band in f32.
            let band = |y: f64, margin: f64| (((y - top) * bands_per_pixel + margin) as usize).min(count - 1);
            for band in &mut bands[band(a.y.min(b.y), -0.01)..=band(a.y.max(b.y), 0.01)] {
                band.push([a, b]);
            }
        }
        let mut starts = vec![0];
        starts.extend(bands.iter().scan(0, |total, band| {
            *total += band.len() as u32;
            Some(*total)
        }));
        Self { top, bands_per_pixel, starts, edges: bands.concat() }
    }

    fn edges_between(&self, y: Range<f64>) -> &[[DVec2; 2]] {
        let band = |y: f64| (((y - self.top) * self.bands_per_pixel) as usize).min(self.starts.len() - 2);
        &self.edges[self.starts[band(y.start)] as usize..self.starts[band(y.end) + 1] as usize]
    }

    pub fn contains(&self, point: DVec2) -> bool {
        let passes_right = |&&[a, b]: &&[DVec2; 2]| {
            (a.y > point.y) != (b.y > point.y) && ((b - a).perp_dot(point - a) > 0.0) == (b.y > a.y)
        };
        self.edges_between(point.y..point.y).iter().filter(passes_right).count() % 2 == 1
    }

    /// How a convex polygon lies to the lasso. It may be as small as a segment or a point.
    pub fn overlap(&self, convex: &[DVec2]) -> Containment {
        let (min, max) = convex.iter().fold((DVec2::MAX, DVec2::MIN), |(lo, hi), &p| (lo.min(p), hi.max(p)));
        let separates = |axis: DVec2, edge: &[DVec2; 2]| {
            let (lo, hi) = convex
                .iter()
                .fold((f64::MAX, f64::MIN), |(lo, hi), p| (lo.min(axis.perp_dot(*p)), hi.max(axis.perp_dot(*p))));
            let [a, b] = edge.map(|p| axis.perp_dot(p));
            a.min(b) > hi || a.max(b) < lo
        };
        let meets = |edge @ &[a, b]: &[DVec2; 2]| {
            let mut sides = convex.iter().zip(convex.iter().cycle().skip(1));
            a.min(b).cmple(max).all()
                && a.max(b).cmpge(min).all()
                && !separates(b - a, edge)
                && !sides.any(|(&p, &q)| separates(q - p, edge))
        };
        if self.edges_between(min.y..max.y).iter().any(meets) {
            Containment::Partly
        } else if self.contains(convex[0]) {
            Containment::Inside
        } else {
            Containment::Outside
        }
    }
}
