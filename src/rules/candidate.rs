//! A primitive that culling kept, with all that is needed to judge it.

use glam::DVec3;

use crate::hit::{Hit, Primitive, Selected};
use crate::id::{ObjectId, Target};
use crate::math::{Transform, triangle};
use crate::query::Filter;
use crate::scene::{Carried, Corners, Kind, Marks, MeshData, MeshState, ObjectState, Quad, Shape, Snapshot};

/// An object, or one of its host instances, where it stands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Placed<'a> {
    pub id: ObjectId,
    pub instance: Option<u32>,
    pub object: &'a ObjectState,
    pub mesh: &'a MeshState,
    /// From its vertices to the world.
    pub transform: Transform,
}

impl<'a> Placed<'a> {
    #[inline(always)]
    pub fn at(scene: &'a Snapshot, slot: u32) -> Option<Self> {
        let object = scene.object_at(slot)?;
        let (id, mesh) = (ObjectId { slot, generation: object.generation }, scene.mesh_at(object.mesh.slot)?);
        Some(Self { id, instance: None, object, mesh, transform: object.world_from_vertices() })
    }

    #[inline]
    pub fn kind(&self) -> Kind {
        self.mesh.mesh.kind
    }

    #[inline]
    pub fn target(&self, part: Option<u32>) -> Target {
        Target::new(self.id, self.instance, part)
    }

    /// `None` for surfaces, and for points and lines that have no size.
    #[inline]
    pub fn marks(&self) -> Option<Marks> {
        self.object.marks_on(&self.mesh.mesh)
    }

    /// Whether a filter lets any of it through.
    #[inline(always)]
    pub fn passes(&self, filter: &Filter) -> bool {
        self.object.layers.intersects(filter.layers) && !filter.ignores(self.target(None))
    }

    /// Whether a mask or the filter's own test may cut parts of its primitives away.
    #[inline(always)]
    pub fn is_cut_out(&self, filter: &Filter) -> bool {
        let has_masks = || self.mesh.mesh.materials.as_ref().is_some_and(|materials| materials.has_masks);
        filter.predicate.is_some() || (filter.heeds_masks && (self.object.mask().is_some() || has_masks()))
    }

    /// Whether it culls back faces, but for any that are double-sided.
    #[inline]
    pub fn culls(&self, filter: &Filter) -> bool {
        filter.cull_back_faces || self.object.cull_back_faces
    }

    #[inline]
    pub fn part_of(&self, primitive: u32) -> Option<u32> {
        self.mesh.mesh.parts.as_ref()?.of(primitive)
    }

    /// The target that a part stands for, unless it is hidden or filtered out. Every query asks this before it counts one.
    #[inline]
    pub fn accept(&self, part: Option<u32>, filter: &Filter) -> Option<Target> {
        let target = self.target(part);
        let hidden = part.is_some_and(|part| self.mesh.is_hidden(part));
        (!hidden && self.object.layers.intersects(filter.layers) && !filter.ignores(target)).then_some(target)
    }

    #[inline(always)]
    fn part_tag(&self, target: Target) -> Option<u64> {
        self.mesh.mesh.parts.as_ref()?.tags.get(target.part()? as usize).copied()
    }

    pub fn selected(&self, target: Target, primitives: Vec<u32>) -> Selected {
        Selected { target, tag: self.object.tag, part_tag: self.part_tag(target), primitives, vertices: Vec::new() }
    }

    /// Its mesh's own shape, unless it is deformed or only the GPU has that.
    #[cfg(gpu)]
    pub fn rest_shape(&self) -> Option<&'a Shape> {
        self.mesh.mesh.owned().filter(|_| !self.object.is_deformed()).map(|mesh| &mesh.shape)
    }

    /// Whether it has the same primitives as at another revision, wherever they have moved.
    #[cfg(gpu)]
    pub fn has_primitives_of(&self, other: &Placed<'_>) -> bool {
        (self.id, self.object.mesh, self.mesh.replaced_at) == (other.id, other.object.mesh, other.mesh.replaced_at)
    }

    /// What finding a ball's touch of one of its primitives costs.
    pub fn nanoseconds_to_touch(&self) -> usize {
        if self.kind() == Kind::Sphere { 5000 } else { 150 }
    }
}

/// The marks that a search is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WhichMarks {
    /// All points and lines.
    All,
    /// Those that can hide something from a radius or a snap.
    SizedPoints,
}

impl WhichMarks {
    pub fn holds(self, placed: &Placed<'_>) -> bool {
        match self {
            Self::All => !placed.kind().is_surface(),
            Self::SizedPoints => placed.kind() == Kind::Point && placed.marks().is_some(),
        }
    }
}

/// A finite, non-degenerate primitive of a placed object.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate<'a> {
    pub placed: Placed<'a>,
    /// The user's own index.
    pub primitive: u32,
    /// Posed, and counted from the object's vertex origin.
    pub corners: Corners,
    /// Those of its attributes that only the GPU has.
    pub carried: Option<&'a Carried>,
}

/// A place on a primitive: the weights of its corners or, on a sphere, the local point itself.
pub(crate) type Spot = DVec3;

impl<'a> Candidate<'a> {
    /// The primitive at a position of an object's shape, unless it is skipped.
    #[inline]
    pub fn at(placed: &Placed<'a>, shape: &Shape, position: usize) -> Option<Self> {
        let corners = shape.corners(position)?;
        Some(Self { placed: *placed, primitive: shape.primitive(position), corners, carried: None })
    }

    /// The index of the vertex at each corner. `None` for an indexed host mesh that does not keep them.
    pub fn vertices(&self) -> Option<[u32; 3]> {
        match &self.placed.mesh.mesh.data {
            MeshData::Owned(mesh) => Some(mesh.connectivity.vertices(self.primitive)),
            MeshData::Host(mesh) => mesh.vertices_of(self.primitive, self.carried),
        }
    }

    #[inline(always)]
    pub fn accept(&self, filter: &Filter) -> Option<Target> {
        self.placed.accept(self.placed.part_of(self.primitive), filter)
    }

    #[inline]
    pub fn culls(&self, filter: &Filter) -> bool {
        self.placed.culls(filter) && !self.material().is_some_and(|material| material.is_double_sided)
    }

    #[inline(always)]
    pub fn local_corners(&self) -> [DVec3; 3] {
        let [a, b, c] = self.corners;
        [a.as_dvec3(), b.as_dvec3(), c.as_dvec3()]
    }

    /// The corners in the world, counted from `origin`.
    #[inline]
    pub fn corners_from(&self, origin: DVec3) -> [DVec3; 3] {
        self.placed.transform.triangle_from(origin, self.local_corners())
    }

    /// Its own size and shape, if this is a point or a line.
    #[inline]
    pub fn quad(&self) -> Quad {
        let mesh = &self.placed.mesh.mesh;
        let own = match mesh.owned() {
            Some(mesh) => mesh.shape.sizes.as_ref().and_then(|sizes| sizes.of(self.primitive)),
            None => mesh.has_sprites().and(self.carried).map(|carried| carried.quad),
        };
        own.unwrap_or(Quad::PLAIN)
    }

    /// The radius, if this is a sphere.
    #[inline]
    pub fn radius(&self) -> f64 {
        self.corners[1].x.into()
    }

    #[inline(always)]
    pub fn local_point(&self, spot: Spot) -> DVec3 {
        let [a, b, c] = self.local_corners();
        if self.placed.kind() == Kind::Sphere { spot } else { a + (b - a) * spot.y + (c - a) * spot.z }
    }

    /// The world normal of a surface's front side.
    #[inline(always)]
    pub fn normal(&self, spot: Spot) -> Option<DVec3> {
        match self.placed.kind() {
            Kind::Triangle => Some(self.placed.transform.normal(triangle::area_vector(self.corners))),
            Kind::Sphere => Some(self.placed.transform.normal(spot)),
            Kind::Line | Kind::Point => None,
        }
    }

    /// The hit at a spot that is seen along `direction`.
    #[inline(always)]
    pub fn hit(&self, target: Target, spot: Spot, distance: f64, direction: DVec3, front_face: bool) -> Hit {
        let (placed, index) = (&self.placed, self.primitive);
        let primitive = match placed.kind() {
            Kind::Triangle
                if self
                    .carried
                    .map_or_else(|| placed.mesh.mesh.is_swapped(index), |carried| carried.is_swapped == 1) =>
            {
                Primitive::Triangle { index, barycentrics: [spot.y, spot.x, spot.z] }
            }
            Kind::Triangle => Primitive::Triangle { index, barycentrics: spot.to_array() },
            Kind::Sphere => Primitive::Sphere {},
            Kind::Line => Primitive::Line { index, along: spot.y + spot.z },
            Kind::Point => Primitive::Point { index },
        };
        let local = self.local_point(spot);
        let (uv, smooth_normal) = if placed.mesh.mesh.has_attributes { self.attributes_at(spot) } else { (None, None) };
        Hit {
            uv,
            smooth_normal,
            target,
            tag: placed.object.tag,
            part_tag: placed.part_tag(target),
            mesh: placed.object.mesh,
            primitive,
            distance,
            position: placed.transform.point_from(DVec3::ZERO, local).to_array(),
            local_position: (local + placed.object.vertex_origin()).to_array(),
            normal: self.normal(spot).filter(|&normal| normal != DVec3::ZERO).unwrap_or(-direction).to_array(),
            front_face,
            snap: None,
            edge: None,
        }
    }
}
