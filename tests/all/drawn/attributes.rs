//! UVs, smooth normals and corners at a hit.

use glam::{DMat4, DVec3, Vec3};
use raypick::{Error, Mesh, Nearest, Pose, Scene, Topology};

use super::textured_square;
use crate::support::compare::assert_near;
use crate::support::shapes::{add, add_square, down, placed};
use crate::support::{assert_invalid, pickers_and_reference};

#[test]
fn a_hit_has_its_uv_and_its_normal_in_the_world() {
    let mut scene = Scene::new();
    let mesh = textured_square().normals([[1.0, 0.0, 1.0]; 4]).build().unwrap();
    add(&mut scene, mesh, |object| object.transform(placed([-2.0, 1.0, 1.0], [0.0; 3])));
    let bare = add_square(&mut scene, -1.0);
    scene.set_translation(bare, [9.0, 0.0, 0.0]).unwrap();
    for picker in &mut pickers_and_reference() {
        let hit = picker.pick(&scene, Nearest::new(down(1.0, 0.5))).unwrap();
        let [u, v] = hit.uv.unwrap();
        assert_near(&*picker, [u, v, 0.0], [0.25, 0.25, 0.0]);
        assert_near(&*picker, hit.smooth_normal.unwrap(), DVec3::new(-0.5, 0.0, 1.0).normalize());
        let hit = picker.pick(&scene, Nearest::new(down(9.0, 0.5))).unwrap();
        assert_eq!((hit.uv, hit.smooth_normal), (None, None), "{picker}");
    }
}

#[test]
fn a_smooth_normal_follows_morphs_and_joints() {
    let mut scene = Scene::new();
    let mesh = textured_square().normals([Vec3::Z; 4]).skin(&[[0; 4]; 4], &[[1.0, 0.0, 0.0, 0.0]; 4]);
    let mesh = mesh.morph_target([Vec3::ZERO; 4]).morph_normals([Vec3::X * 2.0; 4]).build().unwrap();
    let pose = Pose::new().morph_weights([0.5]).joints([DMat4::from_rotation_z(std::f64::consts::FRAC_PI_2)]);
    add(&mut scene, mesh, |object| object.pose(pose));
    for picker in &mut pickers_and_reference() {
        let normal = picker.pick(&scene, Nearest::new(down(0.2, 0.5))).unwrap().smooth_normal.unwrap();
        assert_near(picker, normal, DVec3::new(0.0, 1.0, 1.0).normalize());
    }
}

#[test]
fn the_corners_of_a_hit_are_in_the_order_of_its_barycentrics() {
    let mut scene = Scene::new();
    let positions = [[0.0, 1.0, 0.0], [0.0, 0.0, 0.0], [1.0, 1.0, 0.0], [1.0, 0.0, 0.0]];
    let strip = Mesh::builder(Topology::TriangleStrip, positions).morph_target([Vec3::Z; 4]).build().unwrap();
    let id =
        add(&mut scene, strip, |object| object.translation([1e7, 0.0, 0.0]).pose(Pose::new().morph_weights([0.5])));
    for picker in &mut pickers_and_reference() {
        let hit = picker.pick(&scene, Nearest::new(down(1e7 + 0.9, 0.3))).unwrap();
        let corners = scene.corners(hit.target, hit.primitive.index()).unwrap();
        assert_eq!(corners.vertices(), [1, 2, 3]);
        let weighted = corners.positions().iter().zip(hit.primitive.barycentrics().unwrap());
        assert_near(
            picker,
            hit.position,
            weighted.map(|(&corner, weight)| DVec3::from(corner) * weight).sum::<DVec3>(),
        );
    }
    assert_invalid(scene.corners(id, 2), "primitive");
    scene.remove_object(id).unwrap();
    assert_eq!(scene.corners(id, 0), Err(Error::StaleObject(id)));
}

#[test]
fn attributes_must_match_the_vertices() {
    assert_invalid(textured_square().uvs([[0.0; 2]; 3]).build(), "attribute");
    assert_invalid(textured_square().normals([Vec3::Z; 5]).build(), "attribute");
    assert_invalid(textured_square().normals([Vec3::Z; 4]).morph_normals([Vec3::Z; 4]).build(), "attribute");
}
