//! Queries that find the first thing which a ball touches as it grows, or as it moves.

use std::sync::Arc;

use glam::DVec3;

use super::{Filter, Query, Solve, Solver};
use crate::error::{Result, ensure};
use crate::hit::{BatchHits, Hit};
use crate::math::{FARTHEST, Ray, Scalar, is_in_reach, vec3};

pub(super) fn checked_point<S: Scalar>(point: impl Into<[S; 3]>) -> Result<DVec3> {
    let point = vec3(point);
    ensure!(is_in_reach(point), "point", "{:?} is not finite, or beyond {FARTHEST:e}", point.to_array());
    Ok(point)
}

pub(super) fn checked_radius(radius: f64) -> Result<f64> {
    ensure!(radius.is_finite() && radius >= 0.0, "radius", "{radius} is negative or not finite");
    Ok(radius)
}

/// The point of any surface, line or point that is closest to a point in the world.
///
/// The hit's `distance` is from that point, and its `front_face` says which side that point is on.
#[derive(Clone, Debug, PartialEq)]
pub struct Closest {
    pub(crate) point: DVec3,
    pub(crate) within: Option<f64>,
    pub(crate) filter: Filter,
}

impl Closest {
    /// Asks from a point, at any distance.
    ///
    /// # Errors
    /// If a coordinate is not finite, or lies beyond 1e30.
    pub fn new<S: Scalar>(point: impl Into<[S; 3]>) -> Result<Self> {
        Ok(Self { point: checked_point(point)?, within: None, filter: Filter::new() })
    }

    /// The point.
    pub fn point(&self) -> [f64; 3] {
        self.point.to_array()
    }
}

/// [`Closest`] for many points at once.
#[derive(Clone, Debug, PartialEq)]
pub struct ClosestBatch {
    pub(crate) points: Arc<[DVec3]>,
    pub(crate) within: Option<f64>,
    pub(crate) filter: Filter,
}

impl ClosestBatch {
    /// Asks from each of these points, at any distance.
    ///
    /// # Errors
    /// If a coordinate is not finite, or lies beyond 1e30.
    pub fn new<S: Scalar, P: Into<[S; 3]>>(points: impl IntoIterator<Item = P>) -> Result<Self> {
        let points = points.into_iter().map(checked_point).collect::<Result<_>>()?;
        Ok(Self { points, within: None, filter: Filter::new() })
    }

    /// The points.
    pub fn points(&self) -> impl ExactSizeIterator<Item = [f64; 3]> + '_ {
        self.points.iter().map(DVec3::to_array)
    }
}

macro_rules! closest_query {
    ($name:ident, $method:ident, $output:ty) => {
        impl $name {
            /// Finds nothing that is farther than this. If it is negative or not finite, the pick fails.
            #[must_use]
            pub fn within(self, distance: impl Into<f64>) -> Self {
                Self { within: Some(distance.into()), ..self }
            }

            /// Narrows what the query sees.
            #[must_use]
            pub fn filter(self, filter: Filter) -> Self {
                Self { filter, ..self }
            }
        }

        impl Query for $name {
            type Output = $output;
        }

        impl Solve<$output> for $name {
            fn applied_filter(&self) -> &Filter {
                &self.filter
            }

            fn validate(&self) -> Result<()> {
                self.within.map(checked_radius).transpose()?;
                self.filter.validate()
            }

            fn solve<S: Solver>(&self, solver: S) -> S::Of<$output> {
                solver.$method(self)
            }
        }
    };
}

closest_query!(Closest, closest, Option<Hit>);
closest_query!(ClosestBatch, closest_batch, BatchHits);

/// The first surface, line or point that a sphere touches as its centre moves along a ray.
///
/// The hit's `distance` is how far the centre went, its `position` is the point of contact, and its `normal` points from
/// there to the centre. A sphere that starts in contact goes a distance of 0, and gives the point closest to its centre.
#[derive(Clone, Debug, PartialEq)]
pub struct Sweep {
    pub(crate) ray: Ray,
    pub(crate) radius: f64,
    pub(crate) filter: Filter,
}

impl Sweep {
    /// Moves a sphere from a ray's start to its end. The radius is in world units.
    ///
    /// # Errors
    /// If the radius is negative or not finite.
    pub fn new(ray: Ray, radius: impl Into<f64>) -> Result<Self> {
        Ok(Self { ray, radius: checked_radius(radius.into())?, filter: Filter::new() })
    }

    /// Narrows what the query sees.
    #[must_use]
    pub fn filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// The ray.
    pub fn ray(&self) -> Ray {
        self.ray
    }

    /// The radius.
    pub fn radius(&self) -> f64 {
        self.radius
    }
}

impl Query for Sweep {
    type Output = Option<Hit>;
}

impl Solve<Option<Hit>> for Sweep {
    fn applied_filter(&self) -> &Filter {
        &self.filter
    }

    fn solve<S: Solver>(&self, solver: S) -> S::Of<Option<Hit>> {
        solver.sweep(self)
    }
}
