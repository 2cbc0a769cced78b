//! Comparing hits.

use std::fmt::Display;

use glam::DVec3;
use raypick::{Hit, ObjectId, Primitive, Selection, Target};

/// How two hits differ, if they do. Lengths may differ by `tolerance`, and normals and weights by a thousandth.
pub fn difference(found: Option<Hit>, expected: Option<Hit>, tolerance: f64) -> Option<&'static str> {
    let (Some(found), Some(expected)) = (found, expected) else {
        return (found.is_some() != expected.is_some()).then_some("one is a miss");
    };
    let gap = |a: [f64; 3], b: [f64; 3]| DVec3::from(a).distance(b.into());
    let labels = |hit: &Hit| (hit.tag, hit.part_tag, hit.mesh, std::mem::discriminant(&hit.primitive));
    let weights = |hit: &Hit| match hit.primitive {
        Primitive::Line { along, .. } => [along, 0.0, 0.0],
        other => other.barycentrics().unwrap_or_default(),
    };
    let world_rounding = 4.0 * f64::EPSILON * gap(expected.position, [0.0; 3]);
    let local_size = gap(expected.local_position, [0.0; 3]);
    let end_gap =
        found.edge.iter().flatten().zip(expected.edge.iter().flatten()).map(|(&a, &b)| gap(a, b)).fold(0.0, f64::max);
    let checks = [
        (found.target == expected.target, "the targets differ"),
        (found.primitive.index() == expected.primitive.index(), "the primitives differ"),
        (found.snap == expected.snap, "the kinds of snap differ"),
        (labels(&found) == labels(&expected), "the tags or the meshes differ"),
        ((found.distance - expected.distance).abs() <= tolerance, "the distances differ"),
        (gap(found.position, expected.position) <= tolerance + world_rounding, "the positions differ"),
        (gap(found.local_position, expected.local_position) <= 1e-3 * local_size + tolerance, "local positions differ"),
        (gap(weights(&found), weights(&expected)) <= 1e-3, "the places on the primitive differ"),
        (gap(found.normal, expected.normal) <= 1e-3, "the normals differ"),
        (are_near(found.uv, expected.uv), "the UVs differ"),
        (are_near(found.smooth_normal, expected.smooth_normal), "the smooth normals differ"),
        (found.edge.is_some() == expected.edge.is_some() && end_gap <= tolerance + world_rounding, "the edges differ"),
        (found.front_face == expected.front_face, "the sides differ"),
    ];
    checks.into_iter().find(|check| !check.0).map(|check| check.1)
}

fn are_near<const N: usize>(a: Option<[f64; N]>, b: Option<[f64; N]>) -> bool {
    a.is_some() == b.is_some() && a.iter().flatten().zip(b.iter().flatten()).all(|(a, b)| (a - b).abs() <= 1e-2)
}

#[track_caller]
pub fn assert_same_hit(context: impl Display, found: Option<Hit>, expected: Option<Hit>, tolerance: f64) {
    if let Some(difference) = difference(found, expected, tolerance) {
        panic!("{context}: {difference}\n   found {found:?}\nexpected {expected:?}");
    }
}

/// Asserts that there is a hit on this object, at this distance to within a millionth of it.
#[track_caller]
pub fn assert_hit(context: impl Display, found: Option<Hit>, object: ObjectId, distance: f64) -> Hit {
    let Some(hit) = found else { panic!("{context}: a miss, and not {object} at {distance}") };
    let is_right = hit.target.object() == object && (hit.distance - distance).abs() <= 1e-6 * distance;
    assert!(is_right, "{context}: not {object} at {distance}, but {hit:?}");
    hit
}

/// Asserts that two vectors are within a millionth of each other.
#[track_caller]
pub fn assert_near(context: impl Display, found: [f64; 3], expected: impl Into<DVec3>) {
    let expected = expected.into();
    assert!(expected.distance(found.into()) <= 1e-6, "{context}: {found:?} is not {expected}");
}

pub fn object_of(hit: Option<Hit>) -> Option<ObjectId> {
    hit.map(|hit| hit.target.object())
}

pub fn targets_of(selection: &Selection) -> Vec<Target> {
    selection.targets.iter().map(|selected| selected.target).collect()
}

pub fn objects_of(selection: &Selection) -> Vec<ObjectId> {
    selection.targets.iter().map(|selected| selected.target.object()).collect()
}
