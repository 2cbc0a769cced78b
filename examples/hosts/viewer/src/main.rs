//! `viewer [FILE | --garden]`: shows a glTF, OBJ, STL or PLY file, or a built-in scene, and picks from it.

mod brush;
mod flag;
mod garden;
mod gesture;
mod picking;
mod ruler;
mod screen;
mod title;
mod tool;
mod viewer;
mod wind;
mod world;

use std::process::ExitCode;

use raypick::import::Model;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::WindowId;

use crate::viewer::Viewer;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const HELP: &str = "\
usage: viewer [FILE | --garden]

  --garden              a scene with ferns in the wind, labels and a point cloud

  right drag, wheel     orbit, zoom
  click                 select
  drag                  select with a box; with Shift, with a lasso
  drag the selection    move it along the ground
  M                     what a box or lasso takes: inside, touching or visible
  R                     the ruler: click two places
  B                     the brush: drag to raise the model
  P                     switch between the GPU and CPU pickers
  Space                 stop or start the wind";

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("viewer: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let has_garden = arguments == ["--garden"];
    let model = match arguments.as_slice() {
        [] => Model::demo(),
        _ if has_garden => garden::solids()?,
        [flag] if flag == "--help" || flag == "-h" => {
            println!("{HELP}");
            return Ok(());
        }
        [file] => Model::load(file)?,
        _ => return Err("usage: viewer [FILE | --garden]".into()),
    };
    println!("{HELP}");
    let mut app = App { model, has_garden, viewer: None, outcome: Ok(()) };
    EventLoop::new()?.run_app(&mut app)?;
    app.outcome
}

struct App {
    model: Model,
    has_garden: bool,
    viewer: Option<Viewer>,
    outcome: Result,
}

impl App {
    fn fail(&mut self, event_loop: &ActiveEventLoop, error: Box<dyn std::error::Error>) {
        self.outcome = Err(error);
        event_loop.exit();
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match Viewer::open(event_loop, &self.model, self.has_garden) {
            Ok(viewer) => self.viewer = Some(viewer),
            Err(error) => self.fail(event_loop, error),
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if event == WindowEvent::CloseRequested {
            event_loop.exit();
        } else if let Some(Err(error)) = self.viewer.as_mut().map(|viewer| viewer.handle(event)) {
            self.fail(event_loop, error);
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface must go before the connection to the display does.
        self.viewer = None;
    }
}
