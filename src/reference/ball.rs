//! Closest points, sweeps and overlaps. All points count from where the ball starts.

use std::collections::{BTreeMap, BTreeSet};

use glam::{DMat2, DMat3, DVec2, DVec3, DVec4};

use super::clip::{Corner, HalfSpace, Polygon};
use super::solid::Cells;
use super::subject::Element;
use super::ties::{self, Found};
use super::{ROUNDING, Subject, rays};
use crate::hit::{Hit, Selected, Selection};
use crate::id::Target;
use crate::query::{Overlap, Solid, Sweep};
use crate::scene::Kind;

/// A primitive whose point the filter's own test rejects is tried in pieces, down to a sixteenth of its sides.
const HALVINGS: u32 = 4;

/// A sphere's patches are halved so often, and so many of the best go on each time.
const SPHERE_HALVINGS: i32 = 20;
const PATCHES: usize = 64;

pub(super) fn closest(subjects: &[Subject], point: DVec3, within: Option<f64>) -> Option<Hit> {
    Ball { radius: within.unwrap_or(f64::INFINITY), ..Ball::at(point) }.first(subjects)
}

pub(super) fn sweep(subjects: &[Subject], Sweep { ray, radius, .. }: &Sweep) -> Option<Hit> {
    let ball = Ball { radius: *radius, path: Some((ray.direction, ray.length)), ..Ball::at(ray.origin) };
    (ray.length > 0.0).then(|| ball.first(subjects))?
}

pub(super) fn overlap(subjects: &[Subject], query: &Overlap) -> Selection {
    let mut ball = Ball { is_overlap: true, ..Ball::at(query.centre) };
    match query.solid {
        Solid::Sphere { radius } => ball.radius = radius,
        Solid::Box { normals, half } => {
            let margin = ROUNDING * query.centre.abs().element_sum();
            ball.walls = (0..6)
                .map(|wall| (normals[wall / 2] * [1.0, -1.0][wall % 2]).extend(half[wall / 2] + margin))
                .collect();
            let near_walls = query.near_walls.iter();
            ball.walls.extend(near_walls.map(|wall| wall.0.with_w(wall.0.dot(query.centre.extend(1.0)) + margin)));
        }
    }
    let mut targets = Vec::new();
    for subject in subjects {
        let mut found = BTreeMap::<Target, (Vec<u32>, BTreeSet<u32>)>::new();
        for element in subject.elements().filter(|element| ball.touch(subject, element).is_some()) {
            let (primitives, vertices) = found.entry(element.target).or_default();
            primitives.extend(query.with_primitives.then_some(element.index));
            let corners = if query.with_vertices && subject.kind != Kind::Sphere { subject.kind.corners() } else { 0 };
            let inside =
                (0..corners).filter(|&at| ball.touch_piece(subject, &element, &[DVec3::AXES[at]], 0).is_some());
            vertices.extend(inside.map(|at| subject.vertices(element.index)[at]));
        }
        targets.extend(found.into_iter().map(|(target, (primitives, vertices))| Selected {
            target,
            tag: subject.object.tag,
            part_tag: subject.part_tag(target),
            primitives,
            vertices: Vec::from_iter(vertices),
        }));
    }
    Selection { targets }
}

struct Ball {
    origin: DVec3,
    radius: f64,
    /// Its direction, and how far it goes.
    path: Option<(DVec3, f64)>,
    walls: Vec<DVec4>,
    /// An overlap takes no notice of sides or masks.
    is_overlap: bool,
}

/// Where the ball is when it first touches something, and what it touches.
#[derive(Clone, Copy)]
struct Contact {
    travel: f64,
    /// From its centre. Less than the radius only at the start.
    gap: f64,
    corner: Corner,
    error: f64,
}

impl Contact {
    fn reach(&self) -> f64 {
        self.travel + self.gap
    }
}

impl Ball {
    fn at(origin: DVec3) -> Self {
        Self { origin, radius: f64::INFINITY, path: None, walls: Vec::new(), is_overlap: false }
    }

    fn first(&self, subjects: &[Subject]) -> Option<Hit> {
        let mut found = Vec::new();
        for subject in subjects {
            for (contact, hit) in subject.elements().filter_map(|element| self.touch(subject, &element)) {
                // Those that it starts in all go a distance of 0, and the closest wins.
                let (ranked, slack) = (Hit { distance: contact.reach(), ..hit }, contact.error);
                found.push(Found { hit: ranked, slack, on_edge: false, level: 0, draw_order: 0, play: 0.0 });
            }
        }
        ties::sort(&mut found);
        let first = found.first()?.hit;
        Some(Hit { distance: self.path.map_or(first.distance, |_| (first.distance - self.radius).max(0.0)), ..first })
    }

    fn touch(&self, subject: &Subject, element: &Element) -> Option<(Contact, Hit)> {
        if subject.kind != Kind::Sphere {
            return self.touch_piece(subject, element, &DVec3::AXES[..subject.kind.corners()], HALVINGS);
        }
        let mut contact = self.on_sphere(subject, element)?;
        let hit = self.hit(subject, element, contact);
        // A flattened sphere has two sides in one place.
        let normal = (subject.normal_matrix() * contact.corner.spot).normalize_or_zero();
        let lost = (subject.normal_matrix().transpose() * normal).normalize_or_zero();
        if !hit.front_face && (subject.linear * lost).length() <= 1e-6 * (subject.linear.abs() * DVec3::ONE).length() {
            contact.corner.spot = contact.corner.spot.reflect(lost);
        }
        let hit = self.hit(subject, element, contact);
        self.counts(subject, element, contact, &hit).then_some(())?;
        if subject.passes(&hit) { Some((contact, hit)) } else { self.touch_points_of_sphere(subject, element) }
    }

    /// Those where its centre crosses it, and those towards the points of a lattice on a cube.
    fn touch_points_of_sphere(&self, sphere: &Subject, element: &Element) -> Option<(Contact, Hit)> {
        let (radius, mut spots) = (sphere.sphere_radius(), Vec::new());
        if let Some(((heading, _), inverse)) = self.path.zip(sphere.linear.try_inverse()) {
            let (from, step) = (inverse * -sphere.place(self.origin, DVec3::ZERO), (inverse * heading).normalize());
            let middle = from - step * from.dot(step);
            let half = (radius * radius - middle.length_squared()).sqrt();
            spots.extend([middle - step * half, middle + step * half].into_iter().filter(|spot| spot.is_finite()));
        }
        let lattice = (0..343).map(|index| DVec3::from([index / 49, index / 7 % 7, index % 7].map(f64::from)) - 3.0);
        spots.extend(lattice.filter(|at| at.abs().max_element() == 3.0).map(|at| at.normalize() * radius));
        let touches = spots.into_iter().filter_map(|spot| self.touch_piece(sphere, element, &[spot], 0));
        touches.reduce(|best, own| if own.0.reach() < best.0.reach() - best.0.error { own } else { best })
    }

    fn touch_piece(
        &self,
        subject: &Subject,
        element: &Element,
        spots: &[DVec3],
        halvings: u32,
    ) -> Option<(Contact, Hit)> {
        let contact = self.on_solid(subject, element, spots)?;
        let hit =
            Some(self.hit(subject, element, contact)).filter(|hit| self.counts(subject, element, contact, hit))?;
        if subject.passes(&hit) {
            return Some((contact, hit));
        }
        let crossing = self.crossing(subject, element).filter(|_| halvings == HALVINGS);
        let halvings = halvings.checked_sub(1)?;
        let touches =
            pieces(spots).into_iter().filter_map(|piece| self.touch_piece(subject, element, &piece, halvings));
        let of_centre = crossing.and_then(|spot| self.touch_piece(subject, element, &[spot], 0));
        of_centre.into_iter().chain(touches).min_by(|a, b| a.0.reach().total_cmp(&b.0.reach()))
    }

    /// Where the line of its centre crosses a triangle.
    fn crossing(&self, subject: &Subject, element: &Element) -> Option<DVec3> {
        let (heading, _) = self.path.filter(|_| subject.kind == Kind::Triangle)?;
        let [a, b, c] = element.corners.map(|corner| subject.place(self.origin, corner));
        let solved = DMat3::from_cols(heading, a - b, a - c).try_inverse()? * a;
        Some(solved.with_x(1.0 - solved.y - solved.z)).filter(|spot| spot.min_element() >= 0.0)
    }

    /// The first contact with what a mask leaves of a polygon.
    fn on_solid(&self, subject: &Subject, element: &Element, spots: &[DVec3]) -> Option<Contact> {
        let contact = self.on_polygon(subject, element, spots, 0.0)?;
        let Some((mask, uvs)) = subject.masked(element.index).filter(|_| !self.is_overlap) else {
            return Some(contact);
        };
        if self.radius == 0.0 {
            return subject.is_solid(element.index, contact.corner.spot).then_some(contact);
        }
        let Some(all) = Cells::under(mask, uvs) else { return Some(contact) };
        let (mut waiting, mut best) = (vec![(contact, all)], None::<Contact>);
        while let Some((contact, cells)) = waiting.pop() {
            if best.is_some_and(|best| best.reach() <= contact.reach()) || !cells.has_solid() {
                continue;
            }
            if cells.one_at(contact.corner.spot).has_solid() {
                best = Some(contact);
                continue;
            }
            let with_contact = |half| Some((self.on_polygon(subject, element, &Cells::cut(&half, spots), 0.0)?, half));
            let first = waiting.len();
            waiting.extend(cells.halves().into_iter().filter_map(with_contact));
            waiting[first..].sort_by(|a, b| b.0.reach().total_cmp(&a.0.reach()));
        }
        best
    }

    fn counts(&self, subject: &Subject, element: &Element, contact: Contact, hit: &Hit) -> bool {
        let is_culled = !self.is_overlap && !hit.front_face && subject.is_one_sided(element.index);
        rays::Limits::of(subject.filter).keep(hit, contact.error) && !is_culled
    }

    fn hit(&self, subject: &Subject, element: &Element, Contact { travel, gap, corner, error }: Contact) -> Hit {
        let heading = self.path.map_or(DVec3::ZERO, |path| path.0);
        let offset = corner.position - heading * travel;
        let (is_apart, sight) = (gap > 1e6 * error, offset.normalize_or_zero());
        let direction = if is_apart { sight } else { heading.normalize_or(DVec3::NEG_Z) };
        let hit = subject.hit(element, corner.spot, direction, if self.path.is_some() { travel } else { gap });
        let normal = DVec3::from(hit.normal);
        let is_front = if gap > 4.0 * error { normal.dot(offset) <= error } else { normal.dot(heading) <= 0.0 };
        let front_face = is_front || !subject.kind.is_surface();
        let of_contact = if is_apart { -sight } else { normal * if front_face { 1.0 } else { -1.0 } };
        Hit { front_face, normal: self.path.map_or(normal, |_| of_contact).into(), ..hit }
    }

    /// The gap to a convex thing is convex along the path, so Newton's steps never pass the first contact.
    fn on_polygon(&self, subject: &Subject, element: &Element, spots: &[DVec3], thickness: f64) -> Option<Contact> {
        let sections = rays::sections(subject)
            .map(|plane| HalfSpace::from_world(plane + DVec4::W * thickness, false, self.origin));
        let planes: Vec<_> =
            sections.chain(self.walls.iter().map(|wall| HalfSpace::new(wall + DVec4::W * thickness))).collect();
        let polygon = Polygon::counted_from(self.origin, subject, element, spots).cut(&planes);
        let (radius, error) =
            (self.radius + thickness, 2.0 * polygon.error + ROUNDING * self.origin.abs().element_sum() / 4.0);
        let (heading, length) = self.path.unwrap_or_default();
        let (mut travel, mut closing) = (0.0, 1.0_f64);
        for _ in 0..100 {
            let corner = nearest_to(heading * travel, &polygon.corners)?;
            let offset = corner.position - heading * travel;
            if offset.length() <= radius + if travel > 0.0 { 2.0 * polygon.error } else { error } {
                let gap = if travel > 0.0 { self.radius } else { (offset.length() - thickness).max(0.0) };
                return Some(Contact { travel, gap, corner, error: 2.0 * polygon.error / closing.max(1e-6) })
                    .filter(|_| travel <= length + error);
            }
            closing = offset.normalize().dot(heading);
            travel += (closing > 1e-12).then(|| (offset.length() - radius) / closing)?;
        }
        None
    }

    /// Each flat patch stands for all within its thickness.
    fn on_sphere(&self, sphere: &Subject, element: &Element) -> Option<Contact> {
        let (radius, size) = (sphere.sphere_radius(), sphere.ball(self.origin).1);
        let signs = (0..8).map(|octant| [1, 2, 4].map(|bit| if octant & bit == 0 { radius } else { -radius }));
        let mut patches: Vec<Vec<DVec3>> =
            signs.map(|[x, y, z]| vec![DVec3::X * x, DVec3::Y * y, DVec3::Z * z]).collect();
        let mut best = None;
        for halvings in 0..=SPHERE_HALVINGS {
            let thickness = size * 0.25_f64.powi(halvings);
            let with_contact = |patch: Vec<DVec3>| Some((self.on_polygon(sphere, element, &patch, thickness)?, patch));
            let mut touched: Vec<_> = patches.into_iter().filter_map(with_contact).collect();
            let rank = |contact: &Contact| {
                contact.travel + (contact.corner.position - self.path.unwrap_or_default().0 * contact.travel).length()
            };
            touched.sort_by(|a, b| rank(&a.0).total_cmp(&rank(&b.0)));
            best = Some(Contact { error: touched.first()?.0.error + thickness, ..touched[0].0 });
            patches = touched.iter().take(PATCHES).flat_map(|(_, patch)| pieces(patch)).collect();
            patches.iter_mut().flatten().for_each(|corner| *corner = corner.normalize() * radius);
        }
        best
    }
}

/// A triangle's quarters, or a segment's halves.
fn pieces(spots: &[DVec3]) -> Vec<Vec<DVec3>> {
    let towards = |from: &DVec3| spots.iter().map(|spot| (from + spot) / 2.0).collect();
    let middle = (spots.len() == 3).then(|| (0..3).map(|at| (spots[at] + spots[(at + 1) % 3]) / 2.0).collect());
    spots.iter().filter(|_| spots.len() > 1).map(towards).chain(middle).collect()
}

/// The point of a convex polygon that is nearest to another.
fn nearest_to(point: DVec3, corners: &[Corner]) -> Option<Corner> {
    let first = *corners.first()?;
    // Rounding can put a point on a diagonal outside both of its triangles, so the diagonals are tried as the sides are.
    let diagonals = corners.iter().skip(2).take(corners.len().saturating_sub(3)).map(|to| (&first, to));
    let on_sides = corners.iter().zip(corners.iter().cycle().skip(1)).chain(diagonals).map(|(&from, &to)| {
        let side = to.position - from.position;
        let along = (point - from.position).dot(side) / side.length_squared().max(f64::MIN_POSITIVE);
        from.lerp(to, along.clamp(0.0, 1.0))
    });
    let within = corners[1..].windows(2).filter_map(|pair| {
        // In a frame of the triangle's own plane, which a sliver keeps its digits in.
        let [u, v, to_point] = [pair[0].position, pair[1].position, point].map(|at| at - first.position);
        let (x, y) = (u.try_normalize()?, u.cross(v).cross(u).try_normalize()?);
        let flat = |vector: DVec3| DVec2::new(vector.dot(x), vector.dot(y));
        let weights = DMat2::from_cols(flat(u), flat(v)).try_inverse()? * flat(to_point);
        let spot = first.spot + (pair[0].spot - first.spot) * weights.x + (pair[1].spot - first.spot) * weights.y;
        let position = first.position + u * weights.x + v * weights.y;
        (weights.min_element() >= 0.0 && weights.element_sum() <= 1.0).then_some(Corner { position, spot })
    });
    within
        .chain(on_sides)
        .min_by(|a, b| a.position.distance_squared(point).total_cmp(&b.position.distance_squared(point)))
}
