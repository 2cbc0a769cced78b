//! Queries along rays. Rays meet triangles and spheres; lines and points need a radius.

use std::sync::Arc;

use super::{Filter, Query, Solve, Solver};
use crate::hit::{BatchHits, Hit, Hits};
use crate::math::Ray;

/// The first surface that a ray meets.
///
/// Of hits at the same distance, the least [`Target`](crate::Target) wins, then the least primitive index.
#[derive(Clone, Debug, PartialEq)]
pub struct Nearest {
    pub(crate) ray: Ray,
    pub(crate) filter: Filter,
}

impl Nearest {
    /// Asks along a ray, such as [`Camera::ray`](crate::Camera::ray) gives.
    pub fn new(ray: Ray) -> Self {
        Self { ray, filter: Filter::new() }
    }

    /// The ray.
    pub fn ray(&self) -> Ray {
        self.ray
    }
}

/// Every surface that a ray crosses, nearest first. A crossing on a shared edge or vertex counts once for each target.
#[derive(Clone, Debug, PartialEq)]
pub struct AllHits {
    pub(crate) ray: Ray,
    pub(crate) filter: Filter,
    pub(crate) limit: usize,
    pub(crate) first_per_target: bool,
}

impl AllHits {
    /// Asks for up to 1,024 hits along a ray.
    pub fn new(ray: Ray) -> Self {
        Self { ray, filter: Filter::new(), limit: 1024, first_per_target: false }
    }

    /// Keeps only this many of the nearest hits. The answer says whether there were more.
    #[must_use]
    pub fn limit(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    /// Keeps only the nearest hit of each target, as for click-to-cycle.
    #[must_use]
    pub fn first_per_target(self, first_per_target: bool) -> Self {
        Self { first_per_target, ..self }
    }

    /// The ray.
    pub fn ray(&self) -> Ray {
        self.ray
    }
}

macro_rules! batch {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name {
            pub(crate) rays: Arc<[Ray]>,
            pub(crate) filter: Filter,
        }

        impl $name {
            /// Asks along each of these rays: a `Vec`, a slice, or an `Arc` that is shared without a copy.
            pub fn new(rays: impl Into<Arc<[Ray]>>) -> Self {
                Self { rays: rays.into(), filter: Filter::new() }
            }

            /// The rays.
            pub fn rays(&self) -> &[Ray] {
                &self.rays
            }
        }
    };
}

batch! {
    /// [`Nearest`] for many rays at once: hitscan, sensors, images.
    NearestBatch
}

batch! {
    /// Whether each of many rays meets anything at all, as for lines of sight. The answer is a `bool` a ray.
    AnyHitBatch
}

macro_rules! ray_query {
    ($name:ident, $method:ident, $output:ty) => {
        impl $name {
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

            #[inline]
            fn solve<S: Solver>(&self, solver: S) -> S::Of<$output> {
                solver.$method(self)
            }
        }
    };
}

ray_query!(Nearest, nearest, Option<Hit>);
ray_query!(AllHits, all_hits, Hits);
ray_query!(NearestBatch, nearest_batch, BatchHits);
ray_query!(AnyHitBatch, any_hit_batch, Vec<bool>);
