//! Reads an encode's records against the scene that it was made for, never against today's.

use std::ops::Range;
use std::sync::Arc;

use glam::{Mat3, Vec3};

use super::header::{Results, RetryCause};
use crate::gpu::shader::constants::{COUNT_SHIFT, NONE, SPILLS, TOUCHES, WITH_CORNERS, WITH_TRANSFORM};
use crate::gpu::shader::records::Record;
use crate::math::Transform;
use crate::rules::{Candidate, Evidence, Placed, Reach};
use crate::scene::Snapshot;

/// A record, in a form that sorts by probe, ray, instance and position.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    probe_and_ray: u64,
    slot: u32,
    instance: u32,
    position: u32,
    pub flags: u32,
    /// Where its corners and its transform stand in `Readback::payloads`, if it has them.
    payload: u32,
}

impl Entry {
    pub fn ray(&self) -> usize {
        self.probe_and_ray as u32 as usize
    }

    pub fn instance(&self) -> (u32, u32) {
        (self.slot, self.instance)
    }
}

#[derive(Debug)]
pub(crate) struct Readback {
    scene: Snapshot,
    /// Sorted, so that nothing depends on the order in which threads ran.
    pub entries: Vec<Entry>,
    payloads: Vec<f32>,
    reaches: Vec<Reach>,
}

impl Readback {
    pub fn new(scene: Snapshot, results: &Results<'_>) -> Result<Arc<Self>, RetryCause> {
        let mut words = results.records();
        let (mut entries, mut payloads) = (Vec::with_capacity(words.len() / Record::WORDS as usize), Vec::new());
        while let Some((head, rest)) = words.split_at_checked(Record::WORDS as usize) {
            let Record { probe, flags, ray, slot, instance, position } = bytemuck::cast_slice(head)[0];
            let Some((payload, rest)) = rest.split_at_checked(Record::payload_words(flags) as usize) else { break };
            let probe_and_ray = u64::from(probe) << 32 | u64::from(ray);
            entries.push(Entry { probe_and_ray, slot, instance, position, flags, payload: payloads.len() as u32 });
            payloads.extend_from_slice(bytemuck::cast_slice(payload));
            words = rest;
        }
        entries.sort_by_key(|entry| (entry.probe_and_ray, entry.slot, entry.instance, entry.position));
        let readback = Arc::new(Self { scene, entries, payloads, reaches: results.reaches().collect() });
        // The object that the reduction elected must be among the records, or the driver has lost one.
        let is_present = |(probe, slot)| readback.reply(probe).entries().iter().any(|entry| entry.slot == slot);
        if results.winners().all(is_present) { Ok(readback) } else { Err(RetryCause::WinnerMissing) }
    }

    pub fn reply<'a>(self: &'a Arc<Self>, probe: usize) -> Reply<'a> {
        let first_of = |probe: usize| self.entries.partition_point(|entry| entry.probe_and_ray >> 32 < probe as u64);
        Reply { readback: self, range: first_of(probe)..first_of(probe + 1), reach: self.reaches[probe] }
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
        Some(Candidate { placed, primitive: shape.map_or(entry.position, |shape| shape.primitive(position)), corners })
    }

    /// What a record says of a range of tree positions, if it is such a record.
    pub fn evidence(&self, entry: &Entry) -> Option<(Evidence, Range<usize>)> {
        let (facts, first) = (entry.flags & (TOUCHES | SPILLS), entry.position as usize);
        (facts != 0).then(|| (Evidence(facts as u8), first..first + (entry.flags >> COUNT_SHIFT) as usize))
    }
}

/// What came back for one probe.
#[derive(Debug)]
pub(crate) struct Reply<'a> {
    pub readback: &'a Arc<Readback>,
    pub range: Range<usize>,
    /// For a cone.
    pub reach: Reach,
}

impl<'a> Reply<'a> {
    pub fn entries(&self) -> &'a [Entry] {
        &self.readback.entries[self.range.clone()]
    }

    pub fn candidates(&self) -> impl Iterator<Item = Candidate<'a>> + use<'a> {
        let readback: &'a Readback = self.readback;
        self.entries().iter().filter_map(|entry| readback.candidate(entry))
    }
}
