//! A model's totals and extent, in world space.

use glam::{DMat4, DVec3, Vec3};

use super::{Model, ModelMesh};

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
    /// Counts and measures the model. This visits each triangle of each instance that is turned or scaled anew.
    pub fn summary(&self) -> Summary {
        let mut summary = Summary { objects: self.objects.len() as u64, ..Summary::default() };
        let mut bounds = Bounds::EMPTY;
        let mut last_measured = vec![None; self.meshes.len()];
        for object in &self.objects {
            let mesh = &self.meshes[object.mesh];
            summary.triangles += mesh.triangles.len() as u64;
            summary.lines += mesh.lines.len() as u64;
            summary.points += mesh.points.len() as u64;

            let world_from_local = DMat4::from_cols_array(&object.world_from_local);
            let linear = &object.world_from_local[..12];
            let (area, turned) = match last_measured[object.mesh] {
                Some((same, measures)) if same == linear => measures,
                _ => measure_triangles(mesh, &world_from_local),
            };
            last_measured[object.mesh] = Some((linear, (area, turned)));
            summary.area += area;
            bounds.extend(turned.corners().map(|corner| corner + world_from_local.w_axis.truncate()));
        }
        Summary { triangle_bounds: bounds.to_arrays(), ..summary }
    }

    /// The least and the greatest corner of a box around all finite geometry, for framing a view.
    ///
    /// It is made from each mesh's own box, so it is quick, and a little large where objects are turned.
    pub fn bounds(&self) -> Option<[[f64; 3]; 2]> {
        let local_bounds = |mesh: &ModelMesh| Bounds::of(mesh.corners().map(|vertex| position(mesh, vertex)));
        let local: Vec<Bounds> = self.meshes.iter().map(local_bounds).collect();
        let corners = self.objects.iter().flat_map(|object| {
            let world_from_local = DMat4::from_cols_array(&object.world_from_local);
            local[object.mesh].corners().map(move |corner| world_from_local.transform_point3(corner))
        });
        Bounds::of(corners).to_arrays()
    }
}

fn position(mesh: &ModelMesh, vertex: u32) -> DVec3 {
    Vec3::from(mesh.positions[vertex as usize]).as_dvec3()
}

/// The area and the box of a mesh's triangles, under a transform less its translation.
fn measure_triangles(mesh: &ModelMesh, transform: &DMat4) -> (f64, Bounds) {
    let (mut area, mut bounds) = (0.0, Bounds::EMPTY);
    for triangle in &mesh.triangles {
        let [a, b, c] = triangle.map(|vertex| transform.transform_vector3(position(mesh, vertex)));
        let doubled_area = (b - a).cross(c - a).length();
        if doubled_area.is_finite() {
            area += doubled_area / 2.0;
            bounds.extend([a, b, c]);
        }
    }
    (area, bounds)
}

/// The box around some finite points.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub min: DVec3,
    pub max: DVec3,
}

impl Bounds {
    const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    pub fn of(points: impl IntoIterator<Item = DVec3>) -> Self {
        let mut bounds = Self::EMPTY;
        bounds.extend(points);
        bounds
    }

    pub fn is_empty(&self) -> bool {
        self.min.x > self.max.x
    }

    fn extend(&mut self, points: impl IntoIterator<Item = DVec3>) {
        for point in points.into_iter().filter(|point| point.is_finite()) {
            self.min = self.min.min(point);
            self.max = self.max.max(point);
        }
    }

    fn corners(self) -> impl Iterator<Item = DVec3> {
        let count = if self.is_empty() { 0 } else { 8 };
        (0..count).map(move |corner| DVec3::select([1, 2, 4].map(|bit| corner & bit != 0).into(), self.max, self.min))
    }

    fn to_arrays(self) -> Option<[[f64; 3]; 2]> {
        (!self.is_empty()).then(|| [self.min.into(), self.max.into()])
    }
}
