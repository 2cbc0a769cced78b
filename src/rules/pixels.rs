//! The pixels at which a region or a tolerance is looked at.

use std::ops::Range;

use glam::DVec2;

use super::candidate::Candidate;
use super::collect::NearestSoFar;
use super::cone::Cone;
use super::footprint::Footprint;
use super::order::CandidateContact;
use super::pixel::PixelRule;
use super::region::Region;
use super::silhouette::{rectangle_around, span_at};
use crate::cull::Frustum;
use crate::math::{Outline, Ray};
use crate::pace::Pace;

/// The steps from the cursor to the rim of a tolerance, unless that would make them less than a pixel.
const TOLERANCE_STEPS: f64 = 64.0;

/// More pixels than rounding moves the side of a footprint.
const SIDE_MARGIN: f64 = 1e-3;

/// A pixel's squared distance from the cursor in 1024ths of a pixel, so that rounding breaks no tie, and then its y and x.
pub(super) type Nearness = (u64, i64, i64);

pub(super) fn nearness_of(offset: DVec2) -> Nearness {
    let offset = offset * 1024.0;
    (offset.length_squared().round() as u64, offset.y.round() as i64, offset.x.round() as i64)
}

/// Keeps what a query needs of the frontmost thing at each pixel, in any order.
pub(crate) trait Picture: Send {
    type Output;

    fn keep(&mut self, rule: &PixelRule<'_>, front: &CandidateContact<'_>);
    fn finish(&mut self) -> Self::Output;
}

/// A grid, numbered row by row, of which only some may count.
#[derive(Clone, Debug)]
pub(crate) struct Pixels {
    pub frustum: Frustum,
    /// The grid counts its steps from here.
    origin: DVec2,
    step: f64,
    first: DVec2,
    columns: usize,
    rows: usize,
    lasso: Option<Outline>,
    /// Only those within a radius of a centre count.
    centre: DVec2,
    radius: f64,
}

impl Pixels {
    /// The centres of a region's pixels.
    pub fn of_region(region: &Region) -> Self {
        Self { lasso: region.outline.clone(), ..Self::new(&region.frustum, DVec2::splat(0.5), 1.0) }
    }

    pub fn of_tolerance(cone: &Cone) -> Self {
        let grid = Self::new(&cone.frustum, cone.cursor.floor() + 0.5, (cone.radius / TOLERANCE_STEPS).max(1.0));
        Self { centre: cone.cursor, radius: cone.radius, ..grid }
    }

    fn new(frustum: &Frustum, origin: DVec2, step: f64) -> Self {
        let first = ((frustum.min - origin) / step).ceil();
        let [columns, rows] =
            (((frustum.max - origin) / step).floor() - first + 1.0).to_array().map(|count| count as usize);
        Self {
            frustum: frustum.clone(),
            origin,
            step,
            first,
            columns,
            rows,
            lasso: None,
            centre: origin,
            radius: f64::INFINITY,
        }
    }

    pub fn count(&self) -> usize {
        self.columns * self.rows
    }

    /// Its steps from the origin.
    fn steps(&self, index: usize) -> DVec2 {
        self.first + DVec2::new((index % self.columns) as f64, (index / self.columns) as f64)
    }

    /// `None` for one that does not count.
    #[inline]
    pub fn get(&self, index: usize) -> Option<DVec2> {
        let pixel = self.origin + self.steps(index) * self.step;
        let is_within = pixel.distance(self.centre) <= self.radius && self.frustum.camera.viewport.contains(pixel);
        (is_within && self.lasso.as_ref().is_none_or(|lasso| lasso.contains(pixel))).then_some(pixel)
    }

    #[inline]
    pub fn ray(&self, index: usize) -> Option<Ray> {
        self.get(index).map(|pixel| self.frustum.camera.ray_through(pixel))
    }

    /// All of them, from the centre outwards.
    pub fn outwards(&self) -> impl Iterator<Item = DVec2> {
        let mut pixels: Vec<DVec2> = (0..self.count()).filter_map(|index| self.get(index)).collect();
        pixels.sort_by_cached_key(|&pixel| nearness_of(pixel - self.centre));
        pixels.into_iter()
    }
}

/// For a picker that finds the candidates of many pixels at once.
#[cfg_attr(not(gpu), allow(dead_code))]
impl Pixels {
    /// The whole rows from one pixel on that hold about so many.
    pub fn rows_from(&self, first: usize, most: usize) -> Range<usize> {
        first..self.count().min(first + most.next_multiple_of(self.columns.max(1)))
    }

    /// The frustum around some rows.
    pub fn frustum_of(&self, rows: &Range<usize>) -> Frustum {
        let [min, max] = [rows.start, rows.end - 1].map(|index| self.origin + self.steps(index) * self.step);
        self.frustum.between(min - SIDE_MARGIN, max + SIDE_MARGIN)
    }

    /// Shows a picture what is in front in some rows. Each surface comes with its pixel's place among them.
    pub async fn paint<'s>(
        &self,
        rows: Range<usize>,
        (surfaces, marks): (impl Iterator<Item = (usize, Candidate<'s>)>, impl Iterator<Item = Candidate<'s>>),
        picture: &mut impl Picture,
        pace: &Pace,
    ) {
        let mut fronts = Vec::with_capacity(rows.len());
        for index in rows.clone() {
            fronts.push(self.get(index).map(|pixel| (PixelRule::new(&self.frustum, pixel), NearestSoFar::default())));
            pace.spend(60).await;
        }
        for (place, surface) in surfaces {
            fronts[place].iter_mut().for_each(|(rule, front)| rule.test(&surface, front));
            pace.spend(100).await;
        }
        for mark in marks {
            let (Some(footprint), _) = Footprint::of(&mark, &self.frustum) else { continue };
            let hull = footprint.hull(&self.frustum);
            let [top, bottom] = rectangle_around(&hull).map(|corner| corner.y);
            let crossed = self.between([top - SIDE_MARGIN, bottom + SIDE_MARGIN], 1);
            for row in crossed.start.max(rows.start / self.columns)..crossed.end.min(rows.end / self.columns) {
                let y = self.origin.y + (self.first.y + row as f64) * self.step;
                let (columns, first) =
                    (self.between(span_at(&hull, y, SIDE_MARGIN), 0), row * self.columns - rows.start);
                for (rule, front) in fronts[first..][columns.clone()].iter_mut().flatten() {
                    rule.test_footprint(&mark, &footprint, front);
                }
                pace.spend(20 + 30 * columns.len()).await;
            }
            pace.spend(200).await;
        }
        for (rule, front) in fronts.iter().flatten() {
            front.first(&rule.surfaces).into_iter().for_each(|front| picture.keep(rule, front));
            pace.spend(60).await;
        }
    }

    /// The columns, or the rows, between two coordinates.
    fn between(&self, ends: [f64; 2], axis: usize) -> Range<usize> {
        let ([least, most], count) =
            (ends.map(|end| (end - self.origin[axis]) / self.step - self.first[axis]), [self.columns, self.rows][axis]);
        let end = ((most.floor() + 1.0) as usize).min(count);
        (least.ceil() as usize).min(end)..end
    }
}
