//! A program's window, alone on an X server of its own.

use std::ffi::OsStr;
use std::process::{Command, Stdio};

use x11rb::connection::Connection;
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt, ImageFormat, MapState, Window};
use x11rb::rust_connection::RustConnection;

use crate::host::{Button, Host};
use crate::picture::{Picture, Pixel};
use crate::process::{Process, built, wait_for};

pub struct Desktop {
    pub reach: i32,
    scale: i32,
    window: Window,
    display: String,
    // Dropped in this order: the server goes last.
    connection: RustConnection,
    program: Process,
    _server: Process,
}

impl Desktop {
    pub fn open(program: &str, arguments: &[&OsStr], scale: i32) -> Self {
        Self::run(Command::new(built("debug").join(program)).args(arguments), scale)
    }

    pub fn run(command: &mut Command, scale: i32) -> Self {
        let options = ["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "2000x1280x24"];
        let (server, number) = Process::start_and_read(Command::new("Xvfb").args(options), "");
        let display = format!(":{number}");
        let (connection, _) = RustConnection::connect(Some(&display)).unwrap();
        let root = connection.setup().roots[0].root;
        // Out of the window's way, so that its first picture has no highlight.
        connection.warp_pointer(x11rb::NONE, root, 0, 0, 0, 0, 1999, 1279).unwrap().check().unwrap();

        let mut program = Process::start(
            command
                .env("DISPLAY", &display)
                .env("WINIT_X11_SCALE_FACTOR", scale.to_string())
                .env("XDG_RUNTIME_DIR", built("tmp"))
                .env_remove("WAYLAND_DISPLAY")
                .stdout(Stdio::null()),
        );
        let window = wait_for(|| {
            program.assert_running();
            let is_shown = |&window: &Window| {
                let attributes = connection.get_window_attributes(window).unwrap().reply();
                attributes.is_ok_and(|attributes| attributes.map_state == MapState::VIEWABLE)
            };
            let windows = connection.query_tree(root).unwrap().reply().unwrap().children;
            windows.into_iter().find(is_shown).ok_or("a window".into())
        });
        let desktop = Self { reach: 0, scale, window, display, connection, program, _server: server };
        desktop.xdotool(&format!("windowfocus {window}"));
        desktop
    }

    pub fn resize(&self, [width, height]: Pixel) {
        self.xdotool(&format!("windowsize {} {width} {height}", self.window));
    }

    pub fn xdotool(&self, words: &str) {
        let status = Command::new("xdotool").args(words.split(' ')).env("DISPLAY", &self.display).status().unwrap();
        assert!(status.success(), "xdotool {words}");
    }
}

impl Host for Desktop {
    fn scale(&self) -> i32 {
        self.scale
    }

    fn reach(&self) -> i32 {
        self.reach
    }

    fn picture(&mut self) -> Picture {
        self.program.assert_running();
        let size = self.connection.get_geometry(self.window).unwrap().reply().unwrap();
        let image = self.connection.get_image(ImageFormat::Z_PIXMAP, self.window, 0, 0, size.width, size.height, !0);
        let bytes = image.unwrap().reply().unwrap().data;
        Picture::new(size.width.into(), bytes.chunks(4).map(|bgr| [bgr[2], bgr[1], bgr[0]]).collect())
    }

    fn status(&mut self) -> String {
        self.program.assert_running();
        let title = self.connection.get_property(false, self.window, AtomEnum::WM_NAME, AtomEnum::ANY, 0, 1024);
        String::from_utf8_lossy(&title.unwrap().reply().unwrap().value).into()
    }

    fn move_to(&mut self, [x, y]: Pixel) {
        self.xdotool(&format!("mousemove --window {} {x} {y}", self.window));
    }

    fn set_button(&mut self, button: Button, is_down: bool) {
        let number = match button {
            Button::Left => 1,
            Button::Turning => 3,
        };
        self.xdotool(&format!("mouse{} {number}", if is_down { "down" } else { "up" }));
    }

    fn click(&mut self) {
        self.xdotool("mousedown 1 mouseup 1");
    }
}
