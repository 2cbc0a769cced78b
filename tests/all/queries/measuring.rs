//! Snaps with chosen kinds, and the depth within which a covered point is seen.

use glam::{DVec3, Vec3};
use raypick::SnapKind::{Corner, Edge, Face, Midpoint, Section, Vertex};
use raypick::{Depth, Filter, Hit, ObjectId, Plane, Pose, Radius, Scene, Size, Snap, SnapKind, Viewport};

use super::snap::{expect_snap, over};
use super::{add_line, add_panel, add_point, expect, expect_at, expect_object};
use crate::support::shapes::{Triangles, add, placed};
use crate::support::views::Lens;
use crate::support::{assert_invalid, pickers_and_reference};

/// The square [-4, 4]² at z = -10 in cells of an eighth: welded, unwelded, and posed, so that only the GPU has its shape.
fn dense_panels() -> Vec<(Scene, ObjectId)> {
    let grid = Triangles::grid(64).map(|corner| corner * 4.0 - Vec3::Z * 10.0);
    let lowered = grid.clone().map(|corner| corner - Vec3::Y);
    let posed = lowered.builder().morph_target(vec![Vec3::Y; grid.positions.len()]).build().unwrap();
    let meshes = [(grid.mesh(), None), (grid.unwelded().mesh(), None), (posed, Some(Pose::new().morph_weights([1.0])))];
    Vec::from(meshes.map(|(mesh, pose)| {
        let mut scene = Scene::new();
        let panel = add(&mut scene, mesh, |panel| pose.into_iter().fold(panel, raypick::Object::pose));
        (scene, panel)
    }))
}

#[track_caller]
fn assert_edge(hits: Vec<Hit>, kind: SnapKind, ends: [[f64; 3]; 2]) {
    for hit in hits {
        let has = |end: [f64; 3]| hit.edge.iter().flatten().any(|&own| DVec3::from(own).distance(end.into()) < 1e-6);
        assert!(hit.snap == Some(kind) && ends.into_iter().all(has), "{hit:?}");
    }
}

#[test]
fn a_dense_face_has_four_corners_and_whole_edges() {
    let side = [[4.0, -4.0, -10.0], [4.0, 4.0, -10.0]];
    for (scene, panel) in dense_panels() {
        let measure = |x, y| over(x, y).to([Face, Edge, Midpoint, Corner]);
        expect_snap(&scene, measure(3.7, 3.7), panel, Corner, [4.0, 4.0, -10.0]);
        assert_edge(expect_at(&scene, measure(3.8, 0.3), panel, [4.0, 0.0, -10.0]), Midpoint, side);
        assert_edge(expect_at(&scene, measure(3.8, 2.03), panel, [4.0, 2.03, -10.0]), Edge, side);
        expect_snap(&scene, measure(1.03, 2.07), panel, Face, [1.03, 2.07, -10.0]);
        expect_snap(&scene, over(1.03, 2.01).to([Vertex]), panel, Vertex, [1.0, 2.0, -10.0]);
        expect_object(&scene, over(1.03, 2.07).to([Corner, Edge]), None);
        expect(&scene, over(3.8, 2.03), |hit| hit.unwrap().edge, None);
    }
}

#[test]
fn e4_the_edge_that_a_section_cuts_is_snapped_to() {
    let cut = || Filter::new().section(Plane::new([-1.0, 0.0, 0.0, 1.3]).unwrap());
    for (scene, panel) in dense_panels() {
        let hits = expect_at(&scene, over(1.1, 2.03).to([Section, Face]).filter(cut()), panel, [1.3, 2.03, -10.0]);
        assert_edge(hits, Section, [[1.3, -4.0, -10.0], [1.3, 4.0, -10.0]]);
        let hits = expect_at(&scene, over(-1.2, 3.9).to([Midpoint]).filter(cut()), panel, [-1.35, 4.0, -10.0]);
        assert_edge(hits, Midpoint, [[-4.0, 4.0, -10.0], [1.3, 4.0, -10.0]]);
    }
}

#[test]
fn a_smooth_rim_has_no_corners_and_is_no_straight_edge() {
    let ring = Triangles::sheet(90, 1, |u, v| {
        (glam::Vec2::from_angle(std::f32::consts::TAU * u.fract()) * (4.0 - v)).extend(-10.0)
    });
    let mut scene = Scene::new();
    add(&mut scene, ring.mesh(), |ring| ring);
    let length = |hit: Hit| hit.edge.map(|[from, to]| (DVec3::from(from).distance(to.into()) * 100.0).round());
    expect(
        &scene,
        over(4.1, 0.1).to([Corner, Edge]),
        |hit| hit.map(|hit| (hit.snap, length(hit))),
        Some((Some(Edge), Some(28.0))),
    );
}

#[test]
fn creases_meet_in_corners_and_lines_end_in_them() {
    let mut scene = Scene::new();
    let cube = add(&mut scene, Triangles::cube().mesh(), |cube| cube.transform(placed([2.0; 3], [0.0, 0.0, -10.0])));
    let line = add_line(&mut scene, [5.0, -4.0, -5.0], [5.0, 2.0, -5.0]);
    add_point(&mut scene, [-6.0, 0.0, -5.0]);
    expect_snap(&scene, over(1.8, 1.9).to([Corner]), cube, Corner, [2.0, 2.0, -8.0]);
    expect_snap(&scene, over(5.1, 1.9).to([Corner]), line, Corner, [5.0, 2.0, -5.0]);
    expect_snap(&scene, over(5.1, -0.9).to([Midpoint]), line, Midpoint, [5.0, -1.0, -5.0]);
    expect_object(&scene, over(-6.0, 0.1).to([Corner, Edge]), None);
}

#[test]
fn a_thin_sheet_hides_what_lies_deeper_than_the_tolerance() {
    let mut scene = Scene::new();
    let sheet = add_panel(&mut scene, 1.0, [0.0, 0.0, -3.0]);
    let behind = add_point(&mut scene, [0.0, 0.0, -3.002]);
    let camera = Lens::perspective(1.0, 0.1, 100.0, Depth::ZeroToOne).camera_at([0.0; 3], Viewport::new(1000, 1000));
    let (snap, radius) =
        (Snap::new(&camera, [502.0, 501.0], 5).unwrap(), Radius::new(&camera, [502.0, 501.0], 5).unwrap());
    expect_object(&scene, snap.clone(), behind);
    for (depth, seen) in [(Size::World(0.001), sheet), (Size::World(0.003), behind), (Size::Pixels(0.0), sheet)] {
        expect_object(&scene, snap.clone().depth_tolerance(depth), seen);
        expect_object(&scene, radius.clone().depth_tolerance(depth), seen);
    }
    for mut picker in pickers_and_reference() {
        assert_invalid(picker.try_pick(&scene, snap.clone().depth_tolerance(Size::World(-1.0))), "depth tolerance");
        assert_invalid(picker.try_pick(&scene, snap.clone().to([])), "snap");
    }
}

#[test]
fn an_edge_that_the_sections_cut_down_to_a_point_is_none() {
    let mut scene = Scene::new();
    let panel = add_panel(&mut scene, 2.0, [0.0, 0.0, -5.0]);
    let cut =
        |planes: &[[f64; 4]]| planes.iter().fold(Filter::new(), |all, &one| all.section(Plane::new(one).unwrap()));
    let (right_side, diagonal) = (cut(&[[1.0, 0.0, 0.0, -2.0]]), cut(&[[1.0, 1.0, 0.0, 0.0]]));
    for filter in [right_side, diagonal] {
        expect_object(&scene, over(2.0, -2.0).to([Midpoint]).filter(filter.clone()), None);
        let hits = expect_at(&scene, over(1.9, -2.1).to([Edge]).filter(filter), panel, [2.0, -2.0, -5.0]);
        assert_edge(hits, Edge, [[2.0, -2.0, -5.0], [2.0, 2.0, -5.0]]);
    }
    let slice = cut(&[[1.0, 0.0, 0.0, -0.5], [-1.0, 0.0, 0.0, 0.5]]);
    expect_object(&scene, over(0.5, 2.0).to([Midpoint, Edge]).filter(slice), None);
}
