//! The scene that systems cast into. It holds every mesh, pickable or not, and is brought up to date only by a cast.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use raypick::{CpuPicker, Layers};

use crate::looks::{Looks, MeshEntity};
use crate::mirror::{Geometry, Mirror, Placement};
use crate::pose::Poses;
use crate::trees::Trees;

#[derive(Resource, Default)]
pub struct SharedCastScene(Mutex<CastScene>);

impl SharedCastScene {
    pub fn lock(&self) -> MutexGuard<'_, CastScene> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(SystemParam)]
pub struct Sources<'w, 's> {
    entities: Query<'w, 's, MeshEntity>,
    poses: Poses<'w, 's>,
    looks: Res<'w, Looks>,
    trees: Res<'w, Trees>,
    assets: Res<'w, Assets<Mesh>>,
}

pub struct CastScene {
    pub mirror: Mirror,
    pub picker: CpuPicker,
    /// The entities to read again before the next cast, and the hidden ones, which wait for a cast that sees them.
    stale: EntityHashSet,
    hidden: EntityHashSet,
    /// Of those that were read.
    assets: EntityHashMap<AssetId<Mesh>>,
    posed: EntityHashSet,
    /// The trees that a cast needed before the back end had them.
    own_trees: HashMap<AssetId<Mesh>, Option<Arc<raypick::Mesh>>>,
}

impl Default for CastScene {
    fn default() -> Self {
        let (picker, stale, hidden, assets, posed, own_trees) = default();
        Self { mirror: Mirror::with_both_sides(), picker, stale, hidden, assets, posed, own_trees }
    }
}

impl CastScene {
    /// Takes a frame's changes: each entity with whether it still has a mesh, and the assets.
    pub fn note(&mut self, changed: impl Iterator<Item = (Entity, bool)>, reshaped: &[AssetId<Mesh>]) {
        // The back end follows only the poses that are in view.
        self.stale.extend(self.posed.drain());
        if !reshaped.is_empty() {
            self.own_trees.retain(|asset, _| reshaped.binary_search(asset).is_err());
            self.stale.extend(
                self.assets.iter().filter(|(_, asset)| reshaped.binary_search(asset).is_ok()).map(|user| user.0),
            );
        }
        for (entity, has_mesh) in changed {
            if has_mesh {
                self.stale.insert(entity);
            } else {
                self.stale.remove(&entity);
                self.forget(entity);
            }
        }
    }

    pub fn catch_up(&mut self, sources: &Sources, sees_hidden: bool) {
        if sees_hidden {
            self.stale.extend(self.hidden.drain());
        }
        for entity in std::mem::take(&mut self.stale) {
            let item = sources.entities.get(entity).ok();
            let is_put_off = item.as_ref().is_some_and(|item| !sees_hidden && !item.visibility.get());
            let Some((item, (asset, look))) =
                item.filter(|_| !is_put_off).and_then(|item| sources.looks.of(&item).map(|of| (item, of)))
            else {
                self.forget(entity);
                self.hidden.extend(is_put_off.then_some(entity));
                continue;
            };
            self.assets.insert(entity, asset);
            let own = || {
                self.own_trees.entry(asset).or_insert_with(|| sources.trees.build_now(asset, &sources.assets)).clone()
            };
            let placement = sources.trees.built(asset).or_else(own).map(|tree| {
                let (world_from_local, pose) = sources.poses.of(entity, item.transform, sources.trees.rig(asset));
                self.posed.extend(pose.is_some().then_some(entity));
                Placement { geometry: Geometry::Tree(tree), world_from_local, pose, look, layers: Layers::DEFAULT }
            });
            self.mirror.place(entity, placement);
        }
    }

    fn forget(&mut self, entity: Entity) {
        self.hidden.remove(&entity);
        self.assets.remove(&entity);
        self.mirror.place(entity, None);
    }
}
