//! Masks, double-sided materials, and the caller's own test.

use raypick::{
    AllHits, AnyHitBatch, Filter, Mask, Material, Mesh, Nearest, NearestBatch, Object, Radius, Ray, Scene, Select,
    SelectMode, Snap, SnapKind, Topology, Wrap,
};

use super::{half_square, right_half, textured_square};
use crate::support::compare::{object_of, objects_of};
use crate::support::shapes::{Triangles, add, add_square, down, placed, unindexed};
use crate::support::{assert_invalid, pickers_and_reference, views};

#[test]
fn clear_texels_are_not_hit_and_hide_nothing() {
    let mut scene = Scene::new();
    let leaf = add(&mut scene, half_square(), |object| object.translation([0.0, 0.0, -9.0]));
    let wall =
        add(&mut scene, Triangles::square().mesh(), |object| object.transform(placed([9.0; 3], [0.0, 0.0, -20.0])));
    let point = add(&mut scene, unindexed(Topology::Points, &[[-0.5, 0.0, -12.0], [0.5, 0.0, -12.0]]), |object| object);
    let (camera, rays) = (views::orthographic(), [down(-0.5, 0.2), down(0.5, 0.2)]);
    for picker in &mut pickers_and_reference() {
        let found = picker.pick(&scene, NearestBatch::new(rays)).iter().map(object_of).collect::<Vec<_>>();
        assert_eq!(found, [Some(wall), Some(leaf)], "{picker}");
        assert_eq!(object_of(picker.pick(&scene, Nearest::new(rays[0]))), Some(wall), "{picker}");
        assert_eq!(
            object_of(picker.pick(&scene, Nearest::new(rays[0]).filter(Filter::new().masks(false)))),
            Some(leaf)
        );
        assert_eq!(picker.pick(&scene, AllHits::new(rays[0])).hits.len(), 1, "{picker}");
        let short = AnyHitBatch::new(rays).filter(Filter::new().distance(..20.0));
        assert_eq!(picker.pick(&scene, short), [false, true], "{picker}");

        let mut near = |x: f64| object_of(picker.pick(&scene, Radius::new(&camera, [x, 100.0], 2).unwrap()));
        assert_eq!([near(95.0), near(105.0)], [Some(point), Some(leaf)]);
        let mut snap = |x: f64| {
            picker.pick(&scene, Snap::new(&camera, [x, 91.0], 3).unwrap()).map(|hit| (hit.target.object(), hit.snap))
        };
        assert_eq!(
            [snap(91.0), snap(109.0)],
            [Some((wall, Some(SnapKind::Face))), Some((leaf, Some(SnapKind::Vertex)))]
        );

        let left = Select::rect(&camera, [92.0, 92.0], [98.0, 96.0]).unwrap();
        assert_eq!(objects_of(&picker.pick(&scene, left.clone().mode(SelectMode::Visible))), [wall], "{picker}");
        assert_eq!(
            objects_of(&picker.pick(&scene, left)),
            [leaf, wall],
            "{picker}: `Touching` takes no notice of masks"
        );
    }
}

#[test]
fn a_radius_finds_the_solid_part_beside_the_cursor() {
    let mut scene = Scene::new();
    add(&mut scene, half_square(), |object| object.transform(placed([5.0; 3], [0.0, 0.0, -9.0])));
    for picker in &mut pickers_and_reference() {
        let mut within =
            |pixels: f64| picker.pick(&scene, Radius::new(&views::orthographic(), [96.5, 80.0], pixels).unwrap());
        assert_eq!(within(3.0), None);
        assert!(within(5.0).is_some_and(|hit| (0.0..0.1).contains(&hit.position[0])));
    }
}

#[test]
fn a_mask_differs_by_range_and_by_object_and_edits_show() {
    let mut scene = Scene::new();
    let clear = Mask::new(1, 1, [0]).unwrap();
    let mesh = scene
        .add_mesh(textured_square().build().unwrap().with_materials([(1..2, Material::new().mask(clear))]).unwrap());
    let id = scene.add_object(Object::new(mesh)).unwrap();
    let rays = NearestBatch::new([down(-0.5, -0.8), down(0.5, -0.8), down(-0.5, 0.8), down(0.5, 0.8)]);
    let pickers = &mut pickers_and_reference();
    let mut check = |scene: &Scene, expected: [bool; 4]| {
        for picker in pickers.iter_mut() {
            assert_eq!(
                Vec::from_iter(picker.pick(scene, rays.clone()).iter().map(|hit| hit.is_some())),
                expected,
                "{picker}"
            );
        }
    };
    check(&scene, [true, true, false, false]);
    scene.set_mask(id, right_half()).unwrap();
    check(&scene, [false, true, false, true]);
    let next_frame = right_half().wrap(Wrap::Repeat, Wrap::Repeat).uv_transform([[1.0, 0.0], [0.0, 1.0], [0.5, 0.0]]);
    scene.set_mask(id, next_frame.clone()).unwrap();
    check(&scene, [true, false, true, false]);
    scene.set_mask(id, next_frame.wrap(Wrap::ClampToEdge, Wrap::Repeat)).unwrap();
    check(&scene, [true; 4]);
    scene.set_mask(id, None).unwrap();
    scene.replace_mesh(mesh, Triangles::square().mesh()).unwrap();
    check(&scene, [true; 4]);
    scene.replace_mesh(mesh, half_square()).unwrap();
    check(&scene, [false, true, false, true]);
}

#[test]
fn a_double_sided_material_is_hit_from_behind() {
    let mut scene = Scene::new();
    add(
        &mut scene,
        Triangles::square().mesh().with_materials([(0..1, Material::new().double_sided(true))]).unwrap(),
        |object| object,
    );
    let rays = [-0.5, 0.5].map(|y| Ray::new([0.0, y, -5.0], [0.0, 0.0, 1.0]).unwrap());
    for picker in &mut pickers_and_reference() {
        let filter = Filter::new().cull_back_faces(true);
        assert_eq!(picker.pick(&scene, AnyHitBatch::new(rays).filter(filter.clone())), [true, false], "{picker}");
        assert!(
            picker.pick(&scene, Nearest::new(rays[0]).filter(filter)).is_some_and(|hit| !hit.front_face),
            "{picker}"
        );
    }
}

#[test]
fn a_hit_that_the_callers_test_rejects_hides_nothing() {
    let mut scene = Scene::new();
    // More layers than a thread of a batch can remember.
    let layers: Vec<_> = (0..40).map(|layer| add_square(&mut scene, -1.0 - f64::from(layer))).collect();
    let filter = Filter::new().accept(|hit| hit.position[2] < -29.5).accept(|hit| hit.position[2] != -30.0);
    let region = Select::rect(&views::orthographic(), [80.0, 80.0], [120.0, 120.0]).unwrap().filter(filter.clone());
    for picker in &mut pickers_and_reference() {
        assert_eq!(
            object_of(picker.pick(&scene, Nearest::new(down(0.25, 0.5)).filter(filter.clone()))),
            Some(layers[30])
        );
        let batch = picker.pick(&scene, NearestBatch::new([down(0.25, 0.5)]).filter(filter.clone()));
        assert_eq!(object_of(batch.get(0)), Some(layers[30]), "{picker}");
        let inside = objects_of(&picker.pick(&scene, region.clone().mode(SelectMode::Inside)));
        assert!(inside.ends_with(&layers[30..]) && inside.len() <= 11, "{picker}");
    }
}

#[test]
fn masks_that_do_not_fit_are_refused_and_change_nothing() {
    assert_invalid(Mask::new(0, 1, []), "mask");
    assert_invalid(Mask::new(2, 2, [0; 3]), "mask");
    assert_invalid(Triangles::square().mesh().with_mask(right_half()), "mask");
    assert_invalid(Mesh::sphere(1.0).unwrap().with_mask(right_half()), "material");
    assert_invalid(half_square().with_mask(right_half().cutoff(f32::NAN)), "mask");
    assert_invalid(half_square().with_materials([(1..3, Material::new())]), "material");
    assert_invalid(half_square().with_materials([(0..2, Material::new()), (1..2, Material::new())]), "material");

    let mut scene = Scene::new();
    let (bare, masked) =
        (add_square(&mut scene, 0.0), add(&mut scene, half_square(), |object| object.mask(right_half())));
    let (revision, [bare_mesh, masked_mesh]) =
        (scene.revision(), [bare, masked].map(|id| scene.object(id).unwrap().mesh()));
    assert_invalid(scene.set_mask(bare, right_half()), "mask");
    assert_invalid(scene.set_mesh(masked, bare_mesh), "mask");
    assert_invalid(scene.replace_mesh(masked_mesh, Triangles::square().mesh()), "mask");
    assert_eq!(scene.revision(), revision);
}
