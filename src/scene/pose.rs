//! How an object bends its mesh.

use glam::{Affine3A, DAffine3, DVec3};

use crate::math::{Matrix, matrix};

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
