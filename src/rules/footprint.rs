//! What a point, a line or a sprite covers on the screen.

use glam::{DAffine2, DMat2, DVec2, DVec3, Vec2};

use super::candidate::{Candidate, Spot};
use super::clip::Polygon;
use crate::camera::Camera;
use crate::cull::Frustum;
use crate::math::{Ray, plane_at};
use crate::scene::{Kind, Marks, Quad, Size};

/// Points count from the eye, and pixels are physical.
#[derive(Clone, Copy, Debug)]
pub(super) enum Footprint {
    /// A quad that lies flat on the screen, at its anchor's depth.
    Flat {
        pixel_from_uv: DAffine2,
        uv_from_pixel: DAffine2,
        depth: f64,
        is_round: bool,
    },
    /// A quad in space, by its top left corner and its two sides.
    Upright {
        corner: DVec3,
        sides: [DVec3; 2],
        is_round: bool,
    },
    Ribbon(Ribbon),
}

/// What the sections and the near and far planes leave of a line.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ribbon {
    pub ends: [End; 2],
    /// From a plane in which widths are the same in all directions, as they are not in pixels that are not square.
    pub pixels_from_plane: DMat2,
    plane_from_pixels: DMat2,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct End {
    /// In the ribbon's plane.
    pub at: DVec2,
    pub radius: f64,
    pub has_cap: bool,
    /// Its place on the whole line, its w, and its height above the near plane.
    along: f64,
    w: f64,
    depth: f64,
}

impl Footprint {
    /// `None` if nothing of it is left. Also says whether the near or the far plane has taken any of its anchor or its line.
    pub fn of(candidate: &Candidate<'_>, frustum: &Frustum) -> (Option<Self>, bool) {
        let (camera, placed) = (&frustum.camera, &candidate.placed);
        let one_pixel = (Marks::square(Size::Pixels(1.0)), 1.0);
        let (marks, scale) = placed.marks().map_or(one_pixel, |marks| (marks, camera.viewport.scale_factor));
        let mut polygon = Polygon::new(camera.eye, placed, candidate.local_corners(), placed.kind().corners());
        polygon.clip_to_sections(frustum, placed.object.layers);
        let is_cut = !marks.are_upright() && polygon.clip_to_depth_range(frustum);
        let (quad, size) = (candidate.quad(), f64::from(marks.size));
        // One unit of size on the screen, where w is 1.
        let unit = || if marks.is_in_world { camera.pixels_from_world() } else { DMat2::IDENTITY * scale };
        let footprint = match placed.kind() {
            _ if polygon.is_empty() => None,
            Kind::Line => Some(Self::ribbon(camera, &polygon, &marks, unit(), size * f64::from(quad.size[0]))),
            _ => {
                let axis = marks.axis.map(|axis| placed.transform.vector(axis.as_dvec3()).normalize_or_zero());
                let (anchor, offset_from_uv) = (polygon.corners[0], offset_from_uv(&quad, size));
                Some(match axis.filter(|_| marks.is_in_world) {
                    Some(axis) => Self::upright(camera, anchor, axis, offset_from_uv, marks.is_round),
                    None => Self::flat(camera, anchor, axis, DAffine2::from_mat2(unit()) * offset_from_uv, &marks),
                })
            }
        };
        (footprint, is_cut)
    }

    fn flat(camera: &Camera, anchor: DVec3, axis: Option<DVec3>, offset_from_uv: DAffine2, marks: &Marks) -> Self {
        let (pixel, w) = (camera.pixel_of(anchor), plane_at(camera.w, anchor));
        let on_screen = |axis: DVec3| {
            let [x, y, w] = [camera.x, camera.y, camera.w].map(|row| row.truncate().dot(axis));
            (DVec2::new(x, y) - pixel * w).try_normalize()
        };
        let up = axis.and_then(on_screen).unwrap_or(DVec2::NEG_Y);
        let turn = DMat2::from_cols(up.perp(), -up) * if marks.is_in_world { 1.0 / w } else { 1.0 };
        let pixel_from_uv = DAffine2::from_mat2_translation(turn, pixel) * offset_from_uv;
        let (matrix, depth) = (inverse(pixel_from_uv.matrix2), plane_at(camera.near, anchor));
        let uv_from_pixel = DAffine2::from_mat2_translation(matrix, -(matrix * pixel_from_uv.translation));
        Self::Flat { pixel_from_uv, uv_from_pixel, depth, is_round: marks.is_round }
    }

    fn upright(camera: &Camera, anchor: DVec3, up: DVec3, offset_from_uv: DAffine2, is_round: bool) -> Self {
        let [right, down, ahead] = camera.axes();
        let sight = camera.centre_of_projection().map_or(ahead, |centre| anchor - centre);
        let right = (sight.cross(up) * right.cross(down).dot(ahead)).normalize_or_zero();
        let in_space = |offset: DVec2| right * offset.x - up * offset.y;
        let DAffine2 { matrix2, translation } = offset_from_uv;
        Self::Upright {
            corner: anchor + in_space(translation),
            sides: [matrix2.x_axis, matrix2.y_axis].map(in_space),
            is_round,
        }
    }

    fn ribbon(camera: &Camera, polygon: &Polygon, marks: &Marks, pixels_from_plane: DMat2, width: f64) -> Self {
        let (alongs, plane_from_pixels) = (polygon.spots.iter().map(|spot| spot.y), inverse(pixels_from_plane));
        let end = |(along, whole): (f64, f64)| {
            let point = polygon.corners[0].lerp(polygon.corners[1], along);
            let (at, w) = (plane_from_pixels * camera.pixel_of(point), plane_at(camera.w, point));
            let radius = width / 2.0 / if marks.is_in_world { w } else { 1.0 };
            End { at, radius, has_cap: marks.is_round && along == whole, along, w, depth: plane_at(camera.near, point) }
        };
        let ends = [(alongs.clone().fold(1.0, f64::min), 0.0), (alongs.fold(0.0, f64::max), 1.0)].map(end);
        Self::Ribbon(Ribbon { ends, pixels_from_plane, plane_from_pixels })
    }

    /// Where on it a pixel lies, and how far that is along the pixel's ray. On a point, the spot's y and z are its u and v.
    #[inline]
    pub fn cover(&self, camera: &Camera, pixel: DVec2, ray: &Ray) -> Option<(Spot, f64)> {
        let on_quad = |uv: DVec2, is_round: bool, distance: f64| {
            let (offset, spot) = (uv - 0.5, DVec3::new(1.0 - uv.x - uv.y, uv.x, uv.y));
            let is_on = offset.abs().cmple(DVec2::splat(0.5)).all() && !(is_round && offset.length_squared() > 0.25);
            is_on.then_some((spot, distance))
        };
        let along_ray = |depth: f64| depth / camera.near.truncate().dot(ray.direction);
        match *self {
            Self::Flat { uv_from_pixel, depth, is_round, .. } => {
                on_quad(uv_from_pixel.transform_point2(pixel), is_round, along_ray(depth))
            }
            Self::Upright { corner, sides: [across, down], is_round } => {
                let (start, normal) = ((ray.origin - camera.eye) - corner, across.cross(down));
                let distance = -normal.dot(start) / normal.dot(ray.direction);
                let point = start + ray.direction * distance;
                let uv = DVec2::new(point.cross(down).dot(normal), across.cross(point).dot(normal));
                on_quad(uv / normal.length_squared(), is_round, distance).filter(|_| distance > 0.0)
            }
            Self::Ribbon(ribbon) => {
                let (along, depth) = ribbon.cover(pixel)?;
                Some((DVec3::new(1.0 - along, along, 0.0), along_ray(depth)))
            }
        }
    }
}

impl Ribbon {
    /// The place on the whole line that is nearest to a pixel which it covers, and its depth.
    #[inline]
    fn cover(&self, pixel: DVec2) -> Option<(f64, f64)> {
        let ([a, b], point) = (self.ends, self.plane_from_pixels * pixel);
        let share = match self.direction() {
            Some(_) => (point - a.at).dot(b.at - a.at) / a.at.distance_squared(b.at),
            None => (a.depth - b.depth).signum() * 2.0,
        };
        let has_ended = (share < 0.0 && !a.has_cap) || (share > 1.0 && !b.has_cap);
        let share = share.clamp(0.0, 1.0);
        if has_ended || point.distance(a.at.lerp(b.at, share)) >= a.radius + (b.radius - a.radius) * share {
            return None;
        }
        let share = share * a.w / (share * a.w + (1.0 - share) * b.w);
        Some((a.along + (b.along - a.along) * share, a.depth + (b.depth - a.depth) * share))
    }

    /// `None` for a line that is seen end-on, of which only a cap can show.
    #[inline]
    pub fn direction(&self) -> Option<DVec2> {
        let run = self.ends[1].at - self.ends[0].at;
        ((self.pixels_from_plane * run).length_squared() > 1e-12).then(|| run.normalize())
    }
}

/// From a place on a quad to its offset from the anchor, with y downwards.
fn offset_from_uv(quad: &Quad, size: f64) -> DAffine2 {
    let turn = if quad.rotation == 0.0 { DMat2::IDENTITY } else { DMat2::from_angle(-f64::from(quad.rotation)) };
    let matrix = turn * DMat2::from_diagonal(Vec2::from(quad.size).as_dvec2() * size);
    DAffine2::from_mat2_translation(matrix, -(matrix * Vec2::from(quad.pivot).as_dvec2()))
}

/// A quad with no area gets NaNs, and so covers nothing.
fn inverse(matrix: DMat2) -> DMat2 {
    matrix.try_inverse().unwrap_or(DMat2::NAN)
}
