//! Measures between two clicks, each snapped as a CAD program would.

use std::collections::VecDeque;

use glam::{DVec2, DVec3};
use raypick::{Camera, Filter, Hit, Snap, SnapKind};
use stage::Overlay;

use crate::Result;
use crate::picking::{Pending, Picking, SNAP_RADIUS};
use crate::world::{MODEL, World};

/// Corners and midpoints, where a plain snap takes any vertex of a smooth surface.
pub fn snap(camera: &Camera, cursor: DVec2) -> raypick::Result<Snap> {
    let kinds = [SnapKind::Corner, SnapKind::Midpoint, SnapKind::Edge, SnapKind::Face];
    Ok(Snap::new(camera, cursor, SNAP_RADIUS)?.to(kinds).filter(Filter::new().layers(MODEL)))
}

#[derive(Default)]
pub struct Ruler {
    /// None, one or both.
    ends: Vec<DVec3>,
    clicks: VecDeque<Pending<Snap>>,
}

impl Ruler {
    pub fn click(&mut self, camera: &Camera, cursor: DVec2, world: &World, picking: &mut Picking) -> Result {
        self.clicks.push_back(picking.request(&world.scene, snap(camera, cursor)?)?);
        Ok(())
    }

    /// Takes the answers that have come. A third click starts anew.
    pub fn advance(&mut self) -> Result {
        while let Some(click) = self.clicks.front_mut()
            && let Some(hit) = click.try_take()?
        {
            self.clicks.pop_front();
            if self.ends.len() == 2 {
                self.ends.clear();
            }
            self.ends.extend(hit.map(|hit| DVec3::from(hit.position)));
        }
        Ok(())
    }

    pub fn is_busy(&self) -> bool {
        !self.clicks.is_empty()
    }

    pub fn length(&self) -> Option<f64> {
        Some(self.ends.first()?.distance(*self.ends.get(1)?))
    }

    /// Draws what is measured so far, and the whole edge that is under the pointer.
    pub fn draw(&self, overlay: &mut Overlay, camera: &Camera, snapped: Option<Hit>) {
        let project = |point: DVec3| camera.project(point).map(DVec2::from);
        let line = self.ends.iter().copied().chain(snapped.map(|hit| hit.position.into())).take(2);
        overlay.polygon(&line.filter_map(project).collect::<Vec<_>>());
        for end in self.ends.iter().copied().filter_map(project) {
            overlay.marker(end, 20);
        }
        let edge = snapped.and_then(|hit| hit.edge).into_iter().flatten();
        overlay.polygon(&edge.filter_map(|end| project(end.into())).collect::<Vec<_>>());
    }
}
