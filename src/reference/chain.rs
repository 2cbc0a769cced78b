//! Whole edges: the pieces on single primitives, joined as far as they stay in line. All points count from the eye.

use glam::{DVec3, DVec4};

use super::edges::{self, FLAT};
use super::subject::Element;
use super::{ROUNDING, Subject, rays};
use crate::scene::Kind;

/// The part of an edge that lies on one primitive.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    /// As for [`Subject::local`].
    pub spots: [DVec3; 2],
    /// What it shares with the next at each end: a vertex twice, or the kept and the lost end of a side that is cut.
    joints: [[DVec3; 2]; 2],
    pub points: [DVec3; 2],
    /// The radians by which f32 vertices may have turned it.
    play: f64,
}

/// The edges of one object or, with a plane, the lines that this cuts in it.
#[derive(Clone, Copy)]
pub(super) struct Edges<'a> {
    pub subject: &'a Subject<'a>,
    pub eye: DVec3,
    pub crease_angle: f64,
    pub plane: Option<DVec4>,
}

impl Edges<'_> {
    /// Those on a primitive, each with its side, before it is known which of those are edges.
    pub fn pieces(&self, element: &Element) -> Vec<(usize, Piece)> {
        let Self { subject, eye, .. } = *self;
        let points @ [a, b, c] = element.corners.map(|corner| subject.place(eye, corner));
        let blur = 4.0 * f64::from(f32::EPSILON) * subject.error(subject.translation, &element.corners) / ROUNDING;
        let piece = |ends: [(usize, usize, f64); 2], lever: f64| Piece {
            spots: ends.map(|(from, to, along)| DVec3::AXES[from].lerp(DVec3::AXES[to], along)),
            joints: ends.map(|(from, to, _)| [element.corners[from], element.corners[to]]),
            points: ends.map(|(from, to, along)| points[from].lerp(points[to], along)),
            play: (blur / lever).min(0.01),
        };
        let Some(plane) = self.plane else {
            let sides = (0..edges::sides(subject.kind)).map(|from| (from, (from + 1) % 3));
            let on_side =
                |(from, to)| (from, piece([(from, from, 0.0), (to, to, 0.0)], points[from].distance(points[to])));
            return sides.map(on_side).collect();
        };
        let error = 2.0 * (subject.error(eye, &element.corners) + ROUNDING * plane.abs().dot(eye.abs().extend(1.0)));
        let heights = points.map(|point| plane.dot(eye.extend(1.0)) + plane.truncate().dot(point));
        let (kept, lost) = ((0..3).filter(|&at| heights[at] > error), (0..3).filter(|&at| heights[at] < -error));
        let mut ends: Vec<_> = (0..3).filter(|&at| heights[at].abs() <= error).map(|at| (at, at, 0.0)).collect();
        ends.extend(
            kept.flat_map(|from| lost.clone().map(move |to| (from, to, heights[from] / (heights[from] - heights[to])))),
        );
        ends.sort_by_key(|&(from, to, _)| (from, to));
        let longest = [a - b, b - c, c - a].map(DVec3::length).into_iter().fold(0.0, f64::max);
        match ends[..] {
            [first, second] if subject.kind == Kind::Triangle && lost.count() > 0 => {
                vec![(0, piece([first, second], plane.truncate().cross((b - a).cross(c - a)).length() / longest))]
            }
            _ => Vec::new(),
        }
    }

    pub fn is_edge(&self, element: &Element, side: usize) -> bool {
        self.plane.is_some() || edges::is_edge(self.subject, element, side, self.crease_angle)
    }

    /// Each piece of an element's target that has a joint, with the place of its other end.
    fn leaving(&self, element: &Element, joint: [DVec3; 2]) -> Vec<(Piece, usize)> {
        let mut found = Vec::new();
        for other in
            self.subject.elements().filter(|other| other.target == element.target && other.corners.contains(&joint[0]))
        {
            for (side, piece) in self.pieces(&other) {
                let far = piece.joints.iter().position(|&own| own == joint).map(|near| 1 - near);
                found.extend(far.filter(|_| self.is_edge(&other, side)).map(|far| (piece, far)));
            }
        }
        found
    }

    /// Whether edges end, meet or bend at one end of a piece.
    pub fn has_corner(&self, element: &Element, piece: &Piece, end: usize) -> bool {
        let (vertex, mut others) = (piece.joints[end][0], Vec::new());
        for (piece, far) in self.leaving(element, piece.joints[end]) {
            others.extend(Some(piece.joints[far][0]).filter(|other| !others.contains(other)));
        }
        let [before, after] = others[..] else { return true };
        let [before, after] = [vertex - before, after - vertex].map(|step| self.subject.linear * step);
        before.cross(after).length().atan2(before.dot(after)) > self.crease_angle.max(FLAT)
    }

    /// The ends of the whole edge that a piece belongs to, as far as the other sections leave it.
    pub fn ends(&self, element: &Element, first: &Piece) -> [DVec3; 2] {
        self.within_sections([0, 1].map(|end| {
            let ahead = (first.points[end] - first.points[1 - end]).normalize();
            let step = |(piece, far): &(Piece, usize)| piece.points[*far] - piece.points[1 - far];
            let next = |(piece, far): &(Piece, usize)| {
                let in_line = self.leaving(element, piece.joints[*far]).into_iter().filter(|next| {
                    step(next).reject_from(ahead).length() < (FLAT + first.play + next.0.play) * step(next).dot(ahead)
                });
                in_line.max_by(|a, b| step(a).length().total_cmp(&step(b).length()))
            };
            let (last, far) = std::iter::successors(Some((*first, end)), next).last().unwrap_or((*first, end));
            last.points[far]
        }))
    }

    /// Whether the other sections leave more than a point of a piece.
    pub fn has_length(&self, Piece { points, .. }: &Piece) -> bool {
        let ([from, to], size) = (self.within_sections(*points), self.eye.abs() + points[0].abs() + points[1].abs());
        [from, to] == *points
            || from.distance(to) > 1e-9 * points[0].distance(points[1]) + 16.0 * ROUNDING * size.element_sum()
    }

    fn within_sections(&self, mut ends: [DVec3; 2]) -> [DVec3; 2] {
        for plane in rays::sections(self.subject).filter(|&plane| Some(plane) != self.plane) {
            let heights = ends.map(|end| plane.dot((self.eye + end).extend(1.0)));
            let error = 4.0 * ROUNDING * (self.eye.abs() + ends[0].abs() + ends[1].abs()).element_sum();
            if (heights[0] < -error) != (heights[1] < -error) {
                let along = (heights[0] / (heights[0] - heights[1])).clamp(0.0, 1.0);
                ends[usize::from(heights[1] < -error)] = ends[0].lerp(ends[1], along);
            }
        }
        ends
    }
}
