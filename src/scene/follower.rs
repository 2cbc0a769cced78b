//! A picker's tree over a scene's objects, kept in step at the cost of what changed.

use std::collections::BTreeSet;

use glam::{DVec3, Vec3};

use super::{MeshData, ObjectState, Snapshot};
use crate::bvh::{DynamicTree, VACANT};
use crate::math::Aabb;
use crate::parallel;

#[derive(Clone, Debug)]
pub(crate) struct Follower {
    scene: u32,
    revision: u64,
    /// The boxes count from this point amid the objects, so that f32 serves far from the origin.
    pub anchor: DVec3,
    /// The slots of the pickable objects, but for those with host instances. A host mesh stands as a point.
    pub objects: DynamicTree,
    pub bounds: Aabb,
    /// The slots of the pickable objects that have a host mesh or host instances.
    pub hosted: BTreeSet<u32>,
    users: Users,
}

/// What [`Follower::follow`] found.
#[derive(Debug, Default)]
#[cfg_attr(not(gpu), allow(dead_code))]
pub(crate) struct Changes {
    /// The objects that were edited, or whose mesh was reshaped. One may stand twice.
    pub objects: Vec<u32>,
    /// The positions in the tree that changed, or `None` if it was built anew.
    pub positions: Option<Vec<u32>>,
}

impl Default for Follower {
    fn default() -> Self {
        let (hosted, users) = Default::default();
        let (objects, bounds) = (DynamicTree::build(&[]), Aabb::EMPTY);
        Self { scene: 0, revision: 0, anchor: DVec3::ZERO, objects, bounds, hosted, users }
    }
}

impl Follower {
    #[inline]
    pub fn is_at(&self, scene: &Snapshot) -> bool {
        (self.scene, self.revision) == (scene.scene, scene.revision)
    }

    /// The revision from which it can follow this scene. `None` for another scene, or an older state of this one.
    pub fn revision_in(&self, scene: &Snapshot) -> Option<u64> {
        (self.scene == scene.scene && self.revision <= scene.revision).then_some(self.revision)
    }

    pub fn follow(&mut self, scene: &Snapshot) -> Changes {
        let known = self.revision_in(scene);
        if known.is_none() {
            *self = Self::default();
        }
        let since = self.revision;
        (self.scene, self.revision) = (scene.scene, scene.revision);

        let mut objects = Vec::new();
        scene.objects.changed_since(since).for_each(|(slot, object)| {
            self.users.set(slot, object.as_ref().map_or(VACANT, |object| object.mesh.slot));
            objects.push(slot);
        });
        if known.is_some() {
            for (slot, mesh) in scene.meshes.changed_since(since) {
                if mesh.as_ref().is_some_and(|mesh| mesh.shaped_at > since) {
                    objects.extend(self.users_of(slot));
                }
            }
        }
        for &slot in &objects {
            let object = scene.object_at(slot).filter(|object| object.is_pickable());
            if object.is_some_and(|object| is_hosted(scene, object)) {
                self.hosted.insert(slot);
            } else if !self.hosted.is_empty() {
                self.hosted.remove(&slot);
            }
            if known.is_some() {
                self.objects.set(slot, object.map_or(Aabb::EMPTY, |object| world_bounds(scene, object, self.anchor)));
            }
        }
        let positions = (known.is_some() && !self.objects.is_spent()).then(|| self.objects.commit());
        if positions.is_none() {
            self.rebuild(scene);
        }
        self.bounds = self.objects.tree().bounds();
        Changes { objects, positions }
    }

    /// The slots of the objects that use a mesh.
    pub fn users_of(&self, mesh: u32) -> &[u32] {
        self.users.of_mesh.get(mesh as usize).map_or(&[], Vec::as_slice)
    }

    fn rebuild(&mut self, scene: &Snapshot) {
        let pickable: Vec<_> = scene.objects().filter(|object| object.state.is_pickable()).collect();
        let sample = pickable.iter().step_by(pickable.len() / 256 + 1).map(|object| {
            let local = local_bounds(scene, object.state).0;
            object.state.transform.point_from(DVec3::ZERO, local.centre().as_dvec3())
        });
        let anchor = median(sample.collect());
        let mut leaves = parallel::map(pickable.len(), 1 << 13, |i| {
            (pickable[i].id().slot, world_bounds(scene, pickable[i].state, anchor))
        });
        leaves.retain(|leaf| !leaf.1.is_empty());
        (self.anchor, self.objects) = (anchor, DynamicTree::build(&leaves));
    }

    pub fn memory(&self) -> usize {
        let lists: usize = self.users.of_mesh.iter().map(Vec::capacity).sum();
        self.objects.memory() + size_of::<u32>() * (lists + 2 * self.users.places.capacity())
    }
}

fn is_hosted(scene: &Snapshot, object: &ObjectState) -> bool {
    object.instances.is_some() || scene.mesh_at(object.mesh.slot).is_some_and(|mesh| mesh.mesh.owned().is_none())
}

/// A box around the object in its own space, and the radius of a ball about its centre that holds it too.
#[inline]
fn local_bounds(scene: &Snapshot, object: &ObjectState) -> (Aabb, f64) {
    match (scene.mesh_at(object.mesh.slot).map(|mesh| &mesh.mesh.data), &object.pose) {
        (Some(MeshData::Owned(mesh)), None) => (mesh.shape.bounds, mesh.shape.radius),
        (Some(MeshData::Owned(mesh)), Some(pose)) => (mesh.posed_bounds(pose), f64::MAX.sqrt()),
        (Some(MeshData::Host(_)), _) => (Aabb::point(Vec3::ZERO), 0.0),
        (None, _) => (Aabb::EMPTY, 0.0),
    }
}

#[inline]
fn world_bounds(scene: &Snapshot, object: &ObjectState, anchor: DVec3) -> Aabb {
    let (local, radius) = local_bounds(scene, object);
    if local.is_empty() || object.instances.is_some() {
        Aabb::EMPTY
    } else {
        object.transform.enclose(anchor, local, radius)
    }
}

fn median(mut points: Vec<DVec3>) -> DVec3 {
    DVec3::from_array([0, 1, 2].map(|axis| {
        points.sort_unstable_by(|a, b| a[axis].total_cmp(&b[axis]));
        points.get(points.len() / 2).map_or(0.0, |point| point[axis])
    }))
}

/// Which objects use each mesh, so that a reshaped mesh finds them without a scan.
#[derive(Clone, Debug, Default)]
struct Users {
    of_mesh: Vec<Vec<u32>>,
    /// For each object slot: its mesh or [`VACANT`], and its place in that mesh's list.
    places: Vec<(u32, u32)>,
}

impl Users {
    #[inline]
    fn set(&mut self, object: u32, mesh: u32) {
        if self.places.len() <= object as usize {
            self.places.resize(object as usize + 1, (VACANT, 0));
        }
        let (old_mesh, place) = self.places[object as usize];
        if old_mesh == mesh {
            return;
        }
        if let Some(list) = self.of_mesh.get_mut(old_mesh as usize) {
            list.swap_remove(place as usize);
            if let Some(&moved) = list.get(place as usize) {
                self.places[moved as usize].1 = place;
            }
        }
        self.places[object as usize].0 = mesh;
        if mesh != VACANT {
            self.of_mesh.resize_with(self.of_mesh.len().max(mesh as usize + 1), Vec::new);
            self.places[object as usize].1 = self.of_mesh[mesh as usize].len() as u32;
            self.of_mesh[mesh as usize].push(object);
        }
    }
}
