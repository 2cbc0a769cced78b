//! Finds the entities that were enabled again. Queries skip a disabled entity, so they miss what happened to it.

use bevy::ecs::component::ComponentId;
use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::entity_disabling::DefaultQueryFilters;
use bevy::ecs::lifecycle::{RemovedComponentEntity, RemovedComponentMessages};
use bevy::ecs::message::MessageCursor;
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;

#[derive(SystemParam)]
pub struct Enabled<'w, 's> {
    filters: Res<'w, DefaultQueryFilters>,
    removals: &'w RemovedComponentMessages,
    cursors: Local<'s, HashMap<ComponentId, MessageCursor<RemovedComponentEntity>>>,
}

impl Enabled<'_, '_> {
    /// The entities that have lost `Disabled`, or a disabling component of the app's own, since the last call.
    pub fn read(&mut self) -> EntityHashSet {
        let mut enabled = EntityHashSet::new();
        for component in self.filters.disabling_ids() {
            if let Some(removals) = self.removals.get(component) {
                enabled.extend(self.cursors.entry(component).or_default().read(removals).cloned().map(Entity::from));
            }
        }
        enabled
    }
}
