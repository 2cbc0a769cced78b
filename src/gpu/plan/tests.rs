use std::ops::Range;

use super::{Plan, Planner};
use crate::gpu::encode::{LEAF_QUEUE, Limits, RECORD_QUEUE, Track};
use crate::gpu::shader::constants::NONE;
use crate::gpu::shader::records::{Header, Record};
use crate::gpu::shader::{Kernel, Threading};
use crate::{Error, GpuOptions, Mesh, Nearest, NearestBatch, Object, Ray, Reduction, Scene, Ticket};

/// A planner over one triangle, which lies 5 along [`ray`].
struct Fixture {
    planner: Planner,
    scene: Scene,
}

fn ray() -> Ray {
    Ray::new([0.25, 0.25, 5.0], [0.0, 0.0, -1.0]).unwrap()
}

/// The record of that triangle.
fn triangle(probe: u32) -> Record {
    Record { probe, instance: NONE, ..Record::default() }
}

/// Sends back what a GPU would that found these records, once `tamper` has had its way with the best hits and the header.
fn complete(plan: Plan, records: &[Record], tamper: impl FnOnce(&mut [u32], &mut Header)) {
    let Plan { initial_results: mut words, mut completion, .. } = plan;
    let layout = completion.encode.layout;
    let (best, rest) = words.split_at_mut(2 * layout.fixed.probes as usize);
    let header: &mut Header = &mut bytemuck::cast_slice_mut(&mut rest[..Header::WORDS as usize])[0];
    header.serial = completion.encode.serial;
    header.counters[RECORD_QUEUE].0 = records.len() as u32 * Record::WORDS;
    tamper(best, header);
    completion.read_results(&words, Default::default());
    let read = |range: Range<u32>, take: &mut dyn FnMut(&[u32])| {
        take(&bytemuck::cast_slice(records)[range.start as usize..range.end as usize]);
        Ok(())
    };
    assert_eq!(completion.read_records(read), Ok(true));
}

impl Fixture {
    fn new(options: GpuOptions) -> Self {
        let mut scene = Scene::new();
        let mesh =
            scene.add_mesh(Mesh::new([[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], [0_u16, 1, 2]).unwrap());
        scene.add_object(Object::new(mesh)).unwrap();
        let limits = Limits::new(1 << 20, 1 << 20, [256; 2], 65_535, Threading::hardware(256));
        Self { planner: Planner::new(options, Reduction::Atomic32, limits), scene }
    }

    fn asked() -> (Self, Ticket<Nearest>) {
        let mut fixture = Self::new(GpuOptions::new());
        let ticket = fixture.ask();
        (fixture, ticket)
    }

    fn ask(&mut self) -> Ticket<Nearest> {
        self.planner.request(Nearest::new(ray())).unwrap()
    }

    #[track_caller]
    fn plan(&mut self) -> Plan {
        self.planner.plan(&self.scene).unwrap().unwrap()
    }

    /// Completes a plan with the hit, and asserts that the ticket gets it after so many retries.
    #[track_caller]
    fn finish(&mut self, plan: Plan, mut ticket: Ticket<Nearest>, retries: u64) {
        assert!(ticket.is_pending());
        complete(plan, &[triangle(0)], |best, _| best.fill(0));
        assert_eq!(ticket.try_take().unwrap().unwrap().value.map(|hit| hit.distance), Some(5.0));
        assert_eq!(self.planner.stats().retries, retries);
        assert!(!self.planner.needs_encode(&self.scene) && !self.planner.needs_poll());
    }
}

fn relays(plan: &Plan) -> bool {
    plan.commands.dispatches.iter().any(|dispatch| matches!(dispatch.kernel, Kernel::Relay(_)))
}

#[test]
fn a_pick_on_a_still_scene_is_two_dispatches_and_no_transfer() {
    let (mut fixture, ticket) = Fixture::asked();
    let first = fixture.plan();
    assert!(first.transfers.afresh);
    fixture.finish(first, ticket, 0);
    assert!(fixture.planner.plan(&fixture.scene).unwrap().is_none());

    let (mut ticket, second) = (fixture.ask(), fixture.plan());
    assert_eq!((second.commands.dispatches.len(), second.transfers.bytes()), (2, 0));
    complete(second, &[], |_, _| {});
    assert_eq!(ticket.try_take().unwrap().unwrap().value, None);
}

#[test]
fn each_request_gets_the_records_of_its_own_probe() {
    let mut fixture = Fixture::new(GpuOptions::new());
    let tickets = [(); 3].map(|()| fixture.ask());
    complete(fixture.plan(), &[triangle(2), triangle(0)], |_, _| {});
    assert_eq!(tickets.map(|mut ticket| ticket.try_take().unwrap().unwrap().value.is_some()), [true, false, true]);
}

#[test]
fn a_queue_that_overflowed_grows() {
    let (mut fixture, ticket) = Fixture::asked();
    complete(fixture.plan(), &[], |_, header| header.counters[LEAF_QUEUE].0 = 5000);
    let plan = fixture.plan();
    assert!(plan.completion.encode.layout.queues[LEAF_QUEUE].capacity >= 5000 && !plan.transfers.afresh);
    fixture.finish(plan, ticket, 1);
}

#[test]
fn an_encode_that_never_ran_or_missed_an_edit_starts_a_new_copy() {
    for tamper in [|header: &mut Header| header.sequence = 7, |header: &mut Header| header.serial = NONE] {
        let (mut fixture, ticket) = Fixture::asked();
        complete(fixture.plan(), &[], |_, header| tamper(header));
        let plan = fixture.plan();
        assert!(plan.transfers.afresh);
        fixture.finish(plan, ticket, 1);
    }
}

#[test]
fn a_cut_loop_ends_relays() {
    let (mut fixture, ticket) = Fixture::asked();
    let plan = fixture.plan();
    assert!(relays(&plan));
    complete(plan, &[], |_, header| header.loops_cut.0 = 1);
    let plan = fixture.plan();
    assert!(!relays(&plan));
    fixture.finish(plan, ticket, 1);
}

#[test]
fn a_winner_without_a_record_is_never_a_miss() {
    let (mut fixture, ticket) = Fixture::asked();
    complete(fixture.plan(), &[], |best, _| best.fill(0));
    let plan = fixture.plan();
    fixture.finish(plan, ticket, 1);

    let mut ticket = fixture.ask();
    (0..33).for_each(|_| complete(fixture.plan(), &[], |best, _| best.fill(0)));
    assert_eq!(ticket.try_take(), Some(Err(Error::GpuFault("the driver lost a hit".into()))));
}

#[test]
fn requests_that_are_too_large_together_go_alone_and_then_in_shards() {
    let (mut fixture, mut large) = Fixture::asked();
    let (small, overflow) =
        (fixture.ask(), |_: &mut [u32], header: &mut Header| header.counters[RECORD_QUEUE].0 = 1 << 19);
    complete(fixture.plan(), &[], overflow);
    // Both have moved to the bulk track.
    complete(fixture.plan(), &[], |_, _| {});
    let alone = fixture.plan();
    assert_eq!((alone.completion.encode.layout.fixed.probes, alone.completion.encode.track), (1, Track::Bulk));
    complete(alone, &[], overflow);
    // It needs twice a binding, and each shard is to fill half of one.
    for shard in 0..4 {
        assert!(large.is_pending());
        complete(fixture.plan(), &[triangle(0)][..usize::from(shard == 2)], |_, _| {});
    }
    assert_eq!(large.try_take().unwrap().unwrap().value.map(|hit| hit.distance), Some(5.0));
    let plan = fixture.plan();
    fixture.finish(plan, small, 3);
}

#[test]
fn a_request_that_no_shard_makes_smaller_is_too_large() {
    let (mut fixture, mut ticket) = Fixture::asked();
    let mut encodes = 0;
    while ticket.is_pending() {
        complete(fixture.plan(), &[], |_, header| header.counters[RECORD_QUEUE].0 = 1 << 30);
        encodes += 1;
    }
    assert!(matches!(ticket.try_take(), Some(Err(Error::TooLarge(_)))) && encodes < 20, "{encodes} encodes");
}

#[test]
fn each_lane_has_a_plan_of_its_own_in_a_frame() {
    let mut fixture = Fixture::new(GpuOptions::new());
    let (batch, click) = (fixture.planner.request(NearestBatch::new([ray(); 80])).unwrap(), fixture.ask());
    let (first, second) = (fixture.plan(), fixture.planner.plan_next(&fixture.scene).unwrap().unwrap());
    assert!(fixture.planner.plan_next(&fixture.scene).unwrap().is_none());
    complete(first, &[triangle(0)], |_, _| {});
    complete(second, &[], |_, header| header.counters[RECORD_QUEUE].0 = 1 << 16);
    assert!(!click.is_pending() && batch.is_pending());
}

#[test]
fn a_batch_that_is_too_large_goes_in_smaller_shares() {
    let mut fixture = Fixture::new(GpuOptions::new().ray_budget(64));
    let mut ticket = fixture.planner.request(NearestBatch::new([ray(); 80])).unwrap();
    let mut shares = Vec::new();
    while ticket.is_pending() {
        let plan = fixture.plan();
        let rays = plan.completion.encode.layout.fixed.rays;
        shares.push(rays);
        complete(plan, &[triangle(0)], |_, header| header.counters[RECORD_QUEUE].0 += u32::from(rays > 16) << 30);
    }
    assert_eq!(shares, [64, 64, 16, 16, 16, 16, 16]);
    let hits = ticket.try_take().unwrap().unwrap().value;
    assert!(hits.iter().map(|hit| hit.is_some()).eq((0..80).map(|ray| ray % 16 == 0)));
}

#[test]
fn a_full_heap_is_retried_only_while_memory_is_being_freed() {
    let (mut fixture, full) =
        (Fixture::new(GpuOptions::new().upload_budget(1 << 20)), Error::OutOfMemory("a page".into()));
    let mut ticket = fixture.ask();
    for freed_memory in [true, false] {
        assert!(ticket.is_pending());
        let plan = fixture.plan();
        assert!(plan.transfers.afresh);
        fixture.planner.abandon(plan, full.clone(), freed_memory);
    }
    assert_eq!(ticket.try_take(), Some(Err(full)));
    assert!(!fixture.planner.needs_encode(&fixture.scene), "it would upload the same scene in every frame");
    let (ticket, plan) = (fixture.ask(), fixture.plan());
    fixture.finish(plan, ticket, 1);
}

#[test]
fn a_plan_that_is_dropped_ends_its_tickets_and_owes_its_edits() {
    let (mut fixture, mut ticket) = Fixture::asked();
    drop(fixture.plan());
    assert_eq!(ticket.try_take(), Some(Err(Error::EncoderDropped)));
    let (ticket, plan) = (fixture.ask(), fixture.plan());
    assert!(plan.transfers.afresh);
    fixture.finish(plan, ticket, 0);
}
