//! Walks a ray through the objects' trees and their meshes' trees, front to back.

use std::hint::black_box;

use super::local_ray::{Heading, LocalRay};
use super::search::{Met, Search};
use super::triangles::Shear;
use super::view::View;
use super::walk::{Stack, Walk};
use crate::bvh::WIDTH;
use crate::hit::Hit;
use crate::math::Ray;
use crate::query::Filter;
use crate::rules::{Collector, NearestSoFar, RayRule, Unlimited};
use crate::simd::{Kernel, Lanes, run};
use crate::stats::Stats;

/// Hands a collector every crossing before its horizon.
#[inline]
pub(super) fn cast<'a>(view: View<'a>, rule: &RayRule<'_>, collector: &mut impl Collector<'a>, stats: &mut Stats) {
    run(Collect(view, Search::new(view.scene, rule, collector), stats), view.portable);
}

/// All that decides which crossing is in front. Ordered objects can win from behind, so they get a walk with no horizon.
pub(super) fn cast_for_front<'a>(view: View<'a>, rule: &RayRule<'_>, stats: &mut Stats) -> NearestSoFar<'a> {
    let mut nearest = NearestSoFar::default();
    cast(view, rule, &mut nearest, stats);
    if view.scene.ordered > 0 {
        run(CollectOrdered(view, Search::new(view.scene, rule, &mut Unlimited(&mut nearest)), stats), view.portable);
    }
    nearest
}

/// The primitive that a ray meets first.
pub(super) fn first_met(view: View<'_>, ray: &Ray, filter: &Filter, stats: &mut Stats) -> Option<Met> {
    if view.scene.ordered > 0 {
        let rule = RayRule::new(*ray, filter);
        return cast_for_front(view, &rule, stats).first(&rule).map(|(candidate, _)| Met::of(candidate));
    }
    run(First(view, ray, filter, stats), view.portable)
}

#[inline]
pub(super) fn first_hit(view: View<'_>, ray: &Ray, filter: &Filter, stats: &mut Stats) -> Option<Hit> {
    if view.scene.ordered > 0 {
        return first_met(view, ray, filter, stats)?.hit(view.scene, &RayRule::new(*ray, filter));
    }
    run(FirstHit(First(view, ray, filter, stats)), view.portable)
}

struct Collect<'c, 'a, C>(View<'a>, Search<'c, 'a, C, false>, &'c mut Stats);

impl<'a, C: Collector<'a>> Kernel for Collect<'_, 'a, C> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(mut self) {
        through_scene::<L, _, _>(self.0, &mut self.1, |_| true, self.2);
    }
}

struct CollectOrdered<'c, 'a, C>(View<'a>, Search<'c, 'a, C, false>, &'c mut Stats);

impl<'a, C: Collector<'a>> Kernel for CollectOrdered<'_, 'a, C> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(mut self) {
        let is_ordered = |slot| self.0.scene.object_at(slot).is_some_and(|object| object.is_ordered());
        through_scene::<L, _, _>(self.0, &mut self.1, is_ordered, self.2);
    }
}

struct First<'c>(View<'c>, &'c Ray, &'c Filter, &'c mut Stats);

impl First<'_> {
    #[inline(always)]
    fn find<L: Lanes>(self, rule: &RayRule<'_>) -> Option<Met> {
        let nearest = &mut NearestSoFar::default();
        let mut search = Search::new(self.0.scene, rule, nearest);
        through_scene::<L, _, _>(self.0, &mut search, |_| true, self.3);
        search.finish()
    }
}

impl Kernel for First<'_> {
    type Output = Option<Met>;

    #[inline(always)]
    fn run<L: Lanes>(self) -> Option<Met> {
        let rule = &RayRule::new(*self.1, self.2);
        self.find::<L>(rule)
    }
}

/// The hit is made in the kernel too, where the wider instructions serve f64 as well.
struct FirstHit<'c>(First<'c>);

impl Kernel for FirstHit<'_> {
    type Output = Option<Hit>;

    #[inline(always)]
    fn run<L: Lanes>(self) -> Option<Hit> {
        let (scene, rule) = (self.0.0.scene, &RayRule::new(*self.0.1, self.0.2));
        self.0.find::<L>(rule)?.hit(scene, rule)
    }
}

#[inline(always)]
fn through_scene<'a, L: Lanes, C: Collector<'a>, const DEFERS: bool>(
    view: View<'a>,
    search: &mut Search<'_, 'a, C, DEFERS>,
    is_wanted: impl Fn(u32) -> bool,
    stats: &mut Stats,
) {
    let (heading, inner) = (Heading::new(search.rule.ray.direction), &mut [Default::default(); _]);
    for group in view.groups {
        // A lone object's own boxes tell all that a tree over it could.
        if let [slot] = group.items[..]
            && is_wanted(slot)
        {
            through_object::<L, _, _>(view, search, slot, heading, inner, stats);
            continue;
        }
        let (ray, outer) = (LocalRay::in_group(&search.rule.ray, heading, group), &mut [Default::default(); _]);
        let mut walk = Walk::<L, _>::new(&group.tree, &group.items, &ray, outer);
        while let Some(&slot) = walk.next(ray.depth(search.horizon)).and_then(|leaf| group.items.get(leaf)) {
            if is_wanted(slot) {
                through_object::<L, _, _>(view, search, slot, heading, inner, stats);
            }
        }
        stats.boxes_tested += walk.boxes_tested;
    }
}

#[inline(always)]
pub(super) fn through_object<'a, L: Lanes, C: Collector<'a>, const DEFERS: bool>(
    view: View<'a>,
    search: &mut Search<'_, 'a, C, DEFERS>,
    slot: u32,
    heading: Heading,
    stack: &mut Stack,
    stats: &mut Stats,
) {
    let Some((placed, shape)) = view.surface(slot, search.rule.filter, stats) else { return };
    let Some(ray) = LocalRay::in_object(&search.rule.ray, heading, &placed.transform, shape) else {
        return *stats += search.through_flattened(slot, shape);
    };
    let (shear, leaves) = (Shear::new(&ray, shape.longest_side), shape.triangles());
    // Left in memory, each number is spread over the lanes as it is loaded, and only if it is needed.
    let shear = black_box(&shear);
    let (mut walk, mut limit) = (Walk::<L, _>::new(&shape.tree, leaves, &ray, stack), ray.depth(search.horizon));
    while let Some(leaf) = walk.next(limit) {
        stats.primitives_tested += WIDTH as u64;
        limit = search.in_leaf::<L>(
            (&placed, shape),
            (&ray, shear),
            leaves.get(leaf).or_else(|| shape.patched_triangles(leaf)),
            limit,
        );
    }
    stats.boxes_tested += walk.boxes_tested;
}
