//! Hits in Bevy's terms.

use bevy::math::{DVec2, DVec3};
use bevy::picking::backend::HitData;
use bevy::prelude::*;
use raypick::{Hit, Primitive};

/// The triangle that was hit. Read it with [`HitData::extra_as`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TriangleHit {
    /// Its place in the mesh. It starts at the mesh's index `3 * index` in a list, and at `index` in a strip.
    pub index: u32,
    /// The weights of its corners, in the order of the mesh's indices.
    pub barycentrics: Vec3,
    /// The mesh's `ATTRIBUTE_UV_0` there, if it has that.
    pub uv: Option<Vec2>,
    /// The mesh's own normals there, if it has them: posed, in world space, and of unit length.
    pub smooth_normal: Option<Vec3>,
}

/// The line that was hit, within the [tolerance](crate::RaypickSettings::line_tolerance).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LineHit {
    /// Its place in the mesh.
    pub index: u32,
    /// 0 at its first end, 1 at its second.
    pub along: f32,
}

/// The point that was hit, within the [tolerance](crate::RaypickSettings::line_tolerance).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PointHit {
    /// Its place in the mesh.
    pub index: u32,
}

/// A primitive of a mesh, with a place on it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum PrimitiveHit {
    /// A triangle.
    Triangle(TriangleHit),
    /// A line.
    Line(LineHit),
    /// A point.
    Point(PointHit),
}

/// What a [`Raypick`](crate::Raypick) found on an entity's mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MeshHit {
    /// In world space.
    pub point: Vec3,
    /// The unit normal of the triangle's front. For a sweep, it points from the contact to the sphere's centre.
    pub normal: Vec3,
    /// Along the ray, or from the point that was asked from.
    pub distance: f32,
    /// Whether it was seen from the front. True for a line or a point.
    pub front_face: bool,
    /// Which primitive, and where on it.
    pub primitive: PrimitiveHit,
    /// A triangle's corners in world space, posed, and in the order of its barycentrics.
    pub triangle: Option<[Vec3; 3]>,
}

impl MeshHit {
    pub(crate) fn of(hit: &Hit) -> Self {
        let index = hit.primitive.index();
        let primitive = match hit.primitive {
            Primitive::Triangle { barycentrics, .. } => {
                let (uv, smooth_normal) = (hit.uv.map(|uv| DVec2::from(uv).as_vec2()), hit.smooth_normal.map(narrow));
                PrimitiveHit::Triangle(TriangleHit { index, barycentrics: narrow(barycentrics), uv, smooth_normal })
            }
            Primitive::Line { along, .. } => PrimitiveHit::Line(LineHit { index, along: along as f32 }),
            _ => PrimitiveHit::Point(PointHit { index }),
        };
        let (point, normal) = (narrow(hit.position), narrow(hit.normal));
        Self { point, normal, distance: hit.distance as f32, front_face: hit.front_face, primitive, triangle: None }
    }
}

pub fn hit_data(camera: Entity, hit: &Hit) -> HitData {
    let MeshHit { point, normal, distance, primitive, .. } = MeshHit::of(hit);
    let (point, normal) = (Some(point), Some(normal));
    match primitive {
        PrimitiveHit::Triangle(extra) => HitData::new_with_extra(camera, distance, point, normal, extra),
        PrimitiveHit::Line(extra) => HitData::new_with_extra(camera, distance, point, normal, extra),
        PrimitiveHit::Point(extra) => HitData::new_with_extra(camera, distance, point, normal, extra),
    }
}

pub fn narrow(vector: [f64; 3]) -> Vec3 {
    DVec3::from(vector).as_vec3()
}
