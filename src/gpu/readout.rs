//! Reads an encode's records against the scene that it was made for, never against today's.

use std::ops::Range;
use std::sync::Arc;

use glam::{Mat3, Vec3};

use super::layout::{NONE, Record, SPAN_SHIFT, SPILLS, TOUCHES, WITH_CORNERS, WITH_TRANSFORM};
use crate::math::Transform;
use crate::rules::{Candidate, Evidence, Placed, Reach};
use crate::scene::Snapshot;

/// A record, in a form that sorts by probe, ray, instance and position.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    probe_and_ray: u64,
    pub slot: u32,
    instance: u32,
    position: u32,
    pub flags: u32,
    /// Where its corners and its transform stand in `Readout::echoes`, if it has them.
    echo: u32,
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
pub(crate) struct Readout {
    scene: Snapshot,
    /// Sorted, so that nothing depends on the order in which threads ran.
    pub entries: Vec<Entry>,
    echoes: Vec<f32>,
}

impl Readout {
    pub fn new(scene: Snapshot, mut words: &[u32]) -> Self {
        let (mut entries, mut echoes) = (Vec::with_capacity(words.len() / Record::WORDS as usize), Vec::new());
        while let Some((head, rest)) = words.split_at_checked(Record::WORDS as usize) {
            let Record { probe, flags, ray, slot, instance, position } = bytemuck::cast_slice(head)[0];
            let Some((echo, rest)) = rest.split_at_checked(echo_words(flags)) else { break };
            let probe_and_ray = u64::from(probe) << 32 | u64::from(ray);
            entries.push(Entry { probe_and_ray, slot, instance, position, flags, echo: echoes.len() as u32 });
            echoes.extend_from_slice(bytemuck::cast_slice(echo));
            words = rest;
        }
        entries.sort_by_key(|entry| (entry.probe_and_ray, entry.slot, entry.instance, entry.position));
        Self { scene, entries, echoes }
    }

    /// The range of `entries` that answers a probe.
    pub fn range_of(&self, probe: usize) -> Range<usize> {
        let first_of = |probe: usize| self.entries.partition_point(|entry| entry.probe_and_ray >> 32 < probe as u64);
        first_of(probe)..first_of(probe + 1)
    }

    #[inline]
    pub fn placed(&self, entry: &Entry) -> Option<Placed<'_>> {
        let mut placed = Placed::at(&self.scene, entry.slot)?;
        placed.instance = (entry.instance != NONE).then_some(entry.instance);
        if entry.flags & WITH_TRANSFORM != 0 {
            let echo = &self.echoes[entry.echo as usize + echo_words(entry.flags & WITH_CORNERS)..];
            let translation = placed.transform.translation + Vec3::from_slice(&echo[9..]).as_dvec3();
            placed.transform = Transform::from_parts(Mat3::from_cols_slice(echo), translation).ok()?;
        }
        Some(placed)
    }

    /// `None` for a primitive that is skipped, which the GPU cannot always tell.
    #[inline]
    pub fn candidate(&self, entry: &Entry) -> Option<Candidate<'_>> {
        let (placed, position) = (self.placed(entry)?, entry.position as usize);
        let mesh = Some(&placed.mesh.mesh).filter(|mesh| entry.position < mesh.count)?;
        let shape = mesh.owned().map(|mesh| &mesh.shape);
        let corners = if entry.flags & WITH_CORNERS == 0 {
            shape?.corners(position)?
        } else {
            let corners = [0, 3, 6].map(|at| Vec3::from_slice(&self.echoes[entry.echo as usize + at..]));
            mesh.kind.is_sound(corners).then_some(corners)?
        };
        Some(Candidate { placed, primitive: shape.map_or(entry.position, |shape| shape.primitive(position)), corners })
    }

    /// What a record says of a range of tree positions, if it is such a record.
    pub fn evidence(&self, entry: &Entry) -> Option<(Evidence, Range<usize>)> {
        let (facts, first) = (entry.flags & (TOUCHES | SPILLS), entry.position as usize);
        (facts != 0).then(|| (Evidence(facts as u8), first..first + (1 << (3 * (entry.flags >> SPAN_SHIFT & 7)))))
    }
}

fn echo_words(flags: u32) -> usize {
    9 * usize::from(flags & WITH_CORNERS != 0) + 12 * usize::from(flags & WITH_TRANSFORM != 0)
}

/// What came back for one probe.
#[derive(Debug)]
pub(crate) struct Reply<'a> {
    pub readout: &'a Arc<Readout>,
    pub range: Range<usize>,
    /// For a cone.
    pub reach: Reach,
}

impl<'a> Reply<'a> {
    pub fn entries(&self) -> &'a [Entry] {
        &self.readout.entries[self.range.clone()]
    }

    pub fn candidates(&self) -> impl Iterator<Item = Candidate<'a>> + use<'a> {
        let readout: &'a Readout = self.readout;
        self.entries().iter().filter_map(|entry| readout.candidate(entry))
    }
}
