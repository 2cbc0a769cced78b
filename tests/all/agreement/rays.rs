//! Nearest hits, all hits and batches. Random rays graze nothing, so no difference is excused.

use glam::DVec3;
use raypick::{AllHits, AnyHitBatch, Hit, Nearest, NearestBatch, Ray, reference};

use super::{Trial, on_many_worlds};
use crate::support::compare::assert_same_hit;
use crate::support::random::point;

#[test]
fn nearest_hits_agree() {
    on_many_worlds(nearest);
}

#[test]
fn all_hits_agree() {
    on_many_worlds(all_hits);
}

#[test]
fn batches_agree() {
    on_many_worlds(batches);
}

#[test]
fn batches_of_neighbouring_rays_agree() {
    on_many_worlds(|trial| {
        let mut rays = Vec::new();
        for _ in 0..16 {
            let (middle, spread) = (ray(trial), 0.1_f64.powi(trial.rng.i32(1..5)));
            let size = if trial.rng.bool() { trial.world.size } else { 0.0 };
            rays.extend((0..8).map(|_| {
                let origin = DVec3::from(middle.origin()) + point(&mut trial.rng) * spread * size;
                Ray::new(origin, DVec3::from(middle.direction()) + point(&mut trial.rng) * spread).unwrap()
            }));
        }
        batch(trial, &rays) + batch(trial, &rays[3..])
    });
}

fn ray(Trial { world, rng, .. }: &mut Trial) -> Ray {
    let view = world.view(rng);
    if rng.u32(0..3) == 0 { view.camera.ray(view.cursor(rng)).unwrap() } else { world.ray(rng) }
}

pub(super) fn nearest(trial: &mut Trial) -> usize {
    let Trial { seed, world, .. } = *trial;
    let queries: Vec<Nearest> =
        (0..60).map(|_| Nearest::new(ray(trial)).filter(world.filter(&mut trial.rng))).collect();
    let answer = |query: &Nearest| reference::pick(&world.scene, query.clone()).unwrap().value;
    let expected: Vec<Option<Hit>> = queries.iter().map(answer).collect();
    for picker in &mut *trial.pickers {
        for (i, found) in picker.pick_each(&world.scene, &queries).into_iter().enumerate() {
            let context = format_args!("{picker}, seed {seed}, {:?}", queries[i]);
            assert_same_hit(context, found, expected[i], world.tolerance(expected[i]));
        }
    }
    expected.iter().flatten().count()
}

pub(super) fn all_hits(trial: &mut Trial) -> usize {
    let Trial { seed, world, .. } = *trial;
    let query = |_| {
        let query = AllHits::new(ray(trial)).filter(world.filter(&mut trial.rng)).first_per_target(trial.rng.bool());
        if trial.rng.bool() { query.limit(trial.rng.usize(0..4)) } else { query }
    };
    let queries: Vec<AllHits> = (0..40).map(query).collect();
    let expected: Vec<_> = queries.iter().map(|query| reference::pick(&world.scene, query.clone()).unwrap()).collect();
    for picker in &mut *trial.pickers {
        for (found, expected) in picker.pick_each(&world.scene, &queries).into_iter().zip(&expected) {
            let (context, expected) = (format!("{picker}, seed {seed}, {:?}", expected.query), &expected.value);
            assert!(world.is_dressed || found.hits.is_sorted_by_key(|hit| hit.distance), "{context}");
            for i in 0..found.hits.len().max(expected.hits.len()) {
                let expected = expected.hits.get(i).copied();
                assert_same_hit(&context, found.hits.get(i).copied(), expected, world.tolerance(expected));
            }
            assert_eq!(found.truncated, expected.truncated, "{context}");
        }
    }
    expected.iter().filter(|answer| answer.value.hits.len() > 1).count()
}

pub(super) fn batches(trial: &mut Trial) -> usize {
    let of_size = |count| {
        let rays: Vec<Ray> = (0..count).map(|_| ray(trial)).collect();
        batch(trial, &rays)
    };
    [1, 70, 400].map(of_size).iter().sum()
}

fn batch(trial: &mut Trial, rays: &[Ray]) -> usize {
    let Trial { seed, world, .. } = *trial;
    let filter = world.filter(&mut trial.rng);
    let query = NearestBatch::new(rays).filter(filter.clone());
    let expected = reference::pick(&world.scene, query.clone()).unwrap().value;
    for picker in &mut *trial.pickers {
        let nearest = picker.pick(&world.scene, query.clone());
        let any = picker.pick(&world.scene, AnyHitBatch::new(rays).filter(filter.clone()));
        assert_eq!((nearest.len(), any.len()), (rays.len(), rays.len()), "{picker}");
        for (i, expected) in expected.iter().enumerate() {
            let context = format_args!("{picker}, seed {seed}, {:?}, {filter:?}", rays[i]);
            assert_same_hit(context, nearest.get(i), expected, world.tolerance(expected));
            assert_eq!(any[i], expected.is_some(), "{context}");
        }
    }
    expected.iter().flatten().count()
}
