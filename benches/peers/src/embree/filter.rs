//! The callback that cuts Embree's triangles out by a mask.

use glam::Vec2;
use raypick::bench::workload::Geometry;

use super::ffi::FilterArguments;

/// # Safety
/// The arguments must be Embree's, for a geometry whose user data points to a live `Geometry`.
pub unsafe extern "C" fn drop_clear_hits(arguments: *const FilterArguments) {
    // SAFETY: the caller's promise, and the layout that `FilterArguments` states.
    let (mesh, valid, hits) = unsafe {
        let FilterArguments { valid, user, hits, count, .. } = *arguments;
        let valid = std::slice::from_raw_parts_mut(valid, count as usize);
        (&*user.cast::<Geometry>(), valid, std::slice::from_raw_parts(hits, 6 * count as usize))
    };
    let (Some(cutout), count) = (&mesh.cutout, valid.len()) else { return };
    for (lane, valid) in valid.iter_mut().enumerate().filter(|(_, valid)| **valid != 0) {
        let [u, v, primitive] = [3, 4, 5].map(|number| hits[number * count + lane]);
        let [a, b, c] = mesh.triangles()[primitive as usize].map(|vertex| Vec2::from(cutout.uvs[vertex as usize]));
        let at = (a + (b - a) * f32::from_bits(u) + (c - a) * f32::from_bits(v)) * cutout.side as f32;
        let [x, y] = at.to_array().map(|texel| (texel as u32).min(cutout.side - 1));
        if cutout.alpha[(y * cutout.side + x) as usize] < 128 {
            *valid = 0;
        }
    }
}
