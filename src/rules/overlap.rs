//! Which primitives and vertices of an object lie in a sphere or a box.

use std::borrow::Cow;

use glam::DVec3;

use super::ball::{BallRule, NANOSECONDS_A_PIECE};
use super::ball_pieces::Pieces;
use super::candidate::{Candidate, Placed};
use super::clip::Polygon;
use super::region::Evidence;
use super::selection::SelectionBuilder;
use crate::bvh::{Link, Subtree, WIDTH};
use crate::cull::{Ball, BallCuller, lanes};
use crate::math::ROUNDING_64;
use crate::query::{Filter, Overlap, Solid};
use crate::scene::{Kind, Shape};

#[derive(Clone, Debug)]
pub(crate) struct OverlapRule {
    pub rule: BallRule,
    pub with_primitives: bool,
    pub with_vertices: bool,
}

impl OverlapRule {
    pub fn new(query: &Overlap) -> Self {
        let filter = query.near_walls.iter().copied().fold(query.filter.clone().masks(false), Filter::section);
        let (centre, sections) = (query.centre, filter.sections());
        let ball = match query.solid {
            Solid::Sphere { radius } => Ball::at(centre, radius, sections),
            // The centre was rounded, and a surface that lies on a wall must stay inside.
            Solid::Box { normals, half } => {
                let half = half + ROUNDING_64 * (half + centre.abs().element_sum());
                Ball {
                    axes: Some(normals),
                    half: half.min(DVec3::splat(Ball::ENDLESS)),
                    ..Ball::at(centre, 0.0, sections)
                }
            }
        };
        let rule = BallRule { ball, filter, heeds_sides: false };
        Self { rule, with_primitives: query.with_primitives, with_vertices: query.with_vertices }
    }

    /// Whether all that lies inside counts, with no need to look at it.
    pub fn takes_all_inside(&self) -> bool {
        self.rule.filter.predicate.is_none() && self.rule.filter.spans_all()
    }
}

impl SelectionBuilder<'_> {
    /// Notes a primitive if it overlaps, with those of its vertices that do. `is_touched` says that it is known to.
    /// Returns the nanoseconds that it roughly took.
    pub(super) fn judge_overlap(
        &mut self,
        overlap: &OverlapRule,
        candidate: &Candidate<'_>,
        is_touched: bool,
    ) -> usize {
        let (rule, placed, mut tried) = (&overlap.rule, &candidate.placed, 0);
        let overlaps = |&target: &_| is_touched || rule.touch(candidate, target, f64::INFINITY, &mut tried).is_some();
        if let Some(target) = candidate.accept(&rule.filter).filter(overlaps) {
            self.note(placed, candidate.primitive, Evidence::TOUCHES);
            if overlap.with_vertices && placed.kind() != Kind::Sphere {
                self.judge_vertices(Pieces {
                    rule,
                    candidate,
                    target,
                    doubt: rule.doubt_of(candidate),
                    tried: &mut tried,
                });
            }
        }
        placed.nanoseconds_to_touch() * if overlap.with_vertices { 2 } else { 1 } + tried * NANOSECONDS_A_PIECE
    }

    fn judge_vertices(&mut self, mut pieces: Pieces<'_, '_>) {
        let (candidate, part) = (pieces.candidate, pieces.target.part());
        let whole = Polygon::new(pieces.rule.ball.origin, &candidate.placed, candidate.local_corners(), 3);
        let vertices = candidate.vertices().into_iter().flatten().take(candidate.placed.kind().corners());
        for (corner, vertex) in vertices.enumerate() {
            let alone = Polygon { spots: Cow::Borrowed(&DVec3::AXES[corner..=corner]), ..whole };
            if !self.has_vertex(part, vertex) && pieces.first_on(&alone, f64::INFINITY).is_some() {
                self.note_vertex(part, vertex);
            }
        }
    }

    /// Notes all that matters of an object. A box that is wholly inside needs no primitive test.
    pub(super) async fn scan_overlap(&mut self, overlap: &OverlapRule, placed: &Placed<'_>, shape: &Shape) {
        let ball = &overlap.rule.ball;
        let culler = BallCuller::new(ball, &placed.transform, shape.bounds, Some(placed.object.layers));
        let (limit, trusted) = (culler.limit(ball.radius), if overlap.takes_all_inside() { u8::MAX } else { 0 });
        let mut stack: Vec<(Link, bool)> = Vec::with_capacity(64);
        stack.extend((!shape.bounds.is_empty()).then_some((shape.tree.root(), false)));
        self.pace.spend(150).await;
        while let Some((link, is_inside)) = stack.pop().filter(|_| self.wanted(placed) != Evidence::NONE) {
            match shape.tree.follow(link) {
                _ if is_inside => {
                    for leaf in shape.tree.leaves_under(link) {
                        let primitives = shape.primitives_at(leaf * WIDTH..(leaf + 1) * WIDTH);
                        primitives.for_each(|primitive| self.note_touched(overlap, placed, primitive, |_| true));
                        self.pace.spend(if overlap.with_vertices { 250 } else { 100 }).await;
                        if self.wanted(placed) == Evidence::NONE {
                            return;
                        }
                    }
                }
                Subtree::Node(node) => {
                    let reaches = culler.boxes(&node.boxes);
                    let (near, inside) = (reaches.within(limit), reaches.inside & trusted);
                    stack.extend(lanes(near & !inside).map(|lane| (node.links[lane], false)));
                    stack.extend(lanes(near & inside).map(|lane| (node.links[lane], true)));
                    self.pace.count(WIDTH, 0);
                    self.pace.spend(100).await;
                }
                Subtree::Leaf(leaf) => {
                    let reaches = culler.leaf(shape, leaf, limit);
                    let (near, touched) = (reaches.within(limit), reaches.touched & trusted);
                    let placed_corners =
                        reaches.corners.iter().fold(u8::MAX, |all, (within, beyond)| all & (within | beyond));
                    let settled = touched & if overlap.with_vertices { placed_corners } else { u8::MAX };
                    for lane in lanes(near & settled) {
                        let is_within = |corner: usize| reaches.corners[corner].0 >> lane & 1 == 1;
                        self.note_touched(overlap, placed, shape.primitive(leaf * WIDTH + lane), is_within);
                    }
                    let mut nanoseconds = 150;
                    for lane in lanes(near & !settled) {
                        let candidate = Candidate::at(placed, shape, leaf * WIDTH + lane);
                        nanoseconds +=
                            candidate.map_or(0, |own| self.judge_overlap(overlap, &own, touched >> lane & 1 == 1));
                    }
                    self.pace.count(0, WIDTH);
                    self.pace.spend(nanoseconds).await;
                }
            }
        }
    }

    #[inline]
    fn note_touched(
        &mut self,
        overlap: &OverlapRule,
        placed: &Placed<'_>,
        primitive: u32,
        is_within: impl Fn(usize) -> bool,
    ) {
        self.note(placed, primitive, Evidence::TOUCHES);
        if let Some(mesh) = placed.mesh.mesh.owned().filter(|_| overlap.with_vertices && placed.kind() != Kind::Sphere)
        {
            let part = placed.part_of(primitive);
            let corners = mesh.connectivity.vertices(primitive).into_iter().enumerate();
            corners.filter(|&(corner, _)| is_within(corner)).for_each(|(_, vertex)| self.note_vertex(part, vertex));
        }
    }
}
