//! What a press of the left button turns into: a click, a box, a lasso or a move.
//!
//! That depends on what lies under the press, which the GPU tells a frame or two later. By then the button may be up
//! again, so a gesture keeps its whole path and catches up.

use glam::{DVec2, DVec3};
use raypick::{Camera, Hit, Plane, Radius, Select, SelectMode};

use crate::Result;
use crate::picking::{PICK_RADIUS, Pending, Picking};
use crate::world::World;

/// A press that strays fewer logical pixels than this is a click.
const DRAG_THRESHOLD: f64 = 4.0;

enum Stage {
    Pressed(Pending<Radius>),
    Held(Option<Hit>),
    Moving { ground: Plane, grip: DVec3 },
    Outlining,
    Selecting(Pending<Select>),
    Done,
}

pub struct Gesture {
    pub is_released: bool,
    camera: Camera,
    path: Vec<DVec2>,
    is_lasso: bool,
    stage: Stage,
}

impl Gesture {
    pub fn begin(camera: Camera, cursor: DVec2, is_lasso: bool, world: &World, picking: &mut Picking) -> Result<Self> {
        let stage = Stage::Pressed(picking.request(&world.scene, Radius::new(&camera, cursor, PICK_RADIUS)?)?);
        Ok(Self { is_released: false, camera, path: vec![cursor], is_lasso, stage })
    }

    pub fn extend(&mut self, cursor: DVec2) {
        self.path.push(cursor);
    }

    pub fn is_done(&self) -> bool {
        matches!(self.stage, Stage::Done)
    }

    /// The corners of the box or lasso, while there is one.
    pub fn outline(&self) -> Vec<DVec2> {
        let (from, to) = self.ends();
        match self.stage {
            Stage::Outlining | Stage::Selecting(_) if self.is_lasso => self.path.clone(),
            Stage::Outlining | Stage::Selecting(_) => vec![from, from.with_x(to.x), to, from.with_y(to.y)],
            _ => Vec::new(),
        }
    }

    /// Goes as far as the pointer and the answers so far allow.
    pub fn advance(&mut self, mode: SelectMode, world: &mut World, picking: &mut Picking) -> Result {
        while let Some(stage) = self.next_stage(mode, world, picking)? {
            self.stage = stage;
        }
        Ok(())
    }

    fn next_stage(&mut self, mode: SelectMode, world: &mut World, picking: &mut Picking) -> Result<Option<Stage>> {
        let (from, to) = self.ends();
        let is_drag = self.path.iter().any(|point| point.distance(from) >= DRAG_THRESHOLD);
        Ok(match &mut self.stage {
            Stage::Pressed(pending) => pending.try_take()?.map(Stage::Held),
            Stage::Held(Some(hit)) if is_drag && !self.is_lasso && world.selected.contains(&hit.tag) => {
                Some(Stage::Moving { ground: Plane::through(hit.position, DVec3::Y)?, grip: hit.position.into() })
            }
            Stage::Held(_) if is_drag => Some(Stage::Outlining),
            Stage::Held(hit) if self.is_released => {
                world.selected = hit.iter().map(|hit| hit.tag).collect();
                Some(Stage::Done)
            }
            Stage::Moving { ground, grip } => {
                let under_cursor = self.camera.ray(to)?.intersect_plane(*ground).map_or(*grip, DVec3::from);
                if under_cursor != *grip {
                    world.move_selected(under_cursor - *grip)?;
                    *grip = under_cursor;
                }
                self.is_released.then_some(Stage::Done)
            }
            Stage::Outlining if self.is_released => {
                let region = match self.is_lasso {
                    true if self.path.len() < 3 => return Ok(Some(Stage::Done)),
                    true => Select::lasso(&self.camera, self.path.iter().copied())?,
                    false => Select::rect(&self.camera, from, to)?,
                };
                Some(Stage::Selecting(picking.request(&world.scene, region.mode(mode).with_marks(true))?))
            }
            Stage::Selecting(pending) => pending.try_take()?.map(|selection| {
                world.selected = selection.targets.iter().map(|target| target.tag).collect();
                Stage::Done
            }),
            Stage::Held(_) | Stage::Outlining | Stage::Done => None,
        })
    }

    fn ends(&self) -> (DVec2, DVec2) {
        (self.path[0], self.path[self.path.len() - 1])
    }
}
