//! Skinning and morph targets: what a mesh carries, and the pose that each object gives it.

use glam::{Affine3A, DVec3, Vec3, Vec4};

use super::Positions;
use crate::error::{Result, ensure};
use crate::math::{Aabb, Matrix, ROUNDING_32, Transform, matrix};

/// How one object bends its mesh: morph targets first, then joints, and then the object's transform.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pose {
    pub(crate) joints: Vec<Affine3A>,
    pub(crate) morph_weights: Vec<f32>,
}

impl Pose {
    /// The rest pose.
    pub fn new() -> Self {
        Self::default()
    }

    /// One matrix a joint, from the mesh's space to the object's, with the inverse bind matrix included.
    ///
    /// With joints in world space, as Bevy keeps them, give the object the identity transform.
    #[must_use]
    pub fn joints<F, M: Matrix<F>>(self, joints: impl IntoIterator<Item = M>) -> Self {
        Self { joints: joints.into_iter().map(|joint| Affine3A::from_mat4(matrix(joint).as_mat4())).collect(), ..self }
    }

    /// One weight a morph target. Targets that are left out weigh nothing.
    #[must_use]
    pub fn morph_weights(self, weights: impl IntoIterator<Item = f32>) -> Self {
        Self { morph_weights: weights.into_iter().collect(), ..self }
    }
}

/// Each vertex's joints, and their weights, as the user gave them.
pub(crate) type Skin = (Vec<[u16; 4]>, Vec<[f32; 4]>);

/// Up to four joints that move a vertex. The weights sum to 1, or are all 0 for a vertex that no joint moves.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Influences {
    pub joints: [u16; 4],
    pub weights: [f32; 4],
}

impl Influences {
    fn iter(&self) -> impl Iterator<Item = (usize, f32)> {
        self.joints.map(usize::from).into_iter().zip(self.weights).filter(|&(_, weight)| weight > 0.0)
    }
}

#[derive(Debug)]
pub(crate) struct Rig {
    /// One for each vertex, or none without a skin.
    pub influences: Vec<Influences>,
    /// For each target, a displacement for each vertex.
    pub morphs: Vec<Vec<Vec3>>,
    pub joint_count: usize,
    /// For each target, its largest displacement on each axis.
    morph_extents: Vec<Vec3>,
}

impl Rig {
    pub fn new(vertices: usize, skin: Option<Skin>, morphs: Vec<Positions>) -> Result<Self> {
        let mut influences = Vec::new();
        if let Some((joints, weights)) = skin {
            let counts = (joints.len(), weights.len());
            ensure!(
                counts == (vertices, vertices),
                "skin",
                "it has {counts:?} joints and weights for {vertices} vertices"
            );
            for (vertex, (joints, weights)) in joints.into_iter().zip(weights.into_iter().map(Vec4::from)).enumerate() {
                let sum = weights.element_sum();
                let usable = sum.is_finite() && weights.cmpge(Vec4::ZERO).all();
                ensure!(usable, "skin", "vertex {vertex} has the weights {weights}: negative or not finite");
                influences.push(Influences { joints, weights: if sum > 0.0 { weights / sum } else { weights }.into() });
            }
        }
        let morphs: Vec<Vec<Vec3>> = morphs.into_iter().map(|morph| morph.0).collect();
        for (index, morph) in morphs.iter().enumerate() {
            let count = morph.len();
            ensure!(count == vertices, "morph target", "number {index} moves {count} vertices of {vertices}");
            ensure!(morph.iter().all(|step| step.is_finite()), "morph target", "number {index} is not finite");
        }
        Ok(Self {
            joint_count: influences.iter().flat_map(Influences::iter).map(|(joint, _)| joint + 1).max().unwrap_or(0),
            morph_extents: morphs.iter().map(|morph| morph.iter().fold(Vec3::ZERO, |a, b| a.max(b.abs()))).collect(),
            influences,
            morphs,
        })
    }

    pub fn check(&self, pose: &Pose) -> Result<()> {
        let (joints, weights) = (pose.joints.len(), pose.morph_weights.len());
        let (needed, targets) = (self.joint_count, self.morphs.len());
        ensure!(joints == 0 || joints >= needed, "pose", "it has {joints} joints, and the mesh uses {needed}");
        ensure!(weights <= targets, "pose", "it has {weights} morph weights, and the mesh has {targets} targets");
        ensure!(pose.joints.iter().all(|joint| joint.is_finite()), "pose", "a joint matrix is not finite");
        ensure!(pose.morph_weights.iter().all(|weight| weight.is_finite()), "pose", "a morph weight is not finite");
        Ok(())
    }

    /// For each joint, the box of the vertices that it moves; then the box of those that none does.
    pub fn joint_boxes(&self, positions: &[Vec3]) -> Vec<Aabb> {
        let mut boxes = vec![Aabb::EMPTY; self.joint_count + 1];
        for (vertex, &position) in positions.iter().enumerate().filter(|(_, position)| position.is_finite()) {
            let mut joints = self.influences.get(vertex).into_iter().flat_map(Influences::iter).map(|(joint, _)| joint);
            for joint in [joints.next().unwrap_or(self.joint_count)].into_iter().chain(joints) {
                boxes[joint] = boxes[joint].union(Aabb::point(position));
            }
        }
        boxes
    }

    /// A box around the posed mesh, found without posing it: each vertex is a blend of points in its joints' boxes.
    pub fn posed_bounds(&self, joint_boxes: &[Aabb], pose: &Pose) -> Aabb {
        let morphs = self.morph_extents.iter().zip(&pose.morph_weights);
        let morphed: DVec3 = morphs.map(|(extent, weight)| (*extent * weight.abs()).as_dvec3()).sum();
        let rounding = f64::from(ROUNDING_32) * (2.0 + pose.morph_weights.len() as f64 / 8.0);
        let joints = pose.joints.iter().take(self.joint_count).chain(std::iter::repeat(&Affine3A::IDENTITY));
        let posed = joint_boxes.iter().zip(joints).filter(|(rest, _)| !rest.is_empty()).map(|(rest, joint)| {
            let transform = Transform { linear: joint.matrix3.into(), translation: joint.translation.as_dvec3() };
            let (centre, half) = rest.centre_and_half();
            let slack = rounding * transform.magnitude(DVec3::ZERO, rest.magnitude() + morphed);
            let half = transform.linear.as_dmat3().abs() * (half + morphed);
            Aabb::enclosing(transform.point_from(DVec3::ZERO, centre), half + slack)
        });
        posed.collect()
    }

    pub fn pose_vertex(&self, vertex: usize, rest: Vec3, pose: &Pose) -> Vec3 {
        let morphs = self.morphs.iter().zip(&pose.morph_weights);
        let morphed = morphs.fold(rest, |position, (morph, weight)| position + morph[vertex] * *weight);
        let influences = self.influences.get(vertex).filter(|_| !pose.joints.is_empty());
        let pulls = influences.into_iter().flat_map(Influences::iter);
        let pulls = pulls.map(|(joint, weight)| pose.joints[joint].transform_point3(morphed) * weight);
        pulls.reduce(|a, b| a + b).unwrap_or(morphed)
    }

    pub fn memory(&self) -> usize {
        size_of_val(self.influences.as_slice()) + self.morphs.iter().map(|morph| size_of_val(&morph[..])).sum::<usize>()
    }
}
