//! Picks within a radius of the cursor.

use raypick::{Camera, Depth, Filter, Mesh, Plane, Primitive, Radius, Scene, Viewport};

use super::{add_line, add_panel, add_point, expect, expect_at, expect_object};
use crate::support::shapes::add;
use crate::support::views::{Lens, orthographic, perspective};

fn at_centre(camera: &Camera, pixels: f64) -> Radius {
    Radius::new(camera, [100.0, 100.0], pixels).unwrap()
}

#[test]
fn the_radius_is_the_same_at_every_depth() {
    for depth in [0.5, 10.0, 90.0] {
        for (camera, pixel) in [(perspective(), depth / 100.0), (orthographic(), 0.1)] {
            let mut scene = Scene::new();
            let point = add_point(&mut scene, [3.0 * pixel, 4.0 * pixel, -depth]);
            expect_object(&scene, at_centre(&camera, 5.01), point);
            expect_object(&scene, at_centre(&camera, 4.99), None);
        }
    }
}

#[test]
fn the_radius_is_in_logical_pixels() {
    let mut scene = Scene::new();
    let point = add_point(&mut scene, [0.5, 0.0, -10.0]);
    let lens = Lens::perspective(1.0, 0.1, 100.0, Depth::ZeroToOne);
    let camera = lens.camera_at([0.0; 3], Viewport::new(400, 400).scale_factor(2));
    expect_object(&scene, at_centre(&camera, 5.01), point);
    expect_object(&scene, at_centre(&camera, 4.99), None);
}

#[test]
fn points_beat_lines_and_lines_beat_surfaces() {
    let mut scene = Scene::new();
    let beside = add_panel(&mut scene, 1.0, [-1.05, 0.0, -10.0]);
    let query = at_centre(&perspective(), 5.0);
    expect_at(&scene, query.clone(), beside, [-0.05, 0.0, -10.0]);
    let under = add_panel(&mut scene, 9.0, [0.0, 0.0, -20.0]);
    expect_at(&scene, query.clone(), under, [0.0, 0.0, -20.0]);

    let line = add_line(&mut scene, [0.25, -1.0, -10.0], [0.25, 3.0, -10.0]);
    for hit in expect_at(&scene, query.clone(), line, [0.25, 0.0, -10.0]) {
        assert!(matches!(hit.primitive, Primitive::Line { index: 0, along, .. } if (along - 0.25).abs() < 1e-9));
        assert!((hit.distance - 9.9).abs() < 1e-9 && hit.front_face && hit.normal[2] > 0.99, "{hit:?}");
    }
    let point = add_point(&mut scene, [0.375, 0.0, -10.0]);
    expect_at(&scene, query, point, [0.375, 0.0, -10.0]);
}

#[test]
fn the_nearest_to_the_cursor_wins_then_the_nearest_in_depth_then_the_least_target() {
    let mut scene = Scene::new();
    let query = at_centre(&orthographic(), 5.0);
    add_point(&mut scene, [0.375, 0.0, -2.0]);
    let nearer_to_cursor = add_point(&mut scene, [0.25, 0.0, -9.0]);
    expect_object(&scene, query.clone(), nearer_to_cursor);
    let nearer_in_depth = add_point(&mut scene, [0.0, -0.25, -8.0]);
    add_point(&mut scene, [-0.25, 0.0, -8.0]);
    expect_object(&scene, query, nearer_in_depth);
}

#[test]
fn of_lines_that_coincide_the_least_target_wins() {
    let (from, to) = ([-1.3, -0.7, -7.1], [2.9, 1.9, -13.3]);
    let mut scene = Scene::new();
    let [first, _] = [(from, to), (to, from)].map(|(from, to)| add_line(&mut scene, from, to));
    for step in 0..12 {
        expect_object(&scene, Radius::new(&perspective(), [95.0 + f64::from(step) * 0.37, 100.3], 9).unwrap(), first);
    }
}

#[test]
fn a_surface_hides_what_lies_more_than_a_pixel_behind_it() {
    for (depth, is_hidden) in [(10.0, false), (10.09, false), (10.12, true)] {
        for camera in [perspective(), orthographic()] {
            let mut scene = Scene::new();
            let wall = add_panel(&mut scene, 5.0, [0.0, 0.0, -10.0]);
            let point = add_point(&mut scene, [0.2, 0.0, -depth]);
            expect_object(&scene, at_centre(&camera, 5.0), if is_hidden { wall } else { point });
            expect_object(&scene, at_centre(&camera, 5.0).filter(Filter::new().ignore([wall])), point);
        }
    }
}

#[test]
fn a_hidden_point_gives_way_to_a_farther_visible_one() {
    let mut scene = Scene::new();
    add_panel(&mut scene, 0.3, [0.0, 0.0, -5.0]);
    add_point(&mut scene, [0.1, 0.0, -10.0]);
    let visible = add_point(&mut scene, [0.4, 0.0, -10.0]);
    expect_object(&scene, at_centre(&orthographic(), 5.0), visible);
}

#[test]
fn only_what_is_in_view_and_uncut_is_offered() {
    let mut scene = Scene::new();
    add_point(&mut scene, [0.0, 0.0, 5.0]);
    add_point(&mut scene, [0.0, 0.0, -101.0]);
    add_point(&mut scene, [-10.1, 0.0, -10.0]);
    expect_object(&scene, at_centre(&perspective(), 1e9), None);

    let through_the_eye_plane = add_line(&mut scene, [0.25, 0.0, 10.0], [0.25, 0.0, -10.0]);
    expect_at(&scene, at_centre(&perspective(), 5.0), through_the_eye_plane, [0.25, 0.0, -10.0]);
    let cut = Filter::new().section(Plane::new([0.0, 0.0, 1.0, 8.0]).unwrap());
    expect_at(&scene, at_centre(&perspective(), 5.0).filter(cut), through_the_eye_plane, [0.25, 0.0, -8.0]);
    expect_object(&scene, Radius::new(&perspective(), [200.5, 100.0], 50).unwrap(), None);
}

#[test]
fn a_line_that_is_seen_end_on_offers_its_nearer_end() {
    let mut scene = Scene::new();
    let line = add_line(&mut scene, [0.25, 0.0, -9.0], [0.25, 0.0, -3.0]);
    expect_at(&scene, at_centre(&orthographic(), 5.0), line, [0.25, 0.0, -3.0]);
}

#[test]
fn a_sphere_offers_its_silhouette() {
    let mut scene = Scene::new();
    add(&mut scene, Mesh::sphere(2.0).unwrap(), |ball| ball.translation([2.25, 0.0, -10.0]));
    let rounded_x = |hit: Option<raypick::Hit>| hit.map(|hit| (hit.position[0] * 1e3).round());
    expect(&scene, at_centre(&orthographic(), 2.51), rounded_x, Some(250.0));
    expect_object(&scene, at_centre(&orthographic(), 2.49), None);
}

#[test]
fn a_radius_of_zero_is_a_plain_pick() {
    let mut scene = Scene::new();
    let wall = add_panel(&mut scene, 1.0, [0.5, 0.0, -10.0]);
    add_point(&mut scene, [0.01, 0.0, -5.0]);
    expect_at(&scene, at_centre(&perspective(), 0.0), wall, [0.0, 0.0, -10.0]);
}
