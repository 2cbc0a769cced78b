//! Scans a region through the tree of one mesh. A box that is wholly in or out needs no primitive test.

use super::candidate::{Candidate, Placed};
use super::region::{BoxVerdict, Evidence, Region};
use super::selection::SelectionBuilder;
use crate::bvh::{Boxes, Link, Subtree, WIDTH};
use crate::cull::{Culler, MarkCuller};
use crate::scene::{Kind, Marks, Shape};

/// What a scan keeps from one object to the next, so as to allocate it once.
#[derive(Debug, Default)]
pub(super) struct Scan {
    judge: Judge,
    /// The boxes that wait, with the next on top.
    stack: Vec<(Link, BoxVerdict)>,
}

/// Judges the boxes of one object.
#[derive(Debug, Default)]
struct Judge {
    culler: Culler,
    /// In its place, if the object has marks that count.
    marks: Option<(Marks, MarkCuller)>,
}

impl Judge {
    fn aim(&mut self, region: &Region, placed: &Placed<'_>, shape: &Shape) {
        self.marks = region.marks_of(placed).map(|marks| (marks, MarkCuller::default()));
        let (frustum, layers) = (&region.frustum, placed.object.layers);
        match &mut self.marks {
            None => self.culler.aim(frustum, &placed.transform, shape.bounds, layers),
            Some((marks, culler)) => {
                culler.aim(
                    frustum,
                    (&placed.transform, shape.bounds),
                    Some(layers),
                    marks.depth_margin(shape.extent()),
                );
            }
        }
    }

    /// `extent` gives the greatest of the marks in these boxes.
    #[inline]
    fn judge(
        &self,
        region: &Region,
        boxes: &Boxes,
        wanted: Evidence,
        extent: impl Fn() -> f32,
        each: impl FnMut(BoxVerdict),
    ) {
        match &self.marks {
            None => region.judge_boxes(&self.culler, boxes, wanted).for_each(each),
            Some((marks, culler)) => region.judge_mark_boxes(culler, boxes, marks.margin(extent())).for_each(each),
        }
    }
}

impl SelectionBuilder<'_> {
    pub(super) async fn scan_region(&mut self, region: &Region, placed: &Placed<'_>, shape: &Shape, is_inside: bool) {
        let Scan { mut judge, mut stack } = std::mem::take(&mut self.scan);
        if !is_inside {
            judge.aim(region, placed, shape);
            self.pace.spend(250).await;
        }
        let possible = if is_inside { Evidence::TOUCHES } else { Evidence::TOUCHES | Evidence::SPILLS };
        let root = (shape.tree.root(), BoxVerdict { lane: 0, possible, certain: is_inside });
        stack.extend((!shape.bounds.is_empty()).then_some(root));

        let node_cost = if region.outline.is_some() { 1000 } else { 200 };
        while let Some((link, verdict)) = stack.pop() {
            match shape.tree.follow(link) {
                _ if !verdict.possible.has(self.wanted(placed)) => {}
                _ if verdict.certain && !region.is_detailed(placed) => self.note(placed, 0, verdict.possible),
                _ if verdict.certain => {
                    for leaf in shape.tree.leaves_under(link) {
                        let primitives = shape.primitives_at(leaf * WIDTH..(leaf + 1) * WIDTH);
                        primitives.for_each(|primitive| self.note(placed, primitive, verdict.possible));
                        self.pace.spend(100).await;
                    }
                }
                Subtree::Node(node) => {
                    let first = stack.len();
                    let push = |verdict: BoxVerdict| stack.push((node.links[verdict.lane], verdict));
                    judge.judge(region, &node.boxes, self.wanted(placed), || shape.extent_under(node), push);
                    stack[first..].reverse();
                    self.pace.count(WIDTH, 0);
                    self.pace.spend(node_cost).await;
                }
                Subtree::Leaf(leaf) => {
                    let clipped = self.scan_leaf(region, placed, shape, &judge, leaf);
                    self.pace.spend(node_cost + clipped * region.nanoseconds_a_primitive()).await;
                }
            }
        }
        self.scan = Scan { judge, stack };
    }

    /// Most primitives are settled by their own boxes. Only those on the border are clipped, and it returns how many.
    fn scan_leaf(&mut self, region: &Region, placed: &Placed<'_>, shape: &Shape, judge: &Judge, leaf: usize) -> usize {
        let mut clipped = 0;
        judge.judge(
            region,
            &shape.primitive_boxes(leaf),
            self.wanted(placed),
            || shape.extent_in(leaf),
            |verdict| {
                let position = leaf * WIDTH + verdict.lane;
                if let Some(candidate) =
                    Candidate::at(placed, shape, position).filter(|_| verdict.possible.has(self.wanted(placed)))
                {
                    self.pace.count(0, 1);
                    let evidence = if verdict.certain { verdict.possible } else { region.judge(&candidate) };
                    clipped += usize::from(!verdict.certain);
                    self.note(placed, candidate.primitive, evidence);
                }
            },
        );
        // A sphere is clipped facet by facet, and a mark corner by corner.
        clipped
            * if shape.kind == Kind::Sphere {
                32
            } else if judge.marks.is_some() {
                6
            } else {
                1
            }
    }
}
