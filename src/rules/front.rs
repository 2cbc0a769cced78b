//! Finds the surfaces near the cursor from front to back, to learn what they hide before anything is gathered.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::candidate::{Candidate, Placed};
use super::cone::Cone;
use super::cover::{Cover, MARGIN};
use super::sheets::Sheets;
use crate::bvh::{Boxes, Group, Link, Subtree, WIDTH};
use crate::cull::{Culler, Frustum, lanes};
use crate::math::Aabb;
use crate::scene::{Shape, Snapshot};
use crate::stats::Stats;

/// A triangle's look at this many cells costs as much as a step.
const CELLS_A_STEP: usize = 32;

/// A cover of fewer pixels than this gets fewer cells too.
const FULL_RADIUS: f64 = 8.0;

/// The surfaces that both pickers know to the last bit without a GPU: those of owned meshes that are not deformed.
#[derive(Clone, Copy)]
pub(crate) struct Surfaces<'a> {
    pub scene: &'a Snapshot,
    pub groups: &'a [Group],
}

impl<'a> Surfaces<'a> {
    /// What the nearest of them hide within a radius of the cursor, in up to so many cells a side, as far as so many steps
    /// can tell. A step is a node or a triangle. `None` if they hide nothing.
    pub fn cover(self, cone: &Cone, radius: f64, (side, steps): (u32, usize), stats: &mut Stats) -> Option<Cover> {
        cone.frustum.filter.predicate.is_none().then_some(())?;
        let side = ((f64::from(side) * radius / FULL_RADIUS) as u32).clamp(4, side).next_power_of_two();
        let mut sheets = Sheets::new(cone, radius, side)?;
        let mut search = Search::new(self, cone, radius + 4.0 * MARGIN, steps);
        while let Some(surface) = search.next(Some(&sheets.cover), stats) {
            search.steps = search.steps.saturating_sub(sheets.draw(&surface) / CELLS_A_STEP);
        }
        sheets.cover.is_useful.then_some(sheets.cover)
    }

    /// One of the first that the cursor's ray meets, if so many steps find one.
    #[cfg(gpu)]
    pub fn under_cursor(self, cone: &Cone, steps: usize, stats: &mut Stats) -> Option<Candidate<'a>> {
        let (rule, mut nearest) = (cone.under_cursor(), super::NearestSoFar::default());
        let mut search = Search::new(self, cone, MARGIN, steps);
        while let Some(surface) = search.next(None, stats) {
            rule.test(&surface, &mut nearest);
            if let Some((_, contact)) = nearest.first(&rule) {
                search.horizon = contact.distance * cone.frustum.camera.near.truncate().dot(rule.ray.direction);
            }
        }
        nearest.first(&rule).map(|(surface, _)| *surface)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Subtree(Link),
    /// Its position.
    Primitive(usize),
}

/// A box that has yet to be opened. The nearest is the greatest.
#[derive(Clone, Copy, PartialEq)]
struct Waiting {
    depth: f64,
    bounds: Aabb,
    /// Its tree, among `Search::owners`.
    owner: usize,
    content: Content,
}

impl Eq for Waiting {}

impl Ord for Waiting {
    fn cmp(&self, other: &Self) -> Ordering {
        other.depth.total_cmp(&self.depth)
    }
}

impl PartialOrd for Waiting {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[derive(Clone, Copy)]
enum Owner<'a> {
    Group(&'a Group),
    Object(Placed<'a>, &'a Shape),
}

struct Search<'a> {
    scene: &'a Snapshot,
    frustum: Frustum,
    owners: Vec<(Owner<'a>, Culler)>,
    waiting: BinaryHeap<Waiting>,
    /// It ends at this depth, or when it has no steps left.
    horizon: f64,
    steps: usize,
}

impl<'a> Search<'a> {
    /// Searches the square that reaches `half` pixels from the cursor.
    fn new(Surfaces { scene, groups }: Surfaces<'a>, cone: &Cone, half: f64, steps: usize) -> Self {
        let frustum = cone.frustum.around(cone.cursor, half);
        let (owners, waiting) = (Vec::with_capacity(8), BinaryHeap::with_capacity(64));
        let mut search = Self { scene, frustum, owners, waiting, horizon: f64::INFINITY, steps };
        for group in groups.iter().filter(|group| !group.bounds.is_empty()) {
            let mut culler = Culler::default();
            culler.aim_at_objects(&search.frustum, group.anchor, group.bounds);
            search.enter(Owner::Group(group), culler, group.bounds, group.tree.root());
        }
        search
    }

    fn enter(&mut self, owner: Owner<'a>, mut culler: Culler, bounds: Aabb, root: Link) {
        let Frustum { min, max, .. } = self.frustum;
        culler.narrow_to(min.midpoint(max), (max.x - min.x) / 2.0);
        let (depth, content) = (culler.least_depth(bounds), Content::Subtree(root));
        self.waiting.push(Waiting { depth, bounds, owner: self.owners.len(), content });
        self.owners.push((owner, culler));
    }

    /// The next surface that a cover does not hide.
    fn next(&mut self, cover: Option<&Cover>, stats: &mut Stats) -> Option<Candidate<'a>> {
        loop {
            let Waiting { depth, bounds, owner: index, content } = self.waiting.pop()?;
            if depth > self.horizon || cover.is_some_and(|cover| cover.hides_all_from(depth)) {
                return None;
            }
            let (owner, culler) = &self.owners[index];
            if cover.is_some_and(|cover| cover.is_useful && cover.hides(culler, bounds)) {
                continue;
            }
            self.steps = self.steps.checked_sub(1)?;
            match (*owner, content) {
                (Owner::Object(placed, shape), Content::Primitive(position)) => {
                    stats.primitives_tested += 1;
                    if let Some(candidate) = Candidate::at(&placed, shape, position) {
                        return Some(candidate);
                    }
                }
                (Owner::Object(_, shape), Content::Subtree(link)) => match shape.tree.follow(link) {
                    Subtree::Node(node) => {
                        self.open(index, &node.boxes, stats, |lane| Content::Subtree(node.links[lane]))
                    }
                    Subtree::Leaf(leaf) => {
                        self.open(index, &shape.primitive_boxes(leaf), stats, |lane| {
                            Content::Primitive(leaf * WIDTH + lane)
                        });
                    }
                },
                (Owner::Group(group), Content::Subtree(link)) => match group.tree.follow(link) {
                    Subtree::Node(node) => {
                        self.open(index, &node.boxes, stats, |lane| Content::Subtree(node.links[lane]))
                    }
                    Subtree::Leaf(leaf) => drop(self.enter_object(group.items[leaf])),
                },
                (Owner::Group(_), Content::Primitive(_)) => {}
            }
        }
    }

    fn open(&mut self, owner: usize, boxes: &Boxes, stats: &mut Stats, content: impl Fn(usize) -> Content) {
        stats.boxes_tested += WIDTH as u64;
        let culler = &self.owners[owner].1;
        for (lane, bounds) in lanes(culler.sides(boxes).touching()).map(|lane| (lane, boxes.get(lane))) {
            self.waiting.push(Waiting { depth: culler.least_depth(bounds), bounds, owner, content: content(lane) });
        }
    }

    fn enter_object(&mut self, slot: u32) -> Option<()> {
        let placed = Placed::at(self.scene, slot).filter(|placed| placed.passes(&self.frustum.filter))?;
        let shape =
            &placed.mesh.mesh.owned().filter(|_| placed.kind().is_surface() && !placed.object.is_deformed())?.shape;
        let mut culler = Culler::default();
        culler.aim(&self.frustum, &placed.transform, shape.bounds, placed.object.layers);
        self.enter(Owner::Object(placed, shape), culler, shape.bounds, shape.tree.root());
        Some(())
    }
}
