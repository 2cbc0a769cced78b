//! What a sphere or a box in the world overlaps.

use glam::{DMat3, DVec3, DVec4};

use super::ball::{checked_point, checked_radius};
use super::{Filter, Query, Solve, Solver};
use crate::error::{Result, ensure};
use crate::hit::Selection;
use crate::math::{Matrix, Plane, Scalar, matrix, vec3};

/// A box whose middle is so many times farther from the origin than its nearest point, and than 1, is *lopsided*.
const LOPSIDED: f64 = 1e9;

/// The targets of which some lies in a sphere or a box, or on its border.
///
/// Meshes are surfaces, so a sphere that is wholly inside a closed mesh overlaps nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Overlap {
    pub(crate) centre: DVec3,
    pub(crate) solid: Solid,
    /// They cut off what `solid` holds too much, on each axis along which a box is lopsided.
    pub(crate) near_walls: Vec<Plane>,
    pub(crate) with_primitives: bool,
    pub(crate) with_vertices: bool,
    pub(crate) filter: Filter,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Solid {
    Sphere {
        radius: f64,
    },
    /// The unit normals of three pairs of walls, and how far each pair stands from the centre.
    Box {
        normals: [DVec3; 3],
        half: DVec3,
    },
}

impl Overlap {
    /// A sphere.
    ///
    /// # Errors
    /// If the centre is not finite or lies beyond 1e30, or the radius is negative or not finite.
    pub fn sphere<S: Scalar>(centre: impl Into<[S; 3]>, radius: impl Into<f64>) -> Result<Self> {
        Ok(Self::of(checked_point(centre)?, Solid::Sphere { radius: checked_radius(radius.into())? }))
    }

    /// The box along the world's axes between any two opposite corners.
    ///
    /// A huge number can stand for an open side. Where that puts the middle a billion times farther out than the box's
    /// nearest point to the origin, that point's coordinate stands in for the centre's.
    ///
    /// # Errors
    /// If a coordinate is not finite, or lies beyond 1e30.
    pub fn aabb<P: Scalar, Q: Scalar>(from: impl Into<[P; 3]>, to: impl Into<[Q; 3]>) -> Result<Self> {
        let (from, to) = (checked_point(from)?, checked_point(to)?);
        let (min, max, mut near_walls) = (from.min(to), from.max(to), Vec::new());
        let (mut centre, mut half, nearest) = (from.midpoint(to), (max - min) / 2.0, DVec3::ZERO.clamp(min, max));
        // Counted from such a middle, the near wall and the scene would be lost in rounding.
        for (axis, normal) in DVec3::AXES.into_iter().enumerate() {
            if centre[axis].abs() > LOPSIDED * nearest[axis].abs().max(1.0) {
                let (side, near, far) = if centre[axis] > 0.0 { (1.0, min, max) } else { (-1.0, max, min) };
                near_walls.push(Plane(normal.extend(-near[axis]) * side));
                (centre[axis], half[axis]) = (nearest[axis], (far - nearest)[axis].abs());
            }
        }
        Ok(Self { near_walls, ..Self::of(centre, Solid::Box { normals: DVec3::AXES, half }) })
    }

    /// The box that reaches `half_size` to each side of its own origin, placed by an affine transform.
    ///
    /// # Errors
    /// If the transform is not affine and finite or has no inverse, or a size is negative or not finite.
    pub fn cuboid<F, S: Scalar>(world_from_box: impl Matrix<F>, half_size: impl Into<[S; 3]>) -> Result<Self> {
        let (transform, half_size) = (matrix(world_from_box), vec3(half_size));
        ensure!(transform.row(3).abs_diff_eq(DVec4::W, 1e-5), "box", "its transform is not affine and column-major");
        ensure!(half_size.is_finite() && half_size.min_element() >= 0.0, "box", "its half size is {half_size}");
        let inverse = DMat3::from_mat4(transform).try_inverse().unwrap_or(DMat3::ZERO);
        let lengths = DVec3::from_array([0, 1, 2].map(|axis| inverse.row(axis).length()));
        ensure!(lengths.to_array().iter().all(|length| length.is_normal()), "box", "its transform has no inverse");
        let normals = [0, 1, 2].map(|axis| inverse.row(axis) / lengths[axis]);
        Ok(Self::of(checked_point(transform.w_axis.truncate())?, Solid::Box { normals, half: half_size / lengths }))
    }

    fn of(centre: DVec3, solid: Solid) -> Self {
        Self {
            centre,
            solid,
            near_walls: Vec::new(),
            with_primitives: false,
            with_vertices: false,
            filter: Filter::new(),
        }
    }

    /// Lists the primitives of each target that overlap too.
    #[must_use]
    pub fn with_primitives(self, with_primitives: bool) -> Self {
        Self { with_primitives, ..self }
    }

    /// Lists the vertices of each target that lie inside too. An indexed host mesh must
    /// [keep their indices](crate::HostMesh::keep_vertex_indices), or the pick fails when it meets one.
    #[must_use]
    pub fn with_vertices(self, with_vertices: bool) -> Self {
        Self { with_vertices, ..self }
    }

    /// Narrows what the query sees. It takes no notice of sides or of masks.
    #[must_use]
    pub fn filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// The centre of the sphere or the box.
    pub fn center(&self) -> [f64; 3] {
        self.centre.to_array()
    }
}

impl Query for Overlap {
    type Output = Selection;
}

impl Solve<Selection> for Overlap {
    fn applied_filter(&self) -> &Filter {
        &self.filter
    }

    fn solve<S: Solver>(&self, solver: S) -> S::Of<Selection> {
        solver.overlap(self)
    }
}
