//! Rectangles and lassos. Random regions graze nothing, so no difference is excused.

use glam::DVec2;
use raypick::{Select, SelectMode, reference};

use super::{Trial, on_many_worlds};
use crate::support::random::point;

#[test]
fn touching_selections_agree() {
    on_many_worlds(|trial| check(trial, SelectMode::Touching, 12));
}

#[test]
fn inside_selections_agree() {
    on_many_worlds(|trial| check(trial, SelectMode::Inside, 16));
}

#[test]
fn visible_selections_agree() {
    on_many_worlds(|trial| check(trial, SelectMode::Visible, 6));
}

pub(super) fn check(Trial { seed, world, rng, pickers }: &mut Trial, mode: SelectMode, count: usize) -> usize {
    let draw = |_| {
        let view = world.view(rng);
        let centre = view.cursor(rng).midpoint(view.min.midpoint(view.max));
        let spread = match mode {
            SelectMode::Touching => [0.01, 0.2, 0.6][rng.usize(0..3)],
            SelectMode::Inside => 0.7,
            _ => 0.25,
        };
        // Points in no order make a lasso that crosses itself.
        let count = [2, 2, 3, 7, 30][rng.usize(0..5)];
        let mut points: Vec<DVec2> =
            (0..count).map(|_| point(rng).truncate() * (view.max - view.min) * spread).collect();
        if rng.bool() {
            points.sort_by(|a, b| a.to_angle().total_cmp(&b.to_angle()));
        }
        let region = match points[..] {
            [corner, _] => Select::rect(&view.camera, centre + corner, centre - corner),
            _ => Select::lasso(&view.camera, points.iter().map(|point| centre + point)),
        };
        let region = region.unwrap().mode(mode).with_marks(world.is_marked && rng.u32(0..4) > 0);
        region.with_primitives((mode != SelectMode::Visible || world.is_marked) && rng.bool()).filter(world.filter(rng))
    };
    let queries: Vec<Select> = (0..count).map(draw).collect();
    let expected: Vec<_> = queries.iter().map(|query| reference::pick(&world.scene, query.clone()).unwrap()).collect();
    for picker in pickers.iter_mut() {
        for (found, expected) in picker.pick_each(&world.scene, &queries).into_iter().zip(&expected) {
            let (query, expected) = (&expected.query, &expected.value);
            let missing: Vec<_> = expected.targets.iter().filter(|target| !found.targets.contains(target)).collect();
            let extra: Vec<_> = found.targets.iter().filter(|target| !expected.targets.contains(target)).collect();
            assert!(found == *expected, "{picker}, seed {seed}\n{query:?}\nmissing {missing:?}\nextra {extra:?}");
        }
    }
    expected.iter().filter(|answer| !answer.value.targets.is_empty()).count()
}
