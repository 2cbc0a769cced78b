//! The objects that a query sees, and their primitives.

use std::borrow::Cow;
use std::collections::HashMap;

use glam::{DMat3, DVec2, DVec3, Vec3};

use super::{ROUNDING, pose, surface};
use crate::error::{Error, Result};
use crate::hit::{Hit, Primitive};
use crate::id::{ObjectId, Target};
use crate::query::Filter;
use crate::scene::{Kind, Marks, Mask, Material, MeshState, ObjectState, OwnedMesh, Quad, Snapshot};

/// An object that the filter lets through, posed.
pub(super) struct Subject<'a> {
    pub kind: Kind,
    pub linear: DMat3,
    /// Where the point that its positions count from lies in the world.
    pub translation: DVec3,
    pub filter: &'a Filter,
    pub object: &'a ObjectState,
    pub id: ObjectId,
    mesh: &'a MeshState,
    geometry: &'a OwnedMesh,
    positions: Cow<'a, [Vec3]>,
    /// The box of the finite positions.
    bounds: [DVec3; 2],
}

/// A primitive that is neither skipped, hidden nor ignored.
#[derive(Clone, Copy)]
pub(super) struct Element {
    pub target: Target,
    pub index: u32,
    /// In the object's space, counter-clockwise from the front. A line repeats its second end, and a point itself.
    pub corners: [DVec3; 3],
}

impl<'a> Subject<'a> {
    pub fn all(scene: &'a Snapshot, filter: &'a Filter) -> Result<Vec<Self>> {
        let (mut subjects, mut rest_bounds) = (Vec::new(), HashMap::new());
        for (id, object) in scene.objects().map(|object| (object.id(), object.state)) {
            let linear = object.transform.linear.as_dmat3();
            let seen = object.visible && object.layers.intersects(filter.layers) && linear != DMat3::ZERO;
            if !seen || is_ignored(filter, id.into()) {
                continue;
            }
            let mesh = scene.mesh_at(object.mesh.slot).ok_or(Error::StaleMesh(object.mesh))?;
            let geometry = mesh.mesh.owned().filter(|_| object.instances.is_none()).ok_or(Error::HostGeometry(id))?;
            let mut positions = match (&geometry.rig, &object.pose) {
                (Some(_), Some(pose)) => Cow::Owned(pose::positions(geometry, pose)),
                _ => geometry.positions.whole(),
            };
            if let Some(displacement) = object.displacement() {
                let displacer = scene.displacers.get(&displacement.displacer).ok_or(Error::NoDisplacer(id))?;
                positions =
                    pose::displaced(object, geometry, displacer, &positions).ok_or(Error::Overshoot(id))?.into();
            }
            let bounds = match &positions {
                Cow::Owned(posed) => bounds_of(posed),
                Cow::Borrowed(rest) => *rest_bounds.entry(object.mesh).or_insert_with(|| bounds_of(rest)),
            };
            let (kind, translation) = (mesh.mesh.kind, object.transform.translation + linear * object.vertex_origin());
            subjects.push(Self { kind, linear, translation, filter, object, id, mesh, geometry, positions, bounds });
        }
        Ok(subjects)
    }

    pub fn elements(&self) -> impl Iterator<Item = Element> {
        (0..self.mesh.mesh.count).filter_map(|index| {
            let vertices = self.geometry.connectivity.vertices(index);
            let corners @ [a, b, c] = vertices.map(|vertex| self.positions[vertex as usize].as_dvec3());
            let has_extent = match self.kind {
                Kind::Triangle => (b - a).cross(c - a) != DVec3::ZERO,
                Kind::Line => a != b,
                Kind::Point | Kind::Sphere => true,
            };
            let part = self.mesh.mesh.parts.as_ref().and_then(|parts| parts.of(index));
            let target = Target::new(self.id, None, part);
            let shown = part.is_none_or(|part| !self.mesh.is_hidden(part) && !is_ignored(self.filter, target));
            (shown && has_extent && (a + b + c).is_finite()).then_some(Element { target, index, corners })
        })
    }

    /// A local point's place in the world, counted from `origin`.
    pub fn place(&self, origin: DVec3, local: DVec3) -> DVec3 {
        (self.translation - origin) + self.linear * local
    }

    /// How far rounding may move what [`Self::place`] gives for these points.
    pub fn error(&self, origin: DVec3, locals: &[DVec3]) -> f64 {
        let reach = locals.iter().fold(DVec3::ZERO, |reach, local| reach.max(local.abs()));
        ROUNDING * ((self.translation - origin).abs() + self.linear.abs() * reach).element_sum()
    }

    /// The centre, counted from `origin`, and the radius of a ball that holds the whole object with room to spare.
    pub fn ball(&self, origin: DVec3) -> (DVec3, f64) {
        let [min, max] = self.bounds;
        let radius = (self.linear.abs() * (max - min) / 2.0).length();
        (self.place(origin, (min + max) / 2.0), radius + 1e3 * self.error(origin, &self.bounds))
    }

    pub fn sphere_radius(&self) -> f64 {
        self.bounds[1].x
    }

    fn material(&self, primitive: u32) -> Option<&Material> {
        self.mesh.mesh.materials.as_ref()?.of(primitive)
    }

    pub fn marks(&self) -> Option<Marks> {
        self.object.marks_on(&self.mesh.mesh)
    }

    pub fn has_sprites(&self) -> bool {
        self.mesh.mesh.has_sprites() == Some(true)
    }

    pub fn quad(&self, primitive: u32) -> Quad {
        self.geometry.shape.sizes.as_ref().and_then(|sizes| sizes.of(primitive)).unwrap_or(Quad::PLAIN)
    }

    pub fn mask(&self, primitive: u32) -> Option<&Mask> {
        self.object
            .mask()
            .or(self.material(primitive).and_then(|material| material.mask.as_ref()))
            .filter(|_| self.filter.heeds_masks)
    }

    pub fn has_cut_outs(&self) -> bool {
        self.filter.predicate.is_some() || (0..self.mesh.mesh.count).any(|primitive| self.mask(primitive).is_some())
    }

    /// Whether the filter's own test passes a hit.
    pub fn passes(&self, hit: &Hit) -> bool {
        self.filter.predicate.iter().all(|predicate| predicate.0(hit))
    }

    pub fn is_one_sided(&self, primitive: u32) -> bool {
        (self.filter.cull_back_faces || self.object.cull_back_faces)
            && self.material(primitive).is_none_or(|material| !material.is_double_sided)
    }

    /// The index of the vertex at each of a primitive's corners.
    pub fn vertices(&self, primitive: u32) -> [u32; 3] {
        self.geometry.connectivity.vertices(primitive)
    }

    /// A triangle's mask, and where its corners lie in that.
    pub fn masked(&self, primitive: u32) -> Option<(&Mask, [DVec2; 3])> {
        let (mask, attributes) =
            (self.mask(primitive).filter(|_| self.kind == Kind::Triangle)?, &self.geometry.attributes);
        let uvs = if attributes.mask_uvs.is_empty() { &attributes.uvs } else { &attributes.mask_uvs };
        let [a, b, c] = DVec3::AXES.map(|corner| surface::uv(uvs, self.vertices(primitive), corner));
        Some((mask, [a?, b?, c?]))
    }

    pub fn is_solid(&self, primitive: u32, spot: DVec3) -> bool {
        self.masked(primitive)
            .is_none_or(|(mask, [a, b, c])| surface::is_solid(mask, a * spot.x + b * spot.y + c * spot.z))
    }

    /// Whether a hit on it is drawn: neither culled nor cut out.
    pub fn shows(&self, hit: &Hit) -> bool {
        let index = hit.primitive.index();
        let is_solid = hit.primitive.barycentrics().is_none_or(|[a, b, c]| {
            self.is_solid(
                index,
                if self.geometry.connectivity.is_swapped(index) { [b, a, c] } else { [a, b, c] }.into(),
            )
        });
        (hit.front_face || !self.is_one_sided(index)) && is_solid && self.passes(hit)
    }

    /// How far along a ray the f32 rounding of its placement may have moved a hit.
    pub fn play(&self, element: &Element, hit: &Hit, direction: DVec3) -> f64 {
        let extent = element.corners.iter().fold(DVec3::ZERO, |extent, corner| extent.max(corner.abs()));
        let lengths = DVec3::new(self.linear.x_axis.length(), self.linear.y_axis.length(), self.linear.z_axis.length());
        let (normal, is_f32) =
            (DVec3::from(hit.normal), self.translation.to_array().iter().all(|&at| f64::from(at as f32) == at));
        let across = lengths.dot(extent) + if is_f32 { (normal * self.translation).abs().element_sum() } else { 0.0 };
        4.0 * f64::from(f32::EPSILON) * across / normal.dot(direction).abs().max(1e-3)
    }

    /// Takes local normals to world ones of the same side. It is the inverse transpose less its division, which a
    /// flattened object would not survive.
    pub fn normal_matrix(&self) -> DMat3 {
        let DMat3 { x_axis: x, y_axis: y, z_axis: z } = self.linear;
        let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
        if self.object.transform.is_mirrored() { -cofactors } else { cofactors }
    }

    pub fn part_tag(&self, target: Target) -> Option<u64> {
        Some(self.mesh.mesh.parts.as_ref()?.tags[target.part()? as usize])
    }

    /// The local point at `spot`, which holds the weights of the corners or, on a sphere, that point itself.
    pub fn local(&self, element: &Element, spot: DVec3) -> DVec3 {
        let [a, b, c] = element.corners;
        if self.kind == Kind::Sphere { spot } else { a * spot.x + b * spot.y + c * spot.z }
    }

    /// The hit at a [spot](Self::local), for a viewer who looks along the unit vector `sight`.
    pub fn hit(&self, element: &Element, spot: DVec3, sight: DVec3, distance: f64) -> Hit {
        let (index, [a, b, c], local) = (element.index, element.corners, self.local(element, spot));
        let (primitive, outward) = match self.kind {
            Kind::Point => (Primitive::Point { index }, DVec3::ZERO),
            Kind::Line => (Primitive::Line { index, along: spot.y }, DVec3::ZERO),
            Kind::Sphere => (Primitive::Sphere {}, local),
            Kind::Triangle => {
                let swapped = self.geometry.connectivity.is_swapped(index);
                let barycentrics = if swapped { [spot.y, spot.x, spot.z] } else { spot.to_array() };
                (Primitive::Triangle { index, barycentrics }, (b - a).cross(c - a))
            }
        };
        let normal = (self.normal_matrix() * outward.normalize_or_zero()).normalize_or(-sight);
        let (vertices, palette) = (self.geometry.connectivity.vertices(index), self.object.pose.as_deref());
        let weighted = (0..3).map(|corner| {
            let posed = surface::normal(self.geometry, palette, vertices[corner] as usize)?;
            Some((self.normal_matrix() * posed.normalize_or_zero()).normalize_or_zero() * spot[corner])
        });
        Hit {
            uv: surface::uv(&self.geometry.attributes.uvs, vertices, spot).map(Into::into),
            smooth_normal: weighted.sum::<Option<DVec3>>().and_then(DVec3::try_normalize).map(Into::into),
            target: element.target,
            tag: self.object.tag,
            part_tag: self.part_tag(element.target),
            mesh: self.object.mesh,
            primitive,
            distance,
            position: self.place(DVec3::ZERO, local).to_array(),
            local_position: (local + self.object.vertex_origin()).to_array(),
            normal: normal.to_array(),
            front_face: normal.dot(sight) <= 0.0,
            snap: None,
            edge: None,
        }
    }
}

fn is_ignored(filter: &Filter, target: Target) -> bool {
    filter.ignored().binary_search(&target).is_ok()
}

fn bounds_of(positions: &[Vec3]) -> [DVec3; 2] {
    let finite = positions.iter().filter(|position| position.is_finite()).map(|position| [position.as_dvec3(); 2]);
    finite.reduce(|[min, max], [position, _]| [min.min(position), max.max(position)]).unwrap_or_default()
}
