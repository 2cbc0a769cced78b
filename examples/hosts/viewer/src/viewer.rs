//! Input and the frame. All cursors are logical pixels.

use glam::DVec2;
use raypick::import::Model;
use raypick::{Camera, Depth, SelectMode, Viewport};
use stage::{Orbit, Overlay};
use winit::event::{KeyEvent, MouseButton, MouseScrollDelta, WindowEvent};
use winit::event_loop::ActiveEventLoop;
use winit::keyboard::{Key, NamedKey};

use crate::Result;
use crate::garden::{self, Sway};
use crate::picking::Picking;
use crate::screen::Screen;
use crate::title;
use crate::tool::Tool;
use crate::world::World;

pub struct Viewer {
    screen: Screen,
    world: World,
    sway: Option<Sway>,
    picking: Picking,
    orbit: Orbit,
    cursor: Option<DVec2>,
    tool: Tool,
    mode: SelectMode,
    is_orbiting: bool,
    is_shifted: bool,
}

impl Viewer {
    pub fn open(event_loop: &ActiveEventLoop, model: &Model, has_garden: bool) -> Result<Self> {
        let screen = pollster::block_on(Screen::open(event_loop))?;
        let mut picking = Picking::new(&screen.device, &screen.queue)?;
        let mut world = World::new(&screen, model, &mut picking.gpu)?;
        let sway = has_garden.then(|| garden::plant(&screen, &mut world, &mut picking.gpu)).transpose()?;
        let mut orbit = Orbit::around(world.bounds);
        // The garden is flat, and fills little of the ball round it.
        orbit.zoom(if has_garden { 3.0 } else { 0.0 });
        Ok(Self {
            orbit,
            screen,
            world,
            sway,
            picking,
            cursor: None,
            tool: Tool::default(),
            mode: SelectMode::Inside,
            is_orbiting: false,
            is_shifted: false,
        })
    }

    pub fn handle(&mut self, event: WindowEvent) -> Result {
        match event {
            WindowEvent::RedrawRequested => return self.frame(),
            WindowEvent::Resized(_) => self.screen.fit_window(),
            WindowEvent::CursorMoved { position, .. } => {
                self.move_cursor(DVec2::new(position.x, position.y) / self.screen.window.scale_factor())?;
            }
            WindowEvent::CursorLeft { .. } => self.cursor = None,
            WindowEvent::MouseInput { button, state, .. } => self.set_button(button, state.is_pressed())?,
            WindowEvent::MouseWheel { delta, .. } if self.tool.held_gesture().is_none() => {
                self.orbit.zoom(match delta {
                    MouseScrollDelta::LineDelta(_, lines) => f64::from(lines),
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y / 40.0,
                })
            }
            WindowEvent::ModifiersChanged(modifiers) => self.is_shifted = modifiers.state().shift_key(),
            WindowEvent::KeyboardInput { event: KeyEvent { logical_key, state, repeat: false, .. }, .. }
                if state.is_pressed() =>
            {
                self.press_key(logical_key.as_ref());
            }
            _ => {}
        }
        self.screen.window.request_redraw();
        Ok(())
    }

    fn move_cursor(&mut self, cursor: DVec2) -> Result {
        let previous = self.cursor.replace(cursor).unwrap_or(cursor);
        if self.is_orbiting && self.tool.held_gesture().is_none() {
            self.orbit.turn(cursor - previous);
        }
        self.tool.move_to(&self.camera()?, cursor)
    }

    fn set_button(&mut self, button: MouseButton, is_pressed: bool) -> Result {
        if button == MouseButton::Right {
            self.is_orbiting = is_pressed;
        } else if button == MouseButton::Left {
            self.tool.release();
            if is_pressed && let Some(cursor) = self.cursor {
                self.tool.press(self.camera()?, cursor, self.is_shifted, &self.world, &mut self.picking)?;
            }
        }
        Ok(())
    }

    fn press_key(&mut self, key: Key<&str>) {
        match key {
            Key::Character("p" | "P") => self.picking.switch(),
            Key::Character("r" | "R") => self.tool.toggle(Tool::Ruler(Default::default())),
            Key::Character("b" | "B") => self.tool.toggle(Tool::Brush(Default::default())),
            Key::Character("m" | "M") => {
                self.mode = match self.mode {
                    SelectMode::Inside => SelectMode::Touching,
                    SelectMode::Touching => SelectMode::Visible,
                    _ => SelectMode::Inside,
                };
            }
            Key::Named(NamedKey::Space) => self.world.wind.is_blowing ^= true,
            _ => {}
        }
    }

    /// The picker's camera, from the same matrices that the renderer draws with.
    fn camera(&self) -> raypick::Result<Camera> {
        let size = self.screen.size();
        let viewport = Viewport::new(size.x, size.y).scale_factor(self.screen.window.scale_factor());
        Camera::new(self.orbit.view_from_world(), self.orbit.clip_from_view(size), Depth::Reversed, viewport)
    }

    /// One encoder carries the flag's compute pass, the picks and the picture.
    fn frame(&mut self) -> Result {
        let Some(frame) = self.screen.next_frame()? else { return Ok(()) };
        let camera = self.camera()?;
        let mut encoder = self.screen.device.create_command_encoder(&Default::default());
        if let Some(seconds) = self.world.wind.advance(&self.screen.queue) {
            self.world.flag.wave(&mut encoder, &mut self.world.scene)?;
            self.sway.iter().for_each(|sway| sway.set_time(&mut self.world.scene, seconds));
        }

        match self.cursor {
            Some(cursor) => self.picking.point_at(&camera, cursor, self.tool.snap(&camera, cursor)?)?,
            None => self.picking.leave(),
        }
        self.picking.gpu.poll();
        self.tool.advance(self.mode, &mut self.world, &mut self.picking)?;
        self.picking.update(&self.world.scene, &mut encoder)?;
        // Asked before the answers are read: one that arrives in between then still gets its frame.
        let is_busy = self.picking.is_busy(&self.world.scene);

        let (hovered, snapped) = (self.picking.hover.latest(), self.picking.snap.latest());
        self.world.highlight(hovered.as_ref().and_then(|answer| answer.value).map(|hit| hit.tag));
        let mut overlay = Overlay::new(self.screen.window.scale_factor());
        self.tool.draw(&mut overlay, &camera, snapped.and_then(|answer| answer.value));
        self.world.renderer.draw(&mut encoder, &frame.texture, &self.orbit, &overlay);
        self.screen.queue.submit([encoder.finish()]);
        self.screen.queue.present(frame);

        let title = title::compose(&self.screen, &self.world, &self.picking, &self.tool, self.mode, hovered.as_deref());
        self.screen.window.set_title(&title);
        if is_busy || self.world.wind.is_blowing || self.tool.is_busy() {
            self.screen.window.request_redraw();
        }
        Ok(())
    }
}
