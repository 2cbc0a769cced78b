//! Collects the probes of one encode, within its budgets, and writes what all kinds of probe share.

use glam::DVec3;

use crate::gpu::encode::Commands;
use crate::gpu::mirror::{Mirror, Unposed};
use crate::gpu::shader::Variant;
use crate::gpu::shader::constants::{
    AMONG_ORDERED, ANY_HIT, CPU_JUDGES_EACH, CULL_BACK_FACES, ENDLESS, HEEDS_MASKS, IN_PART, MOST_PROBES, ProbeKind,
    WHOLLY, flags_of,
};
use crate::gpu::shader::records::{Origin, Probe, Section, Shard, cell_origin, layer_words, split};
use crate::math::{FARTHEST, ROUNDING_64, Ray, plane_at};
use crate::query::Filter;
use crate::scene::Snapshot;
use crate::stats::Stats;

/// A selection can touch every object, so one encode takes only a few.
const MOST_REGIONS: u32 = 4;

/// What one encode may take on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub probes: usize,
    /// The rays of batches.
    pub rays: usize,
    /// The flat strategy has no walk, so each ray of a batch needs a probe.
    pub is_flat: bool,
}

/// What the passes need to know of an encode's probes.
#[derive(Debug, Default)]
pub(crate) struct ProbeList {
    pub probes: Vec<Probe>,
    /// Each batch's probe, and its number of rays.
    pub batches: Vec<(u32, u32)>,
    pub regions: u32,
    /// The probes that must go with another, and so count against no budget.
    pub companions: u32,
    /// A bit for each [`ProbeKind`] among them.
    pub kinds: u32,
    /// The least variant of the shaders that serves them all.
    pub variant: Variant,
}

pub(crate) struct ProbeWriter<'a> {
    pub list: ProbeList,
    /// Each probe says which posed objects it may touch.
    pub unposed: Unposed<'a>,
    /// That of the request which is writing.
    pub shard: Shard,
    /// The boxes and primitives that the CPU tested to write the probes.
    pub stats: Stats,
    /// The cells of the covers that were drawn for them.
    pub cover_cells: usize,
    pub(super) budget: Budget,
    pub(super) commands: &'a mut Commands,
    pub(super) mirror: &'a Mirror,
    pub(super) scene: &'a Snapshot,
    /// The centre and half extents of the objects, as far as the CPU knows them.
    extent: (DVec3, DVec3),
}

impl<'a> ProbeWriter<'a> {
    pub fn new(commands: &'a mut Commands, scene: &'a Snapshot, mirror: &'a Mirror, mut budget: Budget) -> Self {
        let words = commands.limits.page_words as usize;
        budget.probes = budget.probes.min(MOST_PROBES as usize).min(words / 256).max(1);
        budget.rays = budget.rays.min(words / 64).max(1);
        Self {
            list: ProbeList::default(),
            unposed: mirror.unposed(scene),
            shard: Shard::default(),
            stats: Stats::default(),
            cover_cells: 0,
            budget,
            commands,
            mirror,
            scene,
            extent: mirror.extent(),
        }
    }

    pub fn has_room(&self) -> bool {
        let upload_is_full = self.commands.upload.len() > self.commands.limits.page_words as usize / 2;
        self.probes_left() > 0 && (self.list.probes.is_empty() || !upload_is_full)
    }

    pub(super) fn probes_left(&self) -> usize {
        (self.budget.probes + self.list.companions as usize).min(MOST_PROBES as usize) - self.list.probes.len()
    }

    /// Makes room for so many probes beside the one, if it can.
    pub(super) fn allow_companions(&mut self, count: usize) -> bool {
        let has_room = self.list.probes.len() + count < MOST_PROBES as usize;
        self.list.companions += if has_room { count as u32 } else { 0 };
        has_room
    }

    /// Where the notes of one more region start, if there is room for them.
    pub(super) fn take_notes(&mut self) -> Option<u32> {
        (self.list.regions < MOST_REGIONS).then(|| {
            self.list.regions += 1;
            (self.list.regions - 1) * self.mirror.note_words()
        })
    }

    /// The diagonal of the objects' box, as far as the CPU knows them.
    pub(super) fn scene_size(&self) -> f64 {
        2.0 * self.extent.1.length()
    }

    pub(super) fn push(&mut self, kind: ProbeKind, variant: Variant, probe: Probe) {
        self.list.kinds |= 1 << kind as u32;
        self.list.variant = self.list.variant.max(variant);
        self.list.probes.push(Probe { kind: kind as u32, shard: self.shard, ..probe });
    }

    /// Moves a probe's origin along a ray until it comes near the objects, so that a distant eye costs no precision.
    /// Also returns how far that is.
    #[inline]
    pub(super) fn advance(&self, ray: &Ray) -> (Origin, f64) {
        let (centre, half) = self.extent;
        let ahead = ray.direction.dot(centre - ray.origin) - ray.direction.abs().dot(half);
        let start = if ahead > 0.0 { ahead.min(FARTHEST) } else { 0.0 };
        (origin_at(ray.origin + ray.direction * start, ray.origin.abs().element_sum() + start), start)
    }

    /// A probe that has only its filter and its flags.
    pub(super) fn filtered(&mut self, filter: &Filter, flags: u32) -> Probe {
        let anchor = cell_origin(self.mirror.anchor);
        let sections = filter.sections().iter().map(|section| {
            let plane = section.plane.truncate().as_vec3().extend(to_finite(plane_at(section.plane, anchor)));
            Section { plane: plane.to_array(), layers: layer_words(section.layers) }
        });
        let live = filter.ignored().iter().filter(|target| self.scene.object(target.object()).is_ok());
        let ignored = live
            .map(|&target| target.object().slot << 2 | if target == target.object().into() { WHOLLY } else { IN_PART });
        let (sections, mut ignored): (Vec<_>, Vec<_>) = (sections.collect(), ignored.collect());
        // A whole object sorts before its instances and parts.
        ignored.dedup_by_key(|entry| *entry >> 2);
        let own_flags = [
            (filter.cull_back_faces, CULL_BACK_FACES),
            (filter.heeds_masks, HEEDS_MASKS),
            (filter.predicate.is_some(), CPU_JUDGES_EACH),
            (self.scene.ordered > 0 && flags & ANY_HIT == 0, AMONG_ORDERED),
        ];
        Probe {
            flags: flags | flags_of(own_flags),
            layers: layer_words(filter.layers),
            sections: self.commands.push(&sections),
            section_count: sections.len() as u32,
            ignored: self.commands.push(&ignored),
            ignored_count: ignored.len() as u32,
            ..Probe::default()
        }
    }
}

/// `size` is that of the terms which the position was summed from.
#[inline]
pub(super) fn origin_at(position: DVec3, size: f64) -> Origin {
    let (cell, offset) = split(position);
    // The rounding of that sum and the tolerances of the exact rules total under 3 `ROUNDING_64`, so 4 leaves a margin.
    Origin { cell, offset, slack: (4.0 * ROUNDING_64 * size) as f32 }
}

/// A distance for a shader, which must not meet an infinity. Whatever it is compared with is far under `ENDLESS`.
#[inline]
pub(super) fn to_finite(distance: f64) -> f32 {
    (distance as f32).clamp(-ENDLESS, ENDLESS)
}
