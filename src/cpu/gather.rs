//! Gathers the primitives near the cursor, nearest boxes first, so that the reach shrinks early.

use std::ops::Range;

use super::view::View;
use crate::bvh::{Tree, WIDTH};
use crate::hit::Hit;
use crate::rules::{Candidate, Choice, Cone, Culler, Placed, Reach, lanes};
use crate::scene::{Kind, Shape};
use crate::stats::Stats;

pub(super) fn pick_around(view: View<'_>, cone: &Cone, stats: &mut Stats) -> Option<Hit> {
    let mut floor = 0.0;
    loop {
        let mut gather =
            Gather { view, cone, stats, class: 0, floor, reach: 0.0, objects: Vec::new(), leaves: Vec::new() };
        let (candidates, reach) = gather.all_classes();
        match cone.choose(&candidates, reach) {
            Choice::Made(hit) => return hit,
            Choice::LookWider(wider) => floor = wider,
        }
    }
}

struct Gather<'g, 'a> {
    view: View<'a>,
    cone: &'g Cone,
    stats: &'g mut Stats,
    class: usize,
    /// The reach does not shrink below this.
    floor: f64,
    reach: f64,
    objects: Vec<(Placed<'a>, &'a Shape)>,
    /// The index in `objects`, the leaf, and its pixels from the cursor.
    leaves: Vec<(usize, usize, f64)>,
}

impl<'a> Gather<'_, 'a> {
    fn all_classes(&mut self) -> (Vec<Candidate<'a>>, Reach) {
        let (follower, cone, least) = (self.view.follower, self.cone, self.floor);
        let (mut candidates, mut reach) = (Vec::new(), [cone.full_reach(); 3]);
        let (mut culler, mut object_culler) = (Culler::default(), Culler::default());
        culler.aim_at_objects(&cone.frustum, follower.anchor, follower.bounds);

        let surfaces = cone.class(Kind::Triangle);
        let first = if self.view.scene.thin_meshes > 0 { cone.class(Kind::Point) } else { surfaces };
        // Surfaces are gathered as far out as the points and lines that they may hide.
        let mut farthest_hidden = least;
        for (class, reach) in reach.iter_mut().enumerate().skip(first) {
            (self.class, self.reach) = (class, cone.full_reach());
            self.floor = if class == surfaces { farthest_hidden } else { least };
            let (tree, height) = (follower.objects.tree(), follower.objects.height());
            self.walk(tree, &culler, height - 1, 0, &mut |this, position, _| this.object(position, &mut object_culler));
            *reach = self.reach;
            if self.expand(&mut candidates) {
                farthest_hidden = farthest_hidden.max(self.reach);
            }
        }
        (candidates, reach)
    }

    fn object(&mut self, position: usize, culler: &mut Culler) {
        let frustum = &self.cone.frustum;
        let placed = self.view.placed(position, &frustum.filter);
        let Some(placed) = placed.filter(|placed| self.cone.class(placed.kind()) == self.class) else { return };
        let Some(shape) = self.view.shape(&placed, self.stats) else { return };
        culler.aim(frustum, &placed.transform, shape.bounds, placed.object.layers);
        self.objects.push((placed, shape));
        self.walk(&shape.tree, culler, shape.tree.height() - 1, 0, &mut |this, leaf, span| {
            this.reach = this.reach.min(Cone::likely_reach(&span).max(this.floor));
            this.leaves.push((this.objects.len() - 1, leaf, span.start));
        });
    }

    fn walk(
        &mut self,
        tree: &Tree,
        culler: &Culler,
        level: usize,
        index: usize,
        leaf: &mut impl FnMut(&mut Self, usize, Range<f64>),
    ) {
        self.stats.boxes_tested += WIDTH as u64;
        let node = tree.node(level, index);
        let (mut near, mut count) = ([(0, 0.0, 0.0); WIDTH], 0);
        for lane in lanes(culler.sides(node).touching()) {
            let span = self.cone.span(culler, node.get(lane));
            near[count] = (index * WIDTH + lane, span.start, span.end);
            count += usize::from(span.start <= self.reach);
        }
        near[..count].sort_unstable_by(|a, b| (a.1 + a.2).total_cmp(&(b.1 + b.2)));
        for &(child, start, end) in &near[..count] {
            match level.checked_sub(1) {
                _ if start > self.reach => {}
                Some(below) => self.walk(tree, culler, below, child, leaf),
                None => leaf(self, child, start..end),
            }
        }
    }

    /// Adds the primitives of the leaves that are still within reach, and says whether there were any.
    fn expand(&mut self, candidates: &mut Vec<Candidate<'a>>) -> bool {
        self.leaves.retain(|leaf| leaf.2 <= self.reach);
        self.stats.primitives_tested += (self.leaves.len() * WIDTH) as u64;
        candidates.reserve(self.leaves.len() * WIDTH);
        let any = !self.leaves.is_empty();
        for (object, leaf, _) in self.leaves.drain(..) {
            let (placed, shape) = self.objects[object];
            candidates.extend((leaf * WIDTH..(leaf + 1) * WIDTH).filter_map(|position| {
                Some(Candidate { placed, corners: shape.corners(position)?, primitive: shape.primitive(position) })
            }));
        }
        any
    }
}
