//! Layers, visibility, ignored targets, distances, sides, sections and parts, on every query of the screen.

use glam::DMat4;
use raypick::{
    AllHits, AnyHitBatch, Drawn, Filter, Layers, Nearest, NearestBatch, ObjectId, Part, Plane, Radius, Scene, Select,
    SelectMode, Snap, Target,
};

use super::{add_panel, expect_at};
use crate::support::compare::targets_of;
use crate::support::shapes::{Triangles, add, down};
use crate::support::{pickers_and_reference, views};

/// Asserts which targets each query sees in the middle of the view, nearest first. The least must be the nearest.
#[track_caller]
fn expect_seen<T: Into<Target> + Copy>(scene: &Scene, filter: Filter, seen: &[T]) {
    let seen: Vec<Target> = seen.iter().map(|&target| target.into()).collect();
    let (camera, cursor, filter) = (views::orthographic(), [102.0, 97.0], || filter.clone());
    let ray = camera.ray(cursor).unwrap();
    let around =
        |pixels: f64| Select::rect(&camera, [100.0 - pixels; 2], [100.0 + pixels; 2]).unwrap().filter(filter());
    for mut picker in pickers_and_reference() {
        let nearest = [
            picker.pick(scene, Nearest::new(ray).filter(filter())),
            picker.pick(scene, NearestBatch::new([ray]).filter(filter())).get(0),
            picker.pick(scene, Drawn::new(&camera, cursor).unwrap().filter(filter())),
            picker.pick(scene, Radius::new(&camera, cursor, 3).unwrap().filter(filter())),
            picker.pick(scene, Snap::new(&camera, cursor, 20).unwrap().filter(filter())),
        ];
        assert_eq!(nearest.map(|hit| hit.map(|hit| hit.target)), [seen.first().copied(); 5], "{picker}");
        assert_eq!(picker.pick(scene, AnyHitBatch::new([ray]).filter(filter())), [!seen.is_empty()], "{picker}");
        let all = picker.pick(scene, AllHits::new(ray).filter(filter())).hits;
        assert_eq!(all.iter().map(|hit| hit.target).collect::<Vec<_>>(), seen, "{picker}");
        assert_eq!(targets_of(&picker.pick(scene, around(3.0))), seen, "{picker}");
        assert_eq!(targets_of(&picker.pick(scene, around(30.0).mode(SelectMode::Inside))), seen, "{picker}");
        let visible = picker.pick(scene, around(3.0).mode(SelectMode::Visible));
        assert_eq!(targets_of(&visible), seen[..seen.len().min(1)], "{picker}");
    }
}

/// Squares at z = -2, -4 and -6.
fn three_panels() -> (Scene, [ObjectId; 3]) {
    let mut scene = Scene::new();
    let panels = [-2.0, -4.0, -6.0].map(|z| add_panel(&mut scene, 1.0, [0.0, 0.0, z]));
    (scene, panels)
}

const NOTHING: &[ObjectId] = &[];

#[test]
fn every_query_leaves_out_a_surface_on_an_open_end() {
    use std::ops::Bound::{Excluded, Unbounded};
    let (scene, [a, b, c]) = three_panels();
    expect_seen(&scene, Filter::new().distance(..3.9), &[a]);
    expect_seen(&scene, Filter::new().distance((Excluded(3.9), Unbounded)), &[c]);
    expect_seen(&scene, Filter::new().distance((Excluded(1.9), Excluded(5.9))), &[b]);
    expect_seen(&scene, Filter::new().distance(3.9..3.9), NOTHING);
}

#[test]
fn layers_choose_objects() {
    let (mut scene, [a, b, c]) = three_panels();
    let top = Layers::only(63).unwrap();
    scene.set_layers(b, top).unwrap();
    scene.set_layers(c, top | Layers::DEFAULT).unwrap();
    expect_seen(&scene, Filter::new(), &[a, b, c]);
    expect_seen(&scene, Filter::new().layers(top), &[b, c]);
    expect_seen(&scene, Filter::new().layers(!top), &[a, c]);
    expect_seen(&scene, Filter::new().layers(Layers::NONE), NOTHING);
}

#[test]
fn hidden_and_ignored_objects_are_passed_through() {
    let (mut scene, [a, b, c]) = three_panels();
    expect_seen(&scene, Filter::new().ignore([a]), &[b, c]);
    scene.set_visible(b, false).unwrap();
    expect_seen(&scene, Filter::new().ignore([a]), &[c]);
    scene.remove_object(a).unwrap();
    let in_its_slot = add_panel(&mut scene, 1.0, [0.0, 0.0, -2.0]);
    expect_seen(&scene, Filter::new().ignore([a]).ignore([c]), &[in_its_slot]);
}

#[test]
fn a_distance_range_keeps_what_lies_on_its_ends() {
    let (scene, [a, b, c]) = three_panels();
    expect_seen(&scene, Filter::new().distance(3.0..), &[b, c]);
    expect_seen(&scene, Filter::new().distance(..5.0), &[a, b]);
    expect_seen(&scene, Filter::new().distance(3.9..=3.9), &[b]);
    expect_seen(&scene, Filter::new().distance(5.0..3.0), NOTHING);
    expect_seen(&scene, Filter::new().distance(..-1.0), NOTHING);
    expect_seen(&scene, Filter::new().distance(f64::INFINITY..), NOTHING);
    expect_seen(&scene, Filter::new().distance(f64::NEG_INFINITY..=f64::MAX), &[a, b, c]);
}

#[test]
fn sections_cut_all_layers_or_some_and_keep_what_lies_on_them() {
    let (mut scene, [a, b, c]) = three_panels();
    let behind = |z: f64| Plane::through([0.0, 0.0, z], [0.0, 0.0, -1.0]).unwrap();
    let before = |z: f64| Plane::through([0.0, 0.0, z], [0.0, 0.0, 1.0]).unwrap();
    expect_seen(&scene, Filter::new().section(behind(-3.0)), &[b, c]);
    expect_seen(&scene, Filter::new().section(behind(-4.0)).section(before(-4.0)), &[b]);
    expect_seen(&scene, Filter::new().section(behind(-5.0)).section(before(-3.0)), NOTHING);
    scene.set_layers(a, Layers::only(9).unwrap()).unwrap();
    expect_seen(&scene, Filter::new().section_on(behind(-5.0), Layers::DEFAULT), &[a, c]);
}

#[test]
fn a_cut_is_not_capped() {
    let mut scene = Scene::new();
    let cube = add(&mut scene, Triangles::cube().mesh(), |cube| cube);
    let query = Nearest::new(down(0.2, 0.3)).filter(Filter::new().section(Plane::new([0.0, 0.0, -1.0, 0.0]).unwrap()));
    assert!(expect_at(&scene, query, cube, [0.2, 0.3, -1.0]).iter().all(|hit| !hit.front_face));
}

#[test]
fn back_faces_are_culled_by_query_or_by_object() {
    let (mut scene, [a, b, _]) = three_panels();
    let turned_away = DMat4::from_translation([0.0, 0.0, -2.0].into()) * DMat4::from_rotation_y(std::f64::consts::PI);
    scene.set_transform(a, turned_away).unwrap();
    let (camera, cursor) = (views::orthographic(), [102.0, 97.0]);
    let select = Select::rect(&camera, [95.0; 2], [105.0; 2]).unwrap();
    for (by_query, by_object, seen) in [(false, false, a), (true, false, b), (false, true, b)] {
        scene.set_cull_back_faces(a, by_object).unwrap();
        let filter = || Filter::new().cull_back_faces(by_query);
        super::expect_object(&scene, Nearest::new(camera.ray(cursor).unwrap()).filter(filter()), seen);
        super::expect_object(&scene, Radius::new(&camera, [112.0, 100.0], 3).unwrap().filter(filter()), seen);
        super::expect_object(&scene, Snap::new(&camera, cursor, 20).unwrap().filter(filter()), seen);
        let visible = select.clone().mode(SelectMode::Visible).filter(filter());
        super::expect(&scene, visible, |found| targets_of(&found), vec![seen.into()]);
        super::expect(&scene, select.clone().filter(filter()), |found| found.targets.len(), 3);
    }
}

#[test]
fn each_part_is_a_target() {
    let layers = [-2.0, -4.0, -6.0, -8.0].map(|z| Triangles::square().map(|corner| corner.with_z(z)));
    let parts = [Part::new(2..4, 10), Part::new(4..6, 11), Part::new(6..8, 12)];
    let mut scene = Scene::new();
    let merged = add(&mut scene, Triangles::from_iter(layers).builder().parts(parts).build().unwrap(), |object| object);
    let (rest, mesh) = (Target::from(merged), scene.object(merged).unwrap().mesh());
    let [a, b, c] = [0, 1, 2].map(|part| rest.with_part(part));
    expect_seen(&scene, Filter::new(), &[rest, a, b, c]);
    expect_seen(&scene, Filter::new().ignore([merged]), NOTHING);
    expect_seen(&scene, Filter::new().distance(3.0..).ignore([a]), &[b, c]);
    scene.set_part_visible(mesh, 1, false).unwrap();
    expect_seen(&scene, Filter::new().distance(3.0..).ignore([a]), &[c]);
    scene.set_part_visible(mesh, 1, true).unwrap();
    expect_seen(&scene, Filter::new().distance(5.0..), &[b, c]);
}
