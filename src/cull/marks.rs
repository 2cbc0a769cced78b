//! Tests the boxes of marks' anchors, each widened by how far its marks reach.

use glam::{DVec2, DVec3, DVec4};

use super::culler::{Culler, Sides};
use super::frustum::Frustum;
use crate::bvh::{Boxes, WIDTH};
use crate::layers::Layers;
use crate::math::{Aabb, Transform};
use crate::scene::Margin;

/// A frustum, moved into the space of one tree. A mark shows from anywhere beside the view, so it has no side planes.
#[derive(Clone, Debug, Default)]
pub(crate) struct MarkCuller {
    culler: Culler,
    /// The world normals of the camera's x, y and w.
    normals: [DVec3; 3],
    scale_factor: f64,
    /// How far in depth any of the marks may lie from its anchor.
    depth_margin: f64,
}

impl MarkCuller {
    /// Aims it at the tree of an object on some layers or, with `None`, at a tree of objects.
    pub fn aim(
        &mut self,
        frustum: &Frustum,
        (transform, extent): (&Transform, Aabb),
        layers: Option<Layers>,
        depth_margin: f32,
    ) {
        let (camera, depth_margin) = (&frustum.camera, f64::from(depth_margin));
        let moved_out = |plane: &DVec4| plane.with_w(plane.w + depth_margin * plane.truncate().length());
        let cuts = frustum.sections.iter().filter(|cut| cut.cuts_all_of(layers));
        let planes = (frustum.bounds[4..].iter().map(moved_out), cuts.map(|cut| cut.plane));
        self.culler.aim_camera(camera, planes, transform, extent);
        self.normals = [camera.x, camera.y, camera.w].map(DVec4::truncate);
        (self.scale_factor, self.depth_margin) = (camera.viewport.scale_factor, depth_margin);
    }

    /// How the boxes lie to the sections, and to the near and far planes.
    #[inline]
    pub fn sides(&self, node: &Boxes) -> Sides {
        let sides = self.culler.sides(node);
        Sides { inside: if self.depth_margin > 0.0 { 0 } else { sides.inside }, ..sides }
    }

    /// In physical pixels. It has room for the one pixel of what has no size.
    #[inline]
    fn pixels(&self, margin: Margin) -> f64 {
        (f64::from(margin.pixels) * self.scale_factor).max(0.75)
    }

    /// How much the rows that are 0 at a pixel, and w, can change within a margin.
    #[inline]
    fn slack_at(&self, pixel: DVec2, margin: Margin) -> DVec3 {
        let [x, y, w] = self.normals;
        let lengths = || DVec3::new((x - w * pixel.x).length(), (y - w * pixel.y).length(), w.length());
        if margin.world > 0.0 { lengths() * f64::from(margin.world) * 1.0001 } else { DVec3::ZERO }
    }

    /// The boxes whose marks may come within a radius of a pixel.
    #[inline]
    pub fn near(&self, pixel: DVec2, radius: f64, node: &Boxes, margin: Margin) -> u8 {
        let pixels = self.culler.pixels_with_slack(pixel, node, self.slack_at(pixel, margin).as_vec3());
        let reach = ((radius + self.pixels(margin)) as f32).next_up();
        (0..WIDTH).fold(0, |mask, lane| mask | u8::from(pixels[lane] <= reach) << lane) & self.sides(node).touching()
    }

    /// A bound on the least height of a box's marks above the near plane.
    #[inline]
    pub fn least_depth(&self, bounds: Aabb) -> f64 {
        self.culler.least_height(bounds) - self.depth_margin
    }

    /// The centre and half extents, in pixels, of a rectangle around a box's marks. `None` if they reach behind the eye.
    #[inline]
    pub fn on_screen(&self, bounds: Aabb, margin: Margin) -> Option<(DVec2, DVec2)> {
        let (centre, half) = self.culler.on_screen_with_slack(bounds, |pixel| self.slack_at(pixel, margin))?;
        Some((centre, half + self.pixels(margin)))
    }
}
