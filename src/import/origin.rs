//! Chooses the offset that moves into an object's transform, so that f32 vertices keep a survey's precision.

use glam::DVec3;

use super::bounds::Bounds;
use super::model::ModelMesh;

/// Geometry gets an offset when it lies this many times its own spread from the origin.
const FAR: f64 = 16.0;
const SAMPLES: usize = 1024;

/// An origin for each mesh, whose primitives index `vertices`.
///
/// Meshes that may touch get the same one: a vertex that they share then rounds alike, and no crack opens.
pub fn choose(meshes: &[ModelMesh], vertices: &[DVec3]) -> Vec<DVec3> {
    let points = |mesh: usize| meshes[mesh].corners().map(|corner| vertices[corner as usize]);
    let bounds: Vec<Bounds> = (0..meshes.len()).map(|mesh| Bounds::of(points(mesh))).collect();
    let mut order: Vec<usize> = (0..meshes.len()).collect();
    let mut clusters = vec![&mut order[..]];
    for axis in 0..3 {
        clusters = clusters.into_iter().flat_map(|cluster| split_at_gaps(cluster, &bounds, axis)).collect();
    }

    let mut origins = vec![DVec3::ZERO; meshes.len()];
    for cluster in clusters {
        let all = || cluster.iter().flat_map(|&mesh| points(mesh));
        // The step shares no factor with 3 or 4, so the samples are not all the same corner of each face.
        let step = all().count() / SAMPLES / 6 * 6 + 1;
        let origin = origin_of(all().step_by(step).filter(|point| point.is_finite()).collect());
        cluster.iter().for_each(|&mesh| origins[mesh] = origin);
    }
    origins
}

fn split_at_gaps<'a>(cluster: &'a mut [usize], bounds: &[Bounds], axis: usize) -> Vec<&'a mut [usize]> {
    cluster.sort_by(|&a, &b| bounds[a].min[axis].total_cmp(&bounds[b].min[axis]));
    let mut reach = f64::NEG_INFINITY;
    let overlaps = |&last: &usize, &next: &usize| {
        reach = reach.max(bounds[last].max[axis]);
        bounds[next].min[axis] <= reach
    };
    cluster.chunk_by_mut(overlaps).collect()
}

/// Uses the median, since scans often have a few stray points at zero.
fn origin_of(mut points: Vec<DVec3>) -> DVec3 {
    if points.is_empty() {
        return DVec3::ZERO;
    }
    let mut quantile = |tenths: usize, measure: &dyn Fn(&DVec3) -> f64| {
        let rank = points.len() * tenths / 10;
        measure(points.select_nth_unstable_by(rank, |a, b| measure(a).total_cmp(&measure(b))).1)
    };
    let median = DVec3::from([0, 1, 2].map(|axis| quantile(5, &|point| point[axis])));
    let spread = quantile(7, &|point| (*point - median).abs().max_element());
    if median.abs().max_element() <= FAR * spread {
        return DVec3::ZERO;
    }
    // A round offset leaves round coordinates exact.
    let unit = spread.log2().floor().exp2();
    Some((median / unit).round() * unit).filter(|round| round.is_finite()).unwrap_or(median)
}
