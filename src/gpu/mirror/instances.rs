//! Keeps the scene's objects on the GPU, as instances in trees whose boxes the GPU finds.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::edits::{Write, merged};
use super::host::locate;
use super::memory::Block;
use super::store::{Pieces, Store, TreeSize};
use crate::error::Result;
use crate::gpu::encode::{Bindings, Commands, Pool, Window};
use crate::gpu::shader::Kernel;
use crate::gpu::shader::constants::{self, INSTANCE_FLAG_BITS, NODE_WORDS, NONE, WIDTH};
use crate::gpu::shader::records::{Instance, Placement, Tree, layer_words, split};
use crate::scene::{HostInstances, InstanceFormat, ObjectState};

/// An instance's record, and its share of the nodes.
const WORDS_AN_INSTANCE: usize = Instance::WORDS as usize + NODE_WORDS.div_ceil(WIDTH - 1) as usize;

pub(super) fn instance_of(slot: u32, object: &ObjectState, pieces: &Pieces) -> Instance {
    let [x_axis, y_axis, z_axis] = object.transform.linear.to_cols_array_2d();
    let ((cell, offset), layers) = (split(object.world_from_vertices().translation), layer_words(object.layers));
    let flags = pieces.count() << INSTANCE_FLAG_BITS | if object.cull_back_faces { constants::ONE_SIDED } else { 0 };
    let (pieces, shift) = (pieces.address(0), [0.0; 3]);
    Instance { x_axis, y_axis, z_axis, cell, offset, shift, pieces, flags, slot, index: NONE, layers }
}

/// A tree over a run of instances, with the instances, in one page.
#[derive(Debug)]
pub(super) struct Group {
    pub table: Block,
    block: Block,
    pub tree: Tree,
    capacity: usize,
}

impl Group {
    fn new(store: &mut Store, capacity: usize) -> Result<Self> {
        let (tree, block, data) =
            store.allocate_tree(Pool::Instances, TreeSize::complete(capacity), capacity * Instance::WORDS as usize)?;
        let table = store.memory.allocate(Pool::Tables, Tree::WORDS as usize)?;
        Ok(Self { table, block, tree: Tree { data, leaves: 0, ..tree }, capacity })
    }

    fn release(self, store: &mut Store) {
        store.memory.free(self.table);
        store.memory.free(self.block);
    }

    fn resize(&mut self, store: &mut Store, leaves: usize) {
        self.tree.leaves = leaves as u32;
        store.edits.write_table(self.table.address, &[self.tree]);
    }

    fn bindings(&self) -> Bindings {
        Bindings { page: Window::Page(self.block.page), ..Bindings::default() }
    }

    fn fit(&self, store: &mut Store, commands: &Commands, leaves: Vec<Range<u32>>) {
        store.edits.fit(commands, self.bindings(), self.table.address, &self.tree, leaves);
    }
}

#[derive(Debug, Default)]
pub(super) struct Instances {
    /// The scene's own objects, in the order of the follower's tree.
    pub own: Vec<Group>,
    /// By the slot of an object with host instances.
    pub hosted: BTreeMap<u32, Vec<Group>>,
    /// Those of them that count as changed at each encode.
    pub volatile: BTreeSet<u32>,
}

/// The positions in the follower's tree that need attention, each ascending.
pub(super) struct Stale<'a> {
    /// Those whose instance must be written. `None` for all.
    pub written: Option<&'a [u32]>,
    /// Those whose box must be found again too.
    pub refitted: &'a [u32],
}

impl Instances {
    pub fn groups(&self) -> impl Iterator<Item = &Group> {
        self.own.iter().chain(self.hosted.values().flatten())
    }

    pub fn group_size(store: &Store) -> usize {
        store.most_leaves(WORDS_AN_INSTANCE)
    }

    /// Follows the `count` positions of the follower's tree.
    pub fn follow_own(
        &mut self,
        count: usize,
        stale: Stale<'_>,
        instance_at: impl Fn(usize) -> Instance,
        store: &mut Store,
        commands: &mut Commands,
    ) -> Result<()> {
        let size = Self::group_size(store);
        self.own.drain(count.div_ceil(size).min(self.own.len())..).for_each(|group| group.release(store));
        for (index, first) in (0..count).step_by(size).enumerate() {
            let leaves = size.min(count - first);
            let is_new = self.make_room(index, leaves, store)?;
            let group = &mut self.own[index];
            let within = |positions: &[u32]| {
                let place = |position: usize| positions.partition_point(|&at| (at as usize) < position);
                merged(
                    positions[place(first)..place(first + leaves)]
                        .iter()
                        .map(|at| at - first as u32..at - first as u32 + 1),
                )
            };
            // Past a share of the group, one copy of it all is cheaper than a patch for each.
            let written = stale.written.filter(|_| !is_new).map(within).filter(|runs| runs.len() < leaves / 8 + 8);
            let mut runs = written.unwrap_or_else(|| std::iter::once(0..leaves as u32).collect());
            for run in &runs {
                let instances: Vec<Instance> = run.clone().map(|leaf| instance_at(first + leaf as usize)).collect();
                let address = group.tree.data + run.start * Instance::WORDS;
                store.edits.write(commands, Write::of_words(group.block.page, address, bytemuck::cast_vec(instances)));
            }

            if group.tree.leaves != leaves as u32 {
                group.resize(store, leaves);
                runs.push(leaves as u32 - 1..leaves as u32);
            }
            runs.extend(within(stale.refitted));
            runs.sort_by_key(|run| run.start);
            if !runs.is_empty() {
                group.fit(store, commands, merged(runs));
            }
        }
        Ok(())
    }

    /// Gives a group of the scene's own a capacity that suits its leaves. Returns whether it was made anew.
    fn make_room(&mut self, index: usize, leaves: usize, store: &mut Store) -> Result<bool> {
        let suits = |group: &Group| (leaves..=8 * leaves).contains(&group.capacity);
        if self.own.get(index).is_some_and(suits) {
            return Ok(false);
        }
        if index < self.own.len() {
            self.own.remove(index).release(store);
        }
        let capacity = (leaves + leaves / 4).next_multiple_of(8).min(Self::group_size(store));
        self.own.insert(index, Group::new(store, capacity)?);
        Ok(true)
    }

    /// Has the GPU make an object's host instances anew. `None` if it has none, or is gone.
    pub fn follow_hosted(
        &mut self,
        slot: u32,
        now: Option<(&HostInstances, Instance)>,
        store: &mut Store,
        commands: &mut Commands,
    ) -> Result<()> {
        let old = self.hosted.remove(&slot).unwrap_or_default();
        self.volatile.remove(&slot);
        let Some((host, instance)) = now else {
            old.into_iter().for_each(|group| group.release(store));
            return Ok(());
        };
        // A group's transforms fit half a binding, so a shared window shows them all.
        let size = store.most_leaves(WORDS_AN_INSTANCE.max(host.transforms.stride as usize / 2));
        let (count, object) = (host.transforms.count as usize, commands.push(&[instance]));
        let (mut old, mut groups) = (old.into_iter(), Vec::new());
        for first in (0..count).step_by(size) {
            let leaves = size.min(count - first);
            let group = match old.next() {
                Some(group) if group.capacity == leaves => group,
                unfit => {
                    unfit.into_iter().for_each(|group| group.release(store));
                    let mut group = Group::new(store, leaves)?;
                    group.resize(store, leaves);
                    group
                }
            };
            place(&group, host, first as u32, object, store, commands);
            groups.push(group);
        }
        old.for_each(|group| group.release(store));
        self.hosted.insert(slot, groups);
        self.volatile.extend((!host.is_static).then_some(slot));
        Ok(())
    }
}

fn place(
    group: &Group,
    host: &HostInstances,
    first_index: u32,
    object: u32,
    store: &mut Store,
    commands: &mut Commands,
) {
    let count = group.tree.leaves;
    let (vertices, first_byte) = locate(&host.transforms, first_index..first_index + count, &commands.limits);
    let format = match host.format {
        InstanceFormat::Columns4x4 => constants::COLUMNS,
        InstanceFormat::Rows3x4 => constants::ROWS,
        InstanceFormat::TranslationScale => constants::TRANSLATION_SCALE,
    };
    let (first_instance, transforms, stride) = (group.tree.data, first_byte / 4, host.transforms.stride as u32 / 4);
    let placement = commands.push(&[Placement { first_instance, first_index, transforms, stride, format, object }]);
    store.edits.produce(Kernel::PlaceInstances, Bindings { vertices, ..group.bindings() }, count, placement);
    group.fit(store, commands, std::iter::once(0..count).collect());
}
