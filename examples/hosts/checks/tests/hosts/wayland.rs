//! The viewer as a Wayland client. Weston shows it full screen in an X window, and passes the pointer on. It shows no
//! title, so the picture alone tells what was picked.

use std::process::{Command, Stdio};

use crate::desktop::Desktop;
use crate::host::{CUBES, Host};
use crate::picture::Kind::Selected;
use crate::process::{Process, built, wait_for};

#[test]
fn selects_under_wayland() {
    let socket = format!("wayland-{}", std::process::id());
    let options =
        ["--backend=x11-backend.so", "--shell=kiosk-shell.so", "--use-pixman", "--no-config", "--idle-time=0"];
    let mut weston = Command::new("weston");
    weston.args(options).args(["--width=960", "--height=600", "--socket", &socket]).stderr(Stdio::null());
    let mut desktop = Desktop::run(&mut weston, 1);
    wait_for(|| built("tmp").join(&socket).exists().then_some(()).ok_or("Weston's socket".into()));

    let mut viewer = Process::start(
        Command::new(built("debug/viewer"))
            .arg("--garden")
            .env("WAYLAND_DISPLAY", &socket)
            .env("XDG_RUNTIME_DIR", built("tmp"))
            .env_remove("DISPLAY")
            .stdout(Stdio::null()),
    );
    wait_for(|| {
        viewer.assert_running();
        desktop.picture().pixels_of(CUBES[0]).nth(99).ok_or("the scene".into())
    });
    desktop.move_to([4, 4]);
    desktop.xdotool("key space");
    let start = desktop.first_picture();
    for kind in CUBES {
        let pixel = desktop.probe(&start, kind, start.center(kind));
        desktop.move_to(pixel);
        desktop.click();
        // Weston draws the pointer into the picture.
        desktop.move_to([4, 4]);
        desktop.picture_where("the selection", |picture| picture.kind(pixel) == Some(Selected)).save("selected");
    }
}
