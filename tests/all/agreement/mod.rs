//! Every picker against the reference, on seeded scenes. `RAYPICK_SEEDS` sets how many scenes each test makes.

mod balls;
mod casings;
mod cursor;
mod drawn;
mod lattice;
mod rays;
mod select;

use fastrand::Rng;
use glam::DVec3;
use raypick::Hit;

use crate::support::random::{World, effort};
use crate::support::{Picker, pickers};

/// A scene to check some pickers on.
pub struct Trial<'a> {
    pub seed: u64,
    pub world: &'a World,
    pub rng: Rng,
    pub pickers: &'a mut [Picker],
}

impl<'a> Trial<'a> {
    pub fn new(seed: u64, world: &'a World, pickers: &'a mut [Picker]) -> Self {
        Self { seed, world, rng: Rng::with_seed(!seed), pickers }
    }

    /// Checks every kind of query, and that each finds something.
    #[cfg(all(feature = "wgpu-31", feature = "headless"))]
    pub fn check_every_query(&mut self) {
        use raypick::SelectMode::{Inside, Touching, Visible};
        let checks = [
            rays::nearest,
            rays::all_hits,
            rays::batches,
            cursor::radius,
            cursor::snap,
            cursor::measuring,
            drawn::check,
            balls::closest,
            balls::sweep,
            balls::overlap,
        ];
        let found = checks.map(|check| check(self));
        let selected = [Touching, Inside, Visible].map(|mode| select::check(self, mode, 6));
        assert!(!found.contains(&0) && !selected.contains(&0), "too little was found: {found:?}, {selected:?}");
    }
}

/// Runs a check on many scenes. It returns how many of its queries found something, which must not be few.
fn on_many_worlds(check: impl Fn(&mut Trial) -> usize) {
    let (mut pickers, seeds) = (pickers(), effort("RAYPICK_SEEDS", 12));
    let plain = (0..seeds as u64).map(|seed| (seed, World::new(seed, [14, 40, 150][seed as usize % 3])));
    let dressed = (1000..1000 + seeds as u64 / 3).map(|seed| (seed, World::dressed(seed, [14, 30][seed as usize % 2])));
    let marked = (2000..2000 + seeds as u64 / 3).map(|seed| (seed, World::marked(seed, 14)));
    let found: usize = plain
        .chain(dressed)
        .chain(marked)
        .map(|(seed, world)| {
            // The flat kernel tests every primitive, so a large scene only takes it longer.
            let count =
                pickers.iter().take_while(|picker| !picker.is_flat() || world.scene.object_count() < 100).count();
            check(&mut Trial::new(seed, &world, &mut pickers[..count]))
        })
        .sum();
    assert!(found >= 2 * seeds, "only {found} queries found anything");
}

/// A triangle that is flattened to a line has many places at each of its points. If `found` names one of them, it gets the
/// one that is expected.
fn with_place_of(world: &World, found: Option<Hit>, expected: Option<Hit>) -> Option<Hit> {
    let (Some(mut hit), Some(expected)) = (found, expected) else { return found };
    let Some(weights) = hit.primitive.barycentrics() else { return found };
    let &[a, b, c] = world.scene.corners(hit.target, hit.primitive.index()).unwrap().positions() else { return found };
    let [a, b, c] = [a, b, c].map(DVec3::from);
    let size = a.distance(b).max(a.distance(c));
    let is_a_line = (b - a).cross(c - a).length() < 1e-6 * size * size;
    let weighted = a + (b - a) * weights[1] + (c - a) * weights[2];
    if is_a_line
        && weighted.distance(hit.position.into()) < 1e-3 * size
        && hit.primitive.index() == expected.primitive.index()
    {
        (hit.primitive, hit.local_position) = (expected.primitive, expected.local_position);
        (hit.uv, hit.smooth_normal) = (expected.uv, expected.smooth_normal);
    }
    Some(hit)
}
