//! Host meshes as renderers keep them: quantised, in strips, with attributes, skinned and displaced.

use fastrand::Rng;
use glam::{DMat4, Vec3};
use raypick::{
    BufferId, Displacement, Error, GpuOptions, HostAttribute, HostMesh, IndexFormat, Mesh, Nearest, NearestBatch,
    Object, Pose, Scene, Strategy, Topology, VertexFormat, reference,
};

use super::questions::{Questions, assert_same, on_ray};
use super::renderer::{Renderer, with_renderer};
use super::slab::{Draft, INDEX_FORMATS, MeshPair};
use super::twins::{Thing, Twins};
use crate::support::assert_invalid;
use crate::support::dress::{self, SWAY};
use crate::support::gpu::bind_sway;
use crate::support::random::{self, point};
use crate::support::shapes::{Triangles, add, down};

use VertexFormat::{Float16, Float32, Sint8, Sint16, Snorm8, Snorm16, Uint8, Uint16, Unorm8, Unorm16};

const FORMATS: [VertexFormat; 10] = [Float32, Float16, Uint8, Sint8, Uint16, Sint16, Unorm8, Snorm8, Unorm16, Snorm16];

/// The bytes of the stored number that is nearest to a value, and the value that those stand for.
fn quantised(value: f32, format: VertexFormat) -> (Vec<u8>, f32) {
    let (bytes, unit) = match format {
        Float32 => return (value.to_le_bytes().to_vec(), value),
        Float16 => {
            let kept = if value.abs() < 1e-4 { 0 } else { value.to_bits() & !0x1fff };
            let half = (kept >> 16 & 0x8000) | (kept >> 13 & 0x3ffff).saturating_sub(112 << 10);
            return ((half as u16).to_le_bytes().to_vec(), f32::from_bits(kept));
        }
        Uint8 | Sint8 => (1, 1.0),
        Uint16 | Sint16 => (2, 1.0),
        Unorm8 => (1, 255.0),
        Snorm8 => (1, 127.0),
        Unorm16 => (2, 65535.0),
        _ => (2, 32767.0),
    };
    let stored = (value * unit).round();
    ((stored as i32).to_le_bytes()[..bytes].to_vec(), stored / unit)
}

/// Lays attributes out, each in a buffer of its own.
struct Layout<'a> {
    renderer: &'a mut Renderer,
    rng: &'a mut Rng,
}

impl Layout<'_> {
    fn bind(&mut self, mut bytes: Vec<u8>) -> BufferId {
        let id = BufferId::unique();
        bytes.resize(bytes.len().next_multiple_of(4), 0x7f);
        self.renderer.picker.bind_buffer(id, &self.renderer.buffer(&bytes)).unwrap();
        id
    }

    /// The values as they are stored, at some offset and stride, with what they come to stand for.
    fn stored<const N: usize>(&mut self, values: &[[f32; N]], format: VertexFormat) -> (HostAttribute, Vec<[f32; N]>) {
        let size = quantised(0.0, format).0.len();
        let (offset, stride) = (size * self.rng.usize(0..7), size * (N + self.rng.usize(0..3)));
        let mut bytes = Vec::new();
        for (vertex, numbers) in values.iter().enumerate() {
            bytes.resize(offset + vertex * stride, 0x7f);
            bytes.extend(numbers.iter().flat_map(|&number| quantised(number, format).0));
        }
        let values = values.iter().map(|numbers| numbers.map(|number| quantised(number, format).1)).collect();
        (HostAttribute::new(self.bind(bytes), format, offset as u64, stride as u64), values)
    }

    /// The same for values from -4 to 4, which are scaled to fit the format.
    fn scaled<const N: usize>(&mut self, values: &[[f32; N]], format: VertexFormat) -> (HostAttribute, Vec<[f32; N]>) {
        let (scale, offset) = match format {
            Float32 | Float16 => (1.0, 0.0),
            Uint8 => (1.0 / 31.0, -4.0),
            Sint8 => (1.0 / 31.0, 0.0),
            Uint16 => (1.0 / 8000.0, -4.0),
            Sint16 => (1.0 / 8000.0, 0.0),
            Unorm8 | Unorm16 => (8.0, -4.0),
            _ => (4.0, 0.0),
        };
        let fitted: Vec<_> = values.iter().map(|numbers| numbers.map(|number| (number - offset) / scale)).collect();
        let (attribute, stored) = self.stored(&fitted, format);
        let values = stored.iter().map(|numbers| numbers.map(|number| number * scale + offset)).collect();
        (attribute.dequantize([scale; N], [offset; N]), values)
    }

    fn mesh(&mut self, draft: &Draft, format: VertexFormat, indices: Option<IndexFormat>) -> MeshPair {
        let unrolled =
            || draft.indices.iter().filter_map(|&index| draft.positions.get(index as usize).copied()).collect();
        let positions: Vec<Vec3> = if indices.is_some() { draft.positions.clone() } else { unrolled() };
        let (uvs, normals) = dress::attributes(&positions, 1.0);
        let other = [Float32, Float16, Snorm16, Unorm16][self.rng.usize(0..4)];
        let (uvs, normals) =
            (self.scaled(&to_arrays::<_, 2>(&uvs), other), self.scaled::<3>(&to_arrays(&normals), other));
        let weigh = |at: &Vec3| [0.0, 1.0 + at.z.clamp(-0.9, 0.0), at.z.clamp(0.0, 1.0), 0.3];
        let weights =
            self.stored(&positions.iter().map(weigh).collect::<Vec<_>>(), [Float32, Unorm8][positions.len() % 2]);
        let joints =
            self.stored(&vec![[200.0, 0.0, 1.0, 2.0]; positions.len()], [Uint8, Uint16][positions.len() / 2 % 2]).0;
        let positions = self.scaled::<3>(&to_arrays(&positions), format);

        let count = positions.1.len();
        let mut host =
            HostMesh::with_positions(positions.0, count as u32).topology(draft.topology).skin(joints, weights.0);
        let mut owned = Mesh::builder(draft.topology, &positions.1).skin(&vec![[200, 0, 1, 2]; count], &weights.1);
        let (has_uvs, has_normals) = (self.rng.u32(0..4) > 0, self.rng.bool());
        if has_uvs {
            (host, owned) = (host.uvs(uvs.0), owned.uvs::<[f32; 2]>(uvs.1));
        }
        if has_normals {
            (host, owned) = (host.normals(normals.0), owned.normals(&normals.1));
        }
        if let Some(format) = indices {
            let size = if format == IndexFormat::U16 { 2 } else { 4 };
            let bytes = [&[7][..], &draft.indices]
                .concat()
                .into_iter()
                .flat_map(|index| index.to_le_bytes().into_iter().take(size));
            host = host.indices(self.bind(bytes.collect()), format, 1..1 + draft.indices.len() as u32);
            owned = owned.indices(&draft.indices);
        }
        // Copying a large mesh in each of some hundred frames would take a software adapter a minute.
        let is_static = self.rng.bool() || count > 1000;
        let (pair, seed) = ([Mesh::host(host.is_static(is_static)).unwrap(), owned.build().unwrap()], self.rng.u64(..));
        let is_masked = has_uvs && matches!(draft.topology, Topology::Triangles | Topology::TriangleStrip);
        pair.map(|mesh| if is_masked { dress::with_materials(&mesh, &mut Rng::with_seed(seed)) } else { mesh })
    }
}

fn to_arrays<V: Copy + Into<[f32; N]>, const N: usize>(vectors: &[V]) -> Vec<[f32; N]> {
    vectors.iter().map(|&vector| vector.into()).collect()
}

/// A wavy sheet, with a strip for each row. Rows have an odd number of indices with their restart.
fn strips(columns: u32, rows: u32) -> Draft {
    let sheet =
        Triangles::sheet(columns, rows, |u, v| Vec3::new(2.0 * u - 1.0, 2.0 * v - 1.0, 0.3 * (5.0 * u + v).sin()));
    let row = |row: u32| (0..=columns).flat_map(move |column| [row + 1, row].map(|row| row * (columns + 1) + column));
    let indices = (0..rows).flat_map(|number| row(number).chain([u32::MAX])).collect();
    Draft { topology: Topology::TriangleStrip, indices, ..sheet.into() }
}

fn check(
    renderer: &mut Renderer,
    seed: u64,
    each: usize,
    drafts: &[(Draft, VertexFormat, Option<IndexFormat>)],
) -> Twins {
    let (mut twins, rng) = (Twins::default(), &mut Rng::with_seed(seed));
    twins.copy.set_displacer(*SWAY, dress::sway);
    bind_sway(&mut renderer.picker);
    for (draft, format, indices) in drafts {
        let mesh = twins.add_mesh(Layout { renderer, rng }.mesh(draft, *format, *indices));
        twins.add(Thing::new(rng, mesh));
        let pose = rng.bool().then(|| random::pose(rng, 1.0).morph_weights([]));
        let displacement =
            (pose.is_none() || rng.bool()).then(|| Displacement::local(*SWAY, 0.3).parameters([0.3, 1.0, 0.2, 0.0]));
        twins.add(Thing { pose, displacement, ..Thing::new(rng, mesh) });
    }
    twins.check_every_query(renderer, rng, each);
    twins
}

fn assortment(rng: &mut Rng) -> Vec<(Draft, VertexFormat, Option<IndexFormat>)> {
    let cloud = |topology| Draft { topology, ..Triangles::cube().map(|corner| corner * 0.7).into() };
    let drafts = [Triangles::ball(5).into(), strips(5, 4), cloud(Topology::Lines), cloud(Topology::Points)];
    let formats = FORMATS.into_iter().chain([Float32; 2]).enumerate();
    let draft = |(index, format): (usize, _)| {
        let draft = drafts[[0, 1, 0, 1, 2, 0, 1, 3][index % 8]].clone();
        let least = usize::from(draft.topology == Topology::TriangleStrip);
        (draft, format, INDEX_FORMATS[rng.usize(least..3)])
    };
    formats.map(draft).collect()
}

#[test]
fn every_format_answers_every_query_as_its_copy_does() {
    with_renderer(|renderer| {
        for seed in 0..2 {
            check(renderer, seed, 8, &assortment(&mut Rng::with_seed(seed)));
        }
    });
    let Some(renderer) = &mut Renderer::new(GpuOptions::new().strategy(Strategy::Flat)) else { return };
    check(renderer, 2, 5, &assortment(&mut Rng::with_seed(2)));
}

#[test]
fn strips_and_skins_may_be_larger_than_a_binding() {
    let Some(renderer) = &mut Renderer::with_small_bindings(GpuOptions::new()) else { return };
    let mut drafts = assortment(&mut Rng::with_seed(3));
    drafts.truncate(5);
    drafts.extend([(strips(1100, 3), Snorm16, Some(IndexFormat::U16)), (Triangles::ball(20).into(), Float16, None)]);
    let mut twins = check(renderer, 3, 6, &drafts);

    // They are copied again into the pieces that they have.
    twins.members.iter().for_each(|member| twins.scene.touch_mesh(member.thing.mesh[0]).unwrap());
    let rng = &mut Rng::with_seed(4);
    let batch = NearestBatch::new(Vec::from_iter((0..300).map(|_| Questions::ray(rng))));
    let found = renderer.picker.pick_blocking(&twins.scene, batch.clone()).unwrap().value;
    let expected = reference::pick(&twins.copy, batch).unwrap().value;
    assert_same("after a touch", &found.iter().map(on_ray).collect(), &expected.iter().map(on_ray).collect());
    assert!(expected.iter().flatten().count() > 50);
}

#[test]
fn a_long_strip_is_wound_from_its_last_restart() {
    with_renderer(|renderer| {
        let (rng, mut scene) = (&mut Rng::with_seed(4), Scene::new());
        let draft = strips(17_000, 3);
        let positions = Layout { renderer, rng }.stored::<3>(&to_arrays(&draft.positions), Float32).0;
        let indices = Layout { renderer, rng }.bind(bytemuck::cast_slice(&draft.indices).to_vec());
        let mesh = HostMesh::with_positions(positions, draft.positions.len() as u32).topology(Topology::TriangleStrip);
        let mesh = mesh.indices(indices, IndexFormat::U32, 0..draft.indices.len() as u32).is_static(true);
        add(&mut scene, Mesh::host(mesh).unwrap(), |object| object.cull_back_faces(true));
        for at in (0..40).map(|_| point(rng) * 0.99) {
            assert!(renderer.under(&scene, at.x, at.y).is_some_and(|hit| hit.front_face), "at {at}");
        }
    });
}

#[test]
fn a_vertex_with_a_joint_that_the_pose_lacks_is_skipped() {
    with_renderer(|renderer| {
        let (square, mut scene) = (Triangles::square().unwelded(), Scene::new());
        let mut layout = Layout { renderer, rng: &mut Rng::with_seed(5) };
        let joints = [0.0, 0.0, 0.0, 0.0, 0.0, 1.0].map(|joint| [joint; 4]);
        let (joints, weights) = (layout.stored(&joints, Uint8).0, layout.stored(&[[0.5; 4]; 6], Float32).0);
        let mesh = HostMesh::with_positions(layout.stored::<3>(&to_arrays(&square.positions), Sint8).0, 6)
            .skin(joints, weights);
        let pose = Pose::new().joints([DMat4::from_translation([0.0, 0.0, 1.0].into())]);
        add(&mut scene, Mesh::host(mesh).unwrap(), |object| object.pose(pose));
        assert_eq!(renderer.under(&scene, 0.5, -0.5).map(|hit| hit.distance), Some(4.0));
        assert_eq!(renderer.under(&scene, -0.5, 0.5), None);
    });
}

#[test]
fn attributes_that_do_not_fit_are_refused() {
    let (id, mut scene) = (BufferId::unique(), Scene::new());
    let at = |format, offset, stride| HostAttribute::new(id, format, offset, stride);
    let mesh = HostMesh::with_positions(at(Snorm16, 0, 8), 3);
    assert_invalid(Mesh::host(HostMesh::with_positions(at(Snorm16, 1, 8), 3)), "host vertices");
    assert_invalid(
        Mesh::host(HostMesh::with_positions(at(Uint8, 0, 4).dequantize([f32::NAN], [0.0]), 3)),
        "host vertices",
    );
    assert_invalid(Mesh::host(mesh.clone().uvs(at(Float32, 0, 4))), "host UVs");
    assert_invalid(Mesh::host(mesh.clone().skin(at(Float32, 0, 16), at(Unorm8, 0, 4))), "host joints");
    assert_invalid(Mesh::host(mesh.clone()).unwrap().with_mask(dress::mask(&mut Rng::with_seed(0))), "mask");
    let plain = scene.add_mesh(Mesh::host(mesh.clone()).unwrap());
    assert_invalid(scene.add_object(Object::new(plain).pose(Pose::new())), "pose");

    with_renderer(|renderer| {
        renderer.picker.bind_buffer(id, &renderer.buffer(&[0; 24])).unwrap();
        let object = add(&mut scene, Mesh::host(mesh.uvs(at(Float32, 4, 8))).unwrap(), |object| object);
        let outcome = renderer.picker.pick_blocking(&scene, Nearest::new(down(0.0, 0.0)));
        assert!(matches!(outcome, Err(Error::Invalid { what: "host UVs", .. })), "{outcome:?}");
        scene.remove_object(object).unwrap();
        assert_eq!(renderer.under(&scene, 0.0, 0.0), None);
    });
}
