//! A picker's tree over a scene's objects, kept in step at the cost of what changed.

use std::collections::BTreeSet;

use glam::{DVec3, Vec3};

use super::{Mesh, ObjectState, Snapshot};
use crate::bvh::{DynamicTree, VACANT};
use crate::math::Aabb;
use crate::parallel;

/// From this many objects on, their boxes are worth a second thread.
const PARALLEL_OBJECTS: usize = 1 << 13;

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
    /// Of the objects that were edited or reshaped, those that are or were posed or in host buffers. One may stand twice.
    pub posed_or_hosted: Vec<u32>,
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

        let (mut posed_or_hosted, mut slots) = (Vec::new(), Vec::new());
        scene.objects.changed_since(since).for_each(|(slot, _)| slots.push(slot));
        self.take_in(scene, &slots, known.is_some(), &mut posed_or_hosted);
        if known.is_some() {
            let meshes = scene.meshes.changed_since(since);
            let reshaped = meshes.filter(|(_, state)| state.as_ref().is_some_and(|state| state.shaped_at > since));
            let users: Vec<u32> = reshaped.flat_map(|(mesh, _)| self.users_of(mesh)).copied().collect();
            self.take_in(scene, &users, true, &mut posed_or_hosted);
        }
        let positions = (known.is_some() && !self.objects.is_spent()).then(|| self.objects.commit());
        if positions.is_none() {
            self.rebuild(scene);
        }
        self.bounds = self.objects.tree().bounds();
        Changes { posed_or_hosted, positions }
    }

    /// The slots of the objects that use a mesh.
    pub fn users_of(&self, mesh: u32) -> &[u32] {
        self.users.of_mesh.get(mesh as usize).map_or(&[], Vec::as_slice)
    }

    /// Reads these objects anew, and lists those of them that are or were posed or in host buffers.
    fn take_in(&mut self, scene: &Snapshot, slots: &[u32], into_tree: bool, posed_or_hosted: &mut Vec<u32>) {
        let anchor = into_tree.then_some(self.anchor);
        let infos = parallel::map(slots.len(), PARALLEL_OBJECTS, |i| SlotInfo::of(scene, slots[i], anchor));
        for &SlotInfo { slot, mesh, is_hosted, is_posed, .. } in &infos {
            self.users.set(slot, mesh);
            if self.users.mark_posed_or_hosted(slot, is_hosted || is_posed) || is_hosted || is_posed {
                posed_or_hosted.push(slot);
                if is_hosted {
                    self.hosted.insert(slot)
                } else {
                    self.hosted.remove(&slot)
                };
            }
        }
        if into_tree {
            self.objects.set_each(&infos, |info| (info.slot, info.bounds));
        }
    }

    fn rebuild(&mut self, scene: &Snapshot) {
        let pickable = scene.objects().filter(|object| object.state.is_pickable());
        let pickable = pickable
            .filter_map(|object| Some((object.id().slot, object.state, &scene.mesh_at(object.mesh().slot)?.mesh)));
        let pickable: Vec<_> = pickable.collect();
        let sample = pickable.iter().step_by(pickable.len() / 256 + 1).map(|(_, object, mesh)| {
            object.world_from_vertices().point_from(DVec3::ZERO, local_bounds(object, mesh).0.centre().as_dvec3())
        });
        let anchor = median(sample.collect());
        let mut leaves = parallel::map(pickable.len(), PARALLEL_OBJECTS, |i| {
            let (slot, object, mesh) = pickable[i];
            (slot, world_bounds(object, mesh, anchor))
        });
        leaves.retain(|leaf| !leaf.1.is_empty());
        (self.anchor, self.objects) = (anchor, DynamicTree::build(&leaves));
    }

    pub fn memory(&self) -> usize {
        let lists: usize = self.users.of_mesh.iter().map(Vec::capacity).sum();
        self.objects.memory() + size_of::<u32>() * (lists + 2 * self.users.places.capacity())
    }
}

/// What a follower needs to know of an object's slot.
struct SlotInfo {
    slot: u32,
    /// [`VACANT`] if the slot is.
    mesh: u32,
    /// Empty if it cannot be picked, or there is no anchor to count from.
    bounds: Aabb,
    is_hosted: bool,
    is_posed: bool,
}

impl SlotInfo {
    #[inline]
    fn of(scene: &Snapshot, slot: u32, anchor: Option<DVec3>) -> Self {
        let object = scene.object_at(slot);
        let mesh = object.map_or(VACANT, |object| object.mesh.slot);
        let Some((object, state)) = object.filter(|object| object.is_pickable()).zip(scene.mesh_at(mesh)) else {
            return Self { slot, mesh, bounds: Aabb::EMPTY, is_hosted: false, is_posed: false };
        };
        Self {
            slot,
            mesh,
            bounds: anchor.map_or(Aabb::EMPTY, |anchor| world_bounds(object, &state.mesh, anchor)),
            is_hosted: object.instances.is_some() || state.mesh.owned().is_none(),
            is_posed: object.pose.is_some(),
        }
    }
}

/// A box around the object in its own space, and the radius of a ball about its centre that holds it too.
#[inline]
fn local_bounds(object: &ObjectState, mesh: &Mesh) -> (Aabb, f64) {
    match (mesh.owned(), &object.pose) {
        (Some(mesh), None) => (mesh.shape.bounds, mesh.shape.radius),
        (Some(mesh), Some(pose)) => (mesh.posed_bounds(pose), f32::MAX.into()),
        (None, _) => (Aabb::point(Vec3::ZERO), 0.0),
    }
}

#[inline]
fn world_bounds(object: &ObjectState, mesh: &Mesh, anchor: DVec3) -> Aabb {
    let (local, radius) = local_bounds(object, mesh);
    if local.is_empty() || object.instances.is_some() {
        Aabb::EMPTY
    } else {
        object.world_from_vertices().enclose(anchor, local, radius)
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
    /// For each object slot, whether it is posed or in a host buffer.
    posed_or_hosted: Vec<bool>,
}

impl Users {
    /// Returns what it was before.
    #[inline]
    fn mark_posed_or_hosted(&mut self, object: u32, posed_or_hosted: bool) -> bool {
        std::mem::replace(&mut self.posed_or_hosted[object as usize], posed_or_hosted)
    }

    #[inline]
    fn set(&mut self, object: u32, mesh: u32) {
        if self.places.len() <= object as usize {
            self.places.resize(object as usize + 1, (VACANT, 0));
            self.posed_or_hosted.resize(object as usize + 1, false);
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
