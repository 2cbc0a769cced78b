//! Tests boxes against a volume of planes, eight at a time, erring towards "it may be either".

use glam::{DVec2, DVec3, DVec4, Vec3, Vec4};

use super::frustum::Frustum;
use crate::bvh::{Boxes, WIDTH};
use crate::camera::Camera;
use crate::layers::Layers;
use crate::math::{Aabb, ROUNDING_32, ROUNDING_64, Transform, plane_at};

/// The lanes that are set in a mask.
#[inline]
pub(crate) fn lanes(mut mask: u8) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// Masks of a node's boxes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sides {
    /// The boxes of which the sections may leave something.
    pub remaining: u8,
    /// The boxes that no section touches.
    pub uncut: u8,
    /// The boxes that lie wholly outside the bounds.
    pub outside: u8,
    /// The boxes that lie wholly within them.
    pub inside: u8,
}

impl Sides {
    pub fn touching(self) -> u8 {
        self.remaining & !self.outside
    }
}

#[derive(Clone, Copy, Debug)]
struct LocalPlane {
    normal: Vec3,
    /// A box is wholly behind the plane if its greatest dot product is under this.
    behind: f32,
    /// A box is wholly before the plane if its least dot product is over this.
    before: f32,
}

/// A volume, moved into the space of one tree.
#[derive(Clone, Debug, Default)]
pub(crate) struct Culler {
    /// The bounds, then the sections.
    planes: Vec<LocalPlane>,
    bound_count: usize,
    /// The camera's x, y and w.
    screen: [DVec4; 3],
    /// The near plane, and three planes that lie under it wherever [`Self::narrow_to`] said.
    depths: [DVec4; 4],
    /// For each of those three, the multiples of the screen's x and y that turn the near plane into it.
    slopes: [DVec2; 3],
}

impl Culler {
    /// Aims it at a tree with the box `extent`, placed by `transform`. The planes count from `origin`.
    pub fn aim_planes(
        &mut self,
        (bounds, cuts): (impl IntoIterator<Item = DVec4>, impl IntoIterator<Item = DVec4>),
        origin: DVec3,
        transform: &Transform,
        extent: Aabb,
    ) {
        let (local_size, world_size) = (extent.magnitude(), transform.magnitude(origin, extent.magnitude()));
        let (centre, half) = extent.centre_and_half();
        let to_local = |plane: DVec4| {
            let local = transform.plane_to_local(origin, plane);
            let slack = f64::from(ROUNDING_32) * plane_at(local.abs(), local_size)
                + 4.0 * ROUNDING_64 * plane_at(plane.abs(), DVec3::splat(world_size));
            // Most planes pass the whole tree by, and need no test at all.
            if plane_at(local, centre) - local.truncate().abs().dot(half) > slack {
                return None;
            }
            // With a normal this short, no dot product with an f32 point overflows.
            let scale = 0.25 / local.truncate().abs().max_element().max(1e-250);
            let (behind, before) = (((-slack - local.w) * scale) as f32, ((slack - local.w) * scale) as f32);
            let normal = (local.truncate() * scale).as_vec3();
            Some(LocalPlane { normal, behind: behind - f32::MIN_POSITIVE, before: before + f32::MIN_POSITIVE })
        };
        self.planes.clear();
        self.planes.reserve(8);
        self.planes.extend(bounds.into_iter().filter_map(to_local));
        self.bound_count = self.planes.len();
        self.planes.extend(cuts.into_iter().filter_map(to_local));
    }

    /// Aims a frustum at the tree of an object on these layers.
    pub fn aim(&mut self, frustum: &Frustum, transform: &Transform, extent: Aabb, layers: Layers) {
        self.aim_cut(frustum, frustum.sections_on(layers).map(|cut| cut.plane), transform, extent);
    }

    /// Aims a frustum at a tree of objects.
    pub fn aim_at_objects(&mut self, frustum: &Frustum, anchor: DVec3, extent: Aabb) {
        self.aim_at_any_layer(frustum, &Transform::moved_to(anchor), extent);
    }

    /// Only the sections for all layers cut.
    pub fn aim_at_any_layer(&mut self, frustum: &Frustum, transform: &Transform, extent: Aabb) {
        let cuts = frustum.sections.iter().filter(|cut| cut.layers == Layers::ALL).map(|cut| cut.plane);
        self.aim_cut(frustum, cuts, transform, extent);
    }

    fn aim_cut(&mut self, frustum: &Frustum, cuts: impl Iterator<Item = DVec4>, transform: &Transform, extent: Aabb) {
        self.aim_camera(&frustum.camera, (frustum.bounds.iter().copied(), cuts), transform, extent);
    }

    pub(super) fn aim_camera(
        &mut self,
        camera: &Camera,
        planes: (impl Iterator<Item = DVec4>, impl Iterator<Item = DVec4>),
        transform: &Transform,
        extent: Aabb,
    ) {
        self.aim_planes(planes, camera.eye, transform, extent);
        let local = |row| transform.plane_to_local(camera.eye, row);
        (self.screen, self.depths) = ([local(camera.x), local(camera.y), local(camera.w)], [local(camera.near); 4]);
    }

    #[inline]
    pub fn sides(&self, node: &Boxes) -> Sides {
        let (bounds, cuts) = self.planes.split_at(self.bound_count);
        let ((outside, inside), (cut, uncut)) = (behind_and_before(bounds, node), behind_and_before(cuts, node));
        let filled =
            (0..2).fold(0, |mask, half| mask | side(node, 0, half).cmple(side(node, 3, half)).bitmask() << (4 * half));
        Sides { remaining: filled as u8 & !cut, uncut, outside, inside }
    }

    /// For each box of a node, no point of it is nearer to a pixel than this.
    #[inline]
    pub fn pixels_from(&self, pixel: DVec2, node: &Boxes) -> [f32; WIDTH] {
        self.pixels_with_slack(pixel, node, Vec3::ZERO)
    }

    /// The same, if x and y about that pixel, and w, may each be off by some slack.
    #[inline]
    pub(super) fn pixels_with_slack(&self, pixel: DVec2, node: &Boxes, slack: Vec3) -> [f32; WIDTH] {
        let [x, y, w] = self.screen;
        let (x, y, w) = ((x - w * pixel.x).as_vec4(), (y - w * pixel.y).as_vec4(), w.as_vec4());
        let four = |half: usize| {
            let (mut centre, mut extent) = ([Vec4::ZERO; 3], [Vec4::ZERO; 3]);
            for axis in 0..3 {
                let (low, high) = (side(node, axis, half) * 0.5, side(node, axis + 3, half) * 0.5);
                centre[axis] = low + high;
                extent[axis] = high - low + (low.abs() + high.abs()) * (2.0 * ROUNDING_32);
            }
            let value = |row: Vec4| centre[0] * row.x + centre[1] * row.y + centre[2] * row.z + row.w;
            let spread = |row: Vec4, slack: f32| {
                let row = row.abs();
                extent[0] * row.x + extent[1] * row.y + extent[2] * row.z + (row.w * ROUNDING_32 + 1e-36 + slack)
            };
            let greatest_w = value(w) + spread(w, slack.z);
            let gap = |row: Vec4, slack: f32| (value(row).abs() - spread(row, slack)).max(Vec4::ZERO) / greatest_w;
            let (across, down) = (gap(x, slack.x), gap(y, slack.y));
            let pixels = (across * across + down * down).sqrt() * (1.0 - ROUNDING_32) - 1e-5;
            // An overflow, or a box behind the eye, gives no bound.
            Vec4::select(
                pixels.cmpgt(Vec4::ZERO) & pixels.cmplt(Vec4::MAX) & greatest_w.cmpgt(Vec4::ZERO),
                pixels,
                Vec4::ZERO,
            )
            .to_array()
        };
        bytemuck::cast([four(0), four(1)])
    }

    /// Has [`Self::least_depth`] look only at what lies in a square of the screen.
    ///
    /// The nearest corner of a large box may lie far to the side. Adding multiples of the square's sides to the near plane
    /// turns it to face along an axis, and so gives the depth at which the square enters the box's slab on that axis.
    pub fn narrow_to(&mut self, centre: DVec2, half: f64) {
        let ([x, y, w], near) = (self.screen, self.depths[0]);
        let (x, y) = (x - w * centre.x, y - w * centre.y);
        let ahead = x.truncate().cross(y.truncate());
        let (across, down) = (y.truncate().cross(near.truncate()) / ahead, near.truncate().cross(x.truncate()) / ahead);
        for axis in 0..3 {
            let is_steep = ahead[axis].abs() > 0.01 * x.truncate().length() * y.truncate().length();
            self.slopes[axis] = if is_steep { DVec2::new(across[axis], down[axis]) } else { DVec2::ZERO };
            self.depths[axis + 1] = self.plane_under(self.slopes[axis], centre, DVec2::splat(half));
        }
    }

    /// A plane whose heights are at most those above the near plane, within a rectangle of the screen.
    #[inline]
    fn plane_under(&self, slope: DVec2, centre: DVec2, half: DVec2) -> DVec4 {
        let [x, y, w] = self.screen;
        self.depths[0] + (x - w * centre.x) * slope.x + (y - w * centre.y) * slope.y - w * slope.abs().dot(half)
    }

    /// A bound on the least height of a box above the near plane.
    #[inline]
    pub fn least_depth(&self, bounds: Aabb) -> f64 {
        least_above(self.depths, bounds)
    }

    /// The same, for what it holds within a rectangle of the screen.
    #[inline]
    pub fn least_depth_in(&self, bounds: Aabb, centre: DVec2, half: DVec2) -> f64 {
        least_above(self.slopes.map(|slope| self.plane_under(slope, centre, half)), bounds)
    }

    /// The least in a box of a weighted sum of the depth, the clip x and y about a pixel, and 1.
    #[inline]
    pub fn least_sum(&self, bounds: Aabb, pixel: DVec2, weights: DVec4) -> f64 {
        let [x, y, w] = self.screen;
        let across = (x - w * pixel.x) * weights.y + (y - w * pixel.y) * weights.z;
        least_above([self.depths[0] * weights.x + across], bounds) + weights.w
    }

    /// The least height of a box above the near plane, whatever [`Self::narrow_to`] said.
    #[inline]
    pub(super) fn least_height(&self, bounds: Aabb) -> f64 {
        let ((centre, half), near) = (bounds.centre_and_half(), self.depths[0]);
        plane_at(near, centre)
            - near.truncate().abs().dot(half)
            - ROUNDING_64 * plane_at(near.abs(), centre.abs() + half)
    }

    /// The centre and half extents, in pixels, of a rectangle around a box. `None` if the box reaches behind the eye.
    #[inline]
    pub fn on_screen(&self, bounds: Aabb) -> Option<(DVec2, DVec2)> {
        self.on_screen_with_slack(bounds, |_| DVec3::ZERO)
    }

    /// The same, with the slack about the rectangle's centre.
    #[inline]
    pub(super) fn on_screen_with_slack(&self, bounds: Aabb, slack: impl Fn(DVec2) -> DVec3) -> Option<(DVec2, DVec2)> {
        let (centre, half) = bounds.centre_and_half();
        let [x, y, w] = self.screen;
        let depth = plane_at(w, centre);
        let pixel = DVec2::new(plane_at(x, centre), plane_at(y, centre)) / depth;
        let slack = slack(pixel);
        let least_depth = depth - w.truncate().abs().dot(half) - slack.z;
        let spread = |row: DVec4, pixel: f64| (row - w * pixel).truncate().abs().dot(half);
        let spread = (DVec2::new(spread(x, pixel.x), spread(y, pixel.y)) + slack.truncate()) / least_depth;
        (least_depth > 0.0).then_some((pixel, spread + 1e-6))
    }
}

/// The greatest of a box's least heights above some planes.
#[inline]
fn least_above(planes: impl IntoIterator<Item = DVec4>, bounds: Aabb) -> f64 {
    let (centre, half) = bounds.centre_and_half();
    let least = |plane: DVec4| plane_at(plane, centre) - plane.truncate().abs().dot(half);
    planes.into_iter().map(least).fold(f64::NEG_INFINITY, f64::max)
}

/// One side of four of a node's boxes.
#[inline(always)]
fn side(node: &Boxes, side: usize, half: usize) -> Vec4 {
    Vec4::from_slice(&node.sides[side][4 * half..])
}

/// The boxes that lie wholly behind some plane, and those that lie wholly before all.
#[inline]
fn behind_and_before(planes: &[LocalPlane], node: &Boxes) -> (u8, u8) {
    let (mut any_behind, mut not_before) = (0, 0);
    for plane in planes {
        for half in 0..2 {
            let (mut least, mut greatest) = (Vec4::ZERO, Vec4::ZERO);
            for axis in 0..3 {
                let (low, high) =
                    (side(node, axis, half) * plane.normal[axis], side(node, axis + 3, half) * plane.normal[axis]);
                least += low.min(high);
                greatest += low.max(high);
            }
            any_behind |= greatest.cmplt(Vec4::splat(plane.behind)).bitmask() << (4 * half);
            not_before |= least.cmple(Vec4::splat(plane.before)).bitmask() << (4 * half);
        }
    }
    (any_behind as u8, !not_before as u8)
}
