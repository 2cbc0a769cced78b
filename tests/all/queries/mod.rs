//! Each query's rule, on small scenes whose right answers are known.

mod balls;
mod filters;
mod measuring;
mod radius;
mod rays;
mod select;
mod snap;

use raypick::{Hit, ObjectId, Query, Scene, Topology};

use crate::support::compare::{assert_near, object_of};
use crate::support::pickers_and_reference;
use crate::support::shapes::{Triangles, add, placed, unindexed};

/// Asserts what every picker makes of a query, once `summary` has reduced the answer.
#[track_caller]
fn expect<Q: Query, T: PartialEq + std::fmt::Debug>(
    scene: &Scene,
    query: Q,
    summary: impl Fn(Q::Output) -> T,
    right: T,
) {
    for mut picker in pickers_and_reference() {
        assert_eq!(summary(picker.pick(scene, query.clone())), right, "{picker}");
    }
}

#[track_caller]
fn expect_object(scene: &Scene, query: impl Query<Output = Option<Hit>>, object: impl Into<Option<ObjectId>>) {
    expect(scene, query, object_of, object.into());
}

/// Asserts that every picker hits an object at a point, and returns their hits.
#[track_caller]
fn expect_at(scene: &Scene, query: impl Query<Output = Option<Hit>>, object: ObjectId, position: [f64; 3]) -> Vec<Hit> {
    let mut hits = Vec::new();
    for mut picker in pickers_and_reference() {
        let hit = picker.pick(scene, query.clone());
        assert_eq!(object_of(hit), Some(object), "{picker}: {hit:?}");
        hits.extend(hit);
        assert_near(&picker, hit.unwrap().position, position);
    }
    hits
}

fn add_point(scene: &mut Scene, position: [f32; 3]) -> ObjectId {
    add(scene, unindexed(Topology::Points, &[position]), |point| point)
}

fn add_line(scene: &mut Scene, from: [f32; 3], to: [f32; 3]) -> ObjectId {
    add(scene, unindexed(Topology::Lines, &[from, to]), |line| line)
}

/// A square that faces +Z and reaches `half` to each side of `centre`.
fn add_panel(scene: &mut Scene, half: f64, centre: [f64; 3]) -> ObjectId {
    add(scene, Triangles::square().mesh(), |panel| panel.transform(placed([half; 3], centre)))
}
