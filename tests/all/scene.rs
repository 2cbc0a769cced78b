//! What a scene takes, and how it refuses the rest.

use glam::{DMat4, DVec3, Vec3};
use raypick::{
    AllHits, AnyHitBatch, BufferId, CpuPicker, Error, Filter, HostMesh, Layers, Mesh, Nearest, NearestBatch, Object,
    Part, Plane, Pose, Positions, Radius, Ray, Scene, Select, SelectMode, Snap, Topology, reference,
};

use crate::support::compare::{assert_hit, assert_near, object_of};
use crate::support::shapes::{Triangles, add, add_square, down, placed};
use crate::support::{assert_invalid, pickers_and_reference, random, views};

#[test]
fn exactly_the_unsound_triangles_are_skipped_at_every_scale() {
    let rng = &mut fastrand::Rng::with_seed(1);
    for exponent in [-140, -60, -20, 0, 20, 60, 100] {
        let (mut corners, mut unsound) = (Vec::new(), 0);
        for _ in 0..1000 {
            // Whole numbers and powers of two keep the corners of a flat one exactly in line.
            let mut whole = || Vec3::from_array([(); 3].map(|()| rng.i32(1..4000) as f32));
            let (start, step) = (whole(), whole());
            let (end, is_sound) = match rng.u32(0..40) {
                0 => (start + step * 7.0, false),
                1 => (start, false),
                2 => (start.with_y(f32::NAN), false),
                3 => (start.with_z(f32::INFINITY), false),
                4 => (start + step * 7.0 + Vec3::X, true),
                _ => (start - Vec3::Y * 4000.0, true),
            };
            unsound += u32::from(!is_sound);
            corners
                .extend([start, start + step, end].map(|corner| (corner.as_dvec3() * 2_f64.powi(exponent)).as_vec3()));
        }
        let mesh = Mesh::builder(Topology::Triangles, corners).build().unwrap();
        assert_eq!(mesh.skipped(), unsound, "at a scale of 2^{exponent}");
    }
}

#[test]
fn every_form_of_a_mesh_gives_the_same_surface() {
    let square = Triangles::square();
    let padded: Vec<[f32; 5]> = square.positions.iter().map(|p| [9.0, p.x, p.y, p.z, 9.0]).collect();
    let strided = Positions::strided(bytemuck::cast_slice(&padded), 4, 20).unwrap();
    let forms = [
        square.builder(),
        Mesh::builder(Topology::Triangles, &square.positions).indices([0u16, 1, 3, 0, 3, 2]),
        Mesh::builder(Topology::Triangles, square.unwelded().positions),
        Mesh::builder(Topology::Triangles, strided).indices(&square.indices),
        Mesh::builder(Topology::TriangleStrip, &square.positions),
        Mesh::builder(Topology::TriangleStrip, &square.positions).indices([0, 1, 2, u32::MAX, 1, 3, 2]),
    ];
    for (form, builder) in forms.into_iter().enumerate() {
        let mut scene = Scene::new();
        let object = add(&mut scene, builder.build().unwrap(), |object| object.cull_back_faces(true));
        let rays = [down(0.7, 0.1), down(-0.7, 0.1), down(0.1, 0.7), down(0.1, -0.7)];
        for mut picker in pickers_and_reference() {
            for hit in picker.pick(&scene, NearestBatch::new(rays)).iter() {
                assert_hit(format!("{picker}, form {form}"), hit, object, 5.0);
            }
        }
    }
}

#[test]
fn barycentrics_weight_the_corners_in_the_order_of_the_indices() {
    let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.0]];
    let strip = [0u16, 1, 2, 3];
    let mut scene = Scene::new();
    add(&mut scene, Mesh::builder(Topology::TriangleStrip, positions).indices(strip).build().unwrap(), |strip| strip);
    for mut picker in pickers_and_reference() {
        for (ray, index, weights) in [(down(0.2, 0.3), 0, [0.5, 0.2, 0.3]), (down(0.9, 0.7), 1, [0.3, 0.1, 0.6])] {
            let hit = picker.pick(&scene, Nearest::new(ray)).unwrap();
            assert_eq!((hit.primitive.index(), hit.front_face), (index, true), "{picker}");
            assert_near(&picker, hit.primitive.barycentrics().unwrap(), weights);
        }
    }
}

#[test]
fn a_pose_morphs_first_then_skins_and_then_transforms() {
    let square = Triangles::square();
    let mesh = square.builder().skin(&[[0, 1, 0, 0]; 4], &[[3.0, 1.0, 0.0, 0.0]; 4]).morph_target([Vec3::Z; 4]);
    let joints = [DMat4::from_scale(DVec3::new(1.0, 1.0, 2.0)), DMat4::from_translation(DVec3::X * 12.0)];
    let pose = Pose::new().joints(joints).morph_weights([0.5]);
    let mut scene = Scene::new();
    let posed =
        add(&mut scene, mesh.build().unwrap(), |object| object.pose(pose).transform(placed([2.0; 3], [0.0; 3])));
    for mut picker in pickers_and_reference() {
        let hit = picker.pick(&scene, Nearest::new(down(6.0, 1.0)));
        assert_near(&picker, assert_hit(&picker, hit, posed, 3.25).local_position, [3.0, 0.5, 0.875]);
        assert_eq!(picker.pick(&scene, Nearest::new(down(0.0, 1.0))), None, "{picker}");
    }
}

#[test]
fn empty_scenes_meshes_and_batches_find_nothing() {
    let (camera, mut hollow) = (views::perspective(), Scene::new());
    for topology in
        [Topology::Triangles, Topology::TriangleStrip, Topology::Lines, Topology::LineStrip, Topology::Points]
    {
        for positions in [vec![], vec![Vec3::NAN; 6], vec![Vec3::INFINITY; 6]] {
            add(&mut hollow, Mesh::builder(topology, positions).build().unwrap(), |object| object);
        }
    }
    for mut picker in pickers_and_reference() {
        for scene in [&Scene::new(), &hollow] {
            assert_eq!(picker.pick(scene, Nearest::new(down(0.0, 0.0))), None, "{picker}");
            assert_eq!(picker.pick(scene, AllHits::new(down(0.0, 0.0))).hits, [], "{picker}");
            assert_eq!(picker.pick(scene, AnyHitBatch::new([down(0.0, 0.0)])), [false], "{picker}");
            assert!(picker.pick(scene, NearestBatch::new([])).is_empty(), "{picker}");
            assert!(picker.pick(scene, AnyHitBatch::new([])).is_empty(), "{picker}");
            assert_eq!(picker.pick(scene, Snap::new(&camera, [9.0, 9.0], 500).unwrap()), None, "{picker}");
            for mode in [SelectMode::Touching, SelectMode::Inside, SelectMode::Visible] {
                let select = Select::rect(&camera, [90.0, 90.0], [110.0, 110.0]).unwrap().mode(mode);
                assert_eq!(picker.pick(scene, select).targets, [], "{picker}");
            }
        }
    }
}

#[test]
fn huge_and_tiny_coordinates_are_picked() {
    let mut pickers = pickers_and_reference();
    for (vertices, transform) in [(1e29, 1.0), (1e-30, 1.0), (1.0, 1e25), (1.0, 1e-25), (1e30, 1e-30), (1e-30, 1e30)] {
        let (size, mut scene) = (f64::from(vertices) * transform, Scene::new());
        let cube = Triangles::cube().map(|position| position * vertices).mesh();
        let cube = add(&mut scene, cube, |cube| cube.transform(placed([transform; 3], [0.0; 3])));
        let ray = Ray::new(DVec3::new(0.2, 0.3, 5.0) * size, [0.0, 0.0, -1.0]).unwrap();
        for picker in &mut pickers {
            for hit in [picker.pick(&scene, Nearest::new(ray)), picker.pick(&scene, NearestBatch::new([ray])).get(0)] {
                let context = format!("{picker}, vertices at {vertices:e}, scaled by {transform:e}");
                assert_near(&context, assert_hit(&context, hit, cube, 4.0 * size).normal, [0.0, 0.0, 1.0]);
            }
        }
    }
}

#[test]
fn a_ray_from_very_far_away_still_hits_small_triangles() {
    let mut scene = Scene::new();
    let ball = add(&mut scene, Triangles::ball(12).mesh(), |ball| ball);
    for mut picker in pickers_and_reference() {
        // From 1e25, rounding a slanted direction moves the ray by far more than the ball's size.
        for (distance, slanted) in [(1e9, 1e9), (1e15, 1e15), (1e25, 1e12)] {
            let along_axis = Ray::new([0.2, 0.3, distance], [0.0, 0.0, -1.0]).unwrap();
            let oblique = Ray::new(DVec3::new(0.36, -0.48, 0.8) * slanted, [-0.36, 0.48, -0.8]).unwrap();
            let context = format!("{picker}, from {distance:e}");
            let singles = picker.pick_each(&scene, &[along_axis, oblique].map(Nearest::new));
            for hits in [singles, picker.pick(&scene, NearestBatch::new([along_axis, oblique])).iter().collect()] {
                let [x, y, _] = assert_hit(&context, hits[0], ball, distance).position;
                assert_near(&context, [x, y, 0.0], [0.2, 0.3, 0.0]);
                assert_hit(&context, hits[1], ball, slanted);
            }
        }
    }
}

#[test]
fn a_stray_object_far_away_spoils_nothing() {
    let mut scene = Scene::new();
    let square = add_square(&mut scene, 0.0);
    add(&mut scene, Triangles::cube().mesh(), |cube| cube.translation([1e29, -1e29, 0.0]));
    add(&mut scene, Triangles::cube().map(|corner| corner * 1e38 + Vec3::X * 2e38).mesh(), |cube| cube);
    for mut picker in pickers_and_reference() {
        let hit = picker.pick(&scene, Nearest::new(down(-0.2, 0.3)));
        assert_hit(&picker, hit, square, 5.0);
    }
}

#[test]
fn bad_meshes_are_errors() {
    let square = Triangles::square();
    let of = |topology| Mesh::builder(topology, &square.positions);
    assert_invalid(Mesh::new(&square.positions, [0u16, 1, 4]), "mesh");
    assert_invalid(Mesh::new(&square.positions, [0, 1, u32::MAX]), "mesh");
    assert_invalid(Mesh::new(&square.positions, [0u16, 1]), "mesh");
    assert_invalid(of(Topology::Triangles).build(), "mesh");
    assert_invalid(of(Topology::Lines).indices([0u16, 1, 2]).build(), "mesh");
    assert_invalid(square.builder().parts([Part::new(1..3, 0)]).build(), "part");
    assert_invalid(square.builder().parts([Part::new(0..2, 0), Part::new(1..2, 1)]).build(), "part");
    assert_invalid(square.builder().skin(&[[0; 4]; 3], &[[1.0; 4]; 3]).build(), "skin");
    assert_invalid(square.builder().skin(&[[0; 4]; 4], &[[-1.0; 4]; 4]).build(), "skin");
    assert_invalid(square.builder().morph_target([Vec3::NAN; 4]).build(), "morph target");
    assert_invalid(Positions::strided(&[0; 24], 0, 8), "positions");
    for radius in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        assert_invalid(Mesh::sphere(radius), "sphere");
    }
}

#[test]
fn a_host_mesh_too_large_for_a_table_of_parts_is_refused() {
    let points = raypick::HostMesh::new(raypick::BufferId::unique(), 0, 12, 1 << 31).topology(Topology::Points);
    assert_invalid(Mesh::host(points.parts([Part::new(0..1, 0)])), "mesh");
}

#[test]
fn a_failed_edit_changes_nothing() {
    let mut scene = Scene::new();
    let (square, gone) = (add_square(&mut scene, 0.0), add_square(&mut scene, 1.0));
    let [mesh, gone_mesh] = [square, gone].map(|object| scene.object(object).unwrap().mesh());
    let rigged = scene.add_mesh(random::rig(&Triangles::ball(2), 1.0).build().unwrap());
    scene.remove_object(gone).unwrap();
    scene.remove_mesh(gone_mesh).unwrap();
    let foreign = add_square(&mut Scene::new(), 0.0);
    let state = |scene: &Scene| (scene.revision(), scene.object_count(), scene.mesh_count());
    let before = state(&scene);

    let projective = views::Lens::perspective(1.0, 0.1, 9.0, raypick::Depth::ZeroToOne).matrix();
    for transform in [DMat4::NAN, placed([f64::INFINITY; 3], [0.0; 3]), placed([1e300; 3], [0.0; 3]), projective] {
        assert_invalid(scene.add_object(Object::new(mesh).transform(transform)), "transform");
        assert_invalid(scene.set_transform(square, transform), "transform");
    }
    assert_invalid(scene.set_translation(square, [0.0, f64::NAN, 0.0]), "transform");
    assert_invalid(scene.set_positions(mesh, [Vec3::ZERO; 3]), "positions");
    assert_invalid(scene.set_part_visible(mesh, 0, false), "part");
    assert_invalid(scene.set_pose(square, Pose::new()), "pose");
    for pose in [
        Pose::new().joints([DMat4::IDENTITY]),
        Pose::new().joints([DMat4::NAN; 3]),
        Pose::new().morph_weights([0.0; 3]),
    ] {
        assert_invalid(scene.add_object(Object::new(rigged).pose(pose)), "pose");
    }
    for stale in [gone, foreign] {
        assert_eq!(scene.set_visible(stale, false), Err(Error::StaleObject(stale)));
        assert_eq!(scene.remove_object(stale), Err(Error::StaleObject(stale)));
    }
    assert_eq!(scene.add_object(Object::new(gone_mesh)), Err(Error::StaleMesh(gone_mesh)));
    assert_eq!(scene.set_mesh(square, gone_mesh), Err(Error::StaleMesh(gone_mesh)));
    assert_eq!(scene.remove_mesh(mesh), Err(Error::MeshInUse(mesh)));

    assert_eq!(state(&scene), before);
    for mut picker in pickers_and_reference() {
        let hit = picker.pick(&scene, Nearest::new(down(0.2, 0.3)));
        assert_hit(&picker, hit, square, 5.0);
    }
}

#[test]
fn bad_queries_are_errors() {
    let (camera, ray, plane) = (views::perspective(), down(0.0, 0.0), Plane::new([0.0, 0.0, 1.0, 9.0]).unwrap());
    assert_invalid(Ray::new([0.0; 3], [0.0; 3]), "ray");
    assert_invalid(Ray::new([1e60; 3], [1.0; 3]), "ray");
    assert_invalid(Ray::new([f64::NAN; 3], [1.0; 3]), "ray");
    assert_invalid(Ray::new([0.0; 3], [f64::INFINITY; 3]), "ray");
    assert_invalid(Ray::between([1.0; 3], [1.0; 3]), "ray");
    assert_invalid(Plane::new([0.0, 0.0, 0.0, 1.0]), "plane");
    assert_invalid(Layers::only(64), "layer");
    assert_invalid(Radius::new(&camera, [0.0; 2], -1), "radius");
    assert_invalid(Snap::new(&camera, [f64::NAN; 2], 1), "cursor");
    assert_invalid(Select::lasso(&camera, [[0.0; 2], [1.0; 2]]), "lasso");

    let mut scene = Scene::new();
    let square = add_square(&mut scene, 0.0);
    let sections = |count| (0..count).fold(Filter::new(), |filter, _| filter.section(plane));
    for mut picker in pickers_and_reference() {
        assert_invalid(picker.try_pick(&scene, Nearest::new(ray).filter(Filter::new().distance(..f64::NAN))), "filter");
        assert_invalid(picker.try_pick(&scene, Nearest::new(ray).filter(sections(33))), "filter");
        assert_invalid(
            picker.try_pick(&scene, Snap::new(&camera, [0.0; 2], 1).unwrap().crease_angle(4)),
            "crease angle",
        );
        assert_eq!(object_of(picker.pick(&scene, Nearest::new(ray).filter(sections(32)))), Some(square), "{picker}");
    }
}

#[test]
fn host_geometry_is_never_a_silent_miss() {
    let mut scene = Scene::new();
    let square = add_square(&mut scene, 0.0);
    let hosted = add(&mut scene, Mesh::host(HostMesh::new(BufferId::unique(), 0, 12, 3)).unwrap(), |object| object);
    let query = Nearest::new(down(0.2, 0.3));
    assert_eq!(reference::pick(&scene, query.clone()), Err(Error::HostGeometry(hosted)));
    assert_eq!(CpuPicker::new().pick(&scene, query.clone()), Err(Error::HostGeometry(hosted)));
    let partial = CpuPicker::new().skip_host_geometry(true).pick(&scene, query.clone()).unwrap();
    assert_eq!((object_of(partial.value), partial.complete), (Some(square), false));

    let past_it = query.filter(Filter::new().ignore([hosted]));
    for answer in [reference::pick(&scene, past_it.clone()).unwrap(), CpuPicker::new().pick(&scene, past_it).unwrap()] {
        assert_eq!((object_of(answer.value), answer.complete), (Some(square), true));
    }
}
