//! What is drawn at the cursor, with and without a tolerance.

use raypick::{Drawn, Layers, Prefer};

use super::{Trial, cursor, on_many_worlds};

#[test]
fn what_is_drawn_agrees() {
    on_many_worlds(check);
}

pub(super) fn check(trial: &mut Trial) -> usize {
    cursor::check(trial, |camera, cursor, pixels, filter, angle| {
        let drawn = Drawn::new(camera, cursor).unwrap().filter(filter);
        let preferences = [Prefer::Nearest, Prefer::Frontmost, Prefer::Layers(Layers::only(1).unwrap())];
        let prefer = [0.2, 0.6, 2.0].into_iter().position(|other| other == angle).filter(|_| pixels < 4.0);
        prefer.map_or(drawn.clone(), |prefer| drawn.tolerance(pixels, preferences[prefer]))
    })
}
