//! Skinning and morph targets, as poses change from frame to frame.

use fastrand::Rng;
use glam::{Mat4, Vec3};
use raypick::{
    Closest, ClosestBatch, CpuPicker, Drawn, Filter, GpuOptions, Hit, Layers, Marks, Mesh, MeshId, Nearest, Object,
    ObjectId, Part, Pose, Prefer, Scene, Size, Snap, SnapKind, Topology,
};

use super::renderer::{Renderer, outcome, with_renderer};
use super::twins::{Thing, Twins};
use crate::support::compare::{assert_hit, assert_near, object_of};
use crate::support::pickers_and_reference;
use crate::support::random::{self, point};
use crate::support::shapes::{Triangles, add, down, placed};
use crate::support::views::orthographic;

#[test]
fn l4_a_skinned_mesh_is_where_its_joint_is() {
    for mut picker in pickers_and_reference() {
        let (mut scene, name) = (Scene::new(), picker.to_string());
        let mesh = Triangles::square().builder().skin(&[[0; 4]; 4], &[[1.0, 0.0, 0.0, 0.0]; 4]).build().unwrap();
        let square = add(&mut scene, mesh, |object| object);
        for x in [Some(3.0), Some(-3.0), None] {
            scene.set_pose(square, x.map(|x| Pose::new().joints([Mat4::from_translation(Vec3::X * x)]))).unwrap();
            let places = [3.0, 0.0, -3.0];
            let hits = picker.pick_each(&scene, &places.map(|place| Nearest::new(down(place.into(), 0.5))));
            for (place, hit) in places.into_iter().zip(hits) {
                if place == x.unwrap_or(0.0) {
                    assert_hit(&name, hit, square, 5.0);
                } else {
                    assert_eq!(hit, None, "{name}");
                }
            }
        }
    }
}

#[test]
fn a_crowd_is_posed_only_where_the_ray_passes_and_only_once_a_pose() {
    with_renderer(|renderer| {
        let (rng, mut scene) = (&mut Rng::with_seed(1), Scene::new());
        let figure = scene.add_mesh(random::rig(&Triangles::ball(8), 1.0).build().unwrap());
        let place = |member: u32| [f64::from(member % 40) * 10.0, f64::from(member / 40) * 10.0, 0.0];
        let crowd: Vec<ObjectId> =
            (0..1000).map(|member| scene.add_object(Object::new(figure).translation(place(member))).unwrap()).collect();
        for _frame in 0..3 {
            crowd.iter().for_each(|&member| scene.set_pose(member, random::pose(rng, 0.3)).unwrap());
            for (member, newly_posed) in [(17, 1), (999, 1), (17, 0)] {
                let ([x, y, _], before) = (place(member), renderer.picker.stats().objects_posed);
                assert_eq!(object_of(renderer.under(&scene, x + 0.01, y + 0.02)), Some(crowd[member as usize]));
                assert_eq!(renderer.picker.stats().objects_posed - before, newly_posed);
            }
        }
    });
}

#[test]
fn balls_pose_only_what_is_near_and_what_their_filter_lets_through() {
    with_renderer(|renderer| {
        let mut scene = Scene::new();
        let figure = scene.add_mesh(Triangles::square().builder().morph_target([Vec3::Z; 4]).build().unwrap());
        for member in 0..400 {
            let place = [f64::from(member % 20) * 10.0, f64::from(member / 20) * 10.0, 0.0];
            scene.add_object(Object::new(figure).translation(place).pose(Pose::new().morph_weights([1.0]))).unwrap();
        }
        let (picker, point) = (&mut renderer.picker, [50.0, 50.0, 3.0]);
        let (before, blind) = (picker.stats().objects_posed, Filter::new().layers(Layers::NONE));
        assert_eq!(picker.pick_blocking(&scene, Closest::new(point).unwrap().filter(blind)).unwrap().value, None);
        let batch = picker.pick_blocking(&scene, ClosestBatch::new([point]).unwrap()).unwrap().value;
        assert_eq!((batch.get(0).map(|hit| hit.distance), picker.stats().objects_posed - before), (Some(2.0), 1));
    });
}

#[test]
fn a_snap_and_its_edge_are_of_one_frame_whatever_changes_while_it_runs() {
    let posable = |cells| {
        let grid = Triangles::grid(cells).map(|corner| corner * 4.0 - Vec3::Z * 10.0);
        grid.builder().morph_target(vec![Vec3::Y; grid.positions.len()]).build().unwrap()
    };
    type Edit = fn(&mut Scene, ObjectId, MeshId) -> raypick::Result<()>;
    let edits: [Edit; 6] = [
        |scene, panel, _| scene.set_translation(panel, [0.0, 0.0, -5.0]),
        |scene, panel, _| scene.set_pose(panel, Pose::new().morph_weights([0.125])),
        |scene, panel, _| scene.set_translation(panel, [0.125, 0.0, 0.0]),
        |scene, panel, _| scene.set_visible(panel, false),
        |scene, panel, _| scene.remove_object(panel),
        |scene, panel, coarse| scene.set_mesh(panel, coarse),
    ];
    with_renderer(|renderer| {
        for (index, edit) in edits.into_iter().enumerate() {
            for (kind, x) in [(SnapKind::Edge, 112.0), (SnapKind::Midpoint, 100.0), (SnapKind::Midpoint, 112.5)] {
                let mut scene = Scene::new();
                let panel = add(&mut scene, posable(16), |panel| panel.pose(Pose::new().morph_weights([0.0])));
                let (coarse, snap) =
                    (scene.add_mesh(posable(8)), Snap::new(&orthographic(), [x, 140.0], 3).unwrap().to([kind]));
                let wall = add(&mut scene, Triangles::square().mesh(), |wall| {
                    wall.transform(placed([9.0; 3], [0.0, 0.0, -10.5]))
                });
                let ticket = renderer.picker.request(snap.clone()).unwrap();
                let before = CpuPicker::new().pick(&scene, snap.clone()).unwrap().value;
                renderer.frame(&scene);
                edit(&mut scene, panel, coarse).unwrap();
                scene.set_translation(wall, [0.0, 0.0, -20.0]).unwrap();
                renderer.settle(&scene);
                let afterwards = CpuPicker::new().pick(&scene, snap).unwrap().value;
                let (found, expected) = (outcome(ticket).unwrap().value, if index < 3 { before } else { afterwards });
                let points = |hit: Option<Hit>| {
                    Vec::from_iter(hit.into_iter().flat_map(|hit| hit.edge.unwrap().into_iter().chain([hit.position])))
                };
                assert_eq!(found.is_some(), expected.is_some(), "edit {index}, {kind:?} at {x}");
                for (found, expected) in points(found).into_iter().zip(points(expected)) {
                    assert_near(format!("edit {index}, {kind:?} at {x}"), found, expected);
                }
            }
        }
    });
}

#[test]
fn a_mark_that_recedes_with_a_wall_stays_in_front_of_it() {
    with_renderer(|renderer| {
        let mut scene = Scene::new();
        let wall = add(&mut scene, Triangles::square().mesh(), |wall| wall);
        let dot = Mesh::builder(Topology::Points, [[0.0, 0.0, 0.05]]).build().unwrap();
        let dot = add(&mut scene, dot, |dot| dot.marks(Marks::round(Size::Pixels(4.0))));
        let drawn = Drawn::new(&orthographic(), [104.0, 100.0]).unwrap().tolerance(6, Prefer::Frontmost);
        let ticket = renderer.picker.request(drawn).unwrap();
        for frame in (5..).take_while(|_| ticket.is_pending()) {
            [wall, dot].into_iter().for_each(|one| scene.set_translation(one, [0.0, 0.0, -f64::from(frame)]).unwrap());
            renderer.frame(&scene);
        }
        assert_eq!(object_of(outcome(ticket).unwrap().value), Some(dot));
    });
}

/// Surfaces, lines and points, with parts, and a mesh that is nothing until a morph target unfolds it.
fn rigged_meshes(rng: &mut Rng, rings: u32) -> Vec<Mesh> {
    let mut cloud = || (0..24).map(|_| point(rng).as_vec3()).collect::<Vec<Vec3>>();
    let mut morphed = |topology, rest: Option<Vec<Vec3>>| {
        Mesh::builder(topology, rest.unwrap_or_else(&mut cloud)).morph_target(cloud()).morph_target(cloud())
    };
    let builders = [
        random::rig(&Triangles::ball(rings), 1.0),
        random::rig(&Triangles::ball(4), 1.0).parts([Part::new(0..20, 1), Part::new(30..50, 2)]),
        morphed(Topology::Triangles, Some(vec![Vec3::ZERO; 24])),
        morphed(Topology::TriangleStrip, None).indices([0, 1, 2, 3, u16::MAX, 4, 5, 6, 7, 8]),
        morphed(Topology::LineStrip, None),
        morphed(Topology::Points, None),
    ];
    builders.map(|builder| builder.build().unwrap()).into()
}

fn check_changing_poses(renderer: &mut Renderer, rings: u32, frames: usize) {
    let (rng, mut twins) = (&mut Rng::with_seed(rings.into()), Twins::default());
    for mesh in rigged_meshes(rng, rings) {
        let mesh = twins.add_mesh([mesh.clone(), mesh]);
        (0..3).for_each(|_| twins.add(Thing::new(rng, mesh)));
    }
    for _ in 0..frames {
        for member in 0..twins.members.len() {
            if rng.u32(0..4) > 0 {
                twins.edit(member, |scene, id, thing| {
                    thing.pose = (rng.u32(0..8) > 0).then(|| random::pose(rng, 1.0));
                    scene.set_pose(id, thing.pose.clone())
                });
            }
        }
        twins.check_every_query(renderer, rng, 10);
    }
}

#[test]
fn every_query_sees_poses_that_change() {
    with_renderer(|renderer| check_changing_poses(renderer, 6, 4));
}

#[test]
fn a_posed_mesh_may_span_pages() {
    if let Some(renderer) = &mut Renderer::with_small_bindings(GpuOptions::new()) {
        check_changing_poses(renderer, 30, 1);
    }
}
