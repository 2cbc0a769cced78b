//! The benchmark's stalls at a smaller size, with their work and their frames counted.

use raypick::bench::contestants::Adapter;
use raypick::bench::stalls::{Host, Outcome, Question, Setting, Stall};
use raypick::{GpuOptions, SnapKind, Stats, reference};

use crate::support::gpu::{Gpu, shared};

/// What one answer took.
#[derive(Debug)]
struct Cost {
    boxes: u64,
    primitives: u64,
    posed: u64,
    frames: usize,
}

/// The CPU picker and, unless it is skipped, the GPU picker. Neither has been asked anything like it before.
fn hosts(setting: &Setting) -> Vec<Host> {
    // On a shared device, another test's thread could still be in the callback when a frame ends, and so add a frame.
    let gpu = Gpu::open(Default::default()).map(|Gpu { device, queue }| {
        let adapter = Adapter { description: String::new(), is_software: true, device, queue };
        Host::gpu(&adapter, setting, GpuOptions::new().lazy_pipelines(true).count_work(true)).unwrap()
    });
    setting.host_buffer.is_none().then(Host::cpu).into_iter().chain(gpu).collect()
}

/// Every picker must give the same answer.
fn ask(setting: &Setting) -> (Option<Outcome>, Vec<Cost>) {
    let (mut outcome, mut costs) = (None, Vec::new());
    for mut host in hosts(setting) {
        host.load(&setting.scene).unwrap();
        let (before, mut frames): (Stats, _) = (host.stats(), Vec::new());
        let own = host.ask(&setting.scene, setting.question.as_ref().unwrap(), &mut frames).unwrap();
        let after = host.stats();
        costs.push(Cost {
            boxes: after.boxes_tested - before.boxes_tested,
            primitives: after.primitives_tested - before.primitives_tested,
            posed: after.objects_posed - before.objects_posed,
            frames: frames.len(),
        });
        assert!(outcome.as_ref().is_none_or(|first| *first == own), "the pickers differ");
        outcome = Some(own);
    }
    (outcome, costs)
}

fn snap_of(outcome: Option<Outcome>) -> Option<SnapKind> {
    let Some(Outcome::Hit(hit)) = outcome else { panic!("{outcome:?}") };
    hit?.snap
}

fn targets_of(outcome: Option<Outcome>) -> Vec<raypick::Selected> {
    let Some(Outcome::Selection(selection)) = outcome else { panic!("{outcome:?}") };
    selection.targets
}

#[test]
fn what_a_wall_hides_costs_next_to_nothing() {
    let walls = [
        (Stall::Casing, 1.0, Some(SnapKind::Face)),
        // From afar, an edge lies 6 pixels from the cursor, and the nearest parts lie a pixel and a half behind the wall.
        (Stall::CasingFar, 1.0, Some(SnapKind::Edge)),
        (Stall::HiddenBall, 0.02, Some(SnapKind::Face)),
        (Stall::CurvedCasing, 1.0, Some(SnapKind::Vertex)),
        (Stall::BoxedCloud, 0.2, None),
    ];
    for (stall, size, kind) in walls {
        let [(outcome, few), (_, many)] = [size, 10.0 * size].map(|size| ask(&stall.generate(size).unwrap()));
        assert_eq!(snap_of(outcome), kind, "{stall:?}");
        for (few, many) in few.iter().zip(&many) {
            let is_small = [few, many].iter().all(|cost| cost.primitives <= 2000 && cost.frames <= 3);
            let scales = many.boxes + many.primitives <= 2 * (few.boxes + few.primitives);
            println!("{stall:?}: {few:?}, and with ten times as much {many:?}");
            assert!(is_small && scales, "{stall:?}");
        }
    }
}

#[test]
fn an_edge_of_the_casing_costs_only_what_lies_near_it() {
    let (outcome, costs) = ask(&Stall::CasingEdge.generate(1.0).unwrap());
    assert_eq!(snap_of(outcome), Some(SnapKind::Edge));
    // The radius holds some 150,000.
    assert!(costs.iter().all(|cost| cost.primitives <= 15_000), "{costs:?}");
}

#[test]
fn what_shows_through_a_hole_in_the_casing_is_judged_a_share_a_frame() {
    let (outcome, costs) = ask(&Stall::CasingHole.generate(1.0).unwrap());
    assert_eq!(snap_of(outcome), Some(SnapKind::Vertex));
    assert!(costs[0].primitives <= 50_000, "{costs:?}");
    assert!(costs.get(1).is_none_or(|gpu| gpu.primitives <= 5000 * gpu.frames as u64), "{costs:?}");
}

#[test]
fn culled_triangles_are_not_kept() {
    let (outcome, costs) = ask(&Stall::SectionedBall.generate(0.2).unwrap());
    assert_eq!(snap_of(outcome), None);
    // Judging the 100,000 that are left would take over a hundred frames.
    assert!(costs.iter().all(|cost| cost.frames <= 12), "{costs:?}");
}

#[test]
fn a_floor_on_a_section_plane_is_settled_by_one_triangle() {
    let (outcome, costs) = ask(&Stall::FloorInside.generate(0.1).unwrap());
    assert_eq!(targets_of(outcome).len(), 1);
    assert!(costs.iter().all(|cost| cost.primitives <= 8 && cost.frames == 1), "{costs:?}");
}

#[test]
fn a_long_border_is_judged_a_share_a_frame() {
    for stall in [Stall::FloorBorder, Stall::FloorLasso] {
        let setting = stall.generate(0.05).unwrap();
        let ((outcome, costs), Some(Question::Select(query))) = (ask(&setting), &setting.question) else { panic!() };
        let expected = reference::pick(&setting.scene, query.clone()).unwrap().value.targets;
        assert!(targets_of(outcome) == expected && expected.len() == 1, "{stall:?}");
        let Some(gpu) = costs.get(1) else { continue };
        assert!(gpu.frames > 1 && gpu.primitives <= 5000 * gpu.frames as u64, "{stall:?}: {gpu:?}");
    }
}

#[test]
fn many_host_points_are_read_back_a_share_a_frame() {
    let setting = Stall::HostPoints.generate(0.05).unwrap();
    let ((outcome @ Some(_), costs), Some(Question::Select(query))) = (ask(&setting), &setting.question) else {
        return;
    };
    let cloud = raypick::Mesh::builder(raypick::Topology::Points, &setting.host_buffer.as_ref().unwrap().1);
    let expected = reference::pick(&crate::work::scene_of(cloud.build().unwrap()), query.clone()).unwrap().value;
    let primitives = &expected.targets[0].primitives;
    assert!(targets_of(outcome)[0].primitives == *primitives && primitives.len() > 100_000);
    assert!(primitives.len() <= 12_000 * costs[0].frames, "{costs:?}");
}

#[test]
fn only_the_members_of_a_crowd_on_a_border_are_posed() {
    let mut setting = Stall::Crowd.generate(0.25).unwrap();
    setting.edit.as_mut().unwrap()(&mut setting.scene).unwrap();
    let ((outcome, costs), Some(Question::Select(query))) = (ask(&setting), &setting.question) else { panic!() };
    let expected = reference::pick(&setting.scene, query.clone()).unwrap().value.targets;
    assert!(targets_of(outcome) == expected && expected.len() > 400);
    assert!(costs.iter().all(|cost| (1..40).contains(&cost.posed)), "{costs:?}");
}

#[test]
fn no_frame_uploads_much_more_than_others_while_objects_respawn() {
    let mut setting = Stall::Respawn.generate(0.1).unwrap();
    let (mut hosts, mut uploads) = (hosts(&setting), Vec::new());
    hosts.iter_mut().for_each(|host| host.load(&setting.scene).unwrap());
    for _ in 0..300 {
        setting.edit.as_mut().unwrap()(&mut setting.scene).unwrap();
        let before = hosts.last().unwrap().stats().bytes_uploaded;
        let ask =
            |host: &mut Host| host.ask(&setting.scene, setting.question.as_ref().unwrap(), &mut Vec::new()).unwrap();
        let outcomes: Vec<_> = hosts.iter_mut().map(ask).collect();
        assert_eq!(outcomes.first(), outcomes.last());
        uploads.push(hosts.last().unwrap().stats().bytes_uploaded - before);
    }
    uploads.sort_unstable();
    assert!(uploads[299] <= 5 * uploads[150], "{} bytes at worst, and {} at the median", uploads[299], uploads[150]);
    let rays: Vec<_> = crate::work::nearest(300).into_iter().map(Question::Nearest).collect();
    let mut fresh = Host::cpu();
    for (host, ray) in (0..hosts.len()).flat_map(|host| rays.iter().map(move |ray| (host, ray))) {
        let [found, expected] =
            [&mut hosts[host], &mut fresh].map(|one| one.ask(&setting.scene, ray, &mut Vec::new()).unwrap());
        assert_eq!(found, expected);
    }
}

#[test]
fn an_upload_budget_holds_for_many_small_meshes() {
    let (setting, Some(gpu)) = (Stall::Loading.generate(0.4).unwrap(), shared()) else { return };
    let (budget, mut uploads) = (setting.upload_budget.unwrap(), Vec::new());
    let mut picker = gpu.picker(GpuOptions::new().upload_budget(budget));
    while picker.needs_encode(&setting.scene) {
        let before = picker.stats().bytes_uploaded;
        gpu.frame(&mut picker, &setting.scene).unwrap();
        uploads.push(picker.stats().bytes_uploaded - before);
    }
    assert!(uploads.iter().all(|&bytes| bytes <= budget + budget / 16) && uploads.len() < 40, "{uploads:?}");
    let batch = raypick::NearestBatch::new(crate::work::rays(500));
    let found = picker.pick_blocking(&setting.scene, batch.clone()).unwrap();
    assert!(found.complete && found.value == raypick::CpuPicker::new().pick(&setting.scene, batch).unwrap().value);
}
