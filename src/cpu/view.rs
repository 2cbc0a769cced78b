//! The scene as a walk reads it, with objects deformed only when a walk reaches them.

use super::deformed::DeformedShapes;
use crate::bvh::Group;
use crate::query::Filter;
use crate::rules::Placed;
use crate::scene::{Shape, Snapshot};
use crate::stats::Stats;

#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub scene: &'a Snapshot,
    /// The trees over its objects.
    pub groups: &'a [Group],
    pub deformed: &'a DeformedShapes,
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

    /// False for an object that is displaced by a function which the scene lacks.
    #[inline]
    pub fn can_see(&self, placed: &Placed<'_>) -> bool {
        placed.object.displacement().is_none_or(|own| self.scene.displacers.contains_key(&own.displacer))
    }

    /// `None` for what it cannot see.
    #[inline(always)]
    pub fn shape(&self, placed: &Placed<'a>, stats: &mut Stats) -> Option<&'a Shape> {
        let mesh = placed.mesh.mesh.owned()?;
        if placed.object.is_deformed() { self.deformed.shape(placed, mesh, stats) } else { Some(&mesh.shape) }
    }
}
