//! Texture coordinates, smooth normals and masks.

use glam::{DMat3, DVec2, DVec3, Vec2};

use crate::scene::{Mask, OwnedMesh, Palette, Sampling, Wrap};

/// `None` if there are none, or they are not finite.
pub(super) fn uv(uvs: &[Vec2], vertices: [u32; 3], weights: DVec3) -> Option<DVec2> {
    let weighted = (0..3).map(|corner| Some(uvs.get(vertices[corner] as usize)?.as_dvec2() * weights[corner]));
    weighted.sum::<Option<DVec2>>().filter(|uv| uv.is_finite())
}

/// A vertex's normal in the object's space, posed.
pub(super) fn normal(mesh: &OwnedMesh, palette: Option<&Palette>, vertex: usize) -> Option<DVec3> {
    let mut normal = mesh.attributes.normals.get(vertex)?.as_dvec3();
    let (Some(rig), Some(Palette { pose, .. })) = (&mesh.rig, palette) else { return Some(normal) };
    for (turns, &weight) in mesh.attributes.morph_normals.iter().zip(&pose.morph_weights) {
        normal += turns.get(vertex).copied().unwrap_or_default().as_dvec3() * f64::from(weight);
    }
    let pulls = rig.influences_on(vertex).iter().flat_map(|set| set.joints.into_iter().zip(set.weights));
    let matrices =
        pulls.filter_map(|(joint, weight)| Some(pose.joints.get(usize::from(joint))?.matrix3 * f64::from(weight)));
    let blend = Some(matrices.sum::<DMat3>()).filter(|&blend| blend != DMat3::ZERO).unwrap_or(DMat3::IDENTITY);
    Some(blend.inverse().transpose() * normal)
}

pub(super) fn is_solid(mask: &Mask, uv: DVec2) -> bool {
    is_solid_at_texel(mask, in_texels(mask, uv))
}

pub(super) fn in_texels(mask: &Mask, uv: DVec2) -> DVec2 {
    (mask.uv_transform.matrix2 * uv + mask.uv_transform.translation) * DVec2::from(mask.size.map(f64::from))
}

pub(super) fn is_solid_at_texel(mask: &Mask, place: DVec2) -> bool {
    let [across, down] = [0, 1].map(|axis| texels(mask, axis, place[axis]));
    let at = |x: usize, y: usize| f64::from(mask.alpha[y * mask.size[0] as usize + x]) / 255.0;
    let alpha: f64 = down.iter().flat_map(|&(y, v)| across.iter().map(move |&(x, u)| at(x, y) * u * v)).sum();
    !place.is_finite() || alpha as f32 >= mask.cutoff
}

/// The texels along one axis that a place blends, with their weights. Each is found by folding its own centre.
fn texels(mask: &Mask, axis: usize, at: f64) -> [(usize, f64); 2] {
    let size = f64::from(mask.size[axis]);
    let texel = |centre: f64| {
        let folded = match mask.wrap[axis] {
            Wrap::Repeat => centre - size * (centre / size).floor(),
            Wrap::MirrorRepeat => (centre - 2.0 * size * (centre / (2.0 * size)).round()).abs(),
            Wrap::ClampToEdge => centre,
        };
        folded.clamp(0.0, size - 1.0) as usize
    };
    match mask.sampling {
        Sampling::Nearest => [(texel(at.floor() + 0.5), 1.0), (0, 0.0)],
        Sampling::Linear => {
            [-0.5, 0.5].map(|side| at.round() + side).map(|centre| (texel(centre), 1.0 - (centre - at).abs()))
        }
    }
}
