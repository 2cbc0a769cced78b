//! Queries along a ray.

use std::collections::HashSet;

use glam::{DVec3, DVec4};

use super::crossing::through_triangle;
use super::ties::{self, Found};
use super::{ROUNDING, Subject, sphere};
use crate::hit::{Hit, Hits};
use crate::math::Ray;
use crate::query::{AllHits, Filter};
use crate::scene::Kind;

/// The distances that count, and how they are measured.
pub(super) struct Limits<'a> {
    filter: &'a Filter,
    /// A ray to measure along, in place of the one that is cast.
    along: Option<Ray>,
}

impl<'a> Limits<'a> {
    pub fn of(filter: &'a Filter) -> Self {
        Self { filter, along: None }
    }

    pub fn along(ray: Ray, filter: &'a Filter) -> Self {
        Self { along: Some(ray), ..Self::of(filter) }
    }

    pub fn keep(&self, hit: &Hit, slack: f64) -> bool {
        let (distance, slack) = self.along.map_or((hit.distance, slack), |ray| {
            let distance = (DVec3::from(hit.position) - ray.origin).dot(ray.direction);
            (distance, slack + ROUNDING * ray.origin.length())
        });
        let within = |margin: f64, is_open| if is_open { margin > slack } else { margin >= -slack };
        let Filter { min_distance, max_distance, min_is_open, max_is_open, .. } = *self.filter;
        // Measured along another ray, what lies just beyond the near plane may have a negative distance.
        (!has_least_distance(self.filter) || within(distance - min_distance, min_is_open))
            && within(max_distance - distance, max_is_open)
    }
}

pub(super) fn has_least_distance(filter: &Filter) -> bool {
    if filter.min_is_open { filter.min_distance >= 0.0 } else { filter.min_distance > 0.0 }
}

pub(super) fn nearest(subjects: &[Subject], ray: Ray, limits: &Limits) -> Option<Hit> {
    ties::in_draw_order(cast(subjects, ray, limits)).first().map(|found| found.hit)
}

pub(super) fn all_hits(subjects: &[Subject], query: &AllHits) -> Hits {
    let (mut kept, mut targets) = (Vec::<Found>::new(), HashSet::new());
    for found in cast(subjects, query.ray, &Limits::of(&query.filter)) {
        let mut tied = kept.iter().rev().take_while(|other| other.ties_with(&found));
        let is_repeat = found.on_edge && tied.any(|other| other.on_edge && other.hit.target == found.hit.target);
        kept.extend((!is_repeat).then_some(found));
    }
    let mut kept = ties::in_draw_order(kept);
    kept.retain(|found| targets.insert(found.hit.target) || !query.first_per_target);
    Hits { truncated: kept.len() > query.limit, hits: kept.iter().take(query.limit).map(|found| found.hit).collect() }
}

/// Every crossing that counts, nearest first.
pub(super) fn cast<'a>(subjects: impl IntoIterator<Item = &'a Subject<'a>>, ray: Ray, limits: &Limits) -> Vec<Found> {
    let mut all = Vec::new();
    for subject in subjects {
        let counts = |found: &Found| {
            let (hit, slack) = (&found.hit, found.slack + end_slack(ray, found.hit.normal.into()));
            let on_ray = hit.distance > slack && hit.distance - slack <= ray.length;
            on_ray && limits.keep(hit, slack) && survives_sections(subject, found) && subject.shows(hit)
        };
        all.extend(on_line(subject, ray).into_iter().filter(counts));
    }
    ties::sort(&mut all);
    all
}

/// A ray that starts or ends at a hit's position is a few ulps off that surface. This is how far along the ray that
/// puts the crossing.
fn end_slack(ray: Ray, normal: DVec3) -> f64 {
    let ulps = ray.origin.abs() * ROUNDING / 4.0;
    (ulps.dot(normal.abs()) / normal.dot(ray.direction).abs()).min(ulps.element_sum() * 1e6)
}

/// Every crossing of the ray's whole line with one object, in no order.
pub(super) fn on_line(subject: &Subject, ray: Ray) -> Vec<Found> {
    let Ray { origin, direction, .. } = ray;
    let (centre, radius) = subject.ball(origin);
    let mut all = Vec::new();
    if !subject.kind.is_surface() || centre.cross(direction).length() > radius {
        return all;
    }
    for element in subject.elements() {
        let crossings = if subject.kind == Kind::Sphere {
            sphere::crossings(subject, origin, direction).map_or([None, None], |both| both.map(Some))
        } else {
            [through_triangle(subject, &element, ray), None]
        };
        for crossing in crossings.into_iter().flatten() {
            let hit = subject.hit(&element, crossing.spot, direction, crossing.distance);
            let (level, draw_order, play) =
                (subject.object.level(), subject.object.draw_order(), subject.play(&element, &hit, direction));
            all.push(Found { hit, slack: crossing.slack, on_edge: crossing.on_edge, level, draw_order, play });
        }
    }
    all
}

/// The section planes that cut an object, in world space.
pub(super) fn sections(subject: &Subject) -> impl Iterator<Item = DVec4> {
    let sections = subject.filter.sections().iter();
    sections.filter(|section| section.layers.intersects(subject.object.layers)).map(|section| section.plane)
}

fn survives_sections(subject: &Subject, found: &Found) -> bool {
    let point = DVec3::from(found.hit.position).extend(1.0);
    sections(subject).all(|plane| plane.dot(point) >= -(found.slack + ROUNDING * plane.abs().dot(point.abs())))
}
