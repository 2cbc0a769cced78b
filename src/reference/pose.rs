//! Morph targets and skinning.

use glam::{DMat4, DVec3, Mat4, Vec3};

use crate::scene::{OwnedMesh, Pose};

/// The mesh's vertices in a pose: worked out in f64, and rounded once.
pub(super) fn positions(mesh: &OwnedMesh, pose: &Pose) -> Vec<Vec3> {
    let Some(rig) = &mesh.rig else { return mesh.positions.clone() };
    let mut positions: Vec<DVec3> = mesh.positions.iter().copied().map(Vec3::as_dvec3).collect();
    for (displacements, &weight) in rig.morphs.iter().zip(&pose.morph_weights) {
        for (position, displacement) in positions.iter_mut().zip(displacements) {
            *position += displacement.as_dvec3() * f64::from(weight);
        }
    }
    for (position, influences) in positions.iter_mut().zip(&rig.influences) {
        let pulls = influences.joints.into_iter().zip(influences.weights).filter(|&(_, weight)| weight > 0.0);
        let matrices = pulls.filter_map(|(joint, weight)| {
            Some(Mat4::from(*pose.joints.get(usize::from(joint))?).as_dmat4() * f64::from(weight))
        });
        let blend = matrices.reduce(|a, b| a + b).unwrap_or(DMat4::IDENTITY);
        *position = (blend * position.extend(1.0)).truncate();
    }
    positions.into_iter().map(DVec3::as_vec3).collect()
}
