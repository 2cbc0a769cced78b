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
    /// Whether they are those of Bevy's rasteriser, which a mirror swaps. raypick keeps the outside outside.
    pub is_by_winding: bool,
    pub mask: Option<Mask>,
}

impl Look {
    /// The sides as raypick names them.
    pub fn sides_under(&self, world_from_local: Mat4) -> Sides {
        match (self.sides, self.is_by_winding && world_from_local.determinant() < 0.0) {
            (Sides::Front, true) => Sides::Back,
            (Sides::Back, true) => Sides::Front,
            (sides, _) => sides,
        }
    }
}

/// Marks an entity that is in [`Looks::stand_ins`], and so needs no mesh of its own.
#[derive(Component)]
pub struct HasStandIn;

pub type AnyMesh = AnyOf<(&'static Mesh3d, &'static Mesh2d, &'static HasStandIn)>;

#[derive(QueryData)]
pub struct MeshEntity {
    pub entity: Entity,
    mesh: AnyMesh,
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
        let ((mesh_3d, mesh_2d, _), stand_in) = (item.mesh, self.stand_ins.get(&item.entity).copied());
        let own = mesh_3d.map(AssetId::from).or(mesh_2d.map(AssetId::from));
        let mut look = self.materials.get(&item.entity).cloned().unwrap_or(Some(Look::default()))?;
        if item.has_backfaces || (mesh_3d.is_none() && mesh_2d.is_some()) || self.two_sided.contains(&item.entity) {
            look.sides = Sides::Both;
        }
        // A stand-in's UVs say nothing of where the texture lies.
        look.mask = look.mask.filter(|_| stand_in.is_none());
        Some((stand_in.or(own)?, look))
    }
}
