//! Keeps the scene's meshes on the GPU.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::copies::carried_words;
use super::host::Rebound;
use super::pack::{Packed, pack};
use super::sorting::Unsorted;
use super::store::Store;
use crate::error::Result;
use crate::gpu::encode::Commands;
use crate::gpu::shader::records::{Patch, Piece, Tree};
use crate::scene::{HostMesh, MeshData, MeshState, Snapshot};

#[derive(Debug, Default)]
pub(super) struct Meshes {
    /// By slot.
    resident: HashMap<u32, Resident>,
    /// The meshes that are still on their way. Each becomes resident when its turn comes.
    uploading: BTreeSet<u32>,
    host: BTreeSet<u32>,
    /// The host meshes that count as changed at each encode.
    volatile: BTreeSet<u32>,
    pub unsorted: Unsorted,
    /// The most words that a record of any mesh so far has carried.
    pub most_carried: u32,
}

#[derive(Debug)]
struct Resident {
    generation: u32,
    packed: Packed,
    host: Option<Arc<HostMesh>>,
}

impl Resident {
    fn shows_as_well(&self, new: &MeshState) -> bool {
        let is_same = |old| matches!(&new.mesh.data, MeshData::Host(new) if Arc::ptr_eq(old, new));
        self.generation == new.generation && self.host.as_ref().is_some_and(is_same)
    }
}

impl Meshes {
    pub fn get(&self, slot: u32) -> Option<&Packed> {
        self.resident.get(&slot).map(|resident| &resident.packed)
    }

    pub fn get_mut(&mut self, slot: u32) -> Option<&mut Packed> {
        self.resident.get_mut(&slot).map(|resident| &mut resident.packed)
    }

    /// Whether all of a mesh is on the GPU.
    pub fn has_arrived(&self, slot: u32) -> bool {
        !self.uploading.contains(&slot)
    }

    pub fn is_uploading(&self) -> bool {
        !self.uploading.is_empty()
    }

    pub fn has_host_meshes(&self) -> bool {
        !self.host.is_empty()
    }

    pub fn is_volatile(&self) -> bool {
        !self.volatile.is_empty()
    }

    /// Follows the edits since a revision. Returns the host meshes whose boxes are to be found, and whether each is new.
    pub fn follow(
        &mut self,
        scene: &Snapshot,
        since: u64,
        store: &mut Store,
        commands: &mut Commands,
    ) -> Result<BTreeMap<u32, bool>> {
        let mut touched = BTreeMap::new();
        for (slot, state) in scene.meshes.changed_since(since) {
            let mut reshaped = state.as_ref().is_none_or(|state| state.shaped_at > since);
            if let Some((new, old)) = state.as_ref().zip(self.resident.get_mut(&slot))
                && let Some(mesh) = new.mesh.owned()
                && reshaped
                && new.laid_out_at <= since
                && old.packed.can_be_patched()
            {
                old.packed.patch(&mesh.shape, (since, scene.revision), store, commands);
                reshaped = false;
            }
            // A host mesh that was only touched keeps its place and its order.
            if let Some((new, old)) = state.as_ref().zip(self.resident.get(&slot))
                && reshaped
                && old.shows_as_well(new)
            {
                write_hidden_parts(new, &old.packed, store);
                touched.insert(slot, false);
                continue;
            }
            // Vertices that replace some that could be picked do not wait on a budget, or a mesh that changes in
            // every frame would never arrive.
            let mut urgent = false;
            if reshaped {
                self.uploading.remove(&slot);
            }
            if reshaped && let Some(old) = self.resident.remove(&slot) {
                urgent = state.as_ref().is_some_and(|state| state.generation == old.generation);
                store.release(old.packed.pieces);
                self.host.remove(&slot);
                self.volatile.remove(&slot);
            }
            let Some(state) = state else { continue };
            if reshaped && !urgent && state.mesh.owned().is_some() {
                self.uploading.insert(slot);
            } else if reshaped {
                self.add(slot, state, store, commands)?;
                let mut unlimited = usize::MAX;
                self.send(slot, &mut unlimited, store, commands);
                touched.extend(self.host.contains(&slot).then_some((slot, !urgent)));
            } else if let Some(packed) = self.get(slot) {
                for (word, bits) in state.hidden_parts.changed_since(since) {
                    store.edits.write_table(packed.hidden + word, &[*bits]);
                }
            }
        }
        Ok(touched)
    }

    /// Finds a mesh its place. Nothing of its geometry is sent yet.
    fn add(&mut self, slot: u32, state: &MeshState, store: &mut Store, commands: &Commands) -> Result<()> {
        let packed = pack(store, &state.mesh, &commands.limits)?;
        write_hidden_parts(state, &packed, store);
        let host = if let MeshData::Host(mesh) = &state.mesh.data { Some(Arc::clone(mesh)) } else { None };
        if let Some(mesh) = &host {
            self.host.insert(slot);
            self.most_carried = self.most_carried.max(carried_words(mesh) as u32);
            self.volatile.extend((!mesh.is_static).then_some(slot));
        }
        store.describe(&packed.pieces);
        self.resident.insert(slot, Resident { generation: state.generation, packed, host });
        Ok(())
    }

    /// Sends as much of a mesh as there are words left for. True once all is there.
    fn send(&mut self, slot: u32, words_left: &mut usize, store: &mut Store, commands: &mut Commands) -> bool {
        let Some(Resident { packed, .. }) = self.resident.get_mut(&slot) else { return true };
        while let Some(write) = packed.writes.front_mut() {
            if *words_left == 0 {
                return false;
            }
            let front = write.take_front(*words_left);
            *words_left = words_left.saturating_sub(front.range.len() + Patch::WORDS as usize);
            if write.range.is_empty() {
                packed.writes.pop_front();
            }
            store.edits.write(commands, front);
        }
        packed.pieces.is_present = true;
        store.describe(&packed.pieces);
        let description = (Tree::WORDS + Piece::WORDS + 2 * Patch::WORDS) as usize;
        *words_left = words_left.saturating_sub(description * packed.pieces.list.len());
        true
    }

    /// Goes on with the first mesh that is on its way. Returns its slot if it has now arrived.
    pub fn upload_next(
        &mut self,
        scene: &Snapshot,
        words_left: &mut usize,
        store: &mut Store,
        commands: &mut Commands,
    ) -> Result<Option<u32>> {
        let Some(&slot) = self.uploading.first().filter(|_| *words_left > 0) else { return Ok(None) };
        if let Some(state) = scene.mesh_at(slot).filter(|_| !self.resident.contains_key(&slot)) {
            self.add(slot, state, store, commands)?;
        }
        Ok(self.send(slot, words_left, store, commands).then(|| self.uploading.pop_first()).flatten())
    }

    /// Adds the host meshes that count as changed without an edit to `touched`, and has the GPU find all their boxes.
    pub fn fit(
        &mut self,
        touched: &mut BTreeMap<u32, bool>,
        rebound: &Rebound,
        store: &mut Store,
        commands: &mut Commands,
    ) {
        let is_rebound =
            |slot: &&u32| self.resident[*slot].host.as_deref().is_some_and(|mesh| rebound.holds_mesh(mesh));
        let rebound = self.host.iter().take_while(|_| !rebound.is_empty()).filter(is_rebound);
        for &slot in self.volatile.iter().chain(rebound) {
            touched.entry(slot).or_insert(false);
        }
        for (&slot, &is_new) in &*touched {
            let Some(Resident { packed, .. }) = self.resident.get(&slot) else { continue };
            packed.copies.run(store, commands);
            store.fit(commands, &packed.pieces);
            if !packed.sortables.is_empty() {
                self.unsorted.note(slot, is_new && !self.volatile.contains(&slot));
            }
        }
    }
}

fn write_hidden_parts(state: &MeshState, packed: &Packed, store: &mut Store) {
    let word = |word| state.hidden_parts.get(word).map_or(0, |bits| *bits);
    store.edits.write_table(packed.hidden, &(0..state.mesh.part_count().div_ceil(32)).map(word).collect::<Vec<u32>>());
}
