//! Answers each kind of query with the walk that suits it.

use std::ops::Range;

use super::ball::{first_touch, overlap};
use super::cast::{cast, first_hit};
use super::gather::pick_around;
use super::marks::{paint, pick_drawn};
use super::packet::each_first_met;
use super::scan::scan;
use super::search::Met;
use super::view::View;
use crate::hit::{BatchHits, Hit, Hits, Selection};
use crate::math::Ray;
use crate::pace::Pace;
use crate::parallel;
use crate::query::{
    AllHits, AnyHitBatch, Around, Closest, ClosestBatch, Drawn, Nearest, NearestBatch, Overlap, Select, SelectMode,
    Solver, Sweep,
};
use crate::rules::{
    AllSoFar, AnySoFar, BallRule, Cone, OverlapRule, Picture, PixelRule, Pixels, RayRule, Region, VisibleSet,
};
use crate::scene::Snapshot;
use crate::stats::Stats;

/// The rays that one thread casts at a time.
const RAYS_A_TASK: usize = 1024;

pub(super) struct CpuSolver<'a> {
    pub view: View<'a>,
    pub stats: &'a mut Stats,
}

impl Solver for CpuSolver<'_> {
    type Of<T> = T;

    #[inline]
    fn nearest(self, query: &Nearest) -> Option<Hit> {
        first_hit(self.view, &query.ray, &query.filter, self.stats)
    }

    fn all_hits(self, query: &AllHits) -> Hits {
        let (rule, mut all) = (RayRule::new(query.ray, &query.filter), AllSoFar::default());
        cast(self.view, &rule, &mut all, self.stats);
        Pace::at_once(self.stats, async |pace| all.hits(&rule, query, pace).await)
    }

    fn around(self, query: &Around) -> Option<Hit> {
        pick_around(self.view, &Cone::new(query)?, self.stats)
    }

    fn drawn(self, query: &Drawn) -> Option<Hit> {
        pick_drawn(self.view, &Cone::new(&query.around)?, query.prefer, self.stats)
    }

    fn select(self, query: &Select) -> Selection {
        let (region, view) = (Region::new(query), self.view);
        if region.is_empty() {
            return Selection::default();
        }
        if region.mode != SelectMode::Visible {
            return scan(view, &region, self.stats);
        }
        let (pixels, frustum) = (Pixels::of_region(&region), &region.frustum);
        let sets = self.in_tasks(pixels.count(), |indices, stats| {
            let mut visible = VisibleSet::new(region.with_primitives);
            if region.with_marks && view.scene.thin_meshes > 0 {
                let rules = indices.filter_map(|index| pixels.get(index)).map(|pixel| PixelRule::new(frustum, pixel));
                rules.for_each(|rule| paint(view, &rule, &mut visible, stats));
            } else {
                let rays: Vec<Ray> = indices.filter_map(|index| pixels.ray(index)).collect();
                let met = each_first_met(view, &rays, &frustum.filter, stats).into_iter().flatten();
                met.filter_map(|met| met.candidate(view.scene)).for_each(|candidate| visible.add(&candidate));
            }
            visible
        });
        sets.into_iter().fold(VisibleSet::new(region.with_primitives), VisibleSet::merge).finish()
    }

    fn nearest_batch(self, query: &NearestBatch) -> BatchHits {
        let view = self.view;
        let task = |rays: Range<usize>, stats: &mut _| each_first_met(view, &query.rays[rays], &query.filter, stats);
        let tasks = self.in_tasks(query.rays.len(), task);
        BatchHits::new(Rows { scene: view.scene.clone(), query: query.clone(), tasks })
    }

    fn any_hit_batch(self, query: &AnyHitBatch) -> Vec<bool> {
        let view = self.view;
        let tasks = self.in_tasks(query.rays.len(), |rays, stats| {
            let blocked = |&ray: &Ray| {
                let mut any = AnySoFar::default();
                cast(view, &RayRule::new(ray, &query.filter), &mut any, stats);
                any.0
            };
            query.rays[rays].iter().map(blocked).collect::<Vec<bool>>()
        });
        tasks.concat()
    }

    fn closest(self, query: &Closest) -> Option<Hit> {
        first_touch(self.view, &BallRule::closest(query.point, query.within, &query.filter), self.stats)
    }

    fn closest_batch(self, query: &ClosestBatch) -> BatchHits {
        let view = self.view;
        let tasks = self.in_tasks(query.points.len(), |points, stats| {
            let rules = query.points[points].iter().map(|&point| BallRule::closest(point, query.within, &query.filter));
            rules.map(|rule| first_touch(view, &rule, stats)).collect::<Vec<_>>()
        });
        BatchHits::new(tasks.concat())
    }

    fn sweep(self, query: &Sweep) -> Option<Hit> {
        first_touch(self.view, &BallRule::sweep(query)?, self.stats)
    }

    fn overlap(self, query: &Overlap) -> Selection {
        overlap(self.view, &OverlapRule::new(query), self.stats)
    }
}

impl CpuSolver<'_> {
    fn in_tasks<T: Send>(self, rays: usize, task: impl Fn(Range<usize>, &mut Stats) -> T + Send + Sync) -> Vec<T> {
        let done = parallel::map(rays.div_ceil(RAYS_A_TASK), 1, |index| {
            let mut stats = Stats::default();
            (task(index * RAYS_A_TASK..rays.min((index + 1) * RAYS_A_TASK), &mut stats), stats)
        });
        done.iter().for_each(|(_, stats)| *self.stats += *stats);
        done.into_iter().map(|(result, _)| result).collect()
    }
}

/// What each ray of a batch meets, left as the tasks found it. A hit is made when it is read.
struct Rows {
    scene: Snapshot,
    query: NearestBatch,
    tasks: Vec<Vec<Option<Met>>>,
}

impl crate::hit::HitRows for Rows {
    fn len(&self) -> usize {
        self.query.rays.len()
    }

    fn get(&self, ray: usize) -> Option<Hit> {
        let met = (*self.tasks.get(ray / RAYS_A_TASK)?.get(ray % RAYS_A_TASK)?)?;
        met.hit(&self.scene, &RayRule::new(self.query.rays[ray], &self.query.filter))
    }
}
