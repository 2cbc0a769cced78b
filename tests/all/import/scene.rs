use glam::DVec3;
use raypick::import::Model;
use raypick::{CpuPicker, Nearest, Ray};

use super::read;

#[test]
fn a_hit_names_the_object_and_the_triangle_of_the_file() {
    let square = |x: f64| format!("v {x} 0 0\nv {} 0 0\nv {0} 1 0\nv {x} 1 0\n", x + 0.1);
    let faces = "l -4 -3\np -1\nf -4 -4 -3\nf -4 -3 -2 -1\n";
    let model = read("site.obj", format!("o first\n{}{faces}o second\n{}{faces}", square(1e7), square(1e7 + 0.2)));
    let scene = model.to_scene().unwrap();
    assert_eq!(scene.objects().map(|object| object.tag()).collect::<Vec<_>>(), [0, 0, 0, 1, 1, 1]);

    let pick = |x: f64| {
        let ray = Ray::new([x, 0.9, 5.0], [0.0, 0.0, -1.0]).unwrap();
        CpuPicker::new().pick(&scene, Nearest::new(ray)).unwrap().value.map(|hit| (hit.tag, hit.primitive.index()))
    };
    assert_eq!([0.05, 0.15, 0.25, 0.299].map(|x| pick(1e7 + x)), [Some((0, 2)), None, Some((1, 2)), Some((1, 1))]);
}

#[test]
fn the_built_in_scene_is_hit_at_its_centre_from_every_side() {
    let model = Model::demo();
    let (scene, mut picker, mut rng) = (model.to_scene().unwrap(), CpuPicker::new(), fastrand::Rng::with_seed(1));
    let [min, max] = model.bounds().unwrap().map(DVec3::from);
    for _ in 0..100 {
        let direction = (DVec3::new(rng.f64(), rng.f64(), rng.f64()) - 0.5).normalize();
        let ray = Ray::new(min.midpoint(max) - 200.0 * direction, direction).unwrap();
        assert!(picker.pick(&scene, Nearest::new(ray)).unwrap().value.is_some_and(|hit| hit.front_face));
    }
}

#[test]
fn a_model_edited_into_nonsense_is_an_error_and_no_panic() {
    let sound = read("one.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    let (mut no_mesh, mut no_vertex) = (sound.clone(), sound);
    no_mesh.objects[0].mesh = 1;
    no_vertex.meshes[0].triangles[0] = [3; 3];
    for model in [no_mesh, no_vertex] {
        assert!(model.to_scene().is_err());
        assert_eq!((model.summary().area, model.bounds()), (0.0, None));
    }
}
