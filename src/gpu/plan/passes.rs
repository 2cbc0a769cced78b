//! Lists the passes that answer an encode's probes.
//!
//! A pass runs once for each combination of pages that it may need, and leaves the items of other pages alone.

use std::collections::BTreeMap;

use crate::gpu::encode::{
    Bindings, CANDIDATE_QUEUE, Commands, INSTANCE_QUEUES, LEAF_QUEUE, MESH_QUEUES, Page, Pool, RECORD_QUEUE, Runs,
    Window, WorkLayout,
};
use crate::gpu::mirror::Mirror;
use crate::gpu::options::Reduction;
use crate::gpu::queries::ProbeList;
use crate::gpu::shader::constants::{FIRST_WALK, FLAT_SHARE, STATE_WORDS, TWO_STEP_REDUCTION, WIDTH};
use crate::gpu::shader::records::Params;
use crate::gpu::shader::{Kernel, Variant};
use crate::scene::Snapshot;

/// The longest queue that a relay takes on. With longer ones, each pass gets a grid of its own.
const RELAY_ITEMS: u32 = 512;

/// The flat kernel's threads for one probe, by the page of instances and the source that they read.
pub(super) struct FlatRuns(BTreeMap<(u32, u32), Runs>);

impl FlatRuns {
    pub fn new(mirror: &Mirror, scene: &Snapshot) -> Self {
        let mut runs = BTreeMap::<_, Runs>::new();
        mirror.for_each_run_of_instances(scene, |page, address, instances, pieces| {
            for (tree_at, piece) in pieces.present() {
                let threads = piece.count.div_ceil(FLAT_SHARE).saturating_mul(instances);
                runs.entry((page, piece.source)).or_default().add(threads, tree_at, address);
            }
        });
        Self(runs)
    }

    pub fn threads(&self) -> u64 {
        self.0.values().map(|runs| u64::from(runs.threads)).sum()
    }
}

/// A pass's parameters, and the most threads that it can have work for.
type Pass = (Params, u32);

pub(super) struct Passes<'a> {
    pub commands: &'a mut Commands,
    pub mirror: &'a Mirror,
    pub layout: WorkLayout,
    pub reduction: Reduction,
    /// Once the driver has cut a loop short, each thread takes one turn, and there are no relays.
    pub cuts_loops: bool,
}

impl Passes<'_> {
    pub fn plan(mut self, list: &ProbeList, flat: Option<&FlatRuns>) {
        let (groups, probes) = (self.mirror.group_addresses(), list.probes.len() as u32);
        let params = Params {
            candidates: self.layout.queues[CANDIDATE_QUEUE],
            records: self.layout.queues[RECORD_QUEUE],
            anchor: self.mirror.anchor,
            serial: self.mirror.serial,
            probes: self.commands.push(&list.probes),
            notes: probes * STATE_WORDS,
            page_instances: self.mirror.page_instances(),
            ..Params::default()
        };
        let with_groups = Params { groups: self.commands.push(&groups), group_count: groups.len() as u32, ..params };

        if let Some(runs) = flat {
            self.flat(
                runs,
                params,
                probes,
                if list.variant == Variant::Cones { Variant::General } else { list.variant },
            );
        } else if list.probes.len() > list.batches.len() && !groups.is_empty() {
            let passes = self.culling_passes(with_groups, params, probes);
            if self.suits_relay(&passes, list.variant) {
                self.relay(&passes, list.variant);
            } else {
                self.dispatch_each(&passes, list.variant);
            }
        }
        let mut horizons = self.layout.record_words();
        for &(probe, rays) in list.batches.iter().filter(|_| !groups.is_empty()) {
            self.for_each_source(Kernel::Walk, (Params { probe, horizons, flags: FIRST_WALK, ..with_groups }, rays), 1);
            horizons += rays;
        }

        let flags = if self.reduction == Reduction::Atomic32 { TWO_STEP_REDUCTION } else { 0 };
        let (resolve, threads) = self.reading(CANDIDATE_QUEUE, 1, Params { flags, ..params });
        self.commands.dispatch(Kernel::Resolve, Bindings::default(), resolve, threads, self.strides(threads));
    }

    fn strides(&self, threads: u32) -> u32 {
        if self.cuts_loops { 1 } else { self.commands.limits.threading.strides(threads) }
    }

    fn reading(&self, queue: usize, threads_an_entry: u32, params: Params) -> Pass {
        let input = self.layout.queues[queue];
        (Params { input, threads_an_entry, ..params }, input.capacity * threads_an_entry)
    }

    /// The passes that cull instances, those that cull meshes, and the one that tests.
    fn culling_passes(&self, first: Params, later: Params, probes: u32) -> Vec<Pass> {
        let queues = &self.layout.queues;
        let in_instances = (0..self.mirror.instance_passes()).map(|pass| {
            // The last pass has nothing to pass on but leaves.
            let output = |pass: usize| INSTANCE_QUEUES.start + pass.min(INSTANCE_QUEUES.len() - 1);
            let writing =
                |params| Params { output: queues[output(pass)], next_stage: queues[MESH_QUEUES.start], ..params };
            match pass.checked_sub(1) {
                None => (writing(first), probes * first.group_count * WIDTH),
                Some(before) => self.reading(output(before), WIDTH, writing(later)),
            }
        });
        let in_meshes = MESH_QUEUES.take(self.mirror.mesh_passes()).map(|input| {
            self.reading(input, WIDTH, Params { output: queues[input + 1], next_stage: queues[LEAF_QUEUE], ..later })
        });
        in_instances.chain(in_meshes).chain([self.reading(LEAF_QUEUE, WIDTH, later)]).collect()
    }

    fn suits_relay(&self, passes: &[Pass], variant: Variant) -> bool {
        let is_light = !self.cuts_loops && passes.iter().all(|&(_, threads)| threads <= RELAY_ITEMS * WIDTH);
        let pages_allow = match variant {
            Variant::Rays | Variant::Balls => true,
            // A cone's reach can grow until the instances of all pages are culled.
            Variant::Cones => self.mirror.pages(Pool::Instances) == 1,
            Variant::General => false,
        };
        is_light && pages_allow && self.mirror.pages(Pool::Boxes) == 1 && self.mirror.mesh_passes() > 0
    }

    /// For each page of instances: one relay that ends in testing the first source, and a test of each other source.
    fn relay(&mut self, passes: &[Pass], variant: Variant) {
        let (page, (testing, threads)) = (Window::Page(Page(Pool::Boxes, 0)), passes[passes.len() - 1]);
        for (instance_page, instances) in self.instance_pages() {
            for (index, (source, bindings)) in self.mirror.sources().enumerate() {
                let here = |params| Params { instance_page, source, ..params };
                let bindings = Bindings { instances, ..bindings };
                if index == 0 {
                    let passes: Vec<_> = passes.iter().map(|&(params, threads)| (here(params), threads)).collect();
                    let (kernel, bindings) = (Kernel::Relay(variant), Bindings { page, ..bindings });
                    self.commands.relay(kernel, bindings, &passes, self.mirror.instance_passes());
                } else {
                    let kernel = Kernel::TestPrimitives(variant);
                    self.commands.dispatch(kernel, bindings, here(testing), threads, self.strides(threads));
                }
            }
        }
    }

    fn dispatch_each(&mut self, passes: &[Pass], variant: Variant) {
        let &[ref culling @ .., testing] = passes else { return };
        let (in_instances, in_meshes) = culling.split_at(self.mirror.instance_passes());
        for &(params, threads) in in_instances {
            // The first pass has no queue, so none of its threads is idle.
            let strides = if params.group_count > 0 { 1 } else { self.strides(threads) };
            for (instance_page, instances) in self.instance_pages() {
                let (bindings, params) =
                    (Bindings { instances, ..Bindings::default() }, Params { instance_page, ..params });
                self.commands.dispatch(Kernel::CullInstances(variant), bindings, params, threads, strides);
            }
        }
        for &(params, threads) in in_meshes {
            for (instance_page, instances) in self.instance_pages() {
                for page in 0..self.mirror.pages(Pool::Boxes) {
                    let bindings =
                        Bindings { page: Window::Page(Page(Pool::Boxes, page)), instances, ..Bindings::default() };
                    let params = Params { instance_page, page, ..params };
                    self.commands.dispatch(
                        Kernel::CullMeshes(variant),
                        bindings,
                        params,
                        threads,
                        self.strides(threads),
                    );
                }
            }
        }
        self.for_each_source(Kernel::TestPrimitives(variant), testing, self.strides(testing.1));
    }

    fn flat(&mut self, runs: &FlatRuns, params: Params, probes: u32, variant: Variant) {
        for (instance_page, instances) in self.instance_pages() {
            for (source, bindings) in self.mirror.sources() {
                let Some(runs) = runs.0.get(&(instance_page, source)) else { continue };
                let params = Params { instance_page, source, threads_a_probe: runs.threads, ..params };
                let (params, bindings) = (runs.upload(self.commands, params), Bindings { instances, ..bindings });
                self.commands.dispatch(Kernel::Flat(variant), bindings, params, runs.threads * probes, 1);
            }
        }
    }

    fn for_each_source(&mut self, kernel: Kernel, (mut params, threads): Pass, strides: u32) {
        for (instance_page, instances) in self.instance_pages() {
            for (source, bindings) in self.mirror.sources() {
                let bindings = Bindings { instances, ..bindings };
                self.commands.dispatch(kernel, bindings, Params { instance_page, source, ..params }, threads, strides);
                params.flags &= !FIRST_WALK;
            }
        }
    }

    fn instance_pages(&self) -> impl Iterator<Item = (u32, Window)> + use<> {
        (0..self.mirror.pages(Pool::Instances)).map(|page| (page, Window::Page(Page(Pool::Instances, page))))
    }
}
