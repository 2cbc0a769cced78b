//! Sends the leaves and nodes of a mesh that edits of some vertices have changed.

use std::sync::Arc;

use bytemuck::Pod;

use super::edits::Write;
use super::pack::Packed;
use super::store::{Store, with_bounds};
use crate::bvh::WIDTH;
use crate::gpu::encode::{Commands, Window};
use crate::scene::Shape;

impl Packed {
    /// Rigs hold the vertices too, and an upload that is under way would overwrite the patches.
    pub fn can_be_patched(&self) -> bool {
        self.pieces.is_present && self.rigs.is_empty() && self.full_rigs.is_none()
    }

    pub fn patch(&mut self, shape: &Shape, (since, now): (u64, u64), store: &mut Store, commands: &mut Commands) {
        let changed: Vec<_> = shape.rows.patched_since(since).collect();
        for (described, slice) in self.pieces.list.iter_mut().zip(&mut self.slices) {
            let first = described.piece.first as usize / WIDTH;
            let [from, to] =
                [first, first + described.tree.leaves as usize].map(|end| changed.partition_point(|one| one.0 < end));
            let leaves = changed[from..to].iter().map(|&(leaf, rows)| (leaf - first, rows));
            write_runs(leaves.clone(), (described.bindings.vertices, described.tree.data), store, commands);

            let tree = slice.as_mut().map_or(&shape.tree, |slice| {
                let boxes: Vec<_> =
                    leaves.map(|(leaf, _)| (leaf, shape.primitive_boxes(first + leaf).bounds())).collect();
                Arc::make_mut(slice).refit_leaves(&boxes, now);
                slice
            });
            write_runs(tree.refitted_since(since), (described.bindings.page, described.tree.nodes), store, commands);
            described.tree = with_bounds(described.tree, tree.bounds());
        }
        store.describe(&self.pieces);
    }
}

/// Writes runs of one length by their index, and joins those that follow one another.
fn write_runs<'a, T: Pod>(
    runs: impl Iterator<Item = (usize, &'a [T])>,
    (window, address): (Window, u32),
    store: &mut Store,
    commands: &mut Commands,
) {
    let (Window::Page(page), runs) = (window, Vec::from_iter(runs)) else { return };
    for joined in runs.chunk_by(|a, b| a.0 + 1 == b.0) {
        let words: Vec<u32> = joined.iter().flat_map(|run| bytemuck::cast_slice(run.1)).copied().collect();
        let start = address + (joined[0].0 * words.len() / joined.len()) as u32;
        store.edits.write_scattered(commands, Write::of_words(page, start, words));
    }
}
