//! Memory that is freed is used again.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::VecDeque;

use fastrand::Rng;
use raypick::{GpuOptions, Hover, InstanceFormat, Nearest, Object, Scene};

use super::renderer::Renderer;
use super::slab::Slab;
use crate::support::compare::{assert_hit, object_of};
use crate::support::random::{self, effort};
use crate::support::shapes::{Triangles, add, down};

thread_local! {
    /// The bytes that this thread has allocated, less those that it has freed. Other tests' threads do not move it.
    static HEAP: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to the system's allocator as it came, and the count itself allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP.set(HEAP.get() + layout.size() as isize);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HEAP.set(HEAP.get() - layout.size() as isize);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[test]
fn the_memory_of_a_removed_mesh_serves_the_next() {
    let Some(mut renderer) = Renderer::new(GpuOptions::new()) else { return };
    let (mut scene, floor, empty) = (Scene::new(), Triangles::grid(100).mesh(), renderer.picker.memory());
    let mut load_and_unload = |_| {
        let object = add(&mut scene, floor.clone(), |object| object);
        assert_hit("loaded", renderer.under(&scene, 0.211, 0.313), object, 5.0);
        let mesh = scene.object(object).unwrap().mesh();
        scene.remove_object(object).and_then(|()| scene.remove_mesh(mesh)).unwrap();
        renderer.picker.memory()
    };
    let memory: Vec<u64> = (0..8).map(&mut load_and_unload).collect();
    assert!(memory[0] > empty + 36 * u64::from(floor.primitive_count()), "the mesh is not counted: {memory:?}");
    assert!(memory.iter().all(|&bytes| bytes == memory[0]), "{memory:?}");
}

/// `RAYPICK_HOVER_FRAMES` sets how long it runs.
#[test]
fn memory_stays_flat_while_objects_come_and_go_under_a_hover() {
    const WARM_UP: usize = 300;
    let Some(mut renderer) = Renderer::new(GpuOptions::new()) else { return };
    let (rng, mut scene, mut slab, hover) = (&mut Rng::with_seed(1), Scene::new(), Slab::new(1), Hover::new());
    let [host, _] = slab.mesh(&Triangles::cube().into(), None, true);
    let meshes = [random::rig(&Triangles::ball(4), 1.0).build().unwrap(), Triangles::grid(9).mesh(), host];
    let (instances, _) = slab.instances(InstanceFormat::TranslationScale, 1, 1.0, 0.0);
    slab.bind(&mut renderer);
    renderer.picker.watch(&hover);

    let mut living = VecDeque::new();
    let mut frame = |frame: usize| {
        let (mesh, x) = (scene.add_mesh(meshes[frame % 3].clone()), 10.0 * (frame % 1000) as f64);
        let object = Object::new(mesh).translation([x, 0.0, 0.0]);
        let object = if frame.is_multiple_of(3) { object.pose(random::pose(rng, 0.1)) } else { object };
        let object = scene.add_object(if frame.is_multiple_of(5) { object.instances(instances) } else { object });
        living.push_back((object.clone().unwrap(), mesh));
        if let Some((object, mesh)) = (living.len() > 30).then(|| living.pop_front().unwrap()) {
            scene.remove_object(object).and_then(|()| scene.remove_mesh(mesh)).unwrap();
        }
        hover.set(Nearest::new(down(x + 0.01, 0.02)));
        drop(renderer.ask(x, 0.0));
        renderer.settle(&scene);
        assert_eq!(object_of(hover.latest().unwrap().value), object.ok(), "frame {frame}");
        assert_eq!(hover.events().len(), if frame == 0 { 1 } else { 2 });
        (HEAP.get(), renderer.picker.memory())
    };
    let peaks = |(cpu, gpu): (isize, u64), now: (isize, u64)| (cpu.max(now.0), gpu.max(now.1));
    let frames = effort("RAYPICK_HOVER_FRAMES", 900);
    let early = (0..WARM_UP).map(&mut frame).reduce(peaks).unwrap();
    let late = (WARM_UP..frames).map(&mut frame).reduce(peaks).unwrap();
    println!("peak bytes on the CPU and the GPU: {early:?} in {WARM_UP} frames, {late:?} in {frames}");
    assert!(late.0 <= early.0 + (16 << 10) && late.1 <= early.1);
}
