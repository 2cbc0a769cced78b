//! The picker that answers at once, on the calling thread.

mod ball;
mod cast;
mod deformed;
mod frontier;
mod gather;
mod local_ray;
mod marks;
mod packet;
mod scan;
mod search;
mod slabs;
mod solve;
mod triangles;
mod view;
mod walk;

use deformed::DeformedShapes;
use solve::CpuSolver;
use view::View;

use crate::error::{Error, Result};
use crate::hover::Hover;
use crate::query::{Answer, Filter, Query};
use crate::rules::Placed;
use crate::scene::{Follower, Snapshot};
use crate::stats::Stats;
use crate::sync::lock;

/// Answers any query at once, by walking trees with SIMD. It needs no GPU, and gives the GPU picker's answers.
///
/// It keeps a tree over the objects of the scene that it last saw, and brings that up to date at the cost of what has
/// changed. So keep one picker for each scene, and for each thread that picks.
///
/// ```
/// use raypick::{CpuPicker, Mesh, Nearest, Object, Ray, Scene};
///
/// let mut scene = Scene::new();
/// let ball = scene.add_mesh(Mesh::sphere(1.0)?);
/// scene.add_object(Object::new(ball).translation([0.0, 0.0, -5.0]).tag(7))?;
///
/// let mut picker = CpuPicker::new();
/// let ray = Ray::new([0.0, 0.0, 0.0], [0.0, 0.0, -1.0])?;
/// let hit = picker.pick(&scene, Nearest::new(ray))?.value;
/// assert_eq!(hit.map(|hit| (hit.tag, hit.distance)), Some((7, 4.0)));
/// # Ok::<(), raypick::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct CpuPicker {
    follower: Follower,
    deformed: DeformedShapes,
    stats: Stats,
    skip_host_geometry: bool,
    portable: bool,
}

impl CpuPicker {
    /// A picker that has seen no scene yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Answers from what it can see instead of failing on host geometry or a missing displacer, and marks such answers as not
    /// [complete](Answer::complete).
    #[must_use]
    pub fn skip_host_geometry(self, skip_host_geometry: bool) -> Self {
        Self { skip_host_geometry, ..self }
    }

    /// Keeps to the code that runs on every processor, even where there is AVX2. The answers are the same.
    #[must_use]
    pub fn portable(self, portable: bool) -> Self {
        Self { portable, ..self }
    }

    /// Answers a query.
    ///
    /// # Errors
    /// If the query is invalid, or its filter lets through an object whose geometry lives in a host buffer, or whose
    /// displacer the scene lacks. Also if a vertex that it has to displace passes its bound.
    #[inline]
    pub fn pick<Q: Query>(&mut self, scene: &Snapshot, query: Q) -> Result<Answer<Q>> {
        query.validate()?;
        self.update(scene);
        let complete = (self.follower.hosted.is_empty() && self.follower.displaced.is_empty())
            || self.sees_all(scene, query.applied_filter())?;
        let view =
            View { scene, groups: self.follower.objects.groups(), deformed: &self.deformed, portable: self.portable };
        let (solver, revision) = (CpuSolver { view, stats: &mut self.stats }, scene.revision);
        let value = query.solve(solver);
        self.deformed.take_overshoot().map_or(Ok(()), |object| Err(Error::Overshoot(object)))?;
        Ok(Answer { value, query, revision, first_revision: revision, complete })
    }

    /// Answers a hover's query, if it or the scene has changed since the last answer.
    pub fn refresh<Q: Query>(&mut self, scene: &Snapshot, hover: &Hover<Q>) {
        let round = lock(&hover.0).begin_round(scene, false);
        if let Some((round, query)) = round {
            let result = self.pick(scene, query);
            lock(&hover.0).end_round(round, result);
        }
    }

    /// Catches up with the scene now, so that the next pick need not. It is never required.
    #[inline]
    pub fn update(&mut self, scene: &Snapshot) {
        if !self.follower.is_at(scene) {
            self.catch_up(scene);
        }
    }

    /// The work done so far.
    pub fn stats(&self) -> Stats {
        self.stats
    }

    /// The bytes that the picker holds beside the scene's own: the objects' tree, and posed meshes.
    pub fn memory(&self) -> usize {
        self.follower.memory() + self.deformed.memory()
    }

    fn catch_up(&mut self, scene: &Snapshot) {
        if self.follower.revision_in(scene).is_none() {
            self.deformed = DeformedShapes::default();
        }
        let posed_or_hosted = self.follower.follow(scene);
        self.deformed.follow(scene, &posed_or_hosted);
    }

    fn sees_all(&self, scene: &Snapshot, filter: &Filter) -> Result<bool> {
        let (Follower { hosted, displaced, displacers, .. }, has) =
            (&self.follower, |id| scene.displacers.contains_key(id));
        let seen = |&slot| Placed::at(scene, slot).filter(|placed| placed.passes(filter));
        let lacks_displacer = |placed: &Placed<'_>| {
            placed.object.displacement().is_some_and(|own| !scene.displacers.contains_key(&own.displacer))
        };
        let undisplaced =
            || (!displacers.iter().all(has)).then(|| displaced.iter().filter_map(seen).find(lacks_displacer))?;
        let unseen = hosted.iter().find_map(seen).map(|placed| Error::HostGeometry(placed.id));
        match unseen.or_else(|| undisplaced().map(|placed| Error::NoDisplacer(placed.id))) {
            Some(error) if !self.skip_host_geometry => Err(error),
            unseen => Ok(unseen.is_none()),
        }
    }
}

impl std::fmt::Debug for CpuPicker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("CpuPicker").field("stats", &self.stats).finish_non_exhaustive()
    }
}
