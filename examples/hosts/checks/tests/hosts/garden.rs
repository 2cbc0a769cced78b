//! The viewer's garden: what shaders shape, the ruler and the brush.

use crate::desktop::Desktop;
use crate::host::{Button, Host};
use crate::picture::Kind::{self, Blue, Floor, Green, Purple, Red, Selected, Teal};
use crate::picture::{Picture, Pixel};
use crate::process::wait_for;
use crate::viewer::{open_with, pause, switch_to};

const PICKERS: [&str; 2] = ["CPU picker", "GPU picker"];

fn open(scale: i32) -> (Desktop, Picture) {
    open_with(&["--garden".as_ref()], scale)
}

#[track_caller]
fn expect_shown(viewer: &mut Desktop, pixel: Pixel, kind: Kind) {
    let wanted = match kind {
        Green => "Fern",
        Blue => "Label",
        Red => "Scan",
        Purple => "Block",
        Teal => "Clay",
        Floor => "Floor",
        _ => "nothing",
    };
    let name = viewer.hover(pixel);
    assert!(name.starts_with(wanted), "{pixel:?} shows {wanted}, but picks {name}");
}

/// Pixels of the floor that have leaves close by on every side, and so lie on a frond's card.
fn gaps_between_leaflets(picture: &Picture) -> Vec<Pixel> {
    let is_enclosed = |[x, y]: Pixel| {
        let ways = [[1, 0], [-1, 0], [0, 1], [0, -1]];
        ways.iter().all(|[dx, dy]| (1..12).any(|step| picture.kind([x + dx * step, y + dy * step]) == Some(Green)))
    };
    picture.pixels_of(Floor).filter(|&pixel| picture.is_amid(Floor, pixel, 1) && is_enclosed(pixel)).collect()
}

#[test]
fn picks_leaves_labels_and_points_as_drawn() {
    let (mut viewer, picture) = open(1);
    picture.save("start");
    let gaps = gaps_between_leaflets(&picture);
    assert!(gaps.len() >= 8, "only {} pixels show the floor through a frond", gaps.len());
    for next_picker in PICKERS {
        for corner in [[0, 0], [picture.size[0], 0], [0, picture.size[1]], picture.size] {
            for kind in [Green, Blue, Red] {
                let pixel = viewer.probe(&picture, kind, corner);
                expect_shown(&mut viewer, pixel, kind);
            }
        }
        for &gap in gaps.iter().step_by(gaps.len() / 8) {
            expect_shown(&mut viewer, gap, Floor);
        }
        switch_to(&mut viewer, next_picker);
    }
}

#[test]
fn a_label_keeps_its_size_on_hidpi_and_is_clear_beside_its_tip() {
    let (mut viewer, picture) = open(2);
    let top_left = viewer.probe(&picture, Blue, [0, 0]);
    expect_shown(&mut viewer, top_left, Blue);
    // The plate ends 26 logical pixels down, and the sprite 36.
    let [x, y] = [top_left[0] + 12, top_left[1] + 60];
    let behind = picture.kind([x, y]).unwrap();
    assert!(behind != Blue && picture.kind([x, y - 20]) == Some(Blue), "{:?} is not just under the plate", [x, y]);
    assert!(!viewer.hover([x, y]).starts_with("Label"));

    viewer.hover(top_left);
    viewer.click();
    viewer.hover([4, 4]);
    viewer.picture_where("an orange label", |picture| picture.kind(top_left) == Some(Selected));
}

#[test]
fn picks_a_fern_where_the_wind_left_it() {
    let (mut viewer, first) = open(1);
    let uncovered = |before: &Picture, after: &Picture| {
        before.pixels_of(Green).find(|&pixel| before.is_amid(Green, pixel, 2) && after.is_amid(Floor, pixel, 3))
    };
    let (left, reached) = wait_for(|| {
        viewer.hover([4, 4]);
        viewer.xdotool("key space");
        viewer.hover([8, 8]);
        pause(&mut viewer);
        let later = viewer.picture_where("the wind stopped", |_| true);
        uncovered(&first, &later).zip(uncovered(&later, &first)).ok_or("no fern has moved".into())
    });
    for next_picker in PICKERS {
        expect_shown(&mut viewer, reached, Green);
        expect_shown(&mut viewer, left, Floor);
        switch_to(&mut viewer, next_picker);
    }
}

#[test]
fn the_ruler_measures_between_corners_and_midpoints() {
    let (mut viewer, picture) = open(1);
    // The block is 2 long. Its nearest corner is the lowest, and the edge to the left of that shows whole.
    let solid: Vec<_> = picture.pixels_of(Purple).filter(|&pixel| picture.is_amid(Purple, pixel, 1)).collect();
    let (near, left) = (solid[solid.len() - 1], *solid.iter().max_by_key(|[x, y]| y - x).unwrap());
    let middle = [0, 1].map(|axis| near[axis].midpoint(left[axis]));
    viewer.xdotool("key r");
    for next_picker in PICKERS {
        for (end, length) in [(middle, "1.000"), (left, "2.000")] {
            for [x, y] in [near, end] {
                viewer.hover([x + 2, y - 3]);
                viewer.click();
            }
            viewer.field("ruler ", length);
        }
        viewer.picture_where("the ruler", |picture| picture.pixels_of(Kind::Marker).count() > 50).save("measured");
        switch_to(&mut viewer, next_picker);
    }
}

#[test]
fn the_brush_raises_clay_where_it_is_then_picked() {
    let (mut viewer, mut before) = open(1);
    viewer.xdotool("key b");
    let [[left, _], [right, _]] = before.bounds(Teal);
    let middle = before.center(Teal)[1];
    for (next_picker, (side, dabs)) in PICKERS.into_iter().zip([(right + 40, "8"), (left - 40, "16")]) {
        // Just inside the outline, the surface is raised sideways and over what lay beside it.
        let [x, y] = viewer.probe(&before, Teal, [side, middle - 40]);
        let inwards = (left.midpoint(right) - x).signum() * 2;
        viewer.drag(Button::Left, &[0, 1, 0, 1, 0, 1, 0, 1].map(|step| [x + inwards, y + 5 * step]));
        viewer.field("brush ", &format!("{dabs} dabs"));
        viewer.hover([4, 4]);
        let gained = |after: &Picture| {
            after.pixels_of(Teal).find(|&pixel| after.is_amid(Teal, pixel, 2) && before.is_amid(Floor, pixel, 1))
        };
        let after = viewer.picture_where("raised clay", |after| gained(after).is_some());
        after.save(dabs);
        let raised = gained(&after).unwrap();
        expect_shown(&mut viewer, raised, Teal);
        switch_to(&mut viewer, next_picker);
        expect_shown(&mut viewer, raised, Teal);
        viewer.hover([4, 4]);
        before = after;
    }
}
