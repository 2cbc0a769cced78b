//! Picks within a radius of the cursor, and snaps.

use glam::{DVec2, DVec3};

use super::clip::{self, Corner, HalfSpace, Polygon};
use super::drawn::{Frame, measured_along};
use super::rays::{self, Limits};
use super::subject::Element;
use super::ties::{self, Found};
use super::{Subject, edges};
use crate::hit::{Hit, Primitive, SnapKind};
use crate::math::Ray;
use crate::query::Around;
use crate::scene::Kind;

/// Distances from the cursor are compared in steps of this many to a physical pixel.
const STEPS_A_PIXEL: f64 = 1024.0;
/// Rounding moves a projected point by less than this many pixels.
const PROJECTION_ERROR: f64 = 1e-9;

pub(super) fn pick(subjects: &[Subject], query: &Around) -> Option<Hit> {
    let Around { camera, cursor, radius, .. } = query;
    if !camera.viewport.contains(*cursor) {
        return None;
    }
    let ray = camera.ray_through(*cursor);
    let frame =
        Frame::new(subjects, (camera, &query.filter, ray), |one| one.kind == Kind::Point && one.marks().is_some());
    if let Some(Found { hit: hit @ Hit { primitive: Primitive::Point { .. }, .. }, .. }) = frame.front_at(*cursor) {
        return Some(Hit { snap: query.crease_angle.map(|_| SnapKind::Vertex), ..measured_along(ray, hit) });
    }
    let search = Search {
        subjects,
        query,
        frame,
        ray,
        view: clip::frustum(camera, DVec2::MIN, DVec2::MAX)?,
        reach: clip::frustum(camera, cursor - (radius + 1.0), cursor + (radius + 1.0))?,
    };
    let best_visible =
        |rank| search.closest_points(rank).into_iter().find(|found| search.is_visible(found)).map(|found| found.hit);
    let (rank, hit) = None
        .or_else(|| best_visible(SnapKind::Vertex).map(|hit| (SnapKind::Vertex, hit)))
        .or_else(|| best_visible(SnapKind::Edge).map(|hit| (SnapKind::Edge, hit)))
        .or_else(|| search.surface().map(|hit| (SnapKind::Face, hit)))?;
    Some(Hit { snap: query.crease_angle.map(|_| rank), ..hit })
}

struct Search<'a> {
    subjects: &'a [Subject<'a>],
    query: &'a Around,
    /// All that can hide something: surfaces, and points with a size.
    frame: Frame<'a>,
    /// The cursor's.
    ray: Ray,
    view: [HalfSpace; 6],
    /// Nothing outside this is within the radius.
    reach: [HalfSpace; 6],
}

impl Search<'_> {
    /// Whatever hid the surface nearest to the cursor would be as near itself, so that needs no test of visibility.
    fn surface(&self) -> Option<Hit> {
        let under_cursor = rays::nearest(self.subjects, self.ray, &Limits::of(&self.query.filter));
        under_cursor.or_else(|| self.closest_points(SnapKind::Face).first().map(|found| found.hit))
    }

    /// The closest point of each primitive within the radius at one rank, best first.
    fn closest_points(&self, rank: SnapKind) -> Vec<Found> {
        let camera = &self.query.camera;
        let mut points = Vec::new();
        for subject in self.subjects.iter().filter(|s| self.reach.iter().all(|plane| plane.may_hold(s, camera))) {
            let mut planes = clip::sections(subject, camera, self.ray);
            planes.extend(self.view);
            for element in subject.elements() {
                let polygons = self.polygons(subject, &element, rank, &planes).into_iter().enumerate();
                for (side, polygon) in polygons {
                    let counts = |_: &_| match (rank, subject.kind, self.query.crease_angle) {
                        (SnapKind::Edge, Kind::Triangle, Some(angle)) => edges::is_edge(subject, &element, side, angle),
                        _ => true,
                    };
                    points.extend(self.closest(subject, &element, &polygon.cut(&planes)).filter(counts));
                }
            }
        }
        points.extend((rank == SnapKind::Face).then(|| self.on_grid()).into_iter().flatten());
        points.sort_by_key(|point| point.0);
        let ranked = points.chunk_by(|a, b| a.0 == b.0).flat_map(|equally_near| {
            let mut found: Vec<Found> = equally_near.iter().map(|point| point.1).collect();
            ties::sort_beside_cursor(&mut found);
            found
        });
        ranked.collect()
    }

    /// What surfaces with cut-outs show on a grid round the cursor, with a step of a pixel or a sixteenth of the radius.
    fn on_grid(&self) -> Vec<(u64, Found)> {
        let Around { camera, cursor, radius, filter, .. } = self.query;
        let cut_out: Vec<&Subject> = self.subjects.iter().filter(|subject| subject.has_cut_outs()).collect();
        let (step, mut points) = ((radius / 16.0).max(1.0), Vec::new());
        for (x, y) in (-16..=16).flat_map(|x| (-16..=16).map(move |y| (f64::from(x), f64::from(y)))) {
            let (pixel, pixels) = (cursor + DVec2::new(x, y) * step, (x * x + y * y).sqrt() * step);
            if cut_out.is_empty() || pixels == 0.0 || pixels > *radius || !camera.viewport.contains(pixel) {
                continue;
            }
            for mut found in
                rays::cast(cut_out.iter().copied(), camera.ray_through(pixel), &Limits::along(self.ray, filter))
            {
                found.hit.distance = (DVec3::from(found.hit.position) - self.ray.origin).dot(self.ray.direction);
                points.push(((pixels * STEPS_A_PIXEL).round() as u64, found));
            }
        }
        points
    }

    /// The vertices, the sides or the surface of a primitive. A plain radius takes only points as vertices, and only
    /// lines as edges.
    fn polygons(&self, subject: &Subject, element: &Element, rank: SnapKind, planes: &[HalfSpace]) -> Vec<Polygon> {
        let (camera, snaps) = (&self.query.camera, self.query.crease_angle.is_some());
        let polygon = |spots: &[DVec3]| Polygon::new(subject, element, camera, spots);
        let [a, b, c] = DVec3::AXES;
        match (rank, subject.kind) {
            (SnapKind::Vertex, Kind::Point) => vec![polygon(&[a])],
            (SnapKind::Vertex, Kind::Line) if snaps => vec![polygon(&[a]), polygon(&[b])],
            (SnapKind::Vertex, Kind::Triangle) if snaps => vec![polygon(&[a]), polygon(&[b]), polygon(&[c])],
            (SnapKind::Edge, Kind::Line) => vec![polygon(&[a, b])],
            (SnapKind::Edge, Kind::Triangle) if snaps => vec![polygon(&[a, b]), polygon(&[b, c]), polygon(&[c, a])],
            (SnapKind::Face, Kind::Triangle | Kind::Sphere) => clip::outline(subject, element, camera, planes),
            _ => Vec::new(),
        }
    }

    /// The point on a polygon's border that is nearest to the cursor, with its distance in steps.
    fn closest(&self, subject: &Subject, element: &Element, polygon: &Polygon) -> Option<(u64, Found)> {
        let Around { camera, cursor, radius, .. } = self.query;
        let pixels = |corner: &Corner| camera.pixel_of(corner.position).distance(*cursor);
        let steps = |corner: &Corner| (pixels(corner) * STEPS_A_PIXEL).round() as u64;
        let depth = |corner: &Corner| (corner.position + (camera.eye - self.ray.origin)).dot(self.ray.direction);
        let nearest = polygon.sides().map(|side| self.nearest_on(side));
        let within = nearest.filter(|corner| pixels(corner) <= radius + PROJECTION_ERROR);
        let corner = within.min_by(|a, b| steps(a).cmp(&steps(b)).then(depth(a).total_cmp(&depth(b))))?;
        let sight = camera.ray_through(camera.pixel_of(corner.position)).direction;
        let hit = subject.hit(element, corner.spot, sight, depth(&corner));
        // Projecting a side and coming back from the screen costs more digits than placing a corner does.
        let (level, draw_order) = (subject.object.level(), subject.object.draw_order());
        let found = Found { hit, slack: 64.0 * polygon.error, on_edge: false, level, draw_order, play: 0.0 };
        subject.shows(&hit).then_some((steps(&corner), found))
    }

    fn nearest_on(&self, [from, to]: [Corner; 2]) -> Corner {
        let Around { camera, cursor, .. } = self.query;
        let [start, end] = [from, to].map(|corner| camera.pixel_of(corner.position));
        if start.distance(end) * STEPS_A_PIXEL < 1e-3 {
            let recedes = (to.position - from.position).dot(self.ray.direction) >= 0.0;
            return if recedes { from } else { to };
        }
        let on_screen = ((cursor - start).dot(end - start) / start.distance_squared(end)).clamp(0.0, 1.0);
        let [from_w, to_w] = [from, to].map(|corner| camera.w.dot(corner.position.extend(1.0)));
        from.lerp(to, on_screen * from_w / (on_screen * from_w + (1.0 - on_screen) * to_w))
    }

    fn is_visible(&self, Found { hit, level, .. }: &Found) -> bool {
        let (camera, position) = (&self.query.camera, DVec3::from(hit.position));
        let pixel = camera.pixel_of(position - camera.eye);
        let ray = camera.ray_through(pixel);
        let clear = (position - ray.origin).dot(ray.direction) - camera.pixel_size_at(position - camera.eye);
        let crossings = self.frame.all_at(pixel);
        crossings.iter().all(|other| other.level < *level || (other.level == *level && other.hit.distance >= clear))
    }
}
