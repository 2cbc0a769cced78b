//! The life of a host buffer: written by the host's passes, replaced, missing or wrong.

use glam::Vec3;
use raypick::wgpu31::wgpu;
use raypick::{
    AllHits, BufferId, Error, GpuOptions, HostInstances, HostMesh, Hover, IndexFormat, InstanceFormat, Mesh, Nearest,
    Object, ObjectId, Scene,
};

use super::renderer::{Renderer, SMALL_BINDING, outcome, with_renderer};
use super::slab::Slab;
use crate::support::assert_invalid;
use crate::support::compare::assert_hit;
use crate::support::shapes::{Triangles, add, add_square, down};

/// A triangle about (x, 0, z), with a stride of 16 bytes. Its first vertex is a particle of scale 1 too.
fn triangle(x: f32, z: f32) -> Vec<u8> {
    bytemuck::cast_slice(&[[x, 1.0, z, 1.0], [x - 1.0, -1.0, z, 1.0], [x + 1.0, -1.0, z, 1.0]]).to_vec()
}

/// An object that covers (x, 0.5, z) when its buffer holds that [`triangle`].
struct Hosted {
    scene: Scene,
    buffer: BufferId,
    object: ObjectId,
}

impl Hosted {
    /// One that reads its vertices from the buffer, and one that reads an instance.
    fn each(is_static: bool) -> [Self; 2] {
        [false, true].map(|instanced| {
            let (mut scene, buffer) = (Scene::new(), BufferId::unique());
            let object = if instanced {
                let particles = HostInstances::new(buffer, InstanceFormat::TranslationScale, 1).is_static(is_static);
                add(&mut scene, Triangles::square().mesh(), |object| object.instances(particles))
            } else {
                add(&mut scene, Mesh::host(HostMesh::new(buffer, 0, 16, 3).is_static(is_static)).unwrap(), |it| it)
            };
            Self { scene, buffer, object }
        })
    }

    fn bind(&self, renderer: &mut Renderer, x: f32, z: f32) -> wgpu::Buffer {
        let buffer = renderer.buffer(&triangle(x, z));
        renderer.picker.bind_buffer(self.buffer, &buffer).unwrap();
        buffer
    }
}

/// Records a pass that moves all in a buffer by (10, 0, -1).
fn mover(device: &wgpu::Device) -> impl Fn(&wgpu::Buffer, &mut wgpu::CommandEncoder) + use<> {
    let source = "@group(0) @binding(0) var<storage, read_write> items: array<vec4f>;
        @compute @workgroup_size(3)
        fn main(@builtin(local_invocation_index) i: u32) { items[i] += vec4f(10, 0, -1, 0); }";
    let module = wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(source.into()) };
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(module),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let (device, layout) = (device.clone(), pipeline.get_bind_group_layout(0));
    move |buffer, encoder| {
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }];
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout: &layout, entries });
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(1, 1, 1);
    }
}

#[test]
fn a_pick_sees_what_the_passes_before_it_wrote_and_not_those_after() {
    with_renderer(|renderer| {
        let advance = mover(&renderer.gpu.device);
        for hosted in Hosted::each(false) {
            let (buffer, mut encoder) = (hosted.bind(renderer, 0.0, 0.0), renderer.encoder());
            let steps = [0.0, 1.0, 2.0].map(|step| {
                let tickets = [step - 1.0, step, step + 1.0].map(|place| renderer.ask(10.0 * place, 0.5));
                renderer.picker.encode(&hosted.scene, &mut encoder).unwrap();
                advance(&buffer, &mut encoder);
                (step, tickets)
            });
            renderer.submit([encoder]);
            for (step, tickets) in steps {
                let [before, here, after] = tickets.map(|ticket| outcome(ticket).unwrap().value);
                assert_hit(step, here, hosted.object, 5.0 + step);
                assert_eq!((before, after), (None, None));
            }
        }
    });
}

#[test]
fn a_still_hover_follows_host_data_that_changes() {
    with_renderer(|renderer| {
        for hosted in Hosted::each(false) {
            let (buffer, hover) = (hosted.bind(renderer, 0.0, 0.0), Hover::new());
            renderer.picker.watch(&hover);
            hover.set(Nearest::new(down(0.0, 0.5)));
            for depth in [0.0, 1.0, 2.0] {
                renderer.gpu.queue.write_buffer(&buffer, 0, &triangle(0.0, -depth));
                renderer.frame(&hosted.scene);
                assert_hit(depth, hover.latest().unwrap().value, hosted.object, 5.0 + f64::from(depth));
                assert!(!hover.is_pending() && !renderer.picker.needs_encode(&hosted.scene), "it can never rest");
            }
        }
    });
}

#[test]
fn static_data_keeps_its_boxes_until_it_is_touched() {
    with_renderer(|renderer| {
        for (instanced, Hosted { mut scene, buffer: id, object }) in [false, true].into_iter().zip(Hosted::each(true)) {
            let mut owned = Scene::new();
            add_square(&mut owned, 0.0);
            let [_, (_, _, for_a_still_scene)] = [(); 2].map(|()| renderer.cost_under(&owned, 0.0, 0.5));

            let buffer = renderer.buffer(&triangle(0.0, 0.0));
            renderer.picker.bind_buffer(id, &buffer).unwrap();
            assert_hit("first", renderer.under(&scene, 0.0, 0.5), object, 5.0);
            renderer.picker.bind_buffer(id, &buffer).unwrap();
            assert_eq!(renderer.cost_under(&scene, 0.0, 0.5).2, for_a_still_scene);

            renderer.gpu.queue.write_buffer(&buffer, 0, &triangle(10.0, -1.0));
            let mesh = scene.object(object).unwrap().mesh();
            if instanced { scene.touch_instances(object) } else { scene.touch_mesh(mesh) }.unwrap();
            assert_hit("touched", renderer.under(&scene, 10.0, 0.5), object, 6.0);
            assert_eq!(renderer.under(&scene, 0.0, 0.5), None);
        }
    });
}

#[test]
fn a_buffer_can_be_replaced_with_picks_in_flight() {
    with_renderer(|renderer| {
        for hosted in Hosted::each(true).into_iter().chain(Hosted::each(false)) {
            let hover = Hover::new();
            renderer.picker.watch(&hover);
            hover.set(Nearest::new(down(10.0, 0.5)));
            hosted.bind(renderer, 0.0, 0.0);
            let (old, first) = (renderer.ask(0.0, 0.5), renderer.encode(&hosted.scene));
            hosted.bind(renderer, 10.0, -1.0);
            assert!(renderer.picker.needs_encode(&hosted.scene));
            let second = renderer.encode(&hosted.scene);
            renderer.submit([first, second]);
            assert_hit("old", outcome(old).unwrap().value, hosted.object, 5.0);
            assert_hit("new", hover.latest().unwrap().value, hosted.object, 6.0);
        }
    });
}

#[test]
fn a_missing_short_or_unreadable_buffer_is_an_error_up_front() {
    with_renderer(|renderer| {
        for (what, mut hosted) in ["host vertices", "host instances"].into_iter().zip(Hosted::each(true)) {
            let (id, ticket, mut encoder) = (hosted.buffer, renderer.ask(0.0, 0.5), renderer.encoder());
            assert_eq!(renderer.picker.encode(&hosted.scene, &mut encoder), Err(Error::UnboundBuffer(id)));

            let usage = wgpu::BufferUsages::VERTEX;
            let descriptor = wgpu::BufferDescriptor { label: None, size: 48, usage, mapped_at_creation: false };
            assert_invalid(renderer.picker.bind_buffer(id, &renderer.gpu.device.create_buffer(&descriptor)), "buffer");

            renderer.picker.bind_buffer(id, &renderer.buffer(&[0; 12])).unwrap();
            assert_invalid(renderer.picker.encode(&hosted.scene, &mut encoder), what);

            hosted.bind(renderer, 0.0, 0.0);
            renderer.picker.encode(&hosted.scene, &mut encoder).unwrap();
            renderer.submit([encoder]);
            assert_hit("the request waited", outcome(ticket).unwrap().value, hosted.object, 5.0);

            let query = Nearest::new(down(0.0, 0.5));
            renderer.picker.unbind_buffer(id);
            assert_eq!(renderer.picker.pick_blocking(&hosted.scene, query.clone()), Err(Error::UnboundBuffer(id)));
            hosted.scene.set_visible(hosted.object, false).unwrap();
            assert_eq!(renderer.under(&hosted.scene, 0.0, 0.5), None);
            hosted.scene.set_visible(hosted.object, true).unwrap();
            assert_eq!(renderer.picker.pick_blocking(&hosted.scene, query), Err(Error::UnboundBuffer(id)));
            hosted.bind(renderer, 0.0, -2.0);
            assert_hit("bound again", renderer.under(&hosted.scene, 0.0, 0.5), hosted.object, 7.0);
        }
    });
}

#[test]
fn data_that_no_binding_can_show_is_an_error() {
    let Some(mut renderer) = Renderer::with_small_bindings(GpuOptions::new()) else { return };
    let id = BufferId::unique();
    renderer.picker.bind_buffer(id, &renderer.buffer(&vec![0; 4 * SMALL_BINDING as usize])).unwrap();
    let indexed = HostMesh::new(id, 0, 12, SMALL_BINDING as u32 / 10).indices(id, IndexFormat::U32, 0..3);
    let sparse = HostInstances::new(id, InstanceFormat::TranslationScale, 8).stride(60_000);
    let cases = [
        (Mesh::host(indexed), None),
        (Mesh::host(HostMesh::new(id, 0, 60_000, 9)), None),
        (Mesh::sphere(1.0), Some(sparse)),
    ];
    for (mesh, instances) in cases {
        let mut scene = Scene::new();
        add(&mut scene, mesh.unwrap(), |object| instances.into_iter().fold(object, Object::instances));
        let outcome = renderer.picker.pick_blocking(&scene, Nearest::new(down(0.0, 0.0)));
        assert!(matches!(outcome, Err(Error::TooLarge(_))), "{outcome:?}");
    }
}

#[test]
fn an_index_out_of_range_reads_nothing() {
    with_renderer(|renderer| {
        // The mesh has the middle three of nine vertices. Its neighbours would be hit if they were read.
        let [vertices, indices] = [(); 2].map(|()| BufferId::unique());
        let buffer = renderer.buffer(&[triangle(0.0, 1.0), triangle(0.0, 0.0), triangle(0.0, 2.0)].concat());
        renderer.picker.bind_buffer(vertices, &buffer).unwrap();
        for base in [0_i32, 3, -3, i32::MIN] {
            let wanted = [3, 4, 5, -3, -2, -1, 0, 1, 5, 0, 1, i32::MAX, 0, 1, 2];
            let stored = wanted.map(|vertex: i32| vertex.wrapping_sub(base));
            renderer.picker.bind_buffer(indices, &renderer.buffer(bytemuck::cast_slice(&stored))).unwrap();
            let mesh = HostMesh::new(vertices, 48, 16, 3).indices(indices, IndexFormat::U32, 0..15).base_vertex(base);
            let mut scene = Scene::new();
            add(&mut scene, Mesh::host(mesh).unwrap(), |object| object);

            let hits = renderer.picker.pick_blocking(&scene, AllHits::new(down(0.0, 0.5))).unwrap().value.hits;
            let found: Vec<_> = hits.iter().map(|hit| (hit.primitive.index(), hit.distance)).collect();
            // With a base of 3, only an index that wraps round could name vertex 0.
            assert_eq!(found, if base > 0 { vec![] } else { vec![(4, 5.0)] }, "base vertex {base}");
        }
    });
}

#[test]
fn a_flattened_instance_is_picked() {
    with_renderer(|renderer| {
        let (mut scene, id) = (Scene::new(), BufferId::unique());
        let flattened = glam::Mat4::from_scale(Vec3::new(2.0, 2.0, 0.0)).to_cols_array();
        renderer.picker.bind_buffer(id, &renderer.buffer(bytemuck::cast_slice(&flattened))).unwrap();
        let instances = HostInstances::new(id, InstanceFormat::Columns4x4, 1);
        let cube = add(&mut scene, Triangles::cube().mesh(), |object| object.instances(instances));
        assert_eq!(assert_hit("flat", renderer.under(&scene, 1.5, 0.3), cube, 5.0).target.instance(), Some(0));
    });
}

#[test]
fn empty_host_data_is_a_miss() {
    with_renderer(|renderer| {
        let (mut scene, id) = (Scene::new(), BufferId::unique());
        renderer.picker.bind_buffer(id, &renderer.buffer(&[])).unwrap();
        add(&mut scene, Mesh::host(HostMesh::new(id, 0, 12, 0)).unwrap(), |object| object);
        let none = HostInstances::new(id, InstanceFormat::Rows3x4, 0);
        add(&mut scene, Triangles::square().mesh(), |object| object.instances(none));
        assert_eq!(renderer.under(&scene, 0.0, 0.0), None);
        let square = add_square(&mut scene, -1.0);
        assert_hit("beside them", renderer.under(&scene, 0.2, 0.3), square, 6.0);
    });
}

#[test]
fn thousands_of_meshes_in_one_buffer_share_their_dispatches() {
    with_renderer(|renderer| {
        let (mut scene, mut slab) = (Scene::new(), Slab::new(1));
        let add_tile = |tile: u16| {
            let draft = Triangles::square().map(|corner| corner + Vec3::X * 3.0 * f32::from(tile)).into();
            let [mesh, _] = slab.mesh(&draft, Some(IndexFormat::U16), false);
            add(&mut scene, mesh, |object| object)
        };
        let tiles: Vec<ObjectId> = (0..5000).map(add_tile).collect();
        slab.bind(renderer);
        for tile in [0_u16, 2345, 4999] {
            let (hit, _, dispatches) = renderer.cost_under(&scene, 3.0 * f64::from(tile), 0.5);
            assert_hit(tile, hit, tiles[usize::from(tile)], 5.0);
            assert!(dispatches <= 20, "{dispatches} dispatches");
        }
    });
}
