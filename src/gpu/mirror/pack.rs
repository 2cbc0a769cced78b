//! Cuts a mesh into pieces, and finds each a place on the GPU.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use super::edits::{Data, Write};
use super::host::locate;
use super::memory::Block;
use super::sorting::{Sortable, order_words};
use super::store::{Pieces, Store, TreeSize, with_bounds};
use crate::bvh::WIDTH;
use crate::error::Result;
use crate::gpu::encode::{Bindings, Limits, Pool, Window};
use crate::gpu::shader::constants::{self, JOINT_SET_WORDS, KEY_PRIMITIVES, NODE_WORDS, NONE};
use crate::gpu::shader::records::{Copying, Piece, SortKey, Sorting, Tree};
use crate::scene::{HostMesh, Kind, Mesh, MeshData, OwnedMesh, rows_per_leaf};

/// A static host mesh of up to this many primitives may be copied: 576 KiB of triangles.
const MOST_TO_COPY: usize = 1 << 14;

/// What posing a piece reads: the vertex of each corner, and then those vertices.
#[derive(Clone, Copy, Debug)]
pub(super) struct PackedRig {
    pub block: Block,
    pub vertex_words: u32,
    pub joint_sets: u32,
}

/// A mesh with its memory allocated, and the writes that will fill it.
#[derive(Debug)]
pub(super) struct Packed {
    pub pieces: Pieces,
    /// One for each piece of a mesh that can be posed.
    pub rigs: Vec<PackedRig>,
    /// The address in the tables of the bits that hide parts.
    pub hidden: u32,
    pub writes: VecDeque<Write>,
    /// The pieces of a host mesh that are worth sorting.
    pub sortables: Vec<Sortable>,
    /// For a host mesh that is read from a copy: what makes that copy, with its bindings.
    pub copying: Option<(Copying, Bindings)>,
}

pub(super) fn pack(store: &mut Store, mesh: &Mesh, limits: &Limits) -> Result<Packed> {
    // A leaf's share of the nodes and the parts is less than its rows, so those fit a page if these do.
    let size = WIDTH * store.most_leaves(WIDTH * words_a_primitive(mesh).max(rows_per_leaf(mesh.kind)));
    let count = mesh.end();
    let mut pieces = store.allocate_pieces(count.div_ceil(size))?;
    let hidden = store.memory.allocate(Pool::Tables, mesh.part_count().div_ceil(32) as usize)?;
    pieces.blocks.push(hidden);

    let (rigs, writes, sortables) = Default::default();
    let mut packed = Packed { pieces, rigs, hidden: hidden.address, writes, sortables, copying: None };
    for positions in (0..count).step_by(size).map(|first| first..count.min(first + size)) {
        let (tree, piece, bindings) = match &mesh.data {
            MeshData::Owned(owned) => packed.own_piece(store, mesh, owned, positions)?,
            MeshData::Host(host) => packed.host_piece(store, mesh, host, positions, limits)?,
        };
        store.add_piece(&mut packed.pieces, tree, piece, bindings);
    }
    Ok(packed)
}

/// The share of a binding that a primitive takes up in what its corners are made from, or in a sort.
fn words_a_primitive(mesh: &Mesh) -> usize {
    match &mesh.data {
        MeshData::Owned(mesh) => vertex_words(mesh).map_or(0, |words| 3 * (1 + words)),
        MeshData::Host(mesh) => {
            // Twice its words, so that a piece fits half a binding, and a shared window shows it.
            let own = if mesh.indices.is_none() { mesh.topology.step() * mesh.vertices.stride as usize / 2 } else { 0 };
            own.max(2 * SortKey::WORDS as usize)
        }
    }
}

/// A piece whose tree has its place, and whose corners have yet to be given one.
type Begun = (Tree, Piece, Block);

/// Makes room for the tree over a range of positions, with the table of their parts beside it. For a host mesh the
/// block ends in room for their order.
pub(super) fn place_tree(
    store: &mut Store,
    mesh: &Mesh,
    positions: Range<usize>,
    size: TreeSize,
    hidden: u32,
    pieces: &mut Pieces,
    writes: &mut VecDeque<Write>,
) -> Result<Begun> {
    let part_words = if mesh.parts.is_some() { positions.len() } else { 0 };
    let order_words = if mesh.owned().is_none() { order_words(positions.len()) } else { 0 };
    let (tree, block, parts_at) = store.allocate_tree(Pool::Boxes, size, part_words + order_words)?;
    pieces.blocks.push(block);
    let (first, count) = (positions.start as u32, positions.len() as u32);
    let mut piece = Piece { kind: kind_word(mesh.kind), first, count, parts: NONE, hidden, ..Piece::default() };
    if let Some(parts) = &mesh.parts {
        let primitive = |position| mesh.owned().map_or(position as u32, |mesh| mesh.shape.primitive(position));
        let table = positions.map(|position| parts.of(primitive(position)).unwrap_or(NONE)).collect();
        writes.push_back(Write::of_words(block.page, parts_at, table));
        piece.parts = parts_at;
    }
    Ok((tree, piece, block))
}

impl Packed {
    fn place_tree(&mut self, store: &mut Store, mesh: &Mesh, positions: Range<usize>, size: TreeSize) -> Result<Begun> {
        place_tree(store, mesh, positions, size, self.hidden, &mut self.pieces, &mut self.writes)
    }

    /// The CPU's leaves serve as they are, and so does its tree if the mesh is one piece.
    fn own_piece(
        &mut self,
        store: &mut Store,
        whole: &Mesh,
        mesh: &Arc<OwnedMesh>,
        positions: Range<usize>,
    ) -> Result<(Tree, Piece, Bindings)> {
        let range = positions.start / WIDTH..positions.end.div_ceil(WIDTH);
        let slice = (positions.len() < mesh.shape.end).then(|| Arc::new(mesh.shape.tree.slice(range.clone())));
        let own = slice.as_deref().unwrap_or(&mesh.shape.tree);
        let (tree, piece, boxes) = self.place_tree(store, whole, positions.clone(), TreeSize::of(own))?;
        let (bounds, words) = (own.bounds(), own.nodes().len() * NODE_WORDS as usize);
        let data = slice.map_or_else(|| Data::Nodes(Arc::clone(mesh)), Data::Slice);
        self.writes.push_back(Write { page: boxes.page, address: tree.nodes, data, range: 0..words });

        let leaf_words = rows_per_leaf(mesh.shape.kind) * WIDTH;
        let leaves = store.memory.allocate(Pool::Leaves, range.len() * leaf_words)?;
        self.pieces.blocks.push(leaves);
        let (page, address, data) = (leaves.page, leaves.address, Data::Leaves(Arc::clone(mesh)));
        self.writes.push_back(Write { page, address, data, range: range.start * leaf_words..range.end * leaf_words });

        if let Some((rig, vertex_words)) = mesh.rig.as_ref().zip(vertex_words(mesh)) {
            let words = rig_words(mesh, positions);
            let block = store.memory.allocate(Pool::Rigs, words.len())?;
            self.pieces.blocks.push(block);
            self.rigs.push(PackedRig { block, vertex_words: vertex_words as u32, joint_sets: rig.joint_sets as u32 });
            self.writes.push_back(Write::of_words(block.page, block.address, words));
        }
        let bindings =
            Bindings { page: Window::Page(boxes.page), vertices: Window::Page(leaves.page), ..Bindings::default() };
        Ok((
            Tree { data: leaves.address, ..with_bounds(tree, bounds) },
            Piece { format: constants::LEAVES, ..piece },
            bindings,
        ))
    }

    fn host_piece(
        &mut self,
        store: &mut Store,
        whole: &Mesh,
        mesh: &HostMesh,
        positions: Range<usize>,
        limits: &Limits,
    ) -> Result<(Tree, Piece, Bindings)> {
        let (count, size) = (positions.len(), TreeSize::complete(positions.len().div_ceil(WIDTH)));
        let begun @ (.., block) = self.place_tree(store, whole, positions, size)?;
        let (tree, order) =
            (self.pieces.address(self.pieces.list.len()), block.address + block.words - order_words(count) as u32);
        let sorting = Sorting { tree, order, count: count as u32, ..Sorting::default() };
        let mut piece = in_host_buffers(mesh, limits, begun);
        if mesh.is_static && count == whole.end() && count <= MOST_TO_COPY && store.prefers_copy(piece.2) {
            piece = self.copied(store, whole.kind.corners() as u32, piece)?;
        }
        self.sortables.extend(Sortable::new(store, &mut self.pieces.blocks, sorting, (KEY_PRIMITIVES, piece.2))?);
        Ok(piece)
    }

    /// Makes room for a copy of a piece in the host's buffers, and returns the piece that reads it.
    fn copied(
        &mut self,
        store: &mut Store,
        corners: u32,
        (tree, piece, bindings): (Tree, Piece, Bindings),
    ) -> Result<(Tree, Piece, Bindings)> {
        let vertex_count = piece.count * corners;
        let block = store.memory.allocate(Pool::Leaves, 3 * vertex_count as usize)?;
        self.pieces.blocks.push(block);
        store.note_copy(&mut self.pieces, bindings);
        let (copy, format) = (Window::Page(block.page), constants::HOST_UNINDEXED);
        self.copying = Some((Copying { tree, piece, corners: block.address }, Bindings { page: copy, ..bindings }));
        Ok((
            Tree { data: block.address, ..tree },
            Piece { format, index_step: corners, base_vertex: 0, vertex_stride: 3, vertex_count, ..piece },
            Bindings { page: bindings.page, vertices: copy, ..Bindings::default() },
        ))
    }
}

fn in_host_buffers(mesh: &HostMesh, limits: &Limits, (tree, piece, boxes): Begun) -> (Tree, Piece, Bindings) {
    let (index_step, corners) = (mesh.topology.step() as u32, mesh.topology.kind().corners() as u32);
    let places = piece.first * index_step..(piece.first + piece.count - 1) * index_step + corners;
    let reachable = if mesh.indices.is_some() { 0..mesh.vertices.count } else { places.clone() };
    let (vertex_stride, vertex_count) = (mesh.vertices.stride as u32 / 4, reachable.len() as u32);
    let (vertices, first_byte) = locate(&mesh.vertices, reachable, limits);
    let piece = Piece { index_step, vertex_stride, vertex_count, ..piece };
    let (piece, indices) = match &mesh.indices {
        None => (Piece { format: constants::HOST_UNINDEXED, ..piece }, Window::Unused),
        Some(indices) => {
            let (window, first_byte) = locate(indices, places, limits);
            let format = if indices.size == 2 { constants::HOST_U16 } else { constants::HOST_U32 };
            (
                Piece { format, first_index: first_byte / indices.size as u32, base_vertex: mesh.base_vertex, ..piece },
                window,
            )
        }
    };
    let bindings = Bindings { page: Window::Page(boxes.page), vertices, indices, ..Bindings::default() };
    (Tree { data: first_byte / 4, ..tree }, piece, bindings)
}

fn kind_word(kind: Kind) -> u32 {
    match kind {
        Kind::Point => constants::POINT,
        Kind::Line => constants::LINE,
        Kind::Triangle => constants::TRIANGLE,
        Kind::Sphere => constants::SPHERE,
    }
}

fn vertex_words(mesh: &OwnedMesh) -> Option<usize> {
    mesh.rig.as_ref().map(|rig| 3 + JOINT_SET_WORDS as usize * rig.joint_sets + 3 * rig.morphs.len())
}

/// A piece takes only the vertices that it uses, so that it fits a page however large the mesh is.
fn rig_words(mesh: &OwnedMesh, positions: Range<usize>) -> Vec<u32> {
    let (mut corners, mut vertices, mut renumbered) = (Vec::new(), Vec::new(), HashMap::new());
    for position in positions {
        for &vertex in &mesh.connectivity.vertices(mesh.shape.primitive(position))[..mesh.shape.kind.corners()] {
            let next = renumbered.len() as u32;
            corners.push(*renumbered.entry(vertex).or_insert_with(|| {
                push_vertex(&mut vertices, mesh, vertex as usize);
                next
            }));
        }
    }
    corners.append(&mut vertices);
    corners
}

fn push_vertex(words: &mut Vec<u32>, mesh: &OwnedMesh, vertex: usize) {
    let Some(rig) = &mesh.rig else { return };
    words.extend(mesh.positions[vertex].to_array().map(f32::to_bits));
    for set in rig.influences_on(vertex) {
        words.extend([0, 2].map(|first| u32::from(set.joints[first]) | u32::from(set.joints[first + 1]) << 16));
        words.extend(set.weights.map(f32::to_bits));
    }
    words.extend(rig.morphs.iter().flat_map(|morph| morph[vertex].to_array().map(f32::to_bits)));
}
