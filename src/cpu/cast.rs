//! Walks a ray through the objects' tree and their meshes' trees, front to back.

use std::hint::black_box;

use super::lanes::{Kernel, Lanes, run};
use super::local_ray::{Heading, LocalRay};
use super::triangles::Shear;
use super::view::View;
use super::walk::{Stack, Walk};
use crate::bvh::{Boxes, WIDTH};
use crate::cull::{Culler, lanes};
use crate::hit::Hit;
use crate::rules::{Candidate, Collector, NearestSoFar, Placed, RayRule};
use crate::scene::{Corners, Kind, Shape, Snapshot, TriangleLeaf};
use crate::stats::Stats;

/// Hands a collector every crossing before its horizon.
#[inline]
pub(super) fn cast<'a>(view: View<'a>, rule: &RayRule<'_>, collector: &mut impl Collector<'a>, stats: &mut Stats) {
    run(Cast::<_, false> { view, rule, collector, stats, horizon: rule.end, deferred: None }, view.portable);
}

/// The primitive that a ray meets first. Unless f32 leaves a doubt, no exact test is run.
#[inline]
pub(super) fn first_met(view: View<'_>, rule: &RayRule<'_>, stats: &mut Stats) -> Option<Met> {
    let collector = &mut NearestSoFar::default();
    let cast = Cast::<_, true> { view, rule, collector, stats, horizon: rule.end, deferred: None };
    let deferred = run(cast, view.portable);
    let met = |&(Candidate { placed, primitive, corners }, _)| Met { slot: placed.id.slot, primitive, corners };
    deferred.map(Find::met).or_else(|| collector.0.as_ref().map(met))
}

/// A candidate that borrows nothing.
#[derive(Clone, Copy, Debug)]
pub(super) struct Met {
    slot: u32,
    primitive: u32,
    corners: Corners,
}

impl Met {
    fn at(slot: u32, shape: &Shape, position: usize) -> Option<Self> {
        Some(Self { slot, primitive: shape.primitive(position), corners: shape.corners(position)? })
    }

    #[inline(always)]
    pub fn candidate(self, scene: &Snapshot) -> Option<Candidate<'_>> {
        Some(Candidate { placed: Placed::at(scene, self.slot)?, primitive: self.primitive, corners: self.corners })
    }

    /// The hit on the primitive that [`first_met`] found for this rule.
    #[inline]
    pub fn hit(self, scene: &Snapshot, rule: &RayRule<'_>) -> Option<Hit> {
        let candidate = self.candidate(scene)?;
        let judged = || NearestSoFar::among(self.candidate(scene), rule).hit(rule);
        if candidate.placed.kind() != Kind::Triangle {
            return judged();
        }
        let hit = Some(rule.hit_on_triangle(&candidate));
        debug_assert_eq!(hit, judged(), "f32 was sure of a crossing that does not count");
        hit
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
struct Cast<'c, 'a, C, const DEFERS: bool> {
    view: View<'a>,
    rule: &'c RayRule<'c>,
    collector: &'c mut C,
    stats: &'c mut Stats,
    /// Nothing beyond this distance matters.
    horizon: f64,
    /// The latest such triangle, and the least distance at which the ray may meet it.
    deferred: Option<(Find<'a>, f64)>,
}

impl<'a, C: Collector<'a>, const DEFERS: bool> Kernel for Cast<'_, 'a, C, DEFERS> {
    /// The deferred triangle, if it wins with no rival. Otherwise the collector has the answer.
    type Output = Option<Find<'a>>;

    #[inline(always)]
    fn run<L: Lanes>(mut self) -> Self::Output {
        let (heading, inner) = (Heading::new(self.rule.ray.direction), &mut [Default::default(); _]);
        for group in self.view.groups {
            // A lone object's own boxes tell all that a tree over it could.
            if let [slot] = group.items[..] {
                self.through_object::<L>(slot, heading, inner);
                continue;
            }
            let (ray, outer) = (LocalRay::in_group(&self.rule.ray, heading, group), &mut [Default::default(); _]);
            let mut walk = Walk::<L, _>::new(&group.tree, &group.items, &ray, outer);
            while let Some(&slot) = walk.next(ray.depth(self.horizon)).and_then(|leaf| group.items.get(leaf)) {
                self.through_object::<L>(slot, heading, inner);
            }
            self.stats.boxes_tested += walk.boxes_tested;
        }

        let (find, _) = self.deferred.filter(|&(_, near)| near <= self.horizon)?;
        if self.collector.horizon() == f64::INFINITY {
            return Some(find);
        }
        judge(self.view.scene, self.rule, find.met(), self.collector);
        None
    }
}

impl<'a, C: Collector<'a>, const DEFERS: bool> Cast<'_, 'a, C, DEFERS> {
    #[inline(always)]
    fn through_object<L: Lanes>(&mut self, slot: u32, heading: Heading, stack: &mut Stack) {
        let Some(placed) = Placed::at(self.view.scene, slot) else { return };
        if !placed.passes(self.rule.filter) || !placed.kind().is_surface() {
            return;
        }
        let Some(shape) = self.view.shape(&placed, self.stats).filter(|shape| !shape.bounds.is_empty()) else { return };
        let Some(ray) = LocalRay::in_object(&self.rule.ray, heading, &placed.transform, shape) else {
            *self.stats += through_flattened(self.view.scene, self.rule, slot, shape, self.collector);
            return self.shorten(self.collector.horizon());
        };
        let (shear, leaves) = (Shear::new(&ray, shape.longest_side), shape.triangles());
        // Left in memory, each number is spread over the lanes as it is loaded, and only if it is needed.
        let shear = black_box(&shear);
        let (mut walk, mut limit) = (Walk::<L, _>::new(&shape.tree, leaves, &ray, stack), ray.depth(self.horizon));
        while let Some(leaf) = walk.next(limit) {
            self.stats.primitives_tested += WIDTH as u64;
            let Some(leaf) = leaves.get(leaf) else {
                // A sphere is alone in its mesh.
                Met::at(slot, shape, 0).into_iter().for_each(|sphere| self.judge(sphere));
                continue;
            };
            let Some(crossings) = shear.cross::<L>(leaf, limit) else { continue };
            for lane in lanes(crossings.possible as u8) {
                let find = Find { leaf, lane: lane as u32, slot };
                let (near, far) = (ray.distance(crossings.near[lane]), ray.distance(crossings.far[lane]));
                if DEFERS && crossings.sure >> lane & 1 == 1 && self.rule.surely_counts(&placed, near, far) {
                    self.defer(find, near, far);
                } else {
                    self.judge(find.met());
                }
            }
            limit = ray.depth(self.horizon);
        }
        self.stats.boxes_tested += walk.boxes_tested;
    }

    #[inline(always)]
    fn defer(&mut self, find: Find<'a>, near: f64, far: f64) {
        if near <= self.horizon {
            self.shorten(far);
            if let Some((rival, _)) = self.deferred.replace((find, near)).filter(|rival| rival.1 <= self.horizon) {
                self.judge(rival.met());
            }
        }
    }

    #[inline(always)]
    fn judge(&mut self, met: Met) {
        judge(self.view.scene, self.rule, met, self.collector);
        self.shorten(self.collector.horizon());
    }

    #[inline(always)]
    fn shorten(&mut self, horizon: f64) {
        self.horizon = if horizon < self.horizon { horizon } else { self.horizon };
    }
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
