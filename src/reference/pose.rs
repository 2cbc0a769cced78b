//! Morph targets, skinning and displacement.

use glam::{DMat3, DMat4, DVec3, Vec3};

use crate::scene::{Displacer, DisplacerVertex, ObjectState, OwnedMesh, Palette, TOLERANCE};

/// The mesh's vertices in a pose, less the palette's origin: worked out in f64, and rounded once.
pub(super) fn positions(mesh: &OwnedMesh, Palette { pose, origin, .. }: &Palette) -> Vec<Vec3> {
    let Some(rig) = &mesh.rig else { return mesh.positions.whole().into_owned() };
    let mut positions: Vec<DVec3> = mesh.positions.whole().iter().copied().map(Vec3::as_dvec3).collect();
    for (displacements, &weight) in rig.morphs.iter().zip(&pose.morph_weights) {
        for (position, displacement) in positions.iter_mut().zip(displacements) {
            *position += displacement.as_dvec3() * f64::from(weight);
        }
    }
    for (vertex, position) in positions.iter_mut().enumerate() {
        let pulls = rig.influences_on(vertex).iter().flat_map(|set| set.joints.into_iter().zip(set.weights));
        let matrices = pulls
            .filter(|&(_, weight)| weight != 0.0)
            .filter_map(|(joint, weight)| Some(DMat4::from(*pose.joints.get(usize::from(joint))?) * f64::from(weight)));
        // The division makes the weights sum to 1 in f64 too, which matters far from the origin.
        *position = matrices.reduce(|a, b| a + b).unwrap_or(DMat4::IDENTITY).project_point3(*position) - origin;
    }
    positions.into_iter().map(DVec3::as_vec3).collect()
}

/// Moves each finite vertex by its offset. `None` if one passes the bound.
pub(super) fn displaced(
    object: &ObjectState,
    mesh: &OwnedMesh,
    displacer: &Displacer,
    posed: &[Vec3],
) -> Option<Vec<Vec3>> {
    let displacement = object.displacement()?;
    let linear = if displacement.is_in_world { object.transform.linear.as_dmat3() } else { DMat3::IDENTITY };
    let moved = |(index, &position): (usize, &Vec3)| {
        if !position.is_finite() {
            return Some(position);
        }
        let offset =
            Vec3::from(displacer.0(&DisplacerVertex::of(object, displacement, mesh, index, position))).as_dvec3();
        let local = linear.try_inverse().map_or(DVec3::ZERO, |inverse| inverse * offset);
        (offset.length() <= f64::from(displacement.bound * TOLERANCE)).then(|| (position.as_dvec3() + local).as_vec3())
    };
    posed.iter().enumerate().map(moved).collect()
}
