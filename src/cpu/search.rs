//! What one ray has found so far, and what it makes of each leaf that a walk brings it to.

use super::local_ray::LocalRay;
use super::triangles::Shear;
use crate::bvh::{Boxes, WIDTH};
use crate::cull::{Culler, lanes};
use crate::hit::Hit;
use crate::math::Transform;
use crate::rules::{Candidate, Collector, NearestSoFar, Placed, RayRule};
use crate::scene::{Corners, Kind, Shape, Snapshot, TriangleLeaf};
use crate::simd::Lanes;
use crate::stats::Stats;

/// A candidate that borrows nothing.
#[derive(Clone, Copy, Debug)]
pub(super) struct Met {
    slot: u32,
    primitive: u32,
    corners: Corners,
}

impl Met {
    #[inline(always)]
    pub fn of(candidate: &Candidate<'_>) -> Self {
        Self { slot: candidate.placed.id.slot, primitive: candidate.primitive, corners: candidate.corners }
    }

    fn at(slot: u32, shape: &Shape, position: usize) -> Option<Self> {
        Some(Self { slot, primitive: shape.primitive(position), corners: shape.corners(position)? })
    }

    #[inline(always)]
    pub fn candidate(self, scene: &Snapshot) -> Option<Candidate<'_>> {
        Some(Candidate {
            placed: Placed::at(scene, self.slot)?,
            primitive: self.primitive,
            corners: self.corners,
            carried: None,
        })
    }

    /// The hit on the primitive that a search found to be the first for this rule.
    #[inline(always)]
    pub fn hit(self, scene: &Snapshot, rule: &RayRule<'_>) -> Option<Hit> {
        let mut candidate = self.candidate(scene)?;
        if candidate.placed.kind() != Kind::Triangle {
            return self.judged(scene, rule);
        }
        debug_assert_eq!(
            Some(rule.hit_on_triangle(&candidate)),
            self.judged(scene, rule),
            "f32 was sure of a crossing that does not count"
        );
        if candidate.placed.transform.is_translation() {
            // The same arithmetic, but with a constant for the compiler to fold.
            candidate.placed.transform.linear = Transform::IDENTITY.linear;
            return Some(rule.hit_on_triangle(&candidate));
        }
        Some(rule.hit_on_triangle(&candidate))
    }

    #[inline(never)]
    fn judged(self, scene: &Snapshot, rule: &RayRule<'_>) -> Option<Hit> {
        NearestSoFar::among(self.candidate(scene), rule).hit(rule)
    }
}

/// A triangle that the ray may meet, where it stands in memory.
#[derive(Clone, Copy)]
struct Find<'a> {
    leaf: &'a TriangleLeaf,
    lane: u32,
    slot: u32,
}

impl Find<'_> {
    #[inline(always)]
    fn met(self) -> Met {
        let (primitive, corners) = self.leaf.get(self.lane as usize % WIDTH);
        Met { slot: self.slot, primitive, corners }
    }
}

/// With `DEFERS`, a triangle that surely counts hides what is behind it without being judged.
pub(super) struct Search<'c, 'a, C, const DEFERS: bool> {
    scene: &'a Snapshot,
    pub rule: &'c RayRule<'c>,
    collector: &'c mut C,
    /// Nothing beyond this distance matters.
    pub horizon: f64,
    /// The latest such triangle, and the least distance at which the ray may meet it.
    deferred: Option<(Find<'a>, f64)>,
}

/// A search for the primitive that a ray meets first.
pub(super) type FirstSearch<'c, 'a> = Search<'c, 'a, NearestSoFar<'a>, true>;

impl FirstSearch<'_, '_> {
    /// Unless f32 leaves a doubt, no exact test is run.
    #[inline(always)]
    pub fn finish(&mut self) -> Option<Met> {
        if let Some((find, _)) = self.deferred.filter(|&(_, near)| near <= self.horizon) {
            if self.collector.is_empty() {
                return Some(find.met());
            }
            self.judge(find.met());
        }
        self.collector.first(self.rule).map(|(candidate, _)| Met::of(candidate))
    }
}

impl<'c, 'a, C: Collector<'a>, const DEFERS: bool> Search<'c, 'a, C, DEFERS> {
    #[inline(always)]
    pub fn new(scene: &'a Snapshot, rule: &'c RayRule<'c>, collector: &'c mut C) -> Self {
        Self { scene, rule, collector, horizon: rule.end, deferred: None }
    }

    /// Tests a leaf of an object, whose box the ray enters before the depth `limit`. Returns the new limit.
    #[inline(always)]
    pub fn in_leaf<L: Lanes>(
        &mut self,
        (placed, shape): (&Placed<'a>, &'a Shape),
        (ray, shear): (&LocalRay, &Shear),
        leaf: Option<&'a TriangleLeaf>,
        limit: f32,
    ) -> f32 {
        let Some(leaf) = leaf else {
            // A sphere is alone in its mesh.
            Met::at(placed.id.slot, shape, 0).into_iter().for_each(|sphere| self.judge(sphere));
            return limit;
        };
        let Some(crossings) = shear.cross::<L>(leaf, limit) else { return limit };
        for lane in lanes(crossings.possible as u8) {
            let find = Find { leaf, lane: lane as u32, slot: placed.id.slot };
            let (near, far) = (ray.distance(crossings.near[lane]), ray.distance(crossings.far[lane]));
            if DEFERS && crossings.sure >> lane & 1 == 1 && self.rule.surely_counts(placed, near, far) {
                let is_masked = placed.is_cut_out(self.rule.filter);
                if near <= self.horizon && (!is_masked || meets_solid(self.scene, self.rule, find)) {
                    self.defer(find, near, far);
                }
            } else {
                self.judge(find.met());
            }
        }
        ray.depth(self.horizon)
    }

    /// For an object in whose space there is no local ray.
    #[inline(always)]
    pub fn through_flattened(&mut self, slot: u32, shape: &Shape) -> Stats {
        let stats = through_flattened(self.scene, self.rule, slot, shape, self.collector);
        self.shorten(self.collector.horizon());
        stats
    }

    #[inline(always)]
    fn defer(&mut self, find: Find<'a>, near: f64, far: f64) {
        self.shorten(far);
        if let Some((rival, _)) = self.deferred.replace((find, near)).filter(|rival| rival.1 <= self.horizon) {
            self.judge(rival.met());
        }
    }

    #[inline(always)]
    fn judge(&mut self, met: Met) {
        judge(self.scene, self.rule, met, self.collector);
        self.shorten(self.collector.horizon());
    }

    #[inline(always)]
    fn shorten(&mut self, horizon: f64) {
        self.horizon = if horizon < self.horizon { horizon } else { self.horizon };
    }
}

#[inline(never)]
fn meets_solid(scene: &Snapshot, rule: &RayRule<'_>, find: Find<'_>) -> bool {
    find.met().candidate(scene).is_some_and(|candidate| rule.meets_solid(&candidate))
}

#[inline(never)]
fn judge<'a>(scene: &'a Snapshot, rule: &RayRule<'_>, met: Met, collector: &mut impl Collector<'a>) {
    if let Some(candidate) = met.candidate(scene) {
        rule.test(&candidate, collector);
    }
}

/// Without an inverse there is no local ray, but the two planes that meet in the ray can still be moved.
#[cold]
fn through_flattened<'a>(
    scene: &'a Snapshot,
    rule: &RayRule<'_>,
    slot: u32,
    shape: &Shape,
    collector: &mut impl Collector<'a>,
) -> Stats {
    let (mut stats, mut culler) = (Stats::default(), Culler::default());
    let Some(placed) = Placed::at(scene, slot) else { return stats };
    let planes = [rule.frame.x, -rule.frame.x, rule.frame.y, -rule.frame.y].map(|normal| normal.extend(0.0));
    culler.aim_planes((planes, []), rule.ray.origin, &placed.transform, shape.bounds);
    let mut touches = |boxes: &Boxes| {
        stats.boxes_tested += WIDTH as u64;
        culler.sides(boxes).touching()
    };
    shape.tree.any_leaf(&mut touches, &mut |leaf| {
        stats.primitives_tested += WIDTH as u64;
        let primitives = (leaf * WIDTH..(leaf + 1) * WIDTH).filter_map(|position| Met::at(slot, shape, position));
        primitives.for_each(|met| judge(scene, rule, met, collector));
        false
    });
    stats
}
