//! Gathers the primitives near the cursor, nearest box first, and stops as soon as the choice is certain.

use super::cast::cast;
use super::frontier::{Content, Frontier, Owner, Waiting};
use super::view::View;
use crate::bvh::{Boxes, Group, Subtree, WIDTH};
use crate::cull::{Culler, lanes};
use crate::hit::Hit;
use crate::rules::{AnySoFar, Candidate, Choice, Cone, NearestSoFar, Placed, RayRule};
use crate::scene::{Kind, Shape};
use crate::stats::Stats;

pub(super) fn pick_around(view: View<'_>, cone: &Cone, stats: &mut Stats) -> Option<Hit> {
    let (rule, mut under_cursor) = (cone.under_cursor(), NearestSoFar::default());
    cast(view, &rule, &mut under_cursor, stats);
    if under_cursor.0.is_some() && !cone.is_snap() && view.scene.thin_meshes == 0 {
        return under_cursor.hit(&rule);
    }
    let likely_reach = under_cursor.0.and_then(|(surface, _)| cone.reach_on(&surface));
    let mut least_reach = likely_reach.map_or(0.0, |reach| reach.min(cone.full_reach() / 4.0));

    let aimed = |group: &Group| {
        let mut culler = Culler::default();
        culler.aim_at_objects(&cone.frustum, group.anchor, group.bounds);
        culler
    };
    let groups = view.groups.iter().map(aimed).collect();
    let mut gather = Gather { view, cone, stats, groups, objects: Vec::new(), candidates: Vec::with_capacity(64) };

    let surfaces = cone.class(Kind::Triangle);
    let first = if view.scene.thin_meshes > 0 { cone.class(Kind::Point) } else { surfaces };
    let roots = view.groups.iter().zip(0..).map(|(group, index)| Waiting {
        pixels: 0.0,
        owner: Owner::Group(index),
        content: Content::Subtree(group.tree.root()),
    });
    let mut frontiers = [0, 1, 2].map(|class| Frontier::new(roots.clone().filter(|_| class >= first)));
    loop {
        let reach = [0, 1, 2].map(|class| gather.advance(class, &mut frontiers[class], least_reach));
        let mut is_blocked = |rule: &RayRule<'_>| {
            let mut any = AnySoFar::default();
            cast(view, rule, &mut any, gather.stats);
            any.0
        };
        match cone.choose(&gather.candidates, reach, Some(&mut is_blocked)) {
            Choice::Made(hit) => return hit,
            Choice::TooNarrow(reach) => least_reach = reach + reach.min(0.25).max(reach / 4.0) + Cone::REACH_MARGIN,
        }
    }
}

struct Gather<'g, 'a> {
    view: View<'a>,
    cone: &'g Cone,
    stats: &'g mut Stats,
    /// One for each of the view's.
    groups: Vec<Culler>,
    objects: Vec<(Placed<'a>, &'a Shape, Culler)>,
    candidates: Vec<Candidate<'a>>,
}

impl<'a> Gather<'_, 'a> {
    /// Opens boxes out to `floor`, and on until a primitive lies wholly within the reach. Returns that reach.
    fn advance(&mut self, class: usize, frontier: &mut Frontier, floor: f64) -> f64 {
        let has_some = self.candidates.iter().any(|one| self.cone.class(one.placed.kind()) == class);
        frontier.aim(floor, if has_some { floor } else { f64::INFINITY });
        while let Some(nearest) = frontier.pop() {
            let tree = match nearest.owner {
                Owner::Group(group) => &self.view.groups[group as usize].tree,
                Owner::Object(object) => &self.objects[object as usize].1.tree,
            };
            match nearest.content {
                Content::Primitive(position) => self.collect(nearest.owner, position as usize, frontier),
                Content::Subtree(link) => match (tree.follow(link), nearest.owner) {
                    (Subtree::Node(node), _) => {
                        self.open(&node.boxes, nearest, frontier, |lane| Content::Subtree(node.links[lane]));
                    }
                    (Subtree::Leaf(leaf), Owner::Object(object)) => {
                        let primitive = |lane| Content::Primitive((leaf * WIDTH + lane) as u32);
                        self.open(&self.objects[object as usize].1.primitive_boxes(leaf), nearest, frontier, primitive);
                    }
                    (Subtree::Leaf(leaf), Owner::Group(group)) => {
                        let slot = self.view.groups[group as usize].items[leaf];
                        self.enter(class, slot, nearest.pixels).into_iter().for_each(|root| frontier.push(root));
                    }
                },
            }
        }
        frontier.cleared()
    }

    fn collect(&mut self, owner: Owner, position: usize, frontier: &mut Frontier) {
        let Owner::Object(object) = owner else { return };
        let (placed, shape, _) = self.objects[object as usize];
        let Some(corners) = shape.corners(position) else { return };
        let candidate = Candidate { placed, primitive: shape.primitive(position), corners };
        self.stats.primitives_tested += 1;
        frontier.shrink_to(|| self.cone.likely_reach(&candidate));
        self.candidates.push(candidate);
    }

    fn open(&mut self, boxes: &Boxes, parent: Waiting, frontier: &mut Frontier, content: impl Fn(usize) -> Content) {
        self.stats.boxes_tested += WIDTH as u64;
        let culler = match parent.owner {
            Owner::Group(group) => &self.groups[group as usize],
            Owner::Object(object) => &self.objects[object as usize].2,
        };
        let pixels = culler.pixels_from(self.cone.cursor, boxes);
        for lane in
            lanes(culler.sides(boxes).touching()).filter(|&lane| f64::from(pixels[lane]) <= self.cone.full_reach())
        {
            frontier.push(Waiting { pixels: pixels[lane].max(parent.pixels), content: content(lane), ..parent });
        }
    }

    /// The root of an object, if it is of this class.
    fn enter(&mut self, class: usize, slot: u32, pixels: f32) -> Option<Waiting> {
        let frustum = &self.cone.frustum;
        let placed = self.view.placed(slot, &frustum.filter)?;
        let shape = (self.cone.class(placed.kind()) == class).then(|| self.view.shape(&placed, self.stats))??;
        let mut culler = Culler::default();
        culler.aim(frustum, &placed.transform, shape.bounds, placed.object.layers);
        self.objects.push((placed, shape, culler));
        let owner = Owner::Object(self.objects.len() as u32 - 1);
        Some(Waiting { pixels, owner, content: Content::Subtree(shape.tree.root()) })
    }
}
