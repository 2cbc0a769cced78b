//! Host meshes and host instances in every layout, under every kind of query.

use fastrand::Rng;
use glam::{DMat4, Vec3};
use raypick::{GpuOptions, IndexFormat, InstanceFormat, Mesh, Strategy};

use super::questions::Questions;
use super::renderer::{Renderer, SMALL_BINDING, with_renderer};
use super::slab::{Draft, INDEX_FORMATS, INSTANCE_FORMATS, Slab};
use super::twins::{Thing, Twins};
use crate::support::random::{self, point};
use crate::support::shapes::Triangles;

/// Every topology in every index format, with `gap` unused words after each mesh.
fn add_host_meshes(twins: &mut Twins, slab: &mut Slab, rng: &mut Rng, gap: usize) {
    for draft in Draft::assortment(rng) {
        for format in INDEX_FORMATS {
            let mesh = twins.add_mesh(slab.mesh(&draft, format, rng.bool()));
            slab.skip(gap);
            (0..2).for_each(|_| twins.add(Thing::new(rng, mesh)));
            if !draft.parts.is_empty() && rng.bool() {
                twins.edit_mesh(mesh, |scene, mesh, _| scene.set_part_visible(mesh, 1, false));
            }
        }
    }
}

/// Owned, posed and host meshes, in every instance format.
fn add_host_instances(twins: &mut Twins, slab: &mut Slab, rng: &mut Rng, gap: usize) {
    let drafts = Draft::assortment(rng);
    let rigged = random::rig(&Triangles::ball(4), 1.0).build().unwrap();
    let owned = [rigged, Mesh::sphere(0.7).unwrap(), slab.mesh(&drafts[1], None, true)[1].clone()];
    let hosted = [1, 5, 7].map(|draft| slab.mesh(&drafts[draft], Some(IndexFormat::U16), rng.bool()));
    for (index, pair) in owned.map(|mesh| [mesh.clone(), mesh]).into_iter().chain(hosted).enumerate() {
        let mesh = twins.add_mesh(pair);
        for format in INSTANCE_FORMATS {
            let (instances, transforms) = slab.instances(format, rng.u32(5..12), 0.6, 2.0);
            slab.skip(gap);
            let (instances, pose) = (instances.is_static(rng.bool()), (index == 0).then(|| random::pose(rng, 1.0)));
            twins.add(Thing { instances: Some((instances, transforms)), pose, ..Thing::new(rng, mesh) });
        }
    }
}

fn check(renderer: &mut Renderer, seed: u64, each: usize, fill: impl FnOnce(&mut Twins, &mut Slab, &mut Rng)) {
    let (mut twins, mut slab, rng) = (Twins::default(), Slab::new(seed), &mut Rng::with_seed(seed));
    fill(&mut twins, &mut slab, rng);
    slab.bind(renderer);
    twins.check_every_query(renderer, rng, each);
}

#[test]
fn host_meshes_answer_every_query_as_their_copies_do() {
    with_renderer(|renderer| {
        (0..2).for_each(|seed| check(renderer, seed, 12, |twins, slab, rng| add_host_meshes(twins, slab, rng, 0)));
    });
}

#[test]
fn host_instances_answer_every_query_as_their_copies_do() {
    with_renderer(|renderer| {
        (0..2).for_each(|seed| check(renderer, seed, 8, |twins, slab, rng| add_host_instances(twins, slab, rng, 0)));
    });
}

#[test]
fn the_flat_kernel_reads_host_data_too() {
    let Some(mut renderer) = Renderer::new(GpuOptions::new().strategy(Strategy::Flat)) else { return };
    check(&mut renderer, 3, 6, |twins, slab, rng| {
        add_host_meshes(twins, slab, rng, 0);
        add_host_instances(twins, slab, rng, 0);
    });
}

#[test]
fn host_data_may_be_larger_than_a_binding() {
    let Some(renderer) = &mut Renderer::with_small_bindings(GpuOptions::new()) else { return };
    let binding_words = SMALL_BINDING as usize / 4;
    // Small things, all over buffers of five bindings.
    check(renderer, 4, 8, |twins, slab, rng| add_host_meshes(twins, slab, rng, binding_words / 5));
    check(renderer, 4, 5, |twins, slab, rng| add_host_instances(twins, slab, rng, binding_words / 4));
    // The indices of one mesh, and the vertices of one without indices.
    for (format, rings, words_a_corner) in [(Some(IndexFormat::U32), 75, 1), (None, 45, 3)] {
        check(renderer, 5, 2, |twins, slab, rng| {
            let ball = Triangles::ball(rings).map(|position| position * 2.0);
            assert!(ball.indices.len() * words_a_corner > binding_words);
            let mesh = twins.add_mesh(slab.mesh(&ball.into(), format, true));
            twins.add(Thing { transform: DMat4::IDENTITY, ..Thing::new(rng, mesh) });
            add_host_meshes(twins, slab, rng, 0);
        });
    }
    // The transforms of one object.
    check(renderer, 6, 4, |twins, slab, rng| {
        let corners = [(); 3].map(|()| point(rng).as_vec3() + Vec3::X);
        let mesh = twins.add_mesh([(); 2].map(|()| Mesh::new(corners, [0_u16, 1, 2]).unwrap()));
        let instances = Some(slab.instances(InstanceFormat::Columns4x4, 5000, 0.2, Questions::SIZE));
        twins.add(Thing { instances, transform: DMat4::IDENTITY, ..Thing::new(rng, mesh) });
    });
}
