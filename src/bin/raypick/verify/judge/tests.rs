//! No picker here gives wrong answers, so the tests make them.

use raypick::{AllHits, Hit, Mesh, Object, Ray, Scene, reference};

use super::{Judge, Verdict};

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
fn verify_finds_each_kind_of_wrong_answer() {
    let scene = squares();
    let judge = Judge::new(&scene, 2.0);
    let (ray, [right, behind]) = (down(0.7, 0.2), hits(&scene, down(0.7, 0.2)));
    let altered = |alter: fn(&mut Hit)| {
        let mut hit = right.unwrap();
        alter(&mut hit);
        Some(hit)
    };
    assert_eq!(judge.nearest(ray, right, right), Ok(Verdict::Same));
    let mut other_triangle = right.unwrap();
    other_triangle.primitive = hits(&scene, down(0.2, 0.7))[0].unwrap().primitive;
    let wrong = [
        None,
        behind,
        Some(other_triangle),
        altered(|hit| hit.distance += 1e-4),
        altered(|hit| hit.position[0] += 1e-4),
        altered(|hit| hit.front_face = false),
        altered(|hit| hit.normal[2] *= -1.0),
    ];
    for given in wrong {
        assert_eq!(judge.nearest(ray, given, right), Ok(Verdict::Different), "{given:?}");
    }
    assert_eq!(judge.nearest(down(1.1, 0.2), right, None), Ok(Verdict::Different));
    assert_eq!(judge.any_hit(ray, false, true), Ok(Verdict::Different));
    assert_eq!(judge.any_hit(down(1.1, 0.2), true, false), Ok(Verdict::Different));
}

#[test]
fn verify_excuses_a_graze_but_not_a_leak() {
    let scene = squares();
    let judge = Judge::new(&scene, 2.0);
    let (on_diagonal, [expected, behind]) = (down(0.5, 0.5), hits(&scene, down(0.5, 0.5)));
    let [neighbor, _] = hits(&scene, down(0.5 - 1e-9, 0.5));
    assert_eq!(judge.nearest(on_diagonal, neighbor, expected), Ok(Verdict::TieOrGraze));
    assert_eq!(judge.nearest(on_diagonal, behind, expected), Ok(Verdict::Different));
    assert_eq!(judge.nearest(on_diagonal, None, expected), Ok(Verdict::Different));
    assert_eq!(judge.any_hit(on_diagonal, false, true), Ok(Verdict::Different));

    let on_border = down(1.0 - 1e-9, 0.5);
    assert_eq!(judge.nearest(on_border, None, hits(&scene, on_border)[0]), Ok(Verdict::TieOrGraze));
}
