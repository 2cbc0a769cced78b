//! Has the GPU make instances from the transforms in the host's buffers.

use std::collections::{BTreeMap, BTreeSet};

use super::edits::Phase;
use super::group::Group;
use super::host::{Rebound, locate};
use super::sorting::{Sortable, Unsorted, order_words};
use super::store::{Store, TreeSize};
use crate::error::Result;
use crate::gpu::encode::{Bindings, Commands, Window};
use crate::gpu::shader::Kernel;
use crate::gpu::shader::constants::{self, KEY_INSTANCES, NODE_WORDS, NONE, WIDTH};
use crate::gpu::shader::records::{Counting, Instance, Placement, Sorting, cell_origin};
use crate::scene::{HostInstances, InstanceFormat};

/// An instance's record, its place in the order, and its share of the nodes.
const WORDS_AN_INSTANCE: usize = Instance::WORDS as usize + 1 + NODE_WORDS.div_ceil(WIDTH - 1) as usize;

#[derive(Debug, Default)]
pub(super) struct Instances {
    /// By the slot of an object with host instances.
    pub objects: BTreeMap<u32, Instanced>,
    /// Those of them that count as changed at each encode.
    pub volatile: BTreeSet<u32>,
    pub unsorted: Unsorted,
}

#[derive(Debug)]
pub(super) struct Instanced {
    host: HostInstances,
    object: Instance,
    groups: Vec<(Group, Option<Sortable>)>,
}

impl Instances {
    pub fn groups(&self) -> impl Iterator<Item = &Group> {
        self.objects.values().flat_map(Instanced::groups)
    }

    /// The slots of the objects whose instances stand in one of these buffers.
    pub fn in_buffers<'a>(&'a self, rebound: &'a Rebound) -> impl Iterator<Item = u32> {
        let objects = self.objects.iter().take_while(|_| !rebound.is_empty());
        objects.filter(|(_, object)| rebound.holds_instances(&object.host)).map(|(&slot, _)| slot)
    }

    /// Has the GPU make an object's host instances anew. `None` if it has none, or is gone.
    pub fn follow(
        &mut self,
        slot: u32,
        now: Option<(HostInstances, Instance)>,
        store: &mut Store,
        commands: &mut Commands,
    ) -> Result<()> {
        let old = self.objects.remove(&slot);
        let was_counted = old.as_ref().map(|old| old.host.live_count.is_some());
        let (is_new, mut old) = (old.is_none(), old.into_iter().flat_map(|old| old.groups));
        self.volatile.remove(&slot);
        if let Some((host, object)) = now {
            // A group's transforms fit half a binding, so a shared window shows them all.
            let size = store.most_leaves(WORDS_AN_INSTANCE.max(host.transforms.stride as usize / 2));
            let (count, is_counted, mut groups) =
                (host.transforms.count as usize, host.live_count.is_some(), Vec::new());
            for leaves in (0..count).step_by(size).map(|first| size.min(count - first)) {
                groups.push(match old.next() {
                    Some(same) if same.0.tree.leaves as usize == leaves && was_counted == Some(is_counted) => same,
                    unfit => {
                        unfit.into_iter().for_each(|(group, _)| group.release(store));
                        new_group(store, leaves, is_counted)?
                    }
                });
            }
            let instanced = Instanced { host, object, groups };
            instanced.groups().for_each(|group| group.set_anchor(store, cell_origin(object.cell)));
            instanced.place(store, commands);
            self.objects.insert(slot, instanced);
            self.volatile.extend((!host.is_static).then_some(slot));
            self.unsorted.note(slot, is_new && host.is_static);
        }
        old.for_each(|(group, _)| group.release(store));
        Ok(())
    }
}

fn new_group(store: &mut Store, leaves: usize, is_counted: bool) -> Result<(Group, Option<Sortable>)> {
    // An order would hold for one count only. The one word is its `Counting::extent`.
    if is_counted {
        return Ok((Group::new(store, TreeSize::complete(leaves), 1)?, None));
    }
    let mut group = Group::new(store, TreeSize::complete(leaves), order_words(leaves))?;
    let (count, keying) = (leaves as u32, (KEY_INSTANCES, group.bindings()));
    let sorting = Sorting { tree: group.address, order: group.instance_address(count), count, ..Sorting::default() };
    let sortable = Sortable::new(store, &mut group.blocks, sorting, keying)?;
    Ok((group, sortable))
}

impl Instanced {
    pub fn groups(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter().map(|(group, _)| group)
    }

    pub fn sortables(&self) -> impl Iterator<Item = Sortable> {
        self.groups.iter().filter_map(|&(_, sortable)| sortable)
    }

    /// Has the GPU make the instances, and find their boxes.
    pub fn place(&self, store: &mut Store, commands: &mut Commands) {
        let format = match self.host.format {
            InstanceFormat::Columns4x4 => constants::COLUMNS,
            InstanceFormat::Rows3x4 => constants::ROWS,
            InstanceFormat::TranslationScale => constants::TRANSLATION_SCALE,
        };
        let (host, limits) = (&self.host, commands.limits);
        let (object, stride) = (commands.push(&[self.object]), host.transforms.stride as u32 / 4);
        let (transform_count, mut first_index) = (host.transforms.count, 0);
        for group in self.groups() {
            let (tree, capacity) = (group.address, group.tree.leaves);
            let places = first_index..first_index + capacity;
            let list = host.list.map(|list| locate(&list, places.clone(), &limits));
            let (vertices, first_byte) =
                locate(&host.transforms, if list.is_some() { 0..transform_count } else { places }, &limits);
            let (indices, list) = list.map_or((Window::Unused, NONE), |(window, byte)| (window, byte / 4));
            let (transforms, extent) =
                (first_byte / 4, host.live_count.map_or(NONE, |_| group.instance_address(capacity)));
            let placement =
                Placement { tree, first_index, transforms, stride, format, object, list, extent, transform_count };
            let (bindings, placement) =
                (Bindings { vertices, indices, ..group.bindings() }, commands.push(&[placement]));

            if let Some((vertices, byte)) = host.live_count.map(|count| locate(&count, 0..1, &limits)) {
                let counting = commands.push(&[Counting { tree, count: byte / 4, first_index, capacity, extent }]);
                let edits = &mut store.edits;
                edits
                    .runs_of(Phase::Copies, Kernel::CountInstances, Bindings { vertices, ..group.bindings() })
                    .add(1, counting, 0);
                edits
                    .runs_of(Phase::Sources, Kernel::PlaceInstances, bindings)
                    .add_strided(limits.threading.grid(capacity), placement);
                edits.fit_counted(commands, group.bindings(), tree, &group.tree);
            } else {
                store.edits.produce(Kernel::PlaceInstances, bindings, capacity, placement);
                group.fit(store, commands, std::iter::once(0..capacity).collect());
            }
            first_index += capacity;
        }
    }
}
