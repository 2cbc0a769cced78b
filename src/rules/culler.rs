//! Tests boxes against a volume of planes, eight at a time, erring towards "it may be either".

use glam::{DVec2, DVec3, DVec4, Vec3, Vec4};

use super::frustum::Frustum;
use crate::bvh::Node;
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
    bounds: Vec<LocalPlane>,
    cuts: Vec<LocalPlane>,
    /// The camera's x, y and w.
    screen: [DVec4; 3],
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
        let to_local = |plane: DVec4| {
            let local = transform.plane_to_local(origin, plane);
            let slack = f64::from(ROUNDING_32) * plane_at(local.abs(), local_size)
                + 4.0 * ROUNDING_64 * plane_at(plane.abs(), DVec3::splat(world_size));
            // With a normal this short, no dot product with an f32 point overflows.
            let scale = 0.25 / local.truncate().abs().max_element().max(1e-250);
            let [behind, before] = [-slack, slack].map(|slack| ((slack - local.w) * scale) as f32);
            let normal = (local.truncate() * scale).as_vec3();
            LocalPlane { normal, behind: behind - f32::MIN_POSITIVE, before: before + f32::MIN_POSITIVE }
        };
        self.bounds.clear();
        self.bounds.extend(bounds.into_iter().map(to_local));
        self.cuts.clear();
        self.cuts.extend(cuts.into_iter().map(to_local));
    }

    /// Aims a frustum at the tree of an object on these layers.
    pub fn aim(&mut self, frustum: &Frustum, transform: &Transform, extent: Aabb, layers: Layers) {
        self.aim_cut(frustum, frustum.cuts_on(layers), transform, extent);
    }

    /// Aims a frustum at a tree of objects, which only the sections for all layers can cut.
    pub fn aim_at_objects(&mut self, frustum: &Frustum, anchor: DVec3, extent: Aabb) {
        let cuts = frustum.cuts.iter().filter(|cut| cut.layers == Layers::ALL).map(|cut| cut.plane);
        self.aim_cut(frustum, cuts, &Transform { translation: anchor, ..Transform::IDENTITY }, extent);
    }

    fn aim_cut(&mut self, frustum: &Frustum, cuts: impl Iterator<Item = DVec4>, transform: &Transform, extent: Aabb) {
        let camera = &frustum.camera;
        self.aim_planes((frustum.bounds.iter().copied(), cuts), camera.eye, transform, extent);
        self.screen = [camera.x, camera.y, camera.w].map(|row| transform.plane_to_local(camera.eye, row));
    }

    #[inline]
    pub fn sides(&self, node: &Node) -> Sides {
        let half = |side: usize, half: usize| Vec4::from_slice(&node.sides[side][4 * half..]);
        let mask = |test: &dyn Fn(usize) -> glam::BVec4A| (test(0).bitmask() | test(1).bitmask() << 4) as u8;
        let behind_and_before = |planes: &[LocalPlane]| {
            planes.iter().fold((0, u8::MAX), |(any_behind, all_before), plane| {
                let [least, greatest] = [false, true].map(|greatest| {
                    let side = |axis: usize| axis + 3 * usize::from((plane.normal[axis] >= 0.0) == greatest);
                    let Vec3 { x, y, z } = plane.normal;
                    [0, 1].map(|i| half(side(0), i) * x + half(side(1), i) * y + half(side(2), i) * z)
                });
                let behind = mask(&|i| greatest[i].cmplt(Vec4::splat(plane.behind)));
                (any_behind | behind, all_before & mask(&|i| least[i].cmpgt(Vec4::splat(plane.before))))
            })
        };
        let filled = mask(&|i| half(0, i).cmple(half(3, i)));
        let ((outside, inside), (cut, uncut)) = (behind_and_before(&self.bounds), behind_and_before(&self.cuts));
        Sides { remaining: filled & !cut, uncut, outside, inside }
    }

    /// The centre and half extents, in pixels, of a rectangle around a box. `None` if the box reaches behind the eye.
    #[inline]
    pub fn on_screen(&self, bounds: Aabb) -> Option<(DVec2, DVec2)> {
        let (centre, half) = bounds.centre_and_half();
        let [x, y, w] = self.screen;
        let depth = plane_at(w, centre);
        let least_depth = depth - w.truncate().abs().dot(half);
        let pixel = DVec2::new(plane_at(x, centre), plane_at(y, centre)) / depth;
        let spread = |row: DVec4, pixel: f64| (row - w * pixel).truncate().abs().dot(half);
        let spread = DVec2::new(spread(x, pixel.x), spread(y, pixel.y)) / least_depth;
        (least_depth > 0.0).then_some((pixel, spread + 1e-6))
    }
}
