//! The buffers that hold the GPU's copy of the scene, and the host's own.

use std::collections::{BTreeMap, HashMap};

use super::allocator::{Allocator, bytes};
use super::pipelines::Pipelines;
use super::wgpu;
use crate::error::Result;
use crate::gpu::encode::{Bindings, Dispatch, Page, Pool, Window};
use crate::gpu::mirror::{RESERVED_TABLE_WORDS, Transfers};
use crate::id::BufferId;
use wgpu::BufferUsages as Usage;

pub(super) struct Pages {
    own: BTreeMap<Page, wgpu::Buffer>,
    host: HashMap<BufferId, wgpu::Buffer>,
    /// For the bindings that a pass does not use: one to read, and one to write.
    placeholders: Vec<wgpu::Buffer>,
    /// By whether they are for updates.
    bind_groups: BTreeMap<(bool, Bindings), wgpu::BindGroup>,
    window_bytes: u64,
}

impl Pages {
    pub fn new(window_bytes: u64) -> Self {
        let (own, host, placeholders, bind_groups) = Default::default();
        Self { own, host, placeholders, bind_groups, window_bytes }
    }

    /// Returns whether anything changed.
    pub fn bind(&mut self, id: BufferId, buffer: Option<&wgpu::Buffer>) -> bool {
        if self.host.get(&id) == buffer {
            return false;
        }
        let shows_it = |window| matches!(window, Window::Host(shown, _) if shown == id);
        self.bind_groups.retain(|(_, bindings), _| !shows_it(bindings.vertices) && !shows_it(bindings.indices));
        match buffer {
            Some(buffer) => self.host.insert(id, buffer.clone()),
            None => self.host.remove(&id),
        };
        true
    }

    pub fn memory(&self) -> u64 {
        self.own.values().map(wgpu::Buffer::size).sum()
    }

    /// Lets go of all buffers but the host's.
    pub fn clear(&mut self) {
        *self = Self { host: std::mem::take(&mut self.host), ..Self::new(self.window_bytes) };
    }

    pub fn transfer<'a>(&mut self, allocator: &mut Allocator<'a>, transfers: &'a Transfers) -> Result<()> {
        while self.placeholders.len() < 2 {
            self.placeholders.push(allocator.buffer("raypick placeholder", 16, Usage::STORAGE)?);
        }
        for &(page, words) in &transfers.growth {
            let grown =
                allocator.buffer(label(page), bytes(words), Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST)?;
            let old = self.own.insert(page, grown.clone());
            let zeros = if page == Page::TABLES { RESERVED_TABLE_WORDS } else { 0 };
            allocator.spoil(&grown, old.as_ref().map_or(zeros, |old| (old.size() / 4) as u32))?;
            old.into_iter().for_each(|old| allocator.copy(old, &grown));
            self.bind_groups.clear();
        }
        transfers
            .copies
            .iter()
            .try_for_each(|write| allocator.write(&self.own[&write.page], write.address, write.words()))
    }

    pub fn bind_group(
        &mut self,
        allocator: &Allocator<'_>,
        pipelines: &Pipelines,
        dispatch: &Dispatch,
    ) -> Result<wgpu::BindGroup> {
        let key @ (updates, Bindings { page, vertices, indices, instances }) =
            (dispatch.kernel.updates(), dispatch.bindings);
        if !self.bind_groups.contains_key(&key) {
            let written = [Window::Page(Page::TABLES), page].map(|window| self.binding(window, updates));
            let read = [vertices, indices].into_iter().chain((!updates).then_some(instances));
            let buffers = written.into_iter().chain(read.map(|window| self.binding(window, false))).collect();
            let group = allocator.bind_group("raypick scene", pipelines.scene_layout(dispatch.kernel), buffers)?;
            self.bind_groups.insert(key, group);
        }
        Ok(self.bind_groups[&key].clone())
    }

    /// A host buffer that is missing or too short can only be that of a mesh which no object uses.
    pub fn binding(&self, window: Window, written: bool) -> wgpu::BufferBinding<'_> {
        let found = match window {
            Window::Unused => None,
            Window::Page(page) => self.own.get(&page).map(wgpu::Buffer::as_entire_buffer_binding),
            Window::Host(id, offset) => self.host.get(&id).and_then(|buffer| {
                let size = wgpu::BufferSize::new(buffer.size().saturating_sub(offset).min(self.window_bytes) / 4 * 4)?;
                Some(wgpu::BufferBinding { buffer, offset, size: Some(size) })
            }),
        };
        found.unwrap_or_else(|| self.placeholders[usize::from(written)].as_entire_buffer_binding())
    }
}

fn label(page: Page) -> &'static str {
    match page.0 {
        Pool::Tables => "raypick tables",
        Pool::Instances => "raypick instances",
        Pool::Boxes => "raypick boxes",
        Pool::Leaves => "raypick leaves",
        Pool::Rigs => "raypick rigs",
    }
}
