//! What the left button does.

use std::collections::VecDeque;

use glam::DVec2;
use raypick::{Camera, Hit, SelectMode, Snap, SnapKind};
use stage::Overlay;

use crate::Result;
use crate::brush::Brush;
use crate::gesture::Gesture;
use crate::picking::{Picking, SNAP_RADIUS};
use crate::ruler::{self, Ruler};
use crate::world::World;

pub enum Tool {
    /// Its gestures, oldest first. Each acts on the selection that the one before it left.
    Select(VecDeque<Gesture>),
    Ruler(Ruler),
    Brush(Box<Brush>),
}

impl Default for Tool {
    fn default() -> Self {
        Self::Select(VecDeque::new())
    }
}

impl Tool {
    /// Takes up another tool, or lays it down if it is the one in hand.
    pub fn toggle(&mut self, other: Self) {
        *self = if std::mem::discriminant(self) == std::mem::discriminant(&other) { Self::default() } else { other };
    }

    pub fn snap(&self, camera: &Camera, cursor: DVec2) -> raypick::Result<Snap> {
        match self {
            Self::Ruler(_) => ruler::snap(camera, cursor),
            _ => Snap::new(camera, cursor, SNAP_RADIUS),
        }
    }

    pub fn press(
        &mut self,
        camera: Camera,
        cursor: DVec2,
        is_shifted: bool,
        world: &World,
        picking: &mut Picking,
    ) -> Result {
        match self {
            Self::Select(gestures) => gestures.push_back(Gesture::begin(camera, cursor, is_shifted, world, picking)?),
            Self::Ruler(ruler) => ruler.click(&camera, cursor, world, picking)?,
            Self::Brush(brush) => brush.press(&camera, cursor)?,
        }
        Ok(())
    }

    pub fn move_to(&mut self, camera: &Camera, cursor: DVec2) -> Result {
        if let Some(gesture) = self.held_gesture() {
            gesture.extend(cursor);
        } else if let Self::Brush(brush) = self {
            brush.move_to(camera, cursor)?;
        }
        Ok(())
    }

    pub fn release(&mut self) {
        if let Some(gesture) = self.held_gesture() {
            gesture.is_released = true;
        } else if let Self::Brush(brush) = self {
            brush.release();
        }
    }

    /// A gesture keeps the camera of its press, so while there is one the view stands still.
    pub fn held_gesture(&mut self) -> Option<&mut Gesture> {
        let Self::Select(gestures) = self else { return None };
        gestures.back_mut().filter(|gesture| !gesture.is_released)
    }

    pub fn advance(&mut self, mode: SelectMode, world: &mut World, picking: &mut Picking) -> Result {
        match self {
            Self::Select(gestures) => {
                while let Some(gesture) = gestures.front_mut() {
                    gesture.advance(mode, world, picking)?;
                    if !gesture.is_done() {
                        break;
                    }
                    gestures.pop_front();
                }
                Ok(())
            }
            Self::Ruler(ruler) => ruler.advance(),
            Self::Brush(brush) => brush.advance(world, picking),
        }
    }

    pub fn is_busy(&self) -> bool {
        match self {
            Self::Select(gestures) => !gestures.is_empty(),
            Self::Ruler(ruler) => ruler.is_busy(),
            Self::Brush(brush) => brush.is_busy(),
        }
    }

    /// The box, the lasso or the ruler, and the snap's marker.
    pub fn draw(&self, overlay: &mut Overlay, camera: &Camera, snapped: Option<Hit>) {
        match self {
            Self::Select(gestures) => gestures.iter().for_each(|gesture| overlay.polygon(&gesture.outline())),
            Self::Ruler(ruler) => ruler.draw(overlay, camera, snapped),
            Self::Brush(_) => return,
        }
        if let Some(hit) = snapped
            && let Some(place) = camera.project(hit.position)
        {
            match hit.snap {
                Some(SnapKind::Vertex | SnapKind::Corner) => overlay.marker(place.into(), 20),
                Some(SnapKind::Midpoint) => overlay.marker(place.into(), 3),
                Some(SnapKind::Edge) => overlay.marker(place.into(), 4),
                _ => {}
            }
        }
    }
}
