//! Picks within a radius of the cursor, and snaps.

use glam::{DVec2, DVec3};

use super::Subject;
use super::chain::Edges;
use super::clip::{self, Corner, HalfSpace, Polygon};
use super::drawn::{Frame, measured_along};
use super::rays::{self, Limits};
use super::subject::Element;
use super::ties::{self, Found};
use crate::hit::{Hit, Primitive, SnapKind};
use crate::math::Ray;
use crate::query::Around;
use crate::scene::Kind;

/// Distances from the cursor are compared in steps of this many to a physical pixel.
const STEPS_A_PIXEL: f64 = 1024.0;
/// Rounding moves a projected point by less than this many pixels.
const PROJECTION_ERROR: f64 = 1e-9;

const RANKS: [SnapKind; 6] =
    [SnapKind::Corner, SnapKind::Vertex, SnapKind::Midpoint, SnapKind::Edge, SnapKind::Section, SnapKind::Face];

pub(super) fn pick(subjects: &[Subject], query: &Around) -> Option<Hit> {
    let Around { camera, cursor, radius, .. } = query;
    if !camera.viewport.contains(*cursor) {
        return None;
    }
    let ray = camera.ray_through(*cursor);
    let frame =
        Frame::new(subjects, (camera, &query.filter, ray), |one| one.kind == Kind::Point && one.marks().is_some());
    let front = frame.front_at(*cursor).filter(|_| Around::takes(query.kinds, SnapKind::Vertex));
    if let Some(Found { hit: hit @ Hit { primitive: Primitive::Point { .. }, .. }, .. }) = front {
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
    let best = |rank| match rank {
        SnapKind::Face => search.surface(),
        _ => search.closest_points(rank).into_iter().find(|found| search.is_visible(found)).map(|found| found.hit),
    };
    let mut ranks = RANKS.into_iter().filter(|&rank| Around::takes(query.kinds, rank));
    let (rank, hit) = ranks.find_map(|rank| Some((rank, best(rank)?)))?;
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
                let polygons = self.polygons(subject, &element, rank, &planes).into_iter();
                points.extend(polygons.filter_map(|polygon| self.closest(subject, &element, &polygon.cut(&planes))));
                points.extend(self.on_edges(subject, &element, rank, &planes));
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

    /// The vertices or the surface of a primitive. A plain radius takes only points as vertices.
    fn polygons(&self, subject: &Subject, element: &Element, rank: SnapKind, planes: &[HalfSpace]) -> Vec<Polygon> {
        let (camera, snaps) = (&self.query.camera, self.query.crease_angle.is_some());
        let polygon = |spots: &[DVec3]| Polygon::new(subject, element, camera, spots);
        let [a, b, c] = DVec3::AXES;
        match (rank, subject.kind) {
            (SnapKind::Vertex, Kind::Point) => vec![polygon(&[a])],
            (SnapKind::Vertex, Kind::Line) if snaps => vec![polygon(&[a]), polygon(&[b])],
            (SnapKind::Vertex, Kind::Triangle) if snaps => vec![polygon(&[a]), polygon(&[b]), polygon(&[c])],
            (SnapKind::Face, Kind::Triangle | Kind::Sphere) => clip::outline(subject, element, camera, planes),
            _ => Vec::new(),
        }
    }

    /// What the edges on a primitive offer at one rank. A plain radius takes only lines as edges.
    fn on_edges(
        &self,
        subject: &Subject,
        element: &Element,
        rank: SnapKind,
        planes: &[HalfSpace],
    ) -> Vec<(u64, Found)> {
        let Around { camera, crease_angle, kinds, .. } = self.query;
        let cuts: Vec<_> = match rank {
            SnapKind::Section => rays::sections(subject).map(Some).collect(),
            SnapKind::Vertex | SnapKind::Face => Vec::new(),
            _ => Vec::from_iter((crease_angle.is_some() || subject.kind == Kind::Line).then_some(None)),
        };
        let polygon = |spots: &[DVec3]| Polygon::new(subject, element, camera, spots).cut(planes);
        let mut points = Vec::<(u64, Found)>::new();
        for plane in cuts {
            let edges = Edges { subject, eye: camera.eye, crease_angle: crease_angle.unwrap_or(0.0), plane };
            for (side, piece) in edges.pieces(element) {
                if self.nearest_corner(&polygon(&piece.spots)).is_none() || !edges.is_edge(element, side) {
                    continue;
                }
                let ends = (kinds.is_some() && rank != SnapKind::Corner).then(|| edges.ends(element, &piece));
                let places: Vec<Vec<DVec3>> = match (rank, ends) {
                    (SnapKind::Corner, _) => (0..2)
                        .filter(|&end| edges.has_corner(element, &piece, end))
                        .map(|end| vec![piece.spots[end]])
                        .collect(),
                    (_, Some(_)) if !edges.has_length(&piece) => Vec::new(),
                    (SnapKind::Midpoint, Some([first, last])) => {
                        let [start, end] = piece.points.map(|point| (point - (first + last) / 2.0).dot(last - first));
                        let along = Some(start / (start - end)).filter(|along| (along - 0.5).abs() <= 0.5 + 1e-9);
                        Vec::from_iter(
                            along.map(|along| vec![piece.spots[0].lerp(piece.spots[1], along.clamp(0.0, 1.0))]),
                        )
                    }
                    _ => vec![piece.spots.to_vec()],
                };
                for (steps, mut found) in
                    places.iter().filter_map(|spots| self.closest(subject, element, &polygon(spots)))
                {
                    found.hit.edge = ends.map(|ends| ends.map(|end| (camera.eye + end).into()));
                    // Where two sides offer the same point, the first stands for it.
                    if !points.iter().any(|known| known.0 == steps && known.1.ties_with(&found)) {
                        points.push((steps, found));
                    }
                }
            }
        }
        points
    }

    /// The point on a polygon's border that is nearest to the cursor, with its distance in steps and its depth.
    fn nearest_corner(&self, polygon: &Polygon) -> Option<(u64, f64, Corner)> {
        let Around { camera, cursor, radius, .. } = self.query;
        let pixels = |corner: &Corner| camera.pixel_of(corner.position).distance(*cursor);
        let steps = |corner: &Corner| (pixels(corner) * STEPS_A_PIXEL).round() as u64;
        let depth = |corner: &Corner| (corner.position + (camera.eye - self.ray.origin)).dot(self.ray.direction);
        let nearest = polygon.sides().map(|side| self.nearest_on(side));
        let within = nearest.filter(|corner| pixels(corner) <= radius + PROJECTION_ERROR);
        within
            .map(|corner| (steps(&corner), depth(&corner), corner))
            .min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))
    }

    /// The hit there, if that is drawn.
    fn closest(&self, subject: &Subject, element: &Element, polygon: &Polygon) -> Option<(u64, Found)> {
        let (camera, (steps, depth, corner)) = (&self.query.camera, self.nearest_corner(polygon)?);
        let sight = camera.ray_through(camera.pixel_of(corner.position)).direction;
        let hit = subject.hit(element, corner.spot, sight, depth);
        // Projecting a side and coming back from the screen costs more digits than placing a corner does.
        let (level, draw_order) = (subject.object.level(), subject.object.draw_order());
        let found = Found { hit, slack: 64.0 * polygon.error, on_edge: false, level, draw_order, play: 0.0 };
        subject.shows(&hit).then_some((steps, found))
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
        let tolerance = self.query.depth_tolerance.at(camera.pixel_size_at(position - camera.eye));
        let clear = (position - ray.origin).dot(ray.direction) - tolerance;
        let crossings = self.frame.all_at(pixel);
        crossings.iter().all(|other| other.level < *level || (other.level == *level && other.hit.distance >= clear))
    }
}
