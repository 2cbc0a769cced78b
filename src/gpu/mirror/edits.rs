//! Gathers an encode's changes to the GPU's scene into few copies and few dispatches.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;

use crate::bvh;
use crate::gpu::encode::{Bindings, Commands, Page, Pool, Runs, Window};
use crate::gpu::shader::Kernel;
use crate::gpu::shader::constants::TO_TABLES;
use crate::gpu::shader::records::{Params, Patch, Run, Tree};
use crate::scene::OwnedMesh;

/// Up to this many words, a patch is cheaper than a copy command.
const MOST_PATCH_WORDS: usize = 192;
const MOST_PATCHES_A_WRITE: usize = 32;

/// Words to upload. Those of a mesh are read from it in place.
#[derive(Clone, Debug)]
pub(super) enum Data {
    Words(Arc<Vec<u32>>),
    Leaves(Arc<OwnedMesh>),
    Nodes(Arc<OwnedMesh>),
    Slice(Arc<bvh::Tree>),
    Table(Table),
}

/// Works out a range of its words when they are uploaded, so that the upload budget bounds that work too.
#[derive(Clone)]
pub(super) struct Table(Arc<dyn Fn(Range<usize>) -> Vec<u32> + Send + Sync>);

impl std::fmt::Debug for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Table")
    }
}

/// A range of some data, and where it goes.
#[derive(Clone, Debug)]
pub(crate) struct Write {
    pub page: Page,
    pub address: u32,
    pub(super) data: Data,
    pub(super) range: Range<usize>,
}

impl Write {
    pub(super) fn of_words(page: Page, address: u32, words: Vec<u32>) -> Self {
        Self { page, address, range: 0..words.len(), data: Data::Words(Arc::new(words)) }
    }

    pub(super) fn of_table(
        (page, address): (Page, u32),
        range: Range<usize>,
        words_in: impl Fn(Range<usize>) -> Vec<u32> + Send + Sync + 'static,
    ) -> Self {
        Self { page, address, range, data: Data::Table(Table(Arc::new(words_in))) }
    }

    pub fn words(&self) -> Cow<'_, [u32]> {
        let all: &[u32] = match &self.data {
            Data::Words(words) => words,
            Data::Leaves(mesh) => bytemuck::cast_slice(mesh.shape.rows.plain()),
            Data::Nodes(mesh) => bytemuck::cast_slice(mesh.shape.tree.nodes()),
            Data::Slice(tree) => bytemuck::cast_slice(tree.nodes()),
            Data::Table(table) => return table.0(self.range.clone()).into(),
        };
        all[self.range.clone()].into()
    }

    /// Splits off up to this many words from the front.
    pub(super) fn take_front(&mut self, words: usize) -> Self {
        let words = words.min(self.range.len());
        let front = Self { range: self.range.start..self.range.start + words, ..self.clone() };
        self.range.start += words;
        self.address += words as u32;
        front
    }
}

/// What the device does before an encode's passes.
#[derive(Debug, Default)]
pub(crate) struct Transfers {
    /// All pages are dropped first.
    pub afresh: bool,
    /// The pages that grow to this many words, and keep their contents.
    pub growth: Vec<(Page, u32)>,
    pub copies: Vec<Write>,
    /// The words of the work buffer that sorts use.
    pub sort_words: u32,
}

impl Transfers {
    pub fn bytes(&self) -> u64 {
        self.copies.iter().map(|write| 4 * write.range.len() as u64).sum()
    }
}

/// The order of the passes: each needs what the ones before it wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    Restarts(u32),
    /// Of host meshes, and of the counts of host instances.
    Copies,
    /// Poses and instances.
    Sources,
    MeshLeaves,
    MeshNodes(u32),
    InstanceLeaves,
    InstanceNodes(u32),
}

/// No two of an encode's writes may overlap, for they run in no order. Those to the tables may repeat an address.
#[derive(Debug, Default)]
pub(super) struct Edits {
    copies: Vec<Write>,
    patches: BTreeMap<Page, Vec<Patch>>,
    /// Each write's address in the tables, and its words among `table_words`.
    tables: Vec<(u32, Range<usize>)>,
    table_words: Vec<u32>,
    runs: BTreeMap<(Phase, Kernel, Bindings), Runs>,
    /// What the lists of patches and of runs will take of the upload.
    patch_words: usize,
    run_words: usize,
}

impl Edits {
    pub fn write(&mut self, commands: &mut Commands, write: Write) {
        if write.range.len() > MOST_PATCH_WORDS || !self.has_room_to_patch(commands, 0) {
            self.copies.push(write);
        } else if !write.range.is_empty() {
            self.patch(commands, write.page, write.address, &write.words(), 1);
        }
    }

    /// The same for one of many short writes, which go as several patches each.
    pub fn write_scattered(&mut self, commands: &mut Commands, mut write: Write) {
        while write.range.len() <= MOST_PATCHES_A_WRITE * MOST_PATCH_WORDS && write.range.len() > MOST_PATCH_WORDS {
            self.write(commands, write.take_front(MOST_PATCH_WORDS));
        }
        self.write(commands, write);
    }

    /// Whether the upload can take patches of so many words more.
    pub fn has_room_to_patch(&self, commands: &Commands, words: usize) -> bool {
        commands.upload.len() + self.patch_words + words <= commands.limits.page_words as usize / 8
    }

    /// Writes words that lie `gap` apart.
    pub fn patch(&mut self, commands: &mut Commands, page: Page, destination: u32, words: &[u32], gap: u32) {
        let patch = Patch { source: commands.push(words), destination, words: words.len() as u32, gap };
        self.patches.entry(page).or_default().push(patch);
        self.patch_words += Patch::WORDS as usize;
    }

    /// A later write to the same address replaces an earlier one.
    pub fn write_table<T: Pod>(&mut self, address: u32, values: &[T]) {
        let first = self.table_words.len();
        self.table_words.extend_from_slice(bytemuck::cast_slice(values));
        self.tables.push((address, first..self.table_words.len()));
    }

    /// Runs a kernel that makes vertices or instances. Its parameters stand at an address of the upload.
    pub fn produce(&mut self, kernel: Kernel, bindings: Bindings, threads: u32, parameters: u32) {
        self.runs_of(Phase::Sources, kernel, bindings).add(threads, parameters, 0);
    }

    pub fn runs_of(&mut self, phase: Phase, kernel: Kernel, bindings: Bindings) -> &mut Runs {
        self.runs.entry((phase, kernel, bindings)).or_default()
    }

    /// Fits all the boxes of a tree over instances, of which only the GPU knows how many are in use.
    pub fn fit_counted(&mut self, commands: &Commands, bindings: Bindings, tree_at: u32, tree: &Tree) {
        let (threading, mut count) = (commands.limits.threading, tree.leaves);
        self.runs_of(Phase::InstanceLeaves, Kernel::FitInstances, bindings).add_strided(threading.grid(count), tree_at);
        for level in (0..tree.height).step_by(2) {
            count = count.div_ceil(64);
            self.runs_of(Phase::InstanceNodes(level), Kernel::FitNodes, bindings)
                .add_strided(threading.grid(count), tree_at);
        }
    }

    /// Refits some leaves of a complete tree, given as ascending ranges, and all boxes above them.
    pub fn fit(
        &mut self,
        commands: &Commands,
        bindings: Bindings,
        tree_at: u32,
        tree: &Tree,
        mut leaves: Vec<Range<u32>>,
    ) {
        if self.run_words + 4 * Run::WORDS as usize * leaves.len() > commands.limits.page_words as usize / 8 {
            leaves = std::iter::once(0..tree.leaves).collect();
        }
        let of_instances = matches!(bindings.page, Window::Page(Page(Pool::Instances, _)));
        let mut add = |phase, kernel, bindings, ranges: &[Range<u32>]| {
            let runs = self.runs.entry((phase, kernel, bindings)).or_default();
            ranges.iter().for_each(|range| runs.add(range.len() as u32, tree_at, range.start));
            self.run_words += Run::WORDS as usize * ranges.len();
        };
        if of_instances {
            add(Phase::InstanceLeaves, Kernel::FitInstances, bindings, &leaves);
        } else {
            add(Phase::MeshLeaves, Kernel::FitPrimitives, bindings, &leaves);
        }
        for level in (0..tree.height).step_by(2) {
            leaves = merged(leaves.iter().map(|range| range.start / 64..range.end.div_ceil(64)));
            let phase = if of_instances { Phase::InstanceNodes(level) } else { Phase::MeshNodes(level) };
            add(phase, Kernel::FitNodes, Bindings { page: bindings.page, ..Bindings::default() }, &leaves);
        }
    }

    /// Dispatches all that was gathered, and returns the copies. If the encode has `changed` the scene, the GPU's own
    /// serial advances to this one.
    pub fn finish(mut self, commands: &mut Commands, serial: u32, changed: bool) -> Vec<Write> {
        let (mut tables, words) = (std::mem::take(&mut self.tables), Arc::new(std::mem::take(&mut self.table_words)));
        tables.sort_unstable_by_key(|(address, range)| (*address, Reverse((range.start, range.end))));
        tables.dedup_by_key(|(address, _)| *address);
        for (address, range) in tables {
            self.write(commands, Write { page: Page::TABLES, address, data: Data::Words(Arc::clone(&words)), range });
        }
        if changed {
            self.patches.entry(Page::TABLES).or_default();
        }
        for (page, patches) in self.patches {
            let (flags, page) =
                if page == Page::TABLES { (TO_TABLES, Window::Unused) } else { (0, Window::Page(page)) };
            let (patch_count, patches) = (patches.len() as u32, commands.push(&patches));
            let params =
                Params { patches, patch_count, flags, serial: if changed { serial } else { 0 }, ..Params::default() };
            commands.dispatch(Kernel::Scatter, Bindings { page, ..Bindings::default() }, params, patch_count.max(1), 1);
        }
        for ((phase, kernel, bindings), runs) in self.runs {
            let level = match phase {
                Phase::Restarts(level) | Phase::MeshNodes(level) | Phase::InstanceNodes(level) => level,
                _ => 0,
            };
            let params = runs.upload(commands, Params { level, serial, ..Params::default() });
            commands.dispatch(kernel, bindings, params, runs.threads, 1);
        }
        self.copies
    }
}

/// Joins the ascending ranges that touch or overlap.
pub(super) fn merged(ranges: impl IntoIterator<Item = Range<u32>>) -> Vec<Range<u32>> {
    let mut merged: Vec<Range<u32>> = Vec::new();
    for range in ranges {
        match merged.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => merged.push(range),
        }
    }
    merged
}
