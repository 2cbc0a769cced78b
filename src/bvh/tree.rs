//! The boxes of a complete tree, level by level.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};

use crate::math::Aabb;

/// Boxes to a node, and primitives to a leaf.
pub(crate) const WIDTH: usize = 8;

/// Enough levels for 2³⁰ leaves.
const MOST_LEVELS: usize = 10;

/// Eight sibling boxes, one lane each.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Node {
    /// Least x, y and z, then greatest x, y and z.
    pub sides: [[f32; WIDTH]; 6],
}

impl Node {
    pub const EMPTY: Self = {
        let (min, max) = ([Aabb::EMPTY.min.x; WIDTH], [Aabb::EMPTY.max.x; WIDTH]);
        Self { sides: [min, min, min, max, max, max] }
    };

    pub fn of(boxes: impl IntoIterator<Item = Aabb>) -> Self {
        let mut node = Self::EMPTY;
        boxes.into_iter().enumerate().for_each(|(lane, bounds)| node.set(lane, bounds));
        node
    }

    #[inline]
    pub fn get(&self, lane: usize) -> Aabb {
        let corner =
            |first: usize| Vec3::new(self.sides[first][lane], self.sides[first + 1][lane], self.sides[first + 2][lane]);
        Aabb { min: corner(0), max: corner(3) }
    }

    #[inline]
    pub fn set(&mut self, lane: usize, bounds: Aabb) {
        for axis in 0..3 {
            self.sides[axis][lane] = bounds.min[axis];
            self.sides[axis + 3][lane] = bounds.max[axis];
        }
    }

    #[inline]
    pub fn bounds(&self) -> Aabb {
        let halves = |side: usize| (Vec4::from_slice(&self.sides[side]), Vec4::from_slice(&self.sides[side][4..]));
        let least = |(a, b): (Vec4, Vec4)| a.min(b).min_element();
        let greatest = |(a, b): (Vec4, Vec4)| a.max(b).max_element();
        Aabb {
            min: Vec3::new(least(halves(0)), least(halves(1)), least(halves(2))),
            max: Vec3::new(greatest(halves(3)), greatest(halves(4)), greatest(halves(5))),
        }
    }
}

/// The number of levels over this many leaves. The top one is a single node.
pub(crate) fn height_for(leaves: usize) -> usize {
    (leaves.max(2) - 1).ilog(WIDTH) as usize + 1
}

/// Level 0 holds the leaves' boxes. Node `i` of a level is box `i` of the level above.
#[derive(Clone, Debug)]
pub(crate) struct Tree {
    nodes: Vec<Node>,
    starts: [u32; MOST_LEVELS + 1],
    height: usize,
}

impl Tree {
    /// A tree of empty boxes.
    pub fn new(leaves: usize) -> Self {
        let height = height_for(leaves);
        let mut starts = [0; MOST_LEVELS + 1];
        let mut nodes = leaves.max(1);
        for level in 0..height {
            nodes = nodes.div_ceil(WIDTH);
            starts[level + 1] = starts[level] + nodes as u32;
        }
        Self { nodes: vec![Node::EMPTY; starts[height] as usize], starts, height }
    }

    pub fn from_boxes(boxes: impl ExactSizeIterator<Item = Aabb>) -> Self {
        let mut tree = Self::new(boxes.len());
        boxes.enumerate().for_each(|(leaf, bounds)| tree.set_leaf(leaf, bounds));
        tree.refit();
        tree
    }

    #[inline]
    pub fn height(&self) -> usize {
        self.height
    }

    pub fn level(&self, level: usize) -> &[Node] {
        &self.nodes[self.starts[level] as usize..self.starts[level + 1] as usize]
    }

    #[inline]
    pub fn node(&self, level: usize, index: usize) -> &Node {
        &self.nodes[self.starts[level] as usize + index]
    }

    pub fn bounds(&self) -> Aabb {
        self.node(self.height - 1, 0).bounds()
    }

    #[inline]
    pub fn leaf(&self, leaf: usize) -> Aabb {
        self.nodes[leaf / WIDTH].get(leaf % WIDTH)
    }

    /// The levels above are stale until a refit.
    #[inline]
    pub fn set_leaf(&mut self, leaf: usize, bounds: Aabb) {
        self.nodes[leaf / WIDTH].set(leaf % WIDTH, bounds);
    }

    pub fn refit(&mut self) {
        for level in 0..self.height - 1 {
            (0..self.level(level).len()).for_each(|index| self.refit_parent(level, index));
        }
    }

    /// Refits the boxes above some nodes of level 0, which are given in ascending order.
    pub fn refit_above(&mut self, nodes: &mut Vec<u32>) {
        for level in 0..self.height - 1 {
            for index in nodes.iter_mut() {
                self.refit_parent(level, *index as usize);
                *index /= WIDTH as u32;
            }
            nodes.dedup();
        }
    }

    #[inline]
    fn refit_parent(&mut self, level: usize, index: usize) {
        let bounds = self.node(level, index).bounds();
        self.nodes[self.starts[level + 1] as usize + index / WIDTH].set(index % WIDTH, bounds);
    }

    pub fn memory(&self) -> usize {
        size_of_val(self.nodes.as_slice())
    }
}
