//! A mesh's primitives in tree order, with their tree: what both pickers walk.

use glam::Vec3;

use super::leaf::{self, Row, rows_per_leaf};
use super::{Connectivity, Corners, Kind, bounds_of};
use crate::bvh::{self, Item, Node, Tree, WIDTH};
use crate::math::Aabb;
use crate::parallel;

/// The leaves that one thread packs at a time.
const LEAVES_A_TASK: usize = 1024;

/// A refit keeps the order until the boxes have grown by this much, relative to the whole.
const TOLERATED_DECAY: f64 = 3.0;

#[derive(Clone, Debug)]
pub(crate) struct Shape {
    pub kind: Kind,
    pub count: u32,
    /// The [leaves](leaf), one after another.
    pub rows: Vec<Row>,
    pub tree: Tree,
    pub bounds: Aabb,
    /// No corner is farther than this from the centre of `bounds`.
    pub radius: f64,
    pub skipped: u32,
    looseness_when_built: f64,
}

impl Shape {
    pub fn build(connectivity: &Connectivity, positions: &[Vec3]) -> Self {
        let (kind, count) = (connectivity.kind, connectivity.count);
        let mut items = parallel::map(count as usize, 1 << 14, |id| {
            let centre = bounds_of(connectivity.corners(id as u32, positions)).centre();
            Item { centre: if centre.is_finite() { centre.into() } else { [0.0; 3] }, id: id as u32 }
        });
        bvh::sort(&mut items, 0);

        let leaves = items.len().div_ceil(WIDTH);
        let mut rows = vec![Row([f32::NAN; WIDTH]); leaves * rows_per_leaf(kind)];
        for (leaf, items) in rows.chunks_exact_mut(rows_per_leaf(kind)).zip(items.chunks(WIDTH)) {
            let ids = &mut leaf[rows_per_leaf(kind) - 1].0;
            ids.iter_mut().zip(items).for_each(|(id, item)| *id = f32::from_bits(item.id));
        }
        let (tree, bounds) = (Tree::new(leaves), Aabb::EMPTY);
        let mut shape = Self { kind, count, rows, tree, bounds, radius: 0.0, skipped: 0, looseness_when_built: 0.0 };
        shape.refit(connectivity, positions);
        shape.looseness_when_built = shape.looseness();
        shape
    }

    /// Follows vertices that have moved, and builds anew if they have moved too far apart for the old order.
    pub fn update(&mut self, connectivity: &Connectivity, positions: &[Vec3]) {
        self.refit(connectivity, positions);
        if self.looseness() > self.looseness_when_built * TOLERATED_DECAY {
            *self = Self::build(connectivity, positions);
        }
    }

    fn refit(&mut self, connectivity: &Connectivity, positions: &[Vec3]) {
        let (count, stride) = (self.count as usize, rows_per_leaf(self.kind));
        let tasks = parallel::map_chunks(&mut self.rows, LEAVES_A_TASK * stride, |(task, rows)| {
            leaf::pack(rows, count - task * LEAVES_A_TASK * WIDTH, connectivity, positions)
        });
        self.skipped = tasks.iter().map(|task| task.1).sum();
        tasks.iter().flat_map(|task| &task.0).enumerate().for_each(|(leaf, &bounds)| self.tree.set_leaf(leaf, bounds));
        self.tree.refit();
        self.bounds = self.tree.bounds();

        let centre = self.bounds.centre_and_half().0;
        let farthest = parallel::map(tasks.len(), 2, |task| {
            let boxes = tasks[task].0.iter().filter(|bounds| !bounds.is_empty()).map(|bounds| bounds.centre_and_half());
            boxes.map(|(middle, half)| ((middle - centre).abs() + half).length_squared()).fold(0.0, f64::max)
        });
        self.radius = farthest.into_iter().fold(0.0, f64::max).sqrt();
    }

    /// The summed size of the nodes over the leaves, in units of the whole.
    fn looseness(&self) -> f64 {
        let sum: f64 = self.tree.level(0).iter().map(|node| node.bounds().girth()).sum();
        sum / self.bounds.girth().max(f64::MIN_POSITIVE)
    }

    #[inline]
    pub fn leaf(&self, leaf: usize) -> &[Row] {
        &self.rows[leaf * rows_per_leaf(self.kind)..][..rows_per_leaf(self.kind)]
    }

    /// The user's index of the primitive at a position in tree order.
    #[inline]
    pub fn primitive(&self, position: usize) -> u32 {
        self.leaf(position / WIDTH)[rows_per_leaf(self.kind) - 1].0[position % WIDTH].to_bits()
    }

    /// `None` for a primitive that is skipped, or for the padding of the last leaf.
    #[inline]
    pub fn corners(&self, position: usize) -> Option<Corners> {
        let (rows, lane) = (self.leaf(position / WIDTH), position % WIDTH);
        (!rows[0].0[lane].is_nan()).then(|| leaf::corners(self.kind, rows, lane))
    }

    /// The boxes of a leaf's primitives.
    #[inline]
    pub fn primitive_boxes(&self, leaf: usize) -> Node {
        leaf::boxes(self.leaf(leaf))
    }

    pub fn memory(&self) -> usize {
        size_of_val(self.rows.as_slice()) + self.tree.memory()
    }
}
