//! How an object bends its mesh.

use glam::{Affine3A, DAffine3, DVec3};

use crate::error::{Result, ensure};
use crate::math::{Matrix, matrix};

/// Beyond this many times a joint's own scale from zero, f32 starts to blur what the joint moves.
pub(super) const FAR: f64 = 16.0;

pub(super) fn is_far(point: DVec3, joint: &DAffine3) -> bool {
    point.length() > FAR * (joint.matrix3.abs() * DVec3::ONE).max_element()
}

/// How one object bends its mesh: morph targets first, then joints, and then the object's transform.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pose {
    pub(crate) joints: Vec<DAffine3>,
    pub(crate) morph_weights: Vec<f32>,
}

impl Pose {
    /// The rest pose.
    pub fn new() -> Self {
        Self::default()
    }

    /// One matrix a joint, from the mesh's space to the object's, with the inverse bind matrix included.
    ///
    /// With joints in world space, as Bevy keeps them, give the object the identity transform. Far from the origin,
    /// give them in f64.
    #[must_use]
    pub fn joints<F, M: Matrix<F>>(self, joints: impl IntoIterator<Item = M>) -> Self {
        Self { joints: joints.into_iter().map(|joint| DAffine3::from_mat4(matrix(joint))).collect(), ..self }
    }

    /// One weight a morph target. Targets that are left out weigh nothing.
    #[must_use]
    pub fn morph_weights(self, weights: impl IntoIterator<Item = f32>) -> Self {
        Self { morph_weights: weights.into_iter().collect(), ..self }
    }

    pub(super) fn check_finite(&self) -> Result<()> {
        ensure!(
            self.joints.iter().all(|joint| joint.as_affine3a().is_finite()),
            "pose",
            "a joint matrix is not finite"
        );
        ensure!(self.morph_weights.iter().all(|weight| weight.is_finite()), "pose", "a morph weight is not finite");
        Ok(())
    }

    /// A point amid the joints that lie far from zero, or zero if none does. It depends on no mesh, so that meshes under
    /// one skeleton round their common vertices alike, and no ray passes between them.
    pub(super) fn far_point(&self) -> DVec3 {
        let far = self.joints.iter().filter(|joint| is_far(joint.translation, joint));
        let mut points: Vec<DVec3> = far.map(|joint| joint.translation).collect();
        points.sort_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
        points.get(points.len() / 2).copied().unwrap_or_default()
    }
}

/// A pose that fits an object's mesh, with its matrix palette in f32.
#[derive(Debug)]
pub(crate) struct Palette {
    pub pose: Pose,
    /// The point of the object's space that posed vertices count from, so that f32 serves far from the origin.
    pub origin: DVec3,
    /// The pose's joints, less `origin`.
    pub joints: Vec<Affine3A>,
}

impl Palette {
    pub fn new(pose: Pose, origin: DVec3) -> Self {
        let rounded = |joint: &DAffine3| DAffine3 { translation: joint.translation - origin, ..*joint }.as_affine3a();
        Self { joints: pose.joints.iter().map(rounded).collect(), pose, origin }
    }
}
