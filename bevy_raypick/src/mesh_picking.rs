//! The components of Bevy's own mesh picking.

use bevy::picking::mesh_picking::ray_cast::{RayCastBackfaces, RayCastVisibility, SimplifiedMesh};
use bevy::prelude::*;

use crate::enabled::Enabled;
use crate::follow::follow;
use crate::looks::{HasStandIn, Looks};
use crate::settings::{CastVisibility, RaypickCamera, RaypickSettings, RaypickSystems};

/// [`RaypickPlugin`](crate::RaypickPlugin) for an app that was written for `MeshPickingPlugin`: it also honours
/// `SimplifiedMesh`, `RayCastBackfaces`, `MeshPickingCamera` and `MeshPickingSettings`. It can be added alone,
/// or with the other plugins.
#[derive(Clone, Copy, Debug, Default)]
pub struct RaypickMeshPickingPlugin;

impl Plugin for RaypickMeshPickingPlugin {
    fn build(&self, app: &mut App) {
        crate::Backend::add_once(app);
        app.init_resource::<MeshPickingSettings>()
            .add_systems(Last, (read_settings, read_cameras, read_components).in_set(RaypickSystems).before(follow));
    }
}

/// Only a change is passed on, so an app may as well set ours.
fn read_settings(
    theirs: Res<MeshPickingSettings>,
    mut ours: ResMut<RaypickSettings>,
    mut last: Local<(bool, CastVisibility)>,
) {
    let visibility = match theirs.ray_cast_visibility {
        RayCastVisibility::Any => CastVisibility::Any,
        RayCastVisibility::Visible => CastVisibility::Visible,
        RayCastVisibility::VisibleInView => CastVisibility::VisibleInView,
    };
    if std::mem::replace(&mut last.0, theirs.require_markers) != theirs.require_markers {
        ours.require_markers = theirs.require_markers;
    }
    if std::mem::replace(&mut last.1, visibility) != visibility {
        ours.visibility = visibility;
    }
}

fn read_cameras(
    mut commands: Commands,
    mut lost: RemovedComponents<MeshPickingCamera>,
    marked: Query<Entity, (With<MeshPickingCamera>, Without<RaypickCamera>)>,
    unmarked: Query<(), Without<MeshPickingCamera>>,
) {
    for camera in lost.read().filter(|&camera| unmarked.contains(camera)) {
        commands.entity(camera).try_remove::<RaypickCamera>();
    }
    for camera in marked {
        commands.entity(camera).try_insert(RaypickCamera);
    }
}

type Edited = Or<(Changed<SimplifiedMesh>, Added<RayCastBackfaces>)>;

fn read_components(
    mut commands: Commands,
    mut looks: ResMut<Looks>,
    mut enabled: Enabled,
    mut lost: (RemovedComponents<SimplifiedMesh>, RemovedComponents<RayCastBackfaces>),
    edited: Query<Entity, Edited>,
    components: Query<(Option<&SimplifiedMesh>, Has<RayCastBackfaces>)>,
) {
    for entity in edited.iter().chain(enabled.read()).chain(lost.0.read()).chain(lost.1.read()) {
        let (simplified, has_backfaces) = components.get(entity).unwrap_or_default();
        match simplified {
            Some(mesh) => looks.stand_ins.insert(entity, mesh.id()),
            None => looks.stand_ins.remove(&entity),
        };
        if let Ok(mut own) = commands.get_entity(entity) {
            if simplified.is_some() {
                own.try_insert(HasStandIn)
            } else {
                own.try_remove::<HasStandIn>()
            };
        }
        match has_backfaces {
            true => looks.two_sided.insert(entity),
            false => looks.two_sided.remove(&entity),
        };
        looks.changed.push(entity);
    }
}
