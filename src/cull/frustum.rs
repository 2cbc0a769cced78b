//! The space behind a rectangle of the screen.

use glam::{DVec2, DVec3, DVec4};

use crate::camera::Camera;
use crate::layers::Layers;
use crate::query::{Filter, Section};

/// Its planes count from the camera's eye, and are not negative on the side that they keep.
#[derive(Clone, Debug)]
pub(crate) struct Frustum {
    pub camera: Camera,
    /// The query's filter, with its distance range turned into sections.
    pub filter: Filter,
    /// The rectangle in physical pixels, within the viewport.
    pub min: DVec2,
    pub max: DVec2,
    /// The four sides, near, and far if there is one.
    pub bounds: Vec<DVec4>,
    /// The filter's sections.
    pub sections: Vec<Section>,
}

impl Frustum {
    /// `depth` is the world plane whose value the filter's distance range limits.
    pub fn new(camera: &Camera, min: DVec2, max: DVec2, filter: &Filter, depth: DVec4) -> Self {
        let Camera { near, far, viewport, eye, .. } = *camera;
        let (min, max) = (min.max(viewport.offset), max.min(viewport.offset + viewport.size));
        let [left, right, top, bottom] = Self::sides(camera, min, max);
        let mut bounds = vec![left, right, top, bottom, near];
        bounds.extend((far.truncate() != DVec3::ZERO).then_some(far));
        let filter = filter.with_distance_along(depth);
        let sections = filter.sections().iter().map(|cut| cut.counted_from(eye)).collect();
        Self { camera: *camera, filter, min, max, bounds, sections }
    }

    /// The four planes around a rectangle of the screen.
    pub fn sides(&Camera { x, y, w, .. }: &Camera, min: DVec2, max: DVec2) -> [DVec4; 4] {
        [x - w * min.x, w * max.x - x, y - w * min.y, w * max.y - y]
    }

    /// Keeps w above 0. Only beside the view can a point that an oblique near plane keeps lie behind the eye.
    #[inline]
    pub fn ahead(camera: &Camera) -> DVec4 {
        camera.w - camera.near * (1e-9 * camera.w.truncate().length())
    }

    /// The same behind a square, which may reach out of the viewport.
    pub fn around(&self, centre: DVec2, half: f64) -> Self {
        self.between(centre - half, centre + half)
    }

    /// The same behind any rectangle.
    pub fn between(&self, min: DVec2, max: DVec2) -> Self {
        let mut frustum = Self { min, max, ..self.clone() };
        frustum.bounds[..4].copy_from_slice(&Self::sides(&self.camera, frustum.min, frustum.max));
        frustum
    }

    /// The sections that cut an object on these layers.
    pub fn sections_on(&self, layers: Layers) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(move |cut| cut.layers.intersects(layers))
    }
}
