//! Walks eight neighbouring rays through the trees together, one in each lane, as in Wald and others (2001).
//!
//! They share each node's fetch, sort and branches, and each object's set-up. Rays that are no neighbours go alone.

use std::array::from_fn;

use super::cast::{first_met, through_object};
use super::local_ray::{Heading, LocalRay};
use super::search::{FirstSearch, Met, Search};
use super::slabs::PacketSlabs;
use super::triangles::Shear;
use super::view::View;
use crate::bvh::{Link, Subtree, Tree, WIDTH};
use crate::cull::lanes;
use crate::math::Ray;
use crate::query::Filter;
use crate::rules::{NearestSoFar, RayRule};
use crate::simd::{Kernel, Lanes, run};
use crate::stats::Stats;

/// The rays of a packet part by at most this angle, and start within this share of the scene's size.
const MOST_SPREAD: f64 = 1.0 / 16.0;

/// The primitive that each ray meets first.
pub(super) fn each_first_met(view: View<'_>, rays: &[Ray], filter: &Filter, stats: &mut Stats) -> Vec<Option<Met>> {
    let size = view.groups.first().map_or(0.0, |group| group.bounds.girth());
    let (mut found, stacks) = (Vec::with_capacity(rays.len()), &mut Stacks::default());
    for rays in rays.chunks(WIDTH) {
        let is_near = |ray: &Ray| {
            ray.direction.abs_diff_eq(rays[0].direction, MOST_SPREAD)
                && ray.origin.abs_diff_eq(rays[0].origin, MOST_SPREAD * size)
        };
        match rays
            .first_chunk()
            .filter(|rays| view.scene.ordered == 0 && rays.iter().all(is_near))
            .and_then(|rays| run(Packet(view, rays, filter, stacks, stats), view.portable))
        {
            Some(together) => found.extend(together),
            None => found.extend(rays.iter().map(|ray| first_met(view, ray, filter, stats))),
        }
    }
    found
}

/// For the walks among objects and within one. Each walk leaves its stack empty for the next.
type Stacks = [Vec<Waiting>; 2];

struct Packet<'c>(View<'c>, &'c [Ray; WIDTH], &'c Filter, &'c mut Stacks, &'c mut Stats);

impl Kernel for Packet<'_> {
    /// `None` if the rays do not all run the same way on each axis.
    type Output = Option<[Option<Met>; WIDTH]>;

    #[inline(always)]
    fn run<L: Lanes>(self) -> Self::Output {
        let Self(view, rays, filter, [outer, inner], stats) = self;
        let rules: [_; WIDTH] = from_fn(|ray| RayRule::new(rays[ray], filter));
        let headings: [_; WIDTH] = from_fn(|ray| Heading::new(rays[ray].direction));
        let (mut nearest, mut next) = (<[NearestSoFar<'_>; WIDTH]>::default(), 0..);
        let mut searches =
            nearest.each_mut().map(|nearest| Search::new(view.scene, &rules[next.next().unwrap_or(0)], nearest));
        for group in view.groups {
            if let [slot] = group.items[..] {
                together_through_object::<L>(view, (&mut searches, &headings), slot, u8::MAX, inner, stats);
                continue;
            }
            let locals: [_; WIDTH] = from_fn(|ray| LocalRay::in_group(&rays[ray], headings[ray], group));
            let mut walk = PacketWalk::<L>::new(&group.tree, PacketSlabs::new(&locals, u8::MAX)?, u8::MAX, outer);
            while let Some((leaf, active)) = walk.next(&from_fn(|ray| locals[ray].depth(searches[ray].horizon)), stats)
            {
                together_through_object::<L>(view, (&mut searches, &headings), group.items[leaf], active, inner, stats);
            }
        }
        Some(searches.each_mut().map(Search::finish))
    }
}

/// `active` has a bit for each ray that enters the object's box.
#[inline(always)]
fn together_through_object<'a, L: Lanes>(
    view: View<'a>,
    (searches, headings): (&mut [FirstSearch<'_, 'a>; WIDTH], &[Heading; WIDTH]),
    slot: u32,
    active: u8,
    stack: &mut Vec<Waiting>,
    stats: &mut Stats,
) {
    'together: {
        if active.count_ones() < LEAST_RAYS {
            break 'together;
        }
        let Some((placed, shape)) = view.surface(slot, searches[0].rule.filter, stats) else { return };
        let (mut locals, mut limits) = ([LocalRay::default(); WIDTH], [-1.0; WIDTH]);
        for ray in lanes(active) {
            let local = LocalRay::in_object(&searches[ray].rule.ray, headings[ray], &placed.transform, shape);
            let Some(local) = local else { break 'together };
            (locals[ray], limits[ray]) = (local, local.depth(searches[ray].horizon));
        }
        let Some(slabs) = PacketSlabs::new(&locals, active) else { break 'together };
        let shears: [_; WIDTH] = from_fn(|ray| Shear::new(&locals[ray], shape.longest_side));
        let mut walk = PacketWalk::<L>::new(&shape.tree, slabs, active, stack);
        while let Some((leaf, active)) = walk.next(&limits, stats) {
            for ray in lanes(active) {
                stats.primitives_tested += WIDTH as u64;
                let (local, leaf) = (
                    (&locals[ray], &shears[ray]),
                    shape.triangles().get(leaf).or_else(|| shape.patched_triangles(leaf)),
                );
                limits[ray] = searches[ray].in_leaf::<L>((&placed, shape), local, leaf, limits[ray]);
            }
        }
        return;
    }
    let stack = &mut [Default::default(); _];
    for ray in lanes(active) {
        through_object::<L, _, _>(view, &mut searches[ray], slot, headings[ray], stack, stats);
    }
}

/// Fewer rays than this are quicker through an object alone.
const LEAST_RAYS: u32 = 3;

/// A box that some rays have still to enter.
#[derive(Clone, Copy)]
struct Waiting {
    depths: [f32; WIDTH],
    /// The depth of the first of them, which boxes are sorted by.
    order: f32,
    link: Link,
    rays: u8,
}

struct PacketWalk<'w, L> {
    tree: &'w Tree,
    slabs: PacketSlabs<L>,
    stack: &'w mut Vec<Waiting>,
}

impl<'w, L: Lanes> PacketWalk<'w, L> {
    #[inline(always)]
    fn new(tree: &'w Tree, slabs: PacketSlabs<L>, rays: u8, stack: &'w mut Vec<Waiting>) -> Self {
        stack.push(Waiting { depths: [0.0; WIDTH], order: 0.0, link: tree.root(), rays });
        Self { tree, slabs, stack }
    }

    /// The next leaf that some rays enter before their limits, and a bit for each of them.
    #[inline(always)]
    fn next(&mut self, limits: &[f32; WIDTH], stats: &mut Stats) -> Option<(usize, u8)> {
        let (farthest, limits) =
            (limits.iter().fold(0.0, |most, &limit| if limit > most { limit } else { most }), L::load(limits));
        loop {
            let nearest = self.stack.pop()?;
            let active = nearest.rays & L::load(&nearest.depths).at_most(limits) as u8;
            let node = match self.tree.follow(nearest.link) {
                _ if active == 0 => continue,
                Subtree::Leaf(leaf) => return Some((leaf, active)),
                Subtree::Node(node) => node,
            };
            let (siblings, near) = (self.stack.len(), self.slabs.beam.enter(&node.boxes, farthest).0 as u8);
            stats.boxes_tested += WIDTH as u64 + u64::from(near.count_ones() * active.count_ones());
            for lane in lanes(near) {
                let (entering, depths) = self.slabs.enter(&node.boxes, lane, limits);
                let rays = entering as u8 & active;
                if rays != 0 {
                    let order = depths[rays.trailing_zeros() as usize % WIDTH];
                    let (child, mut at) = (Waiting { depths, order, link: node.links[lane], rays }, self.stack.len());
                    self.stack.push(child);
                    while at > siblings && self.stack[at - 1].order < order {
                        self.stack.swap(at - 1, at);
                        at -= 1;
                    }
                }
            }
        }
    }
}
