//! Answers that are known by construction. At z = -10, (x, y) lies under the cursor (100 + 10x, 100 - 10y).

use std::f32::consts::FRAC_PI_2;

use raypick::{
    Depth, Filter, Layers, Marks, Mask, Mesh, Object, Prefer, Primitive, Radius, Sampling, Scene, Size, Snap, SnapKind,
    Sprite, Topology, Viewport,
};

use super::{add_dot, at};
use crate::support::compare::{assert_near, object_of};
use crate::support::shapes::{Triangles, add, add_square, placed, unindexed};
use crate::support::views::{self, Lens};
use crate::support::{assert_invalid, pickers_and_reference};

fn add_backdrop(scene: &mut Scene) -> raypick::ObjectId {
    add(scene, Triangles::square().mesh(), |object| object.transform(placed([60.0; 3], [0.0, 0.0, -50.0])))
}

#[test]
fn a_dense_wall_of_points_hides_the_one_behind_it() {
    let (mut scene, camera) = (Scene::new(), views::orthographic());
    let wall = |z: f32, shift: f32| {
        Vec::from_iter((0..400).map(|i| [0.15 * (i % 20) as f32 + shift, -0.15 * (i / 20) as f32, z]))
    };
    let [_, front] = [wall(-20.0, 0.07), wall(-10.0, 0.0)].map(|wall| {
        add(&mut scene, unindexed(Topology::Points, &wall), |object| object.marks(Marks::round(Size::Pixels(3.0))))
    });
    for picker in &mut pickers_and_reference() {
        for [x, y] in (0..12).map(|i| [103.0 + 1.37 * f64::from(i), 104.0 + 0.91 * f64::from(i)]) {
            assert_eq!(object_of(picker.pick(&scene, at(&camera, x, y))), Some(front), "{picker}");
            assert_eq!(
                object_of(picker.pick(&scene, Radius::new(&camera, [x, y], 5).unwrap())),
                Some(front),
                "{picker}"
            );
        }
    }
}

#[test]
fn a_sized_point_hides_from_a_radius_and_a_snap_and_an_unsized_one_does_not() {
    let (mut scene, camera) = (Scene::new(), views::orthographic());
    let behind = add(&mut scene, unindexed(Topology::Points, &[[0.7, 0.0, -20.0]]), |object| object);
    let big = add_dot(&mut scene, [0.0, 0.0, -10.0], 20.0);
    let pickers = &mut pickers_and_reference();
    let mut check = |scene: &Scene, x: f64, pixels: u32, expected| {
        for picker in pickers.iter_mut() {
            let near = picker.pick(scene, Radius::new(&camera, [x, 100.0], pixels).unwrap());
            let snapped = picker.pick(scene, Snap::new(&camera, [x, 100.0], pixels).unwrap());
            assert_eq!([object_of(near), object_of(snapped)], [expected; 2], "{picker} at {x}");
            assert!(snapped.is_none_or(|hit| hit.snap == Some(SnapKind::Vertex)));
        }
    };
    check(&scene, 108.0, 2, Some(big));
    check(&scene, 111.0, 6, None);
    check(&scene, 111.0, 12, Some(big));
    scene.set_marks(big, None).unwrap();
    check(&scene, 111.0, 12, Some(behind));
}

#[test]
fn a_wide_line_wins_under_the_cursor_and_ends_as_it_is_drawn() {
    let (mut scene, camera) = (Scene::new(), views::perspective());
    let line = |y: f32, z: f32| unindexed(Topology::Lines, &[[-2.0, y, z], [2.0, y, z]]);
    let hairline = add(&mut scene, line(-1.6, -20.0), |object| object);
    let wide = add(&mut scene, line(0.0, -10.0), |object| object);
    let pickers = &mut pickers_and_reference();
    let cases = [
        (Marks::square(Size::Pixels(20.0)), [Some(wide), None, None]),
        (Marks::round(Size::World(2.0)), [Some(wide), Some(wide), None]),
        (Marks::round(Size::Pixels(12.0)), [Some(hairline), Some(wide), None]),
    ];
    for (marks, expected) in cases {
        scene.set_marks(wide, marks).unwrap();
        for picker in pickers.iter_mut() {
            let hits = picker
                .pick_each(&scene, &[[105.0, 108.2], [125.0, 100.0], [128.0, 108.0]].map(|[x, y]| at(&camera, x, y)));
            assert_eq!(Vec::from_iter(hits.into_iter().map(object_of)), expected, "{picker}, {marks:?}");
            let hit = picker.pick(&scene, at(&camera, 110.0, 104.0)).unwrap();
            assert_near(&picker, hit.position, [1.0, 0.0, -10.0]);
            assert!(matches!(hit.primitive, Primitive::Line { along, .. } if (along - 0.75).abs() < 1e-9));
        }
    }
}

#[test]
fn a_label_keeps_its_rectangle_at_any_distance_and_scale_factor() {
    let mut scene = Scene::new();
    let sprite = Sprite::new(40.0, 10.0).pivot([0.0, 1.0]).rect([0.5, 0.0], [1.0, 0.25]);
    let mesh = Mesh::builder(Topology::Points, [[0.0; 3]]).sprites([sprite]).build().unwrap();
    let label = add(&mut scene, mesh, |object| object.transform(placed([7.0; 3], [1e7, 0.0, 0.0])));
    for picker in &mut pickers_and_reference() {
        for (distance, scale) in [(0.5, 1.0), (30.0, 2.0), (1e6, 1.0)] {
            let lens = Lens::perspective(1.0, 0.1, f64::INFINITY, Depth::Reversed);
            let camera =
                lens.camera_at([1e7, 0.0, distance], Viewport::new(200.0 * scale, 200.0 * scale).scale_factor(scale));
            let cursors = [[110.0, 95.0], [139.9, 90.1], [140.1, 95.0], [99.9, 95.0], [110.0, 100.1], [110.0, 89.9]];
            let hits = picker.pick_each(&scene, &cursors.map(|[x, y]| at(&camera, x, y)));
            assert_eq!(
                Vec::from_iter(hits.iter().copied().map(object_of)),
                [Some(label), Some(label), None, None, None, None]
            );
            let ([u, v], position) = (hits[0].unwrap().uv.unwrap(), hits[0].unwrap().position);
            assert_near(&picker, [u, v, 0.0], [0.625, 0.125, 0.0]);
            assert_eq!(position, [1e7, 0.0, 0.0]);
        }
    }
}

#[test]
fn a_sprite_turns_and_is_cut_out_by_its_place_in_an_atlas() {
    let (mut scene, camera) = (Scene::new(), views::perspective());
    // The second half of the atlas is solid on its right, which the turn takes to the top.
    let atlas = Mask::new(4, 1, [255, 255, 0, 255]).unwrap().sampling(Sampling::Nearest);
    let sprite = Sprite::new(4.0, 1.0).rotation(FRAC_PI_2).rect([0.5, 0.0], [1.0, 1.0]);
    let mesh = Mesh::builder(Topology::Points, [[0.0, 0.0, -10.0]]).sprites([sprite]).build().unwrap();
    let id = add(&mut scene, mesh.with_mask(atlas).unwrap(), |object| object.marks(Marks::square(Size::World(1.0))));
    for picker in &mut pickers_and_reference() {
        let mut seen = |x, y, filter| object_of(picker.pick(&scene, at(&camera, x, y).filter(filter)));
        let found = [[100.0, 81.0], [100.0, 119.0], [115.0, 100.0]].map(|[x, y]| seen(x, y, Filter::new()));
        assert_eq!((found, seen(100.0, 119.0, Filter::new().masks(false))), ([Some(id), None, None], Some(id)));
    }
}

#[test]
fn a_billboard_leans_with_its_axis_and_shows_with_its_anchor_behind_the_eye() {
    let (mut scene, camera) = (Scene::new(), views::perspective());
    // It lies on the floor at y = -1, from z = 5 to z = -15.
    let mesh = Mesh::builder(Topology::Points, [[0.0, -1.0, 5.0]]).sprites([Sprite::new(2.0, 20.0).pivot([0.5, 1.0])]);
    let marks = Marks::square(Size::World(1.0)).about_axis([0.0, 0.0, -1.0]);
    let (beam, wall) =
        (add(&mut scene, mesh.build().unwrap(), |object| object.marks(marks)), add_square(&mut scene, 0.0));
    scene.set_transform(wall, placed([9.0; 3], [0.0, 0.0, -8.0])).unwrap();
    for picker in &mut pickers_and_reference() {
        let hits =
            picker.pick_each(&scene, &[[100.0, 150.0], [100.0, 110.0], [160.0, 150.0]].map(|[x, y]| at(&camera, x, y)));
        assert_eq!(Vec::from_iter(hits.into_iter().map(object_of)), [Some(beam), Some(wall), Some(wall)], "{picker}");
    }
}

#[test]
fn a_finger_takes_what_the_caller_prefers() {
    let (mut scene, camera, handles) = (Scene::new(), views::perspective(), Layers::only(3).unwrap());
    let (backdrop, handle, nearer) = (
        add_backdrop(&mut scene),
        add_dot(&mut scene, [1.0, 0.0, -20.0], 4.0),
        add_dot(&mut scene, [0.0, 0.9, -10.0], 4.0),
    );
    let hidden = add_dot(&mut scene, [0.0, 0.0, -60.0], 4.0);
    [handle, hidden].into_iter().for_each(|id| scene.set_layers(id, handles).unwrap());
    for picker in &mut pickers_and_reference() {
        let mut touch = |pixels, prefer, filter| {
            object_of(picker.pick(&scene, at(&camera, 100.0, 100.0).tolerance(pixels, prefer).filter(filter)))
        };
        let found = [Prefer::Nearest, Prefer::Frontmost, Prefer::Layers(handles)]
            .map(|prefer| touch(10, prefer, Filter::new()));
        assert_eq!(found, [backdrop, nearer, handle].map(Some));
        assert_eq!(touch(2, Prefer::Layers(handles), Filter::new()), Some(backdrop));
        assert_eq!(touch(10, Prefer::Nearest, Filter::new().ignore([backdrop, hidden])), Some(handle));
    }
}

#[test]
fn marks_follow_the_draw_order() {
    let (mut scene, camera) = (Scene::new(), views::orthographic());
    let map = add_square(&mut scene, -10.0);
    let [first, second, far] = [-10.0, -10.0, -30.0].map(|z| add_dot(&mut scene, [0.0, 0.0, z], 8.0));
    let pickers = &mut pickers_and_reference();
    for (edit, front) in [map, second, first, far].into_iter().enumerate() {
        scene.set_draw_order(front, edit as u32).unwrap();
        scene.set_on_top(front, front == far).unwrap();
        for picker in pickers.iter_mut() {
            assert_eq!(object_of(picker.pick(&scene, at(&camera, 101.0, 102.0))), Some(front), "{picker}");
        }
    }
}

#[test]
fn sizes_that_do_not_fit_are_refused() {
    let mut scene = Scene::new();
    let (square, dot) = (add_square(&mut scene, 0.0), add_dot(&mut scene, [0.0; 3], 1.0));
    let (points, lines) =
        (|| Mesh::builder(Topology::Points, [[0.0; 3]]), || Mesh::builder(Topology::Lines, [[0.0; 3], [1.0; 3]]));
    let (plain, revision) = (Marks::round(Size::Pixels(1.0)), scene.revision());
    for bad in [-1.0, f32::NAN, f32::INFINITY] {
        assert_invalid(scene.set_marks(dot, Marks::round(Size::World(bad))), "marks");
        assert_invalid(points().sizes([bad]).build(), "sizes");
        assert_invalid(points().sprites([Sprite::new(1.0, bad)]).build(), "sprites");
        for picker in &mut pickers_and_reference() {
            let query = at(&views::perspective(), 1.0, 1.0).tolerance(bad, Prefer::Nearest);
            assert_invalid(picker.try_pick(&scene, query), "tolerance");
        }
    }
    assert_invalid(scene.set_marks(square, plain), "marks");
    assert_invalid(scene.set_marks(dot, plain.about_axis([0.0; 3])), "marks");
    assert_invalid(scene.replace_mesh(scene.object(dot).unwrap().mesh(), Triangles::square().mesh()), "marks");
    assert_eq!(scene.revision(), revision);
    assert_invalid(points().sizes([1.0, 2.0]).build(), "sizes");
    assert_invalid(lines().sprites([Sprite::new(1.0, 1.0)]).build(), "sprites");
    assert_invalid(Triangles::square().builder().sizes([1.0, 1.0]).build(), "sizes");
    let line = scene.add_mesh(lines().build().unwrap());
    assert_invalid(scene.add_object(Object::new(line).marks(plain.about_axis([0.0, 1.0, 0.0]))), "marks");
}

#[test]
fn a_tolerance_finds_a_dot_that_covers_only_a_pixels_centre() {
    let (mut scene, camera) = (Scene::new(), views::orthographic());
    let dot = raypick::Mesh::builder(raypick::Topology::Points, [[0.45, -0.05, -5.0]]).build().unwrap();
    let dot = add(&mut scene, dot, |dot| dot.marks(Marks::round(Size::Pixels(1.0))));
    for picker in &mut pickers_and_reference() {
        for prefer in [Prefer::Nearest, Prefer::Frontmost] {
            let found = [4.5, 4.6]
                .map(|pixels| object_of(picker.pick(&scene, at(&camera, 100.0, 100.0).tolerance(pixels, prefer))));
            assert_eq!(found, [None, Some(dot)], "{picker}");
        }
    }
}
