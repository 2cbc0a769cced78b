//! Gathers the primitives near the cursor, nearest box first, and stops as soon as the choice is certain.

use super::cast::{cast, cast_for_front};
use super::frontier::{Content, Frontier, Owner, Waiting};
use super::marks::{front_at, sized_points_in};
use super::view::View;
use crate::bvh::{Boxes, Group, Subtree, WIDTH};
use crate::cull::{Culler, lanes};
use crate::hit::Hit;
use crate::math::Aabb;
use crate::pace::Pace;
use crate::rules::{
    Candidate, Choice, Cone, Cover, Gathered, Hiding, Neighbours, PixelRule, Placed, RayRule, Surfaces, WhichMarks,
};
use crate::scene::{Kind, Shape, bounds_of};
use crate::stats::Stats;

/// A search that has taken this many steps is worth a cover, and a better one each time that it has grown fourfold.
const STEPS_BEFORE_COVER: usize = 96;
const COVER_STEPS_A_STEP: usize = 3;
const MOST_COVER_SIDE: u32 = 256;

pub(super) fn pick_around(view: View<'_>, cone: &Cone, stats: &mut Stats) -> Option<Hit> {
    let mut sized_points = Vec::new();
    if view.scene.sized > 0 {
        let rule = PixelRule::new(&cone.frustum, cone.cursor);
        if let Some(hit) = cone.drawn_point(&rule, &front_at(view, &rule, WhichMarks::SizedPoints, stats)) {
            return Some(hit);
        }
        sized_points = sized_points_in(view, cone, stats);
    }
    let rule = cone.under_cursor();
    let under_cursor = cast_for_front(view, &rule, stats);
    if !under_cursor.is_empty() && !cone.is_snap() && view.scene.thin_meshes == 0 {
        return under_cursor.hit(&rule);
    }
    let likely_reach = under_cursor.first(&rule).and_then(|(surface, _)| cone.reach_on(surface));
    let mut search =
        |keeps_back_faces| Gather::new(view, cone, stats, likely_reach, keeps_back_faces).search(&sized_points);
    search(false).or_else(|| search(true)).flatten()
}

struct Gather<'g, 'a> {
    view: View<'a>,
    cone: &'g Cone,
    stats: &'g mut Stats,
    likely_reach: Option<f64>,
    /// One for each of the view's.
    groups: Vec<Culler>,
    objects: Vec<(Placed<'a>, &'a Shape, Culler)>,
    candidates: Vec<Candidate<'a>>,
    /// The nodes that were opened, and at how many [steps](Self::steps) the next cover is due.
    opened: usize,
    cover_due: usize,
    cover: Option<Cover>,
    keeps_back_faces: bool,
    lacks_back_faces: bool,
}

impl<'g, 'a> Gather<'g, 'a> {
    fn new(
        view: View<'a>,
        cone: &'g Cone,
        stats: &'g mut Stats,
        likely_reach: Option<f64>,
        keeps_back_faces: bool,
    ) -> Self {
        let aimed = |group: &Group| {
            let mut culler = Culler::default();
            culler.aim_at_objects(&cone.frustum, group.anchor, group.bounds);
            culler.narrow_to(cone.cursor, cone.full_reach());
            culler
        };
        Self {
            view,
            cone,
            stats,
            likely_reach,
            groups: view.groups.iter().map(aimed).collect(),
            objects: Vec::new(),
            candidates: Vec::with_capacity(64),
            opened: 0,
            cover_due: if cone.can_be_hidden(view.scene) { STEPS_BEFORE_COVER } else { usize::MAX },
            cover: None,
            keeps_back_faces,
            lacks_back_faces: false,
        }
    }

    /// `None` if it left out back faces, and then needed them.
    fn search(mut self, sized_points: &[Candidate<'a>]) -> Option<Option<Hit>> {
        let (view, cone) = (self.view, self.cone);
        let mut least_reach = self.likely_reach.map_or(cone.least_reach(), |reach| reach.min(cone.full_reach() / 4.0));
        let first = cone.class(if view.scene.thin_meshes > 0 { Kind::Point } else { Kind::Triangle });
        let roots = view.groups.iter().zip(0..).map(|(group, index)| Waiting {
            pixels: 0.0,
            owner: Owner::Group(index),
            content: Content::Subtree(group.tree.root()),
        });
        let mut frontiers = [0, 1, 2].map(|class| Frontier::new(roots.clone().filter(|_| class >= first)));
        let shape_of = |placed: &Placed<'a>| view.shape(placed, &mut Stats::default());
        loop {
            let reach = [0, 1, 2].map(|class| self.advance(class, &mut frontiers[class], least_reach));
            let mut caster = |rule: &RayRule<'_>, hiding: &mut Hiding| cast(view, rule, hiding, self.stats);
            let gathered = Gathered {
                candidates: &self.candidates,
                reach,
                sized_points,
                lacks_back_faces: self.lacks_back_faces,
                has_levels: view.scene.on_top > 0,
                neighbours: Neighbours { shape_of: &shape_of, fetched: &[] },
            };
            let choose = async |pace: &Pace| cone.choose(gathered, Some(&mut caster), pace).await;
            match Pace::at_once(&mut Stats::default(), choose) {
                Choice::Made(hit) => return Some(hit),
                Choice::TooNarrow(reach) => least_reach = reach + reach.min(0.25).max(reach / 4.0) + Cone::REACH_MARGIN,
                // It has the shape of every object that it has gathered from, so it lacks no neighbours.
                Choice::NeedsBackFaces | Choice::NeedsNeighbours(_) => return None,
            }
        }
    }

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
                Content::Primitive(position) => self.collect(nearest, position as usize, frontier),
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
            if self.steps() >= self.cover_due {
                self.draw_cover(floor.max(nearest.pixels.into()));
            }
        }
        frontier.cleared()
    }

    /// The work so far. Two nodes cost about as much as one primitive that is kept.
    fn steps(&self) -> usize {
        self.candidates.len() + self.opened / 2
    }

    /// A snap is likely to end at a corner of the surface under the cursor, so finer cells need cover no more than that.
    fn draw_cover(&mut self, reach: f64) {
        let (cone, view) = (self.cone, self.view);
        let radius = self.likely_reach.map_or(f64::INFINITY, |likely| 1.5 * likely.max(reach)).min(cone.full_reach());
        let side = (3 * self.steps().isqrt() as u32).next_power_of_two().min(MOST_COVER_SIDE);
        let surfaces = Surfaces { scene: view.scene, groups: view.groups };
        let cover = surfaces.cover(cone, radius, (side, COVER_STEPS_A_STEP * self.steps()), self.stats);
        self.cover = cover.or(self.cover.take());
        self.cover_due *= 4;
    }

    /// The pixels from the cursor within which all of a box is surely hidden.
    #[inline]
    fn hidden_within(&self, owner: Owner, bounds: impl FnOnce() -> Aabb) -> f32 {
        let Some(cover) = &self.cover else { return 0.0 };
        let (culler, may_be_ordered) = match owner {
            Owner::Group(group) => (&self.groups[group as usize], self.view.scene.ordered > 0),
            Owner::Object(object) => {
                (&self.objects[object as usize].2, self.objects[object as usize].0.object.is_ordered())
            }
        };
        match bounds() {
            bounds if may_be_ordered || !cover.hides(culler, bounds) => 0.0,
            _ if cover.radius >= self.cone.full_reach() => f32::INFINITY,
            _ => (cover.radius as f32).next_down(),
        }
    }

    #[inline]
    fn wait(&self, waiting: Waiting, frontier: &mut Frontier) {
        if f64::from(waiting.pixels) <= self.cone.full_reach() {
            frontier.push(waiting);
        }
    }

    fn collect(&mut self, waiting @ Waiting { owner, pixels, .. }: Waiting, position: usize, frontier: &mut Frontier) {
        let Owner::Object(object) = owner else { return };
        let (placed, shape, _) = self.objects[object as usize];
        // It may have waited since before the cover was drawn.
        let Some(corners) = shape.corners(position) else { return };
        let hidden = self.hidden_within(owner, || bounds_of(corners));
        if hidden > pixels {
            return self.wait(Waiting { pixels: hidden, ..waiting }, frontier);
        }
        let candidate = Candidate { placed, primitive: shape.primitive(position), corners, carried: None };
        self.stats.primitives_tested += 1;
        // Only a search that has grown long is worth the risk of needing the back faces after all.
        if !self.keeps_back_faces && self.candidates.len() >= STEPS_BEFORE_COVER && self.cone.is_back_face(&candidate) {
            self.lacks_back_faces = true;
            return;
        }
        frontier.shrink_to(|| self.cone.likely_reach(&candidate));
        self.candidates.push(candidate);
    }

    fn open(&mut self, boxes: &Boxes, parent: Waiting, frontier: &mut Frontier, content: impl Fn(usize) -> Content) {
        (self.stats.boxes_tested, self.opened) = (self.stats.boxes_tested + WIDTH as u64, self.opened + 1);
        let culler = match parent.owner {
            Owner::Group(group) => &self.groups[group as usize],
            Owner::Object(object) => &self.objects[object as usize].2,
        };
        let pixels = culler.pixels_from(self.cone.cursor, boxes);
        let near =
            lanes(culler.sides(boxes).touching()).filter(|&lane| f64::from(pixels[lane]) <= self.cone.full_reach());
        for lane in near {
            let pixels = pixels[lane].max(parent.pixels).max(self.hidden_within(parent.owner, || boxes.get(lane)));
            self.wait(Waiting { pixels, content: content(lane), ..parent }, frontier);
        }
    }

    /// The root of an object, if it is of this class.
    fn enter(&mut self, class: usize, slot: u32, pixels: f32) -> Option<Waiting> {
        let frustum = &self.cone.frustum;
        let placed = self.view.placed(slot, &frustum.filter)?;
        let shape = (self.cone.class(placed.kind()) == class).then(|| self.view.shape(&placed, self.stats))??;
        let mut culler = Culler::default();
        culler.aim(frustum, &placed.transform, shape.bounds, placed.object.layers);
        culler.narrow_to(self.cone.cursor, self.cone.full_reach());
        self.objects.push((placed, shape, culler));
        let owner = Owner::Object(self.objects.len() as u32 - 1);
        Some(Waiting { pixels, owner, content: Content::Subtree(shape.tree.root()) })
    }
}
