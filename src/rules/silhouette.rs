//! A mark's footprint as convex polygons on the screen.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3};

use super::footprint::{Footprint, Ribbon};
use crate::cull::Frustum;
use crate::math::plane_at;

/// A disc counts as a polygon with so many corners on its rim.
const DISC_CORNERS: u32 = 32;

const SQUARE: [DVec2; 4] = [DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y];

impl Footprint {
    /// The polygons that make it up, and whether the near or the far plane has taken any of them.
    pub fn polygons(&self, frustum: &Frustum) -> (Vec<Vec<DVec2>>, bool) {
        match self {
            Self::Ribbon(ribbon) => (ribbon.polygons(), false),
            Self::Flat { is_round: true, .. } | Self::Upright { is_round: true, .. } => {
                let (polygon, is_cut) =
                    self.image(frustum, rim(DVec2::X, DISC_CORNERS).map(|point| (point + 1.0) / 2.0));
                (vec![polygon], is_cut)
            }
            _ => {
                let (polygon, is_cut) = self.image(frustum, SQUARE.into_iter());
                (vec![polygon], is_cut)
            }
        }
    }

    /// One polygon around all of it.
    pub fn hull(&self, frustum: &Frustum) -> Vec<DVec2> {
        let Self::Ribbon(ribbon @ Ribbon { ends: [a, b], .. }) = self else {
            return self.image(frustum, SQUARE.into_iter()).0;
        };
        let step = ribbon.direction().unwrap_or(DVec2::X) * a.radius.max(b.radius);
        let corners = [
            a.at - step - step.perp(),
            b.at + step - step.perp(),
            b.at + step + step.perp(),
            a.at - step + step.perp(),
        ];
        corners.map(|corner| ribbon.pixels_from_plane * corner).into()
    }

    /// A polygon on a quad, as it is seen.
    fn image(&self, Frustum { camera, bounds, .. }: &Frustum, uvs: impl Iterator<Item = DVec2>) -> (Vec<DVec2>, bool) {
        match *self {
            Self::Flat { pixel_from_uv, .. } => (uvs.map(|uv| pixel_from_uv.transform_point2(uv)).collect(), false),
            Self::Upright { corner, sides: [across, down], .. } => {
                let mut points: Vec<DVec3> = uvs.map(|uv| corner + across * uv.x + down * uv.y).collect();
                let planes = bounds[4..].iter().copied().chain([Frustum::ahead(camera)]);
                let is_cut =
                    planes.fold(false, |is_cut, plane| is_cut | clip(&mut points, |point| plane_at(plane, point)));
                (points.into_iter().map(|point| camera.pixel_of(point)).collect(), is_cut)
            }
            Self::Ribbon(_) => (Vec::new(), false),
        }
    }
}

impl Ribbon {
    fn polygons(&self) -> Vec<Vec<DVec2>> {
        let ([a, b], left) = (self.ends, self.direction().unwrap_or(DVec2::X).perp());
        let body = vec![a.at + left * a.radius, a.at - left * a.radius, b.at - left * b.radius, b.at + left * b.radius];
        let caps = [(a, left), (b, -left)].into_iter().filter(|(end, _)| end.has_cap);
        let caps =
            caps.map(|(end, from)| rim(from, DISC_CORNERS / 2 + 1).map(|point| end.at + point * end.radius).collect());
        let on_screen = |polygon: Vec<DVec2>| polygon.into_iter().map(|point| self.pixels_from_plane * point).collect();
        caps.chain([body]).map(on_screen).collect()
    }
}

/// So many of the unit disc's corners, from one on.
fn rim(first: DVec2, count: u32) -> impl Iterator<Item = DVec2> {
    (0..count).map(move |corner| DVec2::from_angle(TAU * f64::from(corner) / f64::from(DISC_CORNERS)).rotate(first))
}

/// Keeps the part of a convex polygon where a linear height is not negative, and says whether anything was lost.
pub(super) fn clip<P>(polygon: &mut Vec<P>, height: impl Fn(P) -> f64) -> bool
where
    P: Copy + std::ops::Add<Output = P> + std::ops::Sub<Output = P> + std::ops::Mul<f64, Output = P>,
{
    if polygon.iter().all(|&corner| height(corner) >= 0.0) {
        return false;
    }
    let whole = std::mem::take(polygon);
    for (&from, &to) in whole.iter().zip(whole.iter().cycle().skip(1)) {
        let (here, there) = (height(from), height(to));
        polygon.extend((here >= 0.0).then_some(from));
        polygon.extend(((here >= 0.0) != (there >= 0.0)).then(|| from + (to - from) * (here / (here - there))));
    }
    true
}

/// The least and the greatest corner of the rectangle around a polygon.
pub(super) fn rectangle_around(polygon: &[DVec2]) -> [DVec2; 2] {
    polygon.iter().fold([DVec2::MAX, DVec2::MIN], |[min, max], &corner| [min.min(corner), max.max(corner)])
}

/// The least and the greatest x of a convex polygon within a margin of some y.
pub(super) fn span_at(polygon: &[DVec2], y: f64, margin: f64) -> [f64; 2] {
    let sides = polygon.iter().zip(polygon.iter().cycle().skip(1));
    let near = sides.filter(|(a, b)| a.y.min(b.y) <= y + margin && a.y.max(b.y) >= y - margin);
    near.fold([f64::MAX, f64::MIN], |[least, most], (a, b)| {
        let x_at = |y: f64, level: f64| {
            a.x + (b.x - a.x) * if a.y == b.y { level } else { ((y - a.y) / (b.y - a.y)).clamp(0.0, 1.0) }
        };
        let (first, second) = (x_at(y - margin, 0.0), x_at(y + margin, 1.0));
        [least.min(first.min(second) - margin), most.max(first.max(second) + margin)]
    })
}
