//! The GPU picker with its scene, as the render thread drives it.

use bevy::ecs::entity::EntityHashMap;
use bevy::picking::backend::ray::RayId;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use raypick::wgpu29::{GpuPicker, wgpu};
use raypick::{AllHits, GpuOptions, Hit, Ray, Ticket};

use super::slabs::{RenderMeshes, Slabs};
use crate::mirror::{Geometry, Mirror, Placement, entities_along};

/// With this many picks of one ray under way, the next waits, so that a slow GPU does not fall ever further behind.
const MOST_IN_FLIGHT: usize = 4;

/// What the main world wants of one frame.
#[derive(Default)]
pub struct Orders {
    pub frame: u64,
    pub placements: EntityHashMap<Option<Placement>>,
    pub questions: HashMap<RayId, Question>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Question {
    pub ray: Ray,
    /// The frame in which the asker appeared: a new one has not heard the replies to an earlier one.
    pub since: u64,
}

pub struct Reply {
    /// The frame of the question.
    pub frame: u64,
    pub ray: Ray,
    pub hits: Vec<Hit>,
}

struct InFlight {
    id: RayId,
    frame: u64,
    ticket: Ticket<AllHits>,
}

/// All that is lost with a device.
struct Session {
    picker: GpuPicker,
    queue: wgpu::Queue,
    slabs: Slabs,
    /// The last question of each ray, and the revision of the scene that it was put to.
    asked: HashMap<RayId, (Question, u64)>,
    in_flight: Vec<InFlight>,
}

#[derive(Default)]
pub struct Worker {
    mirror: Mirror,
    orders: Option<Orders>,
    session: Option<Session>,
}

impl Worker {
    pub fn open_picker(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) -> raypick::Result<()> {
        self.session = None;
        // Many apps have nothing for the GPU to pick, and should not pay for its shaders.
        let picker = GpuPicker::with_options(device, queue, GpuOptions::new().lazy_pipelines(true))?;
        let mut slabs = Slabs::default();
        self.mirror.slab_meshes().for_each(|asset| slabs.look_for(asset));
        self.session = Some(Session { picker, queue: queue.clone(), slabs, asked: default(), in_flight: Vec::new() });
        Ok(())
    }

    pub fn has_picker(&self) -> bool {
        self.session.is_some()
    }

    pub fn has_orders(&self) -> bool {
        self.orders.is_some()
    }

    /// Takes a frame's orders. True if replies are to come.
    pub fn order(&mut self, mut orders: Orders) -> bool {
        // Bevy extracts, but does not render, while it recovers from an error.
        for (entity, placement) in self.orders.take().into_iter().flat_map(|missed| missed.placements) {
            orders.placements.entry(entity).or_insert(placement);
        }
        let is_busy = self.session.as_ref().is_some_and(|session| {
            let revision = self.mirror.scene().revision();
            let mut questions = orders.questions.iter();
            !session.in_flight.is_empty()
                || questions
                    .any(|(id, &question)| !orders.placements.is_empty() || session.is_new(id, question, revision))
        });
        self.orders = Some(orders);
        is_busy
    }

    /// Carries out the orders. Bevy must have put this frame's meshes into its buffers.
    pub fn work(&mut self, meshes: &RenderMeshes, device: &wgpu::Device) {
        let (Some(orders), Some(session)) = (self.orders.take(), &mut self.session) else { return };
        for (entity, placement) in orders.placements {
            if let Some(Placement { geometry: Geometry::Slab(asset), .. }) = placement
                && !self.mirror.uses_slab_of(asset)
            {
                session.slabs.look_for(asset);
            }
            self.mirror.place(entity, placement);
        }
        session.slabs.update(meshes, &mut self.mirror, &mut session.picker);
        if let Err(error) = session.submit(orders.frame, &orders.questions, self.mirror.scene(), device) {
            warn_once!("a pick on the GPU failed: {error}");
        }
    }

    pub fn take_replies(&mut self) -> Vec<(RayId, Reply)> {
        let Some(session) = self.session.as_mut().filter(|session| !session.in_flight.is_empty()) else {
            return Vec::new();
        };
        session.picker.poll();
        let mut replies = Vec::new();
        session.in_flight.retain_mut(|InFlight { id, frame, ticket }| {
            match ticket.try_take() {
                None => return true,
                Some(Ok(answer)) => {
                    replies.push((*id, Reply { frame: *frame, ray: answer.query.ray(), hits: answer.value.hits }))
                }
                Some(Err(error)) => warn_once!("a pick on the GPU failed: {error}"),
            }
            false
        });
        replies
    }

    #[cfg(not(target_family = "wasm"))]
    pub fn pick_blocking(&mut self, ray: Ray) -> Option<Vec<Hit>> {
        let answer = self.session.as_mut()?.picker.pick_blocking(self.mirror.scene(), entities_along(ray));
        answer.inspect_err(|error| warn_once!("a pick on the GPU failed: {error}")).ok().map(|answer| answer.value.hits)
    }

    #[cfg(target_family = "wasm")]
    pub fn pick_blocking(&mut self, _: Ray) -> Option<Vec<Hit>> {
        None
    }
}

impl Session {
    fn is_new(&self, id: &RayId, question: Question, revision: u64) -> bool {
        self.asked.get(id) != Some(&(question, revision))
    }

    fn submit(
        &mut self,
        frame: u64,
        questions: &HashMap<RayId, Question>,
        scene: &raypick::Scene,
        device: &wgpu::Device,
    ) -> raypick::Result<()> {
        self.asked.retain(|id, _| questions.contains_key(id));
        for (&id, &question) in questions {
            let has_room = self.in_flight.iter().filter(|pick| pick.id == id).count() < MOST_IN_FLIGHT;
            if has_room && self.is_new(&id, question, scene.revision()) {
                self.in_flight.push(InFlight { id, frame, ticket: self.picker.request(entities_along(question.ray))? });
                self.asked.insert(id, (question, scene.revision()));
            }
        }
        if self.in_flight.is_empty() || !self.picker.needs_encode(scene) {
            return Ok(());
        }
        // A submit of its own puts the picks ahead of the frame's drawing, so that they are ready by the next frame.
        let mut encoder =
            device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("bevy_raypick") });
        let encoded = self.picker.encode(scene, &mut encoder);
        self.queue.submit([encoder.finish()]);
        encoded
    }
}
