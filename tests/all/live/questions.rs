//! Queries of every kind behind one type, with answers that can be compared from one scene to another.

use std::fmt::Debug;

use fastrand::Rng;
use glam::{DVec2, DVec3};
use raypick::wgpu31::GpuPicker;
use raypick::{
    AllHits, AnyHitBatch, BatchHits, Closest, Hit, Hits, Nearest, NearestBatch, Overlap, Primitive, Query, Radius, Ray,
    Result, Select, SelectMode, Selected, Selection, Snap, SnapKind, Snapshot, Sweep, Target, reference,
};

use crate::support::random::{World, between, point};

pub const KINDS: usize = 13;

/// A hit or a selected target, without ids. An instance is known by the sum of its index and its object's tag.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Finding {
    name: (u64, Option<u32>, Option<u64>),
    primitives: Vec<u32>,
    front_face: bool,
    snap: Option<SnapKind>,
    /// The position, the local position, the normal, the barycentrics, the smooth normal and the UV.
    vectors: [DVec3; 6],
}

/// `None` is a miss.
pub type Findings = Vec<Option<Finding>>;

fn name(target: Target, tag: u64, part_tag: Option<u64>) -> (u64, Option<u32>, Option<u64>) {
    (tag + u64::from(target.instance().unwrap_or(0)), target.part(), part_tag)
}

pub fn on_ray(hit: Option<Hit>) -> Option<Finding> {
    hit.map(|hit| Finding {
        name: name(hit.target, hit.tag, hit.part_tag),
        primitives: vec![hit.primitive.index()],
        front_face: hit.front_face,
        snap: hit.snap,
        vectors: [
            hit.position,
            hit.local_position,
            hit.normal,
            hit.primitive.barycentrics().unwrap_or_default(),
            hit.smooth_normal.unwrap_or_default(),
            hit.uv.map_or([0.0; 3], |[u, v]| [u, v, 1.0]),
        ]
        .map(DVec3::from),
    })
}

/// Such a point often lies on an edge, where rounding picks among the triangles, or on a sphere's rim, seen edge-on.
fn beside_cursor(hit: Option<Hit>) -> Findings {
    let finding = |hit: Hit| {
        let position = if matches!(hit.primitive, Primitive::Sphere { .. }) { [0.0; 3] } else { hit.position };
        let name = name(hit.target, hit.tag, hit.part_tag);
        let [from, to] = hit.edge.unwrap_or_default().map(DVec3::from);
        let vectors = [position.into(), from.min(to), from.max(to), DVec3::ZERO, DVec3::ZERO, DVec3::ZERO];
        Finding { name, snap: hit.snap, vectors, ..Finding::default() }
    };
    vec![hit.map(finding)]
}

fn selected(selection: Selection) -> Findings {
    let finding = |Selected { target, tag, part_tag, primitives, .. }| {
        Some(Finding { name: name(target, tag, part_tag), primitives, ..Finding::default() })
    };
    let mut findings: Findings = selection.targets.into_iter().map(finding).collect();
    findings.sort_by_key(|finding| finding.as_ref().map(|finding| finding.name));
    findings
}

/// The GPU poses and places in f32, so vectors may differ a little. All else must be equal.
#[track_caller]
pub fn assert_same(context: impl Debug, found: &Findings, expected: &Findings) {
    let label = |finding: &Finding| Finding { vectors: Default::default(), ..finding.clone() };
    let same = |a: &Finding, b: &Finding| {
        label(a) == label(b) && a.vectors.iter().zip(b.vectors).all(|(a, b)| a.distance(b) < 2e-3)
    };
    for index in 0..found.len().max(expected.len()) {
        let [found, expected] = [found, expected].map(|findings| findings.get(index));
        let agree = match (found, expected) {
            (Some(Some(found)), Some(Some(expected))) => same(found, expected),
            _ => found == expected,
        };
        assert!(agree, "{context:?}\nat {index}, found {found:?}\n   expected {expected:?}");
    }
}

pub struct Reply {
    pub findings: Findings,
    /// `None` unless it describes the whole scene at one revision.
    pub revision: Option<u64>,
}

/// Takes from a ticket.
pub type Claim = Box<dyn FnMut() -> Option<Result<Reply>>>;

pub trait Question: Debug {
    fn request(&self, picker: &mut GpuPicker) -> Claim;
    /// What the reference finds.
    fn truth(&self, scene: &Snapshot) -> Findings;
}

#[derive(Debug)]
struct Typed<Q: Query>(Q, fn(Q::Output) -> Findings);

impl<Q: Query> Question for Typed<Q> {
    fn request(&self, picker: &mut GpuPicker) -> Claim {
        let (mut ticket, findings) = (picker.request(self.0.clone()).unwrap(), self.1);
        Box::new(move || {
            Some(ticket.try_take()?.map(|answer| Reply {
                revision: (answer.complete && answer.first_revision == answer.revision).then_some(answer.revision),
                findings: findings(answer.value),
            }))
        })
    }

    fn truth(&self, scene: &Snapshot) -> Findings {
        self.1(reference::pick(scene, self.0.clone()).unwrap().value)
    }
}

/// Draws questions about what lies within a few units of the origin.
pub struct Questions(World);

impl Questions {
    pub const SIZE: f64 = 3.0;

    pub fn new() -> Self {
        let mut world = World::new(0, 0);
        world.size = Self::SIZE;
        Self(world)
    }

    pub fn ray(rng: &mut Rng) -> Ray {
        let (origin, aim) = (point(rng) * 3.0 * Self::SIZE, point(rng) * 0.8 * Self::SIZE);
        Ray::new(origin, aim - origin).unwrap()
    }

    /// A question of one of the [`KINDS`].
    pub fn draw(&self, rng: &mut Rng, kind: usize, ignored: &[Target]) -> Box<dyn Question> {
        let (view, filter) = (self.0.view(rng), self.0.filter(rng).ignore(ignored.iter().copied()));
        let (camera, cursor) = (&view.camera, view.cursor(rng).midpoint(view.min.midpoint(view.max)));
        let (pixels, rays) = (between(rng, 1.0..8.0), [(); 24].map(|()| Self::ray(rng)));
        let mut select = |mode, half: f64| {
            let half = (view.max - view.min) * half;
            let region = match rng.bool() {
                true => Select::rect(camera, cursor - half, cursor + half),
                false => Select::lasso(camera, (0..5).map(|i| cursor + half * DVec2::from_angle(1.25 * f64::from(i)))),
            };
            let region = region.unwrap().mode(mode).with_primitives(mode != SelectMode::Visible && rng.bool());
            Box::new(Typed(region.filter(filter.clone()), selected))
        };
        match kind {
            0 => select(SelectMode::Touching, 0.15),
            1 => select(SelectMode::Inside, 0.4),
            2 => select(SelectMode::Visible, 0.07),
            3 => Box::new(Typed(Nearest::new(rays[0]).filter(filter), |hit| vec![on_ray(hit)])),
            4 => Box::new(Typed(AllHits::new(rays[0]).filter(filter), |all: Hits| {
                all.hits.into_iter().map(Some).map(on_ray).collect()
            })),
            5 => Box::new(Typed(Radius::new(camera, cursor, pixels).unwrap().filter(filter), beside_cursor)),
            6 => Box::new(Typed(Snap::new(camera, cursor, pixels).unwrap().filter(filter), beside_cursor)),
            7 => Box::new(Typed(NearestBatch::new(rays).filter(filter), |hits: BatchHits| {
                hits.iter().map(on_ray).collect()
            })),
            8 => Box::new(Typed(
                Closest::new(point(rng) * Self::SIZE).unwrap().filter(filter.distance(..)),
                beside_cursor,
            )),
            9 => Box::new(Typed(Sweep::new(rays[0], pixels / 20.0).unwrap().filter(filter), beside_cursor)),
            10 => {
                let brush =
                    Overlap::sphere(point(rng) * Self::SIZE, 1.0 + pixels / 4.0).unwrap().with_primitives(rng.bool());
                Box::new(Typed(brush.filter(filter), selected))
            }
            11 => {
                let kinds = [SnapKind::Midpoint, SnapKind::Edge, SnapKind::Section];
                Box::new(Typed(Snap::new(camera, cursor, pixels).unwrap().to(kinds).filter(filter), beside_cursor))
            }
            _ => Box::new(Typed(AnyHitBatch::new(rays).filter(filter), |blocked: Vec<bool>| {
                blocked.into_iter().map(|blocked| blocked.then(Finding::default)).collect()
            })),
        }
    }
}
