//! A picker's trees over a scene's objects, kept in step at the cost of what changed.

use std::collections::BTreeSet;

use glam::{DVec3, Vec3};

use super::users::Users;
use super::{Margin, Mesh, ObjectState, Snapshot};
use crate::bvh::{Build, Forest, Located, VACANT};
use crate::id::DisplacerId;
use crate::math::Aabb;
use crate::parallel;

/// From this many objects on, their boxes are worth a second thread.
const PARALLEL_OBJECTS: usize = 1 << 13;

/// Far less than a pixel, and far more than a GPU flushes to zero.
pub(crate) const LEAST_MARGIN: f32 = 1e-9;

/// The items of its forests are the slots of pickable objects. Those with host instances stand in neither.
#[derive(Clone, Debug)]
pub(crate) struct Follower {
    scene: u32,
    revision: u64,
    most_in_a_group: usize,
    /// The objects whose meshes the scene owns.
    pub objects: Forest,
    /// Those with a host mesh. Only the GPU can find their boxes, so here each is a point.
    pub host_objects: Forest,
    /// The slots of the pickable objects that have a host mesh or host instances.
    pub hosted: BTreeSet<u32>,
    /// Those of the pickable objects that are displaced, and every displacer that any has used.
    pub displaced: BTreeSet<u32>,
    pub displacers: BTreeSet<DisplacerId>,
    users: Users,
    /// Whether the scene has ever had points or lines. Until then, all margins are 0.
    has_margins: bool,
}

impl Default for Follower {
    fn default() -> Self {
        Self::new(1 << 24)
    }
}

impl Follower {
    pub fn new(most_in_a_group: usize) -> Self {
        let [objects, host_objects] =
            [Build::SurfaceArea, Build::Complete].map(|build| Forest::new(build, most_in_a_group));
        let (hosted, displaced, displacers, users) = Default::default();
        Self {
            scene: 0,
            revision: 0,
            most_in_a_group,
            objects,
            host_objects,
            hosted,
            displaced,
            displacers,
            users,
            has_margins: false,
        }
    }

    #[inline]
    pub fn is_at(&self, scene: &Snapshot) -> bool {
        (self.scene, self.revision) == (scene.scene, scene.revision)
    }

    /// The revision from which it can follow this scene. `None` for another scene, or an older state of this one.
    pub fn revision_in(&self, scene: &Snapshot) -> Option<u64> {
        (self.scene == scene.scene && self.revision <= scene.revision).then_some(self.revision)
    }

    /// Of the objects that were edited or reshaped, returns those that are or were posed or in host buffers. One may stand
    /// twice.
    pub fn follow(&mut self, scene: &Snapshot) -> Vec<u32> {
        let posed_or_hosted = self.begin(scene, &|_| true);
        self.commit(scene, false);
        posed_or_hosted
    }

    /// The first half of [`Self::follow`]. It leaves objects out of the trees unless their mesh's slot `is_ready`.
    pub fn begin(&mut self, scene: &Snapshot, is_ready: &(impl Fn(u32) -> bool + Sync)) -> Vec<u32> {
        let known = self.revision_in(scene);
        if known.is_none() {
            *self = Self::new(self.most_in_a_group);
        }
        let since = self.revision;
        (self.scene, self.revision) = (scene.scene, scene.revision);
        self.objects.begin();
        self.host_objects.begin();

        let (mut posed_or_hosted, mut slots) = (Vec::new(), Vec::new());
        scene.objects.changed_since(since).for_each(|(slot, _)| slots.push(slot));
        self.take_in(scene, &slots, is_ready, &mut posed_or_hosted);
        if known.is_some() {
            let meshes = scene.meshes.changed_since(since);
            let reshaped = meshes.filter(|(_, state)| state.as_ref().is_some_and(|state| state.shaped_at > since));
            let users: Vec<u32> = reshaped.flat_map(|(mesh, _)| self.users_of(mesh)).copied().collect();
            self.take_in(scene, &users, is_ready, &mut posed_or_hosted);
        }
        posed_or_hosted
    }

    /// The second half. With `keeps_trees`, no tree is built anew however much has changed.
    pub fn commit(&mut self, scene: &Snapshot, keeps_trees: bool) {
        self.objects.commit(scene, keeps_trees);
        self.has_margins |= scene.thin_meshes > 0;
        if self.has_margins {
            self.objects.follow_margins(|slot| {
                scene.object_and_mesh(slot).map_or(0.0, |(object, mesh)| pixel_margin(object, mesh))
            });
        }
        self.host_objects.commit(scene, keeps_trees);
    }

    /// The slots of the objects that use a mesh.
    pub fn users_of(&self, mesh: u32) -> &[u32] {
        self.users.of(mesh)
    }

    /// Reads these objects anew, and lists those of them that are or were posed or in host buffers.
    pub fn take_in(
        &mut self,
        scene: &Snapshot,
        slots: &[u32],
        is_ready: &(impl Fn(u32) -> bool + Sync),
        posed_or_hosted: &mut Vec<u32>,
    ) {
        let infos = parallel::map(slots.len(), PARALLEL_OBJECTS, |i| self.read(scene, slots[i], is_ready));
        for info @ &SlotInfo { slot, mesh, is_hosted, is_posed, is_displaced, .. } in &infos {
            self.users.set(slot, mesh);
            if self.users.mark_posed_or_hosted(slot, is_hosted || is_posed) || is_hosted || is_posed {
                posed_or_hosted.push(slot);
                self.host_objects.set_each(&[info], |info| (slot, info.bounds_if(is_hosted)));
                for (slots, belongs) in [(&mut self.hosted, is_hosted), (&mut self.displaced, is_displaced)] {
                    if belongs {
                        slots.insert(slot)
                    } else {
                        slots.remove(&slot)
                    };
                }
                if let Some(displacement) = scene.object_at(slot).and_then(ObjectState::displacement) {
                    self.displacers.insert(displacement.displacer);
                }
            }
        }
        self.objects.set_each(&infos, |info| (info.slot, info.bounds_if(!info.is_hosted)));
    }

    #[inline]
    fn read(&self, scene: &Snapshot, slot: u32, is_ready: impl Fn(u32) -> bool) -> SlotInfo {
        let object = scene.object_at(slot);
        let mesh = object.map_or(VACANT, |object| object.mesh.slot);
        let Some((object, state)) = object.filter(|object| object.is_pickable()).zip(scene.mesh_at(mesh)) else {
            return SlotInfo {
                slot,
                mesh,
                bounds: Aabb::EMPTY,
                is_hosted: false,
                is_posed: false,
                is_displaced: false,
            };
        };
        let is_hosted = object.instances.is_some() || state.mesh.owned().is_none();
        let bounds = match if is_hosted { &self.host_objects } else { &self.objects }.anchor_of(slot) {
            _ if object.instances.is_some() || !is_ready(mesh) => Aabb::EMPTY,
            Some(anchor) => world_bounds(object, &state.mesh, anchor),
            None => Aabb::EVERYTHING,
        };
        SlotInfo {
            slot,
            mesh,
            bounds,
            is_hosted,
            is_posed: object.is_deformed(),
            is_displaced: object.displacement().is_some(),
        }
    }

    pub fn memory(&self) -> usize {
        self.objects.memory() + self.host_objects.memory() + self.users.memory()
    }
}

/// What a follower needs to know of an object's slot.
struct SlotInfo {
    slot: u32,
    /// [`VACANT`] if the slot is.
    mesh: u32,
    /// As its forest is to be told.
    bounds: Aabb,
    is_hosted: bool,
    /// Or displaced.
    is_posed: bool,
    is_displaced: bool,
}

impl SlotInfo {
    #[inline]
    fn bounds_if(&self, belongs: bool) -> Aabb {
        if belongs { self.bounds } else { Aabb::EMPTY }
    }
}

impl Snapshot {
    #[inline]
    fn object_and_mesh(&self, slot: u32) -> Option<(&ObjectState, &Mesh)> {
        let object = self.object_at(slot)?;
        Some((object, &self.mesh_at(object.mesh.slot)?.mesh))
    }
}

impl Located for Snapshot {
    fn centre(&self, slot: u32) -> DVec3 {
        self.object_and_mesh(slot).map_or(DVec3::ZERO, |(object, mesh)| {
            object.world_from_vertices().point_from(DVec3::ZERO, local_bounds(object, mesh).0.centre().as_dvec3())
        })
    }

    #[inline]
    fn bounds(&self, slot: u32, anchor: DVec3) -> Aabb {
        self.object_and_mesh(slot).map_or(Aabb::EMPTY, |(object, mesh)| world_bounds(object, mesh, anchor))
    }
}

/// A box around the object in its own space, and the radius of a ball about its centre that holds it too.
#[inline]
fn local_bounds(object: &ObjectState, mesh: &Mesh) -> (Aabb, f64) {
    match (mesh.owned(), object.is_deformed()) {
        (Some(mesh), false) => (mesh.shape.bounds, mesh.shape.radius),
        (Some(mesh), true) => (mesh.deformed_bounds(object), f32::MAX.into()),
        (None, _) => (Aabb::point(Vec3::ZERO), 0.0),
    }
}

#[inline]
fn world_bounds(object: &ObjectState, mesh: &Mesh, anchor: DVec3) -> Aabb {
    let (local, radius) = local_bounds(object, mesh);
    if local.is_empty() {
        return Aabb::EMPTY;
    }
    let bounds = object.world_from_vertices().enclose(anchor, local, radius);
    match margin_of(object, mesh).world {
        0.0 => bounds,
        world => Aabb::enclosing(bounds.centre_and_half().0, bounds.centre_and_half().1 + f64::from(world)),
    }
}

#[inline]
fn margin_of(object: &ObjectState, mesh: &Mesh) -> Margin {
    object.marks_on(mesh).and_then(|marks| Some(marks.margin(mesh.owned()?.shape.extent()))).unwrap_or_default()
}

/// An object's margin in a tree of objects. Its box has room for marks in world units. It is 0 only for surfaces.
fn pixel_margin(object: &ObjectState, mesh: &Mesh) -> f32 {
    if mesh.kind.is_surface() { 0.0 } else { margin_of(object, mesh).pixels.max(LEAST_MARGIN) }
}
