//! Raises the model under a stroke. A dab is a pick, an overlap round its hit, and an edit of those vertices alone.

use std::collections::VecDeque;

use glam::{DVec2, DVec3};
use raypick::{Camera, Filter, Hit, Nearest, Overlap, Ray};

use crate::Result;
use crate::picking::{Pending, Picking};
use crate::world::{MODEL, World};

/// As shares of the scene's radius.
const RADIUS: f64 = 0.07;
const HEIGHT: f64 = 0.01;
/// Logical pixels from one dab to the next.
const SPACING: f64 = 4.0;

enum Dab {
    Aiming(Pending<Nearest>),
    Gathering(Hit, Pending<Overlap>),
}

#[derive(Default)]
pub struct Brush {
    /// How many dabs have moved something.
    pub dabs: u32,
    /// Where the last dab was asked for, while the button is down.
    held_at: Option<DVec2>,
    /// The rest of the stroke. A dab waits for the one before it, whose edit it must see.
    stroke: VecDeque<Ray>,
    dab: Option<Dab>,
}

impl Brush {
    pub fn press(&mut self, camera: &Camera, cursor: DVec2) -> Result {
        self.held_at = Some(cursor);
        self.stroke.push_back(camera.ray(cursor)?);
        Ok(())
    }

    pub fn move_to(&mut self, camera: &Camera, cursor: DVec2) -> Result {
        match self.held_at {
            Some(last) if last.distance(cursor) >= SPACING => self.press(camera, cursor),
            _ => Ok(()),
        }
    }

    pub fn release(&mut self) {
        self.held_at = None;
    }

    pub fn is_busy(&self) -> bool {
        self.dab.is_some() || !self.stroke.is_empty()
    }

    /// Goes as far as the answers so far allow.
    pub fn advance(&mut self, world: &mut World, picking: &mut Picking) -> Result {
        let (radius, height) = (RADIUS * world.bounds.radius, HEIGHT * world.bounds.radius);
        let model = || Filter::new().layers(MODEL);
        loop {
            self.dab = match &mut self.dab {
                None => {
                    let Some(ray) = self.stroke.pop_front() else { return Ok(()) };
                    Some(Dab::Aiming(picking.request(&world.scene, Nearest::new(ray).filter(model()))?))
                }
                Some(Dab::Aiming(pending)) => match pending.try_take()? {
                    None => return Ok(()),
                    Some(None) => None,
                    Some(Some(hit)) => {
                        let under = Overlap::sphere(hit.position, radius)?.with_vertices(true).filter(model());
                        Some(Dab::Gathering(hit, picking.request(&world.scene, under)?))
                    }
                },
                Some(Dab::Gathering(hit, pending)) => {
                    let Some(under) = pending.try_take()? else { return Ok(()) };
                    let up = DVec3::from(hit.normal.map(f64::from)) * if hit.front_face { height } else { -height };
                    let weight = |at: DVec3| (1.0 - at.distance_squared(hit.position.into()) / radius.powi(2)).max(0.0);
                    for brushed in under.targets.iter().filter(|brushed| brushed.target == hit.target) {
                        world.move_vertices(brushed.tag, &brushed.vertices, |at| at + up * weight(at).powi(2))?;
                        self.dabs += u32::from(!brushed.vertices.is_empty());
                    }
                    None
                }
            };
        }
    }
}
