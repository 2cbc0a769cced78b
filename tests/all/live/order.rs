//! Host data in no order, which the GPU sorts.

use fastrand::Rng;
use raypick::wgpu31::wgpu;
use raypick::{
    BufferId, GpuOptions, Hit, HostInstances, HostMesh, InstanceFormat, Mesh, Nearest, NearestBatch, ObjectId, Part,
    Query, Scene, Select, Stats, reference,
};

use super::renderer::Renderer;
use crate::support::shapes::{Triangles, add, down};
use crate::work::camera;

/// Small things on a square grid about the origin, as triangles or as instances, in the order of `cells`.
struct Field {
    scene: Scene,
    object: ObjectId,
    buffer: wgpu::Buffer,
    instanced: bool,
    side: u32,
    cells: Vec<u32>,
}

impl Field {
    fn new(renderer: &mut Renderer, side: u32, instanced: bool, is_static: bool) -> Self {
        let (mut scene, id, count) = (Scene::new(), BufferId::unique(), side * side);
        let object = if instanced {
            let instances = HostInstances::new(id, InstanceFormat::TranslationScale, count).is_static(is_static);
            add(&mut scene, Triangles::square().mesh(), |object| object.instances(instances.stride(48)))
        } else {
            let mesh = HostMesh::new(id, 0, 16, 3 * count).is_static(is_static).parts([Part::new(5..9, 1)]);
            add(&mut scene, Mesh::host(mesh).unwrap(), |object| object)
        };
        let buffer = renderer.buffer(&vec![0; 48 * count as usize]);
        renderer.picker.bind_buffer(id, &buffer).unwrap();
        let field = Self { scene, object, buffer, instanced, side, cells: (0..count).collect() };
        field.write(renderer);
        field
    }

    fn centre(&self, cell: u32) -> [f32; 2] {
        [cell % self.side, cell / self.side].map(|index| (index as f32 - (self.side / 2) as f32) / 64.0)
    }

    /// The first two cells are unkind: one is parked far away, and one is not finite.
    fn write(&self, renderer: &Renderer) {
        let floats = |&cell: &u32| {
            let ([x, y], size) = (self.centre(cell), 1.0 / 256.0);
            let x = [-1e25, f32::NAN].get(cell as usize).map_or(x, |&unkind| unkind);
            let top = if self.instanced { y } else { y + size };
            [[x, top, 0.0, size], [x - size, y - size, 0.0, 0.0], [x + size, y - size, 0.0, 0.0]]
        };
        let floats: Vec<_> = self.cells.iter().map(floats).collect();
        renderer.gpu.queue.write_buffer(&self.buffer, 0, bytemuck::cast_slice(&floats));
    }

    fn shuffle(&mut self, renderer: &Renderer, seed: u64) {
        Rng::with_seed(seed).shuffle(&mut self.cells);
        self.write(renderer);
    }

    fn touch(&mut self) {
        let mesh = self.scene.object(self.object).unwrap().mesh();
        if self.instanced { self.scene.touch_instances(self.object) } else { self.scene.touch_mesh(mesh) }.unwrap();
    }

    /// The answer, with the tests and the dispatches that it took.
    fn ask<Q: Query>(&self, renderer: &mut Renderer, query: Q) -> (Q::Output, u64, u64) {
        let counts = |stats: Stats| (stats.boxes_tested + stats.primitives_tested, stats.dispatches);
        let before = counts(renderer.picker.stats());
        let answer = renderer.picker.pick_blocking(&self.scene, query).unwrap().value;
        let after = counts(renderer.picker.stats());
        (answer, after.0 - before.0, after.1 - before.1)
    }

    #[track_caller]
    fn check(&self, cell: u32, hit: Option<Hit>) {
        let index = hit.map(|hit| hit.target.instance().unwrap_or(hit.primitive.index()));
        assert_eq!(index.map(|index| self.cells[index as usize]), (cell > 1).then_some(cell));
    }

    /// Picks one cell, and returns the tests and the dispatches.
    #[track_caller]
    fn pick(&self, renderer: &mut Renderer, cell: u32) -> (u64, u64) {
        let [x, y] = self.centre(cell).map(f64::from);
        let (hit, tests, dispatches) = self.ask(renderer, Nearest::new(down(x, y)));
        self.check(cell, hit);
        (tests, dispatches)
    }

    /// Picks every cell in a batch, and returns the tests for each.
    #[track_caller]
    fn pick_all(&self, renderer: &mut Renderer) -> u64 {
        let rays = (0..self.side * self.side).map(|cell| self.centre(cell)).map(|[x, y]| down(x.into(), y.into()));
        let (hits, tests, _) = self.ask(renderer, NearestBatch::new(rays.collect::<Vec<_>>()));
        hits.iter().zip(0..).for_each(|(hit, cell)| self.check(cell, hit));
        tests / self.cells.len() as u64
    }
}

#[test]
fn static_data_in_no_order_costs_about_twice_the_tests_of_ordered_data() {
    let Some(renderer) = &mut Renderer::new(GpuOptions::new().count_work(true)) else { return };
    // Rows of 125 are an ordinary good order. Rows of 128 are a perfect one: no two boxes of a level overlap.
    for (side, most_ratio) in [(125, 2.0), (128, 2.5)] {
        for instanced in [false, true] {
            let total = |field: &Field, renderer: &mut Renderer| -> u64 {
                (1..20).map(|step| field.pick(renderer, 701 * step).0).sum()
            };
            // Changing data is not sorted for single rays, so this is the host's own order.
            let in_rows = total(&Field::new(renderer, side, instanced, false), renderer);

            let mut field = Field::new(renderer, side, instanced, true);
            for seed in 0..2 {
                field.shuffle(renderer, seed);
                if seed > 0 {
                    // It is sorted in the first encode in which it is left alone.
                    field.touch();
                    field.pick(renderer, 7);
                }
                let shuffled = total(&field, renderer);
                let context = format!("{side}, {instanced}, {seed}: {shuffled} tests, and {in_rows} in rows");
                assert!(shuffled as f64 <= most_ratio * in_rows as f64, "{context}");
                assert_eq!(field.pick(renderer, 7).1, 2, "it is sorted again and again");
            }
        }
    }
}

#[test]
fn a_mesh_that_takes_the_place_of_one_due_for_a_sort_keeps_its_own_tree() {
    let Some(renderer) = &mut Renderer::new(GpuOptions::new()) else { return };
    for replaces in [true, false] {
        let mut field = Field::new(renderer, 16, false, false);
        field.pick(renderer, 7);

        let (scene, ball) = (&mut field.scene, Triangles::ball(20).mesh());
        let mesh = scene.object(field.object).unwrap().mesh();
        if replaces {
            scene.replace_mesh(mesh, ball).unwrap();
        } else {
            scene.remove_object(field.object).unwrap();
            scene.remove_mesh(mesh).unwrap();
            add(scene, ball, |object| object);
        }
        for step in 0..100 {
            let [x, y] = [step % 10, step / 10].map(|index| f64::from(index) * 0.13 - 0.6);
            let expected = reference::pick(scene, Nearest::new(down(x, y))).unwrap().value.unwrap();
            let found = renderer.under(scene, x, y).map(|hit| hit.primitive.index());
            assert_eq!(found, Some(expected.primitive.index()), "{replaces}, {step}");
        }
    }
}

#[test]
fn changing_data_is_sorted_for_a_batch_but_not_for_one_ray() {
    let Some(renderer) = &mut Renderer::new(GpuOptions::new().count_work(true)) else { return };
    for instanced in [false, true] {
        let mut field = Field::new(renderer, 99, instanced, false);
        for seed in 0..3 {
            field.shuffle(renderer, seed);
            let tests = field.pick_all(renderer);
            assert!(tests < 200, "{instanced}, {seed}: {tests} tests a ray");
            field.pick(renderer, 50);
            let (_, dispatches) = field.pick(renderer, 50);
            assert!(dispatches <= 8, "{dispatches} dispatches");
        }
    }
}

#[test]
fn sorting_loses_nothing_and_keeps_the_hosts_indices() {
    for renderer in
        [Renderer::new, Renderer::with_small_bindings].map(|new| new(GpuOptions::new())).iter_mut().flatten()
    {
        for (side, instanced) in [9, 16, 23, 75].into_iter().flat_map(|side| [(side, false), (side, true)]) {
            let mut field = Field::new(renderer, side, instanced, true);
            field.shuffle(renderer, side.into());
            field.pick_all(renderer);
            if instanced || side > 16 {
                continue;
            }
            let everything = Select::rect(&camera(), [0.0, 0.0], [1000.0, 1000.0]).unwrap().with_primitives(true);
            let mesh = field.scene.object(field.object).unwrap().mesh();
            field.scene.set_part_visible(mesh, 0, false).unwrap();
            let shown = (0..side * side).filter(|&index| field.cells[index as usize] > 1 && !(5..9).contains(&index));
            assert_eq!(field.ask(renderer, everything).0.targets[0].primitives, Vec::from_iter(shown));
        }
    }
}
