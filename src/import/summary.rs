//! A model's totals and extent, in world space.

use glam::{DMat3, DMat4, DVec3, Vec3};

use super::bounds::Bounds;
use super::model::{Model, ModelMesh};

/// The totals of a [`Model`]. Every instance counts, and so does every degenerate triangle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The number of objects.
    pub objects: u64,
    /// The number of triangles.
    pub triangles: u64,
    /// The number of line segments.
    pub lines: u64,
    /// The number of points.
    pub points: u64,
    /// The area of the finite triangles.
    pub area: f64,
    /// The least and the greatest corner of the box around the finite triangles, if there are any.
    pub triangle_bounds: Option<[[f64; 3]; 2]>,
}

impl Model {
    /// Counts and measures the model.
    pub fn summary(&self) -> Summary {
        let total = |count: fn(&ModelMesh) -> usize| {
            self.objects.iter().map(|object| self.meshes.get(object.mesh).map_or(0, count) as u64).sum()
        };
        Summary {
            objects: self.objects.len() as u64,
            triangles: total(|mesh| mesh.triangles.len()),
            lines: total(|mesh| mesh.lines.len()),
            points: total(|mesh| mesh.points.len()),
            area: self.area(),
            triangle_bounds: self.triangle_bounds().to_arrays(),
        }
    }

    /// The least and the greatest corner of a box around all finite geometry, for framing a view.
    ///
    /// It is made from each mesh's own box, so it is quick, and a little large where objects are turned.
    pub fn bounds(&self) -> Option<[[f64; 3]; 2]> {
        let local_bounds = |mesh: &ModelMesh| Bounds::of(mesh.corners().map(|vertex| position(mesh, vertex)));
        let local: Vec<Bounds> = self.meshes.iter().map(local_bounds).collect();
        Bounds::of(self.placements().flat_map(|(mesh, transform)| local[mesh].corners(transform))).to_arrays()
    }

    fn placements(&self) -> impl Iterator<Item = (usize, DMat4)> {
        let objects = self.objects.iter().filter(|object| object.mesh < self.meshes.len());
        objects.map(|object| (object.mesh, DMat4::from_cols_array(&object.world_from_local)))
    }

    /// Instances that differ only in rotation and uniform scale reuse the area of the last one that was measured.
    fn area(&self) -> f64 {
        let mut last_measured: Vec<Option<(DMat3, f64)>> = vec![None; self.meshes.len()];
        let instance_area = |(mesh, transform): (usize, DMat4)| {
            let linear = DMat3::from_mat4(transform);
            let metric = linear.transpose() * linear;
            let size = metric.x_axis.x + metric.y_axis.y + metric.z_axis.z;
            let stretch = metric / size;
            let is_alike = |known: DMat3| {
                let tolerance = 1e-6 * stretch.x_axis.x.min(stretch.y_axis.y).min(stretch.z_axis.z);
                known.abs_diff_eq(stretch, tolerance)
            };
            if let Some((_, unit_area)) = last_measured[mesh].filter(|&(known, _)| is_alike(known)) {
                return unit_area * size;
            }
            let doubled = |[a, b, c]: [DVec3; 3]| (linear * (b - a)).cross(linear * (c - a)).length();
            let area = finite_triangles(&self.meshes[mesh]).map(doubled).sum::<f64>() / 2.0;
            last_measured[mesh] = Some((stretch, area / size));
            area
        };
        self.placements().map(instance_area).fold(0.0, |sum, area| sum + area)
    }

    /// Starts with one vertex of each instance, so that most instances already lie inside the box and are skipped.
    fn triangle_bounds(&self) -> Bounds {
        let corners = |mesh: usize| finite_triangles(&self.meshes[mesh]).flatten();
        let local: Vec<_> =
            (0..self.meshes.len()).map(|mesh| (corners(mesh).next(), Bounds::of(corners(mesh)))).collect();
        let seeds = self.placements().filter_map(|(mesh, transform)| Some(transform.transform_point3(local[mesh].0?)));
        let mut bounds = Bounds::of(seeds);
        for (mesh, transform) in self.placements() {
            if !local[mesh].1.corners(transform).all(|corner| bounds.contains(corner)) {
                bounds.extend(corners(mesh).map(|corner| transform.transform_point3(corner)));
            }
        }
        bounds
    }
}

fn position(mesh: &ModelMesh, vertex: u32) -> DVec3 {
    mesh.positions.get(vertex as usize).map_or(DVec3::NAN, |&position| Vec3::from(position).as_dvec3())
}

fn finite_triangles(mesh: &ModelMesh) -> impl Iterator<Item = [DVec3; 3]> {
    let triangles = mesh.triangles.iter().map(|triangle| triangle.map(|vertex| position(mesh, vertex)));
    triangles.filter(|corners| corners.iter().all(|corner| corner.is_finite()))
}
