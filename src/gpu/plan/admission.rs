//! Chooses the requests of an encode, and the sizes of its queues.
//!
//! Requests go oldest first, each that the budgets allow. The queues get what these requests are known to need, and twice
//! what like ones lately used, as far as one storage binding has room. If even their needs do not fit, the requests are
//! put back to go one at a time, then in smaller shares of rays, and then in shards of the scene.

use std::collections::{BTreeSet, VecDeque};

use crate::error::{Error, Result};
use crate::gpu::encode::{CANDIDATE_QUEUE, Commands, FixedSizes, QueueSizes, Track, WorkLayout};
use crate::gpu::mirror::Mirror;
use crate::gpu::queries::{Budget, ProbeList, ProbeWriter};
use crate::gpu::requests::{Admitted, Ended, Request};
use crate::scene::Snapshot;
use crate::stats::Stats;

/// The requests that an encode can choose from, and where those that it gives up go.
#[derive(Default)]
pub(super) struct Backlog {
    pub waiting: VecDeque<Box<dyn Request>>,
    pub ended: Vec<Ended>,
}

/// The requests of one encode, with their probes written.
pub(super) struct Admission {
    pub requests: Vec<Admitted>,
    pub probes: ProbeList,
    /// The objects to pose for them.
    pub touched: BTreeSet<u32>,
    pub layout: WorkLayout,
    pub stats: Stats,
    pub cover_cells: usize,
}

impl Backlog {
    /// `recent` gives what the queues lately held, for a mix of probe kinds.
    pub fn admit(
        &mut self,
        track: Track,
        scene: &Snapshot,
        mirror: &Mirror,
        commands: &mut Commands,
        budget: Budget,
        recent: impl Fn(u32) -> QueueSizes,
    ) -> Result<Admission> {
        let edit_words = commands.upload.len();
        loop {
            commands.upload.truncate(edit_words);
            let alone = self
                .waiting
                .iter_mut()
                .find(|request| request.track() == track)
                .and_then(|request| request.retry().alone);
            let divisor = alone.unwrap_or(1);
            let budget = Budget { probes: budget.probes / divisor, rays: budget.rays / divisor, ..budget };
            let mut writer = ProbeWriter::new(commands, scene, mirror, budget);
            let mut requests = self.take_fitting(track, &mut writer, alone.is_some());

            let ProbeWriter { list: probes, unposed, stats, cover_cells, .. } = writer;
            let touched = unposed.touched();
            let fixed = FixedSizes {
                probes: probes.probes.len() as u32,
                note_words: probes.regions * mirror.note_words(),
                rays: probes.batches.iter().map(|batch| batch.1).sum(),
                record_words: mirror.record_words(),
            };
            let needs = requests.iter_mut().fold(QueueSizes::default(), |all, (one, _)| all.max(one.retry().needs));
            let mut hoped = recent(probes.kinds).max(needs).scaled(2.0);
            if track.is_quick() {
                // One that needs more overflows, and moves to the bulk track.
                hoped.0[CANDIDATE_QUEUE] = hoped.0[CANDIDATE_QUEUE].min(QueueSizes::QUICK_CANDIDATES * fixed.probes);
            }
            let hoped = hoped.max(QueueSizes::usual(fixed));
            if let Some(layout) = WorkLayout::new(fixed, needs, hoped, commands.limits.page_words) {
                return Ok(Admission { requests, probes, touched, layout, stats, cover_cells });
            }

            let too_large = || Error::TooLarge("a query's results exceed a storage binding".into());
            if requests.is_empty() {
                return Err(too_large());
            }
            for (mut request, _) in requests.into_iter().rev() {
                let room = commands.limits.page_words.into();
                if request.retry().shrink(fixed.probes > 1 + probes.companions || fixed.rays > 1)
                    || request.shards().cut(needs.words(), room)
                {
                    self.waiting.push_front(request);
                } else {
                    self.ended.push((request, Err(too_large())));
                }
            }
        }
    }

    fn take_fitting(&mut self, track: Track, writer: &mut ProbeWriter<'_>, only_one: bool) -> Vec<Admitted> {
        let mut taken = Vec::new();
        for mut request in std::mem::take(&mut self.waiting) {
            let first = writer.list.probes.len();
            let may_join = taken.is_empty() || (!only_one && request.retry().alone.is_none());
            if request.track() == track && may_join && request.write_probes(writer) {
                taken.push((request, first..writer.list.probes.len()));
            } else {
                self.waiting.push_back(request);
            }
        }
        taken
    }
}
