//! The planes of the large, flat surfaces in a [`Cover`](super::Cover).
//!
//! A cell's depth is that of the far end of a slanted surface in it, and a box's is that of its near end. So depths cannot
//! hide a large box that lies close behind a wall, such as the one round all the parts in a casing. The wall's plane can.

use glam::{DMat3, DVec3, DVec4};

use super::clip::Polygon;
use super::cone::Cone;
use crate::math::{Ray, plane_at};

/// A bit for each wall.
pub(crate) type WallSet = u32;

const MOST_WALLS: usize = 15;

/// The bit for all surfaces that are part of no wall. Nothing counts as behind it.
pub(crate) const NO_WALL: WallSet = 1 << MOST_WALLS;

/// In pixels: how far from a wall's plane its triangles may lie.
const THICKNESS: f64 = 1.0 / 64.0;

/// Under this cosine a surface is too nearly edge-on for its depths to be trusted.
pub(super) const LEAST_FACING: f64 = 1e-3;

/// A point is hidden once it is deeper than a surface by `start`, and by `growth` times its own depth.
#[derive(Clone, Copy)]
pub(super) struct Clearance {
    pub start: f64,
    pub growth: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Wall {
    /// It counts from the eye, and its unit normal points away.
    plane: DVec4,
    thickness: f64,
    /// Weights for a point's depth, for its clip x and y about the cursor, and for 1. Where the wall covers a point, that
    /// is hidden if the sum is positive.
    pub weights: DVec4,
}

impl Wall {
    /// The wall of a polygon, for the pixels between four rays. `None` if some of them see it edge-on.
    fn new(cone: &Cone, corner_rays: &[Ray; 4], clearance: Clearance, polygon: &Polygon) -> Option<Self> {
        let (camera, [a, b, c], point) = (&cone.frustum.camera, polygon.corners, polygon.point(polygon.spots[0]));
        let normal = (b - a).cross(c - a).try_normalize()?;
        let normal = normal * normal.dot(corner_rays[0].direction).signum();
        // The height above the wall that a ray gains in a unit of depth. Being a quotient of two linear functions of the
        // pixel, it is greatest at a corner.
        let mut rise = 0.0_f64;
        for ray in corner_rays {
            (normal.dot(ray.direction) > LEAST_FACING).then_some(())?;
            rise = rise.max(normal.dot(ray.direction) / camera.near.truncate().dot(ray.direction));
        }
        let (plane, thickness) = (normal.extend(-normal.dot(point)), THICKNESS * camera.pixel_size_at(point));
        let hiding = plane - camera.near * (rise * clearance.growth) - DVec4::W * (thickness + rise * clearance.start);

        let rows = [camera.near, camera.x - camera.w * cone.cursor.x, camera.y - camera.w * cone.cursor.y];
        let weights = DMat3::from_cols_array_2d(&rows.map(|row| row.truncate().into())).inverse() * hiding.truncate();
        let weights = weights.extend(hiding.w - weights.dot(DVec3::from(rows.map(|row| row.w))));
        weights.is_finite().then_some(Self { plane, thickness, weights })
    }

    /// `slack` is how far rounding may move the polygon.
    fn holds(&self, polygon: &Polygon, slack: f64) -> bool {
        polygon.spots.iter().all(|&spot| plane_at(self.plane, polygon.point(spot)).abs() + slack <= self.thickness)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Walls(pub Vec<Wall>);

impl Walls {
    /// The wall that a polygon is part of.
    pub(super) fn find(&self, polygon: &Polygon, slack: f64) -> Option<WallSet> {
        self.0.iter().position(|wall| wall.holds(polygon, slack)).map(|index| 1 << index)
    }

    /// Starts a wall with a polygon, if there is room for one.
    pub(super) fn add(
        &mut self,
        (cone, corner_rays, clearance): (&Cone, &[Ray; 4], Clearance),
        polygon: &Polygon,
        slack: f64,
    ) -> Option<WallSet> {
        (self.0.len() < MOST_WALLS).then_some(())?;
        self.0.push(Wall::new(cone, corner_rays, clearance, polygon).filter(|wall| wall.holds(polygon, slack))?);
        Some(1 << (self.0.len() - 1))
    }

    /// Whether something lies behind each wall of a set.
    #[inline]
    pub(super) fn all(&self, set: WallSet, is_behind: impl Fn(&Wall) -> bool) -> bool {
        set < NO_WALL && self.0.iter().enumerate().all(|(index, wall)| set >> index & 1 == 0 || is_behind(wall))
    }
}
