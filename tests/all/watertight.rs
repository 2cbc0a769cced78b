//! No ray passes between triangles that share an edge or a vertex, or between objects whose edges coincide.
//!
//! `RAYPICK_LEAK_RAYS` sets the number of rays at each scale.

use fastrand::Rng;
use glam::{DMat4, DVec3};
use raypick::{AllHits, AnyHitBatch, Nearest, NearestBatch, Object, Ray, Scene, reference};

use crate::support::pickers;
use crate::support::random::{effort, point, rotation};
use crate::support::shapes::{Triangles, add};

const SCALES: [f64; 3] = [1.0, 1e-4, 1e5];

fn ray_count() -> usize {
    effort("RAYPICK_LEAK_RAYS", 10_000)
}

/// All the rays go through both kinds of batch, and a share of them through the slower ways.
fn assert_no_leak(scene: &Scene, rays: &[Ray], what: &str) {
    let share = &rays[..rays.len() / 50];
    let by_reference = reference::pick(scene, AnyHitBatch::new(share)).unwrap().value;
    assert_eq!(by_reference.iter().filter(|&&hit| !hit).count(), 0, "reference, {what}");
    let singles: Vec<Nearest> = share.iter().copied().map(Nearest::new).collect();
    for mut picker in pickers() {
        let leaks = [
            picker.pick(scene, NearestBatch::new(rays)).iter().filter(Option::is_none).count(),
            picker.pick(scene, AnyHitBatch::new(rays)).iter().filter(|&&hit| !hit).count(),
            picker.pick_each(scene, &singles).iter().filter(|hit| hit.is_none()).count(),
        ];
        assert_eq!(leaks, [0; 3], "{picker}, {what}: leaks of the nearest batch, the any-hit batch and single picks");
    }
}

/// Rays from near the middle of a closed mesh, at its vertices and at points on its edges.
fn rays_from_inside(rng: &mut Rng, ball: &Triangles, scale: f64, transform: DMat4, count: usize) -> Vec<Ray> {
    let triangles: Vec<_> = ball.corners().collect();
    let ray = |_| {
        let (corners, from) = (triangles[rng.usize(..triangles.len())], rng.usize(0..3));
        let along = if rng.u32(0..3) == 0 { 0.0 } else { rng.f64() };
        let aim = corners[from].as_dvec3().lerp(corners[(from + 1) % 3].as_dvec3(), along);
        let origin = if rng.u32(0..8) == 0 { DVec3::ZERO } else { point(rng) * 0.3 * scale };
        Ray::new(transform.transform_point3(origin), transform.transform_vector3(aim - origin)).unwrap()
    };
    (0..count).map(ray).collect()
}

#[test]
fn no_ray_leaves_a_closed_mesh() {
    let rng = &mut Rng::with_seed(1);
    for scale in SCALES {
        let (ball, mut scene) = (Triangles::ball(12).map(|position| position * scale as f32), Scene::new());
        add(&mut scene, ball.mesh(), |object| object);
        let rays = rays_from_inside(rng, &ball, scale, DMat4::IDENTITY, ray_count());
        assert_no_leak(&scene, &rays, &format!("scale {scale}"));
    }
}

#[test]
fn no_bundle_of_rays_leaves_a_closed_mesh() {
    let (rng, ball, mut scene) = (&mut Rng::with_seed(7), Triangles::ball(12), Scene::new());
    add(&mut scene, ball.mesh(), |object| object);
    let (triangles, mut rays): (Vec<_>, _) = (ball.corners().collect(), Vec::new());
    while rays.len() < ray_count() {
        let [from, to, _] = triangles[rng.usize(..triangles.len())].map(|corner| corner.as_dvec3());
        let middle = point(rng) * 0.3;
        rays.extend((0..8).map(|ray| {
            let (origin, aim) = (middle + point(rng) * 0.005, from.lerp(to, 0.02 * f64::from(ray / 2)));
            Ray::new(origin, aim - origin).unwrap()
        }));
    }
    assert_no_leak(&scene, &rays, "bundles");
}

#[test]
fn no_ray_leaves_a_closed_mesh_that_is_stretched_turned_and_far_away() {
    let rng = &mut Rng::with_seed(2);
    for scale in SCALES {
        let (ball, mut scene) = (Triangles::ball(8).unwelded(), Scene::new());
        let stretch = DVec3::new(-1.0, 3.0, 0.1) * scale;
        let transform = DMat4::from_scale_rotation_translation(stretch, rotation(rng), point(rng) * 1e7 * scale);
        let object = add(&mut scene, ball.mesh(), |object| object.transform(transform));
        let as_kept = DMat4::from_cols_array(&scene.object(object).unwrap().transform());
        assert_no_leak(&scene, &rays_from_inside(rng, &ball, 1.0, as_kept, ray_count() / 4), &format!("scale {scale}"));
    }
}

#[test]
fn a_ray_from_inside_a_convex_mesh_crosses_it_once() {
    let rng = &mut Rng::with_seed(3);
    for scale in SCALES {
        let convex = Triangles::ball(6).map(|position| position.normalize() * scale as f32);
        let mut scene = Scene::new();
        add(&mut scene, convex.mesh(), |object| object);
        let rays = rays_from_inside(rng, &convex, scale, DMat4::IDENTITY, ray_count() / 100);
        let queries: Vec<AllHits> = rays.into_iter().map(AllHits::new).collect();
        for mut picker in crate::support::pickers_and_reference() {
            for (found, query) in picker.pick_each(&scene, &queries).iter().zip(&queries) {
                assert_eq!(found.hits.len(), 1, "{picker}, {query:?}: {found:?}");
            }
        }
    }
}

#[test]
fn no_ray_passes_between_tiles() {
    let rng = &mut Rng::with_seed(4);
    for (scale, offset) in [(1.0, 0.0), (1.0 / 8192.0, 0.0), (1e5, 0.0), (1.0, 1e7)] {
        let mut scene = Scene::new();
        let tile = scene.add_mesh(Triangles::grid(2).mesh());
        // Quarter turns and mirrors leave the edges where they are, and give each tile a space of its own.
        let turns = [(DVec3::X, DVec3::Y), (DVec3::Y, -DVec3::X), (-DVec3::X, DVec3::Y), (-DVec3::Y, -DVec3::X)];
        let at = |x: f64, y: f64| DVec3::new(2.0 * x - 5.0, 2.0 * y - 5.0, 0.0) * scale + offset;
        for i in 0..36 {
            let (x, y) = turns[rng.usize(0..4)];
            let turn = DMat4::from_mat3(glam::DMat3::from_cols(x, y, DVec3::Z) * scale);
            scene
                .add_object(Object::new(tile).transform(turn).translation(at((i % 6).into(), (i / 6).into())))
                .unwrap();
        }
        let ray = |_| {
            let mut seam = || f64::from(rng.u32(0..5)) + 0.5;
            let (x, y) = (seam(), seam());
            let aim = [at(x, y), at(x + rng.f64() - 0.5, y), at(x, y + rng.f64() - 0.5)][rng.usize(0..3)];
            let origin = aim + point(rng) * scale * [3.0, 300.0][rng.usize(0..2)];
            Ray::new(origin, aim - origin).unwrap()
        };
        let rays: Vec<Ray> = (0..ray_count() / 2).map(ray).collect();
        assert_no_leak(&scene, &rays, &format!("scale {scale}, offset {offset}"));
    }
}
