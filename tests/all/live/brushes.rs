//! Edits of some vertices, and the vertices of host meshes under a brush.

use fastrand::Rng;
use glam::{DVec3, Vec3};
use raypick::{
    BufferId, Closest, CpuPicker, GpuOptions, HostMesh, IndexFormat, Mesh, Nearest, NearestBatch, Overlap, Scene,
    Topology,
};

use super::renderer::{Renderer, with_renderer};
use crate::support::compare::assert_hit;
use crate::support::random::point;
use crate::support::shapes::{Triangles, add, down};
use crate::support::{assert_invalid, pickers};

/// Raises the vertices under a brush, in the scene and in the caller's own copy, and returns how many.
fn dab(scene: &mut Scene, cpu: &mut CpuPicker, grid: &mut Triangles, centre: [f64; 2], radius: f64) -> usize {
    let [x, y] = centre;
    let brush =
        Overlap::aabb([x - radius, y - radius, -9.0], [x + radius, y + radius, 9.0]).unwrap().with_vertices(true);
    let selected = cpu.pick(scene, brush).unwrap().value.targets.remove(0);
    selected.vertices.iter().for_each(|&vertex| grid.positions[vertex as usize].z += radius as f32 / 4.0);
    let mesh = scene.object(selected.target.object()).unwrap().mesh();
    scene
        .move_vertices(mesh, selected.vertices.iter().map(|&vertex| (vertex, grid.positions[vertex as usize])))
        .unwrap();
    selected.vertices.len()
}

fn of(grid: &Triangles) -> Scene {
    let mut scene = Scene::new();
    add(&mut scene, grid.mesh(), |grid| grid);
    scene
}

#[test]
fn every_picker_sees_each_dab_and_a_snapshot_sees_none_after_it() {
    let (mut grid, rng) = (Triangles::grid(80), &mut Rng::with_seed(1));
    let (mut scene, mut cpu, mut pickers) = (of(&grid), CpuPicker::new(), pickers());
    pickers.extend(
        Renderer::with_small_bindings(GpuOptions::new())
            .map(|small| crate::support::Picker::gpu(&small.gpu, "paged", GpuOptions::new())),
    );
    let rays = NearestBatch::new(Vec::from_iter((0..300).map(|_| point(rng)).map(|at| down(at.x, at.y))));
    let heights = |hits: raypick::BatchHits| {
        Vec::from_iter(hits.iter().map(|hit| hit.map(|hit| (hit.primitive.index(), hit.position))))
    };
    let mut held = (scene.snapshot(), heights(cpu.pick(&scene, rays.clone()).unwrap().value));
    for round in 0..8 {
        for _ in 0..round % 3 + 1 {
            // One is too large to be patched.
            dab(&mut scene, &mut cpu, &mut grid, point(rng).truncate().into(), if round == 5 { 0.7 } else { 0.15 });
        }
        let (fresh, from) = (of(&grid), Closest::new(point(rng) + DVec3::Z).unwrap());
        let right = heights(CpuPicker::new().pick(&fresh, rays.clone()).unwrap().value);
        let closest = CpuPicker::new().pick(&fresh, from.clone()).unwrap().value.unwrap().position;
        for picker in &mut pickers {
            assert!(heights(picker.pick(&scene, rays.clone())) == right, "{picker}, round {round}");
            assert_eq!(picker.pick(&scene, from.clone()).unwrap().position, closest, "{picker}");
        }
        assert!(right != held.1 && heights(CpuPicker::new().pick(&held.0, rays.clone()).unwrap().value) == held.1);
        held = (scene.snapshot(), right);
    }
}

#[test]
fn a_dab_uploads_what_it_changes() {
    with_renderer(|renderer| {
        let mut grid = Triangles::grid(400);
        let (mut scene, mut cpu) = (of(&grid), CpuPicker::new());
        renderer.under(&scene, 0.0, 0.0);
        for step in 0..5 {
            let (_held, x) = (scene.snapshot(), 0.2 * f64::from(step) + 0.001);
            assert!(dab(&mut scene, &mut cpu, &mut grid, [x, 0.001], 0.045) >= 300);
            let (hit, bytes, _) = renderer.cost_under(&scene, x, 0.0);
            assert!((hit.unwrap().position[2] - 0.045 / 4.0).abs() < 1e-6 && bytes < 200_000, "{hit:?}, {bytes} bytes");
        }
    });
}

#[test]
fn the_tree_stays_good_over_thousands_of_dabs() {
    let (mut grid, rng) = (Triangles::grid(100), &mut Rng::with_seed(2));
    let (mut scene, mut cpu) = (of(&grid), CpuPicker::new());
    for _ in 0..3000 {
        dab(&mut scene, &mut cpu, &mut grid, (point(rng).truncate() * 0.9).into(), 0.1);
    }
    let work = |scene: &Scene| {
        let (mut picker, rng) = (CpuPicker::new(), &mut Rng::with_seed(3));
        (0..500)
            .for_each(|_| drop(picker.pick(scene, Nearest::new(raypick::Ray::new(point(rng), point(rng)).unwrap()))));
        picker.stats().boxes_tested + picker.stats().primitives_tested
    };
    let (sculpted, fresh) = (work(&scene), work(&of(&grid)));
    assert!(sculpted < 2 * fresh, "{sculpted} tests against {fresh}");
}

#[test]
fn a_vertex_may_leave_the_box_vanish_and_come_back_and_a_bad_one_changes_nothing() {
    for mut picker in pickers() {
        let mut scene = Scene::new();
        let grid = add(&mut scene, Triangles::grid(20).mesh(), |grid| grid);
        let (mesh, corner, name) = (scene.object(grid).unwrap().mesh(), 440, picker.to_string());
        let far_out = || Nearest::new(down(5.0, 4.99));
        assert_eq!(picker.pick(&scene, far_out()), None);
        for (to, is_hit) in [(Vec3::new(9.0, 9.0, 0.0), true), (Vec3::NAN, false), (Vec3::new(8.0, 8.0, 0.0), true)] {
            scene.move_vertices(mesh, [(corner, Vec3::ZERO), (corner, to)]).unwrap();
            assert_eq!(picker.pick(&scene, far_out()).is_some(), is_hit, "{picker}");
        }
        let revision = scene.revision();
        assert_invalid(scene.move_vertices(mesh, [(corner, Vec3::ZERO), (corner + 1, Vec3::ZERO)]), "vertex");
        assert_eq!(scene.revision(), revision);
        assert_hit(name, picker.pick(&scene, far_out()), grid, 5.0);
    }
}

#[test]
fn a_brush_lists_the_vertices_of_a_host_mesh_that_keeps_their_indices() {
    with_renderer(|renderer| {
        let (grid, [vertices, indices]) = (Triangles::grid(10), [(); 2].map(|()| BufferId::unique()));
        let positions = Vec::from_iter(grid.positions.iter().map(Vec3::to_array));
        renderer.picker.bind_buffer(vertices, &renderer.buffer(bytemuck::cast_slice(&positions))).unwrap();
        renderer.picker.bind_buffer(indices, &renderer.buffer(bytemuck::cast_slice(&grid.indices))).unwrap();
        let plain = HostMesh::new(vertices, 0, 12, 121);
        let indexed = plain.clone().indices(indices, IndexFormat::U32, 0..600);
        let brush = Overlap::sphere([0.0, 0.0, 0.1], 0.25).unwrap().with_vertices(true);
        let mut brushed = |host: HostMesh| {
            let mut scene = Scene::new();
            add(&mut scene, Mesh::host(host).unwrap(), |mesh| mesh);
            renderer
                .picker
                .pick_blocking(&scene, brush.clone())
                .map(|mut answer| answer.value.targets.remove(0).vertices)
        };
        let right = Ok(vec![49, 59, 60, 61, 71]);
        assert_eq!(brushed(plain.topology(Topology::Points)), right);
        assert_eq!(brushed(indexed.clone().keep_vertex_indices(true)), right);
        assert_eq!(brushed(indexed.clone().keep_vertex_indices(true).is_static(true)), right);
        assert_invalid(brushed(indexed), "overlap with vertices");
    });
}
