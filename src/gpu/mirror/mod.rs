//! The CPU's account of the GPU's copy of a scene, and the edits that keep that copy in step.

mod edits;
mod host;
mod instances;
mod memory;
mod meshes;
mod pack;
mod posed;
mod store;

use std::collections::BTreeSet;

use glam::DVec3;

pub(crate) use edits::Transfers;
pub(crate) use host::HostBuffers;
use instances::{Instances, Stale, instance_of};
pub(crate) use memory::RESERVED_TABLE_WORDS;
use meshes::Meshes;
use posed::PosedObjects;
pub(crate) use posed::Unposed;
use store::{Pieces, Store};

use super::encode::{Bindings, Commands, Limits, Pool};
use super::shader::constants::{WITH_CORNERS, WITH_TRANSFORM};
use super::shader::records::{Instance, Record, split};
use crate::error::Result;
use crate::scene::{Changes, Follower, ObjectState, Snapshot};

#[derive(Debug)]
pub(crate) struct Mirror {
    /// Numbers this copy of the scene. A copy that has missed an edit is replaced by a new one.
    pub epoch: u32,
    /// Counts the encodes that changed this copy.
    pub serial: u32,
    /// The cell that the boxes of instances count from.
    pub anchor: [i32; 3],
    limits: Limits,
    follower: Follower,
    store: Store,
    meshes: Meshes,
    posed: PosedObjects,
    instances: Instances,
    /// Whether the encode in hand makes a change that later ones rely on.
    changed: bool,
}

impl Mirror {
    pub fn new(limits: Limits, epoch: u32) -> Self {
        let (follower, meshes, posed, instances) = Default::default();
        let store = Store::new(limits.page_words);
        Self { epoch, serial: 0, anchor: [0; 3], limits, follower, store, meshes, posed, instances, changed: true }
    }

    pub fn can_follow(&self, scene: &Snapshot) -> bool {
        self.serial == 0 || self.follower.revision_in(scene).is_some()
    }

    pub fn is_uploading(&self) -> bool {
        self.meshes.is_uploading()
    }

    pub fn owes_meshes(&self, scene: &Snapshot) -> bool {
        self.is_uploading()
            || scene.meshes.changed_since(self.follower.revision_in(scene).unwrap_or(0)).next().is_some()
    }

    /// Whether any host data counts as changed at each encode.
    pub fn is_volatile(&self) -> bool {
        self.meshes.is_volatile() || !self.instances.volatile.is_empty()
    }

    /// Checks the host data of each object that `follow` would look at, before anything is changed.
    pub fn check(&self, scene: &Snapshot, buffers: &HostBuffers) -> Result<()> {
        if self.follower.is_at(scene) && !buffers.rebound {
            return Ok(());
        }
        let since = self.follower.revision_in(scene).unwrap_or(0);
        let reshaped = scene
            .meshes
            .changed_since(since)
            .filter(|(_, mesh)| mesh.as_ref().is_some_and(|mesh| mesh.shaped_at > since));
        let users = reshaped.flat_map(|(slot, _)| self.follower.users_of(slot));
        let others = users.chain(buffers.rebound.then_some(&self.follower.hosted).into_iter().flatten());
        let edited = scene.objects.changed_since(since).filter_map(|(_, object)| object.as_ref());
        let objects = edited.chain(others.filter_map(|&slot| scene.object_at(slot)));
        objects.filter(|object| object.is_pickable()).try_for_each(|object| buffers.check(scene, object, &self.limits))
    }

    pub fn follow(
        &mut self,
        scene: &Snapshot,
        rebound: bool,
        upload_budget: Option<u64>,
        commands: &mut Commands,
    ) -> Result<()> {
        let edited = !self.follower.is_at(scene);
        self.changed |= edited || rebound || self.is_uploading();
        if !self.changed && !self.is_volatile() {
            return Ok(());
        }
        let since = self.follower.revision_in(scene).unwrap_or(0);
        let (mut changes, mut touched) =
            (Changes { posed_or_hosted: Vec::new(), positions: Some(Vec::new()) }, BTreeSet::new());
        if edited {
            changes = self.follower.follow(scene);
            self.anchor = split(self.follower.anchor).0;
            touched = self.meshes.follow(scene, since, &mut self.store, commands)?;
        }
        self.meshes.upload(upload_budget, &mut self.store, commands);
        self.meshes.fit(&mut touched, rebound, &mut self.store, commands);
        let mut hosted = self.instances.volatile.clone();
        for &slot in &changes.posed_or_hosted {
            self.posed.follow(scene, slot, &self.meshes, &mut self.store)?;
            if self.instances.hosted.contains_key(&slot)
                || scene.object_at(slot).is_some_and(|object| object.instances.is_some())
            {
                hosted.insert(slot);
            }
        }
        // A new anchor outdates every box, and a new buffer every transform in it.
        if rebound || changes.positions.is_none() {
            hosted.extend(self.instances.hosted.keys());
        }
        let mut refitted = Vec::new();
        for &slot in touched.iter().flat_map(|&mesh| self.follower.users_of(mesh)) {
            refitted.extend(self.follower.objects.position(slot));
            hosted.extend(self.instances.hosted.contains_key(&slot).then_some(slot));
        }
        refitted.sort_unstable();
        self.follow_instances(
            scene,
            Stale { written: changes.positions.as_deref(), refitted: &refitted },
            hosted,
            commands,
        )
    }

    fn follow_instances(
        &mut self,
        scene: &Snapshot,
        stale: Stale<'_>,
        hosted: BTreeSet<u32>,
        commands: &mut Commands,
    ) -> Result<()> {
        let Self { follower, meshes, posed, instances, store, .. } = self;
        let describe = |slot: u32| {
            let object = scene.object_at(slot).filter(|object| object.is_pickable())?;
            Some((object, instance_of(slot, object, pieces_of(slot, object, meshes, posed)?)))
        };
        let slots = follower.objects.items();
        let instance_at =
            |position: usize| describe(slots[position]).map_or_else(Instance::default, |(_, instance)| instance);
        instances.follow_own(slots.len(), stale, instance_at, store, commands)?;
        hosted.into_iter().try_for_each(|slot| {
            let now = describe(slot).and_then(|(object, instance)| Some((object.instances.as_deref()?, instance)));
            instances.follow_hosted(slot, now, store, commands)
        })
    }

    pub fn unposed(&self) -> Unposed {
        self.posed.unposed(&self.follower)
    }

    /// Poses these objects, and returns how many were posed.
    pub fn pose(&mut self, scene: &Snapshot, slots: Vec<u32>, commands: &mut Commands) -> Result<u64> {
        let mut count = 0;
        for slot in slots {
            count += u64::from(self.posed.pose(scene, slot, &self.meshes, &mut self.store, commands)?);
        }
        self.changed |= count > 0;
        Ok(count)
    }

    /// Ends an encode's edits. Also returns whether later encodes rely on them.
    pub fn finish(&mut self, commands: &mut Commands) -> (Transfers, bool) {
        let (afresh, changed) = (self.serial == 0, std::mem::take(&mut self.changed));
        if changed {
            self.serial = self.serial.wrapping_add(1).max(1);
        }
        let copies = std::mem::take(&mut self.store.edits).finish(commands, self.anchor, self.serial, changed);
        (Transfers { afresh, growth: self.store.memory.take_growth(), copies }, changed)
    }
}

/// What planning the query passes needs to know.
impl Mirror {
    /// The centre and half extents of the objects. Host geometry counts as its object's origin.
    pub fn extent(&self) -> (DVec3, DVec3) {
        let (centre, half) = self.follower.bounds.centre_and_half();
        (self.follower.anchor + centre, half.max(DVec3::ZERO))
    }

    pub fn pages(&self, pool: Pool) -> u32 {
        self.store.memory.pages(pool)
    }

    pub fn sources(&self) -> impl Iterator<Item = (u32, Bindings)> {
        self.store.sources()
    }

    pub fn group_count(&self) -> usize {
        self.instances.groups().count()
    }

    pub fn group_addresses(&self) -> Vec<u32> {
        self.instances.groups().map(|group| group.table.address).collect()
    }

    pub fn instance_passes(&self) -> usize {
        self.instances.groups().map(|group| group.tree.height.div_ceil(2) as usize).max().unwrap_or(0)
    }

    pub fn mesh_passes(&self) -> usize {
        self.store.greatest_height().div_ceil(2)
    }

    /// The most instances in a page.
    pub fn page_instances(&self) -> u32 {
        self.limits.page_words.div_ceil(Instance::WORDS)
    }

    /// The words of two bits for every place where an instance can stand.
    pub fn mark_words(&self) -> u32 {
        let (page, used) = self.store.memory.last_page(Pool::Instances).unwrap_or_default();
        (page * self.page_instances() + used / Instance::WORDS) / 16 + 1
    }

    /// The longest record that the scene can give rise to.
    pub fn record_words(&self) -> u32 {
        let corners = if self.meshes.has_host_meshes() || !self.posed.is_empty() { WITH_CORNERS } else { 0 };
        Record::WORDS
            + Record::payload_words(corners | if self.instances.hosted.is_empty() { 0 } else { WITH_TRANSFORM })
    }

    /// Calls `each` with the page, the address and the number of every run of instances that share their pieces.
    pub fn for_each_run_of_instances(&self, scene: &Snapshot, mut each: impl FnMut(u32, u32, u32, &Pieces)) {
        let pieces = |slot: u32| pieces_of(slot, scene.object_at(slot)?, &self.meshes, &self.posed);
        let runs = self.follower.objects.items().chunks(Instances::group_size(&self.store));
        for (group, slots) in self.instances.own.iter().zip(runs) {
            for (&slot, address) in slots.iter().zip((group.tree.data..).step_by(Instance::WORDS as usize)) {
                pieces(slot).into_iter().for_each(|pieces| each(group.tree.page, address, 1, pieces));
            }
        }
        for (&slot, groups) in &self.instances.hosted {
            for (group, pieces) in groups.iter().filter_map(|group| Some((group, pieces(slot)?))) {
                each(group.tree.page, group.tree.data, group.tree.leaves, pieces);
            }
        }
    }
}

fn pieces_of<'a>(slot: u32, object: &ObjectState, meshes: &'a Meshes, posed: &'a PosedObjects) -> Option<&'a Pieces> {
    if object.pose.is_some() { posed.pieces(slot) } else { meshes.get(object.mesh.slot).map(|packed| &packed.pieces) }
}
