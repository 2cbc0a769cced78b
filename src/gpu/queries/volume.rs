//! The probe for the space behind a rectangle of the screen, which cones and regions start from.

use glam::{DVec2, DVec4};

use super::probes::{ProbeWriter, to_finite};
use crate::cull::Frustum;
use crate::gpu::shader::constants::{VAST, WITH_WALLS};
use crate::gpu::shader::records::Probe;
use crate::math::{Ray, plane_at};
use crate::rules::Cover;

/// A greater weight of a wall could overflow in the shaders.
const MOST_WEIGHT: f64 = 1e9;

/// Its pixels count from `centre`.
pub(super) fn volume(probes: &mut ProbeWriter<'_>, frustum: &Frustum, centre: DVec2, flags: u32) -> Probe {
    covered_volume(probes, frustum, centre, flags, None)
}

/// The same, less what a cover round that centre hides.
pub(super) fn covered_volume(
    probes: &mut ProbeWriter<'_>,
    frustum: &Frustum,
    centre: DVec2,
    flags: u32,
    cover: Option<&Cover>,
) -> Probe {
    let camera = &frustum.camera;
    let axis = Ray { origin: camera.eye, ..camera.ray_through(centre) };
    let (origin, start) = probes.advance(&axis);
    let step = (camera.eye + axis.direction * start) - camera.eye;
    let far = if camera.far.truncate() == glam::DVec3::ZERO { DVec4::W } else { camera.far };
    let [x, y, w, near, far] =
        [camera.x - camera.w * centre.x, camera.y - camera.w * centre.y, camera.w, camera.near, far]
            .map(|plane| plane.with_w(plane_at(plane, step)));

    // The shaders need normals of at most 1 and offsets of at most `VAST`, also once w is multiplied by a side's pixel.
    let (min, max) = (frustum.min - centre, frustum.max - centre);
    let size_of = |plane: DVec4| plane.with_w(plane.w / f64::from(VAST)).abs().max_element();
    let clip_size = size_of(x).max(size_of(y)).max(size_of(w) * max.max(-min).max_element().max(1.0));
    let [clip_x, clip_y, clip_w, depth, far] = [x / clip_size, y / clip_size, w / clip_size, near, far / size_of(far)]
        .map(|plane| plane.to_array().map(to_finite));

    let rectangle = [min.x, min.y, max.x, max.y].map(to_finite);
    let scale_factor = (camera.viewport.scale_factor as f32).next_up().min(VAST);
    let mut probe = Probe {
        clip_x,
        clip_y,
        clip_w,
        depth,
        far,
        origin,
        rectangle,
        scale_factor,
        ..probes.filtered(&frustum.filter, flags)
    };
    if let Some(cover) = cover {
        (probe.cover, probe.cover_side) = (probes.commands.push(&cover.depths), cover.side);
        if !cover.walls.0.is_empty() {
            let walls = Vec::from_iter(cover.walls.0.iter().map(|wall| weights_for(wall.weights, clip_size)));
            probes.commands.push(&cover.wall_sets);
            probes.commands.push(&walls);
            probe.flags |= WITH_WALLS;
        }
    }
    probe
}

/// A wall's weights, for clip rows that were divided by `clip_size`. Nothing lies behind one that does not fit.
fn weights_for(weights: DVec4, clip_size: f64) -> [f32; 4] {
    let weights = weights * DVec4::new(1.0, clip_size, clip_size, 1.0);
    let fits = weights.abs().cmplt(DVec4::splat(MOST_WEIGHT).with_w(VAST.into())).all();
    if fits { weights.as_vec4().into() } else { [0.0, 0.0, 0.0, -1.0] }
}
