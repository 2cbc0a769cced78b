//! Keeps the CPU's scene and the GPU's in step with the world, at the end of each frame.

use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::renderer::{RenderAdapter, RenderDevice, RenderQueue};
use raypick::Layers;

use crate::cast::SharedCastScene;
use crate::eligible::takes_part;
use crate::enabled::Enabled;
use crate::gpu::Link;
use crate::looks::{HasStandIn, Looks, MeshEntity};
use crate::mirror::{Geometry, Mirror, Placement};
use crate::pose::Poses;
use crate::settings::{CastVisibility, PickBackfaces, RaypickSettings};
use crate::thin::THIN;
use crate::trees::Trees;

/// The layer of the objects that the CPU picks in every frame.
pub const ALWAYS: Layers = Layers::DEFAULT;
/// The layer of those that it picks only under a press or while the GPU is silent, and otherwise leaves to the GPU.
const IN_RESERVE: Layers = Layers::from_bits(0b10);
/// Above this, posing a mesh in every frame is too much work for the main thread.
const MOST_POSED_TRIANGLES: u32 = 8192;

#[derive(Resource, Default)]
pub struct Followed {
    pub cpu: Mirror,
    assets: EntityHashMap<AssetId<Mesh>>,
    users: HashMap<AssetId<Mesh>, EntityHashSet>,
}

impl Followed {
    fn set_asset(&mut self, entity: Entity, asset: Option<AssetId<Mesh>>) {
        let old = match asset {
            Some(asset) => self.assets.insert(entity, asset),
            None => self.assets.remove(&entity),
        };
        if old == asset {
            return;
        }
        if let Some((old, users)) = old.and_then(|old| Some((old, self.users.get_mut(&old)?))) {
            users.remove(&entity);
            if users.is_empty() {
                self.users.remove(&old);
            }
        }
        if let Some(asset) = asset {
            self.users.entry(asset).or_default().insert(entity);
        }
    }

    /// Gives an entity to the CPU picker, the GPU picker, both or neither.
    fn route(&mut self, entity: Entity, placement: Option<Placement>, link: &mut Link) {
        let (on_cpu, on_gpu) = match &placement {
            Some(Placement { geometry: Geometry::Slab(_), .. }) => (None, placement),
            Some(posed @ Placement { geometry: Geometry::Tree(mesh), pose: Some(_), layers: ALWAYS, .. })
                if link.has_picker() && mesh.primitive_count() > MOST_POSED_TRIANGLES =>
            {
                (Some(Placement { layers: IN_RESERVE, ..posed.clone() }), placement)
            }
            _ => (placement, None),
        };
        self.cpu.place(entity, on_cpu);
        link.place(entity, on_gpu);
    }
}

type HasMesh = Or<(With<Mesh3d>, With<Mesh2d>, With<HasStandIn>)>;
type Edited = Or<(
    Changed<Mesh3d>,
    Changed<Mesh2d>,
    Changed<GlobalTransform>,
    Changed<InheritedVisibility>,
    Changed<Pickable>,
    Added<PickBackfaces>,
)>;

#[derive(SystemParam)]
pub struct Changes<'w, 's> {
    all: Query<'w, 's, Entity, HasMesh>,
    edited: Query<'w, 's, Entity, (HasMesh, Edited)>,
    lost_mesh_3d: RemovedComponents<'w, 's, Mesh3d>,
    lost_mesh_2d: RemovedComponents<'w, 's, Mesh2d>,
    lost_pickable: RemovedComponents<'w, 's, Pickable>,
    lost_backfaces: RemovedComponents<'w, 's, PickBackfaces>,
}

impl Changes<'_, '_> {
    fn list(&mut self, everything: bool) -> Vec<Entity> {
        let mut changed: Vec<_> = if everything { self.all.iter().collect() } else { self.edited.iter().collect() };
        changed.extend(self.lost_mesh_3d.read().chain(self.lost_mesh_2d.read()));
        changed.extend(self.lost_pickable.read().chain(self.lost_backfaces.read()));
        changed
    }
}

type Renderer<'w> = (Option<Res<'w, RenderAdapter>>, Option<Res<'w, RenderDevice>>, Option<Res<'w, RenderQueue>>);

#[expect(clippy::too_many_arguments, reason = "a system")]
pub fn follow(
    mut followed: ResMut<Followed>,
    mut trees: ResMut<Trees>,
    mut link: ResMut<Link>,
    mut looks: ResMut<Looks>,
    casts: Res<SharedCastScene>,
    mut changes: Changes,
    mut enabled: Enabled,
    mut poses: Poses,
    mut asset_events: MessageReader<AssetEvent<Mesh>>,
    assets: Res<Assets<Mesh>>,
    entities: Query<MeshEntity>,
    settings: Res<RaypickSettings>,
    renderer: Renderer,
) {
    if let (Some(adapter), Some(device), Some(queue)) = renderer
        && device.is_changed()
    {
        link.open_picker(&adapter, (&device, device.last_changed()), &queue);
    }

    let mut changed = changes.list(settings.is_changed());
    let enabled = enabled.read();
    changed.extend(enabled.iter());
    changed.append(&mut looks.changed);
    poses.list_changed(&enabled, settings.visibility == CastVisibility::VisibleInView, &mut changed);
    let limits = link.slab_limits();
    link.set_attributes(settings.attributes);
    let mut reshaped = trees.stand_in_for_gpu(link.is_compiling());
    reshaped.extend(asset_events.read().filter_map(|&event| trees.note(event, &assets, limits, &settings)));
    reshaped.extend(trees.advance(&assets));
    changed.extend(reshaped.iter().filter_map(|asset| followed.users.get(asset)).flatten());
    changed.sort_unstable();
    changed.dedup();

    reshaped.sort_unstable();
    casts.lock().note(changed.iter().map(|&entity| (entity, entities.contains(entity))), &reshaped);

    for entity in changed {
        let shown = entities.get(entity).ok().filter(|item| {
            (item.visibility.get() || settings.visibility == CastVisibility::Any)
                && takes_part(item.pickable, &settings)
        });
        let (asset, look) = shown.as_ref().and_then(|item| looks.of(item)).unzip();
        let is_thin = asset.is_some_and(|asset| trees.is_thin(asset));
        let geometry = asset
            .filter(|_| !is_thin || settings.line_tolerance.is_some())
            .and_then(|asset| trees.geometry(asset, &assets));
        let placement = shown.zip(look).zip(geometry).map(|((item, look), (geometry, rig))| {
            let (world_from_local, pose) = poses.of(entity, item.transform, rig);
            Placement { geometry, world_from_local, pose, look, layers: if is_thin { THIN } else { ALWAYS } }
        });
        followed.set_asset(entity, asset);
        followed.route(entity, placement, &mut link);
    }
}
