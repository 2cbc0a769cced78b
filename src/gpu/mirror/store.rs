//! What meshes, poses and instances all need in order to live on the GPU.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::edits::Edits;
use super::memory::{Block, Memory};
use crate::bvh::{self, MOST_HEIGHT, height_for};
use crate::error::Result;
use crate::gpu::encode::{Bindings, Commands, Pool, Window};
use crate::gpu::shader::constants::{self, LEAVES, MOST_COMPLETE_HEIGHT, NODE_WORDS};
use crate::gpu::shader::records::{Piece, Tree};
use crate::math::Aabb;
use crate::scene::Kind;

/// No data is cut into smaller trees than this.
pub(super) const LEAST_LEAVES: usize = 8;

/// So many sets of host buffers are read in place before any mesh is copied.
const FREE_SOURCES: usize = 4;

/// The most meshes that are copied out of one set of host buffers.
const MOST_COPIES: usize = 8;

#[derive(Debug)]
pub(super) struct Store {
    pub memory: Memory,
    pub edits: Edits,
    /// Each set of bindings that some piece needs: its number, and how many pieces need it.
    sources: BTreeMap<Bindings, (u32, usize)>,
    next_source: u32,
    /// The number of meshes that are copied from each set of host buffers.
    copies: BTreeMap<Bindings, usize>,
    /// The number of pieces of each height.
    heights: [usize; MOST_HEIGHT + 1],
}

/// The pieces of a mesh or of a posed object. Each has a tree that fits a page.
#[derive(Debug)]
pub(crate) struct Pieces {
    pub(super) table: Block,
    pub(super) list: Vec<Described>,
    /// Whether the shaders may read them.
    pub(super) is_present: bool,
    pub(super) blocks: Vec<Block>,
    copied_from: Option<Bindings>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Described {
    pub tree: Tree,
    pub piece: Piece,
    pub bindings: Bindings,
}

/// The room that a tree needs.
#[derive(Clone, Copy, Debug)]
pub(super) struct TreeSize {
    pub leaves: usize,
    nodes: usize,
    height: usize,
}

impl TreeSize {
    pub fn of(tree: &bvh::Tree) -> Self {
        Self { leaves: tree.leaves_under(tree.root()).len(), nodes: tree.nodes().len(), height: tree.height() }
    }

    /// With all the room that it may come to need.
    pub fn of_group(group: &bvh::Group) -> Self {
        Self { leaves: group.capacity.leaves, nodes: group.capacity.nodes, height: group.tree.height() }
    }

    /// For a tree that the GPU builds. It numbers the nodes as if every level but the lowest were full.
    pub fn complete(leaves: usize) -> Self {
        let height = height_for(leaves);
        Self { leaves, nodes: (8_usize.pow(height as u32 - 1) - 1) / 7 + leaves.div_ceil(8), height }
    }
}

impl Pieces {
    pub(super) fn address(&self, piece: usize) -> u32 {
        self.table.address + piece as u32 * (Tree::WORDS + Piece::WORDS)
    }

    /// How many the table has room for, which is how many the mesh has.
    pub(super) fn count(&self) -> u32 {
        self.table.words / (Tree::WORDS + Piece::WORDS)
    }

    /// Takes over all that [`Store::empty`] would free of other pieces of the same mesh.
    pub(super) fn take_from(&mut self, other: &mut Self) {
        (self.list, self.blocks) = (std::mem::take(&mut other.list), std::mem::take(&mut other.blocks));
    }

    /// Each piece that the shaders may read, with the address of its tree.
    pub fn present(&self) -> impl Iterator<Item = (u32, &Piece)> {
        self.list.iter().enumerate().filter(|_| self.is_present).map(|(index, one)| (self.address(index), &one.piece))
    }
}

impl Store {
    pub fn new(page_words: u32) -> Self {
        let (edits, sources, copies, heights) = Default::default();
        Self { memory: Memory::new(page_words), edits, sources, next_source: 0, copies, heights }
    }

    /// The most leaves in one tree, if each takes this many words of a page: a power of eight.
    pub fn most_leaves(&self, words_a_leaf: usize) -> usize {
        8_usize
            .pow((self.memory.page_words() as usize / words_a_leaf).max(LEAST_LEAVES).ilog(8).min(MOST_COMPLETE_HEIGHT))
    }

    /// Makes room for an empty tree, with `extra` words after its nodes. Returns the address of those too.
    pub fn allocate_tree(&mut self, pool: Pool, size: TreeSize, extra: usize) -> Result<(Tree, Block, u32)> {
        let words = size.nodes * NODE_WORDS as usize;
        let block = self.memory.allocate(pool, words + extra)?;
        let (height, leaves) = (size.height as u32, size.leaves as u32);
        let tree = Tree { page: block.page.1, height, leaves, nodes: block.address, ..Tree::default() };
        Ok((with_bounds(tree, Aabb::EMPTY), block, block.address + words as u32))
    }

    pub fn allocate_pieces(&mut self, count: usize) -> Result<Pieces> {
        let table = self.memory.allocate(Pool::Tables, count * (Tree::WORDS + Piece::WORDS) as usize)?;
        Ok(Pieces { table, list: Vec::new(), is_present: false, blocks: Vec::new(), copied_from: None })
    }

    pub fn add_piece(&mut self, pieces: &mut Pieces, tree: Tree, piece: Piece, bindings: Bindings) {
        let (source, users) = self.sources.entry(bindings).or_insert_with(|| {
            self.next_source += 1;
            (self.next_source, 0)
        });
        *users += 1;
        self.heights[tree.height as usize] += 1;
        pieces.list.push(Described { tree, piece: Piece { source: *source, ..piece }, bindings });
    }

    pub fn release(&mut self, mut pieces: Pieces) {
        self.empty(&mut pieces);
        self.memory.free(pieces.table);
    }

    /// Frees all but their place in the tables.
    pub fn empty(&mut self, pieces: &mut Pieces) {
        for Described { tree, bindings, .. } in std::mem::take(&mut pieces.list) {
            self.heights[tree.height as usize] -= 1;
            self.sources.entry(bindings).and_modify(|(_, users)| *users -= 1);
            if self.sources[&bindings].1 == 0 {
                self.sources.remove(&bindings);
            }
        }
        if let Some(Entry::Occupied(mut copies)) = pieces.copied_from.take().map(|bindings| self.copies.entry(bindings))
        {
            *copies.get_mut() -= 1;
            if *copies.get() == 0 {
                copies.remove();
            }
        }
        std::mem::take(&mut pieces.blocks).into_iter().for_each(|block| self.memory.free(block));
    }

    /// Writes the pieces to the tables. Those that are not present have their boxes, but no leaves.
    pub fn describe(&mut self, pieces: &Pieces) {
        for (index, Described { tree, piece, .. }) in pieces.list.iter().enumerate() {
            self.edits.write_table(
                pieces.address(index),
                &[Tree { leaves: if pieces.is_present { tree.leaves } else { 0 }, ..*tree }],
            );
            self.edits.write_table(pieces.address(index) + Tree::WORDS, &[*piece]);
        }
    }

    /// Has the GPU find all the boxes of some pieces. Their trees must be complete ones.
    pub fn fit(&mut self, commands: &Commands, pieces: &Pieces) {
        for (index, Described { tree, piece, bindings }) in pieces.list.iter().enumerate() {
            debug_assert_ne!(piece.format, LEAVES, "this tree is the CPU's");
            self.edits.fit(commands, *bindings, pieces.address(index), tree, std::iter::once(0..tree.leaves).collect());
        }
    }

    /// Whether a mesh with these bindings is better copied than read in place, where it costs each query a dispatch.
    ///
    /// The first few host buffers are read in place, and so are those that turn out to hold many meshes.
    pub fn prefers_copy(&self, bindings: Bindings) -> bool {
        let in_place = self.sources.keys().filter(|source| matches!(source.vertices, Window::Host(..)));
        !self.sources.contains_key(&bindings)
            && in_place.take(FREE_SOURCES).count() == FREE_SOURCES
            && self.copies.get(&bindings).is_none_or(|&copies| copies < MOST_COPIES)
    }

    /// Counts a mesh that is copied from these bindings, until its pieces are released.
    pub fn note_copy(&mut self, pieces: &mut Pieces, bindings: Bindings) {
        *self.copies.entry(bindings).or_default() += 1;
        pieces.copied_from = Some(bindings);
    }

    pub fn sources(&self) -> impl Iterator<Item = (u32, Bindings)> {
        self.sources.iter().map(|(&bindings, &(source, _))| (source, bindings))
    }

    pub fn greatest_height(&self) -> usize {
        self.heights.iter().rposition(|&pieces| pieces > 0).unwrap_or(0)
    }
}

pub(super) fn with_bounds(tree: Tree, bounds: Aabb) -> Tree {
    Tree { low: bounds.min.into(), high: bounds.max.into(), ..tree }
}

pub(super) fn kind_word(kind: Kind) -> u32 {
    match kind {
        Kind::Point => constants::POINT,
        Kind::Line => constants::LINE,
        Kind::Triangle => constants::TRIANGLE,
        Kind::Sphere => constants::SPHERE,
    }
}
