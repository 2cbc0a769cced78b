//! The buffers that hold the GPU's copy of the scene, and the host's own.

use std::collections::{BTreeMap, HashMap};

use super::pipelines::Pipelines;
use super::{bytes, create_bind_group, create_buffer, wgpu};
use crate::gpu::frame::{Bindings, Dispatch, Limits, Page, Window};
use crate::gpu::mirror::{Transfers, Write};
use crate::id::BufferId;

pub(super) struct Pages {
    own: BTreeMap<Page, wgpu::Buffer>,
    host: HashMap<BufferId, wgpu::Buffer>,
    /// For the bindings that a pass does not use: one to read, and one to write.
    placeholders: [wgpu::Buffer; 2],
    /// By whether they are for edits.
    bind_groups: BTreeMap<(bool, Bindings), wgpu::BindGroup>,
    limits: Limits,
}

impl Pages {
    pub fn new(device: &wgpu::Device, limits: Limits) -> Self {
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST;
        let placeholders = [(); 2].map(|()| create_buffer(device, "raypick placeholder", 16, usage));
        Self { own: BTreeMap::new(), host: HashMap::new(), placeholders, bind_groups: BTreeMap::new(), limits }
    }

    /// wgpu tells of a loss only through a handler, which is the host's to set. But a write fails softly.
    pub fn is_lost(&self, device: &wgpu::Device, queue: &wgpu::Queue) -> bool {
        let _quiet = device.push_error_scope(wgpu::ErrorFilter::Validation);
        let view = wgpu::BufferSize::new(4).and_then(|size| queue.write_buffer_with(&self.placeholders[0], 0, size));
        view.map(|mut view| view.copy_from_slice(&[0; 4])).is_none()
    }

    /// Returns whether anything changed.
    pub fn bind(&mut self, id: BufferId, buffer: Option<&wgpu::Buffer>) -> bool {
        if self.host.get(&id) == buffer {
            return false;
        }
        self.bind_groups.clear();
        match buffer {
            Some(buffer) => self.host.insert(id, buffer.clone()),
            None => self.host.remove(&id),
        };
        true
    }

    pub fn memory(&self) -> u64 {
        self.own.values().map(wgpu::Buffer::size).sum()
    }

    /// Everything goes through the encoder, so that two encodes in one submit each see their own scene.
    pub fn transfer(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        encoder: &mut wgpu::CommandEncoder,
        transfers: &Transfers,
    ) {
        if transfers.afresh {
            self.own.clear();
        }
        for &(page, words) in &transfers.growth {
            let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST;
            let grown = create_buffer(device, &format!("raypick {page:?}"), bytes(words), usage);
            if let Some(old) = self.own.insert(page, grown.clone()) {
                encoder.copy_buffer_to_buffer(&old, 0, &grown, 0, old.size());
            }
            self.bind_groups.clear();
        }

        let (mut rest, most_words) = (transfers.copies.as_slice(), self.limits.page_words as usize);
        while !rest.is_empty() {
            let mut words = 0;
            let fitting = rest.iter().take_while(|write| {
                words += write.words().len();
                words <= most_words
            });
            let (now, later) = rest.split_at(fitting.count().max(1));
            self.copy(device, queue, encoder, now);
            rest = later;
        }
    }

    fn copy(&self, device: &wgpu::Device, queue: &wgpu::Queue, encoder: &mut wgpu::CommandEncoder, writes: &[Write]) {
        let size = writes.iter().map(|write| size_of_val(write.words()) as u64).sum();
        let staging =
            create_buffer(device, "raypick upload", size, wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST);
        // There is no view on a lost device, which the readback then reports.
        let Some(mut view) = wgpu::BufferSize::new(size).and_then(|size| queue.write_buffer_with(&staging, 0, size))
        else {
            return;
        };
        let mut offset = 0;
        for write in writes {
            let data: &[u8] = bytemuck::cast_slice(write.words());
            view.slice(offset..offset + data.len()).copy_from_slice(data);
            encoder.copy_buffer_to_buffer(
                &staging,
                offset as u64,
                &self.own[&write.page],
                bytes(write.address),
                data.len() as u64,
            );
            offset += data.len();
        }
    }

    pub fn bind_group(
        &mut self,
        device: &wgpu::Device,
        pipelines: &Pipelines,
        dispatch: &Dispatch,
    ) -> &wgpu::BindGroup {
        let key @ (edits, Bindings { page, vertices, indices, instances }) =
            (dispatch.kernel.edits(), dispatch.bindings);
        if !self.bind_groups.contains_key(&key) {
            let mut buffers = vec![self.binding(Window::Page(Page::TABLES), edits), self.binding(page, edits)];
            buffers.extend(
                [vertices, indices]
                    .into_iter()
                    .chain((!edits).then_some(instances))
                    .map(|window| self.binding(window, false)),
            );
            let group = create_bind_group(device, "raypick scene", pipelines.scene_layout(dispatch.kernel), buffers);
            self.bind_groups.insert(key, group);
        }
        &self.bind_groups[&key]
    }

    /// A host buffer that is missing or too short can only be that of a mesh which no object uses.
    fn binding(&self, window: Window, written: bool) -> wgpu::BufferBinding<'_> {
        let found = match window {
            Window::Unused => None,
            Window::Page(page) => self.own.get(&page).map(wgpu::Buffer::as_entire_buffer_binding),
            Window::Host(id, offset) => self.host.get(&id).and_then(|buffer| {
                let size =
                    wgpu::BufferSize::new(buffer.size().saturating_sub(offset).min(self.limits.window_bytes) / 4 * 4)?;
                Some(wgpu::BufferBinding { buffer, offset, size: Some(size) })
            }),
        };
        found.unwrap_or_else(|| self.placeholders[usize::from(written)].as_entire_buffer_binding())
    }
}
