//! Closest points, sweeps and overlaps. Random balls graze nothing, so no difference is excused.

use glam::{DMat4, DVec3};
use raypick::{Closest, ClosestBatch, Filter, Hit, Overlap, Primitive, Query, Sweep, reference};

use super::{Trial, on_many_worlds, with_place_of};
use crate::support::compare::assert_same_hit;
use crate::support::random::{World, between, linear, point};

#[test]
fn closest_points_agree() {
    on_many_worlds(closest);
}

#[test]
fn sweeps_agree() {
    on_many_worlds(sweep);
}

#[test]
fn overlaps_agree() {
    on_many_worlds(overlap);
}

/// The usual distance ranges are meant for rays, and would leave a ball little to find.
fn filter(Trial { world, rng, .. }: &mut Trial) -> Filter {
    let filter = world.filter(rng).distance(..);
    if rng.u32(0..5) == 0 {
        filter.distance(world.size * between(rng, 0.0..0.1)..world.size * between(rng, 0.2..2.0))
    } else {
        filter
    }
}

#[track_caller]
fn assert_agrees(context: impl std::fmt::Display, world: &World, found: Option<Hit>, expected: Option<Hit>) {
    match found.zip(expected) {
        // A stretched or cut sphere is searched in facets.
        Some((found, expected)) if matches!(expected.primitive, Primitive::Sphere { .. }) => {
            let gap = DVec3::from(found.position).distance(expected.position.into());
            let is_near = gap < 1e-3 * world.size && (found.distance - expected.distance).abs() < 1e-6 * world.size;
            let is_alike = (found.target, found.front_face) == (expected.target, expected.front_face);
            assert!(is_near && is_alike, "{context}\n   found {found:?}\nexpected {expected:?}");
        }
        _ => assert_same_hit(context, with_place_of(world, found, expected), expected, world.tolerance(expected)),
    }
}

fn check<Q: Query<Output = Option<Hit>>>(Trial { seed, world, pickers, .. }: &mut Trial, queries: &[Q]) -> usize {
    let expected: Vec<_> =
        queries.iter().map(|query| reference::pick(&world.scene, query.clone()).unwrap().value).collect();
    for picker in pickers.iter_mut() {
        for (i, found) in picker.pick_each(&world.scene, queries).into_iter().enumerate() {
            assert_agrees(format_args!("{picker}, seed {seed}, {:?}", queries[i]), world, found, expected[i]);
        }
    }
    expected.iter().flatten().count()
}

pub(super) fn closest(trial: &mut Trial) -> usize {
    let Trial { seed, world, .. } = *trial;
    let mut draw = |_| {
        let from = world.centre + point(&mut trial.rng) * world.size * [1.0, 1.0, 1.0, 30.0][trial.rng.usize(0..4)];
        let query = Closest::new(from).unwrap().filter(filter(trial));
        if trial.rng.u32(0..3) == 0 { query.within(world.size * between(&mut trial.rng, 0.0..0.4)) } else { query }
    };
    let queries: Vec<Closest> = (0..16).map(&mut draw).collect();

    let batch = ClosestBatch::new((0..12).map(|_| world.point(&mut trial.rng))).unwrap().filter(filter(trial));
    let expected = reference::pick(&world.scene, batch.clone()).unwrap().value;
    for picker in trial.pickers.iter_mut() {
        let found = picker.pick(&world.scene, batch.clone());
        assert_eq!(found.len(), 12, "{picker}");
        for (i, (found, expected)) in found.iter().zip(expected.iter()).enumerate() {
            assert_agrees(format_args!("{picker}, seed {seed}, point {i} of {batch:?}"), world, found, expected);
        }
    }
    check(trial, &queries)
}

pub(super) fn sweep(trial: &mut Trial) -> usize {
    let world = trial.world;
    let mut draw = |_| {
        let radius = world.size * [0.002, 0.03, 0.3][trial.rng.usize(0..3)] * between(&mut trial.rng, 0.2..1.0);
        Sweep::new(world.ray(&mut trial.rng), radius).unwrap().filter(filter(trial))
    };
    let queries: Vec<Sweep> = (0..24).map(&mut draw).collect();
    check(trial, &queries)
}

pub(super) fn overlap(trial: &mut Trial) -> usize {
    let Trial { seed, world, .. } = *trial;
    let mut draw = |_| {
        let rng = &mut trial.rng;
        let (centre, size) = (world.point(rng), world.size * [0.1, 0.4, 1.2][rng.usize(0..3)]);
        let half = (point(rng).abs() + 0.1) * size;
        let query = match rng.u32(0..4) {
            0 => Overlap::aabb(centre + half, centre - half),
            1 => {
                let linear = std::iter::repeat_with(|| linear(rng)).find(|linear| linear.determinant().abs() > 0.01);
                Overlap::cuboid(DMat4::from_mat3_translation(linear.unwrap(), centre), half)
            }
            _ => Overlap::sphere(centre, half.x),
        };
        query.unwrap().with_primitives(rng.bool()).with_vertices(rng.bool()).filter(filter(trial))
    };
    let queries: Vec<Overlap> = (0..16).map(&mut draw).collect();
    let expected: Vec<_> = queries.iter().map(|query| reference::pick(&world.scene, query.clone()).unwrap()).collect();
    for picker in trial.pickers.iter_mut() {
        for (found, expected) in picker.pick_each(&world.scene, &queries).into_iter().zip(&expected) {
            let (query, expected) = (&expected.query, &expected.value);
            let missing: Vec<_> = expected.targets.iter().filter(|target| !found.targets.contains(target)).collect();
            let extra: Vec<_> = found.targets.iter().filter(|target| !expected.targets.contains(target)).collect();
            assert!(found == *expected, "{picker}, seed {seed}\n{query:?}\nmissing {missing:?}\nextra {extra:?}");
        }
    }
    expected.iter().filter(|answer| !answer.value.targets.is_empty()).count()
}
