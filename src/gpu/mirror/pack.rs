//! Cuts a mesh into pieces, and finds each a place on the GPU.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::copies::{Copied, Copies, HostRange, carried_words, restart_levels};
use super::edits::{Data, Write};
use super::memory::Block;
use super::rigs::{self, PackedRig};
use super::sorting::{Sortable, order_words};
use super::store::{Pieces, Store, TreeSize, kind_word, with_bounds};
use crate::bvh::{self, WIDTH};
use crate::error::Result;
use crate::gpu::encode::{Bindings, Commands, Limits, Pool, Window};
use crate::gpu::shader::constants::{self, KEY_PRIMITIVES, NODE_WORDS, NONE};
use crate::gpu::shader::records::{Destination, Piece, Restarts, SortKey, Sorting, Tree};
use crate::scene::{HostMesh, Mesh, MeshData, OwnedMesh, rows_per_leaf};

/// A static host mesh of up to this many primitives may be copied to save dispatches: 576 KiB of triangles.
const MOST_TO_COPY: usize = 1 << 14;

/// A mesh with its memory allocated, and the writes that will fill it.
#[derive(Debug)]
pub(super) struct Packed {
    pub pieces: Pieces,
    /// Those for posing an owned mesh, and those that also serve displacers and host meshes, once an object needs them.
    pub rigs: Vec<PackedRig>,
    pub full_rigs: Option<Vec<PackedRig>>,
    /// For each piece of an owned mesh, its tree, unless that is the mesh's own.
    pub slices: Vec<Option<Arc<bvh::Tree>>>,
    /// The address in the tables of the bits that hide parts.
    pub hidden: u32,
    pub writes: VecDeque<Write>,
    /// The pieces of a host mesh that are worth sorting.
    pub sortables: Vec<Sortable>,
    /// What the GPU runs whenever a host mesh has changed.
    pub copies: Copies,
    restarts: Restarts,
}

pub(super) fn pack(store: &mut Store, mesh: &Mesh, limits: &Limits) -> Result<Packed> {
    // A leaf's share of the nodes and the parts is less than its rows, so those fit a page if these do.
    let size =
        WIDTH * store.most_leaves(WIDTH * mesh.hosted().map_or(0, words_a_primitive).max(rows_per_leaf(mesh.kind)));
    let count = mesh.end();
    let mut pieces = store.allocate_pieces(count.div_ceil(size))?;
    let mut table = |words: u32| {
        let block = store.memory.allocate(Pool::Tables, words as usize)?;
        pieces.blocks.push(block);
        Ok(block.address)
    };
    let (hidden, mut restarts) = (table(mesh.part_count().div_ceil(32))?, Restarts::default());
    if mesh.hosted().is_some_and(HostMesh::has_restarts) {
        restarts = Restarts { address: table(restart_levels(mesh.count).sum())?, triangles: mesh.count };
    }

    let (rigs, full_rigs, slices, writes, sortables, copies) = Default::default();
    let mut packed = Packed { pieces, rigs, full_rigs, slices, hidden, writes, sortables, copies, restarts };
    let data = match &mesh.data {
        MeshData::Owned(owned) => MeshData::Owned(owned.flattened()),
        host => host.clone(),
    };
    for positions in (0..count).step_by(size).map(|first| first..count.min(first + size)) {
        let (tree, piece, bindings) = match &data {
            MeshData::Owned(owned) => packed.own_piece(store, mesh, owned, positions)?,
            MeshData::Host(host) => packed.host_piece(store, mesh, &packed.range(host, positions, limits))?,
        };
        store.add_piece(&mut packed.pieces, tree, piece, bindings);
    }
    if let MeshData::Owned(owned) = &mesh.data
        && owned.rig.is_some()
    {
        packed.rigs = rigs::pack_owned(owned, false, &mut packed.pieces, store, &mut packed.writes)?;
    }
    Ok(packed)
}

/// The share of a binding that a primitive takes up in the host's buffers, in a sort, or beside its tree.
fn words_a_primitive(mesh: &HostMesh) -> usize {
    // Twice its words, so that a piece fits half a binding, and a shared window shows it.
    let stride = mesh.attributes().map(|(_, attribute, _)| attribute.stride as usize).max().unwrap_or(0);
    let own = if mesh.indices.is_none() { mesh.topology.step() * stride / 2 } else { 0 };
    own.max(2 * SortKey::WORDS as usize).max(4 + carried_words(mesh))
}

/// A piece whose tree has its place, and whose corners have yet to be given one.
type Begun = (Tree, Piece, Block);

/// Makes room for the tree over a range of positions, with the tables of their parts and extents beside it. For a host mesh the
/// block also has room for what they carry, and ends in room for their order.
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
    let carried_words = mesh.hosted().map_or(0, carried_words);
    let sized = mesh.owned().map(|mesh| &mesh.shape).filter(|shape| shape.sizes.is_some());
    let extra = part_words + sized.map_or(0, |_| positions.len()) + carried_words * positions.len() + order_words;
    let (tree, block, parts_at) = store.allocate_tree(Pool::Boxes, size, extra)?;
    pieces.blocks.push(block);
    let (first, count) = (positions.start as u32, positions.len() as u32);
    let (kind, carried, carried_words) = (kind_word(mesh.kind), parts_at + part_words as u32, carried_words as u32);
    let extents = mesh.has_sprites().map_or(NONE, |_| carried);
    let mut piece =
        Piece { kind, first, count, parts: NONE, hidden, carried, carried_words, extents, ..Piece::default() };
    if let (MeshData::Owned(owned), Some(_)) = (&mesh.data, sized) {
        let owned = Arc::clone(owned);
        let table = move |range: Range<usize>| range.map(|at| owned.shape.extent_at(at).to_bits()).collect();
        writes.push_back(Write::of_table((block.page, extents), positions.clone(), table));
    }
    if let Some(parts) = mesh.parts.clone() {
        let mesh = mesh.clone();
        let primitive = move |position| mesh.owned().map_or(position as u32, |mesh| mesh.shape.primitive(position));
        let table = move |range: Range<usize>| range.map(|at| parts.of(primitive(at)).unwrap_or(NONE)).collect();
        writes.push_back(Write::of_table((block.page, parts_at), positions, table));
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
        let slice = (positions.len() < mesh.shape.end).then(|| Arc::new(mesh.shape.slice(range.clone())));
        let own = slice.as_deref().unwrap_or(&mesh.shape.tree);
        let (tree, piece, boxes) = self.place_tree(store, whole, positions, TreeSize::of(own))?;
        let (bounds, words) = (own.bounds(), own.nodes().len() * NODE_WORDS as usize);
        self.slices.push(slice.clone());
        let data = slice.map_or_else(|| Data::Nodes(Arc::clone(mesh)), Data::Slice);
        self.writes.push_back(Write { page: boxes.page, address: tree.nodes, data, range: 0..words });

        let leaf_words = rows_per_leaf(mesh.shape.kind) * WIDTH;
        let leaves = store.memory.allocate(Pool::Leaves, range.len() * leaf_words)?;
        self.pieces.blocks.push(leaves);
        let (page, address, data) = (leaves.page, leaves.address, Data::Leaves(Arc::clone(mesh)));
        self.writes.push_back(Write { page, address, data, range: range.start * leaf_words..range.end * leaf_words });

        let bindings =
            Bindings { page: Window::Page(boxes.page), vertices: Window::Page(leaves.page), ..Bindings::default() };
        Ok((
            Tree { data: leaves.address, margin: mesh.shape.extent(), ..with_bounds(tree, bounds) },
            Piece { format: constants::LEAVES, ..piece },
            bindings,
        ))
    }

    pub fn range<'a>(&self, mesh: &'a HostMesh, positions: Range<usize>, limits: &'a Limits) -> HostRange<'a> {
        HostRange { mesh, primitives: positions.start as u32..positions.end as u32, restarts: self.restarts, limits }
    }

    fn host_piece(
        &mut self,
        store: &mut Store,
        whole: &Mesh,
        range: &HostRange<'_>,
    ) -> Result<(Tree, Piece, Bindings)> {
        let (mesh, count) = (range.mesh, range.primitives.len());
        let positions = range.primitives.start as usize..range.primitives.end as usize;
        let (tree, piece, boxes) =
            self.place_tree(store, whole, positions, TreeSize::complete(count.div_ceil(WIDTH)))?;
        self.copies.add_carried(range, boxes.page, &piece);
        if mesh.has_restarts() {
            self.copies.add_restarts(range);
        }

        let ((piece, indices), (vertices, first_byte)) = (range.described(piece), range.locate(&mesh.positions, 3));
        let bindings = Bindings { page: Window::Page(boxes.page), vertices, indices, ..Bindings::default() };
        let mut placed = (Tree { data: first_byte / 4, ..tree }, piece, bindings);
        if !mesh.positions.is_plain() || mesh.has_restarts() {
            placed = self.copied(store, range, placed)?;
        } else if mesh.is_static && count == whole.end() && count <= MOST_TO_COPY && store.prefers_copy(bindings) {
            store.note_copy(&mut self.pieces, bindings);
            placed = self.copied(store, range, placed)?;
        }

        let (tree, order) =
            (self.pieces.address(self.pieces.list.len()), boxes.address + boxes.words - order_words(count) as u32);
        let sorting = Sorting { tree, order, count: count as u32, ..Sorting::default() };
        self.sortables.extend(Sortable::new(store, &mut self.pieces.blocks, sorting, (KEY_PRIMITIVES, placed.2))?);
        Ok(placed)
    }

    /// Makes room for a copy of a piece's positions, and returns the piece that reads it.
    fn copied(
        &mut self,
        store: &mut Store,
        range: &HostRange<'_>,
        (tree, piece, bindings): (Tree, Piece, Bindings),
    ) -> Result<(Tree, Piece, Bindings)> {
        let corners = range.mesh.topology.kind().corners() as u32;
        let (vertex_count, format) = (piece.count * corners, constants::HOST_UNINDEXED);
        let block = store.memory.allocate(Pool::Leaves, 3 * vertex_count as usize)?;
        self.pieces.blocks.push(block);
        let destination =
            Destination { address: block.address, primitive_words: 3 * corners, corners, corner_words: 3 };
        self.copies.add(range, Copied::Floats(range.mesh.positions, 3), block.page, destination);
        Ok((
            Tree { data: block.address, ..tree },
            Piece { format, index_step: corners, base_vertex: 0, vertex_stride: 3, vertex_count, ..piece },
            Bindings { page: bindings.page, vertices: Window::Page(block.page), ..Bindings::default() },
        ))
    }

    /// Makes and sends the full rigs, unless it has them.
    pub fn add_full_rigs(&mut self, mesh: &Mesh, store: &mut Store, commands: &mut Commands) -> Result<()> {
        if self.full_rigs.is_some() {
            return Ok(());
        }
        let (mut writes, mut copies, limits) = (VecDeque::new(), Copies::default(), commands.limits);
        self.full_rigs = Some(match &mesh.data {
            MeshData::Owned(owned) => rigs::pack_owned(owned, true, &mut self.pieces, store, &mut writes)?,
            MeshData::Host(host) => {
                rigs::pack_host(&self.range(host, 0..mesh.end(), &limits), &mut self.pieces, store, &mut copies)?
            }
        });
        writes.into_iter().for_each(|write| store.edits.write(commands, write));
        copies.run(store, commands);
        self.copies.append(copies);
        Ok(())
    }
}
