//! Finds the marks near a pixel, from front to back, and what is drawn there.

use glam::DVec2;

use super::cast::cast_for_front;
use super::view::View;
use crate::bvh::{Link, Node, Subtree, Tree, WIDTH};
use crate::cull::{Frustum, MarkCuller, lanes};
use crate::hit::Hit;
use crate::math::Transform;
use crate::query::Prefer;
use crate::rules::{Candidate, Collector, Cone, NearestSoFar, Picture, PixelRule, Pixels, Tolerance, WhichMarks};
use crate::scene::Margin;
use crate::stats::Stats;

pub(super) fn pick_drawn(view: View<'_>, cone: &Cone, prefer: Prefer, stats: &mut Stats) -> Option<Hit> {
    let at_cursor = PixelRule::new(&cone.frustum, cone.cursor);
    let front = front_at(view, &at_cursor, WhichMarks::All, stats);
    if cone.radius < 1.0 {
        return front.first(&at_cursor.surfaces).map(|front| at_cursor.hit(front));
    }
    let (mut tolerance, pixels) = (Tolerance::new(cone, prefer), Pixels::of_tolerance(cone));
    let first = front.first(&at_cursor.surfaces).filter(|_| prefer != Prefer::Frontmost);
    first.into_iter().for_each(|first| tolerance.keep(&at_cursor, first));
    for pixel in (!tolerance.is_settled()).then(|| pixels.outwards()).into_iter().flatten() {
        paint(view, &PixelRule::new(&cone.frustum, pixel), &mut tolerance, stats);
        if tolerance.is_settled() {
            break;
        }
    }
    tolerance.finish()
}

/// Shows a picture what is in front at one pixel.
pub(super) fn paint(view: View<'_>, rule: &PixelRule<'_>, picture: &mut impl Picture, stats: &mut Stats) {
    let front = front_at(view, rule, WhichMarks::All, stats);
    front.first(&rule.surfaces).into_iter().for_each(|front| picture.keep(rule, front));
}

/// All that decides what is in front at a pixel.
pub(super) fn front_at<'a>(
    view: View<'a>,
    rule: &PixelRule<'_>,
    which: WhichMarks,
    stats: &mut Stats,
) -> NearestSoFar<'a> {
    let mut front = cast_for_front(view, &rule.surfaces, stats);
    let horizon = rule.depth_at(front.horizon());
    let found = |mark: Candidate<'a>| {
        rule.test(&mark, &mut front);
        rule.depth_at(front.horizon())
    };
    Search { view, frustum: rule.frustum, pixel: rule.pixel, radius: 0.0, which, horizon, found, stats }.run();
    front
}

/// The points with a size that may come within a cone's radius.
pub(super) fn sized_points_in<'a>(view: View<'a>, cone: &Cone, stats: &mut Stats) -> Vec<Candidate<'a>> {
    let (mut points, which, horizon) = (Vec::new(), WhichMarks::SizedPoints, f64::INFINITY);
    let found = |point| {
        points.push(point);
        horizon
    };
    Search {
        view,
        frustum: &cone.frustum,
        pixel: cone.cursor,
        radius: cone.full_reach(),
        which,
        horizon,
        found,
        stats,
    }
    .run();
    points
}

struct Search<'s, 'a, F> {
    view: View<'a>,
    frustum: &'s Frustum,
    pixel: DVec2,
    radius: f64,
    which: WhichMarks,
    /// No mark beyond this height above the near plane matters, unless it is ordered.
    horizon: f64,
    /// Takes each mark that may come near, and returns the new horizon.
    found: F,
    stats: &'s mut Stats,
}

/// A tree, and how it is to be searched.
struct Walk<'w> {
    tree: &'w Tree,
    culler: &'w MarkCuller,
    /// How far the marks under a link reach, in the tree's own units, if the tree knows.
    extent_of: &'w dyn Fn(Subtree<'_>) -> Option<f32>,
    /// `None` for an extent that says there are no marks.
    margin_of: &'w dyn Fn(f32) -> Option<Margin>,
    has_horizon: bool,
}

impl<'a, F: FnMut(Candidate<'a>) -> f64> Search<'_, 'a, F> {
    fn run(mut self) {
        let (view, mut culler, mut inner) = (self.view, MarkCuller::default(), MarkCuller::default());
        for group in view.groups.iter().filter(|group| group.tree.top().margin > 0.0 && !group.bounds.is_empty()) {
            let transform = Transform::moved_to(group.anchor);
            culler.aim(self.frustum, (&transform, group.bounds), None, 0.0);
            let walk = Walk {
                tree: &group.tree,
                culler: &culler,
                extent_of: &|subtree| if let Subtree::Node(node) = subtree { Some(node.margin) } else { None },
                margin_of: &|pixels| (pixels > 0.0).then_some(Margin { pixels, world: 0.0 }),
                has_horizon: view.scene.ordered == 0,
            };
            self.descend(&walk, group.tree.root(), group.tree.top().margin, &mut |search, leaf, _| {
                search.enter(group.items[leaf], &mut inner);
            });
        }
    }

    fn enter(&mut self, slot: u32, culler: &mut MarkCuller) -> Option<()> {
        let placed = self.view.placed(slot, &self.frustum.filter).filter(|placed| self.which.holds(placed))?;
        let (shape, marks) =
            (self.view.shape(&placed, self.stats).filter(|shape| !shape.bounds.is_empty())?, placed.marks());
        let depth_margin = marks.map_or(0.0, |marks| marks.depth_margin(shape.extent()));
        culler.aim(self.frustum, (&placed.transform, shape.bounds), Some(placed.object.layers), depth_margin);
        let walk = Walk {
            tree: &shape.tree,
            culler,
            extent_of: &|subtree| {
                shape.sizes.is_some().then(|| match subtree {
                    Subtree::Node(node) => node.margin,
                    Subtree::Leaf(leaf) => shape.extent_in(leaf),
                })
            },
            margin_of: &|extent| Some(marks.map(|marks| marks.margin(extent)).unwrap_or_default()),
            has_horizon: !placed.object.is_ordered(),
        };
        self.descend(&walk, shape.tree.root(), shape.extent(), &mut |search, leaf, margin| {
            let boxes = shape.primitive_boxes(leaf);
            search.stats.primitives_tested += WIDTH as u64;
            for lane in lanes(culler.near(search.pixel, search.radius, &boxes, margin)) {
                let is_behind = walk.has_horizon && culler.least_depth(boxes.get(lane)) > search.horizon;
                if let Some(corners) = shape.corners(leaf * WIDTH + lane).filter(|_| !is_behind) {
                    let primitive = shape.primitive(leaf * WIDTH + lane);
                    search.horizon = (search.found)(Candidate { placed, primitive, corners, carried: None });
                }
            }
        });
        Some(())
    }

    /// No mark under the link has more than this extent.
    fn descend(
        &mut self,
        walk: &Walk<'_>,
        link: Link,
        extent: f32,
        in_leaf: &mut impl FnMut(&mut Self, usize, Margin),
    ) {
        let Some(margin) = (walk.margin_of)(extent) else { return };
        let node = match walk.tree.follow(link) {
            Subtree::Leaf(leaf) => return in_leaf(self, leaf, margin),
            Subtree::Node(node) => node,
        };
        let (mut near, mut count) = ([(0.0, 0, 0.0); WIDTH], 0);
        for lane in lanes(self.lanes_near(walk, node, margin)) {
            let own = (walk.extent_of)(walk.tree.follow(node.links[lane])).unwrap_or(extent);
            near[count] = (walk.culler.least_depth(node.boxes.get(lane)), lane, own);
            count += 1;
        }
        near[..count].sort_unstable_by(|a, b| a.0.total_cmp(&b.0));

        // One huge mark widens its neighbours' boxes too, so they get a second test without it.
        let is_small = |own: f32| own < extent / 2.0;
        let small = near[..count].iter().map(|near| near.2).filter(|&own| is_small(own)).reduce(f32::max);
        let still_near = small.and_then(walk.margin_of).map_or(0, |margin| self.lanes_near(walk, node, margin));
        for &(depth, lane, own) in &near[..count] {
            if walk.has_horizon && depth > self.horizon {
                return;
            }
            if !is_small(own) || still_near >> lane & 1 == 1 {
                self.descend(walk, node.links[lane], own, in_leaf);
            }
        }
    }

    fn lanes_near(&mut self, walk: &Walk<'_>, node: &Node, margin: Margin) -> u8 {
        self.stats.boxes_tested += WIDTH as u64;
        walk.culler.near(self.pixel, self.radius, &node.boxes, margin)
    }
}
