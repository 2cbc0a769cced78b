//! Plans the passes that answer an encode's probes.

use std::collections::BTreeMap;

use super::frame::{Bindings, Frame, JobList, Page, Pool, Window};
use super::kernel::{Kernel, Repertoire};
use super::layout::{self, FLAT_RUN, HEADER_SEQUENCE, HEADER_WORDS, NONE, Probe, Step, WIDTH};
use super::mirror::Mirror;
use super::options::Reduction;
use super::probes::Asked;
use super::room::{CANDIDATES, INSTANCE_QUEUES, LEAF_QUEUE, MESH_QUEUES, RECORDS, Room};
use crate::scene::Snapshot;

/// The longest queue that a relay takes on. With longer ones, each pass gets a grid of its own.
const RELAY_ITEMS: u32 = 512;

/// The flat kernel's threads, by the page of instances and the source that they read.
pub(crate) type FlatJobs = BTreeMap<(u32, u32), JobList>;

pub(crate) fn flat_jobs(mirror: &Mirror, scene: &Snapshot) -> FlatJobs {
    let mut jobs = FlatJobs::new();
    mirror.for_each_run_of_instances(scene, |page, address, instances, pieces| {
        for (tree_at, piece) in pieces.present() {
            let threads = piece.count.div_ceil(FLAT_RUN).saturating_mul(instances);
            jobs.entry((page, piece.source)).or_default().add(threads, address, tree_at);
        }
    });
    jobs
}

pub(crate) struct Passes<'a> {
    pub frame: &'a mut Frame,
    pub mirror: &'a Mirror,
    pub room: &'a Room,
    pub reduction: Reduction,
    /// After a try in which the driver cut a loop short, each thread takes one turn.
    pub cautious: bool,
}

impl Passes<'_> {
    pub fn plan(mut self, mut asked: Asked, flat: Option<&FlatJobs>) {
        for probe in asked.probes.iter_mut().filter(|probe| probe.kind == layout::REGION) {
            probe.marks = self.room.marks.start + probe.marks * self.mirror.mark_words();
        }
        let groups = self.mirror.group_addresses();
        let step = Step {
            candidates: self.room.queue(CANDIDATES),
            records: self.room.queue(RECORDS),
            anchor: self.mirror.anchor,
            serial: self.mirror.serial,
            probes: self.frame.push(&asked.probes),
            page_instances: self.mirror.page_instances(),
            ..Step::default()
        };
        let with_groups = Step { jobs: self.frame.push(&groups), job_count: groups.len() as u32, ..step };
        let repertoire = asked.probes.iter().map(repertoire_for).max().unwrap_or(Repertoire::Rays);
        let probes = asked.probes.len() as u32;

        if let Some(jobs) = flat {
            let repertoire = if repertoire == Repertoire::Cones { Repertoire::General } else { repertoire };
            self.flat(jobs, step, probes, repertoire);
        } else if asked.probes.len() > asked.batches.len() && !groups.is_empty() {
            let legs = self.legs(with_groups, step, probes);
            if self.suits_relay(&legs, repertoire) {
                self.relay(&legs, repertoire);
            } else {
                self.dispatch_each(&legs, repertoire);
            }
        }
        let mut horizons = self.room.horizons;
        for (probe, rays) in asked.batches {
            self.for_each_source(
                Kernel::Walk,
                Step { probe, horizons, flags: layout::FIRST_WALK, ..with_groups },
                rays,
                1,
            );
            horizons += rays;
        }

        let flags = if self.reduction == Reduction::Atomic32 { layout::TWO_STEP_REDUCTION } else { 0 };
        self.frame.dispatch(
            Kernel::Resolve,
            Bindings::default(),
            Step { flags, ..step },
            step.candidates[1],
            self.strides(),
        );
    }

    fn strides(&self) -> u32 {
        if self.cautious { 1 } else { self.frame.limits.threading.strides }
    }

    /// The passes that cull instances, those that cull meshes, and the one that tests, each with its threads.
    fn legs(&self, first: Step, later: Step, probes: u32) -> Vec<(Step, u32)> {
        let queue = |queue: usize| self.room.queue(queue);
        let reading = |input: [u32; 4], step: Step| (Step { input, ..step }, input[1] * WIDTH);
        let in_instances = (0..self.mirror.instance_passes()).map(|pass| {
            // The last pass has nothing to pass on but leaves.
            let output = |pass: usize| queue(INSTANCE_QUEUES.start + pass.min(INSTANCE_QUEUES.len() - 1));
            let writing = |step| Step { output: output(pass), finished: queue(MESH_QUEUES.start), ..step };
            match pass.checked_sub(1) {
                None => (writing(first), probes * first.job_count * WIDTH),
                Some(before) => reading(output(before), writing(later)),
            }
        });
        let in_meshes = MESH_QUEUES.take(self.mirror.mesh_passes()).map(|input| {
            reading(queue(input), Step { output: queue(input + 1), finished: queue(LEAF_QUEUE), ..later })
        });
        in_instances.chain(in_meshes).chain([reading(queue(LEAF_QUEUE), later)]).collect()
    }

    fn suits_relay(&self, legs: &[(Step, u32)], repertoire: Repertoire) -> bool {
        let is_light = !self.cautious && legs.iter().all(|&(_, threads)| threads <= RELAY_ITEMS * WIDTH);
        let pages_allow = match repertoire {
            Repertoire::Rays => true,
            // A cone's reach can grow until the instances of all pages are culled.
            Repertoire::Cones => self.mirror.pages(Pool::Instances) == 1,
            Repertoire::General => false,
        };
        is_light && pages_allow && self.mirror.pages(Pool::Boxes) == 1 && self.mirror.mesh_passes() > 0
    }

    /// For each page of instances: one relay that ends in testing the first source, and a test of each other source.
    fn relay(&mut self, legs: &[(Step, u32)], repertoire: Repertoire) {
        let (page, (testing, threads)) = (Window::Page(Page(Pool::Boxes, 0)), legs[legs.len() - 1]);
        for (instance_page, Bindings { instances, .. }) in self.instance_pages() {
            for (index, (source, bindings)) in self.mirror.sources().enumerate() {
                let (here, bindings) =
                    (|step| Step { instance_page, source, ..step }, Bindings { instances, ..bindings });
                if index == 0 {
                    let legs: Vec<_> = legs.iter().map(|&(step, threads)| (here(step), threads)).collect();
                    let (kernel, bindings) = (Kernel::Relay(repertoire), Bindings { page, ..bindings });
                    self.frame.relay(kernel, bindings, &legs, self.mirror.instance_passes());
                } else {
                    self.frame.dispatch(
                        Kernel::TestPrimitives(repertoire),
                        bindings,
                        here(testing),
                        threads,
                        self.strides(),
                    );
                }
            }
        }
    }

    fn dispatch_each(&mut self, legs: &[(Step, u32)], repertoire: Repertoire) {
        let &[ref culling @ .., (testing, testing_threads)] = legs else { return };
        let (in_instances, in_meshes) = culling.split_at(self.mirror.instance_passes());
        for &(step, threads) in in_instances {
            // The first pass has no queue, so none of its threads is idle.
            let strides = if step.job_count > 0 { 1 } else { self.strides() };
            for (instance_page, bindings) in self.instance_pages() {
                let step = Step { instance_page, ..step };
                self.frame.dispatch(Kernel::CullInstances(repertoire), bindings, step, threads, strides);
            }
        }
        for &(step, threads) in in_meshes {
            for (instance_page, bindings) in self.instance_pages() {
                for page in 0..self.mirror.pages(Pool::Boxes) {
                    let bindings = Bindings { page: Window::Page(Page(Pool::Boxes, page)), ..bindings };
                    let step = Step { instance_page, page, ..step };
                    self.frame.dispatch(Kernel::CullMeshes(repertoire), bindings, step, threads, self.strides());
                }
            }
        }
        self.for_each_source(Kernel::TestPrimitives(repertoire), testing, testing_threads, self.strides());
    }

    fn flat(&mut self, jobs: &FlatJobs, step: Step, probes: u32, repertoire: Repertoire) {
        for (instance_page, Bindings { instances, .. }) in self.instance_pages() {
            for (source, bindings) in self.mirror.sources() {
                let Some(list) = jobs.get(&(instance_page, source)) else { continue };
                let step = list.step(self.frame, Step { instance_page, source, width: list.threads, ..step });
                self.frame.dispatch(
                    Kernel::Flat(repertoire),
                    Bindings { instances, ..bindings },
                    step,
                    list.threads * probes,
                    1,
                );
            }
        }
    }

    fn for_each_source(&mut self, kernel: Kernel, mut step: Step, threads: u32, strides: u32) {
        for (instance_page, Bindings { instances, .. }) in self.instance_pages() {
            for (source, bindings) in self.mirror.sources() {
                let bindings = Bindings { instances, ..bindings };
                self.frame.dispatch(kernel, bindings, Step { instance_page, source, ..step }, threads, strides);
                step.flags &= !layout::FIRST_WALK;
            }
        }
    }

    fn instance_pages(&self) -> impl Iterator<Item = (u32, Bindings)> + use<> {
        let bound = |page| Bindings { instances: Window::Page(Page(Pool::Instances, page)), ..Bindings::default() };
        (0..self.mirror.pages(Pool::Instances)).map(move |page| (page, bound(page)))
    }
}

fn repertoire_for(probe: &Probe) -> Repertoire {
    match probe.kind {
        layout::RAY | layout::BATCH => Repertoire::Rays,
        layout::CONE if probe.section_count == 0 => Repertoire::Cones,
        _ => Repertoire::General,
    }
}

/// What the start of the readback range holds before the first pass: no best hit, an empty header, and each reach full.
pub(crate) fn initial_words(probes: &[Probe], sequence: u32) -> Vec<u32> {
    let mut header = [0; HEADER_WORDS as usize];
    header[HEADER_SEQUENCE as usize] = sequence;
    let states = probes.iter().flat_map(|probe| [probe.radius, probe.radius, probe.radius, 0.0].map(f32::to_bits));
    std::iter::repeat_n(NONE, 2 * probes.len()).chain(header).chain(states).collect()
}
