//! A mesh's primitives in tree order, with their tree: what both pickers walk.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::{Connectivity, Corners, Kind, bounds_of};
use crate::bvh::{self, Item, Node, Tree, WIDTH};
use crate::math::Aabb;
use crate::parallel;

/// One value for each of a leaf's eight primitives.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Row(pub [f32; WIDTH]);

/// The leaves that one thread packs at a time.
const LEAVES_A_TASK: usize = 1024;

/// A refit keeps the order until the boxes have grown by this much, relative to the whole.
const TOLERATED_DECAY: f64 = 3.0;

#[derive(Clone, Debug)]
pub(crate) struct Shape {
    pub kind: Kind,
    pub count: u32,
    /// For each leaf: x, y and z of each corner, then the bits of the user's primitive indices.
    /// A primitive that is skipped has NaN corners.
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
            let mut skipped = 0;
            let leaves = rows.chunks_exact_mut(stride).zip(task * LEAVES_A_TASK..);
            let boxes: Vec<Aabb> = leaves
                .map(|(rows, leaf)| pack(rows, WIDTH.min(count - leaf * WIDTH), connectivity, positions, &mut skipped))
                .collect();
            (boxes, skipped)
        });
        self.skipped = tasks.iter().map(|task| task.1).sum();
        tasks.iter().flat_map(|task| &task.0).enumerate().for_each(|(leaf, &bounds)| self.tree.set_leaf(leaf, bounds));
        self.tree.refit();
        self.bounds = self.tree.bounds();

        let centre = self.bounds.centre_and_half().0;
        let farthest = tasks.iter().flat_map(|task| &task.0).filter(|bounds| !bounds.is_empty()).map(|bounds| {
            let (middle, half) = bounds.centre_and_half();
            ((middle - centre).abs() + half).length_squared()
        });
        self.radius = farthest.fold(0.0, f64::max).sqrt();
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
        let corner = |corner: usize| {
            let first = 3 * corner.min(self.kind.corners() - 1);
            Vec3::new(rows[first].0[lane], rows[first + 1].0[lane], rows[first + 2].0[lane])
        };
        (!rows[0].0[lane].is_nan()).then(|| [corner(0), corner(1), corner(2)])
    }

    /// The boxes of a leaf's primitives.
    #[inline]
    pub fn primitive_boxes(&self, leaf: usize) -> Node {
        let mut node = Node::EMPTY;
        for (index, row) in self.leaf(leaf)[..3 * self.kind.corners()].iter().enumerate() {
            // A NaN changes neither side, so a skipped primitive's box stays empty.
            for (lane, &value) in row.0.iter().enumerate() {
                let (low, high) = (node.sides[index % 3][lane], node.sides[index % 3 + 3][lane]);
                node.sides[index % 3][lane] = if value < low { value } else { low };
                node.sides[index % 3 + 3][lane] = if value > high { value } else { high };
            }
        }
        node
    }

    pub fn memory(&self) -> usize {
        size_of_val(self.rows.as_slice()) + self.tree.memory()
    }
}

#[inline]
pub(crate) fn rows_per_leaf(kind: Kind) -> usize {
    3 * kind.corners() + 1
}

/// Gathers the corners of one leaf, and returns its box.
#[inline]
fn pack(rows: &mut [Row], lanes: usize, connectivity: &Connectivity, positions: &[Vec3], skipped: &mut u32) -> Aabb {
    let (coordinates, ids) = rows.split_at_mut(rows.len() - 1);
    let mut bounds = Aabb::EMPTY;
    for lane in 0..lanes {
        let mut corners = connectivity.corners(ids[0].0[lane].to_bits(), positions);
        if connectivity.kind.is_sound(corners) {
            bounds = bounds.union(bounds_of(corners));
        } else {
            corners = [Vec3::NAN; 3];
            *skipped += 1;
        }
        for (rows, corner) in coordinates.chunks_exact_mut(3).zip(corners) {
            (rows[0].0[lane], rows[1].0[lane], rows[2].0[lane]) = corner.into();
        }
    }
    bounds
}
