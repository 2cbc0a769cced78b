//! Which hits count. They are judged by the components of this frame, however old the hit.

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::{RenderLayers, VisibilityRange};
use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use raypick::{Depth, Viewport};

use crate::looks::AnyMesh;
use crate::settings::{CastVisibility, RaypickCamera, RaypickSettings};

/// Whether an entity can be hovered or can block others.
pub fn takes_part(pickable: Option<&Pickable>, settings: &RaypickSettings) -> bool {
    pickable.map_or(!settings.require_markers, |pickable| *pickable != Pickable::IGNORE)
}

#[derive(QueryData)]
pub struct View {
    pub camera: &'static Camera,
    transform: &'static GlobalTransform,
    layers: Option<&'static RenderLayers>,
    is_marked: Has<RaypickCamera>,
}

#[derive(QueryData)]
pub struct Candidate {
    _mesh: AnyMesh,
    transform: &'static GlobalTransform,
    in_view: &'static ViewVisibility,
    inherited: &'static InheritedVisibility,
    layers: Option<&'static RenderLayers>,
    range: Option<&'static VisibilityRange>,
    bounds: Option<&'static Aabb>,
    pub pickable: Option<&'static Pickable>,
}

impl CandidateItem<'_, '_> {
    pub fn is(&self, visibility: CastVisibility) -> bool {
        match visibility {
            CastVisibility::Any => true,
            CastVisibility::Visible => self.inherited.get(),
            CastVisibility::VisibleInView => self.in_view.get(),
        }
    }
}

impl ViewItem<'_, '_> {
    pub fn picks(&self, settings: &RaypickSettings) -> bool {
        self.is_marked || !settings.require_markers
    }

    /// Whether this camera draws that point of that entity, if the entity is visible.
    pub fn draws(&self, candidate: &CandidateItem, point: Vec3) -> bool {
        self.shows(candidate) && !self.is_past_far_plane(point)
    }

    /// Whether an entity is on this camera's layers, and in range of it.
    pub fn shows(&self, candidate: &CandidateItem) -> bool {
        self.layers.unwrap_or_default().intersects(candidate.layers.unwrap_or_default()) && self.has_in_range(candidate)
    }

    /// This camera in raypick's terms. Its cursors are the logical pixels of its target.
    pub fn lens(&self) -> Result<raypick::Camera> {
        let sized = self.camera.physical_viewport_rect().zip(self.camera.target_scaling_factor());
        let (rect, scale_factor) = sized.ok_or("the camera has no viewport yet")?;
        let viewport =
            Viewport::new(rect.width(), rect.height()).offset(rect.min.x, rect.min.y).scale_factor(scale_factor);
        let view_from_world = self.transform.to_matrix().as_dmat4().inverse();
        Ok(raypick::Camera::new(view_from_world, self.camera.clip_from_view(), Depth::Reversed, viewport)?)
    }

    fn has_in_range(&self, candidate: &CandidateItem) -> bool {
        candidate.range.is_none_or(|range| {
            let centre = candidate.bounds.filter(|_| range.use_aabb).map_or(Vec3::ZERO, |bounds| bounds.center.into());
            range.is_visible_at_all(candidate.transform.transform_point(centre).distance(self.transform.translation()))
        })
    }

    /// Bevy's depth falls to 0 at the far plane, where a projection has one.
    fn is_past_far_plane(&self, point: Vec3) -> bool {
        let in_view = self.transform.affine().inverse().transform_point3(point);
        (self.camera.clip_from_view() * in_view.extend(1.0)).z < 0.0
    }
}
