//! Large and small requests, and many buffers, in one frame.

use raypick::{
    AllHits, BufferId, ClosestBatch, CpuPicker, Filter, GpuOptions, HostMesh, IndexFormat, Mesh, Nearest, NearestBatch,
    Object, Overlap, Pose, Radius, Scene, Select, SelectMode, Shaders, Snap, Topology, Viewport,
};

use super::renderer::{Renderer, outcome, with_renderer};
use crate::support::compare::object_of;
use crate::support::shapes::{Triangles, add, add_square, down};
use crate::support::views::{Lens, perspective};
use crate::work::{rays, scatter};

#[test]
fn a_click_is_answered_by_the_next_encode_whatever_else_runs() {
    with_renderer(|renderer| {
        let (mut scene, _) = scatter(Triangles::ball(5).mesh(), 20_000);
        let target = add(&mut scene, Triangles::square().mesh(), |square| square.translation([5.0, 0.0, 0.0]));
        let camera = Lens::perspective(1.0, 0.1, 100.0, raypick::Depth::ZeroToOne)
            .camera_at([0.0, 0.0, 2.2], Viewport::new(400, 400));
        let all = Select::rect(&camera, [0.0; 2], [400.0; 2]).unwrap();
        let batch = renderer.picker.request(NearestBatch::new(rays(150_000))).unwrap();
        let selections = [all.clone().mode(SelectMode::Visible), all.with_primitives(true)];
        let selections = selections.map(|query| renderer.picker.request(query).unwrap());
        let mut frames = 0;
        while batch.is_pending() || selections.iter().any(|ticket| ticket.is_pending()) {
            let click = renderer.ask(5.0, 0.5);
            renderer.frame(&scene);
            assert_eq!(object_of(outcome(click).unwrap().value), Some(target));
            frames += 1;
        }
        assert!(frames > 5 && selections.into_iter().all(|ticket| outcome(ticket).is_ok()));
    });
}

#[test]
fn rays_with_a_predicate_take_more_of_the_budget() {
    let Some(mut renderer) = Renderer::new(GpuOptions::new().ray_budget(1024)) else { return };
    let mut scene = Scene::new();
    let sheets = [-1.0, -2.0, -3.0].map(|z| add_square(&mut scene, z));
    let mut frames_with = |filter: Filter| {
        let ticket = renderer.picker.request(NearestBatch::new(vec![down(0.3, 0.1); 1024]).filter(filter)).unwrap();
        let frames = renderer.settle(&scene);
        assert!(outcome(ticket).unwrap().value.iter().all(|hit| object_of(hit) == Some(sheets[0])));
        frames
    };
    let (plain, tested) = (frames_with(Filter::new()), frames_with(Filter::new().accept(|_| true)));
    assert!(plain <= 2 && tested >= 8, "{plain} and {tested} frames");
}

#[test]
fn a_batch_of_closest_points_uploads_its_filter_once_an_encode() {
    with_renderer(|renderer| {
        let (scene, objects) = scatter(Triangles::ball(3).mesh(), 2001);
        let all = ClosestBatch::new(vec![[0.0; 3]; 100]).unwrap();
        let mut cost_of = |query: ClosestBatch| {
            let before = renderer.picker.stats().bytes_uploaded;
            let ticket = renderer.picker.request(query).unwrap();
            let frames = renderer.settle(&scene) as u64;
            assert!(outcome(ticket).unwrap().value.iter().all(|hit| hit.is_some()));
            (renderer.picker.stats().bytes_uploaded - before, frames)
        };
        // The first uploads the scene.
        cost_of(all.clone());
        let (plain, _) = cost_of(all.clone());
        let (bytes, frames) = cost_of(all.filter(Filter::new().ignore(objects[1..].iter().copied())));
        // Each try sends the points, and the list of 8,000 bytes. One list for each point would be 800,000.
        assert!(frames <= 8 && bytes <= frames * (plain + 8000), "{bytes} bytes in {frames} frames, against {plain}");
    });
}

#[test]
fn an_answer_that_is_being_made_ends_with_its_picker() {
    let Some(mut renderer) = Renderer::new(GpuOptions::new()) else { return };
    let (scene, _) = scatter(Triangles::ball(5).mesh(), 30_000);
    let query = Select::rect(&crate::work::camera(), [0.0; 2], [1000.0; 2]).unwrap().with_primitives(true);
    renderer.picker.pick_blocking(&scene, query.clone()).unwrap();
    let judged = renderer.picker.request(query.clone()).unwrap();
    (0..10).for_each(|_| renderer.frame(&scene));
    let decoded = renderer.picker.request(query).unwrap();
    renderer.frame(&scene);
    assert!(judged.is_pending() && decoded.is_pending() && renderer.picker.needs_encode(&scene));
    drop(renderer.picker);
    assert_eq!(
        [judged, decoded].map(|ticket| outcome(ticket).err()),
        [const { Some(raypick::Error::PickerDropped) }; 2]
    );
}

#[test]
fn meshes_in_buffers_of_their_own_share_their_dispatches() {
    with_renderer(|renderer| {
        let (mut scene, square, mut placed) = (Scene::new(), Triangles::grid(9), Vec::new());
        let corners_at = |z: f32| Vec::from_iter(square.positions.iter().map(|at| at.with_z(z).to_array()));
        for column in 0..300 {
            let [vertices, indices] = [(); 2].map(|()| BufferId::unique());
            renderer.picker.bind_buffer(vertices, &renderer.buffer(bytemuck::cast_slice(&corners_at(0.0)))).unwrap();
            renderer.picker.bind_buffer(indices, &renderer.buffer(bytemuck::cast_slice(&square.indices))).unwrap();
            let mesh = HostMesh::new(vertices, 0, 12, 100).indices(indices, IndexFormat::U32, 0..486).is_static(true);
            let object = add(&mut scene, Mesh::host(mesh).unwrap(), |object| {
                object.translation([3 * column, 0, 0].map(f64::from))
            });
            placed.push((object, vertices, indices));
        }
        let mut twin = Scene::new();
        add(&mut twin, square.mesh(), |object| object);
        let expected = CpuPicker::new().pick(&twin, Nearest::new(down(0.25, 0.5))).unwrap().value.unwrap();
        renderer.under(&scene, 0.0, 0.0);
        for column in [0, 7, 299] {
            let (hit, _, dispatches) = renderer.cost_under(&scene, 3.0 * column as f64 + 0.25, 0.5);
            assert_eq!(
                hit.map(|hit| (hit.target.object(), hit.primitive)),
                Some((placed[column].0, expected.primitive))
            );
            assert!(dispatches <= 16, "{dispatches} dispatches");
        }

        let unused = BufferId::unique();
        renderer.picker.bind_buffer(unused, &renderer.buffer(&[0; 16])).unwrap();
        let (_, bytes, dispatches) = renderer.cost_under(&scene, 0.0, 0.0);
        assert!(
            bytes < 8192 && dispatches <= 16,
            "{bytes} bytes and {dispatches} dispatches for a buffer that nothing uses"
        );

        let moved = renderer.buffer(bytemuck::cast_slice(&corners_at(1.0)));
        renderer.picker.bind_buffer(placed[200].1, &moved).unwrap();
        let (hit, bytes, dispatches) = renderer.cost_under(&scene, 600.0, 0.0);
        assert!(
            hit.unwrap().distance == 4.0 && bytes < 8192 && dispatches <= 20,
            "{bytes} bytes, {dispatches} dispatches"
        );
        renderer.gpu.queue.write_buffer(&moved, 0, bytemuck::cast_slice(&corners_at(2.0)));
        scene.touch_mesh(scene.object(placed[200].0).unwrap().mesh()).unwrap();
        assert_eq!(renderer.under(&scene, 600.0, 0.0).unwrap().distance, 3.0);
        placed
            .into_iter()
            .flat_map(|one| [one.1, one.2])
            .chain([unused])
            .for_each(|id| renderer.picker.unbind_buffer(id));
    });
}

#[test]
fn queries_whose_candidates_exceed_a_binding_are_answered_in_shards() {
    let Some(mut renderer) = Renderer::with_small_bindings(GpuOptions::new()) else { return };
    // The same triangle many times over: every query must look at each.
    let corners = [[-0.1, -0.1, -10.0], [0.2, -0.1, -10.0], [-0.1, 0.2, -10.0_f32]].repeat(9000);
    let (id, mut hosted, mut owned) = (BufferId::unique(), Scene::new(), Scene::new());
    renderer.picker.bind_buffer(id, &renderer.buffer(bytemuck::cast_slice(&corners))).unwrap();
    add(&mut hosted, Mesh::host(HostMesh::new(id, 0, 12, 27_000).is_static(true)).unwrap(), |object| object);
    add(&mut owned, Mesh::builder(Topology::Triangles, corners).build().unwrap(), |object| object);

    let (picker, ray) = (&mut renderer.picker, perspective().ray([100.1, 99.9]).unwrap());
    for scene in [&hosted, &owned] {
        let first = |hit: Option<raypick::Hit>| hit.map(|hit| (hit.primitive.index(), hit.snap.is_some()));
        assert_eq!(first(picker.pick_blocking(scene, Nearest::new(ray)).unwrap().value), Some((0, false)));
        assert_eq!(
            first(picker.pick_blocking(scene, NearestBatch::new([ray])).unwrap().value.get(0)),
            Some((0, false))
        );
        let all = picker.pick_blocking(scene, AllHits::new(ray).limit(10_000)).unwrap().value.hits;
        assert!(all.iter().map(|hit| hit.primitive.index()).eq(0..9000));
        let snap = Snap::new(&perspective(), [103.0, 101.0], 5).unwrap();
        assert_eq!(first(picker.pick_blocking(scene, snap).unwrap().value), Some((0, true)));
        let border = Select::rect(&perspective(), [100.0, 0.0], [200.0; 2]).unwrap().with_primitives(true);
        assert!(picker.pick_blocking(scene, border).unwrap().value.targets[0].primitives.iter().copied().eq(0..9000));
    }
}

#[test]
fn shards_of_a_mesh_that_is_replaced_meanwhile_add_up_or_say_that_they_may_not() {
    let Some(mut renderer) = Renderer::with_small_bindings(GpuOptions::new()) else { return };
    let meshes = [0.0, 0.8].map(|angle| {
        let grid = Triangles::grid(70).map(|corner| corner.rotate_z(angle));
        grid.builder().morph_target(vec![[0.0, 0.0, 0.1]; grid.positions.len()]).build().unwrap()
    });
    let mut answers = Vec::new();
    for frames in [12..=12, 1..=usize::MAX] {
        let mut scene = Scene::new();
        let mesh = scene.add_mesh(meshes[0].clone());
        scene.add_object(Object::new(mesh).pose(Pose::new().morph_weights([1.0]))).unwrap();
        let all = Overlap::aabb([-3.0; 3], [3.0; 3]).unwrap().with_primitives(true).with_vertices(true);
        let (ticket, unedited) = (renderer.picker.request(all).unwrap(), scene.revision());
        for frame in (1..).take_while(|_| ticket.is_pending()) {
            renderer.frame(&scene);
            if frames.contains(&frame) {
                scene.replace_mesh(mesh, meshes[1 - frame % 2].clone()).unwrap();
            }
        }
        answers.push((outcome(ticket).unwrap(), scene.revision() > unedited));
    }
    let [(once, true), (always, true)] = &answers[..] else { panic!("it was answered before the edit") };
    assert!(once.complete && once.value.targets[0].primitives.iter().copied().eq(0..9800));
    assert!(once.first_revision == once.revision && !always.complete);
}

#[test]
fn another_thread_compiles_just_the_shaders_that_are_asked_for() {
    let Some(mut renderer) = Renderer::new(GpuOptions::new()) else { return };
    let (compiler, mut scene) = (renderer.picker.compiler(), Scene::new());
    let square = add_square(&mut scene, -10.0);
    for (shaders, lacking) in [(Shaders::RAYS, Shaders::CURSOR), (Shaders::CURSOR, Shaders::BATCHES | Shaders::POSES)] {
        std::thread::scope(|scope| scope.spawn(|| compiler.compile(shaders)).join().unwrap()).unwrap();
        assert!(compiler.is_compiled(shaders) && !compiler.is_compiled(lacking));
        let compiled = format!("{compiler:?}");
        let hit = match shaders {
            Shaders::RAYS => renderer.under(&scene, 0.0, 0.0),
            _ => {
                renderer
                    .picker
                    .pick_blocking(&scene, Radius::new(&perspective(), [111.0, 100.0], 3).unwrap())
                    .unwrap()
                    .value
            }
        };
        assert_eq!((object_of(hit), format!("{compiler:?}")), (Some(square), compiled));
    }
}
