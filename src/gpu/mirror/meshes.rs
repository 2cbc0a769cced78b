//! Keeps the scene's meshes on the GPU.

use std::collections::{BTreeSet, HashMap};

use super::pack::{Packed, pack};
use super::store::Store;
use crate::error::Result;
use crate::gpu::encode::Commands;
use crate::scene::{MeshData, MeshState, Snapshot};

#[derive(Debug, Default)]
pub(super) struct Meshes {
    /// By slot.
    resident: HashMap<u32, Resident>,
    /// The meshes that are still on their way.
    uploading: BTreeSet<u32>,
    host: BTreeSet<u32>,
    /// The host meshes that count as changed at each encode.
    volatile: BTreeSet<u32>,
}

#[derive(Debug)]
struct Resident {
    generation: u32,
    packed: Packed,
}

impl Meshes {
    pub fn get(&self, slot: u32) -> Option<&Packed> {
        self.resident.get(&slot).map(|resident| &resident.packed)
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

    /// Follows the edits since a revision. Returns the host meshes whose boxes are to be found.
    pub fn follow(
        &mut self,
        scene: &Snapshot,
        since: u64,
        store: &mut Store,
        commands: &mut Commands,
    ) -> Result<BTreeSet<u32>> {
        let mut touched = BTreeSet::new();
        for (slot, state) in scene.meshes.changed_since(since) {
            let reshaped = state.as_ref().is_none_or(|state| state.shaped_at > since);
            // Vertices that replace some that could be picked do not wait on a budget, or a mesh that changes in
            // every frame would never arrive.
            let mut urgent = false;
            if reshaped && let Some(old) = self.resident.remove(&slot) {
                urgent = state.as_ref().is_some_and(|state| state.generation == old.generation);
                store.release(old.packed.pieces);
                self.host.remove(&slot);
                self.volatile.remove(&slot);
                self.uploading.remove(&slot);
            }
            let Some(state) = state else { continue };
            if reshaped {
                self.add(slot, state, urgent, store, commands)?;
                touched.extend(self.host.contains(&slot).then_some(slot));
            } else if let Some(packed) = self.get(slot) {
                for (word, bits) in state.hidden_parts.changed_since(since) {
                    store.edits.write_table(packed.hidden + word, &[*bits]);
                }
            }
        }
        Ok(touched)
    }

    fn add(
        &mut self,
        slot: u32,
        state: &MeshState,
        urgent: bool,
        store: &mut Store,
        commands: &mut Commands,
    ) -> Result<()> {
        let mut packed = pack(store, &state.mesh, &commands.limits)?;
        let hidden =
            (0..state.mesh.part_count().div_ceil(32)).map(|word| state.hidden_parts.get(word).map_or(0, |bits| *bits));
        store.edits.write_table(packed.hidden, &hidden.collect::<Vec<u32>>());
        if let MeshData::Host(mesh) = &state.mesh.data {
            self.host.insert(slot);
            self.volatile.extend((!mesh.is_static).then_some(slot));
        }
        if urgent || state.mesh.owned().is_none() {
            packed.writes.drain(..).for_each(|write| store.edits.write(commands, write));
            packed.pieces.is_present = true;
        } else {
            self.uploading.insert(slot);
        }
        store.describe(&packed.pieces);
        self.resident.insert(slot, Resident { generation: state.generation, packed });
        Ok(())
    }

    /// Sends what the budget allows of the meshes that are on their way.
    pub fn upload(&mut self, budget: Option<u64>, store: &mut Store, commands: &mut Commands) {
        let mut words_left =
            budget.map_or(usize::MAX, |bytes| usize::try_from(bytes / 4).unwrap_or(usize::MAX).max(256));
        while let Some(packed) =
            self.uploading.first().and_then(|slot| self.resident.get_mut(slot)).map(|mesh| &mut mesh.packed)
        {
            while let Some(write) = packed.writes.front_mut() {
                if words_left == 0 {
                    return;
                }
                let front = write.take_front(words_left);
                words_left -= front.range.len();
                if write.range.is_empty() {
                    packed.writes.pop_front();
                }
                store.edits.write(commands, front);
            }
            packed.pieces.is_present = true;
            store.describe(&packed.pieces);
            self.uploading.pop_first();
        }
    }

    /// Adds the host meshes that count as changed without an edit to `touched`, and has the GPU find all their boxes.
    pub fn fit(&self, touched: &mut BTreeSet<u32>, rebound: bool, store: &mut Store, commands: &Commands) {
        touched.extend(&self.volatile);
        if rebound {
            touched.extend(&self.host);
        }
        touched.iter().filter_map(|&slot| self.get(slot)).for_each(|packed| store.fit(commands, &packed.pieces));
    }
}
