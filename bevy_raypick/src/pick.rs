//! Casts each pointer's rays, merges what the CPU finds now with what the GPU last found, and reports the hits.

use std::time::Duration;

use bevy::ecs::system::NonSendMarker;
use bevy::picking::backend::PointerHits;
use bevy::picking::backend::ray::{RayId, RayMap};
use bevy::picking::pointer::{PointerAction, PointerInput};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use raypick::{CpuPicker, Filter, Hit, Layers, Ray};

use crate::eligible::{Candidate, View, takes_part};
use crate::follow::{ALWAYS, Followed};
use crate::gpu::{Link, Question, Reply};
use crate::hits::{hit_data, narrow};
use crate::settings::RaypickSettings;
use crate::thin;

/// What is known of one pointer in one camera.
pub struct Track {
    /// Replies to rays older than this frame were meant for another finger.
    since: u64,
    reply: Option<Reply>,
    /// The last frame's hits, each with the frame of the ray that found it.
    hits: Vec<(u64, Hit)>,
}

impl Track {
    fn new(since: u64) -> Self {
        Self { since, reply: None, hits: Vec::new() }
    }

    fn accept(&mut self, reply: Reply) {
        if reply.frame >= self.reply.as_ref().map_or(self.since, |newest| newest.frame) {
            self.reply = Some(reply);
        }
    }

    /// Asks the GPU along the ray. Given time to wait, it also makes the reply that of this very frame.
    fn consult_gpu(&mut self, id: RayId, ray: Ray, timeout: Option<Duration>, link: &mut Link) {
        if link.is_empty() {
            self.reply = None;
            return;
        }
        link.ask(id, Question { ray, since: self.since });
        if link.is_compiling() {
            // The lost device's last reply would stand until the new one can answer.
            self.reply = None;
            return;
        }
        let Some(timeout) = timeout else { return };
        match &mut self.reply {
            Some(reply) if link.is_current(reply, ray) => reply.frame = link.frame(),
            _ => self.reply = link.pick_now(ray, timeout).or(self.reply.take()),
        }
    }

    /// Keeps the newest hit of each entity, nearest first.
    ///
    /// An entity that has passed from the CPU to the GPU keeps its hit until the GPU has caught up, or it would seem
    /// to leave the pointer for a few frames. A silent GPU may never catch up.
    fn merge(&mut self, from_cpu: Vec<Hit>, link: &Link) {
        let replied = self.reply.as_ref().map(|reply| reply.frame);
        self.hits.retain(|&(frame, _)| Some(frame) > replied && !link.is_silent());
        self.hits.extend(self.reply.iter().flat_map(|reply| reply.hits.iter().map(|&hit| (reply.frame, hit))));
        self.hits.retain(|(_, hit)| link.holds(Entity::from_bits(hit.tag)));
        self.hits.extend(from_cpu.into_iter().map(|hit| (link.frame(), hit)));
        self.hits.sort_by_key(|&(frame, hit)| (hit.tag, std::cmp::Reverse(frame)));
        self.hits.dedup_by_key(|(_, hit)| hit.tag);
        self.hits.sort_by(|(_, a), (_, b)| a.distance.total_cmp(&b.distance));
    }
}

#[expect(clippy::too_many_arguments, reason = "a system")]
pub fn pick(
    mut tracks: Local<HashMap<RayId, Track>>,
    mut picker: Local<CpuPicker>,
    mut link: ResMut<Link>,
    mut inputs: MessageReader<PointerInput>,
    mut output: MessageWriter<PointerHits>,
    followed: Res<Followed>,
    rays: Res<RayMap>,
    settings: Res<RaypickSettings>,
    views: Query<View>,
    candidates: Query<Candidate>,
    // A press may wait for the render thread's systems, so this one must not take a pool thread from them.
    _: NonSendMarker,
) {
    let presses = inputs.read().filter(|input| matches!(input.action, PointerAction::Press(_)));
    let pressed: Vec<_> = presses.map(|input| input.pointer_id).collect();
    tracks.retain(|id, _| rays.map.contains_key(id) && !(id.pointer.is_touch() && pressed.contains(&id.pointer)));
    for (id, reply) in link.take_replies() {
        if let Some(track) = tracks.get_mut(&id) {
            track.accept(reply);
        }
    }

    for (&id, ray) in rays.iter() {
        let view = views.get(id.camera).ok().filter(|view| view.picks(&settings));
        let Some((view, ray)) = view.zip(Ray::new(ray.origin, *ray.direction).ok()) else {
            tracks.remove(&id);
            continue;
        };
        let is_pressed = pressed.contains(&id.pointer);
        let track = tracks.entry(id).or_insert_with(|| Track::new(link.frame()));
        track.consult_gpu(id, ray, is_pressed.then_some(settings.press_timeout), &mut link);

        let filter = Filter::new().layers(if is_pressed || link.is_silent() { Layers::ALL } else { ALWAYS });
        let answer = picker.pick(followed.cpu.scene(), followed.cpu.entities_along(ray, filter));
        let answer = answer.inspect_err(|error| warn_once!("a pick on the CPU failed: {error}"));
        track.merge(answer.map(|answer| answer.value.hits).unwrap_or_default(), &link);

        // Whether a hit counts and, if so, whether it blocks those behind it.
        let blocks = |hit: &Hit| {
            let candidate = candidates.get(Entity::from_bits(hit.tag)).ok()?;
            let counts = takes_part(candidate.pickable, &settings)
                && candidate.is(settings.visibility)
                && view.draws(&candidate, narrow(hit.position));
            counts.then(|| candidate.pickable.is_none_or(|pickable| pickable.should_block_lower))
        };
        let mut hits = up_to_first_block(track.hits.iter().map(|&(_, hit)| hit), blocks);
        if let Some((pixels, lens)) = settings.line_tolerance.and_then(|pixels| Some((pixels, view.lens().ok()?))) {
            let surface = hits.last().filter(|&last| blocks(last) == Some(true)).map(|last| last.distance);
            let near = thin::near((&mut picker, followed.cpu.scene()), (lens, ray, pixels), surface);
            hits.extend(up_to_first_block(near, blocks));
            hits.sort_by(|a, b| a.distance.total_cmp(&b.distance));
            hits = up_to_first_block(hits, blocks);
        }
        if !hits.is_empty() {
            let picks = hits.iter().map(|hit| (Entity::from_bits(hit.tag), hit_data(id.camera, hit))).collect();
            output.write(PointerHits::new(id.pointer, picks, view.camera.order as f32));
        }
    }
}

fn up_to_first_block(hits: impl IntoIterator<Item = Hit>, blocks: impl Fn(&Hit) -> Option<bool>) -> Vec<Hit> {
    let mut kept = Vec::new();
    for (hit, blocks) in hits.into_iter().filter_map(|hit| Some((hit, blocks(&hit)?))) {
        kept.push(hit);
        if blocks {
            break;
        }
    }
    kept
}
