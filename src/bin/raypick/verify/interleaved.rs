//! Single picks with every other kind of query between them, so that each finds another's leavings in its buffers.

use fastrand::Rng;
use raypick::{
    Camera, CpuPicker, Depth, Hit, Nearest, NearestBatch, Query, Radius, Result, Select, Selection, Snap, Target,
    Viewport, reference,
};

use super::finding::{Difference, Finding};
use super::judge::{Judge, Verdict};
use super::rows::Row;
use super::subject::{Given, Subject};

pub fn check(row: &Row, count: usize, subject: &mut Subject) -> Result<Finding> {
    let projection = [[1.0, 0.0, 0.0, 0.0], [0.0, 2.0, 0.0, 0.0], [0.0, 0.0, 0.0, -1.0], [0.0, 0.0, 0.1, 0.0]];
    let camera = Camera::new(glam::DMat4::IDENTITY, projection, Depth::Reversed, Viewport::new(200, 100))?;
    let (rng, judge, cpu) = (&mut Rng::with_seed(4), Judge::new(&row.twin, 12.0), &mut CpuPicker::new());
    let mut finding = Finding::new(subject, row.name, "mixed", None);
    for turn in 0..count {
        let cursor = [200.0 * rng.f64(), 20.0 + 60.0 * rng.f64()];
        let (ray, mut hits) = (camera.ray(cursor)?, Vec::new());
        let corner = cursor.map(|pixel| pixel + 30.0);
        let sets = match turn % 4 {
            0 => Some(objects(row, subject, cpu, Radius::new(&camera, cursor, 6)?, of_hit)?),
            1 => Some(objects(row, subject, cpu, Snap::new(&camera, cursor, 6)?, of_hit)?),
            2 => Some(objects(row, subject, cpu, Select::rect(&camera, cursor, corner)?, of_selection)?),
            _ => {
                hits.push(subject.pick(&row.scene, NearestBatch::new([ray; 300]))?.get(turn % 300));
                None
            }
        };
        if let Some([given, expected]) = sets {
            let verdict = if given == expected { Verdict::Same } else { Verdict::Different };
            finding
                .count(verdict, Difference { ray, given: Given::Objects(given), expected: Given::Objects(expected) });
        }

        hits.push(subject.pick(&row.scene, Nearest::new(ray))?);
        let expected = reference::pick(&row.twin, Nearest::new(ray))?.value;
        for given in hits.into_iter().map(|hit| hit.map(|hit| row.in_twin(hit))) {
            let difference = Difference { ray, given: Given::Nearest(given), expected: Given::Nearest(expected) };
            finding.count(judge.nearest(ray, given, expected)?, difference);
        }
    }
    Ok(finding)
}

/// The objects that the subject finds, and those that the CPU picker does. The reference is too slow for cones.
fn objects<Q: Query>(
    row: &Row,
    subject: &mut Subject,
    cpu: &mut CpuPicker,
    query: Q,
    set_of: fn(Q::Output) -> u64,
) -> Result<[u64; 2]> {
    Ok([subject.pick(&row.scene, query.clone())?, cpu.pick(&row.twin, query)?.value].map(set_of))
}

fn bit(target: Target, tag: u64) -> u64 {
    1 << ((tag + u64::from(target.instance().unwrap_or(0))) % 64)
}

fn of_hit(hit: Option<Hit>) -> u64 {
    hit.map_or(0, |hit| bit(hit.target, hit.tag))
}

fn of_selection(selection: Selection) -> u64 {
    selection.targets.iter().fold(0, |set, selected| set | bit(selected.target, selected.tag))
}
