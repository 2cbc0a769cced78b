//! Vertices that a function of the host's moves.

use raypick::{
    BufferId, CpuPicker, Displacement, DisplacerId, Drawn, Error, Filter, HostInstances, InstanceFormat, Layers, Marks,
    Mesh, Nearest, Object, Radius, Scene, Size, Topology, reference,
};

use crate::support::compare::object_of;
use crate::support::dress::{self, SWAY};
use crate::support::shapes::{Triangles, add, add_square, down};
use crate::support::{assert_invalid, counting_pickers, pickers_and_reference, views};

/// Its offsets reach 0.87 of `height`.
fn swaying(bound: f32, height: f32) -> Displacement {
    Displacement::local(*SWAY, bound).parameters([height, 0.0, 1.0, 0.0])
}

#[test]
fn only_the_objects_near_a_query_are_displaced() {
    let mut scene = Scene::new();
    scene.set_displacer(*SWAY, dress::sway);
    let mesh = scene.add_mesh(Triangles::grid(2).mesh());
    let plant = |index: u32| {
        Object::new(mesh)
            .translation([index % 40 * 5, index / 40 * 5, 0].map(f64::from))
            .displacement(swaying(1.0, 1.0))
    };
    let plants: Vec<_> = (0..1600).map(|index| scene.add_object(plant(index)).unwrap()).collect();
    for picker in &mut counting_pickers() {
        for index in [0, 41, 1599, 41] {
            let (before, [x, y]) =
                (picker.stats().objects_posed, [index % 40, index / 40].map(|step| 5.0 * step as f64));
            // Each has moved by a half on every axis.
            let hit = picker.pick(&scene, Nearest::new(down(x + 1.4, y + 1.3)));
            assert_eq!((object_of(hit), hit.unwrap().distance), (Some(plants[index]), 4.5), "{picker}");
            assert!(picker.stats().objects_posed - before <= 1, "{picker}");
        }
    }
}

#[test]
fn displaced_points_are_seen_in_the_frame_in_which_they_get_a_size() {
    let camera = views::orthographic();
    for mut picker in pickers_and_reference() {
        let mut scene = Scene::new();
        scene.set_displacer(*SWAY, dress::sway);
        let point = Mesh::builder(Topology::Points, [[0.0, 0.0, -3.0]]).build().unwrap();
        let id = add(&mut scene, point, |object| object.displacement(swaying(1.0, 1.0)));
        let found = picker.pick(&scene, Radius::new(&camera, [100.0, 100.0], 80).unwrap()).unwrap();
        let [x, y] = camera.project(found.position).unwrap();

        scene.set_marks(id, Marks::square(Size::Pixels(10.0))).unwrap();
        assert_eq!(object_of(picker.pick(&scene, Drawn::new(&camera, [x + 3.0, y]).unwrap())), Some(id), "{picker}");
    }
}

#[test]
fn a_vertex_that_passes_its_bound_is_reported() {
    let mut scene = Scene::new();
    scene.set_displacer(*SWAY, dress::sway);
    let id = add(&mut scene, Triangles::square().mesh(), |object| object.displacement(swaying(0.8, 1.0)));
    let pickers = &mut pickers_and_reference();
    for picker in pickers.iter_mut() {
        assert_eq!(
            picker.try_pick(&scene, Nearest::new(down(0.0, 0.1))).map(drop),
            Err(Error::Overshoot(id)),
            "{picker}"
        );
    }
    // The flat strategy displaces every object, whatever is asked.
    for picker in pickers.iter_mut().filter(|picker| !picker.to_string().contains("Flat")) {
        for blind in [Filter::new().ignore([id]), Filter::new().layers(Layers::NONE)] {
            assert_eq!(picker.pick(&scene, Nearest::new(down(0.0, 0.1)).filter(blind)), None, "{picker}");
        }
    }
    assert_eq!(scene.corners(id, 0), Err(Error::Overshoot(id)));
    scene.set_displacement(id, swaying(0.9, 1.0)).unwrap();
    pickers
        .iter_mut()
        .for_each(|picker| assert!(picker.pick(&scene, Nearest::new(down(0.0, 0.1))).is_some(), "{picker}"));
}

#[test]
fn the_cpu_follows_a_new_closure_and_says_when_it_has_none() {
    let (mut scene, mut picker, lift) = (Scene::new(), CpuPicker::new(), DisplacerId::unique());
    let id = add(&mut scene, Triangles::square().mesh(), |object| object.displacement(Displacement::world(lift, 2.0)));
    let query = Nearest::new(down(0.2, 0.1));
    assert_eq!(picker.pick(&scene, query.clone()).map(drop), Err(Error::NoDisplacer(id)));
    assert_eq!(reference::pick(&scene, query.clone()).map(drop), Err(Error::NoDisplacer(id)));
    for height in [1.0, -2.0] {
        scene.set_displacer(lift, move |_| [0.0, 0.0, height]);
        assert_eq!(picker.pick(&scene, query.clone()).unwrap().value.unwrap().position[2], f64::from(height));
    }
    scene.remove_displacer(lift);
    assert_eq!(picker.pick(&scene, query).map(drop), Err(Error::NoDisplacer(id)));
}

#[test]
fn displacements_that_do_not_fit_are_refused() {
    let mut scene = Scene::new();
    let (square, ball) = (add_square(&mut scene, 0.0), add(&mut scene, Mesh::sphere(1.0).unwrap(), |object| object));
    for bad in [swaying(-1.0, 1.0), swaying(f32::NAN, 1.0), swaying(1.0, f32::INFINITY)] {
        assert_invalid(scene.set_displacement(square, bad), "displacement");
    }
    assert_invalid(scene.set_displacement(ball, swaying(1.0, 1.0)), "displacement");
    scene.set_displacement(square, swaying(1.0, 1.0)).unwrap();
    assert_invalid(
        scene.set_instances(square, HostInstances::new(BufferId::unique(), InstanceFormat::Rows3x4, 1)),
        "displacement",
    );
}

#[cfg(all(feature = "wgpu-31", feature = "headless"))]
mod on_the_gpu {
    use raypick::wgpu31::wgpu;
    use raypick::{GpuOptions, Hover};
    use wgpu::util::DeviceExt;

    use super::*;
    use crate::live::renderer::Renderer;

    const LIFT: &str = "@group(0) @binding(0) var<uniform> height: vec4f;
        fn displace(vertex: RaypickVertex) -> vec3f { return vec3(0.0, 0.0, height.x + f32(vertex.index) * height.y); }";

    fn uniform(device: &wgpu::Device, binding: u32) -> (wgpu::Buffer, wgpu::BindGroupLayout, wgpu::BindGroup) {
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        let buffer =
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents: &[0; 16], usage });
        let ty = wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let entries =
            &[wgpu::BindGroupLayoutEntry { binding, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None }];
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
        let entries = &[wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() }];
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout: &layout, entries });
        (buffer, layout, group)
    }

    #[test]
    fn each_frame_sees_the_hosts_uniforms_and_memory_stays_flat() {
        let Some(renderer) = &mut Renderer::new(GpuOptions::new()) else { return };
        let (mut scene, lift, (buffer, layout, group)) =
            (Scene::new(), DisplacerId::unique(), uniform(&renderer.gpu.device, 0));
        let mesh = scene.add_mesh(Triangles::grid(20).mesh());
        let tile = |x: u32| {
            Object::new(mesh).translation([f64::from(9 * x), 0.0, 0.0]).displacement(Displacement::local(lift, 3.0))
        };
        let tiles: Vec<_> = (0..60).map(|x| scene.add_object(tile(x)).unwrap()).collect();
        let refusal =
            |renderer: &mut Renderer| renderer.picker.pick_blocking(&scene, Nearest::new(down(0.0, 0.0))).map(drop);
        assert_eq!(refusal(renderer), Err(Error::NoDisplacer(tiles[0])));
        renderer
            .picker
            .bind_displacer(lift, &renderer.picker.compiler().displacer(LIFT, &[&layout]).unwrap(), &[&group])
            .unwrap();

        let mut memory = Vec::new();
        for frame in 0..60_u8 {
            let height = f32::from(frame) / 32.0;
            renderer.gpu.queue.write_buffer(&buffer, 0, &height.to_le_bytes());
            let hit = renderer.under(&scene, 9.0 * f64::from(frame) + 0.01, 0.02).unwrap();
            assert!((hit.position[2] - f64::from(height)).abs() < 1e-6, "{hit:?}");
            memory.push(renderer.picker.memory());
        }
        assert_eq!(memory[10], memory[59]);

        let hover = Hover::new();
        hover.set(Nearest::new(down(-1.0 + 1e-9, -1.0 + 2e-9)));
        renderer.picker.watch(&hover);
        for height in [1.0_f32, 2.0] {
            renderer.gpu.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(&[height, 1e-3]));
            renderer.frame(&scene);
            assert!((hover.latest().unwrap().value.unwrap().position[2] - f64::from(height)).abs() < 1e-6);
        }
        renderer.picker.unbind_displacer(lift);
        assert_eq!(refusal(renderer), Err(Error::NoDisplacer(tiles[0])));
    }

    #[test]
    fn bad_wgsl_and_wrong_groups_are_errors_that_name_the_cause() {
        let Some(Renderer { gpu, picker }) = &mut Renderer::new(GpuOptions::new()) else { return };
        let ((_, layout, group), (_, other_layout, other_group)) = (uniform(&gpu.device, 0), uniform(&gpu.device, 1));
        let message = |wgsl: &str, layout| picker.compiler().displacer(wgsl, &[layout]).unwrap_err().to_string();
        let misspelt = message(&LIFT.replace("height.x", "heigth.x"), &layout);
        assert!(misspelt.contains("heigth") && misspelt.contains(":2:"), "{misspelt}");
        assert!(message("fn other() {}", &layout).contains("displace"));
        assert!(message(LIFT, &other_layout).contains("inding"), "{}", message(LIFT, &other_layout));

        let (id, shader) = (DisplacerId::unique(), picker.compiler().displacer(LIFT, &[&layout]).unwrap());
        assert_invalid(picker.bind_displacer(id, &shader, &[]), "displacer");
        assert_invalid(picker.bind_displacer(id, &shader, &[&other_group]), "displacer");
        picker.bind_displacer(id, &shader, &[&group]).unwrap();
    }
}
