//! The main world's end of the GPU picker.

use std::time::Duration;

use bevy::ecs::change_detection::Tick;
use bevy::ecs::entity::EntityHashSet;
use bevy::picking::backend::ray::RayId;
use bevy::prelude::*;
use bevy::render::render_resource::DownlevelFlags;
use bevy::render::renderer::{RenderAdapter, RenderDevice, RenderQueue};
use raypick::Ray;

use super::press;
use super::session::{Question, Reply};
use super::worker::{Orders, SharedWorker};
use crate::convert::SlabLimits;
use crate::mirror::Placement;

#[derive(Resource, Default)]
pub struct Link {
    worker: SharedWorker,
    /// When Bevy inserted the picker's device. In wgpu 29, the devices of two instances compare equal.
    device_inserted: Option<Tick>,
    has_picker: bool,
    is_compiling: bool,
    is_failing: bool,
    /// Whether Bevy packs vertices into shared buffers. Only those get the storage usage.
    shares_vertex_buffers: bool,
    limits: SlabLimits,
    /// Whether a press has timed out in this frame.
    is_late: bool,
    /// The entities that the GPU picks.
    held: EntityHashSet,
    /// The last frame that changed one of them.
    changed_at: u64,
    orders: Orders,
    replies: Vec<(RayId, Reply)>,
}

impl Link {
    pub fn worker(&self) -> SharedWorker {
        self.worker.clone()
    }

    /// Starts over, if this is a new device. Another thread compiles its shaders.
    pub fn open_picker(
        &mut self,
        adapter: &RenderAdapter,
        (device, inserted): (&RenderDevice, Tick),
        queue: &RenderQueue,
    ) {
        if self.device_inserted.replace(inserted) == Some(inserted) {
            return;
        }
        let opened = self.worker.lock().open_picker(device.wgpu_device(), queue);
        self.has_picker = opened.inspect_err(|error| info!("every mesh will be picked on the CPU: {error}")).is_ok();
        (self.is_compiling, self.is_failing) = (self.worker.lock().is_compiling(), false);
        self.changed_at = self.frame();
        self.shares_vertex_buffers = adapter.get_downlevel_capabilities().flags.contains(DownlevelFlags::BASE_VERTEX);
        // A binding starts at an aligned offset before the vertices. The picker addresses at most 2 GiB of it.
        let limits = device.limits();
        let lead = u64::from(limits.min_storage_buffer_offset_alignment);
        self.limits.indexed_vertices = limits.max_storage_buffer_binding_size.min(1 << 31).saturating_sub(lead);
    }

    pub fn wait_for_shaders(&mut self) {
        self.worker.lock().compiles.wait();
        self.is_compiling = false;
    }

    pub fn has_picker(&self) -> bool {
        self.has_picker
    }

    pub fn is_compiling(&self) -> bool {
        self.is_compiling
    }

    /// Whether the GPU has no shaders yet, or its picks end in errors. The CPU then picks all that it can.
    pub fn is_silent(&self) -> bool {
        self.is_compiling || self.is_failing
    }

    /// Sets the size from which Bevy gives a mesh's vertices or indices a buffer of their own.
    pub fn set_unshared_size(&mut self, bytes: u64) {
        self.limits.data = bytes;
    }

    /// Sets whether the meshes that are found from now on have UVs and normals.
    pub fn set_attributes(&mut self, attributes: bool) {
        self.orders.attributes = attributes;
    }

    /// Which of the meshes that are added or edited now may be left to the GPU.
    pub fn slab_limits(&self) -> SlabLimits {
        if self.has_picker && self.shares_vertex_buffers && !self.is_failing { self.limits } else { default() }
    }

    /// Counts extractions.
    pub fn frame(&self) -> u64 {
        self.orders.frame
    }

    pub fn holds(&self, entity: Entity) -> bool {
        self.held.contains(&entity)
    }

    pub fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    /// Adds, updates or, with `None`, removes an entity.
    pub fn place(&mut self, entity: Entity, placement: Option<Placement>) {
        if placement.is_some() {
            self.held.insert(entity);
        } else if !self.held.remove(&entity) {
            return;
        }
        self.orders.placements.insert(entity, placement);
        self.changed_at = self.frame();
    }

    /// Asks along a ray, for a reply in a later frame. The same question of the same scene costs the GPU nothing.
    pub fn ask(&mut self, id: RayId, question: Question) {
        self.orders.questions.insert(id, question);
    }

    /// The replies that have come, oldest first.
    pub fn take_replies(&mut self) -> Vec<(RayId, Reply)> {
        std::mem::take(&mut self.replies)
    }

    /// Whether asking along this ray now would only give this reply again.
    pub fn is_current(&self, reply: &Reply, ray: Ray) -> bool {
        reply.ray == ray && reply.frame > self.changed_at && !self.is_failing
    }

    /// Picks in the world as the last frame left it, and blocks until the GPU has answered.
    ///
    /// After one press has timed out, the frame's other presses do not wait again.
    pub fn pick_now(&mut self, ray: Ray, timeout: Duration) -> Option<Reply> {
        if timeout.is_zero() || self.is_late || cfg!(target_family = "wasm") {
            return None;
        }
        let hits = press::pick(self.worker(), ray, timeout);
        self.is_late = hits.is_none();
        Some(Reply { frame: self.frame(), ray, hits: hits? })
    }

    /// Ends a frame: hands over its orders and fetches the replies. True if that calls for another frame.
    pub fn exchange(&mut self) -> bool {
        let next = Orders { frame: self.frame() + 1, ..default() };
        let orders = std::mem::replace(&mut self.orders, next);
        // This also waits for a press that timed out, which must not submit once the next frame is being rendered.
        let mut worker = self.worker.lock();
        self.replies = worker.take_replies();
        (self.is_compiling, self.is_failing, self.is_late) = (worker.is_compiling(), worker.is_failing(), false);
        let is_busy = worker.order(orders);
        is_busy || !self.replies.is_empty()
    }
}
