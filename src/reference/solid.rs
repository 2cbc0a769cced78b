//! Rectangles of a mask's cells, of which a ball touches those that hold a solid point.

use glam::{DVec2, DVec3};

use super::clip::{Corner, HalfSpace, Polygon};
use super::surface;
use crate::scene::{Mask, Sampling, Wrap};

/// In cells: the widest sliver that is put down to the rounding of UVs, and how far a cut stays within one.
const MOST_SLIVER: f64 = 1.0 / 256.0;
const INSET: f64 = 1e-7;

/// Some of the cells under a triangle. All places count in cells.
#[derive(Clone, Copy)]
pub(super) struct Cells<'m> {
    mask: &'m Mask,
    corners: [DVec2; 3],
    /// The corners of all the triangle's cells, and of these.
    all: [DVec2; 2],
    own: [DVec2; 2],
}

impl<'m> Cells<'m> {
    /// `None` if they lie too far out to be told apart.
    pub fn under(mask: &'m Mask, uvs: [DVec2; 3]) -> Option<Self> {
        let corners @ [a, b, c] = uvs.map(|uv| (surface::in_texels(mask, uv) - origin(mask)) * per_texel(mask));
        let (min, max) = (a.min(b).min(c), a.max(b).max(c));
        let rounding = 4.0 * f64::from(f32::EPSILON) * min.abs().max(max.abs());
        let sliver = rounding.min(DVec2::splat(MOST_SLIVER)).min((max - min) / 1024.0);
        let all = [(min + sliver).floor(), (max - sliver).floor() + 1.0];
        let is_near = corners.iter().all(|corner| corner.is_finite() && corner.abs().max_element() <= 1e15);
        is_near.then_some(Self { mask, corners, all, own: all })
    }

    fn place_of(&self, spot: DVec3) -> DVec2 {
        self.corners[0] * spot.x + self.corners[1] * spot.y + self.corners[2] * spot.z
    }

    pub fn one_at(&self, spot: DVec3) -> Self {
        let min = self.place_of(spot).floor().clamp(self.own[0], self.own[1] - 1.0);
        Self { own: [min, min + 1.0], ..*self }
    }

    pub fn halves(&self) -> [Self; 2] {
        let ([min, max], mut halves) = (self.own, [*self; 2]);
        let axis = (max - min).max_position();
        let middle = min[axis].midpoint(max[axis]).floor();
        (halves[0].own[1][axis], halves[1].own[0][axis]) = (middle, middle);
        halves
    }

    /// Alpha is even in a texel, or else linear along each axis from one centre to the next. So it is greatest at a centre,
    /// at a corner, or where a row or a column of centres meets a side.
    pub fn has_solid(&self) -> bool {
        let [min, max] = self.own.map(|corner| corner / per_texel(self.mask) + origin(self.mask));
        let places = |axis: usize| {
            let (size, ends) = (f64::from(self.mask.size[axis]), [min[axis], max[axis]]);
            let start = if self.mask.wrap[axis] == Wrap::ClampToEdge { ends[0].max(-1.0) } else { ends[0] };
            // Twice the image holds all that there is.
            let centres = (0..=2 * size as u64).map(move |step| start.round() + 0.5 + step as f64);
            let within = centres.take_while(move |&centre| centre < ends[1]);
            let inset = if self.mask.sampling == Sampling::Nearest { 0.5 } else { 0.0 };
            within.chain([ends[0] + inset, ends[1] - inset])
        };
        places(1).any(|y| places(0).any(|x| surface::is_solid_at_texel(self.mask, DVec2::new(x, y))))
    }

    /// What they hold of a polygon on the triangle.
    pub fn cut(&self, spots: &[DVec3]) -> Vec<DVec3> {
        let mut sides = Vec::new();
        for (end, inward) in [1.0, -1.0].into_iter().enumerate() {
            for axis in (0..2).filter(|&axis| self.own[end][axis] != self.all[end][axis]) {
                let side = (DVec3::AXES[axis] * inward).extend(-inward * self.own[end][axis] - INSET);
                sides.push(HalfSpace::new(side));
            }
        }
        let corners = spots.iter().map(|&spot| Corner { position: self.place_of(spot).extend(0.0), spot }).collect();
        Polygon { corners, error: 0.0 }.cut(&sides).corners.iter().map(|corner| corner.spot).collect()
    }
}

fn per_texel(mask: &Mask) -> DVec2 {
    mask.cells_a_texel().map(f64::from).into()
}

/// Where the cells start, in texels.
fn origin(mask: &Mask) -> f64 {
    if mask.sampling == Sampling::Linear { 0.5 } else { 0.0 }
}
