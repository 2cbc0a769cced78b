//! Which mesh stands for an entity, and what of it is drawn.

use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use raypick::Mask;

use crate::settings::PickBackfaces;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Sides {
    #[default]
    Front,
    Back,
    Both,
}

#[derive(Clone, Debug, Default)]
pub struct Look {
    pub sides: Sides,
    pub mask: Option<Mask>,
}

#[derive(QueryData)]
pub struct MeshEntity {
    pub entity: Entity,
    mesh: AnyOf<(&'static Mesh3d, &'static Mesh2d)>,
    pub transform: &'static GlobalTransform,
    pub visibility: &'static InheritedVisibility,
    pub pickable: Option<&'static Pickable>,
    has_backfaces: Has<PickBackfaces>,
}

/// What the optional plugins have read of each entity.
#[derive(Resource, Default)]
pub struct Looks {
    /// By its material: `None` if that cuts all of it out.
    pub materials: EntityHashMap<Option<Look>>,
    pub stand_ins: EntityHashMap<AssetId<Mesh>>,
    pub two_sided: EntityHashSet,
    /// The entities for which any of that has changed in this frame.
    pub changed: Vec<Entity>,
}

impl Looks {
    pub fn of(&self, item: &MeshEntityItem) -> Option<(AssetId<Mesh>, Look)> {
        let (mesh_3d, mesh_2d) = item.mesh;
        let own = mesh_3d.map(AssetId::from).or(mesh_2d.map(AssetId::from));
        let mut look = self.materials.get(&item.entity).cloned().unwrap_or(Some(Look::default()))?;
        if item.has_backfaces || mesh_3d.is_none() || self.two_sided.contains(&item.entity) {
            look.sides = Sides::Both;
        }
        Some((self.stand_ins.get(&item.entity).copied().or(own)?, look))
    }
}
