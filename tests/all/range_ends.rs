//! Surfaces at the start or the end of a ray, or of a distance range, at any distance from the origin.

use std::ops::Bound::{Excluded, Included, Unbounded};

use fastrand::Rng;
use glam::{DMat4, DVec3};
use raypick::{AllHits, AnyHitBatch, Filter, Hit, Mesh, Nearest, NearestBatch, Ray, Scene};

use crate::support::compare::assert_hit;
use crate::support::random::{point, rotation};
use crate::support::shapes::{Triangles, add, add_square, down};
use crate::support::{Picker, pickers_and_reference};

pub const OFFSETS: [f64; 5] = [0.0, 100.0, 1000.0, 1e5, 1e7];

/// Calls `check` with a convex solid, and with eyes outside it and what each sees of it.
fn on_convex_solids(check: impl Fn(&mut Picker, &Scene, &[(DVec3, Hit)])) {
    let (rng, mut pickers) = (&mut Rng::with_seed(11), pickers_and_reference());
    for (offset, is_sphere) in OFFSETS.into_iter().flat_map(|offset| [(offset, false), (offset, true)]) {
        let (mut scene, centre) = (Scene::new(), DVec3::splat(offset) + point(rng));
        let transform = DMat4::from_scale_rotation_translation(DVec3::new(1.0, 0.7, 1.3), rotation(rng), centre);
        let mesh = if is_sphere { Mesh::sphere(1.0).unwrap() } else { Triangles::cube().mesh() };
        add(&mut scene, mesh, |solid| solid.transform(transform));
        let eyes: Vec<_> = (0..120).map(|_| centre + point(rng).normalize() * 6.0).collect();
        let rays: Vec<_> = eyes.iter().map(|&eye| Ray::new(eye, centre + point(rng) * 1.2 - eye).unwrap()).collect();
        for picker in &mut pickers {
            let hits = picker.pick(&scene, NearestBatch::new(&rays[..]));
            let sights: Vec<_> = eyes.iter().zip(hits.iter()).filter_map(|(&eye, hit)| Some((eye, hit?))).collect();
            assert!(sights.len() > 30);
            check(picker, &scene, &sights);
        }
    }
}

/// Asserts that all these rays hit, or that none does, however they are asked.
#[track_caller]
fn assert_all(picker: &mut Picker, scene: &Scene, rays: &[Ray], hit: bool) {
    let singles = picker.pick_each(scene, &rays.iter().copied().map(Nearest::new).collect::<Vec<_>>());
    let batch = picker.pick(scene, NearestBatch::new(rays));
    let any = picker.pick(scene, AnyHitBatch::new(rays));
    for (index, ray) in rays.iter().enumerate() {
        assert_eq!([singles[index].is_some(), batch.get(index).is_some(), any[index]], [hit; 3], "{picker}: {ray:?}");
    }
}

#[test]
fn r1_a_ray_from_a_hit_leaves_its_surface() {
    on_convex_solids(|picker, scene, sights| {
        let leaving = sights.iter().flat_map(|&(eye, hit)| {
            let (position, normal) = (DVec3::from(hit.position), DVec3::from(hit.normal));
            let grazing = normal.any_orthonormal_vector() + normal * 1e-3;
            [normal, (position - eye).reflect(normal), grazing].map(|direction| Ray::new(position, direction).unwrap())
        });
        assert_all(picker, scene, &leaving.collect::<Vec<_>>(), false);
    });
}

#[test]
fn r1_a_ray_that_goes_on_from_a_hit_finds_the_far_side() {
    on_convex_solids(|picker, scene, sights| {
        let rays = sights.iter().map(|&(eye, hit)| Ray::new(hit.position, DVec3::from(hit.position) - eye).unwrap());
        for hits in picker.pick_each(scene, &rays.map(AllHits::new).collect::<Vec<_>>()) {
            assert_eq!(hits.hits.iter().map(|hit| hit.front_face).collect::<Vec<_>>(), [false], "{picker}");
        }
    });
}

#[test]
fn r2_a_ray_that_ends_at_a_hit_finds_it() {
    on_convex_solids(|picker, scene, sights| {
        let rays: Vec<_> = sights.iter().map(|&(eye, hit)| Ray::between(eye, hit.position).unwrap()).collect();
        assert_all(picker, scene, &rays, true);
        let open = rays.iter().map(|&ray| Nearest::new(ray).filter(Filter::new().distance(..ray.length())));
        assert!(picker.pick_each(scene, &open.collect::<Vec<_>>()).iter().all(Option::is_none), "{picker}");
    });
}

/// The allowance at a ray's start is rounding, not an epsilon, and only that across the surface.
#[test]
fn a_surface_just_beyond_the_start_is_still_hit() {
    for (offset, gap) in [([0.0; 3], 1e-13), ([1e7; 3], 1e-7), ([1e13, 0.0, 0.0], 1e-12)] {
        let mut scene = Scene::new();
        add(&mut scene, Triangles::square().mesh(), |square| square.translation(offset));
        let ray = Ray::new(DVec3::from(offset) + DVec3::new(0.25, 0.5, gap), DVec3::NEG_Z).unwrap();
        pickers_and_reference().iter_mut().for_each(|picker| assert_all(picker, &scene, &[ray], true));
    }
}

#[test]
fn r3_an_open_range_leaves_out_its_bound() {
    let mut scene = Scene::new();
    let [near, far] = [1.0, 0.0].map(|z| add_square(&mut scene, z));
    for mut picker in pickers_and_reference() {
        let mut within =
            |range| picker.pick(&scene, Nearest::new(down(0.1, 0.2)).filter(Filter::new().distance(range)));
        assert_eq!([within((Unbounded, Excluded(4.0))), within((Excluded(4.0), Excluded(5.0)))], [None; 2]);
        assert_hit("open", within((Excluded(4.0), Unbounded)), far, 5.0);
        assert_hit("closed", within((Included(4.0), Included(4.0))), near, 4.0);
    }
}

#[test]
fn r3_a_loop_that_goes_past_each_hit_ends() {
    on_convex_solids(|picker, scene, sights| {
        for &(eye, hit) in &sights[..4] {
            let ray = Ray::new(eye, DVec3::from(hit.position) - eye).unwrap();
            let mut past =
                |start| picker.pick(scene, Nearest::new(ray).filter(Filter::new().distance((start, Unbounded))));
            let hits = std::iter::successors(past(Unbounded), |hit| past(Excluded(hit.distance)));
            assert_eq!(hits.take(3).map(|hit| hit.front_face).collect::<Vec<_>>(), [true, false], "{picker}");
        }
    });
}
