//! Closest points and sweeps on surfaces with cut-outs.

use fastrand::Rng;
use glam::{DVec2, DVec3};
use raypick::{
    Closest, CpuPicker, Filter, Hit, Mask, Mesh, Nearest, NearestBatch, Overlap, Ray, Sampling, Scene, Sweep, Wrap,
};

use super::{half_square, right_half, textured_square};
use crate::support::compare::assert_near;
use crate::support::pickers_and_reference;
use crate::support::shapes::add;

fn square_with(mask: Mask) -> Scene {
    let mut scene = Scene::new();
    add(&mut scene, textured_square().build().unwrap().with_mask(mask).unwrap(), |square| square);
    scene
}

fn down_from(x: f64, y: f64) -> Ray {
    Ray::new([x, y, 2.0], [0.0, 0.0, -1.0]).unwrap()
}

/// In each tile, one texel of 4 by 4 is solid: the second of the second row.
#[test]
fn the_solid_texels_of_any_tiling_are_found() {
    for tiles in [1_u16, 16, 64, 1000] {
        let dot = Mask::new(4, 4, Vec::from_iter((0..16).map(|texel| 255 * u8::from(texel == 5)))).unwrap();
        let scale = [[tiles.into(), 0.0], [0.0, tiles.into()], [0.0, 0.0]];
        let (scene, texel) = (square_with(dot.sampling(Sampling::Nearest).uv_transform(scale)), 0.5 / f64::from(tiles));
        let at = |u: f64, v: f64, z: f64| [u * texel - 1.0, 1.0 - v * texel, z];
        let [x, y, _] = at(2.6, 1.3, 0.0);
        for picker in &mut pickers_and_reference() {
            let closest = picker.pick(&scene, Closest::new(at(2.6, 2.8, 0.01)).unwrap()).unwrap();
            assert_near(format!("{picker}, {tiles}"), closest.position, at(2.0, 2.0, 0.0));
            assert_eq!(picker.pick(&scene, Sweep::new(down_from(x, y), 0.59 * texel).unwrap()), None, "{picker}");
            let swept = picker.pick(&scene, Sweep::new(down_from(x, y), texel).unwrap()).unwrap();
            assert_near(format!("{picker}, {tiles}"), swept.position, at(2.0, 1.3, 0.0));
            assert!((swept.distance - (2.0 - 0.8 * texel)).abs() < 1e-6, "{picker}: {swept:?}");
        }
    }
}

/// Where u is 1, a repeating mask starts again with its solid texel.
#[test]
fn the_next_tile_lends_no_solid_edge() {
    let scene = square_with(Mask::new(2, 1, [255, 0]).unwrap().sampling(Sampling::Nearest));
    for picker in &mut pickers_and_reference() {
        let hit = picker.pick(&scene, Closest::new([3.0, 0.25, 1.0]).unwrap()).unwrap();
        assert_near(&picker, hit.position, [0.0, 0.25, 0.0]);
    }
}

#[test]
fn a_blended_rim_is_found_to_within_a_cell_and_never_late() {
    let scene = square_with(right_half().sampling(Sampling::Linear).cutoff(0.7));
    for picker in &mut pickers_and_reference() {
        let [x, ..] = picker.pick(&scene, Closest::new([-0.6, 0.25, 1.0]).unwrap()).unwrap().position;
        assert!((0.2 - 2.0 / 4096.0..=0.2).contains(&x), "{picker}: {x}");
    }
}

#[test]
fn a_sweep_that_starts_in_a_hole_is_not_in_contact() {
    let mut scene = Scene::new();
    add(&mut scene, half_square(), |square| square);
    let leaving = Filter::new().distance((std::ops::Bound::Excluded(0.0), std::ops::Bound::Unbounded));
    let sweep = Sweep::new(Ray::new([-0.75, 0.5, 0.0], [1.0, 0.0, 0.0]).unwrap(), 0.25).unwrap().filter(leaving);
    for picker in &mut pickers_and_reference() {
        assert_near(picker.to_string(), picker.pick(&scene, sweep.clone()).unwrap().position, [0.0, 0.5, 0.0]);
    }
}

#[test]
fn a_sweep_stops_where_its_centre_would_cross_what_the_callers_test_passes() {
    let mut scene = Scene::new();
    add(&mut scene, textured_square().build().unwrap(), |square| square);
    let spot = Filter::new().accept(|hit| (hit.position[0] - 0.33).hypot(hit.position[1] - 0.21) < 0.001);
    let sweep = Sweep::new(Ray::new([-0.67, 0.21, 1.0], [1.0, 0.0, -1.0]).unwrap(), 0.01).unwrap().filter(spot);
    for picker in &mut pickers_and_reference() {
        assert_near(picker.to_string(), picker.pick(&scene, sweep.clone()).unwrap().position, [0.33, 0.21, 0.0]);
    }
}

/// A few blots on a clear image of any size, read in any way.
fn blots(rng: &mut Rng) -> Mask {
    let (width, height, wraps) =
        (rng.u32(1..150), rng.u32(1..80), [Wrap::Repeat, Wrap::MirrorRepeat, Wrap::ClampToEdge]);
    let blots =
        [(); 3].map(|()| (DVec2::new(rng.u32(..width).into(), rng.u32(..height).into()), 1.0 + 6.0 * rng.f64()));
    let alpha = |texel: u32| {
        let at = DVec2::new((texel % width).into(), (texel / width).into());
        blots.iter().map(|&(centre, radius)| (255.0 * (1.0 - at.distance(centre) / radius)) as u8).max().unwrap()
    };
    let mask = Mask::new(width, height, Vec::from_iter((0..width * height).map(alpha))).unwrap();
    let mask = mask.wrap(wraps[rng.usize(..3)], wraps[rng.usize(..3)]).cutoff(0.1 + 0.5 * rng.f32());
    let mask = mask.sampling(if rng.bool() { Sampling::Nearest } else { Sampling::Linear });
    if rng.bool() { mask } else { mask.uv_transform([(); 3].map(|()| [rng.f32() * 4.0 - 2.0, rng.f32() * 4.0 - 2.0])) }
}

/// Rays are the judge: they say where the square is solid.
#[test]
fn no_ball_passes_a_point_that_a_ray_hits() {
    let (mut pickers, mut met) = (pickers_and_reference(), 0);
    for seed in 0..24 {
        let rng = &mut Rng::with_seed(seed);
        let (scene, mut rays) = (square_with(blots(rng)), CpuPicker::new());
        let mut point = || DVec3::new(rng.f64(), rng.f64(), rng.f64()) * 2.0 - 1.0;
        let all = NearestBatch::new(Vec::from_iter((0..4000).map(|_| point()).map(|at| down_from(at.x, at.y))));
        let solid =
            Vec::from_iter(rays.pick(&scene, all).unwrap().value.iter().flatten().map(|hit| DVec3::from(hit.position)));
        for &aim in solid.iter().take(2) {
            let (from, radius) = (1.5 * point(), 0.1 * point().x.powi(2));
            let (ray, nearest) = (Ray::new(from, aim - from).unwrap(), solid.iter().map(|at| at.distance(from)));
            let along = rays.pick(&scene, Nearest::new(ray)).unwrap().value.unwrap().distance;
            let (bounds, mut first) = ([nearest.fold(f64::MAX, f64::min), (along - radius).max(0.0)], None::<[Hit; 2]>);
            for picker in &mut pickers {
                let closest = picker.pick(&scene, Closest::new(from).unwrap());
                let hits = [closest, picker.pick(&scene, Sweep::new(ray, radius).unwrap())].map(Option::unwrap);
                for ((hit, bound), first) in hits.iter().zip(bounds).zip(*first.get_or_insert(hits)) {
                    assert!(hit.distance <= bound + 1e-7, "seed {seed}, {picker}: {hit:?} is beyond {bound}");
                    assert_near(format!("seed {seed}, {picker}"), hit.position, first.position);
                }
            }
            met += 1;
        }
    }
    assert!(met >= 36, "{met}");
}

#[test]
fn what_the_callers_test_leaves_of_a_sphere_is_found() {
    let mut scene = Scene::new();
    add(&mut scene, Mesh::sphere(1.0).unwrap(), |ball| ball);
    let far_half = Filter::new().accept(|hit| hit.position[2] <= 0.0);
    for picker in &mut pickers_and_reference() {
        let closest = picker.pick(&scene, Closest::new([0.5, 0.0, 3.0]).unwrap().filter(far_half.clone())).unwrap();
        assert_near(&picker, closest.position, [1.0, 0.0, 0.0]);
        let swept =
            picker.pick(&scene, Sweep::new(down_from(0.6, 0.0), 1e-3).unwrap().filter(far_half.clone())).unwrap();
        assert_near(&picker, swept.position, [0.6, 0.0, -0.8]);
        let around = Overlap::sphere([0.0, 0.0, 2.0], 4).unwrap().filter(far_half.clone());
        assert_eq!(picker.pick(&scene, around).targets.len(), 1, "{picker}");
    }
}

#[test]
fn a_triangle_on_the_very_border_of_a_texel_has_that_texel() {
    let stripes = Mask::new(10, 1, [0, 0, 0, 0, 0, 0, 255, 0, 0, 0]).unwrap().sampling(Sampling::Nearest);
    for (width, u) in [(0.0, 0.7), (0.0, 0.6), (1e-4, 0.6998), (0.2, 0.6999)] {
        let scene = square_with(stripes.clone().uv_transform([[width, 0.0], [0.0, 1.0], [u, 0.0]]));
        for picker in &mut pickers_and_reference() {
            let hit = picker.pick(&scene, Closest::new([-2.0, 0.25, 0.0]).unwrap());
            assert_eq!(hit.map(|hit| hit.distance), Some(1.0), "{picker}, {u}");
        }
    }
}
