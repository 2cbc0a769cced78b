//! Picks within a radius, and snaps.

use glam::{DVec2, DVec3};
use raypick::{Camera, Hit, Primitive, Query, Radius, Size, Snap, SnapKind, reference};

use super::{Trial, on_many_worlds, with_place_of};
use crate::support::compare::difference;
use crate::support::random::{World, between};

#[test]
fn radius_picks_agree() {
    on_many_worlds(radius);
}

#[test]
fn snaps_agree() {
    on_many_worlds(snap);
}

#[test]
fn snaps_for_measuring_agree() {
    on_many_worlds(measuring);
}

pub(super) fn measuring(trial: &mut Trial) -> usize {
    use SnapKind::{Corner, Edge, Face, Midpoint, Section, Vertex};
    let choices: [&[SnapKind]; 5] =
        [&[Corner, Midpoint, Edge], &[Midpoint, Section], &[Section, Face], &[Vertex, Edge], &[Corner]];
    check(trial, |camera, cursor, pixels, filter, angle| {
        // The radius's last bits stand in for further random numbers.
        let (kinds, depth) = (choices[pixels.to_bits() as usize % 5], [1.0, 0.1, 30.0][pixels.to_bits() as usize % 3]);
        let snap = Snap::new(camera, cursor, pixels).unwrap().filter(filter).crease_angle(angle);
        snap.to(kinds.iter().copied()).depth_tolerance(Size::Pixels(depth))
    })
}

pub(super) fn radius(trial: &mut Trial) -> usize {
    check(trial, |camera, cursor, pixels, filter, _| Radius::new(camera, cursor, pixels).unwrap().filter(filter))
}

pub(super) fn snap(trial: &mut Trial) -> usize {
    check(trial, |camera, cursor, pixels, filter, angle| {
        Snap::new(camera, cursor, pixels).unwrap().filter(filter).crease_angle(angle)
    })
}

/// `ask` takes a camera, a cursor, a radius, a filter and a crease angle.
pub(super) fn check<Q: Query<Output = Option<Hit>>>(
    Trial { seed, world, rng, pickers }: &mut Trial,
    ask: impl Fn(&Camera, DVec2, f64, raypick::Filter, f64) -> Q,
) -> usize {
    let mut draw = |_| {
        let (view, most) = (world.view(rng), [1.5, 4.0, 12.0][rng.usize(0..3)]);
        let angle = [0.0, 0.2, 0.6, 2.0][rng.usize(0..4)];
        (view.camera, view.cursor(rng), between(rng, 0.0..most), world.filter(rng), angle)
    };
    let drawn: Vec<_> = (0..40).map(&mut draw).collect();
    let nudged = |i: usize, nudge: DVec2| {
        let (camera, cursor, pixels, filter, angle) = &drawn[i];
        ask(camera, cursor + nudge, *pixels, filter.clone(), *angle)
    };
    let answer = |query: Q| reference::pick(&world.scene, query).unwrap().value;
    let queries: Vec<Q> = (0..drawn.len()).map(|i| nudged(i, DVec2::ZERO)).collect();
    let expected: Vec<Option<Hit>> = queries.iter().cloned().map(answer).collect();

    for picker in pickers.iter_mut() {
        for (i, found) in picker.pick_each(&world.scene, &queries).into_iter().enumerate() {
            let (camera, cursor, ..) = &drawn[i];
            let Some(difference) = difference_beside_cursor(world, camera, *cursor, found, expected[i]) else {
                continue;
            };
            // The reference shows a graze by choosing otherwise when the cursor moves by a step of its rounding.
            let nudges = (0..16).map(|turn| DVec2::from_angle(f64::from(turn)) * f64::from(turn + 1) / 16384.0);
            let mut others = nudges.map(|nudge| answer(nudged(i, nudge)));
            let is_graze = choice(found) != choice(expected[i]) && others.any(|other| choice(other) == choice(found));
            assert!(is_graze, "{picker}, seed {seed}: {difference}\n{:?}\n{found:?}\n{:?}", queries[i], expected[i]);
        }
    }
    expected.iter().flatten().count()
}

fn choice(hit: Option<Hit>) -> impl PartialEq {
    hit.map(|hit| (hit.target, hit.primitive.index(), hit.snap))
}

/// A sphere's silhouette is seen edge-on, so its depth and side are ill-defined: only its place on the screen counts.
fn difference_beside_cursor(
    world: &World,
    camera: &Camera,
    cursor: DVec2,
    found: Option<Hit>,
    expected: Option<Hit>,
) -> Option<&'static str> {
    let pixels = |hit: Hit| camera.project(hit.position).map_or(f64::NAN, |pixel| cursor.distance(pixel.into()));
    let radius = |hit: Hit| DVec3::from(hit.local_position).length();
    match found.zip(expected).filter(|_| choice(found) == choice(expected)) {
        Some((found, expected))
            if matches!(expected.primitive, Primitive::Sphere { .. }) && pixels(expected) > 1e-3 =>
        {
            let on_sphere = (radius(found) / radius(expected) - 1.0).abs() < 1e-5;
            (!on_sphere || (pixels(found) - pixels(expected)).abs() > 3e-3).then_some("the points on the sphere differ")
        }
        _ => difference(with_place_of(world, found, expected), expected, world.tolerance(expected)),
    }
}
