//! The answer that the pickers are held against: every primitive in turn, in f64, with no tree.
//!
//! It is slow, and meant for tests. It shares no intersection, clipping or posing code with the pickers, so a fault in
//! theirs shows as a difference.

mod around;
mod ball;
mod chain;
mod clip;
mod crossing;
mod drawn;
mod edges;
mod lasso;
mod marks;
mod pose;
mod rays;
mod select;
mod solid;
mod sphere;
mod subject;
mod surface;
mod ties;

use subject::Subject;

use crate::error::Result;
use crate::hit::{BatchHits, Hit, Hits, Selection};
use crate::math::Ray;
use crate::parallel;
use crate::query::{
    AllHits, Answer, AnyHitBatch, Around, Closest, ClosestBatch, Drawn, Nearest, NearestBatch, Overlap, Query, Select,
    Solver, Sweep,
};
use crate::scene::Snapshot;

/// A generous bound on the relative error of the few f64 steps that any one test takes.
const ROUNDING: f64 = 8.0 * f64::EPSILON;

/// Answers any query by brute force.
///
/// ```
/// use raypick::{CpuPicker, Mesh, Nearest, Object, Ray, Scene, reference};
///
/// let mut scene = Scene::new();
/// let ball = scene.add_mesh(Mesh::sphere(1.0)?);
/// scene.add_object(Object::new(ball))?;
///
/// let query = Nearest::new(Ray::new([0.0, 0.0, 5.0], [0.0, 0.0, -1.0])?);
/// let expected = reference::pick(&scene, query.clone())?.value;
/// let found = CpuPicker::new().pick(&scene, query)?.value;
/// assert_eq!(found.map(|hit| hit.target), expected.map(|hit| hit.target));
/// # Ok::<(), raypick::Error>(())
/// ```
///
/// # Errors
/// If the query is invalid, or its filter lets through an object whose geometry lives in a host buffer, whose displacer
/// the scene lacks, or that has a vertex which passes its displacement's bound.
pub fn pick<Q: Query>(scene: &Snapshot, query: Q) -> Result<Answer<Q>> {
    query.validate()?;
    let subjects = Subject::all(scene, query.applied_filter())?;
    let value = query.solve(BruteForce(&subjects));
    Ok(Answer::new(query, value, scene.revision()))
}

struct BruteForce<'a>(&'a [Subject<'a>]);

impl Solver for BruteForce<'_> {
    type Of<T> = T;

    fn nearest(self, query: &Nearest) -> Option<Hit> {
        rays::nearest(self.0, query.ray, &rays::Limits::of(&query.filter))
    }

    fn all_hits(self, query: &AllHits) -> Hits {
        rays::all_hits(self.0, query)
    }

    fn around(self, query: &Around) -> Option<Hit> {
        around::pick(self.0, query)
    }

    fn drawn(self, query: &Drawn) -> Option<Hit> {
        drawn::pick(self.0, query)
    }

    fn select(self, query: &Select) -> Selection {
        select::pick(self.0, query)
    }

    fn nearest_batch(self, query: &NearestBatch) -> BatchHits {
        BatchHits::new(self.each(&query.rays, &rays::Limits::of(&query.filter)))
    }

    fn any_hit_batch(self, query: &AnyHitBatch) -> Vec<bool> {
        self.each(&query.rays, &rays::Limits::of(&query.filter)).iter().map(Option::is_some).collect()
    }

    fn closest(self, query: &Closest) -> Option<Hit> {
        ball::closest(self.0, query.point, query.within)
    }

    fn closest_batch(self, ClosestBatch { points, within, .. }: &ClosestBatch) -> BatchHits {
        BatchHits::new(parallel::map(points.len(), 4, |point| ball::closest(self.0, points[point], *within)))
    }

    fn sweep(self, query: &Sweep) -> Option<Hit> {
        ball::sweep(self.0, query)
    }

    fn overlap(self, query: &Overlap) -> Selection {
        ball::overlap(self.0, query)
    }
}

impl BruteForce<'_> {
    fn each(&self, rays: &[Ray], limits: &rays::Limits) -> Vec<Option<Hit>> {
        parallel::map(rays.len(), 16, |ray| rays::nearest(self.0, rays[ray], limits))
    }
}
