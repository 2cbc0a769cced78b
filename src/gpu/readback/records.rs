//! Reads an encode's records against the scene that it was made for, never against today's.

use std::ops::Range;

use glam::{Mat3, Vec3};

use crate::gpu::shader::constants::{NONE, RECORD_FLAG_BITS, SPILLS, TOUCHES, WITH_CORNERS, WITH_TRANSFORM};
use crate::gpu::shader::records::Record;
use crate::math::Transform;
use crate::rules::{Candidate, Evidence, Placed};
use crate::scene::{Carried, Quad, Snapshot};

const CARRIED_WORDS: usize = size_of::<Carried>() / 4;

/// A record, in a form that sorts by probe, ray, instance and position.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    probe_and_ray: u64,
    slot: u32,
    instance: u32,
    position: u32,
    pub flags: u32,
    /// Where its corners, its transform and what it carries stand in `Records::payloads`, if it has them.
    payload: u32,
}

impl Entry {
    fn probe(&self) -> usize {
        (self.probe_and_ray >> 32) as usize
    }

    pub fn ray(&self) -> usize {
        self.probe_and_ray as u32 as usize
    }

    pub fn instance(&self) -> (u32, u32) {
        (self.slot, self.instance)
    }
}

/// Some of an encode's records. Unless they are many, all of them.
#[derive(Debug)]
pub(crate) struct Records {
    scene: Snapshot,
    /// Sorted, so that nothing depends on the order in which threads ran.
    pub entries: Vec<Entry>,
    payloads: Vec<f32>,
    /// The probe that all the entries are of, if there is one. It saves a search in each of a long answer's many runs.
    only_probe: Option<usize>,
}

impl Records {
    /// Decodes the whole records that some words start with, and returns the number of words that they take.
    pub fn decode(scene: Snapshot, all: &[u32]) -> (Self, usize) {
        let (mut words, mut payloads) = (all, Vec::new());
        let mut entries = Vec::with_capacity(words.len() / Record::WORDS as usize);
        while let Some((head, rest)) = words.split_at_checked(Record::WORDS as usize) {
            let Record { probe, flags, ray, slot, instance, position } = bytemuck::cast_slice(head)[0];
            let Some((payload, rest)) = rest.split_at_checked(Record::payload_words(flags) as usize) else { break };
            let probe_and_ray = u64::from(probe) << 32 | u64::from(ray);
            entries.push(Entry { probe_and_ray, slot, instance, position, flags, payload: payloads.len() as u32 });
            payloads.extend_from_slice(bytemuck::cast_slice(payload));
            if flags >> RECORD_FLAG_BITS > 0 {
                payloads
                    .resize(payloads.len() + CARRIED_WORDS.saturating_sub((flags >> RECORD_FLAG_BITS) as usize), 0.0);
            }
            words = rest;
        }
        entries.sort_by_key(|entry| (entry.probe_and_ray, entry.slot, entry.instance, entry.position));
        let [first, last] = [entries.first(), entries.last()].map(|entry| entry.map(Entry::probe));
        (Self { scene, entries, payloads, only_probe: first.filter(|_| first == last) }, all.len() - words.len())
    }

    /// Evidence that these objects touch a region, which the CPU found by itself.
    pub fn touching(scene: Snapshot, mut slots: Vec<u32>) -> Self {
        slots.sort_unstable();
        let entry = |slot| Entry { probe_and_ray: 0, slot, instance: NONE, position: 0, flags: TOUCHES, payload: 0 };
        Self { scene, entries: slots.into_iter().map(entry).collect(), payloads: Vec::new(), only_probe: Some(0) }
    }

    /// Where a probe's entries stand.
    pub fn of_probe(&self, probe: usize) -> Range<usize> {
        if let Some(only) = self.only_probe {
            return 0..if only == probe { self.entries.len() } else { 0 };
        }
        let first_of = |probe: usize| self.entries.partition_point(|entry| entry.probe() < probe);
        first_of(probe)..first_of(probe + 1)
    }

    #[inline]
    pub fn placed(&self, entry: &Entry) -> Option<Placed<'_>> {
        let mut placed = Placed::at(&self.scene, entry.slot)?;
        placed.instance = (entry.instance != NONE).then_some(entry.instance);
        if entry.flags & WITH_TRANSFORM != 0 {
            let payload =
                &self.payloads[entry.payload as usize + Record::payload_words(entry.flags & WITH_CORNERS) as usize..];
            let translation = placed.transform.translation + Vec3::from_slice(&payload[9..]).as_dvec3();
            placed.transform = Transform::from_parts(Mat3::from_cols_slice(payload), translation).ok()?;
        }
        Some(placed)
    }

    /// `None` for a primitive that is skipped, which the GPU cannot always tell.
    #[inline]
    pub fn candidate(&self, entry: &Entry) -> Option<Candidate<'_>> {
        let (placed, position) = (self.placed(entry)?, entry.position as usize);
        let mesh = Some(&placed.mesh.mesh).filter(|mesh| position < mesh.end())?;
        let shape = mesh.owned().map(|mesh| &mesh.shape);
        let corners = if entry.flags & WITH_CORNERS == 0 {
            shape?.corners(position)?
        } else {
            let corners = [0, 3, 6].map(|at| Vec3::from_slice(&self.payloads[entry.payload as usize + at..]));
            mesh.kind.is_sound(corners).then_some(corners)?
        };
        let carried = (entry.flags >> RECORD_FLAG_BITS > 0).then(|| {
            let at = entry.payload + Record::payload_words(entry.flags & (WITH_CORNERS | WITH_TRANSFORM));
            // Without marks it carries no quad, and the words before stand in for one that is never read.
            let at = at as usize - mesh.has_sprites().map_or(size_of::<Quad>() / 4, |_| 0);
            &bytemuck::cast_slice(&self.payloads[at..][..CARRIED_WORDS])[0]
        });
        let primitive = shape.map_or(entry.position, |shape| shape.primitive(position));
        Some(Candidate { placed, primitive, corners, carried })
    }

    /// What a record says of a region, if it is such a record, and of which primitive.
    #[inline]
    pub fn evidence(entry: &Entry, placed: &Placed<'_>) -> Option<(Evidence, u32)> {
        let (facts, mesh) = (entry.flags & (TOUCHES | SPILLS), &placed.mesh.mesh);
        let position = Some(entry.position as usize).filter(|&position| facts != 0 && position < mesh.end())?;
        Some((Evidence(facts as u8), mesh.owned().map_or(entry.position, |mesh| mesh.shape.primitive(position))))
    }
}
