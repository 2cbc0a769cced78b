//! Walks a ray through the objects' tree and their meshes' trees, front to back.

use super::lanes::{Kernel, Lanes, Portable, run_on_avx2};
use super::local_ray::{ExactRay, LocalRay};
use super::view::View;
use crate::bvh::{Link, MOST_HEIGHT, Subtree, Tree, WIDTH};
use crate::rules::{Candidate, Collector, Culler, Placed, RayRule, lanes};
use crate::scene::{Kind, Row, Shape};
use crate::stats::Stats;

/// Hands a collector every crossing before its horizon.
#[inline]
pub(super) fn cast<'a>(view: View<'a>, rule: &RayRule<'_>, collector: &mut impl Collector<'a>, stats: &mut Stats) {
    let cast = Cast { view, rule, collector, stats };
    if let Err(cast) = if view.portable { Err(cast) } else { run_on_avx2(cast) } {
        cast.run::<Portable>();
    }
}

struct Cast<'c, 'a, C> {
    view: View<'a>,
    rule: &'c RayRule<'c>,
    collector: &'c mut C,
    stats: &'c mut Stats,
}

impl<'a, C: Collector<'a>> Kernel for Cast<'_, 'a, C> {
    #[inline(always)]
    fn run<L: Lanes>(mut self) {
        let (follower, rule) = (self.view.follower, self.rule);
        if follower.bounds.is_empty() {
            return;
        }
        let mut primitives = Walk::new();
        // A lone object's own box tells all that the tree of objects could.
        if follower.objects.items().len() == 1 {
            return self.through_object::<L>(0, &mut primitives);
        }
        let ray = ExactRay::from_anchor(&rule.ray, follower.anchor, follower.bounds);
        let Some(ray) = LocalRay::new(ray, follower.bounds, rule.end) else { return };
        let mut objects = Walk::new();
        objects.start(follower.objects.tree());
        while let Some(position) = objects.next::<L>(follower.objects.tree(), &[], &ray, self.horizon(), self.stats) {
            self.through_object::<L>(position, &mut primitives);
        }
    }
}

impl<'a, C: Collector<'a>> Cast<'_, 'a, C> {
    #[inline(always)]
    fn horizon(&self) -> f64 {
        let horizon = self.collector.horizon();
        if horizon < self.rule.end { horizon } else { self.rule.end }
    }

    #[inline(always)]
    fn through_object<L: Lanes>(&mut self, position: usize, walk: &mut Walk) {
        let placed = self.view.placed(position, self.rule.filter);
        let Some(placed) = placed.filter(|placed| placed.kind().is_surface()) else { return };
        let Some(shape) = self.view.shape(&placed, self.stats).filter(|shape| !shape.bounds.is_empty()) else { return };
        match ExactRay::into_object(&self.rule.ray, &placed.transform, shape.bounds) {
            Some(ray) => self.through_mesh::<L>(&placed, shape, ray, walk),
            None => self.through_flattened_mesh(&placed, shape),
        }
    }

    #[inline(always)]
    fn through_mesh<L: Lanes>(&mut self, placed: &Placed<'a>, shape: &Shape, ray: ExactRay, walk: &mut Walk) {
        let Some(ray) = LocalRay::new(ray, shape.bounds, self.horizon()) else { return };
        let triangles = if shape.kind == Kind::Triangle { shape.rows.as_chunks().0 } else { &[] };
        walk.start(&shape.tree);
        while let Some(leaf) = walk.next::<L>(&shape.tree, triangles, &ray, self.horizon(), self.stats) {
            let kept = if shape.kind == Kind::Triangle { ray.may_cross::<L>(shape.leaf(leaf)) } else { 1 };
            self.test_leaf(placed, shape, leaf, kept as u8);
        }
    }

    /// Without an inverse there is no local ray, but the two planes that meet in the ray can still be moved.
    #[cold]
    fn through_flattened_mesh(&mut self, placed: &Placed<'a>, shape: &Shape) {
        let (frame, mut culler) = (&self.rule.frame, Culler::default());
        let planes = [frame.x, -frame.x, frame.y, -frame.y].map(|normal| normal.extend(0.0));
        culler.aim_planes((planes, []), self.rule.ray.origin, &placed.transform, shape.bounds);
        let mut boxes_tested = 0;
        let mut touches = |boxes: &_| {
            boxes_tested += WIDTH as u64;
            culler.sides(boxes).touching()
        };
        shape.tree.any_leaf(&mut touches, &mut |leaf| {
            self.test_leaf(placed, shape, leaf, u8::MAX);
            false
        });
        self.stats.boxes_tested += boxes_tested;
    }

    #[inline(always)]
    fn test_leaf(&mut self, placed: &Placed<'a>, shape: &Shape, leaf: usize, kept: u8) {
        self.stats.primitives_tested += WIDTH as u64;
        for position in lanes(kept).map(|lane| leaf * WIDTH + lane) {
            if let Some(corners) = shape.corners(position) {
                let candidate = Candidate { placed: *placed, primitive: shape.primitive(position), corners };
                self.rule.test(&candidate, self.collector);
            }
        }
    }
}

type TriangleLeaf = [Row; 10];

/// The boxes that a ray has still to enter, nearest on top.
struct Walk {
    /// Seven siblings can wait on each level of the highest tree.
    waiting: [Waiting; 7 * MOST_HEIGHT + 1],
    len: usize,
}

#[derive(Clone, Copy, Default)]
struct Waiting {
    link: Link,
    entry: f32,
}

impl Walk {
    #[inline(always)]
    fn new() -> Self {
        Self { waiting: [Waiting::default(); 7 * MOST_HEIGHT + 1], len: 0 }
    }

    #[inline(always)]
    fn start(&mut self, tree: &Tree) {
        (self.waiting[0], self.len) = (Waiting { link: tree.root(), entry: 0.0 }, 1);
    }

    /// The next leaf that the ray enters before a world distance. `leaves` are only prefetched.
    #[inline(always)]
    fn next<L: Lanes>(
        &mut self,
        tree: &Tree,
        leaves: &[TriangleLeaf],
        ray: &LocalRay,
        horizon: f64,
        stats: &mut Stats,
    ) -> Option<usize> {
        let limit = ray.limit(horizon);
        'waiting: loop {
            self.len = self.len.checked_sub(1)?;
            let Waiting { mut link, entry } = self.waiting[self.len];
            if entry > limit {
                continue;
            }
            loop {
                let node = match tree.follow(link) {
                    Subtree::Node(node) => node,
                    Subtree::Leaf(leaf) => return Some(leaf),
                };
                stats.boxes_tested += WIDTH as u64;
                let (mut entered, entries) = ray.enters::<L>(&node.boxes, limit);
                if entered == 0 {
                    continue 'waiting;
                }
                let siblings = self.len;
                let mut nearest = entered.trailing_zeros() as usize & 7;
                entered &= entered - 1;
                L::prefetch(tree.address_of(node.links[nearest], leaves), 320);
                while entered != 0 {
                    let mut other = entered.trailing_zeros() as usize & 7;
                    entered &= entered - 1;
                    // The siblings load while the nearest is searched.
                    L::prefetch(tree.address_of(node.links[other], leaves), 320);
                    if entries[other] < entries[nearest] {
                        (nearest, other) = (other, nearest);
                    }
                    self.wait(siblings, Waiting { link: node.links[other], entry: entries[other] });
                }
                link = node.links[nearest];
            }
        }
    }

    /// Sorts a box in among its siblings, which start at `siblings`.
    #[inline(always)]
    fn wait(&mut self, siblings: usize, new: Waiting) {
        let mut at = self.len;
        while at > siblings && self.waiting[at - 1].entry < new.entry {
            self.waiting[at] = self.waiting[at - 1];
            at -= 1;
        }
        self.waiting[at] = new;
        self.len += 1;
    }
}
