//! Faults that users of other pickers have reported, each as a small scene with its right answer.

use glam::{DMat4, DVec3, Vec3};
use raypick::{
    AllHits, Camera, Depth, Filter, Mesh, Nearest, NearestBatch, Object, Plane, Ray, Scene, Select, SelectMode,
    Topology, Viewport,
};

use crate::support::compare::{assert_hit, assert_near, object_of, objects_of};
use crate::support::shapes::{Triangles, add, add_square, down, placed, unindexed};
use crate::support::views::{self, DEPTHS, Lens};
use crate::support::{Picker, pickers_and_reference};

/// Picks one ray alone and as a batch, which the GPU answers with other shaders.
#[track_caller]
fn cast(picker: &mut Picker, scene: &Scene, ray: Ray) -> Option<raypick::Hit> {
    let hit = picker.pick(scene, Nearest::new(ray));
    let in_batch = picker.pick(scene, NearestBatch::new([ray])).get(0);
    crate::support::compare::assert_same_hit(format!("{picker}, as a batch"), in_batch, hit, 1e-9);
    hit
}

#[track_caller]
fn assert_all_hit(scene: &Scene, rays: &[Ray]) {
    let queries: Vec<Nearest> = rays.iter().copied().map(Nearest::new).collect();
    for mut picker in pickers_and_reference() {
        assert_eq!(picker.pick_each(scene, &queries).iter().flatten().count(), rays.len(), "{picker}");
        assert_eq!(picker.pick(scene, NearestBatch::new(rays)).iter().flatten().count(), rays.len(), "{picker}");
    }
}

#[test]
fn c1_reversed_depth_with_no_far_plane() {
    let mut scene = Scene::new();
    add(&mut scene, Triangles::square().mesh(), |wall| wall.transform(placed([10.0; 3], [0.0, 0.0, -3.0])));
    let lens = Lens::perspective(800.0 / 600.0, 0.1, f64::INFINITY, Depth::Reversed);
    let ray = lens.camera_at([0.0; 3], Viewport::new(800, 600)).ray([600.0, 300.0]).unwrap();
    for mut picker in pickers_and_reference() {
        let hit = cast(&mut picker, &scene, ray).unwrap();
        assert_near(&picker, hit.position, [2.0, 0.0, -3.0]);
    }
}

#[test]
fn c2_an_f32_projection_with_a_very_far_plane() {
    let mut scene = Scene::new();
    add_square(&mut scene, -5.0);
    for mut picker in pickers_and_reference() {
        for depth in DEPTHS {
            let projection = Lens::perspective(1.0, 0.1, 1e7, depth).matrix().as_mat4();
            let camera = Camera::new(glam::Mat4::IDENTITY, projection, depth, Viewport::new(800, 800)).unwrap();
            let hit = cast(&mut picker, &scene, camera.ray([400.0, 400.0]).unwrap()).unwrap();
            assert_near(&picker, hit.position, [0.0, 0.0, -5.0]);
        }
    }
}

#[test]
fn c3_an_orthographic_camera_sees_nothing_behind_it() {
    let mut scene = Scene::new();
    let [_, ahead] = [5.0, -5.0].map(|z| add_square(&mut scene, z));
    for mut picker in pickers_and_reference() {
        for depth in DEPTHS {
            let ray = Lens::orthographic(2.0, 0.1, 100.0, depth).camera_at([0.0; 3], Viewport::new(8, 8)).crosshair();
            let hits = picker.pick(&scene, AllHits::new(ray)).hits;
            assert_eq!(hits.len(), 1, "{picker}, {depth:?}");
            assert_hit(&picker, Some(hits[0]), ahead, 4.9);
            assert_eq!(object_of(cast(&mut picker, &scene, ray)), Some(ahead), "{picker}, {depth:?}");
        }
    }
}

#[test]
fn c4_an_orthographic_near_plane_may_lie_behind_the_camera() {
    let mut scene = Scene::new();
    let [_, behind] = [-4.0, 4.0].map(|z| add_square(&mut scene, z));
    for mut picker in pickers_and_reference() {
        for depth in DEPTHS {
            let ray = Lens::orthographic(2.0, -10.0, 10.0, depth).camera_at([0.0; 3], Viewport::new(8, 8)).crosshair();
            let hit = cast(&mut picker, &scene, ray);
            assert_hit(&picker, hit, behind, 6.0);
        }
    }
}

#[test]
fn c5_an_offset_viewport() {
    let mut scene = Scene::new();
    add(&mut scene, Triangles::square().mesh(), |wall| wall.transform(placed([99.0; 3], [0.0, 0.0, -5.0])));
    let lens = Lens::perspective(1.0, 0.1, 100.0, Depth::ZeroToOne);
    let camera = lens.camera_at([0.0; 3], Viewport::new(400, 400).offset(300, 0));
    for mut picker in pickers_and_reference() {
        let hit = cast(&mut picker, &scene, camera.ray([500.0, 200.0]).unwrap()).unwrap();
        assert_near(&picker, hit.position, [0.0, 0.0, -5.0]);
        assert_eq!(cast(&mut picker, &scene, camera.ray([100.0, 200.0]).unwrap()), None, "{picker}");
    }
}

#[test]
fn c6_a_logical_cursor_in_an_offset_viewport() {
    let mut scene = Scene::new();
    add_square(&mut scene, -5.0);
    let viewport = Viewport::new(800, 600).offset(200, 100).scale_factor(2);
    let camera = Lens::perspective(800.0 / 600.0, 0.1, 100.0, Depth::ZeroToOne).camera_at([0.0; 3], viewport);
    let ray = camera.ray([300.0, 200.0]).unwrap();
    assert_eq!(ray, camera.crosshair());
    for mut picker in pickers_and_reference() {
        let hit = cast(&mut picker, &scene, ray).unwrap();
        assert_near(&picker, hit.position, [0.0, 0.0, -5.0]);
    }
}

#[test]
fn t1_a_mirrored_cube_keeps_its_outside() {
    let mut scene = Scene::new();
    let cube = add(&mut scene, Triangles::cube().mesh(), |cube| {
        cube.transform(placed([-1.0, 1.0, 1.0], [0.0; 3])).cull_back_faces(true)
    });
    for mut picker in pickers_and_reference() {
        let hit = cast(&mut picker, &scene, down(0.2, 0.3));
        let hit = assert_hit(&picker, hit, cube, 4.0);
        assert_near(&picker, hit.normal, [0.0, 0.0, 1.0]);
        assert!(hit.front_face, "{picker}");
    }
}

#[test]
fn t2_an_uneven_scale_turns_the_normal() {
    let mut scene = Scene::new();
    let mesh = unindexed(Topology::Triangles, &[[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);
    let triangle = add(&mut scene, mesh, |object| object.transform(placed([4.0, 1.0, 1.0], [0.0; 3])));
    for mut picker in pickers_and_reference() {
        let hit = cast(&mut picker, &scene, down(1.0, 0.25));
        let hit = assert_hit(&picker, hit, triangle, 4.5);
        assert_near(&picker, hit.normal, DVec3::new(1.0, 4.0, 4.0) / 33f64.sqrt());
    }
}

#[test]
fn t3_distances_are_compared_in_world_units() {
    let mut scene = Scene::new();
    let mesh = Triangles::square().map(|position| position - Vec3::Z).mesh();
    add(&mut scene, mesh, |object| object.transform(DMat4::from_scale(DVec3::splat(10.0))));
    let nearer = add_square(&mut scene, -5.0);
    for mut picker in pickers_and_reference() {
        assert_eq!(object_of(cast(&mut picker, &scene, views::perspective().crosshair())), Some(nearer), "{picker}");
    }
}

#[test]
fn t4_an_object_scaled_to_nothing_is_never_hit() {
    let mut scene = Scene::new();
    add(&mut scene, Triangles::square().mesh(), |object| object.transform(placed([0.0; 3], [0.0, 0.0, -2.0])));
    let behind = add_square(&mut scene, -5.0);
    for mut picker in pickers_and_reference() {
        assert_eq!(object_of(cast(&mut picker, &scene, views::perspective().crosshair())), Some(behind), "{picker}");
    }
}

#[test]
fn n1_no_ray_passes_through_a_shared_edge() {
    let corners = [[-3.0, -1.0], [2.0, -3.0], [3.0, 2.0], [3.0, 2.0], [-2.0, 3.0], [-3.0, -1.0]];
    let mut scene = Scene::new();
    add(&mut scene, unindexed(Topology::Triangles, &corners.map(|[x, y]| [x, y, 0.0])), |object| object);
    let on_edge = (-290..=290).map(|step| f64::from(step) / 100.0).map(|x| [x, (x + 1.0) / 2.0, -5.0]);
    let rays: Vec<Ray> = on_edge.map(|direction| Ray::new([0.0, 0.0, 5.0], direction).unwrap()).collect();
    assert_all_hit(&scene, &rays);
}

#[test]
fn n2_no_ray_passes_between_two_tiles() {
    let mut scene = Scene::new();
    for x in [-1.0, 1.0] {
        add(&mut scene, Triangles::square().mesh(), |tile| tile.translation([x, 0.0, 0.0]));
    }
    let rng = &mut fastrand::Rng::with_seed(2);
    let oblique = (0..200).map(|_| {
        let origin = crate::support::random::point(rng) * 4.0 + DVec3::Z * 5.0;
        Ray::new(origin, DVec3::Y * (rng.f64() - 0.5) - origin).unwrap()
    });
    assert_all_hit(&scene, &oblique.chain([down(0.0, 0.3)]).collect::<Vec<Ray>>());
}

#[test]
fn n3_a_tiny_triangle() {
    let mut scene = Scene::new();
    let mesh = unindexed(Topology::Triangles, &[[0.0; 3], [1e-4, 0.0, 0.0], [0.0, 1e-4, 0.0]]);
    let tiny = add(&mut scene, mesh, |object| object);
    for mut picker in pickers_and_reference() {
        let hit = cast(&mut picker, &scene, down(2.5e-5, 2.5e-5));
        assert_hit(&picker, hit, tiny, 5.0);
    }
}

#[test]
fn n4_small_neighbours_far_from_the_origin() {
    let mut scene = Scene::new();
    let [_, second] = [0.25, 0.45].map(|x| {
        add(&mut scene, Triangles::square().mesh(), |square| square.transform(placed([0.05; 3], [1e7 + x, 0.0, -5.0])))
    });
    let lens = Lens::perspective(1.0, 0.1, 100.0, Depth::ZeroToOne);
    let ray = lens.camera_at([1e7 + 0.45, 0.0, 0.0], Viewport::new(800, 800)).crosshair();
    for mut picker in pickers_and_reference() {
        let hit = cast(&mut picker, &scene, ray);
        let hit = assert_hit(&picker, hit, second, 4.9);
        assert_near(&picker, hit.position, [1e7 + 0.45, 0.0, -5.0]);
    }
}

#[test]
fn n5_close_layers_seen_from_afar() {
    for heights in [[0.0, 0.001], [0.001, 0.0]] {
        let mut scene = Scene::new();
        let squares = heights.map(|z| add_square(&mut scene, z));
        let nearer = squares[usize::from(heights[1] > heights[0])];
        for mut picker in pickers_and_reference() {
            for eye in [DVec3::new(0.2, 0.3, 1e6), DVec3::new(6e5, -3e5, 7e5)] {
                let ray = Ray::new(eye, DVec3::new(0.2, 0.3, 0.0) - eye).unwrap();
                assert_eq!(object_of(cast(&mut picker, &scene, ray)), Some(nearer), "{picker}, from {eye}");
            }
        }
    }
}

#[test]
fn d1_a_triangle_with_a_nan_corner_is_skipped() {
    let broken = Triangles { positions: vec![Vec3::NAN, Vec3::ONE, Vec3::Z], indices: vec![0, 1, 2] };
    let mesh = Triangles::from_iter([broken, Triangles::square()]).mesh();
    assert_eq!((mesh.primitive_count(), mesh.skipped()), (3, 1));
    let mut scene = Scene::new();
    let square = add(&mut scene, mesh, |object| object);
    for mut picker in pickers_and_reference() {
        let hit = cast(&mut picker, &scene, down(0.2, 0.3));
        assert_eq!(assert_hit(&picker, hit, square, 5.0).primitive.index(), 2, "{picker}");
    }
}

#[test]
fn d2_triangles_that_are_a_point_and_a_line_are_skipped() {
    let positions = vec![Vec3::Z, Vec3::new(-1.0, -1.0, 2.0), Vec3::new(0.5, 0.5, 2.0), Vec3::new(1.0, 1.0, 2.0)];
    let degenerate = Triangles { positions, indices: vec![0, 0, 0, 1, 2, 3] };
    let mesh = Triangles::from_iter([degenerate, Triangles::square()]).mesh();
    assert_eq!(mesh.skipped(), 2);
    let mut scene = Scene::new();
    let square = add(&mut scene, mesh, |object| object);
    for mut picker in pickers_and_reference() {
        let hit = cast(&mut picker, &scene, down(0.0, 0.0));
        assert_eq!(assert_hit(&picker, hit, square, 5.0).primitive.index(), 2, "{picker}");
    }
}

#[test]
fn d3_the_first_of_many_copies_wins() {
    let mut scene = Scene::new();
    let mesh = Mesh::new(Triangles::square().positions, [0u32, 1, 3].repeat(100_000)).unwrap();
    let copies = add(&mut scene, mesh, |object| object);
    for mut picker in pickers_and_reference() {
        let hit = cast(&mut picker, &scene, down(0.3, 0.2));
        assert_eq!(assert_hit(&picker, hit, copies, 5.0).primitive.index(), 0, "{picker}");
    }
}

#[test]
fn e1_a_crossing_on_a_diagonal_counts_once() {
    let mut scene = Scene::new();
    add(&mut scene, Triangles::cube().mesh(), |cube| cube);
    for mut picker in pickers_and_reference() {
        let hits = picker.pick(&scene, AllHits::new(down(0.25, 0.25))).hits;
        assert_eq!(hits.iter().map(|hit| hit.distance).collect::<Vec<f64>>(), [4.0, 6.0], "{picker}");
    }
}

#[test]
fn e2_a_section_uncovers_what_lies_behind() {
    let mut scene = Scene::new();
    let [_, kept] = [-2.0, -5.0].map(|z| add_square(&mut scene, z));
    let filter = Filter::new().section(Plane::new([0.0, 0.0, -1.0, -3.0]).unwrap());
    let query = Nearest::new(views::perspective().crosshair()).filter(filter);
    for mut picker in pickers_and_reference() {
        assert_eq!(object_of(picker.pick(&scene, query.clone())), Some(kept), "{picker}");
    }
}

#[test]
fn e3_a_rectangle_selects_all_that_falls_in_one_pixel() {
    let mut scene = Scene::new();
    let cube = scene.add_mesh(Triangles::cube().mesh());
    let places = (0..50).map(|i| placed([0.001; 3], [0.03, 0.03, -10.0 - f64::from(i)]));
    let all: Vec<_> = places.map(|place| scene.add_object(Object::new(cube).transform(place)).unwrap()).collect();
    let query = Select::rect(&views::perspective(), [90.0, 90.0], [110.0, 110.0]).unwrap();
    for mut picker in pickers_and_reference() {
        for mode in [SelectMode::Touching, SelectMode::Inside] {
            assert_eq!(objects_of(&picker.pick(&scene, query.clone().mode(mode))), all, "{picker}, {mode:?}");
        }
    }
}
