//! Queries that any system can ask, and have answered at once.

mod scene;
mod settings;

use std::sync::MutexGuard;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use raypick::{Closest, Filter, Hit, Overlap, Ray, Select, SelectMode, Selection, Sweep};

pub use scene::SharedCastScene;
use scene::{CastScene, Sources};
pub use settings::CastSettings;

use crate::eligible::{Candidate, View};
use crate::hits::{MeshHit, narrow};
use crate::settings::CastVisibility;

/// After so many entities that the settings reject, asking them about all is quicker than going on one by one.
const MOST_REJECTED: usize = 8;

/// Casts into the world's meshes from any system, as Bevy's `MeshRayCast` does, and asks what that cannot.
///
/// It sees meshes as the last frame left them, posed, and whether or not they are `Pickable`. It answers on the CPU, so it does
/// not see one whose only copy is in Bevy's GPU buffers. A mesh that has no tree yet gets it during the call.
///
/// It reads every `GlobalTransform`, `Camera`, `RenderLayers`, `VisibilityRange`, `SkinnedMesh` and morph weight, and a mesh's
/// `Pickable` and visibility. A system that changes one of those must hold it in a `ParamSet` with that query.
///
/// ```
/// use bevy::prelude::*;
/// use bevy_raypick::{CastSettings, Raypick};
///
/// fn look_down(raypick: Raypick) -> Result {
///     let ray = Ray3d::new(Vec3::Y * 100.0, Dir3::NEG_Y);
///     if let Some((entity, hit)) = raypick.cast_ray(ray, &CastSettings::default())?.first() {
///         info!("{entity} at {}", hit.point);
///     }
///     Ok(())
/// }
/// ```
#[derive(SystemParam)]
pub struct Raypick<'w, 's> {
    scene: Res<'w, SharedCastScene>,
    sources: Sources<'w, 's>,
    candidates: Query<'w, 's, Candidate>,
    views: Query<'w, 's, View>,
}

impl Raypick<'_, '_> {
    /// The first hit on each entity along a ray, nearest first, up to the one at which it exits early.
    ///
    /// # Errors
    /// If the ray is not finite.
    pub fn cast_ray(&self, ray: Ray3d, settings: &CastSettings) -> Result<Vec<(Entity, MeshHit)>> {
        let ray = Ray::new(ray.origin, *ray.direction)?;
        let hits = {
            let CastScene { mirror, picker, .. } = &mut *self.scene(settings);
            let hits = picker.pick(mirror.scene(), mirror.entities_along(ray, Filter::new()))?.value.hits;
            Vec::from_iter(hits.iter().map(|hit| found(mirror.scene(), hit)))
        };
        let mut hits: Vec<_> = hits.into_iter().filter(|(entity, _)| self.sees(*entity, settings)).collect();
        hits.truncate(
            hits.iter().position(|&(entity, _)| (settings.early_exit_test)(entity)).map_or(usize::MAX, |last| last + 1),
        );
        Ok(hits)
    }

    /// The closest point of any triangle, line or point, from either side. `within` may be infinite.
    ///
    /// # Errors
    /// If the point is not finite, or the distance is negative or not a number.
    pub fn closest_point(
        &self,
        point: Vec3,
        within: f32,
        settings: &CastSettings,
    ) -> Result<Option<(Entity, MeshHit)>> {
        let query = Closest::new(point)?;
        let query = if within == f32::INFINITY { query } else { query.within(within) };
        self.first(|filter| query.clone().filter(filter), settings)
    }

    /// The first contact of a sphere that moves along a ray, from either side. `max_distance` may be infinite.
    ///
    /// # Errors
    /// If the ray or the radius is not finite, the radius is negative, or the distance is not a number.
    pub fn sweep(
        &self,
        ray: Ray3d,
        radius: f32,
        max_distance: f32,
        settings: &CastSettings,
    ) -> Result<Option<(Entity, MeshHit)>> {
        let query = Sweep::new(Ray::new(ray.origin, *ray.direction)?, radius)?;
        self.first(|filter| query.clone().filter(filter.distance(..=f64::from(max_distance))), settings)
    }

    /// The entities of which some triangle, line or point reaches into a sphere.
    ///
    /// # Errors
    /// If a number is not finite, or the radius is negative.
    pub fn overlap_sphere(&self, centre: Vec3, radius: f32, settings: &CastSettings) -> Result<Vec<Entity>> {
        self.overlap(Overlap::sphere(centre, radius)?, settings)
    }

    /// The same for a box.
    ///
    /// # Errors
    /// If a number is not finite, a size is negative, or the transform has no inverse.
    pub fn overlap_cuboid(
        &self,
        cuboid: Cuboid,
        transform: &GlobalTransform,
        settings: &CastSettings,
    ) -> Result<Vec<Entity>> {
        self.overlap(Overlap::cuboid(transform.to_matrix(), cuboid.half_size)?, settings)
    }

    /// The entities in a rectangle of a camera's view, in the logical pixels of its window, as a pointer's are.
    ///
    /// # Errors
    /// If the entity is no camera with a viewport, or a corner is not finite.
    pub fn select_rect(
        &self,
        camera: Entity,
        rect: Rect,
        mode: SelectMode,
        settings: &CastSettings,
    ) -> Result<Vec<Entity>> {
        self.select(camera, |lens| Select::rect(lens, rect.min, rect.max), mode, settings)
    }

    /// The same for a polygon, which may be concave.
    ///
    /// # Errors
    /// If the entity is no camera with a viewport, or there are under three points or one is not finite.
    pub fn select_lasso(
        &self,
        camera: Entity,
        points: &[Vec2],
        mode: SelectMode,
        settings: &CastSettings,
    ) -> Result<Vec<Entity>> {
        self.select(camera, |lens| Select::lasso(lens, points.iter().copied()), mode, settings)
    }

    /// The settings' own tests never run while this is held, so they may cast too.
    fn scene(&self, settings: &CastSettings) -> MutexGuard<'_, CastScene> {
        let mut scene = self.scene.lock();
        scene.catch_up(&self.sources, settings.visibility == CastVisibility::Any);
        scene
    }

    fn pick<Q: raypick::Query>(&self, query: Q, settings: &CastSettings) -> Result<Q::Output> {
        let CastScene { mirror, picker, .. } = &mut *self.scene(settings);
        Ok(picker.pick(mirror.scene(), query)?.value)
    }

    fn sees(&self, entity: Entity, settings: &CastSettings) -> bool {
        self.candidates.get(entity).is_ok_and(|candidate| candidate.is(settings.visibility))
            && (settings.filter)(entity)
    }

    /// Has a filter ignore every entity that fails a test.
    fn keeping(&self, filter: Filter, settings: &CastSettings, keeps: impl Fn(Entity) -> bool) -> Filter {
        let scene = self.scene(settings).mirror.scene().snapshot();
        filter
            .ignore(scene.objects().filter(|object| !keeps(Entity::from_bits(object.tag()))).map(|object| object.id()))
    }

    fn first<Q: raypick::Query<Output = Option<Hit>>>(
        &self,
        ask: impl Fn(Filter) -> Q,
        settings: &CastSettings,
    ) -> Result<Option<(Entity, MeshHit)>> {
        let (mut filter, found) = (Filter::new(), |hit| found(self.scene(settings).mirror.scene(), &hit));
        for _ in 0..MOST_REJECTED {
            match self.pick(ask(filter.clone()), settings)? {
                Some(hit) if !self.sees(Entity::from_bits(hit.tag), settings) => filter = filter.ignore([hit.target]),
                hit => return Ok(hit.map(found)),
            }
        }
        let filter = self.keeping(filter, settings, |entity| self.sees(entity, settings));
        Ok(self.pick(ask(filter), settings)?.map(found))
    }

    fn overlap(&self, query: Overlap, settings: &CastSettings) -> Result<Vec<Entity>> {
        Ok(entities_of(self.pick(query, settings)?).filter(|&entity| self.sees(entity, settings)).collect())
    }

    fn select(
        &self,
        camera: Entity,
        region: impl FnOnce(&raypick::Camera) -> raypick::Result<Select>,
        mode: SelectMode,
        settings: &CastSettings,
    ) -> Result<Vec<Entity>> {
        let view = self.views.get(camera)?;
        let region = region(&view.lens()?)?.mode(mode).with_marks(true);
        let shows = |entity| self.candidates.get(entity).is_ok_and(|candidate| view.shows(&candidate));
        // Only what is visible depends on sides.
        let sides = self.scene(settings).mirror.culling(Filter::new());
        let filter = if mode == SelectMode::Visible { sides } else { Filter::new() };
        let filter = self.keeping(filter, settings, |entity| self.sees(entity, settings) && shows(entity));
        Ok(entities_of(self.pick(region.filter(filter), settings)?).collect())
    }
}

fn found(scene: &raypick::Scene, hit: &Hit) -> (Entity, MeshHit) {
    let corners = hit.primitive.barycentrics().and_then(|_| scene.corners(hit.target, hit.primitive.index()).ok());
    let triangle = corners.and_then(|corners| <[_; 3]>::try_from(corners.positions()).ok()).map(|all| all.map(narrow));
    (Entity::from_bits(hit.tag), MeshHit { triangle, ..MeshHit::of(hit) })
}

fn entities_of(selection: Selection) -> impl Iterator<Item = Entity> {
    selection.targets.into_iter().map(|selected| Entity::from_bits(selected.tag))
}
