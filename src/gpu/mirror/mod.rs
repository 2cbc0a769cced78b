//! The CPU's account of the GPU's copy of a scene, and the edits that keep that copy in step.

mod copies;
mod edits;
mod group;
mod host;
mod instances;
mod memory;
mod meshes;
mod objects;
mod pack;
mod patch;
mod posed;
mod rigs;
mod sorting;
mod store;
mod unposed;

use std::collections::{BTreeMap, VecDeque};

use glam::DVec3;

pub(crate) use edits::Transfers;
use group::{Group, instance_of};
pub(crate) use host::HostBuffers;
use host::Rebound;
use instances::Instances;
pub(crate) use memory::RESERVED_TABLE_WORDS;
use meshes::Meshes;
use objects::{Fitter, Objects, WORDS_AN_OBJECT};
use posed::PosedObjects;
use sorting::Sorts;
use store::{Pieces, Store};
pub(crate) use unposed::Unposed;

use super::encode::{Bindings, Commands, Limits, Pool};
use super::shader::constants::{WITH_CORNERS, WITH_TRANSFORM};
use super::shader::records::{Instance, Record, split};
use crate::bvh;
use crate::error::Result;
use crate::rules::Surfaces;
use crate::scene::{Follower, ObjectState, Snapshot};

/// From this many rays on, an encode that met changing host data in no order would cost more than sorting it.
const MANY_RAYS: usize = 32;

/// What an upload budget charges for an object: its instance, and about as many patches as its insertion takes.
const WORDS_TO_ADMIT: usize = 128;

#[derive(Debug)]
pub(crate) struct Mirror {
    /// Numbers this copy of the scene. A copy that has missed an edit is replaced by a new one.
    pub epoch: u32,
    /// Counts the encodes that changed this copy.
    pub serial: u32,
    /// The cell that sections count from: one amid the most objects.
    pub anchor: [i32; 3],
    limits: Limits,
    follower: Follower,
    store: Store,
    meshes: Meshes,
    /// The objects whose meshes have arrived, and that wait for an upload budget to allow them too.
    waiting: VecDeque<u32>,
    posed: PosedObjects,
    /// The follower's two forests.
    objects: Objects,
    host_objects: Objects,
    instances: Instances,
    /// Whether the encode in hand makes a change that later ones rely on.
    changed: bool,
}

impl Mirror {
    pub fn new(limits: Limits, epoch: u32) -> Self {
        let store = Store::new(limits.page_words);
        Self {
            epoch,
            serial: 0,
            anchor: [0; 3],
            limits,
            follower: Follower::new(store.most_leaves(WORDS_AN_OBJECT)),
            store,
            meshes: Meshes::default(),
            waiting: VecDeque::new(),
            posed: PosedObjects::default(),
            objects: Objects::new(Fitter::Cpu),
            host_objects: Objects::new(Fitter::Gpu),
            instances: Instances::default(),
            changed: true,
        }
    }

    pub fn can_follow(&self, scene: &Snapshot) -> bool {
        self.serial == 0 || self.follower.revision_in(scene).is_some()
    }

    pub fn is_uploading(&self) -> bool {
        self.meshes.is_uploading() || !self.waiting.is_empty()
    }

    pub fn owes_meshes(&self, scene: &Snapshot) -> bool {
        self.is_uploading()
            || scene.meshes.changed_since(self.follower.revision_in(scene).unwrap_or(0)).next().is_some()
    }

    /// Whether any host data or displacer counts as changed at each encode.
    pub fn is_volatile(&self) -> bool {
        self.meshes.is_volatile() || !self.instances.volatile.is_empty() || !self.follower.displaced.is_empty()
    }

    /// Checks the host data of each object that `follow` would look at, before anything is changed.
    pub fn check(&self, scene: &Snapshot, buffers: &HostBuffers) -> Result<()> {
        if self.follower.is_at(scene) && buffers.rebound.is_empty() {
            return Ok(());
        }
        let since = self.follower.revision_in(scene).unwrap_or(0);
        let reshaped = scene
            .meshes
            .changed_since(since)
            .filter(|(_, mesh)| mesh.as_ref().is_some_and(|mesh| mesh.shaped_at > since));
        let users = reshaped.flat_map(|(slot, _)| self.follower.users_of(slot));
        let others = users.chain(self.follower.hosted.iter().take_while(|_| !buffers.rebound.is_empty()));
        let others = others.chain(self.follower.displaced.iter().take_while(|_| buffers.rebound.has_lost_displacer));
        let edited = scene.objects.changed_since(since).filter_map(|(slot, object)| Some((slot, object.as_ref()?)));
        let objects = edited.chain(others.filter_map(|&slot| Some((slot, scene.object_at(slot)?))));
        let mut pickable = objects.filter(|(_, object)| object.is_pickable());
        pickable.try_for_each(|(slot, object)| buffers.check(scene, slot, object, &self.limits))
    }

    pub fn follow(
        &mut self,
        scene: &Snapshot,
        rebound: &Rebound,
        upload_budget: Option<u64>,
        commands: &mut Commands,
    ) -> Result<()> {
        self.meshes.unsorted.begin_frame();
        self.instances.unsorted.begin_frame();
        let edited = !self.follower.is_at(scene) || self.is_uploading();
        self.changed |= edited || !rebound.is_empty();
        if !self.changed && !self.is_volatile() {
            return Ok(());
        }
        let since = self.follower.revision_in(scene).unwrap_or(0);
        let (mut posed_or_hosted, mut touched) = (Vec::new(), BTreeMap::new());
        if edited {
            touched = self.meshes.follow(scene, since, &mut self.store, commands)?;
            posed_or_hosted = self.upload(scene, upload_budget, commands)?;
            let largest = self.source_groups().max_by_key(|group| group.items.len());
            self.anchor = split(largest.map_or(DVec3::ZERO, |group| group.anchor)).0;
        }
        self.meshes.fit(&mut touched, rebound, &mut self.store, commands);
        for &slot in &posed_or_hosted {
            self.posed.follow(scene, slot, &self.meshes, &mut self.store)?;
        }
        let mut reshaped: Vec<u32> = touched.keys().flat_map(|&mesh| self.follower.users_of(mesh)).copied().collect();
        reshaped.iter().for_each(|&slot| self.posed.outdate(scene, slot, &mut self.store));
        let due = self.posed.due();
        self.pose(scene, due.iter().copied(), commands)?;
        reshaped.extend(due);

        let Self { follower, meshes, posed, objects, host_objects, instances, store, .. } = self;
        let describe = |slot: u32| {
            let object = scene.object_at(slot).filter(|object| object.is_pickable())?;
            let mesh = &scene.mesh_at(object.mesh.slot)?.mesh;
            Some((object, instance_of(slot, object, mesh, pieces_of(slot, object, meshes, posed)?)))
        };
        let instance_in = |slot: u32| describe(slot).map_or_else(Instance::default, |(_, instance)| instance);
        objects.follow((&follower.objects, edited), &[], instance_in, store, commands)?;
        host_objects.follow((&follower.host_objects, edited), &reshaped, instance_in, store, commands)?;

        let mut placed = instances.volatile.clone();
        placed.extend(posed_or_hosted.into_iter().chain(reshaped).filter(|slot| {
            instances.objects.contains_key(slot)
                || scene.object_at(*slot).is_some_and(|object| object.instances.is_some())
        }));
        // A new buffer outdates every transform in it.
        placed.extend(instances.in_buffers(rebound));
        placed.into_iter().try_for_each(|slot| {
            let now = describe(slot).and_then(|(object, instance)| Some((*object.instances.as_deref()?, instance)));
            instances.follow(slot, now, store, commands)
        })
    }

    /// Sends what the budget allows of the new meshes, and follows the objects. Returns what [`Follower::follow`] does.
    fn upload(&mut self, scene: &Snapshot, budget: Option<u64>, commands: &mut Commands) -> Result<Vec<u32>> {
        let Self { follower, meshes, waiting, store, .. } = self;
        let Some(bytes) = budget else {
            let mut unlimited = usize::MAX;
            while meshes.upload_next(scene, &mut unlimited, store, commands)?.is_some() {}
            return Ok(follower.follow(scene));
        };
        let mut posed_or_hosted = follower.begin(scene, &|mesh| meshes.has_arrived(mesh));
        let (mut words_left, mut admitted) = (usize::try_from(bytes / 4).unwrap_or(usize::MAX).max(256), Vec::new());
        loop {
            let count = waiting.len().min(words_left.div_ceil(WORDS_TO_ADMIT));
            admitted.extend(waiting.drain(..count));
            words_left = words_left.saturating_sub(count * WORDS_TO_ADMIT);
            let Some(mesh) = meshes.upload_next(scene, &mut words_left, store, commands)? else { break };
            waiting.extend(follower.users_of(mesh));
        }
        follower.take_in(scene, &admitted, &|mesh| meshes.has_arrived(mesh), &mut posed_or_hosted);
        // A tree that is built anew must be sent whole.
        follower.commit(scene, !admitted.is_empty());
        Ok(posed_or_hosted)
    }

    /// Each encode starts with this, since it displaces anew what its own probes come near.
    pub fn outdate_displaced(&mut self) {
        self.changed |= self.posed.outdate_displaced(&mut self.store);
    }

    pub fn unposed<'a>(&'a self, scene: &'a Snapshot) -> Unposed<'a> {
        Unposed::new(&self.posed, &self.follower.objects, scene)
    }

    pub fn pose(
        &mut self,
        scene: &Snapshot,
        slots: impl IntoIterator<Item = u32>,
        commands: &mut Commands,
    ) -> Result<()> {
        for slot in slots {
            self.changed |= self.posed.pose(scene, slot, &mut self.meshes, &mut self.store, commands)?;
        }
        Ok(())
    }

    /// The number of objects that were posed since the last call.
    pub fn take_posed_count(&mut self) -> u64 {
        std::mem::take(&mut self.posed.count)
    }

    /// Ends the edits of an encode that walks trees with so many rays, or with `None` reads no tree. Also returns whether
    /// later encodes rely on them.
    pub fn finish(&mut self, commands: &mut Commands, rays: Option<usize>) -> (Transfers, bool) {
        let due = [&mut self.meshes.unsorted, &mut self.instances.unsorted];
        let [meshes, objects] = due.map(|unsorted| unsorted.take_due(rays >= Some(MANY_RAYS)));
        // A slot may since have passed to a mesh with the CPU's own tree, which a fit would overrun.
        let meshes = meshes.iter().filter_map(|&slot| self.meshes.get(slot));
        let meshes = meshes.filter(|packed| rays.is_some() && !packed.sortables.is_empty());
        let objects = objects.iter().filter_map(|slot| self.instances.objects.get(slot));
        let objects = objects.filter(|object| rays.is_some() && object.sortables().next().is_some());
        let sortables = meshes.clone().flat_map(|packed| packed.sortables.iter().copied());
        let sortables: Vec<_> = sortables.chain(objects.clone().flat_map(|object| object.sortables())).collect();

        let (afresh, changed) = (self.serial == 0, std::mem::take(&mut self.changed) || !sortables.is_empty());
        if changed {
            self.serial = self.serial.wrapping_add(1).max(1);
        }
        let copies = std::mem::take(&mut self.store.edits).finish(commands, self.serial, changed);

        let sorts = Sorts::begin(commands, sortables);
        meshes.for_each(|packed| self.store.fit(commands, &packed.pieces));
        objects.for_each(|object| object.place(&mut self.store, commands));
        std::mem::take(&mut self.store.edits).finish(commands, self.serial, false);
        sorts.end(commands);
        (Transfers { afresh, growth: self.store.memory.take_growth(), copies, sort_words: sorts.work_words }, changed)
    }
}

/// What planning the query passes needs to know.
impl Mirror {
    /// The centre and half extents of the objects. A host mesh counts as its object's origin.
    pub fn extent(&self) -> (DVec3, DVec3) {
        let corners = self.source_groups().filter(|group| !group.bounds.is_empty());
        let corners = corners.map(|group| [group.bounds.min, group.bounds.max].map(|at| group.anchor + at.as_dvec3()));
        let [min, max] = corners.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default();
        (min.midpoint(max), (max - min) / 2.0)
    }

    /// Those of its surfaces that the CPU knows too.
    pub fn surfaces<'a>(&'a self, scene: &'a Snapshot) -> Surfaces<'a> {
        Surfaces { scene, groups: self.follower.objects.groups() }
    }

    /// The follower's groups, in the order of [`Self::groups`].
    fn source_groups(&self) -> impl Iterator<Item = &bvh::Group> {
        self.follower.objects.groups().iter().chain(self.follower.host_objects.groups())
    }

    fn groups(&self) -> impl Iterator<Item = &Group> {
        self.objects.groups().chain(self.host_objects.groups()).chain(self.instances.groups())
    }

    pub fn pages(&self, pool: Pool) -> u32 {
        self.store.memory.pages(pool)
    }

    pub fn sources(&self) -> impl Iterator<Item = (u32, Bindings)> {
        self.store.sources()
    }

    pub fn group_count(&self) -> usize {
        self.groups().count()
    }

    pub fn group_addresses(&self) -> Vec<u32> {
        self.groups().map(|group| group.address).collect()
    }

    pub fn instance_passes(&self) -> usize {
        self.groups().map(|group| group.tree.height.div_ceil(2) as usize).max().unwrap_or(0)
    }

    pub fn mesh_passes(&self) -> usize {
        self.store.greatest_height().div_ceil(2)
    }

    /// The most instances in a page.
    pub fn page_instances(&self) -> u32 {
        self.limits.page_words.div_ceil(Instance::WORDS)
    }

    /// The words of two bits for every place where an instance can stand.
    pub fn note_words(&self) -> u32 {
        let (page, used) = self.store.memory.last_page(Pool::Instances).unwrap_or_default();
        (page * self.page_instances() + used / Instance::WORDS) / 16 + 1
    }

    /// The longest record that the scene can give rise to.
    pub fn record_words(&self) -> u32 {
        let corners = if self.meshes.has_host_meshes() || !self.posed.is_empty() { WITH_CORNERS } else { 0 };
        Record::WORDS
            + self.meshes.most_carried
            + Record::payload_words(corners | if self.instances.objects.is_empty() { 0 } else { WITH_TRANSFORM })
    }

    /// Calls `each` with the page, the address and the number of every run of instances that share their pieces.
    pub fn for_each_run_of_instances(&self, scene: &Snapshot, mut each: impl FnMut(u32, u32, u32, &Pieces)) {
        let pieces = |slot: u32| pieces_of(slot, scene.object_at(slot)?, &self.meshes, &self.posed);
        for (group, source) in self.groups().zip(self.source_groups()) {
            for (&slot, leaf) in source.items.iter().zip(0..) {
                pieces(slot)
                    .into_iter()
                    .for_each(|pieces| each(group.tree.page, group.instance_address(leaf), 1, pieces));
            }
        }
        for (&slot, object) in &self.instances.objects {
            for (group, pieces) in object.groups().filter_map(|group| Some((group, pieces(slot)?))) {
                each(group.tree.page, group.tree.data, group.tree.leaves, pieces);
            }
        }
    }
}

fn pieces_of<'a>(slot: u32, object: &ObjectState, meshes: &'a Meshes, posed: &'a PosedObjects) -> Option<&'a Pieces> {
    if object.is_deformed() { posed.pieces(slot) } else { meshes.get(object.mesh.slot).map(|packed| &packed.pieces) }
}
