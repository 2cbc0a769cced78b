//! The skin and the morph targets of a mesh.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, DMat3, DVec3, Vec3, Vec4};

use super::input::Positions;
use super::pose::{FAR, Palette, Pose, is_far};
use crate::error::{Result, ensure};
use crate::math::{Aabb, ROUNDING_32, Transform};

/// A shader loops over a vertex's joints, so their number is bounded.
const MOST_JOINT_SETS: usize = 16;

/// Weights that are all smaller than this, and do not sum to more than 0, are an exporter's rounding of zeros.
const WEIGHT_NOISE: f32 = 8.0 * f32::EPSILON;

/// Four joints for each vertex, and their weights, as the user gave them.
pub(super) type JointSet = (Vec<[u16; 4]>, Vec<[f32; 4]>);

/// Four of the joints that move a vertex.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Influences {
    pub joints: [u16; 4],
    pub weights: [f32; 4],
}

#[derive(Debug)]
pub(crate) struct Rig {
    /// `joint_sets` for each vertex. Its weights sum to 1, or are all 0 if no joint moves it.
    influences: Vec<Influences>,
    pub joint_sets: usize,
    /// For each target, a displacement for each vertex.
    pub morphs: Vec<Vec<Vec3>>,
    joint_count: usize,
    /// Whether every vertex has a joint.
    is_all_skinned: bool,
    /// The greatest sum of one vertex's absolute weights. It exceeds 1 only where a weight is negative.
    overshoot: f32,
    /// For each target, its largest displacement on each axis.
    morph_extents: Vec<Vec3>,
}

impl Rig {
    pub fn new(vertices: usize, sets: &[JointSet], morphs: Vec<Positions>) -> Result<Self> {
        let joint_sets = sets.len();
        ensure!(joint_sets <= MOST_JOINT_SETS, "skin", "it has {joint_sets} joint sets: {MOST_JOINT_SETS} is the most");
        for counts in sets.iter().map(|(joints, weights)| (joints.len(), weights.len())) {
            ensure!(
                counts == (vertices, vertices),
                "skin",
                "it has {counts:?} joints and weights for {vertices} vertices"
            );
        }
        let (mut influences, mut overshoot) = (Vec::with_capacity(vertices * joint_sets), 1.0_f32);
        let mut is_all_skinned = true;
        for vertex in 0..vertices {
            let weights = sets.iter().map(|set| Vec4::from(set.1[vertex]));
            let (sum, size) = (weights.clone().sum::<Vec4>(), weights.clone().map(Vec4::abs).sum::<Vec4>());
            let (sum, size) = (sum.element_sum(), size.element_sum());
            let usable = if sum > 0.0 { (size / sum).is_finite() } else { size < WEIGHT_NOISE };
            ensure!(usable, "skin", "the weights of vertex {vertex} sum to {sum}, which is not finite and above 0");
            let normalised = |weights: Vec4| if sum > 0.0 { weights / sum } else { Vec4::ZERO }.into();
            let joints = sets.iter().map(|set| set.0[vertex]);
            influences
                .extend(joints.zip(weights.map(normalised)).map(|(joints, weights)| Influences { joints, weights }));
            is_all_skinned &= sum > 0.0;
            overshoot = overshoot.max(if sum > 0.0 { size / sum } else { 0.0 });
        }
        let morphs: Vec<Vec<Vec3>> = morphs.into_iter().map(|morph| morph.0).collect();
        for (index, morph) in morphs.iter().enumerate() {
            let count = morph.len();
            ensure!(count == vertices, "morph target", "number {index} moves {count} vertices of {vertices}");
            ensure!(morph.iter().all(|step| step.is_finite()), "morph target", "number {index} is not finite");
        }
        Ok(Self {
            joint_count: weighted_joints(&influences).map(|(joint, _)| joint + 1).max().unwrap_or(0),
            morph_extents: morphs.iter().map(|morph| morph.iter().fold(Vec3::ZERO, |a, b| a.max(b.abs()))).collect(),
            influences,
            joint_sets,
            is_all_skinned,
            overshoot,
            morphs,
        })
    }

    #[inline]
    pub fn influences_on(&self, vertex: usize) -> &[Influences] {
        &self.influences[vertex * self.joint_sets..][..self.joint_sets]
    }

    pub fn check(&self, pose: &Pose) -> Result<()> {
        let (joints, weights) = (pose.joints.len(), pose.morph_weights.len());
        let (needed, targets) = (self.joint_count, self.morphs.len());
        ensure!(joints == 0 || joints >= needed, "pose", "it has {joints} joints, and the mesh uses {needed}");
        ensure!(weights <= targets, "pose", "it has {weights} morph weights, and the mesh has {targets} targets");
        pose.check_finite()
    }

    /// For each joint, the box of the vertices that it moves; then the box of those that none does.
    pub fn joint_boxes(&self, positions: &[Vec3]) -> Vec<Aabb> {
        let mut boxes = vec![Aabb::EMPTY; self.joint_count + 1];
        for (vertex, &position) in positions.iter().enumerate().filter(|(_, position)| position.is_finite()) {
            self.add_to_boxes(&mut boxes, vertex, position);
        }
        boxes
    }

    #[inline]
    pub fn add_to_boxes(&self, joint_boxes: &mut [Aabb], vertex: usize, position: Vec3) {
        let mut joints = weighted_joints(self.influences_on(vertex)).map(|(joint, _)| joint);
        for joint in [joints.next().unwrap_or(self.joint_count)].into_iter().chain(joints) {
            joint_boxes[joint] = joint_boxes[joint].union(Aabb::point(position));
        }
    }

    /// The point that a pose's vertices should count from: the pose's own, unless that would blur this mesh.
    pub fn origin_for(&self, joint_boxes: &[Aabb], pose: &Pose) -> DVec3 {
        let origin = pose.far_point();
        let mut used = joint_boxes.iter().zip(&pose.joints).filter(|(rest, _)| !rest.is_empty());
        let stays_behind =
            used.any(|(_, joint)| is_far(origin, joint) && origin.length() > FAR * joint.translation.length());
        // A vertex that no joint moves keeps its rest position, which counts from zero.
        if self.is_all_skinned && !stays_behind { origin } else { DVec3::ZERO }
    }

    /// A box around the posed mesh, found without posing it: each vertex is a blend of points in its joints' boxes.
    pub fn posed_bounds(&self, joint_boxes: &[Aabb], palette: &Palette) -> Aabb {
        let weights = &palette.pose.morph_weights;
        let morphs = self.morph_extents.iter().zip(weights);
        let morphed: DVec3 = morphs.map(|(extent, weight)| (*extent * weight.abs()).as_dvec3()).sum();
        let rounding = f64::from(ROUNDING_32) * (1.0 + self.joint_sets.max(1) as f64 + weights.len() as f64 / 8.0);
        let joints = palette.joints.iter().take(self.joint_count).chain(std::iter::repeat(&Affine3A::IDENTITY));
        let posed = joint_boxes.iter().zip(joints).filter(|(rest, _)| !rest.is_empty()).map(|(rest, joint)| {
            let transform = Transform { linear: joint.matrix3.into(), translation: joint.translation.as_dvec3() };
            let (centre, half) = rest.centre_and_half();
            let slack = rounding * transform.magnitude(DVec3::ZERO, rest.magnitude() + morphed);
            let half = transform.linear.as_dmat3().abs() * (half + morphed);
            Aabb::enclosing(transform.point_from(DVec3::ZERO, centre), half + slack)
        });
        let bounds: Aabb = posed.collect();
        if self.overshoot == 1.0 || bounds.is_empty() {
            return bounds;
        }
        // With a negative weight a blend leaves the box, but stays within that many times its size.
        let (centre, half) = bounds.centre_and_half();
        Aabb::enclosing(centre, half * f64::from(self.overshoot))
    }

    pub fn pose_vertex(&self, vertex: usize, rest: Vec3, palette: &Palette) -> Vec3 {
        let morphs = self.morphs.iter().zip(&palette.pose.morph_weights);
        let morphed = morphs.fold(rest, |position, (morph, weight)| position + morph[vertex] * *weight);
        let influences = if palette.joints.is_empty() { &[] } else { self.influences_on(vertex) };
        let moved =
            weighted_joints(influences).map(|(joint, weight)| palette.joints[joint].transform_point3(morphed) * weight);
        moved.reduce(|a, b| a + b).unwrap_or(morphed)
    }

    pub fn memory(&self) -> usize {
        size_of_val(self.influences.as_slice()) + self.morphs.iter().map(|morph| size_of_val(&morph[..])).sum::<usize>()
    }
}

impl Palette {
    /// A normal of a vertex that these joints move, of any length. It goes by the inverse transpose of their blend.
    pub fn pose_normal(&self, influences: &[Influences], normal: DVec3) -> DVec3 {
        let weighted = |(joint, weight): (usize, f32)| Some(self.pose.joints.get(joint)?.matrix3 * f64::from(weight));
        let Some(blend) = weighted_joints(influences).filter_map(weighted).reduce(|a, b| a + b) else { return normal };
        let DMat3 { x_axis: x, y_axis: y, z_axis: z } = blend;
        DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y))
            * normal
            * if blend.determinant() < 0.0 { -1.0 } else { 1.0 }
    }
}

/// Each joint that has a weight, with it.
fn weighted_joints(influences: &[Influences]) -> impl Iterator<Item = (usize, f32)> {
    let pairs = influences.iter().flat_map(|set| set.joints.map(usize::from).into_iter().zip(set.weights));
    pairs.filter(|&(_, weight)| weight != 0.0)
}
