//! Skins whose posed shape is known by construction.

use glam::{DMat4, DVec3};
use raypick::{Mesh, MeshBuilder, Nearest, NearestBatch, Object, Pose, Ray, Scene};

use crate::range_ends::OFFSETS;
use crate::support::compare::assert_near;
use crate::support::shapes::{Triangles, add, placed};
use crate::support::{assert_invalid, pickers_and_reference};

const HALF: f64 = 0.15;

fn square_with(weights: [f32; 4]) -> MeshBuilder {
    Triangles::square().builder().skin(&[[0, 1, 2, 3]; 4], &[weights; 4])
}

/// A joint that shrinks the square to [`HALF`], and puts it at this x.
fn joint(x: f64) -> DMat4 {
    placed([HALF; 3], [x, 0.0, 0.0])
}

/// Asserts that the scene's one square has its centre at this x, to a thousandth of its size.
#[track_caller]
fn assert_square_at(scene: &Scene, x: f64) {
    let sides = [-1.001, -0.999, 0.0, 0.999, 1.001].map(|side| x + side * HALF);
    let rays = sides.map(|x| Ray::new([x, 0.05, 5.0], DVec3::NEG_Z).unwrap());
    for mut picker in pickers_and_reference() {
        let hits = picker.pick_each(scene, &rays.map(Nearest::new));
        assert!(hits.iter().map(Option::is_some).eq([false, true, true, true, false]), "{picker} at {x}: {hits:?}");
        assert!(picker.pick(scene, NearestBatch::new(rays)).iter().eq(hits.iter().copied()), "{picker} at {x}");
        let hit = hits[2].unwrap();
        let local = DMat4::from_cols_array(&scene.object(hit.target.object()).unwrap().transform()).inverse();
        assert_near(&picker, hit.position, [x, 0.05, 0.0]);
        assert_near(&picker, hit.local_position, local.transform_point3(hit.position.into()));
    }
}

fn posed(mesh: MeshBuilder, joints: impl IntoIterator<Item = DMat4>) -> Scene {
    let mut scene = Scene::new();
    add(&mut scene, mesh.build().unwrap(), |object| object.pose(Pose::new().joints(joints)));
    scene
}

#[test]
fn s1_joints_keep_their_precision_far_from_the_origin() {
    for x in OFFSETS.into_iter().chain([5_400_000.0]).map(|offset| offset + 0.2) {
        assert_square_at(&posed(square_with([1.0, 0.0, 0.0, 0.0]), [joint(x)]), x);
        // Thirds do not sum to 1 in f32, and a joint that moves nothing may be anywhere.
        let joints = [joint(x - 0.3), DMat4::IDENTITY, joint(x), joint(x + 0.3)];
        assert_square_at(&posed(square_with([0.3, 0.0, 0.3, 0.3]), joints), x);
    }
}

#[test]
fn s1_far_joints_outlast_edits_of_their_object_and_mesh() {
    let (x, mesh) = (5_400_000.2, || square_with([1.0, 0.0, 0.0, 0.0]).build().unwrap());
    let mut scene = Scene::new();
    let [first, second] = [(); 2].map(|()| scene.add_mesh(mesh()));
    let object = scene.add_object(Object::new(first)).unwrap();
    scene.set_pose(object, Pose::new().joints([joint(x)])).unwrap();
    scene.set_translation(object, [-x - 1.0, 0.0, 0.0]).unwrap();
    assert_square_at(&scene, -1.0);
    scene.set_transform(object, placed([-1.0, 1.0, 1.0], [0.0; 3])).unwrap();
    scene.set_mesh(object, second).unwrap();
    assert_square_at(&scene, -x);
    // No joint moves this one, so it stays where its vertices are.
    let at_rest = Triangles::square().map(|corner| corner * HALF as f32).builder().skin(&[[0; 4]; 4], &[[0.0; 4]; 4]);
    scene.replace_mesh(second, at_rest.build().unwrap()).unwrap();
    assert_square_at(&scene, 0.0);
}

#[test]
fn s1_a_mesh_is_not_blurred_by_far_joints_that_it_does_not_use() {
    let joints = [joint(0.2), joint(5e6), joint(5e6)];
    assert_square_at(&posed(square_with([1.0, 0.0, 0.0, 0.0]), joints), 0.2);
}

#[test]
fn no_ray_passes_between_two_meshes_under_one_far_skeleton() {
    for offset in OFFSETS {
        let (mut scene, seam) = (Scene::new(), 0.1_f32);
        for [left, right] in [[-1.0, seam], [seam, 3.0]] {
            let half = Triangles::square().map(|corner| corner.with_x(if corner.x < 0.0 { left } else { right }));
            let mesh = half.builder().skin(&[[0, 1, 0, 0]; 4], &[[0.7, 0.3, 0.0, 0.0]; 4]).build().unwrap();
            let joints = [offset + 0.3, offset - 0.7].map(|x| placed([1.0; 3], [x, 0.0, 0.0]));
            add(&mut scene, mesh, |object| object.pose(Pose::new().joints(joints)));
        }
        let across = (-100..100).map(|step| offset + f64::from(seam) + 2e-9 * f64::from(step));
        let rays: Vec<_> = across.map(|x| Ray::new([x, 0.3, 5.0], DVec3::NEG_Z).unwrap()).collect();
        for mut picker in pickers_and_reference() {
            let hits = picker.pick(&scene, NearestBatch::new(&rays[..]));
            assert!(hits.iter().all(|hit| hit.is_some()), "{picker} at {offset}");
        }
    }
}

#[test]
fn s2_negative_weights_pose_as_a_shader_would() {
    for offset in OFFSETS {
        let joints = [joint(offset + 2.0), joint(offset)];
        assert_square_at(&posed(square_with([1.0, -1.2e-7, 0.0, 0.0]), joints), offset + 2.0);
        // This lies outside the box of both joints.
        assert_square_at(&posed(square_with([1.5, -0.5, 0.0, 0.0]), joints), offset + 3.0);
    }
    let noise = Triangles::square().map(|corner| corner * HALF as f32).builder();
    assert_square_at(&posed(noise.skin(&[[0; 4]; 4], &[[-1.2e-7, 0.0, 0.0, 0.0]; 4]), [joint(9.0)]), 0.0);
    for weights in [[1.0, -1.0, 0.0, 0.0], [f32::NAN; 4], [f32::MAX; 4]] {
        assert_invalid(square_with(weights).build(), "skin");
    }
}

#[test]
fn s3_a_vertex_is_posed_by_all_its_joints() {
    let eight = || square_with([0.125; 4]).joint_set(&[[4, 5, 6, 7]; 4], &[[0.125; 4]; 4]);
    for offset in OFFSETS {
        let joints = || (0..12).map(|index| joint(offset + f64::from(index)));
        assert_square_at(&posed(eight(), joints()), offset + 3.5);
        let twelve = eight().joint_set(&[[8, 9, 10, 11]; 4], &[[0.0, 0.0, 0.0, 1.0]; 4]);
        let mut scene = Scene::new();
        let morphed = twelve.morph_target([[2.0, 0.0, 0.0]; 4]).build().unwrap();
        add(&mut scene, morphed, |object| object.pose(Pose::new().joints(joints()).morph_weights([0.5])));
        assert_square_at(&scene, offset + 7.25 + HALF);
    }

    let mut scene = Scene::new();
    let mesh = scene.add_mesh(eight().build().unwrap());
    assert_invalid(scene.add_object(Object::new(mesh).pose(Pose::new().joints([DMat4::IDENTITY; 7]))), "pose");
    assert_invalid(eight().joint_set(&[[0; 4]; 3], &[[0.0; 4]; 3]).build(), "skin");
    let with_sets = |sets| (2..sets).fold(eight(), |mesh, _| mesh.joint_set(&[[0; 4]; 4], &[[0.0; 4]; 4])).build();
    assert!(with_sets(16).as_ref().map(Mesh::primitive_count) == Ok(2));
    assert_invalid(with_sets(17), "skin");
}
