//! Rectangles and lassos.

use glam::Vec3;
use raypick::SelectMode::{Inside, Touching, Visible};
use raypick::{Filter, Mesh, Object, ObjectId, Part, Plane, Scene, Select, Selection, Topology};

use super::{add_line, add_panel, add_point, expect};
use crate::support::compare::objects_of;
use crate::support::shapes::{Triangles, add, placed, unindexed};
use crate::support::views::{orthographic, perspective};

fn pixel([x, y]: [f64; 2]) -> [f64; 2] {
    [100.0 + 10.0 * x, 100.0 - 10.0 * y]
}

/// Corners are world coordinates at z = -10.
fn rect(from: [f64; 2], to: [f64; 2]) -> Select {
    Select::rect(&perspective(), pixel(from), pixel(to)).unwrap()
}

fn lasso(points: &[[f64; 2]]) -> Select {
    Select::lasso(&perspective(), points.iter().copied().map(pixel)).unwrap()
}

/// Asserts what is touching, what is inside and what is visible.
#[track_caller]
fn expect_modes(scene: &Scene, region: Select, selected: [&[ObjectId]; 3]) {
    for (mode, objects) in [Touching, Inside, Visible].into_iter().zip(selected) {
        expect(scene, region.clone().mode(mode), |found| (mode, objects_of(&found)), (mode, objects.to_vec()));
    }
}

#[test]
fn the_three_modes_in_any_drag_direction() {
    let mut scene = Scene::new();
    let inside = add_panel(&mut scene, 1.0, [0.0, 0.0, -10.0]);
    let hidden = add_panel(&mut scene, 1.0, [0.0, 0.0, -20.0]);
    let crossing = add_panel(&mut scene, 0.5, [2.0, 0.0, -10.0]);
    let spanning = add_panel(&mut scene, 25.0, [0.0, 9.0, -30.0]);
    let sub_pixel = add_panel(&mut scene, 0.01, [0.0, 1.5, -10.0]);
    add_panel(&mut scene, 1.0, [4.0, 0.0, -10.0]);
    let selected: [&[_]; 3] =
        [&[inside, hidden, crossing, spanning, sub_pixel], &[inside, hidden, sub_pixel], &[inside, crossing, spanning]];
    expect_modes(&scene, rect([-2.0, -2.0], [2.0, 2.0]), selected);
    expect_modes(&scene, rect([2.0, -2.0], [-2.0, 2.0]), selected);
    expect_modes(&scene, lasso(&[[2.0, 2.0], [2.0, -2.0], [-2.0, -2.0], [-2.0, 2.0]]), selected);
}

#[test]
fn primitives_decide_and_not_boxes() {
    let mut scene = Scene::new();
    let corners = [[-3.0, -3.0, -10.0], [3.0, -3.0, -10.0], [-3.0, 3.0, -10.0]];
    let triangle = add(&mut scene, unindexed(Topology::Triangles, &corners), |triangle| triangle);
    let ball =
        add(&mut scene, Mesh::sphere(3.0).unwrap(), |ball| ball.transform(placed([1.0, 1.0, 0.0], [0.0, 0.0, -10.0])));
    expect_modes(&scene, rect([2.2, 2.2], [3.0, 3.0]), [&[]; 3]);
    let tight = lasso(&[[-3.1, -3.1], [3.3, -3.1], [-3.1, 3.3]]);
    expect_modes(&scene, tight, [&[triangle, ball], &[triangle], &[triangle, ball]]);
}

#[test]
fn a_concave_lasso_leaves_out_its_notch() {
    let mut scene = Scene::new();
    let in_arm = add_panel(&mut scene, 0.4, [-2.0, 0.0, -10.0]);
    add_panel(&mut scene, 0.4, [0.0, 0.0, -10.0]);
    let bridge = add_line(&mut scene, [-2.0, 2.0, -10.0], [2.0, 2.0, -10.0]);
    let cup = [[-3.0, 3.0], [-3.0, -3.0], [3.0, -3.0], [3.0, 3.0], [1.0, 3.0], [1.0, -1.0], [-1.0, -1.0], [-1.0, 3.0]];
    expect_modes(&scene, lasso(&cup), [&[in_arm, bridge], &[in_arm], &[in_arm]]);
}

#[test]
fn a_lasso_that_crosses_itself_is_filled_by_the_even_odd_rule() {
    let mut scene = Scene::new();
    add_point(&mut scene, [0.0, 0.0, -10.0]);
    let in_tip = add_point(&mut scene, [0.0, 3.0, -10.0]);
    let star = [0.0, 144.0, 288.0, 72.0, 216.0].map(|degrees: f64| degrees.to_radians().sin_cos());
    expect_modes(&scene, lasso(&star.map(|(x, y)| [5.0 * x, 5.0 * y])), [&[in_tip], &[in_tip], &[]]);
}

#[test]
fn a_region_within_a_sphere_touches_it() {
    let mut scene = Scene::new();
    let ball = add(&mut scene, Mesh::sphere(6.0).unwrap(), |ball| ball.translation([0.0, 0.0, -10.0]));
    expect_modes(&scene, rect([1.0, 1.0], [1.5, 1.5]), [&[ball], &[], &[ball]]);
    expect_modes(&scene, lasso(&[[1.0, 1.0], [1.5, 1.0], [1.0, 1.5]]), [&[ball], &[], &[ball]]);
    // Its silhouette has a radius of 7.5 at z = -10.
    expect(&scene, rect([-7.501, -7.501], [7.501, 7.501]).mode(Inside), |found| objects_of(&found), vec![ball]);
    expect(&scene, rect([-7.501, -7.501], [7.499, 7.501]).mode(Inside), |found| objects_of(&found), vec![]);
}

#[test]
fn a_rectangle_is_closed_and_may_have_no_area() {
    let mut scene = Scene::new();
    let panel = add_panel(&mut scene, 1.0, [0.0, 0.0, -10.0]);
    expect_modes(&scene, rect([-1.0, -1.0], [1.0, 1.0]), [&[panel]; 3]);
    expect_modes(&scene, rect([1.0, -1.0], [2.0, 1.0]), [&[panel], &[], &[]]);
    expect_modes(&scene, rect([0.3, 0.2], [0.3, 0.2]), [&[panel], &[], &[]]);
    expect_modes(&scene, rect([0.25, 0.25], [0.25, 0.25]), [&[panel], &[], &[panel]]);
}

#[test]
fn the_region_ends_at_the_viewport_and_at_the_near_and_far_planes() {
    let mut scene = Scene::new();
    for beyond in [[0.0, 0.0, 10.0], [0.0, 0.0, -101.0], [120.0, 0.0, -99.0]] {
        add_panel(&mut scene, 1.0, beyond);
    }
    let across = [[0.0, 0.0, 1.0], [0.0, 0.0, -101.0], [12.0, 0.0, -10.0]]
        .map(|end| add_line(&mut scene, [0.0, 0.0, -10.0], end));
    for camera in [perspective(), orthographic()] {
        expect_modes(&scene, Select::rect(&camera, [-1e6; 2], [1e6; 2]).unwrap(), [&across, &[], &[]]);
        expect_modes(&scene, Select::rect(&camera, [201.0, 0.0], [300.0, 200.0]).unwrap(), [&[]; 3]);
    }
}

#[test]
fn inside_is_about_what_the_sections_leave() {
    let mut scene = Scene::new();
    let panel = add_panel(&mut scene, 1.0, [0.0, 0.0, -10.0]);
    let cut = || Filter::new().section(Plane::new([-1.0, 0.0, 0.0, 0.0]).unwrap());
    expect_modes(&scene, rect([-2.0, -2.0], [0.5, 2.0]), [&[panel], &[], &[panel]]);
    expect_modes(&scene, rect([-2.0, -2.0], [0.5, 2.0]).filter(cut()), [&[panel]; 3]);
    expect_modes(&scene, rect([0.5, -2.0], [2.0, 2.0]).filter(cut()), [&[]; 3]);
}

#[test]
fn parts_and_primitives_are_listed() {
    let mut scene = Scene::new();
    let row = Triangles::sheet(4, 1, |u, v| Vec3::new(4.0 * u, v, -10.0));
    let mesh = row.builder().parts([Part::new(4..8, 20), Part::new(0..4, 21)]).build().unwrap();
    add(&mut scene, mesh, |row| row.tag(5));
    let listed =
        |found: Selection| found.targets.into_iter().map(|t| (t.tag, t.part_tag, t.primitives)).collect::<Vec<_>>();
    let (region, left) = (rect([-1.0, -1.0], [2.5, 2.0]), (5, Some(21), vec![0, 1, 2, 3]));
    expect(&scene, region.clone(), listed, vec![(5, Some(20), vec![]), (5, Some(21), vec![])]);
    expect(&scene, region.clone().with_primitives(true), listed, vec![(5, Some(20), vec![4, 5]), left.clone()]);
    expect(&scene, region.with_primitives(true).mode(Inside), listed, vec![left]);
}

#[test]
fn a_selection_has_any_size() {
    let mut scene = Scene::new();
    let tile = scene.add_mesh(Triangles::square().mesh());
    let place = |i: u32| placed([0.01; 3], [f64::from(i % 200) * 0.05 - 5.0, f64::from(i / 200) * 0.05 - 5.0, -10.0]);
    let all: Vec<_> = (0..40_000).map(|i| scene.add_object(Object::new(tile).transform(place(i))).unwrap()).collect();
    expect(&scene, rect([-6.0, -6.0], [6.0, 6.0]), |found| objects_of(&found) == all, true);
    expect(&scene, rect([-6.0, -6.0], [0.0, 6.0]).mode(Inside), |found| found.targets.len(), 20_000);
}
