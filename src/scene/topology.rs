//! How indices make primitives.

use glam::{DVec3, Vec3, Vec3A};

use super::Indices;
use crate::error::{Result, ensure};
use crate::math::{Aabb, triangle};

/// How a mesh's vertices, or its indices if it has them, make primitives.
///
/// Primitive `i` of a strip starts at index `i`, so the places around a restart count too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Topology {
    /// Each three make a triangle.
    Triangles,
    /// Each one makes a triangle with the two before it. Every second one is wound the other way.
    TriangleStrip,
    /// Each two make a segment.
    Lines,
    /// Each one makes a segment with the one before it: a polyline.
    LineStrip,
    /// Each one is a point.
    Points,
}

/// Primitive numbers, and the positions that stand for them, stay clear of `u32::MAX`.
const MOST_INDICES: usize = 1 << 31;

impl Topology {
    pub(crate) fn kind(self) -> Kind {
        match self {
            Self::Triangles | Self::TriangleStrip => Kind::Triangle,
            Self::Lines | Self::LineStrip => Kind::Line,
            Self::Points => Kind::Point,
        }
    }

    pub(crate) fn is_strip(self) -> bool {
        matches!(self, Self::TriangleStrip | Self::LineStrip)
    }

    /// The indices from the start of one primitive to the start of the next.
    pub(crate) fn step(self) -> usize {
        if self.is_strip() { 1 } else { self.kind().corners() }
    }

    pub(crate) fn primitives_in(self, indices: usize) -> Result<u32> {
        let corners = self.kind().corners();
        ensure!(indices <= MOST_INDICES, "mesh", "it has {indices} indices, and {MOST_INDICES} is the most");
        ensure!(
            indices.is_multiple_of(self.step()),
            "mesh",
            "{indices} indices or vertices are no multiple of {corners}"
        );
        Ok((if self.is_strip() { indices.saturating_sub(corners - 1) } else { indices / corners }) as u32)
    }
}

/// The one kind of primitive that a mesh holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Point,
    Line,
    Triangle,
    /// Its corners are `-radius`, `radius` and `radius` on every axis, so that its box is found as any other's.
    Sphere,
}

/// A primitive's corners, counter-clockwise from the front. A line repeats its second end, and a point itself.
pub(crate) type Corners = [Vec3; 3];

impl Kind {
    #[inline]
    pub fn corners(self) -> usize {
        match self {
            Self::Point => 1,
            Self::Line | Self::Sphere => 2,
            Self::Triangle => 3,
        }
    }

    pub fn is_surface(self) -> bool {
        matches!(self, Self::Triangle | Self::Sphere)
    }

    /// Whether the primitive is finite and not degenerate. All others are skipped.
    #[inline]
    pub fn is_sound(self, corners: Corners) -> bool {
        match self {
            Self::Triangle => {
                let area = triangle::area_vector(corners);
                area.is_finite() && area != DVec3::ZERO
            }
            Self::Point => corners[0].is_finite(),
            Self::Line | Self::Sphere => corners[0].is_finite() && corners[1].is_finite() && corners[0] != corners[1],
        }
    }
}

#[inline]
pub(crate) fn bounds_of([a, b, c]: Corners) -> Aabb {
    let (a, b, c) = (Vec3A::from(a), Vec3A::from(b), Vec3A::from(c));
    Aabb { min: a.min(b).min(c).into(), max: a.max(b).max(c).into() }
}

/// The vertices of each primitive, with strips unrolled.
#[derive(Debug)]
pub(crate) struct Connectivity {
    pub kind: Kind,
    pub count: u32,
    /// `None` where primitive `i` is simply the `i`th run of vertices.
    indices: Option<Vec<u32>>,
    /// For a triangle strip, the triangles whose first two corners were swapped to wind them like the rest.
    swapped: Vec<bool>,
}

impl Connectivity {
    pub fn new(topology: Topology, indices: Option<Indices>, vertices: usize) -> Result<Self> {
        let kind = topology.kind();
        let count = topology.primitives_in(indices.as_ref().map_or(vertices, |indices| indices.values.len()))?;
        let restart = indices.as_ref().map(|indices| indices.restart).filter(|_| topology.is_strip());
        let indices = indices.map(|indices| indices.values);
        for (place, &index) in indices.iter().flatten().enumerate() {
            let known = (index as usize) < vertices || Some(index) == restart;
            ensure!(known, "mesh", "index {index}, at place {place}, is out of range for {vertices} vertices");
        }
        if !topology.is_strip() {
            return Ok(Self { kind, count, indices, swapped: Vec::new() });
        }

        let strip = indices.unwrap_or_else(|| (0..vertices as u32).collect());
        ensure!(vertices > 0 || count == 0, "mesh", "it has indices but no vertices");
        let (mut unrolled, mut swapped, mut odd) = (Vec::new(), Vec::new(), false);
        for window in strip.windows(kind.corners()) {
            let restarts = window.iter().any(|&index| Some(index) == restart);
            match *window {
                // Corners that coincide make it degenerate, so it is skipped and keeps its number.
                _ if restarts => unrolled.extend(window.iter().map(|_| 0)),
                [a, b, c] if odd => unrolled.extend([b, a, c]),
                _ => unrolled.extend(window),
            }
            swapped.push(odd);
            odd = !odd && !restarts;
        }
        Ok(Self { kind, count, indices: Some(unrolled), swapped })
    }

    pub fn sphere() -> Self {
        Self { kind: Kind::Sphere, count: 1, indices: None, swapped: Vec::new() }
    }

    #[inline]
    pub fn vertices(&self, primitive: u32) -> [u32; 3] {
        let corners = self.kind.corners();
        let first = primitive as usize * corners;
        let (second, third) = (first + usize::from(corners > 1), first + corners - 1);
        match &self.indices {
            Some(indices) => [indices[first], indices[second], indices[third]],
            None => [first as u32, second as u32, third as u32],
        }
    }

    #[inline(always)]
    pub fn corners(&self, primitive: u32, positions: &[Vec3]) -> Corners {
        let [a, b, c] = self.vertices(primitive);
        [positions[a as usize], positions[b as usize], positions[c as usize]]
    }

    pub fn is_swapped(&self, primitive: u32) -> bool {
        self.swapped.get(primitive as usize) == Some(&true)
    }

    pub fn memory(&self) -> usize {
        self.indices.as_deref().map_or(0, size_of_val) + self.swapped.len()
    }
}
