//! The scene as a walk reads it, with objects posed only when a walk reaches them.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use crate::bvh::Group;
use crate::query::Filter;
use crate::rules::Placed;
use crate::scene::{OwnedMesh, Palette, Shape, Snapshot};
use crate::stats::Stats;

#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub scene: &'a Snapshot,
    /// The trees over its objects.
    pub groups: &'a [Group],
    pub posed: &'a PosedShapes,
    pub portable: bool,
}

impl<'a> View<'a> {
    /// The object in a slot, if the filter lets it through.
    #[inline(always)]
    pub fn placed(&self, slot: u32, filter: &Filter) -> Option<Placed<'a>> {
        Placed::at(self.scene, slot).filter(|placed| placed.passes(filter))
    }

    /// The same if a ray can meet it, with its shape.
    #[inline(always)]
    pub fn surface(&self, slot: u32, filter: &Filter, stats: &mut Stats) -> Option<(Placed<'a>, &'a Shape)> {
        let placed = Placed::at(self.scene, slot)?;
        if !placed.passes(filter) || !placed.kind().is_surface() {
            return None;
        }
        let shape = self.shape(&placed, stats)?;
        if shape.bounds.is_empty() { None } else { Some((placed, shape)) }
    }

    /// `None` for a host mesh.
    #[inline(always)]
    pub fn shape(&self, placed: &Placed<'a>, stats: &mut Stats) -> Option<&'a Shape> {
        let mesh = placed.mesh.mesh.owned()?;
        if placed.object.pose.is_none() { Some(&mesh.shape) } else { self.posed.shape(placed.id.slot, mesh, stats) }
    }
}

/// By object slot.
#[derive(Clone, Debug, Default)]
pub(super) struct PosedShapes(HashMap<u32, Posed>);

#[derive(Clone, Debug)]
struct Posed {
    pose: Arc<Palette>,
    /// The revision at which the mesh took its shape. No two meshes share one.
    shaped_at: u64,
    shape: OnceLock<Shape>,
}

impl PosedShapes {
    /// Forgets the shapes that these objects' edits have outdated. A move outdates none.
    pub fn follow(&mut self, scene: &Snapshot, objects: &[u32]) {
        for &slot in objects {
            let object = scene.object_at(slot);
            let Some((pose, mesh)) =
                object.and_then(|object| object.pose.as_ref().zip(scene.mesh_at(object.mesh.slot)))
            else {
                if !self.0.is_empty() {
                    self.0.remove(&slot);
                }
                continue;
            };
            if !self.0.get(&slot).is_some_and(|old| Arc::ptr_eq(&old.pose, pose) && old.shaped_at == mesh.shaped_at) {
                self.0
                    .insert(slot, Posed { pose: Arc::clone(pose), shaped_at: mesh.shaped_at, shape: OnceLock::new() });
            }
        }
    }

    fn shape(&self, slot: u32, mesh: &OwnedMesh, stats: &mut Stats) -> Option<&Shape> {
        let posed = self.0.get(&slot)?;
        // Not `get_or_init`: posing is parallel, and a thread that helps with other rays meanwhile could wait on itself.
        if posed.shape.get().is_none() {
            let mut shape = mesh.shape.clone();
            shape.update(&mesh.connectivity, &mesh.posed_positions(&posed.pose));
            stats.objects_posed += u64::from(posed.shape.set(shape).is_ok());
        }
        posed.shape.get()
    }

    pub fn memory(&self) -> usize {
        self.0.values().filter_map(|posed| posed.shape.get()).map(Shape::memory).sum()
    }
}
