//! The benchmark's comparisons can fail. No picker here gives wrong answers, so the test makes them.

use raypick::bench::found::{Found, compare_hits, compare_selections};
use raypick::bench::scenes::BuiltIn;
use raypick::bench::shots;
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
    assert_eq!(compare_hits(&[near, None], &[near, None], 0.0), Ok(()));
    for given in [&[far, None][..], &[None, None], &[near, near], &[near]] {
        assert!(compare_hits(given, &[near, None], 0.0).is_err(), "{given:?}");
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

#[test]
fn bench_allows_a_near_hit_the_rounding_of_a_far_origin() {
    let workload = BuiltIn::Triangle.generate().unwrap();
    let slack_at = |x| {
        let mut shot = shots::random(&workload.camera).next().unwrap().unwrap();
        shot.origin = glam::vec3a(x, 0.0, 0.0);
        shots::slack(&workload, &[shot])
    };
    let at = |distance| [Some(Found { object: 473, primitive: 158, distance })];
    assert_eq!(compare_hits(&at(0.003147), &at(0.003121), slack_at(-40.0)), Ok(()));
    assert!(compare_hits(&at(0.003147), &at(0.003121), slack_at(1.0)).is_err());
    assert!(compare_hits(&at(0.004), &at(0.003121), slack_at(-40.0)).is_err());
}
