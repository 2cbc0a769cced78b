//! A tree over instances, with the instances, in one page.

use std::ops::Range;

use glam::DVec3;

use super::memory::Block;
use super::store::{Pieces, Store, TreeSize};
use crate::error::Result;
use crate::gpu::encode::{Bindings, Commands, Page, Pool, Window};
use crate::gpu::shader::constants::{self, INSTANCE_FLAG_BITS, NONE, flags_of};
use crate::gpu::shader::records::{Anchor, Instance, Tree, layer_words, split};
use crate::scene::{Mesh, ObjectState};

pub(super) fn instance_of(slot: u32, object: &ObjectState, mesh: &Mesh, pieces: &Pieces) -> Instance {
    let [x_axis, y_axis, z_axis] = object.transform.linear.to_cols_array_2d();
    let ((cell, offset), layers) = (split(object.world_from_vertices().translation), layer_words(object.layers));
    let materials = mesh.materials.as_deref();
    let marks = object.marks_on(mesh);
    let flags = [
        (!mesh.kind.is_surface(), constants::THIN),
        (marks.is_some(), constants::SIZED),
        (marks.is_some_and(|marks| marks.is_in_world), constants::SIZED_IN_WORLD),
        (object.cull_back_faces, constants::ONE_SIDED),
        (object.mask().is_some() || materials.is_some_and(|materials| materials.has_masks), constants::MASKED),
        (materials.is_some_and(|materials| materials.has_double_sides), constants::DOUBLE_SIDED),
        (object.is_ordered(), constants::ORDERED),
    ];
    let flags = pieces.count() << INSTANCE_FLAG_BITS | flags_of(flags);
    let (pieces, shift, size) = (pieces.address(0), [0.0; 3], marks.map_or(0.0, |marks| marks.size));
    Instance { x_axis, y_axis, z_axis, cell, offset, shift, pieces, flags, slot, index: NONE, layers, size }
}

#[derive(Debug)]
pub(super) struct Group {
    pub tree: Tree,
    /// Where the tree stands in the tables. Its anchor follows.
    pub address: u32,
    pub blocks: Vec<Block>,
}

impl Group {
    /// Leaves room for `extra` words after the instances.
    pub fn new(store: &mut Store, size: TreeSize, extra: usize) -> Result<Self> {
        let (tree, block, data) =
            store.allocate_tree(Pool::Instances, size, size.leaves * Instance::WORDS as usize + extra)?;
        let table = store.memory.allocate(Pool::Tables, (Tree::WORDS + Anchor::WORDS) as usize)?;
        let tree = Tree { data, ..tree };
        store.edits.write_table(table.address, &[tree]);
        Ok(Self { tree, address: table.address, blocks: vec![block, table] })
    }

    pub fn release(self, store: &mut Store) {
        self.blocks.into_iter().for_each(|block| store.memory.free(block));
    }

    pub fn set_anchor(&self, store: &mut Store, anchor: DVec3) {
        let (cell, offset) = split(anchor);
        store.edits.write_table(self.address + Tree::WORDS, &[Anchor { cell, offset }]);
    }

    pub fn page(&self) -> Page {
        Page(Pool::Instances, self.tree.page)
    }

    pub fn instance_address(&self, leaf: u32) -> u32 {
        self.tree.data + leaf * Instance::WORDS
    }

    pub fn bindings(&self) -> Bindings {
        Bindings { page: Window::Page(self.page()), ..Bindings::default() }
    }

    /// Has the GPU find the boxes of some leaves of a complete tree.
    pub fn fit(&self, store: &mut Store, commands: &Commands, leaves: Vec<Range<u32>>) {
        store.edits.fit(commands, self.bindings(), self.address, &self.tree, leaves);
    }
}
