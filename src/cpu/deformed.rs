//! The shapes of posed and displaced objects, each made when a walk first reaches it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use glam::Vec3;

use crate::id::ObjectId;
use crate::parallel;
use crate::rules::Placed;
use crate::scene::{Displacers, OwnedMesh, Palette, Shape, Snapshot};
use crate::stats::Stats;
use crate::sync::lock;

/// The vertices that one thread moves at a time.
const VERTICES_A_TASK: usize = 1 << 14;

#[derive(Default)]
pub(super) struct DeformedShapes {
    /// By object slot.
    objects: HashMap<u32, Deformed>,
    displacers: Displacers,
    /// The slots of the displaced objects that have a shape.
    displaced: Mutex<Vec<u32>>,
    /// The least object that the pick at hand has found to pass its bound.
    overshoot: Mutex<Option<ObjectId>>,
}

#[derive(Clone)]
struct Deformed {
    pose: Option<Arc<Palette>>,
    /// The revision at which the mesh took its shape. No two meshes share one.
    shaped_at: u64,
    is_displaced: bool,
    /// `None` if a vertex passed its bound.
    shape: OnceLock<Option<Box<Shape>>>,
}

impl DeformedShapes {
    /// Forgets the shapes that these objects' edits, or new displacers, have outdated. A move outdates no pose.
    pub fn follow(&mut self, scene: &Snapshot, objects: &[u32]) {
        if !Arc::ptr_eq(&self.displacers, &scene.displacers) {
            self.displacers = Arc::clone(&scene.displacers);
            for slot in std::mem::take(&mut *lock(&self.displaced)) {
                self.objects.entry(slot).and_modify(|object| drop(object.shape.take()));
            }
        }
        for &slot in objects {
            let object = scene.object_at(slot).filter(|object| object.is_deformed());
            let Some((object, mesh)) = object.and_then(|object| Some((object, scene.mesh_at(object.mesh.slot)?)))
            else {
                if !self.objects.is_empty() {
                    self.objects.remove(&slot);
                }
                continue;
            };
            let (pose, is_displaced) = (object.pose.as_ref().map(Arc::as_ptr), object.displacement().is_some());
            let is_same = |old: &Deformed| {
                old.pose.as_ref().map(Arc::as_ptr) == pose && old.shaped_at == mesh.shaped_at && !old.is_displaced
            };
            if is_displaced || !self.objects.get(&slot).is_some_and(is_same) {
                let (pose, shaped_at) = (object.pose.clone(), mesh.shaped_at);
                self.objects.insert(slot, Deformed { pose, shaped_at, is_displaced, shape: OnceLock::new() });
            }
        }
        let displaced = &mut *lock(&self.displaced);
        if !objects.is_empty() {
            displaced.retain(|slot| self.objects.get(slot).is_some_and(|object| object.shape.get().is_some()));
        }
    }

    pub fn shape(&self, placed: &Placed<'_>, mesh: &OwnedMesh, stats: &mut Stats) -> Option<&Shape> {
        let (object, deformed) = (placed.object, self.objects.get(&placed.id.slot)?);
        // Not `get_or_init`: posing is parallel, and a thread that helps with other rays meanwhile could wait on itself.
        if deformed.shape.get().is_none() {
            let displacer = match object.displacement() {
                Some(displacement) => Some(self.displacers.get(&displacement.displacer)?),
                None => None,
            };
            let moved = parallel::map(mesh.positions.len(), VERTICES_A_TASK, mesh.deformation(object, displacer));
            let shape = moved.into_iter().collect::<Option<Vec<Vec3>>>().map(|positions| {
                let mut shape = Box::new(mesh.shape.clone());
                shape.update(&mesh.connectivity, &positions);
                shape
            });
            if deformed.shape.set(shape).is_ok() {
                stats.objects_posed += 1;
                lock(&self.displaced).extend(deformed.is_displaced.then_some(placed.id.slot));
            }
        }
        let shape = deformed.shape.get()?.as_deref();
        if shape.is_none() {
            let overshoot = &mut *lock(&self.overshoot);
            *overshoot = Some(overshoot.map_or(placed.id, |other| other.min(placed.id)));
        }
        shape
    }

    #[inline]
    pub fn take_overshoot(&mut self) -> Option<ObjectId> {
        self.overshoot.get_mut().ok()?.take()
    }

    pub fn memory(&self) -> usize {
        self.objects.values().filter_map(|object| object.shape.get()?.as_deref()).map(Shape::memory).sum()
    }
}

impl Clone for DeformedShapes {
    fn clone(&self) -> Self {
        let (objects, displacers) = (self.objects.clone(), Arc::clone(&self.displacers));
        Self { objects, displacers, displaced: Mutex::new(lock(&self.displaced).clone()), overshoot: Mutex::default() }
    }
}
