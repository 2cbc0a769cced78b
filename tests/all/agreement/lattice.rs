//! Boxes on a lattice, seen along it: faces coincide, rays run through corners and along edges, and nearly all is a tie.

use fastrand::Rng;
use glam::DVec3;
use raypick::{
    AllHits, AnyHitBatch, Closest, Filter, Hit, Nearest, NearestBatch, Object, Plane, Query, Ray, Scene, Select,
    SelectMode, Snap, Topology, reference,
};

use crate::support::compare::{assert_hit, assert_near, assert_same_hit, objects_of};
use crate::support::shapes::{Triangles, add, placed, unindexed};
use crate::support::views::orthographic;
use crate::support::{pickers, pickers_and_reference};

fn node(rng: &mut Rng, reach: i32) -> DVec3 {
    DVec3::from_array([(); 3].map(|()| rng.i32(-reach..=reach).into()))
}

/// About z = -10. Some boxes are mirrored, and some are one-sided.
fn boxes(rng: &mut Rng) -> Scene {
    let mut scene = Scene::new();
    let cube = scene.add_mesh(Triangles::cube().mesh());
    for _ in 0..30 {
        let scale = [(); 3].map(|()| [1.0, 1.0, 2.0, -1.0][rng.usize(0..4)]);
        let place = placed(scale, (node(rng, 4) - DVec3::Z * 10.0).into());
        scene.add_object(Object::new(cube).transform(place).cull_back_faces(rng.u32(0..4) == 0)).unwrap();
    }
    scene
}

fn filters() -> [Filter; 2] {
    [Filter::new(), Filter::new().section(Plane::new([0.0, 0.0, -1.0, -9.0]).unwrap())]
}

/// `hits` lists what an answer holds.
fn check<Q: Query>(scene: &Scene, queries: &[Q], hits: impl Fn(Q::Output) -> Vec<Option<Hit>>) {
    let expected: Vec<_> =
        queries.iter().map(|query| hits(reference::pick(scene, query.clone()).unwrap().value)).collect();
    assert!(expected.iter().flatten().flatten().count() > 20);
    for mut picker in pickers() {
        for (i, found) in picker.pick_each(scene, queries).into_iter().map(&hits).enumerate() {
            let context = format!("{picker}, {:.600}", format!("{:?}", queries[i]));
            assert_eq!(found.len(), expected[i].len(), "{context}");
            found
                .into_iter()
                .zip(&expected[i])
                .for_each(|(found, &expected)| assert_same_hit(&context, found, expected, 1e-9));
        }
    }
}

#[test]
fn rays_along_a_lattice_agree() {
    let rng = &mut Rng::with_seed(1);
    for filter in filters() {
        let scene = boxes(rng);
        let ray = |_| Ray::new(node(rng, 10) / 2.0 - DVec3::Z * 10.0, node(rng, 2)).ok();
        let rays: Vec<Ray> = (0..300).filter_map(ray).collect();
        let nearest: Vec<_> = rays.iter().map(|&ray| Nearest::new(ray).filter(filter.clone())).collect();
        let all: Vec<_> = rays.iter().map(|&ray| AllHits::new(ray).filter(filter.clone())).collect();
        check(&scene, &nearest, |hit| vec![hit]);
        check(&scene, &all, |found| found.hits.into_iter().map(Some).collect());
        check(&scene, &[NearestBatch::new(&rays[..]).filter(filter.clone())], |hits| hits.iter().collect());

        let any = AnyHitBatch::new(rays).filter(filter);
        let expected = reference::pick(&scene, any.clone()).unwrap().value;
        pickers().iter_mut().for_each(|picker| assert_eq!(picker.pick(&scene, any.clone()), expected, "{picker}"));
    }
}

#[test]
fn what_a_section_ends_on_the_border_of_a_rectangle_lies_inside() {
    let mut scene = Scene::new();
    let line = add(&mut scene, unindexed(Topology::Lines, &[[-3.0, 0.0, -5.0], [0.0, 1.0, -11.0]]), |line| line);
    let [_, cut] = filters();
    // The cut is at x = -1, which is pixel 90.
    for (left, expected) in [(90.0, vec![line]), (90.000_001, vec![])] {
        let query = Select::rect(&orthographic(), [left, 75.0], [115.0, 130.0]).unwrap().mode(SelectMode::Inside);
        for mut picker in pickers_and_reference() {
            assert_eq!(objects_of(&picker.pick(&scene, query.clone().filter(cut.clone()))), expected, "{picker}");
        }
    }
}

#[test]
fn a_closest_point_may_lie_on_a_diagonal_of_what_a_section_leaves() {
    let (mut scene, corners) = (Scene::new(), [[1.0, -3.0, -13.0], [0.0, 0.0, -11.0], [-1.0, 1.0, -9.0]]);
    let triangle = add(&mut scene, unindexed(Topology::Triangles, &corners), |triangle| triangle);
    let cut = Filter::new().section(Plane::through([0.0, -1.0, -10.0], [1.0, 0.0, -1.0]).unwrap());
    let query = Closest::new([3.0, -1.5, -10.5]).unwrap().filter(cut);
    for mut picker in pickers_and_reference() {
        let hit = picker.pick(&scene, query.clone());
        assert_near(&picker, assert_hit(&picker, hit, triangle, 8.45_f64.sqrt()).position, [0.4, -1.5, -11.8]);
    }
}

#[test]
fn snaps_along_a_lattice_agree() {
    let rng = &mut Rng::with_seed(2);
    for filter in filters() {
        let scene = boxes(rng);
        let snap = |_| {
            let cursor = [(); 2].map(|()| 40.0 + 120.0 * rng.f64());
            Snap::new(&orthographic(), cursor, 4).unwrap().filter(filter.clone())
        };
        check(&scene, &(0..100).map(snap).collect::<Vec<_>>(), |hit| vec![hit]);
    }
}
