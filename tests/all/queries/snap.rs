//! Snapping to vertices, edges and faces.

use glam::Vec3;
use raypick::{Filter, Mesh, ObjectId, Part, Plane, Scene, Snap, SnapKind};

use super::{add_line, add_panel, expect, expect_at};
use crate::support::shapes::{Triangles, add, placed};
use crate::support::views::{orthographic, perspective};

/// Snaps within 5 pixels, which are 0.5 in the world, of the cursor over (x, y).
pub(super) fn over(x: f64, y: f64) -> Snap {
    Snap::new(&orthographic(), [100.0 + 10.0 * x, 100.0 - 10.0 * y], 5).unwrap()
}

#[track_caller]
pub(super) fn expect_snap(scene: &Scene, query: Snap, object: ObjectId, kind: SnapKind, position: [f64; 3]) {
    for hit in expect_at(scene, query, object, position) {
        assert_eq!(hit.snap, Some(kind));
    }
}

/// Two faces that meet in a ridge along x = 0, at z = -10, and bend by `degrees` there.
fn roof(degrees: f32) -> Triangles {
    let drop = (degrees / 2.0).to_radians().tan();
    Triangles::sheet(2, 1, |u, v| Vec3::new(8.0 * u - 4.0, 8.0 * v - 4.0, -10.0 - (8.0 * u - 4.0).abs() * drop))
}

#[test]
fn a_vertex_beats_an_edge_and_an_edge_beats_a_face() {
    let mut scene = Scene::new();
    let panel = add_panel(&mut scene, 4.0, [0.0, 0.0, -10.0]);
    expect_snap(&scene, over(3.99, 3.6), panel, SnapKind::Vertex, [4.0, 4.0, -10.0]);
    expect_snap(&scene, over(3.7, 1.0), panel, SnapKind::Edge, [4.0, 1.0, -10.0]);
    expect_snap(&scene, over(4.3, 1.0), panel, SnapKind::Edge, [4.0, 1.0, -10.0]);
    expect_snap(&scene, over(2.0, -1.0), panel, SnapKind::Face, [2.0, -1.0, -10.0]);
    super::expect_object(&scene, over(4.6, 1.0), None);
}

#[test]
fn the_diagonal_of_a_flat_face_is_no_edge() {
    let reversed = Triangles { indices: vec![0, 3, 1, 0, 2, 3], ..Triangles::square() };
    let two_sided = Triangles::from_iter([Triangles::square(), reversed]);
    let badly_wound = Triangles { indices: vec![0, 1, 3, 0, 2, 3], ..Triangles::square() };
    for square in [Triangles::square(), Triangles::square().unwelded(), two_sided, badly_wound] {
        let mut scene = Scene::new();
        let panel = add(&mut scene, square.mesh(), |panel| panel.transform(placed([4.0; 3], [0.0, 0.0, -10.0])));
        expect_snap(&scene, over(1.1, 1.0).crease_angle(0), panel, SnapKind::Face, [1.1, 1.0, -10.0]);
        expect_snap(&scene, over(3.9, 1.0), panel, SnapKind::Edge, [4.0, 1.0, -10.0]);
    }
}

#[test]
fn a_crease_is_an_edge_above_the_angle() {
    let kind = |hit: Option<raypick::Hit>| hit.and_then(|hit| hit.snap);
    for triangles in [roof(40.0), roof(40.0).unwelded()] {
        let mut scene = Scene::new();
        let roof = add(&mut scene, triangles.mesh(), |roof| roof);
        expect_snap(&scene, over(0.2, 1.0), roof, SnapKind::Edge, [0.0, 1.0, -10.0]);
        expect(&scene, over(0.2, 1.0).crease_angle(41f64.to_radians()), kind, Some(SnapKind::Face));
        scene.set_transform(roof, placed([1.0, 1.0, 0.5], [0.0; 3])).unwrap();
        expect(&scene, over(0.2, 1.0), kind, Some(SnapKind::Face));
    }
}

#[test]
fn a_shared_edge_or_vertex_is_reported_on_the_least_triangle() {
    let mut scene = Scene::new();
    add(&mut scene, roof(70.0).map(|p| p + Vec3::new(0.0, 0.0, 0.37 * p.y)).mesh(), |roof| roof);
    let choice = |hit: Option<raypick::Hit>| hit.map(|hit| (hit.snap, hit.primitive.index()));
    for step in 0..12 {
        let snap = Snap::new(&perspective(), [101.3, 90.1 + f64::from(step)], 5).unwrap();
        expect(&scene, snap, choice, Some((Some(SnapKind::Edge), 0)));
    }
    expect(&scene, over(0.1, 3.9), choice, Some((Some(SnapKind::Vertex), 0)));
}

#[test]
fn the_rim_of_a_flattened_box_is_an_edge_of_its_top_and_bottom() {
    let mut scene = Scene::new();
    let flat =
        add(&mut scene, Triangles::cube().mesh(), |cube| cube.transform(placed([4.0, 4.0, 0.0], [0.0, 0.0, -9.0])));
    for hit in expect_at(&scene, over(3.8, 1.0), flat, [4.0, 1.0, -9.0]) {
        assert_eq!((hit.snap, hit.primitive.index()), (Some(SnapKind::Edge), 0));
    }
}

#[test]
fn the_border_between_two_parts_is_an_edge() {
    let mut scene = Scene::new();
    let mesh = roof(0.0).builder().parts([Part::new(0..2, 1), Part::new(2..4, 2)]).build().unwrap();
    let flat = add(&mut scene, mesh, |flat| flat);
    expect_snap(&scene, over(0.2, 1.0), flat, SnapKind::Edge, [0.0, 1.0, -10.0]);
}

#[test]
fn hidden_vertices_and_edges_do_not_attract() {
    let mut scene = Scene::new();
    let behind = add_panel(&mut scene, 1.0, [0.0, 0.0, -12.0]);
    let wall = add_panel(&mut scene, 9.0, [0.0, 3.0, -10.0]);
    expect_snap(&scene, over(0.9, 0.9), wall, SnapKind::Face, [0.9, 0.9, -10.0]);
    let uncovered = over(0.9, 0.9).filter(Filter::new().section(Plane::new([0.0, 0.0, -1.0, -11.0]).unwrap()));
    expect_snap(&scene, uncovered, behind, SnapKind::Vertex, [1.0, 1.0, -12.0]);
}

#[test]
fn a_section_makes_no_vertex_and_no_edge() {
    let mut scene = Scene::new();
    let panel = add_panel(&mut scene, 4.0, [0.0, 0.0, -10.0]);
    let cut = || Filter::new().section(Plane::new([-1.0, 0.0, 0.0, 3.9]).unwrap());
    expect_snap(&scene, over(4.0, 3.9).filter(cut()), panel, SnapKind::Edge, [3.9, 4.0, -10.0]);
    expect_snap(&scene, over(4.0, 1.0).filter(cut()), panel, SnapKind::Face, [3.9, 1.0, -10.0]);
}

#[test]
fn a_line_has_vertices_and_is_an_edge_and_a_sphere_is_only_a_face() {
    let mut scene = Scene::new();
    let line = add_line(&mut scene, [-4.0, 0.0, -5.0], [4.0, 0.0, -5.0]);
    let ball = add(&mut scene, Mesh::sphere(2.5).unwrap(), |ball| ball.translation([0.0, 0.0, -10.0]));
    expect_snap(&scene, over(3.7, 0.1), line, SnapKind::Vertex, [4.0, 0.0, -5.0]);
    expect_snap(&scene, over(1.0, 0.1), line, SnapKind::Edge, [1.0, 0.0, -5.0]);
    expect_snap(&scene, over(0.0, 1.5), ball, SnapKind::Face, [0.0, 1.5, -8.0]);
}
