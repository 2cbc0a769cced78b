//! What one check found, and how it is printed.

use raypick::Ray;
use serde::{Serialize, Serializer};

use super::judge::Verdict;
use super::subject::{Given, Subject};
use crate::output::counted;

#[derive(Serialize)]
pub struct Finding {
    backend: &'static str,
    atomics: Option<u32>,
    /// Such as `agreement` or `leaks`.
    check: &'static str,
    query: &'static str,
    /// Of the closed mesh, for leaks.
    scale: Option<f64>,
    rays: u64,
    ties_and_grazes: u64,
    pub differences: u64,
    first_difference: Option<Difference>,
}

#[derive(Serialize)]
pub struct Difference {
    #[serde(serialize_with = "as_numbers")]
    pub ray: Ray,
    #[serde(serialize_with = "as_words")]
    pub given: Given,
    #[serde(serialize_with = "as_words")]
    pub expected: Given,
}

fn as_numbers<S: Serializer>(ray: &Ray, serializer: S) -> Result<S::Ok, S::Error> {
    numbers(ray).serialize(serializer)
}

fn as_words<S: Serializer>(answer: &Given, serializer: S) -> Result<S::Ok, S::Error> {
    describe(answer).serialize(serializer)
}

impl Finding {
    pub fn new(subject: &Subject, check: &'static str, query: &'static str, scale: Option<f64>) -> Self {
        let Subject { backend, atomics, .. } = *subject;
        Self {
            backend,
            atomics,
            check,
            query,
            scale,
            rays: 0,
            ties_and_grazes: 0,
            differences: 0,
            first_difference: None,
        }
    }

    pub fn count(&mut self, verdict: Verdict, difference: Difference) {
        self.rays += 1;
        self.ties_and_grazes += u64::from(verdict == Verdict::TieOrGraze);
        if verdict == Verdict::Different {
            self.differences += 1;
            self.first_difference.get_or_insert(difference);
        }
    }

    /// Counts a ray that is known to hit, or to miss.
    pub fn count_known(&mut self, ray: Ray, given: Given, hits: bool) {
        let verdict = if given.is_hit() == hits { Verdict::Same } else { Verdict::Different };
        self.count(verdict, Difference { ray, given, expected: Given::AnyHit(hits) });
    }

    pub fn to_text(&self) -> String {
        let mark = if self.differences == 0 { "ok" } else { "FAILED" };
        let picker = self.atomics.map_or(self.backend.to_owned(), |bits| format!("{}, {bits}-bit", self.backend));
        let check = self.scale.map_or(self.check.to_owned(), |scale| format!("{} at scale {scale:e}", self.check));
        let mut text =
            format!("{mark:6}  {picker:16}  {check:23}  {:7}  {:>12}", self.query, counted(self.rays, "ray"));
        if self.ties_and_grazes > 0 {
            text += &format!(", {} on a tie or a graze", self.ties_and_grazes);
        }
        if let Some(Difference { ray, given, expected }) = &self.first_difference {
            let ray = numbers(ray).iter().map(f64::to_string).collect::<Vec<_>>().join(",");
            let (given, expected) = (describe(given), describe(expected));
            text += &format!(", {} wrong\n  --ray={ray}\n  gave {given}, instead of {expected}", self.differences);
        }
        text
    }
}

fn describe(answer: &Given) -> String {
    match answer {
        Given::Nearest(Some(hit)) => {
            format!("triangle {} of object {} at {}", hit.primitive.index(), hit.tag, hit.distance)
        }
        Given::Objects(set) => {
            format!("the objects {:?}", (0..64).filter(|tag| set >> tag & 1 == 1).collect::<Vec<_>>())
        }
        Given::AnyHit(true) => "a hit".to_owned(),
        Given::Nearest(None) | Given::AnyHit(false) => "a miss".to_owned(),
    }
}

fn numbers(ray: &Ray) -> Vec<f64> {
    [ray.origin(), ray.direction()].concat()
}
