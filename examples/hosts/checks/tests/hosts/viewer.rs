use std::ffi::OsStr;
use std::fmt::Write;
use std::process::Command;

use crate::desktop::Desktop;
use crate::host::{Button, CUBES, Host};
use crate::picture::Kind::{self, Blue, Flag, Floor, Marker, Nothing, Purple, Red, Selected, Teal};
use crate::picture::{Picture, Pixel, distance};
use crate::process::{built, wait_for};

/// Four boxes in a row on a floor. The viewer colours objects in file order, and they are named after the result.
fn row_of_boxes() -> String {
    let floor = (Floor, [-6.5, -0.3, -2.5], [6.5, 0.0, 2.5]);
    let boxes = CUBES
        .into_iter()
        .zip([-4.8, -1.6, 1.6, 4.8])
        .map(|(kind, x)| (kind, [x - 0.5, 0.0, -0.5], [x + 0.5, 1.2, 0.5]));
    let mut obj = String::new();
    for (kind, low, high) in [floor].into_iter().chain(boxes) {
        writeln!(obj, "o {kind:?}").unwrap();
        for corner in 0..8 {
            let [x, y, z]: [f32; 3] = [0, 1, 2].map(|axis| [low, high][corner >> axis & 1][axis]);
            writeln!(obj, "v {x} {y} {z}").unwrap();
        }
        for face in [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]] {
            let [a, b, c, d] = face.map(|corner| corner - 8);
            writeln!(obj, "f {a} {b} {c} {d}").unwrap();
        }
    }
    obj
}

fn open(obj: Option<String>, scale: i32) -> (Desktop, Picture) {
    let file = built("tmp").join(format!("{}.obj", std::thread::current().name().unwrap().replace("::", "-")));
    let arguments = obj.map(|obj| std::fs::write(&file, obj).unwrap()).map(|()| file.as_os_str());
    open_with(arguments.as_slice(), scale)
}

/// The viewer with its wind stopped, and its picture.
pub fn open_with(arguments: &[&OsStr], scale: i32) -> (Desktop, Picture) {
    let mut viewer = Desktop::open("viewer", arguments, scale);
    viewer.reach = 3;
    viewer.field("GPU picker", "");
    pause(&mut viewer);
    let picture = viewer.first_picture();
    (viewer, picture)
}

pub fn pause(viewer: &mut Desktop) {
    viewer.xdotool("key space");
    viewer.field("paused", "");
}

pub fn switch_to(viewer: &mut Desktop, picker: &str) {
    viewer.xdotool("key p");
    viewer.field(picker, "");
}

/// A little more than the box around a kind.
fn around(picture: &Picture, kind: Kind) -> [Pixel; 2] {
    let [low, high] = picture.bounds(kind);
    [low.map(|axis| axis - 8), high.map(|axis| axis + 8)]
}

const ALL: [Kind; 6] = [Floor, Purple, Teal, Blue, Red, Flag];

#[test]
fn picks_as_drawn_after_turning_switching_and_resizing() {
    let (mut viewer, start) = open(Some(row_of_boxes()), 1);
    start.save("start");
    viewer.expect_picks_as_drawn(&start, &ALL);
    let latency: f64 = viewer.field("latency ", "").split(' ').next().unwrap().parse().unwrap();
    assert!(latency > 0.0);

    let turned = viewer.turn(&start);
    turned.save("turned");
    viewer.expect_picks_as_drawn(&turned, &ALL);
    switch_to(&mut viewer, "CPU picker");
    viewer.expect_picks_as_drawn(&turned, &ALL[..5]);
    switch_to(&mut viewer, "GPU picker");

    viewer.hover([4, 4]);
    viewer.resize([700, 660]);
    let resized = viewer.picture_where("the new size", |picture| {
        picture.size == [700, 660] && picture.brightness([699, 659]) == start.brightness([0, 0])
    });
    resized.save("resized");
    viewer.expect_picks_as_drawn(&resized, &ALL);
}

#[test]
fn picks_on_hidpi() {
    let (mut viewer, picture) = open(Some(row_of_boxes()), 2);
    assert_eq!(picture.size, [1920, 1200]);
    viewer.expect_picks_as_drawn(&picture, &[Purple, Red]);
    viewer.expect_click_selects(&picture, Teal, picture.center(Teal));
}

#[test]
fn selects_and_snaps_with_either_picker() {
    let (mut viewer, picture) = open(Some(row_of_boxes()), 1);
    let [purple, blue, red] = [Purple, Blue, Red].map(|kind| around(&picture, kind));
    for next_picker in ["CPU picker", "GPU picker"] {
        viewer.expect_click_selects(&picture, Purple, picture.center(Purple));

        viewer.drag(Button::Left, &[red[1], [blue[0][0], blue[0][1].min(red[0][1])]]);
        viewer.expect_selected("Blue, Red");

        // An upside-down arch, whose legs take the first and third boxes and leave the one between them.
        let legs = [purple, blue]
            .map(|[[left, _], [right, bottom]]| [[left, 20], [left, bottom], [right, bottom], [right, 20]]);
        viewer.xdotool("keydown shift");
        viewer.drag(Button::Left, &[&[[purple[0][0], 10]], legs.as_flattened(), &[[blue[1][0], 10]]].concat());
        viewer.xdotool("keyup shift");
        viewer.expect_selected("Purple, Blue");

        // The highest pixel of a box is one of its corners.
        let corner = picture.pixels_of(Red).find(|&[x, y]| picture.is_amid(Red, [x, y + 3], 1)).unwrap();
        viewer.hover([corner[0] + 5, corner[1] + 6]);
        let marked = viewer.picture_where("a marker on the corner", |picture| {
            let ring: Vec<_> = picture.pixels_of(Marker).collect();
            ring.len() > 20 && ring.iter().all(|&pixel| (3..=10).contains(&distance(pixel, corner)))
        });
        marked.save("snapped");
        switch_to(&mut viewer, next_picker);
    }
}

#[test]
fn a_region_takes_what_its_mode_says() {
    let (mut viewer, picture) = open(Some(row_of_boxes()), 1);
    // A small square in the middle of the red box. The floor lies behind it, unseen.
    let [x, y] = picture.center(Red);
    for (mode, names) in [("Touching", "Floor, Red"), ("Visible", "Red"), ("Inside", "nothing")] {
        viewer.xdotool("key m");
        viewer.field("mode ", mode);
        // With Shift, a press on the selection outlines too, and moves nothing.
        viewer.xdotool("keydown shift");
        viewer.drag(Button::Left, &[[x - 8, y - 8], [x + 8, y - 8], [x + 8, y + 8], [x - 8, y + 8]]);
        viewer.xdotool("keyup shift");
        viewer.expect_selected(names);
    }
}

#[test]
fn drags_an_object_into_a_corner() {
    let (mut viewer, picture) = open(Some(row_of_boxes()), 1);
    let grip = viewer.expect_click_selects(&picture, Blue, picture.center(Blue));
    let corner = [picture.size[0] - 5, picture.size[1] - 5];
    viewer.drag(Button::Left, &[grip, [grip[0] + 30, grip[1] + 30], corner]);

    // The point that was gripped stays under the pointer.
    viewer.expect_at(grip, Floor);
    viewer.picture_where("the box in the corner", |moved| moved.is_amid(Selected, corner, 2)).save("moved");
    viewer.expect_at(corner, Blue);
    switch_to(&mut viewer, "CPU picker");
    viewer.expect_at(grip, Floor);
    viewer.expect_at(corner, Blue);
}

#[test]
fn picks_the_flag_where_the_compute_pass_left_it() {
    let (mut viewer, first) = open(Some(row_of_boxes()), 1);
    let uncovered = |before: &Picture, after: &Picture| {
        let is_bare = |pixel| [Floor, Nothing].into_iter().find(|&kind| after.is_amid(kind, pixel, 5));
        let mut covered = before.pixels_of(Flag).filter(|&pixel| before.is_amid(Flag, pixel, 2));
        covered.find_map(|pixel| Some((pixel, is_bare(pixel)?)))
    };
    viewer.expect_picks_as_drawn(&first, &[Flag]);
    let ((left, behind), (reached, _)) = wait_for(|| {
        viewer.hover([4, 4]);
        viewer.xdotool("key space");
        viewer.hover([8, 8]);
        pause(&mut viewer);
        let later = viewer.picture_where("the flag stopped", |_| true);
        uncovered(&first, &later).zip(uncovered(&later, &first)).ok_or("the flag has not moved".into())
    });
    viewer.expect_at(reached, Flag);
    viewer.expect_at(left, behind);
}

#[test]
fn picks_in_the_built_in_scene() {
    let (mut viewer, picture) = open(None, 1);
    picture.save("start");
    let middle = picture.size.map(|length| length / 2);
    assert_eq!(viewer.hover(viewer.probe(&picture, Blue, middle)), "Globe");
    assert_eq!(viewer.hover(viewer.probe(&picture, Red, middle)), "Knot");
    viewer.expect_at([3, 3], Nothing);

    // Among a thousand instances of one mesh, the one that turns orange must be the one that was clicked.
    let tree = viewer.probe(&picture, Kind::Green, picture.size);
    let name = viewer.hover(tree);
    assert!(name.starts_with("Tree"), "{tree:?} shows a tree, but picks {name}");
    viewer.click();
    viewer.expect_selected(&name);
    viewer.hover([3, 3]);
    viewer.picture_where("an orange tree", |picture| picture.kind(tree) == Some(Selected));
}

#[test]
fn names_a_file_that_it_cannot_read() {
    let output = Command::new(built("debug/viewer")).arg("no-such-file.glb").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).starts_with("viewer: no-such-file.glb"));
}
