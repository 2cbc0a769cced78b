//! Ear clipping for a counter-clockwise outline that may touch itself, as one with a keyhole cut does.

use std::collections::VecDeque;

use super::tree::{Point, Tree};
use crate::import::error::Result;
use crate::import::limits::{Budget, try_collect};

/// A corner this near to a line counts as on it, unless that leaves no ear at all. It is about 1/32,000 of the
/// polygon's size, and covers a file's rounding of corners that are meant to touch a side.
const MARGIN: i32 = 1 << 14;

/// The budget's cost of following a link, which often misses the cache. Testing a corner costs 1.
const LINK_STEPS: usize = 8;

/// Gives `emit` each triangle, as indices into `points`.
pub fn clip(points: &[Point], budget: &mut Budget, emit: impl FnMut([usize; 3])) -> Result<()> {
    let count = points.len();
    let link =
        |corner| Link { before: (corner + count - 1) % count, after: (corner + 1) % count, changes: 0, cut: false };
    let links = try_collect((0..count).map(link))?;
    let mut outline = Outline { points, tree: Tree::new(points)?, links, first: 0, left: count, emit };

    outline.cut_folds((0..count).collect());
    while outline.left > 2 {
        if !outline.cut_ears(MARGIN, budget)? && !outline.cut_ears(0, budget)? {
            // The outline crosses itself, so no answer is right. Its smallest corner does the least harm.
            let smallest = outline.remaining().min_by_key(|&corner| outline.turn_at(corner).abs());
            let ends = outline.cut(smallest.unwrap_or(outline.first));
            outline.cut_folds(ends.to_vec());
        }
    }
    Ok(())
}

struct Link {
    before: usize,
    after: usize,
    /// How often a neighbour has been cut. An entry in the queue with an older count is stale.
    changes: u32,
    cut: bool,
}

struct Outline<'a, F> {
    points: &'a [Point],
    tree: Tree,
    links: Vec<Link>,
    first: usize,
    left: usize,
    emit: F,
}

impl<F: FnMut([usize; 3])> Outline<'_, F> {
    /// Cuts ears until there is none, and tells whether there was any.
    ///
    /// The neighbours of a cut go to the back of the queue, which keeps ears small and their searches short.
    fn cut_ears(&mut self, margin: i32, budget: &mut Budget) -> Result<bool> {
        let at_start = self.left;
        let mut queue: VecDeque<_> = self.remaining().map(|corner| (corner, self.links[corner].changes)).collect();
        while let Some((corner, changes)) = queue.pop_front().filter(|_| self.left > 2) {
            let mut steps = LINK_STEPS;
            let link = &self.links[corner];
            if !link.cut && link.changes == changes && self.is_ear(corner, margin, &mut steps) {
                let ends = self.cut(corner);
                let changed = self.cut_folds(ends.to_vec());
                queue.extend(changed.into_iter().map(|corner| (corner, self.links[corner].changes)));
            }
            budget.spend(steps, 1)?;
        }
        Ok(self.left < at_start)
    }

    /// Cuts repeated corners and spikes without width, which would mislead the test of an ear.
    /// Returns the suspects that stay, and the corners that got a new neighbour.
    fn cut_folds(&mut self, mut suspects: Vec<usize>) -> Vec<usize> {
        let mut kept = Vec::new();
        while let Some(corner) = suspects.pop().filter(|_| self.left > 2) {
            if self.links[corner].cut {
                continue;
            }
            if is_fold(self.triangle_at(corner)) {
                suspects.extend(self.cut(corner));
            } else {
                kept.push(corner);
            }
        }
        kept
    }

    fn is_ear(&self, corner: usize, margin: i32, steps: &mut usize) -> bool {
        let [a, b, c] = self.triangle_at(corner);
        if turn(a, b, c) <= 0 {
            return false;
        }
        let side = |from: Point, to: Point, p: Point| {
            let length = i64::from((to[0] - from[0]).abs().max((to[1] - from[1]).abs()));
            let turn = turn(from, to, p);
            if turn.abs() <= length * i64::from(margin) { 0 } else { turn.signum() }
        };
        let mut blocks = |(p, other): (Point, u32)| {
            *steps += 1;
            let other = other as usize;
            let sides @ [first, second, diagonal] = [side(a, b, p), side(b, c, p), side(c, a, p)];
            if sides.contains(&-1) || other == corner || p == a || p == c {
                return false;
            }
            *steps += LINK_STEPS;
            // A corner on one of the ear's two outer sides may be the other side of a keyhole cut. It blocks the
            // ear only if one of its edges points into it.
            let leads_inwards = |to: Point| (first > 0 || side(a, b, to) > 0) && (second > 0 || side(b, c, to) > 0);
            !self.links[other].cut && (diagonal == 0 || self.triangle_at(other).into_iter().any(leads_inwards))
        };
        let min = [0, 1].map(|axis| a[axis].min(b[axis]).min(c[axis]) - margin);
        let max = [0, 1].map(|axis| a[axis].max(b[axis]).max(c[axis]) + margin);
        !self.tree.any_near([min, max], &mut blocks)
    }

    /// Returns the corners that were its neighbours.
    fn cut(&mut self, corner: usize) -> [usize; 2] {
        let Link { before, after, .. } = self.links[corner];
        (self.emit)([before, corner, after]);
        self.links[corner].cut = true;
        self.links[before].after = after;
        self.links[after].before = before;
        self.links[before].changes += 1;
        self.links[after].changes += 1;
        self.first = after;
        self.left -= 1;
        [before, after]
    }

    fn remaining(&self) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(self.first), |&corner| Some(self.links[corner].after)).take(self.left)
    }

    fn triangle_at(&self, corner: usize) -> [Point; 3] {
        [self.links[corner].before, corner, self.links[corner].after].map(|corner| self.points[corner])
    }

    fn turn_at(&self, corner: usize) -> i64 {
        let [a, b, c] = self.triangle_at(corner);
        turn(a, b, c)
    }
}

/// Twice the triangle's area: positive if it runs counter-clockwise.
fn turn(a: Point, b: Point, c: Point) -> i64 {
    i64::from(b[0] - a[0]) * i64::from(c[1] - a[1]) - i64::from(b[1] - a[1]) * i64::from(c[0] - a[0])
}

/// Whether the outline stays at `b`, or turns straight back there as far as rounded coordinates can tell.
fn is_fold([a, b, c]: [Point; 3]) -> bool {
    let back: i64 = (0..2).map(|axis| i64::from(a[axis] - b[axis]) * i64::from(c[axis] - b[axis])).sum();
    turn(a, b, c).abs() <= back >> 14
}
