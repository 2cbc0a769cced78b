//! The GPU picker on one device: which rays it is asked, and what becomes of their answers and errors.

use std::mem::{Discriminant, discriminant};
use std::time::Duration;

use bevy::picking::backend::ray::RayId;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use raypick::wgpu29::{GpuPicker, wgpu};
use raypick::{AllHits, Error, Filter, GpuOptions, Hit, Ray, Scene, Ticket};

use super::shaders;
use crate::mirror::Mirror;

/// With this many picks of one ray under way, the next waits, so that a slow GPU does not fall ever further behind.
const MOST_IN_FLIGHT: usize = 4;
/// A failed pick may have cost a whole upload, so the pause before its retry doubles, up to this many frames.
const LONGEST_PAUSE: u64 = 64;
/// A GPU that takes longer than this has hung.
const GPU_PATIENCE: Duration = Duration::from_secs(300);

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
    /// Empty if the pick failed, so that an older reply does not stand for ever.
    pub hits: Vec<Hit>,
}

/// Where a blocking pick spends its time.
#[derive(Clone, Copy)]
pub enum Phase {
    /// On the CPU, which may have a scene to upload.
    Encoding,
    /// Waiting for the GPU.
    Submitted,
}

/// The last question of a ray.
struct Asked {
    question: Question,
    frame: u64,
    /// The revision of the scene that it was put to.
    revision: u64,
    /// The frames until a retry, or 0 if the ray's last pick did not fail.
    pause: u64,
}

struct InFlight {
    id: RayId,
    frame: u64,
    ray: Ray,
    ticket: Ticket<AllHits>,
}

pub struct Session {
    pub picker: GpuPicker,
    device: wgpu::Device,
    queue: wgpu::Queue,
    asked: HashMap<RayId, Asked>,
    in_flight: Vec<InFlight>,
    replies: Vec<(RayId, Reply)>,
    is_failing: bool,
    logged: HashSet<Discriminant<Error>>,
}

impl Session {
    /// It asks nothing until someone has compiled its shaders.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> raypick::Result<Self> {
        let picker = GpuPicker::with_options(device, queue, GpuOptions::new().lazy_pipelines(true))?;
        Ok(Self {
            picker,
            device: device.clone(),
            queue: queue.clone(),
            asked: default(),
            in_flight: Vec::new(),
            replies: Vec::new(),
            is_failing: false,
            logged: default(),
        })
    }

    /// True from a failed pick until one succeeds and no ray is left failing.
    pub fn is_failing(&self) -> bool {
        self.is_failing
    }

    pub fn is_compiling(&self) -> bool {
        !self.picker.compiler().is_compiled(shaders::needed())
    }

    pub fn has_picks_in_flight(&self) -> bool {
        !self.in_flight.is_empty()
    }

    pub fn is_new(&self, id: RayId, question: Question, scene: &Scene) -> bool {
        self.asked.get(&id).is_none_or(|asked| asked.question != question || asked.revision != scene.revision())
    }

    /// Submits the questions that are due.
    pub fn ask(&mut self, frame: u64, questions: &HashMap<RayId, Question>, mirror: &Mirror) {
        let scene = mirror.scene();
        if self.is_compiling() {
            return;
        }
        self.asked.retain(|id, _| questions.contains_key(id));
        for (&id, &question) in questions {
            let in_flight = self.in_flight.iter().filter(|pick| pick.id == id).count();
            let (is_due, pause) = match self.asked.get(&id) {
                // Memory may have been freed elsewhere, so the same question of the same scene is retried too.
                Some(asked) if asked.pause > 0 => (in_flight == 0 && frame >= asked.frame + asked.pause, asked.pause),
                _ => (in_flight < MOST_IN_FLIGHT && self.is_new(id, question, scene), 0),
            };
            if is_due {
                self.asked.insert(id, Asked { question, frame, revision: scene.revision(), pause });
                match self.picker.request(mirror.entities_along(question.ray, Filter::new())) {
                    Ok(ticket) => self.in_flight.push(InFlight { id, frame, ray: question.ray, ticket }),
                    Err(error) => self.end(id, frame, question.ray, Err(error)),
                }
            }
        }
        if self.has_picks_in_flight()
            && let Err(error) = self.submit(scene)
        {
            // After a failed encode the requests would wait for ever.
            while let Some(InFlight { id, frame, ray, .. }) = self.in_flight.pop() {
                self.end(id, frame, ray, Err(error.clone()));
            }
        }
    }

    /// Submits a pick that nobody reads, to upload the scene.
    pub fn warm_up(&mut self, mirror: &Mirror) {
        if self.is_compiling() {
            return;
        }
        let ticket = Ray::new(Vec3::ZERO, Vec3::Z).and_then(|ray| self.picker.request(AllHits::new(ray)));
        if let Err(error) = ticket.and_then(|_kept_until_submitted| self.submit(mirror.scene())) {
            self.note_failure(&error);
        }
    }

    /// The replies that have come, oldest first.
    pub fn take_replies(&mut self) -> Vec<(RayId, Reply)> {
        if self.has_picks_in_flight() {
            self.picker.poll();
        }
        let mut ended = Vec::new();
        self.in_flight.retain_mut(|InFlight { id, frame, ray, ticket }| {
            let Some(result) = ticket.try_take() else { return true };
            ended.push((*id, *frame, *ray, result.map(|answer| answer.value.hits)));
            false
        });
        for (id, frame, ray, result) in ended {
            self.end(id, frame, ray, result);
        }
        std::mem::take(&mut self.replies)
    }

    /// Picks and waits for the GPU. `enter` hears of each phase, and abandons the pick by returning false.
    pub fn pick_blocking(&mut self, ray: Ray, mirror: &Mirror, enter: impl Fn(Phase) -> bool) -> Option<Vec<Hit>> {
        (!self.is_compiling()).then_some(())?;
        self.try_pick_blocking(ray, mirror, enter).unwrap_or_else(|error| {
            self.note_failure(&error);
            Some(Vec::new())
        })
    }

    fn try_pick_blocking(
        &mut self,
        ray: Ray,
        mirror: &Mirror,
        enter: impl Fn(Phase) -> bool,
    ) -> raypick::Result<Option<Vec<Hit>>> {
        let mut ticket = self.picker.request(mirror.entities_along(ray, Filter::new()))?;
        // A pick whose queues overflow takes further rounds.
        while enter(Phase::Encoding) {
            self.submit(mirror.scene())?;
            if !enter(Phase::Submitted) {
                break;
            }
            let waited = self.device.poll(wgpu::PollType::Wait { submission_index: None, timeout: Some(GPU_PATIENCE) });
            if let Some(result) = ticket.try_take() {
                return result.map(|answer| Some(answer.value.hits));
            }
            waited.map_err(|error| Error::GpuFault(error.to_string()))?;
            // Another thread may be running the readback's callback.
            std::thread::yield_now();
        }
        Ok(None)
    }

    fn submit(&mut self, scene: &Scene) -> raypick::Result<()> {
        if !self.picker.needs_encode(scene) {
            return Ok(());
        }
        // A submit of its own puts the picks ahead of the frame's drawing, so that they are ready by the next frame.
        let mut encoder =
            self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("bevy_raypick") });
        let encoded = self.picker.encode(scene, &mut encoder);
        self.queue.submit([encoder.finish()]);
        encoded
    }

    fn end(&mut self, id: RayId, frame: u64, ray: Ray, result: raypick::Result<Vec<Hit>>) {
        if let Some(asked) = self.asked.get_mut(&id) {
            asked.pause = if result.is_ok() { 0 } else { (2 * asked.pause).clamp(1, LONGEST_PAUSE) };
        }
        match &result {
            Ok(_) => self.is_failing = self.asked.values().any(|asked| asked.pause > 0),
            Err(error) => {
                self.note_failure(error);
                self.in_flight.retain(|pick| pick.id != id);
            }
        }
        self.replies.push((id, Reply { frame, ray, hits: result.unwrap_or_default() }));
    }

    fn note_failure(&mut self, error: &Error) {
        self.is_failing = true;
        if self.logged.insert(discriminant(error)) {
            warn!("a pick on the GPU failed, so only the meshes that the CPU can read are picked for now: {error}");
        }
    }
}
