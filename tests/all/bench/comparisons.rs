//! The benchmark's comparisons can fail. No picker here gives wrong answers, so the test makes them.

use raypick::bench::found::{Found, compare_hits, compare_selections};
use raypick::{AllHits, Camera, Depth, Hit, Mesh, Object, Ray, Scene, Select, Viewport, reference};

/// The square [0, 1]² at z = 0, split along x = y, and a copy of it at z = -1.
fn squares() -> Scene {
    let mut scene = Scene::new();
    let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
    let square = scene.add_mesh(Mesh::new(corners, [0_u32, 1, 2, 0, 2, 3]).unwrap());
    for (tag, z) in [(0, 0.0), (1, -1.0)] {
        scene.add_object(Object::new(square).translation([0.0, 0.0, z]).tag(tag)).unwrap();
    }
    scene
}

fn down(x: f64, y: f64) -> Ray {
    Ray::new([x, y, 1.0], [0.0, 0.0, -1.0]).unwrap()
}

/// The hits on the near and on the far square.
fn hits(scene: &Scene, ray: Ray) -> [Option<Hit>; 2] {
    let hits = reference::pick(scene, AllHits::new(ray)).unwrap().value.hits;
    [hits.first().copied(), hits.get(1).copied()]
}

#[test]
fn bench_times_no_contestant_whose_answers_differ() {
    let scene = squares();
    let [near, far] = hits(&scene, down(0.7, 0.2)).map(|hit| hit.map(Found::from));
    assert_eq!(compare_hits(&[near, None], &[near, None]), Ok(()));
    for given in [&[far, None][..], &[None, None], &[near, near], &[near]] {
        assert!(compare_hits(given, &[near, None]).is_err(), "{given:?}");
    }

    let view = glam::DMat4::from_translation(glam::dvec3(0.0, 0.0, -1.0));
    let projection = glam::dcamera::rh::proj::directx::orthographic(-2.0, 2.0, -2.0, 2.0, 0.0, 9.0);
    let camera = Camera::new(view, projection, Depth::ZeroToOne, Viewport::new(40, 40)).unwrap();
    let both = reference::pick(&scene, Select::rect(&camera, [0.0, 0.0], [40.0, 40.0]).unwrap()).unwrap().value;
    let mut one = both.clone();
    one.targets.pop();
    assert_eq!(compare_selections(&both, &both), Ok(()));
    assert!(compare_selections(&one, &both).is_err());
}
