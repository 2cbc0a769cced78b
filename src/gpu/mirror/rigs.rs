//! Lays out what the pose pass reads of a mesh: each vertex with its joints and morphs, and what a displacer is given.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::copies::{Copied, Copies, HostRange};
use super::edits::Write;
use super::memory::Block;
use super::store::{Pieces, Store};
use crate::bvh::VACANT;
use crate::error::Result;
use crate::gpu::encode::Pool;
use crate::gpu::shader::constants::{DISPLACER_WORDS, JOINT_SET_WORDS, NONE};
use crate::gpu::shader::records::{Destination, Posing};
use crate::scene::OwnedMesh;

/// The rig of some primitives of a piece. It fits a page however large the mesh is.
#[derive(Clone, Copy, Debug)]
pub(super) struct PackedRig {
    pub piece: usize,
    pub block: Block,
    pub threads: u32,
    /// With all that is the same for every object.
    pub posing: Posing,
}

/// Each piece's positions, in ranges whose corners fit a page if each takes so many words. With each come the piece, and
/// the range's start within it.
fn chunks(pieces: &Pieces, store: &Store, corner_words: u32) -> Vec<(usize, u32, Range<u32>)> {
    let size = (store.memory.page_words() / (3 * corner_words)).max(1);
    let cut = pieces.list.iter().enumerate().flat_map(|(index, one)| {
        let (first, count) = (one.piece.first, one.piece.count);
        (0..count)
            .step_by(size as usize)
            .map(move |start| (index, start, first + start..first + count.min(start + size)))
    });
    cut.collect()
}

/// Each rig is the vertex of each corner, and then the vertices. The first of those is not finite, for the positions that are
/// vacant.
pub(super) fn pack_owned(
    mesh: &Arc<OwnedMesh>,
    is_for_displacers: bool,
    pieces: &mut Pieces,
    store: &mut Store,
    writes: &mut VecDeque<Write>,
) -> Result<Vec<PackedRig>> {
    let (joint_sets, morphs) = mesh.rig.as_ref().map_or((0, 0), |rig| (rig.joint_sets as u32, rig.morphs.len() as u32));
    let vertex_words = 3 + JOINT_SET_WORDS * joint_sets + 3 * morphs + DISPLACER_WORDS * u32::from(is_for_displacers);
    let corners = mesh.shape.kind.corners();
    let (chunks, mut numbers, mut rigs) = (chunks(pieces, store, 2 + vertex_words), Vec::new(), Vec::new());
    // A lone rig takes all the vertices as they are, so it need not be worked out before its upload.
    let takes_all = chunks.len() == 1 && mesh.positions.len() <= chunks[0].2.len() * corners;
    for (piece, first, positions) in chunks {
        let threads = positions.len() * corners;
        let block = if takes_all {
            let all_words = (1 + mesh.positions.len()) * vertex_words as usize;
            let block = store.memory.allocate(Pool::Rigs, threads + all_words)?;
            let (own, other) = (Arc::clone(mesh), Arc::clone(mesh));
            let of_corners = move |range: Range<usize>| {
                range.map(|at| vertex_at(&own, at / corners, at % corners).map_or(0, |vertex| vertex + 1)).collect()
            };
            let of_vertices = move |range| words_of_vertices(&other, is_for_displacers, vertex_words as usize, range);
            writes.push_back(Write::of_table((block.page, block.address), 0..threads, of_corners));
            writes.push_back(Write::of_table((block.page, block.address + threads as u32), 0..all_words, of_vertices));
            block
        } else {
            // For each vertex: the last rig that has it, and its number there.
            numbers.resize(mesh.positions.len(), (usize::MAX, 0));
            let mut words = vec![0; threads];
            words.resize(threads + vertex_words as usize, NONE);
            for at in 0..threads {
                let Some(vertex) = vertex_at(mesh, positions.start as usize + at / corners, at % corners) else {
                    continue;
                };
                let number = &mut numbers[vertex as usize];
                if number.0 != rigs.len() {
                    *number = (rigs.len(), (words.len() - threads) as u32 / vertex_words);
                    push_vertex(&mut words, mesh, vertex, is_for_displacers);
                }
                words[at] = number.1;
            }
            let block = store.memory.allocate(Pool::Rigs, words.len())?;
            writes.push_back(Write::of_words(block.page, block.address, words));
            block
        };
        pieces.blocks.push(block);
        let (rig, threads, corners) = (block.address, threads as u32, corners as u32);
        let posing =
            Posing { rig, vertices: rig + threads, vertex_words, joint_sets, corners, first, ..Posing::default() };
        rigs.push(PackedRig { piece, block, threads, posing });
    }
    Ok(rigs)
}

fn vertex_at(mesh: &OwnedMesh, position: usize, corner: usize) -> Option<u32> {
    let primitive = mesh.shape.primitive(position);
    (primitive != VACANT).then(|| mesh.connectivity.vertices(primitive)[corner])
}

/// A range of the words of all a mesh's vertices, after the one that is not finite.
fn words_of_vertices(mesh: &OwnedMesh, is_for_displacers: bool, vertex_words: usize, range: Range<usize>) -> Vec<u32> {
    let mut words = Vec::with_capacity(range.len() + 2 * vertex_words);
    for number in range.start / vertex_words..range.end.div_ceil(vertex_words) {
        match number.checked_sub(1) {
            Some(vertex) => push_vertex(&mut words, mesh, vertex as u32, is_for_displacers),
            None => words.resize(vertex_words, NONE),
        }
    }
    words[range.start % vertex_words..][..range.len()].to_vec()
}

fn push_vertex(words: &mut Vec<u32>, mesh: &OwnedMesh, index: u32, is_for_displacers: bool) {
    let vertex = index as usize;
    words.extend(mesh.positions[vertex].to_array().map(f32::to_bits));
    if let Some(rig) = &mesh.rig {
        words.extend(bytemuck::cast_slice::<_, u32>(rig.influences_on(vertex)));
        words.extend(rig.morphs.iter().flat_map(|morph| morph[vertex].to_array().map(f32::to_bits)));
    }
    if is_for_displacers {
        words.extend(mesh.attributes.uvs.get(vertex).copied().unwrap_or_default().to_array().map(f32::to_bits));
        words.extend(mesh.attributes.normals.get(vertex).copied().unwrap_or_default().to_array().map(f32::to_bits));
        words.push(index);
    }
}

/// Each corner has a vertex of its own, which the copies fill.
pub(super) fn pack_host(
    whole: &HostRange<'_>,
    pieces: &mut Pieces,
    store: &mut Store,
    copies: &mut Copies,
) -> Result<Vec<PackedRig>> {
    let (mesh, joint_sets) = (whole.mesh, u32::from(whole.mesh.skin.is_some()));
    let (corners, last_words) = (mesh.topology.kind().corners() as u32, 3 + JOINT_SET_WORDS * joint_sets);
    let (vertex_words, mut rigs) = (last_words + DISPLACER_WORDS, Vec::new());
    // An attribute that the mesh lacks is the positions, times zero.
    let or_zero = |attribute: Option<_>| attribute.unwrap_or(mesh.positions.dequantize([0.0; 3], [0.0; 3]));
    let fields = [
        (Some(Copied::Floats(mesh.positions, 3)), 0),
        (mesh.skin.map(Copied::Skin), 3),
        (Some(Copied::Floats(or_zero(mesh.uvs), 2)), last_words),
        (Some(Copied::Floats(or_zero(mesh.normals), 3)), last_words + 2),
        (Some(Copied::Index), last_words + 5),
    ];
    for (piece, first, primitives) in chunks(pieces, store, vertex_words) {
        let (threads, range) = (primitives.len() as u32 * corners, HostRange { primitives, ..whole.clone() });
        let block = store.memory.allocate(Pool::Rigs, (threads * vertex_words) as usize)?;
        pieces.blocks.push(block);
        for (copied, word) in fields.into_iter().filter_map(|(copied, word)| Some((copied?, word))) {
            let (address, primitive_words) = (block.address + word, corners * vertex_words);
            copies.add(
                &range,
                copied,
                block.page,
                Destination { address, primitive_words, corners, corner_words: vertex_words },
            );
        }
        let posing = Posing {
            rig: NONE,
            vertices: block.address,
            vertex_words,
            joint_sets,
            corners,
            first,
            ..Posing::default()
        };
        rigs.push(PackedRig { piece, block, threads, posing });
    }
    Ok(rigs)
}
