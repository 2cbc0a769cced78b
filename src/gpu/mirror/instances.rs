//! Has the GPU make instances from the transforms in the host's buffers.

use std::collections::{BTreeMap, BTreeSet};

use super::group::Group;
use super::host::{Rebound, locate};
use super::sorting::{Sortable, Unsorted, order_words};
use super::store::{Store, TreeSize};
use crate::error::Result;
use crate::gpu::encode::{Bindings, Commands};
use crate::gpu::shader::Kernel;
use crate::gpu::shader::constants::{self, KEY_INSTANCES, NODE_WORDS, WIDTH};
use crate::gpu::shader::records::{Instance, Placement, Sorting, cell_origin};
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

    /// The slots of the objects whose transforms stand in one of these buffers.
    pub fn in_buffers<'a>(&'a self, rebound: &'a Rebound) -> impl Iterator<Item = u32> {
        let objects = self.objects.iter().take_while(|_| !rebound.is_empty());
        objects.filter(|(_, object)| rebound.holds(&object.host.transforms)).map(|(&slot, _)| slot)
    }

    /// Has the GPU make an object's host instances anew. `None` if it has none, or is gone.
    pub fn follow(
        &mut self,
        slot: u32,
        now: Option<(HostInstances, Instance)>,
        store: &mut Store,
        commands: &mut Commands,
    ) -> Result<()> {
        let old = self.objects.remove(&slot).map(|old| old.groups);
        let (is_new, mut old) = (old.is_none(), old.into_iter().flatten());
        self.volatile.remove(&slot);
        if let Some((host, object)) = now {
            // A group's transforms fit half a binding, so a shared window shows them all.
            let size = store.most_leaves(WORDS_AN_INSTANCE.max(host.transforms.stride as usize / 2));
            let (count, mut groups) = (host.transforms.count as usize, Vec::new());
            for leaves in (0..count).step_by(size).map(|first| size.min(count - first)) {
                groups.push(match old.next() {
                    Some(same) if same.0.tree.leaves as usize == leaves => same,
                    unfit => {
                        unfit.into_iter().for_each(|(group, _)| group.release(store));
                        new_group(store, leaves)?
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

fn new_group(store: &mut Store, leaves: usize) -> Result<(Group, Option<Sortable>)> {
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
        let (object, stride) = (commands.push(&[self.object]), self.host.transforms.stride as u32 / 4);
        let mut first_index = 0;
        for group in self.groups() {
            let count = group.tree.leaves;
            let (vertices, first_byte) =
                locate(&self.host.transforms, first_index..first_index + count, &commands.limits);
            let placement =
                Placement { tree: group.address, first_index, transforms: first_byte / 4, stride, format, object };
            let bindings = Bindings { vertices, ..group.bindings() };
            store.edits.produce(Kernel::PlaceInstances, bindings, count, commands.push(&[placement]));
            group.fit(store, commands, std::iter::once(0..count).collect());
            first_index += count;
        }
    }
}
