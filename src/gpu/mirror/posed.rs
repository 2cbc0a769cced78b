//! Poses objects on the GPU, but only those that a probe comes near.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use super::meshes::Meshes;
use super::pack::{Packed, place_tree};
use super::store::{Pieces, Store, TreeSize, with_bounds};
use crate::bvh::WIDTH;
use crate::error::Result;
use crate::gpu::encode::{Bindings, Commands, Pool, Window};
use crate::gpu::shader::Kernel;
use crate::gpu::shader::constants::POSED_LEAVES;
use crate::gpu::shader::records::{Piece, Posing, Tree};
use crate::math::Aabb;
use crate::scene::{Mesh, Palette, Snapshot, rows_per_leaf};

#[derive(Debug, Default)]
pub(super) struct PosedObjects {
    /// By slot.
    objects: HashMap<u32, Posed>,
    /// Those whose leaves do not show their pose. They have only a box, which the CPU found from the joints.
    unposed: BTreeSet<u32>,
}

#[derive(Debug)]
struct Posed {
    palette: Option<Arc<Palette>>,
    shaped_at: u64,
    /// Empty until the object is first posed.
    pieces: Pieces,
}

impl PosedObjects {
    pub fn pieces(&self, slot: u32) -> Option<&Pieces> {
        self.objects.get(&slot).map(|posed| &posed.pieces)
    }

    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }

    pub fn follow(&mut self, scene: &Snapshot, slot: u32, meshes: &Meshes, store: &mut Store) -> Result<()> {
        let object = scene.object_at(slot).filter(|object| object.is_pickable());
        let now = object.and_then(|object| {
            Some((object.pose.as_ref()?, scene.mesh_at(object.mesh.slot)?, meshes.get(object.mesh.slot)?))
        });
        let outdated = |old: &Posed| now.is_none_or(|(_, mesh, _)| mesh.shaped_at != old.shaped_at);
        if self.objects.get(&slot).is_some_and(outdated) {
            self.objects.remove(&slot).into_iter().for_each(|old| store.release(old.pieces));
            self.unposed.remove(&slot);
        }
        let Some((pose, mesh, packed)) = now else { return Ok(()) };
        let posed = match self.objects.entry(slot) {
            std::collections::hash_map::Entry::Occupied(entry) => entry.into_mut(),
            vacant => {
                let pieces = store.allocate_pieces(packed.pieces.list.len())?;
                vacant.or_insert(Posed { palette: None, shaped_at: mesh.shaped_at, pieces })
            }
        };
        if !posed.palette.replace(Arc::clone(pose)).is_some_and(|old| Arc::ptr_eq(&old, pose)) {
            let bounds = mesh.mesh.owned().map_or(Aabb::EMPTY, |mesh| mesh.posed_bounds(pose));
            for piece in 0..packed.pieces.list.len() {
                store.edits.write_table(posed.pieces.address(piece), &[with_bounds(Tree::default(), bounds)]);
            }
            posed.pieces.is_present = false;
            self.unposed.insert(slot);
        }
        Ok(())
    }

    pub fn unposed(&self) -> impl Iterator<Item = u32> {
        self.unposed.iter().copied()
    }

    /// Returns whether it was posed, which it cannot be before its mesh has arrived.
    pub fn pose(
        &mut self,
        scene: &Snapshot,
        slot: u32,
        meshes: &Meshes,
        store: &mut Store,
        commands: &mut Commands,
    ) -> Result<bool> {
        let mesh_slot = scene.object_at(slot).map(|object| object.mesh.slot);
        let mesh = mesh_slot
            .and_then(|slot| scene.mesh_at(slot).zip(meshes.get(slot)))
            .filter(|mesh| mesh.1.pieces.is_present);
        let (Some((state, packed)), Some(Posed { palette: Some(palette), pieces, .. })) =
            (mesh, self.objects.get_mut(&slot))
        else {
            return Ok(false);
        };
        if !self.unposed.remove(&slot) {
            return Ok(false);
        }
        if pieces.list.is_empty() {
            allocate(pieces, &state.mesh, packed, store, commands)?;
        }
        pieces.is_present = true;
        store.describe(pieces);

        let joints: Vec<[f32; 12]> = palette.joints.iter().map(glam::Affine3A::to_cols_array).collect();
        let morphs = palette.pose.morph_weights.iter().zip(0..).filter(|(weight, _)| **weight != 0.0);
        let morphs: Vec<[u32; 2]> = morphs.map(|(weight, target)| [target, weight.to_bits()]).collect();
        let joints = if joints.is_empty() { 0 } else { commands.push(&joints) };
        let (morph_count, morphs, corners) =
            (morphs.len() as u32, commands.push(&morphs), state.mesh.kind.corners() as u32);
        for (one, rig) in pieces.list.iter().zip(&packed.rigs) {
            let (threads, vertex_words, leaves) = (one.piece.count * corners, rig.vertex_words, one.tree.data);
            let (rig_at, vertices) = (rig.block.address, rig.block.address + threads);
            let posing = Posing {
                rig: rig_at,
                vertices,
                vertex_words,
                joint_sets: rig.joint_sets,
                corners,
                leaves,
                joints,
                morphs,
                morph_count,
            };
            let bindings =
                Bindings { page: one.bindings.vertices, vertices: Window::Page(rig.block.page), ..Bindings::default() };
            store.edits.produce(Kernel::Pose, bindings, threads, commands.push(&[posing]));
        }
        store.fit(commands, pieces);
        Ok(true)
    }
}

/// Gives an object leaves and trees of its own, cut as its mesh's are.
fn allocate(
    pieces: &mut Pieces,
    mesh: &Mesh,
    packed: &Packed,
    store: &mut Store,
    commands: &mut Commands,
) -> Result<()> {
    let mut writes = VecDeque::new();
    for rest in &packed.pieces.list {
        let positions = rest.piece.first as usize..(rest.piece.first + rest.piece.count) as usize;
        let (tree, piece, boxes) = place_tree(
            store,
            mesh,
            positions,
            TreeSize::complete(rest.tree.leaves as usize),
            packed.hidden,
            pieces,
            &mut writes,
        )?;
        let leaves = store.memory.allocate(Pool::Leaves, tree.leaves as usize * rows_per_leaf(mesh.kind) * WIDTH)?;
        pieces.blocks.push(leaves);
        let bindings =
            Bindings { page: Window::Page(boxes.page), vertices: Window::Page(leaves.page), ..Bindings::default() };
        store.add_piece(
            pieces,
            Tree { data: leaves.address, ..tree },
            Piece { format: POSED_LEAVES, ..piece },
            bindings,
        );
    }
    writes.into_iter().for_each(|write| store.edits.write(commands, write));
    Ok(())
}
