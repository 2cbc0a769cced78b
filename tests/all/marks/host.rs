//! Marks in the host's buffers, against the same in a scene's own meshes.

use fastrand::Rng;
use glam::DVec2;
use raypick::{
    BufferId, Drawn, GpuOptions, Hit, HostAttribute, HostInstances, HostMarks, HostMesh, InstanceFormat, Marks, Mesh,
    Prefer, Radius, Scene, Select, SelectMode, Selection, Size, Sprite, Strategy, Topology, VertexFormat, reference,
};

use crate::live::renderer::{Renderer, with_renderer};
use crate::support::random::point;
use crate::support::shapes::add;
use crate::support::{assert_invalid, views};

/// A position, a size, a pivot, a rotation and a rectangle.
type Particle = [f32; 12];

fn particles(count: usize, rng: &mut Rng) -> Vec<Particle> {
    let particle = |index| {
        let mut numbers: Particle = std::array::from_fn(|_| rng.f32() * 1.5);
        numbers[..3].copy_from_slice(&(point(rng) * 9.0 - 12.0 * glam::DVec3::Z).as_vec3().to_array());
        numbers[3] = [-1.0, f32::NAN, f32::INFINITY, 2e9, 9.0].get(index % 200).copied().unwrap_or(numbers[3]);
        numbers
    };
    (0..count).map(particle).collect()
}

fn share(renderer: &mut Renderer, numbers: &[f32]) -> BufferId {
    let (id, buffer) = (BufferId::unique(), renderer.buffer(bytemuck::cast_slice(numbers)));
    renderer.picker.bind_buffer(id, &buffer).unwrap();
    id
}

/// The same marks in a host mesh and in an owned one, where those that are to be skipped have no position.
fn twins(renderer: &mut Renderer, particles: &[Particle], topology: Topology, are_sprites: bool) -> [Mesh; 2] {
    let id = share(renderer, particles.as_flattened());
    let field = |word: u64| HostAttribute::new(id, VertexFormat::Float32, 4 * word, 48);
    let rects = field(8).dequantize([1.0, 2.0, 0.5, 0.25], [0.0; 4]);
    let marks = match are_sprites {
        true => HostMarks::sprites(field(3)).pivots(field(5)).rotations(field(7)).rects(rects),
        false => HostMarks::sizes(field(3)),
    };
    let host = HostMesh::new(id, 0, 48, particles.len() as u32).topology(topology).marks(marks).is_static(are_sprites);

    let step = if topology == Topology::Lines { 2 } else { 1 };
    let is_sound = |index: usize| (0.0..=1e9).contains(&particles[index / step * step][3]);
    let position =
        |index: usize| if is_sound(index) { std::array::from_fn(|axis| particles[index][axis]) } else { [f32::NAN; 3] };
    let owned = Mesh::builder(topology, Vec::from_iter((0..particles.len()).map(position)));
    let sound =
        (0..particles.len()).step_by(step).map(|index| if is_sound(index) { particles[index] } else { [0.0; 12] });
    let sprite = |p: Particle| {
        Sprite::new(p[3], p[4]).pivot([p[5], p[6]]).rotation(p[7]).rect([p[8], p[9] * 2.0], [p[10] * 0.5, p[11] * 0.25])
    };
    let owned =
        if are_sprites { owned.sprites(sound.map(sprite)) } else { owned.sizes(sound.map(|particle| particle[3])) };
    [Mesh::host(host).unwrap(), owned.build().unwrap()]
}

fn check(renderer: &mut Renderer, count: usize) {
    let (rng, camera) = (&mut Rng::with_seed(4), views::perspective());
    let cases = [
        (Topology::Points, true, Marks::square(Size::Pixels(12.0)), false),
        (Topology::Points, true, Marks::round(Size::World(1.0)).about_axis([0.3, 1.0, 0.2]), true),
        (Topology::Points, false, Marks::round(Size::World(0.7)), false),
        (Topology::Lines, false, Marks::round(Size::Pixels(1.5)), true),
    ];
    for (topology, are_sprites, marks, is_instanced) in cases {
        let particles = particles(if topology == Topology::Lines { count / 4 } else { count }, rng);
        let ([host, owned], mut scenes) =
            (twins(renderer, &particles, topology, are_sprites), [Scene::new(), Scene::new()]);
        let id = add(&mut scenes[0], host, |object| object.marks(marks));
        add(&mut scenes[1], owned, |object| object.marks(marks).translation([f64::from(is_instanced), 0.0, 0.0]));
        let instances = HostInstances::new(share(renderer, &[1.0, 0.0, 0.0, 1.0]), InstanceFormat::TranslationScale, 1);
        scenes[0].set_instances(id, is_instanced.then_some(instances)).unwrap();

        let of_hit =
            |hit: Option<Hit>| hit.map(|hit| (hit.primitive.index(), hit.uv.map(|uv| uv.map(|at| (at * 1e4).round()))));
        let of_selection = |all: Selection| Vec::from_iter(all.targets.into_iter().map(|one| one.primitives));
        let mut hits = 0;
        macro_rules! agreed {
            ($query:expr, $digest:expr) => {{
                let found = $digest(renderer.picker.pick_blocking(&scenes[0], $query).unwrap().value);
                assert_eq!(
                    found,
                    $digest(reference::pick(&scenes[1], $query).unwrap().value),
                    "{marks:?}: {:?}",
                    $query
                );
                found
            }};
        }
        for turn in 0..12 {
            let cursor = 100.0 + 80.0 * point(rng).truncate();
            let drawn = Drawn::new(&camera, cursor).unwrap().tolerance([0, 0, 3][turn % 3], Prefer::Frontmost);
            hits += agreed!(drawn.clone(), of_hit).iter().count();
            agreed!(Radius::new(&camera, cursor, 6).unwrap(), of_hit);
            let (mode, half) =
                [(SelectMode::Touching, 30.0), (SelectMode::Inside, 300.0), (SelectMode::Visible, 4.0)][turn % 3];
            let region = Select::rect(&camera, cursor - DVec2::splat(half), cursor + half).unwrap();
            agreed!(region.clone().mode(mode).with_marks(turn > 2).with_primitives(true), of_selection);
        }
        assert!(hits > 1, "{marks:?}: only {hits} hits");
    }
}

#[test]
fn a_particle_buffer_is_picked_as_the_scenes_own_marks_are() {
    with_renderer(|renderer| check(renderer, 400));
    Renderer::new(GpuOptions::new().strategy(Strategy::Flat)).iter_mut().for_each(|renderer| check(renderer, 200));
    Renderer::with_small_bindings(GpuOptions::new()).iter_mut().for_each(|renderer| check(renderer, 2400));
}

#[test]
fn host_marks_that_do_not_fit_are_refused() {
    let (id, field) =
        (BufferId::unique(), |offset| HostAttribute::new(BufferId::unique(), VertexFormat::Float32, offset, 16));
    let mesh = |topology, marks| Mesh::host(HostMesh::new(id, 0, 16, 6).topology(topology).marks(marks));
    assert_invalid(mesh(Topology::Triangles, HostMarks::sizes(field(0))), "sizes");
    assert_invalid(mesh(Topology::Lines, HostMarks::sizes(field(0)).rotations(field(4))), "sprites");
    assert_invalid(mesh(Topology::Points, HostMarks::sizes(field(0)).rects(field(2))), "host rectangles");
}
