//! Follows an edge, or the line that a section cuts, through all its collinear pieces to its ends.

use std::collections::HashMap;

use glam::{DVec3, DVec4, Vec3};

use super::candidate::Candidate;
use super::cone::Cone;
use super::creases::{self, FLAT};
use super::neighbours::{Key, Need, Neighbours, Tube, key_of};
use super::screen_point::{Accepted, Trace};
use crate::id::Target;
use crate::math::{ROUNDING_64, plane_at};
use crate::pace::Pace;
use crate::scene::{Kind, bounds_of};

/// The most radians that the rounding of f32 vertices is taken to turn a piece by.
const MOST_PLAY: f64 = 0.01;

/// Where pieces meet: a vertex twice, or the two ends of the side that a section crosses.
type Joint = [Key; 2];

/// The part of an edge that lies on one primitive.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    joints: [Joint; 2],
    /// Counted from the eye.
    pub points: [DVec3; 2],
    /// The radians by which the rounding of its vertices may have turned it.
    play: f64,
}

impl Piece {
    fn of(cone: &Cone, candidate: &Candidate<'_>, trace: Trace) -> Option<Self> {
        let (corners @ [a, b, c], keys) =
            (candidate.corners_from(cone.frustum.camera.eye), candidate.corners.map(key_of));
        let blur =
            4.0 * f64::from(f32::EPSILON) * candidate.placed.transform.size(bounds_of(candidate.corners).magnitude());
        let (joints, points, lever) = match trace {
            Trace::Side(from) => {
                let ends = [from, (from + 1) % 3];
                (ends.map(|end| [keys[end]; 2]), ends.map(|end| corners[end]), corners[from].distance(corners[ends[1]]))
            }
            Trace::Cut(section) => {
                let plane = cone.frustum.sections[section].plane;
                let ends = chord(cone, candidate, plane)?;
                let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
                let lever = (b - a).cross(c - a).cross(plane.truncate()).length() / longest;
                let point = |(from, to, along): ChordEnd| corners[from].lerp(corners[to], along);
                (ends.map(|(from, to, _)| [keys[from], keys[to]]), ends.map(point), lever)
            }
        };
        Some(Self { joints, points, play: (blur / lever).min(MOST_PLAY) })
    }

    /// The same piece, from one of its joints on.
    fn leaving(self, joint: Joint) -> Option<Self> {
        let (Self { joints: [first, second], points: [from, to], .. }, turned) = (self, self.joints[1] == joint);
        (first == joint).then_some(self).or(turned.then_some(Self {
            joints: [second, first],
            points: [to, from],
            ..self
        }))
    }

    fn step(&self) -> DVec3 {
        self.points[1] - self.points[0]
    }
}

/// A corner that is kept, one that is cut away, and how far from the first to the second the plane lies. A corner on the
/// plane is both.
pub(super) type ChordEnd = (usize, usize, f64);

/// Where a section cuts something off a triangle. The plane counts from the eye.
pub(super) fn chord(cone: &Cone, triangle: &Candidate<'_>, plane: DVec4) -> Option<[ChordEnd; 2]> {
    let (eye, transform) = (cone.frustum.camera.eye, &triangle.placed.transform);
    // Each depends on its own vertex alone, so neighbours agree on it.
    let heights = triangle.local_corners().map(|local| {
        let height = plane_at(plane, transform.point_from(eye, local));
        let error = 4.0 * ROUNDING_64 * (eye.abs().element_sum() + transform.magnitude(eye, local.abs()));
        if height.abs() > error { height } else { 0.0 }
    });
    heights.iter().any(|&height| height < 0.0).then_some(())?;
    let mut ends = (0..3).flat_map(|from| (0..3).map(move |to| (from, to))).filter_map(|(from, to)| {
        let (start, end) = (heights[from], heights[to]);
        let on_plane = (from == to && start == 0.0).then_some(0.0);
        Some((from, to, on_plane.or((start > 0.0 && end < 0.0).then(|| start / (start - end)))?))
    });
    Some([ends.next()?, ends.next()?])
}

/// A whole edge, as far as the sections leave it, and the piece that it was followed from. Both count from the eye.
#[derive(Clone, Copy, Debug)]
pub(super) struct Chain {
    pub ends: [DVec3; 2],
    pub piece: Piece,
}

pub(super) struct Chains<'c, 'a> {
    cone: &'c Cone,
    neighbours: Neighbours<'c, 'a>,
    pace: &'c Pace,
    /// The pieces that leave each joint that has been looked at, by target and section.
    known: HashMap<(Target, Option<usize>, Joint), Vec<Piece>>,
}

impl<'c, 'a> Chains<'c, 'a> {
    pub fn new(cone: &'c Cone, neighbours: Neighbours<'c, 'a>, pace: &'c Pace) -> Self {
        Self { cone, neighbours, pace, known: HashMap::new() }
    }

    /// Each piece is held against the first and not against the last, so that a finely divided curve does not pass for a line.
    pub async fn follow(&mut self, primitive: Accepted<'_, 'a>, trace: Trace) -> Result<Option<Chain>, Need> {
        let (eye, section) = (self.cone.frustum.camera.eye, trace.section());
        let Some(seen) = Piece::of(self.cone, primitive.candidate, trace) else { return Ok(None) };
        let own = self.neighbours.own(primitive.candidate, Tube(seen.points.map(|point| point + eye)))?;
        let piece = Piece::of(self.cone, &own, trace).unwrap_or(seen);
        let mut ends = piece.points;
        for (end, reached) in ends.iter_mut().enumerate() {
            let direction = (piece.points[end] - piece.points[1 - end]).normalize();
            let is_in_line = |next: &&Piece| {
                let (step, play) = (next.step(), FLAT + piece.play + next.play);
                step.cross(direction).length() < play * step.dot(direction)
            };
            let mut joint = piece.joints[end];
            loop {
                let key = (primitive.target, section, joint);
                if !self.known.contains_key(&key) {
                    let tube = Tube([piece.points[1 - end] + eye, *reached + eye]);
                    let pieces =
                        self.pieces_from(Accepted { candidate: &own, ..primitive }, section, joint, tube).await?;
                    self.known.insert(key, pieces);
                }
                let longer = |a: &&Piece, b: &&Piece| a.step().length_squared().total_cmp(&b.step().length_squared());
                let Some(&next) = self.known[&key].iter().filter(is_in_line).max_by(longer) else { break };
                (joint, *reached) = (next.joints[1], next.points[1]);
                self.pace.spend(60 + 15 * self.known[&key].len()).await;
            }
        }
        // An edge that was followed in a later frame goes back with its piece to where the snap saw that.
        if piece.points != seen.points {
            let along = |end: DVec3| (end - piece.points[0]).dot(piece.step()) / piece.step().length_squared();
            ends = ends.map(|end| seen.points[0] + seen.step() * along(end));
        }
        Ok(Some(Chain { ends: within_sections(self.cone, primitive.candidate, trace, ends), piece: seen }))
    }

    async fn pieces_from(
        &self,
        Accepted { candidate, target }: Accepted<'_, 'a>,
        section: Option<usize>,
        joint: Joint,
        tube: Tube,
    ) -> Result<Vec<Piece>, Need> {
        let around = self.neighbours.at(&candidate.placed, Vec3::from(joint[0].map(f32::from_bits)), tube)?;
        let mut own = Vec::with_capacity(around.len());
        for candidate in &around {
            own.extend(
                (candidate.placed.part_of(candidate.primitive) == target.part())
                    .then_some(Accepted { candidate, target }),
            );
        }
        self.pace.spend(1000 + 200 * own.len()).await;
        let traces: Vec<_> = match section {
            Some(section) => own.iter().map(|&one| (one, Trace::Cut(section))).collect(),
            None if candidate.placed.kind() == Kind::Line => own.iter().map(|&one| (one, Trace::Side(0))).collect(),
            None => {
                let sides = creases::edges(&own, self.cone.crease_angle.unwrap_or(0.0), self.pace).await;
                sides.into_iter().map(|(one, from)| (one, Trace::Side(from))).collect()
            }
        };
        Ok(traces
            .into_iter()
            .filter_map(|(one, trace)| Piece::of(self.cone, one.candidate, trace)?.leaving(joint))
            .collect())
    }
}

/// Whether the sections leave no more than a point of a piece, which is then no part of an edge.
pub(super) fn is_cut_to_a_point(cone: &Cone, candidate: &Candidate<'_>, trace: Trace) -> bool {
    Piece::of(cone, candidate, trace).is_some_and(|Piece { points, .. }| {
        let [from, to] = within_sections(cone, candidate, trace, points);
        let least = 1e-9 * points[0].distance(points[1]) + 4.0 * error_of(points, cone.frustum.camera.eye);
        [from, to] != points && from.distance(to) <= least
    })
}

/// What the filter's sections leave of a segment along a trace, given that they leave something.
fn within_sections(cone: &Cone, candidate: &Candidate<'_>, trace: Trace, ends: [DVec3; 2]) -> [DVec3; 2] {
    let layers = candidate.placed.object.layers;
    let cuts =
        cone.own_sections().filter(|&(index, cut)| cut.layers.intersects(layers) && Some(index) != trace.section());
    cuts.fold(ends, |ends, (_, cut)| clipped(ends, cut.plane, cone.frustum.camera.eye))
}

fn error_of([from, to]: [DVec3; 2], eye: DVec3) -> f64 {
    4.0 * ROUNDING_64 * (eye.abs() + from.abs() + to.abs()).element_sum()
}

/// Ends a segment where it passes through a plane.
fn clipped([from, to]: [DVec3; 2], plane: DVec4, eye: DVec3) -> [DVec3; 2] {
    let error = error_of([from, to], eye);
    let (start, end) = (plane_at(plane, from), plane_at(plane, to));
    let crossing = || from.lerp(to, (start / (start - end)).clamp(0.0, 1.0));
    match (start < -error, end < -error) {
        (true, false) => [crossing(), to],
        (false, true) => [from, crossing()],
        _ => [from, to],
    }
}
