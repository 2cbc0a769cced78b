//! Selections that count marks, and that list what is seen.

use raypick::{Scene, Select, SelectMode, Topology};

use super::add_dot;
use crate::support::compare::objects_of;
use crate::support::shapes::{Triangles, add, placed, unindexed};
use crate::support::{pickers_and_reference, views};

#[test]
fn marks_count_at_their_size_only_on_request() {
    let (mut scene, camera) = (Scene::new(), views::perspective());
    // Their anchors are at x = 92, 103 and 110, and the rectangle starts at 100.
    let [beside, across, within] =
        [-0.8, 0.3, 1.0].map(|x| add_dot(&mut scene, [x, 0.0, -10.0], if x < 0.0 { 20.0 } else { 8.0 }));
    let hidden = add(&mut scene, unindexed(Topology::Points, &[[2.03, 0.03, -20.0]]), |object| object);
    let bare = add(&mut scene, unindexed(Topology::Lines, &[[1.6, 0.53, -10.0], [1.9, 0.53, -10.0]]), |object| object);
    let region = Select::rect(&camera, [100.0, 90.0], [120.0, 110.0]).unwrap();
    let cases = [
        (SelectMode::Touching, vec![across, within, hidden, bare], vec![beside, across, within, hidden, bare]),
        (SelectMode::Inside, vec![across, within, hidden, bare], vec![within, hidden, bare]),
        (SelectMode::Visible, vec![], vec![beside, across, within, bare]),
    ];
    for picker in &mut pickers_and_reference() {
        for (mode, without, with) in &cases {
            let found = [false, true]
                .map(|marks| objects_of(&picker.pick(&scene, region.clone().mode(*mode).with_marks(marks))));
            assert_eq!([&found[0], &found[1]], [without, with], "{picker}, {mode:?}");
        }
    }
}

#[test]
fn a_visible_selection_lists_the_primitives_that_are_seen() {
    let (mut scene, camera) = (Scene::new(), views::orthographic());
    let cube = Triangles::cube();
    let front = Vec::from_iter(
        cube.corners().zip(0..).filter(|(corners, _)| corners.iter().all(|at| at.z > 0.0)).map(|one| one.1),
    );
    add(&mut scene, cube.mesh(), |object| object.transform(placed([2.0; 3], [0.0, 0.0, -10.0])));
    // The second is behind the cube, and the third is in another share of the rows.
    add(
        &mut scene,
        unindexed(Topology::Points, &[[0.33, 9.03, -5.0], [0.33, 0.03, -30.0], [5.03, -9.03, -30.0]]),
        |object| object,
    );
    let all =
        Select::rect(&camera, [0.0, 0.0], [200.0, 200.0]).unwrap().mode(SelectMode::Visible).with_primitives(true);
    for picker in pickers_and_reference().iter_mut().filter(|picker| !picker.to_string().contains("flat")) {
        let mut listed =
            |query: Select| Vec::from_iter(picker.pick(&scene, query).targets.into_iter().map(|one| one.primitives));
        assert_eq!(listed(all.clone()), std::slice::from_ref(&front));
        assert_eq!(listed(all.clone().with_marks(true)), [front.clone(), vec![0, 2]]);
    }
}
