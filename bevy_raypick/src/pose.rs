//! Reads an entity's joints and morph weights as Bevy's vertex shader gets them.

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::prelude::*;
use raypick::Pose;

use crate::convert::Rig;

type Posable =
    (Entity, Ref<'static, ViewVisibility>, AnyOf<(Ref<'static, SkinnedMesh>, Ref<'static, MeshMorphWeights>)>);

#[derive(SystemParam)]
pub struct Poses<'w, 's> {
    posable: Query<'w, 's, Posable>,
    /// Bevy goes on drawing with the last matrix of a disabled joint.
    joints: Query<'w, 's, Ref<'static, GlobalTransform>, Allow<Disabled>>,
    shared_weights: Query<'w, 's, Ref<'static, MorphWeights>>,
    bind_poses: Res<'w, Assets<SkinnedMeshInverseBindposes>>,
    rebound: Query<'w, 's, Entity, AssetChanged<SkinnedMesh>>,
    unskinned: RemovedComponents<'w, 's, SkinnedMesh>,
    unmorphed: RemovedComponents<'w, 's, MeshMorphWeights>,
}

impl Poses<'_, '_> {
    /// Adds the entities whose pose has changed. If only those `in_view` matter, another waits until it is.
    ///
    /// A joint or an owner of weights that was just `enabled` counts as changed.
    pub fn list_changed(&mut self, enabled: &EntityHashSet, in_view: bool, changed: &mut Vec<Entity>) {
        changed.extend(self.unskinned.read().chain(self.unmorphed.read()).chain(&self.rebound));
        for (entity, view, (skin, weights)) in &self.posable {
            let is_changed = || {
                view.is_changed()
                    || skin.is_some_and(|skin| self.has_moved(&skin, enabled))
                    || weights.is_some_and(|weights| self.has_morphed(&weights, enabled))
            };
            if (view.get() || !in_view) && is_changed() {
                changed.push(entity);
            }
        }
    }

    /// The transform and the pose that put an entity's mesh where Bevy draws it.
    pub fn of(&self, entity: Entity, transform: &GlobalTransform, rig: Rig) -> (Mat4, Option<Pose>) {
        let (skin, weights) = self.posable.get(entity).map(|(_, _, posable)| posable).unwrap_or_default();
        let (mut world_from_local, mut pose) = (transform.to_matrix(), None);
        if let Some(weights) = weights.filter(|_| rig.morph_targets > 0) {
            pose = Some(Pose::new().morph_weights(self.weights(&weights).iter().copied().take(rig.morph_targets)));
        }
        if let Some(skin) = skin.filter(|_| rig.has_skin) {
            // Joints are in world space, so the entity's transform has no say but for one: a mirrored entity is given
            // a mirror, which its joints undo, so that its outside stays its front.
            world_from_local = Mat4::from_scale(vec3(world_from_local.determinant().signum(), 1.0, 1.0));
            let joints = self.joint_matrices(&skin).map(|joint| world_from_local * joint);
            pose = Some(pose.unwrap_or_default().joints(joints));
        }
        (world_from_local, pose)
    }

    fn has_moved(&self, skin: &Ref<SkinnedMesh>, enabled: &EntityHashSet) -> bool {
        skin.is_changed()
            || skin.joints.iter().any(|joint| enabled.contains(joint))
            || self.joints.iter_many(&skin.joints).any(|joint| joint.is_changed())
    }

    fn has_morphed(&self, weights: &Ref<MeshMorphWeights>, enabled: &EntityHashSet) -> bool {
        let MeshMorphWeights::Reference(owner) = **weights else { return weights.is_changed() };
        weights.is_changed()
            || enabled.contains(&owner)
            || self.shared_weights.get(owner).is_ok_and(|shared| shared.is_changed())
    }

    fn weights<'a>(&'a self, weights: &'a MeshMorphWeights) -> &'a [f32] {
        match weights {
            MeshMorphWeights::Value { weights } => weights,
            MeshMorphWeights::Reference(owner) => {
                self.shared_weights.get(*owner).map_or(&[], |shared| shared.into_inner().weights())
            }
        }
    }

    fn joint_matrices(&self, skin: &SkinnedMesh) -> impl Iterator<Item = Mat4> {
        let inverses: &[Mat4] = self.bind_poses.get(&skin.inverse_bindposes).map_or(&[], |inverses| inverses);
        skin.joints.iter().enumerate().map(move |(index, &joint)| match (self.joints.get(joint), inverses.get(index)) {
            (Ok(joint), Some(&inverse)) => joint.affine() * inverse,
            _ => Mat4::IDENTITY,
        })
    }
}
