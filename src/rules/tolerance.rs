//! Chooses among all that is drawn within a tolerance of the cursor.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::collections::hash_map::Entry;

use glam::DVec2;

use super::cone::Cone;
use super::order::CandidateContact;
use super::pixel::PixelRule;
use super::pixels::{Nearness, Picture, nearness_of};
use crate::hit::Hit;
use crate::id::Target;
use crate::query::Prefer;

/// How one target, or one point or line, is seen.
struct Sighting {
    /// At its pixel that is nearest to the cursor.
    nearness: Nearness,
    hit: Hit,
    /// Its level, its least depth and its draw order. Depths are f32, so that f64's rounding leaves ties to the order.
    frontness: (Reverse<u64>, u32, Reverse<u32>),
    is_preferred: bool,
}

pub(crate) struct Tolerance {
    cone: Cone,
    prefer: Prefer,
    seen: HashMap<(Target, Option<u32>), Sighting>,
    has_preferred: bool,
}

impl Tolerance {
    pub fn new(cone: &Cone, prefer: Prefer) -> Self {
        Self { cone: cone.clone(), prefer, seen: HashMap::new(), has_preferred: false }
    }

    /// Whether nothing farther from the cursor than all that it has seen can win.
    pub fn is_settled(&self) -> bool {
        self.has_preferred
    }
}

impl Picture for Tolerance {
    type Output = Option<Hit>;

    fn keep(&mut self, rule: &PixelRule<'_>, front @ (candidate, contact): &CandidateContact<'_>) {
        let (cone, placed) = (&self.cone, &candidate.placed);
        let (offset, nearness) = (rule.pixel - cone.cursor, nearness_of(rule.pixel - cone.cursor));
        let depth = (rule.depth_at(contact.distance).max(0.0) as f32).to_bits();
        let frontness = (Reverse(placed.object.level()), depth, Reverse(placed.object.draw_order()));
        let hit = || {
            let point = placed.transform.point_from(cone.frustum.camera.eye, candidate.local_point(contact.spot));
            let hit = rule.hit(front);
            Hit { distance: if offset == DVec2::ZERO { hit.distance } else { cone.depth_of(point) }, ..hit }
        };
        let is_preferred = match self.prefer {
            Prefer::Nearest => true,
            Prefer::Frontmost => false,
            Prefer::Layers(layers) => placed.object.layers.intersects(layers),
        };
        self.has_preferred |= is_preferred;
        match self.seen.entry((contact.target, (!placed.kind().is_surface()).then_some(contact.primitive))) {
            Entry::Vacant(entry) => drop(entry.insert(Sighting { nearness, hit: hit(), frontness, is_preferred })),
            Entry::Occupied(entry) => {
                let sighting = entry.into_mut();
                sighting.frontness = sighting.frontness.min(frontness);
                if nearness < sighting.nearness {
                    (sighting.nearness, sighting.hit) = (nearness, hit());
                }
            }
        }
    }

    fn finish(&mut self) -> Option<Hit> {
        let by_front = self.prefer == Prefer::Frontmost;
        let rank = |one: &&Sighting| (!one.is_preferred, by_front.then_some(one.frontness), one.nearness);
        self.seen.values().min_by_key(rank).map(|best| best.hit)
    }
}
