//! The GPU picker without wgpu: it takes requests, and plans each encode.

use std::sync::{Arc, Mutex};

use super::admission::{Admission, Backlog};
use super::passes::{FlatRuns, Passes};
use crate::error::{Error, Result};
use crate::gpu::completion::Completion;
use crate::gpu::encode::{Commands, Limits, Track};
use crate::gpu::judging::{Shared, begin_frame, charge_for, go_on_judging};
use crate::gpu::mirror::{HostBuffers, Mirror, Transfers};
use crate::gpu::options::{GpuOptions, Reduction, Strategy};
use crate::gpu::queries::Budget;
use crate::gpu::readback::{Encode, RetryCause, initial_results};
use crate::gpu::requests::{Hovers, Ticket, deliver, request};
use crate::gpu::shader::constants::{FLAT_SHARE, MOST_PROBES, WIDTH};
use crate::query::Query;
use crate::scene::Snapshot;
use crate::stats::Stats;
use crate::sync::lock;

/// Sequence numbers lie far apart, so that no count or index in an old readback passes for one.
const SEQUENCE_STEP: u32 = 0x9e37_79b9;

/// The threads of a first pass that an encode fills up to, and the most that one probe of the flat kernel may need.
const FIRST_PASS_THREADS: u64 = 1 << 21;
const MOST_FLAT_THREADS: u64 = (1 << 31) / FLAT_SHARE as u64;

/// All that one encode does, in order.
pub(crate) struct Plan {
    pub transfers: Transfers,
    /// What the results hold before the first pass.
    pub initial_results: Vec<u32>,
    pub commands: Commands,
    pub completion: Completion,
}

pub(crate) struct Planner {
    pub options: GpuOptions,
    pub reduction: Reduction,
    pub host_buffers: HostBuffers,
    pub hovers: Hovers,
    limits: Limits,
    shared: Arc<Mutex<Shared>>,
    mirror: Mirror,
    sequence: u32,
    /// The track of the last plan.
    track: Track,
    /// The scene and revision that the device last failed on. Only a request makes the picker try them again.
    failed_on: Option<(u32, u64)>,
}

impl Planner {
    pub fn new(options: GpuOptions, reduction: Reduction, limits: Limits) -> Self {
        let ((host_buffers, hovers), mirror) = (Default::default(), Mirror::new(limits, 1));
        let shared = Arc::<Mutex<Shared>>::default();
        lock(&shared).counts_work = options.count_work;
        Self {
            options,
            reduction,
            host_buffers,
            hovers,
            limits,
            shared,
            mirror,
            sequence: 0,
            track: Track::Quick,
            failed_on: None,
        }
    }

    pub fn request<Q: Query>(&mut self, query: Q) -> Result<Ticket<Q>> {
        query.validate()?;
        let (ticket, writer) = Ticket::new();
        let request = request(query, writer);
        lock(&self.shared).requests.push(request, self.options.queue_capacity)?;
        Ok(ticket)
    }

    pub fn stats(&self) -> Stats {
        lock(&self.shared).stats
    }

    pub fn needs_poll(&self) -> bool {
        let shared = lock(&self.shared);
        shared.in_flight.count() > 0 && shared.requests.closed.is_none()
    }

    /// Whether there is anything to plan, or to judge.
    pub fn needs_encode(&self, scene: &Snapshot) -> bool {
        self.is_judging() || self.needs_plan(scene)
    }

    pub fn is_judging(&self) -> bool {
        !lock(&self.shared).requests.judging.is_empty()
    }

    /// Starts the allowance of a frame, of which `decode` has the first use.
    pub fn begin_frame(&self, decode: impl FnOnce()) {
        begin_frame(&self.shared);
        decode();
        go_on_judging(&self.shared);
    }

    fn needs_plan(&self, scene: &Snapshot) -> bool {
        let requests = &lock(&self.shared).requests;
        let uploads_ahead =
            self.options.upload_budget.is_some() && self.failed_on != Some((scene.scene, scene.revision));
        requests.closed.is_none()
            && (requests.has_waiting()
                || self.hovers.any_due(scene, !self.host_buffers.rebound.is_empty())
                || (uploads_ahead && self.mirror.owes_meshes(scene)))
    }

    /// A frame's first plan, with the scene's edits. `None` if there is nothing to do, or too many encodes are in flight.
    pub fn plan(&mut self, scene: &Snapshot) -> Result<Option<Plan>> {
        self.hovers.forget_dropped();
        let (buffer_set, broken_epoch, closed) = {
            let Shared { in_flight, requests, .. } = &*lock(&self.shared);
            (in_flight.free_buffer_set(), in_flight.broken_epoch, requests.closed.clone())
        };
        if let Some(error) = closed {
            self.hovers.next_rounds(scene, false).for_each(|round| round.deliver(Err(error.clone())));
            return Err(error);
        }
        let has_work = self.needs_plan(scene) || self.hovers.any_due(scene, self.mirror.is_volatile());
        let Some(buffer_set) = buffer_set.filter(|_| has_work) else { return Ok(None) };

        if broken_epoch >= self.mirror.epoch || !self.mirror.can_follow(scene) {
            self.start_afresh();
        }
        self.mirror.check(scene, &self.host_buffers)?;
        self.plan_track(scene, buffer_set, None).map(Some)
    }

    /// The plan for a later track of the same frame, if one has requests.
    pub fn plan_next(&mut self, scene: &Snapshot) -> Result<Option<Plan>> {
        let next = {
            let Shared { in_flight, requests, .. } = &*lock(&self.shared);
            let tracks =
                requests.waiting.iter().filter(|request| !request.is_cancelled()).map(|request| request.track());
            let is_sound = self.mirror.serial > 0 && in_flight.broken_epoch < self.mirror.epoch;
            tracks.filter(|&track| track > self.track && is_sound).min().zip(in_flight.free_buffer_set())
        };
        next.map(|(track, buffer_set)| self.plan_track(scene, buffer_set, Some(track))).transpose()
    }

    /// If `track` is `None`, it brings the mirror up to date, and then plans the first track that has requests.
    fn plan_track(&mut self, scene: &Snapshot, buffer_set: usize, track: Option<Track>) -> Result<Plan> {
        // Planning takes a while, and holds no lock.
        let mut backlog =
            Backlog { waiting: std::mem::take(&mut lock(&self.shared).requests.waiting), ended: Vec::new() };
        let plan = self.plan_checked(scene, buffer_set, track, &mut backlog);
        {
            let requests = &mut lock(&self.shared).requests;
            requests.waiting.append(&mut backlog.waiting);
            backlog.ended.extend(requests.end_if_closed());
        }
        deliver(backlog.ended);
        // A plan that was given up halfway has left the mirror ahead of the GPU.
        plan.inspect_err(|_| self.start_afresh())
    }

    /// The device could not record a plan, and has let go of all its buffers.
    ///
    /// A page grows by copying, and encodes in flight keep old pages alive. So if there was memory to free, or soon will
    /// be, the scene may yet fit, and the requests are tried again.
    pub fn abandon(&mut self, Plan { completion, .. }: Plan, error: Error, freed_memory: bool) {
        self.start_afresh();
        let others_in_flight = {
            let in_flight = &mut lock(&self.shared).in_flight;
            in_flight.forget_sizes();
            in_flight.count() > 1
        };
        if matches!(error, Error::OutOfMemory(_)) && (freed_memory || others_in_flight) {
            return completion.retry(RetryCause::Allocation(error));
        }
        self.failed_on = Some((completion.encode.scene.scene, completion.encode.scene.revision));
        completion.fail(&error);
    }

    fn start_afresh(&mut self) {
        self.mirror = Mirror::new(self.limits, self.mirror.epoch + 1);
    }

    fn follow(&mut self, scene: &Snapshot, commands: &mut Commands, backlog: &mut Backlog) -> Result<()> {
        let rebound = std::mem::take(&mut self.host_buffers.rebound);
        if !rebound.is_empty() || self.mirror.is_uploading() {
            self.hovers.ask_again();
        }
        self.failed_on = None;
        self.mirror.follow(scene, &rebound, self.options.upload_budget, commands)?;
        backlog.waiting.retain(|request| !request.is_cancelled());
        backlog.waiting.extend(self.hovers.next_rounds(scene, self.mirror.is_volatile()));
        Ok(())
    }

    fn plan_checked(
        &mut self,
        scene: &Snapshot,
        buffer_set: usize,
        track: Option<Track>,
        backlog: &mut Backlog,
    ) -> Result<Plan> {
        let mut commands = Commands::new(self.limits);
        if track.is_none() {
            self.follow(scene, &mut commands, backlog)?;
        }
        let track =
            track.or_else(|| backlog.waiting.iter().map(|request| request.track()).min()).unwrap_or(Track::Quick);
        self.track = track;

        self.mirror.outdate_displaced();
        let mut flat = None;
        if self.options.strategy == Strategy::Flat {
            // The flat kernel culls nothing, so it poses everything.
            self.mirror.pose(scene, self.mirror.unposed(scene).all(), &mut commands)?;
            flat = Some(FlatRuns::new(&self.mirror, scene));
        }
        let recent = |kinds| lock(&self.shared).in_flight.recent_sizes(track, kinds);
        let Admission { requests, probes, touched, layout, stats, cover_cells } =
            backlog.admit(track, scene, &self.mirror, &mut commands, self.budget(flat.as_ref())?, recent)?;

        let rays = (layout.fixed.probes + layout.fixed.rays) as usize;
        let posed = self.mirror.pose(scene, touched, &mut commands);
        let (transfers, has_edits) = self.mirror.finish(&mut commands, flat.is_none().then_some(rays));
        self.sequence = self.sequence.wrapping_add(SEQUENCE_STEP).max(1);
        let encode = Encode {
            sequence: self.sequence,
            buffer_set,
            scene: scene.clone(),
            complete: !self.mirror.is_uploading(),
            layout,
            track,
            kinds: probes.kinds,
            epoch: self.mirror.epoch,
            serial: self.mirror.serial,
            has_edits,
        };
        let completion = Completion::begin(&self.shared, encode, requests);
        let (reduction, cuts_loops) = (self.reduction, lock(&self.shared).in_flight.cuts_loops);
        Passes { commands: &mut commands, mirror: &self.mirror, layout, reduction, cuts_loops }
            .plan(&probes, flat.as_ref());

        let fits = commands.upload.len() <= self.limits.page_words as usize;
        let too_large = || Error::TooLarge("one encode's edits and queries exceed a storage binding".into());
        if let Err(error) = posed.and_then(|()| fits.then_some(()).ok_or_else(too_large)) {
            completion.fail(&error);
            return Err(error);
        }
        let objects_posed = self.mirror.take_posed_count();
        let initial_results = initial_results(&probes.probes, self.sequence);
        let bytes_uploaded = 4 * (commands.upload.len() + initial_results.len()) as u64 + transfers.bytes();
        let dispatches = commands.dispatches.len() as u64;
        let tested = if self.options.count_work { stats } else { Stats::default() };
        let shared = &mut *lock(&self.shared);
        shared.stats += Stats { objects_posed, bytes_uploaded, dispatches, ..tested };
        charge_for(shared, &stats, cover_cells);
        Ok(Plan { transfers, initial_results, commands, completion })
    }

    fn budget(&self, flat: Option<&FlatRuns>) -> Result<Budget> {
        let flat_threads = flat.map_or(0, FlatRuns::threads);
        if flat_threads > MOST_FLAT_THREADS {
            return Err(Error::TooLarge("the flat strategy tests at most 2³¹ primitives: use the tree".into()));
        }
        let threads_a_probe = flat_threads.max(u64::from(WIDTH) * self.mirror.group_count() as u64).max(1);
        let probes = (FIRST_PASS_THREADS / threads_a_probe).min(MOST_PROBES.into()) as usize;
        Ok(Budget { probes, rays: self.options.ray_budget, is_flat: flat.is_some() })
    }
}

impl Drop for Planner {
    fn drop(&mut self) {
        let ended = lock(&self.shared).requests.close(Error::PickerDropped);
        deliver(ended);
    }
}
