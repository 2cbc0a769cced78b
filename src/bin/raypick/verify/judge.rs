//! Tells a wrong answer from one that f32 rounding explains.

use std::f64::consts::TAU;

use glam::DVec3;
use raypick::{AllHits, Hit, Ray, Result, Snapshot, reference};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Same,
    /// The reference gives that answer too, at a tie or for a ray within rounding of this one.
    TieOrGraze,
    Different,
}

pub struct Judge<'a> {
    scene: &'a Snapshot,
    /// How far rounding may move a point of the scene.
    slack: f64,
}

impl<'a> Judge<'a> {
    pub fn new(scene: &'a Snapshot, diagonal: f64) -> Self {
        Self { scene, slack: 16.0 * f64::from(f32::EPSILON) * diagonal }
    }

    pub fn nearest(&self, ray: Ray, given: Option<Hit>, expected: Option<Hit>) -> Result<Verdict> {
        if self.is_same(ray, given, expected) {
            return Ok(Verdict::Same);
        }
        self.excuse(ray, |hits| match hits.first() {
            None => given.is_none(),
            Some(first) => {
                let mut tied = hits.iter().filter(|hit| hit.distance - first.distance <= self.reach(ray, hit));
                tied.any(|&hit| self.is_same(ray, given, Some(hit)))
            }
        })
    }

    pub fn any_hit(&self, ray: Ray, given: bool, expected: bool) -> Result<Verdict> {
        if given == expected { Ok(Verdict::Same) } else { self.excuse(ray, |hits| hits.is_empty() != given) }
    }

    fn is_same(&self, ray: Ray, given: Option<Hit>, expected: Option<Hit>) -> bool {
        let (Some(given), Some(expected)) = (given, expected) else { return given.is_none() && expected.is_none() };
        let names = |hit: &Hit| (hit.target, hit.tag, hit.primitive.index(), hit.front_face);
        let reach = self.reach(ray, &expected);
        names(&given) == names(&expected)
            && (given.distance - expected.distance).abs() <= reach
            && DVec3::from(given.position).distance(expected.position.into()) <= reach
            && DVec3::from(given.normal).dot(expected.normal.into()) > 0.99
    }

    /// How far rounding may move a hit along its ray: the farther, the more the surface slants.
    fn reach(&self, ray: Ray, hit: &Hit) -> f64 {
        2.0 * self.slack / DVec3::from(hit.normal).dot(ray.direction().into()).abs().max(1e-4)
    }

    /// Asks the reference along the ray, and along parallel ones all round it. Beside a shared edge they all hit
    /// something, so a leak is never excused.
    fn excuse(&self, ray: Ray, explains: impl Fn(&[Hit]) -> bool) -> Result<Verdict> {
        let (x, y) = DVec3::from(ray.direction()).any_orthonormal_pair();
        let ring = |radius: f64| {
            (0..8).map(move |step| (TAU * f64::from(step) / 8.0).sin_cos()).map(move |(s, c)| (x * c + y * s) * radius)
        };
        let rings = [1.0 / 256.0, 1.0 / 16.0, 1.0].into_iter().flat_map(|share| ring(share * self.slack));
        for offset in [DVec3::ZERO].into_iter().chain(rings) {
            let beside = Ray::new(DVec3::from(ray.origin()) + offset, ray.direction())?;
            if explains(&reference::pick(self.scene, AllHits::new(beside))?.value.hits) {
                return Ok(Verdict::TieOrGraze);
            }
        }
        Ok(Verdict::Different)
    }
}

#[cfg(test)]
mod tests;
