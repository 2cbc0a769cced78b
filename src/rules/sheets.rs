//! Draws surfaces into a [`Cover`], so that triangles which share edges cover a cell together.
//!
//! Each cell has a *sheet*: the triangles drawn over it since it was last covered. Walking from a point of the cell, the
//! number of them overhead falls only where the walk leaves one across a side that no neighbour goes on from. So the whole
//! cell is covered once more of them lie over that point than there are such open sides with the point behind them.
//! A gap of any width leaves its sides open, as only sides with the very same ends count as shared.

use glam::{DVec2, DVec3, DVec4, UVec2};

use super::candidate::Candidate;
use super::clip::Polygon;
use super::collect::NearestSoFar;
use super::cone::Cone;
use super::cover::{Cover, MARGIN};
use super::ray::RayRule;
use super::walls::{Clearance, LEAST_FACING, NO_WALL, WallSet};
use crate::cull::Frustum;
use crate::math::{ROUNDING_64, Ray, plane_at};
use crate::scene::{Kind, bounds_of};

/// Where in a cell the triangles are counted. It is off centre, so that regular grids do not run through it.
const SAMPLE: DVec2 = DVec2::new(0.481_966, 0.523_607);

/// In pixels: more than rounding moves a side, and less than any margin.
const DOUBT: f64 = MARGIN / 1024.0;

/// A triangle that fills this share of the cover is worth a wall. Smaller ones only join it.
const WALL_SHARE: f64 = 1.0 / 128.0;

const NONE: u32 = u32::MAX;

/// A side of a triangle's clipped outline, with the triangle to its left.
#[derive(Clone, Copy)]
struct Side {
    /// In pixels from the cursor.
    from: DVec2,
    to: DVec2,
    /// Its unit normal, into the triangle.
    inward: DVec2,
    /// The ends of the edge that it lies on, counted from the eye. `None` for one that clipping made.
    edge: Option<[DVec3; 2]>,
}

impl Side {
    fn is_shared_with(&self, other: &Self) -> bool {
        let is_same_edge = self.edge.zip(other.edge).is_some_and(|([a, b], [c, d])| (a, b) == (d, c));
        is_same_edge && self.from.abs_diff_eq(other.to, DOUBT / 4.0) && self.to.abs_diff_eq(other.from, DOUBT / 4.0)
    }
}

#[derive(Clone, Copy)]
struct Sheet {
    /// The triangles over its sample, less the open sides that have the sample behind them.
    layers: i32,
    /// The greatest of its triangles' depths in the cell.
    depth: f32,
    walls: WallSet,
    /// The first of its open sides.
    open: u32,
}

impl Sheet {
    const EMPTY: Self = Self { layers: 0, depth: 0.0, walls: 0, open: NONE };
}

/// An entry in the list of a sheet's open sides.
#[derive(Clone, Copy)]
struct OpenSide {
    side: u32,
    has_sample_behind: bool,
    next: u32,
}

pub(super) struct Sheets<'c> {
    cone: &'c Cone,
    pub cover: Cover,
    clearance: Clearance,
    /// The sides and the corners of a rectangle a little larger than the cover.
    bounds: [DVec4; 4],
    corner_rays: [Ray; 4],
    sheets: Vec<Sheet>,
    sides: Vec<Side>,
    open: Vec<OpenSide>,
}

impl<'c> Sheets<'c> {
    /// `None` for a camera whose pixels are too large, or whose near plane is too slanted, for depths to compare.
    pub fn new(cone: &'c Cone, radius: f64, side: u32) -> Option<Self> {
        let (camera, half) = (&cone.frustum.camera, radius + 4.0 * MARGIN);
        let corners = [[-half, -half], [half, -half], [-half, half], [half, half]];
        let corner_rays = corners.map(|corner| camera.ray_through(cone.cursor + DVec2::from(corner)));
        // A pixel's size grows evenly along each ray, and both its start and its growth are greatest at a corner.
        let (mut start, mut growth) = (0.0_f64, 0.0_f64);
        for ray in corner_rays {
            let (origin, climb) = (ray.origin - camera.eye, camera.near.truncate().dot(ray.direction));
            (ray.length > 0.0 && climb > LEAST_FACING).then_some(())?;
            start = start.max(1.01 * camera.pixel_size_at(origin));
            growth =
                growth.max(1.01 * (camera.pixel_size_at(ray.direction) - camera.pixel_size_at(DVec3::ZERO)) / climb);
        }
        // Less than a pixel would leave rounding no room.
        let (pixels, world) = (cone.depth_tolerance.pixels.max(1.0), cone.depth_tolerance.world);
        let (start, growth) = (start * pixels + 1.01 * world, growth * pixels);
        (growth < 0.5).then(|| Self {
            cone,
            cover: Cover::new(cone.cursor, radius, side),
            clearance: Clearance { start, growth },
            bounds: Frustum::sides(camera, cone.cursor - half, cone.cursor + half),
            corner_rays,
            sheets: vec![Sheet::EMPTY; (side * side) as usize],
            sides: Vec::new(),
            open: Vec::new(),
        })
    }

    /// Draws a surface if it surely hides what lies behind it. Returns the number of cells that it took a look at.
    pub fn draw(&mut self, candidate: &Candidate<'_>) -> usize {
        let filter = &self.cone.frustum.filter;
        let cells = match candidate.placed.kind() {
            _ if candidate.accept(filter).is_none() || candidate.placed.is_cut_out(filter) => None,
            Kind::Triangle => self.draw_triangle(candidate),
            Kind::Sphere => self.draw_sphere(candidate),
            Kind::Point | Kind::Line => None,
        };
        cells
            .inspect(|&cells| self.cover.summarise(cells))
            .map_or(0, |[first, last]| (last + 1 - first).element_product() as usize)
    }

    /// The depth from which points are hidden by a surface at this one.
    #[inline]
    fn hiding_depth(&self, depth: f64) -> f32 {
        ((depth + self.clearance.start) * ((1.0 + f64::from(f32::EPSILON)) / (1.0 - self.clearance.growth))) as f32
    }

    /// How far rounding may move a surface.
    fn slack_of(&self, candidate: &Candidate<'_>) -> f64 {
        let (eye, transform) = (self.cone.frustum.camera.eye, &candidate.placed.transform);
        16.0 * ROUNDING_64
            * (eye.abs().element_sum() + transform.magnitude(eye, bounds_of(candidate.corners).magnitude()))
    }

    /// Whether that is a small share of a pixel at a point.
    fn is_sharp_at(&self, point: DVec3, slack: f64) -> bool {
        slack < MARGIN / 2.0 * self.cone.frustum.camera.pixel_size_at(point)
    }

    /// A sphere is convex, so it covers all that lies between four rays that enter it.
    fn draw_sphere(&mut self, sphere: &Candidate<'_>) -> Option<[UVec2; 2]> {
        let (frustum, placed, slack) = (&self.cone.frustum, &sphere.placed, self.slack_of(sphere));
        let near = placed.transform.plane_to_local(frustum.camera.eye, frustum.camera.near);
        let is_whole = near.w - near.truncate().length() * sphere.radius() > slack / LEAST_FACING;
        (is_whole && frustum.sections_on(placed.object.layers).next().is_none()).then_some(())?;
        let mut depth = 0.0_f64;
        for ray in self.corner_rays {
            let rule = RayRule::new(ray, &frustum.filter);
            let nearest = NearestSoFar::among([*sphere], &rule);
            let point = ray.origin - frustum.camera.eye + ray.direction * nearest.first(&rule)?.1.distance;
            self.is_sharp_at(point, slack).then_some(())?;
            depth = depth.max(plane_at(frustum.camera.near, point));
        }
        let (depth, side) = (self.hiding_depth(depth), self.cover.side);
        (0..side * side).for_each(|cell| self.cover.lower(UVec2::new(cell % side, cell / side), depth, NO_WALL));
        Some([UVec2::ZERO, UVec2::splat(side - 1)])
    }

    fn draw_triangle(&mut self, triangle: &Candidate<'_>) -> Option<[UVec2; 2]> {
        let (frustum, placed, slack) = (&self.cone.frustum, &triangle.placed, self.slack_of(triangle));
        let mut polygon = Polygon::new(frustum.camera.eye, placed, triangle.local_corners(), 3);
        // What lies within rounding of a cut may or may not hide.
        let cuts = frustum.sections_on(placed.object.layers).map(|cut| cut.plane).chain([frustum.camera.near]);
        cuts.map(|cut| cut.with_w(cut.w - slack / LEAST_FACING))
            .chain(self.bounds)
            .for_each(|cut| polygon.clip_to(cut));

        let facing = self.cone.facing(triangle, polygon.point(*polygon.spots.first()?))?;
        (facing < -LEAST_FACING || (facing > LEAST_FACING && !triangle.culls(&frustum.filter))).then_some(())?;
        polygon.spots.iter().all(|&spot| self.is_sharp_at(polygon.point(spot), slack)).then_some(())?;
        let (first_side, area) = self.outline(&polygon)?;
        let wall = self.wall_of(&polygon, area, slack).unwrap_or(NO_WALL);

        let corners = self.sides[first_side..].iter().map(|side| side.from);
        let (min, max) = corners.fold((DVec2::MAX, DVec2::MIN), |(min, max), at| (min.min(at), max.max(at)));
        let cells @ [first, last] = self.cover.cells_near(min, max);
        let depths = Depths::new(self.cone, &polygon, self.cover.cell_size());
        let (least, size) = (self.hiding_depth(depths.least), self.cover.cell_size());
        for y in first.y..last.y + 1 {
            for cell in (first.x..last.x + 1).map(|x| UVec2::new(x, y)) {
                if least < self.cover.depth_in(cell) {
                    self.draw_in((cell, size), first_side, &depths, wall);
                }
            }
        }
        Some(cells)
    }

    fn wall_of(&mut self, polygon: &Polygon, area: f64, slack: f64) -> Option<WallSet> {
        let (walls, is_large) = (&mut self.cover.walls, area > WALL_SHARE * (2.0 * self.cover.radius).powi(2));
        let view = (self.cone, &self.corner_rays, self.clearance);
        walls.find(polygon, slack).or_else(|| is_large.then(|| walls.add(view, polygon, slack))?)
    }

    /// Adds a polygon's sides, and returns the index of the first and its area. `None` if it is too thin to have an inside.
    fn outline(&mut self, polygon: &Polygon) -> Option<(usize, f64)> {
        let pixel = |spot| self.cone.frustum.camera.pixel_of(polygon.point(spot)) - self.cone.cursor;
        let first = self.sides.len();
        for (from, to) in polygon.sides() {
            let opposite = (0..3).find(|&corner| from[corner] == 0.0 && to[corner] == 0.0);
            let edge = opposite.map(|corner| [1, 2].map(|next| polygon.corners[(corner + next) % 3]));
            self.sides.push(Side { from: pixel(from), to: pixel(to), inward: DVec2::ZERO, edge });
        }
        let start = self.sides[first].from;
        let area: f64 = self.sides[first..].iter().map(|side| (side.from - start).perp_dot(side.to - start)).sum();
        for side in &mut self.sides[first..] {
            if area < 0.0 {
                *side = Side { from: side.to, to: side.from, edge: side.edge.map(|[a, b]| [b, a]), ..*side };
            }
            side.inward = (side.to - side.from).perp().normalize_or_zero();
        }
        if area.abs() > DOUBT * DOUBT {
            return Some((first, area.abs() / 2.0));
        }
        self.sides.truncate(first);
        None
    }

    #[inline]
    fn draw_in(&mut self, (cell, size): (UVec2, f64), first_side: usize, depths: &Depths, wall: WallSet) {
        let (corner, half) = (cell.as_dvec2() * size - self.cover.radius, size / 2.0 + MARGIN);
        let (centre, sample) = (corner + size / 2.0, corner + SAMPLE * size);
        // A bit for each side that may run through the cell.
        let (mut crossing, mut holds_cell, mut holds_sample) = (0_u64, true, true);
        for (index, side) in self.sides[first_side..].iter().enumerate().filter(|(_, side)| side.inward != DVec2::ZERO)
        {
            let (height, spread) = (side.inward.dot(centre - side.from), side.inward.abs().element_sum() * half);
            if height > spread {
                continue;
            }
            if height < -spread {
                return;
            }
            let is_near =
                side.from.min(side.to).cmple(centre + half).all() && side.from.max(side.to).cmpge(centre - half).all();
            crossing |= u64::from(is_near) << index;
            holds_cell = false;
            holds_sample &= side.inward.dot(sample - side.from) > DOUBT;
        }
        let depth = self.hiding_depth(depths.greatest_around(centre));
        if depth >= self.cover.depth_in(cell) {
            return;
        }
        if holds_cell {
            return self.cover.lower(cell, depth, wall);
        }

        let place = (cell.y * self.cover.side + cell.x) as usize;
        let mut sheet = self.sheets[place];
        (sheet.layers, sheet.depth) = (sheet.layers + i32::from(holds_sample), sheet.depth.max(depth));
        sheet.walls |= wall;
        while crossing != 0 {
            self.join(&mut sheet, first_side + crossing.trailing_zeros() as usize, sample);
            crossing &= crossing - 1;
        }
        if sheet.layers > 0 {
            self.cover.lower(cell, sheet.depth, sheet.walls);
        }
        self.sheets[place] = if sheet.layers > 0 { Sheet::EMPTY } else { sheet };
    }

    /// A side closes the open one that it shares, or else is open itself.
    fn join(&mut self, sheet: &mut Sheet, index: usize, sample: DVec2) {
        let (side, mut before, mut at) = (&self.sides[index], None, sheet.open);
        // The neighbour is mostly among the last few. A side that is left open only leaves the cell uncovered.
        for _ in 0..64 {
            let Some(&OpenSide { side: other, has_sample_behind, next }) = self.open.get(at as usize) else { break };
            if side.is_shared_with(&self.sides[other as usize]) {
                *before.map_or(&mut sheet.open, |before: u32| &mut self.open[before as usize].next) = next;
                sheet.layers += i32::from(has_sample_behind);
                return;
            }
            (before, at) = (Some(at), next);
        }
        let has_sample_behind = side.inward.dot(sample - side.from) > -DOUBT;
        sheet.layers -= i32::from(has_sample_behind);
        self.open.push(OpenSide { side: index as u32, has_sample_behind, next: sheet.open });
        sheet.open = self.open.len() as u32 - 1;
    }
}

/// The depth of a triangle's plane is a quotient of two linear functions of the pixel.
struct Depths {
    numerator: DVec3,
    denominator: DVec3,
    /// How much each can change from the centre of a cell.
    spread: (f64, f64),
    /// Those of its nearest and its farthest corner.
    least: f64,
    greatest: f64,
}

impl Depths {
    fn new(cone: &Cone, polygon: &Polygon, cell_size: f64) -> Self {
        let (camera, [a, b, c]) = (&cone.frustum.camera, polygon.corners);
        let depths = polygon.spots.iter().map(|&spot| plane_at(camera.near, polygon.point(spot)));
        let (least, greatest) = (depths.clone().fold(f64::INFINITY, f64::min), depths.fold(0.0, f64::max));
        // A point of the plane, and two steps along it, as (x, y, w) with pixels from the cursor.
        let (x, y) = (camera.x - camera.w * cone.cursor.x, camera.y - camera.w * cone.cursor.y);
        let points = [polygon.point(polygon.spots[0]).extend(1.0), (b - a).extend(0.0), (c - a).extend(0.0)];
        let [p, u, v] = points.map(|point| DVec3::new(x.dot(point), y.dot(point), camera.w.dot(point)));
        let ([at_p, along_u, along_v], volume) = (points.map(|point| camera.near.dot(point)), p.dot(u.cross(v)));
        let numerator = (u.cross(v) * at_p + v.cross(p) * along_u + p.cross(u) * along_v) / volume;
        let denominator = u.cross(v) / volume;
        let spread = |row: DVec3| row.truncate().abs().element_sum() * (cell_size / 2.0 + MARGIN);
        Self { numerator, denominator, spread: (spread(numerator), spread(denominator)), least, greatest }
    }

    /// A bound on the triangle's depths in the cell with this centre.
    #[inline]
    fn greatest_around(&self, centre: DVec2) -> f64 {
        let (most, least) = (
            self.numerator.dot(centre.extend(1.0)) + self.spread.0,
            self.denominator.dot(centre.extend(1.0)) - self.spread.1,
        );
        if least > 0.0 && most > 0.0 { (most / least).min(self.greatest) } else { self.greatest }
    }
}
