use crate::desktop::Desktop;
use crate::host::{CUBES, Host};
use crate::picture::Kind;

#[test]
fn picks_in_an_offset_view() {
    Desktop::open("panel", &[], 1).expect_field_of_cubes_works();
}

#[test]
fn picks_on_hidpi_and_not_under_the_side_panel() {
    let mut panel = Desktop::open("panel", &[], 2);
    let picture = panel.first_picture();
    picture.save("start");
    panel.expect_picks_as_drawn(&picture, &CUBES);

    // The view's left border cuts through cubes, which must end there for the picker too.
    let left = CUBES.map(|kind| picture.bounds(kind)[0][0]).into_iter().min().unwrap() / 2 * 2;
    assert!(left > 100, "the view is at an offset");
    let mut rows = (0..picture.size[1]).step_by(2);
    let y = rows.find(|&y| picture.is_amid(Kind::Blue, [left + 4, y], 4)).expect("a blue cube on the border");
    panel.expect_at([left + 4, y], Kind::Blue);
    panel.expect_at([left - 4, y], Kind::Nothing);
}
