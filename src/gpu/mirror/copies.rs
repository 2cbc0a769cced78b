//! Reads host meshes: in place where the shaders can, and else from copies that the GPU makes.
//!
//! A query pass has no binding to spare for attributes, and no time to decode positions or to look for a strip's restart.
//! So those are copied, as plain floats with no indices, whenever the mesh counts as changed.

use std::mem::offset_of;
use std::ops::Range;

use super::edits::Phase;
use super::host::locate;
use super::store::{Store, kind_word};
use crate::gpu::encode::{Bindings, Commands, Limits, Page, Window};
use crate::gpu::shader::Kernel;
use crate::gpu::shader::constants::{
    self, COPY_BIAS, COPY_FLOATS, COPY_INDEX, COPY_JOINTS, COPY_SWAP, IS_FLOAT, IS_NORMALISED, IS_SIGNED,
    JOINT_SET_WORDS,
};
use crate::gpu::shader::records::{Copying, Destination, Piece, Restarts};
use crate::scene::{Carried, HostAttribute, HostMarks, HostMesh, Quad, VertexFormat};

/// The words of a [`Carried`] that each primitive of a mesh needs.
pub(super) fn carried_words(mesh: &HostMesh) -> usize {
    (mesh.end_of_carried() - first_carried_byte(mesh)) / 4 + 3 * usize::from(mesh.carries_vertex_indices())
}

fn first_carried_byte(mesh: &HostMesh) -> usize {
    if mesh.marks.is_some() { 0 } else { size_of::<Quad>() }
}

/// The words on each level of the pyramid of a strip's restarts.
pub(super) fn restart_levels(triangles: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(triangles.div_ceil(32)), |&words| (words > 1).then(|| words.div_ceil(32)))
}

/// Some primitives of a host mesh, in its own buffers.
#[derive(Clone)]
pub(super) struct HostRange<'a> {
    pub mesh: &'a HostMesh,
    pub primitives: Range<u32>,
    pub restarts: Restarts,
    pub limits: &'a Limits,
}

impl HostRange<'_> {
    /// Those of the indices, or of the vertices if there are none.
    fn places(&self) -> Range<u32> {
        let (step, corners) = (self.mesh.topology.step() as u32, self.mesh.topology.kind().corners() as u32);
        self.primitives.start * step..(self.primitives.end - 1) * step + corners
    }

    fn reachable_vertices(&self) -> Range<u32> {
        if self.mesh.indices.is_some() { 0..self.mesh.vertex_count } else { self.places() }
    }

    /// The window that shows an attribute, and the byte at which it starts there.
    pub fn locate(&self, attribute: &HostAttribute, numbers: u32) -> (Window, u32) {
        locate(&attribute.elements(self.mesh.vertex_count, numbers), self.reachable_vertices(), self.limits)
    }

    /// Has a piece find these primitives' vertices, and returns the window of indices that it needs for that.
    pub fn described(&self, piece: Piece) -> (Piece, Window) {
        let mesh = self.mesh;
        let piece = Piece {
            kind: kind_word(mesh.topology.kind()),
            format: constants::HOST_UNINDEXED,
            first: self.primitives.start,
            count: self.primitives.len() as u32,
            index_step: mesh.topology.step() as u32,
            base_vertex: mesh.base_vertex,
            vertex_stride: mesh.positions.stride as u32 / 4,
            vertex_count: self.reachable_vertices().len() as u32,
            ..piece
        };
        let Some(indices) = &mesh.indices else { return (piece, Window::Unused) };
        let (window, first_byte) = locate(indices, self.places(), self.limits);
        let format = if indices.size == 2 { constants::HOST_U16 } else { constants::HOST_U32 };
        (Piece { format, first_index: first_byte / indices.size as u32, ..piece }, window)
    }
}

/// What is to be copied from each corner.
#[derive(Clone, Copy)]
pub(super) enum Copied {
    Floats(HostAttribute, u32),
    /// The joints, and after them the weights.
    Skin([HostAttribute; 2]),
    Index,
    Swap,
    /// So many numbers, the same for all.
    Constant([f32; 4], u32),
}

/// The passes that copy a host mesh, each with its number of threads.
#[derive(Debug, Default)]
pub(super) struct Copies(Vec<(Phase, Copying, Bindings, u32)>);

impl Copies {
    pub fn add(&mut self, range: &HostRange<'_>, copied: Copied, page: Page, destination: Destination) {
        let (what, attribute) = match copied {
            Copied::Floats(attribute, numbers) => (COPY_FLOATS, Some((attribute, numbers))),
            Copied::Skin([joints, weights]) => {
                let address = destination.address + JOINT_SET_WORDS - 4;
                self.add(range, Copied::Floats(weights, 4), page, Destination { address, ..destination });
                (COPY_JOINTS, Some((joints, 4)))
            }
            Copied::Index => (COPY_INDEX, None),
            Copied::Swap => (COPY_SWAP, None),
            Copied::Constant(..) => (COPY_BIAS, None),
        };
        let (piece, indices) = range.described(Piece::default());
        let mut copying = Copying { piece, restarts: range.restarts, what, destination, ..Copying::default() };
        let mut bindings = Bindings { page: Window::Page(page), indices, ..Bindings::default() };
        if let Some((attribute @ HostAttribute { format, stride, scale, bias, .. }, numbers)) = attribute {
            copying = Copying { format: format_word(format), numbers, stride: stride as u32, scale, bias, ..copying };
            (bindings.vertices, copying.source) = range.locate(&attribute, numbers);
        }
        if let Copied::Constant(bias, numbers) = copied {
            copying = Copying { bias, numbers, ..copying };
        }
        self.0.push((Phase::Copies, copying, bindings, piece.count * destination.corners));
    }

    /// Fills the attributes that the records of a piece carry.
    pub fn add_carried(&mut self, range: &HostRange<'_>, page: Page, piece: &Piece) {
        let mesh = range.mesh;
        let fields = [
            (Some(Copied::Swap), offset_of!(Carried, is_swapped), 1, 1),
            (mesh.uvs.map(|uvs| Copied::Floats(uvs, 2)), offset_of!(Carried, uvs), 3, 2),
            (mesh.normals.map(|normals| Copied::Floats(normals, 3)), offset_of!(Carried, normals), 3, 3),
            (mesh.skin.map(Copied::Skin), offset_of!(Carried, influences), 3, JOINT_SET_WORDS),
        ];
        let quad = mesh.marks.into_iter().flat_map(quad_fields).map(|(copied, byte)| (copied, byte, 1, 1));
        let needed = quad.chain(fields).filter(|field| field.1 < mesh.end_of_carried());
        let indices = (mesh.carries_vertex_indices().then_some(Copied::Index), mesh.end_of_carried(), 3, 1);
        for (copied, byte, corners, corner_words) in needed.chain([indices]) {
            let (word, primitive_words) = ((byte - first_carried_byte(mesh)) as u32 / 4, piece.carried_words);
            if let Some(copied) = copied {
                let address = piece.carried + word;
                self.add(range, copied, page, Destination { address, primitive_words, corners, corner_words });
            }
        }
    }

    /// Finds the restarts among some triangles of a strip and, after the last of them, finishes the pyramid.
    pub fn add_restarts(&mut self, range: &HostRange<'_>) {
        let ((piece, indices), restarts) = (range.described(Piece::default()), range.restarts);
        let (whole, bindings) = (Copying { restarts, ..Copying::default() }, Bindings::default());
        self.0.push((
            Phase::Restarts(0),
            Copying { piece, ..whole },
            Bindings { indices, ..bindings },
            piece.count.div_ceil(32),
        ));
        if range.primitives.end == restarts.triangles {
            let levels = restart_levels(restarts.triangles).zip(0..).skip(1);
            self.0.extend(levels.map(|(words, level)| (Phase::Restarts(level), whole, bindings, words)));
        }
    }

    pub fn append(&mut self, others: Self) {
        self.0.extend(others.0);
    }

    pub fn run(&self, store: &mut Store, commands: &mut Commands) {
        for &(phase, copying, bindings, threads) in &self.0 {
            let kernel = if phase == Phase::Copies { Kernel::CopyMesh } else { Kernel::MarkRestarts };
            store.edits.runs_of(phase, kernel, bindings).add(threads, commands.push(&[copying]), 0);
        }
    }
}

/// What fills a [`Quad`], and from which byte on.
fn quad_fields(
    HostMarks { sizes: (sizes, sides), pivots, rotations, rects }: HostMarks,
) -> [(Option<Copied>, usize); 5] {
    let given_or = |given: Option<HostAttribute>, usual, numbers| {
        Some(given.map_or(Copied::Constant(usual, numbers), |attribute| Copied::Floats(attribute, numbers)))
    };
    [
        (Some(Copied::Floats(sizes, sides)), offset_of!(Quad, size)),
        ((sides == 1).then_some(Copied::Floats(sizes, 1)), offset_of!(Quad, size) + 4),
        (given_or(pivots, [0.5; 4], 2), offset_of!(Quad, pivot)),
        (given_or(rotations, [0.0; 4], 1), offset_of!(Quad, rotation)),
        (given_or(rects, [0.0, 0.0, 1.0, 1.0], 4), offset_of!(Quad, rect)),
    ]
}

fn format_word(format: VertexFormat) -> u32 {
    let flags = match format {
        VertexFormat::Float32 | VertexFormat::Float16 => IS_FLOAT,
        VertexFormat::Uint8 | VertexFormat::Uint16 => 0,
        VertexFormat::Sint8 | VertexFormat::Sint16 => IS_SIGNED,
        VertexFormat::Unorm8 | VertexFormat::Unorm16 => IS_NORMALISED,
        VertexFormat::Snorm8 | VertexFormat::Snorm16 => IS_SIGNED | IS_NORMALISED,
    };
    flags | format.bytes() as u32
}
