//! A mesh's primitives in tree order, with their tree: what both pickers walk.

use std::ops::Range;
use std::sync::Arc;

use glam::Vec3;

use super::leaf::{self, Row, TriangleLeaf, rows_per_leaf};
use super::slivers::{self, Fragment};
use super::vertex_leaves::VertexLeaves;
use super::{Connectivity, Corners, Kind, PLAIN_EXTENT, Sizes, bounds_of};
use crate::bvh::{Boxes, Build, Node, Tree, VACANT, WIDTH};
use crate::math::Aabb;
use crate::parallel;
use crate::patchable::Patchable;

/// The leaves that one thread packs at a time.
const LEAVES_A_TASK: usize = 1024;

/// A refit keeps the order until the boxes have grown by this much, relative to the whole.
const TOLERATED_DECAY: f64 = 3.0;

/// A primitive's *position* is eight times its leaf, plus its lane. Some positions are vacant, and a long triangle
/// may have several.
#[derive(Clone, Debug)]
pub(crate) struct Shape {
    pub kind: Kind,
    /// The position after that of the last primitive.
    pub end: usize,
    /// The [leaves](leaf), one after another.
    pub rows: Patchable<Row>,
    pub tree: Tree,
    pub bounds: Aabb,
    /// No corner is farther than this from the centre of `bounds`.
    pub radius: f64,
    /// The sum of the largest absolute coordinates on each axis, which is what rounding scales by.
    pub reach: f64,
    pub longest_side: f32,
    pub skipped: u32,
    /// With these, a node's margin is the greatest [extent](Self::extent_at) under it.
    pub sizes: Option<Arc<Sizes>>,
    /// With sizes, the greatest extent in each leaf.
    leaf_extents: Arc<[f32]>,
    /// How often its primitives have been put in a new order.
    pub rebuilds: u32,
    build: Build,
    has_fragments: bool,
    looseness_when_built: f64,
    /// The sum of the nodes' girths.
    girths: f64,
    /// From the first edit of some vertices on.
    vertex_leaves: Option<Arc<VertexLeaves>>,
}

impl Shape {
    pub(super) fn new(connectivity: &Connectivity, positions: &[Vec3], build: Build) -> Self {
        let corners = |id: usize| connectivity.corners(id as u32, positions);
        let fragments = (build == Build::SurfaceArea).then(|| slivers::fragments(connectivity.count as usize, corners));
        Self::of_fragments(connectivity, positions, build, fragments.flatten().as_deref())
    }

    fn of_fragments(
        connectivity: &Connectivity,
        positions: &[Vec3],
        build: Build,
        fragments: Option<&[Fragment]>,
    ) -> Self {
        let kind = connectivity.kind;
        let (tree, mut leaves) = match fragments {
            Some(fragments) => build.tree(fragments.len(), |id| fragments[id].bounds),
            None => build.tree(connectivity.count as usize, |id| bounds_of(connectivity.corners(id as u32, positions))),
        };
        let limits = fragments.map(|all| leaves.iter_mut().map(|leaf| to_triangles(leaf, all)).collect::<Vec<_>>());
        let end = leaves.as_flattened().iter().rposition(|&id| id != VACANT).map_or(0, |last| last + 1);
        let mut rows = vec![Row([f32::NAN; WIDTH]); leaves.len() * rows_per_leaf(kind)];
        for (leaf, ids) in rows.chunks_exact_mut(rows_per_leaf(kind)).zip(leaves) {
            leaf[rows_per_leaf(kind) - 1] = bytemuck::cast(ids);
        }
        let (bounds, radius, reach, longest_side, skipped) = (Aabb::EMPTY, 0.0, 0.0, 0.0, 0);
        let mut shape = Self {
            kind,
            end,
            rows: rows.into(),
            tree,
            bounds,
            radius,
            reach,
            longest_side,
            skipped,
            sizes: None,
            leaf_extents: Arc::default(),
            rebuilds: 0,
            build,
            has_fragments: fragments.is_some(),
            looseness_when_built: 0.0,
            girths: 0.0,
            vertex_leaves: None,
        };
        shape.refit(connectivity, positions, limits.as_deref());
        shape.looseness_when_built = shape.looseness();
        shape
    }

    /// Follows vertices that have moved, and builds anew if they have moved too far apart for the old order.
    ///
    /// Fragments cannot follow, so a mesh that has changed once keeps its triangles whole.
    pub fn update(&mut self, connectivity: &Connectivity, positions: &[Vec3]) {
        if !self.has_fragments {
            self.refit(connectivity, positions, None);
        }
        if self.is_spent() {
            self.rebuild(connectivity, positions);
        }
    }

    /// The same for a few vertices, at the cost of their leaves and the nodes above. False if it built anew.
    pub(super) fn patch(
        &mut self,
        connectivity: &Connectivity,
        positions: &Patchable<Vec3>,
        moved: impl Iterator<Item = u32>,
        revision: u64,
    ) -> bool {
        if !self.has_fragments {
            let table = self
                .vertex_leaves
                .take()
                .unwrap_or_else(|| VertexLeaves::new(self, connectivity, positions.len()).into());
            let mut leaves: Vec<u32> = moved.flat_map(|vertex| table.of(vertex)).copied().collect();
            leaves.sort_unstable();
            leaves.dedup();
            self.vertex_leaves = Some(table);
            self.refit_leaves(connectivity, positions, &leaves, revision);
        }
        let is_spent = self.is_spent();
        if is_spent {
            self.rebuild(connectivity, &positions.whole());
        }
        !is_spent
    }

    fn is_spent(&self) -> bool {
        self.has_fragments || self.looseness() > self.looseness_when_built * TOLERATED_DECAY
    }

    fn rebuild(&mut self, connectivity: &Connectivity, positions: &[Vec3]) {
        let sizes = self.sizes.take();
        *self = Self {
            rebuilds: self.rebuilds.wrapping_add(1),
            ..Self::of_fragments(connectivity, positions, self.build, None)
        };
        self.set_sizes(sizes);
    }

    #[cfg(gpu)]
    pub(super) fn flatten(&mut self) {
        self.rows.whole_mut();
        self.tree.flatten();
    }

    pub(super) fn set_sizes(&mut self, sizes: Option<Arc<Sizes>>) {
        (self.sizes, self.leaf_extents) = (sizes, Arc::default());
        if self.sizes.is_some() {
            let greatest = |leaf| (leaf * WIDTH..(leaf + 1) * WIDTH).map(|at| self.extent_at(at)).fold(0.0, f32::max);
            self.leaf_extents = parallel::map(self.end.div_ceil(WIDTH), LEAVES_A_TASK, greatest).into();
            self.tree.set_margins(|leaf| self.leaf_extents[leaf]);
        }
    }

    /// How far the mark at a position reaches from its anchor, in units of its object's size.
    pub fn extent_at(&self, position: usize) -> f32 {
        let own = |sizes: &Sizes| sizes.of(self.primitive(position)).map_or(0.0, |quad| quad.extent());
        self.sizes.as_deref().map_or(PLAIN_EXTENT, own)
    }

    /// The greatest extent in a leaf.
    #[inline]
    pub fn extent_in(&self, leaf: usize) -> f32 {
        self.leaf_extents.get(leaf).copied().unwrap_or(PLAIN_EXTENT)
    }

    /// The greatest extent under a node of its tree.
    #[inline]
    pub fn extent_under(&self, node: &Node) -> f32 {
        if self.sizes.is_some() { node.margin } else { PLAIN_EXTENT }
    }

    /// The tree over some of its leaves.
    #[cfg(gpu)]
    pub fn slice(&self, leaves: Range<usize>) -> Tree {
        let mut slice = self.tree.slice(leaves.clone());
        if self.sizes.is_some() {
            slice.set_margins(|leaf| self.extent_in(leaves.start + leaf));
        }
        slice
    }

    /// The greatest of all.
    #[inline]
    pub fn extent(&self) -> f32 {
        self.extent_under(self.tree.top())
    }

    /// `limits` has a box for each leaf, outside which other leaves stand for its triangles.
    fn refit(&mut self, connectivity: &Connectivity, positions: &[Vec3], limits: Option<&[Aabb]>) {
        let tasks =
            parallel::map_chunks(self.rows.whole_mut(), LEAVES_A_TASK * rows_per_leaf(self.kind), |(_, rows)| {
                leaf::pack(rows, connectivity, positions)
            });
        self.skipped = tasks.iter().map(|task| task.1).sum();
        self.tree.refit(|leaf| {
            let whole = tasks[leaf / LEAVES_A_TASK].0[leaf % LEAVES_A_TASK];
            limits.map_or(whole, |limits| whole.intersection(limits[leaf]))
        });
        self.girths = self.tree.nodes().iter().map(|node| node.boxes.bounds().girth()).sum();
        self.follow_bounds();
        let farthest = parallel::map(tasks.len(), 2, |task| self.radius_of(tasks[task].0.iter().copied()));
        self.radius = farthest.into_iter().fold(0.0, f64::max);
    }

    /// `leaves` ascend.
    fn refit_leaves(
        &mut self,
        connectivity: &Connectivity,
        positions: &Patchable<Vec3>,
        leaves: &[u32],
        revision: u64,
    ) {
        let (stride, old_centre) = (rows_per_leaf(self.kind), self.bounds.centre_and_half().0);
        let mut rows: Vec<Row> = leaves.iter().flat_map(|&leaf| self.leaf(leaf as usize)).copied().collect();
        let were_skipped: u32 = rows.chunks_exact(stride).map(leaf::skipped).sum();
        let (boxes, skipped) = leaf::pack(&mut rows, connectivity, positions);
        self.skipped = self.skipped + skipped - were_skipped;
        for (&leaf, rows) in leaves.iter().zip(rows.chunks_exact(stride)) {
            self.rows.patch(leaf as usize, stride, revision).copy_from_slice(rows);
        }
        let changed: Vec<_> = leaves.iter().map(|&leaf| leaf as usize).zip(boxes.iter().copied()).collect();
        self.girths += self.tree.refit_leaves(&changed, revision);
        self.follow_bounds();
        let (centre, half) = self.bounds.centre_and_half();
        self.radius =
            (self.radius + centre.distance(old_centre)).max(self.radius_of(boxes.into_iter())).min(half.length());
    }

    fn follow_bounds(&mut self) {
        self.bounds = self.tree.bounds();
        self.reach = self.bounds.magnitude().element_sum();
        self.longest_side = (self.bounds.max - self.bounds.min).max_element();
    }

    /// How far some boxes reach from the centre of `bounds`.
    fn radius_of(&self, boxes: impl Iterator<Item = Aabb>) -> f64 {
        let (centre, boxes) =
            (self.bounds.centre_and_half().0, boxes.filter(|bounds| !bounds.is_empty()).map(Aabb::centre_and_half));
        boxes.map(|(middle, half)| ((middle - centre).abs() + half).length_squared()).fold(0.0, f64::max).sqrt()
    }

    /// The summed size of the nodes, in units of the whole.
    fn looseness(&self) -> f64 {
        self.girths / self.bounds.girth().max(f64::MIN_POSITIVE)
    }

    /// Empty for any other kind, and while there are patches.
    #[inline(always)]
    pub fn triangles(&self) -> &[TriangleLeaf] {
        if self.kind == Kind::Triangle { bytemuck::cast_slice(self.rows.plain().as_chunks::<10>().0) } else { &[] }
    }

    /// A leaf that is not among [`Self::triangles`]. `None` for any other kind.
    #[cold]
    pub fn patched_triangles(&self, leaf: usize) -> Option<&TriangleLeaf> {
        (self.kind == Kind::Triangle).then(|| &bytemuck::cast_slice(self.leaf(leaf))[0])
    }

    #[inline]
    pub fn leaf(&self, leaf: usize) -> &[Row] {
        self.rows.get(leaf * rows_per_leaf(self.kind)..(leaf + 1) * rows_per_leaf(self.kind))
    }

    /// The user's index of the primitive at a position, or [`VACANT`].
    #[inline]
    pub fn primitive(&self, position: usize) -> u32 {
        self.leaf(position / WIDTH)[rows_per_leaf(self.kind) - 1].0[position % WIDTH].to_bits()
    }

    /// `None` for a primitive that is skipped, or a position that is vacant.
    #[inline]
    pub fn corners(&self, position: usize) -> Option<Corners> {
        let (rows, lane) = (self.leaf(position / WIDTH), position % WIDTH);
        (!rows[0].0[lane].is_nan()).then(|| leaf::corners(self.kind, rows, lane))
    }

    /// The user's index of each primitive at these positions that is not skipped.
    pub fn primitives_at(&self, positions: Range<usize>) -> impl Iterator<Item = u32> {
        let positions = positions.start..positions.end.min(self.end);
        positions.filter(|&at| !self.leaf(at / WIDTH)[0].0[at % WIDTH].is_nan()).map(|at| self.primitive(at))
    }

    /// The boxes of a leaf's primitives.
    #[inline]
    pub fn primitive_boxes(&self, leaf: usize) -> Boxes {
        leaf::boxes(self.leaf(leaf))
    }

    pub fn memory(&self) -> usize {
        let tables = size_of_val(&*self.leaf_extents) + self.vertex_leaves.as_deref().map_or(0, VertexLeaves::memory);
        self.rows.memory() + self.tree.memory() + tables
    }
}

/// Turns a leaf of fragments into one of their triangles, each once. Returns the box around the fragments.
fn to_triangles(leaf: &mut [u32; WIDTH], all: &[Fragment]) -> Aabb {
    let (ids, mut count) = (std::mem::replace(leaf, [VACANT; WIDTH]), 0);
    let fragments = ids.iter().filter_map(|&id| all.get(id as usize));
    for fragment in fragments.clone() {
        if !leaf.contains(&fragment.triangle) {
            leaf[count] = fragment.triangle;
            count += 1;
        }
    }
    fragments.map(|fragment| fragment.bounds).collect()
}
