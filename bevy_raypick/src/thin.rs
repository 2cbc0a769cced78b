//! Finds the lines and points near a pointer.

use bevy::math::DVec3;
use raypick::{Camera, CpuPicker, Filter, Hit, Layers, Radius, Ray, Scene};

/// The layer of the meshes that are made of lines or points.
pub const THIN: Layers = Layers::from_bits(0b100);

/// Each entity takes a search of its own, so a pointer looks at no more than this.
const MOST_ENTITIES: usize = 64;

/// One hit for each entity within some pixels of a ray, best first, unless it is behind a surface at a distance.
///
/// One that is drawn on that surface comes just before it.
pub fn near<'a>(
    (picker, scene): (&'a mut CpuPicker, &'a Scene),
    (camera, ray, pixels): (Camera, Ray, f32),
    surface: Option<f64>,
) -> impl Iterator<Item = Hit> + 'a {
    let at = |ray: Ray, distance: f64| DVec3::from(ray.origin()) + DVec3::from(ray.direction()) * distance;
    let cursor = camera.project(at(ray, surface.unwrap_or(1.0)));
    // A surface that leans by 60° is deeper by about twice the tolerance's width at its rim.
    let end = surface.zip(cursor).and_then(|(surface, [x, y])| {
        let beside = camera.ray([x + f64::from(pixels.max(1.0)), y]).ok()?;
        Some(surface + 2.0 * at(beside, surface).distance(at(ray, surface)))
    });
    let mut filter = Filter::new().layers(THIN).distance(..=end.unwrap_or(f64::INFINITY));
    let next = move || {
        let hit = picker.pick(scene, Radius::new(&camera, cursor?, pixels).ok()?.filter(filter.clone())).ok()?.value;
        let mut hit = hit?;
        filter = filter.clone().ignore([hit.target]);
        hit.distance = hit.distance.min(surface.map_or(f64::INFINITY, |surface| (surface as f32).next_down().into()));
        Some(hit)
    };
    std::iter::from_fn(next).take(MOST_ENTITIES)
}
