//! How marks, and the boxes of their anchors, lie to a rectangle or a lasso.

use glam::DVec2;

use super::candidate::{Candidate, Placed};
use super::footprint::Footprint;
use super::region::{BoxVerdict, Evidence, Region};
use super::silhouette::clip;
use crate::bvh::Boxes;
use crate::cull::{Frustum, MarkCuller, lanes};
use crate::math::Containment;
use crate::scene::{Margin, Marks};

impl Region {
    /// An object's marks, if it has any and they count.
    #[inline]
    pub fn marks_of(&self, placed: &Placed<'_>) -> Option<Marks> {
        self.with_marks.then(|| placed.marks()).flatten()
    }

    /// As [`Self::judge_boxes`], for boxes of marks with this margin.
    pub fn judge_mark_boxes(
        &self,
        culler: &MarkCuller,
        node: &Boxes,
        margin: Margin,
    ) -> impl Iterator<Item = BoxVerdict> {
        let (sides, Frustum { min, max, filter, .. }) = (culler.sides(node), &self.frustum);
        lanes(sides.remaining).map(move |lane| {
            let is = |mask: u8| mask >> lane & 1 == 1;
            let overlap = match culler.on_screen(node.get(lane), margin) {
                _ if is(sides.outside) => Containment::Outside,
                Some((centre, half)) if (centre + half).cmplt(*min).any() || (centre - half).cmpgt(*max).any() => {
                    Containment::Outside
                }
                Some((centre, half)) => {
                    let is_inside =
                        is(sides.inside) && (centre - half).cmpgt(*min).all() && (centre + half).cmplt(*max).all();
                    match self.overlap_of_rectangle(centre, half) {
                        Containment::Inside if !is_inside => Containment::Partly,
                        overlap => overlap,
                    }
                }
                None => Containment::Partly,
            };
            let certain = overlap != Containment::Partly && is(sides.uncut) && filter.predicate.is_none();
            BoxVerdict { lane, possible: Evidence::of(overlap), certain }
        })
    }

    pub(super) fn judge_mark(&self, candidate: &Candidate<'_>) -> Evidence {
        let (&Frustum { min, max, .. }, (footprint, is_cut)) = (&self.frustum, Footprint::of(candidate, &self.frustum));
        let (polygons, is_quad_cut) = footprint.map(|footprint| footprint.polygons(&self.frustum)).unwrap_or_default();
        let mut evidence = if is_cut || is_quad_cut { Evidence::SPILLS } else { Evidence::NONE };
        for mut polygon in polygons {
            for (inwards, corner) in [(DVec2::X, min), (DVec2::Y, min), (DVec2::NEG_X, max), (DVec2::NEG_Y, max)] {
                if clip(&mut polygon, |pixel| inwards.dot(pixel - corner)) {
                    evidence |= Evidence::SPILLS;
                }
            }
            if !polygon.is_empty() {
                evidence |=
                    Evidence::of(self.outline.as_ref().map_or(Containment::Inside, |lasso| lasso.overlap(&polygon)));
            }
        }
        evidence
    }
}
