//! The GPU picker with its scene, as the render thread drives it.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bevy::ecs::entity::EntityHashMap;
use bevy::picking::backend::ray::RayId;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use raypick::wgpu29::wgpu;
use raypick::{Hit, Ray};

use super::session::{Phase, Question, Reply, Session};
use super::shaders::CompileThreads;
use super::slabs::{RenderMeshes, Slabs};
use crate::mirror::{Geometry, Mirror, Placement};

/// What the main world wants of one frame.
#[derive(Default)]
pub struct Orders {
    pub frame: u64,
    pub attributes: bool,
    pub placements: EntityHashMap<Option<Placement>>,
    pub questions: HashMap<RayId, Question>,
}

#[derive(Resource, Clone, Default)]
pub struct SharedWorker(Arc<(Mutex<Worker>, Condvar)>);

impl SharedWorker {
    pub fn lock(&self) -> MutexGuard<'_, Worker> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Says that the render thread has carried out its orders and configured its surfaces. From then until the next
    /// extraction, Bevy's buffers hold what the worker's scene says, and any thread may submit.
    pub fn settle(&self) {
        self.lock().is_settled = true;
        self.0.1.notify_all();
    }

    /// Waits for [`settle`](Self::settle). The timeout does not cover the lock itself.
    pub fn lock_when_settled(&self, timeout: Duration) -> Option<MutexGuard<'_, Worker>> {
        let (worker, wait) = self.0.1.wait_timeout_while(self.lock(), timeout, |worker| !worker.is_settled).ok()?;
        (!wait.timed_out()).then_some(worker)
    }
}

#[derive(Default)]
pub struct Worker {
    mirror: Mirror,
    orders: Option<Orders>,
    is_settled: bool,
    /// This and `slabs` are lost with a device.
    session: Option<Session>,
    slabs: Slabs,
    pub compiles: CompileThreads,
}

impl Worker {
    pub fn open_picker(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) -> raypick::Result<()> {
        (self.session, self.slabs) = (None, Slabs::default());
        self.mirror.slab_meshes().for_each(|asset| self.slabs.look_for(asset));
        self.compiles.start(self.session.insert(Session::new(device, queue)?).picker.compiler());
        Ok(())
    }

    pub fn has_picker(&self) -> bool {
        self.session.is_some()
    }

    pub fn is_failing(&self) -> bool {
        self.session.as_ref().is_some_and(Session::is_failing)
    }

    pub fn is_compiling(&self) -> bool {
        self.session.as_ref().is_some_and(Session::is_compiling)
    }

    /// Takes a frame's orders. True if replies are to come.
    pub fn order(&mut self, mut orders: Orders) -> bool {
        // Bevy extracts, but does not render, while it recovers from an error.
        for (entity, placement) in self.orders.take().into_iter().flat_map(|missed| missed.placements) {
            orders.placements.entry(entity).or_insert(placement);
        }
        let is_busy = self.session.as_ref().is_some_and(|session| {
            let is_new = |(&id, &question)| session.is_new(id, question, self.mirror.scene());
            session.has_picks_in_flight()
                || orders.questions.iter().any(|asked| !orders.placements.is_empty() || is_new(asked))
        });
        (self.orders, self.is_settled) = (Some(orders), false);
        is_busy
    }

    /// Carries out the orders. Bevy must have put this frame's meshes into its buffers.
    pub fn work(&mut self, meshes: &RenderMeshes) {
        let (Some(orders), Some(session)) = (self.orders.take(), &mut self.session) else { return };
        let mut has_new_meshes = false;
        for (entity, placement) in orders.placements {
            if let Some(Placement { geometry, .. }) = &placement
                && !self.mirror.uses(geometry)
            {
                has_new_meshes = true;
                if let Geometry::Slab(asset) = geometry {
                    self.slabs.look_for(*asset);
                }
            }
            self.mirror.place(entity, placement);
        }
        self.slabs.with_attributes = orders.attributes;
        has_new_meshes |= self.slabs.update(meshes, &mut self.mirror, &mut session.picker);
        session.ask(orders.frame, &orders.questions, &self.mirror);
        // On a touch screen nothing hovers, and the first tap would spend its timeout on the upload.
        if has_new_meshes && orders.questions.is_empty() && !session.is_failing() {
            session.warm_up(&self.mirror);
        }
    }

    pub fn take_replies(&mut self) -> Vec<(RayId, Reply)> {
        self.session.as_mut().map(Session::take_replies).unwrap_or_default()
    }

    /// As [`Session::pick_blocking`].
    pub fn pick_blocking(&mut self, ray: Ray, enter: impl Fn(Phase) -> bool) -> Option<Vec<Hit>> {
        self.session.as_mut()?.pick_blocking(ray, &self.mirror, enter)
    }
}
