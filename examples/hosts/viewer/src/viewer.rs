//! Input and the frame. All cursors are logical pixels.

use std::collections::VecDeque;

use glam::DVec2;
use raypick::import::Model;
use raypick::{Camera, Depth, SelectMode, SnapKind, Viewport};
use stage::{Orbit, Overlay};
use winit::event::{KeyEvent, MouseButton, MouseScrollDelta, WindowEvent};
use winit::event_loop::ActiveEventLoop;
use winit::keyboard::{Key, NamedKey};

use crate::Result;
use crate::gesture::Gesture;
use crate::picking::Picking;
use crate::screen::Screen;
use crate::title;
use crate::world::World;

pub struct Viewer {
    screen: Screen,
    world: World,
    picking: Picking,
    orbit: Orbit,
    cursor: Option<DVec2>,
    /// Oldest first. Each acts on the selection that the one before it left.
    gestures: VecDeque<Gesture>,
    mode: SelectMode,
    is_orbiting: bool,
    is_shifted: bool,
}

impl Viewer {
    pub fn open(event_loop: &ActiveEventLoop, model: &Model) -> Result<Self> {
        let screen = pollster::block_on(Screen::open(event_loop))?;
        let mut picking = Picking::new(&screen.device, &screen.queue)?;
        let world = World::new(&screen, model, &mut picking.gpu)?;
        Ok(Self {
            orbit: Orbit::around(world.bounds),
            screen,
            world,
            picking,
            cursor: None,
            gestures: VecDeque::new(),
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
                self.move_cursor(DVec2::new(position.x, position.y) / self.screen.window.scale_factor());
            }
            WindowEvent::CursorLeft { .. } => self.cursor = None,
            WindowEvent::MouseInput { button, state, .. } => self.set_button(button, state.is_pressed())?,
            WindowEvent::MouseWheel { delta, .. } if self.held_gesture().is_none() => self.orbit.zoom(match delta {
                MouseScrollDelta::LineDelta(_, lines) => f64::from(lines),
                MouseScrollDelta::PixelDelta(pixels) => pixels.y / 40.0,
            }),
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

    fn move_cursor(&mut self, cursor: DVec2) {
        let previous = self.cursor.replace(cursor).unwrap_or(cursor);
        if let Some(gesture) = self.held_gesture() {
            gesture.extend(cursor);
        } else if self.is_orbiting {
            self.orbit.turn(cursor - previous);
        }
    }

    fn set_button(&mut self, button: MouseButton, is_pressed: bool) -> Result {
        if button == MouseButton::Right {
            self.is_orbiting = is_pressed;
        } else if button == MouseButton::Left {
            if let Some(gesture) = self.held_gesture() {
                gesture.is_released = true;
            }
            if is_pressed && let Some(cursor) = self.cursor {
                let gesture = Gesture::begin(self.camera()?, cursor, self.is_shifted, &self.world, &mut self.picking)?;
                self.gestures.push_back(gesture);
            }
        }
        Ok(())
    }

    fn press_key(&mut self, key: Key<&str>) {
        match key {
            Key::Character("p" | "P") => self.picking.switch(),
            Key::Character("m" | "M") => {
                self.mode = match self.mode {
                    SelectMode::Inside => SelectMode::Touching,
                    SelectMode::Touching => SelectMode::Visible,
                    _ => SelectMode::Inside,
                };
            }
            Key::Named(NamedKey::Space) => self.world.flag.is_waving ^= true,
            _ => {}
        }
    }

    fn held_gesture(&mut self) -> Option<&mut Gesture> {
        self.gestures.back_mut().filter(|gesture| !gesture.is_released)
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
        self.world.flag.wave(&self.screen.queue, &mut encoder, &mut self.world.scene)?;

        match self.cursor {
            Some(cursor) => self.picking.point_at(&camera, cursor)?,
            None => self.picking.leave(),
        }
        self.picking.gpu.poll();
        self.advance_gestures()?;
        self.picking.update(&self.world.scene, &mut encoder)?;
        // Asked before the answers are read: one that arrives in between then still gets its frame.
        let is_busy = self.picking.is_busy(&self.world.scene);

        let (hovered, snapped) = (self.picking.hover.latest(), self.picking.snap.latest());
        self.world.highlight(hovered.as_ref().and_then(|answer| answer.value).map(|hit| hit.tag));
        let overlay = self.overlay(&camera, snapped.and_then(|answer| answer.value));
        self.world.renderer.draw(&mut encoder, &frame.texture, &self.orbit, &overlay);
        self.screen.queue.submit([encoder.finish()]);
        self.screen.queue.present(frame);

        let title = title::compose(&self.screen, &self.world, &self.picking, self.mode, hovered.as_deref());
        self.screen.window.set_title(&title);
        if is_busy || self.world.flag.is_waving || !self.gestures.is_empty() {
            self.screen.window.request_redraw();
        }
        Ok(())
    }

    fn advance_gestures(&mut self) -> Result {
        while let Some(gesture) = self.gestures.front_mut() {
            gesture.advance(self.mode, &mut self.world, &mut self.picking)?;
            if !gesture.is_done() {
                break;
            }
            self.gestures.pop_front();
        }
        Ok(())
    }

    /// The box or lasso, and the snap marker: a ring on a vertex, a diamond on an edge.
    fn overlay(&self, camera: &Camera, snapped: Option<raypick::Hit>) -> Overlay {
        let mut overlay = Overlay::new(self.screen.window.scale_factor());
        for gesture in &self.gestures {
            overlay.polygon(&gesture.outline());
        }
        if let Some(hit) = snapped
            && let Some(place) = camera.project(hit.position)
        {
            match hit.snap {
                Some(SnapKind::Vertex) => overlay.marker(place.into(), 20),
                Some(SnapKind::Edge) => overlay.marker(place.into(), 4),
                _ => {}
            }
        }
        overlay
    }
}
