//! The main world's end of the GPU picker.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bevy::ecs::entity::EntityHashSet;
use bevy::picking::backend::ray::RayId;
use bevy::prelude::*;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use raypick::Ray;

use super::worker::{Orders, Question, Reply, Worker};
use crate::mirror::Placement;

#[derive(Resource, Clone, Default)]
pub struct SharedWorker(Arc<(Mutex<Worker>, Condvar)>);

impl SharedWorker {
    pub fn lock(&self) -> MutexGuard<'_, Worker> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn announce_progress(&self) {
        self.0.1.notify_all();
    }

    /// Waits for the render thread to carry out its orders. From then until the next extraction, Bevy's buffers hold
    /// what the worker's scene says.
    fn lock_when_settled(&self, timeout: Duration) -> Option<MutexGuard<'_, Worker>> {
        let (worker, wait) = self.0.1.wait_timeout_while(self.lock(), timeout, |worker| worker.has_orders()).ok()?;
        (!wait.timed_out()).then_some(worker)
    }
}

#[derive(Resource, Default)]
pub struct Link {
    worker: SharedWorker,
    has_picker: bool,
    unreadable_size: u64,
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

    /// Starts over on a new device.
    pub fn open_picker(&mut self, device: &RenderDevice, queue: &RenderQueue) {
        let opened = self.worker.lock().open_picker(device.wgpu_device(), queue);
        self.has_picker = opened.inspect_err(|error| info!("every mesh will be picked on the CPU: {error}")).is_ok();
        self.changed_at = self.frame();
    }

    pub fn has_picker(&self) -> bool {
        self.has_picker
    }

    pub fn set_unreadable_size(&mut self, bytes: u64) {
        self.unreadable_size = bytes;
    }

    /// The least size of vertex or index data that the GPU picker cannot read in Bevy's buffers: 0 without a picker.
    pub fn unreadable_size(&self) -> u64 {
        if self.has_picker { self.unreadable_size } else { 0 }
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
        reply.ray == ray && reply.frame > self.changed_at
    }

    /// Picks in the world as the last frame left it, and blocks until the GPU has answered.
    pub fn pick_now(&self, ray: Ray, timeout: Duration) -> Option<Reply> {
        if timeout.is_zero() || cfg!(target_family = "wasm") {
            return None;
        }
        let hits = self.worker.lock_when_settled(timeout)?.pick_blocking(ray)?;
        Some(Reply { frame: self.frame(), ray, hits })
    }

    /// Ends a frame: hands over its orders and fetches the replies. True if that calls for another frame.
    pub fn exchange(&mut self) -> bool {
        let next = Orders { frame: self.frame() + 1, ..default() };
        let orders = std::mem::replace(&mut self.orders, next);
        let mut worker = self.worker.lock();
        self.replies = worker.take_replies();
        let is_busy = worker.order(orders);
        is_busy || !self.replies.is_empty()
    }
}
