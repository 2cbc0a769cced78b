//! Host instances whose number, and whose list, stand in a buffer.

use fastrand::Rng;
use raypick::{AllHits, BufferId, GpuOptions, HostInstances, InstanceFormat, Ray, Scene, Strategy};

use super::renderer::{Renderer, with_renderer};
use crate::support::shapes::{Triangles, add, down};

/// Squares stacked down the Z axis, one unit apart. Returns their instances, and buffers for a count and a list.
fn stack(renderer: &mut Renderer, count: u32) -> (HostInstances, [(BufferId, raypick::wgpu31::wgpu::Buffer); 2]) {
    let transforms: Vec<[f32; 4]> = (0..count).map(|index| [0.0, 0.0, -(index as f32), 1.0]).collect();
    let contents = [bytemuck::cast_slice(&transforms), &[9; 20][..], &vec![0; 4 * count as usize + 8]];
    let [transforms, arguments, list] = contents.map(|contents| {
        let (id, buffer) = (BufferId::unique(), renderer.buffer(contents));
        renderer.picker.bind_buffer(id, &buffer).unwrap();
        (id, buffer)
    });
    (HostInstances::new(transforms.0, InstanceFormat::TranslationScale, count), [arguments, list])
}

fn instances_hit(renderer: &mut Renderer, scene: &Scene) -> Vec<u32> {
    let hits = renderer.picker.pick_blocking(scene, AllHits::new(down(0.3, 0.1)).limit(usize::MAX)).unwrap().value.hits;
    hits.iter().map(|hit| hit.target.instance().unwrap()).collect()
}

fn check(renderer: &mut Renderer, most: u32) {
    let (mut scene, rng) = (Scene::new(), &mut Rng::with_seed(1));
    let (instances, [arguments, list]) = stack(renderer, most);
    let object =
        add(&mut scene, Triangles::square().mesh(), |object| object.instances(instances.count_from(arguments.0, 4)));
    for count in [9, 0, 1, 8, most, 65, 64, u32::MAX, 513, 2] {
        renderer.gpu.queue.write_buffer(&arguments.1, 4, &count.to_le_bytes());
        assert_eq!(instances_hit(renderer, &scene), Vec::from_iter(0..count.min(most)), "with a count of {count}");
    }

    let mut indices: Vec<u32> = (5..most + 5).collect();
    rng.shuffle(&mut indices);
    renderer.gpu.queue.write_buffer(&list.1, 8, bytemuck::cast_slice(&indices));
    for count in [Some(70), None, Some(most - 3)] {
        let listed = instances.list(list.0, 8).is_static(count.is_none());
        scene.set_instances(object, count.map_or(listed, |_| listed.count_from(arguments.0, 4))).unwrap();
        renderer.gpu.queue.write_buffer(&arguments.1, 4, &count.unwrap_or(0).to_le_bytes());
        let mut expected: Vec<u32> =
            indices[..count.unwrap_or(most) as usize].iter().copied().filter(|&index| index < most).collect();
        expected.sort_unstable();
        assert_eq!(instances_hit(renderer, &scene), expected, "with a list of {count:?}");
    }
}

#[test]
fn only_the_instances_that_are_drawn_are_picked() {
    with_renderer(|renderer| check(renderer, 1500));
    Renderer::new(GpuOptions::new().strategy(Strategy::Flat)).iter_mut().for_each(|renderer| check(renderer, 600));
    Renderer::with_small_bindings(GpuOptions::new()).iter_mut().for_each(|renderer| check(renderer, 1500));
}

#[test]
fn a_pick_tests_no_more_boxes_for_the_room_that_is_not_in_use() {
    let Some(renderer) = &mut Renderer::new(GpuOptions::new().count_work(true)) else { return };
    let boxes = [100, 40_000].map(|most| {
        let (mut scene, (instances, [arguments, _])) = (Scene::new(), stack(renderer, most));
        add(&mut scene, Triangles::square().mesh(), |object| object.instances(instances.count_from(arguments.0, 4)));
        renderer.gpu.queue.write_buffer(&arguments.1, 4, &100_u32.to_le_bytes());
        let (before, across) =
            (renderer.picker.stats().boxes_tested, Ray::new([-5.0, 0.1, -49.9], [5.0, 0.0, -0.1]).unwrap());
        assert_eq!(renderer.picker.pick_blocking(&scene, AllHits::new(across)).unwrap().value.hits.len(), 1);
        renderer.picker.stats().boxes_tested - before
    });
    assert_eq!(boxes[0], boxes[1]);
}
