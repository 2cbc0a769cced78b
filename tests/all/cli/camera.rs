//! The camera flags, and a file's own cameras.

use serde_json::{Value, json};

use super::{Desk, assert_near, names};

fn hit(desk: &Desk, arguments: &str) -> Value {
    desk.answer(&format!("pick {arguments} --backend cpu"))["hit"].take()
}

#[test]
fn the_field_of_view_is_vertical_and_rays_start_on_the_near_plane() {
    let desk = Desk::new();
    let camera = "squares.obj --size 800x400 --eye 0,0,4 --target 0,0,0 --fov 90";
    assert_near(&hit(&desk, &format!("{camera} --pixel 525,175"))["position"], [2.5, 0.5, 0.0]);
    assert_near(&hit(&desk, &format!("{camera} --pixel 375,325 --up -1,0,0"))["position"], [2.5, -0.5, 0.0]);
    assert_near(&hit(&desk, camera)["distance"], [4.0]);
    assert_near(&hit(&desk, &format!("{camera} --near 1"))["distance"], [3.0]);
}

#[test]
fn near_and_far_bound_both_kinds_of_view() {
    let desk = Desk::new();
    for lens in ["--fov 60", "--ortho 2"] {
        let name =
            |planes| hit(&desk, &format!("squares.obj --eye 0,0,4 --target 0,0,0 {lens} {planes}"))["name"].take();
        let found = ["--far 3.999", "--far 4.001", "--near 4.001", "--near 4.001 --far 5"].map(name);
        assert_eq!(Value::from(found), json!([null, "Front", "Back", null]));
    }
    let from_afar = hit(&desk, "squares.obj --eye 0,0,1e9 --target 0,0,0 --ortho 2");
    let from_within = hit(&desk, "squares.obj --eye 0,0,-1 --target 0,0,-2 --ortho 2 --near -3");
    assert_eq!([&from_afar["name"], &from_within["name"]], ["Front", "Front"]);
}

#[test]
fn the_default_camera_frames_the_whole_model_at_any_scale_and_place() {
    for (size, offset) in [(1e-6, 0.0), (1.0, 1e7), (1e9, -1e9)] {
        let [low, high] = [offset, offset + size];
        let rod = format!("o Rod\nv {low} {low} {low}\nv {high} {low} {high}\nv {low} {high} {low}\nf 1 2 3\n");
        let desk = Desk::new().with("rod.obj", rod);
        for flags in ["--rect 0,0,1280,720", "--rect 0,0,1280,720 --up 0,0,1", "--rect 0,0,100,900 --size 100x900"] {
            let answer = desk.answer(&format!("select rod.obj --backend cpu --mode inside {flags}"));
            assert_eq!(names(&answer["objects"]), ["Rod"]);
        }
    }
    assert_eq!(hit(&Desk::new().with("dot.obj", "v 1 2 3\np 1\n"), "dot.obj --radius 1")["kind"], "point");
}

#[test]
fn a_view_from_straight_above_needs_no_up() {
    let desk = Desk::new().with("floor.obj", "v -9 0 9\nv 9 0 9\nv 0 0 -9\nf 1 2 3\n");
    let found = hit(&desk, "floor.obj --eye 0,5,0 --target 0,0,0 --ortho 10 --size 100x100 --pixel 60,30");
    assert_near(&found["position"], [1.0, 0.0, -2.0]);
    desk.run("pick floor.obj --eye 0,5,0 --target 0,0,0 --up 0,1,0").refused(2, "--up");
}

#[test]
fn a_pixel_outside_the_view_is_a_miss_with_a_notice() {
    let run = Desk::new().run("pick squares.obj --backend cpu --eye 0,0,1 --target 0,0,0 --ortho 0.1 --pixel -1,5");
    assert_eq!(run.says("outside the view").answered(), "pixel -1,5: miss\n");
}

#[test]
fn a_file_s_cameras_go_by_name_or_index() {
    let wall: [f32; 9] = [-9.0, -9.0, 0.0, 9.0, -9.0, 0.0, 0.0, 9.0, 0.0];
    let gltf = json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0, 1, 2]}],
        "nodes": [{"mesh": 0}, {"camera": 0, "translation": [1, 0, 2]}, {"camera": 1, "translation": [0, 1, 7]}],
        "cameras": [
            {"name": "Wide", "type": "perspective", "perspective": {"yfov": 90f64.to_radians(), "znear": 0.5}},
            {"type": "orthographic", "orthographic": {"xmag": 4, "ymag": 4, "znear": 0, "zfar": 10}},
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": "wall.bin", "byteLength": 36}],
    });
    let desk = Desk::new().with("wall.gltf", gltf.to_string()).with("wall.bin", wall.map(f32::to_le_bytes).concat());
    let position = |camera| hit(&desk, &format!("wall.gltf --size 100x100 --pixel 75,25 {camera}"))["position"].take();
    assert_near(&position("--camera Wide"), [2.0, 1.0, 0.0]);
    assert_near(&position("--camera 1"), [2.0, 3.0, 0.0]);
    desk.run("pick wall.gltf --camera Narrow").refused(1, "0 \"Wide\", 1");
}
