//! Concave polygons and those with keyhole cuts.

use std::f64::consts::TAU;

use fastrand::Rng;
use glam::{DQuat, DVec2, DVec3, dvec2};
use raypick::import::ImportErrorKind;

use super::{read, refused, triangles};

fn flat(points: impl IntoIterator<Item = (f64, f64)>) -> Vec<DVec3> {
    points.into_iter().map(|(x, y)| DVec3::new(x, y, 0.0)).collect()
}

pub fn as_obj(outline: &[DVec3]) -> String {
    let vertices: String = outline.iter().map(|point| format!("v {} {} {}\n", point.x, point.y, point.z)).collect();
    format!("{vertices}f{}\n", (1..=outline.len()).map(|corner| format!(" {corner}")).collect::<String>())
}

/// The border of a random patch of grid cells, joined across a tree. Cells that are not joined leave holes and slits
/// without width, and the border touches itself there.
pub fn with_keyholes(rng: &mut Rng) -> Vec<DVec3> {
    let square = |(x, y): (i32, i32)| [(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1)];
    let (mut cells, mut border) = (vec![(0, 0)], square((0, 0)).to_vec());
    for _ in 0..rng.usize(2..80) {
        let side = rng.usize(..border.len());
        let (a, b) = (border[side], border[(side + 1) % border.len()]);
        let out = (b.1 - a.1, a.0 - b.0);
        let (c, d) = ((a.0 + out.0, a.1 + out.1), (b.0 + out.0, b.1 + out.1));
        let cell = (a.0.min(d.0), a.1.min(d.1));
        if !cells.contains(&cell) {
            cells.push(cell);
            border.splice(side + 1..side + 1, [c, d]);
        }
    }
    flat(border.into_iter().map(|(x, y)| (x.into(), y.into())))
}

fn star(corners: usize, rng: &mut Rng) -> Vec<DVec3> {
    let point = |corner| DVec2::from_angle(TAU * corner as f64 / corners as f64) * (0.1 + rng.f64());
    flat((0..corners).map(point).map(Into::into))
}

/// n - 2 triangles that keep each side of the outline and add up to its area cover it exactly, with no overlap.
#[track_caller]
fn assert_covered(outline: &[DVec3], label: u64) {
    let model = read("polygon.obj", as_obj(outline));
    let faces = &model.meshes[0].triangles;
    assert_eq!(faces.len(), outline.len() - 2, "{label}");
    let sides = faces.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]);
    assert_eq!(sides.filter(|&(a, b)| (a + 1) % outline.len() as u32 == b).count(), outline.len(), "{label}");

    let doubled_area = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a);
    let expected = outline.windows(2).map(|side| doubled_area([outline[0], side[0], side[1]])).sum::<DVec3>().length();
    let found: f64 = faces.iter().map(|face| doubled_area(face.map(|corner| outline[corner as usize])).length()).sum();
    assert!((found / expected - 1.0).abs() < 1e-5, "{label}: an area of {found}, not {expected}");
}

#[test]
fn random_outlines_are_covered_exactly_in_any_plane_and_direction() {
    for seed in 0..1500 {
        let rng = &mut Rng::with_seed(seed);
        let mut outline = if seed % 3 == 0 { star(rng.usize(4..60), rng) } else { with_keyholes(rng) };
        let (start, again) = (rng.usize(..outline.len()), rng.usize(..outline.len()));
        outline.rotate_left(start);
        if rng.bool() {
            outline.reverse();
        }
        if rng.bool() {
            outline.insert(again, outline[again]);
        }
        if rng.bool() {
            let turn = DQuat::from_scaled_axis(DVec3::new(rng.f64(), rng.f64(), rng.f64()) * 5.0);
            let scale = 10f64.powi(rng.i32(-6..6));
            outline.iter_mut().for_each(|point| *point = turn * *point * scale);
        }
        assert_covered(&outline, seed);
    }
}

#[test]
fn cuts_with_bends_and_corners_that_touch_a_side_are_covered_despite_rounding() {
    for seed in 0..1500 {
        let rng = &mut Rng::with_seed(seed);
        let mut outline = with_keyholes(rng);
        if seed % 2 == 0 {
            let mut moved = std::collections::HashMap::new();
            for point in &mut outline {
                let shift = moved
                    .entry((point.x as i32, point.y as i32))
                    .or_insert_with(|| DVec3::new(rng.f64(), rng.f64(), 0.0));
                *point += 0.4 * *shift;
            }
        } else {
            for corner in (1..outline.len() - 1).rev() {
                let [before, at, after] = [corner - 1, corner, corner + 1].map(|corner| outline[corner]);
                if (at - before).normalize() == (after - at).normalize() && rng.bool() {
                    outline.remove(corner);
                }
            }
        }
        let turn = DQuat::from_scaled_axis(DVec3::new(rng.f64(), rng.f64(), rng.f64()) * 5.0);
        let digits = [1e6, 1e15][rng.usize(..2)];
        outline.iter_mut().for_each(|point| *point = (turn * *point * digits).round() / digits);
        assert_covered(&outline, seed);
    }
}

#[test]
fn a_cut_may_end_in_the_middle_of_a_side_that_has_no_corner_there() {
    let outer = [(0., 0.), (9., 0.), (9., 9.), (0., 9.), (0., 3.)];
    let hole = [(3., 3.), (3., 6.), (6., 6.), (6., 3.)];
    let mut outline = flat(outer.into_iter().chain(hole).chain([(0., 3.)]));
    for start in 0..outline.len() as u64 {
        outline.rotate_left(1);
        assert_covered(&outline, start);
    }
}

#[test]
fn a_coastline_and_a_spiral_of_many_corners_are_split() {
    let rng = &mut Rng::with_seed(1);
    let shore = |step: i32| {
        let angle = TAU * f64::from(step) / 1e5;
        DVec2::from_angle(angle) * (1.0 + 0.3 * (40.0 * angle).sin() + 1e-3 * rng.f64())
    };
    assert_covered(&flat((0..100_000).map(shore).map(Into::into)), 0);

    let arm =
        |step: i32, width: f64| DVec2::from_angle(f64::from(step) / 10.0) * (9.0 + f64::from(step) / 10.0 + width);
    let spiral = (0..5000).map(|step| arm(step, 3.0)).chain((0..5000).rev().map(|step| arm(step, 0.0)));
    assert_covered(&flat(spiral.map(Into::into)), 1);
}

#[test]
fn a_convex_polygon_becomes_a_fan_from_its_first_corner() {
    let model = read("fan.obj", as_obj(&flat([(0., 0.), (2., 0.), (3., 1.), (2., 2.), (0., 2.)])));
    assert_eq!(model.meshes[0].triangles, [[0, 1, 2], [0, 2, 3], [0, 3, 4]]);
}

#[test]
fn an_outline_that_crosses_itself_keeps_its_count_or_is_refused_as_too_tangled() {
    let rng = &mut Rng::with_seed(2);
    let mut scribble = |corners| as_obj(&flat((0..corners).map(|_| dvec2(rng.f64(), rng.f64()).into())));
    for corners in 4..60 {
        assert_eq!(triangles(&read("scribble.obj", scribble(corners))).len(), corners - 2);
    }
    assert_eq!(refused("scribble.obj", scribble(30_000), &["face 0", "tangled"]), ImportErrorKind::TooLarge);
}
