//! Keeps a forest of the scene's objects on the GPU, group by group.

use std::collections::BTreeMap;
use std::ops::Range;

use super::edits::{Write, merged};
use super::group::Group;
use super::store::{Store, TreeSize, with_bounds};
use crate::bvh::{self, Forest};
use crate::error::Result;
use crate::gpu::encode::Commands;
use crate::gpu::shader::constants::{NODE_MARGIN, NODE_WORDS, WIDTH};
use crate::gpu::shader::records::{Instance, Patch};

/// The most words that an object takes: its instance, and a node.
pub(super) const WORDS_AN_OBJECT: usize = (Instance::WORDS + NODE_WORDS) as usize;

/// A lane is the six sides of its box and its link, which lie a node's width apart.
const LANE_WORDS: usize = 7;

/// Who finds the boxes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fitter {
    /// The forest's trees serve as they are.
    Cpu,
    /// It builds a complete tree over each group's leaves.
    Gpu,
}

#[derive(Debug)]
pub(super) struct Objects {
    fitter: Fitter,
    /// By the ids of the forest's own, and so in the same order.
    groups: BTreeMap<u64, Group>,
}

impl Objects {
    pub fn new(fitter: Fitter) -> Self {
        Self { fitter, groups: BTreeMap::new() }
    }

    pub fn groups(&self) -> impl Iterator<Item = &Group> {
        self.groups.values()
    }

    /// Follows the forest's last commit, if it `is_edited`, and refits the objects in the slots `reshaped`.
    pub fn follow(
        &mut self,
        (forest, is_edited): (&Forest, bool),
        reshaped: &[u32],
        instance_in: impl Fn(u32) -> Instance,
        store: &mut Store,
        commands: &mut Commands,
    ) -> Result<()> {
        let is_gone = |id: &u64, _: &mut Group| forest.groups().binary_search_by_key(id, |group| group.id).is_err();
        self.groups.extract_if(.., is_gone).for_each(|(_, group)| group.release(store));
        let mut refitted = vec![Vec::new(); forest.groups().len()];
        for (group, leaf, _) in reshaped.iter().filter_map(|&slot| forest.find(slot)) {
            refitted[group].push(leaf as u32);
        }

        for (source, mut refitted) in forest.groups().iter().zip(refitted) {
            let (is_new, count) = (!self.groups.contains_key(&source.id), source.items.len());
            if is_new {
                let size =
                    if self.fitter == Fitter::Cpu { TreeSize::of_group(source) } else { TreeSize::complete(count) };
                let group = Group::new(store, size, 0)?;
                group.set_anchor(store, source.anchor);
                self.groups.insert(source.id, group);
            }
            let Some(group) = self.groups.get_mut(&source.id) else { continue };
            // Past a share of the group, one copy of it all is cheaper than a patch for each.
            let changed = if is_edited { &source.changed_leaves[..] } else { &[] };
            let is_whole = is_new || changed.len() > count / 3 + 8;
            let mut written =
                if is_whole { std::iter::once(0..count as u32).collect() } else { runs(changed.to_vec()) };
            for run in &written {
                let instances: Vec<_> = run.clone().map(|leaf| instance_in(source.items[leaf as usize])).collect();
                let address = group.instance_address(run.start);
                store.edits.write(commands, Write::of_words(group.page(), address, bytemuck::cast_vec(instances)));
            }

            if self.fitter == Fitter::Gpu {
                if !is_whole {
                    refitted.extend(changed);
                    written = runs(refitted);
                }
                group.fit(store, commands, written);
            } else if !written.is_empty() {
                write_boxes(group, source, is_whole, store, commands);
            }
        }
        Ok(())
    }
}

/// Some leaves, as ascending ranges.
fn runs(mut leaves: Vec<u32>) -> Vec<Range<u32>> {
    leaves.sort_unstable();
    merged(leaves.into_iter().map(|leaf| leaf..leaf + 1))
}

fn write_boxes(group: &mut Group, source: &bvh::Group, is_whole: bool, store: &mut Store, commands: &mut Commands) {
    group.tree.height = source.tree.height() as u32;
    store.edits.write_table(group.address, &[with_bounds(group.tree, source.bounds)]);
    let mut lanes = if is_whole { Vec::new() } else { source.changed_lanes.clone() };
    lanes.sort_unstable();
    lanes.dedup();
    let mut margins = if is_whole { Vec::new() } else { source.changed_margins.clone() };
    margins.sort_unstable();
    margins.dedup();
    let (nodes, patch_words) =
        (source.tree.nodes(), (lanes.len() + margins.len()) * (LANE_WORDS + Patch::WORDS as usize));
    if is_whole
        || patch_words > nodes.len() * NODE_WORDS as usize
        || !store.edits.has_room_to_patch(commands, patch_words)
    {
        return store
            .edits
            .write(commands, Write::of_words(group.page(), group.tree.nodes, bytemuck::cast_slice(nodes).to_vec()));
    }
    for node in margins {
        let address = group.tree.nodes + node * NODE_WORDS + NODE_MARGIN;
        store.edits.patch(commands, group.page(), address, &[nodes[node as usize].margin.to_bits()], 1);
    }
    for lanes in lanes.chunk_by(|a, b| a / WIDTH == b / WIDTH) {
        let node = lanes[0] / WIDTH;
        let words: &[u32] = &bytemuck::cast_slice(&nodes[node as usize..][..1])[..LANE_WORDS * WIDTH as usize];
        let address = group.tree.nodes + node * NODE_WORDS;
        if lanes.len() * (LANE_WORDS + Patch::WORDS as usize) > words.len() {
            store.edits.patch(commands, group.page(), address, words, 1);
            continue;
        }
        for lane in lanes.iter().map(|lane| lane % WIDTH) {
            let own: [u32; LANE_WORDS] = std::array::from_fn(|word| words[word * WIDTH as usize + lane as usize]);
            store.edits.patch(commands, group.page(), address + lane, &own, WIDTH);
        }
    }
}
