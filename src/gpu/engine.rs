//! The GPU picker without wgpu: it queues requests, and plans each encode.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::flight::{Ended, Flight, Landing, Traffic};
use super::frame::{Frame, Limits};
use super::job::{Job, Moment};
use super::layout::FLAT_RUN;
use super::mirror::{HostBuffers, Mirror, Transfers, Unposed};
use super::options::{GpuOptions, Reduction, Strategy};
use super::passes::{FlatJobs, Passes, flat_jobs, initial_words};
use super::probes::{Asked, Budget, Probes};
use super::room::{BEST_WORDS, Counts, Fixed, Room};
use super::ticket::Ticket;
use super::watch::{Watch, Watched};
use crate::error::{Error, Result};
use crate::hover::Hover;
use crate::query::Query;
use crate::scene::Snapshot;
use crate::stats::Stats;
use crate::sync::lock;

/// While this many encodes are in flight, requests wait.
const MOST_SLOTS: u32 = 16;

/// Sequence numbers lie far apart, so that no count or index in an old readback passes for one.
const SEQUENCE_STEP: u32 = 0x9e37_79b9;

/// The flat kernel's threads that an encode fills up to, and the most that one probe may need.
const FLAT_THREADS: u64 = 1 << 21;
const MOST_FLAT_THREADS: u64 = (1 << 31) / FLAT_RUN as u64;

/// All that one encode does, in order. Ranges and addresses are in words.
pub(crate) struct Plan {
    pub transfers: Transfers,
    pub frame: Frame,
    pub work_words: u32,
    /// The range of the frame that is copied to where `readback` starts.
    pub initial: Range<u32>,
    /// The ranges of the work buffer to clear, and to read back.
    pub cleared: Range<u32>,
    pub readback: Range<u32>,
    pub landing: Landing,
}

pub(crate) struct Engine {
    pub options: GpuOptions,
    pub reduction: Reduction,
    pub host_buffers: HostBuffers,
    limits: Limits,
    traffic: Arc<Mutex<Traffic>>,
    watches: Vec<Box<dyn Watch>>,
    mirror: Mirror,
    sequence: u32,
}

/// The jobs of one encode, with their probes written.
struct Load {
    jobs: Vec<(Job, Range<usize>)>,
    asked: Asked,
    unposed: Unposed,
    room: Room,
    kinds: usize,
}

impl Engine {
    pub fn new(options: GpuOptions, reduction: Reduction, limits: Limits) -> Self {
        let (host_buffers, traffic, watches) = Default::default();
        Self { options, reduction, host_buffers, limits, traffic, watches, mirror: Mirror::new(limits, 1), sequence: 0 }
    }

    pub fn request<Q: Query>(&mut self, query: Q) -> Result<Ticket<Q>> {
        query.validate()?;
        let (ticket, stub) = Ticket::new();
        let job = Job::new(query, stub);
        let mut traffic = lock(&self.traffic);
        if traffic.waiting.len() >= self.options.queue_capacity {
            traffic.waiting.retain(|job| !job.request.is_cancelled());
        }
        if traffic.lost {
            return Err(Error::DeviceLost);
        } else if traffic.waiting.len() >= self.options.queue_capacity {
            return Err(Error::QueueFull);
        }
        traffic.waiting.push_back(job);
        Ok(ticket)
    }

    pub fn watch<Q: Query>(&mut self, hover: &Hover<Q>) {
        let new = Watched::new(hover);
        if self.watches.iter().all(|watch| watch.identity() != new.identity()) {
            // What it shows may be another picker's failure.
            new.ask_again();
            self.watches.push(Box::new(new));
        }
    }

    pub fn unwatch<Q: Query>(&mut self, hover: &Hover<Q>) {
        let identity = Watched::new(hover).identity();
        self.watches.retain(|watch| watch.identity() != identity);
    }

    pub fn stats(&self) -> Stats {
        lock(&self.traffic).stats
    }

    pub fn needs_poll(&self) -> bool {
        let traffic = lock(&self.traffic);
        traffic.busy_slots != 0 && !traffic.lost
    }

    pub fn needs_encode(&self, scene: &Snapshot) -> bool {
        let traffic = lock(&self.traffic);
        let rebound = self.host_buffers.rebound;
        !traffic.lost
            && (traffic.waiting.iter().any(|job| !job.request.is_cancelled())
                || self.watches.iter().any(|watch| watch.is_due(scene) || (rebound && watch.is_asking()))
                || (self.options.upload_budget.is_some() && self.mirror.owes_meshes(scene)))
    }

    /// `None` if there is nothing to do, or no slot to do it in.
    pub fn plan(&mut self, scene: &Snapshot) -> Result<Option<Plan>> {
        self.watches.retain(|watch| watch.identity().is_some());
        let (slot, broken_epoch, lost) = {
            let traffic = lock(&self.traffic);
            (traffic.busy_slots.trailing_ones(), traffic.broken_epoch, traffic.lost)
        };
        if lost {
            return Err(self.end_all_as_lost(scene));
        }
        let hovering = self.mirror.is_volatile() && self.watches.iter().any(|watch| watch.is_asking());
        if slot == MOST_SLOTS || !(hovering || self.needs_encode(scene)) {
            return Ok(None);
        }

        if broken_epoch >= self.mirror.epoch || !self.mirror.can_follow(scene) {
            self.start_afresh();
        }
        self.mirror.check(scene, &self.host_buffers)?;
        let mut waiting = std::mem::take(&mut lock(&self.traffic).waiting);
        let mut ended = Vec::new();
        let plan = self.plan_checked(scene, slot as usize, &mut waiting, &mut ended);
        lock(&self.traffic).waiting.append(&mut waiting);
        ended.into_iter().for_each(|(job, outcome)| job.request.deliver(outcome));
        // A plan that was given up halfway has left the mirror ahead of the GPU.
        plan.inspect_err(|_| self.start_afresh()).map(Some)
    }

    /// No encode will answer the hovers that are due, nor a request that was being planned as the device was lost.
    fn end_all_as_lost(&self, scene: &Snapshot) -> Error {
        let rounds = self.watches.iter().filter_map(|watch| watch.next_round(scene, false));
        rounds.for_each(|job| job.request.deliver(Err(Error::DeviceLost)));
        let ended = lock(&self.traffic).end_all(&Error::DeviceLost);
        ended.into_iter().for_each(|(job, outcome)| job.request.deliver(outcome));
        Error::DeviceLost
    }

    fn start_afresh(&mut self) {
        self.mirror = Mirror::new(self.limits, self.mirror.epoch + 1);
    }

    fn plan_checked(
        &mut self,
        scene: &Snapshot,
        slot: usize,
        waiting: &mut VecDeque<Job>,
        ended: &mut Vec<Ended>,
    ) -> Result<Plan> {
        let mut frame = Frame::new(self.limits);
        let rebound = std::mem::take(&mut self.host_buffers.rebound);
        if rebound || self.mirror.is_uploading() {
            self.watches.iter().for_each(|watch| watch.ask_again());
        }
        self.mirror.follow(scene, rebound, self.options.upload_budget, &mut frame)?;
        waiting.retain(|job| !job.request.is_cancelled());
        waiting.extend(self.watches.iter().filter_map(|watch| watch.next_round(scene, self.mirror.is_volatile())));

        // The flat kernel culls nothing, so it poses everything.
        let mut objects_posed = 0;
        let flat = if self.options.strategy == Strategy::Flat {
            objects_posed += self.mirror.pose(scene, self.mirror.unposed().all(), &mut frame)?;
            Some(flat_jobs(&self.mirror, scene))
        } else {
            None
        };
        let budget = self.budget(flat.as_ref())?;
        let Load { jobs, asked, unposed, room, kinds } = self.load(scene, &mut frame, budget, waiting, ended)?;
        let mut give_up = |jobs: Vec<(Job, Range<usize>)>, error: Error| {
            ended.extend(jobs.into_iter().map(|(job, _)| (job, Err(error.clone()))));
            error
        };
        match self.mirror.pose(scene, unposed.touched(), &mut frame) {
            Ok(count) => objects_posed += count,
            Err(error) => return Err(give_up(jobs, error)),
        }
        let (transfers, uploads) = self.mirror.finish(&mut frame);

        self.sequence = self.sequence.wrapping_add(SEQUENCE_STEP).max(1);
        let initial = frame.push(&initial_words(&asked.probes, self.sequence))..frame.words.len() as u32;
        let cautious = lock(&self.traffic).cautious;
        Passes { frame: &mut frame, mirror: &self.mirror, room: &room, reduction: self.reduction, cautious }
            .plan(asked, flat.as_ref());
        if frame.words.len() > self.limits.page_words as usize {
            return Err(give_up(
                jobs,
                Error::TooLarge("one encode's edits and queries exceed a storage binding".into()),
            ));
        }

        let mut traffic = lock(&self.traffic);
        let (bytes_uploaded, dispatches) =
            (4 * frame.words.len() as u64 + transfers.bytes(), frame.dispatches.len() as u64);
        traffic.stats += Stats { objects_posed, bytes_uploaded, dispatches, ..Stats::default() };
        traffic.busy_slots |= 1 << slot;
        let plan = Plan {
            transfers,
            frame,
            work_words: BEST_WORDS + room.words,
            initial,
            cleared: BEST_WORDS + room.marks.start..BEST_WORDS + room.marks.end,
            readback: room.readback(),
            landing: Landing { traffic: Arc::clone(&self.traffic), sequence: self.sequence, slot },
        };
        let moment = Moment { revision: scene.revision, complete: !self.mirror.is_uploading() };
        let (scene, epoch, serial) = (scene.clone(), self.mirror.epoch, self.mirror.serial);
        traffic.flights.insert(self.sequence, Flight { jobs, scene, moment, room, kinds, epoch, serial, uploads });
        Ok(plan)
    }

    fn budget(&self, flat: Option<&FlatJobs>) -> Result<Budget> {
        let threads: u64 = flat.iter().flat_map(|jobs| jobs.values()).map(|list| u64::from(list.threads)).sum();
        if threads > MOST_FLAT_THREADS {
            return Err(Error::TooLarge("the flat strategy tests at most 2³¹ primitives: use the tree".into()));
        }
        // Each probe starts with a few threads for every tree of instances.
        let probes = FLAT_THREADS / threads.max(8 * self.mirror.group_count() as u64).max(1);
        Ok(Budget { probes: probes as usize, rays: self.options.ray_budget, flat: flat.is_some() })
    }

    /// Takes as many jobs as fit. Those whose queues would not fit together go one at a time, and then in smaller shares.
    fn load(
        &self,
        scene: &Snapshot,
        frame: &mut Frame,
        budget: Budget,
        waiting: &mut VecDeque<Job>,
        ended: &mut Vec<Ended>,
    ) -> Result<Load> {
        let edit_words = frame.words.len();
        loop {
            frame.words.truncate(edit_words);
            let divisor = waiting.front().map_or(0, |job| job.divisor);
            let share = Budget {
                probes: budget.probes.min(1024) / divisor.max(1),
                rays: budget.rays / divisor.max(1),
                ..budget
            };
            let mut probes = Probes::new(frame, scene, &self.mirror, share);
            let mut jobs = Vec::new();
            for mut job in std::mem::take(waiting) {
                let first = probes.asked.probes.len();
                let may_join = jobs.is_empty() || (divisor == 0 && job.divisor == 0);
                if may_join && job.request.ask(&mut probes) {
                    jobs.push((job, first..probes.asked.probes.len()));
                } else {
                    waiting.push_back(job);
                }
            }

            let (asked, unposed) = (probes.asked, probes.unposed);
            let (count, rays) = (asked.probes.len() as u32, asked.batches.iter().map(|batch| batch.1).sum());
            let marks = asked.regions * self.mirror.mark_words();
            let fixed = Fixed { probes: count, marks, rays, record_words: self.mirror.record_words() };
            let kinds = asked.probes.iter().fold(0, |kinds, probe| kinds | 1 << probe.kind);
            let needs = jobs.iter().fold(Counts::default(), |needs, (job, _)| needs.max(job.needs));
            let recent = lock(&self.traffic).recent[kinds];
            let hoped = Counts::usual(count, rays, fixed.record_words).max(recent.max(needs).scaled(2.0));
            if let Some(room) = Room::new(fixed, needs, hoped, self.limits.page_words) {
                return Ok(Load { jobs, asked, unposed, room, kinds });
            }

            let too_large = || Error::TooLarge("a query's results exceed a storage binding".into());
            // A job that has never gone alone may carry the needs of others that have since left it.
            let (shared, divisible) = (divisor == 0, count > 1 || rays > 1);
            if jobs.is_empty() {
                return Err(too_large());
            }
            for (job, _) in jobs.into_iter().rev() {
                let divisor = if shared { 1 } else { job.divisor.max(1) * 4 };
                if shared || divisible {
                    waiting.push_front(Job { needs: Counts::default(), divisor, failures: 0, ..job });
                } else {
                    ended.push((job, Err(too_large())));
                }
            }
        }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        let mut traffic = lock(&self.traffic);
        traffic.closed = true;
        let ended = traffic.end_all(&Error::PickerDropped);
        drop(traffic);
        ended.into_iter().for_each(|(job, outcome)| job.request.deliver(outcome));
    }
}
