//! Rectangle and lasso selection.

use std::collections::{BTreeMap, BTreeSet};

use glam::{DVec2, DVec3};

use super::clip::{self, HalfSpace, Polygon};
use super::drawn::Frame;
use super::marks::Mark;
use super::rays;
use super::subject::Element;
use super::{Subject, lasso};
use crate::hit::{Hit, Selected, Selection};
use crate::id::Target;
use crate::math::Ray;
use crate::parallel;
use crate::query::{Select, SelectMode};
use crate::scene::Kind;

pub(super) fn pick(subjects: &[Subject], query: &Select) -> Selection {
    let camera = &query.camera;
    let Some(frustum) = clip::frustum(camera, query.min, query.max) else { return Selection::default() };
    let direction = camera.near.truncate();
    let ahead = Ray { origin: camera.eye - direction * camera.near.w, direction, length: f64::INFINITY };
    let region = Region { query, frustum, ahead };
    let targets = match query.mode {
        SelectMode::Visible => region.visible(subjects),
        SelectMode::Touching | SelectMode::Inside => subjects.iter().flat_map(|subject| region.of(subject)).collect(),
    };
    Selection { targets }
}

struct Region<'a> {
    query: &'a Select,
    /// Around the rectangle, or the lasso's box.
    frustum: [HalfSpace; 6],
    /// Distances are measured along this.
    ahead: Ray,
}

/// How a primitive lies to the region, once the sections have cut it.
#[derive(Default)]
struct Verdict {
    touches: bool,
    sticks_out: bool,
}

impl Region<'_> {
    fn visible(&self, subjects: &[Subject]) -> Vec<Selected> {
        let Select { camera, min, max, filter, .. } = self.query;
        let first = (min.max(camera.viewport.offset) - 0.5).ceil();
        let last = (max.min(camera.viewport.offset + camera.viewport.size) - 0.5).floor();
        let [columns, rows] = (last - first + 1.0).to_array().map(|count| count as usize);
        let frame = Frame::new(subjects, (camera, filter, self.ahead), |_| self.query.with_marks);
        let rows = parallel::map(rows, 1, |row| {
            let centres = (0..columns).map(|column| first + DVec2::new(column as f64, row as f64) + 0.5);
            let in_lasso = |&centre: &DVec2| self.query.lasso.as_ref().is_none_or(|lasso| lasso::holds(lasso, centre));
            let fronts =
                centres.filter(|&c| camera.viewport.contains(c)).filter(in_lasso).filter_map(|c| frame.front_at(c));
            fronts
                .map(|front| front.hit)
                .map(|hit| ((hit.target, hit.tag, hit.part_tag), hit.primitive.index()))
                .collect::<BTreeSet<_>>()
        });
        let mut seen = BTreeMap::<_, BTreeSet<u32>>::new();
        for (target, primitive) in rows.into_iter().flatten() {
            seen.entry(target).or_default().extend(self.query.with_primitives.then_some(primitive));
        }
        let describe = |((target, tag, part_tag), primitives): (_, BTreeSet<u32>)| Selected {
            target,
            tag,
            part_tag,
            primitives: Vec::from_iter(primitives),
            vertices: Vec::new(),
        };
        seen.into_iter().map(describe).collect()
    }

    /// The targets of one object that touch the region, or that lie inside it.
    fn of(&self, subject: &Subject) -> Vec<Selected> {
        let (camera, has_marks) = (&self.query.camera, self.query.with_marks && subject.marks().is_some());
        if !has_marks && !self.frustum.iter().all(|plane| plane.may_hold(subject, camera)) {
            return Vec::new();
        }
        let sections = clip::sections(subject, camera, self.ahead);
        let (mut touching, mut sticking_out) = (BTreeMap::<Target, Vec<u32>>::new(), BTreeSet::new());
        let passes = |element: &Element| {
            self.query.filter.predicate.is_none() || subject.passes(&self.hit_at_centre(subject, element))
        };
        let verdicts: Vec<(Element, Verdict)> = match has_marks {
            true => {
                Mark::all(subject, camera, self.ahead).map(|mark| (mark.element(), self.judge_mark(&mark))).collect()
            }
            false => subject.elements().map(|element| (element, self.judge(subject, &element, &sections))).collect(),
        };
        for (element, verdict) in verdicts.into_iter().filter(|(element, _)| passes(element)) {
            if verdict.touches {
                touching.entry(element.target).or_default().extend(self.query.with_primitives.then_some(element.index));
            }
            if verdict.sticks_out && self.query.mode == SelectMode::Inside {
                sticking_out.insert(element.target);
            }
        }
        let selected = touching.into_iter().filter(|(target, _)| !sticking_out.contains(target));
        let describe = |(target, primitives)| Selected {
            target,
            tag: subject.object.tag,
            part_tag: subject.part_tag(target),
            primitives,
            vertices: Vec::new(),
        };
        selected.map(describe).collect()
    }

    fn hit_at_centre(&self, subject: &Subject, element: &Element) -> Hit {
        let (camera, corners) = (&self.query.camera, subject.kind.corners());
        let weights = DVec3::AXES[..corners].iter().sum::<DVec3>() / corners as f64;
        let spot = if subject.kind == Kind::Sphere { DVec3::ZERO } else { weights };
        let centre = subject.place(camera.eye, subject.local(element, spot));
        subject.hit(
            element,
            spot,
            camera.ray_through(camera.pixel_of(centre)).direction,
            camera.near.dot(centre.extend(1.0)),
        )
    }

    fn judge(&self, subject: &Subject, element: &Element, sections: &[HalfSpace]) -> Verdict {
        let camera = &self.query.camera;
        let mut verdict = Verdict::default();
        for polygon in clip::outline(subject, element, camera, &[sections, &self.frustum].concat()) {
            let left = polygon.cut(sections);
            verdict.sticks_out |= !left.lies_in(&self.frustum);
            let image = self.image(&left.cut(&self.frustum));
            if !image.is_empty() {
                let lasso = self.query.lasso.as_deref();
                verdict.touches |= lasso.is_none_or(|lasso| lasso::overlap(lasso, &image));
                verdict.sticks_out |= lasso.is_some_and(|lasso| !lasso::encloses(lasso, &image));
            }
        }
        if subject.kind == Kind::Sphere && self.covers_a_lasso_point(subject, element, sections) {
            return Verdict { touches: true, sticks_out: true };
        }
        verdict
    }

    fn judge_mark(&self, mark: &Mark) -> Verdict {
        let (Select { camera, min, max, lasso, .. }, (polygons, is_cut)) = (self.query, mark.polygons());
        let (min, max) = (min.max(camera.viewport.offset), max.min(camera.viewport.offset + camera.viewport.size));
        let mut verdict = Verdict { touches: false, sticks_out: is_cut };
        for polygon in polygons {
            verdict.sticks_out |= polygon.iter().any(|corner| corner.clamp(min, max) != *corner);
            let image = clip::to_rectangle(&polygon, min, max);
            if !image.is_empty() {
                verdict.touches |= lasso.as_deref().is_none_or(|lasso| lasso::overlap(lasso, &image));
                verdict.sticks_out |= lasso.as_deref().is_some_and(|lasso| !lasso::encloses(lasso, &image));
            }
        }
        verdict
    }

    fn image(&self, polygon: &Polygon) -> Vec<DVec2> {
        polygon.corners.iter().map(|corner| self.query.camera.pixel_of(corner.position)).collect()
    }

    /// A sphere is judged by its outline, which says nothing of a loop of the lasso that lies wholly within it.
    fn covers_a_lasso_point(&self, sphere: &Subject, element: &Element, sections: &[HalfSpace]) -> bool {
        let camera = &self.query.camera;
        let points = self.query.lasso.iter().flat_map(|lasso| lasso.iter());
        let rays = points.filter(|&&point| camera.viewport.contains(point)).map(|&point| camera.ray_through(point));
        rays.flat_map(|ray| rays::on_line(sphere, ray)).any(|found| {
            let point = Polygon::new(sphere, element, camera, &[DVec3::from(found.hit.local_position)]);
            let [near, far, ..] = self.frustum;
            point.lies_in(sections) && point.lies_in(&[near, far])
        })
    }
}
